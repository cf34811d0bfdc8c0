"""A stand-in for the hub's uploads, on two loopback ports: the endpoint, and the storage of large files.

Usage: upload_server.py FOLDER. It prints the endpoint, and ends with its standard input. It appends each
request to FOLDER/requests.jsonl, and writes commits to FOLDER/OWNER/NAME. The token is "secret". The
repository me/public exists. While FOLDER/refuse exists, each file's second part is refused.

With a folder and a repository as further arguments, huggingface_hub first uploads the one to the other.
"""

import base64
import hashlib
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER = Path(sys.argv[1])
PART_BYTES = 30_000
PRIVATE = {"me/public": False}
PARTS, OBJECTS = {}, {}


def address_of(server):
    return f"http://127.0.0.1:{server.server_port}"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_bytes = self.command == "PUT"
        lines = [] if is_bytes else [json.loads(line) for line in body.splitlines()]
        request = {"method": self.command, "path": self.path, "body": len(body) if is_bytes else lines}
        request |= {name: self.headers.get(name) for name in ("Authorization", "Content-Type")}
        with (FOLDER / "requests.jsonl").open("a") as log:
            log.write(json.dumps(request) + "\n")
        if self.server is STORAGE:
            self.store(body, lines)
        elif self.path != "/api/validate-yaml" and request["Authorization"] != "Bearer secret":
            self.reply({}, 401)
        else:
            self.route(lines)

    do_POST = do_PUT = do_GET

    def store(self, body, lines):
        _, oid, number = self.path.split("/")
        if number == "2" and (FOLDER / "refuse").exists():
            self.reply({}, 403)
        elif number == "complete":
            OBJECTS[oid] = b"".join(PARTS[part["etag"]] for part in lines[0]["parts"])
            self.reply({})
        else:
            etag = hashlib.md5(body).hexdigest()
            (OBJECTS if number == "whole" else PARTS)[oid if number == "whole" else etag] = body
            self.reply({}, etag=etag)

    def route(self, lines):
        repo = "/".join(self.path.split("/")[3:5])
        if self.path == "/api/repos/create":
            repo = "{organization}/{name}".format(**lines[0])
            status = 409 if repo in PRIVATE else 200
            PRIVATE.setdefault(repo, lines[0].get("visibility") == "private")
            self.reply({"url": f"{address_of(ENDPOINT)}/{repo}"}, status)
        elif self.path.endswith("/preupload/main"):
            files = [
                file
                | {
                    "uploadMode": "lfs"
                    if ".safetensors" in file["path"] or ".onnx" in file["path"]
                    else "regular",
                    "shouldIgnore": False,
                }
                for file in lines[0]["files"]
            ]
            self.reply({"files": files})
        elif self.path.endswith("/objects/batch"):
            self.reply({"objects": [one | self.actions_for(**one) for one in lines[0]["objects"]]})
        elif self.path == "/verify":
            self.reply(
                {}, 200 if hashlib.sha256(OBJECTS[lines[0]["oid"]]).hexdigest() == lines[0]["oid"] else 422
            )
        elif self.path.endswith("/commit/main"):
            for value in (line["value"] for line in lines[1:]):
                file = FOLDER / repo / value["path"]
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(
                    OBJECTS[value["oid"]] if "oid" in value else base64.b64decode(value["content"])
                )
            self.reply({"commitUrl": f"{address_of(ENDPOINT)}/{repo}/commit/0", "commitOid": "0"})
        else:
            siblings = [{"rfilename": file.name} for file in (FOLDER / repo).glob("*") if repo]
            self.reply(
                {"id": repo, "private": PRIVATE.get(repo), "siblings": siblings, "errors": [], "warnings": []}
            )

    @staticmethod
    def actions_for(oid, size):
        if oid in OBJECTS:
            return {}
        base = f"{address_of(STORAGE)}/{oid}"
        parts = {f"{number + 1:05}": f"{base}/{number + 1}" for number in range(-(-size // PART_BYTES))}
        upload = {"href": f"{base}/complete", "header": parts | {"chunk_size": str(PART_BYTES)}}
        verify = {"href": f"{address_of(ENDPOINT)}/verify"}
        return {
            "actions": {"upload": upload if len(parts) > 1 else {"href": f"{base}/whole"}, "verify": verify}
        }

    def reply(self, answer, status=200, etag=""):
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", etag)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def upload_with_the_library(folder, repo):
    os.environ |= {"HF_HUB_DISABLE_XET": "1", "HF_ENDPOINT": address_of(ENDPOINT), "HF_HUB_OFFLINE": "0"}
    from huggingface_hub import CommitOperationAdd, HfApi

    names = json.loads((Path(folder) / "export.json").read_text())["files"]
    api = HfApi(token="secret")
    api.create_repo(repo, private=True)
    files = [CommitOperationAdd(name, f"{folder}/{name}") for name in names]
    api.create_commit(repo, files, commit_message="Upload a model with wavtune")
    OBJECTS.clear()
    del PRIVATE[repo]


ENDPOINT, STORAGE = (ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2))
for server in (ENDPOINT, STORAGE):
    threading.Thread(target=server.serve_forever, daemon=True).start()
if sys.argv[2:]:
    upload_with_the_library(*sys.argv[2:])
print(address_of(ENDPOINT), flush=True)
sys.stdin.read()

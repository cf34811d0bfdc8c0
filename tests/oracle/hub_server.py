"""A stand-in for the hub on two loopback ports: the endpoint, and the storage of its large files.

Usage: hub_server.py FOLDER. It prints the endpoint, and ends with its standard input. For each request it
reads FOLDER/state.json, {"commit", "files": {name: text}, and any of the faults below}, and appends a line to
FOLDER/requests.jsonl. It has one model, owner/model, which old/name redirects to. With "dataset", a folder,
and any "card", it also has the dataset owner/corpus.

    status, error_code   answer every request so        silent        close without an answer
    cut_after            send so many bytes a reply     ignore_range  always send a file from its start
    corrupt              change large files' content    etag          announce this for every file
    location             redirect large files there     stall         say nothing until the client leaves
    failures             the first requests' statuses   token         refuse any other token
"""

import hashlib
import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote

FOLDER = Path(sys.argv[1])
PAGE = 3


def blob_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.state = json.loads((FOLDER / "state.json").read_text())
        request = {
            "method": self.command,
            "path": self.path,
            "storage": self.server is STORAGE,
            "authorization": self.headers.get("Authorization", ""),
            "range": self.headers.get("Range", ""),
            "connection": self.client_address[1],
        }
        with (FOLDER / "requests.jsonl").open("a") as log:
            log.write(json.dumps(request) + "\n")
        failures = self.state.get("failures", [])
        count = len((FOLDER / "requests.jsonl").read_text().splitlines())
        self.close_connection = any(fault in self.state for fault in ("stall", "silent", "cut_after"))
        if self.state.get("stall"):
            self.rfile.read()
        elif count <= len(failures):
            self.reply(failures[count - 1], {"Retry-After": "0.01"})
        elif "token" in self.state and request["authorization"] not in ("", "Bearer " + self.state["token"]):
            self.reply(401, {})
        elif not self.state.get("silent"):
            self.route(unquote(re.sub(r"^(.*/revision|.*/resolve/[^/]*)?/", "", self.path)))

    do_HEAD = do_GET

    def route(self, name):
        state = self.state
        if "status" in state:
            self.reply(state["status"], {"X-Error-Code": state.get("error_code", ""), "Retry-After": "0.01"})
        elif "dataset" in state:
            self.route_dataset(Path(state["dataset"]))
        elif self.server is STORAGE:
            content = state["files"][name].encode()
            self.send_file(content.swapcase() if state.get("corrupt") else content, "of-the-storage")
        elif "/old/name/" in self.path:
            self.reply(307, {"Location": self.path.replace("/old/name/", "/owner/model/")})
        elif self.path == f"/api/models/owner/model/revision/{name.replace('/', '%2F')}":
            siblings = [{"rfilename": file} for file in state["files"]]
            self.reply(200, {}, json.dumps({"sha": state["commit"], "siblings": siblings}).encode())
        elif self.path.startswith(f"/owner/model/resolve/{state['commit']}/") and name in state["files"]:
            self.resolve(name, state["files"][name].encode())
        else:
            self.reply(401, {"X-Error-Code": "RepoNotFound"})

    def route_dataset(self, folder):
        files = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
        resolve = "/" if self.server is STORAGE else f"/datasets/owner/corpus/resolve/{self.state['commit']}/"
        name = unquote(self.path.removeprefix(resolve))
        if self.path.startswith("/api/datasets/owner/corpus/revision/"):
            listing = {"id": "owner/corpus", "sha": self.state["commit"], "cardData": self.state.get("card")}
            siblings = [
                {"rfilename": file} for file in sorted(files)[:PAGE]
            ]  # The hub cuts a long list short.
            self.reply(200, {}, json.dumps(listing | {"siblings": siblings}).encode())
        elif self.path.startswith("/api/datasets/owner/corpus/tree/"):
            self.send_tree(files)
        elif name not in files:
            self.reply(401, {"X-Error-Code": "RepoNotFound"})
        elif self.server is STORAGE:
            self.send_file(files[name].read_bytes(), "of-the-storage")
        else:
            self.resolve(name, files[name].read_bytes())

    def send_tree(self, files):
        path, _, cursor = self.path.partition("&cursor=")
        start = int(cursor or 0)
        entries = [{"type": "directory", "path": "empty", "oid": "0" * 40}] + [
            {"type": "file", "path": name, "size": file.stat().st_size, "oid": blob_id(file.read_bytes())}
            for name, file in sorted(files.items())
        ]
        following = f'<http://127.0.0.1:{ENDPOINT.server_port}{path}&cursor={start + PAGE}>; rel="next"'
        headers = {"Link": following} if start + PAGE < len(entries) else {}
        self.reply(200, headers, json.dumps(entries[start : start + PAGE]).encode())

    def resolve(self, name, content):
        if name.endswith(".json"):
            self.send_file(content, self.state.get("etag", blob_id(content)))
        else:
            headers = {
                "Location": self.state.get(
                    "location", f"http://127.0.0.1:{STORAGE.server_port}/{quote(name)}"
                ),
                "X-Linked-Etag": f'"{hashlib.sha256(content).hexdigest()}"',
                "X-Linked-Size": len(content),
                "X-Repo-Commit": self.state["commit"],
            }
            self.reply(302, headers, b"Found")

    def send_file(self, content, etag):
        wanted = None if self.state.get("ignore_range") else self.headers.get("Range")
        start = int(wanted.removeprefix("bytes=").removesuffix("-")) if wanted else 0
        self.reply(
            206 if wanted else 200, {"ETag": f'W/"{etag}"'}, content[start:], self.state.get("cut_after")
        )

    def reply(self, status, headers, body=b"", cut_after=None):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:cut_after])

    def log_message(self, *_):
        pass


ENDPOINT, STORAGE = (ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2))

if __name__ == "__main__":
    for server in (ENDPOINT, STORAGE):
        threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"http://127.0.0.1:{ENDPOINT.server_port}", flush=True)
    sys.stdin.read()

"""What Python's HTML parser finds in a page: its tags, attributes and text, and the length of each sound."""

import base64
import io
import json
import sys
from html.parser import HTMLParser
from pathlib import Path

import soundfile

page = {"tags": [], "attributes": [], "text": "", "seconds": []}


class Reader(HTMLParser):
    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        page["tags"].append(tag)
        page["attributes"] += [name for name, _ in attrs]
        if source := dict(attrs).get("src"):
            sound = base64.b64decode(source.removeprefix("data:audio/mpeg;base64,"), validate=True)
            samples, rate = soundfile.read(io.BytesIO(sound))
            page["seconds"].append(len(samples) / rate)

    def handle_data(self, data: str) -> None:
        page["text"] += data


Reader().feed(Path(json.load(sys.stdin)).read_text(encoding="utf-8"))
json.dump(page, sys.stdout)

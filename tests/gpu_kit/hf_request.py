"""How a script of HF's side gets its request from the kit, and answers it."""

import json
import sys
from pathlib import Path

folder = Path(sys.argv[1])
request = json.loads((folder / "request.json").read_text())


def answer(name, value):
    """At once, so that a later failure does not lose it."""
    with (folder / "answers.jsonl").open("a") as file:
        print(json.dumps([name, value]), file=file)

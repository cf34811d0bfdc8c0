"""Compiles each header of the product alone. Usage: headers.py BUILD [PREFIX]"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def include_flags(build: Path) -> list[str]:
    """The folders and macros of all the product's libraries together."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if re.search(r"CMakeFiles/wavtune_(?!test)", entry["command"]):
            words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
            flags.update(dict.fromkeys(word for word in words if word.startswith(("-I", "-isystem", "-D"))))
    return list(flags)


def main() -> int:
    command = [
        "c++",
        "-std=c++20",
        "-fPIC",
        "-fsyntax-only",
        "-w",
        *include_flags(Path(sys.argv[1])),
        "-xc++",
    ]
    headers = [path for top in ("core", "model", "ui") for path in sorted((ROOT / top).rglob("*.h"))]
    headers = [path for path in headers if str(path.relative_to(ROOT)).startswith("".join(sys.argv[2:]))]

    def compiles(header: Path) -> bool:
        return subprocess.run([*command, header], check=False).returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(compiles, headers))
    print(f"{sum(results)} of {len(results)} headers compile alone.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

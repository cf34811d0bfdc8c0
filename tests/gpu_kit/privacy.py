"""Takes what names a person or a machine out of the programs' messages, since users send us the report."""

import getpass
import os
import re
import socket
import sys
from contextlib import suppress
from pathlib import Path


class Scrubber:
    def __init__(self, folders):
        # These may have spaces, which would otherwise end a path.
        folders = [*folders, os.path.expanduser("~"), os.getcwd(), sys.prefix, Path(__file__).parents[1]]
        spellings = {spell(folder) for folder in folders for spell in (os.path.abspath, os.path.realpath)}
        names = {socket.gethostname(), socket.gethostname().partition(".")[0]}
        with suppress(KeyError, OSError):  # A container's user may have no name.
            names.add(getpass.getuser())
        self.rules = [
            (rf"(?<![\w.])(?:{any_of(spellings - {'/'})})(?!\w)", "/.../..."),
            (r"(?<![\w.])(?:/[^\s/'\":]+)+/", ".../"),
            (r"\b(?:GPU|MIG)-[0-9a-f][0-9a-f-]{7,}", "UUID"),
            (r"\b\d{1,3}(?:\.\d{1,3}){3}\b", "ADDRESS"),
            (rf"(?<![^\W_])(?:{any_of(names - {''})})(?![^\W_])", "NAME"),
        ]

    def __call__(self, text):
        for pattern, replacement in self.rules:
            text = re.sub(pattern, replacement, text)
        return text


def any_of(texts):
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))

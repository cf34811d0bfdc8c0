"""Stands in for a person in ELAN or Praat: pympi makes a segmented file, or changes a line of one."""

import json
import sys

import pympi

request = json.load(sys.stdin)
path = request["file"]
is_elan = path.endswith(".eaf")
if "segments" in request and is_elan:
    document = pympi.Eaf()
    document.add_linked_file(request["audio"], relpath="./talk.wav")
    document.add_tier("speech", part="Ama")
    document.add_tier("notes")
    document.add_annotation("notes", 0, 100, "a door")
    for start, end in request["segments"]:
        document.add_annotation("speech", round(1000 * start), round(1000 * end), "")
elif "segments" in request:
    document = pympi.TextGrid(xmax=request["seconds"])
    document.add_tier("notes").add_interval(0, 0.1, "a door")
    tier = document.add_tier("speech")
    for start, end in request["segments"]:
        tier.add_interval(start, end, "sounding")
elif is_elan:
    document = pympi.Eaf(path)
    for aligned, *_ in document.tiers.values():
        for key, (start, end, text, link) in aligned.items():
            aligned[key] = (start, end, request["to"] if text == request["from"] else text, link)
else:
    document = pympi.TextGrid(path)
    for tier in document.get_tiers():
        tier.intervals = [
            (*row[:-1], request["to"] if row[-1] == request["from"] else row[-1]) for row in tier.intervals
        ]
document.to_file(path)
json.dump({}, sys.stdout)

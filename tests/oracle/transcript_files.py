"""For each path, the [start, end, text] of its cues or of each tier, as other people's parsers read them."""

import html
import json
import sys
from pathlib import Path
from urllib.parse import unquote

import pympi
import srt
import webvtt


def seconds(stamp: webvtt.models.Timestamp) -> float:
    return stamp.hours * 3600 + stamp.minutes * 60 + stamp.seconds + stamp.milliseconds / 1000


def read(path: Path) -> dict:
    if path.suffix == ".srt":
        cues = srt.parse(path.read_text(encoding="utf-8"))
        return {"cues": [[cue.start.total_seconds(), cue.end.total_seconds(), cue.content] for cue in cues]}
    if path.suffix == ".vtt":
        cues = webvtt.read(str(path))
        return {"cues": [[seconds(c.start_time), seconds(c.end_time), html.unescape(c.text)] for c in cues]}
    if path.suffix == ".eaf":
        eaf = pympi.Eaf(str(path))
        tiers = {
            name: [
                [start / 1000, end / 1000, text]
                for start, end, text in eaf.get_annotation_data_for_tier(name)
            ]
            for name in eaf.get_tier_names()
        }
        return {**tiers, "media": unquote(eaf.get_linked_files()[0]["MEDIA_URL"])}
    return {tier.name: list(tier.get_intervals()) for tier in pympi.TextGrid(str(path)).get_tiers()}


json.dump([read(Path(path)) for path in json.load(sys.stdin)], sys.stdout)

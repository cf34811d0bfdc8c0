"""For each path, the mono 16 kHz samples that soundfile and soxr give."""

import json
import sys

import soundfile
import soxr


def read(path: str) -> list[float]:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    mono = samples.mean(axis=1)
    return list(map(float, mono if rate == 16000 else soxr.resample(mono, rate, 16000)))


json.dump([read(path) for path in json.load(sys.stdin)], sys.stdout)

"""Transcribes a manifest with HF, in batches of like length: MODEL MANIFEST DEVICE PRECISION BATCH RESULT."""

import json
import sys
import time
from pathlib import Path

import soundfile
import torch
from hf_steps import DTYPES, transcribe
from transformers import AutoProcessor, Wav2Vec2ForCTC

name, manifest, device, precision, batch, result = sys.argv[1:]
device, batch = "cpu" if device == "cpu" else f"cuda:{device}", int(batch)
processor = AutoProcessor.from_pretrained(name)
model = Wav2Vec2ForCTC.from_pretrained(name).to(device, DTYPES[precision])
rows = sorted(map(json.loads, Path(manifest).read_text().splitlines()), key=lambda row: -row["duration"])

start = time.time()
for first in range(0, len(rows), batch):
    audio = [soundfile.read(row["audio_filepath"], dtype="float32")[0] for row in rows[first : first + batch]]
    transcribe(model, processor, audio)
gpu_bytes = 0 if device == "cpu" else torch.cuda.max_memory_allocated(device)
Path(result).write_text(json.dumps({"seconds": time.time() - start, "gpu_bytes": gpu_bytes}))

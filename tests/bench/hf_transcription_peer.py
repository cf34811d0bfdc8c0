"""Transcribes a manifest with HF, in batches of like length: MODEL MANIFEST DEVICE PRECISION BATCH RESULT."""

import json
import sys
import time
from pathlib import Path

import soundfile
import torch
from transformers import AutoProcessor, Wav2Vec2ForCTC

name, manifest, device, precision, batch, result = sys.argv[1:]
device, batch = "cpu" if device == "cpu" else f"cuda:{device}", int(batch)
dtype = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}[precision]
processor = AutoProcessor.from_pretrained(name)
model = Wav2Vec2ForCTC.from_pretrained(name).to(device, dtype).eval()
rows = sorted(map(json.loads, Path(manifest).read_text().splitlines()), key=lambda row: -row["duration"])

start = time.time()
with torch.inference_mode():
    for first in range(0, len(rows), batch):
        audio = [
            soundfile.read(row["audio_filepath"], dtype="float32")[0] for row in rows[first : first + batch]
        ]
        inputs = processor.feature_extractor(audio, sampling_rate=16_000, padding=True, return_tensors="pt")
        processor.batch_decode(model(**inputs.to(device, dtype)).logits.argmax(-1))
gpu_bytes = 0 if device == "cpu" else torch.cuda.max_memory_allocated(device)
Path(result).write_text(json.dumps({"seconds": time.time() - start, "gpu_bytes": gpu_bytes}))

"""Trains a classifier with the HF Trainer from a wavtune config file, and prints its test accuracy.

Training batches are padded, as in HF's script. Test clips are heard one at a time.
"""

import csv
import json
import sys
from pathlib import Path

import soundfile
import soxr
import torch
from transformers import (
    AutoFeatureExtractor,
    AutoModelForAudioClassification,
    Trainer,
    TrainingArguments,
    set_seed,
)

RATE = 16_000
TRAINING_KEYS = ("max_steps", "per_device_train_batch_size", "learning_rate", "save_strategy", "seed")

config = json.loads(Path(sys.argv[1]).read_text())
extractor = AutoFeatureExtractor.from_pretrained(config["model_name_or_path"])


def read(manifest):
    clips = []
    for row in csv.DictReader(Path(manifest).read_text().splitlines()):
        samples, rate = soundfile.read(Path(manifest).parent / row["path"], dtype="float32")
        values = extractor(soxr.resample(samples, rate, RATE), sampling_rate=RATE).input_values[0]
        clips.append({"input_values": values, "label": int(row["label"])})
    return clips


training = read(config["train_file"])
set_seed(config["seed"])
model = AutoModelForAudioClassification.from_pretrained(
    config["model_name_or_path"],
    num_labels=len({clip["label"] for clip in training}),
    **{key: value for key, value in config.items() if key.endswith(("dropout", "drop", "_prob"))},
)
model.freeze_feature_encoder()
arguments = TrainingArguments(
    sys.argv[2],
    **{key: config[key] for key in TRAINING_KEYS},
    warmup_steps=config["warmup_ratio"],
    use_cpu=config["devices"] == "cpu",
    bf16=config["precision"] == "bf16",
    fp16=config["precision"] == "fp16",
    disable_tqdm=True,
    report_to="none",
)
Trainer(model, arguments, train_dataset=training, processing_class=extractor).train()
model.eval()
with torch.no_grad():
    hits = [
        model(torch.tensor(clip["input_values"], device=model.device)[None]).logits.argmax() == clip["label"]
        for clip in read(config["test_file"])
    ]
print(json.dumps({"test_accuracy": torch.tensor(hits).float().mean().item()}))

"""Takes the steps of HF's CTC script, with its defaults, up to the end of its first update.

Arguments: the model, a Common Voice table, and a folder, where times.json gets the update's start and end.
Audio is decoded with libsndfile and soxr, as wavtune does, where `datasets` would need torchcodec.
"""

import json
import re
import sys
import time
from pathlib import Path

import soundfile
import soxr
import transformers
from datasets import load_dataset

RATE = 16_000
model_name, table, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])

rows = load_dataset("csv", data_files=str(table), delimiter="\t", split="train")
rows = rows.map(lambda row: {"target": re.sub("[.,?!]", "", row["sentence"]).lower() + " "})
letters = rows.map(
    lambda batch: {"letters": sorted(set("".join(batch["target"])))},
    batched=True,
    batch_size=-1,
    remove_columns=rows.column_names,
)["letters"]
tokens = [letter.replace(" ", "|") for letter in letters] + ["[UNK]", "[PAD]"]
(folder / "vocab.json").write_text(json.dumps({token: number for number, token in enumerate(tokens)}))
tokenizer = transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json", unk_token="[UNK]", pad_token="[PAD]")
extractor = transformers.AutoFeatureExtractor.from_pretrained(model_name)
model = transformers.Wav2Vec2ForCTC.from_pretrained(
    model_name, vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, ignore_mismatched_sizes=True
)
model.freeze_feature_encoder()


def prepare(row):
    samples, rate = soundfile.read(table.parent / "clips" / row["path"], dtype="float32")
    values = extractor(soxr.resample(samples, rate, RATE), sampling_rate=RATE).input_values[0]
    return {"input_values": values, "length": len(values), "labels": tokenizer(row["target"]).input_ids}


def collate(clips):
    batch = extractor.pad([{"input_values": clip["input_values"]} for clip in clips], return_tensors="pt")
    labels = tokenizer.pad([{"input_ids": clip["labels"]} for clip in clips], return_tensors="pt")
    return {**batch, "labels": labels.input_ids.masked_fill(labels.attention_mask == 0, -100)}


class Clock(transformers.TrainerCallback):
    def on_step_begin(self, args, state, control, **kwargs):
        times.append(time.time())

    on_step_end = on_step_begin


rows = rows.map(prepare, remove_columns=rows.column_names)
rows = rows.filter(lambda length: 0 < length < 20 * RATE, input_columns=["length"])
times = []
arguments = transformers.TrainingArguments(
    str(folder), max_steps=1, use_cpu=True, save_strategy="no", report_to="none"
)
transformers.Trainer(model, arguments, collate, train_dataset=rows, callbacks=[Clock()]).train()
(folder / "times.json").write_text(json.dumps(times))

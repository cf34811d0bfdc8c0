"""Trains with the HF Trainer from a wavtune config file, and writes what it measured to peer.json.

The audio is decoded beforehand and held in memory, so HF's time per update includes no reading.
"""

import json
import sys
import time
from pathlib import Path

import soundfile
import torch
from transformers import AutoProcessor, Trainer, TrainerCallback, TrainingArguments, Wav2Vec2ForCTC

RATE = 16_000
TRAINING_KEYS = ("output_dir", "max_steps", "per_device_train_batch_size", "learning_rate", "save_strategy")

config = json.loads(Path(sys.argv[1]).read_text())
processor = AutoProcessor.from_pretrained(config["model_name_or_path"])
regularisation = {
    key: value for key, value in config.items() if key.endswith(("dropout", "drop", "_prob", "_length"))
}
model = Wav2Vec2ForCTC.from_pretrained(
    config["model_name_or_path"],
    ctc_loss_reduction=config.get("ctc_loss_reduction", "mean"),
    **regularisation,
)
model.freeze_feature_encoder()
if hasattr(model.wav2vec2, "masked_spec_embed"):
    torch.nn.init.uniform_(model.wav2vec2.masked_spec_embed)  # base-960h lacks it, and HF leaves it unset.


def read(manifest):
    clips = []
    for row in map(json.loads, Path(manifest).read_text().splitlines()):
        samples, rate = soundfile.read(row["audio_filepath"], dtype="float32")
        if rate != RATE:
            import soxr

            samples = soxr.resample(samples, rate, RATE)
        values = processor.feature_extractor(samples, sampling_rate=RATE).input_values[0]
        clips.append({"input_values": values, "text": row["text"].upper()})
    return clips


def collate(clips):
    audio = [{"input_values": clip["input_values"]} for clip in clips]
    batch = processor.feature_extractor.pad(audio, return_tensors="pt")
    labels = processor.tokenizer([clip["text"] for clip in clips], padding=True, return_tensors="pt")
    return {**batch, "labels": labels.input_ids.masked_fill(labels.attention_mask == 0, -100)}


def character_error_rate(clips):
    """One clip at a time: padding would make this model's scores worse."""
    import jiwer

    model.eval()
    with torch.no_grad():
        logits = [model(collate([clip])["input_values"].to(model.device)).logits[0] for clip in clips]
    heard = [processor.tokenizer.decode(frames.argmax(-1)) for frames in logits]
    return jiwer.cer([clip["text"] for clip in clips], heard)


def tri_stage(done):
    """fairseq's schedule, which HF lacks, as a share of the peak rate."""
    part = done / config["max_steps"]
    return 0.01 + 0.99 * part / 0.1 if part < 0.1 else 0.05 ** max(0, (part - 0.5) / 0.5)


class Observer(TrainerCallback):
    def __init__(self):
        self.times = []

    def on_step_end(self, args, state, control, **kwargs):
        if model.device.type == "cuda":
            torch.cuda.synchronize()
        self.times.append(time.time())
        if held_out and state.global_step % config["eval_steps"] == 0:
            scores.append(character_error_rate(held_out))

    on_train_begin = on_step_end


held_out = read(config["eval_file"]) if config.get("eval_file") else []
scores = []
observer = Observer()
arguments = TrainingArguments(
    **{key: config[key] for key in TRAINING_KEYS},
    train_sampling_strategy=config["train_sampling_strategy"],
    warmup_steps=config.get("warmup_ratio", 0),
    adam_beta2=config.get("adam_beta2", 0.999),
    use_cpu=config["devices"] == "cpu",
    bf16=config["precision"] == "bf16",
    fp16=config["precision"] == "fp16",
    remove_unused_columns=False,
    disable_tqdm=True,
    report_to="none",
)
trainer = Trainer(
    model,
    arguments,
    collate,
    train_dataset=read(config["train_file"]),
    processing_class=processor.feature_extractor,
    callbacks=[observer],
)
if config.get("lr_scheduler_type") == "tri_stage":
    trainer.create_optimizer()
    trainer.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(trainer.optimizer, tri_stage)
trainer.train()
trainer.save_model()
gpu_bytes = torch.cuda.max_memory_allocated() if model.device.type == "cuda" else 0
measured = {"times": observer.times, "cer": scores, "gpu_bytes": gpu_bytes}
(Path(config["output_dir"]) / "peer.json").write_text(json.dumps(measured))

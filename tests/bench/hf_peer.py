"""Trains with the HF Trainer from a wavtune config file, and writes what it measured to peer.json.

The audio is decoded beforehand and held in memory, so HF's time per update includes no reading.
"""

import json
import os
import sys
import time
from functools import partial
from pathlib import Path

import soundfile
import torch
from hf_steps import RATE, Updater, collate, input_of
from transformers import AutoModelForCTC, AutoProcessor, Trainer, TrainerCallback, TrainingArguments

TRAINING_KEYS = ("output_dir", "max_steps", "per_device_train_batch_size", "learning_rate", "save_strategy")

config = json.loads(Path(sys.argv[1]).read_text())
on_cpu = config["devices"].startswith("cpu")
rank, ranks = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
processor = AutoProcessor.from_pretrained(config["model_name_or_path"])
regularisation = {
    key: value
    for key, value in config.items()
    if key.endswith(("dropout", "drop", "_prob", "_length", "_masks"))
}
model = AutoModelForCTC.from_pretrained(
    config["model_name_or_path"],
    ctc_loss_reduction=config.get("ctc_loss_reduction", "mean"),
    **regularisation,
)
if hasattr(model, "freeze_feature_encoder"):
    model.freeze_feature_encoder()
if hasattr(model.base_model, "masked_spec_embed"):
    torch.nn.init.uniform_(model.base_model.masked_spec_embed)  # base-960h lacks it, and HF leaves it unset.


def read(manifest):
    clips = []
    for row in map(json.loads, Path(manifest).read_text().splitlines()):
        samples, rate = soundfile.read(row["audio_filepath"], dtype="float32")
        if rate != RATE:
            import soxr

            samples = soxr.resample(samples, rate, RATE)
        text = row["text"].upper() if "A" in processor.tokenizer.get_vocab() else row["text"].lower()
        clips.append({"input": input_of(processor, samples), "text": text})
    return clips


def character_error_rate(clips):
    """One clip at a time: padding would make this model's scores worse."""
    import jiwer

    model.eval()
    with torch.no_grad():
        logits = [model(torch.tensor(clip["input"], device=model.device)[None]).logits[0] for clip in clips]
    heard = [processor.tokenizer.decode(frames.argmax(-1)) for frames in logits]
    return jiwer.cer([clip["text"] for clip in clips], heard)


def tri_stage(done):
    """fairseq's schedule, which HF lacks, as a share of the peak rate."""
    part = done / config["max_steps"]
    return 0.01 + 0.99 * part / 0.1 if part < 0.1 else 0.05 ** max(0, (part - 0.5) / 0.5)


class Observer(TrainerCallback):
    def __init__(self):
        self.times = []

    def note_time(self, *_, **__):
        if model.device.type == "cuda":
            torch.cuda.synchronize()
        self.times.append(time.time())

    def on_step_end(self, args, state, control, **kwargs):
        self.on_train_begin(args, state, control)

    def on_train_begin(self, args, state, control, **kwargs):
        self.note_time()
        if held_out and state.global_step % config["eval_steps"] == 0:
            scores.append(character_error_rate(held_out))


def train_with_trainer(clips):
    arguments = TrainingArguments(
        **{key: config[key] for key in TRAINING_KEYS},
        train_sampling_strategy=config["train_sampling_strategy"],
        warmup_steps=config.get("warmup_ratio", 0),
        adam_beta2=config.get("adam_beta2", 0.999),
        use_cpu=on_cpu,
        bf16=config["precision"] == "bf16",
        fp16=config["precision"] == "fp16",
        **({"ddp_backend": "gloo"} if on_cpu and ranks > 1 else {}),
        remove_unused_columns=False,
        disable_tqdm=True,
        report_to="none",
    )
    trainer = Trainer(
        model,
        arguments,
        partial(collate, processor),
        train_dataset=clips,
        processing_class=processor.feature_extractor,
        callbacks=[observer],
    )
    if config.get("lr_scheduler_type") == "tri_stage":
        trainer.create_optimizer()
        trainer.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(trainer.optimizer, tri_stage)
    trainer.train()
    trainer.save_model()


def train_with_fsdp(clips):
    """In a loop of its own, since the Trainer takes FSDP only on GPUs."""
    from torch.distributed.fsdp import fully_shard

    device = torch.device("cpu") if on_cpu else torch.device("cuda", rank)
    if not on_cpu:
        torch.cuda.set_device(device)
    torch.distributed.init_process_group("gloo" if on_cpu else "nccl")
    mesh = torch.distributed.init_device_mesh(device.type, (ranks,))
    for module in [*model.base_model.encoder.layers, model]:
        fully_shard(module, mesh=mesh, reshard_after_forward=config["zero_stage"] == 3)
    updater = Updater(model, config["precision"], lr=config["learning_rate"])
    size = config["per_device_train_batch_size"]
    observer.note_time()
    for step in range(config["max_steps"]):
        updater.update([collate(processor, clips[(step * ranks + rank) * size :][:size])])
        observer.note_time()
    torch.distributed.destroy_process_group()


held_out = read(config["eval_file"]) if config.get("eval_file") else []
scores = []
observer = Observer()
train = train_with_fsdp if config.get("zero_stage") in (2, 3) else train_with_trainer
train(read(config["train_file"]))
if rank == 0:
    gpu_bytes = 0 if on_cpu else torch.cuda.max_memory_allocated()
    measured = {"times": observer.times, "cer": scores, "gpu_bytes": gpu_bytes}
    Path(config["output_dir"]).mkdir(exist_ok=True)
    (Path(config["output_dir"]) / "peer.json").write_text(json.dumps(measured))

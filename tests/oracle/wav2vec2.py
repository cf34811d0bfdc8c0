"""Answers a list of questions with HF's wav2vec2, which hears one clip at a time.

Each question has an "op", one of the functions below, and that function's arguments. Tensors go into
safetensors files; the rest is printed as a JSON list.
"""

import json
import sys
import wave
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from transformers import (
    AutoProcessor,
    Trainer,
    TrainerState,
    TrainingArguments,
    Wav2Vec2Config,
    Wav2Vec2FeatureExtractor,
    Wav2Vec2ForCTC,
    Wav2Vec2ForPreTraining,
    get_scheduler,
)
from transformers.models.wav2vec2 import modeling_wav2vec2


def make(folder, config, pretraining=False):
    """A random model. A pre-training one is saved as XLSR-53 is: a pickle, with the old weight-norm names."""
    torch.manual_seed(0)
    model = (Wav2Vec2ForPreTraining if pretraining else Wav2Vec2ForCTC)(Wav2Vec2Config(**config))
    with torch.no_grad():
        # Biases start as zeros and norms as ones, which would hide their being swapped or ignored.
        for weight in model.parameters():
            weight.add_(0.1 * torch.randn_like(weight))
    if pretraining:
        model.config.save_pretrained(folder)
        old = {
            "parametrizations.weight.original0": "weight_g",
            "parametrizations.weight.original1": "weight_v",
        }
        state = model.state_dict()
        for new_name, old_name in old.items():
            state = {name.replace(new_name, old_name): weight for name, weight in state.items()}
        torch.save(state, Path(folder) / "pytorch_model.bin")
    else:
        model.save_pretrained(folder)
    Wav2Vec2FeatureExtractor().save_pretrained(folder)


def hear(model, clip, skipped_layers=()):
    """HF's output for one clip, with the clip's own SpecAugment masks and without the given layers."""
    masks = [np.array([clip[axis]], dtype=bool) for axis in ("time_mask", "feature_mask") if axis in clip]
    modeling_wav2vec2._compute_mask_indices = lambda *args, **kwargs: masks.pop(0)
    with wave.open(clip["audio"]) as audio:
        samples = np.frombuffer(audio.readframes(audio.getnframes()), np.int16).astype(np.float32) / 2**15
    values = Wav2Vec2FeatureExtractor()(samples, sampling_rate=16000, return_tensors="pt").input_values
    encoder = model.wav2vec2.encoder
    layers = encoder.layers
    encoder.layers = torch.nn.ModuleList(layer for i, layer in enumerate(layers) if i not in skipped_layers)
    try:
        return model(values, labels=torch.tensor([clip["labels"]]))
    finally:
        encoder.layers = layers


def save(tensors, file):
    save_file({name: tensor.detach().contiguous() for name, tensor in tensors.items()}, file)


def gradients(folder, clips, output):
    """Each clip's logits and loss, and the gradient of the summed loss."""
    model = Wav2Vec2ForCTC.from_pretrained(folder, ctc_loss_reduction="mean").train()
    results = [hear(model, clip) for clip in clips]
    losses = torch.stack([result.loss for result in results])
    losses.sum().backward()
    tensors = {name: weight.grad for name, weight in model.named_parameters()}
    save({**tensors, "logits": torch.cat([result.logits[0] for result in results]), "losses": losses}, output)


def train(folder, updates, arguments, freeze, reduction, output):
    """The weights after the updates, made with the optimizer and schedule that HF's Trainer sets up."""
    # HF draws no layers of its own to drop: each update names them.
    model = Wav2Vec2ForCTC.from_pretrained(folder, ctc_loss_reduction=reduction, layerdrop=0.0).train()
    if freeze:
        model.freeze_feature_encoder()
    trainer = Trainer(model, TrainingArguments(output_dir=output + ".unused", use_cpu=True, **arguments))
    trainer.create_optimizer_and_scheduler(len(updates))
    log = []
    for update in updates:
        losses = torch.stack([hear(model, clip, update["skipped_layers"]).loss for clip in update["clips"]])
        loss = losses.mean() if reduction == "mean" else losses.sum()
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), trainer.args.max_grad_norm)
        log.append({"loss": loss.item(), "grad_norm": norm.item()})
        trainer.optimizer.step()
        trainer.lr_scheduler.step()
        model.zero_grad()
    save(dict(model.named_parameters()), output)
    return log


def load(folder, clips):
    """What HF makes of a run folder: its loading report and trainer state, and each clip's text and loss."""
    model, report = Wav2Vec2ForCTC.from_pretrained(folder, output_loading_info=True)
    tokenizer = AutoProcessor.from_pretrained(folder).tokenizer
    results = [hear(model, {**clip, "labels": tokenizer(clip["text"]).input_ids}) for clip in clips]
    return {
        "complaints": [str(item) for items in report.values() for item in items],
        "texts": [tokenizer.decode(result.logits[0].argmax(-1)) for result in results],
        "losses": [result.loss.item() for result in results],
        "step": TrainerState.load_from_json(Path(folder) / "trainer_state.json").global_step,
    }


def rates(name, peak, warmup, total):
    """The learning rate of each update."""
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=peak)
    scheduler = get_scheduler(name, optimizer, num_warmup_steps=warmup, num_training_steps=total)
    values = []
    for _ in range(total):
        values.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        scheduler.step()
    return values


operations = {function.__name__: function for function in (make, gradients, train, load, rates)}
json.dump([operations[question.pop("op")](**question) for question in json.load(sys.stdin)], sys.stdout)

"""Answers a list of questions with HF's wav2vec2, HuBERT, WavLM and w2v-BERT, which take one clip at a time.

Each question has an "op", one of the `operations` below, and that function's arguments. Tensors go into
safetensors files; the rest is printed as a JSON list.
"""

import json
import re
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import AutoProcessor, Trainer, TrainerState, TrainingArguments
from wav2vec2_model import hear, make, open_model, save


def gradients(folder, clips, output):
    """Each clip's logits and loss, and the gradient of the summed loss."""
    model = open_model(folder, ctc_loss_reduction="mean").train()
    results = [hear(model, clip) for clip in clips]
    losses = torch.stack([result.loss for result in results])
    losses.sum().backward()
    weights = model.named_parameters()
    tensors = {name: torch.zeros_like(one) if one.grad is None else one.grad for name, one in weights}
    save({**tensors, "logits": torch.cat([result.logits[0] for result in results]), "losses": losses}, output)


class LowRankChange(torch.nn.Module):
    def __init__(self, down, up, scale):
        super().__init__()
        self.down, self.up, self.scale = torch.nn.Parameter(down), torch.nn.Parameter(up), scale

    def forward(self, weight):
        return weight + self.scale * self.up @ self.down


def add_low_rank(model, file, scale):
    """LoRA by its definition, from the first matrices in `file`. Returns the layers that it changes."""
    start = load_file(file)
    layers = {name: layer for name, layer in model.named_modules() if f"{name}.lora_A.weight" in start}
    for name, layer in layers.items():
        change = LowRankChange(start[f"{name}.lora_A.weight"], start[f"{name}.lora_B.weight"], scale)
        torch.nn.utils.parametrize.register_parametrization(layer, "weight", change)
    return layers.values()


def loss_of(model, clip, skipped_layers, smoothing):
    result = hear(model, clip, skipped_layers)
    if "weight" not in clip:
        return result.loss
    label = torch.tensor(clip["labels"])
    return clip["weight"] * torch.nn.functional.cross_entropy(result.logits, label, label_smoothing=smoothing)


def train(folder, updates, arguments, freeze, reduction, output, trained=".", low_rank=None, smoothing=0.0):
    """The weights after the updates, made with the optimizer and schedule that HF's Trainer sets up.

    Only tensors whose names match `trained` learn, and an update may narrow that.
    After five updates the Trainer writes a checkpoint.
    """
    # HF draws no layers of its own to drop: each update names them.
    model = open_model(folder, ctc_loss_reduction=reduction, layerdrop=0.0).train()
    changed_layers = add_low_rank(model, **low_rank) if low_rank else []
    for name, weight in model.named_parameters():
        weight.requires_grad = bool(re.search(trained, name))
    if freeze and hasattr(model, "freeze_feature_encoder"):
        model.freeze_feature_encoder()
    trainer = Trainer(model, TrainingArguments(output_dir=output + ".run", use_cpu=True, **arguments))
    trainer.create_optimizer_and_scheduler(len(updates))
    log = []
    for update in updates:
        losses = [loss_of(model, clip, update["skipped_layers"], smoothing) for clip in update["clips"]]
        loss = torch.stack(losses).mean() if reduction == "mean" else torch.stack(losses).sum()
        loss.backward()
        for name, weight in model.named_parameters():
            if not re.search(update.get("trained", "."), name):
                weight.grad = None
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), trainer.args.max_grad_norm)
        log.append({"loss": loss.item(), "grad_norm": norm.item()})
        trainer.optimizer.step()
        trainer.lr_scheduler.step()
        model.zero_grad()
        trainer.state.global_step += 1
        if trainer.state.global_step == 5 and not low_rank:
            trainer._save_checkpoint(model, trial=None)
    for layer in changed_layers:
        torch.nn.utils.parametrize.remove_parametrizations(layer, "weight")
    save(dict(model.named_parameters()), output)
    return log


def load(folder, clips, adapters_of=None, language=None):
    """What HF makes of a run folder: its loading report and trainer state, and each clip's text and loss.

    With `adapters_of`, the model is that other folder's, with the run's adapter file loaded into it.
    """
    model, report = open_model(folder, output_loading_info=True)
    if adapters_of:
        model = open_model(adapters_of, ctc_loss_reduction="mean")
        model.config._name_or_path = folder
        model.load_adapter(language)
    if hasattr(model, "classifier"):
        ids = model.config.label2id
        results = [hear(model, {**clip, "labels": [ids[clip["text"]]]}) for clip in clips]
        texts = [model.config.id2label[result.logits.argmax().item()] for result in results]
    else:
        tokenizer = AutoProcessor.from_pretrained(folder).tokenizer
        results = [hear(model, {**clip, "labels": tokenizer(clip["text"]).input_ids}) for clip in clips]
        texts = [tokenizer.decode(result.logits[0].argmax(-1)) for result in results]
    state = Path(folder) / "trainer_state.json"
    return {
        "complaints": [str(item) for items in report.values() for item in items],
        "texts": texts,
        "losses": [result.loss.item() for result in results],
        "step": TrainerState.load_from_json(state).global_step if state.exists() else None,
    }


operations = {function.__name__: function for function in (make, gradients, train, load)}
json.dump([operations[question.pop("op")](**question) for question in json.load(sys.stdin)], sys.stdout)

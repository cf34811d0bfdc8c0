"""Compares wavtune with HF on an XLSR-53-shaped pre-training checkpoint, read from pytorch_model.bin.

One update at rate 0 leaves the weights as they were, and a tenth of each gradient in Adam's first moment.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import soundfile
import torch
from beside_hf import run, verdict
from safetensors.torch import load_file
from transformers import (
    AutoProcessor,
    Wav2Vec2Config,
    Wav2Vec2FeatureExtractor,
    Wav2Vec2ForCTC,
    Wav2Vec2ForPreTraining,
)

RATE = 16_000
TEXT = "a full size check"
XLSR_53 = {
    "num_hidden_layers": 24,
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_attention_heads": 16,
    "feat_extract_norm": "layer",
    "do_stable_layer_norm": True,
    "conv_bias": True,
    "codevector_dim": 768,
    "proj_codevector_dim": 768,
}
UNDISTURBED = {
    "layerdrop": 0.0,
    "mask_time_prob": 0.0,
    **{f"{name}_dropout": 0.0 for name in ("attention", "activation", "hidden", "feat_proj", "final")},
}


def write_checkpoint(folder):
    """As XLSR-53 is saved: a pickle with the quantizer, and the old names of the weight norm."""
    model = Wav2Vec2ForPreTraining(Wav2Vec2Config(**XLSR_53, **UNDISTURBED))
    model.config.save_pretrained(folder)
    Wav2Vec2FeatureExtractor().save_pretrained(folder)
    state = model.state_dict()
    for number, old in enumerate(("weight_g", "weight_v")):
        new = f"parametrizations.weight.original{number}"
        state = {name.replace(new, old): weight for name, weight in state.items()}
    torch.save(state, folder / "pytorch_model.bin")


def gap(ours, theirs):
    return ((ours - theirs).norm() / theirs.norm()).item()


def compare(wavtune, scratch):
    start, folder, audio = scratch / "start", scratch / "run", scratch / "clip.wav"
    write_checkpoint(start)
    soundfile.write(audio, 0.1 * torch.randn(2 * RATE).numpy(), RATE, subtype="FLOAT")
    manifest = scratch / "clip.jsonl"
    manifest.write_text(json.dumps({"audio_filepath": str(audio), "text": TEXT}) + "\n")
    settings = {
        "model_name_or_path": start,
        "train_file": manifest,
        "eval_file": manifest,
        "output_dir": folder,
        "devices": "cpu",
        "max_steps": 1,
        "save_steps": 1,
        "learning_rate": 0,
        "max_grad_norm": 0,
        "freeze_feature_encoder": False,
    }
    run([wavtune, "train", *(f"--{name}={value}" for name, value in settings.items())])

    # HF reads the pickle for itself, and takes only the new head from us.
    saved, report = Wav2Vec2ForCTC.from_pretrained(folder, output_loading_info=True)
    model = Wav2Vec2ForCTC.from_pretrained(start, config=saved.config)
    model.lm_head = saved.lm_head
    model.config.ctc_loss_reduction = "mean"
    is_same = all(torch.equal(weight, saved.get_parameter(name)) for name, weight in model.named_parameters())
    processor = AutoProcessor.from_pretrained(folder)
    heard = processor(audio=soundfile.read(audio)[0], sampling_rate=RATE, return_tensors="pt").input_values
    output = model(heard, labels=torch.tensor([processor.tokenizer(TEXT).input_ids]))
    output.loss.backward()

    moments = load_file(folder / "checkpoint-1/optimizer.safetensors")
    loss = json.loads((folder / "train_results.json").read_text())["train_loss"]
    log_probs = load_file(folder / "predictions.logits")["log_probs"]
    gaps = {
        "log-probabilities": gap(log_probs, output.logits[0].log_softmax(-1)),
        "loss": gap(torch.tensor(loss), output.loss),
        # The true gradient of the keys' bias is zero.
        "the worst gradient": max(
            gap(10 * moments[f"{name}.exp_avg"], weight.grad)
            for name, weight in model.named_parameters()
            if not name.endswith("k_proj.bias")
        ),
    }
    met = [
        verdict(f"{name}, relative gap under 1e-3", f"{one:.1e}", one < 1e-3) for name, one in gaps.items()
    ]
    loads = is_same and not any(report.values())
    return verdict("HF loads what we saved, with the pickle's weights", loads, loads) and all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wavtune", required=True)
    options = parser.parse_args()
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if compare(options.wavtune, Path(scratch)) else 1)


if __name__ == "__main__":
    main()

"""Trains base-960h with the window's presets on real speech, and exits with 1 if a target is missed."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import unicodedata
from pathlib import Path

from beside_hf import HERE, exit_with, list_clips, measure_hf, measure_wavtune, run, verdict

DROPOUTS = ("attention", "activation", "hidden", "feat_proj", "final")
BASELINE_RECIPE = {
    "max_steps": 100,
    "per_device_train_batch_size": 8,
    "learning_rate": 1e-4,
    "warmup_ratio": 0.1,
    "adam_beta2": 0.999,
    "use_weighted_layer_sum": False,
    "layerdrop": 0.0,
    "mask_time_prob": 0.0,
    **{f"{name}_dropout": 0.0 for name in DROPOUTS},
}


def preset(name):
    presets = json.loads((HERE.parents[1] / "resources/starting_points.json").read_text())["presets"]
    return next(one["options"] for one in presets if one["name"] == name)


def training(options, file, config):
    common = {"model_name_or_path": options.model, "devices": options.device, "precision": options.precision}
    config = {**common, **config, "save_strategy": "no"}
    file.write_text(json.dumps(config))
    return config, [options.wavtune, "train", file]


def digits(options, scratch):
    """The last model's accuracy: the test clips choose nothing."""
    data = {
        "train_file": str(options.data / "digits/train.csv"),
        "test_file": str(options.data / "digits/test.csv"),
    }

    def train_ours(command, folder):
        run([*command, "--output_dir", folder])
        return (folder / "test_results.json").read_text()

    def train_hf(command, folder):
        peer = [sys.executable, HERE / "hf_classifier_peer.py", command[-1], folder]
        return subprocess.check_output(peer, text=True).splitlines()[-1]

    def accuracies(name, recipe, seeds, train=train_ours):
        values = []
        for seed in range(1, seeds + 1):
            config = {**recipe, **data, "task": "classification", "seed": seed}
            _, command = training(options, scratch / "config.json", config)
            values.append(json.loads(train(command, scratch / f"{name}{seed}"))["test_accuracy"])
            print(f"{name}, seed {seed}: {values[-1]:.1%}", flush=True)
        return values

    baseline = statistics.mean(accuracies("baseline", BASELINE_RECIPE, 3))
    theirs = statistics.mean(accuracies("HF", BASELINE_RECIPE, 3, train_hf))
    print(f"the baselines' recipe in HF: {theirs:.1%}")
    ours = statistics.mean(accuracies("preset", preset("classes"), options.seeds))
    worst = min(accuracies("defaults", {}, 5))
    met = verdict("the baselines' recipe, 90% or better within 3 points", f"{baseline:.1%}", baseline >= 0.87)
    met = verdict("the defaults, at least 90% on every seed", f"{worst:.1%}", worst >= 0.9) and met
    return verdict("the Classes preset, at least 97%", f"{ours:.1%}", ours >= 0.97) and met


def plain_manifest(options, table, file, clips=None):
    """Both sides get the same text, of letters and spaces, and the same clips in the same order."""
    rows = list_clips(options, table)
    for row in rows:
        text = unicodedata.normalize("NFC", row["text"].lower())
        row["text"] = " ".join(
            "".join(c if unicodedata.category(c)[0] in "LM" else " " for c in text).split()
        )
    if clips:
        shuffler = random.Random(42)
        rows = [row for _ in range(clips // len(rows) + 1) for row in shuffler.sample(rows, len(rows))][
            :clips
        ]
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(file)


def twi_config(options, scratch):
    """The preset for under an hour of speech, cut to what a CPU can do, from a head with Twi's letters."""
    data = {
        "train_file": plain_manifest(
            options, options.data / "twi/train.tsv", scratch / "train.jsonl", options.updates * 4
        ),
        "eval_file": plain_manifest(options, options.data / "twi/test.tsv", scratch / "scored.jsonl"),
        "per_device_train_batch_size": 4,
        "train_sampling_strategy": "sequential",
        "mask_time_min_masks": 2,
    }
    _, command = training(
        options, scratch / "start.json", {**data, "max_steps": 1, "learning_rate": 0, "do_eval": False}
    )
    run([*command, "--output_dir", scratch / "start"])
    recipe = {key: value for key, value in preset("minutes").items() if key != "batch_seconds"}
    length = {"max_steps": options.updates, "eval_steps": options.updates, "eval_on_start": True}
    return {**recipe, **data, **length, "model_name_or_path": str(scratch / "start")}


def twi(options, scratch):
    """CER on Twi's test split, beside HF's after the same updates. HF has no speed perturbation."""
    config, command = training(options, scratch / "config.json", twi_config(options, scratch))
    ours = measure_wavtune(command, scratch / "ours", on_gpu=False)
    for name, result in (("wavtune", ours), ("HF Trainer", measure_hf(config, scratch / "hf"))):
        print(f"{name:<11}CER {result.cer[0]:.1%} to {result.cer[-1]:.1%} after {options.updates} updates")
    return True


def main():
    benchmarks = {function.__name__: function for function in (digits, twi)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--wavtune", type=Path, required=True)
    parser.add_argument("--model", default="facebook/wav2vec2-base-960h")
    parser.add_argument("--data", type=Path, default=HERE.parents[2] / "shared/data")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", choices=("fp32", "bf16", "fp16"), default="fp32")
    parser.add_argument("--seeds", type=int, default=1, help="of the Classes preset")
    parser.add_argument("--updates", type=int, default=60, help="on Twi, of 4 clips each")
    options = parser.parse_args()
    exit_with(benchmarks[options.benchmark], options)


if __name__ == "__main__":
    main()

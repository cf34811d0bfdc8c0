"""Counts one warm update of XLSR-53 on the simulated accelerator, beside HF's.

The update is ten clips of about 10 s in one micro-batch, in bf16, with dropout and a frozen conv encoder.
Bytes are those read and written outside matrix products and attention. Large work is counted but not done.
Exits with 1 if a target is missed.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy
import soundfile
from beside_hf import HERE, exit_with, run, verdict
from full_size import RATE, XLSR_53
from safetensors.torch import save_file
from scaling import configure, simulated_gpu, train
from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2ForCTC

SECONDS = numpy.linspace(9.55, 10.45, 10)
TEXT = " ".join(["the quick brown fox jumps over the lazy dog"] * 3)
DROPOUTS = {f"{name}_dropout": 0.1 for name in ("attention", "activation", "hidden", "feat_proj", "final")}
MEASURES = ("kernels", "bytes", "waits")


def write_model(folder):
    config = Wav2Vec2Config(**XLSR_53, **DROPOUTS, layerdrop=0.0, ctc_loss_reduction="mean")
    config.save_pretrained(folder)
    Wav2Vec2FeatureExtractor(return_attention_mask=True).save_pretrained(folder)
    save_file(Wav2Vec2ForCTC(config).wav2vec2.state_dict(), folder / "model.safetensors")
    return folder


def write_clips(folder):
    noise = numpy.random.default_rng(0)
    clips = [{"audio_filepath": str(folder / f"{seconds:.2f}.wav"), "text": TEXT} for seconds in SECONDS]
    for clip, seconds in zip(clips, SECONDS, strict=True):
        soundfile.write(clip["audio_filepath"], noise.normal(0, 0.1, round(seconds * RATE)), RATE)
    return clips


def second_update(after_one, after_two):
    """By operator, from the totals after one update and after two."""
    nothing = dict.fromkeys(MEASURES, 0)
    return {
        name: {key: total[key] - after_one["operators"].get(name, nothing)[key] for key in MEASURES}
        for name, total in after_two["operators"].items()
    }


def count_wavtune(options, scratch, model, clips):
    settings = {"devices": "2", "precision": "bf16", "per_device_train_batch_size": len(clips)}
    settings |= {"pass_seconds": 2 * SECONDS.sum(), "feature_cache_size": "none"}
    settings |= {"gradient_checkpointing": False, "offload_optimizer": "none"}
    totals = []
    for steps in (1, 2):
        folder, config = configure(scratch, model, clips, **settings, max_steps=steps)
        simulation = [
            *simulated_gpu(options),
            "SIMULATED_SKIPS_LARGE_WORK=1",
            f"SIMULATED_COUNTS={folder}/counts.json",
        ]
        events = train(options, folder, config, simulation)
        for event in events:
            if event["event"] == "warning":
                print("wavtune warns:", event["message"])
            if event["event"] == "step" and event["grad_norm"] is None:
                sys.exit(f"The optimizer did not step, so the counts are not an update's: {event}")
        totals.append(json.loads((folder / "counts.json").read_text()))
        (folder / "run/model.safetensors").unlink()
    return second_update(*totals)


def count_hf(options, scratch, model, clips):
    request = scratch / "hf.json"
    module = options.wavtune.parent / "stand_ins/libstand_in_accelerator.so"
    request.write_text(json.dumps({"module": str(module), "model": str(model), "clips": clips}))
    peer = [sys.executable, "-B", HERE / "hf_counts_peer.py", request, scratch / "hf_counts.json"]
    run(["env", "SIMULATED_SKIPS_LARGE_WORK=1", f"PYTHONPATH={HERE.parent / 'oracle'}", *peer])
    return second_update(*json.loads((scratch / "hf_counts.json").read_text()))


def print_table(title, operators):
    """Returns the totals."""
    total = {key: sum(counts[key] for counts in operators.values()) for key in MEASURES}
    print(f"{title:<36}{'launches':>9}{'GB':>8}{'waits':>7}")
    for name, counts in [*sorted(operators.items(), key=lambda row: -row[1]["bytes"]), ("in all", total)]:
        if any(counts.values()):
            print(f"  {name:<34}{counts['kernels']:9,}{counts['bytes'] / 1e9:8.2f}{counts['waits'] or '':>7}")
    print(flush=True)
    return total


def compare(options, scratch):
    workload = (options, scratch, write_model(scratch / "model"), write_clips(scratch))
    ours = print_table("wavtune", count_wavtune(*workload))
    theirs = print_table("HF", count_hf(*workload))
    targets = [
        ("launches, at most 1,000", "kernels", 1000, "{:,}".format),
        ("GB outside products and attention, at most 30", "bytes", 30e9, lambda size: f"{size / 1e9:.1f}"),
        ("host waits, at most 1", "waits", 1, str),
    ]
    met = [
        verdict(name, f"{show(ours[key])}, against HF's {show(theirs[key])}", ours[key] <= most)
        for name, key, most, show in targets
    ]
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wavtune", type=Path, required=True)
    exit_with(compare, parser.parse_args())


if __name__ == "__main__":
    main()

"""Trains a real model on real speech through the CUDA kernels, in the emulator, beside the CPU's kernels.

Both draw the same masks, except in attention, so that dropout is off. Training amplifies
half precision's rounding, so there the emulator may stray from fp32 twice as far as PyTorch's own kernels do
in that precision. Exits with 1 if the losses part.
"""

import argparse
from pathlib import Path

from beside_hf import HERE, exit_with, verdict
from scaling import clips_of, configure, simulated_gpu, train

FP32_TOLERANCE = 1e-3


def losses_of(options, scratch, environment=(), **changes):
    settings = {"max_steps": 5, "per_device_train_batch_size": 3, "train_sampling_strategy": "sequential"}
    settings |= {"attention_dropout": 0.0, "hidden_dropout": 0.1, "activation_dropout": 0.1}
    folder, config = configure(scratch, options.model, clips_of(options, 4), **settings, **changes)
    events = train(options, folder, config, environment)
    warnings = [event["message"] for event in events if event["event"] == "warning"]
    if any("kernel" in warning for warning in warnings):
        raise SystemExit("\n".join(warnings))
    return [event["loss"] for event in events if event["event"] == "step"]


def compare(options, scratch):
    expected = losses_of(options, scratch, precision="fp32")
    print(f"{'CPU, fp32':<16}", *(f"{loss:.5f}" for loss in expected), flush=True)

    def largest_gap(name, environment=(), **settings):
        losses = losses_of(options, scratch, environment, **settings)
        print(f"{name:<16}", *(f"{loss:.5f}" for loss in losses), flush=True)
        return max(abs(ours / theirs - 1) for ours, theirs in zip(losses, expected, strict=True))

    met = []
    for precision in ("fp32", "bf16", "fp16"):
        most = FP32_TOLERANCE
        if precision != "fp32":
            most = 2 * largest_gap(f"ATen, {precision}", precision=precision, kernels="aten")
        gap = largest_gap(f"emulator, {precision}", simulated_gpu(options), devices="2", precision=precision)
        met.append(verdict(f"largest gap in {precision}, at most {most:.3%}", f"{gap:.3%}", gap <= most))
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wavtune", type=Path, required=True)
    parser.add_argument("--model", default="facebook/wav2vec2-base-960h")
    parser.add_argument("--data", type=Path, default=HERE.parents[2] / "shared/data/english")
    exit_with(compare, parser.parse_args())


if __name__ == "__main__":
    main()

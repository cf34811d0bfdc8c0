"""Trains a tiny model with DeepSpeed files, and compares each update's learning rate with DeepSpeed's own.

It needs `deepspeed` to be importable. CI does without: where it is installed, HF's Trainer imports it too.
"""

import argparse
import itertools
import json
import os
import subprocess
import tempfile
from pathlib import Path

import deepspeed
import torch
from deepspeed.runtime import lr_schedules
from other_launchers import Workbench

PEAK = 1e-3  # the workbench's
UPDATES = 30
SCHEDULERS = {
    "WarmupLR": {"warmup_min_lr": 1e-5, "warmup_max_lr": PEAK},
    "WarmupDecayLR": {"warmup_min_lr": 1e-5, "warmup_max_lr": PEAK, "total_num_steps": UPDATES},
    "WarmupCosineLR": {"warmup_min_ratio": 0.1, "cos_min_ratio": 0.01, "total_num_steps": UPDATES},
}


def rates_of_deepspeed(kind, params):
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=PEAK)
    scheduler = getattr(lr_schedules, kind)(optimizer, **params)
    for _ in range(UPDATES):
        yield optimizer.param_groups[0]["lr"]
        scheduler.step()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wavtune", type=Path, default=Path(__file__).parents[2] / "build/bin/wavtune")
    arguments, _ = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WAVTUNE_STATE"] = f"{folder}/state"
        bench = Workbench(arguments.wavtune.resolve(), Path(folder))
        for kind, (shape, warmup) in itertools.product(SCHEDULERS, [("log", 9), ("linear", 1)]):
            name = f"{kind}-{shape}"
            params = {**SCHEDULERS[kind], "warmup_type": shape, "warmup_num_steps": warmup}
            config = json.dumps({"scheduler": {"type": kind, "params": params}})
            command = [*bench.command(name, steps=UPDATES), "--deepspeed", config]
            subprocess.run(command, check=True, capture_output=True)
            pairs = zip(bench.events(name, "step"), rates_of_deepspeed(kind, params), strict=True)
            gap = max(abs(step["learning_rate"] - rate) for step, rate in pairs)
            print(f"{name}: within {gap:.1e} of DeepSpeed {deepspeed.__version__} in {UPDATES} updates")
            assert gap < 1e-15, name


if __name__ == "__main__":
    main()

"""Speed and memory beside the HF Trainer. Exits with 1 if a target is missed.

./run bench [ROW...]                                 on this machine's cores
./run bench --devices 0,1,2,3 --precision bf16       on GPUs
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import torch
from beside_hf import HERE, MIB, exit_with, list_clips, measure_hf, measure_wavtune, run, verdict
from hf_steps import DTYPES, seconds_of
from transformers.trainer_pt_utils import get_length_grouped_indices

BASE = "facebook/wav2vec2-base-960h"
# Of base's matrix products, in GFLOP per second of audio.
TRANSFORMER_WORK = 27.9
CONV_WORK = 4.9


@dataclass
class Result:
    speed: float  # audio seconds per second
    peak: float  # MiB
    startup: float  # seconds from the start of the process to that of the first update

    @staticmethod
    def median(name, results):
        speeds = [one.speed for one in results]
        fields = zip(*((one.speed, one.peak, one.startup) for one in results), strict=True)
        middle = Result(*map(statistics.median, fields))
        spread = f"({min(speeds):.2f} to {max(speeds):.2f} in {len(speeds)} runs)" if len(speeds) > 1 else ""
        print(f"  {name:<34}{middle.speed:8.2f} audio s/s{middle.peak:8.0f} MiB  {spread}", flush=True)
        return middle


class Table:
    def __init__(self, options, scratch):
        self.options = options
        self.scratch = scratch
        self.gpus = [] if options.devices == "cpu" else options.devices.split(",")
        self.rank_count = len(self.gpus) or 2
        self.met = True
        self.alone = {}  # by dropout: HF's result and ours
        self.rows = list_clips(options, options.data)

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch)) / "run"

    def manifest(self, clips):
        file = self.folder().with_name("clips.jsonl")
        file.write_text("".join(json.dumps(clip) + "\n" for clip in clips))
        return str(file)

    def devices(self, ranks):
        return ",".join(self.gpus[:ranks]) or (f"cpu:{ranks}" if ranks > 1 else "cpu")

    def judge(self, name, value, at_least=None, at_most=None):
        """Without a bound, the figure has no target on this hardware."""
        if at_least is None and at_most is None:
            print(f"{name}: {value:.2f}")
        elif at_most is None:
            self.met &= verdict(f"{name}, at least {at_least}", f"{value:.2f}", value >= at_least)
        else:
            self.met &= verdict(f"{name}, at most {at_most}", f"{value:.2f}", value <= at_most)

    def on_cpu(self, target):
        return None if self.gpus else target

    @cached_property
    def reference_clips(self):
        """The clips of at most 10 s, in the order of HF's length-grouped sampler."""
        rows = [row for row in self.rows if row["duration"] <= 10]
        lengths = [round(row["duration"] * 16_000) for row in rows]
        order = get_length_grouped_indices(
            lengths, self.options.batch, generator=torch.Generator().manual_seed(42)
        )
        if len(order) < (count := self.options.updates * self.options.batch):
            sys.exit(f"{self.options.data} has only {len(order)} such clips; lower --updates or --batch")
        return [rows[index] for index in order[:count]]

    def gflops(self):
        """The rate of the feed-forward product by the best library, which nothing around it can raise."""
        device = f"cuda:{self.gpus[0]}" if self.gpus else "cpu"
        dtype = DTYPES[self.options.precision]
        rows = 16384 if self.gpus else 2048
        left, right, output = (
            torch.randn(shape, dtype=dtype, device=device)
            for shape in ((rows, 768), (768, 3072), (rows, 3072))
        )
        products = {"ATen": lambda: torch.mm(left, right, out=output)}
        if not self.gpus and dtype == torch.float32:
            linear = torch.ops.mkldnn._linear_pointwise
            products["oneDNN"] = lambda: linear(left, right.t(), None, "none", [], "")
        rates = {
            name: 2 * rows * 768 * 3072 / seconds_of(product) / 1e9 for name, product in products.items()
        }
        print(
            "  a matrix product's GFLOP/s:", ", ".join(f"{name} {rate:.0f}" for name, rate in rates.items())
        )
        return max(rates.values())

    def print_share(self, ours, work):
        if self.options.model == BASE:
            limit = self.gflops() / work
            print(f"share of the products' limit of {limit:.2f} audio s/s: {ours.speed / limit:.0%}")

    def train(self, side, *, clips=None, batch=None, ranks=1, epochs=1, dropout=0.1, cores=None, **changes):
        """Times the last epoch. `batch` is the clips of an update, over all ranks."""
        clips, batch = clips or self.reference_clips, batch or self.options.batch
        updates = len(clips) // batch
        config = {
            "model_name_or_path": self.options.model,
            "train_file": self.manifest(clips),
            "devices": self.devices(ranks),
            "max_steps": updates * epochs,
            "per_device_train_batch_size": batch // ranks,
            "train_sampling_strategy": "sequential",
            "learning_rate": 5e-5,
            "save_strategy": "no",
            "precision": self.options.precision,
            "layerdrop": 0.0,
            "mask_time_prob": 0.05,
            "mask_time_min_masks": 2,
            "final_dropout": 0.0,
            **{f"{name}_dropout": dropout for name in ("attention", "activation", "hidden", "feat_proj")},
            **changes,
        }
        folder = self.folder()
        if side == "HF":
            measured = measure_hf(config, folder, ranks)
        else:
            folder.with_suffix(".json").write_text(json.dumps(config))
            pinning = ["taskset", "-c", ",".join(map(str, cores))] if cores else []
            command = [*pinning, self.options.wavtune, "train", folder.with_suffix(".json")]
            measured = measure_wavtune(command, folder, on_gpu=bool(self.gpus))
        for weights in folder.glob("*.safetensors"):
            weights.unlink()
        untimed = self.options.untimed
        audio = sum(clip["duration"] for clip in clips[untimed * batch :])
        seconds = measured.times[-1] - measured.times[untimed - updates - 1]
        return Result(audio / seconds, measured.peak_bytes / MIB, measured.times[0] - measured.started)

    def alternate(self, repeats, **sides):
        runs = [[measure() for measure in sides.values()] for _ in range(repeats)]
        return [Result.median(name, [one[i] for one in runs]) for i, name in enumerate(sides)]

    def once(self, name, side, **settings):
        return Result.median(name, [self.train(side, **settings)])

    def hf_alone(self, dropout):
        return self.alone.get(dropout) or self.once(f"HF, dropout {dropout}", "HF", dropout=dropout)

    def dropout(self):
        """Dropout 0.1, first epoch."""
        sides = {"HF": lambda: self.train("HF"), "wavtune": lambda: self.train("wavtune")}
        if not self.gpus:
            sides["HF, two DDP ranks"] = lambda: self.train("HF", ranks=2)
        hf, ours, *others = self.alternate(self.options.repeats, **sides)
        self.alone[0.1] = hf
        self.judge("times HF's speed", ours.speed / hf.speed, 2.0)
        if others:
            self.judge("times its best arrangement's", ours.speed / max(hf.speed, others[0].speed), 1.5)
        self.judge("share of its memory", ours.peak / hf.peak, at_most=self.on_cpu(0.4))
        print(f"  the first update begins after {ours.startup:.1f} s, and HF's after {hf.startup:.1f} s")
        self.judge("share of its time to the first update", ours.startup / hf.startup, at_most=0.25)
        self.print_share(ours, TRANSFORMER_WORK + CONV_WORK)

    def plain(self):
        """Dropout 0, first epoch."""
        hf, ours = self.alternate(
            self.options.repeats,
            HF=lambda: self.train("HF", dropout=0.0),
            wavtune=lambda: self.train("wavtune", dropout=0.0),
        )
        self.alone[0.0] = hf
        self.judge("times HF's speed", ours.speed / hf.speed, self.on_cpu(1.25))
        self.print_share(ours, TRANSFORMER_WORK + CONV_WORK)

    def cached(self):
        """The second epoch, with the conv features cached. HF's epochs are all alike."""
        for dropout, target in ((0.1, 2.3), (0.0, 1.45)):
            hf = self.hf_alone(dropout)
            ours = self.once(f"wavtune, dropout {dropout}", "wavtune", dropout=dropout, epochs=2)
            self.judge("times HF's speed", ours.speed / hf.speed, self.on_cpu(target))
            self.print_share(ours, TRANSFORMER_WORK)

    def ungrouped(self):
        """48 clips of any length in random order, 4 an update."""
        settings = {"clips": random.Random(42).sample(self.rows, 48), "batch": 4}
        hf, ours = (self.once(side, side, **settings) for side in ("HF", "wavtune"))
        self.judge("times HF's speed", ours.speed / hf.speed, self.on_cpu(3))
        self.judge("share of its memory", ours.peak / hf.peak, at_most=self.on_cpu(0.3))

    def bf16(self):
        """bf16 on both sides."""
        if not self.gpus and "avx512_bf16" not in Path("/proc/cpuinfo").read_text():
            print("skipped: this CPU has no bf16 products")
            return
        hf, ours = (self.once(side, side, precision="bf16") for side in ("HF", "wavtune"))
        self.judge("times HF's speed", ours.speed / hf.speed, self.on_cpu(2.5) or 2)

    def ranks(self):
        """Several ranks, and sharding beside PyTorch's FSDP."""
        if self.rank_count < 2:
            print("skipped: name several GPUs")
            return
        cores = sorted(os.sched_getaffinity(0))
        # Each GPU gets the lone one's batch. CPU ranks share it, as their cores do in one process.
        times = len(self.gpus) or 1
        together = {
            "ranks": self.rank_count,
            "batch": self.options.batch * times,
            "clips": self.reference_clips * times,
        }
        sides = {"one rank": partial(self.train, "wavtune", cores=self.on_cpu(cores[:1]))}
        for stage in (0, 2, 3):
            sides[f"{self.rank_count} ranks, ZeRO stage {stage}"] = partial(
                self.train, "wavtune", zero_stage=stage, cores=self.on_cpu(cores[:2]), **together
            )
        one, whole, *sharded = self.alternate(self.options.repeats, **sides)
        self.judge(
            "times one rank's speed", whole.speed / one.speed, self.on_cpu(1.85) or 0.9 * self.rank_count
        )
        for ours, stage, target in zip(sharded, (2, 3), (1.1, 1.2), strict=True):
            peer = self.once(f"FSDP, as ZeRO-{stage}", "HF", zero_stage=stage, **together)
            self.judge("times stage 0's time", whole.speed / ours.speed, at_most=target)
            self.judge("times FSDP's speed", ours.speed / peer.speed, 1)

    def transcription(self):
        """All the clips. Loading the model is not timed; reading the audio is, on both sides."""
        manifest, audio = self.manifest(self.rows), sum(clip["duration"] for clip in self.rows)
        model, device, precision = self.options.model, self.devices(1), self.options.precision
        peers = []
        for batch in (1, 8, 32) if self.gpus else (1, 4):
            file = self.folder()
            peer = [sys.executable, HERE / "hf_transcription_peer.py", model, manifest, device, precision]
            _, resident = run([*peer, batch, file])
            measured = json.loads(file.read_text())
            result = Result(audio / measured["seconds"], (measured["gpu_bytes"] or resident) / MIB, 0)
            peers.append(Result.median(f"HF, {batch} at a time", [result]))
        folder = self.folder()
        command = [self.options.wavtune, "eval", "--model_name_or_path", model, "--eval_file", manifest]
        _, resident = run([*command, "--devices", device, "--precision", precision, "--output_dir", folder])
        seconds = json.loads((folder / "eval_results.json").read_text())["eval_runtime"]
        ours = Result.median("wavtune", [Result(audio / seconds, resident / MIB, 0)])
        best = max(peers, key=lambda result: result.speed)
        self.judge("times HF's best speed", ours.speed / best.speed, self.on_cpu(1.3))
        if not self.gpus:
            self.judge("share of its memory", ours.peak / best.peak, at_most=0.333)
        self.print_share(ours, TRANSFORMER_WORK / 3 + CONV_WORK)


ROWS = ("dropout", "plain", "cached", "ungrouped", "bf16", "ranks", "transcription")


def measure_rows(options, scratch):
    table = Table(options, scratch)
    for name in options.rows or ROWS:
        row = getattr(table, name)
        print(f"\n{row.__doc__}", flush=True)
        row()
    return table.met


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", help=f"default: all of {', '.join(ROWS)}")
    parser.add_argument("--wavtune", type=Path, required=True)
    parser.add_argument("--model", default=BASE)
    parser.add_argument("--data", type=Path, default=HERE.parents[2] / "shared/data/english")
    parser.add_argument("--devices", "--device", default="cpu", help="or GPUs, such as 0,1")
    parser.add_argument("--precision", choices=("fp32", "bf16", "fp16"), default="fp32")
    parser.add_argument("--batch", type=int, default=8, help="clips per update")
    parser.add_argument("--updates", type=int, default=5)
    parser.add_argument("--untimed", type=int, default=0, help="first updates that do not count")
    parser.add_argument("--repeats", type=int, default=3, help="alternating runs of dropout, plain and ranks")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no row is called {', '.join(unknown)}; there are {', '.join(ROWS)}")
    exit_with(measure_rows, options)


if __name__ == "__main__":
    main()

"""Inference on the CPU beside ONNX Runtime. Exits with 1 if a target is missed.

./run bench inference [base large bert short_bert accuracy start sizes window] [--models FOLDER]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx_models
import soundfile
from beside_hf import HERE, MIB, exit_with, list_clips, run, verdict
from long_audio import CORPUS, RATE
from transformers import AutoFeatureExtractor

CORES = len(os.sched_getaffinity(0))
# Of the clips, each model takes every so many; then its targets by precision.
SPEEDS = {
    "base": (3, {"int8": 2, "fp32": 1.1}),
    "large": (9, {"int8": 2, "fp32": 1.1}),
    "bert": (18, {"int8": 1.5}),
    "short_bert": (9, {"int8": 1.5}),
}


class Table:
    def __init__(self, options, scratch):
        self.options, self.scratch = options, scratch
        self.rows = list_clips(options, CORPUS)

    def model(self, name):
        folder = (self.options.models or self.scratch) / name
        onnx_models.make(name, folder)
        return folder

    def wavtune(self, command, model, precision, *arguments):
        common = ["--model_name_or_path", model, "--devices", "cpu", "--precision", precision]
        return [self.options.wavtune, command, *common, *arguments]

    def output(self):
        return ["--output_dir", self.scratch / f"run{time.time_ns()}"]

    def manifest(self, rows):
        file = self.scratch / "clips.jsonl"
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return ["--eval_file", file]

    def evaluate(self, model, precision, rows):
        output = self.output()
        _, peak = run(self.wavtune("eval", model, precision, *self.manifest(rows), *output))
        return json.loads((output[1] / "eval_results.json").read_text()) | {"peak": peak}

    def peer_inputs(self, name, rows):
        """The peer gets its audio decoded, and its filter banks computed, before its clock starts."""
        files = [row["audio_filepath"] for row in rows]
        if "bert" not in name:
            return files
        extractor = AutoFeatureExtractor.from_pretrained(self.model(name))
        for index, file in enumerate(files):
            files[index] = self.scratch / f"{index}.npy"
            np.save(files[index], extractor(soundfile.read(file)[0], sampling_rate=RATE).input_features[0])
        return files

    def speed(self, name):
        every, targets = SPEEDS[name]
        model, rows = self.model(name), self.rows[::every]
        audio, inputs, met = sum(row["duration"] for row in rows), self.peer_inputs(name, rows), True
        for precision, target in targets.items():
            peer = [sys.executable, HERE / "onnx_peer.py", model / f"{precision}.onnx"]
            shares = (["1", str(CORES)], [str(CORES), "1"])
            theirs = audio / min(float(subprocess.check_output([*peer, *how, *inputs])) for how in shares)
            ours = audio / min(self.evaluate(model, precision, rows)["eval_runtime"] for _ in shares)
            figures = f"{ours:.1f} against {theirs:.1f} audio s/s, {ours / theirs:.2f} times"
            met &= verdict(
                f"{name} in {precision}, at least {target} times", figures, ours >= target * theirs
            )
        return met

    def accuracy(self):
        exact, rounded = (self.evaluate(self.model("base"), kind, self.rows) for kind in ("fp32", "int8"))
        figures = f"{rounded['eval_wer']:.2%} against {exact['eval_wer']:.2%}"
        close = verdict(
            "int8's WER, within 0.2 points", figures, rounded["eval_wer"] - exact["eval_wer"] <= 0.002
        )
        peak = rounded["peak"] / MIB
        return verdict("its memory, at most 400 MiB", f"{peak:.0f} MiB", peak <= 400) and close

    def sounds(self):
        return np.concatenate([soundfile.read(row["audio_filepath"], dtype="int16")[0] for row in self.rows])

    def start(self):
        def seconds_of(command):
            begun = time.perf_counter()
            subprocess.run(command, capture_output=True, check=True)
            return time.perf_counter() - begun

        model, file, met = self.model("base"), self.scratch / "short.wav", True
        soundfile.write(file, self.sounds()[: 3 * RATE], RATE)
        for precision in ("int8", "fp32"):
            peer = [sys.executable, HERE / "onnx_peer.py", model / f"{precision}.onnx", "1", str(CORES), file]
            ours, theirs = (
                statistics.median(seconds_of(command) for _ in range(5))
                for command in (self.wavtune("transcribe", model, precision, file), peer)
            )
            figures = f"{ours:.2f} s against {theirs:.2f} s"
            met &= verdict(
                f"a 3 s file in {precision}, within 1 s and the peer's time", figures, ours <= min(1, theirs)
            )
        return met

    def folders(self):
        """Yields a title and a folder of recordings with their texts, for each size."""
        by_length = sorted(self.rows, key=lambda row: row["duration"])
        sets = {
            "one short file": [by_length[0:1]],
            "1,000 short files": [[row] for row in by_length[:50]] * 20,
        }
        sets["3 hours"] = [self.rows * 8]
        for title, recordings in sets.items():
            folder = self.scratch / f"audio{len(recordings)}-{len(recordings[0])}"
            folder.mkdir(exist_ok=True)
            for number, rows in enumerate(recordings):
                sounds = [soundfile.read(row["audio_filepath"], dtype="int16")[0] for row in rows]
                sounds[0][0] = number  # No two files are the same.
                soundfile.write(folder / f"{number}.wav", np.concatenate(sounds), RATE)
                (folder / f"{number}.txt").write_text("\n".join(row["text"] for row in rows))
            audio = sum(row["duration"] for rows in recordings for row in rows)
            yield f"{title} ({audio:.0f} s)", folder

    def sizes(self):
        """Each command from start to exit, in int8. It has no target."""
        for title, folder in self.folders():
            for command, data in (
                ("transcribe", [folder]),
                ("eval", ["--eval_file", folder]),
                ("align", [folder]),
            ):
                seconds, peak = run(self.wavtune(command, self.model("base"), "int8", *data, *self.output()))
                print(f"{command}, {title}: {seconds:.1f} s, {peak / MIB:.0f} MiB", flush=True)
        return True

    def window(self):
        """From the window's start until it shows the transcripts."""
        for title, folder in self.folders():
            named = [
                f"BENCH_AUDIO={folder}",
                f"BENCH_MODEL={self.model('base')}",
                "QTEST_FUNCTION_TIMEOUT=3000000",
            ]
            seconds, _ = run(
                ["env", *named, Path(self.options.wavtune).with_name("ui_tests"), "transcription_bench"]
            )
            print(f"the window, {title}: {seconds:.1f} s", flush=True)
        return True


def benchmark(options, scratch):
    table = Table(options, scratch)
    rows = options.rows or [*SPEEDS, "accuracy", "start"]
    return all([table.speed(row) if row in SPEEDS else getattr(table, row)() for row in rows])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wavtune", required=True)
    parser.add_argument("--models", type=Path, help="keeps the models and the peer's graphs for the next run")
    parser.add_argument("rows", nargs="*")
    exit_with(benchmark, parser.parse_args())

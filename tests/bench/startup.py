"""How soon training starts on a large corpus, and in how much memory. Exits with 1 if a target is missed.

./run bench startup          20,000 MP3 clips in Common Voice's layout, beside HF's way with `datasets`
./run bench startup rows     manifests of 100,000 and 1,000,000 rows that state their durations

Every run starts with empty caches of its own. The clips are links to a few files, so neither side waits
for a disk to read them.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy
import psutil
import soundfile
from beside_hf import MIB, verdict

HERE = Path(__file__).resolve().parent
WORDS = ["the", "a", "of", "to", "and", "in", "that", "was", "she", "it", "with", "from", "when", "there"]


@dataclass
class Start:
    began: float  # seconds from the start of the process to that of the first update
    ended: float
    peaks: list[int]  # resident bytes of the process, then of each child


def time_start(command, environment, read_times):
    peaks = {}
    start = time.time()
    with tempfile.TemporaryFile("w+") as log:
        words = [str(word) for word in command]
        process = psutil.Popen(words, stdout=log, stderr=log, env=os.environ | environment)
        while process.poll() is None:
            with suppress(psutil.Error, OSError, IndexError):
                for member in [process, *process.children()]:
                    status = Path(f"/proc/{member.pid}/status").read_text()
                    peaks[member.pid] = int(status.split("VmHWM:")[1].split()[0]) * 1024
            time.sleep(0.05)
        if process.returncode != 0:
            log.seek(0)
            sys.exit(f"{words} failed:\n{log.read()}")
    began, ended = read_times()
    return Start(began - start, ended - start, list(peaks.values()))


def start_wavtune(options, model, data, folder):
    def read_times():
        events = map(json.loads, (folder / "run/events.jsonl").read_text().splitlines())
        step = next(event for event in events if event["event"] == "step")
        return step["time"] - step["step_seconds"], step["time"]

    command = [options.wavtune, "train", "--model_name_or_path", model, "--train_file", data]
    command += ["--output_dir", folder / "run", "--max_steps", 1, "--devices", "cpu", "--save_strategy", "no"]
    command += ["--per_device_train_batch_size", 8, "--mask_time_min_masks", 2]  # HF's defaults
    return time_start(command, {"WAVTUNE_CACHE": str(folder), "WAVTUNE_STATE": str(folder)}, read_times)


def start_hf(model, table, folder):
    folder.mkdir()
    command = [sys.executable, HERE / "hf_startup.py", model, table, folder]
    environment = {"HF_DATASETS_CACHE": str(folder / "datasets")}
    return time_start(command, environment, lambda: json.loads((folder / "times.json").read_text()))


def write_recordings(folder):
    """Eight MP3s of 3 to 6.5 s at 48 kHz, as Common Voice's are. Returns each with its seconds."""
    noise = numpy.random.default_rng(0)
    recordings = [(folder / f"source{number}.mp3", 3 + number / 2) for number in range(8)]
    for file, seconds in recordings:
        soundfile.write(file, noise.normal(0, 0.1, int(seconds * 48_000)), 48_000)
    return recordings


def sentence(seconds):
    """Of about 15 characters a second, as read English is."""
    return " ".join(random.choices(WORDS, k=int(seconds * 3.6))).capitalize() + "."


def write_tiny_model(folder):
    """So that the memory and time are the data's."""
    from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2Model

    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    Wav2Vec2Model(Wav2Vec2Config(conv_dim=[8] * 7, **sizes)).save_pretrained(folder)
    Wav2Vec2FeatureExtractor().save_pretrained(folder)
    return folder


def clips(options, scratch):
    """The table states no lengths, so wavtune reads every header."""
    recordings = write_recordings(scratch)
    (scratch / "clips").mkdir()
    table = scratch / "train.tsv"
    with table.open("w") as rows:
        rows.write("client_id\tpath\tsentence\n")
        for number in range(options.clips):
            source, seconds = recordings[number % len(recordings)]
            os.link(source, scratch / f"clips/common_voice_{number}.mp3")
            rows.write(f"{number // 100:0128x}\tcommon_voice_{number}.mp3\t{sentence(seconds)}\n")
    model = write_tiny_model(scratch / "model") if options.model == "tiny" else options.model
    ours = start_wavtune(options, model, table, scratch / "ours")
    theirs = start_hf(model, table, scratch / "hf")
    for name, start in (("HF", theirs), ("wavtune", ours)):
        print(f"{name:<8}first update from {start.began:.1f} s to {start.ended:.1f} s")
    print(f"it begins {theirs.began / ours.began:.1f} times sooner")
    ratio = theirs.ended / ours.ended
    return verdict("it ends at least 10 times sooner", f"{ratio:.1f}", ratio >= 10)


def rows(options, scratch):
    """A thousand files under many linked folders give each row a path of its own."""
    recordings = write_recordings(scratch)
    (scratch / "files").mkdir()
    for number in range(1000):
        os.link(recordings[number % len(recordings)][0], scratch / f"files/utterance_{number:06}.mp3")
    for number in range(options.rows // 1000 + 1):
        (scratch / f"speaker_{number:05}").symlink_to("files")
    model = write_tiny_model(scratch / "model")
    starts = []
    for count in (100, options.rows // 10, options.rows):
        manifest = scratch / f"rows{count}.jsonl"
        with manifest.open("w") as lines:
            for number in range(count):
                speaker, seconds = f"speaker_{number // 1000:05}", recordings[number % len(recordings)][1]
                path = f"{speaker}/utterance_{number % 1000:06}.mp3"
                row = {"audio_filepath": path, "duration": seconds, "text": sentence(seconds)}
                lines.write(json.dumps(row | {"speaker": speaker}) + "\n")
        start = start_wavtune(options, model, manifest, scratch / f"ours{count}")
        starts.append(start)
        memory = f"wavtune {start.peaks[0] / MIB:.0f} MiB, its worker {max(start.peaks[1:]) / MIB:.0f} MiB"
        print(f"{count:>9,} rows: first update after {start.began:.1f} s; {memory}")
    bare, tenth, whole = starts
    peak = max(whole.peaks[0], max(whole.peaks[1:]) - max(bare.peaks[1:])) / MIB
    small = verdict("wavtune, and what the rows add to a worker, under 500 MiB", f"{peak:.0f}", peak < 500)
    growth = (whole.began - bare.began) / (tenth.began - bare.began)
    return (
        verdict("ten times the rows add at most 13 times the time", f"{growth:.1f}", growth <= 13) and small
    )


def main():
    benchmarks = {function.__name__: function for function in (clips, rows)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", nargs="?", choices=benchmarks, default="clips")
    parser.add_argument("--wavtune", type=Path, required=True)
    parser.add_argument("--model", default="facebook/wav2vec2-base-960h", help="or `tiny`")
    parser.add_argument("--clips", type=int, default=20_000, help="HF writes 300 KiB to disk for each")
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if benchmarks[options.benchmark](options, Path(scratch)) else 1)


if __name__ == "__main__":
    main()

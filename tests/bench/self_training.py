"""Self-training, and the order of `wavtune suggest`. Exits with 1 if a target is missed."""

import argparse
import csv
import gzip
import json
import random
import re
import statistics
import subprocess
from pathlib import Path

import jiwer
import soundfile
from beside_hf import HERE, exit_with, run, verdict


def twi(options):
    folder = options.data / "twi"
    for name in ("validated.tsv", "other.tsv"):
        for row in csv.DictReader((folder / name).open(), delimiter="\t", quoting=csv.QUOTE_NONE):
            yield folder / "clips" / row["path"], row["sentence"]


def prompts(code, scratch):
    """Debian's Asterisk prompts, less those with numerals or notes, which are not spelt as they are said."""
    root = scratch / code
    root.mkdir()
    package = f"asterisk-core-sounds-{code}"
    subprocess.run(
        ["apt-get", "download", package, f"{package}-wav"], cwd=root, check=True, capture_output=True
    )
    for archive in root.glob("*.deb"):
        subprocess.run(["dpkg", "-x", archive, root], check=True)
    [sounds] = [
        folder for folder in (root / "usr/share/asterisk/sounds").iterdir() if not folder.is_symlink()
    ]
    for line in gzip.decompress(next(root.rglob("core-sounds-*.txt.gz")).read_bytes()).decode().splitlines():
        name, _, text = line.strip().partition(": ")
        if text and (sounds / f"{name}.wav").exists() and not re.search(r"[\d\[(<]", text):
            yield sounds / f"{name}.wav", text


def clips_of(language, options, scratch):
    pairs = twi(options) if language == "twi" else prompts(language, scratch)
    rows = [
        {"audio_filepath": str(file), "text": text, "duration": soundfile.info(file).duration}
        for file, text in pairs
    ]
    return [row for row in rows if 0.5 <= row["duration"] <= 15]


def minutes_of(clips):
    return sum(clip["duration"] for clip in clips) / 60


def take(clips, minutes):
    """Removes that much from the front of the list."""
    taken = []
    while minutes_of(taken) < minutes:
        taken.append(clips.pop(0))
    return taken


def manifest(file, clips):
    file.write_text("".join(json.dumps(clip) + "\n" for clip in clips))
    return file


class Trial:
    """One seed's split of a language. The scored clips are a named set, which chooses nothing."""

    def __init__(self, options, folder, clips, seed, minutes):
        folder.mkdir()
        self.options, self.folder, self.seed = options, folder, seed
        self.rest = random.Random(seed).sample(clips, len(clips))
        self.scored = manifest(folder / "scored.jsonl", take(self.rest, 4))
        self.transcribed = take(self.rest, minutes)

    def train(self, name, clips, **settings):
        """Returns the steps at which the run found a better model."""
        settings |= {
            "preset": "quick_start",
            "devices": "cpu",
            "precision": self.options.precision,
            "seed": self.seed,
        }
        settings |= {"train_file": manifest(self.folder / f"{name}.jsonl", clips), "eval_sets": self.scored}
        settings |= {"output_dir": self.folder / name, "save_strategy": "no", "eval_steps": 1000}
        run([self.options.wavtune, "train", *(f"--{key}={value}" for key, value in settings.items())])
        events = map(json.loads, (self.folder / name / "events.jsonl").read_text().splitlines())
        return [event["step"] for event in events if event["event"] == "eval" and event["best"]]

    def errors(self, name, step):
        """The character errors and the characters of each scored clip."""
        lines = (self.folder / name / f"predictions/step-{step}-scored.jsonl").read_text().splitlines()
        pairs = [(row["text"], row["pred_text"]) for row in map(json.loads, lines)]
        return [(round(jiwer.cer(text, heard) * len(text)), len(text)) for text, heard in pairs]

    def drop_models(self):
        for file in self.folder.rglob("*.safetensors"):
            file.unlink()


def trials(options, scratch, minutes):
    for language in options.languages:
        clips = clips_of(language, options, scratch)
        for seed in options.seeds:
            yield Trial(options, scratch / f"{language}-{seed}", clips, seed, minutes)


def rate(errors):
    return sum(wrong for wrong, _ in errors) / sum(length for _, length in errors)


def compare(title, before, after):
    """Prints and returns the share of the errors that is gone, with a paired bootstrap's 95 % interval."""
    draws = random.Random(0)
    samples = (draws.choices(range(len(before)), k=len(before)) for _ in range(1000))
    gains = sorted(
        1 - rate([after[i] for i in sample]) / rate([before[i] for i in sample]) for sample in samples
    )
    gain = 1 - rate(after) / rate(before)
    print(
        f"{title}: CER {rate(before):.1%} to {rate(after):.1%}, {gain:.1%} fewer errors "
        f"({gains[25]:.1%} to {gains[974]:.1%})",
        flush=True,
    )
    return gain


def gain(options, scratch):
    """The model at the end of the usual training, which is the first to compete, beside the final one."""
    gains = []
    for trial in trials(options, scratch, minutes=4):
        sounds = [{"audio_filepath": clip["audio_filepath"]} for clip in trial.rest]
        unlabeled = manifest(trial.folder / "unlabeled.jsonl", sounds)
        best = trial.train("run", trial.transcribed, unlabeled_file=unlabeled, eval_holdout=0.15)
        title = f"{trial.folder.name}, {minutes_of(trial.rest):.0f} untranscribed minutes, step {best[-1]}"
        gains.append(compare(title, trial.errors("run", best[0]), trial.errors("run", best[-1])))
        trial.drop_models()
    is_safe = verdict("the least gain, at least 0", f"{min(gains):.1%}", min(gains) >= 0)
    mean = statistics.mean(gains)
    return verdict("the mean gain, at least 10%", f"{mean:.1%}", mean >= 0.1) and is_safe


def suggestions(options, scratch):
    """From 2 transcribed minutes, 2 of 8 more are checked: the suggested ones, or random ones."""
    gains = []
    for trial in trials(options, scratch, minutes=2):
        trial.train("first", trial.transcribed, max_steps=500)
        by_file = {clip["audio_filepath"]: clip for clip in take(trial.rest, 8)}
        archive = trial.folder / "archive"
        model = ["--model_name_or_path", trial.folder / "first", "--devices", "cpu"]
        run([options.wavtune, "transcribe", *model, "--output_dir", archive, *by_file])
        listed = subprocess.run(
            [options.wavtune, "suggest", archive, "--json"], check=True, capture_output=True
        )
        # The references are of whole clips, so a suggested line costs its whole clip.
        files = dict.fromkeys(row["audio_filepath"] for row in json.loads(listed.stdout)["suggestions"])
        errors = []
        for name, order in (
            ("random", list(by_file.values())),
            ("suggested", [by_file[file] for file in files]),
        ):
            trial.train(name, trial.transcribed + take(order, 2), max_steps=500)
            errors.append(trial.errors(name, 500))
        gains.append(compare(f"{trial.folder.name}, random to suggested", *errors))
        trial.drop_models()
    mean = statistics.mean(gains)
    return verdict("the mean gain over random minutes, above 0", f"{mean:.1%}", mean > 0)


def main():
    benchmarks = {function.__name__: function for function in (gain, suggestions)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--wavtune", type=Path, required=True)
    parser.add_argument("--data", type=Path, default=HERE.parents[2] / "shared/data")
    parser.add_argument("--precision", choices=("fp32", "bf16"), default="fp32")
    parser.add_argument(
        "--languages", nargs="+", default=["twi", "es"], help="twi, or a language of Asterisk's"
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    options = parser.parse_args()
    exit_with(benchmarks[options.benchmark], options)


if __name__ == "__main__":
    main()

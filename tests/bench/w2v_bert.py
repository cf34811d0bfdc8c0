"""The real w2v-BERT 2.0: the quick start, and a full fine-tune. Exits with 1 if a target is missed."""

import argparse
import json
import statistics
import subprocess
from pathlib import Path

import soundfile
import torch
from beside_hf import HERE, MIB, exit_with, list_clips, run, verdict
from safetensors.torch import load_file
from speed import Table
from transformers import AutoProcessor, Wav2Vec2BertForCTC

MODEL = "facebook/w2v-bert-2.0"


class Run:
    """Plans, trains and times one run, from the start of the process to its end."""

    def __init__(self, options, folder, **settings):
        settings = {"devices": "cpu", "precision": options.precision, "output_dir": folder, **settings}
        flags = [f"--{name}={value}" for name, value in settings.items()]
        plan = subprocess.run([options.wavtune, "plan", *flags, "--json"], capture_output=True, check=True)
        self.folder = folder
        self.estimate = json.loads(plan.stdout)["time"]["seconds"]
        self.seconds, self.peak = run([options.wavtune, "train", *flags])
        events = map(json.loads, (folder / "events.jsonl").read_text().splitlines())
        self.cer = [(event["step"], event["eval_cer"]) for event in events if event["event"] == "eval"]
        scores = ", ".join(f"{cer:.1%} at {step}" for step, cer in self.cer)
        cost = f"{self.seconds:.0f} s (estimated: {self.estimate:.0f}), {self.peak / MIB:.0f} MiB"
        print(f"{folder.name}: {cost}; CER {scores}", flush=True)

    def is_estimated_well(self):
        error = self.estimate / self.seconds - 1
        return verdict(f"the estimate for {self.folder.name}, within 30%", f"{error:+.0%}", abs(error) <= 0.3)


def quick_start(options, folder, **settings):
    return Run(options, folder, preset="quick_start", **settings)


def seeds(options, scratch):
    """The last model's CER on Twi's test split, which chooses nothing."""
    data = {"train_file": options.twi / "train.tsv", "test_file": options.twi / "test.tsv"}
    runs = [quick_start(options, scratch / f"seed {seed}", seed=seed, **data) for seed in range(1, 6)]
    mean = statistics.mean(one.cer[-1][1] for one in runs)
    peak = max(one.peak for one in runs) / MIB
    fits = verdict("memory, at most 4 GiB", f"{peak:.0f} MiB", peak <= 4096)
    return verdict("the mean test CER, at most 25%", f"{mean:.1%}", mean <= 0.25) and fits


def amounts(options, scratch):
    """What to expect from how many minutes."""
    twi = {"train_file": options.twi / "train.tsv", "test_file": options.twi / "test.tsv"}
    quick_start(options, scratch / "Twi, 50 clips", max_train_samples=50, **twi)
    for language in ("mt", "as"):
        clips = options.data / "languages" / language / "validated.tsv"
        quick_start(options, scratch / language, train_file=clips, eval_holdout=0.2)
    return True


def times(options, scratch):
    """The quick start beside Quick try, and then all its layers trained, from its head and from a new one."""
    data = {"train_file": options.twi / "train.tsv", "eval_holdout": 0.1}
    quick = quick_start(options, scratch / "the quick start", **data)
    base = {"preset": "quick", "model_name_or_path": "facebook/wav2vec2-base-960h"}
    tried = Run(options, scratch / "Quick try", **base, **data)
    recipe = {
        "max_steps": 20,
        "batch_seconds": 10,
        "learning_rate": 2e-5,
        "layerdrop": 0,
        "save_strategy": "no",
    }
    thawed = Run(options, scratch / "thawed", model_name_or_path=quick.folder, **recipe, **data)
    Run(options, scratch / "a new head", model_name_or_path=MODEL, keep_layers=15, **recipe, **data)
    share = quick.seconds / tried.seconds
    met = [one.is_estimated_well() for one in (quick, tried, thawed)]
    return verdict("share of Quick try's time, at most a third", f"{share:.0%}", share <= 1 / 3) and all(met)


def with_english_head(options, scratch, **settings):
    """The whole model with a new linear head, as HF's side needs it."""
    clips = list_clips(options, options.data / "english")
    manifest = scratch / "first.jsonl"
    manifest.write_text("".join(json.dumps(clip) + "\n" for clip in clips[:3]))
    flags = {"model_name_or_path": MODEL, "train_file": options.data / "english", "eval_file": manifest}
    flags |= {
        "freeze_layers": 24,
        "max_steps": 1,
        "batch_seconds": 1,
        "learning_rate": 0,
        "save_strategy": "no",
    }
    flags |= {"devices": "cpu", "output_dir": scratch / "start", **settings}
    run([options.wavtune, "train", *(f"--{name}={value}" for name, value in flags.items())])
    return scratch / "start", clips[:3]


def outputs(options, scratch):
    """Log-probabilities of real speech beside HF's. Each is a random mix of the last hidden states."""
    folder, clips = with_english_head(options, scratch)
    saved = Wav2Vec2BertForCTC.from_pretrained(folder)
    model = Wav2Vec2BertForCTC.from_pretrained(MODEL, config=saved.config).eval()
    model.lm_head = saved.lm_head
    extractor = AutoProcessor.from_pretrained(folder).feature_extractor
    theirs = []
    for clip in clips:
        samples = soundfile.read(clip["audio_filepath"], dtype="float32")[0]
        inputs = extractor(samples, sampling_rate=16_000, return_tensors="pt", pad_to_multiple_of=None)
        with torch.no_grad():
            theirs.append(model(inputs.input_features).logits[0].log_softmax(-1))
    theirs = torch.cat(theirs)
    ours = load_file(folder / "predictions.logits")["log_probs"]
    gap = (ours - theirs).norm() / (theirs - theirs.mean(0)).norm()
    return verdict("the gap, relative to their variation, under 1e-3", f"{gap:.1e}", gap < 1e-3)


def speed(options, scratch):
    """All 24 layers with dropout 0.1. An update has 2 clips, since with 4 HF does not fit 23 GiB."""
    folder, _ = with_english_head(options, scratch, do_eval=False)
    workload = {"model": str(folder), "data": options.data / "english", "devices": "cpu"}
    table = Table(argparse.Namespace(**vars(options) | workload, batch=2, updates=3, untimed=0), scratch)
    hf, ours = (table.once(side, side) for side in ("HF", "wavtune"))
    table.judge("times HF's speed", ours.speed / hf.speed, 2)
    table.judge("share of its memory", ours.peak / hf.peak, at_most=0.6)
    return table.met


def main():
    benchmarks = {function.__name__: function for function in (seeds, amounts, times, outputs, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--wavtune", type=Path, required=True)
    parser.add_argument("--data", type=Path, default=HERE.parents[2] / "shared/data")
    parser.add_argument("--precision", choices=("fp32", "bf16"), default="fp32")
    options = parser.parse_args()
    options.twi = options.data / "twi"
    exit_with(benchmarks[options.benchmark], options)


if __name__ == "__main__":
    main()

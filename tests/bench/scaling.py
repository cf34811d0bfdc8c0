"""How costs grow. Exits with 1 if a target is missed.

./run bench growth       an update's time against its audio, and memory over 2,000 updates of a small model
./run bench operators    operators and host waits per update on the simulated accelerator, beside HF's count
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from beside_hf import HERE, MIB, exit_with, list_clips, measure_hf, run, verdict

DROPOUTS = ("attention", "activation", "hidden", "feat_proj", "final")


def clips_of(options, longest):
    return [row for row in list_clips(options, options.data) if row["duration"] <= longest]


def configure(scratch, model, clips, **settings):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "clips.jsonl").write_text("".join(json.dumps(clip) + "\n" for clip in clips))
    data = {"model_name_or_path": str(model), "train_file": str(folder / "clips.jsonl")}
    return folder, {**data, "devices": "cpu", "save_strategy": "no", "layerdrop": 0.0, **settings}


def train(options, folder, config, environment=()):
    """Returns the run's events."""
    (folder / "config.json").write_text(json.dumps(config))
    run(
        [
            "env",
            *environment,
            options.wavtune,
            "train",
            folder / "config.json",
            "--output_dir",
            folder / "run",
        ]
    )
    return [json.loads(line) for line in (folder / "run/events.jsonl").read_text().splitlines()]


def write_narrow_model(options, folder, layers):
    """The model's design with few weights: the operators are the same at any width."""
    from transformers import AutoConfig, AutoProcessor, Wav2Vec2ForCTC

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "conv_dim": [16] * 7}
    config = AutoConfig.from_pretrained(options.model, num_hidden_layers=layers, **sizes)
    Wav2Vec2ForCTC(config).save_pretrained(folder)
    AutoProcessor.from_pretrained(options.model).save_pretrained(folder)
    return folder


def growth(options, scratch):
    clips = clips_of(options, 3)
    seconds = {}
    for count in (4, 12, 36):
        settings = {"per_device_train_batch_size": count, "max_steps": 3, "feature_cache_size": "none"}
        events = train(options, *configure(scratch, options.model, clips[:4] * (count // 4), **settings))
        steps = [event for event in events if event["event"] == "step"][1:]
        seconds[count] = statistics.mean(step["step_seconds"] for step in steps)
        print(f"{steps[0]['audio_seconds']:5.1f} s of audio an update: {seconds[count]:.2f} s")
    bend = (seconds[36] - seconds[12]) / 3 / (seconds[12] - seconds[4])
    linear = verdict("a further second's cost, late over early, at most 1.15", f"{bend:.2f}", bend <= 1.15)

    model = write_narrow_model(options, scratch / "model", layers=2)
    settings = {"per_device_train_batch_size": 2, "max_steps": 2000}
    events = train(options, *configure(scratch, model, clips_of(options, 6), **settings))
    step, resident = 0, {}
    for event in events:
        step = event["step"] if event["event"] == "step" else step
        if event["event"] == "usage" and 0 < step < 2000:
            resident[step // 500] = max(resident.get(step // 500, 0), event["own"] / MIB)
    print("resident MiB in each 500 updates:", ", ".join(f"{size:.0f}" for size in resident.values()))
    rise = resident[3] / resident[0]
    return verdict("the last over the first, at most 1.02", f"{rise:.3f}", rise <= 1.02) and linear


def operators(options, scratch):
    """Without dropout, which PyTorch takes apart on a CPU but not on a GPU."""
    stand_ins = options.wavtune.parent / "stand_ins"
    model = write_narrow_model(options, scratch / "model", layers=12)
    clips = clips_of(options, 10)
    settings = {f"{name}_dropout": 0.0 for name in DROPOUTS}
    settings |= {"train_sampling_strategy": "sequential", "learning_rate": 5e-5, "precision": "fp32"}
    counts = []
    for batch in (2, 8, 32):
        # Always 16 s of audio, since the conv encoder takes 20 s at a time.
        pieces = [
            {**clip, "offset": 0.1, "duration": 16 / batch, "text": "A"}
            for clip in clips
            if clip["duration"] > 8.2
        ]
        pieces = (pieces * 2 * batch)[: 2 * batch]
        totals = []
        for steps in (1, 2):
            more = {"per_device_train_batch_size": batch, "max_steps": steps}
            folder, config = configure(scratch, model, pieces, **settings, **more)
            simulation = [
                f"LD_LIBRARY_PATH={stand_ins}",
                f"WAVTUNE_DEVICE_MODULE={stand_ins}/libstand_in_accelerator.so",
                f"SIMULATED_COUNTS={folder}/counts.json",
            ]
            train(options, folder, {**config, "devices": "2"}, simulation)
            totals.append(json.loads((folder / "counts.json").read_text()))
        kernels, waits = (totals[1][name] - totals[0][name] for name in ("kernels", "waits"))
        print(f"wavtune, {batch:2} clips: {kernels} operators, {waits} waits of the host")
        counts.append(kernels)
    folder, config = configure(scratch, model, clips, **settings, per_device_train_batch_size=2, max_steps=2)
    measure_hf({**config, "count_operators": True}, folder / "hf")
    theirs = json.loads((folder / "hf/peer.json").read_text())["operators"]
    print(f"HF: {theirs} operators")
    steady = verdict("the same for any number of clips", counts, len(set(counts)) == 1)
    return verdict("share of HF's count, under 1", f"{counts[0] / theirs:.2f}", counts[0] < theirs) and steady


def main():
    benchmarks = {function.__name__: function for function in (growth, operators)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--wavtune", type=Path, required=True)
    parser.add_argument("--model", default="facebook/wav2vec2-base-960h")
    parser.add_argument("--data", type=Path, default=HERE.parents[2] / "shared/data/english")
    options = parser.parse_args()
    exit_with(benchmarks[options.benchmark], options)


if __name__ == "__main__":
    main()

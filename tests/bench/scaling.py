"""How costs grow: an update's time against its audio, and memory over 2,000 updates of a small model.

Exits with 1 if a target is missed.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from beside_hf import HERE, MIB, exit_with, list_clips, run, verdict


def clips_of(options, longest):
    return [row for row in list_clips(options, options.data) if row["duration"] <= longest]


def configure(scratch, model, clips, **settings):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "clips.jsonl").write_text("".join(json.dumps(clip) + "\n" for clip in clips))
    data = {"model_name_or_path": str(model), "train_file": str(folder / "clips.jsonl")}
    return folder, {**data, "devices": "cpu", "save_strategy": "no", "layerdrop": 0.0, **settings}


def simulated_gpu(options):
    """The variables that make `--devices 2` the simulated accelerator, as an H100."""
    stand_ins = options.wavtune.parent / "stand_ins"
    module = stand_ins / "libstand_in_accelerator.so"
    return [f"LD_LIBRARY_PATH={stand_ins}", f"WAVTUNE_DEVICE_MODULE={module}", "STAND_IN_NVML_CAPABILITY=90"]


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
    """The model's design with few weights."""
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


def main():
    benchmarks = {function.__name__: function for function in (growth,)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--wavtune", type=Path, required=True)
    parser.add_argument("--model", default="facebook/wav2vec2-base-960h")
    parser.add_argument("--data", type=Path, default=HERE.parents[2] / "shared/data/english")
    options = parser.parse_args()
    exit_with(benchmarks[options.benchmark], options)


if __name__ == "__main__":
    main()

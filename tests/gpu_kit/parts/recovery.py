"""Running out of memory, offloading and resuming change no result."""

import json

from comparison import FP32_LIMIT, UPDATES, Comparison, distances
from report import require
from workloads import Workload


def check(kit):
    comparison = kit.once(Comparison)
    with kit.report.check("running out of memory changes nothing") as outcome:
        outcome.detail = run_out_of_memory(kit, comparison)
    half = UPDATES // 2
    offload = {
        "zero_stage": 3,
        "offload_param": "cpu",
        "offload_optimizer": "nvme",
        "nvme_path": kit.new_folder(),
    }
    offload |= {"save_strategy": "steps", "save_steps": half}
    subject = (kit.wavtune, "XLSR-53", kit.precisions[-1])
    offloaded = comparison.check(
        "ten updates with weights in host memory and optimizer in files", *subject, **offload
    )
    require(offloaded, "there is no checkpoint to resume from")
    checkpoint = offloaded.folder / f"checkpoint-{half}"
    name = "the last five again, resumed without offload"
    comparison.check(name, *subject, first_step=half + 1, resume_from_checkpoint=checkpoint)


def run_out_of_memory(kit, comparison):
    """The plan prevents that, but a resumed run keeps its checkpoint's micro-batches. We lengthen those."""
    count, seconds = kit.size.crowded_batch
    workload = Workload.of(kit.new_folder(), [seconds] * count, count)
    settings = comparison.settings("XLSR-53", "fp32")
    del settings["eval_file"]
    settings |= {"train_file": workload.manifest, "per_device_train_batch_size": count, "max_steps": 2}
    settings |= {"zero_stage": 0, "offload_optimizer": "none", "gradient_checkpointing": False}
    settings |= {"feature_cache_size": "none"}
    whole_seconds = workload.audio_seconds + 1
    whole = kit.wavtune.plan(settings | {"pass_seconds": whole_seconds})
    settings["memory_limit"] = whole["peak"] + whole["reserve"] - whole["activations"] * 2 // 3

    planned = kit.wavtune.train(settings | {"save_strategy": "steps", "save_steps": 1})
    state_file = planned.folder / "checkpoint-1/wavtune_state.json"
    state = json.loads(state_file.read_text())
    state["engine"]["pass_seconds"] = [whole_seconds]
    state_file.write_text(json.dumps(state))
    crowded = kit.wavtune.train(settings | {"resume_from_checkpoint": state_file.parent})

    times = sum("ran out of memory" in warning for warning in crowded.warnings())
    require(times > 0, "the run never ran out of memory")
    files = (folder / "model.safetensors" for folder in (crowded.folder, planned.folder, state_file.parent))
    worst = max(distances(*files).values())
    detail = f"after {times} failed attempts, the update is within {worst:.1e}, limit {FP32_LIMIT:.0e}"
    require(worst <= FP32_LIMIT, detail)
    return detail

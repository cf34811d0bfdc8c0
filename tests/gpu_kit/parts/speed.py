"""wavtune's speed: on one card, by kernel, and on all the cards."""

import json
from dataclasses import replace

from race import Race
from report import require
from workloads import training_flops

# Dense, in half precision with fp32 sums, by NVIDIA's datasheets.
PEAK_FLOPS = {
    "NVIDIA H100 80GB HBM3": 989e12,
    "NVIDIA H100 PCIe": 756e12,
    "NVIDIA H200": 989e12,
    "NVIDIA A100-SXM4-40GB": 312e12,
    "NVIDIA A100-SXM4-80GB": 312e12,
    "NVIDIA GeForce RTX 4090": 165e12,
    "Tesla T4": 65e12,
}


def time_one_card(kit):
    race = kit.once(Race)
    for batch in reversed(kit.size.batches):
        race.time_wavtune(f"wavtune, {race.label(batch)}", race.workload(batch))


def our_speed(kit, batch):
    kit.once(time_one_card)
    race = kit.once(Race)
    return race.speed(f"wavtune, {race.label(batch)}")


def measure(kit):
    race = kit.once(Race)
    for batch in kit.size.batches:
        kit.report.add_figure(f"audio seconds a second, {race.label(batch)}", our_speed(kit, batch))
    share_of_peak(kit, race)
    if (ranks := 2 if kit.on_cpu else len(kit.cards)) > 1:
        scaling(kit, race, ranks)
    against_aten(kit, race)


def share_of_peak(kit, race):
    report, largest = kit.report, kit.size.batches[-1]
    workload, label = race.workload(largest), race.label(largest)
    work = sum(training_flops(race.config, clip["duration"]) for clip in workload.clips)
    flops = work / workload.audio_seconds * our_speed(kit, largest)
    report.add_figure(f"share of a large matrix product's rate, {label}", flops / race.product_flops)
    if kit.has_real_gpu and (peak := PEAK_FLOPS.get(report.machine["cards"][0]["name"])):
        report.add_figure(f"share of the datasheet's peak, {label}", flops / peak, "at least 0.35")


def scaling(kit, race, ranks):
    batch = kit.size.batches[-1]
    name = f"wavtune on {ranks} devices, each {race.label(batch)}"
    race.time_wavtune(name, race.workload(batch * ranks), kit.wavtune_on_all, ranks)
    gain = race.speed(name) / our_speed(kit, batch)
    target = "at least 3.6" if ranks == 4 else None
    kit.report.add_figure(f"times one device's speed on {ranks}, each {race.label(batch)}", gain, target)


def against_aten(kit, race):
    middle = kit.size.batches[1]
    label = race.label(middle)
    name = f"wavtune with ATen's kernels, {label}"
    race.time_wavtune(name, race.workload(middle), kernels="aten")
    gain = our_speed(kit, middle) / race.speed(name)
    kit.report.add_figure(f"times the speed with ATen's kernels, {label}", gain)


def by_kernel(kit):
    """In a run of its own, since timing each kernel slows it."""
    race = kit.once(Race)
    batch = kit.size.batches[1]
    file = kit.new_folder() / "times.json"
    wavtune = replace(kit.wavtune, environment={"WAVTUNE_KERNEL_TIMES": file})
    with kit.report.check(f"time by kernel, {race.label(batch)}") as outcome:
        updates = 4 * race.updates
        run = wavtune.train(race.settings(race.workload(batch)) | {"max_steps": updates, "profile": True})
        require(file.exists(), "wavtune wrote no times")
        kernels = dict(sorted(json.loads(file.read_text()).items(), key=lambda one: -one[1]["seconds"]))
        require(any(one["seconds"] > 0 for one in kernels.values()), "no kernel was timed")
        stages = run.events("profile")[-1]["parts"]
        kit.report.measurements["time by kernel"] = {"updates": updates, "kernels": kernels, "stages": stages}
        outcome.detail = ", ".join(
            f"{name} {one['seconds']:.3f} s" for name, one in list(kernels.items())[:3]
        )

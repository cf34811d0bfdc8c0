"""Speed and memory beside HF's.

On an H100 PyTorch prefers cuDNN's attention, which may be the slower. It reads the variable that says
otherwise only once, so HF runs in two processes, and its better figure counts.
"""

from race import Race
from report import require
from specimens import W2V_BERT

from parts.speed import our_speed

NO_CUDNN = "TORCH_CUDNN_SDPA_DEPRIORITIZED"
EQUAL_CLIPS = "HF, clips of equal length"
TRANSCRIBING = "HF, transcribing"


def name_of(race, kind, batch):
    return f"HF {kind}, {race.label(batch)}"


def workloads(race, kind, order):
    return {
        name_of(race, kind, batch): race.workload(batch, order) for batch in reversed(race.kit.size.batches)
    }


def time_hf_without_cudnn(kit):
    race = kit.once(Race)
    updates = workloads(race, "grouped without cuDNN's attention", "grouped")
    updates[EQUAL_CLIPS] = race.equal_workload()
    race.time_hf(updates, {NO_CUDNN: 1}, {TRANSCRIBING: race.workload(kit.size.batches[-1])})


def training(kit):
    kit.once(time_hf_without_cudnn)


def training_by_default(kit):
    race = kit.once(Race)
    race.time_hf(
        workloads(race, "grouped", "grouped") | workloads(race, "in random order", "random"), {NO_CUDNN: None}
    )
    kit.once(time_hf_without_cudnn)
    for title, kinds, target in (
        ("times HF's best speed", ("grouped", "grouped without cuDNN's attention"), "at least 2"),
        ("times HF's speed in random order", ("in random order",), "at least 3"),
    ):
        for batch in kit.size.batches:
            figure = f"{title}, {race.label(batch)}"
            with kit.report.check(figure):
                best = max(race.speed(name_of(race, kind, batch)) for kind in kinds)
                kit.report.add_figure(figure, our_speed(kit, batch) / best, target)


def memory(kit):
    race = kit.once(Race)
    kit.once(time_hf_without_cudnn)
    workload, theirs = race.equal_workload(), race.result(EQUAL_CLIPS)
    name = "wavtune, clips of equal length"
    pass_seconds = (theirs["micro_batch"] + 0.1) * kit.size.clip_seconds
    race.time_wavtune(
        name, workload, pass_seconds=pass_seconds, gradient_checkpointing=False, offload_optimizer="none"
    )
    ours, label = race.result(name), race.label(workload.batch)
    kit.report.add_figure(
        f"share of HF's peak memory, {label}", ours["peak_bytes"] / theirs["peak_bytes"], "at most 0.6"
    )
    with kit.report.check("the planned memory is within 10 % of the measured") as outcome:
        share = ours["planned_bytes"] / ours["peak_bytes"]
        kit.report.add_figure(f"planned over measured memory, {label}", share)
        outcome.detail = f"{ours['planned_bytes'] >> 20} MiB planned, {ours['peak_bytes'] >> 20} MiB measured"
        require(abs(share - 1) <= 0.1, outcome.detail)


def transcription(kit):
    race = kit.once(Race)
    workload, name = race.workload(kit.size.batches[-1]), "wavtune, transcribing"
    with kit.report.check(name) as outcome:
        settings = {"model_name_or_path": race.model, "precision": race.precision, "save_logits": False}
        # As on HF's side, the clips are timed when they are heard again.
        settings |= {"eval_file": workload.manifest, "eval_sets": f"again={workload.manifest}"}
        (again,) = (one for one in kit.wavtune.evaluate(settings).events("eval") if one["set"] == "again")
        require(again["eval_samples"] == len(workload.clips), "some clips were left out")
        outcome.detail = race.record(name, workload, again["eval_runtime"])
    kit.report.add_figure("audio seconds a second, transcribing", race.speed(name))
    kit.once(time_hf_without_cudnn)
    kit.report.add_figure("times HF's best speed, transcribing", race.speed(name) / race.speed(TRANSCRIBING))


def w2v_bert(kit):
    race = Race(kit, W2V_BERT)
    batch = kit.size.batches[1]
    label = f"w2v-BERT, {race.label(batch)}"
    race.time_wavtune(f"wavtune, {label}", race.workload(batch))
    race.time_hf({f"HF grouped, {label}": race.workload(batch, "grouped")}, {NO_CUDNN: 1})
    ratio = race.speed(f"wavtune, {label}") / race.speed(f"HF grouped, {label}")
    kit.report.add_figure(f"times HF's speed, {label}", ratio, "at least 2")

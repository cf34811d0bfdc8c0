"""Several ranks make HF's updates: over NCCL on all the cards, or with two ranks on the only one."""

import shlex
import shutil
import socket
from dataclasses import replace

from comparison import Comparison
from kit import FOLDER, write_script
from report import require


def several_ranks(kit):
    """The program that has them, how many they are, and that in words."""
    if len(kit.cards) == 1 and not kit.on_cpu:
        return two_ranks_on_one_card(kit), 2, "2 ranks on one card"
    ranks = max(2, len(kit.cards))
    return kit.wavtune_on_all, ranks, f"{ranks} ranks"


def all_reduce(kit):
    wavtune, ranks, where = kit.once(several_ranks)
    with kit.report.check(f"an all-reduce, {where}") as outcome:
        doctor, found = wavtune.ask("doctor")
        kit.report.warnings += found["warnings"]
        doctor.require_success()
        require(len(found["all_reduce"]["devices"]) == ranks, f"it did not have {ranks} ranks")
        timed = {key: found["all_reduce"][key] for key in ("library", "bytes", "seconds")}
        kit.report.measurements["all-reduce"] = timed
        outcome.detail = f"{timed['bytes'] / timed['seconds'] / 1e9:.2f} GB/s over {timed['library']}"


def updates(kit):
    wavtune, ranks, where = kit.once(several_ranks)
    comparison = kit.once(Comparison)
    # Between them they use all-reduce, reduce-scatter and all-gather.
    for model, precision, stage in (("base", "fp32", 0), ("XLSR-53", kit.precisions[-1], 3)):
        name = f"ten updates in {precision} at ZeRO stage {stage}, {where}"
        comparison.check(name, wavtune, model, precision, ranks, zero_stage=stage)


def two_ranks_on_one_card(kit):
    """Both wavtune and NCCL refuse that, so each is shown another machine.

    wavtune sees the idle cards 2 and 3 of the tests' stand-in for NVML. Its workers see the real
    driver and card, and NCCL takes them for two hosts, which talk over loopback sockets.
    """
    programs = kit.with_worker_script(
        f"export CUDA_VISIBLE_DEVICES={shlex.quote(kit.cards[0])} NCCL_HOSTID=rank-$RANK NCCL_NET=Socket\n"
        'exec "$real/$folder/wavtune-worker" "$@"'
    )
    shutil.copy(FOLDER / "stand-in-nvml.so", programs / "lib/wavtune/bundled/libnvidia-ml.so.1")
    launcher = programs / "bin/two-ranks"
    write_script(
        launcher,
        'RANK=1 CUDA_VISIBLE_DEVICES=3 "${0%/*}/wavtune" "$@" >&2 &',
        'RANK=0 CUDA_VISIBLE_DEVICES=2 exec "${0%/*}/wavtune" "$@"',
    )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        free_port = probe.getsockname()[1]
    environment = {"WORLD_SIZE": 2, "LOCAL_RANK": 0, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port}
    environment["STAND_IN_NVML_CAPABILITY"] = kit.capability
    return replace(kit.wavtune, program=launcher, devices="all", environment=environment)

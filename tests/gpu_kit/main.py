"""Tests and times wavtune on this machine's GPUs, beside HF. Exits with 1 if a check fails."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from kit import Kit
from parts import beside_hf, kernels, machine, no_toolkit, ranks, recovery, speed, updates
from report import Report, require

# Most valuable first, each with the seconds that are kept for it.
PARTS = {
    "machine": (machine.survey, 10),
    "kernels": (kernels.check, 50),
    "updates": (updates.check, 60),
    "recovery": (recovery.check, 35),
    "all_reduce": (ranks.all_reduce, 10),
    "ranks": (ranks.updates, 25),
    "no_toolkit": (no_toolkit.check, 15),
    "speed": (speed.measure, 90),
    "hf_speed": (beside_hf.training, 55),
    "memory": (beside_hf.memory, 15),
    "transcription": (beside_hf.transcription, 15),
    "hf_default_speed": (beside_hf.training_by_default, 80),
    "kernel_times": (speed.by_kernel, 25),
    "w2v_bert": (beside_hf.w2v_bert, 45),
}
# What the parts leave of ten minutes is for ending a process that hangs, and for cleaning up.
USUAL_SECONDS = 570


def run_parts(kit, names, seconds):
    """A part gets its own time and half of what is spare, so one that hangs cannot starve the later ones."""
    end = time.monotonic() + seconds
    for place, name in enumerate(names):
        kept = [PARTS[one][1] * seconds / USUAL_SECONDS for one in names[place:]]
        spare = end - time.monotonic() - sum(kept)
        kit.deadline = min(end, time.monotonic() + kept[0] + spare / 2)
        with kit.report.part(name):
            require(name == "machine" or kit.cards, "not run, since no device was found")
            PARTS[name][0](kit)
        shutil.rmtree(kit.runs, ignore_errors=True)


def main():
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"default: all of {', '.join(PARTS)}")
    parser.add_argument("--devices", default="all", help="all, GPU numbers such as 0,2, or cpu")
    parser.add_argument("--report", type=Path, default=Path("report.json"), help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=USUAL_SECONDS, help="the time limit: %(default)s")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(unknown)}; there are {', '.join(PARTS)}")
    names = [name for name in PARTS if name in ["machine", *(options.parts or PARTS)]]

    # As Ctrl-C does, these must end the running program and remove the scratch files.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="wavtune-kit-") as scratch:
        try:
            report = Report(options.report, names, private_folders=[scratch])
        except OSError as error:
            parser.error(f"cannot write {options.report} ({error.strerror}); name another --report")
        try:
            run_parts(Kit(report, Path(scratch), options.devices), names, options.seconds)
        except KeyboardInterrupt:
            print("\nStopped.")
    print(f"\n{report.table()}\n\nThe report is {options.report}.")
    return 0 if report.passed else 1


if __name__ == "__main__":
    sys.exit(main())

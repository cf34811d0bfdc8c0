"""Runs libFuzzer under AddressSanitizer on the parsers that wavtune has of its own.

    ./run bench fuzz [TARGET...] [--seconds N] [--jobs N]

Needs Debian's clang and libclang-rt-14-dev. What each target has learnt stays in build-fuzz/, with its log
and any input that broke it. `FUZZ_TARGET=NAME build-fuzz/PROGRAM INPUT` replays one.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HARNESSES = ROOT / "tests/fuzz"
FOLDER = ROOT / "build-fuzz"
LIBRARIES = ["fmt", "icu-i18n", "icu-uc", "libzip", "pugixml", "simdjson", "tbb"]
FLAGS = ["-std=c++20", "-O1", "-gline-tables-only", "-fsanitize=fuzzer,address", "-D_GLIBCXX_ASSERTIONS"]
LIMITS = ["-max_len=4096", "-timeout=25", "-rss_limit_mb=2048", "-malloc_limit_mb=512"]

sys.path.insert(0, str(HARNESSES))
from targets import COMMON_SOURCES, TARGETS  # noqa: E402


def build(names):
    """One program for the targets, compiled as one file. It is kept until its code changes."""
    patterns = COMMON_SOURCES + [pattern for name in names for pattern in TARGETS[name].sources]
    if missing := [pattern for pattern in patterns if not any((ROOT / "core").glob(pattern))]:
        sys.exit(f"core/ has no {', '.join(missing)}; mend tests/fuzz/targets.py")
    sources = {source for pattern in patterns for source in (ROOT / "core").glob(pattern)}
    sources |= {HARNESSES / "fuzz_target.cpp", *(HARNESSES / TARGETS[name].harness for name in names)}
    unit = "".join(f'#include "{source}"\n' for source in sorted(sources)).encode()
    libraries = subprocess.check_output(["pkg-config", "--cflags", "--libs", *LIBRARIES], text=True).split()
    libraries += ["-lcsv"]  # It has no pkg-config file.
    # Code beside the parsers never runs, so what it calls may be missing.
    libraries += ["-no-pie", "-Wl,--unresolved-symbols=ignore-all"]
    libraries += [flag for name in names for flag in TARGETS[name].flags()]
    compiler = ["clang++", *FLAGS, f"-I{ROOT}", "-x", "c++", "-", *libraries]
    code = subprocess.check_output([*compiler, "-E", "-w"], input=unit)
    program = FOLDER / f"fuzzer-{sha256(code).hexdigest()[:12]}"
    if not program.exists():
        print(f"compiling {len(sources)} sources into {program}", file=sys.stderr)
        subprocess.run([*compiler, "-o", program], input=unit, check=True)
    return program


def corpus_of(name):
    corpus = FOLDER / name / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[name].seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    return corpus


def cpu_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def fuzz(program, name, corpus, seconds):
    """Stops by CPU time, so that a busy machine does not shorten the search. True if nothing was found."""
    log = FOLDER / name / "log"
    command = [program, corpus, *LIMITS, "-print_final_stats=1", f"-artifact_prefix={log.parent}/"]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch, log.open("w") as output:
        environment = os.environ | {"FUZZ_TARGET": name, "TMPDIR": scratch}
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        used = 0
        while process.poll() is None and (used := cpu_seconds(process)) < seconds:
            time.sleep(1)
        survived = process.poll() is None
        process.send_signal(signal.SIGINT)
        process.wait()
    text = log.read_text(errors="replace")
    runs = int((re.findall(r"number_of_executed_units: (\d+)", text) or [0])[-1])
    edges = int((re.findall(r" cov: (\d+)", text) or [0])[-1])
    outcome = "nothing found" if survived else f"FAILED: see {log}"
    print(f"{name:<14}{runs:>12,} runs{used:>7.0f} CPU s{edges:>7} edges  {outcome}", flush=True)
    return survived


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("targets", nargs="*", help=f"default: all of {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=600, help="of CPU time for each target")
    parser.add_argument("--jobs", type=int, default=2, help="targets at a time")
    parser.add_argument("--wavtune", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    names = arguments.targets or list(TARGETS)
    if unknown := set(names) - set(TARGETS):
        parser.error(f"no target is called {', '.join(unknown)}; there are {', '.join(TARGETS)}")
    corpora = {name: corpus_of(name) for name in names}
    program = build(names)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        outcomes = list(pool.map(lambda name: fuzz(program, name, corpora[name], arguments.seconds), names))
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()

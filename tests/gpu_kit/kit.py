"""What the parts share: the devices, the scratch folder, the deadline, and the two programs."""

import json
import os
import shlex
import sys
import tempfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import processes
from report import require
from specimens import FULL, SMALL
from wavtune import Wavtune, read_json_lines

FOLDER = Path(__file__).resolve().parents[1]
LAUNCHERS_VARIABLES = ("RANK", "LOCAL_RANK", "WORLD_SIZE", "SLURM_STEP_NUM_TASKS")


class Kit:
    def __init__(self, report, scratch, requested_devices):
        self.report = report
        self.scratch = scratch
        self.runs = scratch / "runs"  # emptied after each part
        self.requested_devices = requested_devices
        self.deadline = 0
        self.cards = []  # as --devices names them: UUIDs, or only "cpu"
        self.capability = None  # the lowest compute capability, such as 75
        self.on_cpu = requested_devices == "cpu"
        # The tests' simulated accelerator computes on the CPU, so HF does too.
        self.has_real_gpu = not self.on_cpu and "WAVTUNE_DEVICE_MODULE" not in os.environ
        self.size = FULL if self.has_real_gpu else SMALL
        self.results = {}

    @property
    def precisions(self):
        """Those that the devices have. The last is the one that is timed."""
        return ("fp32", "fp16", "bf16") if self.on_cpu or self.capability >= 80 else ("fp32", "fp16")

    @property
    def torch_folder(self):
        spec = find_spec("torch")
        require(spec, "this Python has no PyTorch; name one that has with PYTHON=...")
        return Path(spec.origin).parent.resolve()

    @property
    def wavtune(self):
        """On the first card."""
        return Wavtune(self, self.once(unpack) / "bin/wavtune", self.cards[0] if self.cards else "cpu")

    @property
    def wavtune_on_all(self):
        """On all the cards, or on two CPU ranks."""
        return replace(self.wavtune, devices="cpu:2" if self.on_cpu else ",".join(self.cards))

    def once(self, make):
        """What `make(kit)` gave or raised when it was first asked for."""
        if make not in self.results:
            try:
                self.results[make] = make(self)
            except Exception as error:
                self.results[make] = error
        if isinstance(self.results[make], Exception):
            raise self.results[make]
        return self.results[make]

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def new_run_folder(self):
        self.runs.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(dir=self.runs))

    def run(self, command, environment=None, **options):
        """In `environment`, None takes a variable away."""
        variables = {
            **os.environ,
            **dict.fromkeys(LAUNCHERS_VARIABLES),
            "WAVTUNE_TORCH_DIR": self.torch_folder,
            "WAVTUNE_STATE": self.scratch / "state",
            "WAVTUNE_CACHE": self.scratch / "cache",
            "TMPDIR": self.scratch,
            "HF_HUB_OFFLINE": 1,
            "HF_HUB_DISABLE_PROGRESS_BARS": 1,
            **(environment or {}),
        }
        variables = {name: str(value) for name, value in variables.items() if value is not None}
        return processes.run(command, variables, self.deadline, **options)

    def ask_hf(self, script, request, environment=None):
        """Runs a script of HF's side on the first card. Returns its outcome, and its answers by name."""
        folder = self.new_folder()
        request = {**request, "device": "cuda" if self.has_real_gpu else "cpu"}
        (folder / "request.json").write_text(json.dumps(request, default=str))
        card = self.cards[0] if self.has_real_gpu else ""
        outcome = self.run(
            [sys.executable, FOLDER / "python" / script, folder],
            {"CUDA_VISIBLE_DEVICES": card, **(environment or {})},
        )
        return outcome, dict(read_json_lines(folder / "answers.jsonl"))

    def with_worker_script(self, script):
        """A copy of the programs whose worker is a bash script, in which $real is the originals' folder."""
        copy = unpack(self)
        real = shlex.quote(str(self.once(unpack) / "lib/wavtune"))
        # On an old Linux, the programs are started from glibc/.
        for folder in ("", "glibc"):
            write_script(
                copy / "lib/wavtune" / folder / "wavtune-worker", f"real={real} folder={folder}", script
            )
        return copy


def unpack(kit):
    folder = kit.new_folder()
    kit.run(["tar", "-xzf", FOLDER / "wavtune.tar.gz", "--no-same-owner", "-C", folder]).require_success()
    return folder / "wavtune"


def write_script(file, *lines):
    file.write_text("\n".join(["#!/usr/bin/env bash", *lines, ""]))
    file.chmod(0o755)

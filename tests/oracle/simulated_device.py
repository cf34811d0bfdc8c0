"""Runs short programs on the simulated accelerator, each in a process of its own, since a race ends one.

Reads {"module": PATH, "programs": {NAME: CODE}}, and gives each program's errors and counts.
"""

import ctypes
import json
import os
import resource
import sys
import tempfile
import traceback
import types
from pathlib import Path

import torch


class SimulatedDevice:
    """Makes "simulated" a device of this process's PyTorch."""

    def __init__(self, module):
        self.module = ctypes.CDLL(str(module))
        self.module.wavtuneOpenSimulatedDevice()
        hooks = types.ModuleType("simulated")
        hooks.is_available = lambda: True
        hooks.current_device = lambda: 0
        torch._register_device_module("simulated", hooks)

    def counts(self):
        with tempfile.NamedTemporaryFile("r") as file:
            os.environ["SIMULATED_COUNTS"] = file.name
            self.module.wavtuneWriteSimulatedCounts()
            return json.load(file)


def run_here(device, code, folder):
    os.dup2(os.open(folder / "errors", os.O_WRONLY), sys.stderr.fileno())
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        names = {"torch": torch, "device": "simulated", "side": torch.Stream("simulated")}
        names |= {"main": torch.accelerator.current_stream(), "x": torch.ones(100, 8, device="simulated")}
        before = device.counts()
        exec(code, names)
        counts = {name: device.counts()[name] - before[name] for name in ("kernels", "bytes", "waits")}
        (folder / "counts").write_text(json.dumps(counts))
    except Exception:
        traceback.print_exc()
    os._exit(0)


def run_apart(device, code):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "errors").touch()
        (folder / "counts").write_text("null")
        if os.fork() == 0:
            run_here(device, code, folder)
        os.wait()
        return {
            "errors": (folder / "errors").read_text(),
            "counts": json.loads((folder / "counts").read_text()),
        }


if __name__ == "__main__":
    request = json.load(sys.stdin)
    simulated = SimulatedDevice(request["module"])
    print(json.dumps({name: run_apart(simulated, code) for name, code in request["programs"].items()}))

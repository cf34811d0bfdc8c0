"""Runs a program until a deadline, and leaves none of its processes behind."""

import ctypes
import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

from report import Failure, require

PR_SET_CHILD_SUBREAPER = 36
# A process that is stuck in a driver cannot even be killed.
LONGEST_DEATH_SECONDS = 10


@dataclass
class Outcome:
    fault: str  # empty if the program ended well, or was ended because it had done enough
    output: str

    def require_success(self):
        require(not self.fault, self.fault)


def run(command, environment, deadline, is_done=lambda: False):
    if time.monotonic() >= deadline:
        raise Failure("not run, since this part's time was up")
    # Workers outlive a killed wavtune for a moment. This makes them our children, which we can wait for.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": log}
        process = subprocess.Popen(
            list(map(str, command)), env=environment, start_new_session=True, **streams
        )
        try:
            fault = watch(process, deadline, is_done)
        finally:
            end_group(process.pid)
            process.poll()  # So that Python knows it has ended.
        last_words = "\n".join(text_of(log).strip().splitlines()[-12:])
        return Outcome(fault and f"{fault}: {last_words}", text_of(output))


def watch(process, deadline, is_done):
    while process.poll() is None:
        if is_done():
            return ""
        if time.monotonic() >= deadline:
            return "still running when this part's time was up"
        time.sleep(0.05)
    return f"exit status {process.returncode}" if process.returncode else ""


def end_group(group):
    """Waits until all are gone, since the next program must find the GPU's memory free."""
    limit = time.monotonic() + LONGEST_DEATH_SECONDS
    with suppress(ProcessLookupError, ChildProcessError):
        os.killpg(group, signal.SIGKILL)
        while time.monotonic() < limit:
            os.waitpid(-group, os.WNOHANG)
            time.sleep(0.01)


def text_of(file):
    file.seek(0)
    return file.read().decode(errors="replace")

"""Runs the real wavtune, and reads what it wrote."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from report import Failure, require


def read_json_lines(file):
    """Without a last line that is still being written."""
    return list(map(json.loads, file.read_bytes().split(b"\n")[:-1])) if file.exists() else []


@dataclass
class Run:
    folder: Path

    def events(self, kind):
        return [event for event in read_json_lines(self.folder / "events.jsonl") if event["event"] == kind]

    def warnings(self):
        return [event["message"] for event in self.events("warning")]


@dataclass
class Wavtune:
    kit: object
    program: Path
    devices: str
    environment: dict = field(default_factory=dict)

    def call(self, *arguments, **options):
        return self.kit.run(
            [self.program, *arguments, "--devices", self.devices], self.environment, **options
        )

    def ask(self, *arguments):
        """The outcome, and the JSON that the command prints even if it fails."""
        outcome = self.call(*arguments, "--json")
        try:
            return outcome, json.loads(outcome.output)
        except ValueError:
            raise Failure(outcome.fault or f"`wavtune {arguments[0]}` printed no JSON") from None

    def plan(self, settings):
        """The first device's, whether it fits or not."""
        _, plan = self.ask("plan", *flags_of(settings))
        return plan["devices"][0]

    def train(self, settings, is_done=lambda run: False):
        """A run that `is_done` is killed, which spares the time for saving its model."""
        return self.carry_out("train", {"save_strategy": "no", **settings}, is_done)

    def evaluate(self, settings):
        return self.carry_out("eval", settings, lambda run: False)

    def carry_out(self, command, settings, is_done):
        run = Run(self.kit.new_run_folder())
        outcome = self.call(
            command, *flags_of(settings), "--output_dir", run.folder, is_done=lambda: is_done(run)
        )
        self.kit.report.warnings += run.warnings()
        outcome.require_success()
        require_no_fallback(run.warnings())
        return run


def require_no_fallback(warnings):
    """A user's run goes on with ATen's kernels if ours fail. Here that would hide the fault."""
    for warning in warnings:
        require(not re.search("fails its check|kernel|ATen", warning), f"a kernel fell back: {warning}")


def flags_of(settings):
    spell = {True: "true", False: "false"}
    return [
        f"--{name}={spell[value] if isinstance(value, bool) else value}" for name, value in settings.items()
    ]

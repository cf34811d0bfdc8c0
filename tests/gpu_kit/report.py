"""The kit's findings: a JSON file that is whole after every check, and a table for the terminal."""

import json
import time
from contextlib import contextmanager
from types import SimpleNamespace

from privacy import Scrubber


class Failure(Exception):
    """A check has not passed. The message says why."""


def require(condition, why_not):
    if not condition:
        raise Failure(why_not)


class Report:
    def __init__(self, file, parts, private_folders):
        self.file = file
        self.scrub = Scrubber(private_folders)
        self.machine = {}
        self.parts = {name: {"passed": False, "seconds": None, "checks": []} for name in parts}
        self.figures = {}
        self.measurements = {}
        self.checks = []  # of the running part
        self.warnings = []  # since the last check
        self.write()

    @property
    def passed(self):
        return all(part["passed"] for part in self.parts.values())

    @contextmanager
    def part(self, name):
        """It passes if it has made checks, and they all have."""
        print(name, flush=True)
        part, start = self.parts[name], time.monotonic()
        self.checks = part["checks"]
        try:
            yield
        except Exception as error:
            self.add_check(name, False, describe(error))
        part["passed"] = bool(self.checks) and all(check["passed"] for check in self.checks)
        part["seconds"] = round(time.monotonic() - start, 1)
        self.write()

    @contextmanager
    def check(self, name):
        """It fails with any exception, which goes no further. Yields a place for its `detail`."""
        outcome = SimpleNamespace(detail="")
        try:
            yield outcome
        except Exception as error:
            self.add_check(name, False, describe(error))
        else:
            self.add_check(name, True, outcome.detail)

    def add_check(self, name, passed, detail):
        warnings, self.warnings = [self.scrub(warning) for warning in self.warnings], []
        detail = self.scrub(detail)
        self.checks.append({"name": name, "passed": passed, "detail": detail, "warnings": warnings})
        print(f"  {'ok' if passed else 'FAILED':<7}{name}{': ' if detail else ''}{detail}", flush=True)
        self.write()

    def add_figure(self, name, value, target=None):
        self.figures[name] = {"value": value, "target_on_h100": target}

    def write(self):
        keys = ("passed", "machine", "figures", "parts", "measurements")
        partial = self.file.with_name(self.file.name + ".partial")
        partial.write_text(json.dumps({key: getattr(self, key) for key in keys}, indent=1) + "\n")
        partial.replace(self.file)

    def table(self):
        lines = []
        for name, part in self.parts.items():
            failed = [check["name"] for check in part["checks"] if not check["passed"]]
            faults = "; ".join(failed)[:70] or "it did not finish"
            verdict = f"{len(part['checks'])} passed" if part["passed"] else f"FAILED: {faults}"
            lines.append(f"{name:<20}{part['seconds'] or 0:5.0f} s  {verdict}")
        lines += ["", f"{self.machine.get('setting', ''):<74}target on an H100"]
        for name, figure in self.figures.items():
            lines.append(f"{name:<62}{figure['value']:10.2f}  {figure['target_on_h100'] or ''}".rstrip())
        return "\n".join([*lines, "", "All checks passed." if self.passed else "FAILED"])


def describe(error):
    return str(error) if isinstance(error, Failure) else f"{type(error).__name__}: {error}"

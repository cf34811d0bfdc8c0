"""Every kernel against its fp32 reference on the CPU, and the rest of wavtune's own self-test."""

from report import require
from wavtune import require_no_fallback


def check(kit):
    doctor, found = kit.wavtune.ask("doctor", "--self_test")
    for one in found["checks"]:
        kit.report.add_check(one["name"], one["passed"], one["detail"])
    with kit.report.check("the self-test is complete"):
        kit.report.warnings += found["warnings"]
        doctor.require_success()
        require_no_fallback(found["warnings"])
        names = [one["name"] for one in found["checks"] if one["name"].startswith("kernel ")]
        for precision in kit.precisions:
            require(any(f" in {precision}" in name for name in names), f"it checked no kernel in {precision}")

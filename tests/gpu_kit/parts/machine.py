"""Chooses the cards, and describes the machine without naming it."""

import os
import platform

from report import require

CARD_KEYS = (
    "name",
    "compute_capability",
    "total_bytes",
    "free_bytes",
    "drives_display",
    "watt_limit",
    "pcie_generation",
    "pcie_width",
)


def chosen_cards(request, found):
    gpus = found["gpus"]
    require(gpus, f"there is no GPU: {found['why_none']}; --devices cpu tries the kit without one")
    by_number = {str(number): gpu for number, gpu in enumerate(gpus)}
    numbers = list(by_number if request == "all" else dict.fromkeys(request.split(",")))
    require(set(numbers) <= set(by_number), f"--devices takes all, cpu, or some of {','.join(by_number)}")
    return [by_number[number] for number in numbers]


def survey(kit):
    with kit.report.check("wavtune starts, and finds the devices") as outcome:
        doctor, found = kit.wavtune.ask("doctor")
        doctor.require_success()
        cards = [] if kit.on_cpu else chosen_cards(kit.requested_devices, found)
        versions = {"driver": found["driver_version"], "cuda": found["cuda_version"]}
        versions |= {"python": platform.python_version(), "libc": os.confstr("CS_GNU_LIBC_VERSION")}
        kit.report.machine |= {
            "wavtune": " ".join(kit.run([kit.wavtune.program, "--version"]).output.split()),
            "versions": versions,
            "host": found["host"],
            "cards": [{key: card[key] for key in CARD_KEYS} for card in cards],
            "has_real_gpu": kit.has_real_gpu,
        }
        kit.cards = [card["uuid"] for card in cards] or ["cpu"]
        # The driver does not tell a MIG instance's, and all of those have bf16.
        kit.capability = min((card["compute_capability"] or 80 for card in cards), default=None)
        outcome.detail = ", ".join(card["name"] for card in cards) or "the CPU"
        setting = f"{cards[0]['name']}, XLSR-53" if kit.has_real_gpu else "No GPU: a toy model on the CPU"
        kit.report.machine["setting"] = f"{setting}, {kit.precisions[-1]}"

"""Ten updates against HF's, in both norm styles and every precision."""

from comparison import Comparison


def check(kit):
    comparison = kit.once(Comparison)
    for precision in reversed(kit.precisions):
        for model in comparison.models:
            comparison.check(f"ten updates of {model} in {precision}", kit.wavtune, model, precision)

"""Ten updates of two shallow models, made by HF, and the test of whether a run of wavtune equals them."""

import math
import statistics

import numpy as np
from report import require
from safetensors.numpy import load_file
from specimens import BASE, XLSR_53, regularised, whole_clips, write_manifest, write_vocabulary

UPDATES = 10
# At 1e-4 the loss of a wide model overshoots, and that magnifies every rounding.
LEARNING_RATE = 1e-5
# With Adam's usual epsilon a weight would follow the sign of even the least gradient, which rounding flips.
EPSILON = 1e-3
LOSS_SCALE = 128
# The relative distance from HF's fp32 that is allowed. In half precision, so many times HF's own is added.
FP32_LIMIT = 2e-3
TIMES_HFS_DISTANCE = 3
# For the losses and the gradient's norms, which in HF's run can be near by luck.
SCALAR_LIMITS = {"fp32": FP32_LIMIT, "fp16": 1e-2, "bf16": 5e-2}


class Comparison:
    def __init__(self, kit):
        self.kit = kit
        shallow = {**kit.size.narrowing, **regularised(0.0, 0.0), "num_hidden_layers": 2}
        self.models = {
            "base": {"config": BASE | shallow, "is_frozen": False, "folder": kit.new_folder()},
            "XLSR-53": {"config": XLSR_53 | shallow, "is_frozen": True, "folder": kit.new_folder()},
        }
        for model in self.models.values():
            write_vocabulary(model["folder"])
        # One rank and all of them make the same updates.
        ranks = max(2, len(kit.cards))
        self.batch = ranks * math.ceil(4 / ranks)
        durations = np.linspace(*kit.size.compared_seconds, 2 * self.batch).tolist()
        folder = kit.new_folder()
        clips = whole_clips(folder, durations[::2] + durations[1::2])
        self.manifest = write_manifest(folder, clips)
        optimizer = {"lr": LEARNING_RATE, "eps": EPSILON, "loss_scale": LOSS_SCALE}
        request = {"clips": clips, "batch": self.batch, "updates": UPDATES, "optimizer": optimizer}
        self.outcome, self.answers = kit.ask_hf(
            "hf_updates.py", {**request, "models": self.models, "precisions": kit.precisions}
        )
        kit.report.machine["versions"] |= self.answers.get("versions", {})

    def hfs(self, model, precision):
        name = f"{model} in {precision}"
        require(name in self.answers, f"HF did not train {name}: {self.outcome.fault}")
        return self.answers[name]

    def settings(self, model, precision, ranks=1):
        return {
            "model_name_or_path": self.models[model]["folder"],
            "freeze_feature_encoder": self.models[model]["is_frozen"],
            "train_file": self.manifest,
            "eval_file": self.manifest,
            "eval_strategy": "no",
            "train_sampling_strategy": "sequential",
            "per_device_train_batch_size": self.batch // ranks,
            "max_steps": UPDATES,
            "lr_scheduler_type": "constant",
            "learning_rate": LEARNING_RATE,
            "adam_epsilon": EPSILON,
            "precision": precision,
            **({"loss_scale": LOSS_SCALE} if precision == "fp16" else {}),
        }

    def check(self, name, wavtune, model, precision, ranks=1, first_step=1, **changes):
        """Trains, and records whether the result is HF's. Returns the run, if it finished."""
        run = None
        with self.kit.report.check(name) as outcome:
            exact = self.hfs(model, "fp32")
            run = wavtune.train(self.settings(model, precision, ranks) | changes)
            steps = run.events("step")
            require(len(run.events("start")[-1]["devices"]) == ranks, f"it did not have {ranks} ranks")
            require(len(steps) == UPDATES + 1 - first_step, f"it made {len(steps)} updates")
            pairs = [(run.events("eval")[-1]["eval_loss"], exact["eval_loss"])]
            for ours, theirs in zip(steps, exact["steps"][first_step - 1 :], strict=True):
                pairs += [(ours[key], theirs[key]) for key in ("loss", "grad_norm")]
            gap = max(distance(math.inf if ours is None else ours - theirs, theirs) for ours, theirs in pairs)

            start = self.models[model]["folder"] / "model.safetensors"
            ours = distances(run.folder / "model.safetensors", exact["weights"], start)
            theirs = distances(self.hfs(model, precision)["weights"], exact["weights"], start)
            tensors = {tensor: {"distance": ours[tensor], "limit": limit} for tensor, limit in limits(theirs)}
            self.kit.report.measurements[name] = tensors
            worst = max(tensors, key=lambda tensor: ours[tensor] / tensors[tensor]["limit"])
            limit = tensors[worst]["limit"]
            outcome.detail = (
                f"losses and norms {gap:.1e} from HF's, limit {SCALAR_LIMITS[precision]:.0e}; "
                f"{worst} {ours[worst]:.1e}, limit {limit:.1e}"
            )
            require(gap <= SCALAR_LIMITS[precision] and ours[worst] <= limit, outcome.detail)
        return run


def limits(hfs_distances):
    # A small tensor can be near by luck, so none gets less than the median.
    median = statistics.median([one for one in hfs_distances.values() if one > 0] or [0])
    for tensor, one in hfs_distances.items():
        # A tensor that did not learn at all is at 1.
        yield tensor, min(0.5, FP32_LIMIT + TIMES_HFS_DISTANCE * max(one, median))


def distance(gap, expected):
    """Relative. What is not finite, or should have been zero, is very far: JSON has no infinity."""
    gap, norm = (float(np.linalg.norm(np.asarray(one, np.float64))) for one in (gap, expected))
    return 0.0 if gap == 0 else gap / norm if norm > 0 and math.isfinite(gap) else 1e9


def distances(actual_file, expected_file, start_file):
    """How far each tensor's change is from the expected one."""
    actual, expected, start = map(load_file, (actual_file, expected_file, start_file))
    found = {}
    for name, weights in expected.items():
        # The last bit of a weight near 1 can be a large share of its change.
        gap = np.maximum(0, np.abs(actual[name] - weights) - np.spacing(np.abs(weights)))
        # The softmax ignores the keys' bias, so its gradient is only rounding.
        if not name.endswith("k_proj.bias"):
            found[name] = distance(gap, weights - start[name])
    return found

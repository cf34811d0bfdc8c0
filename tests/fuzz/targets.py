"""Each fuzz target: its harness in this folder, the sources of core/ that it needs, and its first inputs."""

import io
from collections.abc import Callable
from dataclasses import dataclass

COMMON_SOURCES = ["base/files.cpp", "base/json.cpp", "base/wording.cpp", "launch/activity.cpp"]


@dataclass
class Target:
    harness: str
    sources: list[str]  # patterns under core/
    seeds: Callable[[], list[bytes]]


def small_states():
    import torch

    torch.manual_seed(0)
    shared = torch.randn(2, 3, 2)
    return [
        {"permuted": shared.permute(2, 0, 1), "window": shared[1:, ::2], "half": torch.randn(3).half()},
        {"broadcast": torch.randn(2, 1).expand(2, 3), "parameter": torch.nn.Parameter(torch.randn(2))},
        {"bfloat": torch.randn(2).bfloat16(), "double": torch.tensor(2.5).double(), "empty": torch.ones(0)},
        torch.nn.BatchNorm1d(2).state_dict(),
    ]


def torch_seeds():
    import torch

    def saved(state, zipped, protocol):
        file = io.BytesIO()
        torch.save(state, file, _use_new_zipfile_serialization=zipped, pickle_protocol=protocol)
        return file.getvalue()

    return [saved(state, *way) for state in small_states() for way in [(True, 2), (False, 2), (False, 4)]]


def safetensors_seeds():
    from safetensors.torch import save

    dense = [{name: value.detach().contiguous().clone() for name, value in s.items()} for s in small_states()]
    return [save(state, {"format": "pt"}) for state in dense]


TARGETS = {
    "torch": Target("weights.cpp", ["weights/*.cpp"], torch_seeds),
    "safetensors": Target("weights.cpp", ["weights/*.cpp"], safetensors_seeds),
}

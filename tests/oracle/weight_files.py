"""Saves tensors in every way that PyTorch and safetensors can, and reads a file that wavtune wrote.

Request: {"folder": where to save, "ours": a safetensors file}.
Reply: {"files": {name: tensors}, "ours": tensors, "metadata": ours' metadata}, where tensors is
{name: {"shape": [...], "bits": the fp32 values as integers, or null if they are not floats}}.
"""

import json
import os
import sys
import zipfile
from collections import OrderedDict
from pathlib import Path

import torch
from huggingface_hub import save_torch_state_dict
from safetensors import safe_open
from safetensors.torch import load_file, save_file


class MakesFolder:
    """Unpickling this in Python would make the folder."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def describe(state):
    def bits(tensor):
        if not tensor.is_floating_point():
            return None
        return tensor.detach().float().flatten().contiguous().view(torch.int32).tolist()

    return {
        name: {"shape": list(value.shape), "bits": bits(value)}
        for name, value in state.items()
        if torch.is_tensor(value)
    }


def varied_state():
    state = torch.nn.BatchNorm1d(3).state_dict()  # an OrderedDict with _metadata and an int64 counter
    shared = torch.randn(4, 5, 6)
    tagged = torch.nn.Parameter(torch.randn(2))
    tagged.initialized = True
    state.update(
        shared=shared,
        permuted=shared.permute(2, 0, 1),
        window=shared[1:3, ::2, 2:],
        row=shared[3],
        broadcast=torch.randn(3, 1).expand(3, 4),
        half=torch.randn(3, 4).half().t(),
        bfloat=torch.randn(9).bfloat16()[2:],
        double=torch.randn(2, 3, dtype=torch.float64),
        scalar=torch.tensor(2.5),
        empty=torch.zeros(0, 3),
        mask=torch.tensor([True, False, True]),
        unsigned=torch.tensor([1, 2], dtype=torch.uint16),
        parameter=torch.nn.Parameter(torch.randn(2, 2)),
        tagged=tagged,
        naïve=torch.randn(1),
    )
    return state


def repack(source, target, compression=zipfile.ZIP_STORED, gap=0):
    """A gap after the first entry makes a huge archive that takes no disk space."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", compression) as new:
        for number, name in enumerate(old.namelist()):
            new.start_dir += gap if number == 1 else 0
            new.writestr(name, old.read(name))


def save_readable(folder):
    state = varied_state()
    with_extras = OrderedDict(state, epoch=3, rate=0.5, note="text", seed=-(2**40), history=[1, None])
    torch.save(state, folder / "zip.bin")
    torch.save(with_extras, folder / "protocol5.bin", pickle_protocol=5)
    torch.save(state, folder / "legacy.bin", _use_new_zipfile_serialization=False)
    torch.save(with_extras, folder / "legacy4.bin", _use_new_zipfile_serialization=False, pickle_protocol=4)
    repack(folder / "zip.bin", folder / "zip64.bin", gap=5 * 2**30)

    dense = {name: value.detach().contiguous().clone() for name, value in state.items()}
    save_file(dense, folder / "plain.safetensors")
    for name, safe in [("safe_shards", True), ("bin_shards", False)]:
        (folder / name).mkdir()
        save_torch_state_dict(dense, folder / name, max_shard_size=500, safe_serialization=safe)

    names = ["zip.bin", "protocol5.bin", "legacy.bin", "legacy4.bin", "zip64.bin", "plain.safetensors"]
    files = dict.fromkeys([*names, "safe_shards", "bin_shards"], describe(state))

    # More names than a one-byte memo key can count, and every 16-bit float.
    patterns = torch.arange(-(2**15), 2**15, dtype=torch.int16)
    large = {f"layer.{number}": torch.randn(1) for number in range(300)}
    large.update(half=patterns.clone().view(torch.float16), bfloat=patterns.clone().view(torch.bfloat16))
    torch.save(large, folder / "large.bin")
    return files | {"large.bin": describe(large)}


def save_unreadable(folder):
    code = {"weight": torch.ones(1), "code": MakesFolder(folder / "executed")}
    torch.save(code, folder / "code.bin")
    torch.save(code, folder / "legacy_code.bin", _use_new_zipfile_serialization=False, pickle_protocol=4)
    torch.save(torch.nn.Linear(1, 1), folder / "module.bin")
    torch.save({"state_dict": {"weight": torch.ones(1)}}, folder / "nested.bin")
    torch.save({"weight": torch.ones(1).expand(2**40)}, folder / "vast.bin")
    repack(folder / "zip.bin", folder / "deflated.bin", zipfile.ZIP_DEFLATED)


def main():
    request = json.load(sys.stdin)
    folder = Path(request["folder"])
    torch.manual_seed(0)
    files = save_readable(folder)
    save_unreadable(folder)
    with safe_open(request["ours"], "pt") as ours:
        metadata = ours.metadata()
    json.dump(
        {"files": files, "ours": describe(load_file(request["ours"])), "metadata": metadata}, sys.stdout
    )


if __name__ == "__main__":
    main()

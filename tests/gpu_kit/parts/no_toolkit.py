"""Training starts where the loader finds no CUDA toolkit. A machine that has one hides that fault."""

import ctypes
import re
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from comparison import Comparison
from report import require


def check(kit):
    driver, log = links_to_driver(kit.new_folder()), kit.new_folder()
    programs = kit.with_worker_script(
        f"export LD_DEBUG=libs LD_DEBUG_OUTPUT={shlex.quote(str(log))}/loader\n"
        'exec "$real/glibc/ld.so" --inhibit-cache --library-path "$real/glibc:$LD_LIBRARY_PATH" '
        '"$real/wavtune-worker" "$@"'
    )
    environment = dict.fromkeys(("CUDA_HOME", "CUDA_PATH", "LD_PRELOAD"))
    # With an empty cache, the kernels are compiled again.
    environment |= {"LD_LIBRARY_PATH": driver, "WAVTUNE_CACHE": kit.new_folder()}
    wavtune = replace(kit.wavtune, program=programs / "bin/wavtune", environment=environment)
    kit.once(Comparison).check(
        "ten updates with the CUDA toolkit hidden", wavtune, "XLSR-53", kit.precisions[-1]
    )

    with kit.report.check("CUDA's libraries came only from PyTorch's wheels and the driver") as outcome:
        text = "".join(file.read_text(errors="replace") for file in log.iterdir())
        loaded = {Path(path) for path in re.findall(r"calling init: (/.+)", text)}
        require(any(file.name == "libtorch_cpu.so" for file in loaded), "the loader's log lacks LibTorch")
        cudas = [file for file in loaded if re.match(r"lib(cu(?!rl)|nv|nccl)", file.name)]
        strays = [
            file.name
            for file in cudas
            if not (driver / file.name).exists() and not file.is_relative_to(kit.torch_folder.parent)
        ]
        require(not strays, f"the system's {', '.join(sorted(strays))} could not be hidden")
        outcome.detail = ", ".join(sorted({file.name.partition(".")[0] for file in cudas}))


def links_to_driver(folder):
    """Its libraries may be found only by the loader's cache or LD_LIBRARY_PATH, which are taken away."""
    for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
        with suppress(OSError):
            ctypes.CDLL(name)
    loaded = re.findall(r" (/.*)/lib(?:cuda|nvidia-ml)\.so", Path("/proc/self/maps").read_text())
    for place in dict.fromkeys(loaded):
        for library in [*Path(place).glob("libcuda.so*"), *Path(place).glob("libnvidia-*")]:
            with suppress(FileExistsError):
                (folder / library.name).symlink_to(library)
    return folder

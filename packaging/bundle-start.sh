#!/usr/bin/env bash
# The headless bundle's `wavtune`: it finds this machine's PyTorch, and starts the real program with its libraries.
set -euo pipefail

bundle=$(dirname "$(readlink -f "$0")")
torch=${WAVTUNE_TORCH_DIR:-}
for python in python3 python; do
    if [[ -z $torch ]] && command -v $python >/dev/null; then
        # Unlike an import, this takes no time.
        torch=$($python -c 'import importlib.util as u; print(u.find_spec("torch").submodule_search_locations[0])' \
            2>/dev/null || true)
    fi
done

fail() {
    echo "error: $1; run \`pip install torch==2.11.0\`, or set WAVTUNE_TORCH_DIR to the torch folder of that release" >&2
    exit 2
}
[[ -f $torch/lib/libtorch_cpu.so ]] || fail "PyTorch was not found${torch:+ in $torch}"
# LibTorch's C++ interface changes with every release.
grep -qsx '#define TORCH_VERSION_MINOR 11' "$torch"/include/torch/headeronly/version.h ||
    fail "the PyTorch in $torch is not 2.11"

libraries=$torch/lib:$bundle/lib
for folder in "$torch"/../nvidia/*/lib "$torch"/../pyarrow; do
    [[ ! -d $folder ]] || libraries+=:$folder
done
libraries+=${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# The machine's own C library serves unless it is older than the one that the bundle was built with.
if { cat "$bundle/glibc/version" && getconf GNU_LIBC_VERSION; } | sort --version-sort --check=quiet; then
    LD_LIBRARY_PATH=$libraries exec "$bundle/bin/wavtune" "$@"
fi
WAVTUNE_LIBRARY_PATH=$libraries exec "$bundle/glibc/wavtune" "$@"

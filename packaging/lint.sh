#!/usr/bin/env bash
# Checks the format and lint of all code. `./run lint` installs the tools and calls this.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

echo "clang-format, shellcheck, ruff"
find app core model tests ui \( -name '*.cpp' -o -name '*.h' -o -name '*.cu' -o -name '*.cuh' \) -print0 |
    xargs -0 clang-format --dry-run --Werror
shellcheck run .ci/run packaging/*.sh tests/*/*.sh
ruff check --quiet --no-cache --config tests/ruff.toml tests
ruff format --quiet --no-cache --config tests/ruff.toml --check tests

# Each target is one file in this preset, so that the headers of Qt and Torch are parsed once for it.
echo "clang-tidy"
cmake --preset lint --log-level=WARNING >/dev/null
ninja -C build-lint -t targets all | sed -n 's/^\([a-z_-]*_autogen\): phony/\1/p' | xargs ninja --quiet -C build-lint
python3 -c 'import json, sys; print(*(entry["file"] for entry in json.load(sys.stdin)), sep="\n")' \
    <build-lint/compile_commands.json | grep -v _autogen/ | sort -u |
    xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy --quiet -p build-lint --header-filter="^$PWD/(app|core|model|tests|ui)/"
# The CUDA kernels, as the emulator compiles them.
find model -name '*.cu' -print0 | xargs -0 -I '{}' -P "$(nproc)" clang-tidy --quiet --header-filter=model/ '{}' -- \
    -x c++ -std=c++20 -I. -DWAVTUNE_EMULATED -DWAVTUNE_VALUE=Bf16 -DWAVTUNE_PACK=8 \
    -include tests/stand_ins/accelerator/emulator_builtins.h

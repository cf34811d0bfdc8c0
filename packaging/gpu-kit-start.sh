#!/usr/bin/env bash
# The GPU kit's `run`. PYTHON names the Python that has PyTorch and transformers, if that is not python3.
exec "${PYTHON:-python3}" -B "$(dirname "$(readlink -f "$0")")/python/main.py" "$@"

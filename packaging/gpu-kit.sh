#!/usr/bin/env bash
# Makes the GPU kit: the headless archive, and the Python that tests and times it. `./run gpu-kit` builds and calls this.
#   packaging/gpu-kit.sh BUILD_FOLDER KIT_FOLDER
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
build=$(readlink -e "${1:?name the build folder}")
kit=${2:?name the folder of the kit}
tests=$here/../tests

# A report that lies in the kit's folder stays.
rm -rf "$kit/python"
mkdir -p "$kit/python"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$here/bundle.sh" "$build" lean "$scratch/wavtune"
tar --create --gzip --owner=0 --group=0 --file "$kit/wavtune.tar.gz" --directory "$scratch" wavtune
install -m 755 "$here/gpu-kit-start.sh" "$kit/run"
install -m 644 "$here/../docs/gpu-kit.md" "$kit/README.md"
install -m 644 "$build/bin/stand_ins/libnvidia-ml.so.1" "$kit/stand-in-nvml.so"
install -m 644 "$tests"/gpu_kit/*.py "$tests/bench/hf_steps.py" "$tests/oracle/wav2vec2_model.py" "$kit/python"
cp --recursive "$tests/gpu_kit/parts" "$kit/python"
du --summarize --human-readable "$kit"

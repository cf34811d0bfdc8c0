#!/usr/bin/env bash
# Installs what is missing to build wavtune on Debian 12. With "test" or "package", also what those need.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
cache=${WAVTUNE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/wavtune}
environment=$cache/torch-2.11.0

packages=(
    build-essential ca-certificates ccache cmake ninja-build pkg-config python3-venv
    libcurl4-openssl-dev libfmt-dev libgloo-dev libhwy-dev libicu-dev libsndfile1-dev libsoxr-dev libssl-dev
    libkissfft-dev libsimdjson-dev libzip-dev nlohmann-json3-dev zlib1g-dev
    libcsv-dev libdnnl-dev libfp16-dev libonnx-dev libprotobuf-dev libmpg123-dev libprotozero-dev libtbb-dev libyaml-cpp-dev rapidjson-dev
    libavcodec-dev libavformat-dev libboost-context-dev libpugixml-dev libswresample-dev libxxhash-dev
    fonts-dejavu-core libgl-dev libqcustomplot-dev libsoundtouch-dev portaudio19-dev qt6-base-dev qt6-qpa-plugins
)
requirements=(requirements-runtime.txt)
if [[ ${1:-} == test ]]; then
    packages+=(clang-format clang-tidy git libomp-dev shellcheck zsh)
    requirements+=(requirements-test.txt)
elif [[ ${1:-} == package ]]; then
    packages+=(file patchelf)
fi

say() { echo "setup: $*" >&2; }

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        say "this needs root, and there is no sudo. Have an administrator run: $*"
        exit 1
    fi
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "this is not Debian, so nothing is installed. The build needs the likes of: ${packages[*]}"
        return
    fi
    local installed missing=()
    installed=$(dpkg-query --show --showformat '${Package} ${db:Status-Status}\n')
    for package in "${packages[@]}"; do
        grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
    done
    if ((${#missing[@]} > 0)); then
        say "installing the Debian packages ${missing[*]}"
        as_root apt-get update -qq >&2
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
    fi
}

# A copy of each list that has been installed makes the next run quick.
install_wheels() {
    mkdir -p "$cache"
    exec 9>"$cache/setup.lock"
    flock 9
    if [[ ! -x $environment/bin/pip ]] || ! "$environment/bin/python" -c ''; then
        say "creating $environment for PyTorch, whose wheel holds LibTorch, CUDA and NCCL (about 5 GB)"
        python3 -m venv --clear "$environment"
    fi
    for list in "${requirements[@]}"; do
        if ! cmp -s "$here/$list" "$environment/$list"; then
            say "installing $(grep -v '^#' "$here/$list" | xargs) into $environment"
            "$environment/bin/python" -m pip install --no-cache-dir --requirement "$here/$list" >&2
            cp "$here/$list" "$environment/$list"
        fi
    done
}

install_kenlm_source() {
    if [[ ! -d $cache/kenlm-0.3.0 ]]; then
        say "fetching the source of KenLM into $cache"
        local download=$cache/kenlm.partial
        rm -rf "$download"
        "$environment/bin/python" -m pip download --no-cache-dir --no-deps --no-binary kenlm --dest "$download" \
            --requirement "$here/requirements-source.txt" >&2
        tar --extract --no-same-owner --directory "$download" --file "$download/kenlm-0.3.0.tar.gz"
        mv "$download/kenlm-0.3.0" "$cache"
        rm -r "$download"
    fi
}

install_packages
install_wheels
install_kenlm_source
echo "$environment"

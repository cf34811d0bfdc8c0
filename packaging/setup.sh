#!/usr/bin/env bash
# Installs what is missing to build wavtune on Debian or Ubuntu. With "test" or "package", also what those need.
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
    libasound2-plugins openssh-client qt6-wayland
)
requirements=(requirements-runtime.txt)
if [[ ${1:-} == test ]]; then
    packages+=(clang-format clang-tidy git libomp-dev libwrap0 shellcheck zsh)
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
    [[ -z ${WAVTUNE_OWN_PACKAGES:-} ]] || return 0
    # Debian 12 has glibc 2.36, and Ubuntu 22.04 has 2.35. This also tells their relatives apart.
    if ! command -v apt-get >/dev/null || ! { echo "glibc 2.36" && getconf GNU_LIBC_VERSION; } | sort --version-sort --check=quiet; then
        say "wavtune builds on Debian 12 or later, and on Ubuntu 24.04 or later. Nothing has been installed."
        say "Here, use the desktop or the headless archive, which needs no build: see docs/installing.md."
        say "Or install the likes of these packages yourself, and set WAVTUNE_OWN_PACKAGES=1: ${packages[*]}"
        exit 2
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

# Installing the package would start a server on this machine, so the tests' own is only unpacked.
unpack_sshd() {
    if ((EUID == 0)) && ! getent passwd sshd >/dev/null; then # Only root's needs this user.
        useradd --system --no-create-home --home-dir /run/sshd --shell /usr/sbin/nologin sshd
    fi
    if [[ ! -x /usr/sbin/sshd && ! -x $cache/sshd/usr/sbin/sshd ]]; then
        say "unpacking an SSH server for the tests into $cache"
        local download=$cache/sshd.partial
        rm -rf "$download"
        mkdir "$download"
        (cd "$download" && { apt-get download -qq openssh-server || { as_root apt-get update -qq && apt-get download -qq openssh-server; }; }) >&2
        dpkg-deb --extract "$download"/*.deb "$cache/sshd"
        rm -r "$download"
    fi
}

install_packages
install_wheels
install_kenlm_source
[[ ${1:-} != test || -n ${WAVTUNE_OWN_PACKAGES:-} ]] || unpack_sshd
echo "$environment"

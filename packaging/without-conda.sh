#!/usr/bin/env bash
# Runs a command as if conda were not there: its compilers and libraries do not go with the system's.
set -euo pipefail

kept=()
IFS=: read -r -a folders <<<"$PATH"
for folder in "${folders[@]}"; do
    [[ -d $folder/../conda-meta ]] || kept+=("$folder")
done
PATH=$(IFS=: && echo "${kept[*]}")

if [[ -n ${CONDA_PREFIX:-} ]]; then
    for name in $(compgen -e); do
        case $name in
        # conda's compilers set these, not always with its folder in them.
        CC | CXX | CPP | AR | AS | LD | NM | RANLIB | STRIP | CFLAGS | CXXFLAGS | CPPFLAGS | LDFLAGS) unset "$name" ;;
        CMAKE_* | PKG_CONFIG* | CPATH | *_INCLUDE_PATH | *LIBRARY_PATH | QT_*)
            [[ ${!name} != *"$CONDA_PREFIX"* ]] || unset "$name"
            ;;
        esac
    done
fi
exec "$@"

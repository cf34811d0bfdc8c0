#!/usr/bin/env bash
# Fails if a file of a bundle needs a library that the bundle lacks, or a newer C library than the one that it brings.
#   packaging/check-bundle.sh FOLDER
set -euo pipefail

programs=${1:?name the folder}/lib/wavtune
own_glibc=$(cut -d ' ' -f 2 "$programs/glibc/version")
# These come with PyTorch's wheels, or with NVIDIA's driver.
fetched='^lib(c10|torch|cud|nccl|nv|arrow|parquet|onnxruntime)'
faults=0

while read -r file; do
    headers=$(readelf --dynamic --version-info --wide "$file" 2>/dev/null) || continue
    while read -r library; do
        if [[ ! $library =~ $fetched && $library != ld-linux* ]] &&
            [[ ! -e $programs/bundled/$library && ! -e $programs/glibc/$library && ! -e $programs/window/lib/$library ]]; then
            echo "$file needs $library, which is not bundled"
            faults=$((faults + 1))
        fi
    done < <(sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' <<<"$headers")
    newest=$({ echo "$own_glibc" && sed -n 's/.*Name: GLIBC_\([0-9.]*\) .*Version:.*/\1/p' <<<"$headers"; } | sort --version-sort | tail -n 1)
    if [[ $newest != "$own_glibc" ]]; then
        echo "$file needs glibc $newest, and the bundle has $own_glibc"
        faults=$((faults + 1))
    fi
done < <(find "$programs" -type f \( -name '*.so*' -o -name 'wavtune*' \))
((faults == 0))

#!/usr/bin/env bash
# Packs the headless programs with every library that they need but PyTorch's:
#   packaging/bundle.sh [BIN_FOLDER [ARCHIVE]]
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
built=${1:-$here/../build/bin}
archive=${2:-$built/../wavtune-headless.tar.gz}
limit_mib=60

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
bundle=$scratch/wavtune-headless
mkdir -p "$bundle"/{bin,lib,glibc,licenses}

programs=(wavtune wavtune-worker)
[[ ! -f $built/libwavtune_cuda.so ]] || programs+=(libwavtune_cuda.so)
for program in "${programs[@]}"; do
    strip -o "$bundle/bin/$program" "$built/$program"
done

# Prints the Debian package that a library comes from, or nothing.
package_of() {
    { dpkg-query --search "*/$(basename "$(readlink -f "$1")")" 2>/dev/null || true; } | sed -n '1s/[:,].*//p'
}

# The wheels' libraries lie beside Torch's, and the driver's must be the machine's own.
torch=$(ldd "$bundle/bin/wavtune-worker" | awk '$1 == "libtorch_cpu.so" { print $3 }')
wheels=$(realpath -s "$(dirname "$torch")/../..")
ldd "$bundle"/bin/* | awk '$2 == "=>" && $3 ~ /^\// { print $3 } $1 ~ /^\/.*ld-linux/ { print $1 }' | sort -u |
    while read -r library; do
        name=$(basename "$library")
        case $name in
        libcuda.so* | libnvidia-*) continue ;;
        ld-linux*) folder=glibc name=ld.so ;;
        libc.so.* | libm.so.* | libdl.so.* | libpthread.so.* | librt.so.* | libresolv.so.* | libutil.so.*) folder=glibc ;;
        *) folder=lib ;;
        esac
        [[ $library != "$wheels"/* ]] || continue
        cp --dereference "$library" "$bundle/$folder/$name"
        package=$(package_of "$library")
        [[ ! -f /usr/share/doc/$package/copyright ]] || cp "/usr/share/doc/$package/copyright" "$bundle/licenses/$package"
    done
# Without their libraries, which are larger than all the rest: these use the machine's FFmpeg and pyarrow.
for module in libwavtune_ffmpeg.so libwavtune_arrow.so; do
    if [[ -f $built/$module ]]; then
        strip -o "$bundle/bin/$module" "$built/$module"
        programs+=("$module")
    fi
done
getconf GNU_LIBC_VERSION >"$bundle/glibc/version"
cp "$here/../LICENSE" "$bundle/licenses/wavtune"
install -m 755 "$here/bundle-start.sh" "$bundle/wavtune"

# A program that the bundled loader starts takes the loader's folder for its own, and looks there for the others.
for program in "${programs[@]}"; do
    if [[ $program == *.so ]]; then
        ln -s "../bin/$program" "$bundle/glibc/$program"
    else
        cat >"$bundle/glibc/$program" <<END
#!/usr/bin/env bash
exec "\${0%/*}/ld.so" --library-path "\${0%/*}:\$WAVTUNE_LIBRARY_PATH" "\${0%/*}/../bin/$program" "\$@"
END
        chmod +x "$bundle/glibc/$program"
    fi
done

tar --create --gzip --owner=0 --group=0 --file "$archive" --directory "$scratch" wavtune-headless
size_mib=$(($(stat --format %s "$archive") / 1024 / 1024 + 1))
echo "$(realpath "$archive"): $size_mib MiB"
if ((size_mib >= limit_mib)); then
    echo "bundle: that is not under $limit_mib MiB" >&2
    exit 1
fi

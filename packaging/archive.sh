#!/usr/bin/env bash
# Packs the headless programs with every library that they need but PyTorch's. `./run package` calls this.
#   packaging/archive.sh BUILD_FOLDER ARCHIVE.tar.gz
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
build=$(readlink -e "${1:?name the build folder}")
archive=${2:?name the archive}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
name=$(basename "$archive" .tar.gz)
root=$scratch/$name
programs=$root/lib/wavtune
licences=$root/share/doc/wavtune/licences
cmake --install "$build" --component headless --prefix "$root" --strip >/dev/null
mkdir -p "$programs"/{bundled,glibc} "$licences"
rm "$root/bin/wavtune"
install -m 755 "$here/archive-start.sh" "$root/bin/wavtune"

# Prints the Debian package that a library comes from, or nothing.
package_of() {
    { dpkg-query --search "*/$(basename "$(readlink -f "$1")")" 2>/dev/null || true; } | sed -n '1s/[:,].*//p'
}

# Not FFmpeg's, which are larger than all the rest: that module uses the machine's own.
ldd "$programs"/{wavtune,wavtune-predictor,wavtune-worker,libwavtune_onnx.so} |
    awk '$2 == "=>" && $3 ~ /^\// { print $3 } $1 ~ /^\/.*ld-linux/ { print $1 }' | sort -u |
    while read -r library; do
        file=$(basename "$library")
        case $file in
        ld-linux*) folder=glibc file=ld.so ;;
        libc.so.* | libm.so.* | libresolv.so.*) folder=glibc ;;
        *) folder=bundled ;;
        esac
        cp --dereference "$library" "$programs/$folder/$file"
        package=$(package_of "$library")
        [[ ! -f /usr/share/doc/$package/copyright ]] || cp "/usr/share/doc/$package/copyright" "$licences/$package"
    done
# LibTorch also loads these parts of the C library.
for file in libdl.so.2 libpthread.so.0 librt.so.1 libutil.so.1; do
    cp --dereference "$(cc -print-file-name=$file)" "$programs/glibc"
done
getconf GNU_LIBC_VERSION >"$programs/glibc/version"

# A program that the bundled loader starts takes the loader's folder for its own, and looks there for the others.
for program in wavtune wavtune-predictor wavtune-worker; do
    # Unlike LD_LIBRARY_PATH, this does not reach other programs that wavtune starts.
    patchelf --force-rpath --set-rpath "\$ORIGIN/bundled" "$programs/$program"
    cat >"$programs/glibc/$program" <<END
#!/usr/bin/env bash
exec "\${0%/*}/ld.so" --library-path "\${0%/*}\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}" "\${0%/*}/../$program" "\$@"
END
    chmod +x "$programs/glibc/$program"
done
ln --symbolic --relative "$programs"/*.so "$programs/glibc"

tar --create --gzip --owner=0 --group=0 --file "$archive" --directory "$scratch" "$name"

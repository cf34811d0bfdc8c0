#!/usr/bin/env bash
# Installs wavtune into a new folder with every library that it needs but PyTorch's, the C library included.
#   packaging/bundle.sh BUILD_FOLDER desktop|headless|lean FOLDER
# `lean` is headless without FFmpeg's libraries, which are larger than all the rest.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
build=$(readlink -e "${1:?name the build folder}")
kind=${2:?name the kind}
root=${3:?name the new folder}
programs=$root/lib/wavtune
window=$programs/window
licences=$root/share/doc/wavtune/licences
libraries=/usr/lib/$(cc -print-multiarch)

# Copies what these files load into a folder, less what another has already.
bundle_libraries() {
    local target=$1 library name folder
    mkdir -p "$target"
    while read -r library; do
        name=$(basename "$library")
        case $name in
        ld-linux*) folder=$programs/glibc name=ld.so ;;
        libc.so.* | libm.so.* | libmvec.so.* | libresolv.so.*) folder=$programs/glibc ;;
        *) folder=$target ;;
        esac
        if [[ ! -e $programs/bundled/$name && ! -e $folder/$name ]]; then
            cp --dereference "$library" "$folder/$name"
            sources+=("$library")
        fi
    done < <(env -u LD_LIBRARY_PATH ldd "${@:2}" |
        awk '$2 == "=>" && $3 ~ /^\// { print $3 } $1 ~ /^\/.*ld-linux/ { print $1 }' | sort -u)
}

bundle_window() {
    cmake --install "$build" --component window --prefix "$root" --strip >/dev/null
    mkdir -p "$window"/{alsa-lib,fonts,plugins}
    (cd "$libraries/qt6/plugins" && cp --parents --target-directory "$window/plugins" \
        platforms/libq{xcb,wayland-generic,offscreen}.so platforminputcontexts/lib{compose,ibus}platforminputcontextplugin.so \
        wayland-shell-integration/libxdg-shell.so wayland-decoration-client/libbradient.so \
        wayland-graphics-integration-client/libqt-plugin-wayland-egl.so) # Qt draws a title bar only through EGL.
    printf '[Paths]\nPrefix = window\nPlugins = plugins\n' | tee "$programs/qt.conf" >"$programs/glibc/qt.conf"
    ln --symbolic ../window "$programs/glibc/window"

    # The machine's own ALSA plugins may need a newer ALSA. PulseAudio's also reaches PipeWire.
    cp "$libraries/alsa-lib/libasound_module_pcm_pulse.so" "$window/alsa-lib"
    cp --recursive /usr/share/alsa "$window"
    rm -rf "$window"/alsa/{alsa.conf.d,ucm,ucm2,topology}
    echo 'pcm.pulse { type pulse }' >>"$window/alsa/alsa.conf"
    cp /usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold,Mono}.ttf "$window/fonts"
    sources+=(/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf "$libraries/alsa-lib/libasound_module_pcm_pulse.so")

    bundle_libraries "$window/lib" "$programs/wavtune-gui" "$window"/plugins/*/*.so "$window"/alsa-lib/*.so
    install -m 755 "$here/add-to-menu.sh" "$root/add-to-menu"
}

mkdir -p "$programs/glibc" "$licences"
root=$(readlink -e "$root") programs=$(readlink -e "$programs")
window=$programs/window
sources=()
cmake --install "$build" --component headless --prefix "$root" --strip >/dev/null
needed=("$programs"/{wavtune,wavtune-predictor,wavtune-worker,libwavtune_onnx.so})
[[ $kind == lean ]] || needed+=("$programs/libwavtune_ffmpeg.so")
bundle_libraries "$programs/bundled" "${needed[@]}"
[[ $kind != desktop ]] || bundle_window

# LibTorch also loads these parts of the C library.
for file in libdl.so.2 libpthread.so.0 librt.so.1 libutil.so.1; do
    cp --dereference "$(cc -print-file-name=$file)" "$programs/glibc"
done
getconf GNU_LIBC_VERSION >"$programs/glibc/version"

# A library with a search path of its own would not use the program's.
while read -r library; do
    [[ -z $(patchelf --print-rpath "$library") ]] || patchelf --remove-rpath "$library"
done < <(find "$programs" -mindepth 2 -type f -name '*.so*' -not -path "$programs/glibc/*")

# A program that the bundled loader starts takes the loader's folder for its own, and looks there for the others.
for program in "$programs"/wavtune*; do
    name=$(basename "$program")
    # Unlike LD_LIBRARY_PATH, this does not reach other programs that wavtune starts.
    patchelf --force-rpath --set-rpath "\$ORIGIN/bundled:\$ORIGIN/window/lib" "$program"
    cat >"$programs/glibc/$name" <<END
#!/usr/bin/env bash
exec "\${0%/*}/ld.so" --library-path "\${0%/*}\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}" "\${0%/*}/../$name" "\$@"
END
    chmod +x "$programs/glibc/$name"
    if [[ -L $root/bin/$name ]]; then
        rm "$root/bin/$name"
        install -m 755 "$here/archive-start.sh" "$root/bin/$name"
    fi
done
ln --symbolic --relative "$programs"/*.so "$programs/glibc"

# dpkg knows some files by their paths under /lib, and others under /usr/lib.
readlink -f "${sources[@]}" | sed 's|^/usr\(.*\)|&\n\1|' | { xargs -d '\n' dpkg-query --search 2>/dev/null || true; } |
    sed -n '/^diversion/!s/[:,].*//p' | sort -u | while read -r package; do
    [[ ! -f /usr/share/doc/$package/copyright ]] || cp "/usr/share/doc/$package/copyright" "$licences/$package"
done

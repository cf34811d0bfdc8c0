#!/usr/bin/env bash
# Makes the two archives and the .deb in BUILD_FOLDER/packages. `./run package` builds and calls this.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
build=$(readlink -e "${1:?name the build folder}")
version=$("$build/bin/wavtune" --version | awk 'NR == 1 { print $2 }')
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

umask 022
rm -rf "$build/packages"
mkdir "$build/packages"
for kind in headless desktop; do
    name=wavtune-$version-$kind-$(uname -m)
    "$here/bundle.sh" "$build" $kind "$scratch/$name"
    "$here/check-bundle.sh" "$scratch/$name"
    tar --create --gzip --owner=0 --group=0 --file "$build/packages/$name.tar.gz" --directory "$scratch" "$name"
done

# The .deb is the desktop bundle under /usr, so it depends on no version of any library.
mkdir -p "$scratch/deb/DEBIAN"
mv "$scratch/$name" "$scratch/deb/usr"
rm "$scratch/deb/usr/add-to-menu"
cat >"$scratch/deb/DEBIAN/control" <<END
Package: wavtune
Version: $version
Architecture: amd64
Maintainer: ${WAVTUNE_PACKAGE_CONTACT:-wavtune maintainers <root@localhost>}
Section: science
Priority: optional
Installed-Size: $(du --summarize --block-size=1K "$scratch/deb/usr" | cut -f 1)
Depends: ca-certificates, libc6 (>= 2.31), xkb-data
Recommends: fontconfig-config, fonts-noto-core, openssh-client
Description: fine-tune wav2vec2 speech models
 A window and a headless trainer for speech recognition models, on a
 workstation's GPUs or on its CPU. It reads and writes Hugging Face model
 folders. PyTorch's libraries are downloaded on first use.
END
# Ubuntu 20.04 and Debian 11 both read gzip.
dpkg-deb --root-owner-group -Zgzip -z6 --build "$scratch/deb" "$build/packages" >&2
du --human-readable "$build"/packages/*

#!/usr/bin/env bash
# Puts this folder's wavtune into your desktop's menu, and into ~/.local/bin. Run it again if you move the folder.
set -euo pipefail

root=$(dirname "$(readlink -f "$0")")
applications=${XDG_DATA_HOME:-$HOME/.local/share}/applications
mkdir -p "$applications" "$HOME/.local/bin"

# The entry's own escapes come on top of those for a quoted argument.
program=$(sed -e 's/["`$\\]/\\&/g' -e 's/\\/\\\\/g' -e 's/%/%%/g' <<<"$root/bin/wavtune-gui")
{
    grep -v -E '^(Exec|TryExec|Icon)=' "$root/share/applications/wavtune.desktop"
    echo "Exec=\"$program\" %f"
    echo "Icon=${root//\\/\\\\}/share/icons/hicolor/256x256/apps/wavtune.png"
} >"$applications/wavtune.desktop"

link=$HOME/.local/bin/wavtune
if [[ -L $link || ! -e $link ]]; then
    ln --symbolic --force --no-dereference "$root/bin/wavtune" "$link"
fi
echo "Added $applications/wavtune.desktop"

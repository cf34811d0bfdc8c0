#!/usr/bin/env bash
# Makes the pictures of the README and the guide again, from a finished run whose data is still in place:
#
#   packaging/screenshots.sh RUN_FOLDER [OUTPUT_FOLDER] [Light|Dark]
#
# The committed ones show the run of `wavtune demo`. It needs Debian's xvfb, xdotool and imagemagick, and the
# build of `./run test`, whose stand-in driver gives the Devices page its GPUs.
set -euo pipefail

root=$(readlink -f "$(dirname "$0")/..")
run=$(readlink -e "${1:?name a run folder}")
output=${2:-$root/docs/images}
scheme=${3:-Light}
programs=$root/build/bin

# The window works in a home of its own, on a copy of the run.
scratch=$(mktemp -d -t home.XXX)
children=()
trap 'kill "${children[@]}" 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
export HF_HOME=${HF_HOME:-$HOME/.cache/huggingface} HF_HUB_OFFLINE=1 HOME=$scratch XDG_RUNTIME_DIR=$scratch
unset LC_ALL XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME WAVTUNE_CACHE WAVTUNE_STATE
unset CUDA_VISIBLE_DEVICES DBUS_SESSION_BUS_ADDRESS WAYLAND_DISPLAY
mkdir -p "$output" "$HOME/.config/wavtune" "$HOME/wavtune-runs/demo" "$HOME/italian"
tar -C "$run" --exclude '*.safetensors' -c . | tar -C "$HOME/wavtune-runs/demo" -x
printf '[window]\nscheme=%s\n' "$scheme" >"$HOME/.config/wavtune/wavtune.conf"
echo 'pcm.!default { type null }' >"$HOME/.asoundrc"
"$programs/wavtune" check --json --list "$(python3 -c 'import json, sys; print(json.load(sys.stdin)["train_file"])' <"$run/run.json")" |
    python3 -c 'import json, sys; print(*map(json.dumps, json.load(sys.stdin)["rows"]), sep="\n")' >"$HOME/italian/manifest.jsonl"

mkfifo "$scratch/display"
Xvfb -displayfd 3 -screen 0 1280x720x24 -nolisten tcp 3>"$scratch/display" &
children+=($!)
read -r number <"$scratch/display"
export DISPLAY=:$number

# Waits until the window has looked the same for two seconds.
settle() {
    local before="" now
    while now=$(import -window root -format '%#' info:) && [[ $now != "$before" ]]; do
        before=$now
        sleep 2
    done
}

open_window() {
    LC_NUMERIC=en_US LD_LIBRARY_PATH=$programs/stand_ins "$programs/wavtune-gui" "$1" &
    children+=($!)
    xdotool windowfocus --sync "$(xdotool search --sync --onlyvisible --pid $!)" mousemove 90 600
    settle
}

# Presses the keys, and saves the window under the name.
shoot() {
    xdotool key "${@:2}"
    settle
    import -window root miff:- | convert - -dither None -colors 255 -strip -quality 95 "PNG8:$output/$1.png"
}

open_window "$HOME/wavtune-runs/demo"
shoot monitor ctrl+5
xdotool key ctrl+6
settle
# Sorted by loss, the first clip is a whole sentence with errors in it.
xdotool mousemove 890 129 click 1 sleep 1 mousemove 400 156 click 1 mousemove 90 600
shoot review ctrl+6
shoot start ctrl+1

open_window "$HOME/italian"
shoot data ctrl+2
shoot model ctrl+3
shoot devices ctrl+4
shoot options ctrl+comma s t e p s

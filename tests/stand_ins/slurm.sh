#!/usr/bin/env bash
# Stands in for sbatch, squeue, scancel and scontrol, by the name that it is called under. It holds one job, which waits
# until a test runs the file `script` beside it.
set -euo pipefail
cd "$(dirname "$0")"

case "${0##*/} $*" in
"sbatch --version") ;;
"sbatch "*--partition=absent*)
    echo "sbatch: error: invalid partition specified: absent" >&2
    exit 1
    ;;
"sbatch "*)
    printf '%s\n' "$@" >arguments
    sed -n 's/^--wrap=//p' arguments >script
    echo PENDING >state
    echo "7;cluster"
    ;;
"squeue "*%i*) [[ ! -e state ]] || echo 7 ;;
"squeue "*) cat state ;;
"scancel 7") rm state ;;
"scontrol requeue 7") touch requeued ;;
*) exit 1 ;;
esac

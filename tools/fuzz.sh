#!/usr/bin/env bash
# Usage: fuzz.sh SECONDS [TARGET...]. Runs each fuzzer for that long, and stops at a finding.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=$1
shift
# shellcheck disable=SC2046 # a word for each target
[ $# -gt 0 ] || set -- $(cargo fuzz list)

# Commands sync their writes, which costs nothing in memory.
[ ! -d /dev/shm ] || export TMPDIR=/dev/shm
TMPDIR=$(mktemp -d)
trap 'rm -rf "$TMPDIR"' EXIT
export TMPDIR CARGO_PROFILE_RELEASE_LTO=false RAYON_NUM_THREADS=1

# The words that the parsers look for are the short string literals of their sources.
LC_ALL=C grep -rhoE '"([ !#-[^-~]|]){2,40}"' host guest/src --include='*.rs' | LC_ALL=C sort -u >"$TMPDIR/words"

for target in "$@"; do
  cargo fuzz run --sanitizer none --codegen-units 16 "$target" -- \
    -max_total_time="$seconds" -timeout=10 -rss_limit_mb=1024 -len_control=20 \
    -dict="$TMPDIR/words" -close_fd_mask=2
done

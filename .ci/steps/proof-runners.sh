#!/usr/bin/env bash
# Honest fixes and cheats, judged with the real pytest, nextest, Go, Jest, Vitest, Node, Maven and Gradle.
set -euo pipefail
# shellcheck source=tools/runners/install.sh
. tools/runners/install.sh

skipped=()
# Neither has a package that is recent enough in Debian.
for program in cargo-nextest gradle; do
  if ! command -v "$program" >/dev/null; then
    echo "NOT RUN: there is no $program on PATH."
    skipped+=(--skip "runners::${program#cargo-}")
  fi
done
PATH="$work/venv/bin:$PATH" NODE_MODULES="$work/node_modules" \
  cargo test --locked --test cli proof::runners -- --ignored "${skipped[@]}"

#!/usr/bin/env bash
# Round trips with the three Python releases, and a short seeded stress run.
set -euo pipefail

programs=()
for version in 0.2.4 0.3.0 0.6.0; do
  venv=target/ci/pcl-$version
  if [ ! -x "$venv/bin/pcl" ]; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install -q "project-loop-harness==$version"
  fi
  programs+=("$venv/bin/pcl")
done
python3 tools/state/roundtrip.py "$PCL_BIN" "${programs[@]}"
python3 tools/state/stress.py "$PCL_BIN" --short --seed 1

#!/usr/bin/env bash
# One long scenario through the Python tool and through ours.
set -euo pipefail

venv=target/ci/pcl-0.3.0
if [ ! -x "$venv/bin/pcl" ]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install -q project-loop-harness==0.3.0
fi
python3 tools/compat/play.py "$venv/bin/pcl" "$PCL_BIN"

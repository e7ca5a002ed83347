#!/usr/bin/env bash
# The test commands that pcl suggests, run with the real pytest, Jest, Vitest, Cargo, Go and Maven.
set -euo pipefail
# shellcheck source=tools/runners/install.sh
. tools/runners/install.sh
PATH="$work/venv/bin:$PATH" python3 -B tools/runners/check.py "$PCL_BIN" "$work/node_modules"

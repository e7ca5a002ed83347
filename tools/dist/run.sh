#!/usr/bin/env bash
# Installs Zig and the other packaging tools beside the build, and runs this folder's program.
set -euo pipefail

tools=${CARGO_TARGET_DIR:-$PWD/target}/packaging
[ -d "$tools" ] || python3 -m venv "$tools"
PATH=$tools/bin:$PATH
pip install --quiet --disable-pip-version-check -r tools/dist/requirements.txt
python3 tools/dist "$@"

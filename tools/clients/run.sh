#!/usr/bin/env bash
# Copies the Node checks to target/ci/clients, installs what they need, and runs a command there.
set -euo pipefail

work=target/ci/clients
mkdir -p "$work"
cp tools/clients/*.js tools/clients/*.json host/cli/dashboard/templates/*.{js,css} "$work"
cp host/cli/proof/runner/report.cjs "$work"
cd "$work"
npm install --silent --no-audit --no-fund
exec "$@"

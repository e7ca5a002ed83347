#!/usr/bin/env bash
# The MCP server under the official TypeScript client, and the dashboard in Debian's Chromium
# and Firefox.
set -euo pipefail

if [ ! -x "${CHROMIUM:-/usr/bin/chromium}" ] || [ ! -x "${FIREFOX:-/usr/bin/firefox-esr}" ]; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends \
    chromium firefox-esr fonts-dejavu-core >/dev/null
fi
bash tools/clients/run.sh sh -ec '
  npx biome ci --error-on-warnings --vcs-enabled=false .
  npx tsc
  node --test --test-reporter=spec mcp.test.js dashboard.test.js'

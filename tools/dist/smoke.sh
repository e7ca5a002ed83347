#!/usr/bin/env bash
# Usage: smoke.sh PCL. Takes one task from hand-off to proof with an installed binary, on any system.
set -euo pipefail

pcl=$1
work=$(mktemp -d)
trap 'cd / && rm -rf "$work"' EXIT
cd "$work"
git init -q
mkdir src
printf 'def round_cents(amount):\n    return round(amount)\n' >src/calc.py
printf 'commands:\n  test: "grep -q \x27amount, 2\x27 src/calc.py"\n' >pcl.yaml
git add -A
git -c user.name=Test -c user.email=test@example.com commit -qm "Add rounding"

pack=$("$pcl" handoff --new "round_cents should keep two places")
grep -F 'def round_cents' <<<"$pack"
echo '# Not yet.' >>src/calc.py
if "$pcl" finish T-0001; then
  echo "a failing check closed the task" >&2
  exit 1
fi
printf 'def round_cents(amount):\n    return round(amount, 2)\n' >src/calc.py
"$pcl" finish T-0001
"$pcl" review T-0001
"$pcl" render
"$pcl" validate --strict

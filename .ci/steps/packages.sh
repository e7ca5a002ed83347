#!/usr/bin/env bash
# Packs the binary under test, and uses the wheel, the archive and the npm package as their users do.
set -euo pipefail

work=$PWD/target/ci/packages
smoke=$PWD/tools/dist/smoke.sh
rm -rf "$work"
python3 tools/dist --binary "$PCL_BIN" --out "$work"
cd "$work"
sha256sum --check --quiet ./*.sha256

python3 -m venv venv
venv/bin/pip install --quiet --disable-pip-version-check ./*.whl
bash "$smoke" "$work/venv/bin/pcl" >/dev/null

tar -xzf pcl-*.tar.gz
cmp pcl-*/pcl "$PCL_BIN"
test -s pcl-*/man/pcl.1

mkdir embedder
cd embedder
echo '{ "type": "module" }' >package.json
npm install --silent --no-audit --no-fund ../pcl-component-*.tgz typescript@7.1.2
cat >use.ts <<'END'
import { drift } from "pcl-component";

const evidence = { id: "E-0001", evidenceType: "log", path: "run.log", hasManifest: false };
const [assessment] = drift.assess({ evidence: [{ ...evidence, artifact: { tag: "missing" } }] });
if (assessment.health !== "error") throw new Error(assessment.health);
// @ts-expect-error The types know each field.
assessment.absent;
END
npx tsc --strict --module nodenext --target es2023 use.ts
node use.js

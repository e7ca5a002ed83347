"""The component as a typed ES module, with its WIT and schemas, for embedders."""

import json
import shutil
import subprocess
from pathlib import Path

from contents import NOTICES, Contents
from targets import CHECKOUT

NAME = "pcl-component"
JCO = "@bytecodealliance/jco"


def pack(contents: Contents, scratch: Path, out: Path) -> Path:
    stage = shutil.copytree(contents.folder / "component", scratch / NAME)
    for name in ("LICENSE", NOTICES):
        shutil.copy(contents.folder / name, stage)
    shutil.copy(contents.folder / "docs/embedding.md", stage / "README.md")

    # The example names the versions that the fixtures are run with.
    example = json.loads((CHECKOUT / "examples/node/package.json").read_bytes())
    jco = f"{JCO}@{example['devDependencies'][JCO]}"
    npm(stage, "exec", "--yes", "--", jco, "transpile", "pcl.wasm", "--quiet", "--out-dir", "js")
    manifest = {
        "name": NAME,
        "version": contents.version,
        "description": "The rules of pcl as a WASI component",
        "license": "MIT",
        "type": "module",
        "exports": {".": {"types": "./js/pcl.d.ts", "default": "./js/pcl.js"}, "./*": "./*"},
        "engines": {"node": ">=20"},
        "dependencies": example["dependencies"],
    }
    (stage / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
    npm(stage, "pack", "--pack-destination", out)
    return out / f"{NAME}-{contents.version}.tgz"


def npm(folder: Path, *arguments: str | Path) -> None:
    argv = ["npm", "--loglevel=error", *arguments]
    subprocess.run(argv, cwd=folder, check=True, stdout=subprocess.DEVNULL)

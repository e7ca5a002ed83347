"""A wheel that holds only the binary. Installers put it on PATH, and no Python starts it."""

import shutil
import sys
from pathlib import Path

from contents import NOTICES, Contents, output
from targets import Target

# `pcl` is another project's name on PyPI.
NAME = "pcl-cli"


def pack(target: Target, binary: Path, contents: Contents, scratch: Path, out: Path) -> Path:
    stem = f"{NAME.replace('-', '_')}-{contents.version}"
    tag = f"py3-none-{target.wheel_platform}"
    stage = scratch / tag
    scripts, info = stage / f"{stem}.data/scripts", stage / f"{stem}.dist-info"
    scripts.mkdir(parents=True)
    shutil.copy(binary, scripts / target.program)

    (info / "licenses").mkdir(parents=True)
    for name in ("LICENSE", NOTICES):
        shutil.copy(contents.folder / name, info / "licenses")
    (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n")
    fields = [
        "Metadata-Version: 2.4",
        f"Name: {NAME}",
        f"Version: {contents.version}",
        f"Summary: {contents.summary}",
        "License-Expression: MIT",
        "License-File: LICENSE",
        f"License-File: {NOTICES}",
        "Description-Content-Type: text/markdown",
    ]
    readme = (contents.folder / "README.md").read_bytes()
    (info / "METADATA").write_bytes("\n".join(fields).encode() + b"\n\n" + readme)
    output(sys.executable, "-m", "wheel", "pack", stage, "--dest-dir", out)
    return out / f"{stem}-{tag}.whl"

"""An archive for one system: the binary, the manual, completions and the component."""

import shutil
from pathlib import Path

from contents import Contents
from targets import Target


def pack(target: Target, binary: Path, contents: Contents, scratch: Path, out: Path) -> Path:
    name = f"pcl-{contents.version}-{target.triple}"
    shutil.copytree(contents.folder, scratch / name)
    shutil.copy(binary, scratch / name / target.program)
    kind = "zip" if target.is_windows else "gztar"
    return Path(shutil.make_archive(str(out / name), kind, scratch, name))

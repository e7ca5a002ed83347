"""What the packages hold beside the binary. It is the same for every system."""

import json
import shutil
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from targets import CHECKOUT, TARGETS

COMPLETIONS = {"bash": "pcl.bash", "zsh": "_pcl", "fish": "pcl.fish", "powershell": "_pcl.ps1"}
LICENCE_FILES = ("licen", "copying", "notice")
NOTICES = "THIRD-PARTY-NOTICES"


@dataclass(frozen=True)
class Contents:
    folder: Path
    version: str
    summary: str


def gather(pcl: Path, folder: Path) -> Contents:
    """`pcl` must run on this machine."""
    (folder / "completions").mkdir(parents=True)
    for name in ("README.md", "CHANGELOG.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, folder)
    shutil.copytree(CHECKOUT / "docs", folder / "docs")
    output(pcl, "component", "export", folder / "component")
    output(pcl, "manual", "--man", folder / "man")
    for shell, name in COMPLETIONS.items():
        (folder / "completions" / name).write_bytes(output(pcl, "completions", shell))

    systems = [f"--filter-platform={target.triple}" for target in TARGETS]
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", *systems))
    crates = {(it["name"], it["version"]): it for it in metadata["packages"]}
    (folder / NOTICES).write_bytes(notices([crates[key] for key in linked_crates()]))
    ours = next(crate for crate in crates.values() if crate["name"] == "pcl")
    return Contents(folder, ours["version"], ours["description"])


def linked_crates() -> list[tuple[str, str]]:
    """The names and versions of the crates in the binary or in its component."""
    options = ["--locked", "--edges=normal,no-proc-macro", "--prefix=none"]
    systems = [f"--target={target.triple}" for target in TARGETS]
    tree = output("cargo", "tree", "-p", "pcl", "-p", "pcl-guest", *options, *systems).decode()
    lines = [line.split() for line in tree.splitlines() if line]
    return sorted({(name, version.removeprefix("v")) for name, version, *_ in lines})


def notices(crates: list[dict[str, str]]) -> bytes:
    """Each crate's terms, and then each licence text once."""
    terms = []
    users: dict[bytes, list[str]] = defaultdict(list)
    for crate in crates:
        if not crate["source"]:
            continue
        terms.append(f"{crate['name']} {crate['version']}: {crate['license']}\n")
        for path in sorted(Path(crate["manifest_path"]).parent.iterdir()):
            if path.is_file() and path.name.lower().startswith(LICENCE_FILES):
                users[path.read_bytes()].append(crate["name"])
    texts = [f"\n==== {', '.join(names)}\n\n".encode() + text for text, names in users.items()]
    return "".join(terms).encode() + b"".join(texts)


def output(*argv: str | Path) -> bytes:
    return subprocess.run(argv, cwd=CHECKOUT, check=True, stdout=subprocess.PIPE).stdout

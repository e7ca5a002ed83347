"""A scratch repository with a private home, in which `pcl` and agents run with a cleared
environment."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[2]
PCL = Path(os.environ.get("PCL_BIN", CHECKOUT / "target" / "debug" / "pcl")).resolve()
LONGEST_SECONDS = 180


class Project:
    def __init__(self, folder: Path) -> None:
        self.home, self.bin, self.tree = folder / "home", folder / "bin", folder / "work" / "shop"
        for place in (self.home, self.bin, self.tree, folder / "tmp"):
            place.mkdir(parents=True)
        (self.bin / "pcl").symlink_to(PCL)
        for program in ("git", "node"):
            if found := shutil.which(program):
                (self.bin / program).symlink_to(found)
        self.env = {
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "LC_ALL": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        write(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
        # Some agents run commands in a login shell, whose profile replaces PATH.
        write(self.home / ".profile", f"PATH={self.env['PATH']}\n")
        self.run("git", "init", "-q", "-b", "main")

    def run(self, *argv: str | Path, stdin: str = "") -> str:
        done = subprocess.run(
            argv,
            cwd=self.tree,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=LONGEST_SECONDS,
            check=False,
        )
        assert done.returncode == 0, (
            f"{argv} exited with {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done.stdout

    def pcl(self, *args: str) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(self.run(PCL, "--json", *args))
        return report

    def commit(self) -> None:
        self.run("git", "add", "-A")
        self.run("git", "commit", "-qm", "Set up")


def write(path: Path, contents: str | Mapping[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(contents if isinstance(contents, str) else json.dumps(contents))

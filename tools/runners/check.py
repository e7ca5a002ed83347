"""Runs the test commands that `pcl impact` suggests, and requires that the changed test ran.

Usage: check.py PCL NODE_MODULES [GROUP...]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from cases import CASES, Case

MAVEN_SETTINGS = """<settings><mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf>
<url>file:///usr/share/maven-repo</url></mirror></mirrors></settings>"""


def main() -> int:
    pcl, node_modules = (Path(argument).resolve() for argument in sys.argv[1:3])
    results = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # Node and npx look for packages in every folder above a project.
        (scratch / "node_modules").symlink_to(node_modules)
        write(scratch / ".m2/settings.xml", MAVEN_SETTINGS)
        os.environ["MAVEN_OPTS"] = f"-Duser.home={scratch}"
        for group in sys.argv[3:] or CASES:
            for case in CASES[group]:
                for command in case.commands:
                    print(f"{group}, {case.name}, from {command!r}: ", end="", flush=True)
                    results.append(check(pcl, Path(tempfile.mkdtemp(dir=scratch)), case, command))
    print(f"{sum(results)} of {len(results)} suggestions ran their test and passed")
    return 0 if all(results) else 1


def check(pcl: Path, folder: Path, case: Case, configured: str) -> bool:
    root, mark = folder / "project", folder / "ran"
    settings = f"commands:\n  test: {json.dumps(configured)}\n"
    for path, text in {**case.files, "pcl.yaml": settings, case.test: ""}.items():
        write(root / path, text)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-q", "-m", "Start"]):
        subprocess.run(git + arguments, cwd=root, check=True)
    write(root / case.test, case.text)

    report = subprocess.check_output([pcl, "--json", "impact", "--diff"], cwd=root)
    script = "\n".join(json.loads(report)["impact"]["verification_suggestions"])
    ran = subprocess.run(
        ["sh", "-ec", script],
        cwd=root,
        env={**os.environ, "RAN": str(mark)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    if mark.exists() and ran.returncode == 0:
        print(script)
        return True
    print(f"FAILED: {script}\n{(ran.stdout + ran.stderr)[-600:]}")
    return False


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    sys.exit(main())

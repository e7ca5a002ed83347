"""Runs agents' real clients against a scripted model, to check the hooks and `pcl run`.

The clients come from npm. They run with a cleared environment, a scratch home and a made-up key, in
a network namespace that has only loopback.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

import scenarios
from clients import CLIENTS, Client
from model import Model
from project import CHECKOUT, Project

PACKAGES = Path(os.environ.get("PCL_AGENTS_DIR", CHECKOUT / "target" / "agents"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clients", nargs="*", help=f"any of {', '.join(CLIENTS)}; by default all")
    parser.add_argument(
        "--keep", type=Path, help="keep the projects and transcripts in this folder"
    )
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    names = options.clients or list(CLIENTS)
    if unknown := [name for name in names if name not in CLIENTS]:
        parser.error(f"there is no client called {unknown[0]}")
    packages = [CLIENTS[name].package for name in names if CLIENTS[name].package]

    if packages and not options.isolated:
        install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(PACKAGES)]
        subprocess.run([*install, *packages], check=True)
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        os.execvp(
            "unshare", ["unshare", "--net", *as_root, sys.executable, *sys.argv, "--isolated"]
        )
    if packages:
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "this is not isolated"
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)

    with tempfile.TemporaryDirectory(prefix="pcl-agents-") as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        passed = [check(name, CLIENTS[name], folder / name) for name in names]
    sys.exit(0 if all(passed) else 1)


def check(name: str, kind: type[Client], folder: Path) -> bool:
    has_passed = True
    model = Model()
    for scenario in scenarios.of(kind):
        project = Project(folder / scenario.__name__)
        if kind.package:
            program = min((PACKAGES / "node_modules").glob(kind.program))
            (project.bin / kind.name).symlink_to(program)
        try:
            client = kind(project)
            scenarios.prepare(client, model)
            scenario(client, model)
            result = "ok"
        except (AssertionError, ValueError, subprocess.TimeoutExpired):
            traceback.print_exc()
            result, has_passed = "FAILED", False
        (folder / scenario.__name__ / "requests.txt").write_text("\n\f\n".join(model.requests))
        # Copilot unpacks itself there.
        shutil.rmtree(project.home / ".cache", ignore_errors=True)
        print(f"{result:6} {name} {scenario.__name__.replace('_', ' ')}", flush=True)
    return has_passed


main()

"""The repositories that benchmarks run on. They are fetched once and never committed."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import PCL, prepared, run

# A folder of local clones, for machines that cannot reach GitHub.
MIRROR = os.environ.get("PCL_BENCH_CLONES")
edits = itertools.count()


@dataclass
class Source:
    """A repository, and something to search for, edit and hand off in it."""

    name: str
    fetch: Callable[[], Path]
    terms: list[str]
    edited: list[str]
    task: str

    def clean(self) -> Path:
        return reset(self.fetch())


# 237 files and 2,287 commits.
RIPGREP = Source(
    "ripgrep",
    lambda: clone("BurntSushi/ripgrep", "3fce3b5bb0236da2df6d99672afb8a719642eca7"),
    ["build_many"],
    ["crates/globset/src/glob.rs", "crates/ignore/src/walk.rs", "crates/core/main.rs"],
    "A glob with nested alternates should match",
)
DJANGO = Source(
    "Django",
    lambda: django(),
    ["get_queryset", "self"],
    ["django/db/models/query.py", "django/http/request.py", "django/utils/text.py"],
    "QuerySet.bulk_create should keep primary keys when update_conflicts is set",
)
# 13,139 files and 72,172 commits, in PHP, on which nothing was tuned.
SYMFONY = Source(
    "Symfony",
    lambda: clone("symfony/symfony", "5feb7493c372384d78b4931bb76f73c83f49f50e"),
    ["getContainer", "this"],
    [
        f"src/Symfony/Component/{name}.php"
        for name in ("HttpFoundation/Request", "Console/Application", "Yaml/Inline")
    ],
    "Request::getClientIps should ignore a malformed Forwarded header",
)


def clone(repository: str, commit: str) -> Path:
    name = repository.split("/")[1]

    def build(folder: Path) -> None:
        source = f"{MIRROR}/{name}" if MIRROR else f"https://github.com/{repository}"
        subprocess.run(["git", "clone", "-q", "--no-checkout", source, folder], check=True)
        run(folder, "git", "checkout", "-q", "--detach", commit)

    return prepared(f"clone-{name}", build)


def django(copies: int = 1) -> Path:
    """The Django 5.1.4 source archive as a new repository: 6,809 files for each copy."""

    def download(folder: Path) -> None:
        flags = ["-q", "--no-deps", "--no-binary", "Django", "-d", str(folder)]
        subprocess.run(
            [sys.executable, "-m", "pip", "download", *flags, "Django==5.1.4"], check=True
        )
        with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
            archive.extractall(folder, filter="data")

    def build(folder: Path) -> None:
        source = prepared("django-archive", download) / "Django-5.1.4"
        for copy in range(copies):
            shutil.copytree(source, folder / (f"copy{copy}" if copy else ""), dirs_exist_ok=True)
        commit_all(folder)

    return prepared(f"django-x{copies}", build)


def long_history(commits: int) -> Path:
    """A made-up repository of 500 modules, in which each commit edits one module and its test."""

    def build(folder: Path) -> None:
        stream = []
        for number in range(commits):
            module = f"part{number * 7 % 500}"
            message, code = (
                f"Change {module} total",
                f"def {module}_total():\n    return {number}\n",
            )
            stream.append(
                f"commit refs/heads/main\ncommitter B <b@example.com> {1_600_000_000 + number} +0000\n"
                f"data {len(message)}\n{message}\n"
            )
            for path in (f"src/{module}.py", f"tests/test_{module}.py"):
                stream.append(f"M 100644 inline {path}\ndata {len(code)}\n{code}\n")
        run(folder, "git", "init", "-q", "-b", "main")
        importer = ["git", "fast-import", "--quiet"]
        subprocess.run(importer, cwd=folder, input="".join(stream), text=True, check=True)
        run(folder, "git", "reset", "-q", "--hard")

    return prepared(f"history-{commits}", build)


def commit_all(folder: Path) -> None:
    run(folder, "git", "init", "-q")
    run(folder, "git", "add", "-A")
    run(folder, "git", "-c", "gc.auto=0", "commit", "-qm", "Import")


def reset(folder: Path) -> Path:
    """Undoes an earlier run's edits and state."""
    run(folder, "git", "checkout", "-q", ".")
    run(folder, "git", "clean", "-qfdx")
    shutil.rmtree(folder / ".git/pcl", ignore_errors=True)
    return folder


def edit(tree: Path, paths: list[str]) -> None:
    """Changes the first `return` of each file, differently each time."""
    for path in paths:
        before, found, after = (tree / path).read_bytes().partition(b"    return ")
        (tree / path).write_bytes(before + found + b"edit_%d or " % next(edits) + after)


def indexed_bytes(tree: Path) -> int:
    return int(json.loads(run(tree, PCL, "--json", "index", "status"))["index"]["indexed_bytes"])

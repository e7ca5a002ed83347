"""Makes cases from a clone's newest commits: a message stands in for a report."""

import re
import subprocess
from pathlib import Path
from typing import Any

CODE = re.compile(r"\.(py|[cm]?[jt]sx?|rs|go|java|c|h|cc|cpp|hpp|rb|php)$")
ASIDE = re.compile(r"(^|/)(__)?(tests?|specs?|docs?|examples)(__)?/|[._/-](test|spec)[._]")
CHORE = re.compile(r"^(docs?|chore|style|build|ci)\b|typo|bump|release|lint|revert|version|comment")
HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))?")
MOST_FILES, MOST_EDITS, FEWEST_WORDS = 3, 10, 6


def draw(repositories: Path, name: str, count: int) -> list[dict[str, Any]]:
    """Small changes to source whose message says something, oldest first."""
    clone = repositories / name
    log = git(clone, "log", "--min-parents=1", "--max-parents=1", "-700", "--format=%x01%H%n%B")
    cases: list[dict[str, Any]] = []
    for record in log.split("\x01")[1:]:
        commit, message = record.split("\n", 1)
        if len(message.split()) < FEWEST_WORDS or CHORE.search(message.split("\n")[0].lower()):
            continue
        gold = edits_of(clone, commit)
        if 0 < len(gold) <= MOST_FILES and sum(map(len, gold.values())) <= MOST_EDITS:
            case = {"id": commit, "repo": name, "base_commit": f"{commit}^", "text": message}
            cases.insert(0, case | {"gold": gold})
        if len(cases) == count:
            break
    return cases


def edits_of(clone: Path, commit: str) -> dict[str, list[list[int]]]:
    """For each source file that the commit modified, the old lines of each edit."""
    options = ["-p", "-U0", "--diff-filter=M", "--no-renames"]
    # A partial clone may lack a commit's files.
    patch = git(clone, "diff-tree", *options, commit, check=False)
    edits: dict[str, list[list[int]]] = {}
    path = ""
    for line in patch.split("\n"):
        if line.startswith("--- a/"):
            path = line.removeprefix("--- a/")
        elif (hunk := HUNK.match(line)) and CODE.search(path) and not ASIDE.search(path):
            first = max(int(hunk[1]), 1)
            edits.setdefault(path, []).append([first, first + max(int(hunk[2] or 1), 1) - 1])
    return edits


def git(clone: Path, *arguments: str, check: bool = True) -> str:
    done = subprocess.run(["git", *arguments], cwd=clone, stdout=subprocess.PIPE, check=check)
    return done.stdout.decode(errors="replace")

"""Fits the weights that choose among source files, among those that were read, and among passages.

The cases are bug reports, as `pcl eval reports` reads them. Commits of some clones are added at a
lower weight: there are more of them, and a short task reads like a commit's message.

The first model decides which files are read, so after a change to its features run this twice.
"""

import argparse
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import commit_cases
import network
import numpy as np
from network import Floats, Group, Settings

CHECKOUT = Path(__file__).resolve().parents[2]
COMMITS_PER_CLONE = 40
COMMIT_WEIGHT = 0.3
# Chosen by cross-validation.
REPORT = Settings(networks=3, units=16, steps=400, batch=32, decay=2.0)
SUSPECT = Settings(networks=4, units=24, steps=600, batch=32, decay=2.0, dropout=0.2)
PASSAGE = Settings(networks=3, units=16, steps=900, batch=16, decay=1.0)


@dataclass
class Case:
    sources: Group
    suspects: Group
    passages: list[Group]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, metavar="CASES.jsonl")
    parser.add_argument("--repos", required=True, type=Path, metavar="DIR")
    parser.add_argument("--commits", nargs="*", default=[], metavar="CLONE", help="below DIR")
    parser.add_argument("--leave-out", nargs="*", default=[], metavar="CLONE", help="to test on")
    parser.add_argument("--pcl", type=Path, default=CHECKOUT / "target/release/pcl")
    parser.add_argument("--work", type=Path, default=CHECKOUT / "target/fit")
    parser.add_argument("--out", type=Path, default=CHECKOUT / "guest/src/impact/weights")
    parser.add_argument("--reuse", action="store_true", help="keep features already in --work")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)

    sources = dict.fromkeys(args.cases, 1.0)
    if args.commits:
        file = args.work / "commits.jsonl"
        if not (args.reuse and file.exists()):
            drawn = [commit_cases.draw(args.repos, it, COMMITS_PER_CLONE) for it in args.commits]
            file.write_text("".join(json.dumps(case) + "\n" for some in drawn for case in some))
        sources[file] = COMMIT_WEIGHT

    # Every row carries the same names of features.
    cases, names = [], {}
    for source, weight in sources.items():
        features = args.work / f"features-{source.name}"
        if not (args.reuse and features.exists()):
            replay = ["eval", "reports", source, "--repos", args.repos, "--features", features]
            subprocess.run([args.pcl, *replay], check=True)
        with features.open() as lines:
            for row in map(json.loads, lines):
                if row["suspects"] and row["repo"] not in args.leave_out:
                    cases.append(case_of(row, weight))
                    names = row
    if not cases:
        raise SystemExit("no case has a file to read; check --repos and --leave-out")

    for model, groups, settings in [
        ("report", [case.sources for case in cases], REPORT),
        ("suspect", [case.suspects for case in cases], SUSPECT),
        ("passage", [group for case in cases for group in case.passages], PASSAGE),
    ]:
        units = network.fit(groups, settings)
        network.save(args.out / f"{model}.weights", names[f"{model}_feature_names"], units)


def case_of(row: dict[str, Any], weight: float) -> Case:
    edits = {int(file): lines for file, lines in row["edits"].items()}
    passages = []
    for suspect in row["suspects"]:
        if suspect["passages"] and edits[suspect["file"]]:
            wanted = edits_in_each(suspect["passages"], edits[suspect["file"]])
            share = float(wanted.sum()) / sum(map(len, edits.values()))
            passages.append(Group(features_of(suspect["passages"]), wanted, weight * share))

    def group_of(files: list[dict[str, Any]]) -> Group:
        is_answer = np.array([file["file"] in edits for file in files], np.float32)
        return Group(features_of(files), is_answer, weight)

    return Case(group_of(row["sources"]), group_of(row["suspects"]), passages)


def features_of(candidates: list[dict[str, Any]]) -> Floats:
    return np.array([candidate["features"] for candidate in candidates], np.float32)


def edits_in_each(passages: list[dict[str, Any]], edits: list[list[int]]) -> Floats:
    """An edit is shared among the passages that hold its lines."""
    holders = {}
    # Comments come last, since one may lie inside another passage.
    for place, passage in sorted(enumerate(passages), key=lambda it: it[1]["is_comment"]):
        for line in range(passage["lines"]["start"], passage["lines"]["end"] + 1):
            holders[line] = place
    wanted = np.zeros(len(passages), np.float32)
    for lines in edits:
        for line in lines:
            if line in holders:
                wanted[holders[line]] += 1 / len(lines)
    return wanted


if __name__ == "__main__":
    main()

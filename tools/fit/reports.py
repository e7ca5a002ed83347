"""Fits the weights that choose among the files that were read, and among a file's passages.

The cases are bug reports, as `pcl eval reports` reads them. Commits of some clones are added at a
lower weight: there are more of them, and a short task reads like a commit's message.
"""

import argparse
import json
import subprocess
import zlib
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
FOLDS = 5
# Chosen by cross-validation.
SUSPECT = Settings(networks=4, units=24, steps=600, batch=32, decay=2.0)
PASSAGE = Settings(networks=3, units=16, steps=900, batch=16, decay=1.0)


@dataclass
class Case:
    source: str
    repository: str
    file_count: int
    files: Group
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

    cases, names = [], {}
    for source, weight in sources.items():
        features = args.work / f"features-{source.name}"
        if not (args.reuse and features.exists()):
            replay = ["eval", "reports", source, "--repos", args.repos, "--features", features]
            subprocess.run([args.pcl, *replay], check=True)
        with features.open() as lines:
            for row in map(json.loads, lines):
                if row["suspects"] and row["repo"] not in args.leave_out:
                    cases.append(case_of(row, source.stem, weight))
                    names = row

    cross_validate(cases)
    files = network.fit([case.files for case in cases], SUSPECT)
    network.save(args.out / "suspect.weights", names["suspect_feature_names"], files)
    passages = network.fit([group for case in cases for group in case.passages], PASSAGE)
    network.save(args.out / "passage.weights", names["passage_feature_names"], passages)


def case_of(row: dict[str, Any], source: str, weight: float) -> Case:
    edit_count = sum(map(len, row["edits"].values()))
    passages = []
    for path, suspect in zip(row["paths"], row["suspects"], strict=True):
        if suspect["passages"]:
            wanted = edits_in_each(suspect["passages"], row["edits"][path])
            share = float(wanted.sum()) / edit_count
            passages.append(Group(features_of(suspect["passages"]), wanted, weight * share))
    is_answer = np.array([path in row["edits"] for path in row["paths"]], np.float32)
    files = Group(features_of(row["suspects"]), is_answer, weight)
    return Case(source, row["repo"], len(row["edits"]), files, passages)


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


def cross_validate(cases: list[Case]) -> None:
    """Prints the accuracy of the files' order, each case judged without its repository."""
    hits: dict[str, list[list[bool]]] = {}
    folds = [zlib.crc32(case.repository.lower().encode()) % FOLDS for case in cases]
    for fold in set(folds):
        others = [case.files for case, own in zip(cases, folds, strict=True) if own != fold]
        if not others:
            return
        units = network.fit(others, SUSPECT)
        for case in [case for case, own in zip(cases, folds, strict=True) if own == fold]:
            order = np.argsort(-network.score(units, case.files.features), kind="stable")
            found = [case.files.wanted[order[:count]].sum() == case.file_count for count in (1, 5)]
            hits.setdefault(case.source, []).append(found)
    for source, found_in_each in hits.items():
        first, five = 100 * np.mean(found_in_each, 0)
        print(f"{source}: {len(found_in_each)} cases, Acc@1 {first:.1f}, Acc@5 {five:.1f}")


if __name__ == "__main__":
    main()

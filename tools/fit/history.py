"""Fits the weights that rank files from a change or a task, on the history of some clones.

Each is replayed by `pcl eval history --features`, and the model learns to put a commit's other
files first.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

import network
import numpy as np
from network import Floats, Group, Settings

CHECKOUT = Path(__file__).resolve().parents[2]
EPOCHS = 24
BATCH = 32
# Docs and data that a commit touched are answers too, but code matters more.
OTHER_ANSWER = 0.25

Case = dict[str, Any]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--pcl", type=Path, default=CHECKOUT / "target/release/pcl")
    parser.add_argument("--cases", default="200")
    parser.add_argument("--work", type=Path, default=CHECKOUT / "target/fit")
    parser.add_argument("--out", type=Path, default=CHECKOUT / "guest/src/impact/weights")
    parser.add_argument("--reuse", action="store_true", help="keep features already in --work")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for model, flags in {"change": [], "task": ["--from-task"]}.items():
        cases = []
        for repository in args.repositories:
            file = args.work.resolve() / f"{model}-{repository.resolve().name}.jsonl"
            if not (args.reuse and file.exists()):
                replay = ["eval", "history", *flags, "--cases", args.cases, "--features", file]
                subprocess.run([args.pcl.resolve(), *replay], cwd=repository, check=True)
            cases += load(file)
        if not cases:
            raise SystemExit(f"no commit of these clones gives a case for the {model} model")
        names = cases[0]["feature_names"]
        if any(case["feature_names"] != names for case in cases):
            raise SystemExit("the cases have different features; run again without --reuse")
        steps = EPOCHS * len(cases) // BATCH
        settings = Settings(networks=4, units=24, steps=steps, batch=BATCH, decay=0.4)
        units = network.fit([group_of(case) for case in cases], settings)
        network.save(args.out / f"{model}.weights", names, units)
        recall = np.mean([recall_at_10(units, case) for case in cases])
        print(f"{model}: {len(cases)} cases, recall@10 {recall:.3f} on those same cases")


def load(file: Path) -> list[Case]:
    cases = []
    for line in file.read_text().splitlines():
        case = json.loads(line)
        if case["features"]:
            cases.append(case | {"features": np.array(case["features"], np.float32)})
    return cases


def group_of(case: Case) -> Group:
    wanted = np.array(case["is_answer"]) * np.where(case["is_code"], 1, OTHER_ANSWER)
    return Group(case["features"], wanted.astype(np.float32))


def recall_at_10(units: Floats, case: Case) -> float:
    """Over the files of code."""
    order = np.argsort(-network.score(units, case["features"]), kind="stable")
    listed = [place for place in order if case["is_code"][place]][:10]
    return float(sum(case["is_answer"][place] for place in listed) / case["answer_count"])


if __name__ == "__main__":
    main()

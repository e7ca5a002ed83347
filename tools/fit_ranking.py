"""Fits the ranking's weights on the history of the given repositories.

Each repository is replayed by `pcl eval history --features`. A few small networks learn to put a
commit's other files first (softmax cross-entropy over the shortlist) and are summed into one.
"""

import argparse
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

CHECKOUT = Path(__file__).resolve().parents[1]
SHORTLIST = 120
NETWORKS = 4
UNITS = 24
EPOCHS = 24
BATCH = 32
DECAY = 0.4
# Docs and data that a commit touched are answers too, but code matters more.
OTHER_ANSWER = 0.25


@dataclass
class Cases:
    feature_names: list[str]
    features: Floats  # case, candidate, feature
    is_listed: NDArray[np.bool_]
    is_code: NDArray[np.bool_]
    is_answer: NDArray[np.bool_]
    answer_counts: Floats


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--pcl", type=Path, default=CHECKOUT / "target/release/pcl")
    parser.add_argument("--cases", default="200")
    parser.add_argument("--work", type=Path, default=CHECKOUT / "target/fit")
    parser.add_argument("--out", type=Path, default=CHECKOUT / "guest/src/impact/weights")
    parser.add_argument("--reuse", action="store_true", help="keep features already in --work")
    args = parser.parse_args()
    for model, flags in {"change": [], "task": ["--from-task"]}.items():
        files = []
        for repository in args.repositories:
            file = args.work.resolve() / f"{model}-{repository.name}.jsonl"
            if not (args.reuse and file.exists()):
                replay = ["eval", "history", *flags, "--cases", args.cases, "--features", file]
                subprocess.run([args.pcl, *replay], cwd=repository, check=True)
            files.append(file)
        cases = load(files)
        weights = fit(cases)
        save(args.out / f"{model}.weights", cases.feature_names, weights)
        recall, mrr = judge(weights, cases)
        print(f"{model}: {len(cases.features)} cases, recall@10 {recall:.3f}, MRR {mrr:.3f}")


def load(files: list[Path]) -> Cases:
    rows = []
    for file in files:
        for line in file.read_text().splitlines():
            row = json.loads(line)
            if row["features"]:
                rows.append(row | {"features": np.array(row["features"], np.float32)})
    feature_names = rows[0]["feature_names"]
    if any(row["feature_names"] != feature_names for row in rows):
        raise SystemExit("the cases have different features; run again without --reuse")
    shape = (len(rows), SHORTLIST)
    cases = Cases(
        feature_names=feature_names,
        features=np.zeros((*shape, len(feature_names)), np.float32),
        is_listed=np.zeros(shape, bool),
        is_code=np.zeros(shape, bool),
        is_answer=np.zeros(shape, bool),
        answer_counts=np.array([row["answer_count"] for row in rows], np.float32),
    )
    for number, row in enumerate(rows):
        listed = np.s_[number, : len(row["features"])]
        cases.features[listed] = row["features"]
        cases.is_listed[listed] = True
        cases.is_code[listed] = row["is_code"]
        cases.is_answer[listed] = row["is_answer"]
    return cases


def save(file: Path, feature_names: list[str], units: Floats) -> None:
    """Writes the format that guest/src/impact/rank/model.rs reads."""
    header = " ".join(feature_names) + "\n"
    file.write_bytes(header.encode() + units.astype("<f4").tobytes())


def fit(cases: Cases) -> Floats:
    """A row for each hidden unit: its output weight, its bias, then its input weights."""
    listed = cases.features[cases.is_listed]
    mean, spread = listed.mean(0), np.maximum(listed.std(0), 0.1)
    wanted = (cases.is_answer * np.where(cases.is_code, 1, OTHER_ANSWER)).astype(np.float32)
    usable = wanted.sum(1) > 0
    wanted = wanted[usable] / wanted[usable].sum(1, keepdims=True)
    inputs = (cases.features[usable] - mean) / spread
    networks = [train(inputs, cases.is_listed[usable], wanted, seed) for seed in range(NETWORKS)]
    units: Floats = np.concatenate(networks)
    # Fold the averaging and the standardising in, so that the guest needs neither.
    units[:, 0] /= NETWORKS
    units[:, 2:] /= spread
    units[:, 1] -= units[:, 2:] @ mean
    return units


def train(inputs: Floats, is_listed: NDArray[np.bool_], wanted: Floats, seed: int) -> Floats:
    """AdamW, with a rate that falls to nothing."""
    random = np.random.default_rng(seed)
    width = inputs.shape[2]
    units = random.normal(0, 0.5 / np.sqrt(width), (UNITS, width + 2)).astype(np.float32)
    momentum, variance = np.zeros_like(units), np.zeros_like(units)
    order = np.concatenate([random.permutation(len(inputs)) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // BATCH)
    for step, batch in enumerate(batches, 1):
        rows = inputs[batch].reshape(-1, width)
        hidden = np.maximum(rows @ units[:, 2:].T + units[:, 1], 0)
        scores = np.where(is_listed[batch], (hidden @ units[:, 0]).reshape(len(batch), -1), -1e9)
        odds = np.exp(scores - scores.max(1, keepdims=True))
        errors = (odds / odds.sum(1, keepdims=True) - wanted[batch]).reshape(-1)
        inner = (hidden > 0) * errors[:, None] * units[:, 0]
        gradient = np.column_stack([errors @ hidden, inner.sum(0), inner.T @ rows]) / len(batch)
        momentum += 0.1 * (gradient - momentum)
        variance += 0.01 * (gradient**2 - variance)
        direction = momentum / (np.sqrt(variance / (1 - 0.99**step)) + 1e-8)
        units -= 0.006 * (1 - step / len(batches)) * (direction + DECAY * units)
    return units


def judge(units: Floats, cases: Cases) -> tuple[float, float]:
    """Mean recall@10 and MRR over the files of code."""
    scores = np.maximum(cases.features @ units[:, 2:].T + units[:, 1], 0) @ units[:, 0]
    order = np.argsort(-np.where(cases.is_code, scores, -np.inf), 1, kind="stable")
    hits = np.take_along_axis(cases.is_answer & cases.is_code, order, 1)[:, :20]
    recall = hits[:, :10].sum(1) / cases.answer_counts
    return float(recall.mean()), float((hits.any(1) / (hits.argmax(1) + 1)).mean())


if __name__ == "__main__":
    main()

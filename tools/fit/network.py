"""The models that the guest runs: one hidden layer, fitted by softmax cross-entropy over a list."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# AdamW's learning rate at the first step.
RATE = 0.006


@dataclass
class Group:
    """The candidates of one case."""

    features: Floats  # candidate, feature
    wanted: Floats  # how much of the answer each candidate is
    weight: float = 1.0  # how often it is drawn, beside the others


@dataclass
class Settings:
    networks: int
    units: int
    steps: int
    batch: int
    decay: float
    dropout: float = 0.0  # the share of the features that each case goes without


def fit(groups: list[Group], settings: Settings) -> Floats:
    """A row for each hidden unit: its output weight, its bias, then its input weights.

    Several small networks are fitted and summed into one, which is steadier than one large one.
    """
    usable = [group for group in groups if group.wanted.sum() > 0]
    rows = np.concatenate([group.features for group in usable])
    mean, spread = rows.mean(0), np.maximum(rows.std(0), 0.1)
    standard = []
    for group in usable:
        bias = np.ones(len(group.features), np.float32)
        inputs = np.column_stack([bias, (group.features - mean) / spread])
        standard.append(Group(inputs, group.wanted / group.wanted.sum(), group.weight))
    units: Floats = np.concatenate(
        [train(standard, settings, seed) for seed in range(settings.networks)]
    )
    # Fold the averaging and the standardising in, so that the guest needs neither.
    units[:, 0] /= settings.networks
    units[:, 2:] /= spread
    units[:, 1] -= units[:, 2:] @ mean
    return units


def train(groups: list[Group], settings: Settings, seed: int) -> Floats:
    """AdamW, with a rate that falls to nothing."""
    random = np.random.default_rng(seed)
    width = groups[0].features.shape[1]
    shape = (settings.units, width + 1)
    units = random.normal(0, 0.5 / np.sqrt(width), shape).astype(np.float32)
    momentum, variance = np.zeros_like(units), np.zeros_like(units)
    weights = np.array([group.weight for group in groups])
    for step in range(1, settings.steps + 1):
        drawn = random.choice(len(groups), settings.batch, p=weights / weights.sum())
        batch = []
        for group in [groups[number] for number in drawn]:
            is_kept = random.random(width) >= settings.dropout
            factors = np.where(is_kept, 1 / (1 - settings.dropout), 0).astype(np.float32)
            factors[0] = 1  # the bias
            batch.append(Group(group.features * factors, group.wanted))
        gradient = gradient_of(units, batch)
        momentum += 0.1 * (gradient - momentum)
        variance += 0.01 * (gradient**2 - variance)
        direction = momentum / (np.sqrt(variance / (1 - 0.99**step)) + 1e-8)
        units -= RATE * (1 - step / settings.steps) * (direction + settings.decay * units)
    return units


def gradient_of(units: Floats, batch: list[Group]) -> Floats:
    rows = np.concatenate([group.features for group in batch])
    lengths = np.array([len(group.wanted) for group in batch])
    starts = np.cumsum(lengths) - lengths
    hidden = np.maximum(rows @ units[:, 1:].T, 0)
    scores = hidden @ units[:, 0]
    odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), lengths))
    chances = odds / np.repeat(np.add.reduceat(odds, starts), lengths)
    errors = chances - np.concatenate([group.wanted for group in batch])
    inner = (hidden > 0) * errors[:, None] * units[:, 0]
    gradient: Floats = np.column_stack([errors @ hidden, inner.T @ rows]) / len(batch)
    return gradient


def score(units: Floats, features: Floats) -> Floats:
    scores: Floats = np.maximum(features @ units[:, 2:].T + units[:, 1], 0) @ units[:, 0]
    return scores


def save(file: Path, feature_names: list[str], units: Floats) -> None:
    """Writes the format that guest/src/impact/rank/model.rs reads."""
    header = " ".join(feature_names) + "\n"
    file.write_bytes(header.encode() + units.astype("<f4").tobytes())

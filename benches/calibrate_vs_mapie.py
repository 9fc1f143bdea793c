"""Compares `curbi calibrate` with the naive threshold and with MAPIE, by seeded simulation.

Each population's true accuracy is known at every threshold. For many samples of it, this counts how
often a method's threshold truly misses the target, and what share of traffic it acts on.

    pip install mapie
    python benches/calibrate_vs_mapie.py target/release/curbi
"""

import argparse
import json
import subprocess
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from mapie.risk_control import (  # type: ignore[import-untyped, import-not-found, unused-ignore]
    BinaryClassificationController,
    FWERFixedSequenceTesting,
)
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Method = Callable[[Floats, Flags], float | None]

TARGET = 0.95
CONFIDENCE = 0.95
# Vendors send two decimals. Most answers are sure, and the unsure ones thin out.
LEVELS: Floats = np.arange(51, 101) / 100
WEIGHTS: Floats = (1.02 - LEVELS) ** -0.7 / ((1.02 - LEVELS) ** -0.7).sum()


@dataclass(frozen=True)
class Population:
    """How often an answer is right at each level of probability."""

    name: str
    right: Floats

    def accuracy(self, threshold: float) -> float:
        acts = threshold <= LEVELS
        return float(np.average(self.right[acts], weights=WEIGHTS[acts]))


POPULATIONS = [
    Population("calibrated", LEVELS),
    Population("overconfident", LEVELS**1.5),
    Population("underconfident", LEVELS**0.4),
    Population("just under the target", np.full_like(LEVELS, TARGET - 0.001)),
]


def naive(probability: Floats, is_right: Flags) -> float | None:
    """The lowest threshold at which the labels look good enough."""
    levels = np.unique(probability)
    return next(
        (float(at) for at in levels if is_right[probability >= at].mean() >= TARGET),
        None,
    )


def curbi(program: str, probability: Floats, is_right: Flags) -> float | None:
    rows = []
    for index, (top, right) in enumerate(zip(probability, is_right, strict=True)):
        selected, other = ("a", "b") if index % 2 else ("b", "a")
        probabilities = {selected: top, other: round(1 - top, 2)}
        expected = selected if right else other
        rows.append(json.dumps({"probabilities": probabilities, "expected": expected}))
    goal = [f"--accuracy={TARGET}", f"--confidence={CONFIDENCE}"]
    done = subprocess.run(
        [program, "calibrate", "-", "--json", *goal],
        input="\n".join(rows),
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode > 1:
        raise RuntimeError(done.stderr)
    act_at: float | None = json.loads(done.stdout)["act_at"]
    return act_at


def mapie(procedure: object, probability: Floats, is_right: Flags) -> float | None:
    """Accuracy among the answers acted on is the precision of "this one is right"."""
    controller = BinaryClassificationController(
        predict_function=lambda top: np.column_stack([1 - top, top]),
        risk="precision",
        target_level=TARGET,
        confidence_level=CONFIDENCE,
        list_predict_params=LEVELS - 0.005,
        fwer_method=procedure,
    )
    with warnings.catch_warnings(action="ignore"):
        controller.calibrate(probability, is_right.astype(int))
    return min(map(float, controller.valid_predict_params), default=None)


def simulate(method: Method, population: Population, labels: int, runs: int) -> str:
    """The share of runs that miss, and the mean coverage. No threshold covers nothing."""
    rng = np.random.default_rng(2027)
    missed, covered = 0, 0.0
    for _ in range(runs):
        drawn = rng.choice(len(LEVELS), size=labels, p=WEIGHTS)
        threshold = method(LEVELS[drawn], rng.random(labels) < population.right[drawn])
        if threshold is not None:
            missed += population.accuracy(threshold) < TARGET
            covered += float(WEIGHTS[threshold <= LEVELS].sum())
    return f"{missed / runs:.1%} / {covered / runs:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("curbi", help="the program to run")
    parser.add_argument("--runs", type=int, default=1000)
    args = parser.parse_args()
    methods: dict[str, Method] = {
        "naive": naive,
        "curbi": partial(curbi, args.curbi),
        "MAPIE, Holm": partial(mapie, "bonferroni_holm"),
        "MAPIE, 1 start": partial(mapie, FWERFixedSequenceTesting(n_starts=1)),
        "MAPIE, 4 starts": partial(mapie, FWERFixedSequenceTesting(n_starts=4)),
    }
    print("model | labels |", " | ".join(methods), "(missed / covered)")
    for population in POPULATIONS:
        for labels in (500, 2000):
            cells = (
                simulate(m, population, labels, args.runs) for m in methods.values()
            )
            print(population.name, labels, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()

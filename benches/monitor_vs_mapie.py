"""Compares `curbi monitor` with MAPIE's `RiskMonitoring`, by seeded simulation.

95% right is certified, and 3% of the answers are wrong until a change. This counts the labels after
the change until each raises its alarm. Both get the same labels, and a risk of 2.5%.

    pip install mapie==1.6.0
    python benches/monitor_vs_mapie.py target/release/curbi
"""

import argparse
import json
import math
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from mapie.exchangeability_testing import (  # type: ignore[import-untyped, import-not-found, unused-ignore]
    RiskMonitoring,
)
from numpy.typing import NDArray

Flags = NDArray[np.bool_]

TARGET = 0.95
RISK = 0.025
WRONG_BEFORE = 0.03
# The share that is wrong after the change, the labels before it, and the labels in all.
CHANGES = [
    (0.1, 0, 1200),
    (0.2, 0, 300),
    (0.1, 500, 2100),
    (0.2, 500, 1000),
    (0.1, 2000, 4800),
    (0.2, 2000, 3000),
]
LABELS = max(labels for _, _, labels in CHANGES)
QUESTION = {"type": "noul", "instructions": "Refund it?"}
DECISION = {
    "allowed": ["true", "false"],
    "act_at": 1,
    "pin": [{"provider": "compatible:ours", "model": "m"}],
    "operations": {"true": "pay"},
}
POLICY = {
    "questions": {"q": QUESTION},
    "decisions": {"q": DECISION},
    "gate": {"pay": {"requires": ["q"], "subject_at": "/state/id"}},
}


def run(program: str, folder: Path, arguments: str, rows: Iterable[object]) -> str:
    done = subprocess.run(
        [program, *arguments.split()],
        cwd=folder,
        input="".join(json.dumps(row) + "\n" for row in rows),
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode > 1:
        raise RuntimeError(done.stderr)
    return done.stdout


def make_log(program: str, folder: Path) -> None:
    """Certifies a decision, and logs the permits that each run then labels anew."""
    (folder / "policy.json").write_text(json.dumps(POLICY))
    sure = [{"selected": s, "probability": 0.99, "expected": s} for s in (True, False)]
    write = f"calibrate - --accuracy {TARGET} --policy policy.json --write"
    run(program, folder, write, sure * 100)
    now = datetime.now(UTC).isoformat()

    def line(subject: str) -> object:
        request = {"model": "m", "state": {"id": subject}, "questions": {"q": QUESTION}}
        exchange = {
            "provider": "compatible:ours",
            "request": request,
            "response": {"answers": {"q": {"type": "noul", "noul": 0.99}}},
            "received_at": now,
        }
        return {"operation": "pay", "subject": subject, "exchanges": [exchange]}

    stream = "check --stream --policy policy.json --log log.jsonl"
    run(program, folder, stream, (line(f"A-{at}") for at in range(LABELS)))


def curbi(program: str, original: Path, is_wrong: Flags) -> float:
    """The number of the label at which it raises the alarm."""
    with tempfile.TemporaryDirectory() as name:
        folder = shutil.copytree(original, Path(name) / "run")
        # An answer without a label counts as right, so only the mistakes need one.
        entries = (int(at) + 1 for at in np.flatnonzero(is_wrong))
        labels = ({"entry": at, "question": "q", "label": False} for at in entries)
        run(program, folder, "log label log.jsonl -", labels)
        found = run(
            program, folder, "monitor log.jsonl --policy policy.json --json", []
        )
    alarm = json.loads(found)["decisions"][0]["operations"][0]["all"]["alarm_at"]
    return float(alarm["entry"]) if alarm else math.inf


def mapie(is_wrong: Flags) -> float:
    """The same for MAPIE, which keeps its lower bound after every label."""
    # It spends half of its test level on the stream.
    monitor = RiskMonitoring(
        risk="accuracy", test_level=2 * RISK, threshold=1 - TARGET, warn=False
    )
    monitor.update(np.ones(len(is_wrong), dtype=int), (~is_wrong).astype(int))
    above = np.flatnonzero(
        monitor.online_risk_lower_bound_sequence_history > 1 - TARGET
    )
    return float(above[0] + 1) if len(above) else math.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("curbi", type=Path, help="the program to run")
    parser.add_argument("--runs", type=int, default=101)
    args = parser.parse_args()
    program, rng = str(args.curbi.resolve()), np.random.default_rng(2027)
    print("wrong after the change | labels before it | curbi | MAPIE (medians)")
    with tempfile.TemporaryDirectory() as name:
        make_log(program, Path(name))
        for wrong, before, labels in CHANGES:
            chances = np.where(np.arange(labels) < before, WRONG_BEFORE, wrong)
            runs = [rng.random(labels) < chances for _ in range(args.runs)]
            ours = statistics.median(
                curbi(program, Path(name), flags) for flags in runs
            )
            theirs = statistics.median(map(mapie, runs))
            cells = (f"{median - before:.0f}" for median in (ours, theirs))
            print(f"{wrong:.0%}", before, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()

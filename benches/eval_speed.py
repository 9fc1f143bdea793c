#!/usr/bin/env python3
"""Time `curbi eval` beside DecGuard, in one run.

Usage: eval_speed.py CURBI DECGUARD FOLDER [COMMAND...]

FOLDER holds decguard.yaml, its dataset, and production.jsonl. For each command, or for those
named, it prints the least wall time of several rounds and that round's CPU time and peak memory.
Give `-` for DECGUARD to time `curbi eval` alone.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

COMMANDS = {
    "test": "test decguard.yaml",
    "test-o": "test decguard.yaml -o {out}/test.json",
    "report": "report {out}/test.json",
    "diff": "diff {out}/test.json {out}/test.json -s region",
    "check": "check decguard.yaml -d production.jsonl",
    "check-o": "check decguard.yaml -d production.jsonl -o {out}/check.json",
    "all": "test decguard.yaml --all",
    "all-o": "test decguard.yaml --all -o {out}/all.json",
    "replay": "replay {out}/all.json",
}
# Each tool is run again until it has had this many rounds or seconds.
ROUNDS, SECONDS = 15, 10


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:7.3f} s ({self.cpu:7.3f} s CPU) {self.megabytes:5.0f} MB"


def once(arguments: list[str], folder: str) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen(
        arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        sys.exit(f"{' '.join(arguments)} ended with {child.returncode}")
    return Cost(
        time.perf_counter() - start,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / 1024,
    )


def least(arguments: list[str], folder: str) -> Cost:
    costs = [once(arguments, folder)]
    while len(costs) < ROUNDS and sum(cost.wall for cost in costs) < SECONDS:
        costs.append(once(arguments, folder))
    return min(costs)


def main(curbi: str, decguard: str, folder: str, *names: str) -> None:
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        for name in names or COMMANDS:
            command = COMMANDS[name]
            we = least(
                [str(Path(curbi).resolve()), "eval", *command.format(out=ours).split()],
                folder,
            )
            line = f"{name:8} curbi {we}"
            if decguard != "-":
                they = least([decguard, *command.format(out=theirs).split()], folder)
                ratios = f"{they.wall / we.wall:.0f} times as fast, 1/{they.megabytes / we.megabytes:.1f} the memory"
                line += f"   DecGuard {they}   {ratios}"
            print(line, flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])

"""Times `curbi check --stream --log` and `curbi log verify` against abe-ai's file store.

Usage: python benches/log_peers.py CURBI

Run it from the repository's root, with a Python that has abe-ai installed.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import abe  # type: ignore[import-untyped, import-not-found, unused-ignore]
import abe.stores  # type: ignore[import-untyped, import-not-found, unused-ignore]

EXAMPLE = Path("examples/refund")
NOW = "2026-11-07T04:00:00Z"
ENTRIES = 100_000
ABE_APPENDS = 500
ROUNDS = 3

ABE_POLICY = """\
version: "0.1"
defaults: {unmatched: ESCALATE}
rules:
  - id: small_refund
    when: {all: [{field: action.amount, op: lte, value: 500}]}
    decision: ACT
"""


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def case() -> bytes:
    """A line about the order A-1."""
    exchange = {
        "provider": "fastino",
        "request": json.loads((EXAMPLE / "request.json").read_text()),
        "response": json.loads((EXAMPLE / "sure.json").read_text()),
        "received_at": NOW,
    }
    action = {"operation": "billing.refund", "subject": "A-1"}
    line = {**action, "arguments": {"cents": 2499}, "now": NOW}
    return json.dumps({**line, "exchanges": [exchange]}).encode() + b"\n"


def abe_appends(folder: Path) -> None:
    (folder / "abe.yaml").write_text(ABE_POLICY)
    store = abe.stores.FileStore(str(folder / "abe.jsonl"))
    gate = abe.Abe(str(folder / "abe.yaml"), store=store)
    for _ in range(ABE_APPENDS):
        gate.check(action={"type": "refund", "target": "A-1", "amount": 84})


def abe_verifies(records: Path) -> None:
    with records.open("rb") as lines:
        if not all(abe.verify_hash(json.loads(line)) for line in lines):
            sys.exit("abe-ai refused its own record")


def report(job: str, ours: float, theirs: float) -> None:
    print(f"{job}: curbi {ours:.0f}/s, abe-ai {theirs:.0f}/s: {ours / theirs:.0f}x")


def main(curbi: str, folder: Path) -> None:
    def run(*args: str | Path, cases: bytes = b"") -> float:
        command = [curbi, *map(str, args)]
        quiet = subprocess.DEVNULL
        return seconds(
            lambda: subprocess.run(command, input=cases, stdout=quiet, check=True)
        )

    log, records = folder / "curbi.jsonl", folder / "records.jsonl"
    policy, line = EXAMPLE / "policy.json", case()
    cases = b"".join(line.replace(b"A-1", b"A-%d" % n) for n in range(ENTRIES))
    ours = run("check", "--policy", policy, "--stream", "--log", log, cases=cases)
    report("append", ENTRIES / ours, ABE_APPENDS / seconds(lambda: abe_appends(folder)))

    # Its store takes longer with every record, so a long one is made by repeating.
    records.write_bytes((folder / "abe.jsonl").read_bytes() * (ENTRIES // ABE_APPENDS))
    rounds = [
        (run("log", "verify", log), seconds(lambda: abe_verifies(records)))
        for _ in range(ROUNDS)
    ]
    ours, theirs = (min(times) for times in zip(*rounds))
    report("verify", ENTRIES / ours, ENTRIES / theirs)
    sizes = [file.stat().st_size // ENTRIES for file in (log, records)]
    print(f"bytes an entry: curbi {sizes[0]}, abe-ai {sizes[1]}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))

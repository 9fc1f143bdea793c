"""A Python host that keeps one `curbi check --stream` running, and asks it a line at a time.

Run it with `python3 examples/host.py`, with `curbi` on the PATH.
"""

import json
import subprocess
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent / "refund"
# A real host leaves `now` out, and gives the time at which the response arrived.
NOW = "2026-11-07T04:00:00Z"


class Gate:
    """One process serves any number of verdicts. Give each thread its own."""

    def __init__(self, policy: Path) -> None:
        command = ["curbi", "check", "--policy", str(policy), "--stream"]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def authorize(self, case: dict[str, Any]) -> dict[str, Any]:
        """Raises if there is no verdict, so that a dead gate never reads as a yes."""
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(json.dumps(case).encode() + b"\n")
        self._process.stdin.flush()
        line = self._process.stdout.readline()
        if not line:
            raise RuntimeError(f"curbi ended with status {self._process.wait()}")
        verdict: dict[str, Any] = json.loads(line)
        return verdict

    def close(self) -> None:
        self._process.communicate()


def main() -> None:
    gate = Gate(DATA / "policy.json")
    for order, answer in [("A-1", "sure"), ("A-1", "unsure"), ("B-2", "sure")]:
        # Bodies go as the text that crossed the wire, which the receipt then covers.
        exchange = {
            "provider": "fastino",
            "request": (DATA / "request.json").read_bytes().decode(),
            "response": (DATA / f"{answer}.json").read_bytes().decode(),
            "received_at": NOW,
        }
        action = {"operation": "billing.refund", "subject": order, "arguments": {"cents": 2499}}
        verdict = gate.authorize(action | {"now": NOW, "exchanges": [exchange]})
        deed = "pay" if verdict["permitted"] else "hold"
        print(f"{deed} {order}: {verdict['explanation']}")
    gate.close()


if __name__ == "__main__":
    main()

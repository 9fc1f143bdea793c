"""A Python host that judges calls which it has made itself.

Install the package with `pip install ./bindings/python`, then run `python3 examples/host.py`.
"""

from datetime import datetime, timezone
from pathlib import Path

from curbi_gate import Exchange, Gate

DATA = Path(__file__).parent / "refund"
# A real host leaves `now` out, and gives the time at which the response arrived.
NOW = datetime(2026, 11, 7, 4, tzinfo=timezone.utc)


def main() -> None:
    gate = Gate.from_file(DATA / "policy.json")
    request = (DATA / "request.json").read_bytes()
    for order, answer in [("A-1", "sure"), ("A-1", "unsure"), ("B-2", "sure")]:
        # Bodies go as the bytes that crossed the wire, which the receipt then covers.
        exchange = Exchange("fastino", request, (DATA / f"{answer}.json").read_bytes(), NOW)
        verdict = gate.authorize(
            "billing.refund", order, [exchange], arguments={"cents": 2499}, now=NOW
        )
        print(f"{'pay' if verdict else 'hold'} {order}: {verdict.explanation}")


if __name__ == "__main__":
    main()

"""A shop's policy, and models that answer it."""

import json
import sys
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from curbi_gate import Exchange, Request

ROOT = Path(__file__).parents[3]
CURBI = Path(sys.executable).with_name("curbi")
NOW = datetime(2027, 1, 2, 9, 30, tzinfo=timezone.utc)
REFUND = "billing.refund"
QUESTION = {"type": "noul", "instructions": "Were the goods damaged or lost?"}


def policy(
    provider: str = "compatible:own", model: str = "own-1", **decision: Any
) -> dict[str, Any]:
    covered = {
        "allowed": ["true", "false"],
        "act_at": 0.92,
        "require_calibration": False,
        "pin": [{"provider": provider, "model": model}],
        "operations": {"true": REFUND},
    }
    entry = {"requires": ["covered"], "subject_at": "/state/order_id", "at_most": {"cents": 50000}}
    return {
        "questions": {"covered": QUESTION},
        "decisions": {"covered": covered | decision},
        "gate": {REFUND: entry},
    }


class Model:
    """Says yes with one probability, and keeps the requests."""

    def __init__(self, yes: float = 0.97) -> None:
        self.yes = yes
        self.requests: list[Request] = []

    def __call__(self, request: Request) -> str:
        self.requests.append(request)
        return request.answer("own-1", {"covered": {"true": self.yes, "false": 1 - self.yes}})


def bodies(order_id: object = "A-1", yes: float = 0.97) -> tuple[str, str]:
    state = {"order_id": order_id, "cents": 2499}
    request = {"model": "own-1", "state": state, "questions": {"covered": QUESTION}}
    response = {"model": "own-1", "answers": {"covered": {"type": "noul", "noul": yes}}}
    return json.dumps(request), json.dumps(response)


def action(order_id: object = "A-1", yes: float = 0.97, **other: Any) -> dict[str, Any]:
    """What `authorize` takes."""
    return {
        "operation": REFUND,
        "subject": order_id,
        "arguments": {"cents": 2499},
        "exchanges": [Exchange("compatible:own", *bodies(order_id, yes), NOW)],
        "now": NOW,
    } | other

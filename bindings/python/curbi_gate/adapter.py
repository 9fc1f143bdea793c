"""The five functions of Curbi's adapter, over plain dicts and lists. Most hosts want `Gate`."""

import json
from collections.abc import Sequence
from typing import Any

from . import _native
from ._asking import Body

__all__ = [
    "check_action",
    "compile_decision_policy",
    "decision_receipt",
    "normalize_decisions",
    "normalize_systemone",
    "route",
]

Object = dict[str, Any]


class _Result(Object):
    """A dict that remembers what it was routed for. A copy of it does not."""

    __slots__ = ("routing",)
    routing: _native.Routing

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def compile_decision_policy(policy: object) -> Object:
    """Checks a policy, and fills in its defaults."""
    compiled: Object = json.loads(_native.compile(policy))
    return compiled


def normalize_systemone(
    *,
    provider: str,
    request: object = None,
    response: object = None,
    request_bytes: Body | None = None,
    response_bytes: Body | None = None,
    received_at: str | None = None,
) -> list[Object]:
    """One record for each question. Give each body's bytes, its parsed value, or both."""
    bodies = (request_bytes, request), (response_bytes, response)
    return _list(_native.normalize("systemone", provider, *bodies, received_at))


def normalize_decisions(
    *,
    provider: str = "openai",
    request: object = None,
    response: object = None,
    request_bytes: Body | None = None,
    response_bytes: Body | None = None,
    received_at: str | None = None,
) -> list[Object]:
    """`normalize_systemone`, for OpenAI's shape."""
    bodies = (request_bytes, request), (response_bytes, response)
    return _list(_native.normalize("decisions", provider, *bodies, received_at))


def route(
    policy: Object, question_id: str, records: Sequence[Object], now: float | None = None
) -> Object:
    """Judges a question's records at `now`, in milliseconds since 1970.

    The last two functions take this very result, for this question: not a copy, or an edited one.
    """
    text, routing = _native.route(policy, question_id, _about(question_id, records), now)
    result = _Result(json.loads(text))
    result.routing = routing
    return result


def decision_receipt(
    *,
    policy: Object,
    question_id: str,
    records: Sequence[Object],
    result: Object,
    prev_receipt_digest: str | None = None,
) -> Object:
    """Binds a result to its decision and its records."""
    records, routed = _about(question_id, records), _routing(result)
    text = _native.receipt(policy, question_id, records, result, routed, prev_receipt_digest)
    receipt: Object = json.loads(text)
    return receipt


def check_action(policy: Object, question_id: str, result: Object, operation: str) -> list[Object]:
    """What the result has against `operation`. An empty list is no objection."""
    return _list(_native.check_action(policy, question_id, result, _routing(result), operation))


def _about(question_id: str, records: Sequence[Object]) -> Sequence[Object]:
    """Less the records of other questions, which would be written and read only to be passed over."""
    if not isinstance(records, list):
        return records
    return [
        record
        for record in records
        if not isinstance(record, dict) or record.get("question_id", question_id) == question_id
    ]


def _routing(result: Object) -> _native.Routing | None:
    return result.routing if isinstance(result, _Result) else None


def _list(text: str) -> list[Object]:
    items: list[Object] = json.loads(text)
    return items

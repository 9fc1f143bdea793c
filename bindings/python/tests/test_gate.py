"""Verdicts, asking, and the values that Python could slip in."""

import asyncio
import json
import pickle
import subprocess
import threading
from collections import OrderedDict
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pytest
from curbi_gate import Exchange, Gate, InputError, PolicyError, Request, lint, lint_async
from support import CURBI, NOW, QUESTION, REFUND, Model, action, bodies, policy

gate = Gate(policy())


def test_a_permit_is_true_and_a_hold_is_false() -> None:
    permit, hold = gate.authorize(**action()), gate.authorize(**action(yes=0.8))
    assert permit and permit.permitted and permit.next == "proceed"
    assert (permit.fresh_until, permit.entry) == (NOW + timedelta(minutes=5), None)
    assert not hold and not hold.permitted
    assert (hold.next, hold.reasons) == ("ask_person", ["below_threshold"])
    assert str(hold) == "true at 0.8, needs 0.92: ask a person"
    assert pickle.loads(pickle.dumps(hold)).to_dict() == hold.to_dict()


@pytest.mark.parametrize(
    ("time", "text"),
    [
        (NOW, "2027-01-02T09:30:00Z"),
        (NOW.replace(microsecond=120000), "2027-01-02T09:30:00.12Z"),
        (NOW.astimezone(timezone(timedelta(hours=-3, minutes=-30))), "2027-01-02T06:00:00-03:30"),
        (NOW.astimezone(ZoneInfo("Europe/Paris")), "2027-01-02T10:30:00+01:00"),
        ("2027-01-02T09:30:00.000Z", "2027-01-02T09:30:00.000Z"),
    ],
)
def test_a_verdict_is_the_commands_reply(time: datetime | str, text: str, tmp_path: Path) -> None:
    request, response = bodies()
    exchange = {"request": request, "response": response, "provider": "compatible:own"}
    line = action() | {"now": NOW.isoformat(), "exchanges": [exchange | {"received_at": text}]}
    (tmp_path / "policy.json").write_text(json.dumps(policy()))
    command = [str(CURBI), "check", "--policy", "policy.json", "--stream"]
    reply = subprocess.check_output(command, input=json.dumps(line), text=True, cwd=tmp_path)

    given = Exchange("compatible:own", request.encode(), bytearray(response.encode()), time)
    verdict = gate.authorize(**action(exchanges=[given]))
    assert verdict and verdict.to_dict() == json.loads(reply)


def test_a_permit_is_bound_to_its_action_and_its_time() -> None:
    late = NOW + timedelta(minutes=6)
    for other in [action(subject="B-2"), action(arguments={"cents": 2500}), action(now=late)]:
        assert gate.authorize(**other).next == "ask_again"


def test_numbers_keep_every_digit() -> None:
    assert gate.authorize(**action(2**70 + 1))
    assert not gate.authorize(**action(2**70 + 1, subject=2**70))
    model = Model()
    arguments = OrderedDict[str, Any](cents=Decimal("24.990000000000000001"), id=(2**70 + 1,))
    assert gate.decide(REFUND, "A-1", arguments=arguments, ask=model)
    assert b'"cents":24.990000000000000001,"id":[1180591620717411303425]' in model.requests[0].body


CYCLE: list[object] = []
CYCLE += [CYCLE, CYCLE]


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"now": NOW.replace(tzinfo=None)}, "now is a naive datetime"),
        ({"now": 1798882200}, "now must be a datetime, not int"),
        ({"subject": None}, "subject must be a str or an int, not NoneType"),
        ({"subject": True}, "subject must be a str or an int, not bool"),
        ({"subject": "A-\ud800"}, "subject has a lone surrogate"),
        ({"subject": " "}, "the subject is blank"),
        ({"operation": "billing.refnud"}, "did you mean"),
        ({"exchanges": [{}]}, "exchanges must be a list of Exchange"),
        ({"arguments": {"cents": float("nan")}}, 'arguments["cents"] is not a finite number'),
        ({"arguments": {"cents": float("inf")}}, "is not a finite number"),
        ({"arguments": {"cents": Decimal("NaN")}}, "is not a finite number"),
        ({"arguments": {"cents": True}}, "must give it as a number"),
        ({"arguments": {"cents": "2499"}}, "must give it as a number"),
        ({"arguments": {"to": [{1: 2}]}}, 'arguments["to"][0] has a key of type int'),
        ({"arguments": {"to": {"a"}}}, "is of type set, which is not plain data"),
        ({"arguments": {"to": "\udc00"}}, "has a lone surrogate"),
        ({"arguments": {"to": CYCLE}}, "nested deeper than 128"),
    ],
)
def test_a_slip_is_an_error(slip: dict[str, Any], message: str) -> None:
    with pytest.raises(InputError) as raised:
        gate.authorize(**action() | slip)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    "slip",
    [
        {"received_at": NOW.replace(tzinfo=None)},
        {"received_at": "2027-01-02T09:30:00"},
        {"response": {"answers": {}}},
        {"request": '"\ud800"'},
    ],
)
def test_a_slip_in_an_exchange_is_an_error(slip: dict[str, Any]) -> None:
    given: dict[str, Any] = {"provider": "x", "request": "", "response": "", "received_at": NOW}
    with pytest.raises(InputError, match=next(iter(slip))):
        Exchange(**given | slip)


def decide(ask: Any, **more: Any) -> Any:
    return gate.decide(REFUND, "A-1", arguments={"cents": 1}, ask=ask, **more)


def test_the_model_reads_the_state_with_the_action() -> None:
    model = Model()
    assert decide(model, state={"message": "Cracked"})
    [request] = model.requests
    assert (request.provider, request.model) == ("compatible:own", "own-1")
    assert request.state == {"order_id": "A-1", "cents": 1, "message": "Cracked"}
    assert "Cracked" not in repr(request)
    with pytest.raises(InputError, match="another cents"):
        decide(model, state={"cents": 2})


def test_a_failed_call_is_made_again_and_then_held() -> None:
    failures = [TimeoutError()] * 2

    def flaky(request: Request) -> str:
        if failures:
            raise failures.pop()
        return Model()(request)

    assert decide(flaky)
    failures += [TimeoutError("no reply")] * 4
    verdict = decide(flaky)
    assert (verdict.next, len(failures)) == ("ask_again", 1)
    assert "TimeoutError: no reply" in verdict.explanation


def test_an_interruption_or_a_mistake_in_ask_is_no_outage() -> None:
    def interrupted(_: Request) -> str:
        raise KeyboardInterrupt

    async def awaited(_: Request) -> str:
        return ""

    with pytest.raises(KeyboardInterrupt):
        decide(interrupted)
    for ask, message in [
        (awaited, "use decide_async"),
        (lambda _: {}, "must be the raw body"),
        ({"openai": Model()}, "no function that posts to compatible:own"),
        (Model(float("nan")), "not a finite number"),
    ]:
        with pytest.raises(InputError, match=message):
            decide(ask)


def test_a_question_that_varies_is_worded_by_the_host() -> None:
    varying, model = Gate(policy() | {"questions": {"covered": "varies"}}), Model()
    given: dict[str, Any] = {"arguments": {"cents": 1}, "ask": model}
    assert varying.decide(REFUND, "A-1", questions={"covered": QUESTION}, **given)
    assert json.loads(model.requests[0].body)["questions"] == {"covered": QUESTION}
    with pytest.raises(InputError, match="supply it for this case"):
        varying.decide(REFUND, "A-1", **given)


def test_an_ask_that_blocks_is_kept_off_the_event_loop() -> None:
    def blocking(request: Request) -> str:
        assert threading.current_thread() is not threading.main_thread()
        return Model()(request)

    async def awaited(request: Request) -> str:
        return Model()(request)

    asks: list[Any] = [blocking, awaited, lambda request: awaited(request)]
    for ask in asks:
        assert asyncio.run(gate.decide_async(REFUND, "A-1", arguments={"cents": 1}, ask=ask))


def test_a_verdict_that_was_not_awaited_is_never_true() -> None:
    for unawaited in [gate.authorize_async(**action()), gate.decide_async(REFUND, 1, ask=Model())]:
        with pytest.raises(InputError, match="await it"):
            bool(unawaited)
        unawaited.close()


def test_lint_finds_what_keeps_a_gate_from_loading(tmp_path: Path) -> None:
    unguarded: dict[str, Any] = policy() | {"gate": {}}
    assert lint(unguarded)[0].severity == "error"
    assert asyncio.run(lint_async(unguarded)) == lint(unguarded)
    with pytest.raises(PolicyError) as raised:
        Gate(unguarded)
    assert lint(unguarded)[0].message in str(raised.value)
    with pytest.raises(PolicyError, match=r"missing\.yaml"):
        Gate.from_file(tmp_path / "missing.yaml")

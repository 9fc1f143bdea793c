"""A hurried host, against the guard."""

import asyncio
import inspect
import pickle
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import pytest
from curbi_gate import Gate, Held, InputError, Request
from support import REFUND, Model, policy

gate = Gate(policy())


def guard(ask: Any, **more: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return gate.guard(REFUND, subject="order_id", ask=ask, **more)


def refund(order_id: str, cents: int = 90000, *, to: object = "card") -> tuple[object, ...]:
    """Refunds an order."""
    return order_id, cents, to


def test_it_runs_only_on_a_permit_and_keeps_the_signature() -> None:
    guarded = guard(Model())(refund)
    assert guarded("A-1", 5) == ("A-1", 5, "card")
    assert (inspect.signature(guarded), guarded.__doc__) == (
        inspect.signature(refund),
        refund.__doc__,
    )
    with pytest.raises(Held) as raised:
        guard(Model(0.8))(refund)("A-1", 5)
    explained = "billing.refund was not done: true at 0.8, needs 0.92: ask a person"
    assert str(pickle.loads(pickle.dumps(raised.value))) == explained
    assert guard(Model(0.8), on_hold=str)(refund)("A-1", 5) == explained


def test_defaults_and_keyword_only_arguments_are_checked() -> None:
    model = Model()
    with pytest.raises(Held) as raised:
        guard(model)(refund)("A-1")
    assert raised.value.verdict.reasons == ["over_limit"]
    assert model.requests[0].state == {"order_id": "A-1", "cents": 90000, "to": "card"}


def test_gathered_arguments_are_checked() -> None:
    model = Model()

    @guard(model)
    def gathering(order_id: str, /, *items: str, **rest: int) -> object:
        return items, rest

    assert gathering("A-1", "lid", cents=5) == (("lid",), {"cents": 5})
    assert model.requests[0].state == {"order_id": "A-1", "items": ["lid"], "cents": 5}
    with pytest.raises(Held):
        gathering("A-1", cents=90000)
    for twice in ["order_id", "items"]:
        with pytest.raises(InputError, match=f"two arguments are named {twice}"):
            gathering("A-1", cents=5, **{twice: 1})


def test_the_function_gets_the_values_that_were_checked() -> None:
    accounts = [{"iban": "ours"}]

    async def meddling(request: Request) -> str:
        accounts[0]["iban"] = "theirs"
        return Model()(request)

    async def state(to: list[object]) -> dict[str, object]:
        to.clear()
        return {}

    @guard(meddling, state=state)
    async def pay(order_id: str, cents: int, to: list[object]) -> object:
        return to

    assert inspect.iscoroutinefunction(pay)
    assert asyncio.run(pay("A-1", 5, accounts)) == [{"iban": "ours"}]


def test_what_is_not_plain_data_must_be_skipped() -> None:
    model, session = Model(), object()
    with pytest.raises(InputError, match=r"to is of type object.*name to in skip"):
        guard(model)(refund)("A-1", 5, to=session)
    assert not model.requests
    assert guard(model, skip=["to"])(refund)("A-1", 5, to=session)[2] is session
    assert "to" not in model.requests[0].state
    with pytest.raises(InputError, match="must give it as a number"):
        guard(model, skip=["cents"])(refund)("A-1", 5)


def test_a_method_is_guarded_like_a_function() -> None:
    class Shop:
        message = "Cracked"

        @guard(model := Model(), skip=["self"], state=lambda self: {"message": self.message})
        def refund(self, order_id: int, cents: int) -> object:
            return self

    shop = Shop()
    assert shop.refund(7, 5) is shop
    assert Shop.model.requests[0].state == {"order_id": "7", "cents": 5, "message": "Cracked"}


@pytest.mark.parametrize(
    "state",
    [
        lambda cents: {"twice": 2 * cents},
        lambda cents, order_id: {"twice": 2 * cents},
        lambda order, amount: {"twice": 2 * amount},
        lambda order, amount=0: {"twice": 2 * amount},
        lambda **given: {"twice": 2 * given["cents"]},
        lambda *given, **_: {"twice": 2 * given[1]},
    ],
)
def test_a_callback_takes_the_arguments_as_it_likes(state: Any) -> None:
    model = Model()
    guard(model, state=state)(lambda order_id, cents: None)("A-1", cents=5)
    assert model.requests[0].state["twice"] == 10


def test_the_operation_and_the_subject_may_depend_on_the_call() -> None:
    model = Model()
    decorate = gate.guard(lambda kind: f"billing.{kind}", subject=lambda n: f"A-{n}", ask=model)
    assert decorate(lambda kind, n, cents: "paid")("refund", 1, 5) == "paid"
    assert model.requests[0].state["order_id"] == "A-1"


def test_a_decorator_between_does_not_hide_the_arguments() -> None:
    @wraps(refund)
    def retried(*args: Any, **kwargs: Any) -> object:
        return refund(*args, **kwargs)

    with pytest.raises(Held):
        guard(Model())(retried)("A-1")


def test_a_mistake_in_the_decorator_is_found_at_once() -> None:
    def lazy(order_id: str) -> Iterator[str]:
        yield order_id

    with pytest.raises(InputError, match="the policy has billing"):
        gate.guard("refund", subject="order_id", ask=Model())
    with pytest.raises(InputError, match="no parameter order:"):
        gate.guard(REFUND, subject="order", ask=Model())(refund)
    with pytest.raises(InputError, match="no parameter db"):
        guard(Model(), skip=["db"])(refund)
    with pytest.raises(InputError, match="generator"):
        guard(Model())(lazy)

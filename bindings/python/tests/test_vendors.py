"""The vendors' own SDKs as the `ask`."""

import asyncio
import json
from decimal import Decimal
from typing import Any

import pytest
from conftest import Vendor
from curbi_gate import Gate, InputError, Request, Verdict, openai, typesafe
from openai import AsyncOpenAI, OpenAI
from support import REFUND, policy
from typesafe_sdk import AsyncTypeSafeClient, TypeSafeClient

STATE = {"message": "The café's kettle came cracked. " * 50}
CLIENTS = [
    ("typesafe", typesafe, TypeSafeClient),
    ("typesafe", typesafe, AsyncTypeSafeClient),
    ("openai", openai, OpenAI),
    ("openai", openai, AsyncOpenAI),
]


def decide(gate: Gate, ask: Any, cents: object = 24.99) -> Verdict:
    arguments = {"cents": cents}
    return asyncio.run(gate.decide_async(REFUND, "A-1", arguments=arguments, state=STATE, ask=ask))


@pytest.mark.parametrize(("provider", "through", "client"), CLIENTS)
def test_the_gates_request_is_sent_and_the_raw_response_kept(
    vendor: Vendor, provider: str, through: Any, client: Any
) -> None:
    post, calls = through(client()), []

    async def ask(request: Request) -> Any:
        posted = post(request)
        calls.append((request.body, posted if isinstance(posted, bytes) else await posted))
        return calls[-1][1]

    assert decide(Gate(policy(provider, "model-1")), ask)
    [(request, response)] = calls
    assert len(request) > 1024
    assert (vendor.requests, vendor.responses) == ([json.loads(request)], [response])
    assert vendor.encodings == ["zstd" if provider == "typesafe" else None]


@pytest.mark.parametrize(("provider", "through", "client"), CLIENTS)
def test_a_vendors_error_is_a_hold_in_its_words(
    vendor: Vendor, provider: str, through: Any, client: Any
) -> None:
    vendor.is_down = True
    verdict = decide(Gate(policy(provider, "model-1")), through(client()))
    assert (verdict.next, len(vendor.requests)) == ("ask_again", 3)
    assert "No credit" in verdict.explanation


def test_each_vendor_gets_only_its_own_requests(vendor: Vendor) -> None:
    pins = [{"provider": "typesafe", "model": "jev-1"}, {"provider": "openai", "model": "gpt-6"}]
    consensus = {"models": ["jev-1", "gpt-6"], "require": "all", "max_divergence": 0.1}
    gate = Gate(policy(pin=pins, consensus=consensus, below="escalate"))
    assert decide(gate, {"typesafe": typesafe(TypeSafeClient()), "openai": openai(OpenAI())})
    with pytest.raises(InputError, match="the policy asks openai"):
        decide(gate, typesafe(TypeSafeClient()))
    assert [request["model"] for request in vendor.requests] == ["jev-1", "gpt-6", "jev-1"]


def test_a_number_that_the_sdk_would_round_is_not_sent(vendor: Vendor) -> None:
    gate, ask = Gate(policy("typesafe", "jev-1")), typesafe(TypeSafeClient())
    with pytest.raises(InputError, match="so many digits"):
        decide(gate, ask, Decimal("0.1000000000000000001"))
    assert not vendor.requests

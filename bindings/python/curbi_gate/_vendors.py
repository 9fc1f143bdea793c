"""`ask` through the vendors' own SDKs, which this package does not depend on."""

import json
from collections.abc import Callable
from typing import Any

from ._asking import Body, Post, is_async
from ._errors import InputError
from ._native import Request
from ._values import exact_number


def typesafe(client: Any, *, provider: str = "typesafe") -> Post:
    """Asks through a `TypeSafeClient` or an `AsyncTypeSafeClient`.

    `provider` is the label that the policy pins, if the client points at another server.
    """
    return _through(client.system_one, provider, lambda result: result.raw_http_response.content)


def openai(client: Any, *, provider: str = "openai") -> Post:
    """Asks through an `OpenAI` or an `AsyncOpenAI` client.

    `provider` is the label that the policy pins, if the client points at another server.
    """
    return _through(client.decisions.with_raw_response.create, provider, lambda raw: raw.content)


def _through(call: Callable[..., Any], provider: str, body_of: Callable[[Any], Body]) -> Post:
    def send(request: Request) -> Any:
        if request.provider != provider:
            raise InputError(
                f"the policy asks {request.provider}, and this client is for {provider}; "
                "give ask a dict, with a function for each provider"
            )
        return call(**json.loads(request.body, parse_float=_exact_float))

    async def post_async(request: Request) -> Body:
        return body_of(await send(request))

    def post(request: Request) -> Body:
        return body_of(send(request))

    return post_async if is_async(call) else post


def _exact_float(text: str) -> float:
    """The SDK writes the body anew, and the model must read the number that the gate judges."""
    number = exact_number(text)
    if not isinstance(number, float):
        raise InputError("the SDK cannot send a number with so many digits; pass it as a str")
    return number

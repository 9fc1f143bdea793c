"""Makes the calls that the gate wants, through the host's `ask`."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping

from . import _native
from ._errors import CurbiError, InputError
from ._native import Request

Body = bytes | bytearray | str
"""A request or a response, as it crossed the wire."""

Post = Callable[[Request], Body | Awaitable[Body]]

Ask = Post | Mapping[str, Post]
"""A function that posts a request and returns the response's body, or one for each provider."""


def ask_all(asking: _native.Asking, ask: Ask) -> _native.Judged:
    while request := asking.request():
        post = _for_provider(ask, request.provider)
        try:
            response = settled(post(request), "ask")
        except CurbiError:
            raise
        except Exception as error:  # noqa: BLE001 - any failed call is for the gate to judge
            asking.add_failure(_described(error))
        else:
            asking.add_response(response)
    return asking.finish()


async def ask_all_async(asking: _native.Asking, ask: Ask) -> _native.Judged:
    while request := asking.request():
        post = _for_provider(ask, request.provider)
        try:
            posted = post(request) if is_async(post) else await asyncio.to_thread(post, request)
            response = await posted if inspect.isawaitable(posted) else posted
        except CurbiError:
            raise
        except Exception as error:  # noqa: BLE001 - any failed call is for the gate to judge
            asking.add_failure(_described(error))
        else:
            asking.add_response(response)
    return asking.finish()


def is_async(function: Callable[..., object]) -> bool:
    return any(map(inspect.iscoroutinefunction, [function, type(function).__call__]))


def settled(value: object, name: str) -> object:
    """What a callback gave to a blocking call, which has no way to await it."""
    if inspect.isawaitable(value):
        if inspect.iscoroutine(value):
            value.close()
        raise InputError(f"{name} is async, so use decide_async, or guard an async function")
    return value


def _for_provider(ask: Ask, provider: str) -> Post:
    post = ask.get(provider) if isinstance(ask, Mapping) else ask
    if not callable(post):
        raise InputError(f"ask has no function that posts to {provider}")
    return post


def _described(error: Exception) -> str:
    return ": ".join(filter(None, [type(error).__name__, str(error)]))

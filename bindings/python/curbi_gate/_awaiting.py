"""What the async forms share."""

import asyncio
from collections.abc import Callable, Coroutine, Generator
from functools import partial, wraps
from typing import Any, NoReturn, ParamSpec, TypeVar

from . import _native
from ._errors import InputError
from ._verdict import Report

P = ParamSpec("P")
T = TypeVar("T")


class Unawaited(Coroutine[Any, Any, T]):
    """A coroutine with no truth value. An ordinary one is true, and so would read as a permit."""

    __slots__ = ("_inner",)

    def __init__(self, inner: Coroutine[Any, Any, T]) -> None:
        self._inner = inner

    def __bool__(self) -> NoReturn:
        raise InputError("this is no verdict yet: await it")

    def __await__(self) -> Generator[Any, None, T]:
        return self._inner.__await__()

    def send(self, value: Any) -> Any:
        return self._inner.send(value)

    def throw(self, *error: Any) -> Any:
        return self._inner.throw(*error)

    def close(self) -> None:
        self._inner.close()


def never_true(
    function: Callable[P, Coroutine[Any, Any, T]],
) -> Callable[P, Coroutine[Any, Any, T]]:
    @wraps(function)
    def start(*args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, T]:
        return Unawaited(function(*args, **kwargs))

    return start


Batch = dict[_native.Judged, asyncio.Future[Report]]


class Waiting:
    """Waits for one log on a thread, once for all the verdicts from a turn of an event loop."""

    def __init__(self) -> None:
        self._batches: dict[asyncio.AbstractEventLoop, Batch] = {}

    def until_logged(self, judged: _native.Judged) -> asyncio.Future[Report]:
        loop = asyncio.get_running_loop()
        batch = self._batches.setdefault(loop, {})
        if not batch:
            loop.call_soon(self._wait, loop)
        batch[judged] = loop.create_future()
        return batch[judged]

    def _wait(self, loop: asyncio.AbstractEventLoop) -> None:
        batch = self._batches.pop(loop)
        try:
            waited = loop.run_in_executor(None, _native.wait_for_all, list(batch))
        except RuntimeError as shutting_down:
            waited = loop.create_future()
            waited.set_exception(shutting_down)
        waited.add_done_callback(partial(_hand_out, batch))


def _hand_out(batch: Batch, waited: asyncio.Future[list[Report | Exception]]) -> None:
    for index, future in enumerate(batch.values()):
        if future.done() or waited.cancelled():
            future.cancel()
        elif isinstance(outcome := waited.exception() or waited.result()[index], BaseException):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)

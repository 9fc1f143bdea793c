"""The gate."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from enum import Enum
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

from . import _native
from ._asking import Ask, ask_all, ask_all_async
from ._awaiting import Waiting, never_true
from ._errors import InputError, LogError
from ._guard import Guard
from ._log import Log
from ._native import Exchange
from ._verdict import Verdict

F = TypeVar("F", bound=Callable[..., Any])


class _Absent(Enum):
    """No `log` was passed. `None`, as from a variable that is not set, must not mean that."""

    LOG = "no log"


class Gate:
    """Decides whether an action may go ahead, under one policy. Load it once, and share it.

    With a `log`, a path or a `postgres://` URL, each verdict is stored before it is returned, and
    an action is permitted only once.
    """

    def __init__(
        self,
        policy: dict[str, Any] | PathLike[str],
        *,
        log: str | PathLike[str] | Log | _Absent = _Absent.LOG,
    ) -> None:
        self._log: Log | None = None
        if log is not _Absent.LOG:
            self._log = log if isinstance(log, Log) else Log(log, create=True)
        self._native = _native.Gate(policy, self._log._native if self._log else None)
        self._waiting = Waiting()

    @classmethod
    def from_file(
        cls, path: str | PathLike[str], *, log: str | PathLike[str] | Log | _Absent = _Absent.LOG
    ) -> "Gate":
        """Loads a policy in JSON or YAML."""
        return cls(Path(path), log=log)

    @property
    def log(self) -> Log:
        """Its log, for reviews, draws and labels."""
        if self._log is None:
            raise LogError("this gate has no log; name one with log=")
        return self._log

    @property
    def operations(self) -> list[str]:
        """The operations that it can authorize."""
        return self._native.operations()

    def authorize(
        self,
        operation: str,
        subject: str | int,
        exchanges: Sequence[Exchange],
        *,
        arguments: dict[str, Any] | None = None,
        now: datetime | None = None,
    ) -> Verdict:
        """Judges an action by calls that you have made yourself.

        `arguments` is everything that the deed uses besides its subject. Whatever is wrong with an
        exchange gives a hold, not an error.
        """
        return Verdict(self._native.authorize(operation, subject, arguments, exchanges, now).wait())

    @never_true
    async def authorize_async(
        self,
        operation: str,
        subject: str | int,
        exchanges: Sequence[Exchange],
        *,
        arguments: dict[str, Any] | None = None,
        now: datetime | None = None,
    ) -> Verdict:
        """`authorize`, without blocking the event loop on the log."""
        judged = self._native.authorize(operation, subject, arguments, exchanges, now)
        return await self._logged(judged)

    def decide(
        self,
        operation: str,
        subject: str | int,
        *,
        ask: Ask,
        state: dict[str, Any] | None = None,
        arguments: dict[str, Any] | None = None,
        questions: dict[str, Any] | None = None,
        now: datetime | None = None,
    ) -> Verdict:
        """Asks the pinned models about an action, and judges it by their answers.

        The models read `state`, with the subject and the arguments added. `questions` words those
        that the policy says vary. A call that raises is made again, three times in all, and then
        gives a hold.
        """
        asking = self._native.consult(operation, subject, arguments, state, questions, now)
        return Verdict(ask_all(asking, ask).wait())

    @never_true
    async def decide_async(
        self,
        operation: str,
        subject: str | int,
        *,
        ask: Ask,
        state: dict[str, Any] | None = None,
        arguments: dict[str, Any] | None = None,
        questions: dict[str, Any] | None = None,
        now: datetime | None = None,
    ) -> Verdict:
        """`decide`, without blocking the event loop. An `ask` that blocks runs on another thread."""
        asking = self._native.consult(operation, subject, arguments, state, questions, now)
        return await self._logged(await ask_all_async(asking, ask))

    def guard(
        self,
        operation: str | Callable[..., str],
        *,
        subject: str | Callable[..., str | int],
        ask: Ask,
        state: Callable[..., Any] | None = None,
        questions: Callable[..., Any] | None = None,
        skip: Collection[str] = (),
        on_hold: Callable[..., Any] | None = None,
    ) -> Callable[[F], F]:
        """A decorator for a function that is to run only on a permit, and otherwise raise `Held`.

        `subject` names a parameter. The call's other arguments, defaults included, are the action's,
        but for those in `skip` and an agent framework's context.

        `state` and `questions`, and `operation` and `subject` too, may be functions that take any of
        the call's arguments by name. With `on_hold`, a held call returns `on_hold(held)` instead of
        raising: `on_hold=str` tells an agent why.
        """
        if isinstance(operation, str) and operation not in self.operations:
            known = ", ".join(self.operations)
            raise InputError(f'no decision guards operation "{operation}"; the policy has {known}')
        parts = {"operation": operation, "subject": subject, "state": state, "questions": questions}

        def decorate(function: F) -> F:
            return cast(F, Guard(self, function, parts, ask, skip, on_hold).wrapper())

        return decorate

    async def _logged(self, judged: _native.Judged) -> Verdict:
        return Verdict(await self._waiting.until_logged(judged) if self._log else judged.wait())

"""The log's reviews, draws and labels."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass, fields
from datetime import datetime
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import _native
from ._awaiting import never_true
from ._values import from_rfc3339, parse_exactly
from ._verdict import Verdict

P = ParamSpec("P")
T = TypeVar("T")
Row = TypeVar("Row", "PendingHold", "Drawn")

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_native.before_fork,
        after_in_parent=_native.after_fork,
        after_in_child=_native.after_fork,
    )


@dataclass(frozen=True)
class PendingHold:
    """A hold that awaits a person. `arguments` has only those that the policy discloses.

    `earlier_permit` is the entry under which the same thing was permitted, and so may have been done.
    """

    entry: int
    operation: str
    subject: str
    arguments: dict[str, Any]
    now: datetime
    reasons: list[str]
    explanation: str
    earlier_permit: int | None
    earlier_rejection: int | None


@dataclass(frozen=True)
class Drawn:
    """A verdict to label. It leaves out the model's answer, which would sway whoever labels."""

    entry: int
    question: str
    subject: str
    now: datetime


def _rows(kind: type[Row], text: str) -> list[Row]:
    rows = (row | {"now": from_rfc3339(row["now"])} for row in parse_exactly(text))
    return [kind(*(row[field.name] for field in fields(kind))) for row in rows]


def _on_a_thread(
    method: Callable[Concatenate["Log", P], T],
) -> Callable[Concatenate["Log", P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(log: "Log", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(method, log, *args, **kwargs)

    return never_true(call)


class Log:
    """A log of verdicts. `Gate.log` is a gate's own, and `Log(location)` opens one that exists.

    A location is a path or a `postgres://` URL.
    """

    def __init__(self, location: str | os.PathLike[str], *, create: bool = False) -> None:
        self._native = _native.Log(location, create)

    def pending(self, *, limit: int | None = None) -> list[PendingHold]:
        """The `ask_person` holds that have no review, oldest first."""
        return _rows(PendingHold, self._native.pending(limit))

    def approve(
        self,
        entry: int,
        operation: str,
        subject: str | int,
        *,
        arguments: dict[str, Any] | None = None,
        by: str,
        note: str | None = None,
        labels: dict[str, str] | None = None,
    ) -> Verdict:
        """Records that a person approves the hold at `entry`, and returns the one permit for it.

        Name the action that you are about to carry out. It raises `ReviewRefused` if that is not
        the one that was held, or the hold has a review, or the same thing has been decided since.
        """
        reviewer = (by, note, labels)
        return Verdict(self._native.approve(entry, operation, subject, arguments, reviewer))

    def reject(
        self, entry: int, *, by: str, note: str | None = None, labels: dict[str, str] | None = None
    ) -> None:
        """Records that a person rejects the hold. From then on only a person can permit the same."""
        self._native.reject(entry, (by, note, labels))

    def draw(self, question: str, size: int, *, since: datetime | None = None) -> list[Drawn]:
        """Records a random sample to be labelled: by default, of the verdicts since the last one."""
        return _rows(Drawn, self._native.draw(question, size, since))

    def label(self, labels: Iterable[tuple[int, str, str]]) -> None:
        """Stores each `(entry, question, right option)`: all of them, or none."""
        self._native.label(list(labels))

    pending_async = _on_a_thread(pending)
    approve_async = _on_a_thread(approve)
    reject_async = _on_a_thread(reject)
    draw_async = _on_a_thread(draw)
    label_async = _on_a_thread(label)

"""What a gate found."""

import json
from datetime import datetime
from typing import Any, Literal, final

from ._values import from_millis

Next = Literal["proceed", "ask_again", "refuse", "ask_person", "ask_model"]
Report = tuple[Next, list[str], float, str]
"""From the native module: `next`, the reasons, `fresh_until` and the reply's JSON."""


@final
class Verdict:
    """A permit, which is true, or a hold, which is false. `str` explains it."""

    __slots__ = ("_fresh_until", "_next", "_reasons", "_reply")

    def __init__(self, report: Report) -> None:
        self._next, self._reasons, self._fresh_until, self._reply = report

    @property
    def permitted(self) -> bool:
        """Whether the action may go ahead."""
        return self._next == "proceed"

    @property
    def next(self) -> Next:
        """What to do now."""
        return self._next

    @property
    def reasons(self) -> list[str]:
        """Why it was held, such as `below_threshold`."""
        return self._reasons.copy()

    @property
    def fresh_until(self) -> datetime:
        """The last moment at which its answers are fresh. Act before then, or ask again."""
        return from_millis(self._fresh_until)

    @property
    def operation(self) -> str:
        return str(self.to_dict()["operation"])

    @property
    def subject(self) -> str:
        return str(self.to_dict()["subject"])

    @property
    def explanation(self) -> str:
        """One sentence with the numbers. Its wording may change."""
        return str(self.to_dict()["explanation"])

    @property
    def entry(self) -> int | None:
        """Its number in the log, by which a hold is reviewed."""
        entry: int | None = self.to_dict()["entry"]
        return entry

    def to_dict(self) -> dict[str, Any]:
        """All of it, receipts included, as `curbi check --json` prints it."""
        reply: dict[str, Any] = json.loads(self._reply)
        return reply

    def __bool__(self) -> bool:
        return self.permitted

    def __str__(self) -> str:
        return self.explanation

    def __repr__(self) -> str:
        return f"<Verdict on {self.operation}: {self.explanation}>"

"""The package's exceptions. The native module raises them by name."""

from ._verdict import Verdict


class CurbiError(Exception):
    """The base of them all. None is ever a permit."""


class PolicyError(CurbiError, ValueError):
    """The policy cannot be read or used. The message says how to mend it."""


class InputError(CurbiError, ValueError):
    """A value that cannot be judged as it is, such as an unknown operation or a naive datetime."""


class LogError(CurbiError):
    """The log cannot be read or written, so nothing is permitted."""


class ReviewRefused(CurbiError):
    """The hold cannot be reviewed so: it has a review already, say, or is for another action."""


class Held(CurbiError):
    """A guarded function did not run. The message explains it, to a person or an agent."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def __str__(self) -> str:
        verdict = self.verdict
        return f"{verdict.operation} was not done: {verdict.explanation}"

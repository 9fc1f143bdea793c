"""Decides whether an agent may act on a decision model's answer, and leaves a receipt.

Load a `Gate` from a policy, then put `Gate.guard` round each function that costs something.
"""

from ._asking import Ask, Body
from ._errors import CurbiError, Held, InputError, LogError, PolicyError, ReviewRefused
from ._gate import Gate
from ._lint import Lint, lint, lint_async
from ._log import Drawn, Log, PendingHold
from ._native import Exchange, Request
from ._vendors import openai, typesafe
from ._verdict import Next, Verdict

__all__ = [
    "Ask",
    "Body",
    "CurbiError",
    "Drawn",
    "Exchange",
    "Gate",
    "Held",
    "InputError",
    "Lint",
    "Log",
    "LogError",
    "Next",
    "PendingHold",
    "PolicyError",
    "Request",
    "ReviewRefused",
    "Verdict",
    "lint",
    "lint_async",
    "openai",
    "typesafe",
]

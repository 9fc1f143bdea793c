"""Mistakes in a policy."""

import asyncio
import json
from dataclasses import dataclass
from datetime import datetime
from os import PathLike
from typing import Any, Literal

from . import _native


@dataclass(frozen=True)
class Lint:
    """A mistake, and how to mend it. A gate does not load a policy that has an error."""

    severity: Literal["error", "warning"]
    message: str

    def __str__(self) -> str:
        return f"{self.severity}: {self.message}"


def lint(
    policy: dict[str, Any] | str | PathLike[str], *, now: datetime | None = None
) -> list[Lint]:
    """Finds the mistakes in a policy or its file, errors first. `now` dates its calibrations."""
    return [Lint(**found) for found in json.loads(_native.lint(policy, now))]


async def lint_async(
    policy: dict[str, Any] | str | PathLike[str], *, now: datetime | None = None
) -> list[Lint]:
    """`lint`, on another thread."""
    return await asyncio.to_thread(lint, policy, now=now)

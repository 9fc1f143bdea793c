"""The native module's times and numbers, as Python's."""

import json
import re
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_LATEST = datetime.max.replace(tzinfo=timezone.utc)


def from_millis(millis: float) -> datetime:
    return _EPOCH + min(timedelta(milliseconds=millis), _LATEST - _EPOCH)


def from_rfc3339(text: str) -> datetime:
    # Python 3.10 reads neither a Z nor any fraction but one of three or six digits.
    text = re.sub(r"\.\d+", lambda fraction: f"{fraction[0]:0<7.7}", text)
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def parse_exactly(text: str) -> Any:
    return json.loads(text, parse_float=exact_number)


def exact_number(text: str) -> float | Decimal:
    """A JSON number as a float, unless that would lose a digit."""
    number, exact = float(text), Decimal(text)
    return number if Decimal(repr(number)) == exact else exact

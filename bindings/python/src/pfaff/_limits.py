"""Bounds on what a model or a call may ask for."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping

from ._abi import lib, listed
from ._enums import Status
from ._errors import ArgumentError, failure, unknown

Limits = Mapping[str, float]

NUMBERS = {name: number for number, name in enumerate(listed(lib.limit_name))}
_LARGEST = 2 * sys.maxsize + 1


def checked(given: Limits | None) -> dict[str, int]:
    limits: dict[str, int] = {}
    for name, value in dict(given or {}).items():
        if name not in NUMBERS:
            raise unknown("limit", name, NUMBERS)
        if not hasattr(value, "__float__"):
            raise TypeError(f"the '{name}' limit takes a number, not {value!r}")
        if not value >= 0 or (value != math.inf and value % 1):
            raise ArgumentError(f"the '{name}' limit takes a whole number, not {value}")
        limits[name] = int(min(value, _LARGEST))
    return limits


def value_of(limits: Mapping[str, int], name: str) -> int:
    return limits[name] if name in limits else int(lib.context_limit(None, NUMBERS[name]))


def check_table(limits: Mapping[str, int], rows: float, columns: int, things: str) -> None:
    """Refuses an array that the package would make itself."""
    for name, count, what in ("rows", rows, things), ("memory", 8 * rows * columns, f"bytes for the {things}"):
        if count > (most := value_of(limits, name)):
            raise failure(Status.LIMIT, f"{count:.15g} {what} are past the '{name}' limit of {most}")

"""All combinations of some lists of values."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ._abi import Array
from ._errors import ArgumentError


def axis_of(name: str, values: ArrayLike) -> Array:
    """The values as one column."""
    array = np.atleast_1d(values)
    if array.dtype.kind not in "fiub" or array.ndim != 1 or not array.size:
        raise ArgumentError(f"'{name}' takes a list of numbers, such as numpy.linspace(0, 1, 11)")
    if not np.isfinite(array).all():
        raise ArgumentError(f"a value of '{name}' is not finite")
    return np.array(array, np.float64).reshape(-1, 1)


def cross(axes: Sequence[Array], first: int = 0, last: int | None = None) -> Array:
    """Some or all of the combinations of their rows, with the last axis changing fastest."""
    shape = [len(axis) for axis in axes]
    places = np.unravel_index(np.arange(first, math.prod(shape) if last is None else last), shape)
    return np.hstack([axis[place] for axis, place in zip(axes, places)])

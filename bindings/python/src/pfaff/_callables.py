"""Python callables as the library's callbacks."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import c_double, c_int, c_size_t, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._abi import Array, view
from ._enums import Quantity, Status
from ._errors import ArgumentError, OutOfDomain, spelled, unknown
from ._watch import CANCELLED, Watch, current

Names = dict[Quantity, tuple[str, ...]]

_ARRAYS = {
    "q": Quantity.POSITIONS,
    "v": Quantity.VELOCITIES,
    "states": Quantity.STATES,
    "parameters": Quantity.PARAMETERS,
    "inputs": Quantity.INPUTS,
}


class RawPoint(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("coordinates", c_size_t),
        ("t", c_double),
        *((name, c_void_p) for name in _ARRAYS),
    ]


ValuesCallback = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)
RowsCallback = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_void_p)


class Point:
    """Where a callable is evaluated. The arrays are its own, in the order of the model's statements.

    `point["l"]` reads a coordinate, a velocity, a state, a parameter or an input by name.
    """

    __slots__ = ("_places", "inputs", "parameters", "q", "states", "t", "v")
    t: float
    q: Array
    v: Array
    states: Array
    parameters: Array
    inputs: Array
    _places: dict[str, tuple[str, int]]

    def __getitem__(self, name: str) -> float:
        if name == "t":
            return self.t
        name = name if name in self._places else spelled(name)
        if name not in self._places:
            raise unknown("name", name, self._places)
        array, index = self._places[name]
        return float(getattr(self, array)[index])

    def __repr__(self) -> str:
        return f"Point(t={self.t}, q={self.q}, v={self.v})"


Function = Callable[[Point], ArrayLike]


class Layout:
    """The names in a point, which are known once the system is compiled."""

    def __init__(self) -> None:
        self.n = 0
        self._lengths: list[tuple[str, int]] = []
        self._places: dict[str, tuple[str, int]] = {}

    def learn(self, names: Names) -> None:
        self.n = len(names[Quantity.POSITIONS])
        for array, quantity in _ARRAYS.items():
            self._lengths.append((array, len(names[quantity])))
            self._places.update({name: (array, index) for index, name in enumerate(names[quantity])})

    def point(self, address: int) -> Point:
        raw, point = RawPoint.from_address(address), Point()
        point.t, point._places = raw.t, self._places
        for array, length in self._lengths:
            setattr(point, array, view(length and getattr(raw, array), length).copy())
        return point


def _shaped(role: str, value: object, *shapes: tuple[int, ...]) -> Array:
    """Axes of length 1 may be left out or added. Nothing is broadcast, since that would hide mistakes."""
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "fiub":
        raise ArgumentError(f"{role} returned {value!r}, and not an array of real numbers")
    for shape in shapes:
        if array.shape == shape or array.squeeze().shape == tuple(size for size in shape if size != 1):
            return array.reshape(shape)
    wanted = " or ".join(map(str, shapes))
    raise ArgumentError(f"{role} returned the shape {array.shape}, where {wanted} is needed")


def _callback(layout: Layout, function: Function, store: Callable[..., None]) -> Callable[..., int]:
    def callback(_user: object, address: int, *places: int) -> int:
        watch = current.watch or Watch()
        if watch.error is not None:
            return CANCELLED
        try:
            try:
                watch.is_in_callable = True  # so that Ctrl-C can break into a callable that hangs
                store(function(layout.point(address)), *places)
            finally:
                watch.is_in_callable = False
        except OutOfDomain:
            return Status.CALLBACK
        except BaseException as error:
            watch.is_in_callable = False
            watch.error = error
            return CANCELLED
        return 0

    return callback


def values_callback(layout: Layout, role: str, function: Function | None, *shape: int | None) -> Any:
    """In the shape, None stands for the number of coordinates."""

    def store(value: object, place: int) -> None:
        array = _shaped(role, value, tuple(layout.n if size is None else size for size in shape))
        view(place, array.size)[:] = array.ravel()

    return None if function is None else ValuesCallback(_callback(layout, function, store))


def rows_callback(layout: Layout, role: str, function: Function | None, rows: int) -> Any:
    def store(value: object, a: int, a0: int) -> None:
        n = layout.n
        array = _shaped(role, value, (rows, n), (rows, n + 1))
        view(a, rows * n)[:] = array[:, :n].ravel()
        if array.shape[1] > n:
            view(a0, rows)[:] = array[:, n]

    return None if function is None else RowsCallback(_callback(layout, function, store))

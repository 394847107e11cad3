"""The library's geometry of a system at its start, and the paths that come from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from ctypes import byref, c_double
from typing import Any

import numpy as np

from ._abi import GeometryHandle, PathHandle, decode, encode_all, lib, lines, listed
from ._case import Case
from ._enums import GeometryList, Trait
from ._errors import ArgumentError, warn
from ._result import Motion
from ._run import Run, positive, whole


class Path(Motion):
    """A loop, a gait or a steered path: `t`, the coordinates, and what follows from them.

    `length` is the time that it takes, which for a steered path is its length. `miss` is the most by which it
    misses its target, and `description` tells how it was found.
    """

    _FIELDS = (*Motion._FIELDS, "length", "miss", "description")

    length: float
    miss: float
    description: str

    @property
    def displacement(self) -> dict[str, float]:
        """How far each coordinate is at the end from where it began."""
        return {name: float(self[name][-1] - self[name][0]) for name in self._coordinates}

    def _heading(self) -> list[str]:
        miss = "" if np.isnan(self.miss) else f", and it arrives to within {self.miss:.1g}"
        return [
            *super()._heading(),
            *filter(None, [self.description]),
            f"Its length is {self.length:.9g}{miss}.",
        ]


class Geometry:
    def __init__(self, case: Case, run: Run | None = None) -> None:
        self.system, self.run = case.system, run or case.fresh()
        self.handle = self.run.make(GeometryHandle(), lib.geometry_create)

    def call(self, function: Any, *arguments: object) -> None:
        self.run.check(self.run.attempt(function, self.handle, *arguments), lib.geometry_message(self.handle))

    def trait(self, trait: Trait) -> float:
        value = c_double()
        self.call(lib.geometry_get, trait, byref(value))
        return value.value

    def names(self, which: GeometryList) -> tuple[str, ...]:
        self.trait(Trait[which.name])  # unlike a name, it tells of a failure
        return listed(lib.geometry_name, self.handle, which)

    def path(self, function: Any, *arguments: object, coordinates: Sequence[str] = ()) -> Path:
        handle = PathHandle()
        self.run.check(
            self.run.attempt(function, handle, self.handle, *arguments), lib.geometry_message(self.handle)
        )
        values = np.empty((lib.path_rows(handle), lib.path_columns(handle)))
        lib.path_get(handle, 0, len(values), values.ctypes.data, values.size)
        path = Path(listed(lib.path_name, handle), values)
        path._belong(self.system, self.run.parameters(), lines(lib.path_warnings(handle)))
        path._coordinates = tuple(coordinates) or path._coordinates
        path.length, path.miss = lib.path_length(handle), lib.path_miss(handle)
        path.description = decode(lib.path_description(handle))
        warn(path.warnings)
        return path


def steer(case: Case, to: Mapping[str, float], every: float | None, searches: int | None) -> Path:
    if not isinstance(to, Mapping) or not to:
        raise ArgumentError("say where to go, as in to={'x': 1, 'y': 0}")
    geometry, values = Geometry(case), np.array([float(value) for value in to.values()])
    geometry.call(lib.geometry_set_searches, whole("searches", searches))
    return geometry.path(
        lib.geometry_steer, encode_all(to), values.ctypes.data, len(to), positive("every", every)
    )

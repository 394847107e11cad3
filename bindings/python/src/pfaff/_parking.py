"""The shortest path of a car between two poses."""

from __future__ import annotations

import math
from ctypes import byref, c_double
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._abi import Array, PictureHandle, lib
from ._enums import PARKING_SEGMENTS, Gears, Status
from ._errors import ArgumentError, failure
from ._limits import Limits, check_table, checked
from ._picture import Picture, Pictured
from ._run import positive
from ._table import Table
from ._watch import Watch

INTERVALS = 200


class Parking(Table, Pictured):
    """A car's path, with the columns `t` (the distance driven), `x`, `y`, `heading`, `curvature` and `gear`.

    `length` is the whole distance, and `word` spells the manoeuvre, as in "L+ R- L-". `segments` has a row for
    each arc and line, with the pose at its end.
    """

    _FIELDS = (*Table._FIELDS, "length", "word", "radius", "segments", "_start", "_pairs", "_limits")

    length: float
    word: str
    radius: float
    segments: Table

    def __init__(
        self, start: Array, pairs: Array, length: float, radius: float, every: float, limits: dict[str, int]
    ) -> None:
        check_table(limits, 1 + (float(np.ceil(length / every)) if every else INTERVALS), 6, "rows")
        self._limits = limits
        self._start, self._pairs, self.length, self.radius = start, pairs, length, radius
        used = pairs[pairs[:, 1] != 0]
        turns = [
            "left" if curvature > 0 else "right" if curvature < 0 else "straight" for curvature in used[:, 0]
        ]
        legs = [[np.sign(way), abs(way), *self._junction(index)] for index, way in enumerate(used[:, 1])]
        self.segments = Table(["gear", "length", "x", "y", "heading"], np.reshape(legs, (-1, 5)), turn=turns)
        self.word = " ".join(turn[0].upper() + "-+"[int(way > 0)] for turn, way in zip(turns, used[:, 1]))
        super().__init__(["t", "x", "y", "heading", "curvature", "gear"], self._samples(every))

    def pose(self, distance: float) -> Array:
        """x, y and the heading after driving so far, in either gear."""
        if not math.isfinite(distance):
            raise ArgumentError(f"the distance must be finite, not {distance}")
        return _sample(self._start, self._pairs, distance)

    def plot(self, *names: str, x: str | None = None, ax: Any = None, **style: Any) -> Any:
        """As `Table.plot`. With no names, it draws the path from above."""
        if names or x is not None:
            return super().plot(*names, x="t" if x is None else x, ax=ax, **style)
        ax = super().plot("y", x="x", ax=ax, **style)
        ax.set_aspect("equal", "datalim")
        return ax

    def _junction(self, index: int) -> Array:
        """The end of a shorter path, since a distance could not place it after a very long straight."""
        part = self._pairs.copy()
        part[index + 1 :] = 0
        return _sample(self._start, part, sum(np.abs(part[:, 1]).tolist()))

    def _distances(self, every: float) -> Array:
        if not every:
            return self.length * (np.arange(INTERVALS) / INTERVALS)
        count = math.ceil(self.length / every)
        return np.fromiter(
            (float(f"{row * every:.15g}") for row in range(count)), float, count
        )  # 3 * 0.1 is 0.3

    def _samples(self, every: float) -> Array:
        legs, distances = self.segments.values, self._distances(every)
        controls = [[curvature, gear] for curvature, gear in zip(self._pairs[:, 0], legs[:, 0])] or [[0, 1]]
        rows = np.empty((len(distances) + len(legs) + 1, 6))
        rows[0], count, begin, close = [0, *self._start, *controls[0]], 1, 0.0, 1e-12 * self.length
        for index, leg in enumerate(legs):  # a junction stands in for a sample that is close
            end = begin + leg[1]
            for t in distances[(distances > begin + close) & (distances < end - close)]:
                rows[count], count = [t, *self.pose(t), *controls[index]], count + 1
            rows[count], count = [end, *leg[2:], *controls[min(index + 1, len(legs) - 1)]], count + 1
            begin = end
        return rows[:count]

    def _heading(self) -> list[str]:
        return [f"Parking: {self.word or 'no move'}, of length {self.length:.9g}"]

    def _picture(self) -> Picture:
        handle, watch = PictureHandle(), Watch()
        context = watch.context(self._limits)
        watch.check(lib.picture_create_car(handle, self.radius, context), lib.context_message(context))
        return Picture(handle, watch, self)


def _sample(start: Array, pairs: Array, distance: float) -> Array:
    pose = np.empty(3)
    if lib.parking_sample(start.ctypes.data, pairs.ctypes.data, distance, pose.ctypes.data):
        raise failure(Status.NONFINITE, "the path goes beyond the largest number")
    return pose


def _pose(name: str, given: ArrayLike) -> Array:
    pose = np.array(given, np.float64)
    if pose.shape != (3,):
        raise ArgumentError(f"{name} takes (x, y, heading), not {given!r}")
    return pose


def park(
    to: ArrayLike,
    radius: float,
    *,
    start: ArrayLike = (0, 0, 0),
    forward_only: bool = False,
    every: float | None = None,
    limits: Limits | None = None,
) -> Parking:
    """The shortest path of a car with a least turning `radius`, from the pose `start` to the pose `to`.

    A pose is (x, y, heading), of the middle of the rear axle. `every` is the distance between rows; by default
    there are 200 intervals, and each junction has a row too. `limits` is as for `load`.
    """
    first, last, radius = _pose("start", start), _pose("to", to), positive("radius", radius)
    bounds = checked(limits)
    pairs, length, watch = np.zeros((PARKING_SEGMENTS, 2)), c_double(), Watch()
    gears, context = Gears.FORWARD if forward_only else Gears.BOTH, watch.context(bounds)
    status = lib.parking_find(
        first.ctypes.data, last.ctypes.data, radius, gears, pairs.ctypes.data, byref(length), context
    )
    watch.check(status, lib.context_message(context))
    return Parking(first, pairs, length.value, radius, positive("every", every), bounds)

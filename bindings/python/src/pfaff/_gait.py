"""The connection of the driven shapes, its curvature, and the net motion of a gait."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._abi import Array, lib
from ._case import Case
from ._enums import ConnectionKind, GeometryList, Quantity, Trait
from ._errors import ArgumentError, UsageError, unknown, warn
from ._geometry import Geometry, Path
from ._grid import axis_of, cross
from ._limits import check_table
from ._model import Model
from ._picture import Picture, Pictured
from ._run import positive
from ._table import Report, Table

_SOURCES = {"constraints": "the constraints", "momentum": "conserved momentum", "drag": "the balance of drag"}
_NO_END = "for the net displacement of a gait, give until= or an 'until' statement"


@dataclass(frozen=True, eq=False, repr=False)
class Gait(Report, Pictured):
    """How the coordinates follow the `shapes`: `by` "constraints", "momentum" or "drag".

    At the start, `connection["a"]["x"]` is how far x moves for each unit of the shape a, and
    `curvature["a", "b"]["x"]` how far for each unit of area. `path` is the gait, or None if it has no end time.
    """

    by: str
    shapes: tuple[str, ...]
    connection: dict[str, dict[str, float]]
    curvature: dict[tuple[str, str], dict[str, float]]
    path: Path | None

    @property
    def displacement(self) -> dict[str, float]:
        """The net motion of each coordinate over the gait."""
        return self._walked().displacement

    @property
    def warnings(self) -> tuple[str, ...]:
        """Reasons to doubt the gait."""
        return () if self.path is None else self.path.warnings

    def plot(self, *names: str, x: str | None = None, ax: Any = None, **style: Any) -> Any:
        """Draws the `path`, as `Table.plot` does."""
        return self._walked().plot(*names, x=x, ax=ax, **style)

    def _walked(self) -> Path:
        if self.path is None:
            raise UsageError(_NO_END)
        return self.path

    def _picture(self) -> Picture:
        return self._walked()._picture()

    def _heading(self) -> list[str]:
        return [f"The connection comes from {_SOURCES[self.by]}."]

    def _cells(self) -> Mapping[str, Any]:
        rows = {f"per unit of {shape}": values for shape, values in self.connection.items()}
        rows.update({f"curvature in {a}, {b}": values for (a, b), values in self.curvature.items()})
        rows.update({} if self.path is None else {"net displacement": self.displacement})
        coordinates = next(iter(rows.values()), {})
        return {"": list(rows), **{name: [row[name] for row in rows.values()] for name in coordinates}}

    def _remarks(self) -> list[str]:
        return super()._remarks() + ([f"note: {_NO_END}"] if self.path is None else [])


def _pairs(shapes: Sequence[str]) -> list[tuple[str, str]]:
    return [(a, b) for index, b in enumerate(shapes) for a in shapes[:index]]


def _survey(geometry: Geometry, shapes: Sequence[str], points: Array | None) -> tuple[Array, Array]:
    """By point, coordinate, and shape or pair. With no points, at the start."""
    size = 1 if points is None else len(points), len(geometry.run.model.names[Quantity.POSITIONS])
    connection, curvature = np.empty((*size, len(shapes))), np.empty((*size, len(_pairs(shapes))))
    where = None if points is None else points.ctypes.data
    geometry.call(lib.geometry_get_connection, where, size[0], connection.ctypes.data, curvature.ctypes.data)
    return connection, curvature


def gait(case: Case, until: float | None, every: float | None) -> Gait:
    geometry = Geometry(case)
    shapes, coordinates = geometry.names(GeometryList.SHAPES), geometry.run.model.names[Quantity.POSITIONS]
    by = ConnectionKind(int(geometry.trait(Trait.CONNECTION))).name.lower()
    connection, curvature = (
        [dict(zip(coordinates, column)) for column in values[0].T.tolist()]
        for values in _survey(geometry, shapes, None)
    )
    end = geometry.run.end_time() if until is None else positive("until", until, or_zero=True)
    path = None if math.isnan(end) else geometry.path(lib.geometry_gait, end, positive("every", every))
    return Gait(by, shapes, dict(zip(shapes, connection)), dict(zip(_pairs(shapes), curvature)), path)


def _points(model: Model, shapes: Sequence[str], grid: Mapping[str, ArrayLike]) -> Array:
    for name in grid:
        if name not in shapes:
            raise unknown("driven shape", name, shapes)
    for name in shapes:
        if name not in grid:
            raise ArgumentError(f"the grid needs values for '{name}' too; to hold it, give one")
    axes = [axis_of(name, values) for name, values in grid.items()]
    width = len(shapes) + len(model.names[Quantity.POSITIONS]) * (len(shapes) + len(_pairs(shapes)))
    check_table(model.recipe.limits, math.prod(map(len, axes)), width, "points of a grid")
    points = cross(axes)
    return np.ascontiguousarray(points[:, [list(grid).index(name) for name in shapes]])


def connection(case: Case, grid: Mapping[str, ArrayLike]) -> Table:
    geometry = Geometry(case)
    shapes, coordinates = geometry.names(GeometryList.SHAPES), geometry.run.model.names[Quantity.POSITIONS]
    points = _points(geometry.run.model, shapes, grid)
    linear, curved = _survey(geometry, shapes, points)
    labels = [("connection", a) for a in shapes] + [("curvature", ",".join(pair)) for pair in _pairs(shapes)]
    kept = [index for index, name in enumerate(coordinates) if name not in shapes]  # those follow themselves
    names = [f"{kind}({coordinates[index]},{of})" for kind, of in labels for index in kept]
    cells = np.concatenate([linear, curved], axis=2)[:, kept].transpose(0, 2, 1).reshape(len(points), -1)
    if singular := np.isnan(linear[:, 0, 0]).sum():
        warn([f"{singular} of the {len(points)} shapes are singular or out of reach, and their cells are nan"])
    return Table([*shapes, *names], np.hstack([points, cells]))

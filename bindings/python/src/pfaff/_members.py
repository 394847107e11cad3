"""Who the members of a sweep are."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ._abi import Array
from ._enums import Quantity
from ._errors import ArgumentError, Error, UnknownNameError, hint
from ._grid import axis_of, cross
from ._limits import check_table
from ._model import Model
from ._sheet import Data, FileSheet, Sheet, match, open_sheet

_VARIABLE = Quantity.PARAMETERS, Quantity.INPUTS, Quantity.POSITIONS, Quantity.VELOCITIES, Quantity.STATES


class Members:
    """A list of members, crossed with any ranges. They are spelled out only chunk by chunk."""

    def __init__(self, model: Model, vary: Mapping[str, ArrayLike] | None, listed: Data | None) -> None:
        self.names: list[str] = []
        self.doubts: list[str] = []
        self._axes: list[Array] = []
        if listed is not None:
            self._read(model, open_sheet(listed, "the members", model))
        if vary is not None and not hasattr(vary, "keys"):
            raise TypeError(f"vary takes a dict of names and their values, not {vary!r}")
        for name, values in dict(() if vary is None else vary).items():
            self.names.append(name)
            self._axes.append(axis_of(name, values))
        if not self.names:
            raise ArgumentError(
                "say what to vary, as in vary={'l': numpy.linspace(1, 2, 11)}, or give members="
            )
        self.shape = tuple(len(axis) for axis in self._axes)
        self.count = math.prod(self.shape)
        check_table(model.recipe.limits, self.count, len(self.names) + len(model.columns), "members")

    def values(self, first: int, last: int) -> Array:
        return cross(self._axes, first, last)

    def digest(self) -> str:
        digest = hashlib.sha256(ascii((self.names, [axis.shape for axis in self._axes])).encode())
        for axis in self._axes:
            digest.update(axis.astype("<f8").tobytes())
        return digest.hexdigest()

    def _read(self, model: Model, sheet: Sheet) -> None:
        names = match(sheet, model, *_VARIABLE)
        for column in range(len(sheet.headings)):
            if column not in names:
                self._pass_over(model, sheet, column)
        if not names:
            raise ArgumentError(f"no column of {sheet.title} names a value of the model")
        values = np.column_stack([_column(sheet, column, name) for column, name in names.items()])
        is_sum = (abs(values[:-1].sum(axis=0) - values[-1]) < 1e-9 * abs(values[-1])).all()
        if is_sum and len(values) > 2 and isinstance(sheet, FileSheet):  # as a spreadsheet's row of totals is
            advice = "if it is a total, and no member, delete it"
            self.doubts.append(f"{sheet.place(len(values) - 1)} is the sum of the rows above it; {advice}")
        self.names += names.values()
        self._axes.append(values)

    def _pass_over(self, model: Model, sheet: Sheet, column: int) -> None:
        """A column of numbers that names nothing may be misspelt, and then every member would be wrong."""
        heading = sheet.headings[column]
        try:
            values = sheet.numbers(column)
        except Error:
            self.doubts.append(f"the column '{heading}' of {sheet.title} has text, and is ignored")
            return
        if not np.isnan(values).all():
            advice = hint(heading, (name for quantity in _VARIABLE for name in model.names[quantity]))
            fault = "names no param, input, coordinate, velocity or state"
            raise UnknownNameError(f"the column '{heading}' of {sheet.title} {fault}; {advice}")


def _column(sheet: Sheet, column: int, name: str) -> Array:
    heading, values = sheet.headings[column], sheet.numbers(column)
    if "deg" in heading[len(name) :] or "°" in heading:
        raise ArgumentError(f"'{name}' is in degrees in {sheet.title}; give angles in radians")
    for row in np.flatnonzero(~np.isfinite(values))[:1]:
        raise ArgumentError(f"{sheet.place(row)}: this member has no finite value for '{name}'")
    return values

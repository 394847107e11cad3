"""Columns that the user supplies: a CSV file, a dict, a DataFrame or a result."""

from __future__ import annotations

import os
from ctypes import byref, c_size_t
from typing import Any, Protocol, Union

import numpy as np

from ._abi import Array, DataHandle, decode, encode, lib, listed
from ._enums import Quantity, Status
from ._errors import ArgumentError, FileError, some_of, spelled
from ._model import Model
from ._watch import Watch


class Columns(Protocol):
    def keys(self) -> Any: ...
    def __getitem__(self, name: Any, /) -> Any: ...


Data = Union[str, "os.PathLike[str]", Columns]
Logs = dict[str, tuple[Array, Array]]


class Sheet:
    """Columns in memory, which go by their exact names."""

    def __init__(self, columns: Columns, title: str) -> None:
        if not hasattr(columns, "keys"):
            raise TypeError(f"{title} must be the path of a CSV file, a dict or a DataFrame, not {columns!r}")
        keys = list(columns.keys())
        self.title, self.headings = title, tuple(spelled(str(key)) for key in keys)
        self._columns = [np.asarray(columns[key]) for key in keys]
        shapes = {column.shape for column in self._columns}
        if len(shapes) != 1 or len(min(shapes)) != 1 or min(shapes) == (0,):
            found = some_of(f"'{name}' has {each.shape}" for name, each in zip(self.headings, self._columns))
            raise ArgumentError(f"{title} must be columns of one length, and not empty: {found}")

    def find(self, name: str) -> int | None:
        return self.headings.index(name) if name in self.headings else None

    def numbers(self, column: int) -> Array:
        """What is missing is NaN."""
        values = self._columns[column]
        try:
            if values.dtype.kind in "fiubO":
                return np.array(values, np.float64)
        except (TypeError, ValueError):
            pass
        raise ArgumentError(f"the column '{self.headings[column]}' of {self.title} is not of real numbers")

    def place(self, row: int) -> str:
        return f"{self.title}, row {row}"

    def column_of(self, name: str, model: Model) -> int | None:
        return self.find(name)

    def time_column(self, model: Model) -> int | None:
        column = self.column_of("t", model)
        return self.find("time") if column is None else column


class FileSheet(Sheet):
    """A file as the command reads it: with any separator, and with units in the header."""

    def __init__(self, path: str, model: Model) -> None:
        self._path, self._handle, watch = path, DataHandle(), Watch()
        self._watch, context = watch, watch.context(model.recipe.limits)
        encode(path)
        watch.check(lib.data_load(self._handle, os.fsencode(path), context), lib.context_message(context))
        self.title, self.headings = f"'{path}'", listed(lib.data_name, self._handle)

    def find(self, name: str) -> int | None:
        column = c_size_t()
        status = lib.data_find(self._handle, encode(name), byref(column))
        if status == Status.FILE:
            raise FileError(decode(lib.data_message(self._handle)))
        return None if status else column.value

    def column_of(self, name: str, model: Model) -> int | None:
        """The case of a single letter matters, unless the whole header is in capitals."""
        column = self.find(name)
        if column is not None or len(name) > 1 or not name.isascii() or model.find(name.upper()):
            return column
        stems = "".join(heading.replace("[", "(").partition("(")[0] for heading in self.headings)
        return self.find(name.upper()) if stems.isupper() else None

    def numbers(self, column: int) -> Array:
        values = np.empty(lib.data_rows(self._handle))
        status = lib.data_get(self._handle, column, values.ctypes.data, values.size)
        self._watch.check(status, lib.data_message(self._handle))
        return values

    def place(self, row: int) -> str:
        return f"{self._path}:{lib.data_line(self._handle, row)}"


def open_sheet(data: Data, title: str, model: Model) -> Sheet:
    return FileSheet(os.fspath(data), model) if isinstance(data, (str, os.PathLike)) else Sheet(data, title)


def match(sheet: Sheet, model: Model, *quantities: Quantity) -> dict[int, str]:
    """The model's name for each column that has one. A heading that is itself a name goes to no other."""
    names: dict[int, str] = {}
    for name in (name for quantity in quantities for name in model.names[quantity]):
        column = sheet.column_of(name, model)
        if column is not None and (sheet.headings[column] == name or not model.find(sheet.headings[column])):
            names.setdefault(column, name)
    return dict(sorted(names.items()))


def _rising_times(sheet: Sheet, column: int) -> Array:
    times = sheet.numbers(column)
    latest = np.fmax.accumulate(times)
    for row in np.flatnonzero(times < latest)[:1]:
        found = f"the time {times[row]:.10g} comes after {latest[row]:.10g}"
        raise ArgumentError(f"{sheet.place(row)}: {found}; sort the rows by time")
    return times


def _changes(sheet: Sheet, times: Array, values: Array) -> tuple[Array, Array]:
    """Only changes are passed on, since each ends a step. Of two rows with one time, the later counts."""
    given = ~np.isnan(values)
    for row in np.flatnonzero(given & np.isnan(times))[:1]:
        raise ArgumentError(f"{sheet.place(row)}: this row has a value but no time; give it one or remove it")
    times, values = times[given], values[given]
    is_last = np.diff(times, append=np.nan) != 0
    times, values = times[is_last], values[is_last]
    is_new = np.diff(values, prepend=np.nan) != 0
    return times[is_new], values[is_new]


def read_logs(data: Data, model: Model, is_data_too: bool) -> tuple[Logs, list[str]]:
    """The log of each input, and the doubts about them."""
    sheet = open_sheet(data, "the inputs", model)
    if not model.names[Quantity.INPUTS]:
        raise ArgumentError(
            f"the model has no input for {sheet.title} to set; declare one, as in 'input u = 0'"
        )
    names, clock = match(sheet, model, Quantity.INPUTS), sheet.time_column(model) or 0
    if not names:
        inputs = some_of(model.names[Quantity.INPUTS])
        raise ArgumentError(f"no column of {sheet.title} is named like an input of the model: {inputs}")
    if clock in names or (sheet.time_column(model) is None and not isinstance(sheet, FileSheet)):
        raise ArgumentError(f"there is no column of times in {sheet.title}; add one named 't'")
    times = _rising_times(sheet, clock)
    logs = {name: _changes(sheet, times, sheet.numbers(column)) for column, name in names.items()}
    doubts = []
    for name, (changes, _) in logs.items():
        if not changes.size:
            doubts.append(f"the column '{name}' of {sheet.title} is empty, so the input keeps its value")
        elif changes[0] > 0:
            first = f"the first value of '{name}' in {sheet.title} is at t = {changes[0]:.10g}"
            doubts.append(f"{first}; until then the model's own holds")
    ignored = [f"'{each}'" for i, each in enumerate(sheet.headings) if i != clock and i not in names]
    if ignored and not is_data_too:
        doubts.append(f"columns of {sheet.title} that name no input are ignored: {some_of(ignored)}")
    return logs, doubts

"""What all results share: they show themselves, and convert to pandas."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ._abi import Array
from ._csv import lines_of
from ._display import MOST_ROWS, as_html, as_text, counted, grid_of
from ._errors import optional, spelled, unknown
from ._files import write_whole
from ._stored import Answer, Stored


class Report(Answer, Stored):
    """Some lines, a table and remarks."""

    _MOST_ROWS: ClassVar[int] = 60
    _HAS_LABELS: ClassVar[bool] = True  # whether the first column names the rows

    def _heading(self) -> list[str]:
        return []

    def _cells(self) -> Mapping[str, Any]:
        raise NotImplementedError

    def _remarks(self) -> list[str]:
        notes, warnings = getattr(self, "notes", ()), getattr(self, "warnings", ())
        return [*(f"note: {note}" for note in notes), *(f"warning: {warning}" for warning in warnings)]

    def __repr__(self) -> str:
        return as_text(self._heading(), grid_of(self._cells(), self._MOST_ROWS, 8), self._remarks())

    def _repr_html_(self) -> str:
        return as_html(self._heading(), grid_of(self._cells(), self._MOST_ROWS, 24), self._remarks())

    def to_pandas(self) -> Any:
        """The table that it shows, whole, as a DataFrame."""
        frame = optional("pandas", "pandas").DataFrame(dict(self._cells()))
        return frame.set_index(frame.columns[0]) if self._HAS_LABELS else frame


def look_up(what: str, name: str, values: Mapping[str, Any]) -> Any:
    name = name if name in values else spelled(name)
    if name not in values:
        raise unknown(what, name, values)
    return values[name]


@dataclass(frozen=True, eq=False, repr=False)
class Named(Report):
    """Numbers that go by name."""

    values: dict[str, float]

    def __getitem__(self, name: str) -> float:
        return float(look_up("name", name, self.values))

    def __iter__(self) -> Iterator[str]:
        return iter(self.values)

    def _cells(self) -> Mapping[str, Any]:
        return {"name": list(self.values), "value": list(self.values.values())}


def axes(ax: Any) -> Any:
    return optional("matplotlib.pyplot", "plot").subplots()[1] if ax is None else ax


def plain(name: str) -> str:
    """Matplotlib would take a name between dollars for a formula, and hide one that begins with `_`."""
    return (" " if name.startswith("_") else "") + name.replace("$", r"\$")


def label(ax: Any, x: str, names: Sequence[str]) -> Any:
    ax.set_xlabel(plain(x))
    if len(names) == 1:
        ax.set_ylabel(plain(names[0]))
    elif 1 < len(names) <= 12:
        ax.legend()
    return ax


class Table(Report):
    """Named columns of one length. `table["x"]` is a NumPy array.

    `values` has all the numbers, with a row to each row. Any columns of text come after those in `columns`.
    """

    _FIELDS: ClassVar[tuple[str, ...]] = ("_index", "values", "_words")
    _MOST_ROWS = MOST_ROWS
    _HAS_LABELS = False

    values: Array

    def __init__(self, names: Iterable[str], values: Array, **words: Sequence[str] | NDArray[Any]) -> None:
        self._index = {name: index for index, name in enumerate(names)}
        self.values = values
        self._words: dict[str, NDArray[Any]] = {
            name + "_" * (name in self._index): np.asarray(column, object) for name, column in words.items()
        }

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns."""
        return (*self._index, *self._words)

    @property
    def final(self) -> dict[str, Any]:
        """The last row by name; empty if there is no row."""
        return {name: self[name][-1:].tolist()[0] for name in self} if len(self) else {}

    def keys(self) -> tuple[str, ...]:
        """The same as `columns`, so that `dict(table)` works."""
        return self.columns

    def __getitem__(self, name: str) -> NDArray[Any]:
        name = name if name in self._index else spelled(name)
        if name in self._index:
            return self.values[:, self._index[name]]
        if name in self._words:
            return self._words[name]
        raise unknown("column", name, self.columns)

    def __contains__(self, name: object) -> bool:
        return name in self._index or spelled(name) in self._index or name in self._words

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def _ipython_key_completions_(self) -> tuple[str, ...]:
        return self.columns

    def _heading(self) -> list[str]:
        return [f"{type(self).__name__}: {counted(len(self), 'row')}, {counted(len(self.columns), 'column')}"]

    def _cells(self) -> Mapping[str, Any]:
        return {name: self[name] for name in (*self._words, *self._index)}

    def _plotted(self) -> tuple[str, Sequence[str]]:
        """What `plot` shows by default."""
        return self.columns[0], list(self._index)[1:]

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Writes a header and the rows as the command does. An older file stays until the new one is whole."""
        write_whole({Path(path): lines_of(self._cells(), len(self))})

    def plot(self, *names: str, x: str | None = None, ax: Any = None, **style: Any) -> Any:
        """Draws columns against `x` with Matplotlib, and returns the axes. Other keywords go to `Axes.plot`."""
        usual_x, usual_names = self._plotted()
        x = usual_x if x is None else x
        across, curves = self[x], {name: self[name] for name in names or usual_names}
        ax = axes(ax)
        for name, curve in curves.items():
            ax.plot(across, curve, **{"label": plain(name), **style})
        return label(ax, x, list(curves))

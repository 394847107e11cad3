"""Fields and their Lie brackets at the start, and the loops that show them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from ctypes import byref, c_int
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ._abi import Array, encode, lib
from ._case import Case
from ._enums import GeometryList
from ._errors import ArgumentError
from ._geometry import Geometry, Path
from ._limits import check_table
from ._run import positive, whole
from ._settings import items
from ._table import Report, look_up

MOST_WORDS = 1000
DEEPEST = 64
Word = tuple[int, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Brackets(Report):
    """Fields and brackets by their words. `brackets["[roll, turn]"]` has a component for each of the `axes`.

    `admissible[word]` tells whether the rows allow that direction, or is None if they are not linear. With a
    `size`, `loops[word]` is the path that shows a bracket.
    """

    axes: tuple[str, ...]
    values: dict[str, Array]
    admissible: dict[str, bool | None]
    loops: dict[str, Path]
    notes: tuple[str, ...]

    def __getitem__(self, word: str) -> Array:
        value: Array = look_up("word", word, self.values)
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self.values)

    def _cells(self) -> Mapping[str, Any]:
        rows = dict(self.values)
        rows.update(
            {
                f"the loop of {word}": each.values[-1, 1:] - each.values[0, 1:]
                for word, each in self.loops.items()
            }
        )
        components = {axis: [row[index] for row in rows.values()] for index, axis in enumerate(self.axes)}
        return {"word" + "_" * ("word" in components): list(rows), **components}

    def _remarks(self) -> list[str]:
        barred = [word for word, is_admissible in self.admissible.items() if is_admissible is False]
        return [*([f"not admissible: {'; '.join(barred)}"] if barred else []), *super()._remarks()]


def _lyndon_words(letters: int, length: int) -> Iterator[Word]:
    """They are a basis of all brackets, and come in order by Duval's algorithm."""
    word = [0] * (letters > 0)
    while word:
        if len(word) == length:
            yield tuple(word)
        word = (word * length)[:length]
        while word and word[-1] == letters - 1:
            word.pop()
        if word:
            word[-1] += 1


def _spell(word: Word, fields: Sequence[str]) -> str:
    """A Lyndon word splits before its least tail."""
    if len(word) == 1:
        return fields[word[0]]
    split = min(range(1, len(word)), key=lambda index: word[index:])
    return f"[{_spell(word[:split], fields)}, {_spell(word[split:], fields)}]"


def _words(fields: Sequence[str], depth: int) -> list[str]:
    every = (word for length in range(1, depth + 1) for word in _lyndon_words(len(fields), length))
    words = list(islice(every, MOST_WORDS + 1))
    if len(words) > MOST_WORDS:
        raise ArgumentError(f"there are over {MOST_WORDS} such brackets; choose some with of=")
    return [_spell(word, fields) for word in words]


def bracket(case: Case, of: str | Sequence[str] | None, depth: int | None, size: float | None) -> Brackets:
    geometry, asked = Geometry(case), items(of)
    axes, fields = geometry.names(GeometryList.AXES), geometry.names(GeometryList.FIELDS)
    lack = f"a bracket takes two fields, and there {'is only one' if fields else 'are none'}"
    found = Brackets(axes, {}, {}, {}, (lack,) if len(fields) < 2 else ())
    words = _words(fields, whole("depth", depth, DEEPEST) or (1 if asked else 2))
    check_table(case.system._recipe.limits, len(words), len(axes), "brackets")
    for word in (*words, *asked):
        value, is_admissible = np.empty(len(axes)), c_int()
        geometry.call(lib.geometry_bracket, encode(word), value.ctypes.data, value.size, byref(is_admissible))
        found.values[word] = value
        found.admissible[word] = None if is_admissible.value < 0 else bool(is_admissible.value)
        if size is not None and (word in asked or word not in fields):
            found.loops[word] = geometry.path(
                lib.geometry_loop, encode(word), positive("size", size), coordinates=axes
            )
    return found

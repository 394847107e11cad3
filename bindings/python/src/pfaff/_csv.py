"""CSV as the command writes it: numbers read back exactly, NaN is empty, and text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

BATCH = 1 << 15  # cells


def _text(text: str) -> str:
    """The apostrophe keeps a spreadsheet from taking it for a formula."""
    cell = "'" * text.startswith(tuple("=+-@\t\r")) + re.sub("[\0-\x1f]", " ", text).replace('"', '""')
    return f'"{cell}"' if re.search('[,;"\t\r\n]', text) else cell


def _cells(values: list[Any]) -> list[str]:
    return [_text(x) if isinstance(x, str) else repr(x) if x == x else "" for x in values]


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    return "".join(",".join(row) + "\n" for row in rows).encode(errors="replace")


def lines_of(columns: Mapping[str, Any], count: int) -> Iterator[bytes]:
    yield _lines([map(_text, columns)])
    batch = 1 + BATCH // len(columns)
    for first in range(0, count, batch):
        yield _lines(zip(*(_cells(column[first : first + batch].tolist()) for column in columns.values())))

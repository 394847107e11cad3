"""Tables as text and as HTML. Whatever comes from a model is escaped."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

MOST_ROWS = 10
Grid = list[list[str]]


def _shown(count: int, most: int) -> Sequence[int | None]:
    """The first and the last, with None for those between."""
    return range(count) if count <= most else [*range(most // 2), None, *range(count - most // 2, count)]


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else format(value + 0, ".6g")


def grid_of(columns: Mapping[str, Any], most_rows: int, most_columns: int) -> Grid:
    """The header, and then the rows."""
    names = list(columns)
    rows = _shown(len(columns[names[0]]), most_rows) if names else []
    grid = []
    for index in _shown(len(names), most_columns):
        if index is None:
            grid.append(["…"] * (1 + len(rows)))
        else:
            column = columns[names[index]]
            grid.append([names[index], *("…" if row is None else _cell(column[row]) for row in rows)])
    return [list(row) for row in zip(*grid)]


def as_text(heading: Iterable[str], grid: Grid, remarks: Iterable[str]) -> str:
    widths = [max(map(len, column)) for column in zip(*grid)]
    rows = ["  ".join(cell.rjust(width) for cell, width in zip(row, widths)) for row in grid]
    return "\n".join([*heading, *rows, *remarks])


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def as_html(heading: Iterable[str], grid: Grid, remarks: Iterable[str]) -> str:
    body = "".join(_row("td", row) for row in grid[1:])
    table = f"<table><thead>{_row('th', grid[0])}</thead><tbody>{body}</tbody></table>" if grid else ""
    # The classes keep MathJax from taking a name with dollars in it for a formula.
    opening = '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">'
    return f"{opening}{_paragraphs(heading)}{table}{_paragraphs(remarks)}</div>"


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'' if count == 1 else 's'}"

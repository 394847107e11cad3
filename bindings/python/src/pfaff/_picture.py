"""The page that animates a result, as text or inside a notebook."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from ctypes import c_void_p
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ._abi import PictureHandle, encode, encode_all, lib
from ._enums import Caption, EventKind
from ._errors import UsageError
from ._files import write_whole
from ._run import run_with
from ._stored import Answer, Stored
from ._text import written
from ._watch import Watch, shielded

if TYPE_CHECKING:
    from ._system import System
    from ._table import Table


class Animation(Answer, Stored):
    """A page that a notebook shows in a sandboxed frame. `page` is its HTML."""

    _FIELDS = ("page", "height")

    page: str
    height: int

    def __init__(self, page: str, height: int) -> None:
        self.page, self.height = page, int(height)

    def _repr_html_(self) -> str:
        style = f"width: 100%; height: {self.height}px; border: 0"
        frame = f'sandbox="allow-scripts" title="The motion, with its plots" style="{style}"'
        return f'<iframe {frame} srcdoc="{escape(self.page)}"></iframe>'

    def __repr__(self) -> str:
        return f"<Animation of {len(self.page):,} characters; outside a notebook, write it with html(path)>"


class Picture:
    """The library's picture, while it is filled."""

    def __init__(self, handle: c_void_p, watch: Watch, rows: Table) -> None:
        self.handle, self.watch = handle, watch
        numbers = np.ascontiguousarray(rows.values, np.float64)
        self.call(lib.picture_add_rows, numbers.ctypes.data, numbers.size)

    @classmethod
    def of(cls, system: System | None, parameters: Mapping[str, float], rows: Table) -> Picture:
        if system is None:
            raise UsageError("this result was pickled without its system, whose callables could not be")
        run = run_with(system._model, parameters)
        handle = run.make(PictureHandle(), lib.picture_create, encode_all(rows.columns), len(rows.columns))
        return cls(handle, run.watch, rows)

    def check(self, status: int) -> None:
        self.watch.check(status, lib.picture_message(self.handle))

    def call(self, function: Any, *arguments: object) -> None:
        self.check(shielded(self.watch, function, self.handle, *arguments))

    def mark(self, times: Iterable[float], kinds: Iterable[str], names: Iterable[str]) -> None:
        for t, kind, name in zip(times, kinds, names):
            self.check(lib.picture_add_event(self.handle, t, EventKind[kind.upper()], encode(name)))

    def caption(self, caption: Caption, text: str) -> None:
        self.call(lib.picture_set_caption, caption, encode(text))


class Pictured:
    """A result that can be watched."""

    def _picture(self) -> Picture:
        raise NotImplementedError

    def html(
        self, path: str | os.PathLike[str] | None = None, *, title: str | None = None, hide_model: bool = False
    ) -> str:
        """One page that needs no network, with the motion and its plots. It is also written to any `path`.

        `hide_model` leaves out the model's text and its first comment.
        """
        picture = self._picture()
        if title is not None:
            picture.caption(Caption.TITLE, title)
        for caption in (Caption.TEXT, Caption.MODEL) if hide_model else ():
            picture.caption(caption, "")
        doubts = [getattr(self, "failure", None), *getattr(self, "warnings", ())]
        if any(doubts):
            picture.caption(Caption.WARNING, "\n".join(filter(None, doubts)))
        status, (page,) = written(picture.watch, lib.picture_write, picture.handle)
        picture.check(status)
        if path is not None:
            write_whole({Path(path): [page.encode()]})
        return page

    def animate(self, *, title: str | None = None, hide_model: bool = False, height: int = 720) -> Animation:
        """The same page, for the output of a notebook's cell."""
        return Animation(self.html(title=title, hide_model=hide_model), height)

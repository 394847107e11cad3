"""What the library writes as text: the equations, and a model as C."""

from __future__ import annotations

import ctypes
import os
import re
from ctypes import c_int, c_size_t, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._abi import decode, encode, lib
from ._enums import Notation
from ._errors import ArgumentError
from ._files import write_whole
from ._model import Model
from ._run import Run
from ._stored import Answer, Stored
from ._watch import Watch, guarded, shielded

TextCallback = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t)


def written_bytes(
    watch: Watch, function: Any, *first: object, last: Any = (), texts: int = 1
) -> tuple[int, list[bytes]]:
    """Calls a function that takes a writer, and a `user` for each of its texts."""
    pieces: list[list[bytes]] = [[] for _ in range(texts)]

    def write(user: int | None, text: int, length: int) -> int:
        pieces[user or 0].append(ctypes.string_at(text, length))
        return 0

    status = shielded(watch, function, *first, TextCallback(guarded(watch, write)), *range(texts), *last)
    return status, [b"".join(text) for text in pieces]


def written(watch: Watch, function: Any, *first: object, **others: Any) -> tuple[int, list[str]]:
    status, texts = written_bytes(watch, function, *first, **others)
    return status, [decode(text) for text in texts]


@dataclass(frozen=True, repr=False)
class Equations(Answer, Stored):
    """Lagrange's equations with their multipliers, and the constraints. A notebook typesets them."""

    text: str
    latex: str

    def __repr__(self) -> str:
        return self.text.rstrip("\n")

    def _repr_latex_(self) -> str:
        return self.latex


def equations(model: Model) -> Equations:
    watch, texts = Watch(), []
    context = watch.context(model.recipe.limits)
    for notation in Notation:
        status, text = written(watch, lib.system_write_equations, model.handle, notation, last=[context])
        watch.check(status, lib.context_message(context))
        texts += text
    return Equations(*texts)


@dataclass(frozen=True, repr=False)
class Export(Answer, Stored):
    """A model as C99: the texts of `name`.h and `name`.c."""

    name: str
    header: str
    source: str

    def __repr__(self) -> str:
        return f"<Export of {self.name}.h and {self.name}.c>"


def export(run: Run, name: str, path: str | os.PathLike[str] | None, prefix: str | None) -> Export:
    stem = None if path is None else re.sub(r"\.[ch]$", "", os.fspath(path))
    name = name if stem is None else os.path.basename(stem)
    if not name.strip("."):
        raise ArgumentError("export writes two files; name them, as 'arm' does arm.c and arm.h")
    prefix = re.sub("[-. ]", "_", name) if prefix is None else prefix
    names = encode(prefix), encode(name + ".h")
    status, (header, source) = written(run.watch, lib.integrator_export, run.handle, *names, texts=2)
    run.check(status)
    if stem is not None:
        write_whole({Path(stem + ".h"): [header.encode()], Path(stem + ".c"): [source.encode()]})
    return Export(name, header, source)

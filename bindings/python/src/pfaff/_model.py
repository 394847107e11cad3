"""From the recipe of a system to the library's compiled one."""

from __future__ import annotations

import ctypes
import hashlib
import math
import os
from collections.abc import Iterable, Mapping
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import Any, NamedTuple, Union

import numpy as np
from numpy.typing import ArrayLike

from ._abi import SystemHandle, decode, encode, lib, listed
from ._callables import Layout, Names, rows_callback, values_callback
from ._enums import ConstraintKind, Quantity, Status
from ._errors import ArgumentError
from ._limits import value_of
from ._watch import Watch, guarded, shielded

Step = tuple[Any, ...]  # a kind, and its arguments; these are part of the stored format
Values = Mapping[str, Union[float, str, ArrayLike]]

SourceCallback = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p, POINTER(c_char_p), POINTER(c_size_t))

_TEXT_STEPS = {
    "text": lib.system_add_text,
    "motion": lib.system_prescribe,
    "vakonomic": lib.system_set_vakonomic,
    "side": lib.system_set_one_sided,
    "limit": lib.system_set_friction,
    "while": lib.system_set_while,
    "watch": lib.system_set_watch,
}


def formula_of(name: str, value: object) -> str:
    if isinstance(value, str):
        return value
    if np.ndim(value) > 0:  # type: ignore[arg-type]
        return f"[{', '.join(formula_of(name, part) for part in np.asarray(value, object))}]"
    try:
        number = float(value)  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(f"{name} takes a number, a vector or a formula, not {value!r}") from None
    if not math.isfinite(number):
        raise ArgumentError(f"the value for {name} is not finite")
    return repr(number)


class Recipe(NamedTuple):
    """All that a system is made from. Files are kept by the path under which the library asked for them."""

    steps: tuple[Step, ...]
    overrides: dict[str, str]
    files: dict[str, bytes]
    folder: str  # what relative paths were relative to
    limits: dict[str, int]  # those that were changed
    forbid_tables: bool

    def changed(self, values: Values | None, steps: Iterable[Step] = ()) -> Recipe:
        overrides = {name: formula_of(name, value) for name, value in (values or {}).items()}
        steps = (*self.steps, *steps)
        return self._replace(steps=steps, overrides={**self.overrides, **overrides}, files=dict(self.files))

    def has_callables(self) -> bool:
        return any(callable(part) for step in self.steps for part in step)

    def digest(self) -> str:
        """It leaves out where the files were, the limits, and what callables do."""
        steps: list[list[Any]] = [[callable(part) or part for part in step] for step in self.steps]
        steps = [[kind, self.files[rest[0]]] if kind == "file" else [kind, *rest] for kind, *rest in steps]
        parts = steps, sorted(self.overrides.items()), list(self.files.values())
        return hashlib.sha256(ascii(parts).encode()).hexdigest()


class Constraint(NamedTuple):
    handle: int
    name: str
    kind: ConstraintKind
    rows: int
    is_drive: bool


def _read(path: str, most: int) -> bytes:
    """Enough to pass the limit, which the library then reports. One large read would reserve all of that."""
    content = bytearray()
    with open(path, "rb") as file:
        while len(content) <= most and (more := file.read(min(1 << 20, most + 1 - len(content)))):
            content += more
    return bytes(content)


class Draft:
    """A system that has been read, and is not compiled."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.layout, self.watch = recipe, Layout(), Watch()
        self.handle = SystemHandle()
        self._reasons: list[str] = []
        self._named: list[str] = []  # the model that is about to be read; any other file is a table
        self._callbacks = [self._source()]  # the library holds on to these
        context = self.watch.context(recipe.limits)
        lib.context_set_file_source(context, self._callbacks[0], None)
        self.watch.check(lib.system_create(self.handle, context), lib.context_message(context))
        for name, formula in recipe.overrides.items():
            self.call(lib.system_override, encode(name), encode(formula))
        for kind, *arguments in recipe.steps:
            self._add(kind, arguments)

    def call(self, function: Any, *arguments: object) -> None:
        status = shielded(self.watch, function, self.handle, *arguments)
        message = lib.system_message(self.handle)
        if self._reasons:
            message = message.replace(b"the host has no such file", encode(self._reasons[-1]))
        self.watch.check(status, message)

    def evaluate(self, formula: str) -> float:
        value = c_double()
        self.call(lib.system_evaluate, encode(formula), byref(value))
        return value.value

    def _source(self) -> Any:
        recipe, files, reasons, named = self.recipe, self.recipe.files, self._reasons, self._named

        def supply(_user: object, name: bytes, contents: Any, length: Any) -> int:
            path, is_table = os.fsdecode(name), not named
            named.clear()
            if is_table and recipe.forbid_tables:
                reasons.append("forbid_tables=True lets the model read no file")
                return Status.FILE
            try:
                if path not in files:
                    files[path] = _read(os.path.join(recipe.folder, path), value_of(recipe.limits, "text"))
            except OSError as error:
                reasons.append(error.strerror or str(error))
                return Status.FILE
            contents[0], length[0] = files[path], len(files[path])
            return 0

        return SourceCallback(guarded(self.watch, supply))

    def _add(self, kind: str, arguments: list[Any]) -> None:
        if kind == "file":
            self._named.append(arguments[0])
            self.call(lib.system_add_file, os.fsencode(arguments[0]))
        elif kind in _TEXT_STEPS:
            self.call(_TEXT_STEPS[kind], *(encode(x) if isinstance(x, str) else x for x in arguments))
        else:
            function, *given = getattr(self, "_" + kind)(*arguments)
            self._callbacks += given
            self.call(function, *given, None)

    def _dynamics(self, mass: Any, force: Any, energy: Any) -> Step:
        return (
            lib.system_add_dynamics,
            values_callback(self.layout, "the mass", mass, None, None),
            values_callback(self.layout, "the force", force, None),
            values_callback(self.layout, "the energy", energy),
        )

    def _holonomic(self, name: str, rows: int, residual: Any, gradient: Any, bias: Any) -> Step:
        return (
            *(lib.system_add_holonomic, encode(name), rows),
            values_callback(self.layout, f"the residual of '{name}'", residual, rows),
            rows_callback(self.layout, f"the gradient of '{name}'", gradient, rows),
            values_callback(self.layout, f"the bias of '{name}'", bias, rows),
        )

    def _pfaffian(self, name: str, rows: int, coefficients: Any, bias: Any) -> Step:
        return (
            *(lib.system_add_pfaffian, encode(name), rows),
            rows_callback(self.layout, f"the coefficients of '{name}'", coefficients, rows),
            values_callback(self.layout, f"the bias of '{name}'", bias, rows),
        )

    def _signal(self, name: str, value: Any) -> Step:
        return lib.system_add_signal, encode(name), values_callback(self.layout, f"the signal '{name}'", value)


class _Names(Names):
    """Each list is fetched when it is first wanted, since a long chain has a million names."""

    def __init__(self, handle: c_void_p) -> None:
        self._handle = handle

    def __missing__(self, quantity: Quantity) -> tuple[str, ...]:
        return self.setdefault(quantity, listed(lib.system_name, self._handle, quantity))


def _constraint(handle: int) -> Constraint:
    return Constraint(
        handle,
        decode(lib.constraint_name(handle)),
        ConstraintKind(lib.constraint_kind_of(handle)),
        lib.constraint_rows(handle),
        bool(lib.constraint_is_drive(handle)),
    )


class Model(Draft):
    """A compiled system, which threads may share."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.call(lib.system_compile)
        self.names: Names = _Names(self.handle)
        self.has_callables = recipe.has_callables()
        if self.has_callables:
            self.layout.learn(self.names)
        self.columns = {name: index for index, name in enumerate(self.names[Quantity.COLUMNS])}
        self.rows: int = lib.system_count(self.handle, Quantity.MULTIPLIERS)
        self.frictions = [_constraint(each) for each in self._handles() if lib.constraint_has_friction(each)]
        self.is_vakonomic = ("vakonomic",) in recipe.steps
        self._places: dict[str, tuple[int, int]] = {}

    def _handles(self) -> list[int]:
        return [lib.system_constraint(self.handle, i) for i in range(lib.system_constraint_count(self.handle))]

    def constraints(self) -> list[Constraint]:
        return [_constraint(handle) for handle in self._handles()]

    def find(self, name: str) -> tuple[int, int] | None:
        """The quantity that has this name, and its index there."""
        if name not in self._places:
            quantity, index = c_int(), c_size_t()
            if lib.system_find(self.handle, encode(name), byref(quantity), byref(index)):
                return None
            self._places[name] = quantity.value, index.value
        return self._places[name]

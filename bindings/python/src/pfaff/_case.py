"""One case of a system: its settings, its values and its logs, from which runs are opened."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping
from ctypes import c_double
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from ._abi import bare, encode, lib
from ._enums import Quantity
from ._errors import ArgumentError, Error, unknown
from ._model import Model, Step
from ._remarks import Opening, opening_of
from ._run import Run
from ._settings import Settings, refuse_others
from ._sheet import Logs, read_logs

if TYPE_CHECKING:
    from ._system import System

Key = TypeVar("Key")
Item = TypeVar("Item")

_USUAL = Settings()
_SETTINGS = frozenset(Settings._fields)
_NUMBERS = float, int, np.floating, np.integer
_ADJUSTABLE = int(Quantity.PARAMETERS), int(Quantity.INPUTS)
_STARTS = Quantity.POSITIONS, Quantity.VELOCITIES, Quantity.STATES


class Shelf(Generic[Key, Item]):
    """The last few things that were made. Threads that ask for one at once make it once."""

    def __init__(self, room: int = 8) -> None:
        self._room, self._lock = room, threading.RLock()
        self._items: dict[Key, Item] = {}

    def get(self, key: Key, make: Callable[[], Item]) -> Item:
        item = self._items.get(key)
        if item is not None:
            return item
        with self._lock:
            if key not in self._items:
                made = make()
                while len(self._items) >= self._room:
                    del self._items[next(iter(self._items))]
                self._items[key] = made
            return self._items[key]


class Prototype(NamedTuple):
    """A run at the model's own start. It is only ever copied, and its copies share its code."""

    run: Run
    opening: Opening | None  # None if it has not started


def _costate(model: Model, row: str) -> str:
    """A row of a vector constraint is named as in "rolling.x"."""
    states = (name for name in model.names[Quantity.STATES] if name.startswith("costate("))
    costates = {"".join(name[len("costate(") :].rsplit(")", 1)): name for name in states}
    if row not in costates:
        raise unknown("row of a constraint on velocities", row, costates)
    return costates[row]


def _starts(model: Model, options: Mapping[str, Any]) -> dict[str, float]:
    starts = dict(options.get("start") or {})
    for name in starts:
        place = model.find(name)
        if place is None or place[0] not in _STARTS:
            known = (each for quantity in _STARTS for each in model.names[quantity])
            raise unknown("coordinate, velocity or state", name, known)
    costates = options.get("costate") or {}
    if costates and not options.get("vakonomic"):
        raise ArgumentError("costate= needs vakonomic=True")
    return starts | {_costate(model, row): value for row, value in costates.items()}


def _split(model: Model, given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """What an integrator can take; or else all, for compiling anew, since a formula may use the others."""
    for name, value in given.items():
        place = model.find(name)
        if place is not None and place[0] in _STARTS:
            raise ArgumentError(f"'{name}' is no param, const or input; give its first value in start={{...}}")
        if place is None or place[0] not in _ADJUSTABLE or not isinstance(value, _NUMBERS):
            return {}, dict(given)
    return dict(given), {}


class Case:
    """It can be pickled, for the workers of a sweep."""

    __slots__ = ("doubts", "logs", "settings", "system", "values")

    def __init__(
        self,
        system: System,
        options: Mapping[str, Any],
        kind: Any,
        steps: Iterable[Step] = (),
        data: object = None,
    ) -> None:
        self.system, self.settings = system, _USUAL
        self.values: dict[str, float] = {}
        self.logs: Logs = {}
        self.doubts: list[str] = []
        if options or steps:
            refuse_others(options, kind)
            self._take(system, options, steps, data)

    def _take(self, system: System, options: Mapping[str, Any], steps: Iterable[Step], data: object) -> None:
        if not _SETTINGS.isdisjoint(options):
            self.settings = Settings.of(options)
        overrides: dict[str, Any] = {}
        if options.get("set") is not None:
            self.values, overrides = _split(system._model, options["set"])
        if options.get("vakonomic"):
            steps = (*steps, ("vakonomic",))
        self.system = system._variant(overrides, tuple(steps)) if overrides or steps else system
        if options.get("start") is not None or options.get("costate") is not None:
            self.values.update(_starts(self.system._model, options))
        if options.get("inputs") is not None:
            log = options["inputs"]
            is_data_too = log is data or (isinstance(log, (str, PurePath)) and str(log) == str(data))
            self.logs, self.doubts = read_logs(log, self.system._model, is_data_too)

    def fresh(self) -> Run:
        """A run that has not started, with the values just set."""
        return self._adjusted(self._configured())

    def prepared(self) -> Run:
        """The same, but with the code of earlier runs. The library must start it anew."""
        model = self.system._model
        if model.has_callables:  # they may do something else by now
            return self.fresh()
        try:
            return self._adjusted(Run(model, self._prototype().run.handle))
        except Error:  # only before the start may parameters pass through values that make no sense together
            return self.fresh()

    def started(self) -> tuple[Run, Opening]:
        model = self.system._model
        if not (self.values or self.logs or model.has_callables):
            prototype, opening = self._prototype()
            if opening is not None:
                return Run(model, prototype.handle), opening
        run = self.prepared()
        run.call(bare.integrator_start)
        return run, opening_of(run, self.settings, self.doubts)

    def _configured(self) -> Run:
        run = Run(self.system._model)
        self.settings.apply(run)
        return run

    def _adjusted(self, run: Run) -> Run:
        for name, (times, values) in self.logs.items():
            run.call(lib.integrator_replay, encode(name), times.ctypes.data, values.ctypes.data, times.size)
        for name, value in self.values.items():
            run.call(bare.integrator_set, encode(name), c_double(value))
        return run

    def _prototype(self) -> Prototype:
        return self.system._prototypes.get(self.settings, self._make_prototype)

    def _make_prototype(self) -> Prototype:
        run = self._configured()
        try:
            run.call(lib.integrator_start)
            opening = opening_of(run, self.settings)
        except Error:  # other values may yet let it start
            run, opening = self._configured(), None
        run.call(lib.integrator_set_monitor, None, None)  # many threads copy it at once
        return Prototype(run, opening)

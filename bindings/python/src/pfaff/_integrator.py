"""One run, moved by the caller: for a controller in the loop."""

from __future__ import annotations

import math
import os
import threading
from ctypes import byref, c_double, c_size_t, c_void_p
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ._abi import Array, bare, decode, encode, lib
from ._busy import refuse_second_call
from ._enums import EventKind, Quantity, Status
from ._errors import ArgumentError, UsageError, unknown, warn
from ._modes import Equilibrium, Modes, linearize
from ._progress import Progress
from ._recording import ACCOUNTS, record, summary_of
from ._remarks import (
    EVENT_WARNINGS,
    MOST_WARNINGS,
    Opening,
    closing_warnings,
    engine_of,
    event_warning,
    figures_of,
    is_redundant,
    named_figures,
    opening_of,
    redundancy,
)
from ._result import Result, Summary
from ._run import Run
from ._saved import restore, save
from ._settings import Settings
from ._stored import Answer, Stored

if TYPE_CHECKING:
    from ._system import System

_HOT = bare.integrator_advance, bare.integrator_get_at, bare.integrator_set_at, bare.integrator_get_all


@dataclass(frozen=True)
class Event(Stored):
    """What happened: a `kind` such as "impact", the `name` of the event or the constraint, and the time."""

    kind: str
    name: str
    t: float


class _Listener:
    """Keeps the events of a call, and the warnings that they give. It does not hold the run, which holds it."""

    def __init__(self, run: Run, settings: Settings, was_redundant: bool) -> None:
        self._model, self._handle, self._settings = run.model, run.handle, settings
        self.events: list[Event] = []
        self.unsaid: list[str] = []
        self.warnings: list[str] = []
        self._is_redundant, self._doubts = was_redundant, 0

    def __call__(self) -> None:
        t = lib.integrator_time(self._handle)
        for index in range(lib.integrator_event_count(self._handle)):
            kind = EventKind(lib.integrator_event_kind(self._handle, index))
            name = decode(lib.integrator_event_name(self._handle, index))
            self.events.append(Event(kind.name.lower(), name, t))
            if kind in EVENT_WARNINGS and self._doubts < MOST_WARNINGS:
                self._doubts += 1
                self.unsaid.append(event_warning(kind, name, t))
        if not self._is_redundant and is_redundant(self._handle):
            self.warnings = redundancy(self._model, self._handle, self._settings, t)
            self._is_redundant = bool(self.warnings)
            self.unsaid += self.warnings


class _Closed:
    def __getattr__(self, name: str) -> Any:
        raise UsageError("the integrator is closed")


class _Values:
    """An array of an integrator, as an attribute. Reading gives a copy that cannot be changed by mistake."""

    def __init__(self, quantity: Quantity, doc: str) -> None:
        self._quantity, self.__doc__ = int(quantity), doc

    def __get__(self, owner: Integrator, kind: object = None) -> Array:
        if owner is None:
            return self
        buffer, address, size = owner._buffers[self._quantity]
        lock = owner._lock
        if lock.locked():
            refuse_second_call(owner, lock)
        with lock:
            run = owner._run
            status = owner._get_all(run.handle, self._quantity, address, size)
            if status or run.watch.error is not None:
                raise run.failure(status)
            return np.frombuffer(buffer.tobytes())

    def __set__(self, owner: Integrator, values: ArrayLike) -> None:
        owner._store(lib.integrator_set_all, self._quantity, values)


class _Buffers(dict[int, tuple[Array, c_void_p, c_size_t]]):
    """Room for each array, with its address and its length."""

    def __init__(self, system: System) -> None:
        self._handle = system._model.handle

    def __missing__(self, quantity: int) -> tuple[Array, c_void_p, c_size_t]:
        buffer = np.empty(lib.system_count(self._handle, quantity))
        return self.setdefault(quantity, (buffer, c_void_p(buffer.ctypes.data), c_size_t(buffer.size)))


class Integrator(Answer, Stored):
    """A run with its own time, state and values, from `System.integrator`. It is for one thread at a time.

    `run["x'"]` reads any value by name, and `run["torque"] = 2` sets one. Positions and velocities that are set
    are held, while the others move as little as the constraints demand. After an exception it is at its last
    good state, and can go on.
    """

    __slots__ = (
        *("_advance", "_get_at", "_set_at", "_get_all", "_value", "_place", "_places", "_buffers"),
        *("_run", "_lock", "_listener", "_settings", "_opening", "system", "__weakref__"),
    )

    _SOURCE = "System.integrator"

    system: System
    positions = _Values(Quantity.POSITIONS, "The coordinates, in the order of `System.coordinates`.")
    velocities = _Values(Quantity.VELOCITIES, "Their velocities.")
    accelerations = _Values(Quantity.ACCELERATIONS, "Their accelerations.")
    reactions = _Values(Quantity.REACTIONS, "The force of all constraints on each coordinate.")
    states = _Values(Quantity.STATES, "The first-order variables, in the order of `System.states`.")
    parameters = _Values(Quantity.PARAMETERS, "The parameters, in the order of `System.parameters`.")
    inputs = _Values(Quantity.INPUTS, "The inputs, in the order of `System.inputs`.")
    multipliers = _Values(Quantity.MULTIPLIERS, "The multipliers, in the order of `System.multipliers`.")
    residuals = _Values(Quantity.RESIDUALS, "The left side minus the right side of each constraint row.")
    outputs = _Values(Quantity.OUTPUTS, "The outputs, in the order of `System.outputs`.")
    row = _Values(Quantity.COLUMNS, "A row of results, in the order of `System.columns`.")

    def __init__(self, system: System, run: Run, settings: Settings, opening: Opening) -> None:
        self.system, self._run, self._settings, self._opening = system, run, settings, opening
        # Ctrl-C can part acquire() from its `try`, so `with` takes it. Two threads that both find it free
        # only take turns.
        self._lock = threading.Lock()
        self._value = c_double()
        self._place = byref(self._value)
        self._places: dict[str, tuple[int, c_size_t]] = {}
        self._buffers = _Buffers(system)
        calls: Any = [partial(run.attempt, function) for function in _HOT] if run.model.has_callables else _HOT
        self._advance, self._get_at, self._set_at, self._get_all = calls
        self._listener = _Listener(run, settings, opening.is_redundant)
        run.listen(self._listener)

    def advance(self, t: float) -> bool:
        """Steps to exactly the time `t`. Returns True if an event with `stop` came first."""
        lock = self._lock
        if lock.locked():
            refuse_second_call(self, lock)
        with lock:
            run, listener = self._run, self._listener
            if listener.events:
                listener.events = []
            self._value.value = t
            status = self._advance(run.handle, self._value)
            if status or listener.unsaid or run.watch.error is not None:
                return self._moved(status)
            return False

    def step(self, limit: float = math.inf) -> bool:
        """Takes one step of the method's own choosing, up to an event or `limit`. Returns as `advance` does."""
        with self._free_lock():
            run = self._run
            self._listener.events = []
            return self._moved(run.attempt(lib.integrator_step, run.handle, float(limit)))

    def run(
        self, until: float | None = None, every: float | None = None, *, progress: Progress = False
    ) -> Result:
        """Goes on from the present as `System.run` does from the start, and returns the rows."""
        with self._free_lock():
            run = self._run
            self._listener.events = []
            run.array(Quantity.TIME)  # values that were just set take effect
            opening, values = opening_of(run, self._settings), run.parameters()
            try:
                run.listen(None)
                return record(self.system, run, self._settings, opening, values, until, every, progress)
            finally:
                run.listen(self._listener)

    def restart(self) -> None:
        """Begins anew at t = 0, with the present parameters and inputs, and any values that were just set."""
        with self._free_lock():
            run = self._run
            self._listener.events = []
            run.call(lib.integrator_start)

    @property
    def t(self) -> float:
        """The present time."""
        t: float = lib.integrator_time(self._run.handle)
        return t

    @property
    def events(self) -> tuple[Event, ...]:
        """The events of the last `advance` or `step`."""
        return tuple(self._listener.events)

    def __getitem__(self, name: str) -> float:
        place, lock = self._places.get(name), self._lock
        if place is None:
            return self._read(name)
        if lock.locked():
            refuse_second_call(self, lock)
        with lock:
            run = self._run
            status = self._get_at(run.handle, place[0], place[1], self._place)
            if status or run.watch.error is not None:
                raise run.failure(status)
            return self._value.value

    def __setitem__(self, name: str, value: float) -> None:
        quantity, index = self._places.get(name) or self._find(name)
        lock = self._lock
        if lock.locked():
            refuse_second_call(self, lock)
        with lock:
            run = self._run
            self._value.value = value
            status = self._set_at(run.handle, quantity, index, self._value)
            if status or run.watch.error is not None:
                raise run.failure(status)

    def __contains__(self, name: str) -> bool:
        return self._run.model.find(name) is not None

    def guess(self, *, positions: ArrayLike | None = None, velocities: ArrayLike | None = None) -> None:
        """Sets values that may all move to satisfy the constraints, such as measured ones."""
        for quantity, values in (Quantity.POSITIONS, positions), (Quantity.VELOCITIES, velocities):
            if values is not None:
                self._store(lib.integrator_guess_all, quantity, values)

    def sample(self, name: str, t: float) -> float:
        """A value at a time within the last step, provided that nothing has been set since."""
        return self._entry(name, lib.integrator_sample, float(t))

    def before(self, name: str) -> float:
        """A value as it was just before the events at which the last step ended."""
        return self._entry(name, lib.integrator_get_before)

    def sensitivity(self, name: str, by: str) -> float:
        """The derivative of a value by one of the names in `sensitivity=`."""
        causes = self._settings.sensitivity
        if by not in causes:
            raise unknown("name in sensitivity=", by, causes)
        with self._free_lock():
            self._run.call(lib.integrator_get_sensitivity, encode(name), causes.index(by), self._place)
            return self._value.value

    @property
    def ledger(self) -> dict[str, float]:
        """The work so far in each account, with `ledger=True`."""
        work = np.empty(len(ACCOUNTS))
        with self._free_lock():
            self._run.call(lib.integrator_sample_ledger, self.t, work.ctypes.data, work.size)
        return dict(zip(ACCOUNTS, work.tolist()))

    @property
    def summary(self) -> Summary:
        """The extremes so far, with `summary=True`."""
        if not self._settings.summary:
            raise UsageError("this run has no summary; ask for one with summary=True")
        with self._free_lock():
            return summary_of(self._run)

    @property
    def stats(self) -> dict[str, Any]:
        """As `Result.stats`."""
        with self._free_lock():
            run = self._run
            return named_figures(figures_of(run), engine_of(run))

    @property
    def warnings(self) -> tuple[str, ...]:
        """Reasons to doubt the run as a whole, such as drift. Those of single events are issued at once."""
        with self._free_lock():
            closing = closing_warnings(figures_of(self._run), self._settings)
        return (*self._opening.warnings, *self._listener.warnings, *closing)

    def equilibrium(self, *, steady: bool = False) -> Equilibrium:
        """Finds the rest, or the steady motion, near the present state, and puts the run there."""
        with self._free_lock():
            return linearize(self._run, Equilibrium, steady)

    def modes(self, *, steady: bool = False) -> Modes:
        """The modes about the present state. With `steady`, the run first goes to the steady motion nearby."""
        with self._free_lock():
            return linearize(self._run, Modes, steady)

    def copy(self) -> Integrator:
        """An independent integrator, which goes on bit for bit as this one would."""
        with self._free_lock():
            run = self._run
            return Integrator(self.system, Run(run.model, run.handle), self._settings, self._opening)

    def save(self, path: str | os.PathLike[str] | None = None) -> bytes:
        """Its whole state, for `System.restore` or `pfaff run --resume`. With a path, it goes there too."""
        with self._free_lock():
            return save(self._run, path)

    def close(self) -> None:
        """Frees its memory now, as dropping it would. Any later use raises UsageError."""
        with self._free_lock():
            closed: Any = _Closed()
            self._run, self._listener = closed, closed
            self._advance, self._get_at, self._set_at, self._get_all = _HOT

    def __enter__(self) -> Integrator:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __copy__(self) -> Integrator:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Integrator:
        return self.copy()

    def _state(self) -> dict[str, Any]:
        return {"system": self.system, "state": self.save()}

    def _adopt(self, state: dict[str, Any]) -> None:
        run, settings = restore(state["system"]._model, state["state"])
        Integrator.__init__(self, state["system"], run, settings, opening_of(run, settings))

    def __repr__(self) -> str:
        state = "closed" if isinstance(self._run, _Closed) else f"at t = {self.t:g}"
        return f"<Integrator of {self.system.name}, {state}>"

    def _free_lock(self) -> threading.Lock:
        """The calls of a control loop spell this out, which saves each a tenth of its cost."""
        if self._lock.locked():
            refuse_second_call(self, self._lock)
        return self._lock

    def _moved(self, status: int) -> bool:
        self._run.check(status)
        unsaid, self._listener.unsaid = self._listener.unsaid, []
        warn(unsaid)
        return status == Status.STOPPED

    def _read(self, name: str) -> float:
        with self._free_lock():
            self._run.call(lib.integrator_get, encode(name), self._place)
            if place := self._run.model.find(name):  # "reaction(rod, x)" has none
                self._places[name] = place[0], c_size_t(place[1])
            return self._value.value

    def _find(self, name: str) -> tuple[int, c_size_t]:
        place = self._run.model.find(name)
        if place is None:
            self._read(name)  # the library knows best what was meant
            raise ArgumentError(f"{name} can only be read at the present time")
        return self._places.setdefault(name, (place[0], c_size_t(place[1])))

    def _entry(self, name: str, function: Any, *arguments: object) -> float:
        quantity, index = self._find(name)
        buffer, address, size = self._buffers[quantity]
        with self._free_lock():
            self._run.call(function, *arguments, quantity, address, size)
            return float(buffer[index.value])

    def _store(self, function: Any, quantity: int, values: Any) -> None:
        buffer, address, size = self._buffers[quantity]
        array = np.asarray(values, np.float64)
        if array.shape != buffer.shape:
            what = Quantity(quantity).name.lower()
            raise ArgumentError(f"the {what} have the shape {buffer.shape}, not {array.shape}")
        with self._free_lock():
            buffer[:] = array
            self._run.call(function, quantity, address, size)

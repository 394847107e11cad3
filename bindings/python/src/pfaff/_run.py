"""The library's integrator, with what turns its failures into exceptions."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from ctypes import byref, c_void_p
from typing import Any

import numpy as np

from ._abi import Array, IntegratorHandle, bare, decode, encode, lib
from ._enums import Quantity
from ._errors import ArgumentError, failure, spelled
from ._model import Model
from ._watch import Watch, shielded


class Run:
    """For one thread at a time. What is made from it shares its watch, and must not outlive it."""

    __slots__ = ("handle", "model", "watch")

    def __init__(self, model: Model, original: c_void_p | None = None, saved: bytes | None = None) -> None:
        self.model = model
        self.handle = IntegratorHandle()
        self.watch = watch = Watch()
        if original is None:
            context = watch.context(model.recipe.limits)
            make, *state = (
                (lib.integrator_create,) if saved is None else (lib.integrator_restore, saved, len(saved))
            )
            watch.check(
                self.attempt(make, self.handle, model.handle, *state, context), lib.context_message(context)
            )
            return
        status = bare.integrator_copy(byref(self.handle), original)
        if status:
            watch.check(status)
        bare.integrator_set_monitor(self.handle, lib.throttle_monitor, watch.post.throttle)

    def listen(self, on_events: Callable[[], object] | None) -> None:
        self.watch.on_events = on_events
        lib.integrator_set_event_handler(self.handle, on_events and self.watch.post.handler, None)

    def attempt(self, function: Any, *arguments: object) -> Any:
        """Calls the library. An exception from a callback stays in the watch."""
        if self.model.has_callables:
            return shielded(self.watch, function, *arguments)
        return function(*arguments)

    def failure(self, status: int, message: bytes | None = None) -> BaseException:
        """The exception for a call that went wrong. The run is then fit for the next."""
        message = lib.integrator_message(self.handle) if message is None else message
        error = self.watch.take_error()
        return failure(status, decode(message or lib.status_text(status))) if error is None else error

    def check(self, status: int, message: bytes | None = None) -> int:
        if status < 0 or self.watch.error is not None:
            raise self.failure(status, message)
        return status

    def call(self, function: Any, *arguments: object) -> int:
        """Calls a function that takes the integrator first."""
        if self.model.has_callables:
            return self.check(shielded(self.watch, function, self.handle, *arguments))
        return self.check(function(self.handle, *arguments))

    def make(self, handle: c_void_p, function: Any, *arguments: object) -> c_void_p:
        """Calls a function that makes a new handle from the integrator."""
        self.check(self.attempt(function, handle, self.handle, *arguments))
        return handle

    def array(self, quantity: Quantity) -> Array:
        values = np.empty(lib.system_count(self.model.handle, quantity))
        self.call(lib.integrator_get_all, quantity, values.ctypes.data, values.size)
        return values

    def parameters(self) -> dict[str, float]:
        return dict(zip(self.model.names[Quantity.PARAMETERS], self.array(Quantity.PARAMETERS).tolist()))

    def end_time(self) -> float:
        """The model's `until`, or NaN."""
        until: float = self.attempt(bare.integrator_end_time, self.handle)
        self.check(0)
        return until


def run_with(model: Model, values: Mapping[str, float]) -> Run:
    """A run that has not started, with those of the values that are parameters."""
    run, names = Run(model), set(model.names[Quantity.PARAMETERS])
    for name in (each for each in values if spelled(each) in names):
        run.call(lib.integrator_set, encode(name), float(values[name]))
    return run


def checked_end(until: float) -> float:
    if math.isnan(until):
        raise ArgumentError("there is no end time; give until=, or add an 'until' statement to the model")
    if not 0 <= until < math.inf:
        raise ArgumentError(f"the model's 'until' must be positive and finite, not {until:g}")
    return until


def positive(name: str, value: float | None, *, or_zero: bool = False) -> float:
    """None gives 0, which the library takes for its default."""
    if value is None:
        return 0.0
    if isinstance(value, str):
        raise TypeError(f"{name} takes a number; System.evaluate({value!r}) works out a formula")
    if not (0 < value < math.inf or (or_zero and value == 0)):
        raise ArgumentError(f"{name} must be positive and finite, not {value}")
    return float(value)


def whole(name: str, value: int | None, most: int = 10**9) -> int:
    number = positive(name, value)
    if number > most or not number.is_integer():
        raise ArgumentError(f"{name} takes a whole number up to {most}, not {value}")
    return int(number)

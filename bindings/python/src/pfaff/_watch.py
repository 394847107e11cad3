"""How exceptions get out of the library, Ctrl-C among them.

Python runs a signal's handler as it enters a function, before any `try` in it. In a ctypes callback the
KeyboardInterrupt would be printed and dropped, and the library would be given garbage. Two ways avoid that:

- A callback with no arguments resumes a generator that waits inside its `try`. That costs a call nothing.
- For the others, `shielded` has the handlers keep their exceptions until the library returns.
"""

from __future__ import annotations

import ctypes
import importlib
import signal
import threading
from collections.abc import Callable, Iterator
from functools import partial
from types import FrameType
from typing import Any

from ._abi import ContextHandle, ThrottleHandle, decode, lib
from ._enums import Status
from ._errors import failure

SECONDS_BETWEEN_LOOKS = 0.05
CANCELLED = int(Status.CANCELLED)

_Callback = ctypes.CFUNCTYPE(ctypes.c_int)  # C's callers clear their own arguments away
_SIGNALS = sorted(map(int, signal.valid_signals()), key=lambda number: number == signal.SIGINT)
_signal = importlib.import_module("_signal")  # `signal` makes enumerations, at 30 times the cost
_sigaction = ctypes.PyDLL(None).sigaction


class Alarm:
    """What the callbacks of one call share with its caller."""

    def __init__(self) -> None:
        self.error: BaseException | None = None
        self.on_look: Callable[[], object] | None = None
        self.on_events: Callable[[], object] | None = None
        self.is_in_callable = False


def _serve(alarm: Alarm, hook: str) -> Iterator[int]:
    try:
        yield 0
        while alarm.error is None:
            work = getattr(alarm, hook)
            if work is not None:
                work()
            del work
            yield 0
    except GeneratorExit:
        pass
    except BaseException as error:
        alarm.error = error


def _callback(alarm: Alarm, hook: str) -> Any:
    server = _serve(alarm, hook)
    next(server, None)
    return _Callback(partial(next, server, CANCELLED))


class Watch:
    """A monitor and an event handler, for one thread at a time. After an exception it only cancels."""

    def __init__(self) -> None:
        self.alarm = Alarm()
        self.handler = _callback(self.alarm, "on_events")
        self._monitor = _callback(self.alarm, "on_look")
        self.throttle = ThrottleHandle()
        self.check(lib.throttle_create(self.throttle, SECONDS_BETWEEN_LOOKS, self._monitor, None, None))

    def context(self) -> ctypes.c_void_p:
        context = ContextHandle()
        self.check(lib.context_create(context))
        lib.context_set_monitor(context, lib.throttle_monitor, self.throttle)
        return context

    def check(self, status: int, message: bytes | None = None) -> None:
        if self.alarm.error is not None:
            raise self.alarm.error
        if status < 0:
            raise failure(status, decode(message or lib.status_text(status)))


class _Current(threading.local):
    alarm: Alarm | None = None


current = _Current()


class _Deferral:
    """Stands in for a signal's handler, and leaves its exception with the call that is under way."""

    def __init__(self, number: int, handler: Callable[[int, FrameType | None], object]) -> None:
        self.number, self.handler = number, handler
        self.action = ctypes.create_string_buffer(256)  # the system's flags, which Python would reset
        _sigaction(number, None, self.action)

    def __call__(self, number: int, frame: FrameType | None) -> None:
        alarm = current.alarm
        try:
            self.handler(number, frame)
        except BaseException as error:
            if alarm is None or alarm.is_in_callable:
                raise
            alarm.error = alarm.error or error

    def install(self, handler: object) -> None:
        if _signal.getsignal(self.number) in (self, self.handler):  # a callable may have set its own
            _signal.signal(self.number, handler)
            _sigaction(self.number, self.action, None)


def _deferrals() -> list[_Deferral]:
    if threading.current_thread() is not threading.main_thread():
        return []
    handlers = zip(_SIGNALS, map(_signal.getsignal, _SIGNALS))
    return [_Deferral(*pair) for pair in handlers if callable(pair[1]) and type(pair[1]) is not _Deferral]


def shielded(alarm: Alarm, function: Callable[..., Any], *arguments: object) -> Any:
    """Calls the library where it may call back with arguments. Exceptions are left in the alarm."""
    outer, deferrals = current.alarm, _deferrals()
    try:
        current.alarm = alarm
        for deferral in reversed(deferrals):
            deferral.install(deferral)
        return function(*arguments)
    finally:
        try:
            for deferral in deferrals:
                deferral.install(deferral.handler)
        finally:
            current.alarm = outer


def guarded(alarm: Alarm, work: Callable[..., int]) -> Callable[..., int]:
    """The body of a callback for a shielded call."""

    def callback(*arguments: object) -> int:
        try:
            return work(*arguments)
        except BaseException as error:
            alarm.error = error
            return CANCELLED

    return callback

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
import weakref
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from operator import attrgetter
from types import FrameType
from typing import Any, cast

from ._abi import ContextHandle, ThrottleHandle, decode, lib
from ._enums import Status
from ._errors import failure
from ._limits import NUMBERS

SECONDS_BETWEEN_LOOKS = 0.05
CANCELLED = int(Status.CANCELLED)

_Callback = ctypes.CFUNCTYPE(ctypes.c_int)  # C's callers clear their own arguments away
_SIGNALS = sorted(map(int, signal.valid_signals()), key=lambda number: number == signal.SIGINT)
_signal = importlib.import_module("_signal")  # `signal` makes enumerations, at 30 times the cost
_sigaction = ctypes.PyDLL(None).sigaction


class _Post:
    """A throttled monitor and an event handler, which serve one watch after another.

    A post is never freed: closing a generator runs bytecode, in which Python 3.9 would lose a Ctrl-C.
    """

    watch: Callable[[], Watch | None]  # weak, so that an idle post holds nothing

    def __init__(self) -> None:
        _posts.append(self)  # or the collector would finalize its parts along with a watch in a cycle
        self.release = partial(_idle.append, self)
        self.is_down = True
        self._calls = {hook: partial(int, CANCELLED) for hook in ("on_look", "on_events")}
        self._servers: dict[str, Any] = {}
        self._monitor, self.handler = map(_Callback, self._calls.values())
        self.throttle = ThrottleHandle()
        status = lib.throttle_create(self.throttle, SECONDS_BETWEEN_LOOKS, self._monitor, None, None)
        if status:
            raise failure(status, decode(lib.status_text(status)))

    def _serve(self, hook: str) -> Iterator[int]:
        try:
            yield 0
            while True:
                yield self._answer(hook)
        except BaseException as error:
            self.is_down = True
            watch = self.watch()
            if watch is not None:
                watch.error = error

    def _answer(self, hook: str) -> int:
        watch = self.watch()
        work = getattr(watch, hook, None)
        if watch is not None and watch.error is not None:
            return CANCELLED
        if work is not None:
            work()
        return 0

    def revive(self) -> None:
        """An exception ends a generator. Its successor takes its place behind the same pointer."""
        for hook, call in self._calls.items():
            if hook not in self._servers or self._servers[hook].gi_frame is None:
                server = self._serve(hook)
                next(server, None)
                cast(Any, call).__setstate__((next, (server, CANCELLED), None, None))
                self._servers[hook] = server
        self.is_down = any(server.gi_frame is None for server in self._servers.values())


_posts: list[_Post] = []
_idle: list[_Post] = []


class Watch:
    """What the callbacks share with the caller, for one thread at a time. With an error, they cancel."""

    error: BaseException | None = None
    on_look: Callable[[], object] | None = None
    on_events: Callable[[], object] | None = None
    is_in_callable = False
    _release: Callable[[], object] = int
    __del__ = property(attrgetter("_release"))  # with no bytecode, like that of a handle

    def __init__(self) -> None:
        try:
            post = _idle.pop()
        except IndexError:
            post = _Post()
        self.post, self._release, post.watch = post, post.release, weakref.ref(self)
        if post.is_down:
            post.revive()

    def take_error(self) -> BaseException | None:
        """Makes the watch fit for the next call. An error that comes meanwhile stays for that."""
        error = self.error
        self.post.revive()
        if self.error is error:
            self.error = None
        return error

    def context(self, limits: Mapping[str, int]) -> ctypes.c_void_p:
        context = ContextHandle()
        self.check(lib.context_create(context))
        lib.context_set_monitor(context, lib.throttle_monitor, self.post.throttle)
        for name, value in limits.items():
            self.check(lib.context_set_limit(context, NUMBERS[name], value), lib.context_message(context))
        return context

    def check(self, status: int, message: bytes | None = None) -> None:
        if self.error is not None:
            raise self.error
        if status < 0:
            raise failure(status, decode(message or lib.status_text(status)))


class _Current(threading.local):
    watch: Watch | None = None


current = _Current()


class _Deferral:
    """Stands in for a signal's handler, and leaves its exception with the call that is under way."""

    def __init__(self, number: int, handler: Callable[[int, FrameType | None], object]) -> None:
        self.number, self.handler = number, handler
        self.action = ctypes.create_string_buffer(256)  # the system's flags, which Python would reset
        _sigaction(number, None, self.action)

    def __call__(self, number: int, frame: FrameType | None) -> None:
        watch = current.watch
        try:
            self.handler(number, frame)
        except BaseException as error:
            if watch is not None:  # also for a callable, in which it may yet be swallowed
                watch.error = watch.error or error
            if watch is None or watch.is_in_callable:
                raise

    def install(self, handler: object) -> None:
        if _signal.getsignal(self.number) in (self, self.handler):  # a callable may have set its own
            _signal.signal(self.number, handler)
            _sigaction(self.number, self.action, None)


def _deferrals() -> list[_Deferral]:
    if threading.current_thread() is not threading.main_thread():
        return []
    handlers = zip(_SIGNALS, map(_signal.getsignal, _SIGNALS))
    return [_Deferral(*pair) for pair in handlers if callable(pair[1]) and type(pair[1]) is not _Deferral]


def shielded(watch: Watch, function: Callable[..., Any], *arguments: object) -> Any:
    """Calls the library where it may call back with arguments. Exceptions are left in the watch."""
    outer, deferrals = current.watch, _deferrals()
    try:
        current.watch = watch
        for deferral in reversed(deferrals):
            deferral.install(deferral)
        return function(*arguments)
    finally:
        try:
            for deferral in deferrals:
                deferral.install(deferral.handler)
        finally:
            current.watch = outer


def guarded(watch: Watch, work: Callable[..., int]) -> Callable[..., int]:
    """The body of a callback for a shielded call."""

    def callback(*arguments: object) -> int:
        try:
            return work(*arguments)
        except BaseException as error:
            watch.error = error
            return CANCELLED

    return callback

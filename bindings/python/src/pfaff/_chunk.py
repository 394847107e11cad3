"""Some members of a sweep, run by one of the library's ensembles, here or on a worker."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from ctypes import POINTER, c_char, c_char_p, c_int, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._abi import Array, EnsembleHandle, decode, encode_all, lib, listed
from ._case import Case, Shelf
from ._enums import Tally
from ._watch import CANCELLED, Watch, shielded

if TYPE_CHECKING:
    from ._system import System

MemberCallback = ctypes.CFUNCTYPE(c_int, c_void_p, c_size_t, POINTER(c_char), c_size_t, c_int, c_char_p)


class Chunk(NamedTuple):
    """Members that follow each other. Only those that failed have messages."""

    first: int
    rows: Array
    statuses: NDArray[np.int8]
    messages: dict[int, str]
    in_lanes: int


class Plan(NamedTuple):
    """What all chunks share."""

    case: Case
    names: Sequence[str]
    until: float
    threads: int
    lanes: int


class Ensemble:
    """The members that have been delivered stay here, whatever ends the call."""

    def __init__(self, plan: Plan, first: int, values: Array) -> None:
        self._run = run = plan.case.prepared()
        self._handle = run.make(EnsembleHandle(), lib.ensemble_create)
        values = np.ascontiguousarray(values)
        self._first, self._until, self._count = first, plan.until, len(values)
        self._call(lib.ensemble_list, encode_all(plan.names), len(plan.names), values.ctypes.data, len(values))
        # Callables would only queue for the GIL, and their exceptions belong to the caller's thread.
        self._call(lib.ensemble_set_threads, 1 if run.model.has_callables else plan.threads)
        self._call(lib.ensemble_set_lanes, plan.lanes)
        self.columns = listed(lib.ensemble_name, self._handle)
        self._bytes = bytearray()
        self._endings: dict[int, tuple[int, bytes]] = {}

    def _call(self, function: Any, *arguments: object) -> None:
        status = shielded(self._run.watch, function, self._handle, *arguments)
        self._run.check(status, lib.ensemble_message(self._handle))

    def _receiver(self, watch: Watch) -> Any:
        rows, endings, size = self._bytes, self._endings, 8 * len(self.columns)
        keep = rows.extend

        def receive(_user: None, _member: object, row: Any, _count: object, status: int, message: bytes) -> int:
            try:
                if watch.error is not None:  # the member may have failed only because of it
                    return CANCELLED
                if status:
                    endings[len(rows) // size] = status, message
                keep(row[:size])
                return 0
            except BaseException as error:
                watch.error = error
                return CANCELLED

        return MemberCallback(receive)

    def count(self, tally: Tally) -> int:
        return int(lib.ensemble_count(self._handle, tally))

    def delivered(self) -> int:
        return len(self._bytes) // (8 * len(self.columns))

    def run(self, on_look: Callable[[], object] | None = None, count: int | None = None) -> Chunk:
        watch = self._run.watch
        watch.on_look = on_look
        try:
            self._call(
                lib.ensemble_run,
                self._until,
                0,
                self._count if count is None else count,
                self._receiver(watch),
                None,
            )
        finally:
            watch.on_look = None
        return self.so_far()

    def so_far(self) -> Chunk:
        statuses = np.zeros(self.delivered(), np.int8)
        endings = {index: ending for index, ending in self._endings.items() if index < len(statuses)}
        statuses[list(endings)] = [status for status, _ in endings.values()]
        messages = {
            self._first + index: decode(text) for index, (status, text) in endings.items() if status < 0
        }
        rows = np.frombuffer(self._bytes).reshape(-1, len(self.columns))
        return Chunk(self._first, rows, statuses, messages, self.count(Tally.IN_LANES))


_systems: Shelf[str, System] = Shelf()


class Task:
    """A chunk for an executor. It is no tuple, since Dask would look into that."""

    def __init__(self, plan: Plan, key: str, first: int, values: Array, is_dropped: threading.Event) -> None:
        self.plan, self.key, self.first, self.values = plan, key, first, values
        self.is_dropped: threading.Event | None = is_dropped

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "is_dropped": None}

    def look(self) -> None:
        """A thread cannot be interrupted, so it asks whether the sweep still wants its chunk."""
        if self.is_dropped is not None and self.is_dropped.is_set():
            raise CancelledError


def work(task: Task) -> Chunk:
    case = task.plan.case
    if task.is_dropped is None:  # it came as a pickle, and an earlier chunk may have compiled its system
        case.system = _systems.get(task.key, lambda: case.system)
    return Ensemble(task.plan, task.first, task.values).run(task.look)

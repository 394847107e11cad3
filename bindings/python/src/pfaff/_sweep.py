"""Many runs of one system: here, or in chunks on an executor."""

from __future__ import annotations

import math
import os
import threading
import uuid
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._abi import decode, lib
from ._checkpoint import Checkpoint, identity_of
from ._chunk import Chunk, Ensemble, Plan, Task, work
from ._display import counted
from ._enums import Tally
from ._errors import UsageError, carrying, warn
from ._members import Members
from ._progress import Progress, reporting
from ._table import Table

WIDTH = 8  # of the widest vector, which a worker may have even if this machine has not
USUAL_CHUNKS = 64
LARGEST_CHUNK = 16384
MOST_COMPLAINTS = 5

Report = Callable[[float], object]


class Sweep(Table):
    """A row for each member: what was `varied`, the columns of its last moment, and its `status`.

    The status is "ok", "stopped", or the kind of failure; `failures` has the messages, by member.
    `shape` is that of the grid. `members` numbers the rows, of which an interrupted sweep has only some.
    """

    _FIELDS = (*Table._FIELDS, "varied", "shape", "members", "failures", "stats", "warnings")

    varied: tuple[str, ...]
    shape: tuple[int, ...]
    members: NDArray[np.int64]
    failures: dict[int, str]
    stats: dict[str, int]
    warnings: tuple[str, ...]

    @property
    def status(self) -> NDArray[Any]:
        """The column of statuses."""
        return next(iter(self._words.values()))

    def grid(self, name: str) -> NDArray[Any]:
        """A column with an axis for the list of members, if there is one, and for each name in `vary`."""
        if len(self) != math.prod(self.shape):
            raise UsageError(f"the sweep has only {len(self)} of its {math.prod(self.shape)} members")
        return self[name].reshape(self.shape)

    def plot(self, *names: str, x: str | None = None, ax: Any = None, **style: Any) -> Any:
        """As `Table.plot`, with a dot for each member, against what was varied first."""
        return super().plot(*names, x=x, ax=ax, **{"marker": ".", "linestyle": "none", **style})

    def _plotted(self) -> tuple[str, Sequence[str]]:
        rest = list(self._index)[len(self.varied) + 1 :]
        return self.varied[0], [name for name in rest if name + "'" in self._index]


def _status_words(statuses: NDArray[np.int8]) -> NDArray[Any]:
    words = np.empty(len(statuses), object)
    words[:] = "ok"
    for status in np.unique(statuses[statuses != 0]).tolist():
        words[statuses == status] = "stopped" if status > 0 else decode(lib.status_text(status))
    return words


def _complaints(sweep: Sweep) -> list[str]:
    """One warning, since a member that fails does not spoil the others."""
    lines = [
        f"{len(sweep.failures)} of {counted(len(sweep), 'member')} failed; 'status' and `failures` tell which"
    ]
    for member, message in islice(sweep.failures.items(), MOST_COMPLAINTS):
        row = sweep.values[np.searchsorted(sweep.members, member)]
        lines.append(f"with {', '.join(f'{name} = {x:.10g}' for name, x in zip(sweep.varied, row))}: {message}")
    return ["\n".join(lines)] if sweep.failures else []


def executor_of(given: Any) -> Executor:
    """A Dask client gives one. Its tasks are not pure, or equal sweeps would share their results."""
    if hasattr(given, "get_executor"):
        given = given.get_executor(pure=False)
    if not hasattr(given, "submit"):
        raise TypeError(f"executor takes a concurrent.futures.Executor or a Dask client, not {given!r}")
    executor: Executor = given
    return executor


class Campaign:
    """The chunks of a sweep, as they come in."""

    def __init__(self, plan: Plan, members: Members, chunk: int, is_divided: bool) -> None:
        self._plan, self._members = plan, members
        self._probe = Ensemble(plan, 0, members.values(0, 1))  # bad names fail here, before a file is made
        usual = min(math.ceil(members.count / USUAL_CHUNKS), LARGEST_CHUNK) if is_divided else members.count
        self._size = WIDTH * math.ceil((chunk or usual) / WIDTH)
        if is_divided:
            self._probe.run(count=0)
        self._lanes = self._probe.count(Tally.LANES)
        self._chunks: dict[int, Chunk] = {}
        self._checkpoint: Checkpoint | None = None
        self._done = self._resumed = 0
        self._doubts = [*plan.case.doubts, *members.doubts]

    def resume(self, folder: str | os.PathLike[str]) -> None:
        checkpoint = Checkpoint(folder, identity_of(self._plan, self._members), self._size)
        self._size, damaged = checkpoint.chunk, 0
        for first in filter(checkpoint.has, self._missing()):
            chunk = checkpoint.read(first, (self._last(first) - first, len(self._probe.columns)))
            if chunk is None:
                damaged += 1
            else:
                self._keep(chunk)
        if self._chunks and self._plan.case.system._model.has_callables and not self._is_reproduced():
            raise checkpoint.refusal("its callables gave other results")
        if damaged:
            self._doubts.append(f"{counted(damaged, 'damaged chunk')} in '{folder}' had to be run again")
        self._checkpoint, self._resumed = checkpoint, self._done

    def _is_reproduced(self) -> bool:
        """Nothing else can tell whether a callable has changed."""
        stored = self._chunks[max(self._chunks)]
        last = stored.first + len(stored.rows)
        row = Ensemble(self._plan, last - 1, self._members.values(last - 1, last)).run().rows[0]
        return bool(np.allclose(row, stored.rows[-1], 1e-9, 1e-12 * np.nanmax(np.abs(row)), equal_nan=True))

    def _missing(self) -> list[int]:
        return [first for first in range(0, self._members.count, self._size) if first not in self._chunks]

    def _last(self, first: int) -> int:
        return min(first + self._size, self._members.count)

    def _keep(self, chunk: Chunk) -> None:
        self._chunks[chunk.first] = chunk
        self._done += len(chunk.rows)
        if self._checkpoint is not None:
            self._checkpoint.write(chunk)

    def _run_here(self, first: int, report: Report) -> None:
        ensemble = Ensemble(self._plan, first, self._members.values(first, self._last(first)))
        try:
            self._keep(ensemble.run(lambda: report(self._done + ensemble.delivered())))
        except BaseException:
            self._chunks[first] = ensemble.so_far()
            raise
        self._lanes = ensemble.count(Tally.LANES)
        report(self._done)

    def _run_on(self, executor: Executor, in_flight: int, report: Report) -> None:
        recipe, is_dropped = self._plan.case.system._recipe, threading.Event()
        key = uuid.uuid4().hex if recipe.has_callables() else f"{recipe.digest()} {recipe.limits}"
        tasks = (
            Task(self._plan, key, first, self._members.values(first, self._last(first)), is_dropped)
            for first in self._missing()
        )
        flying: set[Future[Chunk]] = set()
        try:
            while True:
                for task in islice(tasks, in_flight - len(flying)):
                    flying.add(executor.submit(work, task))
                if not flying:
                    return
                landed, flying = wait(flying, return_when=FIRST_COMPLETED)
                self._land(landed)
                report(self._done)
        finally:
            is_dropped.set()
            for future in flying:
                future.cancel()

    def _land(self, futures: Iterable[Future[Chunk]]) -> None:
        """The good ones first, so that a failure loses none of them."""
        for future in sorted(futures, key=lambda each: each.cancelled() or each.exception() is not None):
            self._keep(future.result())

    def run(self, executor: Executor | None, in_flight: int, progress: Progress) -> Sweep:
        try:
            with reporting(progress, self._members.count, " members") as report:
                report(self._done)
                if executor is not None:
                    self._run_on(executor, in_flight, report)
                for first in self._missing():
                    self._run_here(first, report)
            sweep = self._assemble()
            warn(sweep.warnings)
        except BaseException as error:
            carrying(error, self._assemble())
            raise
        return sweep

    def _assemble(self) -> Sweep:
        columns = self._probe.columns
        chunks = [self._chunks[first] for first in sorted(self._chunks)] or [self._probe.so_far()]
        rows = chunks[0].rows if len(chunks) == 1 else np.vstack([chunk.rows for chunk in chunks])
        sweep = Sweep(columns, rows, status=_status_words(np.concatenate([chunk.statuses for chunk in chunks])))
        sweep.varied, sweep.shape = columns[: len(self._members.names)], self._members.shape
        sweep.members = np.concatenate([chunk.first + np.arange(len(chunk.rows)) for chunk in chunks])
        sweep.failures = {member: text for chunk in chunks for member, text in chunk.messages.items()}
        sweep.stats = self._figures(chunks)
        sweep.warnings = (*self._doubts, *_complaints(sweep))
        return sweep

    def _figures(self, chunks: Sequence[Chunk]) -> dict[str, int]:
        return {
            "members": sum(len(chunk.rows) for chunk in chunks),
            "in_lanes": sum(chunk.in_lanes for chunk in chunks),
            "lanes": self._lanes,
            "threads": self._probe.count(Tally.THREADS),
            "chunks": len(self._chunks),
            "resumed": self._resumed,
        }

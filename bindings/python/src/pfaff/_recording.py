"""From a run to its result. Every short run pays for this path, so the rare cases are kept out of its way."""

from __future__ import annotations

import math
from collections.abc import Mapping
from ctypes import byref, c_double, c_void_p
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from ._abi import Array, RecordHandle, bare, decode, lib, lines, listed, view
from ._enums import EventKind, Quantity, Recorded, Statistic, Status
from ._errors import Error, carrying, warn
from ._model import Model
from ._progress import Progress, reporting
from ._remarks import (
    EVENT_WARNINGS,
    MOST_WARNINGS,
    Opening,
    closing_warnings,
    event_warning,
    figures_of,
    friction_needed,
    grouped,
    sharing_warnings,
)
from ._result import Extremes, Result, Summary
from ._run import Run, checked_end, positive
from ._settings import Settings
from ._table import Table

if TYPE_CHECKING:
    from ._system import System

ACCOUNTS = listed(lib.account_name)
_ROWS, _EVENTS, _STOPPED = int(Recorded.ROWS), int(Recorded.EVENTS), int(Status.STOPPED)
_STATISTICS, _COUNTS = int(Recorded.STATISTICS), int(Recorded.EVENT_COUNTS)
_REDUNDANCY, _EVENTS_SO_FAR = int(Recorded.REDUNDANCY), int(Statistic.EVENTS)
_Figures, _Counts = c_double * len(Statistic), c_double * len(EventKind)
_DOUBTFUL = itemgetter(*map(int, EVENT_WARNINGS))
_KINDS = {kind.value: kind.name.lower() for kind in EventKind}


def _numbers(record: c_void_p, array: int, width: int) -> Array:
    return view(bare.record_values(record, array), (bare.record_count(record, array) // width, width), record)


def _derivatives(model: Model, by: tuple[str, ...], numbers: Array, first: int) -> tuple[list[str], Array]:
    columns = list(model.columns)
    names = [f"d({name})/d({cause})" for cause in by for name in columns[first:]]
    rows = numbers.reshape(-1, len(by), len(columns))[:, :, first:]
    return names, rows.reshape(-1, len(names))


def _widen(result: Result, record: c_void_p, model: Model, settings: Settings) -> None:
    """Adds the columns of the ledger and the sensitivities, in the command's order."""
    names, blocks = list(model.columns), [result.values]
    if settings.ledger:
        names += [*ACCOUNTS[1:], ACCOUNTS[0]]
        blocks.append(np.roll(_numbers(record, Recorded.LEDGER, len(ACCOUNTS)), -1, axis=1))
    if settings.sensitivity:
        more, block = _derivatives(model, settings.sensitivity, _numbers(record, Recorded.SENSITIVITIES, 1), 1)
        names, blocks = names + more, [*blocks, block]
    Table.__init__(result, names, np.hstack(blocks))


def _events(record: c_void_p, model: Model, by: tuple[str, ...]) -> Table:
    rows = _numbers(record, Recorded.EVENTS, len(model.columns))
    names = [*model.columns, *model.names[Quantity.IMPULSES]]
    blocks = [rows, _numbers(record, Recorded.IMPULSES, 1).reshape(len(rows), model.rows)]
    if by:
        more, block = _derivatives(model, by, _numbers(record, Recorded.EVENT_SENSITIVITIES, 1), 0)
        names, blocks = names + more, [*blocks, block]
    kinds = [_KINDS[lib.record_event_kind(record, index)] for index in range(len(rows))]
    return Table(names, np.hstack(blocks), event=kinds, name=listed(lib.record_event_name, record))


def _event_warnings(record: c_void_p, width: int, settings: Settings) -> list[str]:
    if not settings.summary and not any(_DOUBTFUL(_Counts.from_address(bare.record_values(record, _COUNTS)))):
        return []
    kinds = [
        lib.record_event_kind(record, index) for index in range(lib.record_count(record, _EVENTS) // width)
    ]
    times = _numbers(record, _EVENTS, width)[:, 0]
    doubtful = [index for index, kind in enumerate(kinds) if kind in EVENT_WARNINGS]
    warnings = [
        event_warning(kinds[index], decode(lib.record_event_name(record, index)), times[index])
        for index in doubtful[:MOST_WARNINGS]
    ]
    if len(doubtful) > MOST_WARNINGS:
        warnings.append(f"and {len(doubtful) - MOST_WARNINGS} more like these, which the events list")
    if settings.summary and (EventKind.IMPACT in kinds or EventKind.JAM in kinds):
        spread = "the peak loads spread each impact over a step, and so depend on it"
        missed = "the loads leave out the impacts, whose forces have no bound"
        warnings.append(f"{spread if settings.method == 'moreau' else missed}; the events give the impulses")
    return warnings


def summary_of(run: Run) -> Summary:
    extremes = {}
    least, t_least, most, t_most = figures = [c_double() for _ in range(4)]
    for index, name in list(enumerate(listed(lib.integrator_summary_name, run.handle)))[1:]:
        run.call(lib.integrator_get_extreme, index, -1, byref(least), byref(t_least))
        run.call(lib.integrator_get_extreme, index, 1, byref(most), byref(t_most))
        extremes[name] = Extremes(*(figure.value for figure in figures))
    return Summary(extremes)


def _poles(summary: Summary) -> list[str]:
    for name, each in summary.items():
        if math.isinf(each.max) or math.isinf(each.min):
            t = each.t_max if math.isinf(each.max) else each.t_min
            return [f"'{name}' grows without bound at t = {t:.7g}, as loads of rigid links can at a dead point"]
    return []


def _advance(run: Run, record: c_void_p, until: float, every: float, progress: Progress) -> int:
    handle, watch = run.handle, run.watch
    began = lib.integrator_time(handle)
    with reporting(progress, until - began, "t") as report:
        watch.on_look = lambda: report(lib.integrator_time(handle) - began)
        try:
            status: int = run.attempt(lib.record_run, record, handle, until, every)
        finally:
            watch.on_look = None
        if status >= 0:
            report(lib.integrator_time(handle) - began)
    return status


def _gather(result: Result, run: Run, record: c_void_p, settings: Settings) -> list[str]:
    """Fills in what the record and the run have, and gives the warnings."""
    model = run.model
    result._index, result._words = model.columns, {}
    result.values = _numbers(record, _ROWS, len(model.columns))
    result._events = partial(_events, record, model, settings.sensitivity)
    address = bare.record_values(record, _STATISTICS)
    result._figures = figures = _Figures.from_address(address)[:] if address else figures_of(run)
    result._summary = None
    result.friction_needed = friction_needed(run) if model.frictions else {}
    warnings = closing_warnings(figures, settings)
    if address and figures[_EVENTS_SO_FAR]:
        if model.rows > 1 and bare.record_count(record, _REDUNDANCY):
            t, rank, holding, *groups = _numbers(record, _REDUNDANCY, 1)[:, 0].tolist()
            warnings[:0] = sharing_warnings(grouped(model, groups), rank, holding, settings, t)
        warnings += _event_warnings(record, len(model.columns), settings)
    if settings.ledger or settings.sensitivity:
        _widen(result, record, model, settings)
    if trouble := bare.record_warnings(record):
        warnings += [f"some values are nan: {reason}" for reason in lines(trouble)]
    return warnings


def _conclude(result: Result, run: Run, settings: Settings, warnings: list[str]) -> Error | None:
    """As with the command, a run fails if it lacks an account that was asked for."""
    try:
        if settings.summary:
            result._summary = summary_of(run)
            warnings += _poles(result._summary)
        if settings.ledger:
            run.call(lib.integrator_sample_ledger, lib.integrator_time(run.handle), byref(c_double()), 1)
        if settings.sensitivity:
            run.call(lib.integrator_get_sensitivity, b"t", 0, byref(c_double()))
    except Error as error:
        return error
    return None


def record(
    system: System,
    run: Run,
    settings: Settings,
    opening: Opening,
    values: Mapping[str, float],
    until: float | None,
    every: float | None,
    progress: Progress,
) -> Result:
    until = checked_end(run.end_time()) if until is None else positive("until", until, or_zero=True)
    every = 0.0 if every is None else positive("every", every)
    handle, status, error = RecordHandle(), 0, None
    try:
        if progress:
            status = _advance(run, handle, until, every, progress)
        else:
            status = run.attempt(lib.record_run, handle, run.handle, until, every)
        run.check(status)
    except BaseException as caught:  # also a Ctrl-C that came after the monitor's last look
        error = caught
    result = object.__new__(Result)
    warnings = [*opening.warnings, *_gather(result, run, handle, settings)]
    if settings.summary or settings.ledger or settings.sensitivity:
        lack = _conclude(result, run, settings, warnings)
        error = error or lack
    result._belong(system, values, warnings)
    result._engine, result._notes = opening.engine, opening.notes
    result.stopped, result.failure = status == _STOPPED, None
    if error is not None or warnings:
        _complain(result, run, error)
    return result


def _complain(result: Result, run: Run, error: BaseException | None) -> None:
    if error is None:
        try:
            return warn(result.warnings)
        except Warning as raised:  # the user has made warnings errors
            raise carrying(raised, result) from None
    cause = "interrupted" if isinstance(error, KeyboardInterrupt) else repr(error)
    t = lib.integrator_time(run.handle)
    result.failure = str(error) if isinstance(error, Error) else f"{cause} at t = {t:g}"
    raise carrying(error, result)

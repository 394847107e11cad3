"""Fits to measurements, and the values at which results meet goals."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Optional, TypeVar, Union

import numpy as np

from ._abi import Array, StudyHandle, encode, lib, lines
from ._case import Case
from ._enums import Finding, Quantity, Status
from ._errors import ArgumentError, carrying, some_of, warn
from ._run import checked_end, positive
from ._settings import items
from ._sheet import Data, Sheet, match, open_sheet
from ._table import Named, Table, axes, label, plain

Unknowns = Union[str, Sequence[str], Mapping[str, Optional[tuple[Optional[float], Optional[float]]]]]

_MEASURABLE = (
    *(Quantity.POSITIONS, Quantity.VELOCITIES, Quantity.ACCELERATIONS, Quantity.STATES, Quantity.MULTIPLIERS),
    *(Quantity.REACTIONS, Quantity.OUTPUTS, Quantity.ENERGY, Quantity.GRIPS),
)


@dataclass(frozen=True, eq=False, repr=False)
class _Findings(Named):
    runs: int
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(_Findings):
    """The `values` that fit best, with their standard `errors` and `correlations`. `fit["l"]` is one value.

    `residuals` has the root mean square of each measured column. `curves` has `t`, and each column beside its
    `measured(...)`.
    """

    converged: bool
    errors: dict[str, float]
    correlations: Array
    residuals: dict[str, float]
    curves: Table

    def _heading(self) -> list[str]:
        residuals = some_of(f"{name} {residual:.3g}" for name, residual in self.residuals.items())
        state = "converged" if self.converged else "not converged"
        return [f"Fit: {state} after {self.runs} runs; rms residuals: {residuals}"]

    def _cells(self) -> Mapping[str, Any]:
        return {**super()._cells(), "standard error": list(self.errors.values())}

    def plot(self, *names: str, ax: Any = None) -> Any:
        """Draws the measurements and the fitted curves with Matplotlib, and returns the axes."""
        curves, names = self.curves, names or tuple(self.residuals)
        pairs = [(curves[name], curves[f"measured({name})"]) for name in names]
        ax, order = axes(ax), np.argsort(curves["t"])
        for name, (fitted, measured) in zip(names, pairs):
            (line,) = ax.plot(curves["t"][order], fitted[order], label=plain(name))
            ax.plot(curves["t"], measured, ".", color=line.get_color(), alpha=0.5)
        return label(ax, "t", names)


@dataclass(frozen=True, eq=False, repr=False)
class Solution(_Findings):
    """The `values` that meet the goals. `solution["speed"]` is one of them.

    `results`, `misses` and `times` tell for each goal what was reached, how far off that is, and when.
    """

    solved: bool
    results: dict[str, float]
    misses: dict[str, float]
    times: dict[str, float]

    def _heading(self) -> list[str]:
        reached = [
            f"{goal} is within {abs(miss):.1e} of its goal, at t = {self.times[goal]:.8g}"
            for goal, miss in self.misses.items()
        ]
        return ["Solution:" if self.solved else "No solution; the closest values:", *reached]


Outcome = TypeVar("Outcome", bound=_Findings)


class _Study:
    def __init__(self, case: Case, vary: Unknowns) -> None:
        self.run, self.doubts = case.prepared(), list(case.doubts)
        self.handle = self.run.make(StudyHandle(), lib.study_create)
        bounds = vary if isinstance(vary, Mapping) else {}
        self.unknowns = items(vary)
        if not self.unknowns:
            raise ArgumentError("name the parameters or starts to find, as in vary='l, c'")
        for name in self.unknowns:
            self.call(lib.study_vary, encode(name), *_bounds(name, bounds.get(name)))

    def call(self, function: Any, *arguments: object) -> None:
        self.run.check(self.run.attempt(function, self.handle, *arguments), lib.study_message(self.handle))

    def search(self, function: Any, *arguments: object) -> BaseException | None:
        """A search that finds nothing still has its closest values."""
        status = self.run.attempt(function, self.handle, *arguments)
        message = lib.study_message(self.handle)
        if status == Status.SEARCH and self.run.watch.error is None:
            return self.run.failure(status, message)
        self.run.check(status, message)
        return None

    def array(self, finding: Finding, *shape: int) -> Array:
        values = np.empty(shape)
        self.call(lib.study_get, finding, values.ctypes.data, values.size)
        return values

    def named(self, finding: Finding, names: Sequence[str]) -> dict[str, float]:
        return dict(zip(names, self.array(finding, len(names)).tolist()))

    def conclude(self, kind: type[Outcome], error: BaseException | None, *fields: Any) -> Outcome:
        warnings = (*self.doubts, *lines(lib.study_warnings(self.handle)))
        runs = int(self.array(Finding.RUNS, 1)[0])
        outcome = kind(self.named(Finding.VALUES, self.unknowns), runs, warnings, *(error is None, *fields))
        if error is not None:
            raise carrying(error, outcome)
        warn(warnings)
        return outcome


def _bounds(name: str, given: Any) -> tuple[float, float]:
    if given is not None and np.shape(given) != (2,):
        raise ArgumentError(f"vary takes (low, high) or None for '{name}'; a first guess is given with set=")
    low, high = (None, None) if given is None else given
    return -math.inf if low is None else float(low), math.inf if high is None else float(high)


def _times(sheet: Sheet, clock: int, doubts: list[str]) -> Array:
    times = sheet.numbers(clock)
    for row in np.flatnonzero(~(times >= 0))[:1]:
        fault = "missing" if math.isnan(times[row]) else "before the model's start at t = 0"
        raise ArgumentError(f"{sheet.place(row)}: the time is {fault}")
    first, span = times.min(), np.ptp(times)
    if first > 1e4 * span > 0:  # a clock's readings, which no run would reach
        advice = "count them from the model's start at t = 0"
        raise ArgumentError(f"the times in {sheet.title} begin at {first:.10g}; {advice}")
    if first > span > 0:
        doubts.append(f"the data begin at t = {first:.10g}, but the model starts at t = 0")
    return times


def _doubts_about_columns(sheet: Sheet, case: Case, taken: Mapping[int, str]) -> list[str]:
    inputs, doubts = match(sheet, case.system._model, Quantity.INPUTS), []
    for column, heading in enumerate(sheet.headings):
        if column in taken:  # models have no units, so nothing can be converted
            if heading[len(taken[column]) :] not in ("", " (s)", " [s]"):
                doubts.append(
                    f"the column '{heading}' is taken as it stands, and must be in the model's own unit"
                )
        elif column in inputs:
            if not case.logs:
                doubts.append(f"'{inputs[column]}' is an input; to replay it, give the data as inputs= too")
        elif heading:
            doubts.append(
                f"the column '{heading}' is left out, as it is empty or not named exactly like a result"
            )
    return doubts


def _measurements(data: Data, case: Case, doubts: list[str]) -> tuple[Array, dict[str, Array]]:
    model = case.system._model
    sheet = open_sheet(data, "the data", model)
    clock = sheet.time_column(model)
    if clock is None:
        raise ArgumentError(f"there is no column named 't' (a small letter) or 'time' in {sheet.title}")
    times = _times(sheet, clock, doubts)
    names = {column: name for column, name in match(sheet, model, *_MEASURABLE).items() if column != clock}
    columns = {column: sheet.numbers(column) for column in names}
    taken = {column: name for column, name in names.items() if not np.isnan(columns[column]).all()}
    if not taken:
        example = model.names[Quantity.POSITIONS][0]
        raise ArgumentError(
            f"no column of {sheet.title} is named like a result of the model, such as '{example}'"
        )
    clock_name = "time" if sheet.column_of("t", model) is None else "t"
    doubts += _doubts_about_columns(sheet, case, {clock: clock_name, **taken})
    return times, {name: columns[column] for column, name in taken.items()}


def fit(case: Case, data: Data, vary: Unknowns) -> Fit:
    study = _Study(case, vary)
    times, measured = _measurements(data, case, study.doubts)
    for name, values in measured.items():
        study.call(lib.study_add_data, encode(name), times.ctypes.data, values.ctypes.data, times.size)
    error = study.search(lib.study_fit)
    curves = {"t": times}
    for name, fitted in zip(measured, study.array(Finding.RESULTS, len(measured), len(times))):
        curves.update({name: fitted, f"measured({name})": measured[name]})
    return study.conclude(
        Fit,
        error,
        study.named(Finding.ERRORS, study.unknowns),
        study.array(Finding.CORRELATIONS, len(study.unknowns), len(study.unknowns)),
        study.named(Finding.RESIDUALS, list(measured)),
        Table(curves, np.column_stack(list(curves.values()))),
    )


def solve(case: Case, vary: Unknowns, goal: Mapping[str, float], until: float | None) -> Solution:
    study = _Study(case, vary)
    if not isinstance(goal, Mapping) or len(goal) != len(study.unknowns):
        raise ArgumentError("each unknown in vary needs one goal, as in goal={'min(load)': 0}")
    for name, value in goal.items():
        extreme = re.fullmatch(r"(min|max)\((.*)\)", name.strip())
        side = 0 if extreme is None else 1 if extreme[1] == "max" else -1
        study.call(lib.study_add_goal, encode(extreme[2].strip() if extreme else name), side, float(value))
    if until is None:
        checked_end(study.run.end_time())
    error = study.search(lib.study_solve, math.nan if until is None else positive("until", until, or_zero=True))
    findings = Finding.RESULTS, Finding.RESIDUALS, Finding.TIMES
    return study.conclude(Solution, error, *(study.named(finding, list(goal)) for finding in findings))

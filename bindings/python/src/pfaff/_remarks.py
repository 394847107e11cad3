"""What the user should know about a run: warnings cast doubt on its numbers, and notes do not."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from ctypes import byref, c_double, c_size_t, c_void_p
from itertools import repeat
from typing import NamedTuple

from ._abi import bare, decode, lib
from ._enums import Engine, EventKind, Quantity, Statistic
from ._errors import some_of
from ._model import Model
from ._run import Run
from ._settings import Settings

MOST_WARNINGS = 10

# Plain numbers, since the member of an enumeration is slow to look up.
_STATISTICS = range(len(Statistic))
_RANK, _HOLDING, _RESIDUAL = int(Statistic.RANK), int(Statistic.HOLDING), int(Statistic.RESIDUAL)
_PASSAGES, _UNSETTLED, _STEPS = int(Statistic.PASSAGES), int(Statistic.UNSETTLED), int(Statistic.STEPS)
_MOVED = int(Statistic.POSITIONS_MOVED)
_ENGINES = [engine.name.lower() for engine in Engine]
_MEASURES = "residual", "positions_moved", "velocities_moved", "stiff_since"

_PAINLEVE = "under Coulomb's law (Painlevé's paradox)"
EVENT_WARNINGS: dict[int, str] = {
    EventKind.WOULD_RELEASE: "would let go",
    EventKind.WOULD_SLIP: "would slip",
    EventKind.JAM: f"cannot slide {_PAINLEVE}, so an impulse stops it",
    EventKind.AMBIGUOUS: f"has several motions {_PAINLEVE}, and takes the stable one",
    EventKind.SOFTENED: "bounces less than its restitution asks, which would make energy or has no solution",
}


class Opening(NamedTuple):
    """What is known of a run before it moves."""

    engine: tuple[str, str]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    is_redundant: bool


def figures_of(run: Run) -> list[float]:
    return list(map(bare.integrator_statistic, repeat(run.handle), _STATISTICS))


def named_figures(figures: Sequence[float], engine: tuple[str, str]) -> dict[str, float | str]:
    named: dict[str, float | str] = {"engine": engine[0], "engine_note": engine[1]}
    for which, figure in zip(Statistic, figures):
        name = which.name.lower()
        named[name] = figure if name in _MEASURES or math.isnan(figure) else int(figure)
    return named


def engine_of(run: Run) -> tuple[str, str]:
    return _ENGINES[bare.integrator_engine(run.handle)], decode(bare.integrator_engine_note(run.handle))


def is_redundant(handle: c_void_p) -> bool:
    return bool(bare.integrator_statistic(handle, _RANK) < bare.integrator_statistic(handle, _HOLDING))


def grouped(model: Model, numbers: Iterable[float]) -> tuple[tuple[str, ...], ...]:
    """The multipliers by the numbers of their groups, of which 0 is none."""
    groups: dict[float, list[str]] = {}
    for number, name in zip(numbers, model.names[Quantity.MULTIPLIERS]):
        groups.setdefault(number, []).append(name)
    return tuple(tuple(groups[number]) for number in sorted(groups) if number > 0)


def shared_loads(model: Model, handle: c_void_p) -> tuple[tuple[str, ...], ...]:
    """The groups of multipliers that are not unique."""
    numbers = (c_size_t * model.rows)()
    is_known = is_redundant(handle) and lib.integrator_get_redundancy(handle, numbers, model.rows) == 0
    return grouped(model, numbers) if is_known else ()


def sharing_warnings(
    groups: Iterable[Iterable[str]], rank: float, holding: float, settings: Settings, t: float | None
) -> list[str]:
    names = [name for group in groups for name in group]
    when = "" if t is None else f"at t = {t:.6g}, "
    how = "one sharing of many" if settings.method == "moreau" else "those of least norm"
    count = f"only {rank:.0f} of the {holding:.0f} constraint rows are independent"
    return [f"{when}{count}. Not unique, and given as {how}: {some_of(names)}"] if names else []


def redundancy(model: Model, handle: c_void_p, settings: Settings, t: float | None = None) -> list[str]:
    rank, holding = (lib.integrator_statistic(handle, which) for which in (_RANK, _HOLDING))
    return sharing_warnings(shared_loads(model, handle), rank, holding, settings, t)


def opening_of(run: Run, settings: Settings, doubts: Iterable[str] = ()) -> Opening:
    notes = []
    if run.model.is_vakonomic:
        notes.append("this is an optimal path (vakonomic motion), and not how the system would move")
    moved = bare.integrator_statistic(run.handle, _MOVED)
    if moved and moved > 1e-12 * max(map(abs, run.array(Quantity.POSITIONS).tolist())):
        notes.append(f"assembly moved the guessed positions by {moved:.3g}")
    shared = run.attempt(redundancy, run.model, run.handle, settings) if is_redundant(run.handle) else ()
    warnings = (*doubts, *shared)
    return Opening(engine_of(run), tuple(notes), warnings, bool(shared))


def event_warning(kind: int, name: str, t: float) -> str:
    return f"at t = {t:.10g}, '{name}' {EVENT_WARNINGS[kind]}"


def closing_warnings(figures: Sequence[float], settings: Settings) -> list[str]:
    warnings = []
    if settings.stabilize in ("none", "baumgarte") and figures[_RESIDUAL] > 0:
        warnings.append(f"without projection, the constraints were off by up to {figures[_RESIDUAL]:.3g}")
    if figures[_PASSAGES]:
        warnings.append(
            "the motion kept its branch through singular positions; multipliers may grow without bound there"
        )
    if figures[_UNSETTLED]:
        share = f"{figures[_UNSETTLED]:.0f} of the {figures[_STEPS]:.0f} steps"
        warnings.append(f"{share} used up their passes, so their forces are approximate; see passes=")
    return warnings


def stiffness(figures: Sequence[float]) -> list[str]:
    since, implicit = figures[Statistic.STIFF_SINCE], figures[Statistic.IMPLICIT_STEPS]
    if math.isnan(since):
        return []
    took = f", and radau took {implicit:.0f} of the {figures[_STEPS]:.0f} steps"
    return [f"the model is stiff by t = {since:.3g}" + (took if implicit else "; method='radau' may be faster")]


def friction_needed(run: Run) -> dict[str, dict[str, float]]:
    needs = {}
    for constraint in run.model.frictions:
        figures = {"grip": c_double(), "coefficient": c_double(), "t": c_double()}
        places = map(byref, figures.values())
        if run.attempt(lib.integrator_get_friction_needed, run.handle, constraint.handle, *places) == 0:
            needs[constraint.name] = {key: figure.value for key, figure in figures.items()}
    return needs


def friction_note(name: str, grip: float, coefficient: float, t: float) -> str:
    if math.isinf(grip):
        return f"no friction would do for '{name}', which bears a load at t = {t:.6g} and has no limit"
    if math.isnan(coefficient):
        return f"'{name}' needed {grip:.6g} times its limit, at t = {t:.6g}"
    needed = f"a friction coefficient of {coefficient:.6g} ({grip:.3g} times its limit)"
    return f"'{name}' needed {needed}, at t = {t:.6g}"

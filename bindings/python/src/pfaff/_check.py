"""What a model amounts to, at its start."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from ctypes import byref, c_size_t
from dataclasses import dataclass
from typing import Any

from ._abi import decode, lib
from ._case import Case
from ._enums import Quantity, Statistic, Status, Trait
from ._errors import RunError, some_of, warn
from ._geometry import Geometry
from ._model import Model
from ._remarks import shared_loads
from ._run import Run
from ._table import Report

LONGEST_GROWTH = 1024


@dataclass(frozen=True, eq=False, repr=False)
class Check(Report):
    """The rank and the freedoms, and what Frobenius' test finds, with the keys of `pfaff check --json`.

    What is not known is None, and `verdict` says why. `constraints` counts rows, and `kinds` sorts them.
    """

    coordinates: int
    constraints: int
    kinds: dict[str, int]
    drives: int
    motors: int
    holding: int
    rank: int
    freedoms: int
    positions_moved: float
    velocities_moved: float
    integrable: bool | None
    controllable: bool | None
    has_time: bool | None
    generic_start: bool | None
    reach: int | None
    dimension: int | None
    growth: tuple[int, ...] | None
    growth_at_start: tuple[int, ...] | None
    can_run: bool
    singular: bool
    not_unique: tuple[tuple[str, ...], ...]
    verdict: str
    warnings: tuple[str, ...]

    def _cells(self) -> Mapping[str, Any]:
        names = ["coordinates", "constraints", "drives", "motors", "holding", "rank", "freedoms"]
        shown = [name for name in names if name not in ("drives", "motors") or getattr(self, name)]
        return {"figure": shown, "value": [getattr(self, name) for name in shown]}

    def _remarks(self) -> list[str]:
        remarks = []
        if self.holding > self.rank:
            remarks.append(f"Only {self.rank} of the {self.holding} rows that hold are independent.")
        if self.singular:
            remarks.append("The start is a singular position, where the rank is lower than it is nearby.")
        for group in () if self.singular else self.not_unique[:8]:
            fate = "can share their load in many ways" if group[1:] else "acts on nothing, and is given as 0"
            remarks.append(f"{some_of(group)} {fate}.")
        return [*remarks, *self.verdict.splitlines(), *super()._remarks()]


def _start(case: Case) -> tuple[Run, tuple[str, ...]]:
    """A model that only has constraints cannot run, and can still be checked."""
    run = case.fresh()
    try:
        run.call(lib.integrator_start)
    except RunError as error:
        if error.status != Status.SINGULAR:
            raise
        return case.fresh(), (f"the model cannot run: {error}",)
    return run, ()


def _rows(model: Model) -> dict[str, Any]:
    rows: Counter[str] = Counter()
    for constraint in model.constraints():
        rows["drive" if constraint.is_drive else constraint.kind.name.lower()] += constraint.rows
    kinds = {kind: rows[kind] for kind in ("holonomic", "pfaffian", "chetaev")}
    return {
        "constraints": sum(kinds.values()),
        "kinds": kinds,
        "drives": rows["drive"],
        "motors": rows["motor"],
    }


def _traits(geometry: Geometry) -> dict[str, Any]:
    kinds = {
        **dict.fromkeys(["holding", "rank", "reach", "dimension"], int),
        **dict.fromkeys(["positions_moved", "velocities_moved"], float),
        **dict.fromkeys(["integrable", "controllable", "has_time", "generic_start"], bool),
    }
    values = {name: geometry.trait(Trait[name.upper()]) for name in kinds}
    return {name: None if math.isnan(x) else kinds[name](x) for name, x in values.items()}


def _growth(geometry: Geometry, at_start: bool) -> tuple[int, ...] | None:
    growth, length = (c_size_t * LONGEST_GROWTH)(), c_size_t()
    geometry.call(lib.geometry_get_growth, at_start, growth, LONGEST_GROWTH, byref(length))
    return tuple(growth[: length.value]) or None


def check(case: Case) -> Check:
    run, warnings = _start(case)
    geometry, runs = Geometry(case, run), not warnings
    traits, coordinates = _traits(geometry), len(run.model.names[Quantity.POSITIONS])
    found = Check(
        coordinates=coordinates,
        freedoms=coordinates - traits["rank"],
        growth=_growth(geometry, False),
        growth_at_start=_growth(geometry, True),
        can_run=runs,
        singular=runs and bool(lib.integrator_statistic(run.handle, Statistic.SINGULAR)),
        not_unique=run.attempt(shared_loads, run.model, run.handle),
        verdict=decode(lib.geometry_verdict(geometry.handle)).rstrip("\n"),
        warnings=warnings,
        **_rows(run.model),
        **traits,
    )
    run.check(0)  # a Ctrl-C in the calls that give no status
    warn(warnings)
    return found

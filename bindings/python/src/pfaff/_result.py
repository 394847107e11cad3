"""What a run gave."""

from __future__ import annotations

import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ._abi import Array
from ._enums import Quantity
from ._errors import UsageError
from ._picture import Picture, Pictured
from ._remarks import friction_note, named_figures, stiffness
from ._run import run_with
from ._stored import Stored
from ._table import Report, Table, look_up

if TYPE_CHECKING:
    from collections.abc import Callable

    from ._system import System


@dataclass(frozen=True)
class Extremes(Stored):
    """The least and the greatest value of a result, also between the rows, with their times."""

    min: float
    t_min: float
    max: float
    t_max: float


class Summary(Report, Mapping[str, Extremes]):
    """The extremes of each column, and of magnitudes such as `norm(lambda(pin))`."""

    _FIELDS = ("_extremes",)

    def __init__(self, extremes: dict[str, Extremes]) -> None:
        self._extremes = extremes

    def __getitem__(self, name: str) -> Extremes:
        extremes: Extremes = look_up("result", name, self._extremes)
        return extremes

    def __iter__(self) -> Iterator[str]:
        return iter(self._extremes)

    def __len__(self) -> int:
        return len(self._extremes)

    def _cells(self) -> Mapping[str, Any]:
        keys = "min", "t_min", "max", "t_max"
        return {"name": list(self), **{key: [getattr(each, key) for each in self.values()] for key in keys}}


class Motion(Table, Pictured):
    """Rows in time that belong to a system.

    `system` is that system, and `warnings` are the reasons to doubt the rows.
    """

    _FIELDS = (*Table._FIELDS, "system", "_parameters", "warnings", "_coordinates")

    system: System | None
    warnings: tuple[str, ...]
    _parameters: Mapping[str, float]  # at least those that were set
    _coordinates: tuple[str, ...]

    def _belong(self, system: System, parameters: Mapping[str, float], warnings: Sequence[str]) -> None:
        self.system, self._parameters, self.warnings = system, parameters, tuple(warnings)
        self._coordinates = system._model.names[_POSITIONS]

    @property
    def parameters(self) -> dict[str, float]:
        """The values that the parameters had."""
        if self.system is None:
            return dict(self._parameters)
        return run_with(self.system._model, self._parameters).parameters()

    @property
    def t(self) -> Array:
        """The times of the rows."""
        return self.values[:, 0]

    def _plotted(self) -> tuple[str, Sequence[str]]:
        return "t", self._coordinates

    def _picture(self) -> Picture:
        return Picture.of(self.system, self._parameters, self)

    def _state(self) -> dict[str, Any]:
        state = super()._state()
        if self.system is not None and self.system._recipe.has_callables():
            try:
                pickle.dumps(self.system)
            except (pickle.PicklingError, AttributeError, TypeError):  # the rows are worth keeping without it
                state.update(system=None, parameters=self.parameters)
        return state


_POSITIONS = Quantity.POSITIONS


class Result(Motion):
    """The rows of a run, with the columns of `pfaff run`. `result["x"]` is a NumPy array.

    `stopped` tells whether an event with `stop` ended it. `failure` is None, or the message if it failed or was
    interrupted. `friction_needed` has the greatest `grip` of each watched constraint, with its `coefficient`
    and its `t`.
    """

    _FIELDS = (
        *Motion._FIELDS,
        *("stopped", "failure", "friction_needed", "_events", "_summary", "_figures", "_engine", "_notes"),
    )

    stopped: bool
    failure: str | None
    friction_needed: dict[str, dict[str, float]]
    _events: Table | Callable[[], Table]
    _summary: Summary | None
    _figures: list[float]
    _engine: tuple[str, str]
    _notes: tuple[str, ...]

    @property
    def events(self) -> Table:
        """A row for each event, from just after it: its `event` and `name`, the columns, and the impulses."""
        events = self._events
        if not isinstance(events, Table):
            events = self._events = events()
        return events

    @property
    def summary(self) -> Summary:
        """The extremes over the whole run, if it was asked for with `summary=True`."""
        if self._summary is None:
            raise UsageError("this run has no summary; ask for one with summary=True")
        return self._summary

    @property
    def stats(self) -> dict[str, Any]:
        """The engine, the steps, the worst residual, and the other figures since the start."""
        return named_figures(self._figures, self._engine)

    @property
    def notes(self) -> tuple[str, ...]:
        """What else is good to know, such as that the model is stiff."""
        needs = (friction_note(name, **need) for name, need in self.friction_needed.items())
        return (*self._notes, *stiffness(self._figures), *needs)

    def _remarks(self) -> list[str]:
        return super()._remarks() + ([f"failed: {self.failure}"] if self.failure else [])

    def _picture(self) -> Picture:
        picture = super()._picture()
        picture.mark(np.asarray(self.events["t"]).tolist(), *self.events._words.values())
        return picture

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "events": self.events}

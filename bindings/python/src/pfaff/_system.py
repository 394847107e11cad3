"""A compiled model, and all that can be asked of it."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import _brackets, _check, _gait, _geometry, _study, _text
from ._abi import encode
from ._case import Case, Prototype, Shelf
from ._chunk import Plan
from ._display import counted
from ._enums import Quantity
from ._errors import ArgumentError, some_of, warn
from ._integrator import Integrator
from ._limits import Limits, checked
from ._members import Members
from ._model import Draft, Model, Recipe, Step, Values, formula_of
from ._modes import Equilibrium, Modes, linearize
from ._progress import Progress
from ._recording import record
from ._remarks import opening_of
from ._result import Result
from ._run import Run, positive, whole
from ._saved import restore
from ._settings import ModelOptions, MotionOptions, RunOptions, Settings
from ._sheet import Data
from ._sweep import Campaign, Sweep, executor_of
from ._table import Report, Table

if TYPE_CHECKING:
    from typing_extensions import Unpack

Names = tuple[str, ...]


def _names(quantity: Quantity, doc: str) -> Any:
    return property(lambda system: system._model.names[quantity], doc=doc)


class System(Report):
    """A model, from `load`, `parse`, `from_sympy` or a `Builder`. It never changes, so threads may share it.

    Every question takes `engine`, and:
        set: values or formulas for params, inputs and consts, as in `set={"l": 2, "release": "30 deg"}`.
        start: first values of coordinates, velocities and states, which are held while the others follow.

    Those that integrate also take the command's options, which `run` lists.
    """

    _SOURCE = "pfaff.load, pfaff.parse, pfaff.from_sympy or a pfaff.Builder"

    coordinates: Names = _names(Quantity.POSITIONS, "The names of the coordinates.")
    states: Names = _names(Quantity.STATES, "The names of the first-order variables.")
    inputs: Names = _names(Quantity.INPUTS, "The names of the inputs.")
    multipliers: Names = _names(
        Quantity.MULTIPLIERS, "The names of the multipliers, one to each constraint row."
    )
    outputs: Names = _names(Quantity.OUTPUTS, "The names of the outputs.")
    columns: Names = _names(Quantity.COLUMNS, "The names of a result's columns.")

    def __init__(self, recipe: Recipe) -> None:
        self._adopt(recipe._asdict())
        self._compiled: Model | None = Model(self._recipe)

    def _adopt(self, state: dict[str, Any]) -> None:
        """It is compiled when first used, so that stored results open at once."""
        self._recipe, self._compiled, self._lock = Recipe(**state), None, threading.RLock()
        self._prototypes: Shelf[Settings, Prototype] = Shelf()
        self._variants: Shelf[object, System] = Shelf()

    def _state(self) -> dict[str, Any]:
        return self._recipe._asdict()

    @property
    def _model(self) -> Model:
        if self._compiled is None:
            with self._lock:
                self._compiled = self._compiled or Model(self._recipe)
        return self._compiled

    def _variant(self, values: Values, steps: tuple[Step, ...]) -> System:
        key = tuple((name, formula_of(name, value)) for name, value in values.items()), steps
        return self._variants.get(key, lambda: System(self._recipe.changed(values, steps)))

    @property
    def name(self) -> str:
        """The name of its file without the ending, or "model"."""
        return next((PurePath(step[1]).stem for step in self._recipe.steps if step[0] == "file"), "model")

    @property
    def text(self) -> str:
        """The statements that it was made from. Values that were `set`, and functions, are not among them."""
        files = self._recipe.files
        steps = (step for step in self._recipe.steps if step[0] in ("file", "text"))
        return "\n".join(_decoded(files[given]) if kind == "file" else given for kind, given in steps)

    @property
    def parameters(self) -> dict[str, float]:
        """The parameters, with their values in the model."""
        return Run(self._model).parameters()

    @property
    def constraints(self) -> dict[str, str]:
        """The kind of each constraint: "holonomic", "pfaffian", "chetaev" or "motor"."""
        return {each.name: each.kind.name.lower() for each in self._model.constraints()}

    def evaluate(self, formula: str, *, set: Values | None = None) -> float:
        """Works out a formula of numbers, constants and parameters, such as "2*pi*sqrt(l/g)"."""
        return Draft(self._recipe.changed(set)).evaluate(formula)

    def run(
        self,
        until: float | None = None,
        every: float | None = None,
        *,
        progress: Progress = False,
        **options: Unpack[RunOptions],
    ) -> Result:
        """Simulates from t = 0. Any exception, KeyboardInterrupt included, has the rows so far as `result`.

        until: the end time; by default the model's `until`.
        every: the time between rows; by default there are at most 1,001.
        set, start: other values; see `System`.
        tol: the relative error allowed in a step; 1e-8.
        method: "auto", "taylor", "rk8" or "radau"; or with a fixed `step`, "rk4", "rattle" or "moreau".
        step: the fixed step, or the longest adaptive one.
        passes: the most passes over the contacts in a step of moreau.
        stabilize: "project", "baumgarte", "both" or "none"; `alpha` and `beta` are Baumgarte's gains.
        engine: "native" or "reference".
        inputs: a log of the inputs to replay: a CSV file, a dict or a DataFrame, with a column `t`.
        summary: keep the extremes of all results, as `Result.summary`.
        ledger: add the columns `work(...)`.
        sensitivity: parameters or starts; adds the columns `d(x)/d(l)`.
        vakonomic: follow the optimal path, which is not how bodies move; `costate` has its first costates.
        progress: True for a bar, or a function of how much is done and the total.
        """
        return _simulate(Case(self, options, RunOptions), until, every, progress)

    def inverse(
        self,
        motion: str | Sequence[str],
        motor: str | Sequence[str | None] | None = None,
        *,
        until: float | None = None,
        every: float | None = None,
        progress: Progress = False,
        **options: Unpack[RunOptions],
    ) -> Result:
        """Runs with a prescribed motion such as "a = sin(t)", whose multipliers are the motors' forces.

        `motor` tells where they act if that is elsewhere, as in "shoulder, elbow". For several motions, give a
        list of each. The other keywords are those of `run`.
        """
        motions, motors = _listed(motion), _listed(motor)
        if not motions or len(motors) not in (0, len(motions)):
            raise ArgumentError(
                "give motions such as 'a = sin(t)', and for each one text of motors such as 'a, b'"
            )
        steps = [("motion", *pair) for pair in zip_longest(motions, motors)]
        return _simulate(Case(self, options, RunOptions, steps), until, every, progress)

    def integrator(self, **options: Unpack[RunOptions]) -> Integrator:
        """A run at its start, to be moved step by step. The keywords are those of `run`."""
        case = Case(self, options, RunOptions)
        run, opening = case.started()
        warn(opening.warnings)
        return Integrator(case.system, run, case.settings, opening)

    def restore(self, state: bytes | str | os.PathLike[str], *, vakonomic: bool = False) -> Integrator:
        """The run that `Integrator.save` or `pfaff run --save` saved, from its bytes or its file.

        It has its own settings and parameters. The system must have the same statements and consts.
        """
        system = self._variant({}, (("vakonomic",),)) if vakonomic else self
        run, settings = restore(system._model, state)
        opening = opening_of(run, settings)
        warn(opening.warnings)
        return Integrator(system, run, settings, opening)

    def sweep(
        self,
        vary: Mapping[str, ArrayLike] | None = None,
        *,
        members: Data | None = None,
        until: float | None = None,
        summary: bool = False,
        threads: int | None = None,
        lanes: int | None = None,
        executor: Any = None,
        chunk: int | None = None,
        in_flight: int = 256,
        checkpoint: str | os.PathLike[str] | None = None,
        progress: Progress = None,
        **options: Unpack[MotionOptions],
    ) -> Sweep:
        """Runs many members, and keeps the last row of each. Any exception has those so far as `result`.

        vary: the values of params, inputs or starts. Several make a grid, with the last changing fastest.
        members: a row for each member, in a CSV file, a dict or a DataFrame; `vary` crosses with it.
        summary: add `min(...)` and `max(...)` of each column.
        threads: by default one to each processor, or one to each chunk on an executor.
        lanes: the most members in one vector.
        executor: a `concurrent.futures.Executor` or a Dask client, to run the chunks.
        chunk: the members in a chunk, rounded up to a multiple of 8; by default a 64th, up to 16,384.
        in_flight: the most chunks that the executor has at once.
        checkpoint: a folder that keeps each chunk. The same call again runs only what is missing.
        progress: as for `run`. By default a long sweep shows a bar on a screen, if tqdm is installed.
        """
        case = Case(self, options, MotionOptions)
        case.settings = case.settings._replace(summary=summary or None)
        roster, pool = (
            Members(case.system._model, vary, members),
            None if executor is None else executor_of(executor),
        )
        end = math.nan if until is None else positive("until", until, or_zero=True)
        plan = Plan(
            case, roster.names, end, whole("threads", threads) or int(bool(pool)), whole("lanes", lanes)
        )
        campaign = Campaign(plan, roster, whole("chunk", chunk), bool(pool) or checkpoint is not None)
        if checkpoint is not None:
            campaign.resume(checkpoint)
        return campaign.run(pool, whole("in_flight", in_flight) or 1, progress)

    def check(self, **options: Unpack[ModelOptions]) -> _check.Check:
        """Explains the constraints: their rank, the freedoms, and whether they are integrable."""
        return _check.check(Case(self, options, ModelOptions))

    def equations(self, *, set: Values | None = None, vakonomic: bool = False) -> _text.Equations:
        """Lagrange's equations and the constraints, as text and as LaTeX."""
        is_same = not set and not vakonomic
        system = self if is_same else self._variant(set or {}, (("vakonomic",),) if vakonomic else ())
        return _text.equations(system._model)

    def equilibrium(self, *, steady: bool = False, **options: Unpack[ModelOptions]) -> Equilibrium:
        """Finds the rest near the start, or with `steady` any steady motion, and its loads."""
        return linearize(self._started(options), Equilibrium, steady)

    def modes(self, *, steady: bool = False, **options: Unpack[ModelOptions]) -> Modes:
        """The modes about the start, which must be steady. With `steady`, such a state is found first."""
        return linearize(self._started(options), Modes, steady)

    def fit(self, data: Data, vary: _study.Unknowns, **options: Unpack[MotionOptions]) -> _study.Fit:
        """Finds parameters and starts from measurements. A SearchError has the best so far as `result`.

        data: a CSV file, a dict or a DataFrame, with `t` and columns that are named like results.
        vary: the unknowns, as names, or as a dict of bounds `(low, high)`; None is no bound.
        """
        return _study.fit(Case(self, options, MotionOptions, data=data), data, vary)

    def solve(
        self,
        vary: _study.Unknowns,
        goal: Mapping[str, float],
        *,
        until: float | None = None,
        **options: Unpack[MotionOptions],
    ) -> _study.Solution:
        """Finds the unknowns, given as for `fit`, at which results take values.

        `goal={"x": 1}` is about the end of the run, and `goal={"min(load)": 0}` about an extreme.
        """
        return _study.solve(Case(self, options, MotionOptions), vary, goal, until)

    def export(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        prefix: str | None = None,
        **options: Unpack[ModelOptions],
    ) -> _text.Export:
        """The model as C99 that needs no library. With a `path`, it is also written to path.c and path.h."""
        return _text.export(self._started(options), self.name, path, prefix)

    def bracket(
        self,
        of: str | Sequence[str] | None = None,
        *,
        field: str | Sequence[str] | None = None,
        depth: int | None = None,
        size: float | None = None,
        **options: Unpack[ModelOptions],
    ) -> _brackets.Brackets:
        """Lie brackets at the start: those `of` words such as "[A, [A, B]]", or all up to a `depth`, 2.

        field: fields of your own, such as "roll = [cos(a), sin(a), 0]".
        size: drive each bracket's loop, with legs this long.
        """
        steps = [("text", f"field {each}") for each in _listed(field)]
        return _brackets.bracket(Case(self, options, ModelOptions, steps), of, depth, size)

    def gait(
        self, until: float | None = None, every: float | None = None, **options: Unpack[ModelOptions]
    ) -> _gait.Gait:
        """The connection of the driven shapes, its curvature, and the net motion of the model's gait."""
        return _gait.gait(Case(self, options, ModelOptions), until, every)

    def connection(self, grid: Mapping[str, ArrayLike], **options: Unpack[ModelOptions]) -> Table:
        """`connection(x,a)` and `curvature(x,a,b)` at all combinations of the values of the shapes."""
        return _gait.connection(Case(self, options, ModelOptions), grid)

    def steer(
        self,
        to: Mapping[str, float],
        *,
        every: float | None = None,
        searches: int | None = None,
        **options: Unpack[ModelOptions],
    ) -> _geometry.Path:
        """The shortest admissible path to a target. What `to` does not name may end anywhere.

        `every` is the length between rows, and `searches` how many first guesses to try.
        """
        return _geometry.steer(Case(self, options, ModelOptions), to, every, searches)

    def _started(self, options: Mapping[str, Any]) -> Run:
        return Case(self, options, ModelOptions).started()[0]

    def _heading(self) -> list[str]:
        sizes = counted(len(self.coordinates), "coordinate"), counted(self._model.rows, "constraint row")
        return [f"System {self.name}: {', '.join(sizes)}"]

    def _cells(self) -> Mapping[str, Any]:
        kinds = {
            kind.lower(): Quantity[kind]
            for kind in ("STATES", "PARAMETERS", "INPUTS", "MULTIPLIERS", "OUTPUTS")
        }
        lists = {
            "coordinates": self.coordinates,
            **{kind: self._model.names[each] for kind, each in kinds.items()},
        }
        shown = {kind: some_of(names) for kind, names in lists.items() if names}
        return {"kind": list(shown), "names": list(shown.values())}


def _decoded(content: bytes) -> str:
    """As the library reads a model. Wide forms show by their marks or their zeros."""
    for form in "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be":
        if (
            "\0" < (first := content[: 4 if "32" in form else 2].decode(form, "replace")) < "\x7f"
            or first == "\ufeff"
        ):
            return content.decode(form, "replace").removeprefix("\ufeff")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")


def _listed(given: str | Sequence[str | None] | None) -> list[str | None]:
    return [] if given is None else [given] if isinstance(given, str) else list(given)


def _simulate(case: Case, until: float | None, every: float | None, progress: Progress) -> Result:
    run, opening = case.started()
    return record(case.system, run, case.settings, opening, case.values, until, every, progress)


def compile_steps(
    steps: Sequence[Step], values: Values | None, limits: Limits | None, forbid_tables: bool
) -> System:
    try:
        folder = os.getcwd()
    except FileNotFoundError:  # it has been deleted, which only relative paths need mind
        folder = ""
    return System(Recipe(tuple(steps), {}, {}, folder, checked(limits), bool(forbid_tables)).changed(values))


def file_step(path: str | os.PathLike[str]) -> Step:
    name = os.fsdecode(path)
    encode(name)
    if "\n" in name:
        raise ArgumentError("this is the text of a model, and no path; give it to pfaff.parse")
    return "file", name


def load(
    path: str | os.PathLike[str],
    *,
    set: Values | None = None,
    limits: Limits | None = None,
    forbid_tables: bool = False,
) -> System:
    """Reads and compiles a model file.

    set: replaces the values of consts, params and inputs.
    limits: other bounds on the model and on all that is asked of it, as in `limits={"rows": 1e9}`. Their names
        are text, nesting, range, graph, work, memory, events and rows.
    forbid_tables: lets the model read no file.
    """
    return compile_steps([file_step(path)], set, limits, forbid_tables)


def parse(
    text: str, *, set: Values | None = None, limits: Limits | None = None, forbid_tables: bool = False
) -> System:
    """Compiles a model that is given as text. The keywords are as for `load`."""
    return compile_steps([("text", text)], set, limits, forbid_tables)

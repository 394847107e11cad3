"""Systems from SymPy's expressions. SymPy is imported only when one is asked for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .._errors import optional

if TYPE_CHECKING:
    from .. import System


def from_sympy(
    lagrangian: Any,
    coordinates: Iterable[Any] | None = None,
    *,
    constraints: Iterable[Any] | Mapping[str, Any] = (),
    constraint_names: Iterable[str] | None = None,
    forces: Iterable[tuple[Any, Any]] | Mapping[Any, Any] = (),
    frame: Any = None,
    parameters: Mapping[Any, Any] | None = None,
    inputs: Mapping[Any, Any] | None = None,
    start: Mapping[Any, Any] | None = None,
    guess: Mapping[Any, Any] | None = None,
    outputs: Mapping[str, Any] | None = None,
    statements: str = "",
    limits: Mapping[str, float] | None = None,
    forbid_tables: bool = False,
) -> System:
    """Make a system from a Lagrangian and its coordinates, or from a ``LagrangesMethod``.

    The multipliers are those of ``M q'' = F + A^T lambda``. That is the sign of SymPy's ``rhs()`` and
    ``mass_matrix_full``, and the opposite of its ``solve_multipliers()`` and ``form_lagranges_equations()``.

    Args:
        lagrangian: An expression, or a ``LagrangesMethod``, which brings its coordinates, constraints, forces
            and frame.
        coordinates: Functions of time, as ``dynamicsymbols`` makes them.
        constraints: Each is an expression that is zero, an ``Eq``, a one-sided ``>=`` or ``<=``, or a matrix
            of rows. They are called ``c1``, ``c2`` and so on, or by the keys of a mapping.
        constraint_names: Names in place of ``c1``, ``c2``, ... A method's holonomic constraints come first.
        forces: Pairs of ``(Point, force)``, ``(ReferenceFrame, torque)`` or ``(expression, force)``.
        frame: The inertial frame, which forces on points and frames need.
        parameters: The value of each other symbol, as a number or an expression of other parameters. A
            function of time may be given an expression of time.
        inputs: Symbols that are set between steps, with their first values.
        start: Initial values that are held, as in ``{x: 1, x.diff(): 0}``.
        guess: Initial values that may move to satisfy the constraints. Whatever is not given is a guess of 0.
        outputs: Further columns, by name.
        statements: Lines in the model language to add at the end, such as events.
        limits: As for ``load``.
        forbid_tables: As for ``load``.

    Raises:
        ArgumentError: A symbol has no value, or something has no counterpart in the model language.
        TypeError: An argument is not of the kind described here.
    """
    optional("sympy", "sympy")
    from .. import parse
    from .mechanics import gather
    from .model import Model

    mechanics = gather(lagrangian, coordinates, constraints, constraint_names, forces, frame)
    model = Model(mechanics.coordinates, parameters or {}, inputs or {}, outputs or {})
    model.add_mechanics(mechanics)
    model.add_initial("start", start or {})
    model.add_initial("guess", guess or {})
    model.add_outputs()
    return parse(model.text() + statements, limits=limits, forbid_tables=forbid_tables)

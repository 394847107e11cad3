"""Brings the caller's arguments, or what a LagrangesMethod keeps, into one form."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import sympy  # type: ignore[import-untyped]
from sympy.core.function import AppliedUndef  # type: ignore[import-untyped]
from sympy.physics.mechanics import LagrangesMethod, Point, ReferenceFrame, Vector  # type: ignore[import-untyped]

from .._errors import ArgumentError
from .names import checked


class Force(NamedTuple):
    size: Any
    on: Any
    is_on_velocity: bool


class Mechanics(NamedTuple):
    lagrangian: Any
    coordinates: list[Any]
    constraints: dict[str, Any]
    forces: list[Force]


def scalar(value: Any, role: str) -> Any:
    """A number or an expression. Strings are refused, since SymPy would run them as code."""
    if isinstance(value, sympy.MatrixBase) and value.shape == (1, 1):
        value = value[0]
    try:
        converted = sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        converted = None
    if not isinstance(converted, sympy.Expr) or converted.is_Matrix:
        raise TypeError(f"{role} must be a number or a SymPy expression, not {type(value).__name__}")
    return converted


def listed(items: Any) -> list[Any]:
    """One expression may stand for a list of one."""
    is_single = not hasattr(items, "__iter__") and not isinstance(items, sympy.MatrixBase)
    return [items] if is_single else list(items)


def gather(
    lagrangian: Any, coordinates: Any, constraints: Any, names: Iterable[str] | None, forces: Any, frame: Any
) -> Mechanics:
    named = dict(constraints) if isinstance(constraints, Mapping) else {}
    unnamed = [] if isinstance(constraints, Mapping) else listed(constraints)
    loads = list(forces.items() if isinstance(forces, Mapping) else forces)
    if isinstance(lagrangian, LagrangesMethod):
        if coordinates is not None:
            raise TypeError("a LagrangesMethod has its own coordinates; give none")
        method = lagrangian
        # Of the holonomic constraints, the public `coneqs` holds only the time derivatives.
        holonomic = list(method._hol_coneqs)
        unnamed = holonomic + list(method.coneqs)[len(holonomic) :] + unnamed
        lagrangian, coordinates, loads = method._L, method.q, [*method.forcelist, *loads]
        frame = frame if method.inertial is None else method.inertial
    return Mechanics(
        scalar(lagrangian, "the Lagrangian, unless it is a LagrangesMethod,"),
        checked_coordinates([] if coordinates is None else listed(coordinates)),
        name_constraints(unnamed, names, named),
        [force for load in loads for force in components(load, frame)],
    )


def checked_coordinates(coordinates: list[Any]) -> list[Any]:
    if not coordinates:
        raise TypeError("a Lagrangian needs its coordinates, as in from_sympy(L, [x, y])")
    for q in coordinates:
        if not isinstance(q, AppliedUndef) or len(q.args) != 1 or not q.args[0].is_Symbol:
            raise TypeError(f"the coordinate {q} must be a function of time, as dynamicsymbols makes")
        if q.args != coordinates[0].args:
            raise ArgumentError(f"the coordinates {coordinates[0]} and {q} have different symbols for time")
    return coordinates


def name_constraints(unnamed: list[Any], names: Iterable[str] | None, named: dict[str, Any]) -> dict[str, Any]:
    if names is None:
        names = (f"c{k + 1}" for k in range(len(unnamed)))
    names = [names] if isinstance(names, str) else list(names)
    if len(names) != len(unnamed):
        raise ArgumentError(f"constraint_names has {len(names)}, but {len(unnamed)} constraints need a name")
    constraints: dict[str, Any] = {}
    for name, constraint in [*zip(names, unnamed), *named.items()]:
        if checked(name, "a constraint") in constraints:
            raise ArgumentError(f"two constraints are called '{name}'")
        constraints[name] = constraint
    return constraints


def components(load: Any, frame: Any) -> Iterator[Force]:
    """A vector works on a velocity, along each of the axes that it is written in."""
    if not isinstance(load, (tuple, list, sympy.Tuple)) or len(load) != 2:
        raise TypeError(f"a force is a pair such as (point, vector) or (coordinate, force), not {load}")
    on, force = load
    if not isinstance(on, (Point, ReferenceFrame)):
        yield Force(scalar(force, f"the force on {on}"), scalar(on, "what a force works on"), False)
        return
    if not isinstance(frame, ReferenceFrame):
        raise TypeError(f"the force on {on} needs the inertial frame, as in frame=N")
    if not isinstance(force, Vector) and force != 0:
        raise TypeError(f"the force on {on} must be a Vector, not {type(force).__name__}")
    velocity = on.vel(frame) if isinstance(on, Point) else on.ang_vel_in(frame)
    for sizes, axes in force.args if isinstance(force, Vector) else []:
        for size, axis in zip(sizes, axes):
            if size != 0:
                yield Force(size, velocity.dot(axis), True)

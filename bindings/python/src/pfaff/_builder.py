"""Systems from Python callables, alone or beside formulas."""

from __future__ import annotations

import os

from ._callables import Function
from ._errors import ArgumentError
from ._limits import Limits
from ._model import Step, Values, formula_of
from ._run import whole
from ._system import System, compile_steps, file_step


def _require(optional: bool, **functions: object) -> None:
    for role, function in functions.items():
        if not callable(function) and not (optional and function is None):
            raise TypeError(
                f"{role} takes a function of a pfaff.Point, not {function!r}; formulas go in text()"
            )


def _formula(name: str, value: str | float | None) -> str | None:
    return None if value is None else formula_of(name, value)


class Builder:
    """Collects statements and callables for one system. Each method returns the builder.

    A callable takes a `Point`, and returns numbers. Below, n counts the coordinates. Its exception ends the
    call that it was serving and reaches the caller; `OutOfDomain` only refuses the point.
    """

    def __init__(self, text: str = "") -> None:
        self._steps: list[Step] = [("text", text)] if text else []

    def _add(self, *step: object) -> Builder:
        self._steps.append(step)
        return self

    def text(self, text: str) -> Builder:
        """Adds statements of the model language."""
        return self._add("text", text)

    def file(self, path: str | os.PathLike[str]) -> Builder:
        """Adds the statements of a model file, which is read by `compile`."""
        return self._add(*file_step(path))

    def dynamics(
        self, *, mass: Function | None = None, force: Function | None = None, energy: Function | None = None
    ) -> Builder:
        """Adds to M q'' = F: a symmetric n by n `mass`, and n forces that include its Coriolis terms.

        `energy` gives this part's energy. With a mass and without that, the system has no column `energy`.
        """
        _require(True, mass=mass, force=force, energy=energy)
        return self._add("dynamics", mass, force, energy)

    def holonomic(
        self,
        name: str,
        residual: Function,
        *,
        gradient: Function | None = None,
        bias: Function | None = None,
        rows: int = 1,
    ) -> Builder:
        """Adds the constraint g(t, q) = 0, where `residual` gives g.

        gradient: dg/dq, with n numbers to each row; or n + 1, of which the last is dg/dt.
        bias: what g'' is when q'' = 0.
        What is left out comes from finite differences, and what is given is checked against them at each start.
        """
        _require(False, residual=residual)
        _require(True, gradient=gradient, bias=bias)
        return self._add("holonomic", name, whole("rows", rows), residual, gradient, bias)

    def pfaffian(
        self, name: str, coefficients: Function, *, bias: Function | None = None, rows: int = 1
    ) -> Builder:
        """Adds the constraint a(t, q) q' + a0(t, q) = 0.

        coefficients: a, with n numbers to each row; or n + 1, of which the last is a0.
        bias: a' q' + a0'; by default from finite differences.
        """
        _require(False, coefficients=coefficients)
        _require(True, bias=bias)
        return self._add("pfaffian", name, whole("rows", rows), coefficients, bias)

    def signal(self, name: str, value: Function) -> Builder:
        """Names one number, for later forces, rates, outputs, events, limits and conditions."""
        _require(False, value=value)
        return self._add("signal", name, value)

    def one_sided(self, name: str, side: str = ">=", *, restitution: str | float | None = None) -> Builder:
        """Lets a constraint's residual be positive (">=") or negative ("<=")."""
        if side not in (">=", "<="):
            raise ArgumentError(f"a side is '>=' or '<=', not {side!r}")
        return self._add("side", name, 1 if side == ">=" else -1, _formula("restitution", restitution))

    def friction(self, name: str, limit: str | float, *, sliding: str | float | None = None) -> Builder:
        """Lets a constraint on velocities slip beyond a `limit`, such as "mu*lambda(floor)"."""
        return self._add("limit", name, formula_of("limit", limit), _formula("sliding", sliding))

    def only_while(self, name: str, condition: str) -> Builder:
        """Lets a constraint act only while a condition holds, such as "t < 1"."""
        return self._add("while", name, condition)

    def watch(self, name: str) -> Builder:
        """Has a constraint hold, and only warn where its side or its limit would let go."""
        return self._add("watch", name)

    def compile(
        self, *, set: Values | None = None, limits: Limits | None = None, forbid_tables: bool = False
    ) -> System:
        """Derives the equations, with the keywords of `load`. The builder can be added to and used again."""
        return compile_steps(self._steps, set, limits, forbid_tables)

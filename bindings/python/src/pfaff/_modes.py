"""Equilibria, and the small motions about them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from ctypes import c_void_p
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._abi import Array, ModesHandle, decode, lib, lines, listed
from ._enums import ModalArray, Quantity, Stability, Steadiness
from ._errors import SearchError, warn
from ._model import Model
from ._run import Run
from ._table import Named, axes

_MOTIONS = {
    "rest": "at rest",
    "steady": "in steady motion",
    "turning": "in steady motion, seen along axes that turn with it",
    "frozen": "at rest, with the time held still",
}


@dataclass(frozen=True, eq=False, repr=False)
class Equilibrium(Named):
    """A rest or a steady motion. `values` has every column there, and so does `equilibrium["tension"]`.

    `motion` is "rest", "steady", "turning" or "frozen". `stability` is "unstable", "neutral", "undamped" or
    "damped", and `verdict` says it in words.
    """

    motion: str
    stability: str
    verdict: str
    warnings: tuple[str, ...]

    def _heading(self) -> list[str]:
        return [_MOTIONS[self.motion], self.verdict]


@dataclass(frozen=True, eq=False, repr=False)
class Modes(Equilibrium):
    """The linearization x' = A x + B u, y = C x + D u, in `variables` x, `inputs` u and `columns` y.

    The modes are in the order of their `frequencies`, in radians to the unit of time. `damping_ratios` has
    their damping, and `shapes[name][i]` is the complex share of a position, a velocity or a state in mode i.
    """

    eigenvalues: NDArray[np.complex128]
    frequencies: Array
    damping_ratios: Array
    shapes: dict[str, NDArray[np.complex128]]
    variables: tuple[str, ...]
    inputs: tuple[str, ...]
    columns: tuple[str, ...]
    A: Array
    B: Array
    C: Array
    D: Array

    @property
    def hertz(self) -> Array:
        """The frequencies in cycles to the unit of time."""
        return self.frequencies / math.tau

    def _cells(self) -> Mapping[str, Any]:
        figures = {"frequency": self.frequencies, "hertz": self.hertz, "damping_ratio": self.damping_ratios}
        return {"mode": np.arange(len(self.eigenvalues)), "eigenvalue": self.eigenvalues, **figures}

    def plot(self, *, ax: Any = None, **style: Any) -> Any:
        """Draws the eigenvalues in the complex plane with Matplotlib, and returns the axes."""
        ax = axes(ax)
        ax.axvline(0, color="0.7", linewidth=1)
        ax.plot(self.eigenvalues.real, self.eigenvalues.imag, **{"marker": "x", "linestyle": "none", **style})
        ax.set(xlabel="real part", ylabel="imaginary part")
        return ax


Found = TypeVar("Found", bound=Equilibrium)


def _array(handle: c_void_p, which: ModalArray) -> Array:
    values = np.empty(lib.modes_count(handle, which))
    lib.modes_get(handle, which, values.ctypes.data, values.size)
    return values


def _spectrum(model: Model, handle: c_void_p) -> dict[str, Any]:
    x, u, y = listed(lib.modes_variable, handle), model.names[Quantity.INPUTS], model.names[Quantity.COLUMNS]
    entries = model.names[Quantity.POSITIONS] + model.names[Quantity.VELOCITIES] + model.names[Quantity.STATES]
    shapes = _array(handle, ModalArray.SHAPES).view(np.complex128).reshape(len(x), len(entries))
    sides = {"A": (x, x), "B": (x, u), "C": (y, x), "D": (y, u)}
    return {
        "eigenvalues": _array(handle, ModalArray.EIGENVALUES).view(np.complex128),
        "frequencies": _array(handle, ModalArray.FREQUENCIES),
        "damping_ratios": _array(handle, ModalArray.DAMPING_RATIOS),
        "shapes": dict(zip(entries, shapes.T)),
        **{"variables": x, "inputs": u, "columns": y},
        **{
            name: _array(handle, ModalArray[name]).reshape(len(rows), len(columns))
            for name, (rows, columns) in sides.items()
        },
    }


def linearize(run: Run, kind: type[Found], steady: bool) -> Found:
    if steady or kind is Equilibrium:
        sought = Steadiness.STEADY if steady else Steadiness.AT_REST
        handle = run.make(ModesHandle(), lib.integrator_find_equilibrium, sought)
    else:
        handle = run.make(ModesHandle(), lib.modes_create)
    motion, verdict = Steadiness(lib.modes_steadiness(handle)), decode(lib.modes_verdict(handle))
    if motion == Steadiness.UNSTEADY:
        raise SearchError(
            f"{verdict}\nEigenvalues there would say nothing about stability. Start at an equilibrium, or add "
            "steady=True to search for the rest or steady motion nearby."
        )
    found = kind(
        dict(zip(run.model.columns, _array(handle, ModalArray.OPERATING_POINT).tolist())),
        motion.name.lower().removeprefix("at_"),
        Stability(lib.modes_stability(handle)).name.lower(),
        verdict,
        lines(lib.modes_warnings(handle)),
        **({} if kind is Equilibrium else _spectrum(run.model, handle)),
    )
    warn(found.warnings)
    return found

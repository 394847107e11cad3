"""Mechanics under constraints: the motion, and the force in every constraint.

    pfaff.load("pendulum.pfaff").run(until=2)["tension"]

`load`, `parse`, `from_sympy` and `Builder` make a `System`, whose methods do all that the command does.
"""

from . import _abi
from ._brackets import Brackets
from ._builder import Builder
from ._callables import Point
from ._check import Check
from ._enums import Status
from ._errors import (
    ArgumentError,
    Error,
    FileError,
    LimitError,
    ModelError,
    OutOfDomain,
    PfaffWarning,
    RunError,
    SearchError,
    UnknownNameError,
    UsageError,
)
from ._gait import Gait
from ._geometry import Path
from ._integrator import Event, Integrator
from ._modes import Equilibrium, Modes
from ._parking import Parking, park
from ._picture import Animation
from ._result import Extremes, Result, Summary
from ._stored import _restore as _restore  # pickles name it here
from ._study import Fit, Solution
from ._sweep import Sweep
from ._sympy import from_sympy
from ._system import System, load, parse
from ._table import Table
from ._text import Equations, Export

__version__: str = _abi.decode(_abi.lib.version())

__all__ = [
    "Animation",
    "ArgumentError",
    "Brackets",
    "Builder",
    "Check",
    "Equations",
    "Equilibrium",
    "Error",
    "Event",
    "Export",
    "Extremes",
    "FileError",
    "Fit",
    "Gait",
    "Integrator",
    "LimitError",
    "ModelError",
    "Modes",
    "OutOfDomain",
    "Parking",
    "Path",
    "PfaffWarning",
    "Point",
    "Result",
    "RunError",
    "SearchError",
    "Solution",
    "Status",
    "Summary",
    "Sweep",
    "System",
    "Table",
    "UnknownNameError",
    "UsageError",
    "from_sympy",
    "load",
    "park",
    "parse",
]

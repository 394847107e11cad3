"""The options that calls share, and how an integrator takes them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any, Literal, NamedTuple, TypedDict

from ._abi import encode_all, lib
from ._enums import Engine, Method, Stabilization
from ._errors import ArgumentError, hint, unknown
from ._model import Values
from ._run import Run, positive, whole
from ._sheet import Data


class ModelOptions(TypedDict, total=False):
    """The keywords of every question to a system."""

    set: Values | None
    start: Mapping[str, float] | None
    engine: Literal["native", "reference"] | None


class MotionOptions(ModelOptions, total=False):
    """The keywords of every call that integrates."""

    tol: float | None
    method: Literal["auto", "taylor", "rk8", "radau", "rk4", "rattle", "moreau"] | None
    step: float | None
    passes: int | None
    stabilize: Literal["auto", "project", "baumgarte", "both", "none"] | None
    alpha: float | None
    beta: float | None
    inputs: Data | None


class RunOptions(MotionOptions, total=False):
    """The keywords of `System.run` and `System.integrator`."""

    summary: bool
    ledger: bool
    sensitivity: str | Sequence[str] | None
    vakonomic: bool
    costate: Mapping[str, float] | None


def refuse_others(options: Mapping[str, Any], kind: Any) -> None:
    for name in options:
        if name not in kind.__optional_keys__:
            advice = hint(name, sorted(kind.__optional_keys__))
            raise TypeError(f"unexpected keyword '{name}'; {advice} (the model's own values go in set={{...}})")


def items(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """Names in a sequence, or with commas between them as the command has them."""
    if not isinstance(given, str):
        return () if given is None else tuple(given)
    found, depth = [""], 0
    for letter in given:
        depth += (letter in "([") - (letter in ")]")
        if letter == "," and depth == 0:
            found.append("")
        else:
            found[-1] += letter
    return tuple(item.strip() for item in found)


def _choice(what: str, word: str | None, choices: type[IntEnum]) -> int:
    words = {choice.name.lower(): choice.value for choice in choices}
    if word is not None and word not in words:
        raise unknown(what, word, words)
    return 0 if word is None else words[word]


class Settings(NamedTuple):
    """How to integrate. Runs with equal settings share their machine code."""

    tol: float | None = None
    method: str | None = None
    step: float | None = None
    passes: int | None = None
    stabilize: str | None = None
    alpha: float | None = None
    beta: float | None = None
    engine: str | None = None
    summary: bool | None = None
    ledger: bool | None = None
    sensitivity: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Settings:
        return cls._make([*map(options.get, cls._fields[:-1]), items(options.get("sensitivity"))])

    def apply(self, run: Run) -> None:
        run.call(lib.integrator_set_method, _choice("method", self.method, Method))
        run.call(lib.integrator_set_engine, _choice("engine", self.engine, Engine))
        run.call(lib.integrator_set_stabilization, _choice("way to stabilize", self.stabilize, Stabilization))
        self._check()
        run.call(lib.integrator_set_gains, *self._gains())
        run.call(lib.integrator_set_step, positive("step", self.step))
        run.call(lib.integrator_set_passes, whole("passes", self.passes))
        if self.tol is not None:
            run.call(lib.integrator_set_tolerance, positive("tol", self.tol))
        if self.ledger:
            run.call(lib.integrator_set_ledger, 1)
        if self.summary:
            run.call(lib.integrator_set_summary, 1)
        if self.sensitivity:
            run.call(lib.integrator_set_sensitivities, encode_all(self.sensitivity), len(self.sensitivity))

    def _gains(self) -> tuple[float, float]:
        """One gain alone means critical damping."""
        alpha, beta = positive("alpha", self.alpha, or_zero=True), positive("beta", self.beta, or_zero=True)
        return beta if self.alpha is None else alpha, alpha if self.beta is None else beta

    def _check(self) -> None:
        if self.method in ("rk4", "rattle", "moreau") and self.step is None:
            raise ArgumentError(f"{self.method} takes a fixed step; give it with step=")
        if self.method in ("rattle", "moreau") and self.stabilize is not None:
            raise ArgumentError(f"{self.method} holds its constraints in its own way, and takes no stabilize=")
        if self.passes is not None and self.method != "moreau":
            raise ArgumentError("passes= needs method='moreau'")
        if (self.alpha, self.beta) != (None, None) and self.stabilize not in ("baumgarte", "both"):
            raise ArgumentError("alpha= and beta= need stabilize='baumgarte' or stabilize='both'")
        for name in self.sensitivity:
            if self.sensitivity.count(name) > 1:
                raise ArgumentError(f"sensitivity= names '{name}' twice")

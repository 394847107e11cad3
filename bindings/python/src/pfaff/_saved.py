"""The state of a run, as the library saves it."""

from __future__ import annotations

import os
from pathlib import Path

from ._abi import decode, lib
from ._enums import Engine, Method, Setting, Stabilization
from ._errors import FileError
from ._files import write_whole
from ._model import Model
from ._run import Run
from ._settings import Settings
from ._text import written_bytes


def save(run: Run, path: str | os.PathLike[str] | None) -> bytes:
    status, (state,) = written_bytes(run.watch, lib.integrator_save, run.handle)
    run.check(status)
    if path is not None:
        write_whole({Path(path): [state]})
    return state


def restore(model: Model, state: bytes | str | os.PathLike[str]) -> tuple[Run, Settings]:
    if isinstance(state, (str, os.PathLike)):
        try:
            state = Path(state).read_bytes()
        except OSError as error:
            raise FileError(f"cannot read '{error.filename}': {error.strerror}") from None
    run = Run(model, saved=bytes(memoryview(state)))
    return run, _settings_of(run)


def _settings_of(run: Run) -> Settings:
    value = {each: lib.integrator_setting(run.handle, each) for each in Setting}
    causes: list[str] = []
    while name := lib.integrator_sensitivity_name(run.handle, len(causes)):
        causes.append(decode(name))
    method = Method(int(value[Setting.METHOD]))
    way = Stabilization(int(value[Setting.STABILIZATION]))
    has_gains = way in (Stabilization.BAUMGARTE, Stabilization.BOTH)
    return Settings(
        tol=value[Setting.TOLERANCE],
        method=method.name.lower(),
        step=value[Setting.STEP] or None,
        passes=int(value[Setting.PASSES]) or None,
        stabilize=None if method in (Method.RATTLE, Method.MOREAU) else way.name.lower(),
        alpha=value[Setting.ALPHA] if has_gains else None,
        beta=value[Setting.BETA] if has_gains else None,
        engine=Engine(int(value[Setting.ENGINE])).name.lower(),
        summary=bool(value[Setting.SUMMARY]),
        ledger=bool(value[Setting.LEDGER]),
        sensitivity=tuple(causes),
    )

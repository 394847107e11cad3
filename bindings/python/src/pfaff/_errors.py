"""Exceptions and warnings."""

from __future__ import annotations

import difflib
import importlib
import re
import sys
import unicodedata
import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ._enums import Status


class Error(Exception):
    """A failure, with the library's message.

    `status` tells its kind. `result` has what was worked out before it, or is None.
    """

    status = Status.ARGUMENT
    result: Any = None

    def __str__(self) -> str:
        return Exception.__str__(self)  # KeyError would put it in quotes


class ArgumentError(Error, ValueError):
    """A value is out of range, or does not go with the others."""


class UnknownNameError(ArgumentError, KeyError):
    """There is nothing of that name."""


class UsageError(Error, RuntimeError):
    """The call is not possible now, as on an integrator that is busy or closed."""

    status = Status.ORDER


class FileError(Error, OSError):
    """A model, a table or a checkpoint cannot be read."""

    status = Status.FILE


class ModelError(Error):
    """The model is wrong as written."""

    status = Status.MODEL


class LimitError(Error):
    """The work needs more memory than there is, or passes a limit of the library."""

    status = Status.LIMIT


class RunError(Error):
    """The motion cannot begin or go on."""

    status = Status.STEP


class SearchError(Error):
    """No equilibrium, best fit, solution or path was found."""

    status = Status.SEARCH


class OutOfDomain(Exception):
    """A callable raises this to refuse a point. An adaptive method then tries a shorter step."""


class PfaffWarning(UserWarning):
    """A reason to doubt a result."""


_KINDS: dict[int, type[Error]] = {
    kind.status: kind for kind in (ArgumentError, UsageError, FileError, ModelError, LimitError, SearchError)
}
_KINDS[Status.MEMORY] = LimitError
# A name that the caller gave. One in the model's own text has its place before it, and is a ModelError.
_UNKNOWN = re.compile(
    r"unknown name|(cannot set '.*': )?the model has no param"
    r"|there is no (coordinate or output|field|constraint) '"
)

# Tracebacks and pickles name them as users do.
for _kind in (Error, UnknownNameError, RunError, OutOfDomain, PfaffWarning, Status, *_KINDS.values()):
    _kind.__module__ = "pfaff"


def failure(status: int, message: str) -> Error:
    is_unknown = status in (Status.ARGUMENT, Status.MODEL) and _UNKNOWN.match(message)
    if status == Status.LIMIT and (limit := re.search(r"'(\w+)' limit", message)):
        message += f"\nTo raise it, give limits={{'{limit[1]}': N}} to load, parse, compile or park."
    error = (UnknownNameError if is_unknown else _KINDS.get(status, RunError))(message)
    with suppress(ValueError):  # a later library may have more statuses
        error.status = Status.ARGUMENT if is_unknown else Status(status)
    return error


def carrying(error: BaseException, result: object) -> BaseException:
    """Hands over the work so far, also on a KeyboardInterrupt or on a callable's own exception."""
    held = getattr(error, "result", None)
    if held is None or type(held).__module__.startswith("pfaff."):  # a stranger's `result` is its own
        with suppress(AttributeError):
            error.result = result  # type: ignore[attr-defined]
    return error


def some_of(names: Iterable[str], most: int = 12) -> str:
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


_PLAIN = str.maketrans({"\u00b5": "\u03bc", "\u2206": "\u0394", "\u2032": "'", "\u2019": "'", "\u2033": "''"})


def spelled(name: Any) -> Any:
    """A name as the library reports it: in NFC, with one mu and plain primes."""
    return unicodedata.normalize("NFC", name).translate(_PLAIN) if isinstance(name, str) else name


def hint(name: object, known: Iterable[str]) -> str:
    names = list(known)
    close = [each for each in names if each.lower() == str(name).lower()]
    close = close or difflib.get_close_matches(str(name), names, 1)
    if close:
        return f"did you mean '{close[0]}'?"
    return f"choose among {some_of(names)}" if names else "there is none"


def unknown(what: str, name: object, known: Iterable[str]) -> UnknownNameError:
    shown = f"'{name}'" if isinstance(name, str) else repr(name)
    return UnknownNameError(f"unknown {what} {shown}; {hint(name, known)}")


def warn(messages: Iterable[str]) -> None:
    """Blames the first line outside the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("pfaff."):
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, PfaffWarning, stacklevel=level)


def optional(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        advice = f"install it with 'pip install {package}', or with pfaff's extra '{extra}'"
        raise ImportError(f"this needs {package}; {advice}", name=package) from error

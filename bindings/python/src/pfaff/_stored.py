"""Pickles that every later release can open.

A pickle names only `pfaff._restore`, a public class, a format and plain fields. Whoever changes the fields of a
class raises FORMAT, and converts the older ones in `_restore`.
"""

from __future__ import annotations

import dataclasses
import sys
from typing import Any, ClassVar, TypeVar, cast

from ._errors import FileError

FORMAT = 1

_CLASSES: dict[str, type[Stored]] = {}


Made = TypeVar("Made", bound="Answer")


class Answer:
    """Only the package makes these, so that the arguments of their constructors can change."""

    __slots__ = ()
    _SOURCE: ClassVar[str] = "the calls that return it"

    def __new__(cls: type[Made], *arguments: Any, **keywords: Any) -> Made:
        if not sys._getframe(1).f_globals.get("__name__", "").startswith("pfaff."):
            raise TypeError(f"pfaff.{cls.__name__} has no public constructor; it comes from {cls._SOURCE}")
        return object.__new__(cls)


class Stored:
    """Is pickled as the attributes in `_FIELDS`, or as the fields of a dataclass."""

    __slots__ = ()
    _FIELDS: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        _CLASSES.setdefault(cls.__name__, cls)

    def _state(self) -> dict[str, Any]:
        names = self._FIELDS or [field.name for field in dataclasses.fields(cast(Any, self))]
        return {name.lstrip("_"): getattr(self, name) for name in names}

    def _adopt(self, state: dict[str, Any]) -> None:
        private = {name.lstrip("_"): name for name in self._FIELDS}
        vars(self).update({private.get(name, name): value for name, value in state.items()})

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self).__name__, FORMAT, self._state())


def _restore(kind: str, version: int, state: dict[str, Any]) -> Stored:
    if version > FORMAT or kind not in _CLASSES:
        raise FileError(f"this {kind} was stored in format {version} by a later release; upgrade pfaff")
    restored = object.__new__(_CLASSES[kind])
    restored._adopt(state)
    return restored


_restore.__module__ = "pfaff"

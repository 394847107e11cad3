"""Names in the model language for SymPy's symbols, which may be called anything."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from .._errors import ArgumentError, spelled

RESERVED = {"t", "pi", "π", "energy", "not"}
# Python takes these for letters or digits, and the model language does not.
SIGNS = "\u0080-\u00b4\u00b6-\u00bf\u2000-\u207f\u2190-\u2bff\u3000-\u303f\uff00-\uff20"
WORD = re.compile(rf"[^\W{SIGNS}]+")
FONT = re.compile(r"\\(math(rm|it|bf|sf|cal|bb)|text(rm|it|bf)?|boldsymbol|operatorname)\b")


def is_sign(letter: str) -> bool:
    """Python takes raised letters, some primes and numerals such as Ⅳ for letters too."""
    form = unicodedata.decomposition(letter)
    is_numeral = unicodedata.category(letter) in ("No", "Nl") and not form.startswith("<sub>")
    return is_numeral or form.startswith("<super>") or letter in "\u02b9\u02ba\u02bc"


def is_name(text: str) -> bool:
    return bool(WORD.fullmatch(text)) and (text[0].isalpha() or text[0] == "_") and not any(map(is_sign, text))


def checked(name: object, role: str) -> str:
    """A name that the caller chose, and will look for: it is refused, not mended."""
    if not isinstance(name, str) or not is_name(name):
        raise ArgumentError(f"{name!r} cannot name {role}: use letters, digits and '_', and no digit first")
    return name


def plain(text: str) -> str:
    r"""The nearest name: \theta_{1} gives theta_1."""
    if is_name(text):
        return text
    text = "".join(" " if is_sign(letter) else letter for letter in text)
    words = WORD.findall(FONT.sub("", text).replace("'", " prime ").replace("_", " "))
    name = "_".join(words) or "symbol"
    return name if is_name(name) else "_" + name


class Names:
    """The names that are taken."""

    def __init__(self) -> None:
        self.taken = set(RESERVED)
        self.lets = 0

    def give(self, wanted: Sequence[str]) -> list[str]:
        """Distinct names for these. Those that are good as they stand are served first."""
        given = {}
        for i, text in enumerate(wanted):
            if is_name(text) and spelled(text) not in self.taken:
                given[i] = self.take(text)
        return [given.get(i) or self.take(plain(text)) for i, text in enumerate(wanted)]

    def take(self, name: str) -> str:
        while spelled(name) in self.taken:
            name += "_"
        self.taken.add(spelled(name))
        return name

    def for_let(self) -> str:
        self.lets += 1
        return self.take(f"_{self.lets}")

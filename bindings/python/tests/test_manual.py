"""Runs each `python` and `pycon` block of the manual.

The blocks of a page share their names, with `pfaff` imported. They run in a copy of doc/examples. A number
that is shown must be right to within one in its last digit, or 1e-6 of itself; `...` stands for any text.
"""

import doctest
import re
import shutil
from decimal import Decimal

import pfaff
import pytest
from support import EXAMPLES, ROOT

BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NUMBER = r"[-+]?(?:\d+\.\d*(?:e[-+]?\d+)?|\d+e[-+]?\d+)"
TOKEN = re.compile(rf"\.\.\.|{NUMBER}|[-+]?\w+|\S")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("doc/**/*.md")), *sorted(ROOT.glob("bindings/**/README.md"))]


def is_close(shown, given):
    if shown == given or not re.fullmatch(NUMBER, shown) or not re.fullmatch(rf"{NUMBER}|[-+]?\d+", given):
        return shown == given
    number = Decimal(shown)
    return abs(Decimal(given) - number) <= max(Decimal(10) ** number.as_tuple().exponent, abs(number) / 10**6)


def agrees(shown, given):
    words = TOKEN.findall(given)
    places = {0}  # how many of the words the tokens so far can stand for
    for token in TOKEN.findall(shown):
        if token == "..." and places:
            places = set(range(min(places), len(words) + 1))
        else:
            places = {place + 1 for place in places if place < len(words) and is_close(token, words[place])}
    return len(words) in places


class Checker(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        return super().check_output(want, got, optionflags) or agrees(want, got)


@pytest.mark.parametrize(
    "shown, given, verdict",
    [
        ("x = 1.234, 2 rows", "x =  1.2344999, 2 rows\n", True),
        ("[1.5 ... 3.0]", "[1.5 2.25\n 3. ]", True),
        ("[1.5 2.5]", "[1.5   2.5]", True),
        ("x = 1.234", "x = 1.236", False),
        ("x = 1.234", "x = -1.234", False),
        ("x = 1.234", "y = 1.234", False),
        ("2 rows", "3 rows", False),
        ("", "1.0", False),
    ],
)
def test_the_comparison(shown, given, verdict):
    assert agrees(shown, given) == verdict


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda x: x.name
)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "examples"))
    text, names, complaints = page.read_text(), {"pfaff": pfaff, "__name__": "manual"}, []
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(2))
        if block[1] == "python":
            exec(compile("\n" * line + block[2], page, "exec"), names)
            continue
        session = doctest.DocTestParser().get_doctest(block[2], names, page.name, str(page), line)
        assert session.examples, f"{page.name}:{line} has no prompt"
        doctest.DocTestRunner(Checker(), verbose=False).run(session, out=complaints.append, clear_globs=False)
        names = session.globs
    assert not complaints, "".join(complaints)

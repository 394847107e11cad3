"""What has been released can only grow. stored/names.txt has each public name, with its parameters.

To record a release, run this file and add its new lines there. No line may go.
"""

import builtins
import inspect
import re
from collections.abc import Mapping
from pathlib import Path

import pfaff
import pytest
from pfaff import _settings
from support import SPRING, every_kind

RELEASED = Path(__file__).with_name("stored") / "names.txt"
CONSTRUCTED = {"Builder", "Event", "Extremes"}


def signature_of(function):
    """What goes by position, with its defaults; and what is only a keyword."""
    positional, keywords = [], []
    for each in inspect.signature(function).parameters.values():
        if options := re.fullmatch(r"Unpack\[(\w+)\]", str(each.annotation)):
            keywords += [f"{name}=" for name in sorted(getattr(_settings, options[1]).__optional_keys__)]
        elif each.name != "self":
            word = str(each.replace(annotation=each.empty)).replace(" ", "")
            (keywords if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD) else positional).append(word)
    return [*positional, "|", *keywords]


def members_of(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("pfaff")]
    names = {name for base in ours for name in [*vars(base), *getattr(base, "__annotations__", ())]}
    protocol = r"__(getitem|setitem|contains|iter|len|array|enter|exit)__"
    return sorted(name for name in names if not name.startswith("_") or re.fullmatch(protocol, name))


def surface():
    names = {}
    for name in pfaff.__all__:
        thing = getattr(pfaff, name)
        names[name] = signature_of(thing) if inspect.isfunction(thing) or name in CONSTRUCTED else []
        if thing is pfaff.Status:
            names.update({f"Status.{status.name}": [str(status.value)] for status in thing})
        elif inspect.isclass(thing):
            public = {*pfaff.__all__, *dir(builtins), "Mapping"} - {"object", "BaseException"}
            names.update(
                {f"{name}<{base.__name__}": [] for base in thing.__mro__[1:] if base.__name__ in public}
            )
            for member in members_of(thing):
                value = getattr(thing, member, None)
                is_method = inspect.isfunction(value) and not member.startswith("_")
                names[f"{name}.{member}"] = signature_of(value) if is_method else []
    names.update({f"Result.stats[{key}]": [] for key in every_kind()["Result"].stats})
    names.update({f"Sweep.stats[{key}]": [] for key in every_kind()["Sweep"].stats})
    return names


def serves(now, then):
    """Whether every call that suited the older signature suits the present one."""
    if "|" not in then or "|" not in now:
        return now == then
    first = then[: then.index("|")]
    is_optional = all(re.search(r"[=*|]", word) for word in now if word not in then)
    return now[: len(first)] == first and set(then) <= set(now) and is_optional


@pytest.mark.parametrize(
    "now, verdict",
    [
        ("a b=1 | c=2", True),
        ("a b=1 d=0 | e=3 c=2", True),
        ("a d=0 b=1 | c=2", False),
        ("a b=2 | c=2", False),
        ("a b=1 |", False),
        ("a | b=1 c=2", False),
        ("a b=1 | c=2 d", False),
        ("", False),
    ],
)
def test_the_comparison(now, verdict):
    assert serves(now.split(), ["a", "b=1", "|", "c=2"]) == verdict


def released():
    return {name: words for name, *words in map(str.split, RELEASED.read_text().splitlines())}


def test_names_and_signatures_stay():
    now = surface()
    assert [name for name, words in released().items() if name not in now or not serves(now[name], words)] == []


def test_answers_have_what_their_classes_declare_and_no_more():
    things = [*every_kind().values(), pfaff.parse(SPRING).integrator(), every_kind()["Result"].animate()]
    for thing in things:
        declared = {name for name in members_of(type(thing)) if not name.startswith("_")}
        inherited = set(dir(Mapping)) if isinstance(thing, pfaff.Summary) else set()
        assert {name for name in dir(thing) if not name.startswith("_")} - inherited == declared
        if type(thing).__name__ not in CONSTRUCTED:
            with pytest.raises(TypeError, match="no public constructor"):
                type(thing)()
    assert {name for name in vars(pfaff) if not name.startswith("_")} == set(pfaff.__all__)


@pytest.mark.parametrize(
    "call",
    [
        lambda s: pfaff.parse(SPRING, set={"q": 1}),
        lambda s: s.run(set={"q": 1}),
        lambda s: s.run(start={"q": 1}),
        lambda s: s.sweep({"q": [1]}),
        lambda s: s.solve("q", {"x": 0}),
        lambda s: s.solve("l", {"q": 0}),
        lambda s: s.steer({"q": 1}),
        lambda s: s.bracket("[q, X1]"),
        lambda s: pfaff.Builder(SPRING).watch("q").compile(),
    ],
)
def test_an_unknown_name_is_always_one_error(pendulum, call):
    with pytest.raises(pfaff.UnknownNameError, match="'q'") as caught:
        call(pendulum)
    assert caught.value.status == pfaff.Status.ARGUMENT


if __name__ == "__main__":
    print(*(" ".join([name, *words]) for name, words in surface().items()), sep="\n")

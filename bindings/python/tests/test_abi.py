"""The package's picture of the library is that of include/pfaff.h."""

import ctypes
import enum
import re
import subprocess
import sys

import pfaff
import pytest
from pfaff import _abi, _callables, _chunk, _enums, _model, _text
from support import ROOT, SPRING

HEADER = re.sub(r"/\*.*?\*/", "", (ROOT / "include/pfaff.h").read_text(), flags=re.DOTALL)
ENUMERATIONS = dict(re.findall(r"typedef enum pfaff_(\w+) \{(.*?)\}", HEADER, flags=re.DOTALL))


def word_for(declaration):
    declaration = declaration.strip()
    kind = declaration.split()[0]
    for sign, word in ("char *const *", "texts"), ("**", "new"), ("const char *", "text"):
        if sign in declaration:
            return word
    if "*" in declaration or "[" in declaration or kind.endswith("_fn"):
        return "pointer"
    if kind.removeprefix("pfaff_") in ENUMERATIONS:
        return "int"
    return {"double": "double", "size_t": "size", "int": "int", "void": "void"}[kind]


def words_for(arguments):
    return [word_for(argument) for argument in arguments.split(",") if argument != "void"]


def test_functions():
    declared = re.findall(r"PFAFF_API\s+([^;(]*?)pfaff_(\w+)\(([^;]*)\);", HEADER)
    expected = {name: [word_for(result), *words_for(arguments)] for result, name, arguments in declared}
    assert len(vars(_abi.lib)) == len(_abi.FUNCTIONS.strip().splitlines()) > 100
    for name, function in vars(_abi.lib).items():
        assert [function.restype, *function.argtypes] == [_abi.TYPES[word] for word in expected[name]], name


@pytest.mark.parametrize(
    "kind", [each for each in vars(_enums).values() if isinstance(each, enum.EnumMeta)][1:]
)
def test_enumerations(kind):
    members = re.findall(
        r"(\w+) =\s*(-?\d+)", ENUMERATIONS[re.sub("(?<=.)([A-Z])", r"_\1", kind.__name__).lower()]
    )
    assert [int(value) for _, value in members] == [member.value for member in kind]
    assert all(name.endswith("_" + member.name) for (name, _), member in zip(members, kind))


@pytest.mark.parametrize(
    "name, prototype",
    [
        ("values", _callables.ValuesCallback),
        ("rows", _callables.RowsCallback),
        ("member", _chunk.MemberCallback),
        ("file_source", _model.SourceCallback),
        ("write", _text.TextCallback),
    ],
)
def test_callbacks(name, prototype):
    arguments = re.search(rf"typedef pfaff_status \(\*pfaff_{name}_fn\)\(([^;]*)\);", HEADER)[1]
    numbers = {ctypes.c_int: "int", ctypes.c_size_t: "size", ctypes.c_double: "double"}
    expected = [word if word in numbers.values() else None for word in words_for(arguments)]
    assert [numbers.get(kind) for kind in prototype._argtypes_] == expected


def test_point_and_constants():
    fields = re.search(r"typedef struct pfaff_point \{(.*?);\s*\}", HEADER, flags=re.DOTALL)[1].split(";")
    assert _callables.RawPoint._fields_ == [(re.split(r"\W", x)[-1], _abi.TYPES[word_for(x)]) for x in fields]
    assert f"#define PFAFF_PARKING_SEGMENTS {_enums.PARKING_SEGMENTS}\n" in HEADER
    assert f'#define PFAFF_VERSION "{pfaff.__version__}"' in HEADER


def test_public_names_have_docstrings():
    for name in pfaff.__all__:
        thing = getattr(pfaff, name)
        members = vars(thing).items() if isinstance(thing, type) and name != "Status" else ()
        assert thing.__doc__, name
        for key, member in members:
            if not key.startswith("_") and (callable(member) or isinstance(member, property)):
                assert member.__doc__, f"{name}.{key}"


def test_only_numpy_is_needed():
    script = f"""if True:
        import sys
        sys.modules.update(dict.fromkeys("pandas matplotlib tqdm distributed sympy typing_extensions".split()))
        import pfaff
        system = pfaff.parse({SPRING!r})
        result = system.run()
        assert result._repr_html_() and result.html() and len(system.sweep({{"k": [1, 2]}})) == 2
        for call in result.to_pandas, result.plot, lambda: system.run(progress=True):
            try:
                call()
            except ImportError as error:
                print(error)
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert re.findall(r"extra '(\w+)'", done.stdout) == ["pandas", "plot", "progress"], done.stderr

"""Each of the command's options, whose own tests hold it to closed forms, gives the same from Python."""

import json
import math
import shlex

import numpy as np
import pfaff
import pytest
from pytest import approx
from support import EXAMPLES, assert_same_rows, command, example, report

pytestmark = pytest.mark.filterwarnings("ignore::pfaff.PfaffWarning")

RUNS = [
    ("pendulum", "", {}),
    (
        "pendulum",
        "--until 1 --every 0.3 --tol 1e-4 --method rk8",
        dict(until=1, every=0.3, tol=1e-4, method="rk8"),
    ),
    ("pendulum", "--set l=2 --set release=30deg", dict(set={"l": 2, "release": "30 deg"})),
    (
        "pendulum",
        "--method rattle --step 0.01 --engine reference",
        dict(method="rattle", step=0.01, engine="reference"),
    ),
    ("pendulum", "--stabilize baumgarte --alpha 3 --tol 1e-3", dict(stabilize="baumgarte", alpha=3, tol=1e-3)),
    ("pendulum", "--stabilize both --alpha 1 --beta 9", dict(stabilize="both", alpha=1, beta=9)),
    ("chain", "--set N=3 --until 0.1", dict(set={"N": 3}, until=0.1)),
    ("woodpecker", "--method moreau --step 1e-3 --passes 2", dict(method="moreau", step=1e-3, passes=2)),
    ("bouncing_ball", "--ledger --sensitivity e,g --until 2", dict(ledger=True, sensitivity="e, g", until=2)),
    (
        "robot",
        "--inputs torques.csv --until 4 --every 1",
        dict(inputs=EXAMPLES / "torques.csv", until=4, every=1),
    ),
    ("skater", "--vakonomic --costate blade=5 --until 1", dict(vakonomic=True, costate={"blade": 5}, until=1)),
]


@pytest.mark.parametrize("name, flags, options", RUNS)
def test_run(name, flags, options):
    result, text = example(name).run(**options), command("run", name + ".pfaff", *flags.split())
    assert_same_rows(result, text, 1e-9 if "inputs" in options or "costate" in options else 0)
    assert ",".join(result) == text.partition("\n")[0]


def test_events_and_summary():
    result = example("bouncing_ball").run(2, sensitivity="e", summary=True)
    flags = "run", "bouncing_ball.pfaff", "--until", "2"
    assert_same_rows(result.events, command(*flags, "--sensitivity", "e", "--events", "-", "-o", "/dev/null"))
    extremes = report(*flags, "--summary")["summary"]
    assert {name: vars(each) for name, each in result.summary.items()} == {
        k: approx(v) for k, v in extremes.items()
    }


def test_inverse():
    flags = shlex.split("inverse arm.pfaff --motion 'hand = [0.5, t/4]' --motor shoulder,elbow --every 0.5")
    assert_same_rows(example("arm").inverse("hand = [0.5, t/4]", "shoulder, elbow", every=0.5), command(*flags))
    flags = ["inverse", "arm.pfaff", "--motion", "shoulder=t", "--motion", "elbow=0"]
    assert_same_rows(example("arm").inverse(["shoulder = t", "elbow = 0"]), command(*flags))


def test_sweep(tmp_path, pendulum):
    members = tmp_path / "members.csv"
    members.write_text("m (kg);x'\n0,5;0\n2;0,25\n")
    sweep = pendulum.sweep({"l": [1, 1.5, 2]}, members=members, summary=True, until=1, lanes=1, threads=2)
    flags = "--members", members, *["--vary", "l=1:2:3", "--summary", "--until", "1", "--lanes", "1"]
    assert_same_rows(sweep, command("sweep", "pendulum.pfaff", *flags))


@pytest.mark.parametrize("name", ["upright_disk", "door", "astronaut", "dome"])
def test_check(name):
    assert json.loads(json.dumps(vars(example(name).check()))) == report("check", name + ".pfaff")


def test_equations(pendulum):
    assert pendulum.equations().text == command("equations", "pendulum.pfaff")
    assert pendulum.equations()._repr_latex_() == command("equations", "pendulum.pfaff", "--latex")
    assert example("skater").equations(vakonomic=True).text == command(
        "equations", "skater.pfaff", "--vakonomic"
    )


def test_modes_and_equilibrium():
    torques, flags = (
        {"left_torque": "0", "right_torque": "0"},
        ["--set", "left_torque=0", "--set", "right_torque=0"],
    )
    modes, expected = (
        example("robot").modes(steady=True, set=torques),
        report("modes", "robot.pfaff", "--steady", *flags),
    )
    for key in "frequencies", "hertz", "damping_ratios", "A", "B", "C", "D":
        np.testing.assert_array_equal(getattr(modes, key), np.array(expected[key], float))
    for key in "variables", "inputs", "columns":
        assert list(getattr(modes, key)) == expected[key]
    assert modes.eigenvalues.tolist() == [complex(*pair) for pair in expected["eigenvalues"]]
    for name, shape in modes.shapes.items():
        assert shape.tolist() == [complex(*mode[name]) for mode in expected["shapes"]]
    assert vars(example("arm").equilibrium()) == {**report("equilibrium", "arm.pfaff"), "warnings": ()}


def test_fit_and_solve(tmp_path, pendulum):
    fit = pendulum.fit(EXAMPLES / "swings.csv", {"l": (1, 2), "m": (0, None), "release": None})
    flags = ["fit", "pendulum.pfaff", "--data", "swings.csv", "--vary", "l=1:2,m=0:,release", "-o"]
    expected = report(*flags, tmp_path / "curves.csv")
    for key in "converged", "runs", "values", "errors", "residuals":
        assert getattr(fit, key) == approx(expected[key])
    assert fit.correlations == approx(np.array(expected["correlations"]))
    assert_same_rows(fit.curves, (tmp_path / "curves.csv").read_text(), 1e-9)
    solution = example("coaster").solve("speed", {"min(load)": 0})
    expected = report("solve", "coaster.pfaff", "--vary", "speed", "--for", "min(load) = 0")
    for key in "solved", "values", "results", "misses", "times":
        assert getattr(solution, key) == approx(expected[key])


def test_export(tmp_path, pendulum):
    command("export", "pendulum.pfaff", "-o", tmp_path / "my-swing", "--set", "l=2")
    expected = {path.name: path.read_text() for path in tmp_path.iterdir()}
    (tmp_path / "python").mkdir()
    export = pendulum.export(tmp_path / "python/my-swing.c", set={"l": "2"})
    assert {path.name: path.read_text() for path in (tmp_path / "python").iterdir()} == expected
    assert (export.header, export.source) == (expected["my-swing.h"], expected["my-swing.c"])
    assert "swing_step" in pendulum.export(prefix="swing").header


def test_bracket():
    brackets = example("ball").bracket(depth=4, size=0.1, start={"x": 1})
    expected = report("bracket", "ball.pfaff", "--depth", "4", "--size", "0.1", "--from", "x=1")["brackets"]
    assert list(brackets) == [entry["word"] for entry in expected]
    for entry in expected:
        word = entry["word"]
        assert dict(zip(brackets.axes, brackets[word])) == entry["value"]
        assert brackets.admissible[word] == entry["admissible"]
        assert (brackets.loops[word].displacement if word in brackets.loops else None) == entry.get(
            "displacement"
        )


def test_gait(tmp_path):
    gait = example("astronaut").gait(0.5, 0.1)
    expected = report(
        "gait", "astronaut.pfaff", "--until", "0.5", "--every", "0.1", "-o", tmp_path / "gait.csv"
    )
    assert (gait.by, gait.connection, gait.displacement) == tuple(
        map(expected.get, ["by", "connection", "displacement"])
    )
    assert gait.curvature == {("a", "b"): expected["curvature"]["a,b"]}
    assert_same_rows(gait.path, (tmp_path / "gait.csv").read_text())
    table = example("astronaut").connection({"b": [0, 0.5, 1], "a": [0, 1]})
    assert_same_rows(table, command("gait", "astronaut.pfaff", "--grid", "b=0:1:3,a=0:1:2"))


def test_steer():
    path = example("heisenberg").steer({"x": 0, "y": 0, "z": 1}, every=0.5, searches=3)
    assert_same_rows(
        path,
        command(*["steer", "heisenberg.pfaff", "--to", "x=0,y=0,z=1", "--every", "0.5", "--searches", "3"]),
    )
    assert path.length == approx(math.sqrt(4 * math.pi)) and path.miss < 1e-9  # a circle of area 1


@pytest.mark.parametrize(
    "to, every, forward_only", [("0,0,0", None, False), ("2,5,1", 0.1, True), ("6,2.5,0", 1, False)]
)
def test_park(to, every, forward_only):
    path = pfaff.park(
        np.array(to.split(","), float), 5, start=(6, 2.5, 0), every=every, forward_only=forward_only
    )
    flags = ["park", "--from", "6,2.5,0", "--to", to, "--radius", "5", *["--forward-only"] * forward_only]
    assert_same_rows(path, command(*flags, *(["--every", str(every)] if every else [])))
    expected = report(*flags)
    assert (path.length, path.word) == (expected["length"], expected["word"])
    assert [dict(zip(path.segments, row)) for row in zip(*dict(path.segments).values())] == expected["segments"]

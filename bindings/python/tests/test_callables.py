"""Systems from Python's functions."""

import gc
import math

import numpy as np
import pfaff
import pytest
from pytest import approx
from support import FALL, SPRING, tension

PLANE = "param l = 1.2\ncoord x, y\nstart x = l*sin(pi/3)\nguess y = -1"


def bob():
    return pfaff.Builder(PLANE).dynamics(mass=lambda p: 0.5 * np.eye(2), force=lambda p: [0, -0.5 * 9.81])


@pytest.mark.parametrize("derivatives", [{}, {"gradient": lambda p: 2 * p.q, "bias": lambda p: 2 * p.v @ p.v}])
def test_pendulum_from_temporaries(derivatives):
    run = (
        bob().holonomic("rod", lambda p: p.q @ p.q - p["l"] ** 2, **derivatives).compile().integrator(tol=1e-7)
    )
    gc.collect()
    result = run.run(0.3, 0.1)
    assert -2.4 * result["lambda(rod)"] == approx(tension(result["y"]), rel=1e-5)
    assert "energy" not in result and result["y"][-1] < -0.8


def test_a_moving_pfaffian_row():
    builder = pfaff.Builder("coord x, y\nkinetic 3/2*(x'^2 + y'^2)")
    system = builder.pfaffian(
        "belt", lambda p: [[1, 0, -p.t], [0, 1, 2]], bias=lambda p: [-1, 0], rows=2
    ).compile()
    assert system.run(2, 2).values[-1, 1:7] == approx([2, -4, 2, -2, 3, 0])
    assert system.constraints == {"belt": "pfaffian"}


def test_clauses_and_signals():
    builder = pfaff.Builder("coord x, y\nstart y = 1, x' = 1\nbody b: mass 1, at [x, y]\ngravity [0, -9.81]")
    builder.holonomic("floor", lambda p: p["y"], gradient=lambda p: [0, 1], bias=lambda p: 0).one_sided(
        "floor", restitution=0.5
    )
    builder.pfaffian("brake", lambda p: [1, 0], bias=lambda p: 0).friction("brake", 2).only_while(
        "brake", "t < 5"
    )
    builder.signal("late", lambda p: p.t - 0.7).text("event end: late = 0, stop")
    events = builder.compile().run(2, 2).events
    found = dict(zip(events["event"], events["t"]))
    assert (found["impact"], found["stick"], found["cross"]) == approx((FALL, 0.5, 0.7))


def test_a_watched_side():
    builder = pfaff.Builder("coord x\nkinetic x'^2/2\nforce 1 - t on x\nconstraint c: x = 0")
    with pytest.warns(pfaff.PfaffWarning, match="at t = 1, 'c' would let go"):
        builder.one_sided("c", "<=").watch("c").compile().run(2)


def test_energy_and_points():
    points = []
    builder = pfaff.Builder("param k = 4\ninput u = 7\nstate z = 5\ncoord x\nstart x = 1\nkinetic x'^2/2")
    builder.dynamics(force=lambda p: points.append(p) or -p["k"] * p.q, energy=lambda p: 2 * p["x"] ** 2)
    assert builder.compile().run(1, 0.5)["energy"] == approx([2, 2, 2])
    first = points[0]
    assert (first.t, *first.q, *first.v, *first.states, *first.parameters, *first.inputs) == (0, 1, 0, 5, 4, 7)


class Trouble(Exception):
    pass


def failing_spring(fails):
    def force(point):
        if fails(point):
            raise Trouble
        return 0

    return pfaff.Builder(SPRING).dynamics(force=force).compile()


def test_an_exception_reaches_the_caller():
    limit = [0.6]
    run = failing_spring(lambda p: p.t > limit[0]).integrator()
    with pytest.raises(Trouble) as caught:
        run.run(1, 0.25)
    assert caught.traceback[-1].name == "force"
    assert (
        caught.value.result["x"][:3] == approx(np.cos([0, 0.5, 1])) and "Trouble" in caught.value.result.failure
    )
    limit[0] = 9
    run.advance(1)
    assert run["x"] == approx(math.cos(2))


@pytest.mark.parametrize(
    "call",
    [
        lambda s: s.integrator(),
        lambda s: s.sweep({"k": [1, 2]}, threads=2),
        lambda s: s.fit({"t": [0, 1], "x": [1, 0]}, "k"),
        lambda s: s.solve("k", {"x": 0}),
        lambda s: s.equilibrium(),
        lambda s: s.check(),
    ],
)
def test_from_every_kind_of_call(call):
    with pytest.raises(Trouble):
        call(failing_spring(lambda p: True))


def test_a_refused_point():
    refused = []

    def force(point):
        if point.t > 0.5 and not refused:
            refused.append(point.t)
            raise pfaff.OutOfDomain
        return 0

    assert pfaff.Builder(SPRING).dynamics(force=force).compile().run(1, 1).final["x"] == approx(math.cos(2))
    assert refused


def test_a_callable_may_run_another_system():
    inner = failing_spring(lambda p: False)
    outer = (
        pfaff.Builder(SPRING).signal("a", lambda p: inner.integrator(set={"k": 9})["x''"]).text("output b = a")
    )
    assert outer.compile().run(0).final["b"] == approx(-9)


@pytest.mark.parametrize(
    "role, value, text",
    [
        ("force", [1, 2, 3], r"the force returned the shape \(3,\), where \(2,\)"),
        ("force", 1, "shape"),
        ("force", None, "returned None"),
        ("force", [1j, 0], "real numbers"),
        ("force", [1, [2, 3]], "real numbers"),
        ("mass", [1, 1], r"\(2, 2\)"),
        ("mass", [[1, 0.5], [0, 1]], "not symmetric"),
        ("force", [math.nan, 0], "finite"),
    ],
)
def test_wrong_returns(role, value, text):
    with pytest.raises(pfaff.Error, match=text):
        bob().dynamics(**{role: lambda p: value}).compile().run(1)


def test_wrong_arguments():
    with pytest.raises(pfaff.RunError, match="finite differences give"):
        bob().holonomic("rod", lambda p: p.q @ p.q - 1.44, gradient=lambda p: p.q).compile().run(1)
    with pytest.raises(TypeError, match="formulas go in text"):
        bob().holonomic("rod", "x^2 + y^2 - 1")
    with pytest.raises(KeyError, match="did you mean 'l'"):
        bob().dynamics(force=lambda p: [p["L"], 0]).compile().run(1)

"""Runs and questions: their answers, their failures and their warnings."""

import gc
import math
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pfaff
import pytest
from pytest import approx
from support import EXAMPLES, FALL, RUNAWAY, SPRING, example, tension


def test_tension_and_other_values(pendulum):
    first = pendulum.run(until=2)
    assert first["tension"] == approx(tension(first["y"]), abs=1e-6)
    other = pendulum.run(set={"l": 2, "m": 3})
    assert other["tension"] == approx(tension(other["y"], 3, 2), abs=1e-5)
    assert other.parameters == approx({"m": 3, "l": 2, "g": 9.81, "release": math.pi / 3})
    assert np.array_equal(pendulum.run(until=2).values, first.values)
    assert pendulum.evaluate("2*pi*sqrt(l/g)", set={"l": 9.81}) == approx(math.tau)


def test_rows_outlive_all_else():
    x = pfaff.parse(SPRING).run(every=0.5, start={"x": 3})["x"]
    gc.collect()
    pfaff.parse(RUNAWAY).run(0.5, 0.25)
    assert x == approx(3 * np.cos([0, 1, 2]))


def test_values_that_only_make_sense_together():
    system = pfaff.parse(
        "param a = 2, b = 1, m = sqrt(a - b)\ncoord x\nkinetic m*x'^2/2\nforce 1 on x\nuntil 1"
    )
    assert system.run(set={"b": 5, "a": 9}).final["x"] == approx(0.25)


def test_a_model_that_starts_only_with_other_values():
    system = pfaff.parse(SPRING.replace("kinetic ", "param m = 0\nkinetic m*"))
    with pytest.raises(pfaff.RunError) as caught:
        system.run()
    assert caught.value.status is pfaff.Status.SINGULAR
    assert system.run(set={"m": 1}).final["x"] == approx(math.cos(2))


def test_vectors_and_logs():
    system = pfaff.parse(
        "param f = [0, 0]\ninput u = 0\ncoord x, y\nbody b: mass 1, at [x, y]\nforce f + [u, 0] on [x, y]"
    )
    assert system.run(2, set={"f": (1, 2), "u": 1}).values[-1, 1:3] == approx([4, 4])
    assert system.run(3, inputs={"t": [0, 1, 1, 2], "u": [1, 7, 2, math.nan]}).final["x'"] == approx(5)


def test_events():
    events = example("bouncing_ball").run(1.2).events
    assert list(events["event"]) == ["impact"] * 2 and list(events["name"]) == ["floor"] * 2
    assert events["t"] == approx([FALL, 2.6 * FALL])
    assert events["impulse(floor)"][0] == approx(1.8 * 9.81 * FALL)
    result = example("dome").run()
    assert result.stopped and result.stats["events"] == 2
    assert result.events["height"][0] == approx(2 + 0.1**2 / (3 * 9.81))


def test_a_failure_has_the_rows_so_far():
    with pytest.raises(pfaff.RunError, match="blows up") as caught:
        pfaff.parse(RUNAWAY).run(every=0.25)
    result = caught.value.result
    assert result["x"][:4] == approx(1 / (1 - result.t[:4])) and result.t[-1] == approx(1)
    assert result.failure == str(caught.value) and result.failure in repr(result)


@pytest.mark.parametrize(
    "call, kind, text",
    [
        (lambda s: s.run()["tensoin"], KeyError, "^unknown column 'tensoin'; did you mean 'tension'"),
        (lambda s: s.run(set={"relase": 1}), pfaff.Error, "did you mean 'release'"),
        (lambda s: s.run(set={"l": None}), TypeError, "l takes a number"),
        (lambda s: s.run(set={"x": 1}), ValueError, "start="),
        (lambda s: s.run(set={"l": math.nan}), ValueError, "not finite"),
        (lambda s: s.run(start={"X": 1}), KeyError, "did you mean 'x'"),
        (lambda s: s.run(tolerance=1), TypeError, "unexpected keyword 'tolerance'"),
        (lambda s: s.run(method="rk5"), KeyError, "did you mean 'rk"),
        (lambda s: s.run(method="rk4"), ValueError, "fixed step"),
        (lambda s: s.run(method="rattle", step=1, stabilize="none"), ValueError, "its own way"),
        (lambda s: s.run(alpha=1), ValueError, "need stabilize"),
        (lambda s: s.run(passes=3), ValueError, "moreau"),
        (lambda s: s.run(tol=1), ValueError, "between"),
        (lambda s: s.run(-1), ValueError, "until must be positive"),
        (lambda s: s.run("2*pi"), TypeError, "evaluate"),
        (lambda s: s.run(every=0), ValueError, "every must be positive"),
        (lambda s: s.run(sensitivity="l, l"), ValueError, "twice"),
        (lambda s: s.run(sensitivity="relase"), KeyError, "release"),
        (lambda s: s.run(costate={"rod": 1}), ValueError, "vakonomic"),
        (lambda s: s.run().summary, RuntimeError, "summary=True"),
        (lambda s: s.run(inputs={"t": [0]}), ValueError, "no input"),
        (lambda s: s.modes(), pfaff.SearchError, "steady=True"),
        (lambda s: s.fit({"t": [0, 1], "z": [1, 2]}, "l"), ValueError, "such as 'x'"),
        (lambda s: s.fit({"t": [0, 1], "x": [1]}, "l"), ValueError, "one length"),
        (lambda s: s.fit({"t": [0, -1], "x": [1, 1]}, "l"), ValueError, "row 1: the time is before"),
        (lambda s: s.fit({"t": [0, 1], "x": [1, 1]}, {"l": 1.5}), ValueError, "first guess"),
        (lambda s: s.solve("l, m", {"x": 0}), ValueError, "one goal"),
        (lambda s: s.steer({"x": 5}), pfaff.SearchError, "target|path"),
        (lambda s: s.inverse("x = t", ["x", "y"]), ValueError, "motors"),
        (lambda s: s.export("/no/such/folder/a"), OSError, "/no/such/folder/a.h"),
        (lambda s: pfaff.load("no-such.pfaff"), OSError, "'no-such.pfaff': No such file"),
        (lambda s: pfaff.load(SPRING), ValueError, "pfaff.parse"),
        (lambda s: pfaff.parse("coord x\nkinetic m*x'^2"), pfaff.ModelError, "<text>:2:9.*'m'"),
        (lambda s: pfaff.parse(SPRING + "\0until 2"), ValueError, "null"),
        (lambda s: pfaff.parse("coord x\nkinetic x'^2").run(), ValueError, "no end time"),
        (lambda s: pfaff.parse(SPRING).run(inputs={"t": [1, 0], "u": [0, 1]}), ValueError, "sort the rows"),
        (lambda s: pfaff.parse(SPRING).run(inputs={"u": [0, 1]}), ValueError, "times"),
        (lambda s: pfaff.park((1, 2), 1), ValueError, "heading"),
        (lambda s: pfaff.park((1, 2, math.nan), 1), ValueError, "finite"),
        (lambda s: example("astronaut").connection({"a": [0]}), ValueError, "'b' too"),
    ],
)
def test_mistakes_are_named(pendulum, call, kind, text):
    with pytest.raises(kind, match=text):
        call(pendulum)


LANDING = (
    "coord x\nstart x = 1\nkinetic x'^2/2\npotential x\nconstraint a: x >= 0\nconstraint b: 2*x >= 0\nuntil 2"
)


@pytest.mark.parametrize(
    "call, text",
    [
        (lambda: example("coaster").run(), "'track' would let go"),
        (lambda: example("door").run(0.1), "Not unique"),
        (lambda: pfaff.parse(LANDING + "\nforce 3*t^4 on x").run(), None),
        (
            lambda: pfaff.parse(LANDING + "\nforce if(t > 1.7, 3, 0) on x").run(),
            "at t = 1.41421, only 1 of the 2",
        ),
        (lambda: example("pendulum").run(stabilize="none"), "off by up to"),
        (lambda: example("bouncing_ball").run(1, summary=True), "leave out the impacts"),
        (lambda: example("woodpecker").run(0.1, method="moreau", step=1e-3, passes=1), "used up their passes"),
        (lambda: pfaff.parse(SPRING).run(inputs={"t": [0], "u": [1], "v": [2]}), "ignored: 'v'"),
        (lambda: pfaff.parse(SPRING).run(inputs={"t": [0.5], "u": [1]}), "until then"),
        (lambda: pfaff.parse("coord x, y\nconstraint c: x' = x*y'").check(), "cannot run"),
    ],
)
def test_doubts_are_warned_of(call, text):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        result = call()
    assert [str(each.message) for each in said] == list(result.warnings)
    assert all(each.filename == __file__ and each.category is pfaff.PfaffWarning for each in said)
    assert text in "".join(result.warnings) if text else not said


def test_a_warning_made_an_error_keeps_the_rows():
    with pytest.raises(pfaff.PfaffWarning) as caught:
        example("coaster").run()
    assert caught.value.result.final["x"] == approx(0, abs=1e-6)


def test_friction_needed():
    text = "param mu = 1\ncoord x\nkinetic x'^2/2\nforce 3*t on x\nconstraint c: x' = 0, limit mu*10, watch"
    result = pfaff.parse(text).run(2)
    assert result.friction_needed == {"c": approx({"grip": 0.6, "coefficient": 0.6, "t": 2})}
    assert "coefficient of 0.6" in result.notes[0]


def test_searches():
    spring, t = pfaff.parse(SPRING), np.linspace(0, 1, 20)
    assert spring.fit({"t": t, "x": 0.8 * np.cos(2.2 * t)}, ["k", "x"]).values == approx({"k": 4.84, "x": 0.8})
    assert spring.solve("k", {"x": 0})["k"] == approx(math.pi**2 / 4)
    assert spring.equilibrium(set={"u": 2})["x"] == approx(0.5)
    with pytest.raises(pfaff.SearchError) as caught:
        spring.solve({"k": (1, 5)}, {"x": 0.9})
    assert not caught.value.result.solved and caught.value.result["k"] == approx(1)


def test_units_in_a_header_are_doubted(tmp_path, pendulum):
    (tmp_path / "cm.csv").write_text((EXAMPLES / "swings.csv").read_text().replace("t,x,", "Time (s),x (m),"))
    with pytest.warns(pfaff.PfaffWarning, match=r"'x \(m\)' is taken as it stands"):
        assert pendulum.fit(tmp_path / "cm.csv", "l, m, release")["l"] == approx(1.5, abs=0.01)


def test_threads_share_a_system():
    system, stiffnesses = pfaff.parse(SPRING), np.linspace(1, 9, 200)

    def end(k):
        return system.run(every=1, set={"k": k if k < 8.5 else str(k)}, tol=10 ** -round(k / 3 + 9)).final["x"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(end, stiffnesses)) == approx(np.cos(np.sqrt(stiffnesses)), abs=1e-7)


def test_python_goes_on_during_a_run(pendulum):
    """With the GIL held, this thread would see the time only in the monitor's rare looks."""
    run, seen = pendulum.integrator(), set()
    thread = threading.Thread(target=run.advance, args=[30000])
    thread.start()
    while thread.is_alive() and len(seen) < 200:
        seen.add(run.t)
        time.sleep(0)
    thread.join()
    assert len(seen) > 20


def test_progress(pendulum, capsys):
    calls = []
    pendulum.run(1e5, 1e5, progress=lambda done, total: calls.append((done, total)))
    assert calls == sorted(calls) and 0 < calls[-2][0] < 1e5 and calls[-1] == (1e5, 1e5)
    pendulum.run(progress=True)
    assert "100%" in capsys.readouterr().err


def test_a_system_shows_its_text():
    path = EXAMPLES / "dome.pfaff"
    assert pfaff.load(path).text == path.read_text(encoding="utf-8")
    assert pfaff.Builder("coord x").text("kinetic x'^2").compile().text == "coord x\nkinetic x'^2"


def test_loads_that_an_event_makes_shared_are_warned_of_by_a_run_and_by_steps():
    rows = "constraint a: y = 0\nconstraint b: x = 0\nconstraint c: y' = 0, while t > 1"
    system = pfaff.parse(f"coord x, y\nkinetic x'^2 + y'^2\npotential y\n{rows}")
    for move in system.run, system.integrator().advance:
        with pytest.warns(pfaff.PfaffWarning, match=r"at t = 1, only 2 of the 3 .*lambda\(a\).*lambda\(c\)"):
            move(2)

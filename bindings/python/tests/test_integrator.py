"""A controller in the loop."""

import copy
import gc
import math
import threading
import weakref

import numpy as np
import pfaff
import pytest
from pytest import approx
from support import FALL, RUNAWAY, SPRING, example


def test_a_sampled_controller():
    run, x, v, h = pfaff.parse(SPRING).integrator(set={"k": 0}), 1, 0, 0.01
    for tick in range(1, 201):
        run["u"] = -9 * run["x"] - 2 * run["x'"]
        assert run.advance(tick * h) is False
        u = -9 * x - 2 * v
        x, v = x + v * h + u * h * h / 2, v + u * h
    assert (run.t, *run.positions, *run.velocities, *run.accelerations) == approx((2, x, v, u))


def test_setting_the_state(pendulum):
    run = pendulum.integrator()
    run["x"] = 0
    run.velocities = [3, 0]
    assert (run["y"], run["tension"]) == approx((-1.2, 0.5 * (9.81 + 9 / 1.2)))
    assert run["reaction(rod, y)"] == approx(run["tension"]) == run.reactions[1]
    run.guess(positions=[0, -2])
    assert run.positions == approx([0, -1.2])
    with pytest.raises(ValueError, match="read-only"):
        run.positions[0] = 1
    run["l"] = 2
    run.restart()
    assert run.row[:2] == approx([0, math.sqrt(3)]) and "l" in run and "z" not in run


def test_steps_and_events():
    run = example("bouncing_ball").integrator(sensitivity="g", ledger=True, summary=True)
    while not run.events:
        run.step()
    assert run.events == (pfaff.Event("impact", "floor", approx(FALL)),)
    assert (run.before("y'"), run["y'"]) == approx((-9.81 * FALL, 0.8 * 9.81 * FALL))
    run.step(limit=0.5)
    assert run.sample("y'", run.t - 1e-9) == approx(run["y'"]) and run.events == ()
    run.advance(2)
    assert [event.t for event in run.events] == approx([2.6 * FALL, 3.88 * FALL])
    assert run.ledger["work(impacts)"] == approx(9.81 * (0.8**6 - 1))
    assert run.summary["y'"].min == approx(-9.81 * FALL)
    assert run.sensitivity("energy", "g") == approx(0.8**6)
    assert run.stats["events"] == 3


def test_stopping_and_warning():
    run = example("coaster").integrator()
    with pytest.warns(pfaff.PfaffWarning, match="would let go"):
        assert run.advance(20) is True
    assert run["x"] == approx(0, abs=1e-6) and run.events[-1].name == "crest"
    drifting = example("pendulum").integrator(stabilize="none")
    drifting.advance(1)
    assert 0 < abs(drifting.residuals[0]) < 1e-6
    assert "off by" in drifting.warnings[0]


def test_rows_in_stretches_and_copies():
    run = pfaff.parse(SPRING).integrator()
    run.run(1)
    twin = copy.deepcopy(run)
    rows = run.run(2, 0.5)
    assert rows["x"] == approx(np.cos([2, 3, 4]))
    assert np.array_equal(twin.run(2, 0.5).values, rows.values)
    run["u"] = 8
    assert run.equilibrium()["x"] == approx(2) == run["x"]
    assert run.modes().frequencies == approx([2, 2])


def test_it_goes_on_after_a_failure():
    run = pfaff.parse(RUNAWAY).integrator()
    with pytest.raises(pfaff.RunError):
        run.advance(2)
    run["c"] = 3
    run.restart()
    run.advance(2)
    assert run["x"] == approx(1)


@pytest.mark.parametrize(
    "call, kind, text",
    [
        (lambda run: run["tensoin"], KeyError, "did you mean 'tension'"),
        (lambda run: run.__setitem__("relase", 1), KeyError, "did you mean 'release'"),
        (lambda run: run.__setitem__("tension", 1), ValueError, "cannot be set"),
        (lambda run: run.__setitem__("x", "1"), TypeError, "real number"),
        (lambda run: run[0], TypeError, "str"),
        (lambda run: setattr(run, "positions", [1]), ValueError, r"\(2,\), not \(1,\)"),
        (lambda run: setattr(run, "position", [1, 2]), AttributeError, "position"),
        (lambda run: run.advance(-1), ValueError, "forward"),
        (lambda run: run.advance(None), TypeError, "real number"),
        (lambda run: run.before("x"), pfaff.UsageError, "no event"),
        (lambda run: run.sensitivity("x", "l"), KeyError, "sensitivity="),
        (lambda run: run.ledger, pfaff.Error, "ledger"),
    ],
)
def test_mistakes_leave_it_usable(pendulum, call, kind, text):
    run = pendulum.integrator()
    with pytest.raises(kind, match=text):
        call(run)
    assert run.advance(1) is False


USES = [
    lambda run: run.advance(9),
    lambda run: run.step(),
    lambda run: run.run(9),
    lambda run: run["x"],
    lambda run: run.positions,
    lambda run: run.__setitem__("x", 0),
    lambda run: run.guess(positions=[0]),
    lambda run: run.restart(),
    lambda run: run.copy(),
    lambda run: run.stats,
]


def assert_all_refused(run, text):
    for use in USES:
        with pytest.raises(pfaff.UsageError, match=text):
            use(run)


def test_use_after_close():
    with pfaff.parse(SPRING).integrator() as run:
        run["x"]
    assert_all_refused(run, "closed")
    run.close()


def test_an_integrator_in_a_cycle_is_collected(pendulum):
    cycle = [pendulum.integrator()]
    cycle.append(cycle)
    gone = weakref.ref(cycle[0])
    del cycle
    gc.collect()
    assert gone() is None and example("bouncing_ball").integrator().advance(1) is False


def test_two_threads_and_reentry():
    inside, leave, runs = threading.Event(), threading.Event(), []

    def force(point):
        if runs and not inside.is_set():
            assert_all_refused(runs[0], "busy")
            inside.set()
            leave.wait(10)
        return 0

    runs.append(pfaff.Builder(SPRING).dynamics(force=force).compile().integrator())
    thread = threading.Thread(target=runs[0].advance, args=[1])
    thread.start()
    try:
        assert inside.wait(10)
        assert_all_refused(runs[0], "busy")
        with pytest.raises(pfaff.UsageError, match="busy"):
            runs[0].close()
    finally:
        leave.set()
        thread.join()
    assert runs[0]["x"] == approx(math.cos(2))

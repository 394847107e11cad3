"""Saved states, and pickled integrators."""

import math
import pickle

import pfaff
import pytest
from pytest import approx
from support import EXAMPLES, FALL, SPRING, command, example


@pytest.mark.filterwarnings("ignore:the loads leave out the impacts")
def test_it_goes_on_bit_for_bit(tmp_path):
    ball = example("bouncing_ball")
    run = ball.integrator(set={"e": 0.5}, tol=1e-11, ledger=True, summary=True, sensitivity="e")
    run.advance(1.2 * FALL)
    state = run.save(tmp_path / "ball.state")
    twins = ball.restore(state), ball.restore(tmp_path / "ball.state"), pickle.loads(pickle.dumps(run))
    result = run.run(2.2 * FALL, 0.1)
    for twin in twins:
        assert twin.sensitivity("y", "e") == approx(9.81 * FALL * 0.2 * FALL)
        again = twin.run(2.2 * FALL, 0.1)
        assert again.columns == result.columns and (again.values == result.values).all()
        assert again.events["t"] == approx([2 * FALL]) and twin.summary["y'"].min == approx(-9.81 * FALL)


def test_the_command_and_python_read_each_other(tmp_path):
    path, state = EXAMPLES / "bouncing_ball.pfaff", tmp_path / "ball.state"
    command("run", path, "--until", "0.1", "--save", state)
    run = example("bouncing_ball").restore(state)
    run.advance(0.2)
    run.save(state)
    last = command("run", path, "--until", "0.3", "--resume", state).splitlines()[-1]
    assert float(last.split(",")[1]) == approx(1 - 9.81 * 0.3**2 / 2)


def damping(point):
    return -4 * point.v


def test_callables_and_optimal_paths():
    system = pfaff.Builder(SPRING).dynamics(force=damping).compile()
    run = system.integrator(method="rk4", step=1e-3)
    run.advance(0.5)
    assert system.restore(run.save()).run(1).final["x"] == approx(3 * math.exp(-2))
    state = example("skater").integrator(vakonomic=True).save()
    assert example("skater").restore(state, vakonomic=True)["optimal_path"] == 1
    with pytest.raises(pfaff.ModelError, match="another model"):
        example("skater").restore(state)


def test_what_is_no_state(tmp_path):
    for given, words in (b"", "not a saved state"), (tmp_path / "none", "cannot read"):
        with pytest.raises(pfaff.FileError, match=words):
            example("skater").restore(given)
    with pytest.raises(TypeError):
        example("skater").restore(5)

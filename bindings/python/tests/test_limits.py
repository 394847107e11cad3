"""limits= and forbid_tables=, which a system keeps wherever it goes."""

import math
import pickle
from concurrent.futures import Executor, Future

import pfaff
import pytest
from support import EXAMPLES, SPRING


def load(name, **options):
    return pickle.loads(pickle.dumps(pfaff.load(EXAMPLES / f"{name}.pfaff", **options)))


@pytest.mark.parametrize(
    "name, low, high, call",
    [
        ("text", 10, 1e18, lambda b: load("pendulum", limits=b)),
        (
            "text",
            600,
            math.inf,
            lambda b: load("pendulum", limits=b).fit(EXAMPLES / "swings.csv", "l, m, release"),
        ),
        ("nesting", 1, 9, lambda b: pfaff.parse(SPRING + "\nforce ((1)) on x", limits=b)),
        ("range", 9, 99, lambda b: load("chain", set={"N": 2}, limits=b).run(0, set={"N": 20})),
        ("graph", 5, 1e5, lambda b: pfaff.Builder(SPRING).compile(limits=b)),
        ("events", 2, 999, lambda b: load("bouncing_ball", limits=b).integrator().advance(3)),
        ("memory", 1e6, 1e8, lambda b: load("pendulum", limits=b).run(every=1e-4 / 2)),
        ("rows", 2, 3, lambda b: load("pendulum", limits=b).run(every=1)),
        ("rows", 9, 10, lambda b: load("pendulum", limits=b).sweep({"l": range(1, 11)}, chunk=8)),
        ("rows", 5, 6, lambda b: load("astronaut", limits=b).connection({"a": [0, 1], "b": [0, 0.5, 1]})),
        ("rows", 4, 5, lambda b: load("skater", limits=b).bracket(depth=3)),
        ("rows", 4, 5, lambda b: pfaff.park((4, 0, 0), 1, every=1, limits=b)),
    ],
)
def test_a_limit_can_be_moved(name, low, high, call):
    with pytest.raises(pfaff.LimitError, match=f"(?s)'{name}' limit.*limits={{'{name}': N}}"):
        call({name: low})
    call({name: high})


def test_huge_requests_are_refused_before_they_are_allocated(pendulum):
    many = range(1, 100001)
    for call in (
        lambda: pendulum.sweep({"l": many, "m": many}),
        lambda: load("astronaut").connection({"a": many, "b": many}),
        lambda: pfaff.park((4, 0, 0), 1, every=1e-320),
    ):
        with pytest.raises(pfaff.LimitError, match="'rows' limit"):
            call()


def test_a_model_may_be_longer_than_the_default(tmp_path):
    (tmp_path / "long").write_text("#" + "x" * (64 << 20) + "\n" + SPRING)
    assert pfaff.load(tmp_path / "long", limits={"text": 1e8}).coordinates == ("x",)


def test_bad_limits():
    for limits, kind, text in [
        ({"row": 1}, KeyError, "did you mean 'rows'"),
        *(({"rows": value}, ValueError, "whole") for value in (-1, 0.5, math.nan)),
        ({"rows": "1e9"}, TypeError, "number"),
    ]:
        with pytest.raises(kind, match=text):
            pfaff.parse(SPRING, limits=limits)


class Pickling(Executor):
    def submit(self, work, task):
        future = Future()
        future.set_result(work(pickle.loads(pickle.dumps(task))))
        return future


def test_workers_and_checkpoints_tell_limits_apart(tmp_path):
    options = {"vary": {"e": [0.8]}, "until": 3, "executor": Pickling()}
    assert load("bouncing_ball").sweep(**options).failures == {}
    with pytest.warns(pfaff.PfaffWarning, match="'events' limit"):
        load("bouncing_ball", limits={"events": 2}).sweep(**options, checkpoint=tmp_path)
    with pytest.raises(ValueError, match="settings differ"):
        load("bouncing_ball").sweep(**options, checkpoint=tmp_path)


def test_tables_can_be_forbidden(monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    for call in (
        lambda: pfaff.load("track.pfaff", forbid_tables=True),
        lambda: pfaff.parse((EXAMPLES / "track.pfaff").read_text(), forbid_tables=True),
        lambda: pfaff.Builder().file("track.pfaff").compile(forbid_tables=True),
    ):
        with pytest.raises(pfaff.FileError, match="track.csv.*forbid_tables"):
            call()
    robot = load("robot", forbid_tables=True)
    assert len(robot.run(0, inputs="torques.csv")) == 1
    with pytest.raises(pfaff.FileError, match="forbid_tables"):
        robot.bracket(field='f: x\' = 1\ntable h = "track.csv"')

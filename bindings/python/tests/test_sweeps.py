"""Sweeps here, on executors, and through a folder."""

import json
import math
import multiprocessing
import pickle
import shutil
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pfaff
import pytest
from pytest import approx
from support import EXAMPLES, RUNAWAY, SPRING, assert_same_sweep, example

GRID = {"k": np.linspace(1, 9, 25), "x": [1, 2, 3]}


@pytest.fixture
def spring():
    return pfaff.parse(SPRING)


class Courier(Executor):
    """Runs each task at once, through a pickle as a process would. It can fail from some task on."""

    def __init__(self, most=math.inf):
        self.sizes, self.most = [], most

    def submit(self, function, task):
        future = Future()
        if len(self.sizes) < self.most:
            self.sizes.append(len(task.values))
            future.set_result(function(pickle.loads(pickle.dumps(task))))
        else:
            future.set_exception(ConnectionError("the worker is gone"))
        return future


def test_a_grid(spring):
    sweep = spring.sweep(GRID, set={"u": 0}, summary=True)
    assert sweep.grid("x") == approx(np.outer(np.cos(np.sqrt(GRID["k"])), GRID["x"]), abs=1e-7)
    assert sweep["max(x)"] == approx(sweep["x(0)"])
    assert (sweep.varied, sweep.shape, set(sweep.status)) == (("k", "x(0)"), (25, 3), {"ok"})


def test_listed_members(spring):
    with pytest.warns(pfaff.PfaffWarning, match="'who' of the members has text"):
        sweep = spring.sweep({"x": [1, 2]}, members={"who": ["a", "b", "c"], "k": [1, 4, 9]}, until=2)
    assert sweep.grid("x") == approx(np.outer(np.cos([2, 4, 6]), [1, 2]))


def test_members_that_fail_or_stop():
    system = pfaff.parse(RUNAWAY + "\nevent late: t = 1.5, stop")
    with pytest.warns(pfaff.PfaffWarning, match="(?s)1 of 2 members failed.*with c = 1: .*blows up"):
        sweep = system.sweep({"c": [2, 1]})
    assert sweep["t"] == approx([1.5, 1]) and sweep["x"][0] == approx(2)
    assert sweep.status[0] == "stopped" and list(sweep.failures) == [1] and sweep.status[1] != "ok"


@pytest.mark.parametrize(
    "options, kind, text",
    [
        ({}, ValueError, "say what to vary"),
        ({"vary": {"kk": [1]}}, KeyError, "did you mean 'k'"),
        ({"vary": {"k": []}}, ValueError, "list of numbers"),
        ({"vary": {"k": "1:2:3"}}, ValueError, "linspace"),
        ({"vary": {"k": [1, math.inf]}}, ValueError, "not finite"),
        ({"members": {"K": [1]}}, KeyError, "did you mean 'k'"),
        ({"members": {"k": [1, None]}}, ValueError, "row 1"),
        ({"vary": GRID, "members": {"k": [1]}}, ValueError, "twice"),
        ({"vary": GRID, "executor": 4}, TypeError, "Executor"),
        ({"vary": GRID, "threads": 0.5}, ValueError, "whole"),
        ({"vary": GRID, "ledger": True}, TypeError, "ledger"),
    ],
)
def test_mistakes_leave_no_folder(spring, tmp_path, options, kind, text):
    with pytest.raises(kind, match=text):
        spring.sweep(checkpoint=tmp_path / "sweep", **options)
    assert not list(tmp_path.iterdir())


def test_threads_and_processes(spring):
    robot, options = example("robot"), {"until": 2.5, "inputs": EXAMPLES / "torques.csv", "set": {"J": 0.002}}
    cases = [
        (spring, GRID, {}),
        (example("track"), {"m": range(1, 20)}, {}),
        (robot, {"m": range(5, 15)}, options),
    ]
    for pool in ThreadPoolExecutor(2), ProcessPoolExecutor(2, multiprocessing.get_context("spawn")):
        with pool:
            for system, vary, options in cases:
                assert_same_sweep(system.sweep(vary, executor=pool, **options), system.sweep(vary, **options))


def test_chunks_fill_the_lanes_and_compile_once(monkeypatch):
    system, compiled, calls = pfaff.parse(SPRING + "\n# no other test has sent this"), [], []
    compile_model = pfaff._system.Model
    monkeypatch.setattr(pfaff._system, "Model", lambda recipe: compiled.append(1) or compile_model(recipe))
    sweep = system.sweep(
        GRID, executor=(courier := Courier()), chunk=20, in_flight=1, progress=lambda *done: calls.append(done)
    )
    assert courier.sizes == [24, 24, 24, 3] and len(compiled) == 1
    assert calls == [(done, 75) for done in (0, 24, 48, 72, 75)]
    assert sweep.stats["in_lanes"] == system.sweep(GRID).stats["in_lanes"]


def test_few_chunks_are_in_flight(spring):
    class Counting(ThreadPoolExecutor):
        futures, most = [], 0

        def submit(self, *call):
            self.futures.append(super().submit(*call))
            self.most = max(self.most, sum(not future.done() for future in self.futures))
            return self.futures[-1]

    with Counting(1) as pool:
        spring.sweep(GRID, until=1000, executor=pool, in_flight=3)
    assert len(pool.futures) == 10 and 1 < pool.most <= 3


def test_a_bar(spring, capsys):
    spring.sweep(GRID)
    assert capsys.readouterr().err == ""
    spring.sweep(GRID, progress=True)
    assert "75.0/75.0" in capsys.readouterr().err


def test_resuming(spring, tmp_path):
    with pytest.raises(ConnectionError) as caught:
        spring.sweep(GRID, executor=Courier(most=2), chunk=16, checkpoint=tmp_path)
    assert list(caught.value.result.members) == list(range(32))
    with pytest.raises(pfaff.UsageError, match="only 32 of its 75"):
        caught.value.result.grid("x")
    sweep = pfaff.parse(SPRING).sweep(GRID, executor=(courier := Courier()), chunk=40, checkpoint=tmp_path)
    assert courier.sizes == [16, 16, 11] and sweep.stats["resumed"] == 32
    assert_same_sweep(sweep, spring.sweep(GRID))
    assert spring.sweep(GRID, checkpoint=tmp_path, threads=2).stats["resumed"] == 75


@pytest.mark.filterwarnings("ignore:.*members failed")
def test_damaged_chunks_are_run_again(tmp_path):
    system, vary = pfaff.parse(RUNAWAY), {"c": np.linspace(1.9, 4, 40)}
    whole = system.sweep(vary, chunk=8, checkpoint=tmp_path)
    _, cut, flipped, empty, misplaced = files = sorted(tmp_path.glob("*.npz"))
    content = bytearray(flipped.read_bytes())
    content[content.index(whole.values[20].tobytes()) + 8] ^= 1
    flipped.write_bytes(content)
    cut.write_bytes(cut.read_bytes()[:-30])
    empty.write_bytes(b"")
    shutil.copy(files[0], misplaced)
    with pytest.warns(pfaff.PfaffWarning, match="4 damaged chunks"):
        assert_same_sweep(system.sweep(vary, checkpoint=tmp_path), whole)
    assert whole.failures and system.sweep(vary, checkpoint=tmp_path).stats["resumed"] == 40


def test_the_folder_of_another_sweep(spring, tmp_path):
    spring.sweep(GRID, chunk=80, checkpoint=tmp_path)
    for part, system, options in [
        ("model", pfaff.parse(SPRING.replace("x = 1", "x = 2")), {}),
        ("settings", spring, {"tol": 1e-6}),
        ("settings", spring, {"until": 2}),
        ("settings", spring, {"summary": True}),
        ("values", spring, {"set": {"u": 1}}),
        ("inputs", spring, {"inputs": {"t": [0], "u": [1]}}),
        ("members", spring, {"vary": {**GRID, "x": [1, 2, 4]}}),
    ]:
        with pytest.raises(ValueError, match=f"another sweep: its {part} differ"):
            system.sweep(**{"vary": GRID, **options}, checkpoint=tmp_path)
    manifest = tmp_path / "sweep.json"
    for text, complaint in (json.dumps({"format": 2}), "later release"), ("{", "damaged"):
        manifest.write_text(text)
        with pytest.raises(pfaff.FileError, match=complaint):
            spring.sweep(GRID, checkpoint=tmp_path)
    manifest.unlink()
    with pytest.raises(ValueError, match="not empty"):
        spring.sweep(GRID, checkpoint=tmp_path)


def test_changed_tables_and_callables_are_noticed(tmp_path):
    for name in "track.pfaff", "track.csv":
        shutil.copy(EXAMPLES / name, tmp_path)
    example("track").sweep({"m": [1]}, checkpoint=tmp_path / "a")
    assert (
        pfaff.load(tmp_path / "track.pfaff").sweep({"m": [1]}, checkpoint=tmp_path / "a").stats["resumed"] == 1
    )
    with open(tmp_path / "track.csv", "a") as file:
        file.write("100,0\n")
    with pytest.raises(ValueError, match="model differs"):
        pfaff.load(tmp_path / "track.pfaff").sweep({"m": [1]}, checkpoint=tmp_path / "a")
    push = [1]
    system = pfaff.Builder(SPRING).dynamics(force=lambda p: push).compile()
    assert [system.sweep({"k": [1]}, checkpoint=tmp_path / "b").stats["resumed"] for _ in "12"] == [0, 1]
    push[0] = 2
    with pytest.raises(ValueError, match="callables"):
        system.sweep({"k": [1]}, checkpoint=tmp_path / "b")

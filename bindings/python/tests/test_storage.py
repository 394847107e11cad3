"""Pickles and checkpoints. Those in stored/ are in format 1, and are never made anew: they must always open."""

import copy
import math
import pickle
import pickletools
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pfaff
import pytest
from pytest import approx
from support import EXAMPLES, FALL, SPRING, every_kind

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("name", every_kind())
def test_round_trip(name):
    thing = every_kind()[name]
    content = pickle.dumps(thing, 2)
    assert repr(pickle.loads(content)) == repr(thing) == repr(copy.deepcopy(thing))
    named = {argument for code, argument, _ in pickletools.genops(content) if code.name == "GLOBAL"}
    assert {each for each in named if "pfaff" in each} == {"pfaff _restore"}


def test_a_system_carries_its_files(tmp_path, monkeypatch):
    (tmp_path / "models").mkdir()
    for name in "track.pfaff", "track.csv":
        shutil.copy(EXAMPLES / name, tmp_path / "models")
    monkeypatch.chdir(tmp_path)
    system = pfaff.load("models/track.pfaff")
    monkeypatch.chdir("models")
    from_text = pfaff.parse(Path("track.pfaff").read_text())
    monkeypatch.chdir("/")
    shutil.rmtree(tmp_path / "models")
    script = (
        "import pickle, sys\nfor s in pickle.load(sys.stdin.buffer): print(s.run(2.5, set={'g': '1'})['y'][-1])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps([system, from_text]), capture_output=True
    )
    assert [float(word) for word in done.stdout.split()] == approx([2, 2]), done.stderr  # the top of the hump
    assert system.run(2.5, set={"m": "1"}).final["y"] == approx(2)


def damping(point):
    return -4 * point.v


def test_callables():
    system = pickle.loads(pickle.dumps(pfaff.Builder(SPRING).dynamics(force=damping).compile()))
    assert system.run(1, 1).final["x"] == approx(3 * math.exp(-2))
    result = pfaff.Builder(SPRING).dynamics(force=lambda p: 0).compile().run(1, 1)
    result = pickle.loads(pickle.dumps(result))
    assert result.final["x"] == approx(math.cos(2)) and result.parameters == {"k": 4}
    with pytest.raises(pfaff.UsageError, match="without its system"):
        result.html()


def test_an_error_keeps_its_rows():
    with pytest.raises(pfaff.RunError) as caught:
        pfaff.parse(SPRING + "\nforce sqrt(0.5 - t) on x").run()
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), str(error), error.status) == (pfaff.RunError, str(caught.value), caught.value.status)
    assert error.result.t[-1] == approx(0.5)


def test_a_later_format(pendulum):
    restore, (kind, version, state) = pendulum.__reduce__()
    with pytest.raises(pfaff.FileError, match="later release"):
        restore(kind, version + 1, state)


def test_pickles_of_format_1():
    stored = pickle.loads((STORED / "format-1.pickle").read_bytes())
    for name, thing in stored.items():
        assert type(thing).__name__ == name and repr(thing)
        for attribute in dir(
            every_kind()[name]
        ):  # one that a later release adds needs a default, or a conversion
            assert attribute.startswith("_") or attribute in dir(thing), f"{name}.{attribute}"
    assert stored["Result"].events["t"] == approx([FALL]) and "<html" in stored["Result"].html()
    assert stored["System"].run(2.5).final["y"] == approx(2)


def test_a_checkpoint_of_format_1(tmp_path):
    folder, k = shutil.copytree(STORED / "sweep-1", tmp_path / "sweep"), np.arange(1, 13)
    options = {"until": 2, "tol": 1e-10, "set": {"u": 0}, "inputs": {"t": [0], "u": [0]}}
    sweep = pfaff.parse(SPRING).sweep({"k": k}, checkpoint=folder, **options)
    assert sweep.stats["resumed"] == 8 and sweep["x"] == approx(np.cos(2 * np.sqrt(k)))

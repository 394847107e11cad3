"""The examples, the command, and motions whose answers are known."""

import csv
import functools
import io
import json
import math
import os
import subprocess
from pathlib import Path

import numpy as np
import pfaff

ROOT = Path(__file__).resolve().parents[3]
EXAMPLES = ROOT / "doc/examples"
COMMAND = ROOT / os.environ.get("PFAFF_BUILD", "build") / "pfaff"

SPRING = (
    "param k = 4\ninput u = 0\ncoord x\nstart x = 1\nkinetic x'^2/2\npotential k*x^2/2\nforce u on x\nuntil 1"
)
# x = 1/(c - t), which blows up at t = c.
RUNAWAY = "param c = 1\ncoord x\nstart x = 1/c, x' = 1/c^2\nkinetic x'^2/2\npotential -x^4/2\nuntil 2"
FALL = math.sqrt(2 / 9.81)  # the time of the bouncing ball's first impact


@functools.cache
def example(name):
    return pfaff.load(EXAMPLES / f"{name}.pfaff")


def tension(y, m=0.5, length=1.2, release=math.pi / 3):
    """That of a pendulum, from the conservation of its energy."""
    return m * 9.81 * (-3 * y / length - 2 * np.cos(release))


def command(*words):
    done = subprocess.run([COMMAND, *words], cwd=EXAMPLES, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


def report(*words):
    return json.loads(command(*words, "--json"))


def unsealed(kind, *arguments, **keywords):
    """With contents that no model would give."""
    thing = object.__new__(kind)
    thing.__init__(*arguments, **keywords)
    return thing


def assert_same_rows(table, text, tolerance=0):
    header, *rows = csv.reader(io.StringIO(text))
    assert sorted(header) == sorted(table.columns)
    assert len(rows) == len(table) > 0
    for name, cells in zip(header, zip(*rows)):
        if table[name].dtype == object:
            assert list(table[name]) == list(cells)
        else:
            expected = [float(cell or "nan") for cell in cells]
            np.testing.assert_allclose(table[name], expected, tolerance, tolerance, err_msg=name)


def assert_same_sweep(sweep, expected):
    assert sweep.columns == expected.columns
    np.testing.assert_array_equal(sweep.values, expected.values)
    assert list(sweep.status) == list(expected.status)
    assert sweep.failures == expected.failures


@functools.cache
def every_kind():
    """A small one of each thing that can be shown and stored, by the name of its class."""
    spring = pfaff.parse(SPRING)
    result = example("bouncing_ball").run(0.5, 0.25)
    things = [
        *(example("track"), result, result.events, spring.run(every=1, summary=True).summary),
        *(spring.sweep({"k": [1, 2]}), spring.check(), spring.equations(), spring.equilibrium()),
        *(spring.modes(start={"x": 0}), spring.solve("k", {"x": 0}), unsealed(pfaff.Export, "a", "b", "c")),
        spring.fit({"t": [0.1, 0.2, 0.3], "x": [0.98, 0.92, 0.83]}, "k"),
        *(example("skater").bracket(), example("astronaut").gait(every=0.5), pfaff.park((0, 1, 0), 1, every=9)),
        *(example("heisenberg").steer({"x": 1}, every=1), pfaff.Event("slip", "c", 1)),
    ]
    return {type(thing).__name__: thing for thing in things}

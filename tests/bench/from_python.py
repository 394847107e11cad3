"""What calling from Python adds to the same work from C. doc/benchmarks.md gives the method."""

import ctypes
import math
import sys
import time
from ctypes import c_double, c_size_t, c_void_p
from functools import partial

import numpy as np
import pfaff

RUNS, STEPS, MEMBERS = 3, 500, 10000
TURNS = {RUNS: 100, STEPS: 20, MEMBERS: 1}  # short turns, and many, since the differences are small
c = ctypes.CDLL(sys.argv[1])
c.open_model.restype = c_void_p


def both(name):
    path = f"doc/examples/{name}.pfaff"
    return c_void_p(c.open_model(path.encode())), pfaff.load(path)


def runs(name, column, until, every=None, length=0):
    started, system = both(name)
    options = {"set": {"l": length}} if length else {}

    def repeat():
        for _ in range(RUNS):
            system.run(until=until, every=every, **options)[column]

    return RUNS, partial(c.repeat_runs, started, *map(c_double, (until, every or 0, length)), RUNS), repeat


def steps():
    started, system = both("robot")
    run = system.integrator()

    def repeat():
        run.restart()
        for k in range(1, STEPS + 1):
            run.advance(1e-3 * k)

    return STEPS, partial(c.repeat_steps, started, STEPS), repeat


def ticks():
    started, system = both("robot")
    run = system.integrator()
    places = c_size_t(system.inputs.index("left_torque")), c_size_t(system.coordinates.index("left"))

    def repeat():
        run.restart()
        for k in range(1, STEPS + 1):
            run["left_torque"] = 0.5 * (10 - run["left'"])
            run.advance(1e-3 * k)

    return STEPS, partial(c.repeat_ticks, started, STEPS, *places), repeat


def members(threads):
    started, system = both("pendulum")
    vary = {"release": np.linspace(0.2, 1.4, MEMBERS)}
    from_c = partial(c.sweep_releases, started, c_double(10), c_size_t(MEMBERS), c_size_t(threads))
    return MEMBERS, from_c, partial(system.sweep, vary, until=10, threads=threads, progress=False)


WORKS = {
    "a run of the pendulum, with 2 rows": (20, runs("pendulum", "tension", 2, 2)),
    "the same with 1,001 rows": (20, runs("pendulum", "tension", 2)),
    "with 2 rows, and a parameter set": (20, runs("pendulum", "tension", 2, 2, length=1.5)),
    "a run of the bouncing ball, with 83 events": (20, runs("bouncing_ball", "y", 6, 6)),
    "a step of the robot": (3, steps()),
    "a tick: read a value, set an input, and step": (3, ticks()),
    "a member of a sweep": (None, members(1)),
    "the same on two threads": (None, members(2)),
}


def take_turns(count, contestants, least):
    for _ in range(TURNS[count]):
        for index, work in enumerate(contestants):
            began = time.perf_counter()
            work()
            least[index] = min(least[index], 1e6 * (time.perf_counter() - began) / count)


def main():
    least = {name: [math.inf, math.inf] for name in WORKS}
    for _ in range(int(sys.argv[2])):  # outermost, so that a slow spell of the machine spoils no one work
        for name, (_, (count, *contestants)) in WORKS.items():
            take_turns(count, contestants, least[name])
    print("| work | from C, µs | from Python, µs | added, µs | target |\n|---|---|---|---|---|")
    for name, (target, _) in WORKS.items():
        from_c, from_python = least[name]
        added = from_python - from_c
        verdict = "" if target is None else f"under {target}{'' if added < target else ', MISSED'} "
        print(f"| {name} | {from_c:.3g} | {from_python:.3g} | {added:.2g} | {verdict}|")


if __name__ == "__main__":
    main()

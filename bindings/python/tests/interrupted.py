"""Sends itself real signals in the midst of every kind of long call. test_interrupts.py runs it."""

import math
import os
import random
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pfaff
from support import EXAMPLES, SPRING, example, tension

random.seed(1)
pendulum = example("pendulum")
timers = []  # freeing a thread runs a callback of a weak reference, which would itself swallow a signal


def interrupt(call, delay, kind=KeyboardInterrupt, number=signal.SIGINT):
    """The calls would take minutes, so one that ignores the signal fails the test by its time limit."""
    timer = threading.Timer(delay, os.kill, [os.getpid(), number])
    timers.append(timer)
    try:
        timer.start()
        call()
    except kind as error:
        timer.join()
        return error
    raise AssertionError("the call came to its end")


def runs():
    for _ in range(3):
        result = interrupt(lambda: pendulum.run(1e8, 100), random.uniform(0.03, 0.08)).result
        assert len(result) > 1 and result.failure.startswith("interrupted at t = ")
        assert np.allclose(result["tension"], tension(result["y"]), atol=0.01)
    run = pendulum.integrator()
    for move in run.advance, run.run, run.advance:
        began = run.t
        interrupt(lambda move=move: move(1e8), 0.03)
        assert run.t > began
    run.advance(run.t + 1)
    assert abs(run["tension"] - tension(run["y"])) < 0.01


def control_loop():
    run = pfaff.parse(SPRING).integrator()

    def loop():
        while True:
            run["u"] = 0 * run["x"] + 0 * run.velocities[0]
            run.advance(run.t + 1e-3)

    for _ in range(100):
        interrupt(loop, random.uniform(0, 0.001))
    assert abs(run["x"] - math.cos(2 * run.t)) < 1e-6


def callables():
    run = (
        pfaff.Builder(SPRING.replace("k = 4", "k = 0"))
        .dynamics(force=lambda p: -4 * p.q)
        .compile()
        .integrator()
    )
    for _ in range(200):
        interrupt(lambda: run.advance(1e8), random.uniform(0, 0.002))
    assert run.t > 1 and abs(run["x"] - math.cos(2 * run.t)) < 1e-4
    hanging = pfaff.Builder(SPRING).dynamics(force=lambda p: time.sleep(1000)).compile()
    interrupt(hanging.run, 0.02)


def short_calls():
    """Here the signal lands anywhere: in making and freeing handles, and in the writers of text."""

    def loop():
        while True:
            system = pfaff.load(EXAMPLES / "pendulum.pfaff")
            system.run(1, 1), system.equations(), system.sweep({"l": [1, 2]}, threads=1)

    for _ in range(100):
        interrupt(loop, random.uniform(0, 0.003))
    assert np.allclose(pendulum.run(0)["tension"], 2.4525)


def sweeps():
    vary = {"release": np.linspace(0.1, 1, 1000), "l": np.linspace(1, 2, 10000)}
    options = {"until": 100, "chunk": 50000, "in_flight": 2}
    for threads in 1, 2, 1, 2:
        sweep = interrupt(
            lambda n=threads: pendulum.sweep(vary, threads=n, **options), random.uniform(0.03, 0.06)
        ).result
        assert len(sweep) > 0 and set(sweep.status) == {"ok"} and list(sweep.members) == list(range(len(sweep)))
        assert np.allclose(sweep["tension"], tension(sweep["y"], 0.5, sweep["l"], sweep["release"]), atol=1e-4)
    with ThreadPoolExecutor(2) as pool:
        interrupt(lambda: pendulum.sweep(vary, executor=pool, **{**options, "until": 1e8}), 0.05)


def searches():
    interrupt(lambda: pfaff.load(EXAMPLES / "chain.pfaff", set={"N": 300000}), 0.05)
    interrupt(lambda: pendulum.fit({"t": [1e7, 2e7], "x": [0, 1]}, "l"), 0.05)
    interrupt(lambda: pendulum.solve("l", {"x": 0}, until=1e8), 0.05)
    trailer = example("trailer")
    interrupt(lambda: trailer.steer({"x": 0, "y": 1, "φ": 0, "ψ": 0}, searches=100000), 0.05)


def other_signals():
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(3))
    spring = pfaff.Builder(SPRING).dynamics(force=lambda p: 0).compile()
    for system in [pendulum, *[spring] * 20]:
        assert interrupt(lambda s=system: s.run(1e8), 0.002, SystemExit, signal.SIGTERM).code == 3
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
    sys.setswitchinterval(1e-4)
    for trial in runs, control_loop, callables, short_calls, sweeps, searches, other_signals:
        trial()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
        print(trial.__name__, flush=True)

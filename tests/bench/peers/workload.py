"""What the peers in Python share: the models as formulas, and their side of referee.c."""

import ctypes
import functools
import itertools
import math
import os
import re
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

HEADER = (Path(__file__).parents[1] / "workload.h").read_text()
W = SimpleNamespace(**{name: float(value) for name, value in re.findall(r"#define (\w+) ([\d.]+)", HEADER)})
ENDS = {"pendulum": W.PEND_END, "disk": W.DISK_END, "ensemble": W.ENSEMBLE_END, "first": W.FIRST_END}
FIRST_ANGLES = [W.FIRST_ANGLE + W.FIRST_BEND * i for i in range(int(W.FIRST_LINKS))]


@functools.cache
def referee():
    library, array = ctypes.CDLL(os.environ["PFAFF_REFEREE"]), np.ctypeslib.ndpointer(float, flags="C")
    library.chain_state.argtypes = ctypes.c_size_t, array, array
    library.outcome_of.argtypes = ctypes.c_char_p, ctypes.c_size_t, array
    library.outcome_of.restype = ctypes.c_double
    return library


def start_of(work, size=1):
    """The positions, and then the velocities. An ensemble has a column for each member."""
    if work == "disk":
        return np.array([0, 0, 0, W.DISK_LEAN, 0, W.DISK_SPIN * W.DISK_R, 0, 0, 0, W.DISK_SPIN])
    if work == "first":
        return np.array(FIRST_ANGLES + [0] * len(FIRST_ANGLES))
    if work == "chain":
        state = np.empty(4 * size)
        referee().chain_state(size, state[: 2 * size], state[2 * size :])
        return state
    angle = np.linspace(W.ENSEMBLE_FROM, W.ENSEMBLE_TO, size) if work == "ensemble" else W.PEND_ANGLE
    return np.array([W.PEND_L * np.sin(angle), -W.PEND_L * np.cos(angle), 0 * angle, 0 * angle])


def outcome_of(work, size, end):
    """From the state at the end; or from a chain's multipliers, as forces over the length of a link."""
    if work == "first":
        end = [0, -np.cos(np.ravel(end)[: len(FIRST_ANGLES)]).sum()]
    out = [abs(end.flat[0]) / size] if work == "chain" else np.transpose(end[:2])
    return referee().outcome_of(work.encode(), size, np.ascontiguousarray(out, float))


def time_batch(run, seconds):
    for repeats in (2**k for k in itertools.count()):
        wall, processor = time.perf_counter(), time.process_time()
        for _ in range(repeats):
            end = run()
        processor, wall = time.process_time() - processor, time.perf_counter() - wall
        if processor >= seconds:
            repeats *= getattr(run, "repeats", 1)
            return wall / repeats, processor / repeats, end


def serve(prepare):
    """`prepare` returns what is to be timed, which may say in `repeats` that it does the work several times."""
    work, size, route = sys.argv[1], int(sys.argv[2]), sys.argv[3]
    prepare = functools.cache(prepare)
    referee()
    print("=", flush=True)
    for line in sys.stdin:
        setting, threads, seconds = map(float, line.split())
        began = time.perf_counter()
        run = prepare(work, size, route, setting, int(threads))
        print("=", time.perf_counter() - began, flush=True)
        wall, processor, end = time_batch(run, seconds)
        print("=", wall, processor, outcome_of(work, size, end), flush=True)


# Each model gives its Lagrangian, its holonomic constraints and its Pfaffian ones. `lib` has sin and cos.


def pendulum_model(lib, q, v):
    return (
        W.PEND_M / 2 * (v[0] ** 2 + v[1] ** 2) - W.PEND_M * W.GRAV * q[1],
        [(q[0] ** 2 + q[1] ** 2 - W.PEND_L**2) / 2],
        [],
    )


def disk_model(lib, q, v):
    r, s, c, sh, ch = W.DISK_R, lib.sin(q[3]), lib.cos(q[3]), lib.sin(q[2]), lib.cos(q[2])
    forward = v[0] * ch + v[1] * sh + r * s * v[2]
    sideways = v[1] * ch - v[0] * sh - r * c * v[3]
    kinetic = (
        (forward**2 + sideways**2 + (r * s * v[3]) ** 2) / 2
        + r * r / 8 * (v[3] ** 2 + (v[2] * c) ** 2)
        + r * r / 4 * (v[4] + v[2] * s) ** 2
    )
    return kinetic - W.GRAV * r * c, [], [v[0] - r * v[4] * ch, v[1] - r * v[4] * sh]


def chain_model(lib, q, v):
    n = len(q) // 2
    p = [0, 0, *q]
    links = [((p[k + 2] - p[k]) ** 2 + (p[k + 3] - p[k + 1]) ** 2 - 1 / n**2) / 2 for k in range(0, 2 * n, 2)]
    return sum(u**2 for u in v) / 2 - W.GRAV * sum(q[1::2]), links, []


def first_model(lib, q, v):
    """Unit masses on unit links, angles from the downward vertical, tip on a vertical line."""
    x = y = vx = vy = lagrangian = 0
    for angle, rate in zip(q, v):
        s, c = lib.sin(angle), lib.cos(angle)
        x, y, vx, vy = x + s, y - c, vx + c * rate, vy + s * rate
        lagrangian = lagrangian + (vx**2 + vy**2) / 2 - W.GRAV * y
    return lagrangian, [x - sum(map(math.sin, FIRST_ANGLES))], []


MODELS = {
    "pendulum": pendulum_model,
    "ensemble": pendulum_model,
    "disk": disk_model,
    "chain": chain_model,
    "first": first_model,
}

"""CasADi, which derives everything from the Lagrangian; interpreted, or compiled by gcc."""

import functools
import math

import casadi as ca
import numpy as np
from workload import ENDS, MODELS, serve, start_of

FLAGS = {"O0": ["-O0"], "O2": ["-O2"], "native": ["-O3", "-march=native", "-ffast-math"]}


def engine_options(engine):
    if engine not in FLAGS:
        return {}
    return {"jit": True, "compiler": "shell", "jit_options": {"flags": FLAGS[engine]}}


@functools.cache
def derive(model, n, alpha):
    """State, its rate and the multipliers: index reduction, Baumgarte gain alpha, sparse symbolic LDL."""
    q, v = ca.SX.sym("q", n), ca.SX.sym("v", n)
    lagrangian, holonomic, pfaffian = model(ca, ca.vertsplit(q), ca.vertsplit(v))
    momentum = ca.gradient(lagrangian, v)
    force = ca.gradient(lagrangian, q) - ca.jtimes(momentum, q, v)
    if holonomic:
        gap = ca.vertcat(*holonomic)
        slip = ca.jtimes(gap, q, v)
        feedback = 2 * alpha * slip + alpha**2 * gap
    else:
        slip = ca.vertcat(*pfaffian)
        feedback = alpha * slip
    A, M = ca.jacobian(slip, v), ca.jacobian(momentum, v)
    bias = ca.jtimes(slip, q, v) + feedback
    if M.sparsity().is_diag():
        inverse = ca.diag(1 / ca.diag(M))
        free, response = inverse @ force, inverse @ A.T
    else:
        both = ca.ldl_solve(ca.densify(ca.horzcat(force, A.T)), *ca.ldl(symmetric(M), False))
        free, response = both[:, 0], both[:, 1:]
    multipliers = ca.ldl_solve(A @ free + bias, *ca.ldl(symmetric(A @ response), False))
    rate, multipliers = ca.cse([ca.vertcat(v, free - response @ multipliers), multipliers])
    return ca.vertcat(q, v), rate, multipliers


def symmetric(a):
    return ca.triu2symm(ca.triu(a))


def cvodes(x, rate, end, tolerance, engine):
    adams = {"linear_multistep_method": "adams", "max_order": 12, "nonlinear_solver_iteration": "functional"}
    limits = {
        "abstol": tolerance,
        "reltol": tolerance,
        "max_num_steps": 10**6,
        "disable_internal_warnings": True,
    }
    integrator = ca.integrator(
        "run", "cvodes", {"x": x, "ode": rate}, 0, end, adams | limits | engine_options(engine)
    )
    start = ca.MX.sym("x", x.numel())
    return ca.Function("run", [start], [integrator(x0=start)["xf"]])


@functools.cache
def rk8_step(model, n, engine):
    """One step of order 8, as a function of the state and the step, with SciPy's coefficients."""
    from scipy.integrate import DOP853  # slow to load, and the other works do without

    x, rate, _ = derive(model, n, 1.0)
    f, h, stages = ca.Function("f", [x], [rate]), ca.SX.sym("h"), []

    def combine(weights):
        return x + h * sum((float(a) * k for a, k in zip(weights, stages) if a), ca.SX(x.numel(), 1))

    for row in DOP853.A:
        stages.append(f(combine(row)))
    return ca.Function("step", [x, h], [combine(DOP853.B)], engine_options(engine))


def fixed_steps(step, end, h):
    steps, start = math.ceil(end / h), ca.MX.sym("x", step.size1_in(0))
    return ca.Function("run", [start], [step.fold(steps)(start, end / steps)])


def buffered(f, start):
    """A call that spends nothing on converting arrays. It returns the first result."""
    buffer, call = f.buffer()
    arrays = [np.array(start, order="F"), *(np.empty(f.size_out(k), order="F") for k in range(f.n_out()))]
    buffer.set_arg(0, memoryview(arrays[0].ravel("F")))
    for k, array in enumerate(arrays[1:]):
        buffer.set_res(k, memoryview(array.ravel("F")))

    def run():
        call()
        return arrays[1]

    run.keeps = f, buffer
    return run


def chain(n, engine):
    x, rate, multipliers = derive(MODELS["chain"], 2 * n, 0.0)
    f = ca.Function("f", [x], [multipliers, rate[2 * n :]], engine_options(engine))
    repeats = max(1000 // n, 1)  # many evaluations to a call hide Python's share
    run = buffered(f.map(repeats) if repeats > 1 else f, np.tile(start_of("chain", n), repeats))
    run.repeats = repeats
    return run


def prepare(work, size, route, setting, threads):
    if work == "chain":
        return chain(size, route)
    (method, engine), start = route.split(", "), start_of(work, size)
    model, n = MODELS[work], len(start) // 2
    if method == "rk8":
        f = fixed_steps(rk8_step(model, n, engine), ENDS[work], setting)
    else:
        f = cvodes(*derive(model, n, 0.0)[:2], ENDS[work], setting, engine)
    if work == "ensemble":
        f = f.map(size, "thread", threads) if threads > 1 else f.map(size)
    return buffered(f, start)


if __name__ == "__main__":
    serve(prepare)

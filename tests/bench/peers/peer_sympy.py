"""SymPy's LagrangesMethod, lambdified with common subexpressions, under SciPy's DOP853."""

import functools
import multiprocessing

import numpy as np
import sympy as sp
from scipy.integrate import solve_ivp
from sympy.physics.mechanics import LagrangesMethod, dynamicsymbols
from workload import ENDS, MODELS, serve, start_of


def derive(model, n):
    q = dynamicsymbols(f"q:{n}")
    v = [u.diff(dynamicsymbols._t) for u in q]
    lagrangian, holonomic, pfaffian = model(sp, q, v)
    method = LagrangesMethod(lagrangian, q, hol_coneqs=holonomic or None, nonhol_coneqs=pfaffian or None)
    method.form_lagranges_equations()
    plain = sp.symbols(f"s:{2 * n}")
    names = dict(zip(q + v, plain))
    return plain, method.mass_matrix_full[n:, n:].xreplace(names), method.forcing_full[n:, :].xreplace(names)


@functools.cache
def solver(work, n):
    """The accelerations and the multipliers, by a numerical solve of the saddle-point system."""
    plain, *sides = derive(MODELS[work], n)
    parts = sp.lambdify(plain, sides, modules=[{"ImmutableDenseMatrix": np.array}, "math", "numpy"], cse=True)
    return lambda state: np.linalg.solve(*parts(*state.tolist()))[:, 0]


def simulate(work, tolerance, start):
    n = len(start) // 2
    solve = solver(work, n)

    def rate(t, state):
        return np.concatenate([state[n:], solve(state)[:n]])

    return solve_ivp(rate, (0, ENDS[work]), start, "DOP853", rtol=tolerance, atol=tolerance).y[:, -1]


def prepare(work, size, route, setting, threads):
    start = start_of(work, size)
    solve, run = solver(work, len(start) // 2), functools.partial(simulate, work, setting)
    if work == "chain":
        return lambda: solve(start)[2 * size :]
    if work != "ensemble":
        return lambda: run(start)
    if threads == 1:
        return lambda: np.transpose([run(member) for member in start.T])
    pool = multiprocessing.get_context("fork").Pool(threads)  # processes, because of the interpreter's lock
    return lambda: np.transpose(pool.map(run, start.T, 1))


if __name__ == "__main__":
    serve(prepare)

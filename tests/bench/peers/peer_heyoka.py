"""heyoka, which has no constraints: it gets the equations of tuned C. Without arguments, prints references."""

import copy
import functools
import sys
from concurrent.futures import ThreadPoolExecutor

import heyoka as hy
import numpy as np
from workload import ENDS, FIRST_ANGLES, W, first_model, serve, start_of


def variables(prefix, n):
    return [hy.expression(f"{prefix}{i}") for i in range(n)]


def pendulum_ode():
    x, y, vx, vy = variables("s", 4)
    pull = (vx**2 + vy**2 - W.GRAV * y) * (1 / W.PEND_L**2)  # as in tuned.c
    return [(x, vx), (y, vy), (vx, -pull * x), (vy, -pull * y - W.GRAV)], start_of("pendulum")


def disk_ode():
    """Multipliers eliminated by hand; state x, y, heading, lean and the three angle rates."""
    x, y, heading, lean, dh, dl, ds = variables("s", 7)
    s, c = hy.sin(lean), hy.cos(lean)
    ddh = -2 * dl * ds / c
    return [
        (x, W.DISK_R * ds * hy.cos(heading)),
        (y, W.DISK_R * ds * hy.sin(heading)),
        (heading, dh),
        (lean, dl),
        (dh, ddh),
        (dl, dh * c * (dh * s + 6 * ds / 5) + 4 * W.GRAV / (5 * W.DISK_R) * s),
        (ds, -ddh * s - 5 * dh * dl * c / 3),
    ], [0, 0, 0, W.DISK_LEAN, 0, 0, W.DISK_SPIN]


@functools.cache
def first_ode():
    """Lagrange's equations by heyoka's differentiation; the saddle-point system by symbolic elimination."""
    n = len(FIRST_ANGLES)
    q, v = variables("q", n), variables("v", n)
    lagrangian, (line,), _ = first_model(hy, q, v)
    gradient = hy.diff_tensors([lagrangian], q + v).gradient
    normal = hy.diff_tensors([line], q).gradient
    rows = hy.diff_tensors(gradient[n:] + [hy.sum([a * u for a, u in zip(normal, v)])], q + v).jacobian
    K = [list(rows[i][n:]) + [hy.expression(0.0)] for i in range(n + 1)]  # only the lower triangle is read
    f = [force - hy.sum([rows[i][j] * v[j] for j in range(n)]) for i, force in enumerate(gradient[:n] + [0.0])]
    for k in range(n):
        column = [row[k] for row in K]
        for i in range(k + 1, n + 1):
            K[i][k] = column[i] / column[k]
            f[i] = f[i] - K[i][k] * f[k]
            for j in range(k + 1, i + 1):
                K[i][j] = K[i][j] - K[i][k] * column[j]
    for i in range(n, -1, -1):
        f[i] = f[i] / K[i][i] - hy.sum([K[j][i] * f[j] for j in range(i + 1, n + 1)])
    return list(zip(q + v, v + f[:n])), start_of("first")


def dot(a, b):
    return a[0] * b[0] + a[1] * b[1]


def chain_solution(n):
    """The multipliers and the accelerations, by the tridiagonal solve; and their variables."""
    q, v = variables("q", 2 * n), variables("v", 2 * n)
    d, w = (
        [[p[2 * i + k] - (p[2 * i + k - 2] if i else 0.0) for k in (0, 1)] for i in range(n)] for p in (q, v)
    )
    pivot, rhs, ratio = [dot(d[0], d[0])], [dot(w[0], w[0]) - W.GRAV * d[0][1]], []
    for i in range(1, n):
        coupling = dot(d[i], d[i - 1])
        ratio.append(coupling / pivot[-1])
        pivot.append(2.0 * dot(d[i], d[i]) - ratio[-1] * coupling)
        rhs.append(dot(w[i], w[i]) + ratio[-1] * rhs[-1])
    pull = [a / b for a, b in zip(rhs, pivot)]
    for i in range(n - 2, -1, -1):
        pull[i] = pull[i] + ratio[i] * pull[i + 1]
    acceleration = [
        (pull[i + 1] * d[i + 1][k] if i + 1 < n else 0.0) - pull[i] * d[i][k] - k * W.GRAV
        for i in range(n)
        for k in (0, 1)
    ]
    return pull + acceleration, q + v


def motion(work, tolerance, options):
    ode, start = disk_ode() if work == "disk" else pendulum_ode()
    start, end = np.array(start, float), ENDS[work]
    integrator = hy.taylor_adaptive(ode, start, tol=tolerance, **options)
    state = integrator.state

    def run():
        integrator.time = 0.0
        state[:] = start
        integrator.propagate_until(end)
        return state

    return run


def ensemble(members, lanes, tolerance, threads, options):
    start = start_of("ensemble", members)
    first = hy.taylor_adaptive_batch(pendulum_ode()[0], start[:, :lanes].copy(), tol=tolerance, **options)
    integrators, pool = [copy.deepcopy(first) for _ in range(threads)], ThreadPoolExecutor(threads)
    end = np.empty_like(start)

    def share(k):
        integrator = integrators[k]
        state = integrator.state
        for i in range(k * lanes, members, threads * lanes):
            integrator.set_time(0.0)
            state[:] = start[:, i : i + lanes]
            integrator.propagate_until(W.ENSEMBLE_END)
            end[:, i : i + lanes] = state

    def run():
        list(pool.map(share, range(threads)))
        return end

    return run


def first_answer(tolerance, optimization):
    integrator = hy.taylor_adaptive(*first_ode(), tol=tolerance, compact_mode=True, opt_level=optimization)

    def run():
        integrator.propagate_until(W.FIRST_END)
        return integrator.state

    return run


def prepare(work, size, route, setting, threads):
    options = {"fast_math": True, "slp_vectorize": "slp" in route, "force_avx512": "avx512" in route}
    if work == "chain":
        f = hy.cfunc(*chain_solution(size), compact_mode="compact" in route, **options)
        return functools.partial(f, start_of(work, size), outputs=np.empty(3 * size))
    if work == "ensemble":
        return ensemble(size, int(route.split()[0]), setting, threads, options)
    return first_answer(setting, int(route[1])) if work == "first" else motion(work, setting, options)


def print_references():
    wide = np.longdouble
    for work, (ode, start) in ("disk", disk_ode()), ("first", first_ode()):
        for tolerance in 1e-17, 1e-20:
            run = hy.taylor_adaptive(
                ode, np.array(start, wide), tol=wide(tolerance), fp_type=wide, compact_mode=True
            )
            run.propagate_until(wide(ENDS[work]))
            tip = -np.cos(run.state[: len(FIRST_ANGLES)]).sum()
            print(work, tolerance, *(run.state[:2] if work == "disk" else [tip]))


if __name__ == "__main__":
    serve(prepare) if sys.argv[1:] else print_references()

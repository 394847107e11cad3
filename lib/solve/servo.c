/* Motors that act elsewhere than on what they prescribe. The prescribed rows are solved for like any others,
 * and then the motors push just so hard that those rows' multipliers vanish. */
#include "solve/contact.h"
#include <cblas.h>
#include <lapacke.h>
#include <string.h>

typedef struct {
    double *responses; /* the solution for a unit force of each motor */
    double *hold;      /* the prescribed rows' part of those, in the solver's scales */
    double *forces;
    int *pivots;
} servos;

static size_t carve(servos *p, const pfaff_system *s, char *block)
{
    size_t count = s->servos.count;
    pfaff__carver carver = {block, 0};
    p->responses = pfaff__carve_doubles(&carver, count * (s->n + s->m));
    p->hold = pfaff__carve_doubles(&carver, count * count);
    p->forces = pfaff__carve_doubles(&carver, count);
    p->pivots = pfaff__carve(&carver, count, sizeof *p->pivots);
    return carver.used;
}

size_t pfaff__serving_bytes(const pfaff_system *s)
{
    return carve(&(servos){0}, s, NULL);
}

static void respond(pfaff__solver *solver, size_t motor, double *x)
{
    const pfaff_system *s = solver->e->system;
    memset(x, 0, (s->n + s->m) * sizeof *x);
    for (size_t at = s->jacobian.first.at[motor]; at < s->jacobian.first.at[motor + 1]; at++)
        x[s->jacobian.column.at[at]] = solver->scale[s->n + motor] * solver->e->jacobian[at];
    pfaff__back_substitute(solver, x);
    cblas_dscal((int)s->m, -1, x + s->n, 1);
    if (solver->active < solver->regime.holding)
        pfaff__share_load(solver, x + s->n);
    x[s->n + motor] = solver->scale[s->n + motor];
}

pfaff_status pfaff__prepare_servos(pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    size_t count = s->servos.count, weakest = 0;
    servos p;
    carve(&p, s, solver->serving);
    for (size_t j = 0; j < count; j++) {
        double *x = p.responses + j * (s->n + s->m);
        respond(solver, s->servos.at[j].motor, x);
        for (size_t i = 0; i < count; i++)
            p.hold[i + j * count] =
                x[s->n + s->servos.at[i].prescribed] / solver->scale[s->n + s->servos.at[i].prescribed];
    }
    if (pfaff__finite(p.hold, count * count)) {
        LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, (int)count, (int)count, p.hold, (int)count, p.pivots);
        while (weakest < count && fabs(p.hold[weakest * (count + 1)]) > 1e-12)
            weakest++;
    }
    int leverage = 1;
    for (size_t i = 0; i < weakest; i++)
        leverage *= (p.hold[i * (count + 1)] < 0) == (p.pivots[i] != (int)i + 1) ? 1 : -1;
    solver->leverage = leverage;
    return weakest == count ? PFAFF_OK : pfaff__blame_motor(solver);
}

pfaff_status pfaff__blame_motor(pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    size_t count = s->servos.count, weakest = 0;
    servos p;
    carve(&p, s, solver->serving);
    for (size_t i = 1; i < count; i++)
        weakest = fabs(p.hold[i * (count + 1)]) < fabs(p.hold[weakest * (count + 1)]) ? i : weakest;
    const pfaff_constraint *motor = s->rows.at[s->servos.at[weakest].motor].constraint;
    return pfaff__blame(
        solver->e, PFAFF_E_SINGULAR, s->rows.at[s->servos.at[weakest].prescribed].constraint,
        "cannot be kept by the motor '%s' at t = %s: that does not act on its acceleration, as at a "
        "dead point or through a spring, or another motor does the same",
        motor->name, pfaff__when(solver->e).text);
}

void pfaff__serve(pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    double *x = pfaff__setting(solver->e, VAR_ACCELERATION);
    int count = (int)s->servos.count, side = (int)(s->n + s->m);
    servos p;
    carve(&p, s, solver->serving);
    for (size_t i = 0; i < s->servos.count; i++)
        p.forces[i] = -x[s->n + s->servos.at[i].prescribed] / solver->scale[s->n + s->servos.at[i].prescribed];
    if (pfaff__finite(p.forces, s->servos.count))
        LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', count, 1, p.hold, count, p.pivots, p.forces, count);
    cblas_dgemv(CblasColMajor, CblasNoTrans, side, count, 1, p.responses, side, p.forces, 1, 1, x, 1);
    for (size_t i = 0; i < s->servos.count; i++)
        x[s->n + s->servos.at[i].prescribed] = 0;
}

/* Motors that act elsewhere than on what they prescribe. The prescribed rows are solved for like any others,
 * and then the motors push just so hard that those rows' multipliers vanish. */
#include "base/dense.h"
#include "solve/contact.h"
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
    pfaff__multiply_all(x + s->n, -1, s->m);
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
    pfaff__factor_dense(p.hold, count, p.pivots); /* the pivots of a singular one still show the motor */
    if (pfaff__finite(p.hold, count * count)) {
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
    size_t count = s->servos.count, side = s->n + s->m;
    servos p;
    carve(&p, s, solver->serving);
    for (size_t i = 0; i < s->servos.count; i++)
        p.forces[i] = -x[s->n + s->servos.at[i].prescribed] / solver->scale[s->n + s->servos.at[i].prescribed];
    pfaff__solve_dense(p.hold, count, p.pivots, p.forces, 1);
    for (size_t j = 0; j < count; j++)
        pfaff__add_times(x, p.forces[j], p.responses + j * side, side);
    for (size_t i = 0; i < s->servos.count; i++)
        x[s->n + s->servos.at[i].prescribed] = 0;
}

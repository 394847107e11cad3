/* The work on one assembly, which assemble.c, slopes.c and bend.c share. */
#ifndef PFAFF_SOLVE_ASSEMBLE_H
#define PFAFF_SOLVE_ASSEMBLE_H

#include "solve/solver.h"

enum { POSITIONS = PFAFF__POSITIONS, VELOCITIES = PFAFF__VELOCITIES };

/* Equation k < m is the gap of row k, m + k its slip, and 2m + c condition c of the start. */
typedef struct {
    pfaff__solver *solver;
    const pfaff_system *system;
    const pfaff__assembly *assembly;
    unsigned levels;
    bool omits_rows;
    size_t equations, unknowns;
    uint32_t *equation, *unknown, *column; /* `column` is the inverse of `unknown` */
    double *y, *guess, *base, *step, *weight, *excess, *anchor, *tangent, *spare;
    size_t evaluations;
    pfaff_status trouble; /* from a callback */
} problem;

static inline unsigned level_of(const problem *p, size_t equation)
{
    size_t m = p->system->m;
    if (equation < 2 * m)
        return equation < m ? POSITIONS : VELOCITIES;
    return p->system->conditions.at[equation - 2 * m].on_velocities ? VELOCITIES : POSITIONS;
}

static inline double residual_of(const problem *p, size_t i, double *rounding)
{
    const pfaff__equations *e = p->solver->e;
    size_t k = p->equation[i], m = p->system->m;
    *rounding = k < 2 * m ? p->solver->row_rounding[e->gap - e->jacobian + (ptrdiff_t)k]
                          : p->solver->condition_rounding[k - 2 * m];
    return k < 2 * m ? e->gap[k] : e->results[PROGRAM_CONDITIONS][k - 2 * m];
}

static inline bool evaluate(problem *p)
{
    const pfaff__host *host = p->assembly->host;
    pfaff__equations *e = p->solver->e;
    if (++p->evaluations % 1024 == 0 && p->trouble != PFAFF_E_CANCELLED && host->monitor &&
        host->monitor(host->monitor_user, e->setting[0]) != PFAFF_OK)
        p->trouble = pfaff__fail(e->message, PFAFF_E_CANCELLED, "cancelled while assembling at t = %s",
                                 pfaff__when(e).text);
    if (p->trouble != PFAFF_E_CANCELLED)
        p->trouble = pfaff__evaluate_with_rounding(p->solver, p->y, p->assembly->held);
    return p->trouble == PFAFF_OK;
}

/* slopes.c */
/* Positions and velocities are found together only with a dense Jacobian. Tells whether there is room for it.
 */
bool pfaff__can_join_levels(const pfaff_system *s);
/* Takes the Jacobian at y, with rows of unit length. Returns false if it is not finite. */
bool pfaff__take_slopes(problem *p);
/* In place: from a value for each equation to the shortest change of the unknowns that best gives them. */
void pfaff__least_change(problem *p, double *x);
void pfaff__apply_slopes(const problem *p, const double *change, double *result);
/* After pfaff__least_change of a sparse system, these two go by the metric that its pull gives. The first finds
 * that change anew. The second turns a direction along the constraints into a step. */
void pfaff__bend_change(problem *p, const double *wanted, double *change);
void pfaff__bend_direction(problem *p, double *direction);

/* bend.c: adds to the entries of the system's `bent` plan, and returns about the most that it added */
double pfaff__bend(const problem *p, const double *pulls, double *entries);

#endif

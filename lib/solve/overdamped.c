#include "solve/overdamped.h"
#include "base/dense.h"
#include "solve/contact.h"
#include "system/range.h"
#include <string.h>

enum { MOST_SKEWED = 1000 };

void pfaff__overdamped_carve(pfaff__solver *solver, pfaff__carver *scratch)
{
    const pfaff_system *s = solver->e->system;
    size_t skewed = s->drag->skewed.count <= MOST_SKEWED ? s->drag->skewed.count : 0;
    const pfaff__tape *inertia = &s->tape[PROGRAM_INERTIA];
    pfaff__overdamped o = {0};
    solver->overdamped = pfaff__carve(scratch, 1, sizeof o);
    double **vectors[] = {&o.first, &o.second, &o.force, &o.bias, &o.spare};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = pfaff__carve_doubles(scratch, s->n + s->m);
    o.rounding = pfaff__carve_doubles(scratch, inertia->outputs + pfaff__tape_work(inertia));
    o.matrix = pfaff__carve_doubles(scratch, skewed * skewed);
    o.unknowns = pfaff__carve_doubles(scratch, skewed);
    o.pivots = pfaff__carve(scratch, skewed, sizeof *o.pivots);
    if (solver->overdamped)
        *solver->overdamped = o;
}

void pfaff__subtract_skew(const pfaff_system *s, const double *skew, const double *x, double *b)
{
    for (size_t i = 0; i < s->n && s->drag->skewed.count; i++) {
        for (size_t at = s->mass.first.at[i]; at < s->mass.first.at[i + 1]; at++) {
            size_t j = s->mass.column.at[at];
            b[i] -= skew[at] * x[j];
            b[j] += skew[at] * x[i];
        }
    }
}

static bool is_skewed(const pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    for (size_t i = 0; i < s->n && s->drag->skewed.count; i++) {
        for (size_t at = s->mass.first.at[i]; at < s->mass.first.at[i + 1]; at++) {
            double entry = solver->e->results[PROGRAM_SKEW][at];
            if (!(fabs(entry) * solver->scale[i] * solver->scale[s->mass.column.at[at]] <= PFAFF__SKEW))
                return true;
        }
    }
    return false;
}

/* The solver has factors of the symmetric K alone. On the coordinates that W touches, the solution u of
 * (K + W) u = b obeys (1 + K^-1 W) u = K^-1 b. */
static pfaff_status factor_skew(pfaff__solver *solver, const double *y)
{
    const pfaff_system *s = solver->e->system;
    pfaff__overdamped *o = solver->overdamped;
    const pfaff__nodes *skewed = &s->drag->skewed;
    pfaff__evaluate(solver->e, PROGRAM_SKEW, y);
    if (!(o->is_skewed = is_skewed(solver)))
        return PFAFF_OK;
    if (skewed->count > MOST_SKEWED)
        return pfaff__fail(solver->e->message, PFAFF_E_LIMIT,
                           "the drag is not symmetric on %zu coordinates with no mass, and the limit is %d",
                           skewed->count, MOST_SKEWED);
    memset(o->force, 0, s->n * sizeof *o->force);
    for (size_t j = 0; j < skewed->count; j++) {
        memset(o->spare, 0, (s->n + s->m) * sizeof *o->spare);
        o->force[skewed->at[j]] = -solver->scale[skewed->at[j]];
        pfaff__subtract_skew(s, solver->e->results[PROGRAM_SKEW], o->force, o->spare);
        o->force[skewed->at[j]] = 0;
        pfaff__back_substitute(solver, o->spare);
        for (size_t i = 0; i < skewed->count; i++)
            o->matrix[i + j * skewed->count] =
                (i == j) + o->spare[skewed->at[i]] / solver->scale[skewed->at[i]];
    }
    if (pfaff__factor_dense(o->matrix, skewed->count, o->pivots))
        return PFAFF_OK;
    return pfaff__fail(solver->e->message, PFAFF_E_SINGULAR,
                       "at t = %s, the drag does not determine the velocities", pfaff__when(solver->e).text);
}

/* Adds to the forces in x, which the negated biases follow, what the skew part does at the solution. */
static void add_skew_forces(pfaff__solver *solver, double *x)
{
    const pfaff_system *s = solver->e->system;
    pfaff__overdamped *o = solver->overdamped;
    const pfaff__nodes *skewed = &s->drag->skewed;
    if (!o->is_skewed)
        return;
    pfaff__back_substitute(solver, memcpy(o->spare, x, (s->n + s->m) * sizeof *x));
    for (size_t i = 0; i < skewed->count; i++)
        o->unknowns[i] = o->spare[skewed->at[i]] / solver->scale[skewed->at[i]];
    pfaff__solve_dense(o->matrix, skewed->count, o->pivots, o->unknowns, 1);
    for (size_t i = 0; i < skewed->count; i++)
        o->spare[skewed->at[i]] = o->unknowns[i] * solver->scale[skewed->at[i]];
    pfaff__subtract_skew(s, solver->e->results[PROGRAM_SKEW], o->spare, x);
}

/* The dragged groups alone. */
static void solve_dragged(pfaff__solver *solver, const double *force, const double *bias, double *x)
{
    const pfaff_system *s = solver->e->system;
    for (size_t i = 0; i < s->n + s->m; i++)
        x[i] = !s->drag->moves[i] ? 0 : i < s->n ? force[i] : -bias[i - s->n];
    add_skew_forces(solver, x);
    pfaff__back_substitute(solver, x);
    for (size_t k = 0; k < s->m; k++)
        x[s->n + k] = 0 - x[s->n + k];
}

const double *pfaff__first_bias(pfaff__solver *solver, const double *bias)
{
    const pfaff_system *s = solver->e->system;
    if (!s->drag)
        return bias;
    for (size_t k = 0; k < s->m; k++)
        solver->overdamped->bias[k] = s->drag->moves[s->n + k] ? solver->e->slip[k] : bias[k];
    return solver->overdamped->bias;
}

static pfaff_status check_rate(pfaff__equations *e, const double *y)
{
    size_t bad = pfaff__first_nonfinite(e->results[PROGRAM_DRAG], e->system->n);
    if (bad == e->system->n)
        return PFAFF_OK;
    return pfaff__blame_table(e, PROGRAM_DRAG, bad, y)
               ? PFAFF_E_NONFINITE
               : pfaff__not_finite(e, "the rate of the force on", e->system->coordinates.at[bad].name,
                                   (pfaff__place){0});
}

pfaff_status pfaff__solve_overdamped(pfaff__solver *solver, const double *y, const double *bias)
{
    pfaff__equations *e = solver->e;
    const pfaff_system *s = e->system;
    pfaff__overdamped *o = solver->overdamped;
    double *solution = pfaff__setting(e, VAR_ACCELERATION);
    pfaff_status status = factor_skew(solver, y);
    if (status != PFAFF_OK)
        return status;
    pfaff__task task = {.y = y, .force = o->force, .bias = pfaff__first_bias(solver, bias)};
    for (size_t i = 0; i < s->n + s->m; i++)
        o->force[i] = i < s->n ? e->force[i] : -task.bias[i - s->n];
    add_skew_forces(solver, o->force);
    if ((status = pfaff__solve_task(solver, &task)) != PFAFF_OK)
        return status;
    memcpy(o->first, solution, (s->n + s->m) * sizeof *solution);

    pfaff__evaluate(e, PROGRAM_DRAG, y);
    if ((status = check_rate(e, y)) != PFAFF_OK)
        return status;
    double damping = pfaff__setting(e, VAR_CONTROL)[CONTROL_DAMPING];
    for (size_t i = 0; i < s->n; i++)
        o->force[i] = e->results[PROGRAM_DRAG][i] + damping * e->force[i];
    solve_dragged(solver, o->force, bias, o->second);
    for (size_t i = 0; i < s->n; i++)
        solution[i] = s->drag->moves[i] ? o->second[i] : solution[i];
    return pfaff__check_solution(e);
}

pfaff_status pfaff__solve_imbalance(pfaff__solver *solver, const double *y)
{
    pfaff_status status = pfaff__evaluate_motion(solver->e, y, false);
    if (status == PFAFF_OK)
        status = pfaff__factorize(solver);
    if (status == PFAFF_OK)
        status = factor_skew(solver, y);
    if (status == PFAFF_OK)
        solve_dragged(solver, solver->e->force, solver->e->slip, solver->overdamped->first);
    return status;
}

/* Redundant rows on the fast path. One piece of code leaves out the rows that were spare at the start, and
 * costs what the model would without them. Where the others come to depend on each other, a second one takes
 * over, which can leave out any rows. The load is shared only when the multipliers are read. */
#include "base/dense.h"
#include "integrate/integrator.h"
#include <cblas.h>
#include <string.h>

static const double *spare_flags(const pfaff_integrator *run)
{
    return run->variant->spares ? run->variant->spares
                                : pfaff__setting(&run->equations, VAR_CONTROL) + CONTROLS;
}

void pfaff__flag_spares(pfaff_integrator *run, const double *y)
{
    pfaff__solver *solver = &run->solver;
    double *flags = pfaff__setting(&run->equations, VAR_CONTROL) + CONTROLS;
    if (pfaff__evaluate_motion(&run->equations, y, false) != PFAFF_OK)
        return;
    pfaff__order_rows(solver, solver->regime.rank);
    for (size_t j = 0; j < solver->regime.holding; j++)
        flags[solver->order[j] - 1] = j >= solver->regime.rank;
}

bool pfaff__choose_spares(pfaff_integrator *run, const double *y, bool renews)
{
    bool shunned = run->shuns_first_spares;
    run->shuns_first_spares = false;
    pfaff__adopt_regime(run);
    if (!pfaff__has_spares(run))
        return false;
    run->shuns_first_spares =
        run->variant->spares && !(pfaff__log_regularity(run, y, false) > (shunned ? -2 : -3));
    pfaff__adopt_regime(run);
    renews = (renews || !shunned) && pfaff__has_spares(run) && !run->variant->spares;
    if (renews)
        pfaff__flag_spares(run, y);
    return renews || shunned != run->shuns_first_spares;
}

void pfaff__revive_rows(pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    const uint32_t *first = s->jacobian.first.at;
    double least = NAN;
    for (size_t k = 0; k < s->m; k++) {
        if (!run->solver.regime.vanishing[k] || run->solver.regime.mode[k] != PFAFF_MODE_HOLDING ||
            first[k] == first[k + 1])
            continue;
        if (isnan(least)) {
            pfaff__evaluate(&run->equations, PROGRAM_ROWS, run->y);
            least = 1e-6 * pfaff__largest(run->equations.jacobian, first[s->m]);
        }
        run->solver.regime.vanishing[k] =
            !(pfaff__largest(run->equations.jacobian + first[k], first[k + 1] - first[k]) > least);
    }
}

/* The multipliers that stand in for a unit one in each spare row. Returns how many rows those are. */
static size_t find_stand_ins(pfaff_integrator *run, const double *y, uint32_t *rows, double *columns)
{
    const pfaff_system *s = run->system;
    size_t count = 0;
    for (uint32_t k = 0; k < s->m; k++) {
        if (spare_flags(run)[k] != 0 && run->solver.regime.mode[k] == PFAFF_MODE_HOLDING)
            rows[count++] = k;
    }
    if (count * s->m >= pfaff__solver_square(s))
        return 0;
    if (pfaff__run_fast(run, FAST_STAND_INS, y, columns, count * s->m))
        return count;
    for (size_t j = 0; j < count; j++) {
        double *x = memset(run->solver.vector[0], 0, (s->n + s->m) * sizeof *x);
        for (size_t at = s->jacobian.first.at[rows[j]]; at < s->jacobian.first.at[rows[j] + 1]; at++)
            x[s->jacobian.column.at[at]] = run->equations.jacobian[at];
        if (!pfaff__solve_fast(run, y, x))
            return 0;
        memcpy(columns + j * s->m, x + s->n, s->m * sizeof *x);
    }
    return count;
}

/* Gram and Schmidt's method. Where most of the values cancel, digits are lost, and a second pass wins them
 * back. Returns the length that is left. */
static double take_out(pfaff__solver *solver, const double *stresses, size_t count, double *values)
{
    int m = (int)solver->e->system->m;
    double before = 0, left = sqrt(pfaff__inner(values, values, m));
    for (int pass = 0; pass < 2 && count > 0 && isfinite(left) && (pass == 0 || left < before / 8); pass++) {
        cblas_dgemv(CblasColMajor, CblasTrans, m, (int)count, 1, stresses, m, values, 1, 0, solver->vector[0],
                    1);
        cblas_dgemv(CblasColMajor, CblasNoTrans, m, (int)count, -1, stresses, m, solver->vector[0], 1, 1,
                    values, 1);
        before = left;
        left = sqrt(pfaff__inner(values, values, m));
    }
    return left;
}

bool pfaff__share_fast(pfaff_integrator *run, const double *y, double *multipliers)
{
    const pfaff_system *s = run->system;
    pfaff__solver *solver = &run->solver;
    const uint32_t *first = s->jacobian.first.at;
    double *norm = solver->row_norm, *stresses = solver->second;
    pfaff__evaluate(&run->equations, PROGRAM_ROWS, y);
    for (size_t k = 0; k < s->m; k++)
        norm[k] = pfaff__length(run->equations.jacobian + first[k], first[k + 1] - first[k]);
    size_t spares = find_stand_ins(run, y, solver->indices, stresses), count = 0;
    for (size_t j = 0; j < spares; j++) {
        size_t row = solver->indices[j];
        if (solver->regime.vanishing[row])
            continue;
        double *stress = stresses + count * s->m;
        for (size_t k = 0; k < s->m; k++) { /* what is rounding would grow with the ratio of the rows */
            double part = stresses[j * s->m + k];
            if (!(fabs(part) <= 1e6))
                return false;
            stress[k] = fabs(part) * norm[k] > 1e-13 * norm[row] ? -part : 0;
        }
        stress[row] = 1;
        pfaff__multiply_all(stress, 1 / take_out(solver, stresses, count++, stress), s->m);
        if (!pfaff__finite(stress, s->m))
            return false;
    }
    take_out(solver, stresses, count, multipliers);
    return spares > 0;
}

bool pfaff__spares_seem_closed(pfaff_integrator *run, const double *y)
{
    size_t m = run->system->m;
    pfaff__evaluate(&run->equations, PROGRAM_ROWS, y);
    for (size_t k = 0; k < 2 * m; k++) {
        if (spare_flags(run)[k < m ? k : k - m] != 0 && !(fabs(run->equations.gap[k]) <= run->closure[k] / 16))
            return false;
    }
    return true;
}

pfaff_status pfaff_integrator_get_redundancy(pfaff_integrator *run, size_t *groups, size_t count)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
    if (count < run->system->m || (!groups && run->system->m > 0))
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "the groups need room for %zu rows",
                           run->system->m);
    pfaff_status status = pfaff__ready(run);
    if (status != PFAFF_OK || !groups)
        return pfaff__outcome(run, status);
    run->view = NULL;
    run->equations.setting[0] = run->t;
    const double *y = pfaff__is_blurred(&run->passage, run->t) ? run->probe : run->y;
    if (y == run->y || (status = pfaff__step_aside(run, run->probe)) == PFAFF_OK)
        status = pfaff__evaluate_motion(&run->equations, y, false);
    if (status == PFAFF_OK)
        pfaff__group_rows(&run->solver, run->solver.regime.rank, 1e-7);
    for (size_t k = 0; k < run->system->m && status == PFAFF_OK; k++)
        groups[k] = run->solver.indices[k];
    return pfaff__outcome(run, status);
}

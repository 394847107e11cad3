/* How far the rows are from losing rank, followed from step to step. It comes free with the projection. */
#include "integrate/integrator.h"

enum { MOST_MISSES = 64 };

double pfaff__log_regularity(pfaff_integrator *run, const double *y, bool is_slow)
{
    size_t n = run->system->n;
    if (!is_slow)
        return pfaff__run_fast(run, FAST_CORRECTION, y, run->fast_results, 2 * n)
                   ? log(run->fast_results[2 * n + 1])
                   : NAN;
    if (pfaff__evaluate_motion(&run->equations, y, false) != PFAFF_OK ||
        pfaff__factorize(&run->solver) != PFAFF_OK)
        return NAN;
    return pfaff__log_determinant(&run->solver);
}

void pfaff__take_regularity(pfaff_integrator *run)
{
    pfaff__passage *p = &run->passage;
    p->found = !run->projects || p->is_near ? NAN
               : p->found_is_fast           ? log(run->fast_results[2 * run->system->n + 1])
                                            : pfaff__log_determinant(&run->solver);
}

pfaff_status pfaff__check_foreseen(pfaff_integrator *run, const double *y)
{
    pfaff__passage *p = &run->passage;
    if (pfaff__is_blurred(p, run->equations.setting[0]) || !p->has_peak || !run->projects ||
        run->tableau->estimates == 0 || run->solver.regime.holding == 0)
        return PFAFF_OK;
    if (pfaff__log_regularity(run, y, !p->is_fast) > p->level - 10)
        return PFAFF_OK;
    double here = pfaff__log_regularity(run, y, true), t = run->equations.setting[0];
    run->equations.setting[0] = run->step_start;
    bool has_plunged = !(here > pfaff__log_regularity(run, run->stages, true) - 10);
    run->equations.setting[0] = t;
    p->is_falling |= has_plunged;
    return has_plunged
               ? pfaff__fail(
                     &run->trouble, PFAFF_E_SINGULAR,
                     "at t = %s an event falls on a singular position, from which no branch can be followed",
                     pfaff__show(t).text)
               : PFAFF_OK;
}

pfaff_status pfaff__blame_singular(pfaff_integrator *run, pfaff_status status, double t, const double *y)
{
    pfaff__solver *solver = &run->solver;
    size_t rank = solver->regime.rank;
    if ((status != PFAFF_E_STEP && status != PFAFF_E_ASSEMBLY && status != PFAFF_E_SINGULAR) || rank == 0 ||
        run->passage.is_undecided || run->is_moreau)
        return status;
    pfaff__message reason = run->trouble;
    run->equations.setting[0] = t;
    bool is_singular = pfaff__least_angle(solver, y) < 1e-4;
    run->trouble = reason;
    if (!is_singular)
        return status;
    pfaff__group_rows(solver, rank - 1, 1e-3);
    pfaff__fail(&run->trouble, PFAFF_E_SINGULAR, "at t = %s the rows of ", pfaff__show(t).text);
    pfaff__append_group(solver, 0);
    pfaff__append(&run->trouble,
                  " lose their independence, and the motion cannot be followed. This is a dead point, "
                  "past which no drive can push, or a singular position where the mechanism stops or is "
                  "struck, so that nothing decides its branch");
    return PFAFF_E_SINGULAR;
}

/* By the fast path, unless there is none or it has failed for long. */
static void choose_engine(pfaff_integrator *run)
{
    pfaff__passage *p = &run->passage;
    bool is_fast = run->variant && p->misses < MOST_MISSES;
    if (!p->has_peak) {
        p->peak = -INFINITY;
        p->other_peak = pfaff__has_spares(run) ? pfaff__log_regularity(run, run->y, true) : -INFINITY;
    } else if (is_fast != p->is_fast) {
        double peak = p->peak;
        p->peak = p->other_peak;
        p->other_peak = peak;
    }
    p->is_fast = is_fast;
}

void pfaff__note_regularity(pfaff_integrator *run)
{
    pfaff__passage *p = &run->passage;
    if (pfaff__is_blurred(p, run->t) || !(run->projects || pfaff__has_spares(run) || run->shuns_first_spares))
        return;
    run->equations.setting[0] = run->t;
    if (run->projects && run->solver.regime.rank < run->solver.regime.holding)
        pfaff__revive_rows(run);
    choose_engine(run);
    double found = p->found_is_fast == p->is_fast && !isnan(p->found)
                       ? p->found
                       : pfaff__log_regularity(run, run->y, !p->is_fast);
    bool has_sunk = !(found >= p->when_chosen - 1);
    bool has_changed = (run->shuns_first_spares || (has_sunk && pfaff__has_spares(run))) &&
                       pfaff__choose_spares(run, run->y, has_sunk);
    if (has_changed) {
        choose_engine(run);
        found = p->when_chosen = pfaff__log_regularity(run, run->y, !p->is_fast);
    }
    p->is_falling = !p->has_peak || has_changed ||
                    !(found >= p->peak - 1 || found >= p->level - (found < p->peak - 7 ? 0 : 0.3));
    p->lowest = p->has_peak ? p->lowest : found;
    p->is_wary =
        p->has_peak && ((run->steps < 32 && fabs(found - p->level) > 1e-6) || found < p->lowest - 0.05);
    p->lowest = p->is_wary ? pfaff__smaller(found, p->lowest) : p->lowest;
    p->has_peak = true;
    p->misses = isfinite(found) && p->misses < MOST_MISSES ? 0 : p->misses + (p->misses < MOST_MISSES);
    if (!isfinite(found))
        return;
    if (found > p->peak && isfinite(p->peak)) /* the next fall will be longer */
        p->stride *= exp((found - p->peak) / 2);
    p->peak = pfaff__larger(p->peak, found);
    p->when_chosen = pfaff__larger(p->when_chosen, found);
    p->level = found;
}

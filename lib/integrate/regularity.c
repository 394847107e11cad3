/* How far the rows are from losing rank, followed from step to step. It comes free with the projection. */
#include "integrate/integrator.h"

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

void pfaff__note_regularity(pfaff_integrator *run)
{
    pfaff__passage *p = &run->passage;
    run->equations.setting[0] = run->t;
    if (p->is_near || (!run->projects && run->variant && run->variant->has_spares)) {
        p->found_is_fast = run->variant != NULL;
        p->found = pfaff__log_regularity(run, run->y, !p->found_is_fast);
    }
    if (!isfinite(p->found))
        return;
    if (p->found_is_fast != p->is_fast) { /* the fast path gives up at about exp(-14) of what is usual */
        double old = p->has_peak ? pfaff__log_regularity(run, run->y, !p->is_fast) : 0;
        p->peak += isfinite(old) ? p->found - old : p->found - p->peak + 14;
        p->level = INFINITY;
        p->when_chosen = 0;
        p->is_fast = p->found_is_fast;
    }
    p->peak = p->has_peak ? pfaff__larger(p->found, p->peak) : p->found;
    p->when_chosen = p->when_chosen == 0 ? p->found + 1e-9 : pfaff__larger(p->found, p->when_chosen);
    p->is_falling =
        !p->has_peak || (p->found < p->peak - 1 && p->found < p->level - (p->found < p->peak - 7 ? 0 : 0.3));
    p->has_peak = true;
    p->level = p->found;
}

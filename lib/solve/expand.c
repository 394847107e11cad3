/* Running an expansion. */
#include "expr/recurrence.h"
#include "solve/expansion.h"
#include <string.h>

void pfaff__clear_expansion(const pfaff__expansion *x, double *block)
{
    memset(block + x->at, 0, x->length * x->lanes * sizeof *block);
    for (size_t order = 0; order <= PFAFF__HIGHEST_ORDER + 1 && !x->written_order; order++) {
        double *factors =
            pfaff__expansion_place(x, block, (PFAFF__ROWS_BEFORE + order) * x->stride + 2 * x->pairs);
        for (size_t i = 0; i < FACTORS * x->lanes; i++)
            factors[i] = pfaff__factor_at((pfaff__factor)(i / x->lanes), (double)order);
    }
}

void pfaff__expand(const pfaff__expansion *x, pfaff__solver *solver, const double *y, const double *setting,
                   size_t order, double *block)
{
    double *table = pfaff__expansion_place(x, block, 0), *frame = pfaff__expansion_place(x, block, x->frame);
    pfaff__routine_run(&x->start, y, table, setting, block);
    pfaff__routine_prepare(&x->stage, frame, block);
    if (x->written_order) {
        pfaff__routine_run(&x->stage, frame, table, frame, block);
        return;
    }
    if (!x->is_fused)
        pfaff__routine_prepare(&x->residual, frame, block);
    pfaff__columns pairs = pfaff__columns_of(x, block, 0, x->pairs);
    for (size_t k = 1; k < order; k++) {
        double *row = table + k * pairs.stride;
        pfaff__convolve(&pairs, k, x->longest_lead, frame);
        if (!x->is_fused) {
            double *unknowns = pfaff__expansion_place(x, block, x->unknowns);
            pfaff__routine_run(&x->residual, row, unknowns, frame, block);
            pfaff__back_substitute(solver, unknowns);
        }
        pfaff__routine_run(&x->stage, row, row, frame, block);
    }
}

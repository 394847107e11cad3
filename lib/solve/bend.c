/* The metric of a sparse assembly.
 *
 * In a long chain, the shortest change that suits the whole turns the links at its ends by many radians, so
 * that steps must be as short as a link. The pull in each row times its curvature resists that, as tension
 * stiffens a string. It is taken without its sign, so that the metric stays positive; under tension it is
 * Newton's. */
#include "solve/assemble.h"
#include <string.h>

enum { WIDEST = PFAFF__WIDEST_LENDER };

static void find_curvature(const problem *p, size_t first, size_t width, double curvature[WIDEST][WIDEST])
{
    pfaff__backward *b = &p->solver->sparse.backward;
    const uint32_t *coordinate = p->system->jacobian.column.at + first;
    for (size_t i = 0; i < width; i++) {
        memset(curvature[i], 0, width * sizeof **curvature);
        for (size_t k = pfaff__backward_from(b, first + i, 1); k-- > 0;) {
            pfaff__cell cell = b->tape->code[b->order[k]];
            for (size_t j = 0; j < width && cell.op == OP_VARIABLE && cell.a == PFAFF__IN_Y; j++)
                curvature[i][j] += coordinate[j] == cell.b ? b->adjoint[b->order[k]] : 0;
        }
    }
}

/* The square of the curvature, brought back to its size, has no sign. Returns the size of what was added. */
static double bend_row(const problem *p, size_t row, double pull, const uint32_t *entry, double *entries)
{
    size_t first = p->system->jacobian.first.at[row], width = p->system->jacobian.first.at[row + 1] - first;
    const uint32_t *coordinate = p->system->jacobian.column.at + first;
    double curvature[WIDEST][WIDEST], square[WIDEST][WIDEST], trace = 0, norm = 0;
    find_curvature(p, first, width, curvature);
    for (size_t i = 0; i < width; i++) {
        for (size_t j = 0; j <= i; j++) {
            square[i][j] = 0;
            for (size_t k = 0; k < width; k++)
                square[i][j] += curvature[i][k] * curvature[j][k];
            norm += (i == j ? 1 : 2) * square[i][j] * square[i][j];
        }
        trace += square[i][i];
    }
    double factor = fabs(pull) * sqrt(trace / norm);
    if (!isfinite(factor * trace))
        return 0;
    for (size_t i = 0; i < width; i++) {
        for (size_t j = 0; j <= i; j++, entry++) {
            if (p->column[coordinate[i]] != PFAFF__NONE && p->column[coordinate[j]] != PFAFF__NONE)
                entries[*entry] += factor * square[i][j];
        }
    }
    return factor * trace;
}

double pfaff__bend(const problem *p, const double *pulls, double *entries)
{
    const pfaff_system *s = p->system;
    const uint32_t *entry = s->bent.loans, *first = s->jacobian.first.at;
    double most = 0;
    pfaff__backward_begin(&p->solver->sparse.backward, s, PROGRAM_ROWS, p->solver->e, p->y);
    for (size_t lender = 0, i = 0; lender < s->bent.lenders.count; lender++) {
        size_t row = s->bent.lenders.at[lender], width = first[row + 1] - first[row];
        while (i < p->equations && p->equation[i] < row)
            i++;
        if (i < p->equations && p->equation[i] == row && pulls[i] != 0)
            most = pfaff__larger(bend_row(p, row, pulls[i] * p->weight[i], entry, entries), most);
        entry += width * (width + 1) / 2;
    }
    return most;
}

/* L D L^T in the order of a plan. A panel is finished, and then taken from the columns to its right. */
#include "base/sparse.h"
#include <math.h>
#include <string.h>

/* Returns its inverse. */
static inline double take_pivot(const pfaff__ldl *ldl, size_t j, double *diagonal, double floor)
{
    double pivot = floor > 0 && !(*diagonal > floor) ? PFAFF__LIFTED : *diagonal;
    ldl->pivots[j] = pivot;
    return *diagonal = floor > 0 || pivot < floor ? 1 / pivot : 0;
}

static inline const uint32_t *eliminate_column(const pfaff__plan *plan, const pfaff__ldl *ldl, size_t j,
                                               double floor, const uint32_t *target)
{
    double *entries = ldl->entries, *column = entries + plan->first[j], *end = entries + plan->first[j + 1];
    double inverse = take_pivot(ldl, j, column, floor);
    while (++column < end) {
        double factor = *column * inverse;
        for (const double *below = column; below < end; below++)
            entries[*target++] -= factor * *below;
        *column = factor;
    }
    return target;
}

/* Takes the columns from `begin` up to `end` from a later one, which is row `top` of their panel. */
static void subtract_columns(const pfaff__plan *plan, const pfaff__ldl *ldl, size_t begin, size_t end,
                             size_t top, double *restrict from)
{
    size_t count = plan->first[begin + 1] - plan->first[begin] - top, j = begin;
    const double *pivots = ldl->pivots;
    for (; j + 4 <= end; j += 4) {
        const double *a = ldl->entries + plan->first[j + 1] - count,
                     *b = ldl->entries + plan->first[j + 2] - count,
                     *c = ldl->entries + plan->first[j + 3] - count,
                     *d = ldl->entries + plan->first[j + 4] - count;
        double fa = *a * pivots[j], fb = *b * pivots[j + 1], fc = *c * pivots[j + 2], fd = *d * pivots[j + 3];
        size_t i = 0;
        for (; i + 2 <= count; i += 2) { /* in pairs, which compilers turn into vectors */
            from[i] -= (fa * a[i] + fb * b[i]) + (fc * c[i] + fd * d[i]);
            from[i + 1] -= (fa * a[i + 1] + fb * b[i + 1]) + (fc * c[i + 1] + fd * d[i + 1]);
        }
        if (i < count)
            from[i] -= (fa * a[i] + fb * b[i]) + (fc * c[i] + fd * d[i]);
    }
    for (; j < end; j++) {
        const double *a = ldl->entries + plan->first[j + 1] - count;
        double fa = *a * pivots[j];
        for (size_t i = 0; i < count; i++)
            from[i] -= fa * a[i];
    }
}

static const uint32_t *eliminate_panel(const pfaff__plan *plan, const pfaff__ldl *ldl, size_t begin, size_t end,
                                       const double *floors, const uint32_t *target, double *scratch)
{
    size_t height = plan->first[begin + 1] - plan->first[begin];
    for (size_t j = begin; j < end; j++) {
        double *column = ldl->entries + plan->first[j];
        subtract_columns(plan, ldl, begin, j, j - begin, column);
        double inverse = take_pivot(ldl, j, column, floors[j]);
        for (size_t i = 1; i < height - (j - begin); i++)
            column[i] *= inverse;
    }
    memset(scratch, 0, (height - (end - begin)) * sizeof *scratch);
    for (size_t top = end - begin; top < height; top++) {
        subtract_columns(plan, ldl, begin, end, top, scratch);
        for (size_t i = 0; i < height - top; i++) {
            ldl->entries[*target++] += scratch[i];
            scratch[i] = 0;
        }
    }
    return target;
}

void pfaff__ldl_decompose(const pfaff__plan *plan, const pfaff__ldl *ldl, const double *floors, double *scratch)
{
    const uint32_t *target = plan->target;
    for (size_t p = 0; p < plan->panels; p++) {
        size_t begin = plan->panel[p], end = plan->panel[p + 1];
        target = end == begin + 1 ? eliminate_column(plan, ldl, begin, floors[begin], target)
                                  : eliminate_panel(plan, ldl, begin, end, floors, target, scratch);
    }
}

void pfaff__ldl_solve(const pfaff__plan *plan, const pfaff__ldl *ldl, double *x)
{
    const uint32_t *first = plan->first, *row = plan->row;
    const double *entries = ldl->entries;
    for (size_t j = 0; j < plan->size; j++) {
        double own = x[j];
        x[j] = own * entries[first[j]];
        for (size_t at = first[j] + 1; at < first[j + 1]; at++)
            x[row[at]] -= entries[at] * own;
    }
    for (size_t j = plan->size; j-- > 0;) {
        double sum = x[j], other = 0;
        size_t at = first[j + 1] - 1;
        for (; at > first[j] + 1; at -= 2) { /* the nearest row comes last, since it has only just been found */
            other += entries[at] * x[row[at]];
            sum -= entries[at - 1] * x[row[at - 1]];
        }
        sum -= other;
        x[j] = at > first[j] ? sum - entries[at] * x[row[at]] : sum;
    }
}

/* The rows of a column are its first one and some of that one's own. So where those are all zero, so are these.
 */
bool pfaff__ldl_solve_locally(const pfaff__plan *plan, const pfaff__ldl *ldl, double *x, double negligible,
                              bool *is_live)
{
    const uint32_t *first = plan->first, *row = plan->row;
    const double *entries = ldl->entries;
    bool has_any = false;
    for (size_t j = 0; j < plan->size; j++) {
        double own = x[j];
        x[j] = 0;
        if (!(fabs(own) > negligible))
            continue;
        has_any = true;
        x[j] = own * entries[first[j]];
        for (size_t at = first[j] + 1; at < first[j + 1]; at++)
            x[row[at]] -= entries[at] * own;
    }
    for (size_t j = plan->size; j-- > 0 && has_any;) {
        double sum = x[j];
        bool is_reached = false;
        if (first[j] + 1 < first[j + 1] && is_live[row[first[j] + 1]]) {
            for (size_t at = first[j] + 1; at < first[j + 1]; at++) {
                is_reached |= x[row[at]] != 0;
                sum -= entries[at] * x[row[at]];
            }
        }
        x[j] = fabs(sum) > negligible ? sum : 0;
        is_live[j] = is_reached || x[j] != 0;
    }
    return has_any;
}

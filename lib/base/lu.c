/* L U of a complex matrix whose pattern is symmetric, in the order of a plan. */
#include "base/number.h"
#include "base/sparse.h"
#include <complex.h>

/* The plain product, without the care for infinities that makes C's own slow. */
static inline double complex times(double complex a, double complex b)
{
    union {
        double parts[2];
        double complex value;
    } product = {{creal(a) * creal(b) - cimag(a) * cimag(b), creal(a) * cimag(b) + cimag(a) * creal(b)}};
    return product.value;
}

/* `inside` more columns of its panel follow this one. Returns the end of the panel's targets. */
static const uint32_t *eliminate(const pfaff__plan *plan, pfaff__mirrored *entries, size_t j, size_t inside,
                                 const uint32_t *target)
{
    pfaff__mirrored *column = entries + plan->first[j];
    size_t count = plan->first[j + 1] - plan->first[j];
    double complex inverse = column->lower = 1 / column->lower;
    for (size_t i = 1; i < count; i++)
        column[i].lower = times(column[i].lower, inverse);
    for (size_t t = 1; t < count; t++) {
        pfaff__mirrored top = column[t];
        for (size_t i = t; i < count; i++) {
            pfaff__mirrored *to = entries + (t <= inside ? plan->first[j + t] + i - t : *target++);
            to->lower -= times(column[i].lower, top.upper);
            to->upper -= times(top.lower, column[i].upper);
        }
    }
    return target;
}

bool pfaff__lu_decompose(const pfaff__plan *plan, pfaff__mirrored *entries)
{
    const uint32_t *target = plan->target, *next = target;
    for (size_t p = 0; p < plan->panels; p++, target = next) {
        for (size_t j = plan->panel[p]; j < plan->panel[p + 1]; j++)
            next = eliminate(plan, entries, j, plan->panel[p + 1] - j - 1, target);
    }
    return pfaff__finite((const double *)entries, 4 * plan->entries);
}

void pfaff__lu_solve(const pfaff__plan *plan, const pfaff__mirrored *entries, double complex *x)
{
    const uint32_t *first = plan->first, *row = plan->row;
    for (size_t j = 0; j < plan->size; j++) {
        double complex own = x[j];
        for (size_t at = first[j] + 1; at < first[j + 1]; at++)
            x[row[at]] -= times(entries[at].lower, own);
    }
    for (size_t j = plan->size; j-- > 0;) {
        double complex sum = x[j];
        for (size_t at = first[j + 1] - 1; at > first[j]; at--)
            sum -= times(entries[at].upper, x[row[at]]);
        x[j] = times(sum, entries[first[j]].lower);
    }
}

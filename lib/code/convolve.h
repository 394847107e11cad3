/* Sums over a table of Taylor coefficients, which has a row to each order and a column to each series. Columns
 * are taken four at a time, so counts are rounded up to that. */
#ifndef PFAFF_CODE_CONVOLVE_H
#define PFAFF_CODE_CONVOLVE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const double *first; /* of order 0 */
    size_t stride, count;
    bool has_vectors; /* the processor has AVX and FMA */
} pfaff__columns;

/* For each column, the sum of left[j] right[k - j] for j from 1 to k - 1, and `beyond` terms more, in which a
 * right factor of zero hides a left one that is not yet known. The right columns follow the left ones. It must
 * be called for k = 1, 2 and so on, and keeps as many values again after the sums. */
void pfaff__convolve(const pfaff__columns *left, size_t k, size_t beyond, double *sums);
/* The polynomials at h, and their slopes. */
void pfaff__sum_series(const pfaff__columns *series, size_t order, double h, double *values, double *slopes);
/* The most by which each can have changed by h. */
void pfaff__bound_series(const pfaff__columns *series, size_t order, double h, double *bounds);

static inline size_t pfaff__whole_vectors(size_t count)
{
    return (count + 3) / 4 * 4;
}

#endif

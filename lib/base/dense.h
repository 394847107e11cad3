/* Dense algebra that is safe whatever the numbers. No infinity or NaN may reach LAPACK or the BLAS, so the
 * simplest operations, for which a check would cost as much as the work, are done here. */
#ifndef PFAFF_BASE_DENSE_H
#define PFAFF_BASE_DENSE_H

#include "base/number.h"

static inline void pfaff__add_times(double *sum, double factor, const double *values, size_t count)
{
    for (size_t i = 0; i < count && factor != 0; i++)
        sum[i] += factor * values[i];
}

static inline void pfaff__multiply_all(double *values, double factor, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] *= factor;
}

/* The Euclidean length, with no overflow on the way. It is NaN or infinite if a value is. */
double pfaff__norm(const double *values, size_t count, size_t stride);

/* Factorizes a square matrix in place, as LAPACK's getrf. Returns whether it is regular, with finite factors.
 */
bool pfaff__factor_dense(double *matrix, size_t side, int *pivots);
bool pfaff__factor_dense_complex(double _Complex *matrix, size_t side, int *pivots);
/* Solves with such factors, in place. A right side that is not finite stays as it is. */
void pfaff__solve_dense(const double *factors, size_t side, const int *pivots, double *right, size_t columns);

#endif

#include "base/dense.h"
#include <cblas.h>
#include <lapacke.h>

double pfaff__norm(const double *values, size_t count, size_t stride)
{
    double square = 0;
    for (size_t i = 0; i < count; i++)
        square += values[i * stride] * values[i * stride];
    if (isnan(square) || (square > 1e-280 && square < INFINITY))
        return sqrt(square);
    for (size_t i = 0; i < count; i++) {
        if (isinf(values[i * stride]))
            return INFINITY;
    }
    return count ? cblas_dnrm2((int)count, values, (int)stride) : 0;
}

/* OpenBLAS's own getrf takes 4 MB of stack once it uses threads. Below this side the plain elimination is as
 * fast, and from it on LAPACK's recursive one. */
enum { LEAST_RECURSIVE = 100 };

bool pfaff__factor_dense(double *matrix, size_t side, int *pivots)
{
    int n = (int)side;
    if (side == 0 || !pfaff__finite(matrix, side * side))
        return side == 0;
    int info = n < LEAST_RECURSIVE ? LAPACKE_dgetf2_work(LAPACK_COL_MAJOR, n, n, matrix, n, pivots)
                                   : LAPACKE_dgetrf2_work(LAPACK_COL_MAJOR, n, n, matrix, n, pivots);
    return info == 0 && pfaff__finite(matrix, side * side);
}

bool pfaff__factor_dense_complex(double _Complex *matrix, size_t side, int *pivots)
{
    int n = (int)side;
    if (side == 0 || !pfaff__finite((const double *)matrix, 2 * side * side))
        return side == 0;
    int info = n < LEAST_RECURSIVE ? LAPACKE_zgetf2_work(LAPACK_COL_MAJOR, n, n, matrix, n, pivots)
                                   : LAPACKE_zgetrf2_work(LAPACK_COL_MAJOR, n, n, matrix, n, pivots);
    return info == 0 && pfaff__finite((const double *)matrix, 2 * side * side);
}

void pfaff__solve_dense(const double *factors, size_t side, const int *pivots, double *right, size_t columns)
{
    if (side && pfaff__finite(right, side * columns))
        LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', (int)side, (int)columns, factors, (int)side, pivots, right,
                            (int)side);
}

#include "analysis/matrix.h"
#include "base/dense.h"
#include "base/number.h"
#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <string.h>

double *pfaff__zeros(pfaff__heap *heap, size_t count)
{
    return memset(pfaff__take_raw(heap, count, sizeof(double)), 0, count * sizeof(double));
}

double *pfaff__clone(pfaff__heap *heap, const double *values, size_t count)
{
    return memcpy(pfaff__take_raw(heap, count, sizeof *values), values, count * sizeof *values);
}

pfaff__matrix pfaff__matrix_new(pfaff__heap *heap, size_t rows, size_t columns)
{
    return (pfaff__matrix){rows, columns, pfaff__zeros(heap, rows * columns)};
}

pfaff__matrix pfaff__matrix_identity(pfaff__heap *heap, size_t side)
{
    pfaff__matrix one = pfaff__matrix_new(heap, side, side);
    for (size_t i = 0; i < side; i++)
        pfaff__column(one, i)[i] = 1;
    return one;
}

static void require_finite(pfaff__heap *heap, const double *values, size_t count)
{
    if (!pfaff__finite(values, count))
        pfaff__throw(heap->job, PFAFF_E_NONFINITE, "the linearized equations overflow");
}

static double *working_copy(pfaff__heap *heap, pfaff__matrix a)
{
    require_finite(heap, a.at, a.rows * a.columns);
    return pfaff__clone(heap, a.at, a.rows * a.columns);
}

static void require_convergence(pfaff__heap *heap, int info)
{
    if (info != 0)
        pfaff__throw(heap->job, PFAFF_E_SEARCH, "LAPACK could not decompose the linearized equations");
}

pfaff__matrix pfaff__matrix_times(pfaff__heap *heap, pfaff__matrix a, bool transposed, pfaff__matrix b)
{
    pfaff__matrix c = pfaff__matrix_new(heap, transposed ? a.columns : a.rows, b.columns);
    require_finite(heap, a.at, a.rows * a.columns);
    require_finite(heap, b.at, b.rows * b.columns);
    if (c.rows && c.columns && b.rows)
        cblas_dgemm(CblasColMajor, transposed ? CblasTrans : CblasNoTrans, CblasNoTrans, (int)c.rows,
                    (int)c.columns, (int)b.rows, 1, a.at, (int)a.rows, b.at, (int)b.rows, 0, c.at, (int)c.rows);
    return c;
}

void pfaff__matrix_apply(pfaff__matrix a, const double *x, double *result)
{
    for (size_t j = 0; j < a.columns; j++) {
        for (size_t i = 0; i < a.rows && x[j] != 0; i++)
            result[i] += pfaff__column(a, j)[i] * x[j];
    }
}

/* Leaves the transposed vectors in `turned`, unless that is NULL. */
static size_t count_singular_values(pfaff__heap *heap, pfaff__matrix a, double least, double *turned)
{
    size_t most = a.rows < a.columns ? a.rows : a.columns, length = 72 * (a.rows + a.columns), rank = 0;
    double *copy = working_copy(heap, a), *values = pfaff__zeros(heap, most + length);
    require_convergence(heap, LAPACKE_dgesvd_work(LAPACK_COL_MAJOR, 'N', turned ? 'A' : 'N', (int)a.rows,
                                                  (int)a.columns, copy, (int)a.rows, values, NULL, 1, turned,
                                                  (int)a.columns, values + most, (int)length));
    while (rank < most && values[rank] > least)
        rank++;
    pfaff__give_back(heap, copy);
    pfaff__give_back(heap, values);
    return rank;
}

size_t pfaff__matrix_rank(pfaff__heap *heap, pfaff__matrix a, double least, pfaff__matrix *axes)
{
    *axes = pfaff__matrix_identity(heap, a.columns);
    if (a.rows == 0 || a.columns == 0)
        return 0;
    if (a.rows == a.columns && count_singular_values(heap, a, least, NULL) == a.columns)
        return a.columns; /* the vectors cost far more */
    size_t rank = count_singular_values(heap, a, least, axes->at);
    for (size_t j = 1; j < a.columns; j++)
        cblas_dswap((int)j, pfaff__column(*axes, j), 1, axes->at + j, (int)a.columns);
    return rank;
}

pfaff__matrix pfaff__matrix_kernel(pfaff__heap *heap, pfaff__matrix a, double least)
{
    pfaff__matrix axes;
    size_t rank = pfaff__matrix_rank(heap, a, least, &axes);
    axes.columns -= rank;
    memmove(axes.at, pfaff__column(axes, rank), axes.rows * axes.columns * sizeof *axes.at);
    return axes;
}

void pfaff__matrix_fit(pfaff__heap *heap, pfaff__matrix a, const double *b, double share, double *x)
{
    memset(x, 0, a.columns * sizeof *x);
    if (a.rows == 0 || a.columns == 0)
        return;
    require_finite(heap, b, a.rows);
    size_t side = a.rows + a.columns, length = 72 * side;
    double *copy = working_copy(heap, a), *right = pfaff__zeros(heap, 2 * side + length);
    int rank;
    memcpy(right, b, a.rows * sizeof *b);
    LAPACKE_dgelsy_work(LAPACK_COL_MAJOR, (int)a.rows, (int)a.columns, 1, copy, (int)a.rows, right, (int)side,
                        (int *)(right + side), share, &rank, right + 2 * side, (int)length);
    memcpy(x, right, a.columns * sizeof *x);
    pfaff__give_back(heap, copy);
    pfaff__give_back(heap, right);
}

double pfaff__matrix_solve(pfaff__heap *heap, pfaff__matrix a, pfaff__matrix b)
{
    int side = (int)a.rows;
    if (side == 0)
        return 1;
    require_finite(heap, b.at, b.rows * b.columns);
    double *factors = working_copy(heap, a), *work = pfaff__zeros(heap, 6 * a.rows), reciprocal = 0;
    int *pivots = (int *)(work + 4 * a.rows);
    double norm = LAPACKE_dlange_work(LAPACK_COL_MAJOR, '1', side, side, factors, side, work);
    if (isfinite(norm) && pfaff__factor_dense(factors, a.rows, pivots)) {
        LAPACKE_dgecon_work(LAPACK_COL_MAJOR, '1', side, factors, side, norm, &reciprocal, work, pivots + side);
        pfaff__solve_dense(factors, a.rows, pivots, b.at, b.columns);
    }
    pfaff__give_back(heap, factors);
    pfaff__give_back(heap, work);
    return reciprocal;
}

pfaff__eigensystem pfaff__matrix_eigen(pfaff__heap *heap, pfaff__matrix a, bool with_vectors)
{
    size_t d = a.rows, square = with_vectors ? d * d : 0, length = 136 * d + 8192;
    double *block = pfaff__zeros(heap, 3 * d + 2 * square);
    pfaff__eigensystem found = {
        block, block + d, block + 2 * d, {d, d, block + 3 * d}, {d, d, block + 3 * d + square}};
    if (d == 0)
        return found;
    double *copy = working_copy(heap, a), *work = pfaff__zeros(heap, 3 * d + length), norm;
    char vectors = with_vectors ? 'V' : 'N';
    int side = (int)d, low, high;
    require_convergence(heap,
                        LAPACKE_dgeevx_work(LAPACK_COL_MAJOR, 'B', vectors, vectors, with_vectors ? 'E' : 'N',
                                            side, copy, side, found.re, found.im, found.left.at, side,
                                            found.right.at, side, &low, &high, work, &norm, found.error,
                                            work + d, work + 3 * d, (int)length, (int *)(work + 2 * d)));
    for (size_t i = 0; i < d && with_vectors; i++)
        found.error[i] = 16 * DBL_EPSILON * norm / pfaff__larger(found.error[i], DBL_EPSILON);
    pfaff__give_back(heap, copy);
    pfaff__give_back(heap, work);
    return found;
}

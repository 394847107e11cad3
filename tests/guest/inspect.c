/* The linker sends every call of LAPACK and the BLAS through this file, and fails if one has no wrapper here.
 * All matrices go by columns, and a complex number counts as two. */
#include "guest/inspect.h"
#include <cblas.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>

struct inspection inspection;
static const char *routine;

static void require(bool holds, const char *complaint)
{
    if (!holds && !inspection.complaint) {
        inspection.routine = routine;
        inspection.complaint = complaint;
    }
}

static void vector(const double *x, int count, int stride)
{
    require(count >= 0 && stride > 0, "a bad length or stride");
    for (int i = 0; i < count; i++)
        require(isfinite(x[(ptrdiff_t)i * stride]), "a number that is not finite");
}

static void number(double x)
{
    vector(&x, 1, 1);
}

static void whole(const double *a, int rows, int columns, int lead)
{
    require(rows >= 0 && columns >= 0 && lead >= rows && lead > 0, "bad dimensions");
    for (int j = 0; j < columns; j++)
        vector(a + j * lead, rows, 1);
}

static void turned(const double *a, int rows, int columns, int turn, int lead)
{
    whole(a, turn == CblasNoTrans ? rows : columns, turn == CblasNoTrans ? columns : rows, lead);
}

static void triangle(const double *a, int side, bool is_lower, int lead)
{
    whole(a, side, 0, lead);
    for (int j = 0; j < side; j++)
        vector(a + j * lead + (is_lower ? j : 0), is_lower ? side - j : j + 1, 1);
}

static void band(const double *a, int side, int below, int lead)
{
    whole(a, below + 1, 0, lead);
    for (int j = 0; j < side; j++)
        vector(a + j * lead, side - j < below + 1 ? side - j : below + 1, 1);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses) */
#define GIVE_int return
#define GIVE_double return
#define GIVE_void
#define WRAP(type, name, parameters, arguments, ...) \
    type __real_##name parameters;                   \
    type __wrap_##name parameters                    \
    {                                                \
        routine = #name;                             \
        inspection.calls++;                          \
        __VA_ARGS__;                                 \
        GIVE_##type __real_##name arguments;         \
    }

WRAP(int, LAPACKE_dgbsv_work,
     (int layout, int n, int kl, int ku, int columns, double *a, int lda, int *pivots, double *b, int ldb),
     (layout, n, kl, ku, columns, a, lda, pivots, b, ldb), whole(a, 2 * kl + ku + 1, n, lda),
     whole(b, n, columns, ldb))
WRAP(int, LAPACKE_dgecon_work,
     (int layout, char kind, int n, const double *a, int lda, double norm, double *reciprocal, double *work,
      int *integers),
     (layout, kind, n, a, lda, norm, reciprocal, work, integers), whole(a, n, n, lda), number(norm))
WRAP(int, LAPACKE_dgeevx_work,
     (int layout, char balance, char lefts, char rights, char sense, int n, double *a, int lda, double *re,
      double *im, double *left, int ldl, double *right, int ldr, int *low, int *high, double *scale,
      double *norm, double *of_values, double *of_vectors, double *work, int length, int *integers),
     (layout, balance, lefts, rights, sense, n, a, lda, re, im, left, ldl, right, ldr, low, high, scale, norm,
      of_values, of_vectors, work, length, integers),
     whole(a, n, n, lda))
WRAP(int, LAPACKE_dgels_work,
     (int layout, char turn, int m, int n, int columns, double *a, int lda, double *b, int ldb, double *work,
      int length),
     (layout, turn, m, n, columns, a, lda, b, ldb, work, length), whole(a, m, n, lda),
     whole(b, m, columns, ldb))
WRAP(int, LAPACKE_dgelsy_work,
     (int layout, int m, int n, int columns, double *a, int lda, double *b, int ldb, int *pivots, double share,
      int *rank, double *work, int length),
     (layout, m, n, columns, a, lda, b, ldb, pivots, share, rank, work, length), whole(a, m, n, lda),
     whole(b, m, columns, ldb), number(share))
WRAP(int, LAPACKE_dgeqp3_work,
     (int layout, int m, int n, double *a, int lda, int *pivots, double *tau, double *work, int length),
     (layout, m, n, a, lda, pivots, tau, work, length), whole(a, m, n, lda))
WRAP(int, LAPACKE_dgeqrf_work,
     (int layout, int m, int n, double *a, int lda, double *tau, double *work, int length),
     (layout, m, n, a, lda, tau, work, length), whole(a, m, n, lda))
WRAP(int, LAPACKE_dgesvd_work,
     (int layout, char lefts, char rights, int m, int n, double *a, int lda, double *values, double *u, int ldu,
      double *vt, int ldvt, double *work, int length),
     (layout, lefts, rights, m, n, a, lda, values, u, ldu, vt, ldvt, work, length), whole(a, m, n, lda))
WRAP(int, LAPACKE_dgetf2_work, (int layout, int m, int n, double *a, int lda, int *pivots),
     (layout, m, n, a, lda, pivots), whole(a, m, n, lda))
WRAP(int, LAPACKE_dgetrf2_work, (int layout, int m, int n, double *a, int lda, int *pivots),
     (layout, m, n, a, lda, pivots), whole(a, m, n, lda))
WRAP(int, LAPACKE_dgetrs_work,
     (int layout, char turn, int n, int columns, const double *a, int lda, const int *pivots, double *b,
      int ldb),
     (layout, turn, n, columns, a, lda, pivots, b, ldb), whole(a, n, n, lda), whole(b, n, columns, ldb))
WRAP(double, LAPACKE_dlange_work, (int layout, char kind, int m, int n, const double *a, int lda, double *work),
     (layout, kind, m, n, a, lda, work), whole(a, m, n, lda))
WRAP(int, LAPACKE_dormqr_work,
     (int layout, char side, char turn, int m, int n, int k, const double *a, int lda, const double *tau,
      double *c, int ldc, double *work, int length),
     (layout, side, turn, m, n, k, a, lda, tau, c, ldc, work, length), whole(a, m, k, lda), vector(tau, k, 1),
     whole(c, m, n, ldc))
WRAP(int, LAPACKE_dpbtrs_work,
     (int layout, char half, int n, int k, int columns, const double *a, int lda, double *b, int ldb),
     (layout, half, n, k, columns, a, lda, b, ldb), band(a, n, k, lda), whole(b, n, columns, ldb))
WRAP(int, LAPACKE_dpotrf_work, (int layout, char half, int n, double *a, int lda), (layout, half, n, a, lda),
     triangle(a, n, half == 'L', lda))
WRAP(int, LAPACKE_dsycon_work,
     (int layout, char half, int n, const double *a, int lda, const int *pivots, double norm,
      double *reciprocal, double *work, int *integers),
     (layout, half, n, a, lda, pivots, norm, reciprocal, work, integers), triangle(a, n, half == 'L', lda),
     number(norm))
WRAP(int, LAPACKE_dsytrf_work,
     (int layout, char half, int n, double *a, int lda, int *pivots, double *work, int length),
     (layout, half, n, a, lda, pivots, work, length), triangle(a, n, half == 'L', lda))
WRAP(int, LAPACKE_dsytrs_work,
     (int layout, char half, int n, int columns, const double *a, int lda, const int *pivots, double *b,
      int ldb),
     (layout, half, n, columns, a, lda, pivots, b, ldb), triangle(a, n, half == 'L', lda),
     whole(b, n, columns, ldb))
WRAP(int, LAPACKE_zgetf2_work, (int layout, int m, int n, double *a, int lda, int *pivots),
     (layout, m, n, a, lda, pivots), whole(a, 2 * m, n, 2 * lda))
WRAP(int, LAPACKE_zgetrf2_work, (int layout, int m, int n, double *a, int lda, int *pivots),
     (layout, m, n, a, lda, pivots), whole(a, 2 * m, n, 2 * lda))
WRAP(int, LAPACKE_zgetrs_work,
     (int layout, char turn, int n, int columns, const double *a, int lda, const int *pivots, double *b,
      int ldb),
     (layout, turn, n, columns, a, lda, pivots, b, ldb), whole(a, 2 * n, n, 2 * lda),
     whole(b, 2 * n, columns, 2 * ldb))
WRAP(void, cblas_dgemm,
     (int layout, int turn_a, int turn_b, int m, int n, int k, double alpha, const double *a, int lda,
      const double *b, int ldb, double beta, double *c, int ldc),
     (layout, turn_a, turn_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), turned(a, m, k, turn_a, lda),
     turned(b, k, n, turn_b, ldb), number(alpha), whole(c, m, beta != 0 ? n : 0, ldc))
WRAP(void, cblas_dgemv,
     (int layout, int turn, int m, int n, double alpha, const double *a, int lda, const double *x, int incx,
      double beta, double *y, int incy),
     (layout, turn, m, n, alpha, a, lda, x, incx, beta, y, incy), whole(a, m, n, lda), number(alpha),
     vector(x, turn == CblasNoTrans ? n : m, incx),
     vector(y,
            beta == 0              ? 0
            : turn == CblasNoTrans ? m
                                   : n,
            incy))
WRAP(void, cblas_dsbmv,
     (int layout, int half, int n, int k, double alpha, const double *a, int lda, const double *x, int incx,
      double beta, double *y, int incy),
     (layout, half, n, k, alpha, a, lda, x, incx, beta, y, incy), band(a, n, k, lda), number(alpha),
     vector(x, n, incx), vector(y, n, incy))
WRAP(void, cblas_dsyrk,
     (int layout, int half, int turn, int n, int k, double alpha, const double *a, int lda, double beta,
      double *c, int ldc),
     (layout, half, turn, n, k, alpha, a, lda, beta, c, ldc), turned(a, n, k, turn, lda), number(alpha),
     triangle(c, n, half == CblasLower, ldc))
WRAP(void, cblas_dtrsm,
     (int layout, int side, int half, int turn, int diagonal, int m, int n, double alpha, const double *a,
      int lda, double *b, int ldb),
     (layout, side, half, turn, diagonal, m, n, alpha, a, lda, b, ldb),
     triangle(a, side == CblasLeft ? m : n, half == CblasLower, lda), number(alpha), whole(b, m, n, ldb))
WRAP(void, cblas_dtrsv,
     (int layout, int half, int turn, int diagonal, int n, const double *a, int lda, double *x, int incx),
     (layout, half, turn, diagonal, n, a, lda, x, incx), triangle(a, n, half == CblasLower, lda),
     vector(x, n, incx))
WRAP(double, cblas_dnrm2, (int n, const double *x, int incx), (n, x, incx), vector(x, n, incx))
WRAP(void, cblas_dswap, (int n, double *x, int incx, double *y, int incy), (n, x, incx, y, incy),
     vector(x, n, incx), vector(y, n, incy))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses) */

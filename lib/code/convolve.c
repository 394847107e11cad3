#include "code/convolve.h"
#include <math.h>

#if defined(__x86_64__)
#include <immintrin.h>

#define VECTORS __attribute__((target("avx,fma")))
#define EACH_VECTOR _Pragma("GCC unroll 8") for (size_t v = 0; v < vectors; v++)

#define AT(row) _mm256_loadu_pd((row) + 4 * v)
#define INLINE VECTORS __attribute__((always_inline)) static inline

enum { MOST_VECTORS = 4, FIRST_TWIN = 5 };

/* Loads limit the speed. So an odd stage also sums what is known of the next, from the same loads. Returns with
 * the terms from 1 to k - 1 in `sum`. */
INLINE void sum_twins(const pfaff__columns *c, const double *left, size_t k, __m256d *sum, double *next,
                      size_t vectors)
{
    size_t stride = c->stride;
    const double *right = left + c->count;
    __m256d ahead[MOST_VECTORS], before[MOST_VECTORS];
    EACH_VECTOR
    {
        before[v] = AT(right + (k - 2) * stride);
        sum[v] = _mm256_mul_pd(AT(left + 2 * stride), before[v]);
        ahead[v] = _mm256_setzero_pd();
    }
    for (const double *a = left + 3 * stride, *b = right + (k - 3) * stride; b > right;
         a += stride, b -= stride) {
        EACH_VECTOR
        {
            __m256d factor = AT(a);
            ahead[v] = _mm256_fmadd_pd(factor, before[v], ahead[v]);
            before[v] = AT(b);
            sum[v] = _mm256_fmadd_pd(factor, before[v], sum[v]);
        }
    }
    EACH_VECTOR
    {
        __m256d newest = AT(right + (k - 1) * stride);
        sum[v] = _mm256_fmadd_pd(AT(left + stride), newest, sum[v]);
        _mm256_storeu_pd(next + 4 * v, _mm256_fmadd_pd(AT(left + 2 * stride), newest, ahead[v]));
    }
}

/* The rows that were written last come last, since a vector cannot be read until its parts have been stored. */
INLINE void convolve_some(const pfaff__columns *c, size_t i, size_t k, size_t beyond, double *sums,
                          size_t vectors)
{
    const double *left = c->first + i, *right = left + c->count;
    __m256d sum[MOST_VECTORS];
    if (k >= FIRST_TWIN && k % 2) {
        sum_twins(c, left, k, sum, sums + c->count + i, vectors);
    } else {
        EACH_VECTOR sum[v] = k > FIRST_TWIN ? AT(sums + c->count + i) : _mm256_setzero_pd();
        size_t skip = k > FIRST_TWIN ? k - 2 : 1; /* its twin has left only the two ends */
        for (size_t j = 1; j < k; j += skip) {
            EACH_VECTOR sum[v] =
                _mm256_fmadd_pd(AT(left + j * c->stride), AT(right + (k - j) * c->stride), sum[v]);
        }
    }
    for (size_t j = 0; j < beyond; j++) {
        EACH_VECTOR
        {
            __m256d factor = AT(right - j * c->stride),
                    counts = _mm256_cmp_pd(factor, _mm256_setzero_pd(), _CMP_NEQ_UQ);
            sum[v] = _mm256_fmadd_pd(_mm256_and_pd(AT(left + (k + j) * c->stride), counts), factor, sum[v]);
        }
    }
    EACH_VECTOR _mm256_storeu_pd(sums + i + 4 * v, sum[v]);
}

VECTORS static void convolve_vectors(const pfaff__columns *columns, size_t k, size_t beyond, double *sums)
{
    const pfaff__columns c = *columns;
    size_t i = 0;
    for (; i + 4 * MOST_VECTORS <= c.count; i += 4 * MOST_VECTORS)
        convolve_some(&c, i, k, beyond, sums, MOST_VECTORS);
    if (c.count - i == 12)
        convolve_some(&c, i, k, beyond, sums, 3);
    else if (c.count - i == 8)
        convolve_some(&c, i, k, beyond, sums, 2);
    else if (c.count - i == 4)
        convolve_some(&c, i, k, beyond, sums, 1);
}

/* Horner's rule for every other term, in the square of the step: two chains of half the length. */
VECTORS static void sum_vectors(const pfaff__columns *c, size_t order, double h, double *values, double *slopes)
{
    __m256d step = _mm256_set1_pd(h), square = _mm256_mul_pd(step, step), zero = _mm256_setzero_pd();
    for (size_t v = 0; 4 * v < c->count; v++) {
        const double *row = c->first + order / 2 * 2 * c->stride;
        __m256d even = AT(row), odd = order % 2 ? AT(row + c->stride) : zero, even_slope = zero,
                odd_slope = zero;
        while (row > c->first) {
            row -= 2 * c->stride;
            even_slope = _mm256_fmadd_pd(even_slope, square, even);
            odd_slope = _mm256_fmadd_pd(odd_slope, square, odd);
            even = _mm256_fmadd_pd(even, square, AT(row));
            odd = _mm256_fmadd_pd(odd, square, AT(row + c->stride));
        }
        _mm256_storeu_pd(values + 4 * v, _mm256_fmadd_pd(odd, step, even));
        _mm256_storeu_pd(slopes + 4 * v, _mm256_fmadd_pd(_mm256_add_pd(step, step),
                                                         _mm256_fmadd_pd(odd_slope, step, even_slope), odd));
    }
}
#else
#define convolve_vectors convolve_plainly
#define sum_vectors sum_plainly
#endif

static void convolve_plainly(const pfaff__columns *c, size_t k, size_t beyond, double *sums)
{
    for (size_t i = 0; i < c->count; i++) {
        const double *left = c->first + i, *right = left + c->count + k * c->stride;
        sums[i] = 0;
        for (size_t j = 1; j < k + beyond; j++) {
            double factor = *(right - j * c->stride);
            sums[i] += factor != 0 ? left[j * c->stride] * factor : 0;
        }
    }
}

static void sum_plainly(const pfaff__columns *c, size_t order, double h, double *values, double *slopes)
{
    for (size_t i = 0; i < c->count; i++) {
        values[i] = slopes[i] = 0;
        for (size_t k = order + 1; k-- > 0;) {
            slopes[i] = slopes[i] * h + values[i];
            values[i] = values[i] * h + c->first[k * c->stride + i];
        }
    }
}

void pfaff__convolve(const pfaff__columns *left, size_t k, size_t beyond, double *sums)
{
    (left->has_vectors ? convolve_vectors : convolve_plainly)(left, k, beyond, sums);
}

void pfaff__sum_series(const pfaff__columns *series, size_t order, double h, double *values, double *slopes)
{
    (series->has_vectors ? sum_vectors : sum_plainly)(series, order, h, values, slopes);
}

void pfaff__bound_series(const pfaff__columns *series, size_t order, double h, double *bounds)
{
    for (size_t i = 0; i < series->count; i += 4) {
        double sums[4] = {0};
        for (size_t k = order; k > 0; k--) {
            for (size_t lane = 0; lane < 4; lane++)
                sums[lane] = (sums[lane] + fabs(series->first[k * series->stride + i + lane])) * h;
        }
        for (size_t lane = 0; lane < 4; lane++)
            bounds[i + lane] = sums[lane];
    }
}

#include "code/convolve.h"
#include <math.h>

#if defined(__x86_64__)
#include <immintrin.h>

#define VECTORS __attribute__((target("avx,fma")))
#define EACH_VECTOR _Pragma("GCC unroll 8") for (size_t v = 0; v < vectors; v++)

enum { MOST_VECTORS = 8 };

/* The rows that were written last come last, since a vector cannot be read until its parts have been stored. */
VECTORS __attribute__((always_inline)) static inline void
convolve_some(const double *left, const double *right, size_t stride, size_t k, double *sums, size_t vectors)
{
    __m256d sum[MOST_VECTORS];
    EACH_VECTOR sum[v] = _mm256_setzero_pd();
    for (size_t j = 2; j <= k; j++) {
        const double *a = left + (j < k ? j : 1) * stride, *b = right + (j < k ? k - j : k - 1) * stride;
        EACH_VECTOR sum[v] = _mm256_fmadd_pd(_mm256_loadu_pd(a + 4 * v), _mm256_loadu_pd(b + 4 * v), sum[v]);
    }
    for (size_t j = 0; j < 2; j++) {
        const double *a = left + (k + j) * stride, *b = right - j * stride;
        EACH_VECTOR
        {
            __m256d factor = _mm256_loadu_pd(b + 4 * v),
                    counts = _mm256_cmp_pd(factor, _mm256_setzero_pd(), _CMP_NEQ_UQ);
            sum[v] = _mm256_fmadd_pd(_mm256_and_pd(_mm256_loadu_pd(a + 4 * v), counts), factor, sum[v]);
        }
    }
    EACH_VECTOR _mm256_storeu_pd(sums + 4 * v, sum[v]);
}

VECTORS static void convolve_vectors(const pfaff__columns *c, size_t k, double *sums)
{
    for (size_t i = 0; i < c->count; i += 4 * MOST_VECTORS) {
        const double *left = c->first + i, *right = left + c->count;
        /* clang-format off */
        switch ((c->count - i) / 4) {
        case 1: convolve_some(left, right, c->stride, k, sums + i, 1); break;
        case 2: convolve_some(left, right, c->stride, k, sums + i, 2); break;
        case 3: convolve_some(left, right, c->stride, k, sums + i, 3); break;
        case 4: convolve_some(left, right, c->stride, k, sums + i, 4); break;
        case 5: convolve_some(left, right, c->stride, k, sums + i, 5); break;
        case 6: convolve_some(left, right, c->stride, k, sums + i, 6); break;
        case 7: convolve_some(left, right, c->stride, k, sums + i, 7); break;
        default: convolve_some(left, right, c->stride, k, sums + i, MOST_VECTORS);
        }
        /* clang-format on */
    }
}

VECTORS static void sum_vectors(const pfaff__columns *c, size_t order, double h, double *values, double *slopes)
{
    __m256d step = _mm256_set1_pd(h);
    for (size_t i = 0; i < c->count; i += 4) {
        __m256d value = _mm256_loadu_pd(c->first + order * c->stride + i), slope = _mm256_setzero_pd();
        for (size_t k = order; k-- > 0;) {
            slope = _mm256_fmadd_pd(slope, step, value);
            value = _mm256_fmadd_pd(value, step, _mm256_loadu_pd(c->first + k * c->stride + i));
        }
        _mm256_storeu_pd(values + i, value);
        _mm256_storeu_pd(slopes + i, slope);
    }
}
#else
#define convolve_vectors convolve_plainly
#define sum_vectors sum_plainly
#endif

static void convolve_plainly(const pfaff__columns *c, size_t k, double *sums)
{
    for (size_t i = 0; i < c->count; i++) {
        const double *left = c->first + i, *right = left + c->count + k * c->stride;
        sums[i] = 0;
        for (size_t j = 1; j <= k + 1; j++) {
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

void pfaff__convolve(const pfaff__columns *left, size_t k, double *sums)
{
    (left->has_vectors ? convolve_vectors : convolve_plainly)(left, k, sums);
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

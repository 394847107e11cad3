#include "analysis/series.h"
#include "base/number.h"

void pfaff__lay_grid(pfaff__grid *grid, size_t count, bool with_ends)
{
    double parts = (double)(count - with_ends);
    grid->count = count;
    for (size_t j = 0; j < count; j++) {
        double angle = PFAFF__PI * (1 - ((double)j + (with_ends ? 0 : 0.5)) / parts);
        double share = with_ends && (j == 0 || j + 1 == count) ? 1 : 2;
        grid->node[j] = cos(angle);
        for (size_t k = 0; k < count; k++)
            grid->weight[k][j] =
                share / parts * cos((double)k * angle) / (k == 0 || (with_ends && k + 1 == count) ? 2 : 1);
    }
}

void pfaff__fit_series(const pfaff__grid *grid, const double *values, size_t stride, double *terms)
{
    for (size_t k = 0; k < grid->count; k++) {
        terms[k] = k == 0 ? values[0] : 0; /* so that a constant is exact */
        for (size_t j = 1; j < grid->count; j++)
            terms[k] += grid->weight[k][j] * (values[j * stride] - values[0]);
    }
}

double pfaff__series_tail(const double *terms, size_t count)
{
    return fabs(terms[count - 1]) + fabs(terms[count - 2]);
}

/* The integral of T(k) is (T(k+1) / (k+1) - T(k-1) / (k-1)) / 2. */
double pfaff__series_integral(const double *terms, size_t count, double x)
{
    double sum = 0, before = 1, now = x, at_start = -1;
    for (size_t k = 1; k <= count; k++) {
        double next = 2 * x * now - before;
        double term = (k == 1 ? 2 : 1) * terms[k - 1] - (k + 1 < count ? terms[k + 1] : 0);
        sum += term / (2 * (double)k) * (now - at_start);
        before = now;
        now = next;
        at_start = -at_start;
    }
    return sum;
}

double pfaff__series_slope(const double *terms, size_t count, double end)
{
    double sum = 0;
    for (size_t k = 1; k < count; k++)
        sum += (k % 2 ? 1 : end) * (double)(k * k) * terms[k];
    return sum;
}

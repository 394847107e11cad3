/* Chebyshev series on [-1, 1], from values at nodes that rise from left to right. */
#ifndef PFAFF_ANALYSIS_SERIES_H
#define PFAFF_ANALYSIS_SERIES_H

#include <stdbool.h>
#include <stddef.h>

enum { PFAFF__MOST_NODES = 10 };

typedef struct {
    size_t count;
    double node[PFAFF__MOST_NODES];
    double weight[PFAFF__MOST_NODES][PFAFF__MOST_NODES]; /* by term, then by node */
} pfaff__grid;

/* The extrema of a Chebyshev polynomial, which include the ends; or its zeros, which do not. */
void pfaff__lay_grid(pfaff__grid *grid, size_t count, bool with_ends);
/* The values lie `stride` apart. */
void pfaff__fit_series(const pfaff__grid *grid, const double *values, size_t stride, double *terms);
/* The size of the last two terms, which stands for the error. */
double pfaff__series_tail(const double *terms, size_t count);
/* From -1 to x. */
double pfaff__series_integral(const double *terms, size_t count, double x);
/* At the end -1 or 1. */
double pfaff__series_slope(const double *terms, size_t count, double end);

/* Where x falls between two times, never outside them. */
static inline double pfaff__time_between(double from, double to, double x)
{
    double t = from + (to - from) * (x + 1) / 2;
    return t < to && x < 1 ? t : to;
}

#endif

/* Numbers to and from text, whatever the locale, and small helpers on arrays of them. */
#ifndef PFAFF_BASE_NUMBER_H
#define PFAFF_BASE_NUMBER_H

#include "pfaff.h"
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define PFAFF__PI 3.14159265358979323846

typedef struct {
    char text[PFAFF_NUMBER_SIZE];
} pfaff__numeral;

/* Ten digits, for messages. */
pfaff__numeral pfaff__show(double value);
pfaff__numeral pfaff__show_digits(double value, int digits);
/* As many digits as read back exactly. */
pfaff__numeral pfaff__show_exact(double value);
/* Writes at most 20 bytes, with no zero after them, and returns how many. */
size_t pfaff__write_integer(char *text, int64_t value);
/* Reads an unsigned decimal number, and returns how many bytes it took. A point before a point is left. */
size_t pfaff__read_number(const char *text, double *value);

/* Unlike fmax and fmin these are one instruction; they give b if either is NaN. */
static inline double pfaff__larger(double a, double b)
{
    return a > b ? a : b;
}

static inline double pfaff__smaller(double a, double b)
{
    return a < b ? a : b;
}

/* The index of the first value that is not finite, or count. */
static inline size_t pfaff__first_nonfinite(const double *values, size_t count)
{
    size_t i = 0;
    while (i < count && isfinite(values[i]))
        i++;
    return i;
}

/* Zero times a value is only zero if that is finite, and sums of those need no branches. */
static inline bool pfaff__finite(const double *values, size_t count)
{
    double sum[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        for (size_t lane = 0; lane < 4; lane++)
            sum[lane] += 0 * values[i + lane];
    }
    for (; i < count; i++)
        sum[0] += 0 * values[i];
    return sum[0] + sum[1] + sum[2] + sum[3] == 0;
}

static inline double pfaff__largest(const double *values, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = pfaff__larger(fabs(values[i]), largest);
    return largest;
}

static inline double pfaff__inner(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* A repeatable sequence in [-1, 1): Knuth's MMIX congruential generator. */
static inline double pfaff__scatter(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) * 0x1p-52 - 1;
}

#endif

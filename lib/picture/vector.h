/* Short vectors of numbers. */
#ifndef PFAFF_PICTURE_VECTOR_H
#define PFAFF_PICTURE_VECTOR_H

#include "base/number.h"

static inline double length_of(const double *a, size_t count)
{
    return sqrt(pfaff__inner(a, a, count));
}

static inline void add_to(double *a, double factor, const double *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        a[i] += factor * b[i];
}

static inline void cross(const double a[3], const double b[3], double result[3])
{
    for (size_t i = 0; i < 3; i++)
        result[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

#endif

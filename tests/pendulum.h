/* The exact pendulum, for tests and benchmarks. */
#ifndef PFAFF_TESTS_PENDULUM_H
#define PFAFF_TESTS_PENDULUM_H

#include <math.h>

/* The angle at phase w t after a release from rest, with w^2 = g/l: sin(angle/2) = k cd(w t, k). Jacobi's
 * functions come from the arithmetic-geometric mean. */
static inline double pendulum_angle(double release, double phase)
{
    double k = sin(release / 2), a[9] = {1}, c[9] = {k}, b = sqrt(1 - k * k);
    for (int i = 1; i < 9; i++) {
        a[i] = (a[i - 1] + b) / 2;
        c[i] = (a[i - 1] - b) / 2;
        b = sqrt(a[i - 1] * b);
    }
    double phi = 256 * a[8] * phase;
    for (int i = 8; i > 0; i--)
        phi = (phi + asin(c[i] / a[i] * sin(phi))) / 2;
    return 2 * asin(k * cos(phi) / sqrt(1 - k * k * sin(phi) * sin(phi)));
}

#endif

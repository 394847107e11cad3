/* Tuned C: the multipliers are eliminated by hand. Built with -O3 -march=native -ffast-math. */
#include "rk.h"
#include "workload.h"

/* Dividing by the constant L^2 saves a division and makes the radial error oscillate instead of drift. */
INLINE void pendulum(const double *restrict s, double *restrict rate)
{
    double x = s[0], y = s[1], vx = s[2], vy = s[3];
    double pull = (vx * vx + vy * vy - GRAV * y) * (1 / (PEND_L * PEND_L));
    rate[0] = vx, rate[1] = vy, rate[2] = -pull * x, rate[3] = -pull * y - GRAV;
}

/* x, y, heading, lean and the three angle rates; the multipliers are eliminated. */
INLINE void disk(const double *restrict q, double *restrict rate)
{
    double s = sin(q[3]), c = cos(q[3]), dh = q[4], dl = q[5], ds = q[6];
    rate[0] = DISK_R * ds * cos(q[2]), rate[1] = DISK_R * ds * sin(q[2]), rate[2] = dh, rate[3] = dl;
    rate[4] = -2 * dl * ds / c;
    rate[5] = dh * c * (dh * s + 1.2 * ds) + 0.8 * GRAV / DISK_R * s;
    rate[6] = -rate[4] * s - 5.0 / 3 * dh * dl * c;
}

void tuned_pendulum(double tolerance, double end[2])
{
    double y[4] = {PEND_L * sin(PEND_ANGLE), -PEND_L * cos(PEND_ANGLE)};
    rk8(pendulum, 4, y, PEND_END, tolerance);
    end[0] = y[0], end[1] = y[1];
}

void tuned_disk(double tolerance, double end[2])
{
    double y[7] = {0, 0, 0, 0.1, 0, 0, 10};
    rk8(disk, 7, y, DISK_END, tolerance);
    end[0] = y[0], end[1] = y[1];
}

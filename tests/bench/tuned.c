/* Tuned C: the multipliers are eliminated by hand. Built with -O3 -march=native -ffast-math. */
#include "rk.h"
#include "workload.h"

enum { LANES = 16 };

/* Dividing by the constant L^2 saves a division and makes the radial error oscillate instead of drift. */
INLINE void pendulums(int lanes, const double *restrict s, double *restrict rate)
{
    for (int i = 0; i < lanes; i++) {
        double x = s[i], y = s[lanes + i], vx = s[2 * lanes + i], vy = s[3 * lanes + i];
        double pull = (vx * vx + vy * vy - GRAV * y) * (1 / (PEND_L * PEND_L));
        rate[i] = vx, rate[lanes + i] = vy, rate[2 * lanes + i] = -pull * x,
        rate[3 * lanes + i] = -pull * y - GRAV;
    }
}

INLINE void pendulum(const double *s, double *rate)
{
    pendulums(1, s, rate);
}

INLINE void batch(const double *s, double *rate)
{
    pendulums(LANES, s, rate);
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

/* q and v have a zero point before the first mass and a spare one after the last.
 * One forward and one backward sweep; the time is the latency of the pivot recurrence. */
__attribute__((noinline)) static void chain(size_t n, const double *restrict q, const double *restrict v,
                                            double *restrict a, double *restrict pull, double *restrict ratio)
{
    double dx = q[2], dy = q[3], pivot = dx * dx + dy * dy, rhs = v[2] * v[2] + v[3] * v[3] - GRAV * dy;
    for (size_t i = 0, k = 2; i < n; i++, k += 2) {
        double ex = q[k + 2] - q[k], ey = q[k + 3] - q[k + 1], wx = v[k + 2] - v[k], wy = v[k + 3] - v[k + 1];
        double coupling = dx * ex + dy * ey, inverse = 1 / pivot;
        pull[i] = rhs * inverse, ratio[i] = coupling * inverse;
        rhs = wx * wx + wy * wy + ratio[i] * rhs;
        pivot = 2 * (ex * ex + ey * ey) - coupling * coupling * inverse;
        dx = ex, dy = ey;
    }
    double next = 0, below_x = 0, below_y = 0;
    for (size_t i = n; i-- > 0;) {
        next = pull[i] += ratio[i] * next;
        double fx = next * (q[2 * i + 2] - q[2 * i]), fy = next * (q[2 * i + 3] - q[2 * i + 1]);
        a[2 * i] = below_x - fx, a[2 * i + 1] = below_y - fy - GRAV;
        below_x = fx, below_y = fy;
    }
}

static void swing(const task *t)
{
    double y[4] = {PEND_L * sin(PEND_ANGLE), -PEND_L * cos(PEND_ANGLE)};
    rk8(pendulum, 4, y, PEND_END, t->setting);
    t->out[0] = y[0], t->out[1] = y[1];
}

static void roll(const task *t)
{
    double y[7] = {0, 0, 0, DISK_LEAN, 0, 0, DISK_SPIN};
    rk8(disk, 7, y, DISK_END, t->setting);
    t->out[0] = y[0], t->out[1] = y[1];
}

/* Neighbouring members share one adaptive step. */
static void swing_lanes(const task *t, size_t first)
{
    double y[4 * LANES] = {0}, *out = t->out + 2 * first;
    for (size_t i = 0; i < LANES; i++) {
        double angle = release_of(t, first + i);
        y[i] = PEND_L * sin(angle), y[LANES + i] = -PEND_L * cos(angle);
    }
    rk8(batch, 4 * LANES, y, ENSEMBLE_END, t->setting);
    for (size_t i = 0; i < LANES; i++)
        out[2 * i] = y[i], out[2 * i + 1] = y[LANES + i];
}

static void swing_all(const task *t)
{
    share_members(t, LANES, swing_lanes);
}

static double *positions, *velocities, *accelerations, *pulls, *ratios;

static void evaluate(const task *t)
{
    chain(t->size, positions, velocities, accelerations, pulls, ratios);
    t->out[0] = pulls[0] / (double)t->size;
}

static stage prepare(task *t)
{
    size_t n = t->size;
    require(t->work == ENSEMBLE && n % LANES, "the members do not fill the lanes");
    if (t->work != CHAIN)
        return t->work == PENDULUM ? swing : t->work == DISK ? roll : swing_all;
    positions = zeros(8 * (n + 1)), velocities = positions + 2 * (n + 2);
    accelerations = velocities + 2 * (n + 2), pulls = accelerations + 2 * n, ratios = pulls + n;
    chain_state(n, positions + 2, velocities + 2);
    return evaluate;
}

int main(int argc, char **argv)
{
    return serve(argc, argv, prepare);
}

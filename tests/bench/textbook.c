/* Textbook C: M, A and the forces by hand, LAPACKE_dsysv on the dense saddle-point matrix, Baumgarte. */
#include "rk.h"
#include "workload.h"
#include <lapacke.h>
#include <string.h>

static const double alpha = 1; /* Baumgarte's gain, critically damped: the cheapest of 1, 5 and 25 */

static void solve(int n, double *K, double *b)
{
    lapack_int pivots[n];
    if (LAPACKE_dsysv(LAPACK_COL_MAJOR, 'U', n, 1, K, n, pivots, b, n))
        b[0] = NAN;
}
/* Matrices below are written as row-major lower triangles, which LAPACK reads as upper ones. */

static void pendulum(const double *s, double *rate)
{
    double x = s[0], y = s[1], vx = s[2], vy = s[3];
    double K[3][3] = {{PEND_M}, {0, PEND_M}, {x, y, 0}};
    double gap = (x * x + y * y - PEND_L * PEND_L) / 2;
    double b[3] = {0, -PEND_M * GRAV, -vx * vx - vy * vy - 2 * alpha * (x * vx + y * vy) - alpha * alpha * gap};
    solve(3, K[0], b);
    rate[0] = vx, rate[1] = vy, rate[2] = b[0], rate[3] = b[1];
}

/* x, y, heading, lean, spin and their rates; unit mass; Id, Ia: diametral and axial inertia. */
static void disk(const double *q, double *rate)
{
    const double r = DISK_R, Id = r * r / 4, Ia = r * r / 2, *v = q + 5;
    double sh = sin(q[2]), ch = cos(q[2]), s = sin(q[3]), c = cos(q[3]), axial = v[4] + v[2] * s;
    double forward = 2 * r * v[2] * v[3] * c, sideways = r * s * (v[2] * v[2] + v[3] * v[3]);
    double K[7][7] = {{1},
                      {0, 1},
                      {r * s * ch, r * s * sh, (r * r + Ia) * s * s + Id * c * c},
                      {r * c * sh, -r * c * ch, 0, r * r + Id},
                      {0, 0, Ia * s, 0, Ia},
                      {1, 0, 0, 0, -r * ch},
                      {0, 1, 0, 0, -r * sh}};
    double b[7] = {sideways * sh - forward * ch,
                   -forward * sh - sideways * ch,
                   -r * s * forward - Ia * axial * c * v[3],
                   (r * r - Id) * v[2] * v[2] * s * c + GRAV * r * s + Ia * axial * v[2] * c,
                   -Ia * v[2] * v[3] * c,
                   -r * v[4] * v[2] * sh - alpha * (v[0] - r * v[4] * ch),
                   r * v[4] * v[2] * ch - alpha * (v[1] - r * v[4] * sh)};
    solve(7, K[0], b);
    memcpy(rate, v, 5 * sizeof *v), memcpy(rate + 5, b, 5 * sizeof *b);
}

static double *positions, *velocities, *matrix, *solution;

static void evaluate_chain(const task *t)
{
    const double *q = positions, *v = velocities, length = 1 / (double)t->size;
    size_t n = t->size, side = 3 * n;
    memset(matrix, 0, side * side * sizeof *matrix);
    for (size_t i = 0; i < n; i++) {
        double *row = matrix + (2 * n + i) * side, right = alpha * alpha * length * length / 2;
        for (size_t k = 2 * i; k < 2 * i + 2; k++) {
            double d = q[k] - (i ? q[k - 2] : 0), w = v[k] - (i ? v[k - 2] : 0);
            matrix[k * side + k] = 1, row[k] = d;
            if (i)
                row[k - 2] = -d;
            right -= w * w + 2 * alpha * d * w + alpha * alpha * d * d / 2;
        }
        solution[2 * i] = 0, solution[2 * i + 1] = -GRAV, solution[2 * n + i] = right;
    }
    solve((int)side, matrix, solution);
    t->out[0] = solution[2 * n] * length;
}

static void swing(const task *t, size_t member)
{
    double angle = release_of(t, member), y[4] = {PEND_L * sin(angle), -PEND_L * cos(angle)};
    rk8(pendulum, 4, y, end_of(t), t->setting);
    t->out[2 * member] = y[0], t->out[2 * member + 1] = y[1];
}

static void swing_all(const task *t)
{
    share_members(t, 1, swing);
}

static void roll(const task *t)
{
    double y[10] = {0, 0, 0, DISK_LEAN, 0, DISK_SPIN * DISK_R, 0, 0, 0, DISK_SPIN};
    rk8(disk, 10, y, DISK_END, t->setting);
    t->out[0] = y[0], t->out[1] = y[1];
}

static stage prepare(task *t)
{
    size_t n = t->size;
    if (t->work != CHAIN)
        return t->work == DISK ? roll : swing_all;
    positions = zeros(2 * n), velocities = zeros(2 * n), solution = zeros(3 * n), matrix = zeros(9 * n * n);
    chain_state(n, positions, velocities);
    return evaluate_chain;
}

int main(int argc, char **argv)
{
    return serve(argc, argv, prepare);
}

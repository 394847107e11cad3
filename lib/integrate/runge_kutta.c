/* One step of an explicit Runge-Kutta method, in numbers or in nodes, and the polynomial over it. */
#include "integrate/collocation.h"
#include "integrate/integrator.h"
#include "solve/fuse.h"
#include <string.h>

/* This many sums at once hide the latency of each. */
enum { BLOCK = 8 };

static double *stage(const pfaff_integrator *run, size_t index)
{
    size_t last = run->tableau->stages, ny = run->system->ny;
    if (index == last)
        return run->rate;
    return index < last ? run->stages + (1 + index) * ny : run->late_stages + (index - last - 1) * ny;
}

/* result = base + h * the weighted sum of the first `count` stages; a null base is zero. */
static void combine(const pfaff_integrator *run, const double *weights, size_t count, double h,
                    const double *base, double *restrict result)
{
    size_t ny = run->system->ny, used = 0;
    const double *rates[PFAFF__MOST_STAGES];
    double factors[PFAFF__MOST_STAGES];
    for (size_t j = 0; j < count; j++) {
        if (weights[j] != 0) {
            rates[used] = stage(run, j);
            factors[used++] = h * weights[j];
        }
    }
    size_t i = 0;
    for (; i + BLOCK <= ny; i += BLOCK) {
        double sum[BLOCK] = {0};
        for (size_t j = 0; j < used; j++) {
#pragma GCC unroll 16
            for (size_t lane = 0; lane < BLOCK; lane++)
                sum[lane] += factors[j] * rates[j][i + lane];
        }
#pragma GCC unroll 16
        for (size_t lane = 0; lane < BLOCK; lane++)
            result[i + lane] = base ? sum[lane] + base[i + lane] : sum[lane];
    }
    for (; i < ny; i++) {
        double sum = 0;
        for (size_t j = 0; j < used; j++)
            sum += factors[j] * rates[j][i];
        result[i] = base ? sum + base[i] : sum;
    }
}

static pfaff_status take_stage(pfaff_integrator *run, size_t index, double t, double h)
{
    combine(run, run->tableau->a[index], index, h, run->stages, run->probe);
    return pfaff__rate_at(run, t + run->tableau->c[index] * h, run->probe, stage(run, index));
}

static size_t screen_of(const pfaff__tableau *tableau, size_t index)
{
    size_t screen = 0;
    while (screen < tableau->screens && tableau->screen[screen] != index)
        screen++;
    return screen;
}

pfaff_status pfaff__attempt(pfaff_integrator *run, double h)
{
    const pfaff__tableau *tableau = run->tableau;
    size_t ny = run->system->ny;
    double *end = pfaff__step_end(run);
    run->equations.setting[0] = run->t;
    pfaff__setting(&run->equations, VAR_CONTROL)[CONTROL_STEP] = h;
    if (tableau->family != FAMILY_EXPLICIT)
        return tableau->family == FAMILY_RADAU ? pfaff__attempt_radau(run, h) : pfaff__attempt_rattle(run, h);
    if (!run->passage.is_near &&
        pfaff__run_fast(run, FAST_STEP, run->stages, run->stages + 2 * ny,
                        (tableau->stages + tableau->estimates) * ny) &&
        pfaff__finite(end, ny)) {
        run->evaluations += tableau->stages - 1;
        return PFAFF_OK;
    }
    for (size_t index = 1; index < tableau->stages; index++) {
        pfaff_status status = take_stage(run, index, run->t, h);
        if (status != PFAFF_OK)
            return status;
        size_t screen = screen_of(tableau, index), count = run->guards.count;
        if (screen < tableau->screens)
            memcpy(pfaff__screened(run) + screen * count, pfaff__fresh_readings(run), count * sizeof(double));
    }
    combine(run, tableau->a[tableau->stages], tableau->stages, h, run->stages, end);
    for (size_t k = 0; k < tableau->estimates; k++)
        combine(run, tableau->error[k], tableau->stages, h, NULL, end + (1 + k) * ny);
    return PFAFF_OK;
}

/* The newest stage comes last and with its weight ready, so that only one operation waits for it. The nodes are
 * taken as they stand, since simplifying would undo that. */
static pfaff__node combine_nodes(pfaff__graph *g, const double *weights, size_t count, pfaff__node base,
                                 const pfaff__node *rates, size_t stride)
{
    pfaff__node h = pfaff__variable(g, VAR_CONTROL, CONTROL_STEP), sum = PFAFF__ZERO;
    for (size_t j = 0; j + 1 < count; j++) {
        if (weights[j] == 0 || rates[j * stride] == PFAFF__ZERO)
            continue;
        pfaff__node term = pfaff__intern(g, OP_MUL, rates[j * stride], pfaff__number(g, weights[j]), 0);
        sum = sum == PFAFF__ZERO ? term : pfaff__intern(g, OP_ADD, sum, term, 0);
    }
    if (sum != PFAFF__ZERO)
        base = pfaff__add(g, base, pfaff__intern(g, OP_MUL, h, sum, 0));
    pfaff__node newest =
        pfaff__intern(g, OP_MUL, rates[(count - 1) * stride], pfaff__scale(g, weights[count - 1], h), 0);
    return pfaff__intern(g, OP_ADD, base, newest, 0);
}

pfaff__nodes pfaff__step_nodes(pfaff__graph *g, const pfaff_system *s, const pfaff__tableau *tableau,
                               const pfaff__node *motion)
{
    size_t n = s->n, ny = s->ny, last = tableau->stages, total = (last + 2 + tableau->estimates) * ny;
    size_t readings = pfaff__reading_count(s, false), length = total + 1 + tableau->screens * readings;
    pfaff__node *y = PFAFF__NEW(g->heap, pfaff__node, length), *rates = y + ny;
    pfaff__node *point = PFAFF__NEW(g->heap, pfaff__node, ny), margin = PFAFF__NONE;
    for (size_t i = 0; i < n; i++) {
        y[i] = pfaff__variable(g, VAR_POSITION, i);
        y[n + i] = pfaff__variable(g, VAR_VELOCITY, i);
    }
    for (size_t i = 2 * n; i < 2 * ny; i++) /* the first stage follows y in memory, like further states */
        y[i] = pfaff__variable(g, VAR_STATE, i - 2 * n);
    for (size_t index = 1; index < last; index++) {
        for (size_t i = 0; i < ny; i++)
            point[i] = combine_nodes(g, tableau->a[index], index, y[i], rates + i, ny);
        pfaff__node elapsed = pfaff__scale(g, tableau->c[index], pfaff__variable(g, VAR_CONTROL, CONTROL_STEP));
        pfaff__node t = pfaff__add(g, pfaff__variable(g, VAR_TIME, 0), elapsed);
        pfaff__replacement moved = {
            g,
            {[VAR_POSITION] = point, [VAR_VELOCITY] = point + n, [VAR_STATE] = point + 2 * n, [VAR_TIME] = &t}};
        pfaff__node *own = memcpy(rates + index * ny, motion, (ny + 1) * sizeof *motion);
        pfaff__replace(&moved, own, ny + 1);
        size_t screen = screen_of(tableau, index);
        if (screen < tableau->screens)
            pfaff__replace(
                &moved, memcpy(y + total + 1 + screen * readings, motion + ny + 1 + s->m, readings * sizeof *y),
                readings);
        margin =
            margin == PFAFF__NONE || margin == own[ny] ? own[ny] : pfaff__make(g, OP_MIN, margin, own[ny], 0);
    }
    for (size_t k = 0; k <= tableau->estimates; k++) {
        for (size_t i = 0; i < ny; i++)
            rates[(last + k) * ny + i] =
                k == 0 ? combine_nodes(g, tableau->a[last], last, y[i], rates + i, ny)
                       : combine_nodes(g, tableau->error[k - 1], last, PFAFF__ZERO, rates + i, ny);
    }
    y[total] = margin;
    return (pfaff__nodes){.at = y + 2 * ny, .count = length - 2 * ny};
}

static pfaff_status fit_polynomial(pfaff_integrator *run)
{
    const pfaff__tableau *tableau = run->tableau;
    size_t ny = run->system->ny;
    double h = run->step_length, *p = run->polynomial;
    for (size_t index = tableau->stages + 1; index < tableau->all_stages; index++) {
        pfaff_status status = take_stage(run, index, run->step_start, h);
        if (status != PFAFF_OK)
            return status;
    }
    for (size_t i = 0; i < ny; i++) {
        p[i] = run->y[i] - run->stages[i];
        p[ny + i] = h * stage(run, 0)[i] - p[i];
        p[2 * ny + i] = p[i] - h * run->rate[i] - p[ny + i];
    }
    for (size_t k = 3; k < tableau->terms; k++)
        combine(run, tableau->dense[k - 3], tableau->all_stages, h, NULL, p + k * ny);
    run->has_polynomial = true;
    return PFAFF_OK;
}

/* y0 + s (p0 + (1 - s) (p1 + s (p2 + ...))) */
pfaff_status pfaff__interpolate(pfaff_integrator *run, double t, double *y)
{
    size_t ny = run->system->ny;
    double s = (t - run->step_start) / run->step_length;
    if (run->tableau->family == FAMILY_TAYLOR) {
        pfaff__series_at(run, t - run->step_start, y);
        return pfaff__project(run, t, y);
    }
    if (run->tableau->family == FAMILY_RADAU) {
        pfaff__collocate(ny, run->stages, run->stages + 2 * ny, s, y);
        return pfaff__project(run, t, y);
    }
    pfaff_status status = run->has_polynomial ? PFAFF_OK : fit_polynomial(run);
    for (size_t i = 0; i < ny && status == PFAFF_OK; i++) {
        double sum = 0;
        for (size_t k = run->tableau->terms; k-- > 0;)
            sum = (sum + run->polynomial[k * ny + i]) * (k % 2 ? 1 - s : s);
        y[i] = run->stages[i] + sum;
    }
    return status == PFAFF_OK ? pfaff__project(run, t, y) : status;
}

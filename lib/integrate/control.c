/* Error control with no absolute tolerance, so that no unit of length or time is special.
 *
 * A variable's error is measured against the largest size that it has had. Three allowances keep that from
 * asking the impossible: for a variable that is only just leaving zero, for one whose rate is mostly rounding,
 * and for a rate that jumps. */
#include "integrate/integrator.h"
#include <float.h>
#include <string.h>

static size_t group_end(const pfaff_system *s, size_t group)
{
    return group < 2 ? (group + 1) * s->n : s->ny;
}

void pfaff__note_peaks(pfaff_integrator *run)
{
    for (size_t group = 0, i = 0; group < 3; group++) {
        double reach = 0;
        for (; i < group_end(run->system, group); i++) {
            run->peak[i] = pfaff__larger(fabs(run->y[i]), run->peak[i]);
            reach = pfaff__larger(run->peak[i], reach);
        }
        run->control.reach[group] = reach;
    }
}

double pfaff__first_step(const pfaff_integrator *run, double span)
{
    const pfaff_system *s = run->system;
    const double *reach = run->control.reach;
    double acceleration = pfaff__largest(run->rate + s->n, s->n), time = INFINITY;
    double times[] = {reach[0] / reach[1], sqrt(reach[0] / acceleration),
                      reach[0] > 0 ? 0 : reach[1] / acceleration,
                      reach[2] / pfaff__largest(run->rate + 2 * s->n, s->states.count)};
    for (size_t k = 0; k < sizeof times / sizeof *times; k++)
        time = times[k] > 0 && times[k] < time ? times[k] : time;
    double h = isfinite(time) ? 0.01 * pfaff__smaller(time, span) : span < 1e300 ? 1e-3 * span : 1e-6;
    return pfaff__larger(h, 1e4 * DBL_EPSILON * fabs(run->t));
}

static double allowance(const pfaff_integrator *run, size_t i, double end, double reach)
{
    double size = pfaff__larger(fabs(end), run->peak[i]);
    if (size > 1.1 * run->peak[i]) /* ahead of a wave, values grow like high powers of time */
        size = pfaff__larger(1e-9 * reach, size);
    return run->tolerance * size + 1e-290;
}

/* What no shorter step could remove: noise in the rate, and a jump in it, whose time is only known to rounding.
 * A variable that is racing already is no jump but a pole. */
static double inevitable_error(const pfaff_integrator *run, size_t i, double h)
{
    size_t n = run->system->n;
    double error = h * (run->noise[i] + (i < n ? h * run->noise[n + i] : 0));
    double jump = fabs(run->stages[run->tableau->stages * run->system->ny + i] - run->rate[i]);
    return h * fabs(run->rate[i]) <= 1e-6 * run->peak[i] ? error + 16 * DBL_EPSILON * fabs(run->t) * jump
                                                         : error;
}

/* DOP853's blend of the estimates of orders 5 and 3. With few freedoms the first can vanish by chance, and pass
 * an error thousands of times too large. The square of the second is mostly 1 to 20 times the blend, and
 * catches that. */
static double error_norm(const pfaff_integrator *run, double h, bool with_noise)
{
    const pfaff_system *s = run->system;
    const double *end = pfaff__step_end(run), *fifth = end + s->ny, *third = fifth + s->ny;
    double sum5 = 0, sum3 = 0, settled3 = 0;
    for (size_t group = 0, i = 0; group < 3; group++) {
        size_t stop = group_end(s, group);
        double reach =
            run->control.reach[group] > 0 ? run->control.reach[group] : pfaff__largest(end + i, stop - i);
        for (; i < stop; i++) {
            double allowed = allowance(run, i, end[i], reach);
            if (with_noise)
                allowed += inevitable_error(run, i, h);
            double weight = 1 / allowed, e5 = fifth[i] * weight, e3 = third[i] * weight;
            sum5 += e5 * e5;
            sum3 += e3 * e3;
            settled3 += fabs(end[i]) <= 1.1 * run->peak[i] ? e3 * e3 : 0;
        }
    }
    double blend = sum5 / sqrt((double)s->ny * (sum5 + 0.01 * sum3) + DBL_MIN);
    return isfinite(sum3) ? pfaff__larger(settled3 * run->tolerance / (200 * (double)s->ny), blend) : INFINITY;
}

/* LAPACK's own rounding follows its pivots, which a nudge need not change. At rest under load it is all there
 * is. */
static void add_solver_noise(pfaff_integrator *run)
{
    size_t n = run->system->n;
    const double *scale = run->solver.scale;
    double noise = 0;
    for (size_t i = 0; i < n; i++)
        noise = pfaff__larger(fabs(run->equations.force[i]) * scale[i], noise);
    noise *= run->solver.regime.sliding ? 1e-13 : 16 * DBL_EPSILON;
    for (size_t i = 0; i < n; i++)
        run->noise[n + i] += noise * scale[i];
}

/* A coordinate that stands still on paper, as a parallelogram's coupler does, has no size but its noise. It is
 * lent one, or each lull in that noise would bring the step down. */
static void lend_sizes(pfaff_integrator *run, double h)
{
    size_t n = run->system->n;
    const double *reach = run->control.reach;
    h = pfaff__larger(h, run->control.longest);
    for (size_t i = 0; i < n; i++) {
        double blur = 100 * h * run->noise[n + i];
        if (!(fabs(run->y[n + i]) < blur))
            continue;
        double size = pfaff__smaller(pfaff__smaller(blur, 1e-13 * reach[1]) / run->tolerance, reach[1]);
        run->peak[n + i] = pfaff__larger(size, run->peak[n + i]);
        run->peak[i] = pfaff__larger(pfaff__smaller(size * h, reach[0]), run->peak[i]);
    }
}

/* The size at which a variable is rounded. One that is all noise passes that on to others. */
static double last_place(const pfaff_integrator *run, const double *y, size_t i)
{
    size_t n = run->system->n;
    double blur =
        i < 2 * n ? pfaff__smaller(run->tolerance * run->peak[i], 1e-13 * run->control.reach[i >= n]) : 0;
    return fabs(y[i]) < blur ? 1e-4 * blur / DBL_EPSILON : y[i];
}

/* How much the rates change from one to the next of four points that lie a few units in the last place apart. A
 * jump in a force can fall in only one of the three gaps, so the median leaves it out. */
static void probe_noise(pfaff_integrator *run, double h, bool at_end)
{
    size_t ny = run->system->ny;
    uint64_t seed = run->steps, pivoted = run->pivoted;
    const double *y = at_end ? pfaff__step_end(run) : run->y, *rate = at_end ? run->probe_rate : run->rate;
    double t = at_end ? run->t + h : run->t;
    pfaff_status status = at_end ? pfaff__rate_at(run, t, y, run->probe_rate) : PFAFF_OK;
    run->equations.jitter = &seed;
    for (size_t k = 0; k < 3 && status == PFAFF_OK; k++) {
        uint64_t way = run->steps;
        double shift = 32 * DBL_EPSILON * (double)(k + 1);
        for (size_t i = 0; i < ny; i++)
            run->probe[i] = y[i] + shift * pfaff__scatter(&way) * last_place(run, y, i);
        status = pfaff__rate_at(run, t - shift / 8 * fabs(t), run->probe, run->samples + k * ny);
    }
    run->equations.jitter = NULL;
    memset(run->noise, 0, ny * sizeof *run->noise);
    for (size_t i = 0; i < ny && status == PFAFF_OK; i++) {
        const double *f = run->samples + i;
        double a = fabs(f[0] - rate[i]), b = fabs(f[ny] - f[0]), c = fabs(f[2 * ny] - f[ny]);
        run->noise[i] = fmax(fmin(a, b), fmin(fmax(a, b), c));
    }
    if (status == PFAFF_OK && run->pivoted > pivoted && run->solver.regime.holding)
        add_solver_noise(run);
    if (run->tableau->family == FAMILY_RADAU)
        pfaff__damp_noise(run, h, run->noise);
}

/* A motion that sets out from rest has its noise only at the end of the step. That end may also be nonsense, so
 * what is found there is bounded, and not kept. */
static double judge_setting_out(pfaff_integrator *run, double h, double speed)
{
    size_t ny = run->system->ny;
    probe_noise(run, h, true);
    for (size_t i = 0; i < ny; i++)
        run->noise[i] = pfaff__smaller(run->noise[i], 1e-10 * speed / h);
    double error = error_norm(run, h, true);
    if (error <= 1)
        lend_sizes(run, h);
    memset(run->noise, 0, ny * sizeof *run->noise);
    run->control.noise_expires = 0;
    return error;
}

double pfaff__judge(pfaff_integrator *run, double h, int rejections)
{
    pfaff__control *control = &run->control;
    double plain = error_norm(run, h, false);
    bool stuck = plain > 1 && (rejections >= 2 || h < 1e3 * DBL_EPSILON * fabs(run->t));
    /* Noise can also hold the step down without ever causing a rejection, so look now and then. */
    if (!stuck && !control->noisy && !run->passage.is_near && run->steps % 256 != 63)
        return plain;
    bool fresh = run->steps < control->noise_expires && h <= 8 * control->noise_step;
    double error = fresh ? error_norm(run, h, true) : INFINITY;
    if (!fresh || (error > 1 && rejections % 4 == 2)) {
        probe_noise(run, h, false);
        lend_sizes(run, h);
        bool is_fleeting = run->passage.is_near || run->passage.level < run->passage.peak - 5;
        control->noise_expires = run->steps + (is_fleeting ? 1 : 16);
        control->noise_step = h;
        error = error_norm(run, h, true);
    }
    double speed = pfaff__largest(pfaff__step_end(run) + run->system->n, run->system->n);
    if (error > 1 && speed > 4 * control->reach[1])
        error = judge_setting_out(run, h, speed);
    control->noisy = error < 0.5 * plain;
    return error;
}

size_t pfaff__worst_variable(const pfaff_integrator *run)
{
    size_t ny = run->system->ny, worst = 0;
    const double *end = pfaff__step_end(run);
    double largest = 0;
    for (size_t i = 0; i < ny; i++) {
        double share =
            fabs(end[ny + i]) /
            allowance(run, i, end[i], run->control.reach[i < 2 * run->system->n ? i / run->system->n : 2]);
        if (share > largest) {
            largest = share;
            worst = i;
        }
    }
    return worst;
}

/* Errors should die away about as fast as the motion turns. Any faster only adds to the error of the step, and
 * a gain that grew with 1/h would lower the method's order. Speeding up from rest, a/v is 1/t and no turning.
 */
static double automatic_gain(pfaff_integrator *run, double h)
{
    pfaff__control *control = &run->control;
    size_t n = run->system->n;
    control->peak_acceleration = pfaff__larger(pfaff__largest(run->rate + n, n), control->peak_acceleration);
    double turning =
        control->reach[1] > 0 ? control->peak_acceleration / control->reach[1] - 1 / control->elapsed : 0;
    double gain = 0.25 * pfaff__smaller(1 / h, turning);
    return gain > 0 ? ldexp(1, ilogb(gain)) : 0; /* in coarse steps, since a new gain costs an evaluation */
}

void pfaff__choose_gains(pfaff_integrator *run, double h)
{
    double alpha = run->feeds_back ? run->alpha : 0, beta = run->feeds_back ? run->beta : 0;
    if (run->feeds_back && alpha == 0 && beta == 0)
        alpha = beta = automatic_gain(run, h);
    double *gains = pfaff__setting(&run->equations, VAR_CONTROL);
    if (gains[CONTROL_DAMPING] != 2 * alpha || gains[CONTROL_STIFFNESS] != beta * beta)
        run->has_rate = false;
    gains[CONTROL_DAMPING] = 2 * alpha;
    gains[CONTROL_STIFFNESS] = beta * beta;
}

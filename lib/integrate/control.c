/* Error control with no absolute tolerance, so that no unit of length or time is special.
 *
 * A variable's error is measured against the largest size that it has had. Two allowances keep that from asking
 * the impossible: for a variable that is only just leaving zero, and for one whose rate is mostly rounding. */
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
    double h = isfinite(time) ? 0.01 * pfaff__smaller(time, span) : 1e-6 * (isfinite(span) ? span : 1);
    return pfaff__larger(h, 1e4 * DBL_EPSILON * fabs(run->t));
}

static double allowance(const pfaff_integrator *run, size_t i, double end, double reach)
{
    double size = pfaff__larger(fabs(end), run->peak[i]);
    if (size > 1.1 * run->peak[i]) /* ahead of a wave, values grow like high powers of time */
        size = pfaff__larger(1e-9 * reach, size);
    return run->tolerance * size + 1e-290;
}

/* DOP853's blend of the estimates of orders 5 and 3. */
static double error_norm(const pfaff_integrator *run, double h, bool with_noise)
{
    const pfaff_system *s = run->system;
    const double *end = pfaff__step_end(run), *fifth = end + s->ny, *third = fifth + s->ny;
    double sum5 = 0, sum3 = 0;
    for (size_t group = 0, i = 0; group < 3; group++) {
        size_t stop = group_end(s, group);
        double reach =
            run->control.reach[group] > 0 ? run->control.reach[group] : pfaff__largest(end + i, stop - i);
        for (; i < stop; i++) {
            double allowed = allowance(run, i, end[i], reach);
            if (with_noise)
                allowed += h * (run->noise[i] + (group == 0 ? h * run->noise[s->n + i] : 0));
            double weight = 1 / allowed, e5 = fifth[i] * weight, e3 = third[i] * weight;
            sum5 += e5 * e5;
            sum3 += e3 * e3;
        }
    }
    return isfinite(sum3) ? sum5 / sqrt((double)s->ny * (sum5 + 0.01 * sum3) + DBL_MIN) : INFINITY;
}

/* How much the rates change when the state and the time move by a few units in their last place. */
static void probe_noise(pfaff_integrator *run)
{
    size_t ny = run->system->ny;
    memset(run->noise, 0, ny * sizeof *run->noise);
    uint64_t seed = run->steps;
    for (int side = -1; side <= 1; side += 2) {
        for (size_t i = 0; i < ny; i++)
            run->probe[i] = run->y[i] * (1 + 16 * DBL_EPSILON * pfaff__scatter(&seed));
        if (pfaff__rate_at(run, run->t * (1 + side * 16 * DBL_EPSILON), run->probe, run->probe_rate) !=
            PFAFF_OK)
            continue;
        for (size_t i = 0; i < ny; i++)
            run->noise[i] = pfaff__larger(fabs(run->probe_rate[i] - run->rate[i]), run->noise[i]);
    }
}

double pfaff__judge(pfaff_integrator *run, double h, bool *probed)
{
    double plain = error_norm(run, h, false);
    /* Noise can also hold the step down without ever causing a rejection, so look now and then. */
    if (plain <= 1 && !run->control.noisy && run->steps % 32 != 31)
        return plain;
    if (!*probed)
        probe_noise(run);
    *probed = true;
    double error = error_norm(run, h, true);
    run->control.noisy = error < 0.5 * plain;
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
 * a gain that grew with 1/h would lower the method's order. */
static double automatic_gain(pfaff_integrator *run, double h)
{
    pfaff__control *control = &run->control;
    size_t n = run->system->n;
    control->peak_acceleration = pfaff__larger(pfaff__largest(run->rate + n, n), control->peak_acceleration);
    double turning = control->reach[1] > 0 ? control->peak_acceleration / control->reach[1] : 0;
    double gain = pfaff__smaller(0.25 / h, 0.25 * turning);
    if (gain > 2 * control->gain || gain < 0.5 * control->gain) /* a new gain costs an evaluation */
        control->gain = gain;
    return control->gain;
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

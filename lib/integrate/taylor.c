/* One step by Taylor series. Its length is that at which the last two terms reach the tolerance (Jorba and
 * Zou). Sizes are those of control.c. Positions need no control of their own, being integrals of the
 * velocities. */
#include "integrate/integrator.h"

#include <string.h>

/* The polynomials' slopes at the end take the place of an estimate. */
const pfaff__tableau pfaff__taylor = {.family = FAMILY_TAYLOR, .stages = 1, .estimates = 2};

static int exponent_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (int)(bits >> 52) - 1023;
}

/* Histories cost little as vectors, so the best order is well above Jorba and Zou's. */
size_t pfaff__series_order(const pfaff__expansion *x, double tolerance)
{
    size_t order = 2 * (size_t)(4 - exponent_of(tolerance) / 4); /* an odd one lets the energy drift sooner */
    return x->written_order ? x->written_order : order < PFAFF__HIGHEST_ORDER ? order : PFAFF__HIGHEST_ORDER;
}

/* To within a percent, from the bits of a double, which are nearly its logarithm. */
static double rough_root(double value, size_t degree)
{
    int64_t bits, one = INT64_C(1023) << 52;
    memcpy(&bits, &value, sizeof bits);
    bits = one + (int64_t)((double)(bits - one) * (1 / (double)degree));
    memcpy(&value, &bits, sizeof bits);
    double fraction = (double)(bits & ((INT64_C(1) << 52) - 1)) * 0x1p-52;
    return value * (1 - 0.235 * fraction * (1 - fraction));
}

static pfaff__columns state_columns(const pfaff_integrator *run)
{
    const pfaff__expansion *x = run->last_series;
    return pfaff__columns_of(x, run->fast_block, x->state_column, run->system->ny);
}

static double change_by(const double *c, size_t stride, double h)
{
    return h * pfaff__larger(fabs(c[stride]), h * fabs(c[2 * stride]));
}

/* The greatest last term among some variables, for a step of 1, beside their sizes after one of `guess`. */
static double weigh_state(const pfaff_integrator *run, size_t first, size_t last, double reach, double guess)
{
    pfaff__columns c = state_columns(run);
    const double *top = c.first + run->series_order * c.stride, *next = top - c.stride;
    double worst = 0, sum = 0, back = 1 / guess;
    for (size_t i = first; i < last; i++)
        reach = pfaff__larger(change_by(c.first + i, c.stride, guess), reach);
    for (size_t i = first; i < last; i++) {
        double size = fabs(c.first[i]) + change_by(c.first + i, c.stride, guess);
        size = size >= 1.1 * run->peak[i] ? pfaff__larger(pfaff__larger(size / 2, run->peak[i]), 1e-9 * reach)
                                          : run->peak[i];
        worst = pfaff__larger(pfaff__larger(fabs(top[i]), back * fabs(next[i])) / (size + 1e-290), worst);
        sum += top[i] + next[i];
    }
    return worst + 0 * sum;
}

/* Those that are not finite are sampled instead. */
static double weigh_watches(const pfaff_integrator *run, double guess)
{
    const pfaff__expansion *x = run->last_series;
    pfaff__columns c = pfaff__columns_of(x, run->fast_block, x->watch_column, x->watches);
    const double *top = c.first + (run->series_order - 1) * c.stride, *next = top - c.stride;
    double worst = 0, back = 1 / guess;
    for (size_t i = 0; i < x->watches; i++) {
        double size = pfaff__larger(fabs(c.first[i]), change_by(c.first + i, c.stride, guess));
        double term = back * pfaff__larger(fabs(top[i]), back * fabs(next[i])) / size;
        worst = term > worst && term < INFINITY && x->watch[i].kind != WATCH_ROOT ? term : worst;
    }
    return worst;
}

static double length_allowed(const pfaff_integrator *run, double guess)
{
    size_t n = run->system->n, ny = run->system->ny;
    double worst = weigh_state(run, n, 2 * n, run->control.reach[1], guess);
    if (ny > 2 * n) {
        double of_states = weigh_state(run, 2 * n, ny, run->control.reach[2], guess);
        worst = pfaff__larger(of_states, worst) + 0 * of_states;
    }
    if (run->last_series->watches)
        worst = pfaff__larger(weigh_watches(run, guess), worst);
    double power = PFAFF__LAST_TERMS * pfaff__smaller(run->tolerance, 1e-4) / worst;
    return power == INFINITY ? power : power > 1e-300 ? rough_root(power, run->series_order) : 0;
}

double pfaff__expand_here(pfaff_integrator *run, double guess)
{
    const pfaff__expansion *x = run->last_series = run->series;
    run->equations.setting[0] = run->t;
    run->series_order = pfaff__series_order(x, run->tolerance);
    run->evaluations++;

    if (!x->is_fused && pfaff__rate_slowly(run, run->y, run->probe_rate) != PFAFF_OK)
        return 0;
    pfaff__expand(x, &run->solver, run->y, run->equations.setting, run->series_order, run->fast_block);
    if (!(*pfaff__expansion_place(x, run->fast_block, x->margin) > 0))
        return 0;
    double length = length_allowed(run, guess);
    for (int again = 0; again < 3 && length > 0 && length < guess / 3; again++)
        length = length_allowed(run, guess = length);
    return length;
}

bool pfaff__follow_series(pfaff_integrator *run, double h)
{
    size_t ny = run->system->ny;
    double *end = pfaff__step_end(run);
    pfaff__columns columns = state_columns(run);
    pfaff__sum_series(&columns, run->series_order, h, end, end + columns.count);
    return pfaff__finite(end, ny) && (!run->last_series->watches || pfaff__roots_keep_sign(run, h));
}

/* This catches what no series shows: a branch cut, a force that sets in without any derivative, an underflow.
 */
bool pfaff__series_fits(const pfaff_integrator *run, double h, const double *rate)
{
    size_t n = run->system->n, ny = run->system->ny;
    const double *end = pfaff__step_end(run), *slope = end + pfaff__whole_vectors(ny),
                 *reach = run->control.reach;
    double speed = pfaff__larger(pfaff__largest(end + n, n), reach[1]), share = 100 * run->tolerance + 1e-12;
    bool fits = true;
    for (size_t i = n; i < ny; i++) {
        double size = pfaff__larger(fabs(end[i]), run->peak[i]), group = i < 2 * n ? speed : reach[2];
        fits &= h * (fabs(slope[i] - rate[i]) - 10 * run->noise[i]) <=
                share * (size + 1e-4 * group) + 1e-13 * group;
    }
    return fits;
}

void pfaff__series_at(pfaff_integrator *run, double s, double *y)
{
    pfaff__columns columns = state_columns(run);
    pfaff__sum_series(&columns, run->series_order, s, run->polynomial, run->polynomial + columns.count);
    memcpy(y, run->polynomial, run->system->ny * sizeof *y);
}

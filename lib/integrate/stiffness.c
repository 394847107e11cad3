/* Now and then, a look at whether stability and not accuracy holds the steps down, and a change of method if
 * that pays. Costs are counted and never timed, so that a run can be repeated. */
#include "integrate/integrator.h"
#include <string.h>

enum { FIRST_REVIEW = 128, SECOND_LOOK = 24, LATEST_REVIEW = 2048, IMPLICIT_REVIEW = 48 };

#define STABILITY 6.1 /* of the explicit pair, as a step times a rate of decay */

/* Adds the change of the rates along a part of `way`. Each part is differenced at its own size, since a force
 * may saturate at a speed that is nothing beside a length over a short step. */
static bool add_difference(pfaff_integrator *run, const double *way, size_t first, size_t last, double *sum)
{
    size_t n = run->system->n, ny = run->system->ny;
    const double *reach = run->control.reach;
    double stride = 0;
    for (size_t i = first; i < last; i++) {
        double size = run->peak[i] + 1e-3 * reach[i < 2 * n ? i / n : 2];
        stride = pfaff__larger(fabs(way[i]) / (1e-10 * size + 1e-200), stride);
    }
    if (stride == 0)
        return true;
    for (size_t i = 0; i < ny; i++)
        run->probe[i] = run->y[i] + (i >= first && i < last ? way[i] / stride : 0);
    if (pfaff__rate_at(run, run->t, run->probe, run->probe_rate) != PFAFF_OK)
        return false;
    for (size_t i = 0; i < ny; i++)
        sum[i] += (run->probe_rate[i] - run->rate[i]) * stride;
    return true;
}

/* The largest rate of the linearized motion, by powers of its Jacobian. */
static double fastest_rate(pfaff_integrator *run, double h)
{
    enum { POWERS = 8 };
    size_t n = run->system->n, ny = run->system->ny;
    double *way = run->samples, *size = way + ny, *image = size + ny, growth = 1;
    const double *reach = run->control.reach;
    uint64_t seed = 1;
    for (size_t i = 0; i < ny; i++) {
        size[i] = i < n       ? run->peak[i] + h * run->peak[n + i] + 1e-3 * (reach[0] + h * reach[1])
                  : i < 2 * n ? size[i - n] / h
                              : run->peak[i] + 1e-3 * reach[2];
        way[i] = size[i] * pfaff__scatter(&seed);
    }
    for (int power = 0; power < POWERS; power++) {
        memset(image, 0, ny * sizeof *image);
        if (!add_difference(run, way, 0, n, image) || !add_difference(run, way, n, ny, image))
            return 0;
        double length = 0;
        for (size_t i = 0; i < ny; i++)
            length = pfaff__larger(size[i] > 0 ? fabs(image[i]) / size[i] : 0, length);
        if (!(length > 0))
            return 0;
        for (size_t i = 0; i < ny; i++)
            way[i] = size[i] > 0 ? image[i] / length : 0;
        growth *= power < POWERS / 2 ? 1 : length * h;
    }
    return sqrt(sqrt(growth)) / h;
}

static void switch_to(pfaff_integrator *run, const pfaff__tableau *tableau)
{
    run->tableau = tableau;
    run->control.newton = (pfaff__newton){0};
    run->control.noise_expires = 0;
}

static uint64_t longer_wait(pfaff__stiffness *s)
{
    return s->interval = s->interval < LATEST_REVIEW ? 2 * s->interval + FIRST_REVIEW : s->interval;
}

/* A series is stable up to about order/e + 1. From half of that on, rk8 takes over for a second opinion. */
static uint64_t review_series(pfaff_integrator *run, double h)
{
    pfaff__stiffness *s = &run->control.stiffness;
    double strain = fastest_rate(run, h) * h / ((double)run->series_order / exp(1) + 1);
    if (strain > 0.55 && run->method == PFAFF_METHOD_AUTO) {
        pfaff__shun_series(run, 2 * SECOND_LOOK + 1);
        return SECOND_LOOK;
    }
    if (strain > 0.85 && isnan(run->stiff_since))
        run->stiff_since = run->t;
    return longer_wait(s);
}

/* Returns the steps until the next look. One look alone may have caught a passing moment. */
static uint64_t review_explicit(pfaff_integrator *run, double h)
{
    pfaff__stiffness *s = &run->control.stiffness;
    bool was_strained = s->is_strained;
    double reach = fastest_rate(run, h) * h; /* for a motion that is not stiff, about 5 tolerance^(1/8) */
    s->is_strained =
        reach > pfaff__smaller(pfaff__larger(20 * pow(run->tolerance, 0.125), 1), 0.55 * STABILITY);
    if (s->is_strained && !was_strained)
        return SECOND_LOOK;
    if (reach > 0.55 * STABILITY && isnan(run->stiff_since))
        run->stiff_since = run->t;
    if (s->is_strained && run->method == PFAFF_METHOD_AUTO && run->radau.block) {
        switch_to(run, &pfaff__radau);
        s->explicit_reach = pfaff__smaller(reach, STABILITY);
        s->saved = 0;
        return IMPLICIT_REVIEW;
    }
    return longer_wait(s);
}

/* What it has saved carries the implicit method through a fast spell. After a try that saved nothing, the wait
 * for the next one grows, so that trying never costs much. */
static uint64_t review_implicit(pfaff_integrator *run, double h)
{
    pfaff__stiffness *s = &run->control.stiffness;
    h = pfaff__larger(h, run->control.next / 2);
    double reach = fastest_rate(run, h) * h, cost = pfaff__radau_cost(run), worth = reach / s->explicit_reach;
    s->saved = pfaff__smaller(s->saved + worth - cost, 4 * cost);
    if (worth >= cost || reach > 10 * STABILITY)
        run->stiff_since = isnan(run->stiff_since) ? run->t : run->stiff_since;
    s->patience = worth >= 2 * cost ? 0 : s->patience;
    if (s->saved >= 0)
        return IMPLICIT_REVIEW;
    switch_to(run, &pfaff__rk8);
    run->control.next *= pfaff__smaller(1, STABILITY / reach);
    s->is_strained = false;
    s->interval = 0;
    return s->patience = 2 * s->patience + (uint64_t)(IMPLICIT_REVIEW * cost);
}

void pfaff__review_stiffness(pfaff_integrator *run)
{
    pfaff__stiffness *s = &run->control.stiffness;
    if (run->passage.is_near || run->passage.is_falling) /* there, errors grow fast without any stiffness */
        return;
    double h = (run->control.elapsed - s->elapsed) / (double)(run->steps - s->steps);
    s->due = run->steps + (run->steps == s->steps || run->method == PFAFF_METHOD_RADAU ? FIRST_REVIEW
                           : run->tableau == &pfaff__radau                             ? review_implicit(run, h)
                           : run->tableau == &pfaff__taylor                            ? review_series(run, h)
                                                            : review_explicit(run, h));
    s->elapsed = run->control.elapsed;
    s->steps = run->steps;
}

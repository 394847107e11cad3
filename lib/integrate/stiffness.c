/* Now and then, a look at whether stability and not accuracy holds the steps down, and a change of method if
 * that pays. Costs are counted and never timed, so that a run can be repeated. */
#include "integrate/integrator.h"
#include <string.h>

enum { FIRST_REVIEW = 128, SECOND_LOOK = 24, LATEST_REVIEW = 2048, IMPLICIT_REVIEW = 48 };

#define STABILITY 6.1 /* of the explicit pair, as a step times a rate of decay */

/* The largest rate of the linearized motion, by powers of its Jacobian. Each is one difference. */
static double fastest_rate(pfaff_integrator *run, double h)
{
    enum { POWERS = 8 };
    size_t n = run->system->n, ny = run->system->ny;
    double *way = run->samples, *size = way + ny, growth = 1;
    const double *reach = run->control.reach;
    uint64_t seed = 1;
    for (size_t i = 0; i < ny; i++) {
        size[i] = i < n       ? run->peak[i] + h * run->peak[n + i] + 1e-3 * (reach[0] + h * reach[1])
                  : i < 2 * n ? size[i - n] / h
                              : run->peak[i] + 1e-3 * reach[2];
        way[i] = pfaff__scatter(&seed);
    }
    for (int power = 0; power < POWERS; power++) {
        for (size_t i = 0; i < ny; i++)
            run->probe[i] = run->y[i] + 1e-8 * size[i] * way[i];
        if (pfaff__rate_at(run, run->t, run->probe, run->probe_rate) != PFAFF_OK)
            return 0;
        for (size_t i = 0; i < ny; i++)
            way[i] = size[i] > 0 ? (run->probe_rate[i] - run->rate[i]) / (1e-8 * size[i]) : 0;
        double length = pfaff__largest(way, ny);
        if (!(length > 0))
            return 0;
        for (size_t i = 0; i < ny; i++)
            way[i] /= length;
        growth *= power < POWERS / 2 ? 1 : length * h;
    }
    return sqrt(sqrt(growth)) / h;
}

/* Of an implicit step, in explicit ones. */
static double relative_cost(const pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    double side = (double)(s->ny - s->n), ny = (double)s->ny;
    double evaluation = (double)(s->tape[PROGRAM_INERTIA].length + s->tape[PROGRAM_ROWS].length) + 10 * ny;
    evaluation = run->variant ? evaluation : 5 * evaluation + 4000;
    return 2 + (20000 + 600 * ny + side * side * (60 + side)) / (12 * evaluation);
}

static void switch_to(pfaff_integrator *run, const pfaff__tableau *tableau)
{
    run->tableau = tableau;
    run->control.newton = (pfaff__newton){0};
    run->control.noise_expires = 0;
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
        return IMPLICIT_REVIEW;
    }
    s->interval = s->interval < LATEST_REVIEW ? 2 * s->interval + FIRST_REVIEW : s->interval;
    return s->interval;
}

/* Each return waits longer before the next try, so that trying never costs much. */
static uint64_t review_implicit(pfaff_integrator *run, double h)
{
    pfaff__stiffness *s = &run->control.stiffness;
    h = pfaff__larger(h, run->control.next / 2);
    double strain = fastest_rate(run, h) * h / STABILITY, cost = relative_cost(run);
    if (strain >= cost) {
        run->stiff_since = isnan(run->stiff_since) ? run->t : run->stiff_since;
        return IMPLICIT_REVIEW;
    }
    switch_to(run, &pfaff__rk8);
    run->control.next *= pfaff__smaller(1, 1 / strain);
    s->is_strained = false;
    return s->patience = 2 * s->patience + 4 * (uint64_t)(IMPLICIT_REVIEW * cost);
}

void pfaff__review_stiffness(pfaff_integrator *run)
{
    pfaff__stiffness *s = &run->control.stiffness;
    if (run->passage.is_near || run->passage.is_falling) /* there, errors grow fast without any stiffness */
        return;
    double h = (run->control.elapsed - s->elapsed) / (double)(run->steps - s->steps);
    s->due = run->steps + (run->steps == s->steps || run->method == PFAFF_METHOD_RADAU ? FIRST_REVIEW
                           : run->tableau == &pfaff__radau                             ? review_implicit(run, h)
                                                           : review_explicit(run, h));
    s->elapsed = run->control.elapsed;
    s->steps = run->steps;
}

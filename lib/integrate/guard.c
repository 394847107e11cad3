/* The bounds on the readings of contacts, and the headings that they are measured along. */
#include "integrate/integrator.h"
#include "solve/contact.h"
#include <float.h>
#include <string.h>

void pfaff__set_guard(pfaff__guards *g, size_t i, double side, double slack, bool arms)
{
    double height = side * g->now[i];
    double bound = arms && height > slack ? DBL_MIN : pfaff__smaller(height, 0) - slack;
    g->low[i] = side > 0 ? bound : side < 0 ? -INFINITY : -slack;
    g->high[i] = side < 0 ? -bound : side > 0 ? INFINITY : slack;
    g->clear[i] = arms && side != 0 && bound <= 0 ? slack : INFINITY;
}

static void drop_guard(pfaff__guards *g, size_t i)
{
    g->low[i] = -INFINITY;
    g->high[i] = g->clear[i] = INFINITY;
    g->blur[i] = 0;
}

void pfaff__arm_guard(const pfaff__guards *g, size_t i, double reading)
{
    if (!(fabs(reading) > g->clear[i]) || (reading > 0) != (g->high[i] == INFINITY))
        return;
    g->low[i] = reading > 0 ? DBL_MIN : -INFINITY;
    g->high[i] = reading > 0 ? INFINITY : -DBL_MIN;
    g->clear[i] = INFINITY;
}

void pfaff__arm_guards(pfaff__guards *g, const double *readings)
{
    for (size_t i = 0; i < g->count; i++)
        pfaff__arm_guard(g, i, readings[i]);
}

bool pfaff__is_outside(const pfaff_integrator *run, size_t i, double reading)
{
    const pfaff__guards *g = &run->guards;
    const pfaff_system *s = run->system;
    if (!isnan(reading))
        return reading < g->low[i] || reading > g->high[i];
    /* A kink in a branch that is not taken may well have no value. */
    return i < s->triggers.count ? i < s->triggers.count - s->kinks : g->low[i] > -INFINITY;
}

size_t pfaff__first_outside(const pfaff_integrator *run, const double *readings)
{
    const pfaff__guards *g = &run->guards;
    size_t i = 0;
    while (i < g->count &&
           ((readings[i] >= g->low[i] && readings[i] <= g->high[i]) || !pfaff__is_outside(run, i, readings[i])))
        i++;
    return i;
}

void pfaff__keep_bounds(pfaff_integrator *run, bool back)
{
    pfaff__guards *g = &run->guards;
    size_t room = pfaff__reading_count(run->system, true),
           count = run->is_moreau ? run->system->triggers.count : room;
    for (size_t at = 0; at < 4 * room; at += room)
        memcpy((back ? g->low : g->kept) + at, (back ? g->kept : g->low) + at, count * sizeof *g->low);
}

void pfaff__guard_contacts(pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    pfaff__guards *g = &run->guards;
    size_t count = s->contacts.count;
    for (size_t i = 0, at = s->triggers.count; i < count; i++, at++) {
        const pfaff__contact *c = &s->contacts.at[i];
        const pfaff__gauge *gauge = &run->solver.gauge[i];
        pfaff_mode mode = pfaff__mode_of(&run->solver, c);
        bool is_open = c->law == LAW_ONE_SIDED && mode == PFAFF_MODE_OFF;
        drop_guard(g, at);
        drop_guard(g, at + count);
        if (gauge->enabled && c->law != LAW_CLUTCH)
            pfaff__set_guard(g, at, 1, is_open ? gauge->clearance : gauge->force, is_open);
        g->blur[at] = !is_open ? gauge->force / 8 : c->has_gap ? gauge->rounding : 1e-3 * gauge->rest;
        g->blur[at + count] = 1e-3 * gauge->rest;
        if (mode == PFAFF_MODE_SLIDING)
            pfaff__set_guard(g, at + count, 1, gauge->rest, true);
    }
    if (run->solver.regime.sliding) {
        drop_guard(g, g->count - 1);
        g->low[g->count - 1] = pfaff__smaller(PFAFF__LEAST_COUPLING, g->now[g->count - 1]) / 2;
    }
}

/* A slip is not known better than this, and has no direction of its own below it. */
static double least_onset(const pfaff_integrator *run, const pfaff__contact *c)
{
    const pfaff__pattern *pattern = &run->system->jacobian;
    double extent = 0;
    for (size_t k = pattern->first.at[c->first]; k < pattern->first.at[c->first + c->rows]; k++)
        extent += fabs(run->equations.jacobian[k]) * run->peak[run->system->n + pattern->column.at[k]];
    return pfaff__larger(run->tolerance, 1e-12) * extent;
}

pfaff_status pfaff__update_headings(pfaff_integrator *run, double h)
{
    const pfaff_system *s = run->system;
    pfaff__solver *solver = &run->solver;
    bool evaluated = false;
    run->equations.setting[0] = run->t;
    for (size_t i = 0; i < s->contacts.count; i++) {
        const pfaff__contact *c = &s->contacts.at[i];
        if (c->rows == 1 || pfaff__mode_of(solver, c) != PFAFF_MODE_SLIDING)
            continue;
        pfaff_status status = evaluated ? PFAFF_OK : pfaff__evaluate_rows(&run->equations, run->y, false);
        if (status != PFAFF_OK)
            return status;
        evaluated = true;
        double speed = pfaff__length(run->equations.slip + c->first, c->rows),
               *onset = &solver->regime.onset[i];
        if (speed == 0) {
            *onset = pfaff__larger(pfaff__onset_share(run->tolerance) * solver->gauge[i].pace * h, *onset);
        } else if (speed > *onset) {
            size_t at = s->triggers.count + s->contacts.count + i;
            pfaff__set_heading(solver, c, run->equations.slip + c->first);
            *onset = pfaff__smaller(least_onset(run, c), speed);
            run->guards.now[at] = speed;
            pfaff__set_guard(&run->guards, at, 1, solver->gauge[i].rest, true);
        }
    }
    return PFAFF_OK;
}

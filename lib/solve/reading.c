#include "solve/reading.h"
#include "solve/tangent.h"
#include <string.h>

static double reading_of(const pfaff__solver *solver, const pfaff__contact *c)
{
    pfaff_mode mode = pfaff__mode_of(solver, c);
    if (c->law == LAW_CLUTCH)
        return 0;
    if (mode == PFAFF_MODE_HOLDING)
        return pfaff__headroom(solver, c);
    if (c->law == LAW_ONE_SIDED)
        return c->side * (c->has_gap ? solver->e->gap : solver->e->slip)[c->first];
    return mode == PFAFF_MODE_SLIDING ? pfaff__top_limit(solver, c) : -pfaff__top_limit(solver, c);
}

pfaff_status pfaff__take_readings(pfaff__solver *solver, const double *y, double *readings)
{
    const pfaff_system *s = solver->e->system;
    size_t count = s->contacts.count;
    pfaff_status status = pfaff__evaluate_law(solver->e, PROGRAM_TRIGGERS, y);
    memcpy(readings, solver->e->results[PROGRAM_TRIGGERS], s->triggers.count * sizeof *readings);
    readings += s->triggers.count;
    for (size_t i = 0; i < count; i++)
        readings[i] = reading_of(solver, &s->contacts.at[i]);
    if (solver->regime.sliding == 0)
        return status;
    for (size_t i = 0; i < count; i++) {
        const pfaff__contact *c = &s->contacts.at[i];
        readings[count + i] = 0;
        for (size_t k = c->first; k < c->first + c->rows && solver->regime.mode[k] == PFAFF_MODE_SLIDING; k++)
            readings[count + i] += solver->regime.heading[k] * solver->e->slip[k];
    }
    readings[2 * count] = solver->coupling;
    return status;
}

static double vary_load(const pfaff__tangent *t, const pfaff__contact *c)
{
    const double *limit = pfaff__limits(t->solver) + c->first,
                 *dlimit = t->v.dresults[PROGRAM_LIMITS] + c->first;
    size_t at = t->v.e->system->layout.offset[VAR_MULTIPLIER] + c->first;
    double square = 0, growth = 0;
    for (size_t i = 0; i < c->rows; i++) {
        double stretch = pfaff__stretch(t->solver, c, i), part = stretch * t->v.e->setting[at + i];
        double dstretch = limit[0] * limit[i] > 0 ? dlimit[0] / limit[0] - dlimit[i] / limit[i] : 0;
        square += part * part;
        growth += part * (stretch * t->v.dsetting[at + i] + part * dstretch);
    }
    return square > 0 ? growth / sqrt(square) : 0;
}

static double vary_contact(const pfaff__tangent *t, const pfaff__contact *c, bool of_slip)
{
    const pfaff_system *s = t->v.e->system;
    const double *dgap = t->v.dresults[PROGRAM_ROWS] + s->jacobian.column.count + s->m + c->first,
                 *dslip = dgap + s->m;
    pfaff_mode mode = pfaff__mode_of(t->solver, c);
    if (of_slip)
        return pfaff__inner(t->solver->regime.heading + c->first, dslip, c->rows);
    if (c->law == LAW_ONE_SIDED)
        return c->side * (mode == PFAFF_MODE_HOLDING
                              ? t->v.dsetting[s->layout.offset[VAR_MULTIPLIER] + c->first]
                          : c->has_gap ? *dgap
                                       : *dslip);
    const double *dlimit = t->v.dresults[PROGRAM_LIMITS] + c->first;
    return mode == PFAFF_MODE_HOLDING   ? *dlimit - vary_load(t, c)
           : mode == PFAFF_MODE_SLIDING ? *dlimit
                                        : -*dlimit;
}

pfaff_status pfaff__vary_reading(pfaff__tangent *t, size_t index, const double *dy, double *change)
{
    const pfaff_system *s = t->v.e->system;
    size_t count = s->contacts.count, i = index - s->triggers.count;
    bool is_trigger = index < s->triggers.count;
    pfaff_status status = pfaff__vary(&t->v, is_trigger ? PROGRAM_TRIGGERS : PROGRAM_LIMITS, dy);
    *change = is_trigger      ? t->v.dresults[PROGRAM_TRIGGERS][index]
              : i < 2 * count ? vary_contact(t, &s->contacts.at[i < count ? i : i - count], i >= count)
                              : NAN;
    return status;
}

static pfaff__node node_of(pfaff__graph *g, const pfaff_system *s, const pfaff__contact *c, bool holds)
{
    if (c->law == LAW_CLUTCH)
        return PFAFF__ZERO;
    if (c->law == LAW_ONE_SIDED) {
        const pfaff__node *gaps = s->results[PROGRAM_ROWS].at + s->jacobian.column.count + s->m;
        return pfaff__scale(g, c->side,
                            holds ? pfaff__variable(g, VAR_MULTIPLIER, c->first)
                                  : gaps[c->first + (c->has_gap ? 0 : s->m)]);
    }
    const pfaff__node *limits = s->results[PROGRAM_LIMITS].at + c->first;
    pfaff__node *multipliers = PFAFF__NEW(g->heap, pfaff__node, c->rows), top = limits[0];
    for (size_t i = 0; i < c->rows; i++) {
        multipliers[i] = pfaff__variable(g, VAR_MULTIPLIER, c->first + i);
        top = limits[i] == top ? top : pfaff__make(g, OP_MAX, top, limits[i], 0);
    }
    return holds ? pfaff__sub(g, limits[0], pfaff__friction_load(g, multipliers, limits, c->rows))
                 : pfaff__neg(g, top);
}

void pfaff__reading_nodes(pfaff__graph *g, const pfaff_system *s, const uint8_t *mode, pfaff__node *readings)
{
    for (size_t i = 0; i < s->triggers.count; i++)
        *readings++ = s->results[PROGRAM_TRIGGERS].at[i];
    for (size_t i = 0; i < s->contacts.count; i++)
        readings[i] = node_of(g, s, &s->contacts.at[i], mode[s->contacts.at[i].first] == PFAFF_MODE_HOLDING);
}

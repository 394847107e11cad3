/* Events, warnings and kinks at one instant: which change sides, and what they set. */
#include "integrate/integrator.h"
#include <float.h>
#include <string.h>

static double sign_of(double value)
{
    return (value > 0) - (value < 0);
}

/* Needs the solution in the setting. Leaves the triggers' values in the program's results. */
static pfaff_status measure_rounding(pfaff_integrator *run, const double *y)
{
    const pfaff_system *s = run->system;
    pfaff__equations *e = &run->equations;
    const pfaff__tape *tape = &s->tape[PROGRAM_TRIGGERS];
    double *of_setting = run->trigger_work, *bounds = of_setting + s->setting_length, *of_y = run->solver.slack;
    for (size_t i = 0; i < s->ny; i++)
        of_y[i] = DBL_EPSILON * (run->peak[i] + (i < 2 * s->n ? 1e-3 * run->control.reach[i >= s->n] : 0));
    memset(of_setting, 0, s->setting_length * sizeof *of_setting);
    for (unsigned kind = VAR_ACCELERATION; kind <= VAR_MULTIPLIER; kind++) {
        size_t count = kind == VAR_MULTIPLIER ? s->m : s->n;
        double noise = 64 * DBL_EPSILON * pfaff__largest(pfaff__setting(e, kind), count);
        for (size_t i = 0; i < count; i++)
            of_setting[s->layout.offset[kind] + i] = noise;
    }
    pfaff_status status = pfaff__call_signals(e, y);
    pfaff__tape_run(tape, y, e->results[PROGRAM_TRIGGERS], e->setting, e->work[PROGRAM_TRIGGERS]);
    pfaff__tape_rounding(tape, (const double *const[]){of_y, of_setting}, e->work[PROGRAM_TRIGGERS], bounds,
                         run->trigger_rounding);
    return status;
}

static bool is_armed(const pfaff__guards *g, size_t i)
{
    return g->low[i] > 0 || g->high[i] < 0;
}

static double side_after_jump(const pfaff_integrator *run, const pfaff__review *review, size_t i, double slack)
{
    const pfaff__sentry *sentry = &run->sentries[i];
    double side = pfaff__setting(&run->equations, VAR_SIDE)[i], value = run->guards.now[i];
    bool has_arrived = is_armed(&run->guards, i);
    if (fabs(value) > slack)
        return sign_of(value);
    switch (run->system->triggers.at[i].kind) {
    case TRIGGER_EVENT: /* after a bounce, going back is no crossing */
        return has_arrived || review->has_jumped || review->is_silent ? 0 : side;
    case TRIGGER_KINK:
        if (value == 0 && (slack == 0 || (sentry->value != 0 && (!sentry->is_spent || review->has_set))))
            return 0;
        return has_arrived ? sign_of(value) : side;
    default:
        return side;
    }
}

/* A bounce that is written as an event has no rest to end in, and would end by falling through. */
static pfaff_status check_accumulation(pfaff_integrator *run, size_t i)
{
    pfaff__sentry *sentry = &run->sentries[i];
    double interval = run->equations.setting[0] - sentry->fired_at;
    sentry->closing_in =
        interval < sentry->interval && interval < 1e-4 * sentry->longest ? sentry->closing_in + 1 : 0;
    sentry->longest = fmax(interval, sentry->longest);
    sentry->interval = interval;
    sentry->fired_at = run->equations.setting[0];
    if (sentry->closing_in < 2)
        return PFAFF_OK;
    const pfaff__trigger *trigger = &run->system->triggers.at[i];
    pfaff__fail(&run->trouble, PFAFF_E_EVENTS, "event ");
    pfaff__append_origin(&run->trouble, trigger->name, trigger->place);
    pfaff__append(
        &run->trouble,
        " repeats ever faster at t = %s; a bounce that is to end in rest needs a one-sided constraint",
        pfaff__when(&run->equations).text);
    return PFAFF_E_EVENTS;
}

static pfaff_status change_side(pfaff_integrator *run, pfaff__review *review, size_t i, double next,
                                bool has_crossed)
{
    const pfaff__trigger *trigger = &run->system->triggers.at[i];
    pfaff__sentry *sentry = &run->sentries[i];
    double *side = pfaff__setting(&run->equations, VAR_SIDE) + i;
    bool fires = trigger->kind == TRIGGER_WARNING
                     ? next < 0
                     : trigger->kind == TRIGGER_EVENT && has_crossed && *side != 0 &&
                           trigger->direction != *side && !review->is_silent &&
                           !(sentry->is_spent && sentry->fired);
    *side = next;
    sentry->is_spent = true;
    run->pace.culprit = i;
    review->has_switched |= trigger->kind == TRIGGER_KINK;
    if (!fires)
        return PFAFF_OK;
    sentry->fired = review->by_motion ? FIRED_BY_MOTION : FIRED_BY_JUMP;
    run->events.is_marked = run->events.is_pending = true;
    run->is_due[i] = trigger->resets > 0;
    return trigger->resets ? check_accumulation(run, i) : PFAFF_OK;
}

void pfaff__carry_out_resets(const pfaff_integrator *run, const double *values, double *y)
{
    const pfaff_system *s = run->system;
    for (size_t i = 0; i < s->triggers.count; i++) {
        const pfaff__trigger *trigger = &s->triggers.at[i];
        for (size_t k = trigger->first_reset; run->is_due[i] && k < trigger->first_reset + trigger->resets;
             k++) {
            pfaff__cell variable = pfaff__cell_of(&s->graph, s->resets.at[k].variable);
            y[s->layout.offset[variable.a] + variable.b] = values[k];
        }
    }
}

/* All that fire together see the same state. */
static pfaff_status apply_resets(pfaff_integrator *run, pfaff__review *review, double *y)
{
    const pfaff_system *s = run->system;
    pfaff__equations *e = &run->equations;
    pfaff_status status = pfaff__evaluate_law(e, PROGRAM_RESETS, y);
    for (size_t i = 0; i < s->triggers.count && status == PFAFF_OK; i++) {
        const pfaff__trigger *trigger = &s->triggers.at[i];
        if (run->is_due[i] &&
            !pfaff__finite(e->results[PROGRAM_RESETS] + trigger->first_reset, trigger->resets))
            return pfaff__not_finite(e, "a new value in event", trigger->name, trigger->place);
    }
    if (status != PFAFF_OK)
        return status;
    pfaff__tell(run, (pfaff__moment){.kind = MOMENT_RESET, .y = y});
    pfaff__carry_out_resets(run, e->results[PROGRAM_RESETS], y);
    review->has_switched = review->has_set = review->has_jumped = true;
    return PFAFF_OK;
}

pfaff_status pfaff__review_triggers(pfaff_integrator *run, pfaff__review *review, double *y, size_t first,
                                    size_t last)
{
    const pfaff_system *s = run->system;
    pfaff__guards *g = &run->guards;
    const double *sides = pfaff__setting(&run->equations, VAR_SIDE);
    review->has_switched = false;
    pfaff_status status = first < last ? measure_rounding(run, y) : PFAFF_OK;
    memset(run->is_due, 0, s->triggers.count * sizeof *run->is_due);
    bool sets = false;
    for (size_t i = first; i < last && status == PFAFF_OK; i++) {
        const pfaff__trigger *trigger = &s->triggers.at[i];
        pfaff__sentry *sentry = &run->sentries[i];
        if (!review->by_motion)
            g->now[i] = run->equations.results[PROGRAM_TRIGGERS][i];
        double value = g->now[i], slack = 16 * run->trigger_rounding[i], next = sides[i];
        if (isnan(value) && trigger->kind != TRIGGER_KINK)
            return pfaff__not_finite(&run->equations, trigger->constraint ? "the limit of" : "event",
                                     trigger->name, trigger->place);
        slack = isfinite(slack) ? slack : 0;
        if (review->by_motion &&
            pfaff__is_outside(run, i, value)) /* the first time past the root may be well past */
            sentry->overshoot = pfaff__smaller(2 * fabs(value), 1e6 * slack);
        slack += sentry->overshoot;
        bool has_crossed = review->by_motion || is_armed(g, i) || fabs(value) > slack;
        if (!review->by_motion && !isnan(value))
            next = side_after_jump(run, review, i, slack);
        else if (pfaff__is_outside(run, i, value) || (is_armed(g, i) && fabs(value) <= slack))
            next = sides[i] != 0 ? -sides[i] : sign_of(value);
        if (next != sides[i])
            status = change_side(run, review, i, next, has_crossed);
        sets |= run->is_due[i];
        sentry->value = value;
        pfaff__set_guard(g, i, sides[i], slack, trigger->kind != TRIGGER_WARNING);
    }
    return status == PFAFF_OK && sets ? apply_resets(run, review, y) : status;
}

void pfaff__begin_instant(pfaff_integrator *run)
{
    for (size_t i = 0; i < run->system->triggers.count; i++) {
        run->sentries[i].is_spent = false;
        run->sentries[i].overshoot = 0;
    }
}

pfaff_status pfaff__reset_triggers(pfaff_integrator *run, const double *y)
{
    const pfaff_system *s = run->system;
    pfaff_status status = pfaff__evaluate_law(&run->equations, PROGRAM_TRIGGERS, y);
    double *sides = pfaff__setting(&run->equations, VAR_SIDE);
    for (size_t i = 0; i < s->triggers.count; i++) {
        run->guards.now[i] = run->equations.results[PROGRAM_TRIGGERS][i];
        run->sentries[i] = (pfaff__sentry){.fired_at = NAN, .fired = run->sentries[i].fired};
        if (s->triggers.at[i].kind != TRIGGER_WARNING)
            sides[i] = sign_of(run->guards.now[i]);
        else if (run->needs_start)
            sides[i] = 1;
        pfaff__set_guard(&run->guards, i, sides[i], 0, false);
    }
    return status;
}

/* The part of a saved run that decides its next steps, and its figures. */
#include "integrate/keep.h"

static bool may_step_by(const pfaff_integrator *run, pfaff_method used)
{
    switch (run->method) {
    case PFAFF_METHOD_AUTO:
        return used == PFAFF_METHOD_RK8 || used == PFAFF_METHOD_TAYLOR ||
               (used == PFAFF_METHOD_RADAU && run->radau.block);
    case PFAFF_METHOD_TAYLOR:
        return used == PFAFF_METHOD_RK8 || used == PFAFF_METHOD_TAYLOR;
    case PFAFF_METHOD_RATTLE:
        return used == PFAFF_METHOD_RK4 || used == PFAFF_METHOD_RATTLE;
    case PFAFF_METHOD_MOREAU:
        return used == PFAFF_METHOD_RK4;
    default:
        return used == run->method;
    }
}

static void keep_tableau(pfaff__archive *a, pfaff_integrator *run)
{
    const pfaff__tableau *const tableaus[] = {[PFAFF_METHOD_RK8] = &pfaff__rk8,
                                              [PFAFF_METHOD_RK4] = &pfaff__rk4,
                                              [PFAFF_METHOD_RADAU] = &pfaff__radau,
                                              [PFAFF_METHOD_RATTLE] = &pfaff__rattle,
                                              [PFAFF_METHOD_TAYLOR] = &pfaff__taylor};
    pfaff_method last = PFAFF_METHOD_RK8;
    while (tableaus[last] != run->tableau)
        last++;
    PFAFF__KEEP(a, "method", last, PFAFF__WITHIN(0, PFAFF_METHOD_TAYLOR));
    if (may_step_by(run, last))
        run->tableau = tableaus[last];
    else
        pfaff__refuse_field(a, "method");
}

static void keep_control(pfaff__archive *a, pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    pfaff__control *c = &run->control;
    a->group = "control";
    keep_tableau(a, run);
    PFAFF__KEEP_ALL(a, "rate", run->rate, s->ny, PFAFF__ANY);
    PFAFF__KEEP(a, "has_rate", run->has_rate, PFAFF__FLAG);
    PFAFF__KEEP_ALL(a, "peaks", run->peak, s->ny, PFAFF__SIZE);
    PFAFF__KEEP_ALL(a, "noise", run->noise, s->ny, PFAFF__ANY);
    PFAFF__KEEP(a, "next", c->next, PFAFF__WITHIN(0, INFINITY));
    PFAFF__KEEP(a, "longest", c->longest, PFAFF__SIZE);
    PFAFF__KEEP(a, "grid_origin", c->grid_origin, PFAFF__FINITE);
    PFAFF__KEEP(a, "grid_steps", c->grid_steps, PFAFF__COUNTER);
    PFAFF__KEEP_ALL(a, "reach", c->reach, 3, PFAFF__SIZE);
    PFAFF__KEEP(a, "peak_acceleration", c->peak_acceleration, PFAFF__ANY);
    PFAFF__KEEP(a, "elapsed", c->elapsed, PFAFF__SIZE);
    PFAFF__KEEP(a, "is_noisy", c->noisy, PFAFF__FLAG);
    PFAFF__KEEP(a, "noise_expires", c->noise_expires, PFAFF__COUNTER);
    PFAFF__KEEP(a, "noise_step", c->noise_step, PFAFF__ANY);
    PFAFF__KEEP(a, "checkpoint", c->checkpoint, PFAFF__FINITE);
    PFAFF__KEEP(a, "checkpoint_rejected", c->checkpoint_rejected, PFAFF__COUNTER);
    PFAFF__KEEP(a, "doubled_at", c->doubled_at, PFAFF__FINITE);
    PFAFF__KEEP(a, "doubling_took", c->doubling_took, PFAFF__ANY);
    PFAFF__KEEP(a, "slowings", c->slowings, PFAFF__WITHIN(0, 64));
    PFAFF__KEEP(a, "leverage", run->solver.leverage, PFAFF__WITHIN(-1, 1));
    PFAFF__KEEP(a, "coupling", run->solver.coupling, PFAFF__ANY);
    PFAFF__KEEP_ALL(a, "scale", run->solver.scale, s->n + s->m, PFAFF__ANY);
    PFAFF__KEEP(a, "shuns_first_spares", run->shuns_first_spares, PFAFF__FLAG);
}

static void keep_choice(pfaff__archive *a, pfaff_integrator *run)
{
    pfaff__control *c = &run->control;
    a->group = "stiffness";
    PFAFF__KEEP(a, "elapsed", c->stiffness.elapsed, PFAFF__ANY);
    PFAFF__KEEP(a, "explicit_reach", c->stiffness.explicit_reach, PFAFF__ANY);
    PFAFF__KEEP(a, "saved", c->stiffness.saved, PFAFF__ANY);
    PFAFF__KEEP(a, "steps", c->stiffness.steps, PFAFF__COUNTER);
    PFAFF__KEEP(a, "due", c->stiffness.due, PFAFF__COUNTER);
    PFAFF__KEEP(a, "interval", c->stiffness.interval, PFAFF__COUNTER);
    PFAFF__KEEP(a, "patience", c->stiffness.patience, PFAFF__COUNTER);
    PFAFF__KEEP(a, "is_strained", c->stiffness.is_strained, PFAFF__FLAG);
    a->group = "series";
    PFAFF__KEEP(a, "length", c->series.length, PFAFF__WITHIN(0, INFINITY));
    PFAFF__KEEP(a, "advantage", c->series.advantage, PFAFF__SIZE);
    PFAFF__KEEP(a, "usual_advantage", run->series_cost.usual_advantage, PFAFF__SIZE);
    PFAFF__KEEP(a, "contest_due", c->series.contest_due, PFAFF__COUNTER);
    PFAFF__KEEP(a, "resumes", c->series.resumes, PFAFF__COUNTER);
    PFAFF__KEEP(a, "patience", c->series.patience, PFAFF__COUNTER);
}

static void keep_passage(pfaff__archive *a, pfaff_integrator *run)
{
    pfaff__passage *p = &run->passage;
    a->group = "passage";
    PFAFF__KEEP(a, "is_near", p->is_near, PFAFF__FLAG);
    PFAFF__KEEP(a, "is_due", p->is_due, PFAFF__FLAG);
    PFAFF__KEEP(a, "is_falling", p->is_falling, PFAFF__FLAG);
    PFAFF__KEEP(a, "has_peak", p->has_peak, PFAFF__FLAG);
    PFAFF__KEEP(a, "is_wary", p->is_wary, PFAFF__FLAG);
    PFAFF__KEEP(a, "is_undecided", p->is_undecided, PFAFF__FLAG);
    PFAFF__KEEP(a, "time", p->time, PFAFF__ANY);
    PFAFF__KEEP(a, "width", p->width, PFAFF__ANY);
    PFAFF__KEEP(a, "expires", p->expires, PFAFF__ANY);
    PFAFF__KEEP(a, "stride", p->stride, PFAFF__ANY);
    PFAFF__KEEP(a, "found", p->found, PFAFF__ANY);
    PFAFF__KEEP(a, "level", p->level, PFAFF__ANY);
    PFAFF__KEEP(a, "lowest", p->lowest, PFAFF__ANY);
    PFAFF__KEEP(a, "peak", p->peak, PFAFF__ANY);
    PFAFF__KEEP(a, "other_peak", p->other_peak, PFAFF__ANY);
    PFAFF__KEEP(a, "when_chosen", p->when_chosen, PFAFF__ANY);
    PFAFF__KEEP(a, "found_is_fast", p->found_is_fast, PFAFF__FLAG);
    PFAFF__KEEP(a, "is_fast", p->is_fast, PFAFF__FLAG);
    PFAFF__KEEP(a, "misses", p->misses, PFAFF__WITHIN(INT32_MIN, INT32_MAX));
    PFAFF__KEEP_ALL(a, "closure", run->closure, 2 * run->system->m, PFAFF__ANY);
}

static void keep_contacts(pfaff__archive *a, pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    pfaff__equations *e = &run->equations;
    pfaff__gauge *g = run->solver.gauge;
    size_t count = s->contacts.count;
    a->group = "contacts";
    PFAFF__KEEP_EACH(a, "force", g, count, force, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "gap", g, count, gap, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "rest", g, count, rest, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "rounding", g, count, rounding, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "clearance", g, count, clearance, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "pace", g, count, pace, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "depth", g, count, depth, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "rebound", g, count, rebound, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "role", g, count, role, PFAFF__WITHIN(0, ROLE_FIXED));
    PFAFF__KEEP_EACH(a, "is_enabled", g, count, enabled, PFAFF__FLAG);
    PFAFF__KEEP_EACH(a, "has_arrived", g, count, arrived, PFAFF__FLAG);
    PFAFF__KEEP_ALL(a, "average", run->average, s->n + s->m, PFAFF__ANY);
    PFAFF__KEEP_ALL(a, "last_gaps", run->last_gaps, s->tape[PROGRAM_GAPS].outputs, PFAFF__ANY);
    PFAFF__KEEP(a, "near_count", e->near_count,
                PFAFF__WITHIN(run->is_moreau && s->culling.gap_of ? 0 : count, count));
    PFAFF__KEEP_ALL(a, "near", e->near, e->near_count, PFAFF__WITHIN(0, (double)count - 1));
    for (size_t j = 1; j < e->near_count; j++) {
        if (e->near[j] <= e->near[j - 1])
            pfaff__refuse_field(a, "near");
    }
    PFAFF__KEEP_EACH(a, "greatest_grip", run->needs, s->frictions.count, grip, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "needed_coefficient", run->needs, s->frictions.count, coefficient, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "needed_at", run->needs, s->frictions.count, t, PFAFF__ANY);
}

static void keep_guards(pfaff__archive *a, pfaff_integrator *run)
{
    size_t readings = pfaff__reading_count(run->system, true), triggers = run->system->triggers.count;
    a->group = "guards";
    PFAFF__KEEP_ALL(a, "low", run->guards.low, readings, PFAFF__ANY);
    PFAFF__KEEP_ALL(a, "high", run->guards.high, readings, PFAFF__ANY);
    PFAFF__KEEP_ALL(a, "clear", run->guards.clear, readings, PFAFF__ANY);
    PFAFF__KEEP_ALL(a, "blur", run->guards.blur, readings, PFAFF__ANY);
    PFAFF__KEEP_ALL(a, "readings", run->guards.now, readings, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "value", run->sentries, triggers, value, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "overshoot", run->sentries, triggers, overshoot, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "fired_at", run->sentries, triggers, fired_at, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "interval", run->sentries, triggers, interval, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "longest", run->sentries, triggers, longest, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "closing_in", run->sentries, triggers, closing_in, PFAFF__WITHIN(0, UINT8_MAX));
    PFAFF__KEEP_EACH(a, "is_spent", run->sentries, triggers, is_spent, PFAFF__FLAG);
    size_t culprits = triggers + run->system->contacts.count;
    a->group = "pace";
    PFAFF__KEEP(a, "last", run->pace.last, PFAFF__FINITE);
    PFAFF__KEEP(a, "checkpoint", run->pace.checkpoint, PFAFF__FINITE);
    PFAFF__KEEP(a, "since_checkpoint", run->pace.since_checkpoint, PFAFF__COUNTER);
    PFAFF__KEEP(a, "feeble", run->pace.feeble, PFAFF__COUNTER);
    PFAFF__KEEP(a, "bad_spells", run->pace.bad_spells, PFAFF__WITHIN(0, 2));
    PFAFF__KEEP(a, "culprit", run->pace.culprit, PFAFF__WITHIN(0, culprits ? culprits - 1 : 0));
}

static void keep_statistics(pfaff__archive *a, pfaff_integrator *run)
{
    a->group = "statistics";
    PFAFF__KEEP(a, "steps", run->steps, PFAFF__COUNTER);
    PFAFF__KEEP(a, "rejected", run->rejected, PFAFF__COUNTER);
    PFAFF__KEEP(a, "evaluations", run->evaluations, PFAFF__COUNTER);
    PFAFF__KEEP(a, "pivoted", run->pivoted, PFAFF__COUNTER);
    PFAFF__KEEP(a, "unsettled", run->unsettled, PFAFF__COUNTER);
    PFAFF__KEEP(a, "jacobians", run->jacobians, PFAFF__COUNTER);
    PFAFF__KEEP(a, "implicit_steps", run->implicit_steps, PFAFF__COUNTER);
    PFAFF__KEEP(a, "taylor_steps", run->series_steps, PFAFF__COUNTER);
    PFAFF__KEEP(a, "passages", run->passages, PFAFF__COUNTER);
    PFAFF__KEEP(a, "events", run->events.total, PFAFF__COUNTER);
    PFAFF__KEEP(a, "stiff_since", run->stiff_since, PFAFF__ANY);
    PFAFF__KEEP(a, "residual", run->worst_residual, PFAFF__ANY);
    PFAFF__KEEP_ALL(a, "moved", run->assembly_moved, 2, PFAFF__ANY);
}

void pfaff__keep_history(pfaff__archive *a, pfaff_integrator *run)
{
    keep_control(a, run);
    keep_choice(a, run);
    keep_passage(a, run);
    keep_contacts(a, run);
    if (!a->has_other_kinks)
        keep_guards(a, run);
    keep_statistics(a, run);
    if (run->tableau == &pfaff__radau)
        pfaff__keep_radau(a, run);
}

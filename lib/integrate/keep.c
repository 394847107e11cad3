/* The settings and the state of a saved run. A checksum only finds accidents, so all that serves as an index or
 * a count is checked as it is read. */
#include "integrate/keep.h"
#include "base/mark.h"
#include "solve/overdamped.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Tells whether the archive has this number, which is too long for a double. */
static bool keep_mark(pfaff__archive *a, const char *name, uint64_t mark)
{
    char own[17], kept[sizeof own];
    (void)snprintf(own, sizeof own, "%016" PRIx64, mark);
    pfaff__keep_text(a, name, memcpy(kept, own, sizeof own), sizeof kept);
    return strcmp(own, kept) == 0;
}

/* It goes by the form of each function, and not by the order in which their parts were made. */
static uint64_t mark_triggers(pfaff_integrator *run)
{
    const pfaff__tape *tape = &run->system->tape[PROGRAM_TRIGGERS];
    double *marks = run->trigger_work;
    for (size_t i = 0; i < tape->length; i++) {
        pfaff__cell cell = tape->code[i];
        uint64_t sum = 0;
        if (cell.op == OP_VARIABLE)
            sum = (uint64_t)cell.a << 32 | cell.b;
        if (cell.op == OP_NUMBER && fabs(cell.value) < 1e9) /* its last bits depend on libm */
            sum = (uint64_t)llround(cell.value * 0x1p24);
        for (unsigned k = 0; k < pfaff__arity(cell.op); k++)
            sum += (uint64_t)marks[pfaff__operand(cell, k)];
        marks[i] = (double)(pfaff__mix(pfaff__mix(PFAFF__BLANK_MARK, cell.op), sum) >> 11);
    }
    uint64_t mark = pfaff__mix(PFAFF__BLANK_MARK, tape->outputs);
    for (size_t i = tape->outputs - run->system->kinks; i < tape->outputs; i++)
        mark = pfaff__mix(mark, (uint64_t)marks[tape->output[i]]);
    return mark;
}

/* The statements, and what calls can add beside them. */
static uint64_t mark_model(const pfaff_system *s)
{
    const size_t counts[] = {
        s->n,           s->ny, s->m, s->parameters.count, s->inputs.count, s->signals.count, s->dynamics.count,
        s->is_vakonomic};
    uint64_t mark = pfaff__mix(PFAFF__BLANK_MARK, s->fingerprint);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        mark = pfaff__mix(mark, counts[i]);
    for (size_t i = 0; i < s->constraints.count; i++) {
        const pfaff_constraint *c = s->constraints.at[i];
        const size_t traits[] = {c->rows,         c->kind,    (size_t)c->side + 1,
                                 c->has_friction, c->watched, c->condition != PFAFF__NONE};
        mark = pfaff__mix_text(mark, c->name, strlen(c->name));
        for (size_t k = 0; k < sizeof traits / sizeof *traits; k++)
            mark = pfaff__mix(mark, traits[k]);
    }
    return mark;
}

static void keep_identity(pfaff__archive *a, pfaff_integrator *run)
{
    char release[64] = PFAFF_VERSION;
    a->group = "model";
    pfaff__keep_text(a, "release", release, sizeof release);
    if (!keep_mark(a, "fingerprint", mark_model(run->system)))
        a->status = pfaff__fail(
            a->message, PFAFF_E_MODEL,
            "the state was saved from another model: its statements, its constants or its tables differ");
    a->has_other_kinks = !keep_mark(a, "kinks", mark_triggers(run));
}

static void keep_settings(pfaff__archive *a, pfaff_integrator *run)
{
    pfaff_method method = run->method;
    a->group = "settings";
    PFAFF__KEEP(a, "method", method, PFAFF__WITHIN(0, PFAFF_METHOD_TAYLOR));
    PFAFF__KEEP(a, "engine", run->engine, PFAFF__WITHIN(0, PFAFF_ENGINE_REFERENCE));
    PFAFF__KEEP(a, "projects", run->projects, PFAFF__FLAG);
    PFAFF__KEEP(a, "feeds_back", run->feeds_back, PFAFF__FLAG);
    PFAFF__KEEP(a, "tolerance", run->tolerance, PFAFF__WITHIN(1e-16, 0.1));
    PFAFF__KEEP(a, "step", run->step, PFAFF__SIZE);
    PFAFF__KEEP(a, "alpha", run->alpha, PFAFF__SIZE);
    PFAFF__KEEP(a, "beta", run->beta, PFAFF__SIZE);
    uint64_t passes = run->passes < UINT32_MAX ? run->passes : UINT32_MAX;
    PFAFF__KEEP(a, "passes", passes, PFAFF__WITHIN(0, UINT32_MAX));
    if (!pfaff__is_reading(a))
        return;
    run->passes = passes;
    if (pfaff_integrator_set_method(run, method) != PFAFF_OK)
        pfaff__refuse_field(a, "method");
}

static bool is_possible(const pfaff_integrator *run, const pfaff__regime *regime)
{
    const pfaff_system *s = run->system;
    size_t holding = 0, sliding = 0;
    for (size_t k = 0; k < s->m; k++) {
        const pfaff_constraint *c = s->rows.at[k].constraint;
        pfaff_mode mode = regime->mode[k];
        bool is_plain = pfaff__is_two_sided(c) && c->condition == PFAFF__NONE;
        if (c->is_motor ? mode != PFAFF_MODE_OFF
            : is_plain  ? mode != PFAFF_MODE_HOLDING
                        : mode == PFAFF_MODE_SLIDING && (!c->has_friction || c->watched))
            return false;
        holding += mode == PFAFF_MODE_HOLDING;
        sliding += mode == PFAFF_MODE_SLIDING;
    }
    for (const pfaff__contact *c = s->contacts.at; c && c < s->contacts.at + s->contacts.count; c++) {
        if (memcmp(regime->mode + c->first, regime->mode + c->first + 1, c->rows - 1) != 0)
            return false;
    }
    if (regime->rank > regime->holding || regime->holding + regime->sliding > s->room ||
        regime->sliding > s->contact_room)
        return false;
    /* Time-stepping counts only the two-sided rows. */
    return run->is_moreau ? regime->sliding == 0 : holding == regime->holding && sliding == regime->sliding;
}

static void keep_regime(pfaff__archive *a, const pfaff_integrator *run, pfaff__regime *regime)
{
    const pfaff_system *s = run->system;
    PFAFF__KEEP(a, "rank", regime->rank, PFAFF__WITHIN(0, s->n));
    PFAFF__KEEP(a, "holding", regime->holding, PFAFF__WITHIN(0, s->m));
    PFAFF__KEEP(a, "sliding", regime->sliding, PFAFF__WITHIN(0, s->m));
    PFAFF__KEEP_ALL(a, "modes", regime->mode, s->m, PFAFF__WITHIN(0, PFAFF_MODE_SLIDING));
    PFAFF__KEEP_ALL(a, "vanishing", regime->vanishing, s->m, PFAFF__FLAG);
    PFAFF__KEEP_ALL(a, "headings", regime->heading, s->frictions.count ? s->m : 0, PFAFF__ANY);
    PFAFF__KEEP_ALL(a, "onsets", regime->onset, s->contacts.count, PFAFF__ANY);
    if (pfaff__is_reading(a) && !is_possible(run, regime))
        pfaff__refuse_field(a, "modes");
}

static void keep_point(pfaff__archive *a, const pfaff_system *s, double *setting, double *y)
{
    const uint32_t *at = s->layout.offset;
    PFAFF__KEEP(a, "t", setting[0], PFAFF__FINITE);
    PFAFF__KEEP_ALL(a, "y", y, s->ny, PFAFF__FINITE);
    PFAFF__KEEP_ALL(a, "parameters", setting + at[VAR_PARAMETER], s->parameters.count, PFAFF__FINITE);
    PFAFF__KEEP_ALL(a, "inputs", setting + at[VAR_INPUT], s->inputs.count, PFAFF__FINITE);
    PFAFF__KEEP_ALL(a, "signals", setting + at[VAR_SIGNAL], s->signals.count, PFAFF__ANY);
    PFAFF__KEEP_ALL(a, "solution", setting + at[VAR_ACCELERATION], s->n + s->m, PFAFF__ANY);
    PFAFF__KEEP_ALL(a, "gains", setting + at[VAR_CONTROL], CONTROL_STEP + 1, PFAFF__ANY);
    PFAFF__KEEP_ALL(a, "free_kinks", setting + at[VAR_CONTROL] + CONTROL_FREE_SOLUTION, 2, PFAFF__FLAG);
    PFAFF__KEEP_ALL(a, "spares", setting + at[VAR_CONTROL] + CONTROLS, s->m, PFAFF__FLAG);
    if (!a->has_other_kinks)
        PFAFF__KEEP_ALL(a, "sides", setting + at[VAR_SIDE], s->triggers.count, PFAFF__WITHIN(-1, 1));
}

/* Gives the run the parameters and inputs that are in the setting, as the host would. Those that come out right
 * by themselves are let be, so that they still follow what they are defined from. */
static void take_values(pfaff__archive *a, pfaff_integrator *run, bool holds_all)
{
    enum { MOST_ROUNDS = 64 };
    const pfaff_system *s = run->system;
    pfaff__equations *e = &run->equations;
    size_t count = s->parameters.count + s->inputs.count;
    double *given = e->given + s->layout.offset[VAR_PARAMETER], *found = e->results[PROGRAM_SETTLE];
    const double *kept = memcpy(run->trigger_work, e->setting, s->setting_length * sizeof *kept),
                 *wanted = kept + s->layout.offset[VAR_PARAMETER];
    for (size_t round = 0, i = 0; i < count; round++) {
        pfaff__equations_settle(e);
        while (i < count &&
               (found[i] == wanted[i] || (!holds_all && i >= s->parameters.count &&
                                          pfaff__is_replayed(run, i - s->parameters.count, run->t))))
            i++;
        for (size_t last = holds_all || round >= MOST_ROUNDS ? count : i + 1; i < last && i < count; i++)
            given[i] = wanted[i];
    }
    if (pfaff__settle(run) != PFAFF_OK)
        pfaff__refuse_field(a, "parameters");
    memcpy(e->setting, kept, s->setting_length * sizeof *kept);
}

static void keep_origin(pfaff__archive *a, pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    pfaff__origin origin = {run->equations.setting, run->probe, run->solver.regime, false};
    origin = run->code ? run->code->origin : origin;
    a->group = "origin";
    keep_point(a, s, origin.setting, origin.y);
    keep_regime(a, run, &origin.regime);
    PFAFF__KEEP(a, "is_skewed", origin.is_skewed, PFAFF__FLAG);
    if (!pfaff__is_reading(a))
        return;
    run->solver.regime = origin.regime;
    if (s->drag)
        run->solver.overdamped->is_skewed = origin.is_skewed;
    take_values(a, run, true);
    if (a->has_other_kinks)
        pfaff__free_kinks(run, true);
    if (a->status == PFAFF_OK)
        a->status = pfaff__generate(run, origin.y);
}

void pfaff__keep_setup(pfaff__archive *a, pfaff_integrator *run)
{
    keep_identity(a, run);
    keep_settings(a, run);
    keep_origin(a, run);
    pfaff__keep_logs(a, run);
}

/* Events that wait for a step need the state before them. */
static void keep_past(pfaff__archive *a, pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    pfaff__past *past = &run->past;
    a->group = "before";
    PFAFF__KEEP(a, "t", past->t, PFAFF__FINITE);
    PFAFF__KEEP_ALL(a, "y", past->y, s->ny, PFAFF__FINITE);
    PFAFF__KEEP_ALL(a, "inputs", past->inputs, s->inputs.count, PFAFF__FINITE);
    PFAFF__KEEP_ALL(a, "average", past->average, s->n + s->m, PFAFF__ANY);
    if (!a->has_other_kinks)
        PFAFF__KEEP_ALL(a, "sides", past->sides, s->triggers.count, PFAFF__WITHIN(-1, 1));
    keep_regime(a, run, &past->regime);
}

static void keep_events(pfaff__archive *a, pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    pfaff__events *events = &run->events;
    a->group = "events";
    PFAFF__KEEP(a, "are_pending", events->is_pending, PFAFF__FLAG);
    if (!events->is_pending)
        return;
    PFAFF__KEEP_ALL(a, "happened", events->happened, s->m, PFAFF__WITHIN(0, (2 << PFAFF_EVENT_SOFTENED) - 1));
    PFAFF__KEEP_ALL(a, "impulses", events->impulses, s->m, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "fired", run->sentries, s->triggers.count - s->kinks, fired,
                     PFAFF__WITHIN(0, FIRED_BY_JUMP));
    events->is_marked = true;
    keep_past(a, run);
}

/* The past's code is found as the present's is. */
static void adopt(pfaff_integrator *run)
{
    if (!run->events.is_pending)
        pfaff__remember(run);
    pfaff__swap_regimes(run);
    pfaff__adopt_regime(run);
    pfaff__swap_regimes(run);
    pfaff__adopt_regime(run);
}

void pfaff__keep_state(pfaff__archive *a, pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    pfaff__equations *e = &run->equations;
    double *given = e->given + s->layout.offset[VAR_PARAMETER];
    a->group = "now";
    e->setting[0] = run->t;
    keep_point(a, s, e->setting, run->y);
    run->t = e->setting[0];
    keep_regime(a, run, &run->solver.regime);
    PFAFF__KEEP_ALL(a, "given", given, s->parameters.count + s->inputs.count, PFAFF__ANY);
    PFAFF__KEEP(a, "has_moved", run->moved, PFAFF__FLAG);
    if (pfaff__is_reading(a))
        take_values(a, run, false);
    keep_events(a, run);
    pfaff__keep_history(a, run);
    if (!pfaff__is_reading(a))
        return;
    memcpy(run->good_parameters, given, s->parameters.count * sizeof *given);
    adopt(run);
    run->view = NULL;
    run->started = true;
    run->needs_start = false;
}

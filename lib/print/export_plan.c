/* What exported code computes, as graphs. It has one order of pivots and one set of modes, and its kinks follow
 * their functions, since a fixed step cannot stop for them. */
#include "print/export.h"
#include "solve/contact.h"
#include "solve/fuse.h"
#include <float.h>

#define REFUSAL "the model cannot be exported: "

void pfaff__refuse_callbacks(pfaff__export *e)
{
    const pfaff_system *s = e->system;
    if (s->signals.count)
        pfaff__throw(&e->job, PFAFF_E_MODEL, REFUSAL "signal '%s' comes from a callback; make it an input",
                     s->signals.at[0].name);
    for (size_t i = 0; i < s->constraints.count; i++) {
        if (pfaff__from_callbacks(s->constraints.at[i]))
            pfaff__throw(&e->job, PFAFF_E_MODEL, REFUSAL "constraint '%s' comes from callbacks",
                         s->constraints.at[i]->name);
    }
    if (s->has_callbacks)
        pfaff__throw(&e->job, PFAFF_E_MODEL, REFUSAL "its masses or forces come from callbacks");
}

static void refuse_modes(pfaff__export *e)
{
    const pfaff_system *s = e->system;
    if (pfaff__is_blurred(&e->run->passage, e->run->t) || e->run->passage.is_undecided)
        pfaff__throw(
            &e->job, PFAFF_E_SINGULAR,
            REFUSAL "at t = %s it is at a singular position, where no pivots can be chosen; start it elsewhere",
            pfaff__show(e->run->t).text);
    if (s->servos.count)
        pfaff__throw(&e->job, PFAFF_E_MODEL, REFUSAL "the motor for '%s' acts elsewhere than it prescribes",
                     s->rows.at[s->servos.at[0].prescribed].constraint->name);
    for (size_t i = 0; i < s->contacts.count; i++) {
        const pfaff__contact *c = &s->contacts.at[i];
        if (pfaff__mode_of(&e->run->solver, c) == PFAFF_MODE_SLIDING)
            pfaff__throw_at(&e->job, PFAFF_E_MODEL, c->constraint->place,
                            REFUSAL "'%s' slides at t = %s, and exported friction can only hold", c->name,
                            pfaff__show(e->run->t).text);
    }
}

/* Marks the variables of one kind that some nodes depend on. */
static void mark_used(pfaff__export *e, pfaff__kind kind, const pfaff__node *roots, size_t count, bool *is_used)
{
    pfaff__nodes *order = &e->graph.order;
    pfaff__walk(&e->graph, roots, count, USES(kind), NULL, order);
    for (size_t i = 0; i < order->count; i++) {
        pfaff__cell cell = pfaff__cell_of(&e->graph, order->at[i]);
        if (cell.op == OP_VARIABLE)
            is_used[cell.b] = true;
    }
}

static void give(pfaff__export *e, pfaff__export_routine routine, const pfaff__node *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        PFAFF__PUSH(&e->heap, e->routine[routine], nodes[i]);
}

static noreturn void refuse_spares(pfaff__export *e, const char *reason)
{
    pfaff__solver *solver = &e->run->solver;
    pfaff__group_rows(solver, solver->regime.rank, 1e-7);
    e->run->trouble.text[0] = 0;
    pfaff__append_group(solver, 0);
    pfaff__throw(&e->job, PFAFF_E_MODEL, REFUSAL "the rows of %s are redundant, and %s", e->run->trouble.text,
                 reason);
}

/* The largest gap or slip among the spare rows, as a change of the positions or the velocities. */
static pfaff__node misfit(pfaff__export *e, const pfaff__fusion *fusion, size_t level)
{
    const pfaff_system *s = e->system;
    const pfaff__regime *regime = &e->run->solver.regime;
    const uint32_t *first = s->jacobian.first.at;
    const double *jacobian = e->run->equations.jacobian, usual = pfaff__largest(jacobian, first[s->m]);
    pfaff__graph *g = &e->graph;
    pfaff__node worst = PFAFF__ZERO;
    for (size_t k = 0; k < s->m; k++) {
        if (fusion->used[k] == regime->mode[k])
            continue;
        double slope =
            regime->vanishing[k] ? usual : pfaff__largest(jacobian + first[k], first[k + 1] - first[k]);
        pfaff__node error = s->results[PROGRAM_ROWS].at[first[s->m] + (1 + level) * s->m + k];
        error = pfaff__scale(g, slope > 0 ? 1 / slope : 1, pfaff__call(g, OP_ABS, error));
        worst = pfaff__make(g, OP_MAX, worst, error, 0);
    }
    return worst;
}

static void take_out(pfaff__graph *g, const pfaff__node *stress, pfaff__node *values, size_t m)
{
    pfaff__node share = pfaff__div(g, pfaff__dot(g, stress, values, m), pfaff__dot(g, stress, stress, m));
    for (size_t k = 0; k < m; k++)
        values[k] = pfaff__sub(g, values[k], pfaff__mul(g, share, stress[k]));
}

/* The least multipliers have no part along any self-stress: Gram and Schmidt's method, in its modified form. */
static void plan_sharing(pfaff__export *e, const pfaff__fusion *fusion)
{
    enum { LONGEST = 1000000 };
    pfaff__graph *g = &e->graph;
    const uint8_t *mode = e->run->solver.regime.mode;
    pfaff__nodes stresses = pfaff__fuse_stand_ins(g, e->system, mode, fusion);
    size_t m = e->system->m, spares = stresses.count / m, done = 0;
    if (stresses.count == 0 || spares * stresses.count > LONGEST)
        refuse_spares(e, "too many to share their load in straight code");
    pfaff__node *multipliers = PFAFF__NEW(&e->heap, pfaff__node, m);
    for (size_t k = 0; k < m; k++)
        multipliers[k] = pfaff__variable(g, VAR_MULTIPLIER, k);
    for (size_t k = 0; k < m; k++) {
        if (fusion->used[k] == mode[k])
            continue;
        pfaff__node *stress = stresses.at + done * m;
        stress[k] = pfaff__number(g, -1);
        for (size_t j = 0; j < done; j++)
            take_out(g, stresses.at + j * m, stress, m);
        take_out(g, stress, multipliers, m);
        done++;
    }
    const pfaff__node head[] = {fusion->factors.margin, misfit(e, fusion, 0), misfit(e, fusion, 1)};
    give(e, ROUTINE_SHARING, head, 3);
    give(e, ROUTINE_SHARING, multipliers, m);
}

static void plan_motion(pfaff__export *e)
{
    const pfaff_system *s = e->system;
    pfaff_integrator *run = e->run;
    const pfaff__regime *regime = &run->solver.regime;
    const double *spares = NULL;
    if (regime->rank < regime->holding) {
        pfaff__flag_spares(run, run->y);
        spares = pfaff__setting(&run->equations, VAR_CONTROL) + CONTROLS;
    }
    pfaff__fusion fusion = {0};
    const char *obstacle = pfaff__fuse(&e->graph, &run->solver, regime->mode, spares, run->y, false, &fusion);
    if (obstacle && fusion.has_spares && !fusion.used)
        refuse_spares(e, "contacts, events or rates depend on how they share their load");
    if (obstacle)
        pfaff__throw(&e->job, PFAFF_E_MODEL, REFUSAL "it has no generated solver (%s)", obstacle);
    give(e, ROUTINE_MOTION, fusion.motion + s->ny, 1);
    give(e, ROUTINE_MOTION, fusion.motion, s->ny);
    give(e, ROUTINE_MOTION, fusion.motion + s->ny + 1, s->m);
    if (fusion.rank) {
        give(e, ROUTINE_CORRECTION, fusion.correction + 2 * s->n, 1);
        give(e, ROUTINE_CORRECTION, fusion.correction, 2 * s->n);
    }
    e->has_spares = fusion.has_spares;
    if (e->has_spares)
        plan_sharing(e, &fusion);
}

static void add_guard(pfaff__export *e, pfaff__export_guard guard, pfaff__node reading)
{
    PFAFF__PUSH(&e->heap, e->guards, guard);
    give(e, ROUTINE_READINGS, &reading, 1);
}

/* As in the run itself, a reading that starts at zero may stray below it by its rounding. */
static pfaff__node with_slack(pfaff__export *e, pfaff__node reading, size_t index)
{
    double low = e->run->guards.low[index];
    return pfaff__add(&e->graph, reading, pfaff__number(&e->graph, low < 0 && isfinite(low) ? -low : DBL_MIN));
}

static void guard_trigger(pfaff__export *e, size_t i, pfaff__node reading)
{
    const pfaff__trigger *trigger = &e->system->triggers.at[i];
    double side = pfaff__setting(&e->run->equations, VAR_SIDE)[i];
    pfaff__export_guard guard = {trigger->name, "crosses zero", PASSING_TOLD, trigger->direction,
                                 (side > 0) - (side < 0)};
    if (trigger->kind == TRIGGER_WARNING) {
        guard.meaning = "would let go";
        guard.direction = -1;
        guard.side = 1;
        reading = with_slack(e, reading, i);
    } else if (trigger->kind == TRIGGER_KINK) {
        if (trigger->place.source)
            guard.name = pfaff__print(&e->heap, "switch in line %zu", pfaff__line_of(trigger->place));
        guard.meaning = "may jolt a contact";
        guard.passing = PASSING_ENDS;
    } else if (trigger->resets) {
        guard.meaning = "would set a value";
        guard.passing = PASSING_ENDS;
    } else if (trigger->stops) {
        guard.meaning = "stops the run";
        guard.passing = PASSING_STOPS;
    }
    add_guard(e, guard, reading);
}

static void guard_contact(pfaff__export *e, size_t i, pfaff__node reading)
{
    const pfaff_system *s = e->system;
    const pfaff__contact *c = &s->contacts.at[i];
    bool holds = pfaff__mode_of(&e->run->solver, c) == PFAFF_MODE_HOLDING,
         is_on = e->run->solver.gauge[i].enabled;
    pfaff__export_guard guard = {.name = c->name, .passing = PASSING_OF_MODE};
    if (is_on && c->law != LAW_CLUTCH) {
        guard.meaning = c->law == LAW_ONE_SIDED ? (holds ? "would let go" : "would close")
                                                : (holds ? "would slip" : "would begin to act");
        add_guard(e, guard, with_slack(e, reading, s->triggers.count + i));
    }
    if (c->constraint->condition != PFAFF__NONE) {
        pfaff__node above =
            pfaff__sub(&e->graph, s->results[PROGRAM_SWITCHES].at[i], pfaff__number(&e->graph, 0.5));
        guard.meaning = is_on ? "would be switched off" : "would be switched on";
        add_guard(e, guard, pfaff__scale(&e->graph, is_on ? 1 : -1, above));
    }
}

/* A kink in a row can make the velocities jump. Projection gives that impulse, but would never let a contact
 * go.
 */
static const bool *find_jolts(pfaff__export *e)
{
    const pfaff_system *s = e->system;
    const uint32_t *first = s->jacobian.first.at;
    const pfaff__node *rows = s->results[PROGRAM_ROWS].at;
    const uint8_t *mode = e->run->solver.regime.mode;
    bool *jolts = PFAFF__NEW(&e->heap, bool, s->triggers.count), may_let_go = false;
    for (size_t i = 0; i < s->contacts.count; i++)
        may_let_go |=
            s->contacts.at[i].law != LAW_CLUTCH && mode[s->contacts.at[i].first] == PFAFF_MODE_HOLDING;
    for (size_t k = 0; k < s->m && may_let_go; k++) {
        if (mode[k] == PFAFF_MODE_HOLDING)
            mark_used(e, VAR_SIDE, rows + first[s->m] + 2 * s->m + k, 1, jolts);
    }
    return jolts;
}

static void plan_guards(pfaff__export *e)
{
    const pfaff_system *s = e->system;
    pfaff__node *readings = PFAFF__NEW(&e->heap, pfaff__node, pfaff__reading_count(s, false));
    pfaff__reading_nodes(&e->graph, s, e->run->solver.regime.mode, readings);
    const bool *jolts = find_jolts(e);
    for (size_t i = 0; i < s->triggers.count; i++) {
        if (s->triggers.at[i].kind != TRIGGER_KINK || jolts[i])
            guard_trigger(e, i, readings[i]);
    }
    for (size_t i = 0; i < s->contacts.count; i++)
        guard_contact(e, i, readings[s->triggers.count + i]);
}

static void free_kinks(pfaff__export *e)
{
    pfaff__node *controls = PFAFF__NEW(&e->heap, pfaff__node, CONTROLS + e->system->m);
    pfaff__node *sides = PFAFF__NEW(&e->heap, pfaff__node, e->system->triggers.count);
    controls[CONTROL_FREE_SOLUTION] = controls[CONTROL_FREE_STATE] = PFAFF__ONE;
    pfaff__replacement freed = {&e->graph, {[VAR_CONTROL] = controls, [VAR_SIDE] = sides}};
    for (unsigned r = 0; r < ROUTINES; r++)
        pfaff__replace(&freed, e->routine[r].at, e->routine[r].count);
}

static void find_felt(pfaff__export *e)
{
    const pfaff__entities *parameters = &e->system->parameters;
    e->is_felt = PFAFF__NEW(&e->heap, bool, parameters->count);
    for (unsigned r = ROUTINE_MOTION; r < ROUTINES; r++)
        mark_used(e, VAR_PARAMETER, e->routine[r].at, e->routine[r].count, e->is_felt);
    for (size_t i = parameters->count; i-- > 0;) {
        if (e->is_felt[i])
            mark_used(e, VAR_PARAMETER, &parameters->at[i].value, 1, e->is_felt);
    }
}

/* Positions that all start at zero are still only as sharp as the lengths in their rows. */
static void measure(pfaff__export *e)
{
    pfaff_integrator *run = e->run;
    bool has_drifted = !run->projects;
    run->projects = true;
    run->equations.setting[0] = run->t;
    pfaff_status status = has_drifted ? pfaff__project(run, run->t, run->y) : PFAFF_OK;
    if (status == PFAFF_OK)
        status = pfaff__evaluate_with_rounding(&run->solver, run->y, NULL);
    if (status != PFAFF_OK)
        pfaff__throw(&e->job, status, "%s", run->trouble.text);
    e->size[0] = pfaff__larger(pfaff__position_blur(&run->solver) / DBL_EPSILON, run->control.reach[0]);
    e->size[1] = run->control.reach[1];
}

void pfaff__plan_export(pfaff__export *e)
{
    const pfaff_system *s = e->system;
    refuse_modes(e);
    measure(e);
    pfaff__graph_copy(&e->graph, &e->heap, &s->graph);
    give(e, ROUTINE_SETTLE, s->results[PROGRAM_SETTLE].at, s->parameters.count);
    give(e, ROUTINE_DEMANDS, s->results[PROGRAM_START].at + s->ny + 1, s->requirements.count);
    give(e, ROUTINE_OUTPUTS, s->results[PROGRAM_OUTPUTS].at, s->outputs.count + 1);
    plan_motion(e);
    plan_guards(e);
    free_kinks(e);
    find_felt(e);
}

/* From the model's start, or from what the host has set, to a state that the run can go on from. */
#include "integrate/integrator.h"
#include <string.h>

static pfaff_status write_start(pfaff_integrator *run, double *y)
{
    const pfaff_system *s = run->system;
    const double *written = run->equations.results[PROGRAM_START];
    memset(y, 0, s->ny * sizeof *y);
    for (int pass = 0; pass < 3; pass++) { /* a guess may use a state, and a state the coordinates */
        pfaff__evaluate(&run->equations, PROGRAM_START, y);
        memcpy(y, written, s->ny * sizeof *y);
    }
    size_t bad = pfaff__first_nonfinite(y, s->ny);
    if (bad < s->ny)
        return pfaff__fail(&run->trouble, PFAFF_E_NONFINITE, "the start of %s is not finite at t = 0",
                           pfaff__name_in_y(s, bad));
    pfaff__tell(run, (pfaff__moment){.kind = MOMENT_WRITTEN, .y = y});
    return pfaff__check_callbacks(&run->equations, y);
}

/* Of the one-sided rows that are broken by more than the run itself may leave, the one that is furthest. */
static const pfaff__contact *most_broken(const pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    const pfaff__equations *e = &run->equations;
    const pfaff__contact *found = NULL;
    double furthest = -1;
    for (size_t i = 0; i < s->contacts.count; i++) {
        const pfaff__contact *c = &s->contacts.at[i];
        if (c->law != LAW_ONE_SIDED || run->levels[c->first] || !run->solver.gauge[i].enabled)
            continue;
        double depth = -c->side * (c->has_gap ? e->gap : e->slip)[c->first], slope = 0;
        double allowed =
            PFAFF__SATISFIED * pfaff__gap_rounding(&run->solver, c->first + (c->has_gap ? 0 : s->m));
        for (size_t k = s->jacobian.first.at[c->first]; k < s->jacobian.first.at[c->first + 1]; k++) {
            slope += fabs(e->jacobian[k]);
            allowed += run->tolerance * fabs(e->jacobian[k]) *
                       run->peak[s->jacobian.column.at[k] + (c->has_gap ? 0 : s->n)];
        }
        if (depth > allowed && !(depth <= furthest * slope)) {
            furthest = depth / slope;
            found = c;
        }
    }
    return found;
}

/* One-sided rows join in only if they would be broken. Time-stepping leaves them broken as a matter of course.
 */
static pfaff_status assemble(pfaff_integrator *run, pfaff__assembly *assembly, double *y)
{
    const pfaff_system *s = run->system;
    const double *guess = memcpy(run->samples, y, s->ny * sizeof *y);
    pfaff_status status = pfaff__open_contacts(&run->solver, y);
    size_t rows = 0;
    bool was_moving = run->is_moving;
    run->is_moving = true;
    assembly->levels = run->levels;
    assembly->host = &run->host;
    for (size_t k = 0; k < s->m; k++) {
        run->levels[k] =
            run->solver.regime.mode[k] == PFAFF_MODE_HOLDING ? PFAFF__POSITIONS | PFAFF__VELOCITIES : 0;
        rows += run->levels[k] != 0;
    }
    while (status == PFAFF_OK && (status = pfaff__assemble(&run->solver, assembly, y)) == PFAFF_OK) {
        if (s->contacts.count == 0 || (run->is_moreau && !assembly->is_start))
            break;
        status = pfaff__evaluate_with_rounding(&run->solver, y, assembly->held);
        const pfaff__contact *broken = status == PFAFF_OK ? most_broken(run) : NULL;
        if (!broken)
            break;
        if (++rows > s->room) {
            status =
                pfaff__blame(&run->equations, PFAFF_E_ASSEMBLY, broken->constraint,
                             "is one of too many that are broken at t = %s", pfaff__when(&run->equations).text);
            break;
        }
        run->levels[broken->first] = broken->has_gap ? PFAFF__POSITIONS : PFAFF__VELOCITIES;
        memcpy(y, guess, s->ny * sizeof *y);
    }
    run->is_moving = was_moving;
    if (status == PFAFF_OK)
        pfaff__tell(run,
                    (pfaff__moment){.kind = MOMENT_ASSEMBLED, .y = y, .guess = guess, .assembly = assembly});
    return status;
}

/* States that begin at a function of the coordinates follow them to where they are assembled. */
static pfaff_status assemble_start(pfaff_integrator *run, double *y, double moved[2])
{
    const pfaff_system *s = run->system;
    pfaff__assembly assembly = {.held = s->held, .is_start = true};
    const double *written = memcpy(run->fast_right, y, s->ny * sizeof *y);
    pfaff_status status = assemble(run, &assembly, y);
    for (size_t kept = 2;
         kept-- > 0 && status == PFAFF_E_ASSEMBLY && s->start_yields;) { /* the velocities first */
        for (size_t i = 0; i < s->ny; i++)
            run->held[i] = s->held[i] && i < kept * s->n;
        assembly.held = run->held;
        status = assemble(run, &assembly, memcpy(y, written, s->ny * sizeof *y));
    }
    memcpy(moved, assembly.moved, sizeof assembly.moved);
    for (int pass = 0; status == PFAFF_OK && s->states_follow_coordinates; pass++) {
        pfaff__evaluate(&run->equations, PROGRAM_START, y);
        const double *states = run->equations.results[PROGRAM_START] + 2 * s->n;
        size_t i = 0;
        while (i < s->states.count && fabs(states[i] - y[2 * s->n + i]) <= 1e-14 * fabs(states[i]))
            i++;
        if (i == s->states.count)
            break;
        if (pass == 50)
            return pfaff__fail(&run->trouble, PFAFF_E_ASSEMBLY,
                               "the start of '%s' and the coordinates that it moves do not settle",
                               s->states.at[i].name);
        memcpy(y + 2 * s->n, states, s->states.count * sizeof *y);
        status = assemble(run, &assembly, y);
    }
    return status;
}

static pfaff_status assemble_edits(pfaff_integrator *run, double *y, double moved[2])
{
    for (size_t i = 0; i < run->system->ny; i++) {
        y[i] = run->edit[i] == EDIT_NONE ? y[i] : run->edited[i];
        run->held[i] = run->edit[i] == EDIT_HELD;
    }
    pfaff__assembly assembly = {.held = run->held};
    pfaff_status status = assemble(run, &assembly, y);
    memcpy(moved, assembly.moved, sizeof assembly.moved);
    return status;
}

static pfaff_status find_state(pfaff_integrator *run, double t, double *y, double moved[2])
{
    pfaff_status status = PFAFF_OK;
    if (run->needs_start) {
        run->equations.setting[0] = 0;
        status = pfaff__settle(run);
        pfaff__replay(run, 0);
        if (status == PFAFF_OK)
            status = write_start(run, y);
        if (status == PFAFF_OK)
            status = assemble_start(run, y, moved);
        if (status == PFAFF_E_ASSEMBLY && run->has_edits)
            status = PFAFF_OK; /* the host may be supplying what the model lacks */
    } else {
        memcpy(y, run->y, run->system->ny * sizeof *y);
    }
    run->equations.setting[0] = t;
    pfaff__replay(run, t);
    if (status == PFAFF_OK && (run->has_edits || !run->needs_start))
        status = assemble_edits(run, y, moved);
    return status == PFAFF_OK ? pfaff__check_requirements(&run->equations, y) : status;
}

/* The reference solver has the last word on whether a state is sound. */
static pfaff_status approve(pfaff_integrator *run, double t, double *y, bool may_generate)
{
    double *gains = pfaff__setting(&run->equations, VAR_CONTROL);
    gains[CONTROL_DAMPING] = gains[CONTROL_STIFFNESS] = 0;
    const double *assembled = run->samples;
    pfaff_status status =
        run->system->drag ? pfaff__balance_start(run, y) : pfaff__decide_rank(&run->solver, y);
    if (status == PFAFF_OK)
        status = run->is_moreau ? pfaff__begin_moreau(run, t, y, run->probe_rate)
                                : pfaff__enter_regime(run, t, y, run->probe_rate);
    if (status == PFAFF_OK && run->system->drag)
        status = pfaff__check_held_velocities(run, assembled, y);
    if (status == PFAFF_OK && !run->is_moreau && run->solver.regime.rank < run->solver.regime.holding)
        pfaff__choose_spares(run, y, true);
    if (status != PFAFF_OK || (run->code && (!may_generate || run->is_moreau || run->solver.regime.sliding)))
        return status;
    return pfaff__move_fast(run, y) ? PFAFF_OK : pfaff__generate(run, y);
}

/* What a new start must not take over from the run before it. */
static void forget(pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    run->shuns_first_spares = false;
    memset(run->peak, 0, s->ny * sizeof *run->peak);
    memset(run->control.reach, 0, sizeof run->control.reach);
    memset(run->average, 0, (s->n + s->m) * sizeof *run->average);
    memset(pfaff__setting(&run->equations, VAR_ACCELERATION), 0, (s->n + s->m) * sizeof(double));
}

static void begin_anew(pfaff_integrator *run)
{
    run->control = (pfaff__control){.checkpoint = run->t, .doubled_at = run->t};
    run->pace = (pfaff__pace){.last = run->t, .checkpoint = run->t};
    memset(run->needs, 0, run->system->frictions.count * sizeof *run->needs);
    run->steps = run->rejected = run->evaluations = run->pivoted = run->unsettled = 0;
    run->events.total = run->events.before_call = 0;
    run->jacobians = run->implicit_steps = run->series_steps = run->passages = 0;
    run->stiff_since = NAN;
    memset(run->noise, 0, run->system->ny * sizeof *run->noise);
    run->tableau = pfaff__tableau_of(run->method);
    run->worst_residual = 0;
    run->moved = false;
}

static void restore_parameters(pfaff_integrator *run)
{
    pfaff__message reason = run->trouble;
    memcpy(run->equations.given + run->system->layout.offset[VAR_PARAMETER], run->good_parameters,
           run->system->parameters.count * sizeof(double));
    pfaff__settle(run);
    run->equations.setting[0] = run->t;
    pfaff__recall(run);
    pfaff__note_peaks(run);
    run->trouble = reason;
}

static pfaff_status prepare(pfaff_integrator *run, bool may_generate)
{
    const pfaff_system *s = run->system;
    double *y = run->probe, moved[2] = {0};
    double t = !isnan(run->edited_time) ? run->edited_time : run->needs_start ? 0 : run->t;
    run->view = NULL;
    run->has_step = run->has_rate = false;
    if (run->needs_start || !run->events.is_pending)
        pfaff__clear_events(run);
    pfaff__remember(run);
    if (run->needs_start)
        forget(run);
    pfaff__free_kinks(run, true);
    pfaff__passage passage = run->passage;
    run->passage = (pfaff__passage){0};
    memset(run->closure, 0, 2 * s->m * sizeof *run->closure);
    pfaff_status status = find_state(run, t, y, moved);
    const double *assembled = memcpy(run->samples, y, s->ny * sizeof *y);
    if (status == PFAFF_OK)
        status = approve(run, t, y, may_generate);
    pfaff__free_kinks(run, run->is_moreau);
    if (status == PFAFF_OK) {
        run->t = t;
        pfaff__remember(run); /* impacts that were due at once have the state as assembled before them */
        memcpy(run->past.y, assembled, s->ny * sizeof *y);
        memcpy(run->y, y, s->ny * sizeof *y);
        memcpy(run->rate, run->probe_rate, s->ny * sizeof *y);
        memcpy(run->assembly_moved, moved, sizeof moved);
        memcpy(run->good_parameters, run->equations.given + s->layout.offset[VAR_PARAMETER],
               s->parameters.count * sizeof(double));
        if (run->needs_start)
            begin_anew(run);
        pfaff__note_peaks(run);
        run->control.noise_expires = 0;
        run->moved = run->moved || run->has_edits;
        run->control.newton = (pfaff__newton){0};
        run->started = run->has_rate = true;
        if (pfaff__leave_singular_start(run)) {
            run->has_rate = false;
            if (may_generate)
                pfaff__generate(run, run->probe); /* if that fails, the general solver serves */
        }
        pfaff__tell(run, (pfaff__moment){.kind = run->needs_start ? MOMENT_START : MOMENT_EDIT});
    } else if (run->started) {
        restore_parameters(run);
        run->passage = passage;
        pfaff__tell(run, (pfaff__moment){.kind = MOMENT_REFUSAL});
    }
    memset(run->edit, EDIT_NONE, s->ny * sizeof *run->edit);
    run->edited_time = NAN;
    run->has_edits = run->needs_assembly = false;
    run->needs_review = run->needs_review && status != PFAFF_OK;
    run->needs_start = !run->started;
    return status == PFAFF_OK && run->watches_friction ? pfaff__watch_friction(run, run->t) : status;
}

pfaff_status pfaff__prepare(pfaff_integrator *run)
{
    return prepare(run, false);
}

pfaff_status pfaff__place_only(pfaff_integrator *run)
{
    double t = !isnan(run->edited_time) ? run->edited_time : run->needs_start ? 0 : run->t;
    if (run->needs_start)
        forget(run);
    pfaff__free_kinks(run, true);
    pfaff_status status = find_state(run, t, run->probe, run->assembly_moved);
    memcpy(run->y, run->probe, run->system->ny * sizeof *run->y);
    run->t = t;
    return status;
}

pfaff_status pfaff_integrator_start(pfaff_integrator *run)
{
    if (!run || run->is_moving)
        return pfaff__refuse_run(run);
    run->needs_start = true;
    return pfaff__outcome(run, prepare(run, true));
}

double pfaff_integrator_end_time(pfaff_integrator *run)
{
    if (!run || pfaff__settle(run) != PFAFF_OK)
        return NAN;
    pfaff__evaluate(&run->equations, PROGRAM_START, run->y);
    return run->equations.results[PROGRAM_START][run->system->ny];
}

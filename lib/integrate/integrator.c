/* The life of an integrator, and its settings. */
#include "integrate/integrator.h"
#include "solve/overdamped.h"
#include "system/drag.h"
#include <string.h>

static void carve_events(pfaff_integrator *run, pfaff__carver *state, pfaff__carver *scratch)
{
    const pfaff_system *s = run->system;
    size_t readings = pfaff__reading_count(s, true), triggers = s->triggers.count;
    pfaff__guards *g = &run->guards;
    g->low = pfaff__carve_doubles(state, 4 * readings);
    g->high = g->low ? g->low + readings : NULL;
    g->clear = g->low ? g->high + readings : NULL;
    g->blur = g->low ? g->clear + readings : NULL;
    g->now = pfaff__carve_doubles(state, readings);
    g->kept = pfaff__carve_doubles(scratch, 4 * readings);
    g->scan = pfaff__carve_doubles(scratch, PFAFF__SCAN_ARRAYS * readings);
    run->sentries = pfaff__carve(state, triggers, sizeof *run->sentries);
    run->events.at = pfaff__carve(state, pfaff__most_events(s), sizeof *run->events.at);
    run->events.happened = pfaff__carve(state, s->m, sizeof *run->events.happened);
    run->events.impulses = pfaff__carve_doubles(state, s->m);
    run->needs = pfaff__carve(state, s->frictions.count, sizeof *run->needs);
    run->average = pfaff__carve_doubles(state, s->n + s->m);
    run->last_gaps = pfaff__carve_doubles(state, s->tape[PROGRAM_GAPS].outputs);
    run->is_near = pfaff__carve(scratch, s->tape[PROGRAM_GAPS].outputs, sizeof *run->is_near);
    run->past.y = pfaff__carve_doubles(state, s->ny);
    run->past.sides = pfaff__carve_doubles(state, triggers);
    run->past.inputs = pfaff__carve_doubles(state, s->inputs.count);
    run->past.average = pfaff__carve_doubles(state, s->n + s->m);
    pfaff__regime_carve(&run->past.regime, s, state);
    run->trigger_work = pfaff__carve_doubles(scratch, s->setting_length + s->tape[PROGRAM_TRIGGERS].length);
    run->trigger_rounding = pfaff__carve_doubles(scratch, triggers);
    run->forces = pfaff__carve_doubles(scratch, s->n);
    run->kept_gauges = pfaff__carve(scratch, s->contacts.count, sizeof *run->kept_gauges);
    run->is_due = pfaff__carve(scratch, triggers, sizeof *run->is_due);
    run->levels = pfaff__carve(scratch, s->m, sizeof *run->levels);
}

/* Returns the bytes of scratch. */
static size_t carve(pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    pfaff__carver state = {run->state_block, 0}, scratch = {run->scratch_block, 0};
    run->equations.system = s;
    run->equations.message = &run->trouble;
    run->solver.e = &run->equations;
    pfaff__equations_carve(&run->equations, &state);
    pfaff__solver_carve(&run->solver, &state, &scratch);
    double **arrays[] = {&run->y,     &run->rate,       &run->peak, &run->edited,
                         &run->probe, &run->probe_rate, &run->noise};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        *arrays[i] = pfaff__carve_doubles(&state, s->ny);
    run->good_parameters = pfaff__carve_doubles(&state, s->parameters.count);
    run->edit = pfaff__carve(&state, s->ny, sizeof *run->edit);
    size_t readings = pfaff__reading_count(s, true);
    run->stages = pfaff__carve_doubles(&state, PFAFF__MOST_STAGES * s->ny + 1 + PFAFF__MOST_SCREENS * readings);
    run->late_stages = pfaff__carve_doubles(&state, 3 * s->ny);
    run->polynomial = pfaff__carve_doubles(&state, PFAFF__MOST_TERMS * s->ny + 8);
    run->samples = pfaff__carve_doubles(&scratch, 3 * s->ny);
    run->fast_results = pfaff__carve_doubles(&scratch, s->ny + 2 + s->m + readings);
    run->fast_right = pfaff__carve_doubles(&scratch, s->ny + s->n + s->m);
    run->across = pfaff__carve_doubles(&scratch, s->ny + 3 * pfaff__passage_length(s));
    run->closure = pfaff__carve_doubles(&state, 2 * s->m);
    run->row = pfaff__carve_doubles(&scratch, s->count[PFAFF_COLUMNS]);
    run->report = pfaff__carve_doubles(&scratch, s->n + s->m + s->parameters.count);
    run->held = pfaff__carve(&scratch, s->ny, sizeof *run->held);
    carve_events(run, &state, &scratch);
    run->state_bytes = state.used;
    return scratch.used;
}

static void make_own(pfaff_integrator *run, char **block, size_t bytes)
{
    if (*block)
        *block = memcpy(pfaff__take_raw(&run->heap, bytes, 1), *block, bytes);
}

static void allocate(void *argument)
{
    pfaff_integrator *run = argument;
    pfaff__check_solver_size(run->heap.job, run->system);
    size_t scratch_bytes = carve(run);
    run->state_block = pfaff__take(&run->heap, run->state_bytes, 1);
    run->scratch_block = pfaff__take_raw(&run->heap, scratch_bytes, 1);
    pfaff__take_fast_block(run, run->fast_length);
    for (size_t i = 0; i < FOLLOWERS; i++)
        make_own(run, &run->followers[i].block, run->followers[i].bytes);
    make_own(run, &run->replay.block, run->replay.bytes);
    if (run->tableau == &pfaff__radau)
        make_own(run, &run->radau.block, run->radau.bytes);
    else if (run->radau.block)
        run->radau.block = pfaff__take_raw(&run->heap, run->radau.bytes, 1);
    carve(run);
}

/* Takes the settings of `model`, which has no memory of its own in the result. */
static pfaff_status construct(pfaff_integrator **made, const pfaff_integrator *model, pfaff_context *context)
{
    pfaff_integrator *run = model->host.allocate(model->host.allocator_user, sizeof *run);
    if (!run)
        return pfaff__context_report(context, PFAFF_E_MEMORY, "out of memory");
    *run = *model;
    pfaff__job job = {.host = &run->host, .message = &run->trouble};
    run->heap = (pfaff__heap){.job = &job};
    run->fast_memory = run->state_block = run->scratch_block = NULL;
    run->view = NULL;
    run->is_moving = false;
    pfaff__system_share(run->system);
    if (run->code)
        atomic_fetch_add(&run->code->owners, 1);
    pfaff_status status =
        pfaff__context_report(context, pfaff__protect(&job, allocate, run), run->trouble.text);
    run->heap.job = NULL;
    if (status == PFAFF_OK)
        *made = run;
    else
        pfaff_integrator_free(run);
    return status;
}

pfaff_status pfaff_integrator_create(pfaff_integrator **run, const pfaff_system *system, pfaff_context *context)
{
    if (run)
        *run = NULL;
    if (!run || !system)
        return pfaff__context_report(context, PFAFF_E_ARGUMENT,
                                     "the system, or the place for the integrator, is NULL");
    if (!system->compiled)
        return pfaff__context_report(context, PFAFF_E_ORDER,
                                     "the system is not compiled; call pfaff_system_compile");
    pfaff_integrator model = {.host = context ? context->host : system->host,
                              .system = system,
                              .tableau = &pfaff__rk8,
                              .projects = true,
                              .tolerance = 1e-8,
                              .needs_start = true,
                              .replay.next = INFINITY,
                              .stiff_since = NAN,
                              .edited_time = NAN};
    for (size_t k = 0; k < system->m; k++)
        model.has_chetaev = model.has_chetaev || system->rows.at[k].kind == PFAFF_CONSTRAINT_CHETAEV;
    for (size_t i = 0; i < system->frictions.count; i++)
        model.watches_friction = model.watches_friction || system->frictions.at[i]->watched;
    pfaff_status status = construct(run, &model, context);
    for (size_t i = 0; *run && i < system->layout.offset[VAR_ACCELERATION]; i++)
        (*run)->equations.given[i] = NAN;
    return status;
}

pfaff_status pfaff_integrator_copy(pfaff_integrator **copy, const pfaff_integrator *run)
{
    if (copy)
        *copy = NULL;
    if (!copy || !run)
        return PFAFF_E_ARGUMENT;
    pfaff_status status = construct(copy, run, NULL);
    if (!*copy)
        return status;
    memcpy((*copy)->state_block, run->state_block, run->state_bytes);
    if (run->system->drag && run->code) /* the one piece of scratch that generating code reads */
        (*copy)->solver.overdamped->is_skewed = run->solver.overdamped->is_skewed;
    if (run->fast_length)
        memcpy((*copy)->fast_block, run->fast_block, run->fast_length * sizeof(double));
    return PFAFF_OK;
}

void pfaff_integrator_free(pfaff_integrator *run)
{
    if (!run)
        return;
    pfaff__code_release(run->code, &run->host);
    pfaff__system_release(run->system);
    pfaff__heap_release(&run->heap, &run->host);
    run->host.release(run->host.allocator_user, run);
}

const char *pfaff_integrator_message(const pfaff_integrator *run)
{
    return run ? run->message.text : "";
}

static pfaff_status refuse(pfaff_integrator *run, const char *rule, double value)
{
    return run ? pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "%s, not %s", rule, pfaff__show(value).text)
               : PFAFF_E_ARGUMENT;
}

pfaff_status pfaff_integrator_set_tolerance(pfaff_integrator *run, double tolerance)
{
    if (!run || !(tolerance >= 1e-16 && tolerance <= 0.1))
        return refuse(run, "the tolerance must lie between 1e-16 and 0.1", tolerance);
    run->tolerance = tolerance;
    return PFAFF_OK;
}

pfaff_status pfaff_integrator_set_step(pfaff_integrator *run, double step)
{
    if (!run || !(step >= 0 && isfinite(step)))
        return refuse(run, "the step must be positive", step);
    run->step = step;
    return PFAFF_OK;
}

pfaff_status pfaff_integrator_set_gains(pfaff_integrator *run, double alpha, double beta)
{
    bool sound = alpha >= 0 && isfinite(2 * alpha);
    if (!run || !sound || !(beta >= 0 && isfinite(beta * beta)))
        return refuse(run, "a gain must be finite and at least 0", sound ? beta : alpha);
    run->alpha = alpha;
    run->beta = beta;
    return PFAFF_OK;
}

pfaff_status pfaff_integrator_set_passes(pfaff_integrator *run, size_t passes)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
    run->passes = passes;
    return PFAFF_OK;
}

static void take_method(pfaff_integrator *run, pfaff_method method, bool feeds_back)
{
    run->method = method;
    run->tableau = pfaff__tableau_of(method);
    run->is_moreau = method == PFAFF_METHOD_MOREAU;
    run->feeds_back = feeds_back;
    run->control.newton = (pfaff__newton){0};
    run->control.series = (pfaff__series_control){0};
}

/* These are built into the generated code. */
static pfaff_status rebuild(pfaff_integrator *run, pfaff_method method, bool feeds_back)
{
    if (run->is_moving)
        return pfaff__refuse_run(run);
    pfaff_method old_method = run->method;
    bool was_moreau = run->is_moreau, fed_back = run->feeds_back;
    if (method == old_method && feeds_back == fed_back)
        return PFAFF_OK;
    take_method(run, method, feeds_back);
    run->has_step = run->has_rate = false;
    run->view = NULL;
    run->equations.setting[0] = run->t;
    pfaff__drop_reported_events(run);
    if (run->started && run->is_moreau != was_moreau)
        *(run->moved ? &run->needs_assembly : &run->needs_start) = true;
    pfaff_status status = run->code ? pfaff__generate(run, run->y) : PFAFF_OK;
    if (status != PFAFF_OK)
        take_method(run, old_method, fed_back);
    return pfaff__outcome(run, status);
}

pfaff_status pfaff_integrator_set_method(pfaff_integrator *run, pfaff_method method)
{
    if (!run || (unsigned)method > PFAFF_METHOD_TAYLOR)
        return refuse(run, "the method must be a pfaff_method", method);
    const pfaff_system *s = run->system;
    if (s->drag && (method == PFAFF_METHOD_RATTLE || method == PFAFF_METHOD_MOREAU))
        return pfaff__refuse_drag(s, &run->message, PFAFF_E_ARGUMENT,
                                  method == PFAFF_METHOD_RATTLE ? "rattle is" : "moreau is");
    if (s->servos.count && (method == PFAFF_METHOD_RATTLE || method == PFAFF_METHOD_MOREAU))
        return pfaff__outcome(
            run, pfaff__blame(
                     &run->equations, PFAFF_E_ARGUMENT, s->rows.at[s->servos.at[0].prescribed].constraint,
                     "is kept by a motor that acts elsewhere, which %s cannot honour; choose another method",
                     method == PFAFF_METHOD_RATTLE ? "rattle" : "moreau"));
    pfaff_status status = method == PFAFF_METHOD_RATTLE ? pfaff__check_rattle(run) : PFAFF_OK;
    return status == PFAFF_OK ? rebuild(run, method, run->feeds_back) : pfaff__outcome(run, status);
}

pfaff_status pfaff_integrator_set_stabilization(pfaff_integrator *run, pfaff_stabilization stabilization)
{
    if (!run || (unsigned)stabilization > PFAFF_STABILIZE_BOTH)
        return refuse(run, "the stabilization must be a pfaff_stabilization", stabilization);
    bool feeds_back = stabilization == PFAFF_STABILIZE_BAUMGARTE || stabilization == PFAFF_STABILIZE_BOTH;
    pfaff_status status = rebuild(run, run->method, feeds_back);
    if (status == PFAFF_OK)
        run->projects = stabilization != PFAFF_STABILIZE_NONE && stabilization != PFAFF_STABILIZE_BAUMGARTE;
    return status;
}

pfaff_status pfaff_integrator_set_engine(pfaff_integrator *run, pfaff_engine engine)
{
    if (!run || (unsigned)engine > PFAFF_ENGINE_REFERENCE)
        return refuse(run, "the engine must be a pfaff_engine", engine);
    if (run->started && engine != run->engine)
        return pfaff__fail(&run->message, PFAFF_E_ORDER, "the engine must be chosen before the run starts");
    run->engine = engine;
    return PFAFF_OK;
}

pfaff_status pfaff_integrator_set_monitor(pfaff_integrator *run, pfaff_monitor_fn monitor, void *user)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
    run->host.monitor = monitor;
    run->host.monitor_user = user;
    return PFAFF_OK;
}

double pfaff_integrator_setting(const pfaff_integrator *run, pfaff_setting setting)
{
    if (!run || (unsigned)setting > PFAFF_SETTING_SUMMARY)
        return NAN;
    const double values[] = {[PFAFF_SETTING_TOLERANCE] = run->tolerance,
                             [PFAFF_SETTING_METHOD] = run->method,
                             [PFAFF_SETTING_STEP] = run->step,
                             [PFAFF_SETTING_PASSES] = (double)run->passes,
                             [PFAFF_SETTING_STABILIZATION] =
                                 PFAFF_STABILIZE_NONE + run->feeds_back + 2 * run->projects,
                             [PFAFF_SETTING_ALPHA] = run->alpha,
                             [PFAFF_SETTING_BETA] = run->beta,
                             [PFAFF_SETTING_ENGINE] = run->engine,
                             [PFAFF_SETTING_LEDGER] = run->followers[FOLLOWER_LEDGER].follow != NULL,
                             [PFAFF_SETTING_SUMMARY] = run->followers[FOLLOWER_SUMMARY].follow != NULL};
    return values[setting];
}

pfaff_engine pfaff_integrator_engine(const pfaff_integrator *run)
{
    return run && run->code && run->code->is_native ? PFAFF_ENGINE_NATIVE : PFAFF_ENGINE_REFERENCE;
}

const char *pfaff_integrator_engine_note(const pfaff_integrator *run)
{
    const char *note = !run || !run->code ? NULL : run->code->note ? run->code->note : run->code->series_note;
    return note ? note : "";
}

double pfaff_integrator_statistic(const pfaff_integrator *run, pfaff_statistic statistic)
{
    if (!run || (unsigned)statistic > PFAFF_STAT_TAYLOR_STEPS)
        return NAN;
    const double figures[] = {[PFAFF_STAT_STEPS] = (double)run->steps,
                              [PFAFF_STAT_REJECTED] = (double)run->rejected,
                              [PFAFF_STAT_EVALUATIONS] = (double)run->evaluations,
                              [PFAFF_STAT_PIVOTED] = (double)run->pivoted,
                              [PFAFF_STAT_RESIDUAL] = run->worst_residual,
                              [PFAFF_STAT_POSITIONS_MOVED] = run->assembly_moved[0],
                              [PFAFF_STAT_VELOCITIES_MOVED] = run->assembly_moved[1],
                              [PFAFF_STAT_RANK] = run->started ? (double)run->solver.regime.rank : NAN,
                              [PFAFF_STAT_HOLDING] = run->started ? (double)run->solver.regime.holding : NAN,
                              [PFAFF_STAT_EVENTS] = (double)run->events.total,
                              [PFAFF_STAT_UNSETTLED] = (double)run->unsettled,
                              [PFAFF_STAT_IMPLICIT_STEPS] = (double)run->implicit_steps,
                              [PFAFF_STAT_TAYLOR_STEPS] = (double)run->series_steps,
                              [PFAFF_STAT_JACOBIANS] = (double)run->jacobians,
                              [PFAFF_STAT_STIFF_SINCE] = run->stiff_since,
                              [PFAFF_STAT_PASSAGES] = (double)run->passages,
                              [PFAFF_STAT_SINGULAR] =
                                  run->passage.is_undecided || pfaff__is_blurred(&run->passage, run->t)};
    return figures[statistic];
}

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
    return pfaff__check_callbacks(&run->equations, y);
}

/* States that begin at a function of the coordinates follow them to where they are assembled. */
static pfaff_status assemble_start(pfaff_integrator *run, double *y, double moved[2])
{
    const pfaff_system *s = run->system;
    pfaff__assembly assembly = {.held = s->held, .is_start = true};
    pfaff_status status = pfaff__assemble(&run->solver, &assembly, y);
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
        status = pfaff__assemble(&run->solver, &assembly, y);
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
    pfaff_status status = pfaff__assemble(&run->solver, &assembly, y);
    memcpy(moved, assembly.moved, sizeof assembly.moved);
    return status;
}

static pfaff_status find_state(pfaff_integrator *run, double t, double *y, double moved[2])
{
    pfaff_status status = PFAFF_OK;
    if (run->needs_start) {
        run->equations.setting[0] = 0;
        status = pfaff__settle(run);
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
    if (status == PFAFF_OK && (run->has_edits || !run->needs_start))
        status = assemble_edits(run, y, moved);
    return status == PFAFF_OK ? pfaff__check_requirements(&run->equations, y) : status;
}

/* The reference solver has the last word on whether a state is sound. */
static pfaff_status approve(pfaff_integrator *run, const double *y, bool may_generate)
{
    double *gains = pfaff__setting(&run->equations, VAR_CONTROL);
    gains[CONTROL_DAMPING] = gains[CONTROL_STIFFNESS] = 0;
    pfaff_status status = pfaff__decide_rank(&run->solver, y);
    if (status == PFAFF_OK)
        status = pfaff__solve_motion(&run->solver, y, run->probe_rate);
    if (status != PFAFF_OK || (run->code && !may_generate))
        return status;
    const pfaff_system *s = run->system;
    bool sound = pfaff__run_fast(run, FAST_MOTION, y, run->fast_results, s->ny) &&
                 pfaff__finite(run->fast_results, s->ny);
    return sound ? PFAFF_OK : pfaff__generate(run, y);
}

static void begin_anew(pfaff_integrator *run)
{
    run->control = (pfaff__control){.checkpoint = run->t, .doubled_at = run->t};
    memset(run->peak, 0, run->system->ny * sizeof *run->peak);
    run->steps = run->rejected = run->evaluations = run->pivoted = 0;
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
    pfaff__decide_rank(&run->solver, run->y);
    run->trouble = reason;
}

static pfaff_status prepare(pfaff_integrator *run, bool may_generate)
{
    const pfaff_system *s = run->system;
    double *y = run->probe, moved[2] = {0};
    double t = !isnan(run->edited_time) ? run->edited_time : run->needs_start ? 0 : run->t;
    run->view = NULL;
    run->has_step = run->has_rate = false;
    pfaff_status status = find_state(run, t, y, moved);
    if (status == PFAFF_OK)
        status = approve(run, y, may_generate);
    if (status == PFAFF_OK) {
        run->t = t;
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
        run->started = run->has_rate = true;
    } else if (run->started) {
        restore_parameters(run);
    }
    memset(run->edit, EDIT_NONE, s->ny * sizeof *run->edit);
    run->edited_time = NAN;
    run->has_edits = run->needs_assembly = false;
    run->needs_start = !run->started;
    return status;
}

pfaff_status pfaff__prepare(pfaff_integrator *run)
{
    return prepare(run, false);
}

pfaff_status pfaff_integrator_start(pfaff_integrator *run)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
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

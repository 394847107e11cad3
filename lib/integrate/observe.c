/* Reading a run: at the present, within the last step, or row by row. Only what is asked for is worked out. */
#include "integrate/integrator.h"
#include <float.h>
#include <string.h>

/* Time-stepping knows nothing of the way between the ends of a step. */
static pfaff_status state_at(pfaff_integrator *run, double t, double *y)
{
    if (!run->is_moreau)
        return pfaff__interpolate(run, t, y);
    for (size_t i = 0; i < run->system->ny; i++)
        y[i] = run->past.y[i] + (t - run->step_start) / run->step_length * (run->stages[i] - run->past.y[i]);
    return PFAFF_OK;
}

pfaff_status pfaff__check_within_step(pfaff_integrator *run, double t)
{
    if (t == run->t || (run->has_step && t >= run->step_start && t < run->t))
        return PFAFF_OK;
    return pfaff__fail(&run->trouble, PFAFF_E_ARGUMENT,
                       "t = %s is not within the last step, or a value has been set since",
                       pfaff__show(t).text);
}

static pfaff_status look_at(pfaff_integrator *run, double t)
{
    if (run->view && run->view_time == t)
        return PFAFF_OK;
    run->view = NULL;
    run->known = 0;
    if (t != run->t) {
        pfaff_status status = pfaff__check_within_step(run, t);
        if (status != PFAFF_OK || (status = state_at(run, t, run->probe)) != PFAFF_OK)
            return status;
    }
    run->view = t == run->t ? run->y : run->probe;
    run->view_time = t;
    return PFAFF_OK;
}

static const double *residuals(pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    for (size_t k = 0; k < s->m; k++)
        run->report[k] =
            s->rows.at[k].kind == PFAFF_CONSTRAINT_HOLONOMIC ? run->equations.gap[k] : run->equations.slip[k];
    return run->report;
}

static void note_residuals(pfaff_integrator *run)
{
    const double *residual = residuals(run);
    for (size_t k = 0; k < run->system->m; k++) {
        const pfaff_constraint *c = run->system->rows.at[k].constraint;
        double off = run->equations.mode[k] == PFAFF_MODE_HOLDING ? fabs(residual[k])
                     : c->condition == PFAFF__NONE                ? -c->side * residual[k]
                                                                  : 0;
        run->worst_residual = pfaff__larger(off, run->worst_residual);
    }
}

static pfaff_status work_out(pfaff_integrator *run, unsigned wanted)
{
    unsigned missing = wanted & ~run->known;
    pfaff_status status = PFAFF_OK;
    run->equations.setting[0] = run->view_time;
    if (missing & KNOWN_SOLUTION)
        status = pfaff__solution_at(run, run->view_time, run->view);
    if (status == PFAFF_OK && missing & KNOWN_ROWS) {
        status = pfaff__evaluate_rows(&run->equations, run->view, false);
        note_residuals(run);
    }
    if (status == PFAFF_OK && missing & KNOWN_OUTPUTS)
        status = pfaff__evaluate_outputs(&run->equations, run->view);
    if (status == PFAFF_OK && missing & KNOWN_GRIPS)
        status = pfaff__evaluate_law(&run->equations, PROGRAM_GRIPS, run->view);
    run->known |= status == PFAFF_OK ? wanted : 0;
    return status;
}

static void add_reactions(const pfaff_integrator *run, size_t first, size_t rows, double *forces)
{
    const pfaff__pattern *pattern = &run->system->jacobian;
    const double *multipliers = pfaff__setting(&run->equations, VAR_MULTIPLIER);
    memset(forces, 0, run->system->n * sizeof *forces);
    for (size_t row = first; row < first + rows; row++) {
        for (size_t k = pattern->first.at[row]; k < pattern->first.at[row + 1] && multipliers[row] != 0; k++)
            forces[pattern->column.at[k]] += multipliers[row] * run->equations.jacobian[k];
    }
}

static const double *array_of(pfaff_integrator *run, pfaff_quantity quantity)
{
    const pfaff_system *s = run->system;
    const pfaff__equations *e = &run->equations;
    switch (quantity) {
    case PFAFF_POSITIONS:
        return run->view;
    case PFAFF_VELOCITIES:
        return run->view + s->n;
    case PFAFF_STATES:
        return run->view + 2 * s->n;
    case PFAFF_ACCELERATIONS:
        return pfaff__setting(e, VAR_ACCELERATION);
    case PFAFF_PARAMETERS:
        return pfaff__setting(e, VAR_PARAMETER);
    case PFAFF_INPUTS:
        return pfaff__setting(e, VAR_INPUT);
    case PFAFF_MULTIPLIERS:
        return pfaff__setting(e, VAR_MULTIPLIER);
    case PFAFF_RESIDUALS:
        return residuals(run);
    case PFAFF_VELOCITY_RESIDUALS:
        return e->slip;
    case PFAFF_REACTIONS:
        add_reactions(run, 0, s->m, run->report);
        return run->report;
    case PFAFF_OUTPUTS:
        return e->results[PROGRAM_OUTPUTS];
    case PFAFF_ENERGY:
        return e->results[PROGRAM_OUTPUTS] + s->outputs.count;
    case PFAFF_GRIPS:
        return e->results[PROGRAM_GRIPS];
    case PFAFF_MODES:
    case PFAFF_IMPULSES:
        for (size_t k = 0; k < s->m; k++)
            run->report[k] = quantity == PFAFF_MODES                    ? e->mode[k]
                             : run->view == run->y && run->events.count ? run->events.impulses[k]
                                                                        : 0;
        return run->report;
    default:
        return &run->view_time;
    }
}

static const double *columns(pfaff_integrator *run)
{
    static const pfaff_quantity order[] = PFAFF__COLUMN_ORDER;
    double *next = run->row;
    for (size_t k = 0; k < sizeof order / sizeof *order; k++) {
        memcpy(next, array_of(run, order[k]), run->system->count[order[k]] * sizeof *next);
        next += run->system->count[order[k]];
    }
    return run->row;
}

static pfaff_status read_view(pfaff_integrator *run, pfaff_quantity quantity, const double **values)
{
    static const unsigned needs[PFAFF__QUANTITIES] = {
        [PFAFF_ACCELERATIONS] = KNOWN_SOLUTION,
        [PFAFF_MULTIPLIERS] = KNOWN_SOLUTION,
        [PFAFF_RESIDUALS] = KNOWN_ROWS,
        [PFAFF_VELOCITY_RESIDUALS] = KNOWN_ROWS,
        [PFAFF_REACTIONS] = KNOWN_SOLUTION | KNOWN_ROWS,
        [PFAFF_OUTPUTS] = KNOWN_SOLUTION | KNOWN_OUTPUTS,
        [PFAFF_ENERGY] = KNOWN_SOLUTION | KNOWN_OUTPUTS,
        [PFAFF_COLUMNS] = KNOWN_SOLUTION | KNOWN_ROWS | KNOWN_OUTPUTS | KNOWN_GRIPS,
        [PFAFF_GRIPS] = KNOWN_SOLUTION | KNOWN_GRIPS,
    };
    pfaff_status status = work_out(run, needs[quantity]);
    if (status == PFAFF_OK)
        *values = quantity == PFAFF_COLUMNS ? columns(run) : array_of(run, quantity);
    return status;
}

pfaff_status pfaff__observe(pfaff_integrator *run, double t, pfaff_quantity quantity, const double **values)
{
    bool is_past = run->has_turned && t != run->t;
    if (is_past)
        pfaff__swap_regimes(run);
    pfaff_status status = look_at(run, t);
    if (status == PFAFF_OK)
        status = read_view(run, quantity, values);
    if (status < 0)
        status = pfaff__blame_singular(run, status, t, t == run->t ? run->y : run->probe);
    if (is_past)
        pfaff__swap_regimes(run);
    return status;
}

pfaff_status pfaff__observe_past(pfaff_integrator *run, pfaff_quantity quantity, const double **values)
{
    run->view = run->past.y;
    run->view_time = run->past.t;
    run->known = 0;
    pfaff__swap_regimes(run);
    pfaff_status status = read_view(run, quantity, values);
    pfaff__swap_regimes(run);
    run->view = NULL;
    return status;
}

pfaff_status pfaff_integrator_get_reaction(pfaff_integrator *run, const pfaff_constraint *constraint,
                                           double *values, size_t count)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
    if (!constraint || constraint->system != run->system || !values || count < run->system->n)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT,
                           "a reaction takes a constraint of this system, and room for %zu values",
                           run->system->n);
    pfaff_status status = pfaff__ready(run);
    if (status == PFAFF_OK)
        status = look_at(run, run->t);
    if (status == PFAFF_OK)
        status = work_out(run, KNOWN_SOLUTION | KNOWN_ROWS);
    if (status == PFAFF_OK)
        add_reactions(run, constraint->first_row, constraint->rows, values);
    return pfaff__outcome(run, status);
}

typedef struct {
    pfaff_row_fn receive;
    void *user;
    double first, last, every, reported;
} table;

static pfaff_status report_row(pfaff_integrator *run, table *rows, double t)
{
    const double *values = NULL;
    pfaff_status status = pfaff__observe(run, t, PFAFF_COLUMNS, &values);
    if (status != PFAFF_OK)
        return status;
    rows->reported = t;
    run->is_moving = true;
    status = rows->receive(rows->user, values, run->system->count[PFAFF_COLUMNS]);
    run->is_moving = false;
    return status == PFAFF_OK
               ? status
               : pfaff__fail(&run->trouble, status, "stopped by the receiver of the rows at t = %s",
                             pfaff__show(t).text);
}

/* 3 times 0.1 is to be 0.3, and a row a hair before the end is the end. */
static double time_of_row(const table *rows, double index)
{
    double t = rows->first + index * rows->every, round;
    pfaff__read_number(pfaff__show_digits(fabs(t), 15).text, &round);
    t = fabs(round - fabs(t)) <= 2 * DBL_EPSILON * round ? copysign(round, t) : t;
    return t >= rows->last - 1e-6 * fmin(rows->every, rows->last - rows->first) ? rows->last : t;
}

static pfaff_status report_rows(pfaff_integrator *run, table *rows)
{
    double longest = pfaff__longest_step(run, rows->last - rows->first, rows->last);
    pfaff_status status = report_row(run, rows, run->t), ending = PFAFF_OK;
    pfaff__message reason;
    for (uint64_t index = 1; status == PFAFF_OK && rows->reported < rows->last; index++) {
        double t = time_of_row(rows, (double)index);
        while (ending == PFAFF_OK && run->t < t) {
            if ((ending = pfaff__step(run, rows->last, longest)) != PFAFF_OK)
                reason = run->trouble;
        }
        bool is_last = ending != PFAFF_OK && (t >= run->t || !run->has_step);
        t = is_last ? run->t : t;
        if (t > rows->reported)
            status = report_row(run, rows, t);
        if (is_last)
            break;
    }
    if (ending == PFAFF_OK || (ending > 0 && status != PFAFF_OK))
        return status;
    run->trouble = reason;
    return ending;
}

/* A wide table gets fewer rows, or writing it would take far longer than the run. */
static double usual_intervals(const pfaff_system *s)
{
    return s->count[PFAFF_COLUMNS] <= 4000 ? 1000 : s->count[PFAFF_COLUMNS] <= 40000 ? 100 : 10;
}

pfaff_status pfaff_integrator_run(pfaff_integrator *run, double until, double every, pfaff_row_fn row,
                                  void *user)
{
    if (!run || run->is_moving)
        return pfaff__refuse_run(run);
    if (!row || !(every >= 0 && isfinite(every)))
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT,
                           "rows need a receiver, and an interval that is not negative");
    pfaff_status status = pfaff__check_target(run, until);
    table rows = {row, user, run->t, until, every > 0 ? every : (until - run->t) / usual_intervals(run->system),
                  NAN};
    if (status == PFAFF_OK && every > 0 && every < 4 * DBL_EPSILON * fmax(fabs(until), fabs(run->t)))
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT,
                           "an interval of %s is lost in the rounding of the time", pfaff__show(every).text);
    size_t most = run->host.limit[PFAFF_LIMIT_ROWS];
    if (status == PFAFF_OK && (until - run->t) / rows.every - 1e-6 > (double)most - 1)
        return pfaff__fail(&run->message, PFAFF_E_LIMIT,
                           "rows at intervals of %s up to t = %s are past the 'rows' limit of %zu",
                           pfaff__show(rows.every).text, pfaff__show(until).text, most);
    return pfaff__outcome(run, status == PFAFF_OK ? report_rows(run, &rows) : status);
}

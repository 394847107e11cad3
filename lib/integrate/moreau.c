/* Moreau's midpoint time-stepping: half a step of the positions, one contact problem for the change of the
 * velocities, and the other half. Forces are averages over the step, so they include its impulses. */
#include "integrate/integrator.h"
#include "solve/contact.h"
#include <string.h>

/* The share of a drift that one step takes back. */
#define RECOVERY 0.2

/* The midpoint lies off a curved constraint even when both ends of the step are on it. */
static double gap_of(const pfaff__equations *e, size_t row, double h)
{
    return e->system->rows.at[row].kind == PFAFF_CONSTRAINT_HOLONOMIC ? e->gap[row] - h * h / 8 * e->bias[row]
                                                                      : 0;
}

/* The bias that brings a row's slip to `slip` at the end of the step. */
static double bias_for(const pfaff__equations *e, size_t row, double h, double slip)
{
    return (e->slip[row] - slip) / h + e->bias[row] / 2;
}

static double pace_of(const pfaff__equations *e, size_t row)
{
    const pfaff__pattern *pattern = &e->system->jacobian;
    double pace = fabs(e->bias[row]);
    for (size_t k = pattern->first.at[row]; k < pattern->first.at[row + 1]; k++)
        pace += fabs(e->jacobian[k] * pfaff__setting(e, VAR_ACCELERATION)[pattern->column.at[k]]);
    return pace;
}

static pfaff_status aim_two_sided(pfaff_integrator *run, double h)
{
    const pfaff_system *s = run->system;
    pfaff__equations *e = &run->equations;
    for (size_t j = 0; j < e->near_count; j++) {
        uint32_t i = e->near[j];
        const pfaff__contact *c = &s->contacts.at[i];
        pfaff__gauge *g = &run->solver.gauge[i];
        bool enabled = e->results[PROGRAM_SWITCHES][i] != 0;
        for (size_t k = c->first; enabled && !g->enabled && k < c->first + c->rows; k++) {
            double off = c->law == LAW_ONE_SIDED ? -c->side * gap_of(e, k, h) : fabs(gap_of(e, k, h));
            if (off > 4 * h * (fabs(e->slip[k]) + h * pace_of(e, k)) + run->tolerance * run->control.reach[0])
                return pfaff__cannot_engage(e, k);
        }
        g->enabled = enabled;
        if (c->law == LAW_CLUTCH)
            pfaff__set_mode(&run->solver, c, enabled ? PFAFF_MODE_HOLDING : PFAFF_MODE_OFF);
    }
    for (size_t i = 0; i < s->islands.first[s->islands.count]; i++) {
        size_t k = s->islands.member[i] - s->n;
        if (s->islands.member[i] >= s->n)
            run->solver.target[k] = bias_for(e, k, h, -RECOVERY * gap_of(e, k, h) / h);
    }
    return PFAFF_OK;
}

/* A contact acts once it has closed, so that an impact falls in one step: split over two, its friction would
 * differ however short they were. Only one that hovers is stopped as it closes, lest its force flicker. The
 * depth of a landing is let be, since pushing it out would add energy; only what follows is drift. */
static pfaff_status aim_one_sided(pfaff_integrator *run, size_t i, double h)
{
    pfaff__equations *e = &run->equations;
    const pfaff__contact *c = &run->system->contacts.at[i];
    pfaff__gauge *g = &run->solver.gauge[i];
    double gap = c->side * gap_of(e, c->first, h),
           speed = c->side * (e->slip[c->first] - h / 2 * e->bias[c->first]);
    double restitution = e->results[PROGRAM_SWITCHES][run->system->contacts.count + i],
           fall = h * pace_of(e, c->first);
    bool bounces = restitution * fabs(speed) > fall, took_part = g->role == ROLE_FREE;
    bool hovers = pfaff__mode_of(&run->solver, c) == PFAFF_MODE_HOLDING ||
                  (fabs(speed) <= 2 * fall && gap <= 4 * h * fall);
    g->role = gap <= 0 || (hovers && !bounces) ? ROLE_FREE : ROLE_OUT;
    if (g->role == ROLE_OUT)
        return PFAFF_OK;
    pfaff_status status = pfaff__check_restitution(e, c, restitution);
    if (status != PFAFF_OK)
        return status;
    g->depth = pfaff__larger(took_part ? pfaff__smaller(-gap, g->depth) : -gap, 0);
    g->rebound = bounces ? c->side * restitution * speed / h : 0;
    double least = bounces ? 0 : gap > 0 ? -gap / h : pfaff__smaller(RECOVERY * (-gap - g->depth) / h, fall);
    run->solver.target[c->first] = bias_for(e, c->first, h, c->side * least) + g->rebound;
    return PFAFF_OK;
}

static pfaff_status aim_contacts(pfaff_integrator *run, const double *middle, double h)
{
    const pfaff_system *s = run->system;
    pfaff__solver *solver = &run->solver;
    pfaff_status status = PFAFF_OK;
    for (size_t j = 0; j < run->equations.near_count && status == PFAFF_OK; j++) {
        uint32_t i = run->equations.near[j];
        pfaff__gauge *g = &solver->gauge[i];
        if (g->enabled && s->contacts.at[i].law == LAW_ONE_SIDED)
            status = aim_one_sided(run, i, h);
        else
            g->role = !g->enabled ? ROLE_OUT : s->contacts.at[i].law == LAW_CLUTCH ? ROLE_FIXED : ROLE_FREE;
    }
    if (status == PFAFF_OK)
        status = pfaff__rule_out_friction(solver, middle);
    for (size_t j = 0; j < run->equations.near_count; j++) {
        uint32_t i = run->equations.near[j];
        const pfaff__contact *c = &s->contacts.at[i];
        if (solver->gauge[i].role == ROLE_OUT)
            pfaff__set_mode(solver, c, PFAFF_MODE_OFF);
        for (size_t k = c->first;
             c->law == LAW_FRICTION && solver->gauge[i].role == ROLE_FREE && k < c->first + c->rows; k++)
            solver->target[k] = bias_for(&run->equations, k, h, 0);
    }
    return status;
}

static void move_velocities(const pfaff_integrator *run, const double *y, double h, double *to)
{
    size_t n = run->system->n;
    for (size_t i = 0; i < n; i++)
        to[n + i] = y[n + i] + h * pfaff__setting(&run->equations, VAR_ACCELERATION)[i];
}

/* Forces that follow the velocities are taken again at their mean, or a spinning body would gain energy. */
static pfaff_status correct_forces(pfaff_integrator *run, const double *middle)
{
    pfaff__equations *e = &run->equations;
    memcpy(run->forces, e->force, run->system->n * sizeof *run->forces);
    pfaff_status status = pfaff__evaluate_inertia(e, middle);
    for (size_t i = 0; i < run->system->n; i++)
        run->forces[i] = e->force[i] - run->forces[i];
    if (status == PFAFF_OK)
        pfaff__add_load(&run->solver, run->forces);
    return status;
}

/* The power of the contacts over the step, relative to the walls; 0 if nothing bounces. */
static double contact_power(const pfaff_integrator *run, double h)
{
    const pfaff_system *s = run->system;
    const pfaff__equations *e = &run->equations;
    const double *x = pfaff__setting(e, VAR_ACCELERATION);
    double power = 0, size = 0;
    for (size_t j = 0; j < e->near_count; j++) {
        uint32_t i = e->near[j];
        const pfaff__contact *c = &s->contacts.at[i];
        const pfaff__gauge *g = &run->solver.gauge[i];
        for (size_t k = c->first; g->role == ROLE_FREE && k < c->first + c->rows; k++) {
            power += x[s->n + k] * (e->slip[k] + h / 2 * pfaff__row_times(&s->jacobian, e->jacobian, k, x));
            size += fabs(x[s->n + k] * g->rebound * h);
        }
    }
    return size == 0 || (power > 0 && power < 1e-6 * size) ? 0 : power;
}

static void add_rebounds(pfaff_integrator *run, double share)
{
    for (size_t j = 0; j < run->equations.near_count; j++) {
        uint32_t i = run->equations.near[j];
        if (run->solver.gauge[i].role == ROLE_FREE)
            run->solver.target[run->system->contacts.at[i].first] += share * run->solver.gauge[i].rebound;
    }
}

/* Where Newton's law would make energy, the restitutions are lowered alike, to where the secant has it make
 * none. */
static bool sweep(pfaff_integrator *run, const pfaff__task *task, size_t count, double h)
{
    size_t most = run->passes ? run->passes : count <= 20 ? 1000 : count < 400 ? 20000 / count : 50;
    bool settled = pfaff__sweep(&run->solver, task, count, most);
    double elastic = contact_power(run, h);
    if (!(elastic > 0))
        return settled;
    add_rebounds(run, -1);
    pfaff__sweep(&run->solver, task, count, most);
    double plastic = pfaff__smaller(contact_power(run, h), 0), share = plastic / (plastic - elastic);
    add_rebounds(run, share);
    settled = pfaff__sweep(&run->solver, task, count, most);
    add_rebounds(run, 1 - share);
    return settled;
}

/* A limit that makes no sense is a slip of the pen, so a look now and then will find it. */
static pfaff_status check_limits(pfaff_integrator *run, const double *middle)
{
    pfaff__equations *e = &run->equations;
    pfaff_status status = pfaff__evaluate_limits(e, middle);
    for (size_t j = 0; j < e->near_count && status == PFAFF_OK; j++) {
        const pfaff__contact *c = &run->system->contacts.at[e->near[j]];
        if (c->law == LAW_FRICTION && pfaff__mode_of(&run->solver, c) != PFAFF_MODE_OFF)
            status = pfaff__check_limits(&run->solver, c);
    }
    return status;
}

/* Leaves the solution in the setting, and the rates of the states in `rate`. */
static pfaff_status solve(pfaff_integrator *run, double t, const double *y, double h, double *rate,
                          bool *settled)
{
    const pfaff_system *s = run->system;
    pfaff__equations *e = &run->equations;
    pfaff__solver *solver = &run->solver;
    double *middle = run->late_stages, *solution = pfaff__setting(e, VAR_ACCELERATION);
    for (size_t i = 0; i < s->ny; i++)
        middle[i] = y[i] + h / 2 * (i < s->n ? y[s->n + i] : i < 2 * s->n ? 0 : rate[i]);
    e->setting[0] = t + h / 2;
    memcpy(solution, run->average, (s->n + s->m) * sizeof *solution);
    pfaff__task task = {.y = middle,
                        .force = e->force,
                        .bias = solver->target,
                        .precision = pfaff__larger(0.01 * run->tolerance, 1e-14),
                        .leniency = 1e3 * run->tolerance};
    size_t count = 0;
    pfaff__find_near(run, middle);
    pfaff_status status = pfaff__evaluate_motion(e, middle, true);
    if (status != PFAFF_OK || (status = pfaff__evaluate_law(e, PROGRAM_SWITCHES, middle)) != PFAFF_OK ||
        (status = aim_two_sided(run, h)) != PFAFF_OK ||
        (status = pfaff__begin_sweeps(solver, &task)) != PFAFF_OK ||
        (status = aim_contacts(run, middle, h)) != PFAFF_OK ||
        (status = pfaff__gather_contacts(solver, &task, run->average + s->n, &count)) != PFAFF_OK)
        return status;
    *settled = sweep(run, &task, count, h);
    move_velocities(run, y, h / 2, middle);
    if (s->forces_use_velocities && (status = correct_forces(run, middle)) == PFAFF_OK) {
        *settled = sweep(run, &task, count, h);
        move_velocities(run, y, h / 2, middle);
    }
    if (status == PFAFF_OK)
        status = pfaff__check_solution(e);
    if (status == PFAFF_OK && run->steps % 64 == 0)
        status = check_limits(run, middle);
    if (status != PFAFF_OK)
        return status;
    memcpy(run->average, solution, (s->n + s->m) * sizeof *solution);
    run->evaluations++;
    return pfaff__evaluate_rates(e, middle, rate + 2 * s->n);
}

/* Events and warnings are seen at the ends of steps. */
static pfaff_status review_triggers(pfaff_integrator *run, double t, double *y, bool is_silent)
{
    pfaff__review review = {.is_silent = is_silent};
    pfaff_status status = PFAFF_OK;
    run->equations.setting[0] = t;
    pfaff__begin_instant(run);
    do
        status = pfaff__review_triggers(run, &review, y, 0, run->system->triggers.count - run->system->kinks);
    while (status == PFAFF_OK && review.has_switched);
    return status;
}

pfaff_status pfaff__begin_moreau(pfaff_integrator *run, double t, double *y, double *rate)
{
    const pfaff_system *s = run->system;
    bool settled;
    pfaff_status status = pfaff__check_step(run);
    if (status != PFAFF_OK)
        return status;
    memset(rate, 0, s->ny * sizeof *rate);
    pfaff__look_everywhere(run);
    status = solve(run, t, y, run->step, rate, &settled);
    run->equations.setting[0] = t;
    if (status == PFAFF_OK)
        status = pfaff__reset_triggers(run, y);
    return status == PFAFF_OK ? review_triggers(run, t, y, true) : status;
}

/* A step that is cut short to meet a time is a share of a whole one, or a sliver would ask for enormous forces.
 */
pfaff_status pfaff__moreau_step(pfaff_integrator *run, double t)
{
    const pfaff_system *s = run->system;
    size_t bytes = s->ny * sizeof(double);
    double h = t - run->t, *end = run->stages, *rate = memcpy(run->probe_rate, run->rate, bytes);
    bool settled = true;
    pfaff__remember(run);
    pfaff_status status = solve(run, run->t, run->y, pfaff__larger(h, 0.01 * run->step), rate, &settled);
    run->equations.is_culled = false;
    if (status == PFAFF_OK) {
        move_velocities(run, run->y, h, end);
        for (size_t i = 0; i < s->n; i++)
            end[i] = run->y[i] + h / 2 * (run->y[s->n + i] + end[s->n + i]);
        for (size_t i = 2 * s->n; i < s->ny; i++)
            end[i] = run->y[i] + h * rate[i];
        status = review_triggers(run, t, memcpy(run->probe, end, bytes), false);
    }
    if (status != PFAFF_OK) {
        pfaff__recall(run);
        return status;
    }
    memcpy(run->y, run->probe, bytes);
    memcpy(run->rate, rate, bytes);
    run->step_start = run->t;
    run->step_length = h;
    run->t = t;
    run->has_step = run->moved = true;
    run->steps++;
    run->unsettled += !settled;
    pfaff__note_peaks(run);
    pfaff__note_changes(run);
    for (size_t k = 0; k < s->m && run->events.is_pending; k++)
        run->events.impulses[k] = h * run->average[s->n + k];
    return PFAFF_OK;
}

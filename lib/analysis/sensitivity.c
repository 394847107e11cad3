/* Sensitivities as the host sees them. */
#include "analysis/sensitivity.h"
#include "analysis/saved.h"
#include "solve/reassemble.h"
#include "system/drag.h"
#include <string.h>

static size_t carve(pfaff__sensitivity *p, pfaff_integrator *run, char *block, size_t count)
{
    const pfaff_system *s = run->system;
    size_t ny = s->ny;
    pfaff__carver carver = {block, 0};
    p->run = run;
    p->s = s;
    p->state = pfaff__carve(&carver, 1, sizeof *p->state);
    p->by = pfaff__carve(&carver, count, sizeof *p->by);
    double **tables[] = {&p->now, &p->peak, &p->at_step_start, &p->at_piece_start, &p->before, &p->errors};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        *tables[i] = pfaff__carve_doubles(&carver, count * ny);
    double **vectors[] = {&p->rate_before, &p->y, &p->rate, &p->dy, &p->drate};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = pfaff__carve_doubles(&carver, ny);
    p->changes = pfaff__carve_doubles(&carver, count * PFAFF__NODES * ny);
    p->sources = pfaff__carve_doubles(&carver, count * PFAFF__NODES * ny);
    p->rates = pfaff__carve_doubles(&carver, PFAFF__NODES * ny);
    p->jacobians = pfaff__carve_doubles(&carver, PFAFF__NODES * ny * ny);
    p->dparameters = pfaff__carve_doubles(&carver, count * (s->parameters.count + s->inputs.count));
    p->kept_setting = pfaff__carve_doubles(&carver, s->setting_length);
    p->report = pfaff__carve_doubles(&carver, s->n + s->m + s->count[PFAFF_COLUMNS]);
    p->held = pfaff__carve(&carver, ny, sizeof *p->held);
    p->reassembly = pfaff__carve(&carver, pfaff__reassembly_bytes(s), 1);
    pfaff__collocation_carve(&p->collocation, s, &carver);
    pfaff__tangent_carve(&p->tangent, &run->solver, &carver);
    return carver.used;
}

static size_t count_in(const char *block)
{
    return ((const pfaff__sensitivity_state *)(const void *)block)->count;
}

/* Baumgarte's terms are no part of the motion. `t` tells which inputs a log has taken over. */
static void enter(pfaff__sensitivity *p, pfaff_integrator *run, double t)
{
    const pfaff_system *s = run->system;
    char *block = run->followers[FOLLOWER_SENSITIVITY].block;
    size_t count = count_in(block), width = s->parameters.count + s->inputs.count;
    carve(p, run, block, count);
    memcpy(p->kept_setting, run->equations.setting, s->setting_length * sizeof(double));
    double *gains = pfaff__setting(&run->equations, VAR_CONTROL);
    gains[CONTROL_DAMPING] = gains[CONTROL_STIFFNESS] = 0;
    for (size_t by = 0; by < count; by++) {
        double *changes = memset(p->dparameters + by * width, 0, width * sizeof *changes);
        if (!p->by[by].is_start)
            pfaff__vary_parameter(&p->tangent.v, p->by[by].index, changes);
        for (size_t i = 0; i < s->inputs.count; i++)
            changes[s->parameters.count + i] *= !pfaff__is_replayed(run, i, t);
    }
}

static void leave(const pfaff__sensitivity *p)
{
    memcpy(p->run->equations.setting, p->kept_setting, p->s->setting_length * sizeof(double));
    p->run->view = NULL;
}

void pfaff__aim(pfaff__sensitivity *p, size_t by, double dt)
{
    size_t width = p->s->parameters.count + p->s->inputs.count;
    double *dsetting = memset(p->tangent.v.dsetting, 0, p->s->setting_length * sizeof *dsetting);
    dsetting[0] = dt;
    memcpy(dsetting + p->s->layout.offset[VAR_PARAMETER], p->dparameters + by * width,
           width * sizeof *dsetting);
}

pfaff_status pfaff__linearize_at(pfaff__sensitivity *p, double t)
{
    pfaff_integrator *run = p->run;
    pfaff_status status = t < run->t ? pfaff__interpolate(run, t, p->y) : PFAFF_OK;
    run->equations.setting[0] = pfaff__smaller(t, run->t);
    const double *y = t < run->t ? p->y : run->y;
    if (status == PFAFF_OK)
        status = pfaff__linearize(&p->tangent, y, p->rate);
    return status;
}

static void follow(pfaff_integrator *run, const pfaff__moment *moment)
{
    pfaff__sensitivity p;
    enter(&p, run, moment->kind == MOMENT_STEP ? run->step_start : run->equations.setting[0]);
    pfaff__sensitivity_state *state = p.state;
    if (moment->kind == MOMENT_ARRIVAL)
        state->kept_status = state->status;
    if (moment->kind == MOMENT_RECALL)
        state->status = state->kept_status;
    if (state->status == PFAFF_OK || moment->kind == MOMENT_WRITTEN) {
        pfaff__message reason = run->trouble;
        state->status = run->is_moreau && moment->kind != MOMENT_WRITTEN
                            ? pfaff__fail(&run->trouble, PFAFF_E_ARGUMENT,
                                          "time-stepping has no sensitivities; choose another method")
                        : moment->kind == MOMENT_STEP ? pfaff__carry_over_step(&p)
                                                      : pfaff__carry_over_moment(&p, moment);
        if (state->status != PFAFF_OK)
            state->trouble = run->trouble;
        state->is_step_sound = moment->kind == MOMENT_STEP ? state->status == PFAFF_OK : state->is_step_sound;
        run->trouble = reason;
    } else if (moment->kind == MOMENT_STEP) {
        state->is_step_sound = false;
    }
    leave(&p);
}

static pfaff_status read_cause(pfaff_integrator *run, const char *name, pfaff__cause_of_change *cause)
{
    const pfaff_system *s = run->system;
    pfaff_quantity quantity;
    size_t index;
    pfaff_status status = pfaff__find(run, name, &quantity, &index);
    if (status != PFAFF_OK)
        return status;
    if (quantity == PFAFF_TIME || quantity == PFAFF_ACCELERATIONS || quantity > PFAFF_INPUTS)
        return pfaff__fail(
            &run->message, PFAFF_E_ARGUMENT,
            "cannot differentiate by '%s'; name a parameter, an input, a coordinate, a velocity or a state",
            name);
    if (quantity == PFAFF_VELOCITIES && pfaff__is_dragged(s, index))
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT,
                           "cannot differentiate by '%s'; with no mass, that velocity follows from the forces",
                           name);
    const size_t first[] = {
        [PFAFF_VELOCITIES] = s->n, [PFAFF_STATES] = 2 * s->n, [PFAFF_INPUTS] = s->parameters.count};
    *cause = (pfaff__cause_of_change){s->names[quantity][index], quantity < PFAFF_PARAMETERS,
                                      first[quantity] + index, 1, 0};
    return PFAFF_OK;
}

/* With no causes, it detaches. */
static pfaff_status attach(pfaff__sensitivity *p, pfaff_integrator *run, size_t count)
{
    pfaff_status status = PFAFF_OK;
    if (count > 0)
        status = pfaff__check_dense(&run->equations, run->host.limit[PFAFF_LIMIT_MEMORY], "sensitivities need");
    if (status == PFAFF_OK)
        status = pfaff__attach(run, FOLLOWER_SENSITIVITY, count ? follow : NULL, carve(p, run, NULL, count));
    if (status == PFAFF_OK && count > 0) {
        carve(p, run, run->followers[FOLLOWER_SENSITIVITY].block, count);
        p->state->count = count;
    }
    return status;
}

pfaff_status pfaff_integrator_set_sensitivities(pfaff_integrator *run, const char *const *names, size_t count)
{
    if (!run || run->is_moving)
        return pfaff__refuse_run(run);
    if (count > 0 && !names)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "the pointer to the names is NULL");
    pfaff_status status = PFAFF_OK;
    for (size_t by = 0; by < count && status == PFAFF_OK; by++)
        status = read_cause(run, names[by], &(pfaff__cause_of_change){0});
    if (status != PFAFF_OK)
        return status;
    pfaff__sensitivity p;
    if ((status = attach(&p, run, count)) != PFAFF_OK || count == 0)
        return pfaff__outcome(run, status);
    for (size_t by = 0; by < count; by++)
        read_cause(run, names[by], &p.by[by]);
    run->needs_start = true;
    return PFAFF_OK;
}

const char *pfaff_integrator_sensitivity_name(const pfaff_integrator *run, size_t by)
{
    char *block = run ? run->followers[FOLLOWER_SENSITIVITY].block : NULL;
    if (!block || by >= count_in(block))
        return NULL;
    pfaff__sensitivity p;
    carve(&p, (pfaff_integrator *)run, block, count_in(block));
    return p.by[by].name;
}

static void keep_causes(pfaff__archive *a, pfaff__sensitivity *p, size_t count)
{
    const pfaff_system *s = p->s;
    PFAFF__KEEP_EACH(a, "is_start", p->by, count, is_start, PFAFF__FLAG);
    PFAFF__KEEP_EACH(a, "index", p->by, count, index, PFAFF__COUNTER);
    for (pfaff__cause_of_change *c = p->by; c < p->by + count && pfaff__is_reading(a); c++) {
        size_t parameters = s->parameters.count;
        const char *name = c->is_start             ? (c->index < s->ny ? pfaff__name_in_y(s, c->index) : NULL)
                           : c->index < parameters ? pfaff_system_name(s, PFAFF_PARAMETERS, c->index)
                                                   : pfaff_system_name(s, PFAFF_INPUTS, c->index - parameters);
        if (!name || read_cause(p->run, name, c) != PFAFF_OK)
            pfaff__refuse_field(a, "index");
    }
    PFAFF__KEEP_EACH(a, "size", p->by, count, size, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "delay", p->by, count, delay, PFAFF__ANY);
}

void pfaff__keep_sensitivities(pfaff__archive *a, pfaff_integrator *run)
{
    pfaff__sensitivity p = {0};
    char *block = run->followers[FOLLOWER_SENSITIVITY].block;
    size_t count = block ? count_in(block) : pfaff__kept_count(a, "index"), length = count * run->system->ny;
    if (block)
        carve(&p, run, block, count);
    else if (count == 0 || pfaff__kept_count(a, "values") != length)
        pfaff__refuse_field(a, "values");
    else
        a->status = attach(&p, run, count);
    pfaff__sensitivity_state *state = p.state;
    if (!state || a->status != PFAFF_OK)
        return;
    bool has_doubt = state->doubt != NULL;
    keep_causes(a, &p, count);
    pfaff__keep_failure(a, &state->status, &state->trouble);
    PFAFF__KEEP_ALL(a, "values", p.now, length, PFAFF__ANY);
    PFAFF__KEEP_ALL(a, "peaks", p.peak, length, PFAFF__ANY);
    PFAFF__KEEP(a, "last_length", state->last_length, PFAFF__ANY);
    PFAFF__KEEP(a, "instant", state->instant, PFAFF__ANY);
    PFAFF__KEEP(a, "has_jumped", state->has_jumped, PFAFF__FLAG);
    PFAFF__KEEP(a, "has_doubt", has_doubt, PFAFF__FLAG);
    if (has_doubt && !state->doubt)
        state->doubt = "the time of an event has no derivative";
}

static const double *vary_rows(pfaff__sensitivity *p, pfaff_quantity quantity)
{
    const pfaff_system *s = p->s;
    const pfaff__equations *e = &p->run->equations;
    const double *drows = p->tangent.v.dresults[PROGRAM_ROWS], *dgap = drows + s->jacobian.column.count + s->m;
    const double *multipliers = pfaff__setting(e, VAR_MULTIPLIER),
                 *dmultipliers = p->tangent.v.dsetting + s->layout.offset[VAR_MULTIPLIER];
    memset(p->report, 0, (s->n + s->m) * sizeof *p->report);
    for (size_t k = 0; k < s->m && quantity != PFAFF_MODES; k++) {
        if (quantity != PFAFF_REACTIONS) {
            p->report[k] = dgap[quantity == PFAFF_RESIDUALS && s->rows.at[k].kind == PFAFF_CONSTRAINT_HOLONOMIC
                                    ? k
                                    : s->m + k];
            continue;
        }
        bool acts = e->mode[k] || s->rows.at[k].constraint->is_motor;
        for (size_t at = s->jacobian.first.at[k]; at < s->jacobian.first.at[k + 1] && acts; at++)
            p->report[s->jacobian.column.at[at]] +=
                dmultipliers[k] * e->jacobian[at] + multipliers[k] * drows[at];
    }
    return p->report;
}

static const double *array_of(pfaff__sensitivity *p, pfaff_quantity quantity)
{
    const pfaff_system *s = p->s;
    const pfaff__variation *v = &p->tangent.v;
    const uint32_t *at = s->layout.offset;
    const double *const arrays[PFAFF__QUANTITIES] = {
        [PFAFF_TIME] = v->dsetting,
        [PFAFF_POSITIONS] = p->dy,
        [PFAFF_VELOCITIES] = p->dy + s->n,
        [PFAFF_STATES] = p->dy + 2 * s->n,
        [PFAFF_ACCELERATIONS] = v->dsetting + at[VAR_ACCELERATION],
        [PFAFF_PARAMETERS] = v->dsetting + at[VAR_PARAMETER],
        [PFAFF_INPUTS] = v->dsetting + at[VAR_INPUT],
        [PFAFF_MULTIPLIERS] = v->dsetting + at[VAR_MULTIPLIER],
        [PFAFF_OUTPUTS] = v->dresults[PROGRAM_OUTPUTS],
        [PFAFF_ENERGY] = v->dresults[PROGRAM_OUTPUTS] + s->outputs.count,
        [PFAFF_GRIPS] = v->dresults[PROGRAM_GRIPS],
    };
    return arrays[quantity] ? arrays[quantity] : vary_rows(p, quantity);
}

static const double *columns(pfaff__sensitivity *p)
{
    static const pfaff_quantity order[] = PFAFF__COLUMN_ORDER;
    for (size_t k = 0, next = 0; k < sizeof order / sizeof *order; next += p->s->count[order[k++]])
        memcpy(p->report + next, array_of(p, order[k]), p->s->count[order[k]] * sizeof *p->report);
    return p->report;
}

void pfaff__forget_loads(pfaff__variation *v)
{
    const pfaff_system *s = v->e->system;
    for (size_t k = 0; k < s->m; k++)
        v->dsetting[s->layout.offset[VAR_MULTIPLIER] + k] = NAN;
    for (size_t i = 0; i < s->count[PFAFF_GRIPS]; i++)
        v->dresults[PROGRAM_GRIPS][i] = NAN;
    for (size_t i = 0; i < s->outputs.count; i++) {
        if (pfaff__uses(&s->graph, s->results[PROGRAM_OUTPUTS].at[i]) & USES(VAR_MULTIPLIER))
            v->dresults[PROGRAM_OUTPUTS][i] = NAN;
    }
}

/* From the change of the state in p->dy. */
static pfaff_status vary_results(pfaff__sensitivity *p, double t, pfaff_quantity quantity, size_t by,
                                 double delay)
{
    bool is_plain = quantity <= PFAFF_INPUTS && quantity != PFAFF_ACCELERATIONS;
    pfaff_status status = is_plain ? PFAFF_OK : pfaff__linearize_at(p, t);
    pfaff__aim(p, by, delay);
    if (is_plain || status != PFAFF_OK ||
        (status = pfaff__vary_motion(&p->tangent, p->dy, p->drate)) != PFAFF_OK)
        return status;
    status = pfaff__vary(&p->tangent.v, PROGRAM_OUTPUTS, p->dy);
    if (status == PFAFF_OK)
        status = pfaff__vary(&p->tangent.v, PROGRAM_GRIPS, p->dy);
    if (p->tangent.is_strained && quantity != PFAFF_REACTIONS)
        pfaff__forget_loads(&p->tangent.v);
    return status;
}

typedef struct {
    const double *t; /* NULL for the present */
    bool follows_events;
    pfaff_quantity quantity;
    size_t by, first, count;
} request;

static pfaff_status work_out(pfaff__sensitivity *p, const request *r, double t, double *values)
{
    pfaff_integrator *run = p->run;
    const pfaff__sensitivity_state *state = p->state;
    if (state->status != PFAFF_OK && (t == run->t || !state->is_step_sound))
        return pfaff__fail(&run->trouble, state->status, "%s", state->trouble.text);
    if (r->follows_events && state->doubt)
        return pfaff__fail(&run->trouble, PFAFF_E_SINGULAR,
                           "the time of the events at t = %s has no derivative: %s", pfaff__show(t).text,
                           state->doubt);
    double delay = r->follows_events ? p->by[r->by].delay : 0;
    for (size_t i = 0; i < p->s->ny; i++)
        p->dy[i] = p->now[r->by * p->s->ny + i] + delay * run->rate[i];
    pfaff_status status = t < run->t ? pfaff__sample_column(p, t, r->by) : PFAFF_OK;
    if (status != PFAFF_OK || (status = vary_results(p, t, r->quantity, r->by, delay)) != PFAFF_OK)
        return status;
    const double *all = (r->quantity == PFAFF_COLUMNS ? columns(p) : array_of(p, r->quantity)) + r->first;
    for (size_t i = 0; i < r->count; i++) /* one without a derivative does not hide the others */
        values[i] = isfinite(all[i]) ? all[i] : NAN;
    size_t bad = pfaff__first_nonfinite(all, r->count);
    if (bad < r->count && r->quantity >= PFAFF_MULTIPLIERS && p->tangent.is_strained)
        return pfaff__fail(&run->trouble, PFAFF_E_SINGULAR,
                           "at t = %s, redundant rows share their load by their limits, and the derivatives of "
                           "their multipliers are not known",
                           pfaff__show(t).text);
    if (bad < r->count)
        return pfaff__fail(&run->trouble, PFAFF_E_SINGULAR, "'%s' has no derivative by '%s' at t = %s",
                           p->s->names[r->quantity][r->first + bad], p->by[r->by].name, pfaff__show(t).text);
    return PFAFF_OK;
}

static pfaff_status answer(pfaff_integrator *run, request r, double *values, size_t room)
{
    const pfaff__follower *follower = &run->followers[FOLLOWER_SENSITIVITY];
    size_t count = follower->block ? ((const pfaff__sensitivity_state *)(void *)follower->block)->count : 0;
    if (r.by >= count)
        return pfaff__fail(
            &run->message, count ? PFAFF_E_ARGUMENT : PFAFF_E_ORDER,
            "there is no sensitivity number %zu; pfaff_integrator_set_sensitivities has named %zu", r.by,
            count);
    if ((unsigned)r.quantity >= PFAFF_IMPULSES || !values || room < r.count)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT,
                           "sensitivities take a quantity other than the impulses, and room for %zu values",
                           r.count);
    pfaff_status status = pfaff__ready(run);
    double t = r.t ? *r.t : run->t;
    if (status != PFAFF_OK || (status = pfaff__check_within_step(run, t)) != PFAFF_OK)
        return pfaff__outcome(run, status);
    if (r.follows_events && run->events.count == 0)
        return pfaff__fail(&run->message, PFAFF_E_ORDER, "no event is at hand");
    bool is_past = run->has_turned && t != run->t;
    if (is_past)
        pfaff__swap_regimes(run);
    pfaff__sensitivity p;
    enter(&p, run, t);
    status = work_out(&p, &r, t, values);
    leave(&p);
    if (is_past)
        pfaff__swap_regimes(run);
    return pfaff__outcome(run, status);
}

pfaff_status pfaff_integrator_get_sensitivity(pfaff_integrator *run, const char *name, size_t by, double *value)
{
    request r = {.by = by, .count = 1};
    pfaff_status status = pfaff__find(run, name, &r.quantity, &r.first);
    return status == PFAFF_OK ? answer(run, r, value, 1) : status;
}

pfaff_status pfaff_integrator_sample_sensitivities(pfaff_integrator *run, double t, pfaff_quantity quantity,
                                                   size_t by, double *values, size_t count)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
    return answer(run, (request){&t, false, quantity, by, 0, pfaff_system_count(run->system, quantity)}, values,
                  count);
}

pfaff_status pfaff_integrator_get_event_sensitivities(pfaff_integrator *run, pfaff_quantity quantity, size_t by,
                                                      double *values, size_t count)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
    return answer(run, (request){NULL, true, quantity, by, 0, pfaff_system_count(run->system, quantity)},
                  values, count);
}

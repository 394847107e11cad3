/* The derivatives at the start, and across an instant.
 *
 * An instant's time has a derivative of its own, its delay, which keeps the reading that caused it at zero. The
 * columns take on the delay times the rate before, pass through each impulse and reset, and give up the delay
 * times the rate after. */
#include "analysis/sensitivity.h"
#include "base/dense.h"
#include "solve/contact.h"
#include "solve/reassemble.h"
#include <string.h>

static double *column(const pfaff__sensitivity *p, size_t by)
{
    return p->now + by * p->s->ny;
}

static pfaff_status refuse(pfaff__sensitivity *p, size_t by, const char *why)
{
    return pfaff__fail(&p->run->trouble, PFAFF_E_SINGULAR,
                       "the motion has no derivative by '%s' from t = %s on: %s", p->by[by].name,
                       pfaff__when(&p->run->equations).text, why);
}

static void begin(pfaff__sensitivity *p, const double *y)
{
    const pfaff_system *s = p->s;
    size_t count = p->state->count;
    *p->state = (pfaff__sensitivity_state){.count = count, .instant = NAN};
    memset(p->now, 0, count * s->ny * sizeof *p->now);
    memset(p->peak, 0, count * s->ny * sizeof *p->peak);
    pfaff__vary_about(&p->tangent.v, y);
    for (size_t by = 0; by < count; by++) {
        pfaff__cause_of_change *cause = &p->by[by];
        size_t first = cause->index < 2 * s->n ? cause->index / s->n * s->n : cause->index;
        double size = cause->is_start ? pfaff__largest(y + first, cause->index < 2 * s->n ? s->n : 1)
                                      : fabs(pfaff__setting(&p->run->equations, VAR_PARAMETER)[cause->index]);
        cause->size = size > 0 ? size : 1;
        cause->delay = 0;
        pfaff__aim(p, by, 0);
        for (int pass = 0; pass < 3; pass++) {
            pfaff__vary(&p->tangent.v, PROGRAM_START, column(p, by));
            memcpy(column(p, by), p->tangent.v.dresults[PROGRAM_START], s->ny * sizeof *p->now);
        }
    }
}

static pfaff_status reassemble(pfaff__sensitivity *p, size_t by, const pfaff__assembly *assembly,
                               const double *guess)
{
    bool fits;
    pfaff__aim(p, by, 0);
    pfaff_status status =
        pfaff__reassemble(&p->run->solver, &p->tangent.v, assembly, guess, p->reassembly, column(p, by), &fits);
    return status != PFAFF_OK || fits
               ? status
               : refuse(p, by, "the values that are held would contradict the constraints");
}

/* States that begin at a function of the coordinates may move those in turn. */
static pfaff_status reassemble_start(pfaff__sensitivity *p, size_t by, const pfaff__moment *moment)
{
    const pfaff_system *s = p->s;
    pfaff_status status = reassemble(p, by, moment->assembly, moment->guess);
    for (int pass = 0; pass < 50 && status == PFAFF_OK && s->states_follow_coordinates; pass++) {
        pfaff__vary(&p->tangent.v, PROGRAM_START, column(p, by));
        const double *states = p->tangent.v.dresults[PROGRAM_START] + 2 * s->n;
        if (memcmp(states, column(p, by) + 2 * s->n, s->states.count * sizeof *states) == 0)
            break;
        memcpy(column(p, by) + 2 * s->n, states, s->states.count * sizeof *states);
        status = reassemble(p, by, moment->assembly, moment->y);
    }
    return status;
}

static pfaff_status follow_assembly(pfaff__sensitivity *p, size_t by, const pfaff__moment *moment)
{
    const pfaff_integrator *run = p->run;
    bool is_model = moment->assembly->is_start;
    if (is_model && !p->by[by].is_start)
        return reassemble_start(p, by, moment);
    pfaff__assembly assembly = {.held = p->held, .levels = moment->assembly->levels};
    bool is_varied = p->by[by].is_start && run->needs_start;
    for (size_t i = 0; i < p->s->ny; i++) {
        bool is_own = is_varied && i == p->by[by].index;
        p->held[i] = is_own || (!is_model && run->edit[i] == EDIT_HELD);
        if (is_varied || run->edit[i] != EDIT_NONE)
            column(p, by)[i] = is_own;
    }
    return reassemble(p, by, &assembly, is_model ? moment->y : moment->guess);
}

/* What of a gap's change is no error of the run. */
static bool opens(const pfaff__sensitivity *p, size_t by, size_t row)
{
    const pfaff_system *s = p->s;
    const pfaff_integrator *run = p->run;
    double size = 0, reach = pfaff__largest(column(p, by), s->n) + pfaff__largest(p->peak + by * s->ny, s->n);
    reach += 1e-3 * run->control.reach[0] / p->by[by].size;
    for (size_t at = s->jacobian.first.at[row]; at < s->jacobian.first.at[row + 1]; at++)
        size += fabs(run->equations.jacobian[at]) * reach;
    return !(fabs(p->tangent.v.dresults[PROGRAM_ROWS][s->jacobian.column.count + s->m + row]) <=
             pfaff__larger(1e-5, 100 * run->tolerance) * size);
}

static pfaff_status check_closed(pfaff__sensitivity *p, size_t by)
{
    for (size_t i = 0; i < p->s->contacts.count; i++) {
        const pfaff__contact *c = &p->s->contacts.at[i];
        if (!c->has_gap || pfaff__mode_of(&p->run->solver, c) != PFAFF_MODE_HOLDING || !opens(p, by, c->first))
            continue;
        refuse(p, by, "a change would decide whether ");
        pfaff__append(&p->run->trouble, "'%s' is closed at that instant", c->name);
        return PFAFF_E_SINGULAR;
    }
    return PFAFF_OK;
}

static pfaff_status vary_reading(pfaff__sensitivity *p, size_t at, const double *dy, double *change)
{
    pfaff_status status = pfaff__vary_motion(&p->tangent, dy, p->drate);
    return status == PFAFF_OK ? pfaff__vary_reading(&p->tangent, at, dy, change) : status;
}

static pfaff_status find_delays(pfaff__sensitivity *p)
{
    pfaff_integrator *run = p->run;
    pfaff_status status = pfaff__linearize_at(p, run->t);
    bool is_first = true;
    for (size_t at = 0; at < run->guards.count && status == PFAFF_OK; at++) {
        if (!pfaff__is_outside(run, at, run->guards.now[at]))
            continue;
        double rate = NAN, change = NAN;
        memset(p->tangent.v.dsetting, 0, p->s->setting_length * sizeof(double));
        p->tangent.v.dsetting[0] = 1;
        status = vary_reading(p, at, p->rate_before, &rate);
        for (size_t by = 0; by < p->state->count && status == PFAFF_OK; by++) {
            pfaff__aim(p, by, 0);
            status = vary_reading(p, at, column(p, by), &change);
            double delay = change == 0 ? 0 : -change / rate, *first = &p->by[by].delay;
            if (!isfinite(delay))
                p->state->doubt = "an event is only grazed";
            else if (is_first)
                *first = delay;
            else if (fabs(delay - *first) >
                     1e-5 * (fabs(delay) + fabs(*first)) + 1e-8 * run->control.elapsed / p->by[by].size)
                p->state->doubt = "a change would decide which of several events comes first";
        }
        is_first = false;
    }
    return status;
}

static void add_delays(pfaff__sensitivity *p, double sign, const double *rate)
{
    for (size_t by = 0; by < p->state->count; by++)
        pfaff__add_times(column(p, by), sign * p->by[by].delay, rate, p->s->ny);
}

static pfaff_status arrive(pfaff__sensitivity *p, const pfaff__moment *moment)
{
    pfaff_integrator *run = p->run;
    pfaff__sensitivity_state *state = p->state;
    memcpy(p->before, p->now, state->count * p->s->ny * sizeof *p->now);
    memcpy(p->rate_before, run->rate, p->s->ny * sizeof *run->rate);
    state->has_jumped = false;
    if (!moment->is_forced || state->instant != run->t) {
        for (size_t by = 0; by < state->count; by++)
            p->by[by].delay = 0;
        state->doubt = moment->is_forced ? "the contacts change at a time that no one reading decides" : NULL;
    }
    state->instant = run->t;
    pfaff_status status = moment->is_located ? find_delays(p) : PFAFF_OK;
    add_delays(p, 1, p->rate_before);
    return status;
}

static pfaff_status follow_blow(pfaff__sensitivity *p, const pfaff__blow *blow)
{
    const pfaff_system *s = p->s;
    pfaff__variation *v = &p->tangent.v;
    if (blow->irregularity)
        return refuse(p, 0, blow->irregularity);
    pfaff_status status = pfaff__linearize_blow(&p->tangent, blow);
    for (size_t by = 0; by < p->state->count && status == PFAFF_OK; by++) {
        pfaff__aim(p, by, p->by[by].delay);
        if ((status = pfaff__vary_blow(&p->tangent, blow, column(p, by))) == PFAFF_OK)
            status = check_closed(p, by);
        pfaff__add_times(column(p, by) + s->n, PFAFF__INSTANT, v->dsetting + s->layout.offset[VAR_ACCELERATION],
                         s->n);
    }
    return status;
}

static pfaff_status follow_resets(pfaff__sensitivity *p, const double *y)
{
    const pfaff_system *s = p->s;
    bool uses_solution = s->drag != NULL;
    for (size_t k = 0; k < s->resets.count; k++)
        uses_solution |= (pfaff__uses(&s->graph, s->results[PROGRAM_RESETS].at[k]) & USES_SOLUTION) != 0;
    pfaff__vary_about(&p->tangent.v, y);
    pfaff_status status = uses_solution ? pfaff__linearize(&p->tangent, y, p->rate) : PFAFF_OK;
    for (size_t by = 0; by < p->state->count && status == PFAFF_OK; by++) {
        pfaff__aim(p, by, p->by[by].delay);
        if (s->drag) /* the velocities may have jumped at this instant */
            status = pfaff__balance_tangent(&p->tangent, column(p, by));
        if (uses_solution && status == PFAFF_OK)
            status = pfaff__vary_motion(&p->tangent, column(p, by), p->drate);
        if (status == PFAFF_OK)
            status = pfaff__vary(&p->tangent.v, PROGRAM_RESETS, column(p, by));
        pfaff__carry_out_resets(p->run, p->tangent.v.dresults[PROGRAM_RESETS], column(p, by));
    }
    return status;
}

/* A doubtful delay does no harm where nothing jumps. */
static pfaff_status depart(pfaff__sensitivity *p, bool is_transition)
{
    pfaff_integrator *run = p->run;
    size_t n = p->s->n;
    bool jumps = p->state->has_jumped;
    for (size_t i = n; i < p->s->ny; i++) {
        double size = i < 2 * n ? pfaff__largest(p->rate_before + n, n) : fabs(p->rate_before[i]);
        size += run->peak[i] / run->control.elapsed;
        jumps |= fabs(run->rate[i] - p->rate_before[i]) > 1e-4 * size;
    }
    for (size_t i = 0; i < n && p->s->drag; i++) /* with no mass, it takes no impulse */
        jumps |= fabs(run->rate[i] - p->rate_before[i]) > 1e-4 * run->control.reach[1];
    if (is_transition && p->state->doubt && jumps)
        return refuse(p, 0, p->state->doubt);
    bool is_bound = run->solver.regime.holding || p->s->drag;
    pfaff_status status = is_bound ? pfaff__linearize_at(p, run->t) : PFAFF_OK;
    for (size_t by = 0; by < p->state->count && status == PFAFF_OK && is_bound; by++) {
        pfaff__aim(p, by, is_transition ? p->by[by].delay : 0);
        if ((status = pfaff__vary(&p->tangent.v, PROGRAM_ROWS, column(p, by))) == PFAFF_OK)
            status = check_closed(p, by);
        if (status == PFAFF_OK) /* friction that sticks takes what is left across its slip */
            status = pfaff__project_tangent(&p->tangent, column(p, by));
    }
    if (is_transition)
        add_delays(p, -1, run->rate);
    return status;
}

pfaff_status pfaff__carry_over_moment(pfaff__sensitivity *p, const pfaff__moment *moment)
{
    pfaff_status status = PFAFF_OK;
    p->state->has_jumped |= moment->kind == MOMENT_IMPULSE || moment->kind == MOMENT_RESET;
    switch (moment->kind) {
    case MOMENT_WRITTEN:
        begin(p, moment->y);
        return PFAFF_OK;
    case MOMENT_ASSEMBLED:
        pfaff__vary_about(&p->tangent.v, moment->y);
        for (size_t by = 0; by < p->state->count && status == PFAFF_OK; by++) {
            p->by[by].delay = 0;
            status = follow_assembly(p, by, moment);
        }
        return status;
    case MOMENT_ARRIVAL:
        return arrive(p, moment);
    case MOMENT_IMPULSE:
        return follow_blow(p, moment->blow);
    case MOMENT_RESET:
        return follow_resets(p, moment->y);
    case MOMENT_RECALL:
        memcpy(p->now, p->before, p->state->count * p->s->ny * sizeof *p->now);
        return PFAFF_OK;
    case MOMENT_REFUSAL:
        return refuse(p, 0, "a change of the run has failed half way; start it anew");
    default:
        return depart(p, moment->kind == MOMENT_DEPARTURE);
    }
}

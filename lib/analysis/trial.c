/* One run of a study at given values of the unknowns: its results at the targets, and their slopes. */
#include "analysis/study.h"
#include <string.h>

/* Values that fail together may pass once the others have been set. */
static pfaff_status set_unknowns(const pfaff_study *s, const double *values)
{
    pfaff_status status = PFAFF_E_NONFINITE;
    for (int pass = 0; pass < 2 && status != PFAFF_OK; pass++) {
        status = PFAFF_OK;
        for (size_t j = 0; j < s->unknowns.count; j++) {
            const unknown *u = &s->unknowns.at[j];
            pfaff_status own = pfaff_integrator_set_at(s->run, u->quantity, u->index, values[j]);
            status = own == PFAFF_OK ? status : own;
        }
    }
    return status;
}

static pfaff_status start(pfaff_study *s, const double *values, bool with_slopes)
{
    pfaff_integrator *run = s->run;
    const pfaff_integrator *original = s->original;
    pfaff_status status = PFAFF_OK;
    if (with_slopes != s->differentiates) {
        status = pfaff_integrator_set_sensitivities(run, s->names, with_slopes ? s->unknowns.count : 0);
        s->differentiates = with_slopes && status == PFAFF_OK;
    }
    if (pfaff__is_fatal(status))
        return status;
    memcpy(run->edit, original->edit, run->system->ny * sizeof *run->edit);
    memcpy(run->edited, original->edited, run->system->ny * sizeof *run->edited);
    run->edited_time = original->edited_time;
    run->has_edits = original->has_edits;
    status = set_unknowns(s, values);
    return status == PFAFF_OK ? pfaff_integrator_start(run) : status;
}

static bool is_overdue(const pfaff_study *s)
{
    return s->most_steps && s->steps > s->most_steps;
}

/* A wild trial can make the model stiff or unstable, and is then given up. */
static pfaff_status watch(void *user, double t)
{
    pfaff_study *s = user;
    s->is_asking = true;
    s->is_cancelled |= s->host.monitor && s->host.monitor(s->host.monitor_user, t) != PFAFF_OK;
    s->is_asking = false;
    s->steps++;
    return s->is_cancelled || is_overdue(s) ? PFAFF_E_CANCELLED : PFAFF_OK;
}

static pfaff_status step(pfaff_study *s, double end, double span)
{
    pfaff_integrator *run = s->run;
    pfaff_status status = pfaff__ready(run);
    if (status == PFAFF_OK)
        status = pfaff__step(run, end, pfaff__cautious_step(span, end));
    return pfaff__outcome(run, status);
}

/* Of a whole array, into s->read. A time of NaN is that of the events at hand. */
static void read_slopes(pfaff_study *s, trial *at, pfaff_quantity quantity, double t)
{
    size_t count = s->run->system->count[quantity];
    for (size_t j = 0; j < s->unknowns.count && at->is_exact; j++) {
        double *slopes = s->read + j * count;
        at->is_exact = (isnan(t) ? pfaff_integrator_get_event_sensitivities(s->run, quantity, j, slopes, count)
                                 : pfaff_integrator_sample_sensitivities(s->run, t, quantity, j, slopes,
                                                                         count)) == PFAFF_OK;
    }
}

static void keep_slopes(const pfaff_study *s, trial *at, size_t i)
{
    const measure *m = &s->measures.at[s->targets.at[i].measure];
    for (size_t j = 0; j < s->unknowns.count && at->is_exact; j++) {
        double slope = at->slopes[j * s->targets.count + i] =
            s->read[j * s->run->system->count[m->quantity] + m->index];
        at->is_exact = isfinite(slope);
    }
}

static pfaff_status read_result(const pfaff_study *s, const measure *m, double t, double *result)
{
    const double *values = NULL;
    pfaff_status status = pfaff__ready(s->run);
    if (status == PFAFF_OK && (status = pfaff__observe(s->run, t, m->quantity, &values)) == PFAFF_OK)
        *result = values[m->index];
    return pfaff__outcome(s->run, status);
}

static pfaff_status run_through_data(pfaff_study *s, trial *at)
{
    const target *targets = s->targets.at;
    double end = targets[s->used - 1].t, span = end - s->run->t;
    pfaff_status status = PFAFF_OK;
    for (size_t i = 0; i < s->used && status >= PFAFF_OK; i++) {
        const measure *m = &s->measures.at[targets[i].measure];
        double t = at->times[i] = targets[i].t;
        while (s->run->t < t && status >= PFAFF_OK)
            status = step(s, end, span);
        if (status < PFAFF_OK || (status = read_result(s, m, t, &at->results[i])) != PFAFF_OK)
            break;
        if (!isfinite(at->results[i]))
            return pfaff__fail(&s->run->message, PFAFF_E_NONFINITE, "'%s' is not finite at t = %s", m->name,
                               pfaff__show(t).text);
        if (i == 0 || t != targets[i - 1].t || m->quantity != s->measures.at[targets[i - 1].measure].quantity)
            read_slopes(s, at, m->quantity, t);
        keep_slopes(s, at, i);
    }
    return status;
}

/* A smooth peak changes as if its time were fixed. One at an event moves with that, and the run knows how only
 * for the side after it. A later record may make up for slopes that are missing, so they are only marked. */
static pfaff_status follow_extreme(pfaff_study *s, trial *at, size_t i, bool is_first)
{
    const measure *m = &s->measures.at[i];
    double value = 0, t = 0, after = NAN;
    pfaff_status status = pfaff_integrator_get_extreme(s->run, m->index, m->side, &value, &t);
    if (status != PFAFF_OK || (!is_first && value == at->results[i] && t == at->times[i]))
        return status;
    at->results[i] = value;
    at->times[i] = t;
    trial marked = *at;
    marked.is_exact &= m->index < s->run->system->count[PFAFF_COLUMNS];
    bool is_at_event = t == s->run->t && s->run->events.count && !is_first;
    if (marked.is_exact && is_at_event && (status = read_result(s, m, t, &after)) == PFAFF_OK)
        marked.is_exact = fabs(after - value) <= pfaff__accuracy(s) * at->sizes[i];
    read_slopes(s, &marked, PFAFF_COLUMNS, is_at_event ? NAN : t);
    keep_slopes(s, &marked, i);
    if (!marked.is_exact && at->is_exact)
        at->slopes[i] = NAN;
    return status;
}

static pfaff_status follow_goals(pfaff_study *s, trial *at, bool is_first)
{
    pfaff_status status = PFAFF_OK;
    for (size_t i = 0; i < s->measures.count && status == PFAFF_OK; i++) {
        const measure *m = &s->measures.at[i];
        double other = 0;
        if (m->side &&
            (status = pfaff_integrator_get_extreme(s->run, m->index, -m->side, &other, NULL)) == PFAFF_OK)
            status = follow_extreme(s, at, i, is_first);
        else if (!m->side)
            status = read_result(s, m, at->times[i] = s->run->t, &at->results[i]);
        double size = fmax(fabs(at->results[i]), fabs(other));
        at->sizes[i] = fmax(is_first ? fabs(s->targets.at[i].value) : at->sizes[i], isfinite(size) ? size : 0);
    }
    return status;
}

static const char *stopping_event(const pfaff_integrator *run)
{
    for (size_t i = 0; i < run->system->triggers.count; i++) {
        const pfaff__trigger *trigger = &run->system->triggers.at[i];
        for (size_t k = 0; trigger->stops && k < pfaff_integrator_event_count(run); k++) {
            if (strcmp(pfaff_integrator_event_name(run, k), trigger->name) == 0)
                return trigger->name;
        }
    }
    return NULL;
}

static pfaff_status run_to_goals(pfaff_study *s, trial *at)
{
    pfaff_integrator *run = s->run;
    double end = isnan(s->until) ? pfaff_integrator_end_time(run) : s->until, span = end - run->t;
    if (!(span >= 0 && isfinite(span)))
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "its end time is %s", pfaff__show(end).text);
    pfaff_status ending = PFAFF_OK, status = follow_goals(s, at, true);
    while (status == PFAFF_OK && ending == PFAFF_OK && run->t < end)
        status = (ending = step(s, end, span)) < PFAFF_OK ? ending : follow_goals(s, at, false);
    at->stopped_by = ending == PFAFF_STOPPED ? stopping_event(run) : NULL;
    if (ending == PFAFF_OK && isnan(s->until) && !pfaff__is_number(&run->system->graph, run->system->until))
        at->is_exact = false; /* the end may move with the unknowns */
    for (size_t i = 0; i < s->measures.count && status == PFAFF_OK; i++) {
        const measure *m = &s->measures.at[i];
        if (!isfinite(at->results[i]))
            return pfaff__fail(&run->message, PFAFF_E_NONFINITE, "'%s' is not finite", m->name);
        if (!m->side) {
            read_slopes(s, at, m->quantity, ending == PFAFF_STOPPED ? NAN : run->t);
            keep_slopes(s, at, i);
        }
        at->is_exact = at->is_exact && !isnan(at->slopes[i]);
    }
    return status;
}

pfaff_status pfaff__try(pfaff_study *s, trial *at, bool with_slopes)
{
    s->runs++;
    s->steps = 0;
    pfaff_integrator_set_monitor(s->run, watch, s);
    pfaff_status status = start(s, at->values, with_slopes && !s->spares_sensitivities);
    at->is_exact = s->differentiates;
    if (status == PFAFF_OK)
        status = s->has_goals ? run_to_goals(s, at) : run_through_data(s, at);
    if (s->is_cancelled)
        status = pfaff__fail(&s->run->message, PFAFF_E_CANCELLED, "cancelled");
    else if (is_overdue(s))
        status = pfaff__fail(&s->run->message, PFAFF_E_STEP,
                             "it takes far more steps than the first, by t = %s", pfaff__show(s->run->t).text);
    if (status == PFAFF_OK && !s->most_steps && s->used == s->targets.count)
        s->most_steps = 100 * s->steps + (s->has_goals ? 100000 : 10000);
    if (status != PFAFF_OK) {
        pfaff__fail(&s->failure, status, "the run with ");
        pfaff__append_values(s, &s->failure, at->values);
        pfaff__append(&s->failure, " failed: %s", pfaff_integrator_message(s->run));
    }
    return status;
}

/* Central, unless a bound or a failure leaves only one side. */
static pfaff_status take_difference(pfaff_study *s, trial *at, size_t j)
{
    const unknown *u = &s->unknowns.at[j];
    double *slopes = memset(at->slopes + j * s->targets.count, 0, s->used * sizeof *slopes), width = 0;
    double stride =
        (s->run->is_moreau ? 3e-3 : cbrt(pfaff__accuracy(s)) / 8) * pfaff__scale_of(u, at->values[j]);
    pfaff_status status = PFAFF_OK;
    memcpy(s->aside.values, at->values, s->unknowns.count * sizeof *at->values);
    for (int side = -1; side <= 1 && !pfaff__is_fatal(status); side += 2) {
        s->aside.values[j] = pfaff__within(u, at->values[j] + side * stride);
        if (s->aside.values[j] == at->values[j] || (status = pfaff__try(s, &s->aside, false)) != PFAFF_OK)
            continue;
        width += fabs(s->aside.values[j] - at->values[j]);
        for (size_t i = 0; i < s->used; i++)
            slopes[i] += side * (s->aside.results[i] - at->results[i]);
    }
    for (size_t i = 0; i < s->used && width > 0; i++)
        slopes[i] /= width;
    return width > 0 && !pfaff__is_fatal(status) ? PFAFF_OK : status;
}

pfaff_status pfaff__complete_slopes(pfaff_study *s, trial *at)
{
    pfaff_status status = PFAFF_OK;
    for (size_t j = 0; j < s->unknowns.count && !at->is_exact && status == PFAFF_OK; j++)
        status = take_difference(s, at, j);
    return status;
}

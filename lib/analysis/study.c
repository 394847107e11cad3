/* The life of a study: what is to be found, what it is to meet, and the results. */
#include "analysis/study.h"
#include "base/text.h"
#include <string.h>

pfaff_status pfaff_study_create(pfaff_study **study, const pfaff_integrator *run)
{
    if (study)
        *study = NULL;
    if (!study || !run)
        return PFAFF_E_ARGUMENT;
    pfaff_study *s = run->host.allocate(run->host.allocator_user, sizeof *s);
    if (!s)
        return PFAFF_E_MEMORY;
    memset(s, 0, sizeof *s);
    s->host = run->host;
    s->job.host = &s->host;
    s->job.message = &s->message;
    s->heap.job = &s->job;
    pfaff_status status = pfaff_integrator_copy(&s->original, run);
    if (status == PFAFF_OK)
        *study = s;
    else
        pfaff_study_free(s);
    return status;
}

void pfaff_study_free(pfaff_study *study)
{
    if (!study)
        return;
    pfaff_integrator_free(study->run);
    pfaff_integrator_free(study->original);
    pfaff__heap_release(&study->heap, &study->host);
    study->host.release(study->host.allocator_user, study);
}

const char *pfaff_study_message(const pfaff_study *study)
{
    return study ? study->message.text : "";
}

const char *pfaff_study_warnings(const pfaff_study *study)
{
    return study ? study->warnings.text : "";
}

static pfaff_status find(pfaff_study *s, const char **name, pfaff_quantity *quantity, size_t *index)
{
    const pfaff_system *system = s->original->system;
    if (pfaff_system_find(system, *name, quantity, index) == PFAFF_OK) {
        *name = pfaff_system_name(system, *quantity, *index);
        return PFAFF_OK;
    }
    pfaff__suggestion suggestion = {.wrong = *name ? *name : ""};
    pfaff__suggest_among(&suggestion, &system->index);
    return pfaff__fail(&s->message, PFAFF_E_ARGUMENT, "the model has no parameter or result named '%s'%s",
                       suggestion.wrong, pfaff__hint_of(&suggestion).text);
}

typedef struct {
    pfaff_study *s;
    unknown unknown;
    measure measure;
    const double *times, *values;
    size_t count;
} addition;

static void add_unknown(void *argument)
{
    addition *a = argument;
    PFAFF__PUSH(&a->s->heap, a->s->unknowns, a->unknown);
    a->s->has_results = false;
}

pfaff_status pfaff__refuse_study(pfaff_study *s)
{
    return s ? pfaff__refuse_reentry(&s->message, "a study") : PFAFF_E_ARGUMENT;
}

pfaff_status pfaff_study_vary(pfaff_study *study, const char *name, double low, double high)
{
    if (!study || study->is_asking)
        return pfaff__refuse_study(study);
    unknown u = {.name = name, .low = low, .high = high};
    pfaff_status status = find(study, &u.name, &u.quantity, &u.index);
    if (status != PFAFF_OK)
        return status;
    if (u.quantity == PFAFF_TIME || u.quantity == PFAFF_ACCELERATIONS || u.quantity > PFAFF_INPUTS)
        return pfaff__fail(&study->message, PFAFF_E_ARGUMENT,
                           "'%s' cannot be varied; only parameters, inputs and starts can", name);
    if (!(low < high))
        return pfaff__fail(&study->message, PFAFF_E_ARGUMENT, "the bounds of '%s' leave no room: %s to %s",
                           name, pfaff__show(low).text, pfaff__show(high).text);
    for (size_t j = 0; j < study->unknowns.count; j++) {
        if (study->unknowns.at[j].name == u.name)
            return pfaff__fail(&study->message, PFAFF_E_ARGUMENT, "'%s' is varied already", name);
    }
    return pfaff__protect(&study->job, add_unknown, &(addition){.s = study, .unknown = u});
}

static void add_measure(void *argument)
{
    addition *a = argument;
    pfaff_study *s = a->s;
    a->measure.name = pfaff__print(&s->heap, "%s", a->measure.name);
    PFAFF__RESERVE(&s->heap, s->targets, s->targets.count + a->count);
    PFAFF__PUSH(&s->heap, s->measures, a->measure);
    for (size_t i = 0; i < a->count; i++, s->targets.count++)
        s->targets.at[s->targets.count] =
            (target){a->times[i], a->values[i], s->measures.count - 1, s->targets.count};
    s->has_results = false;
}

static pfaff_status refuse_mixture(pfaff_study *s)
{
    return pfaff__fail(&s->message, PFAFF_E_ORDER, "a study has either data or goals, and not both");
}

pfaff_status pfaff_study_add_data(pfaff_study *study, const char *name, const double *times,
                                  const double *values, size_t count)
{
    if (!study || study->is_asking)
        return pfaff__refuse_study(study);
    addition a = {.s = study, .measure.name = name, .times = times, .values = values, .count = count};
    pfaff_status status = study->has_goals
                              ? refuse_mixture(study)
                              : find(study, &a.measure.name, &a.measure.quantity, &a.measure.index);
    if (status != PFAFF_OK)
        return status;
    double start = isnan(study->original->edited_time) ? 0 : study->original->edited_time;
    size_t present = 0;
    for (size_t i = 0; i < count && times && values; i++) {
        if (!(times[i] >= start) || isinf(times[i]) || isinf(values[i]))
            return pfaff__fail(&study->message, PFAFF_E_ARGUMENT,
                               "'%s' is %s at t = %s; data must be finite, and not before the start at t = %s",
                               name, pfaff__show(values[i]).text, pfaff__show(times[i]).text,
                               pfaff__show(start).text);
        present += !isnan(values[i]);
        a.measure.size = fmax(fabs(values[i]), a.measure.size);
    }
    if (present == 0)
        return pfaff__fail(&study->message, PFAFF_E_ARGUMENT, "there are no values for '%s'", name);
    return pfaff__protect(&study->job, add_measure, &a);
}

static pfaff_status find_in_summary(pfaff_study *s, measure *m)
{
    pfaff_status status = pfaff_integrator_set_summary(s->run, 1);
    if (status != PFAFF_OK)
        return pfaff__fail(&s->message, status, "%s", pfaff_integrator_message(s->run));
    const char *name;
    for (m->index = 0; (name = pfaff_integrator_summary_name(s->run, m->index)) != NULL; m->index++) {
        if (m->name && pfaff__same_name(name, m->name))
            return PFAFF_OK;
    }
    if ((status = find(s, &m->name, &m->quantity, &m->index)) != PFAFF_OK)
        return status;
    return pfaff__fail(&s->message, PFAFF_E_ARGUMENT, "only columns have extremes; make '%s' an output",
                       m->name);
}

static pfaff_status renew_run(pfaff_study *s)
{
    pfaff_integrator_free(s->run);
    pfaff_status status = pfaff_integrator_copy(&s->run, s->original);
    if (status != PFAFF_OK)
        return pfaff__fail(&s->message, status, "%s", pfaff_status_text(status));
    pfaff_integrator_set_event_handler(s->run, NULL, NULL);
    pfaff_integrator_set_ledger(s->run, 0);
    pfaff_integrator_set_summary(s->run, 0);
    pfaff_integrator_set_sensitivities(s->run, NULL, 0);
    s->differentiates = false;
    return PFAFF_OK;
}

pfaff_status pfaff_study_add_goal(pfaff_study *study, const char *name, int side, double value)
{
    if (!study || study->is_asking)
        return pfaff__refuse_study(study);
    if (study->measures.count && !study->has_goals)
        return refuse_mixture(study);
    if (side < -1 || side > 1 || !isfinite(value))
        return pfaff__fail(&study->message, PFAFF_E_ARGUMENT,
                           "a goal takes a side of -1, 0 or 1, and a finite value");
    measure m = {.name = name, .quantity = PFAFF_COLUMNS, .side = side};
    pfaff_status status = side ? renew_run(study) : find(study, &m.name, &m.quantity, &m.index);
    if (status == PFAFF_OK && side)
        status = find_in_summary(study, &m);
    if (status == PFAFF_OK)
        status = pfaff__protect(
            &study->job, add_measure,
            &(addition){.s = study, .measure = m, .times = &(double){0}, .values = &value, .count = 1});
    study->has_goals |= status == PFAFF_OK;
    return status;
}

static size_t carve(pfaff_study *s)
{
    size_t p = s->unknowns.count, n = s->targets.count, longest = 0;
    pfaff__carver carver = {s->block, 0};
    trial *trials[] = {&s->now, &s->next, &s->aside};
    for (size_t k = 0; k < 3; k++) {
        trials[k]->values = pfaff__carve_doubles(&carver, p);
        trials[k]->results = pfaff__carve_doubles(&carver, n);
        trials[k]->times = pfaff__carve_doubles(&carver, n);
        trials[k]->sizes = pfaff__carve_doubles(&carver, s->measures.count);
        trials[k]->slopes = pfaff__carve_doubles(&carver, trials[k] == &s->aside ? 0 : n * p);
    }
    for (size_t k = 0; k < PFAFF__QUANTITIES; k++)
        longest = s->run->system->count[k] > longest ? s->run->system->count[k] : longest;
    s->names = pfaff__carve(&carver, p, sizeof *s->names);
    s->free = pfaff__carve(&carver, p, sizeof *s->free);
    s->read = pfaff__carve_doubles(&carver, longest * p);
    s->best = pfaff__carve_doubles(&carver, p);
    s->errors = pfaff__carve_doubles(&carver, p);
    s->correlations = pfaff__carve_doubles(&carver, p * p);
    s->u = pfaff__carve_doubles(&carver, (n + p) * p);
    s->singular = pfaff__carve_doubles(&carver, p);
    s->vt = pfaff__carve_doubles(&carver, p * p);
    s->pull = pfaff__carve_doubles(&carver, p);
    s->lapack_length = (int)(n + 8 * p + 2 * p * p);
    s->lapack = pfaff__carve_doubles(&carver, (size_t)s->lapack_length);
    return carver.used;
}

static void allocate(void *argument)
{
    pfaff_study *s = argument;
    size_t p = s->unknowns.count;
    if (s->targets.count + 2 * p + 8 > INT32_MAX / (p + 1))
        pfaff__throw(&s->job, PFAFF_E_LIMIT, "%zu values and %zu unknowns are too many", s->targets.count, p);
    pfaff__give_back(&s->heap, s->block);
    s->block = NULL;
    size_t bytes = carve(s);
    s->block = memset(pfaff__take_raw(&s->heap, bytes, 1), 0, bytes);
    carve(s);
}

/* Parameters can be read even if no start can be found with them. */
static pfaff_status take_guess(pfaff_study *s, size_t j)
{
    unknown *u = &s->unknowns.at[j];
    bool is_start = u->quantity != PFAFF_PARAMETERS && u->quantity != PFAFF_INPUTS;
    pfaff_status status = is_start && !s->runs++ ? pfaff_integrator_start(s->run) : PFAFF_OK;
    if (status == PFAFF_OK && !is_start)
        status = pfaff_integrator_get_at(s->run, u->quantity, u->index, &u->guess);
    if (status != PFAFF_OK)
        return pfaff__fail(&s->message, status, "%s", pfaff_integrator_message(s->run));
    if (is_start) /* before any impact that is due at once */
        u->guess =
            s->run->past.y[u->index + s->run->system->n *
                                          (u->quantity == PFAFF_STATES ? 2 : u->quantity == PFAFF_VELOCITIES)];
    s->now.values[j] = u->guess = pfaff__within(u, u->guess);
    s->names[j] = u->name;
    s->errors[j] = NAN;
    for (size_t k = 0; k < s->unknowns.count; k++)
        s->correlations[j * s->unknowns.count + k] = NAN;
    return PFAFF_OK;
}

pfaff_status pfaff__begin_search(pfaff_study *s)
{
    s->has_results = false;
    s->warnings.text[0] = s->failure.text[0] = 0;
    s->runs = s->most_steps = 0;
    s->is_cancelled = false;
    s->spares_sensitivities = s->original->system->ny > 16;
    s->used = s->targets.count;
    pfaff_status status = renew_run(s);
    if (status == PFAFF_OK && (status = pfaff__check_step(s->run)) != PFAFF_OK)
        return pfaff__fail(&s->message, status, "%s", s->run->trouble.text);
    if (status == PFAFF_OK)
        status = pfaff__protect(&s->job, allocate, s);
    for (size_t j = 0; j < s->unknowns.count && status == PFAFF_OK; j++)
        status = take_guess(s, j);
    s->runs = 0;
    return status;
}

void pfaff__append_values(const pfaff_study *s, pfaff__message *message, const double *values)
{
    for (size_t j = 0; j < s->unknowns.count; j++)
        pfaff__append(message, "%s%s = %s", j ? ", " : "", s->unknowns.at[j].name, pfaff__show(values[j]).text);
}

pfaff_status pfaff__blame_run(pfaff_study *s, pfaff_status status)
{
    return pfaff__fail(&s->message, status, "%s", s->failure.text);
}

static double residual_of(const pfaff_study *s, size_t i)
{
    const measure *m = &s->measures.at[i];
    return s->has_goals ? s->now.results[i] - s->targets.at[i].value : sqrt(m->squares / (double)m->count);
}

size_t pfaff_study_count(const pfaff_study *study, pfaff_finding finding)
{
    if (!study || (unsigned)finding > PFAFF_FOUND_RUNS)
        return 0;
    size_t p = study->unknowns.count, n = study->targets.count;
    return (const size_t[]){p, p, p * p, study->measures.count, n, n, 1}[finding];
}

pfaff_status pfaff_study_get(pfaff_study *study, pfaff_finding finding, double *values, size_t count)
{
    const pfaff_study *s = study;
    if (!s)
        return PFAFF_E_ARGUMENT;
    size_t length = pfaff_study_count(s, finding);
    double runs = (double)s->runs;
    const double *arrays[] = {s->now.values, s->errors, s->correlations, NULL, s->now.results,
                              s->now.times,  &runs};
    if ((unsigned)finding > PFAFF_FOUND_RUNS)
        return pfaff__fail(&study->message, PFAFF_E_ARGUMENT, "there is no finding %d", (int)finding);
    if (!values || count < length)
        return pfaff__fail(&study->message, PFAFF_E_ARGUMENT, "the array needs room for %zu entries", length);
    if (!s->has_results)
        return pfaff__fail(&study->message, PFAFF_E_ORDER, "no search has given results");
    bool by_target = finding == PFAFF_FOUND_RESULTS || finding == PFAFF_FOUND_TIMES;
    for (size_t i = 0; i < length; i++)
        values[by_target ? s->targets.at[i].place : i] =
            finding == PFAFF_FOUND_RESIDUALS ? residual_of(s, i) : arrays[finding][i];
    return PFAFF_OK;
}

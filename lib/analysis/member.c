/* One member of an ensemble, on its own. */
#include "analysis/ensemble.h"
#include <float.h>
#include <string.h>

/* A tenth of the way from 0 to 3 is to be 0.3. */
static double value_of(const pfaff__varied *v, size_t place)
{
    if (v->listed)
        return v->listed[place];
    if (place == 0 || place + 1 == v->count)
        return place ? v->to : v->from;
    double share = (double)place / (double)(v->count - 1), value = v->from + (v->to - v->from) * share;
    double round = rint(value * v->decimals) / v->decimals + 0.0;
    return fabs(round - value) <= 2 * DBL_EPSILON * pfaff__larger(fabs(v->from), fabs(v->to)) ? round : value;
}

void pfaff__member_values(const pfaff_ensemble *e, size_t member, double *row)
{
    for (size_t k = 0; k < e->varied.count; k++)
        row[k] = value_of(&e->varied.at[k], member / e->varied.at[k].stride % e->varied.at[k].count);
}

/* Parameters go in together, since they may make no sense until all have. */
pfaff_status pfaff__start_member(const pfaff__worker *w, const double *row, pfaff_integrator **run)
{
    const pfaff_ensemble *e = w->ensemble;
    pfaff_status status = pfaff_integrator_copy(run, e->model);
    for (size_t k = 0; k < e->varied.count && status == PFAFF_OK; k++) {
        const pfaff__varied *v = &e->varied.at[k];
        if (v->quantity == PFAFF_PARAMETERS)
            (*run)->equations.given[e->model->system->layout.offset[VAR_PARAMETER] + v->index] = row[k];
        else
            status = pfaff_integrator_set_at(*run, v->quantity, v->index, row[k]);
    }
    if (status == PFAFF_OK)
        status = pfaff_integrator_set_monitor(*run, w->monitor, w->user);
    return status == PFAFF_OK ? pfaff_integrator_start(*run) : status;
}

double pfaff__end_of_member(const pfaff__worker *w, pfaff_integrator *run)
{
    return isnan(w->until) ? pfaff_integrator_end_time(run) : w->until;
}

static pfaff_status arrive(pfaff_integrator *run, double until)
{
    pfaff_status status = pfaff__check_target(run, until);
    double longest = pfaff__longest_step(run, until - run->t, until);
    while (status == PFAFF_OK && run->t < until)
        status = pfaff__step(run, until, longest);
    return pfaff__outcome(run, status);
}

/* Whatever can be read is, also after a failure. Returns the first thing that went wrong. */
static pfaff_status read_results(const pfaff_ensemble *e, pfaff_integrator *run, double *results)
{
    size_t columns = run->system->count[PFAFF_COLUMNS];
    pfaff_status status = pfaff_integrator_get_all(run, PFAFF_COLUMNS, results, columns);
    results[0] = run->t;
    for (size_t i = 0; i < e->extremes.count && status == PFAFF_OK; i++)
        status = pfaff_integrator_get_extreme(run, 1 + i / 2, i % 2 ? 1 : -1, results + columns + i, NULL);
    return status;
}

static char *copy_message(const pfaff__host *host, const pfaff_integrator *run)
{
    char *copy = run ? host->allocate(host->allocator_user, strlen(run->message.text) + 1) : NULL;
    return copy ? memcpy(copy, run->message.text, strlen(run->message.text) + 1) : NULL;
}

void pfaff__run_member(const pfaff__worker *w, pfaff__parcel *parcel, size_t i)
{
    const pfaff_ensemble *e = w->ensemble;
    double *row = parcel->rows + i * pfaff__row_length(e);
    for (size_t k = e->varied.count; k < pfaff__row_length(e); k++)
        row[k] = NAN;
    pfaff_integrator *run = NULL;
    pfaff_status status = pfaff__start_member(w, row, &run);
    bool has_started = status == PFAFF_OK;
    if (has_started)
        status = arrive(run, pfaff__end_of_member(w, run));
    if (status < 0)
        parcel->message[i] = copy_message(&e->host, run);
    pfaff_status reading = has_started ? read_results(e, run, row + e->varied.count) : PFAFF_OK;
    if (status >= 0 && reading != PFAFF_OK) {
        parcel->message[i] = copy_message(&e->host, run);
        status = reading;
    }
    parcel->status[i] = status;
    pfaff_integrator_free(run);
}

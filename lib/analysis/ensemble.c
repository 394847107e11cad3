/* The life of an ensemble, and who its members are. */
#include "analysis/ensemble.h"
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 1024 };

/* A call that builds something on the ensemble's heap. */
typedef struct {
    pfaff_ensemble *e;
    const char *const *names;
    size_t name_count, count;
    double from, to;
    const double *values;
} request;

static pfaff_status build(request *r, void (*work)(void *request))
{
    pfaff__job job = {.host = &r->e->host, .message = &r->e->message};
    r->e->heap.job = &job;
    pfaff_status status = pfaff__protect(&job, work, r);
    r->e->heap.job = NULL;
    return status;
}

static pfaff_status refuse(pfaff_ensemble *e)
{
    return e ? pfaff__refuse_reentry(&e->message, "an ensemble") : PFAFF_E_ARGUMENT;
}

static void name_extremes(void *argument)
{
    pfaff_ensemble *e = ((request *)argument)->e;
    const char *name;
    for (size_t i = 2; (name = pfaff_integrator_summary_name(e->model, i / 2)) != NULL; i++) {
        name = pfaff__print(&e->heap, "%s(%s)", i % 2 ? "max" : "min", name);
        PFAFF__PUSH(&e->heap, e->extremes, name);
    }
}

/* Started, it has code for the members to share. If it cannot start, they may, and then each makes its own. */
static pfaff_status copy_model(pfaff_ensemble *e, const pfaff_integrator *run)
{
    pfaff_status status = pfaff_integrator_copy(&e->model, run);
    if (status != PFAFF_OK)
        return status;
    pfaff_integrator *model = e->model;
    pfaff_integrator_set_event_handler(model, NULL, NULL);
    status = pfaff_integrator_start(model);
    memcpy(model->edit, run->edit, run->system->ny * sizeof *run->edit);
    model->edited_time = run->edited_time;
    model->has_edits = run->has_edits;
    return status == PFAFF_E_MEMORY || status == PFAFF_E_CANCELLED ? status : PFAFF_OK;
}

pfaff_status pfaff_ensemble_create(pfaff_ensemble **ensemble, const pfaff_integrator *run)
{
    if (ensemble)
        *ensemble = NULL;
    if (!ensemble || !run)
        return PFAFF_E_ARGUMENT;
    pfaff_ensemble *e = run->host.allocate(run->host.allocator_user, sizeof *e);
    if (!e)
        return PFAFF_E_MEMORY;
    *e = (pfaff_ensemble){.host = run->host, .members = 1, .threads = 1, .most_lanes = SIZE_MAX};
    pfaff_status status = copy_model(e, run);
    if (status == PFAFF_OK)
        status = build(&(request){.e = e}, name_extremes);
    if (status == PFAFF_OK)
        *ensemble = e;
    else
        pfaff_ensemble_free(e);
    return status;
}

void pfaff_ensemble_free(pfaff_ensemble *ensemble)
{
    if (!ensemble)
        return;
    pfaff__release_lanes(&ensemble->lanes);
    pfaff_integrator_free(ensemble->model);
    pfaff__heap_release(&ensemble->heap, &ensemble->host);
    ensemble->host.release(ensemble->host.allocator_user, ensemble);
}

const char *pfaff_ensemble_message(const pfaff_ensemble *ensemble)
{
    return ensemble ? ensemble->message.text : "";
}

static pfaff__varied find_varied(const request *r, size_t k)
{
    pfaff_ensemble *e = r->e;
    pfaff__varied v = {.count = r->count, .stride = 1, .from = r->from, .to = r->to};
    if (pfaff__find(e->model, r->names[k], &v.quantity, &v.index) != PFAFF_OK)
        pfaff__throw(e->heap.job, PFAFF_E_ARGUMENT, "%s; a 'const' must be made a 'param' to be varied",
                     e->model->message.text);
    if (v.quantity > PFAFF_INPUTS || v.quantity == PFAFF_ACCELERATIONS || v.quantity == PFAFF_TIME)
        pfaff__throw(
            e->heap.job, PFAFF_E_ARGUMENT,
            "'%s' cannot be varied; a param can, an input, or the start of a coordinate, a velocity or a state",
            r->names[k]);
    for (size_t i = 0; i < e->varied.count + k; i++) {
        if (e->varied.at[i].quantity == v.quantity && e->varied.at[i].index == v.index)
            pfaff__throw(e->heap.job, PFAFF_E_ARGUMENT, "'%s' is varied twice", r->names[k]);
    }
    v.name = pfaff__print(&e->heap, v.quantity == PFAFF_PARAMETERS ? "%s" : "%s(0)", r->names[k]);
    double digits = 13 - ceil(log10(fmax(fabs(v.from), fabs(v.to))));
    v.decimals = digits >= 0 && digits <= 22 ? pow(10, digits) : 0;
    return v;
}

static const double *column_of(const request *r, size_t k)
{
    double *column = pfaff__take_raw(&r->e->heap, r->count, sizeof *column);
    for (size_t i = 0; i < r->count; i++) {
        column[i] = r->values[i * r->name_count + k];
        if (!isfinite(column[i]))
            pfaff__throw(r->e->heap.job, PFAFF_E_ARGUMENT, "the value of '%s' in row %zu is not finite",
                         r->names[k], i);
    }
    return column;
}

/* A failure changes nothing. */
static void add_axis(void *argument)
{
    const request *r = argument;
    pfaff_ensemble *e = r->e;
    if (r->count == 0 || r->count > (SIZE_MAX >> 8) / e->members)
        pfaff__throw(e->heap.job, PFAFF_E_ARGUMENT, "%zu values for each of %zu members are too %s", r->count,
                     e->members, r->count ? "many" : "few");
    PFAFF__RESERVE(&e->heap, e->varied, e->varied.count + r->name_count);
    for (size_t k = 0; k < r->name_count; k++) {
        e->varied.at[e->varied.count + k] = find_varied(r, k);
        e->varied.at[e->varied.count + k].listed = r->values ? column_of(r, k) : NULL;
    }
    for (size_t k = 0; k < e->varied.count; k++)
        e->varied.at[k].stride *= r->count;
    e->varied.count += r->name_count;
    e->members *= r->count;
}

pfaff_status pfaff_ensemble_vary(pfaff_ensemble *ensemble, const char *name, double from, double to,
                                 size_t count)
{
    if (!ensemble || ensemble->is_running)
        return refuse(ensemble);
    if (!isfinite(to - from) || (count == 1 && from != to))
        return pfaff__fail(&ensemble->message, PFAFF_E_ARGUMENT,
                           "a range takes finite ends, and at least two values if those differ");
    return build(&(request){ensemble, &name, 1, count, from, to, NULL}, add_axis);
}

pfaff_status pfaff_ensemble_list(pfaff_ensemble *ensemble, const char *const *names, size_t name_count,
                                 const double *values, size_t rows)
{
    if (!ensemble || ensemble->is_running)
        return refuse(ensemble);
    if (!names || !name_count || !values)
        return pfaff__fail(&ensemble->message, PFAFF_E_ARGUMENT, "a list takes at least one name, and values");
    return build(&(request){ensemble, names, name_count, rows, 0, 0, values}, add_axis);
}

pfaff_status pfaff_ensemble_set_threads(pfaff_ensemble *ensemble, size_t threads)
{
    if (!ensemble || ensemble->is_running)
        return refuse(ensemble);
    if (threads > MOST_THREADS)
        return pfaff__fail(&ensemble->message, PFAFF_E_ARGUMENT, "there can be at most %d threads",
                           MOST_THREADS);
    long processors = threads ? (long)threads : sysconf(_SC_NPROCESSORS_ONLN);
    ensemble->threads = processors < 1 ? 1 : processors < MOST_THREADS ? (size_t)processors : MOST_THREADS;
    return PFAFF_OK;
}

pfaff_status pfaff_ensemble_set_lanes(pfaff_ensemble *ensemble, size_t lanes)
{
    if (!ensemble || ensemble->is_running)
        return refuse(ensemble);
    pfaff__release_lanes(&ensemble->lanes);
    ensemble->most_lanes = lanes ? lanes : SIZE_MAX;
    ensemble->has_tried_lanes = false;
    return PFAFF_OK;
}

size_t pfaff_ensemble_count(const pfaff_ensemble *ensemble, pfaff_tally tally)
{
    if (!ensemble || (unsigned)tally > PFAFF_TALLY_IN_LANES)
        return 0;
    const size_t counts[] = {[PFAFF_TALLY_MEMBERS] = ensemble->members,
                             [PFAFF_TALLY_VARIED] = ensemble->varied.count,
                             [PFAFF_TALLY_COLUMNS] = pfaff__row_length(ensemble),
                             [PFAFF_TALLY_THREADS] = ensemble->threads,
                             [PFAFF_TALLY_LANES] = ensemble->lanes.width ? ensemble->lanes.width : 1,
                             [PFAFF_TALLY_IN_LANES] = ensemble->in_lanes};
    return counts[tally];
}

const char *pfaff_ensemble_name(const pfaff_ensemble *ensemble, size_t column)
{
    if (!ensemble || column >= pfaff__row_length(ensemble))
        return NULL;
    const pfaff_system *s = ensemble->model->system;
    if (column < ensemble->varied.count)
        return ensemble->varied.at[column].name;
    column -= ensemble->varied.count;
    return column < s->count[PFAFF_COLUMNS] ? s->names[PFAFF_COLUMNS][column]
                                            : ensemble->extremes.at[column - s->count[PFAFF_COLUMNS]];
}

static void make_lanes(void *argument)
{
    pfaff_ensemble *e = ((request *)argument)->e;
    pfaff__release_lanes(&e->lanes);
    pfaff__make_lanes(&e->lanes, e->heap.job, &e->heap, e->model, e->most_lanes);
    e->has_tried_lanes = true;
}

pfaff_status pfaff_ensemble_run(pfaff_ensemble *ensemble, double until, size_t first, size_t count,
                                pfaff_member_fn receive, void *user)
{
    if (!ensemble || ensemble->is_running)
        return refuse(ensemble);
    if (!receive || isinf(until) || first > ensemble->members || count > ensemble->members - first)
        return pfaff__fail(&ensemble->message, PFAFF_E_ARGUMENT,
                           "an ensemble runs some of its %zu members to a finite time, for a receiver",
                           ensemble->members);
    if (count > ensemble->host.limit[PFAFF_LIMIT_ROWS])
        return pfaff__fail(&ensemble->message, PFAFF_E_LIMIT, "%zu members are past the 'rows' limit of %zu",
                           count, ensemble->host.limit[PFAFF_LIMIT_ROWS]);
    if (isnan(until) && ensemble->model->system->until == PFAFF__NONE)
        return pfaff__fail(&ensemble->message, PFAFF_E_ARGUMENT,
                           "there is no end time, and the model has no 'until'");
    if (pfaff__check_step(ensemble->model) != PFAFF_OK)
        return pfaff__fail(&ensemble->message, PFAFF_E_ARGUMENT, "%s", ensemble->model->trouble.text);
    ensemble->in_lanes = 0;
    ensemble->is_running = true;
    pfaff_status status = ensemble->has_tried_lanes ? PFAFF_OK : build(&(request){.e = ensemble}, make_lanes);
    if (status == PFAFF_OK)
        status = pfaff__run_crew(ensemble, until, first, count, receive, user);
    ensemble->is_running = false;
    return status;
}

/* A stretch of a run, kept in memory. */
#include "analysis/ledger.h"
#include "analysis/sensitivity.h"
#include "base/number.h"
#include <math.h>
#include <string.h>

enum { ARRAYS = PFAFF_RECORDED_REDUNDANCY + 1, FIRST_ROOM = 1 << 16 };
enum { STATISTICS = PFAFF_STAT_TAYLOR_STEPS + 1, KINDS = PFAFF_EVENT_SOFTENED + 1 };

typedef struct {
    pfaff_event_kind kind;
    const char *name;
} happening;

struct pfaff_record {
    pfaff__host host;
    pfaff__heap heap;
    const pfaff_system *system; /* which owns the events' names */
    PFAFF__LIST(double) arrays[ARRAYS];
    PFAFF__LIST(happening) events;
    double statistics[STATISTICS], event_counts[KINDS]; /* two of the arrays, which never grow */
    const char *warnings;
};

typedef struct {
    pfaff_record *record;
    pfaff_integrator *run;
    pfaff__job job;
    pfaff__message failure, warnings;
    size_t width[ARRAYS]; /* what one row or one event adds */
    size_t causes;
    size_t first, last, wanted; /* the arrays to grow, and by how many rows or events */
    bool has_warned[ARRAYS], has_been_redundant;
    pfaff_event_fn handler; /* the host's */
    void *user;
} recorder;

static void grow(void *argument)
{
    const recorder *r = argument;
    pfaff_record *record = r->record;
    for (size_t k = r->first; k <= r->last; k++) {
        if (r->width[k])
            PFAFF__RESERVE(&record->heap, record->arrays[k], record->arrays[k].count + r->wanted * r->width[k]);
    }
    if (r->first == PFAFF_RECORDED_EVENTS)
        PFAFF__RESERVE(&record->heap, record->events, record->events.count + r->wanted);
}

static pfaff_status make_room(recorder *r, pfaff_recorded first, pfaff_recorded last, size_t wanted)
{
    bool fits = first != PFAFF_RECORDED_EVENTS;
    for (size_t k = first; k <= last; k++)
        fits &= r->record->arrays[k].count + wanted * r->width[k] <= r->record->arrays[k].room;
    r->first = first;
    r->last = last;
    r->wanted = wanted;
    return fits ? PFAFF_OK : pfaff__protect(&r->job, grow, r);
}

static double *append(recorder *r, pfaff_recorded array, size_t count)
{
    double *end = r->record->arrays[array].at + r->record->arrays[array].count;
    r->record->arrays[array].count += count;
    return end;
}

static double *append_unknown(recorder *r, pfaff_recorded array, size_t count)
{
    double *values = append(r, array, count);
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    return values;
}

/* The motion is worth having without the rest, so that only a cancellation ends it. */
static pfaff_status excuse(recorder *r, pfaff_recorded array, pfaff_status status)
{
    if (status == PFAFF_OK || status == PFAFF_E_CANCELLED)
        return status;
    if (!r->has_warned[array] && !strstr(r->warnings.text, r->run->message.text))
        pfaff__append(&r->warnings, "%s\n", r->run->message.text);
    r->has_warned[array] = true;
    return PFAFF_OK;
}

static pfaff_status keep_derivatives(recorder *r, pfaff_recorded array, double t)
{
    size_t count = r->width[PFAFF_RECORDED_ROWS];
    double *values = r->causes ? append_unknown(r, array, r->causes * count) : NULL;
    pfaff_status status = PFAFF_OK;
    for (size_t by = 0; by < r->causes && status == PFAFF_OK; by++, values += count) {
        status = array == PFAFF_RECORDED_SENSITIVITIES
                     ? pfaff_integrator_sample_sensitivities(r->run, t, PFAFF_COLUMNS, by, values, count)
                     : pfaff_integrator_get_event_sensitivities(r->run, PFAFF_COLUMNS, by, values, count);
        status = excuse(r, array, status);
    }
    return status;
}

static bool is_redundant(const pfaff_integrator *run)
{
    return run->solver.regime.rank < run->solver.regime.holding;
}

static void keep_redundancy(void *argument)
{
    recorder *r = argument;
    pfaff_integrator *run = r->run;
    size_t m = run->system->m, *groups = PFAFF__NEW(&r->job.scratch, size_t, m);
    double head[] = {run->t, (double)run->solver.regime.rank, (double)run->solver.regime.holding};
    pfaff_status status = pfaff_integrator_get_redundancy(run, groups, m);
    excuse(r, PFAFF_RECORDED_REDUNDANCY, status);
    PFAFF__RESERVE(&r->record->heap, r->record->arrays[PFAFF_RECORDED_REDUNDANCY], 3 + m);
    for (size_t i = 0; i < 3 + m; i++)
        *append(r, PFAFF_RECORDED_REDUNDANCY, 1) = i < 3                ? head[i]
                                                   : status == PFAFF_OK ? (double)groups[i - 3]
                                                                        : NAN;
}

static pfaff_status keep_row(void *user, const double *row, size_t count)
{
    recorder *r = user;
    double t = row[0];
    pfaff_status status = make_room(r, PFAFF_RECORDED_ROWS, PFAFF_RECORDED_SENSITIVITIES, 1);
    if (status != PFAFF_OK)
        return status;
    if (r->record->arrays[PFAFF_RECORDED_ROWS].count == 0)
        r->has_been_redundant = is_redundant(r->run);
    memcpy(append(r, PFAFF_RECORDED_ROWS, count), row, count * sizeof *row);
    if (r->width[PFAFF_RECORDED_LEDGER]) {
        double *work = append_unknown(r, PFAFF_RECORDED_LEDGER, ACCOUNTS);
        excuse(r, PFAFF_RECORDED_LEDGER, pfaff_integrator_sample_ledger(r->run, t, work, ACCOUNTS));
    }
    return keep_derivatives(r, PFAFF_RECORDED_SENSITIVITIES, t);
}

static void keep_quantity(recorder *r, pfaff_recorded array, pfaff_quantity quantity)
{
    size_t count = r->width[array];
    if (count)
        excuse(r, array, pfaff_integrator_get_all(r->run, quantity, append_unknown(r, array, count), count));
}

static pfaff_status keep_events(void *user, pfaff_integrator *run)
{
    recorder *r = user;
    size_t count = pfaff_integrator_event_count(run);
    pfaff_status status = make_room(r, PFAFF_RECORDED_EVENTS, PFAFF_RECORDED_EVENT_SENSITIVITIES, count);
    for (size_t i = 0; i < count && status == PFAFF_OK; i++) {
        r->record->events.at[r->record->events.count++] =
            (happening){pfaff_integrator_event_kind(run, i), pfaff_integrator_event_name(run, i)};
        r->record->event_counts[0]++;
        r->record->event_counts[pfaff_integrator_event_kind(run, i)]++;
        keep_quantity(r, PFAFF_RECORDED_EVENTS, PFAFF_COLUMNS);
        keep_quantity(r, PFAFF_RECORDED_IMPULSES, PFAFF_IMPULSES);
        status = keep_derivatives(r, PFAFF_RECORDED_EVENT_SENSITIVITIES, run->t);
    }
    if (status == PFAFF_OK && !r->has_been_redundant && is_redundant(run)) {
        r->has_been_redundant = true;
        status = pfaff__protect(&r->job, keep_redundancy, r);
    }
    return status == PFAFF_OK && r->handler ? r->handler(r->user, run) : status;
}

static void keep_warnings(void *argument)
{
    recorder *r = argument;
    r->record->warnings = pfaff__print(&r->record->heap, "%s", r->warnings.text);
}

static void measure(recorder *r)
{
    const pfaff__follower *followers = r->run->followers;
    const pfaff__sensitivity_state *derivatives = (const void *)followers[FOLLOWER_SENSITIVITY].block;
    size_t columns = r->run->system->count[PFAFF_COLUMNS];
    r->causes = derivatives ? derivatives->count : 0;
    r->width[PFAFF_RECORDED_ROWS] = r->width[PFAFF_RECORDED_EVENTS] = columns;
    r->width[PFAFF_RECORDED_LEDGER] = followers[FOLLOWER_LEDGER].block ? ACCOUNTS : 0;
    r->width[PFAFF_RECORDED_SENSITIVITIES] = r->width[PFAFF_RECORDED_EVENT_SENSITIVITIES] = r->causes * columns;
    r->width[PFAFF_RECORDED_IMPULSES] = r->run->system->m;
}

static pfaff_status record_run(recorder *r, double until, double every)
{
    pfaff_integrator *run = r->run;
    measure(r);
    double rows = every > 0 ? (until - run->t) / every + 2 : 1001;
    rows = fmin(rows, (double)FIRST_ROOM / (double)(r->width[PFAFF_RECORDED_ROWS] * (1 + r->causes)));
    pfaff_status status =
        make_room(r, PFAFF_RECORDED_ROWS, PFAFF_RECORDED_SENSITIVITIES, rows > 1 ? (size_t)rows : 1);
    if (status == PFAFF_OK) {
        pfaff_integrator_set_event_handler(run, keep_events, r);
        status = pfaff_integrator_run(run, until, every, keep_row, r);
        pfaff_integrator_set_event_handler(run, r->handler, r->user);
    }
    if (r->job.status == PFAFF_OK && r->warnings.text[0])
        pfaff__protect(&r->job, keep_warnings, r);
    return r->job.status == PFAFF_OK
               ? status
               : pfaff__fail(&run->message, r->job.status, "cannot keep the rows at t = %s: %s",
                             pfaff__show(run->t).text, r->failure.text);
}

pfaff_status pfaff_record_run(pfaff_record **record, pfaff_integrator *run, double until, double every)
{
    if (record)
        *record = NULL;
    if (!run || run->is_moving)
        return pfaff__refuse_run(run);
    if (!record)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "there is nowhere to put the record");
    pfaff_record *made = run->host.allocate(run->host.allocator_user, sizeof *made);
    if (!made)
        return pfaff__fail(&run->message, PFAFF_E_MEMORY, "out of memory");
    recorder r = {.record = made, .run = run, .handler = run->events.handler, .user = run->events.user};
    *made = (pfaff_record){.host = run->host, .heap.job = &r.job, .system = run->system, .warnings = ""};
    r.job = (pfaff__job){.host = &made->host, .message = &r.failure};
    pfaff__system_share(run->system);
    *record = made;
    pfaff_status status = record_run(&r, until, every);
    made->heap.job = NULL;
    for (size_t k = 0; k < STATISTICS; k++)
        made->statistics[k] = pfaff_integrator_statistic(run, (pfaff_statistic)k);
    made->arrays[PFAFF_RECORDED_STATISTICS].at = made->statistics;
    made->arrays[PFAFF_RECORDED_STATISTICS].count = STATISTICS;
    made->arrays[PFAFF_RECORDED_EVENT_COUNTS].at = made->event_counts;
    made->arrays[PFAFF_RECORDED_EVENT_COUNTS].count = KINDS;
    return status;
}

void pfaff_record_free(pfaff_record *record)
{
    if (!record)
        return;
    pfaff__system_release(record->system);
    pfaff__heap_release(&record->heap, &record->host);
    record->host.release(record->host.allocator_user, record);
}

size_t pfaff_record_count(const pfaff_record *record, pfaff_recorded array)
{
    return record && (unsigned)array < ARRAYS ? record->arrays[array].count : 0;
}

const double *pfaff_record_values(const pfaff_record *record, pfaff_recorded array)
{
    return pfaff_record_count(record, array) ? record->arrays[array].at : NULL;
}

pfaff_event_kind pfaff_record_event_kind(const pfaff_record *record, size_t index)
{
    return record && index < record->events.count ? record->events.at[index].kind : PFAFF_EVENT_NONE;
}

const char *pfaff_record_event_name(const pfaff_record *record, size_t index)
{
    return record && index < record->events.count ? record->events.at[index].name : NULL;
}

const char *pfaff_record_warnings(const pfaff_record *record)
{
    return record ? record->warnings : "";
}

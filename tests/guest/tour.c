/* The bookkeeping of the tour, and the run that it makes at every stop. */
#define _DEFAULT_SOURCE /* NOLINT: MAP_ANONYMOUS */
#include "guest/tour.h"
#include <sys/mman.h>

pfaff_status tour_note_bytes(void *user, const char *bytes, size_t length)
{
    tour *t = user;
    uint64_t digest = t->digest;
    for (size_t i = 0; i < length; i++)
        digest = (digest ^ (unsigned char)bytes[i]) * 1099511628211U + 1; /* after Fowler, Noll and Vo */
    t->digest = digest;
    return PFAFF_OK;
}

pfaff_status tour_note(void *t, const double *values, size_t count)
{
    return tour_note_bytes(t, (const char *)values, count * sizeof *values);
}

void tour_note_text(tour *t, const char *text)
{
    tour_note_bytes(t, text, text ? strlen(text) : 0);
}

void tour_fail(tour *t, const char *why)
{
    if (!t->failure[0])
        (void)snprintf(t->failure, sizeof t->failure, "%s, %s, attempt %d: %.600s", t->place, t->call,
                       t->attempt, why);
}

void tour_begin_call(tour *t, const char *call, bool is_stepping)
{
    t->call = call;
    t->is_stepping = is_stepping;
    t->attempt = 0;
    t->digest_before = t->digest;
    if (t->before)
        t->before(t);
}

bool tour_repeats(tour *t, pfaff_status status, const char *message)
{
    if (t->again && t->again(t, status, message)) {
        t->attempt++;
        t->digest = t->digest_before;
        if (t->before)
            t->before(t);
        return true;
    }
    if (status < 0)
        tour_fail(t, message && *message ? message : pfaff_status_text(status));
    return false;
}

/* A failure spoils a system, so that its building is one call. */
static pfaff_status build_system(pfaff_system **system, const stop *s, pfaff_context *context)
{
    char path[128];
    pfaff_system_free(*system);
    (void)snprintf(path, sizeof path, "doc/examples/%s.pfaff", s->name);
    if (!s->build)
        return s->text ? pfaff_system_parse(system, s->text, context)
                       : pfaff_system_load(system, path, context);
    pfaff_status status = pfaff_system_create(system, context);
    s->build(*system);
    return status == PFAFF_OK ? pfaff_system_compile(*system) : status;
}

pfaff_system *tour_build(tour *t, const stop *s)
{
    pfaff_system *system = NULL;
    t->place = s->name;
    CALL(t, build_system(&system, s, t->context),
         system ? pfaff_system_message(system) : pfaff_context_message(t->context));
    return system;
}

#define SET_UP(call) CALL(t, call, pfaff_integrator_message(run))
#define STEP(call) CALL_AS(true, t, call, pfaff_integrator_message(run))

static pfaff_status note_events(void *t, pfaff_integrator *run)
{
    double before = 0;
    for (size_t i = 0; i < pfaff_integrator_event_count(run); i++)
        tour_note_text(t, pfaff_integrator_event_name(run, i));
    pfaff_status status = pfaff_integrator_get_before(run, PFAFF_TIME, &before, 1);
    tour_note(t, &before, 1);
    return status;
}

static void set_up(tour *t, const stop *s, pfaff_integrator *run)
{
    SET_UP(pfaff_integrator_set_engine(run, t->engine));
    SET_UP(pfaff_integrator_set_tolerance(run, 1e-6));
    SET_UP(pfaff_integrator_set_method(run, s->method));
    SET_UP(pfaff_integrator_set_step(run, s->step));
    SET_UP(pfaff_integrator_set_event_handler(run, note_events, t));
    if (s->sights & SENSITIVITIES)
        SET_UP(pfaff_integrator_set_sensitivities(run, &s->parameter, 1));
    if (s->sights & ACCOUNTS) {
        SET_UP(pfaff_integrator_set_ledger(run, 1));
        SET_UP(pfaff_integrator_set_summary(run, 1));
    }
}

static void read_out(tour *t, const stop *s, const pfaff_system *system, pfaff_integrator *run)
{
    double values[256] = {0}, now = pfaff_integrator_time(run);
    size_t groups[64] = {0};
    for (pfaff_quantity q = PFAFF_TIME; q <= PFAFF_IMPULSES; q++) {
        STEP(pfaff_integrator_get_all(run, q, values, COUNT(values)));
        tour_note(t, values, pfaff_system_count(system, q));
    }
    STEP(pfaff_integrator_get_redundancy(run, groups, COUNT(groups)));
    tour_note_bytes(t, (const char *)groups, sizeof groups);
    if (s->sights & SENSITIVITIES)
        STEP(pfaff_integrator_sample_sensitivities(run, now, PFAFF_POSITIONS, 0, values, 64));
    if (s->sights & ACCOUNTS) {
        STEP(pfaff_integrator_sample_ledger(run, now, values + 64, PFAFF_WORK_EDITS + 1));
        STEP(pfaff_integrator_get_extreme(run, 1, 1, values + 80, values + 81));
    }
    tour_note(t, values, COUNT(values));
}

/* What a host does between steps: a new input, a new parameter, a measured state. */
static void meddle(tour *t, const pfaff_system *system, pfaff_integrator *run)
{
    double values[128] = {0};
    for (pfaff_quantity q = PFAFF_PARAMETERS; q <= PFAFF_INPUTS; q++) {
        if (pfaff_system_count(system, q)) {
            STEP(pfaff_integrator_get_at(run, q, 0, values));
            STEP(pfaff_integrator_set_at(run, q, 0, values[0] * (1 - 1e-6)));
        }
    }
    STEP(pfaff_integrator_get_all(run, PFAFF_POSITIONS, values, COUNT(values)));
    values[0] += 1e-4;
    STEP(pfaff_integrator_guess_all(run, PFAFF_POSITIONS, values, pfaff_system_count(system, PFAFF_POSITIONS)));
}

static void ride(tour *t, const stop *s, const pfaff_system *system, pfaff_integrator *run)
{
    SET_UP(pfaff_integrator_start(run));
    t->native_runs += pfaff_integrator_engine(run) == PFAFF_ENGINE_NATIVE;
    STEP(pfaff_integrator_step(run, s->until / 4));
    STEP(pfaff_integrator_advance(run, s->until / 2));
    STEP(pfaff_integrator_run(run, s->until, s->until / 8, tour_note, t));
    if (!(pfaff_integrator_statistic(run, s->sign) > 0))
        tour_fail(t, "the run did not go the way that it is there for");
    read_out(t, s, system, run);
    meddle(t, system, run);
    STEP(pfaff_integrator_advance(run, 1.05 * s->until));
}

static void ride_a_copy(tour *t, const stop *s, const pfaff_integrator *original)
{
    pfaff_integrator *run = NULL;
    double values[256] = {0};
    CALL(t, pfaff_integrator_copy(&run, original), NULL);
    SET_UP(pfaff_integrator_set_stabilization(run, PFAFF_STABILIZE_BOTH));
    STEP(pfaff_integrator_advance(run, 1.1 * s->until));
    STEP(pfaff_integrator_get_all(run, PFAFF_COLUMNS, values, COUNT(values)));
    tour_note(t, values, COUNT(values));
    pfaff_integrator_free(run);
}

/* It is mapped, so that it counts neither as stack nor as an allocation. */
typedef struct {
    size_t length;
    char bytes[1 << 22];
} shelf;

static pfaff_status shelve(void *user, const char *bytes, size_t length)
{
    shelf *s = user;
    if (length > sizeof s->bytes - s->length)
        return PFAFF_E_FILE;
    memcpy(s->bytes + s->length, bytes, length);
    s->length += length;
    return PFAFF_OK;
}

static void ride_a_saved_one(tour *t, const stop *s, const pfaff_system *system, pfaff_integrator *run)
{
    double values[256] = {0};
    shelf *kept = mmap(NULL, sizeof *kept, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!kept || kept == MAP_FAILED)
        abort();
    STEP(pfaff_integrator_save(run, shelve, kept));
    CALL(t, pfaff_integrator_restore(&run, system, kept->bytes, kept->length, t->context),
         pfaff_context_message(t->context));
    (void)munmap(kept, sizeof *kept);
    STEP(pfaff_integrator_advance(run, 1.06 * s->until));
    STEP(pfaff_integrator_get_all(run, PFAFF_COLUMNS, values, COUNT(values)));
    tour_note(t, values, COUNT(values));
    pfaff_integrator_free(run);
}

static pfaff_integrator *new_run(tour *t, const stop *s, const pfaff_system *system)
{
    pfaff_integrator *run = NULL;
    CALL(t, pfaff_integrator_create(&run, system, t->context), pfaff_context_message(t->context));
    set_up(t, s, run);
    if (t->tamper)
        t->tamper(t, system, run);
    return run;
}

void tour_visit(tour *t, const stop *s, const pfaff_system *system)
{
    t->place = s->name;
    pfaff_integrator *run = new_run(t, s, system);
    if (pfaff_system_count(system, PFAFF_INPUTS))
        SET_UP(pfaff_integrator_replay(run, pfaff_system_name(system, PFAFF_INPUTS, 0),
                                       (double[]){s->until / 3, s->until / 2}, (double[]){0.1, 0}, 2));
    ride(t, s, system, run);
    ride_a_copy(t, s, run);
    ride_a_saved_one(t, s, system, run);
    pfaff_integrator_free(run);
    if (s->sights >= PICTURE) {
        run = new_run(t, s, system);
        tour_sights(t, s, system, run);
        pfaff_integrator_free(run);
    }
}

uint64_t tour_whole(tour *t)
{
    for (const stop *s = stops; s < stops + stop_count; s++) {
        pfaff_system *system = tour_build(t, s);
        tour_visit(t, s, system);
        pfaff_system_free(system);
    }
    tour_errands(t);
    return t->digest;
}

uint64_t easy_tour(pfaff_engine on)
{
    tour t = {.engine = on};
    tour_whole(&t);
    assert_string_equal(t.failure, "");
    return t.digest;
}

/* Models that overflow, underflow and go NaN in every part of the library. It may fail as it likes, but in
 * silence, and LAPACK must see none of it. */
#include "guest/inspect.h"
#include "guest/tour.h"
#include <lapacke.h>
#include <unistd.h>

typedef struct {
    uint64_t seed;
    long polls, overflows;
    size_t parameter;
} wrecker;

/* Such runs can be endless. */
static pfaff_status lose_patience(void *user, double t)
{
    return ++((wrecker *)user)->polls > 12 ? PFAFF_E_CANCELLED : PFAFF_OK;
}

static double extreme(uint64_t *seed)
{
    static const double sizes[] = {1.7e308, 1e308, 1e300,  1e200,  1.2e154, 1e150,  1e100,  1e77,  1e30,
                                   0,       1e-30, 1e-100, 1e-155, 1e-162,  1e-300, 1e-308, 5e-324};
    double size = sizes[pick(seed, COUNT(sizes))];
    return pick(seed, 4) ? size : -size;
}

static void wreck(tour *t, const pfaff_system *system, pfaff_integrator *run)
{
    static const pfaff_quantity kinds[] = {PFAFF_PARAMETERS, PFAFF_PARAMETERS, PFAFF_PARAMETERS,
                                           PFAFF_POSITIONS,  PFAFF_VELOCITIES, PFAFF_STATES,
                                           PFAFF_INPUTS};
    wrecker *w = t->user;
    if (pick(&w->seed, 2)) /* then the start cannot refuse it */
        pfaff_integrator_step(run, 1e-3);
    for (unsigned left = 1 + pick(&w->seed, 2); left > 0;) {
        pfaff_quantity kind = kinds[pick(&w->seed, COUNT(kinds))];
        unsigned count = (unsigned)pfaff_system_count(system, kind), index = pick(&w->seed, count);
        if (count)
            pfaff_integrator_set_at(run, kind, index, extreme(&w->seed));
        left -= count > 0;
    }
}

/* The smallest number of all has no reciprocal. */
static void starve(tour *t, const pfaff_system *system, pfaff_integrator *run)
{
    pfaff_integrator_set_at(run, PFAFF_PARAMETERS, ((wrecker *)t->user)->parameter, 5e-324);
}

static bool look_back(tour *t, pfaff_status status, const char *message)
{
    wrecker *w = t->user;
    w->polls = 0;
    w->overflows += status == PFAFF_E_NONFINITE;
    if (inspection.complaint)
        (void)printf("%s, %s: %s was given %s\n", t->place, t->call, inspection.routine, inspection.complaint);
    inspection.complaint = NULL;
    return false;
}

static const char *tour_of_wrecks(void *argument)
{
    const char *asked = getenv("PFAFF_WRECKS"); /* for a longer search */
    long rounds = asked ? strtol(asked, NULL, 10) : IS_SANITIZED ? 2 : 6;
    wrecker w = {.seed = 2025 + engine};
    tour t = {.engine = engine, .again = look_back, .user = &w};
    tour_whole(&t);
    if (t.failure[0] || inspection.calls < 10000)
        return "the plain tour failed, or the wrappers are not in place";
    pfaff_context_create(&t.context);
    for (const stop *s = stops; s < stops + stop_count; s++) {
        pfaff_context_set_monitor(t.context, NULL, NULL);
        pfaff_system *system = tour_build(&t, s);
        pfaff_context_set_monitor(t.context, lose_patience, &w);
        t.tamper = starve;
        size_t starved =
            engine == PFAFF_ENGINE_NATIVE && !IS_SANITIZED ? pfaff_system_count(system, PFAFF_PARAMETERS) : 0;
        for (w.parameter = 0; w.parameter < starved; w.parameter++)
            tour_visit(&t, s, system);
        t.tamper = wreck;
        for (long round = 0; round < rounds; round++)
            tour_visit(&t, s, system);
        pfaff_system_free(system);
    }
    return w.overflows > 10 * rounds ? "" : "too few of them overflowed";
}

static void lapack_sees_only_finite_numbers_and_nothing_is_printed(void **state)
{
    assert_in_child(tour_of_wrecks, NULL);
}

static const char *misuse_lapack(void *argument)
{
    double a = NAN;
    int pivot;
    LAPACKE_dgetf2_work(LAPACK_COL_MAJOR, 1, 1, &a, *(int *)argument, &pivot);
    return inspection.complaint;
}

static const char *leave(void *argument)
{
    _exit(0);
}

static void such_faults_would_be_seen(void **state)
{
    assert_contains(in_child(misuse_lapack, &(int){1}), "not finite");
    assert_contains(in_child(misuse_lapack, &(int){0}), "bad dimensions");
    assert_contains(in_child(misuse_lapack, &(int){0}), "DGETF2"); /* from LAPACK's own handler */
    assert_contains(in_child(leave, NULL), "exited");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(lapack_sees_only_finite_numbers_and_nothing_is_printed),
        cmocka_unit_test(such_faults_would_be_seen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Eight threads at once give the bits of one. `make check-threads` runs this under ThreadSanitizer. */
#include "guest/tour.h"
#include <pthread.h>

enum { THREADS = 8, MOST_STOPS = 32 };

static pfaff_system *systems[MOST_STOPS];

static void in_threads(void *(*work)(void *), void *arguments, size_t size)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, (char *)arguments + i * size), 0);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
}

typedef struct {
    size_t number;
    tour tour;
} traveller;

/* Each stop has two visitors on each engine, and each of those builds a system of its own besides. */
static void *travel(void *argument)
{
    traveller *who = argument;
    who->tour = (tour){.engine = who->number % 2 ? PFAFF_ENGINE_REFERENCE : PFAFF_ENGINE_NATIVE, .threads = 2};
    for (size_t i = who->number / 2 % 2; i < stop_count; i += 2) {
        tour_visit(&who->tour, &stops[i], systems[i]);
        pfaff_system_free(tour_build(&who->tour, &stops[i]));
    }
    tour_errands(&who->tour);
    return NULL;
}

static void threads_share_systems(void **state)
{
    tour builder = {0};
    traveller together[THREADS];
    assert_true(stop_count <= MOST_STOPS);
    for (size_t i = 0; i < stop_count; i++)
        systems[i] = tour_build(&builder, &stops[i]);
    for (size_t i = 0; i < THREADS; i++)
        together[i].number = i;
    in_threads(travel, together, sizeof *together);
    for (size_t i = 0; i < THREADS / 2; i++) {
        traveller alone = {i};
        travel(&alone);
        assert_string_equal(alone.tour.failure, "");
        assert_true(together[i].tour.digest == alone.tour.digest);
        assert_true(together[i + THREADS / 2].tour.digest == alone.tour.digest);
    }
    for (size_t i = 0; i < stop_count; i++)
        pfaff_system_free(systems[i]);
}

typedef struct {
    pfaff_integrator *run;
    tour tour;
} heir;

/* Each copy takes over from the last, so that the owners of the code and the system keep changing. Whichever
 * thread ends last frees both. */
static void *hand_down(void *argument)
{
    heir *h = argument;
    for (int k = 1; k <= 20; k++) {
        pfaff_integrator *copy = NULL;
        CALL(&h->tour, pfaff_integrator_copy(&copy, h->run), NULL);
        pfaff_integrator_free(h->run);
        h->run = copy;
        CALL(&h->tour, pfaff_integrator_run(copy, 0.02 * k, 0.01, tour_note, &h->tour), NULL);
    }
    pfaff_integrator_free(h->run);
    return NULL;
}

static void copies_share_code_and_come_and_go_at_once(void **state)
{
    heir heirs[THREADS + 1] = {0};
    pfaff_integrator *run = run_of_example("rolling_disk");
    assert_ok(pfaff_integrator_start(run));
    for (size_t i = 0; i <= THREADS; i++)
        assert_ok(pfaff_integrator_copy(&heirs[i].run, run));
    pfaff_integrator_free(run);
    hand_down(&heirs[THREADS]);
    assert_string_equal(heirs[THREADS].tour.failure, "");
    in_threads(hand_down, heirs, sizeof *heirs);
    for (size_t i = 0; i < THREADS; i++)
        assert_true(heirs[i].tour.digest == heirs[THREADS].tour.digest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_systems),
        ON_BOTH_ENGINES(copies_share_code_and_come_and_go_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The stack that the library needs, with what LAPACK adds. It is measured from the paint that is left. */
#define _GNU_SOURCE /* NOLINT: MAP_ANONYMOUS, pthread_setattr_default_np */
#include "guest/tour.h"
#include <cblas.h>
#include <pthread.h>
#include <sys/mman.h>

enum { PAINT = 0x5A, ROOM = 4 << 20 };

/* The sanitizer puts wide margins around every variable. */
enum { PROMISED = (IS_SANITIZED ? 1024 : 256) << 10 };

typedef struct {
    void (*work)(tour *t);
    tour tour;
    const char *top;
} errand;

static void *run_errand(void *argument)
{
    errand *e = argument;
    e->top = __builtin_frame_address(0);
    e->work(&e->tour);
    return NULL;
}

static void assert_fits(void (*work)(tour *t), int blas_threads)
{
    errand e = {work, {.engine = engine}};
    pthread_attr_t attributes;
    pthread_t thread;
    char *stack = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *mark = stack;
    if (!stack || stack == MAP_FAILED)
        abort();
    memset(stack, PAINT, ROOM);
    openblas_set_num_threads(blas_threads);
    assert_true(pthread_attr_init(&attributes) == 0 && pthread_attr_setstack(&attributes, stack, ROOM) == 0);
    assert_true(pthread_create(&thread, &attributes, run_errand, &e) == 0 && pthread_join(thread, NULL) == 0);
    assert_int_equal(pthread_attr_destroy(&attributes), 0);
    while (*mark == PAINT)
        mark++;
    print_message("%td KB of stack with %d threads of OpenBLAS, and %td KB that the thread itself keeps\n",
                  (e.top - mark) >> 10, blas_threads, (stack + ROOM - e.top) >> 10);
    assert_string_equal(e.tour.failure, "");
    assert_in_range(stack + ROOM - mark, 4096, PROMISED);
    assert_int_equal(munmap(stack, ROOM), 0);
}

static void take_tour(tour *t)
{
    tour_whole(t);
}

static void the_tour_fits(void **state)
{
    assert_fits(take_tour, 1);
}

static const char *tour_with_small_threads(void *argument)
{
    static tour t = {.threads = 4};
    pthread_attr_t small;
    if (pthread_attr_init(&small) || pthread_attr_setstacksize(&small, PROMISED) ||
        pthread_setattr_default_np(&small))
        return "the default stack could not be set";
    tour_whole(&t);
    return t.failure;
}

static void so_do_the_threads_of_an_ensemble(void **state)
{
    assert_in_child(tour_with_small_threads, NULL);
}

/* With these LAPACK takes its blocked and its threaded ways. */
static void solve_large_matrices(tour *t)
{
    static const stop large = {"springs",
                               "param k = 1\ncoord x[1..99]\nlet x[0] = 0\nstart x[99] = 0.1\nfor i in 1..99\n"
                               "lagrangian x[i]'^2/2 - k*(x[i] - x[i-1])^2/2\nend",
                               .method = PFAFF_METHOD_RADAU, .until = 0.1, .parameter = "k"};
    pfaff_system *system = tour_build(t, &large);
    pfaff_integrator *run = NULL;
    pfaff_modes *modes = NULL;
    CALL(t, pfaff_integrator_create(&run, system, NULL), NULL);
    CALL(t, pfaff_integrator_set_method(run, large.method), NULL);
    CALL(t, pfaff_integrator_set_sensitivities(run, &large.parameter, 1), NULL);
    CALL(t, pfaff_integrator_advance(run, large.until), pfaff_integrator_message(run));
    CALL(t, pfaff_integrator_find_equilibrium(&modes, run, PFAFF_MOTION_AT_REST),
         pfaff_integrator_message(run));
    pfaff_modes_free(modes);
    pfaff_integrator_free(run);
    pfaff_system_free(system);
}

static void large_matrices_fit(void **state)
{
    assert_fits(solve_large_matrices, 1);
    assert_fits(solve_large_matrices, 2);
}

/* Only the parser recurses. Each of these goes on until the limit on nesting refuses it. */
static void nest_deeply(tour *t)
{
    static const char *const ways[][4] = {
        {"const c = ", "(", "1", ")"},
        {"const c = ", "sin(", "1", ")"},
        {"const c = ", "[", "1", "]"},
        {"const c = ", "-2^(", "1", ")"},
        {"const c = ", "if(1 < 2, ", "1", ", 1)"},
        {"const c = ", "sum(i%d in 1..1, ", "1", ")"},
        {"coord x[1..1]\nlet c = ", "x[", "1", "]"},
        {"let f(x) = x\nlet c = ", "f(", "1", ")"},
        {"", "for i%d in 1..1\n", "", "end\n"},
    };
    static model_text model;
    t->place = "nesting";
    for (size_t way = 0; way < COUNT(ways); way++) {
        pfaff_system *system = NULL;
        model.text[0] = 0;
        append(&model, "%s", ways[way][0]);
        for (int level = 0; level < 250; level++)
            append(&model, ways[way][1], level);
        append(&model, "%s", ways[way][2]);
        for (int level = 0; level < 250; level++)
            append(&model, "%s", ways[way][3]);
        t->call = ways[way][1];
        if (pfaff_system_parse(&system, model.text, NULL) != PFAFF_E_LIMIT)
            tour_fail(t, "it did not reach the limit");
    }
}

static void the_deepest_formulas_fit(void **state)
{
    assert_fits(nest_deeply, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(the_tour_fits),
        cmocka_unit_test(so_do_the_threads_of_an_ensemble),
        cmocka_unit_test(large_matrices_fit),
        cmocka_unit_test(the_deepest_formulas_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

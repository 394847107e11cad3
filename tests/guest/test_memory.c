/* Where memory comes from, when none is taken, and what happens when there is none. */
#include "guest/tour.h"
#include <stdatomic.h>

static atomic_long mallocs;

#if defined(__SANITIZE_ADDRESS__)
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizer calls it */
void __sanitizer_malloc_hook(const volatile void *block, size_t size)
{
    mallocs++;
}
#else
/* These stand before glibc's for all the libraries, so that they also see what qsort or LAPACK takes. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's names */
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void *malloc(size_t size)
{
    mallocs++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    mallocs++;
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    mallocs++;
    return __libc_realloc(block, size);
}
#endif

typedef struct {
    long asked, failing; /* in the present call; the first is number 0 */
    long alive, failures, mallocs_before;
} supply;

/* The memory is dirty, since a host's may be. */
static void *allocate(void *user, size_t size)
{
    supply *s = user;
    if (s->asked++ == s->failing)
        return NULL;
    s->alive++;
    s->mallocs_before++;
    return memset(malloc(size), 0xA5, size < 16384 ? size : 16384);
}

static void release(void *user, void *block)
{
    ((supply *)user)->alive--;
    free(block);
}

static void take_tour(tour *t, supply *s, void (*extra)(tour *t))
{
    uint64_t expected = easy_tour(engine);
    assert_ok(pfaff_context_create_with_allocator(&t->context, allocate, release, s));
    tour_whole(t);
    assert_true(t->digest == expected || t->failure[0]);
    if (extra)
        extra(t);
    pfaff_context_free(t->context);
    assert_string_equal(t->failure, "");
    assert_int_equal(s->alive, 0);
}

static void begin_count(tour *t)
{
    supply *s = t->user;
    s->asked = 0;
    s->mallocs_before = mallocs;
}

static bool check_count(tour *t, pfaff_status status, const char *message)
{
    supply *s = t->user;
    if (mallocs != s->mallocs_before)
        tour_fail(t, "it went past the host's allocator");
    if (t->is_stepping && s->asked)
        tour_fail(t, "it allocated");
    return false;
}

/* glibc's qsort takes memory for anything over a kilobyte. */
static void build_long_list(pfaff_system *system)
{
    pfaff_system_add_text(system, "const N = 140\ncoord x[1..N]\nfor i in 1..N\nkinetic x[i]'^2\n"
                                  "constraint floor[i]: x[i] >= 0\nend\n"
                                  "potential sum(i in 1..N, x[1]*sin(x[i]))");
}

static void visit_long_lists(tour *t)
{
    static const stop lists[] = {
        {"contacts", .build = build_long_list, .method = PFAFF_METHOD_MOREAU, .step = 0.1},
        {"drag", "coord x[1..90]\ndissipation sum(i in 1..90, x[i]'^2)"},
    };
    for (size_t i = 0; i < COUNT(lists); i++) {
        pfaff_system *system = tour_build(t, &lists[i]);
        CALL(t, pfaff_system_write_equations(system, PFAFF_NOTATION_PLAIN, tour_note_bytes, t, NULL), NULL);
        pfaff_system_free(system);
    }
}

static void all_memory_is_the_hosts_and_stepping_takes_none(void **state)
{
    supply s = {.failing = -1};
    long before = mallocs;
    take_tour(&(tour){.engine = engine, .before = begin_count, .again = check_count, .user = &s}, &s,
              visit_long_lists);
    assert_true(mallocs - before > 1000); /* so the count works */
}

/* A change of stabilization generates code as a start does, and the engine only bears on a few calls. */
static bool is_repetition(const tour *t)
{
    if (strstr(t->call, "set_stabilization"))
        return t->place != stops[0].name;
    return t->engine == PFAFF_ENGINE_REFERENCE && !strstr(t->call, "integrator_start") &&
           !strstr(t->call, "geometry");
}

static void choose_failure(tour *t)
{
    supply *s = t->user;
    s->asked = 0;
    s->failing = is_repetition(t) ? -1 : IS_SANITIZED && t->attempt > 2 ? 7 * (t->attempt - 2) : t->attempt;
}

static bool check_failure(tour *t, pfaff_status status, const char *message)
{
    supply *s = t->user;
    bool has_failed = s->failing >= 0 && s->asked > s->failing;
    s->failing = -1;
    s->failures += has_failed;
    if (has_failed && status != PFAFF_E_MEMORY)
        tour_fail(t, status == PFAFF_OK ? "the lack of memory was passed over" : pfaff_status_text(status));
    else if (has_failed && message && !strstr(message, "memory") && !strstr(message, "by the receiver"))
        tour_fail(t, *message ? message : "there is no message");
    return has_failed && status < 0;
}

/* Each call is tried until it gets through, on the same handles, and the tour must still give the same bits. */
static void each_allocation_may_fail(void **state)
{
    supply s = {.failing = -1};
    take_tour(&(tour){.engine = engine, .before = choose_failure, .again = check_failure, .user = &s}, &s,
              NULL);
    print_message("%ld allocations failed in turn\n", s.failures);
    assert_true(s.failures > 100);
}

static void a_context_may_fail_too(void **state)
{
    supply s = {0};
    pfaff_context *context;
    assert_int_equal(pfaff_context_create_with_allocator(&context, allocate, release, &s), PFAFF_E_MEMORY);
    assert_null(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(all_memory_is_the_hosts_and_stepping_takes_none),
        ON_BOTH_ENGINES(each_allocation_may_fail),
        cmocka_unit_test(a_context_may_fail_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

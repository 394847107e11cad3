/* The host's process: it forks, has its own locale and settings, and may not be allowed to make code. */
#include "guest/tour.h"
#include <cblas.h>
#include <errno.h>
#include <fenv.h>
#include <libgen.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <locale.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static const char *compare(tour *t, uint64_t expected)
{
    tour_whole(t);
    return t->failure[0] ? t->failure : t->digest != expected ? "the results differ" : "";
}

typedef struct {
    tour tour;
    pfaff_integrator *run;
    pfaff_ensemble *ensemble;
    uint64_t expected;
} legacy;

/* Large enough for OpenBLAS to wake its threads. */
static void multiply(void)
{
    enum { SIDE = 200 };
    static double a[SIDE * SIDE], product[SIDE * SIDE];
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, SIDE, SIDE, SIDE, 1, a, SIDE, a, SIDE, 0, product,
                SIDE);
}

static const char *carry_on(void *argument)
{
    legacy *l = argument;
    multiply();
    if (pfaff_integrator_run(l->run, 2, 0.5, tour_note, &l->tour) != PFAFF_OK ||
        pfaff_ensemble_run(l->ensemble, 1, 0, 40, tour_note_member, &l->tour) != PFAFF_OK)
        return "a handle from before the fork failed";
    return compare(&l->tour, l->expected);
}

static void a_child_carries_on_as_its_parent_does(void **state)
{
    int threads = openblas_get_num_threads();
    openblas_set_num_threads(2);
    multiply();
    legacy ours = {.tour = {.threads = 3}, .run = run_of_example("pendulum")};
    advance(ours.run, 1);
    assert_ok(pfaff_ensemble_create(&ours.ensemble, ours.run));
    assert_ok(pfaff_ensemble_vary(ours.ensemble, "l", 1, 2, 40));
    assert_ok(pfaff_ensemble_set_threads(ours.ensemble, 3));
    legacy theirs = ours;
    assert_ok(pfaff_integrator_copy(&theirs.run, ours.run));
    carry_on(&ours);
    assert_string_equal(ours.tour.failure, "");
    theirs.expected = ours.tour.digest;
    assert_in_child(carry_on, &theirs);
    pfaff_integrator_free(theirs.run);
    pfaff_integrator_free(ours.run);
    pfaff_ensemble_free(ours.ensemble);
    openblas_set_num_threads(threads);
}

static const char *locales;

static const char *tour_in_german(void *expected)
{
    static tour t;
    char half[8];
    if (setenv("LOCPATH", locales, 1) != 0 || !setlocale(LC_ALL, "de_DE.UTF-8"))
        return "the locale that make builds is missing";
    const char *outcome = compare(&t, *(uint64_t *)expected);
    (void)snprintf(half, sizeof half, "%g", 0.5);
    return strcmp(half, "0,5") != 0 ? "the locale has no decimal comma any more" : outcome;
}

static void a_decimal_comma_changes_no_number_and_no_text(void **state)
{
    assert_in_child(tour_in_german, &(uint64_t){easy_tour(PFAFF_ENGINE_NATIVE)});
}

/* As a hardened service has it: the kernel refuses PROT_EXEC in mmap and mprotect. */
static bool give_up_executable_memory(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT(rules), rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

/* The automatic method makes other choices where the reference engine was asked for. */
static uint64_t tour_by_named_methods(tour *t)
{
    t->digest = 0;
    for (size_t i = 0; i < stop_count; i++) {
        stop s = stops[i];
        if (s.method == PFAFF_METHOD_AUTO)
            s.method = s.sign == PFAFF_STAT_IMPLICIT_STEPS ? PFAFF_METHOD_RADAU : PFAFF_METHOD_RK8;
        pfaff_system *system = tour_build(t, &s);
        tour_visit(t, &s, system);
        pfaff_system_free(system);
    }
    return t->digest;
}

static const char *tour_without_code(void *expected)
{
    static tour t = {.engine = PFAFF_ENGINE_NATIVE, .threads = 2};
    if (!give_up_executable_memory())
        return "the kernel has no seccomp filters";
    tour_whole(&t);
    if (tour_by_named_methods(&t) != *(uint64_t *)expected)
        tour_fail(&t, "the results differ");
    return t.native_runs ? "a run claims to be native" : t.failure;
}

static void without_executable_memory_all_is_as_on_the_reference_engine(void **state)
{
    uint64_t expected = tour_by_named_methods(&(tour){.engine = PFAFF_ENGINE_REFERENCE});
    assert_in_child(tour_without_code, &expected);
}

typedef struct {
    int blas_threads, rounding, is_blocked[32];
    void (*handler[32])(int);
    double tiny; /* zero if denormals are flushed */
} settings;

static void read_settings(settings *s)
{
    volatile double least = 0x1p-1022;
    sigset_t mask;
    struct sigaction action = {0};
    memset(s, 0, sizeof *s);
    s->blas_threads = openblas_get_num_threads();
    s->rounding = fegetround();
    s->tiny = least / 4;
    assert_int_equal(pthread_sigmask(SIG_SETMASK, NULL, &mask), 0);
    for (int i = 1; i < 32; i++) {
        assert_int_equal(sigaction(i, NULL, &action), 0);
        s->handler[i] = action.sa_handler;
        s->is_blocked[i] = sigismember(&mask, i);
    }
}

static bool check_settings(tour *t, pfaff_status status, const char *message)
{
    settings now;
    read_settings(&now);
    assert_memory_equal(&now, t->user, sizeof now);
    return false;
}

static void the_hosts_settings_stay_as_they_are(void **state)
{
    settings before;
    int threads = openblas_get_num_threads();
    openblas_set_num_threads(2);
    read_settings(&before);
    tour t = {.threads = 2, .again = check_settings, .user = &before};
    tour_whole(&t);
    assert_string_equal(t.failure, "");
    openblas_set_num_threads(threads);
}

int main(int count, char **arguments)
{
    locales = dirname(arguments[0]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_carries_on_as_its_parent_does),
        cmocka_unit_test(a_decimal_comma_changes_no_number_and_no_text),
        cmocka_unit_test(without_executable_memory_all_is_as_on_the_reference_engine),
        cmocka_unit_test(the_hosts_settings_stay_as_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

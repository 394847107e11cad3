#include "support.h"

typedef struct {
    long calls, alive, failing;
} ledger;

static void *allocate(void *user, size_t size)
{
    ledger *l = user;
    if (++l->calls == l->failing)
        return NULL;
    l->alive++;
    return memset(malloc(size), 0xA5, size);
}

static void release(void *user, void *block)
{
    ((ledger *)user)->alive--;
    free(block);
}

static pfaff_status whole_life(ledger *l, const char *path)
{
    pfaff_context *context = NULL;
    pfaff_system *system = NULL;
    pfaff_integrator *run = NULL, *copy = NULL;
    pfaff_status status = pfaff_context_create_with_allocator(&context, allocate, release, l);
    if (status == PFAFF_OK)
        status = pfaff_system_load(&system, path, context);
    if (status == PFAFF_OK)
        status = pfaff_integrator_create(&run, system, NULL);
    if (status == PFAFF_OK)
        status = pfaff_integrator_advance(run, 0.01);
    if (status == PFAFF_OK)
        status = pfaff_integrator_copy(&copy, run);
    if (status == PFAFF_OK)
        status = pfaff_integrator_set_stabilization(copy, PFAFF_STABILIZE_BOTH);
    pfaff_context_free(context);
    pfaff_system_free(system);
    pfaff_integrator_free(run);
    if (copy) /* it outlives all else, and a failed change leaves it usable */
        advance(copy, 0.02);
    pfaff_integrator_free(copy);
    return status;
}

static void each_allocation_may_fail(void **state)
{
    const char *paths[] = {"doc/examples/rolling_disk.pfaff", "doc/examples/winch.pfaff"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        ledger whole = {0};
        assert_ok(whole_life(&whole, paths[i]));
        assert_true(whole.calls > 50 && whole.alive == 0);
        for (long failing = 1; failing <= whole.calls; failing++) {
            ledger l = {.failing = failing};
            assert_int_equal(whole_life(&l, paths[i]), PFAFF_E_MEMORY);
            assert_int_equal(l.alive, 0);
        }
    }
}

/* A fit, and then a goal, on a run that keeps a ledger. */
static pfaff_status life_of_studies(ledger *l)
{
    pfaff_context *context = NULL;
    pfaff_system *system = NULL;
    pfaff_integrator *run = NULL;
    pfaff_status status = pfaff_context_create_with_allocator(&context, allocate, release, l);
    if (status == PFAFF_OK)
        status = pfaff_system_load(&system, "doc/examples/bouncing_ball.pfaff", context);
    if (status == PFAFF_OK)
        status = pfaff_integrator_create(&run, system, NULL);
    if (status == PFAFF_OK)
        status = pfaff_integrator_set_ledger(run, 1);
    for (int fits = 1; fits >= 0 && status == PFAFF_OK; fits--) {
        pfaff_study *study = NULL;
        if ((status = pfaff_study_create(&study, run)) == PFAFF_OK)
            status = pfaff_study_vary(study, "g", 1, 20);
        if (status == PFAFF_OK)
            status = fits ? pfaff_study_add_data(study, "y", (double[]){0.1, 0.2}, (double[]){0.95, 0.8}, 2)
                          : pfaff_study_add_goal(study, "y", -1, 0.8);
        if (status == PFAFF_OK)
            status = fits ? pfaff_study_fit(study) : pfaff_study_solve(study, 0.2);
        pfaff_study_free(study);
    }
    pfaff_context_free(context);
    pfaff_system_free(system);
    pfaff_integrator_free(run);
    return status;
}

static void each_allocation_of_a_study_may_fail(void **state)
{
    ledger whole = {0};
    assert_ok(life_of_studies(&whole));
    for (long failing = 1; failing <= whole.calls; failing++) {
        ledger l = {.failing = failing};
        assert_int_equal(life_of_studies(&l), PFAFF_E_MEMORY);
        assert_int_equal(l.alive, 0);
    }
}

static pfaff_status drop_row(void *user, const double *row, size_t count)
{
    return PFAFF_OK;
}

static void a_started_run_never_allocates(void **state)
{
    ledger l = {0};
    pfaff_context *context;
    pfaff_system *system;
    assert_ok(pfaff_context_create_with_allocator(&context, allocate, release, &l));
    assert_ok(pfaff_system_load(&system, "doc/examples/robot.pfaff", context));
    pfaff_integrator *run = run_of_system(system);
    assert_ok(pfaff_integrator_start(run));
    long before = l.calls;
    set(run, "m", 9);
    advance(run, 0.5);
    set(run, "left_torque", 1);
    set(run, "r", 0.1);
    set(run, "heading", 1);
    assert_ok(pfaff_integrator_run(run, 1, 0.01, drop_row, NULL));
    assert_int_equal(l.calls, before);
    pfaff_integrator_free(run);

    static const struct {
        const char *path;
        pfaff_method method;
        pfaff_statistic sign;
    } others[] = {{"doc/examples/flyball_governor.pfaff", PFAFF_METHOD_AUTO, PFAFF_STAT_IMPLICIT_STEPS},
                  {"doc/examples/double_four_bar.pfaff", PFAFF_METHOD_RATTLE, PFAFF_STAT_PASSAGES}};
    for (size_t i = 0; i < COUNT(others); i++) {
        assert_ok(pfaff_system_load(&system, others[i].path, context));
        run = run_of_system(system);
        assert_ok(pfaff_integrator_set_method(run, others[i].method));
        assert_ok(pfaff_integrator_set_tolerance(run, 1e-8));
        assert_ok(pfaff_integrator_set_step(run, 0.01));
        assert_ok(pfaff_integrator_start(run));
        before = l.calls;
        assert_ok(pfaff_integrator_run(run, 3, 0.1, drop_row, NULL));
        assert_true(pfaff_integrator_statistic(run, others[i].sign) > 0);
        assert_int_equal(l.calls, before);
        pfaff_integrator_free(run);
    }
    pfaff_context_free(context);
}

static void each_limit_refuses_by_name(void **state)
{
    static const size_t values[] = {
        [PFAFF_LIMIT_TEXT] = 100,  [PFAFF_LIMIT_NESTING] = 2, [PFAFF_LIMIT_RANGE] = 9,
        [PFAFF_LIMIT_GRAPH] = 100, [PFAFF_LIMIT_WORK] = 100,  [PFAFF_LIMIT_MEMORY] = 30000};
    for (size_t limit = 0; limit < COUNT(values); limit++) {
        pfaff_context *context;
        pfaff_system *system;
        assert_ok(pfaff_context_create(&context));
        assert_ok(pfaff_context_set_limit(context, (pfaff_limit)limit, values[limit]));
        assert_int_equal(pfaff_system_load(&system, "doc/examples/chain.pfaff", context), PFAFF_E_LIMIT);
        assert_null(system);
        model_text words = {""};
        append(&words, "'%s' limit of %zu", pfaff_limit_name((pfaff_limit)limit), values[limit]);
        assert_contains(pfaff_context_message(context), words.text);
        pfaff_context_free(context);
    }
}

static pfaff_status forbid(void *user, const char *path)
{
    return PFAFF_E_FILE;
}

static pfaff_status cancel(void *user, double t)
{
    return PFAFF_E_CANCELLED;
}

static void the_host_can_forbid_files_and_cancel_reading(void **state)
{
    pfaff_context *context;
    pfaff_system *system;
    assert_ok(pfaff_context_create(&context));
    assert_int_equal(pfaff_system_load(&system, "doc/missing.pfaff", context), PFAFF_E_FILE);
    assert_contains(pfaff_context_message(context), "'doc/missing.pfaff': No such file");
    assert_int_equal(pfaff_system_load(&system, "doc", context), PFAFF_E_FILE);
    assert_ok(pfaff_context_set_file_filter(context, forbid, NULL));
    assert_int_equal(pfaff_system_load(&system, "doc/examples/chain.pfaff", context), PFAFF_E_FILE);
    assert_contains(pfaff_context_message(context), "forbids");
    assert_ok(pfaff_context_set_monitor(context, cancel, NULL));
    assert_int_equal(pfaff_system_parse(&system, "const n = sum(i in 1..1e6, i)", context), PFAFF_E_CANCELLED);
    pfaff_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(each_allocation_of_a_study_may_fail),
        ON_BOTH_ENGINES(a_started_run_never_allocates),
        cmocka_unit_test(each_limit_refuses_by_name),
        cmocka_unit_test(the_host_can_forbid_files_and_cancel_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

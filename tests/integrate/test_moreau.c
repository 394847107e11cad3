/* Time-stepping. */
#include "support.h"

static void a_ball_sinks_no_deeper_than_a_step_and_never_bounces_higher(void **state)
{
    for (int tenths = 0; tenths <= 10; tenths += 5) {
        pfaff_integrator *run = run_of_example("bouncing_ball");
        double h = 1e-3, lowest = 0;
        set(run, "e", tenths / 10.0);
        step_in_time(run, h);
        while (pfaff_integrator_time(run) < 5) {
            assert_ok(pfaff_integrator_step(run, 5));
            lowest = fmin(lowest, get(run, "y"));
            assert_true(get(run, "energy") <= 9.81 + 1e-9);
        }
        assert_true(lowest >= -h * sqrt(2 * 9.81));
        assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_STEPS) == 5000);
        assert_near(tenths == 10 ? get(run, "energy") : get(run, "lambda(floor)"), 9.81, 1e-9);
        pfaff_integrator_free(run);
    }
}

static void a_stuck_block_does_not_creep(void **state)
{
    pfaff_integrator *run = run_of_example("block");
    step_in_time(run, 1e-3);
    double loose = 0.5 * 4 * 9.81 / 10;
    advance(run, 1.96);
    assert_near(get(run, "x"), 0, 1e-15);
    assert_near(next_event(run, 3, PFAFF_EVENT_SLIP, "friction"), loose, 1.5e-3);
    advance(run, 3);
    assert_near(get(run, "x'"), 10 * (9 - loose * loose) / 8 - 0.4 * 9.81 * (3 - loose), 1e-3);
    pfaff_integrator_free(run);
}

static double error_with(const char *example, const char *name, double h)
{
    pfaff_integrator *run = run_of_example(example), *exact = run_of_example(example);
    step_in_time(run, h);
    advance(run, 1);
    advance(exact, 1);
    double error = fabs(get(run, name) - get(exact, name));
    pfaff_integrator_free(run);
    pfaff_integrator_free(exact);
    return error;
}

static void smooth_motion_is_of_second_order(void **state)
{
    const char *cases[][2] = {{"pendulum", "x"}, {"rolling_disk", "x"}, {"winch", "x"}, {"spinning_wire", "x"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        double coarse = error_with(cases[i][0], cases[i][1], 2e-3),
               fine = error_with(cases[i][0], cases[i][1], 5e-4);
        assert_true(coarse < 1e-3 && fine < coarse / 12);
    }
}

static void it_agrees_with_the_events_on_friction_and_switches(void **state)
{
    const char *cases[][2] = {
        {"billiard", "x'"}, {"car", "heading"}, {"cylinder", "θ"}, {"slack_string", "y"}, {"table", "z"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_near(error_with(cases[i][0], cases[i][1], 5e-4), 0, 2e-3);
    pfaff_integrator *run = run_of(
        "coord y\nlagrangian y'^2/2 - 10*y\nconstraint hook: y = 0, while t < 1\nevent low: y = -5, stop");
    step_in_time(run, 1e-3);
    assert_near(get(run, "lambda(hook)"), 10, 1e-12);
    assert_near(next_event(run, 3, PFAFF_EVENT_RELEASE, "hook"), 1, 1.5e-3);
    assert_int_equal(pfaff_integrator_advance(run, 3), PFAFF_STOPPED);
    assert_near(pfaff_integrator_time(run), 2, 1.5e-3);
    pfaff_integrator_free(run);
}

static void methods_can_take_turns(void **state)
{
    pfaff_integrator *run = run_of_example("bouncing_ball");
    advance(run, 0.2);
    step_in_time(run, 1e-4);
    advance(run, 0.6);
    assert_ok(pfaff_integrator_set_method(run, PFAFF_METHOD_AUTO));
    assert_near(next_event(run, 2, PFAFF_EVENT_IMPACT, "floor"), 2.6 * sqrt(2 / 9.81), 3e-4);
    pfaff_integrator_free(run);
}

static void *counted(void *count, size_t size)
{
    ++*(size_t *)count;
    return malloc(size);
}

static void release(void *count, void *block)
{
    free(block);
}

static void a_pile_settles_on_the_floor_without_allocating(void **state)
{
    enum { DISKS = 20 };
    size_t allocations = 0;
    pfaff_context *context = NULL;
    pfaff_system *system = NULL;
    assert_ok(pfaff_context_create_with_allocator(&context, counted, release, &allocations));
    assert_ok(pfaff_system_create(&system, context));
    pfaff_system_override(system, "across", "5");
    pfaff_system_override(system, "up", "4");
    pfaff_system_override(system, "width", "0.5");
    pfaff_system_add_file(system, "doc/examples/pile.pfaff");
    pfaff_integrator *run = run_of_system(system);
    assert_ok(pfaff_integrator_start(run));
    size_t before = allocations;
    advance(run, 0.15); /* from event to event */
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_EVENTS) > 0 && allocations == before);
    step_in_time(run, 1e-3);
    assert_ok(pfaff_integrator_start(run));
    before = allocations;
    advance(run, 1.5);
    assert_int_equal(allocations, before);
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_EVALUATIONS) == 1500);

    double q[3 * DISKS], reactions[3 * DISKS], weight = 0;
    assert_ok(pfaff_integrator_get_all(run, PFAFF_POSITIONS, q, COUNT(q)));
    assert_ok(pfaff_integrator_get_all(run, PFAFF_REACTIONS, reactions, COUNT(q)));
    for (int i = 0; i < DISKS; i++) {
        weight += reactions[DISKS + i];
        assert_true(q[DISKS + i] > 0.04 - 2e-3 && fabs(q[i] - 0.25) < 0.21 + 2e-3);
        for (int j = 0; j < i; j++)
            assert_true(hypot(q[i] - q[j], q[DISKS + i] - q[DISKS + j]) > 0.08 - 2e-3);
    }
    assert_near(weight, DISKS * 0.1 * 9.81, 0.02);
    pfaff_integrator_free(run);
    pfaff_context_free(context);
}

static void a_step_that_runs_out_of_sweeps_is_counted(void **state)
{
    for (size_t passes = 0; passes < 2; passes++) {
        pfaff_integrator *run = run_of_example("table");
        step_in_time(run, 1e-2);
        assert_ok(pfaff_integrator_set_passes(run, passes));
        advance(run, 0.5);
        assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_UNSETTLED) == 50.0 * (double)passes);
        pfaff_integrator_free(run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(a_ball_sinks_no_deeper_than_a_step_and_never_bounces_higher),
        ON_BOTH_ENGINES(a_stuck_block_does_not_creep),
        ON_BOTH_ENGINES(smooth_motion_is_of_second_order),
        ON_BOTH_ENGINES(it_agrees_with_the_events_on_friction_and_switches),
        ON_BOTH_ENGINES(methods_can_take_turns),
        ON_BOTH_ENGINES(a_pile_settles_on_the_floor_without_allocating),
        ON_BOTH_ENGINES(a_step_that_runs_out_of_sweeps_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Records, and the two other things that an interpreter needs: a throttle, and files from the host. */
#include "support.h"

static const char ball[] = "param g = 10, e = 0.5\ncoord y\nstart y = 5\nlagrangian y'^2/2 - g*y\n"
                           "constraint floor: y >= 0, restitution e";

enum { T, Y, SPEED, LAMBDA, ENERGY, COLUMNS };

static pfaff_status count_call(void *user, pfaff_integrator *run)
{
    ++*(int *)user;
    return PFAFF_OK;
}

static void a_record_has_the_rows_the_events_and_their_derivatives(void **state)
{
    pfaff_integrator *run = run_of(ball);
    pfaff_record *record;
    int calls = 0;
    assert_ok(pfaff_integrator_set_event_handler(run, count_call, &calls));
    assert_ok(pfaff_integrator_set_ledger(run, 1));
    assert_ok(pfaff_integrator_set_sensitivities(run, (const char *[]){"e", "g"}, 2));
    assert_ok(pfaff_record_run(&record, run, 1.5, 1e-4));
    advance(run, 2.1);
    assert_int_equal(calls, 2);
    pfaff_integrator_free(run);

    const size_t last = 15000;
    assert_int_equal(pfaff_record_count(record, PFAFF_RECORDED_ROWS), (last + 1) * COLUMNS);
    assert_near(pfaff_record_values(record, PFAFF_RECORDED_ROWS)[5000 * COLUMNS + Y], 3.75, 1e-10);
    assert_near(pfaff_record_values(record, PFAFF_RECORDED_ROWS)[last * COLUMNS + Y], 1.25, 1e-10);
    assert_near(pfaff_record_values(record, PFAFF_RECORDED_LEDGER)[last * 9 + PFAFF_WORK_IMPACTS], -37.5, 1e-8);
    assert_near(pfaff_record_values(record, PFAFF_RECORDED_SENSITIVITIES)[last * 2 * COLUMNS + Y], 5, 1e-8);
    assert_int_equal(pfaff_record_event_kind(record, 0), PFAFF_EVENT_IMPACT);
    assert_string_equal(pfaff_record_event_name(record, 0), "floor");
    assert_null(pfaff_record_event_name(record, 1));
    assert_near(pfaff_record_values(record, PFAFF_RECORDED_EVENTS)[SPEED], 5, 1e-9);
    assert_near(pfaff_record_values(record, PFAFF_RECORDED_IMPULSES)[0], 15, 1e-9);
    assert_near(pfaff_record_values(record, PFAFF_RECORDED_EVENT_SENSITIVITIES)[COLUMNS + T], -0.05, 1e-9);
    assert_near(pfaff_record_values(record, PFAFF_RECORDED_STATISTICS)[PFAFF_STAT_EVENTS], 1, 0);
    assert_near(pfaff_record_values(record, PFAFF_RECORDED_EVENT_COUNTS)[PFAFF_EVENT_IMPACT], 1, 0);
    assert_null(pfaff_record_values(record, PFAFF_RECORDED_REDUNDANCY));
    assert_string_equal(pfaff_record_warnings(record), "");
    pfaff_record_free(record);
}

static void a_record_tells_when_rows_came_to_share_a_load(void **state)
{
    pfaff_integrator *run = run_of("coord x, y\nkinetic x'^2 + y'^2\npotential y\nconstraint a: y = 0\n"
                                   "constraint b: x = 0\nconstraint c: 2*y' = 0, while t > 1");
    pfaff_record *record;
    assert_ok(pfaff_record_run(&record, run, 2, 0));
    const double expected[] = {1, 2, 3, 1, 0, 1};
    assert_int_equal(pfaff_record_count(record, PFAFF_RECORDED_REDUNDANCY), 6);
    for (size_t i = 0; i < 6; i++)
        assert_near(pfaff_record_values(record, PFAFF_RECORDED_REDUNDANCY)[i], expected[i], 1e-12);
    pfaff_record_free(record);
    pfaff_integrator_free(run);
}

static void a_failure_leaves_the_rows_so_far(void **state)
{
    pfaff_integrator *run = run_of("coord x\nkinetic x'^2\noutput root = sqrt(1.05 - t)");
    pfaff_record *record;
    assert_int_equal(pfaff_record_run(&record, run, 2, 0.1), PFAFF_E_NONFINITE);
    assert_int_equal(pfaff_record_count(record, PFAFF_RECORDED_ROWS), 11 * 5);
    assert_null(pfaff_record_values(record, PFAFF_RECORDED_LEDGER));
    assert_null(pfaff_record_values(record, (pfaff_recorded)99));
    pfaff_record_free(record);
    assert_int_equal(pfaff_record_run(NULL, run, 3, 0), PFAFF_E_ARGUMENT);
    pfaff_integrator_free(run);
}

static void each_allocation_of_a_record_may_fail(void **state)
{
    ration r = {.left = -1};
    pfaff_context *context = rationed_context(&r);
    pfaff_system *system;
    assert_ok(pfaff_system_parse(&system, ball, context));
    pfaff_integrator *run = run_of_system(system);
    long failures = 0;
    for (pfaff_status status = PFAFF_E_MEMORY; status != PFAFF_OK; failures++) {
        pfaff_record *record;
        r.left = -1;
        assert_ok(pfaff_integrator_start(run));
        r.left = failures;
        status = pfaff_record_run(&record, run, 2.2, 1e-4);
        assert_true(status == PFAFF_OK || status == PFAFF_E_MEMORY);
        assert_int_equal(pfaff_record_count(record, PFAFF_RECORDED_ROWS) % COLUMNS, 0);
        pfaff_record_free(record);
    }
    assert_true(failures > 5);
    pfaff_integrator_free(run);
    pfaff_context_free(context);
    assert_int_equal(r.alive, 0);
}

static pfaff_status cancel(void *user, double t)
{
    return PFAFF_E_CANCELLED;
}

static void a_throttle_calls_its_monitor_only_when_that_is_due(void **state)
{
    pfaff_throttle *throttle;
    assert_int_equal(pfaff_throttle_create(&throttle, NAN, cancel, NULL, NULL), PFAFF_E_ARGUMENT);
    for (int is_due = 0; is_due < 2; is_due++) {
        pfaff_integrator *run = run_of(ball);
        assert_ok(pfaff_throttle_create(&throttle, is_due ? 0 : 1e6, cancel, NULL, NULL));
        assert_ok(pfaff_integrator_set_monitor(run, pfaff_throttle_monitor, throttle));
        assert_int_equal(pfaff_integrator_advance(run, 2), is_due ? PFAFF_E_CANCELLED : PFAFF_OK);
        pfaff_integrator_free(run);
        pfaff_throttle_free(throttle);
    }
}

static pfaff_status supply(void *user, const char *path, const void **bytes, size_t *length)
{
    if (strcmp(path, "far/model.pfaff") == 0)
        *bytes = "table h = \"h.csv\"\ncoord x\nkinetic x'^2\noutput at_one = h(1)";
    if (strcmp(path, "far/h.csv") == 0)
        *bytes = "x,h\n0,1\n1,4\n2,9\n3,16\n";
    *length = *bytes ? strlen(*bytes) : 0;
    return strstr(path, "dome") ? PFAFF_E_FILE : PFAFF_OK;
}

static void a_host_can_supply_a_model_and_its_tables(void **state)
{
    pfaff_context *context;
    pfaff_system *system;
    assert_ok(pfaff_context_create(&context));
    assert_ok(pfaff_context_set_file_source(context, supply, NULL));
    assert_ok(pfaff_system_load(&system, "far/model.pfaff", context));
    pfaff_integrator *run = run_of_system(system);
    assert_near(get(run, "at_one"), 4, 1e-12);
    pfaff_integrator_free(run);
    assert_ok(pfaff_system_load(&system, "doc/examples/pendulum.pfaff", context));
    pfaff_system_free(system);
    assert_int_equal(pfaff_system_load(&system, "doc/examples/dome.pfaff", context), PFAFF_E_FILE);
    assert_ok(pfaff_context_set_limit(context, PFAFF_LIMIT_TEXT, 20));
    assert_int_equal(pfaff_system_load(&system, "far/model.pfaff", context), PFAFF_E_LIMIT);
    pfaff_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_has_the_rows_the_events_and_their_derivatives),
        cmocka_unit_test(a_record_tells_when_rows_came_to_share_a_load),
        cmocka_unit_test(a_failure_leaves_the_rows_so_far),
        cmocka_unit_test(each_allocation_of_a_record_may_fail),
        cmocka_unit_test(a_throttle_calls_its_monitor_only_when_that_is_due),
        cmocka_unit_test(a_host_can_supply_a_model_and_its_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The limits on events and on rows, which each call has to itself. */
#include "support.h"

static pfaff_integrator *limited(const char *text, pfaff_limit limit, size_t value)
{
    pfaff_context *context = NULL;
    pfaff_system *system = NULL;
    assert_ok(pfaff_context_create(&context));
    assert_ok(pfaff_context_set_limit(context, limit, value));
    assert_int_equal(pfaff_context_limit(context, limit), value);
    assert_ok(pfaff_system_parse(&system, text, context));
    pfaff_context_free(context);
    return run_of_system(system);
}

static const char spring[] =
    "param k = pi^2\ncoord x\nstart x = 1\nlagrangian x'^2/2 - k*x^2/2\nevent middle: x = 0";

static pfaff_status count_row(void *rows, const double *row, size_t count)
{
    ++*(int *)rows;
    return PFAFF_OK;
}

static void events_end_a_call_and_the_next_goes_on(void **state)
{
    pfaff_integrator *run = limited(spring, PFAFF_LIMIT_EVENTS, 3);
    advance(run, 3);
    assert_int_equal(pfaff_integrator_advance(run, 100), PFAFF_E_LIMIT);
    assert_contains(pfaff_integrator_message(run), "'events' limit of 3");
    assert_near(pfaff_integrator_time(run), 6.5, 1e-9);
    advance(run, 9);
    assert_near(get(run, "x"), -1, 1e-9);
    pfaff_integrator_free(run);
}

static void too_many_rows_are_refused_before_the_first(void **state)
{
    pfaff_integrator *run = limited(spring, PFAFF_LIMIT_ROWS, 11);
    int rows = 0;
    assert_int_equal(pfaff_integrator_run(run, 1.01, 0.1, count_row, &rows), PFAFF_E_LIMIT);
    assert_contains(pfaff_integrator_message(run), "'rows' limit of 11");
    assert_true(rows == 0 && pfaff_integrator_time(run) == 0);
    assert_ok(pfaff_integrator_run(run, 1, 0.1, count_row, &rows));
    assert_int_equal(rows, 11);
    pfaff_integrator_free(run);
}

static pfaff_status count_member(void *rows, size_t member, const double *row, size_t count,
                                 pfaff_status status, const char *message)
{
    return count_row(rows, row, count);
}

static void so_are_too_many_members(void **state)
{
    pfaff_integrator *run = limited(spring, PFAFF_LIMIT_ROWS, 11);
    pfaff_ensemble *ensemble = NULL;
    int rows = 0;
    assert_ok(pfaff_ensemble_create(&ensemble, run));
    assert_ok(pfaff_ensemble_vary(ensemble, "k", 1, 2, 12));
    assert_int_equal(pfaff_ensemble_run(ensemble, 1, 0, 12, count_member, &rows), PFAFF_E_LIMIT);
    assert_contains(pfaff_ensemble_message(ensemble), "'rows' limit of 11");
    assert_ok(pfaff_ensemble_run(ensemble, 1, 1, 11, count_member, &rows));
    assert_int_equal(rows, 11);
    pfaff_ensemble_free(ensemble);
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_end_a_call_and_the_next_goes_on),
        cmocka_unit_test(too_many_rows_are_refused_before_the_first),
        cmocka_unit_test(so_are_too_many_members),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

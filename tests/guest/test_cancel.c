/* A host can cancel each long call, at any of the moments when it is asked, and then go on with the handle. */
#include "guest/tour.h"

typedef struct {
    long left;
    model_text cancelled;
} canceller;

/* It says so only once: the library must not ask again and carry on. */
static pfaff_status count_down(void *user, double t)
{
    return ((canceller *)user)->left-- == 0 ? PFAFF_E_CANCELLED : PFAFF_OK;
}

/* At each of the first moments, and then ever further apart. */
static void choose_moment(tour *t)
{
    ((canceller *)t->user)->left = t->attempt < 6 ? t->attempt : lround(6 * pow(1.7, t->attempt - 6));
}

static bool check_cancelling(tour *t, pfaff_status status, const char *message)
{
    canceller *c = t->user;
    bool was_asked = c->left < 0;
    c->left = INT32_MAX;
    if (!was_asked)
        return false;
    if (status != PFAFF_E_CANCELLED)
        tour_fail(t, status == PFAFF_OK ? "it carried on" : message ? message : pfaff_status_text(status));
    else if (message && !strstr(message, "cancelled"))
        tour_fail(t, *message ? message : "there is no message");
    if (!strstr(c->cancelled.text, t->call))
        append(&c->cancelled, "%s\n", t->call);
    return status == PFAFF_E_CANCELLED;
}

static void each_long_call_can_be_cancelled(void **state)
{
    static const char *const long_calls[] = {
        "build_system",    "data_load",         "integrator_step", "integrator_advance", "integrator_run",
        "record_anew",     "study_fit",         "study_solve",     "ensemble_run",       "find_equilibrium",
        "geometry_loop",   "geometry_gait",     "geometry_steer",  "geometry_get",       "modes_create",
        "write_equations", "integrator_export",
    };
    canceller c = {0};
    ration r = {.left = -1};
    tour t = {rationed_context(&r), engine, .before = choose_moment, .again = check_cancelling, .user = &c};
    assert_ok(pfaff_context_set_monitor(t.context, count_down, &c));
    tour_whole(&t);
    pfaff_context_free(t.context);
    assert_string_equal(t.failure, "");
    assert_int_equal(r.alive, 0);

    for (size_t i = 0; i < COUNT(long_calls); i++)
        assert_contains(c.cancelled.text, long_calls[i]);
}

/* The motion takes one step, and its follower thousands. The monitor says no just once, as a throttled one
 * does. */
static void a_long_step_of_a_follower_can_be_cancelled(void **state)
{
    for (int is_summary = 0; is_summary < 2; is_summary++) {
        canceller c = {.left = 1};
        double value;
        pfaff_integrator *run =
            run_of(is_summary ? "coord x\nkinetic x'^2\nstart x' = 1\noutput wave = sin(1e5*x)"
                              : "coord x\nlagrangian x'^2 - 1e8*x^2");
        assert_ok(is_summary ? pfaff_integrator_set_summary(run, 1)
                             : pfaff_integrator_set_sensitivities(run, &(const char *){"x"}, 1));
        assert_ok(pfaff_integrator_set_method(run, PFAFF_METHOD_RK4));
        assert_ok(pfaff_integrator_set_step(run, 1));
        assert_ok(pfaff_integrator_set_monitor(run, count_down, &c));
        assert_int_equal(pfaff_integrator_advance(run, 2), PFAFF_E_CANCELLED);
        assert_near(pfaff_integrator_time(run), 1, 0);
        assert_int_equal(is_summary ? pfaff_integrator_get_extreme(run, 1, 1, &value, NULL)
                                    : pfaff_integrator_get_sensitivity(run, "x", 0, &value),
                         PFAFF_E_CANCELLED);
        advance(run, 2);
        pfaff_integrator_free(run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(each_long_call_can_be_cancelled),
        cmocka_unit_test(a_long_step_of_a_follower_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Extremes and their times against closed forms. */
#include "support.h"

enum { LEAST = -1, GREATEST = 1 };

typedef struct {
    double value, t;
} extreme;

static pfaff_integrator *summarized(pfaff_integrator *run, double until)
{
    assert_ok(pfaff_integrator_set_summary(run, 1));
    advance(run, until);
    return run;
}

static extreme extreme_of(pfaff_integrator *run, const char *name, int side)
{
    extreme e = {NAN, NAN};
    const char *entry;
    for (size_t i = 0; (entry = pfaff_integrator_summary_name(run, i)) != NULL; i++) {
        if (strcmp(entry, name) == 0)
            assert_ok(pfaff_integrator_get_extreme(run, i, side, &e.value, &e.t));
    }
    return e;
}

/* A smooth peak is flat, so its time is only as good as the root of its value's error. */
#define assert_extreme(run, name, side, expected, when, within)                   \
    do {                                                                          \
        assert_near(extreme_of(run, name, side).value, expected, within);         \
        assert_near(extreme_of(run, name, side).t, when, sqrt((double)(within))); \
    } while (0)

/* x = exp(-t/10) sin(t) peaks where tan(t) = 10. */
static void a_damped_swing_peaks_between_steps(void **state)
{
    for (int fixed = 0; fixed <= 1; fixed++) {
        pfaff_integrator *run = run_of("coord x\nstart x' = 1\nlagrangian x'^2/2 - 1.01*x^2/2\n"
                                       "dissipation 0.1*x'^2\n");
        assert_ok(pfaff_integrator_set_method(run, fixed ? PFAFF_METHOD_RK4 : PFAFF_METHOD_AUTO));
        assert_ok(pfaff_integrator_set_step(run, fixed ? 0.005 : 0));
        summarized(run, 20);
        double t = atan(10), peak = exp(-t / 10) * sin(t);
        assert_extreme(run, "x", GREATEST, peak, t, 1e-10);
        assert_extreme(run, "x", LEAST, -peak * exp(-PI / 10), t + PI, 1e-10);
        assert_extreme(run, "x'", GREATEST, 1, 0, 0);
        assert_extreme(run, "energy", LEAST, get(run, "energy"), 20, 1e-14);
        pfaff_integrator_free(run);
    }
}

/* From 60 degrees the pull peaks at 2 m g, after a quarter of the period: K(1/2) sqrt(l/g). */
static void of_equal_peaks_the_first_is_named(void **state)
{
    pfaff_integrator *run = summarized(run_of_example("pendulum"), 10);
    assert_extreme(run, "tension", GREATEST, 9.81, 1.685750354812596 * sqrt(1.2 / 9.81), 1e-9);
    assert_extreme(run, "tension", LEAST, 9.81 / 4, 0, 1e-9);
    pfaff_integrator_free(run);
}

/* Free flight takes steps as long as the run, which say nothing about the outputs. */
static void outputs_are_searched_within_long_steps(void **state)
{
    pfaff_integrator *run = summarized(
        run_of("coord x\nstart x' = 1\nkinetic x'^2\noutput ripple = sin(40*x) - (x - 201*pi/80)^2/10,\n"
               "bump = 1/(1 + 1e4*(x - 6.283)^2), corner = abs(x - 3.3), r = [x - 4, 2], flat = 3\n"),
        10);
    assert_extreme(run, "ripple", GREATEST, 1, 201 * PI / 80, 1e-10);
    assert_extreme(run, "bump", GREATEST, 1, 6.283, 1e-12);
    assert_extreme(run, "corner", LEAST, 0, 3.3, 1e-10);
    assert_extreme(run, "norm(r)", LEAST, 2, 4, 1e-12);
    assert_extreme(run, "flat", LEAST, 3, 0, 0);
    pfaff_integrator_free(run);
}

static void a_pole_is_no_peak(void **state)
{
    pfaff_integrator *run = summarized(
        run_of(
            "coord x\nstart x' = 1\nkinetic x'^2\noutput pole = 1/cos(x), spike = 1/(1e-14 + (x - 0.7)^2)\n"),
        2);
    for (int side = LEAST; side <= GREATEST; side += 2) {
        assert_true(side * extreme_of(run, "pole", side).value == INFINITY);
        assert_near(extreme_of(run, "pole", side).t, PI / 2, 1e-9);
    }
    assert_near(extreme_of(run, "spike", GREATEST).value, 1e14, 1e4);
    pfaff_integrator_free(run);
}

static const char ball[] = "coord y\nstart y = 5\nlagrangian y'^2/2 - 10*y\n"
                           "constraint floor: y >= 0, restitution 0.5\noutput later = if(t > 1, y, 0)\n";

static void both_sides_of_an_event_count(void **state)
{
    pfaff_integrator *run = summarized(run_of(ball), 4);
    assert_extreme(run, "y'", LEAST, -10, 1, 1e-10);
    assert_extreme(run, "y'", GREATEST, 5, 1, 1e-10);
    assert_extreme(run, "later", GREATEST, 1.25, 1.5, 1e-10);
    assert_extreme(run, "lambda(floor)", GREATEST, 10, 3, 1e-8);
    pfaff_integrator_free(run);

    /* Friction peaks as it breaks loose, at mu m g. */
    run = summarized(run_of_example("block"), 3);
    assert_extreme(run, "lambda(friction)", LEAST, -19.62, 1.962, 1e-9);
    pfaff_integrator_free(run);
}

static void time_stepping_is_right_to_a_step(void **state)
{
    pfaff_integrator *run = run_of(ball);
    step_in_time(run, 1e-4);
    summarized(run, 2);
    assert_extreme(run, "y'", LEAST, -10, 1, 2e-3);
    assert_extreme(run, "later", GREATEST, 1.25, 1.5, 2e-3);
    pfaff_integrator_free(run);
}

/* The pin bears a weight of 5, less or plus the 2 that bend the path. */
static void a_joint_has_a_magnitude(void **state)
{
    pfaff_integrator *run = summarized(run_of("coord x, y\nkinetic (x'^2 + y'^2)/2\npotential 3*x + 4*y\n"
                                              "constraint pin: [x, y] = 2*[cos(t), sin(t)]\n"),
                                       6);
    assert_extreme(run, "norm(lambda(pin))", LEAST, 3, atan2(4, 3), 1e-10);
    assert_extreme(run, "norm(lambda(pin))", GREATEST, 7, atan2(4, 3) + PI, 1e-10);
    pfaff_integrator_free(run);
}

static void it_counts_from_when_it_is_asked_for(void **state)
{
    pfaff_integrator *run = run_of(ball);
    assert_int_equal(pfaff_integrator_get_extreme(run, 0, 1, NULL, NULL), PFAFF_E_ORDER);
    advance(run, 1.2);
    summarized(run, 1.9);
    assert_extreme(run, "y", GREATEST, 1.25, 1.5, 1e-10);
    assert_int_equal(pfaff_integrator_get_extreme(run, 99, 1, NULL, NULL), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_integrator_get_extreme(run, 0, 0, NULL, NULL), PFAFF_E_ARGUMENT);
    assert_ok(pfaff_integrator_start(run));
    assert_extreme(run, "y", LEAST, 5, 0, 0);
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(a_damped_swing_peaks_between_steps),
        cmocka_unit_test(of_equal_peaks_the_first_is_named),
        cmocka_unit_test(outputs_are_searched_within_long_steps),
        ON_BOTH_ENGINES(both_sides_of_an_event_count),
        cmocka_unit_test(time_stepping_is_right_to_a_step),
        cmocka_unit_test(a_pole_is_no_peak),
        cmocka_unit_test(a_joint_has_a_magnitude),
        cmocka_unit_test(it_counts_from_when_it_is_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

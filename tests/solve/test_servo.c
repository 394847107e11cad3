/* Inverse dynamics. */
#include "support.h"

static pfaff_integrator *arm_with(const char *motion, const char *motors)
{
    pfaff_system *system = NULL;
    assert_ok(pfaff_system_create(&system, NULL));
    assert_ok(pfaff_system_add_file(system, "doc/examples/arm.pfaff"));
    assert_ok(pfaff_system_prescribe(system, motion, motors));
    assert_ok(pfaff_system_compile(system));
    return run_of_system(system);
}

/* The closed form for two uniform links, as in Spong, Hutchinson and Vidyasagar, Robot Modeling and Control. */
static void the_motors_of_an_arm_whose_hand_is_prescribed(void **state)
{
    pfaff_integrator *run = arm_with("hand = [0.5 - t^2/10, t/4]", "shoulder, elbow");
    for (int k = 0; k <= 4; k++) {
        double t = k / 4.0, x = 0.5 - t * t / 10, y = t / 4;
        advance(run, t);
        double a = get(run, "shoulder"), b = get(run, "elbow"), va = get(run, "shoulder'"),
               vb = get(run, "elbow'");
        assert_near(b, acos((x * x + y * y - 0.25) / 0.24), 1e-11);
        double cross = 2 * 0.4 * 0.15, fore = 2 * 0.09 / 3, whole = 3 * 0.16 / 3 + 2 * 0.16 + fore;
        double aa = get(run, "shoulder''"), ab = get(run, "elbow''"), weight = 2 * 9.81 * 0.15 * cos(a + b);
        assert_near(get(run, "lambda(shoulder)"),
                    (whole + 2 * cross * cos(b)) * aa + (fore + cross * cos(b)) * ab -
                        cross * sin(b) * vb * (2 * va + vb) + 3.5 * 9.81 * 0.4 * cos(a) + weight,
                    1e-10);
        assert_near(get(run, "lambda(elbow)"),
                    (fore + cross * cos(b)) * aa + fore * ab + cross * sin(b) * va * va + weight, 1e-10);
        assert_true(get(run, "lambda(motion).x") == 0);
    }
    pfaff_integrator_free(run);
}

/* To hold a pole at a slant, its cart speeds up at g tan a. */
static const char cart[] = "param slant = 0.3, turning = 0\ncoord x, px, py\nguess py = 1\ngravity [0, -10]\n"
                           "body cart: mass 2, at [x, 0]\nbody bob: mass 1, at [px, py]\n"
                           "constraint pole: norm([px - x, py]) = 1\nstart x = 0, x' = 0\n"
                           "constraint lean: px - x = sin(slant + turning*t), by x\n";

static void a_motor_acts_on_another_coordinate_and_the_joints_carry_their_load(void **state)
{
    pfaff_integrator *run = run_of(cart);
    assert_ok(pfaff_integrator_set_sensitivities(run, (const char *[]){"slant"}, 1));
    assert_ok(pfaff_integrator_set_ledger(run, 1));
    advance(run, 2);
    double slope, work[PFAFF_WORK_EDITS + 1];
    assert_near(get(run, "x"), 20 * tan(0.3), 1e-10);
    assert_near(get(run, "lambda(x)"), 30 * tan(0.3), 1e-10);
    assert_near(get(run, "lambda(pole)"), 10 / cos(0.3), 1e-10);
    assert_ok(pfaff_integrator_get_sensitivity(run, "lambda(x)", 0, &slope));
    assert_near(slope, 30 / pow(cos(0.3), 2), 1e-8);
    assert_ok(pfaff_integrator_sample_ledger(run, 2, work, COUNT(work)));
    assert_near(work[PFAFF_WORK_DRIVES], 600 * pow(tan(0.3), 2), 1e-8);
    pfaff_integrator_free(run);
}

static void a_motor_that_loses_its_hold_is_named_however_long_the_steps(void **state)
{
    for (int k = 0; k < 3; k++) {
        pfaff_integrator *run = run_of("coord x, a\nlagrangian 1.5*x'^2 + x'*a'*cos(a) + a'^2/2 - 10*cos(a)\n"
                                       "drive a = t, by x\n");
        assert_ok(pfaff_integrator_set_tolerance(run, k ? 0.1 : 1e-8));
        assert_ok(pfaff_integrator_set_method(run, k == 2 ? PFAFF_METHOD_RK4 : PFAFF_METHOD_AUTO));
        assert_ok(pfaff_integrator_set_step(run, k == 2 ? 0.01 : 0));
        assert_int_equal(pfaff_integrator_advance(run, 2), PFAFF_E_SINGULAR);
        assert_contains(pfaff_integrator_message(run), "the motor 'x'");
        assert_near(pfaff_integrator_time(run), PI / 2, k == 2 ? 0.01 : 1e-6);
        pfaff_integrator_free(run);
    }
}

static void a_motor_behind_a_spring_is_refused(void **state)
{
    pfaff_integrator *run = run_of("coord x, y\nlagrangian x'^2 + y'^2 - (x - y)^2\ndrive y = t^4, by x\n");
    assert_int_equal(pfaff_integrator_advance(run, 1), PFAFF_E_SINGULAR);
    assert_contains(pfaff_integrator_message(run), "through a spring");
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(the_motors_of_an_arm_whose_hand_is_prescribed),
        ON_BOTH_ENGINES(a_motor_acts_on_another_coordinate_and_the_joints_carry_their_load),
        cmocka_unit_test(a_motor_that_loses_its_hold_is_named_however_long_the_steps),
        cmocka_unit_test(a_motor_behind_a_spring_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

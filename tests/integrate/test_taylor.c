/* Taylor series, by machine code and by the interpreter, against closed forms and against rk8 on LAPACK. */
#include "pendulum.h"
#include "support.h"

static pfaff_integrator *by_series(pfaff_integrator *run)
{
    assert_ok(pfaff_integrator_set_method(run, PFAFF_METHOD_TAYLOR));
    return run;
}

static double share_by_series(const pfaff_integrator *run)
{
    return pfaff_integrator_statistic(run, PFAFF_STAT_TAYLOR_STEPS) /
           pfaff_integrator_statistic(run, PFAFF_STAT_STEPS);
}

/* It frees both. */
static void compare_with_reference(pfaff_integrator *run, pfaff_integrator *reference, double until,
                                   double within)
{
    static double found[400], expected[400];
    memset(expected, 0, sizeof expected);
    memset(found, 0, sizeof found);
    assert_ok(pfaff_integrator_set_engine(reference, PFAFF_ENGINE_REFERENCE));
    assert_ok(pfaff_integrator_set_method(reference, PFAFF_METHOD_RK8));
    advance(by_series(run), until);
    advance(reference, until);
    assert_ok(pfaff_integrator_get_all(run, PFAFF_COLUMNS, found, COUNT(found)));
    assert_ok(pfaff_integrator_get_all(reference, PFAFF_COLUMNS, expected, COUNT(expected)));
    for (size_t i = 0; i < COUNT(found); i++)
        assert_near(found[i], expected[i], within * (1 + fabs(expected[i])));
    assert_true(share_by_series(run) > 0.85);
    pfaff_integrator_free(run);
    pfaff_integrator_free(reference);
}

static void the_error_follows_the_tolerance(void **state)
{
    for (int digits = 4; digits <= 13; digits++) {
        pfaff_integrator *run = by_series(run_of_example("pendulum"));
        double tolerance = pow(10, -digits), angle = pendulum_angle(PI / 3, 10 * sqrt(9.81 / 1.2));
        assert_ok(pfaff_integrator_set_tolerance(run, tolerance));
        advance(run, 10);
        assert_near(get(run, "x"), 1.2 * sin(angle), 30 * tolerance);
        assert_near(get(run, "tension"), 0.5 * 9.81 * (3 * cos(angle) - 1), 300 * tolerance);
        assert_near(share_by_series(run), 1, 0);
        pfaff_integrator_free(run);
    }
}

/* Each is integrated twice over: as a force, of a position; and as the rate of a state, of an acceleration. */
static void every_function_has_its_series(void **state)
{
    static const char *const functions[] = {"sin(u)",     "cos(3*u)",      "tan(u)",
                                            "asin(u)",    "acos(u)",       "atan(4*u)",
                                            "sinh(u)",    "cosh(u)",       "tanh(u)",
                                            "exp(-u)",    "log(2 + u)",    "sqrt(1 + u)",
                                            "1/(2 - u)",  "u^5/(1 + u^2)", "(1 + u)^1.7",
                                            "2^u",        "(2 + u)^u",     "atan2(u, 1 + u^2)",
                                            "u*t*sin(t)", "abs(u - 2)",    "if(u < 2, u^2, 1/u)"};
    for (size_t i = 0; i < COUNT(functions); i++) {
        model_text model = {""};
        append(&model, "coord x, y\nstart x = 0.7\nlet f(u) = %s\nlagrangian (x'^2 + y'^2 - x^2)/2\n",
               functions[i]);
        append(&model, "force f(x) on y\nstate z = 0\nrate z = f(x'')\n");
        compare_with_reference(run_of(model.text), run_of(model.text), 5, 1e-10);
    }
}

static void the_examples_match_the_reference(void **state)
{
    static const struct {
        const char *name;
        double until;
    } cases[] = {{"rolling_disk", 2},  {"bicycle", 1},
                 {"heavy_top", 0.3},   {"skater", 3},
                 {"chain", 0.5},       {"turntable", 2},
                 {"spinning_wire", 1}, {"bricard", 1},
                 {"winch", 1},         {"andrews_squeezer", 0.01}};
    for (size_t i = 0; i < COUNT(cases); i++)
        compare_with_reference(run_of_example(cases[i].name), run_of_example(cases[i].name), cases[i].until,
                               1e-7);
}

static void append_factor(model_text *model, uint64_t *seed, const char *mark)
{
    static const char *const forms[] = {"sin", "cos", "tanh", "atan"};
    append(model, "%.3f*%s(", uniform(seed, 0.1, 0.3), forms[pick(seed, COUNT(forms))]);
    append(model, "q[%u]%s", 1 + pick(seed, 5), mark);
    append(model, " + %.3f*t + z)", uniform(seed, 0, 1));
}

/* Masses that vary, a row of each kind, a state that feels a multiplier or none, and time in all of them. */
static void random_models_match_the_reference(void **state)
{
    for (uint64_t trial = 1; trial <= 12; trial++) {
        uint64_t seed = trial * 0x9E3779B97F4A7C15U;
        model_text model = {"coord q[1..5]\nstate z = 0.1\nrate z = cos(t) - z\nstate w = 0\n"};
        for (int i = 1; i <= 5; i++) {
            append(&model, "guess q[%d]' = %.3f\npotential q[%d]^2\nkinetic q[%d]'^2/2*(1 + ", i,
                   uniform(&seed, -1, 1), i, i);
            append_factor(&model, &seed, "");
            append(&model, ")\n");
        }
        append(&model, "constraint a: q[1] - q[2] = ");
        append_factor(&model, &seed, "");
        append(&model, "\nconstraint b: q[3]' = q[4]'*");
        append_factor(&model, &seed, "");
        append(&model, "\nconstraint c: q[5]' = ");
        append_factor(&model, &seed, "'");
        append(&model, "\nrate w = lambda(a)*lambda(c)%s\n", trial % 2 ? "" : "\npotential max(0, q[1] - 5)^2");
        compare_with_reference(run_of(model.text), run_of(model.text), 2, 1e-9);
    }
}

static void feedback_acts_within_the_series(void **state)
{
    pfaff_integrator *runs[2];
    for (size_t k = 0; k < 2; k++) {
        runs[k] = run_of_example("rolling_disk");
        assert_ok(pfaff_integrator_set_stabilization(runs[k], PFAFF_STABILIZE_BAUMGARTE));
    }
    compare_with_reference(runs[0], runs[1], 2, 1e-9);
}

/* The top of the flight is 1e-9 above the line, and the whole flight is one polynomial. */
static void a_graze_is_two_roots(void **state)
{
    pfaff_integrator *run =
        by_series(run_of("coord y\nstart y' = 10\nlagrangian y'^2/2 - 10*y\nevent line: y = 5 - 1e-9\n"));
    assert_near(next_event(run, 50, PFAFF_EVENT_CROSS, "line"), 1 - sqrt(2e-10), 1e-10);
    assert_near(next_event(run, 50, PFAFF_EVENT_CROSS, "line"), 1 + sqrt(2e-10), 1e-10);
    assert_int_equal(count_events(run, 50, PFAFF_EVENT_NONE), 0);
    assert_near(share_by_series(run), 1, 0);
    pfaff_integrator_free(run);
}

static void event_functions_bound_the_step(void **state)
{
    pfaff_integrator *run =
        by_series(run_of("coord x\nstart x' = 1\nlagrangian x'^2/2\nevent ripple: sin(40*x) = 0.9999\n"));
    assert_int_equal(count_events(run, 10 * PI, PFAFF_EVENT_CROSS), 400);
    assert_near(share_by_series(run), 1, 0);
    pfaff_integrator_free(run);
}

/* A pull of 2 sin t meets a limit a hair below 2, from either side. */
static void friction_is_seen_to_reach_its_limit(void **state)
{
    static const char *const rows[] = {"x' = 0", "[x', y'] = 0"};
    for (size_t k = 0; k < 4; k++) {
        model_text model = {""};
        append(&model, "coord x, y\nkinetic (x'^2 + y'^2)/2\nforce %d*sin(t) on x\n", k < 2 ? 2 : -2);
        append(&model, "constraint grip: %s, limit 1.9999\n", rows[k % 2]);
        pfaff_integrator *run = by_series(run_of(model.text));
        assert_near(next_event(run, 30, PFAFF_EVENT_SLIP, "grip"), asin(0.99995), 1e-9);
        assert_near(share_by_series(run), 1, 0);
        pfaff_integrator_free(run);
    }
}

/* Thrown up against square drag, it stops at ln(1 + v^2)/2 after atan v, and falls by ln cosh t. The series of
 * the speed would go on through zero. */
static void a_root_at_zero_is_left_to_rk8(void **state)
{
    pfaff_integrator *run = by_series(run_of("coord x, y\nstart y' = 2\nlagrangian (x'^2 + y'^2)/2 - y\nforce "
                                             "-norm([x', y'])*[x', y'] on [x, y]\n"));
    advance(run, atan(2) + 3);
    assert_near(get(run, "y"), log(5) / 2 - log(cosh(3)), 1e-10);
    assert_in_range(100 * share_by_series(run), 5, 99);
    pfaff_integrator_free(run);
}

/* The angle of a point that circles at 1 rad/s is a sawtooth, whose integral over whole turns is zero. */
static void a_branch_cut_is_not_passed_over(void **state)
{
    pfaff_integrator *run = by_series(run_of("coord x\nkinetic x'^2/2\nforce atan2(sin(t), cos(t)) on x\n"));
    advance(run, 4 * PI + 1);
    assert_near(get(run, "x'"), 0.5, 1e-9);
    pfaff_integrator_free(run);
}

/* Hertz's spring gives a ball back its speed, and has no force to expand while it is open. */
static void a_power_of_a_gap_has_a_series_while_it_is_zero(void **state)
{
    pfaff_integrator *run =
        by_series(run_of("coord x\nstart x = 1, x' = -1\nlagrangian x'^2/2 - 1e3*max(0, -x)^2.5\n"));
    advance(run, 0.9);
    assert_near(share_by_series(run), 1, 0);
    advance(run, 3);
    assert_near(get(run, "x'"), 1, 1e-10);
    pfaff_integrator_free(run);
}

/* The cranks turn almost evenly, so a series would allow a step of over a quarter turn. */
static void a_singular_position_is_not_stepped_over(void **state)
{
    for (int speed = 30; speed <= 60; speed += 5) {
        model_text model = {""};
        append(&model,
               "param w = %d\ncoord x, y, u, v\nstart x = cos(1), y = sin(1), u = 2 + cos(1), v = sin(1)\n",
               speed);
        append(
            &model,
            "guess x' = -w*sin(1), y' = w*cos(1), u' = -w*sin(1), v' = w*cos(1)\n"
            "lagrangian (x'^2 + y'^2)/2 + 3*(u'^2 + v'^2)/2 - 9.81*(y + 3*v)\nconstraint first: x^2 + y^2 = 1\n"
            "constraint second: (u - 2)^2 + v^2 = 1\nconstraint coupler: (u - x)^2 + (v - y)^2 = 4\n");
        pfaff_integrator *run = by_series(run_of(model.text));
        assert_ok(pfaff_integrator_set_tolerance(run, 1e-10));
        advance(run, 10.0 / speed);
        assert_near(get(run, "v"), get(run, "y"), 1e-9);
        assert_near(pfaff_integrator_statistic(run, PFAFF_STAT_PASSAGES), 3, 0);
        pfaff_integrator_free(run);
    }
}

static pfaff_status spring(void *user, const pfaff_point *at, double *force)
{
    force[0] = -at->q[0];
    return PFAFF_OK;
}

static void rk8_serves_callbacks_and_tables(void **state)
{
    pfaff_system *system = NULL;
    assert_ok(pfaff_system_create(&system, NULL));
    assert_ok(pfaff_system_add_text(system, "coord x\nstart x = 1\nkinetic x'^2/2"));
    assert_ok(pfaff_system_add_dynamics(system, NULL, spring, NULL, NULL));
    assert_ok(pfaff_system_compile(system));
    pfaff_integrator *run = by_series(run_of_system(system));
    advance(run, 2);
    assert_near(get(run, "x"), cos(2), 1e-11);
    assert_near(share_by_series(run), 0, 0);
    pfaff_integrator_free(run);

    run = by_series(run_of_example("track"));
    advance(run, 0.5);
    assert_near(share_by_series(run), 0, 0);
    assert_contains(pfaff_integrator_engine_note(run),
                    pfaff_integrator_engine(run) == engine ? "tables have no Taylor series" : "the processor");
    pfaff_integrator_free(run);
}

static void the_default_takes_series_only_where_they_pay(void **state)
{
    pfaff_integrator *run = run_of_example("rolling_disk");
    advance(run, 5);
    if (pfaff_integrator_engine(run) != PFAFF_ENGINE_NATIVE)
        skip();
    assert_true(share_by_series(run) > 0.9);
    assert_ok(pfaff_integrator_start(run));
    for (int tick = 1; tick <= 500; tick++)
        advance(run, 1e-3 * tick);
    assert_true(share_by_series(run) < 0.02);
    pfaff_integrator_free(run);
}

static void a_copy_has_the_series_of_the_last_step(void **state)
{
    pfaff_integrator *run = by_series(run_of_example("rolling_disk")), *copy = NULL;
    advance(run, 1);
    assert_ok(pfaff_integrator_step(run, 10));
    assert_ok(pfaff_integrator_copy(&copy, run));
    double within = (1 + pfaff_integrator_time(run)) / 2, rows[2][5];
    assert_ok(pfaff_integrator_sample(run, within, PFAFF_POSITIONS, rows[0], 5));
    advance(run, 3);
    assert_ok(pfaff_integrator_sample(copy, within, PFAFF_POSITIONS, rows[1], 5));
    advance(copy, 3);
    assert_memory_equal(rows[0], rows[1], sizeof rows[0]);
    assert_near(get(copy, "lean"), get(run, "lean"), 0);
    pfaff_integrator_free(run);
    pfaff_integrator_free(copy);
}

/* At the ends of this range the coefficients overflow and underflow. */
static void any_unit_of_time_gives_the_same_motion(void **state)
{
    for (int exponent = -30; exponent <= 30; exponent += 15) {
        pfaff_integrator *run = by_series(run_of_example("pendulum"));
        double unit = pow(10, exponent);
        set(run, "g", 1.2 / (unit * unit));
        advance(run, 7 * unit);
        assert_near(get(run, "x"), 1.2 * sin(pendulum_angle(PI / 3, 7)), 1e-10);
        pfaff_integrator_free(run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(the_error_follows_the_tolerance),
        ON_BOTH_ENGINES(every_function_has_its_series),
        ON_BOTH_ENGINES(the_examples_match_the_reference),
        ON_BOTH_ENGINES(random_models_match_the_reference),
        ON_BOTH_ENGINES(feedback_acts_within_the_series),
        ON_BOTH_ENGINES(a_graze_is_two_roots),
        ON_BOTH_ENGINES(event_functions_bound_the_step),
        ON_BOTH_ENGINES(friction_is_seen_to_reach_its_limit),
        ON_BOTH_ENGINES(a_root_at_zero_is_left_to_rk8),
        ON_BOTH_ENGINES(a_branch_cut_is_not_passed_over),
        ON_BOTH_ENGINES(a_power_of_a_gap_has_a_series_while_it_is_zero),
        ON_BOTH_ENGINES(a_singular_position_is_not_stepped_over),
        ON_BOTH_ENGINES(rk8_serves_callbacks_and_tables),
        cmocka_unit_test(the_default_takes_series_only_where_they_pay),
        ON_BOTH_ENGINES(a_copy_has_the_series_of_the_last_step),
        ON_BOTH_ENGINES(any_unit_of_time_gives_the_same_motion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

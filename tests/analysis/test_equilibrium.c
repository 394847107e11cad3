/* Static positions and loads against closed forms. */
#include "modal.h"

static study rest(pfaff_integrator *run)
{
    return seek(run, PFAFF_MOTION_AT_REST);
}

#define assert_value(s, name, wanted) \
    assert_near(value_of(s, name), wanted, 1e-11 * (1 + fabs((double)(wanted))))
#define PARTICLE "coord x, y\ngravity [0, -9.81]\nbody b: mass 2, at [x, y]\n"

static void a_pendulum_hangs_along_its_load_from_any_start(void **state)
{
    for (int degrees = -170; degrees < 180; degrees += 40) {
        pfaff_integrator *run = run_of(PARTICLE "param a = 0\nstart x = sin(a), y = -cos(a)\nforce 5 on x\n"
                                                "constraint rod: norm(b.at) = 1");
        study s = rest(with(run, "a", degrees * DEG));
        assert_kind(s, PFAFF_MOTION_AT_REST, PFAFF_STABILITY_UNDAMPED, 2);
        assert_value(s, "x", 5 / hypot(5, 2 * G));
        assert_value(s, "lambda(rod)", -hypot(5, 2 * G));
        advance(run, 2);
        assert_near(get(run, "x"), 5 / hypot(5, 2 * G), 1e-11);
        finish(s);
    }
}

static void a_column_stays_upright_or_buckles_to_the_side_it_leans_to(void **state)
{
    for (int side = -1; side <= 1; side++) {
        pfaff_integrator *run =
            run_of("param a0 = 0\ncoord a\nstart a = a0\nlagrangian a'^2/2 - a^2/2 - pi/2*cos(a)");
        study s = rest(with(run, "a0", 0.01 * side));
        assert_kind(s, PFAFF_MOTION_AT_REST, side ? PFAFF_STABILITY_UNDAMPED : PFAFF_STABILITY_UNSTABLE, 2);
        assert_value(s, "a", side * PI / 2);
        finish(s);
    }
}

/* From either side the forces lead away, and on one of them into a pole. */
static void a_magnet_holds_a_ball_at_an_unstable_height(void **state)
{
    for (int side = -1; side <= 1; side += 2) {
        pfaff_integrator *run = run_of("param y0 = 1\ncoord y\nstart y = y0\nlagrangian y'^2/2 + y\n"
                                       "force -1/y^2 on y");
        study s = rest(with(run, "y0", 1 + 0.1 * side));
        assert_value(s, "y", 1);
        assert_mode(s, sqrt(2));
        finish(s);
    }
}

static void of_many_equilibria_the_nearest_is_taken(void **state)
{
    study s = rest(run_of(PARTICLE "start x = 0.3, y = 1, x' = 2\nconstraint floor: y >= 0"));
    assert_kind(s, PFAFF_MOTION_AT_REST, PFAFF_STABILITY_NEUTRAL, 2);
    assert_value(s, "x", 0.3);
    assert_value(s, "y", 0);
    assert_value(s, "lambda(floor)", 2 * G);
    finish(s);
}

static void springs_need_no_stiffness_at_the_start(void **state)
{
    study s = rest(run_of("coord x\nlagrangian x'^2/2 - x^4/4 + 8*x"));
    assert_value(s, "x", 2);
    finish(s);
    s = rest(run_of("coord y\nstart y = 0.1\nlagrangian y'^2/2 - 9.81*y - 1e6*max(-y, 0)^2.5/2.5"));
    assert_near(value_of(s, "y"), -pow(G / 1e6, 2.0 / 3), 1e-15);
    finish(s);
}

static void a_wheel_rolls_to_its_rest(void **state)
{
    study s =
        rest(run_of("coord x, a\nlagrangian x'^2 + a'^2/20 + 6*x - 5*x^2\nconstraint rolls: x' = 0.3*a'"));
    assert_value(s, "x", 0.6);
    assert_value(s, "a", 2);
    finish(s);
}

/* The slopes of the links rise by the weight over the horizontal pull. */
static void slack_links_tighten_into_a_funicular_polygon(void **state)
{
    double span = 0, sag = 0, pull = 40;
    for (int i = 0; i < 10; i++) {
        double slope = atan((i - 4.5) * G / pull);
        span += cos(slope);
        sag += fabs(sin(slope)) / 2;
    }
    study s =
        rest(with(run_of("param span = 1\ncoord x[1..9], y[1..9]\ngravity [0, -9.81]\n"
                         "let x[0] = 0, y[0] = 0, x[10] = span, y[10] = 0\nfor i in 1..9\n"
                         "start x[i] = span*i/10\nbody b[i]: mass 1, at [x[i], y[i]]\nend\nfor i in 1..10\n"
                         "constraint link[i]: norm([x[i] - x[i-1], y[i] - y[i-1]]) <= 1\nend"),
                  "span", span));
    assert_value(s, "y[5]", -sag);
    assert_value(s, "lambda(link[1])", -hypot(pull, 4.5 * G));
    finish(s);
}

static void a_contact_that_would_pull_opens(void **state)
{
    study s = rest(run_of(PARTICLE "potential 50*(y - 1)^2 + x^2\nconstraint floor: y >= 0"));
    assert_kind(s, PFAFF_MOTION_AT_REST, PFAFF_STABILITY_UNDAMPED, 4);
    assert_value(s, "y", 1 - 2 * G / 100);
    assert_value(s, "lambda(floor)", 0);
    finish(s);
}

static const char beam[] =
    "param at = 0\ncoord y, a\nlagrangian y'^2/2 + a'^2/2 - 12*(y + at*a)\n"
    "constraint left: y - a >= 0\nconstraint middle: y >= 0\nconstraint right: y + a >= 0";

static void three_supports_share_a_load_until_one_lifts(void **state)
{
    static const double cases[][4] = {{0.5, 1, 4, 7}, {0.75, 0, 3, 9}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        study s = rest(with(run_of(beam), "at", cases[i][0]));
        assert_value(s, "lambda(left)", cases[i][1]);
        assert_value(s, "lambda(middle)", cases[i][2]);
        assert_value(s, "lambda(right)", cases[i][3]);
        assert_contains(pfaff_modes_warnings(s.modes), i ? "'left' carries no load" : "least norm");
        finish(s);
    }
}

static void friction_holds_a_ladder(void **state)
{
    study s = rest(run_of("coord x, y, a\nstart a = 1.2, x = 2*cos(a), y = 2*sin(a)\ngravity [0, -9.81]\n"
                          "body ladder: mass 10, at [x, y], inertia 13, turned -a\n"
                          "constraint wall: x >= 2*cos(a)\nconstraint floor: y >= 2*sin(a)\n"
                          "constraint foot: (x + 2*cos(a))' = 0, limit 0.4*lambda(floor)"));
    assert_value(s, "a", 1.2);
    assert_value(s, "lambda(wall)", 5 * G / tan(1.2));
    assert_value(s, "grip(foot)", 0.5 / tan(1.2) / 0.4);
    finish(s);
}

static void a_drive_is_held_still_and_has_its_static_load(void **state)
{
    study s = rest(run_of("gravity [0, -9.81]\nbody arm: mass 2, inertia 0.1, free at [0.4, 0]\n"
                          "pin A: arm, ground, at [0, 0]\ndrive A.angle = 0.5 + 3*t + t^2"));
    assert_int_equal(pfaff_modes_steadiness(s.modes), PFAFF_MOTION_FROZEN);
    assert_value(s, "lambda(A.angle)", 2 * G * 0.4 * cos(0.5));
    assert_value(s, "A.force.x", 0);
    assert_value(s, "A.force.y", 2 * G);
    assert_near(get(s.run, "arm.angle'"), 3, 1e-12);
    finish(s);
}

static void an_integral_takes_over_the_load(void **state)
{
    study s = rest(run_of("coord a\nstate z = 0\nrate z = 0.5 - a\nlagrangian a'^2/2 - 4*sin(a)\n"
                          "force 30*(0.5 - a) + 20*z - 8*a' on a"));
    assert_kind(s, PFAFF_MOTION_AT_REST, PFAFF_STABILITY_DAMPED, 3);
    assert_value(s, "a", 0.5);
    assert_value(s, "z", 4 * cos(0.5) / 20);
    finish(s);
}

static void a_steady_speed_is_found_from_rest(void **state)
{
    study s =
        seek(run_of("coord y\nlagrangian y'^2/2 - 9.81*y\nforce -0.1*y'*abs(y') on y"), PFAFF_MOTION_STEADY);
    assert_int_equal(pfaff_modes_steadiness(s.modes), PFAFF_MOTION_STEADY);
    assert_near(get(s.run, "y'"), -sqrt(10 * G), 1e-11);
    assert_mode(s, -0.2 * sqrt(10 * G));
    finish(s);
}

static void expect_none(pfaff_integrator *run, pfaff_steadiness sought, const char *words)
{
    pfaff_modes *modes = NULL;
    double y = get(run, "y");
    assert_int_equal(pfaff_integrator_find_equilibrium(&modes, run, sought), PFAFF_E_SEARCH);
    assert_contains(pfaff_integrator_message(run), words);
    assert_null(modes);
    assert_true(get(run, "y") == y);
    advance(run, 0.1);
    pfaff_integrator_free(run);
}

static void a_search_that_fails_says_why_and_leaves_the_run(void **state)
{
    expect_none(run_of(PARTICLE), PFAFF_MOTION_AT_REST, "nothing balances the force on 'y'");
    expect_none(run_of(PARTICLE), PFAFF_MOTION_STEADY, "no rest or steady motion");
    expect_none(with(run_of(beam), "at", 1.2), PFAFF_MOTION_AT_REST, "no equilibrium");
    expect_none(run_of("coord y\nstart y = 1\nlagrangian y'^2/2 + 1/y"), PFAFF_MOTION_AT_REST,
                "no equilibrium");
    expect_none(run_of(PARTICLE "force 5 on x\nconstraint floor: y >= 0\n"
                                "constraint rubs: x' = 0, limit 0.2*lambda(floor)"),
                PFAFF_MOTION_AT_REST, "the friction of 'rubs'");
    expect_none(run_of("coord y\nstate z = 0\nrate z = 1\nlagrangian y'^2 - y^2"), PFAFF_MOTION_AT_REST,
                "nothing stops 'z'");
}

static void no_speed_makes_a_fall_steady(void **state)
{
    static const char models[][90] = {"coord y\nstart y' = v\nlagrangian y'^2/2 - g*y",
                                      "coord x, y\nstart x' = v\nlagrangian x'^2 + y'^2 - 2*g*y",
                                      "coord x, y, z\nstart z' = v\nlagrangian 3*(x'^2 + y'^2 + z'^2) - 6*g*y"};
    static const double speeds[] = {0, 1, 3e5, 7e7, 2e8, 1e10, 1e13, 1e15}, gravities[] = {0.004, 0.3, G, 270};
    for (size_t i = 0; i < COUNT(models) * COUNT(speeds) * COUNT(gravities); i++) {
        char text[200];
        (void)snprintf(text, sizeof text, "param v = %g\nparam g = %g\n%s",
                       speeds[i / COUNT(models) % COUNT(speeds)], gravities[i / COUNT(models) / COUNT(speeds)],
                       models[i % COUNT(models)]);
        expect_none(run_of(text), PFAFF_MOTION_STEADY, "no rest or steady motion");
    }
}

static void a_wide_turn_is_steady(void **state)
{
    study s = seek(run_of("coord x, y, h\nstart x' = 30, h' = 1e-4\nlagrangian x'^2 + y'^2 + h'^2\n"
                          "constraint blade: sin(h)*x' - cos(h)*y' = 0"),
                   PFAFF_MOTION_STEADY);
    assert_int_equal(pfaff_modes_steadiness(s.modes), PFAFF_MOTION_TURNING);
    assert_near(get(s.run, "h'"), 1e-4, 1e-15);
    finish(s);
}

static void each_allocation_may_fail(void **state)
{
    ration r = {.left = -1};
    pfaff_context *context = rationed_context(&r);
    pfaff_system *system;
    assert_ok(pfaff_system_load(&system, "doc/examples/pendulum.pfaff", context));
    pfaff_integrator *run = run_of_system(system);
    double x = get(run, "x");
    long alive = r.alive, failures = 0;
    pfaff_status status;
    for (; r.left = failures,
           (status = pfaff_integrator_find_equilibrium(NULL, run, PFAFF_MOTION_STEADY)) != PFAFF_OK;
         failures++) {
        assert_int_equal(status, PFAFF_E_MEMORY);
        assert_int_equal(r.alive, alive);
        assert_true(get(run, "x") == x);
    }
    assert_true(failures > 50);
    assert_near(get(run, "x"), 0, 1e-12);
    pfaff_integrator_free(run);
    pfaff_context_free(context);
    assert_int_equal(r.alive, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(a_pendulum_hangs_along_its_load_from_any_start),
        cmocka_unit_test(a_column_stays_upright_or_buckles_to_the_side_it_leans_to),
        cmocka_unit_test(a_magnet_holds_a_ball_at_an_unstable_height),
        cmocka_unit_test(of_many_equilibria_the_nearest_is_taken),
        cmocka_unit_test(springs_need_no_stiffness_at_the_start),
        cmocka_unit_test(a_wheel_rolls_to_its_rest),
        cmocka_unit_test(slack_links_tighten_into_a_funicular_polygon),
        ON_BOTH_ENGINES(a_contact_that_would_pull_opens),
        cmocka_unit_test(three_supports_share_a_load_until_one_lifts),
        cmocka_unit_test(friction_holds_a_ladder),
        cmocka_unit_test(a_drive_is_held_still_and_has_its_static_load),
        cmocka_unit_test(an_integral_takes_over_the_load),
        cmocka_unit_test(a_steady_speed_is_found_from_rest),
        cmocka_unit_test(a_search_that_fails_says_why_and_leaves_the_run),
        cmocka_unit_test(no_speed_makes_a_fall_steady),
        cmocka_unit_test(a_wide_turn_is_steady),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "pendulum.h"
#include "support.h"

enum { T, X, Y, VX, VY, LAMBDA, TENSION, ENERGY }; /* the pendulum's columns */

static double pendulum_error(double t, double x, double y)
{
    double angle = pendulum_angle(60 * DEG, sqrt(9.81 / 1.2) * t);
    return hypot(x - 1.2 * sin(angle), y + 1.2 * cos(angle));
}

typedef struct {
    size_t rows;
    double error, gap, slip, first, last;
} record;

static pfaff_status note_row(void *user, const double *row, size_t count)
{
    record *r = user;
    r->first = r->rows++ ? r->first : row[T];
    r->last = row[T];
    r->error = fmax(r->error, pendulum_error(row[T], row[X], row[Y]));
    r->gap = fmax(r->gap, fabs(hypot(row[X], row[Y]) - 1.2));
    r->slip = fmax(r->slip, fabs(row[X] * row[VX] + row[Y] * row[VY]));
    return PFAFF_OK;
}

static record follow(pfaff_integrator *run, double until, double every)
{
    record r = {0};
    assert_ok(pfaff_integrator_run(run, until, every, note_row, &r));
    return r;
}

/* A tolerance that never bites, and a longest step, make the adaptive method take fixed steps too. */
static pfaff_integrator *pendulum_by(pfaff_method method, pfaff_stabilization way, double step)
{
    pfaff_integrator *run = run_of_example("pendulum");
    assert_ok(pfaff_integrator_set_method(run, method));
    assert_ok(pfaff_integrator_set_stabilization(run, way));
    assert_ok(pfaff_integrator_set_step(run, step));
    assert_ok(pfaff_integrator_set_tolerance(run, 0.1));
    return run;
}

/* The worst of many rows, so the dense output is held to the same order. */
static void each_method_shows_its_order(void **state)
{
    static const struct {
        pfaff_method method;
        double step, order;
    } methods[] = {{PFAFF_METHOD_RK4, 0.004, 4}, {PFAFF_METHOD_RK8, 0.05, 8}};
    for (size_t i = 0; i < COUNT(methods); i++) {
        for (pfaff_stabilization way = PFAFF_STABILIZE_NONE; way <= PFAFF_STABILIZE_BOTH; way++) {
            double error[2];
            for (int halved = 0; halved < 2; halved++) {
                pfaff_integrator *run = pendulum_by(methods[i].method, way, methods[i].step / (1 + halved));
                error[halved] = follow(run, 3, 0.0037).error;
                pfaff_integrator_free(run);
            }
            assert_near(log2(error[0] / error[1]), methods[i].order, 0.1 * methods[i].order);
        }
    }
}

static void the_error_follows_the_tolerance(void **state)
{
    for (int digits = 4; digits <= 12; digits += 2) {
        pfaff_integrator *run = run_of_example("pendulum");
        assert_ok(pfaff_integrator_set_tolerance(run, pow(10, -digits)));
        double error = follow(run, 2, 0).error;
        assert_true(error < 10 * pow(10, -digits) && error > 0.01 * pow(10, -digits));
        pfaff_integrator_free(run);
    }
}

static void rows_between_steps_satisfy_the_constraints(void **state)
{
    for (pfaff_method method = PFAFF_METHOD_RK8; method <= PFAFF_METHOD_RK4; method++) {
        pfaff_integrator *run = pendulum_by(method, PFAFF_STABILIZE_AUTO, 0.2);
        record r = follow(run, 2, 0);
        assert_int_equal(r.rows, 1001);
        assert_true(r.first == 0 && r.last == 2);
        assert_in_range(pfaff_integrator_statistic(run, PFAFF_STAT_STEPS), 10, 15);
        assert_true(r.error > 1e-7); /* a step this coarse strays far from the constraint */
        assert_near(r.gap, 0, 1e-15);
        assert_near(r.slip, 0, 1e-13);
        pfaff_integrator_free(run);
    }
}

static void rows_do_not_change_the_motion(void **state)
{
    pfaff_integrator *watched = run_of_example("pendulum"), *plain = run_of_example("pendulum");
    assert_int_equal(follow(watched, 2, 0.3).rows, 8);
    advance(plain, 2);
    assert_true(get(watched, "x") == get(plain, "x"));
    pfaff_integrator_free(watched);
    pfaff_integrator_free(plain);
}

static void drift_over_a_thousand_periods(void **state)
{
    const double period = 2.3584;
    for (pfaff_stabilization way = PFAFF_STABILIZE_NONE; way <= PFAFF_STABILIZE_BOTH; way++) {
        pfaff_integrator *run = pendulum_by(PFAFF_METHOD_AUTO, way, 0);
        assert_ok(pfaff_integrator_set_tolerance(run, 1e-8));
        double early = follow(run, 10 * period, 0.1).gap, late = follow(run, 1000 * period, 1).gap;
        if (way == PFAFF_STABILIZE_NONE)
            assert_true(late > 1000 * early && late > 1e-4);
        else
            assert_true(late < (way == PFAFF_STABILIZE_BAUMGARTE ? fmin(3 * early, 1e-7) : 1e-15));
        pfaff_integrator_free(run);
    }
}

static void given_gains_set_how_an_error_dies_away(void **state)
{
    /* One coarse step leaves an error; after it g'' + 2 alpha g' + beta^2 g = 0, with roots -1 and -4. */
    pfaff_integrator *run = pendulum_by(PFAFF_METHOD_RK4, PFAFF_STABILIZE_NONE, 0.3);
    advance(run, 0.3);
    double gap = get(run, "residual(rod)"), slip = get(run, "residual(rod)'");
    assert_true(fabs(gap) > 1e-4);
    assert_ok(pfaff_integrator_set_method(run, PFAFF_METHOD_RK8));
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-12));
    assert_ok(pfaff_integrator_set_stabilization(run, PFAFF_STABILIZE_BAUMGARTE));
    assert_ok(pfaff_integrator_set_gains(run, 2.5, 2));
    advance(run, 1.3);
    assert_near(get(run, "residual(rod)"), (4 * gap + slip) / 3 * exp(-1) - (gap + slip) / 3 * exp(-4), 1e-11);
    pfaff_integrator_free(run);
}

static pfaff_status drop_row(void *user, const double *row, size_t count)
{
    return PFAFF_OK;
}

/* With no absolute tolerance, these are the motions that could stall the error control or slip past it. */
static void motions_that_begin_from_nothing(void **state)
{
    const struct {
        const char *statements;
        double velocity;
    } cases[] = {
        {"force t^10 on x", pow(3, 11) / 11},
        {"force if(t > 1, 1, 0) on x", 2},
        {"force if(t > 0, 1, 0) on x", 3},
        {"force max(0, t - 1) on x", 2},
        {"force exp(-(t - 2)^2/1e-4) on x", sqrt(PI * 1e-4)},
        {"force (sin(t) + cos(t))^2 - 1 - sin(2*t) on x", 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        model_text model = {""};
        append(&model, "coord x\nkinetic x'^2/2\n%s", cases[i].statements);
        pfaff_integrator *run = run_of(model.text);
        assert_ok(pfaff_integrator_set_tolerance(run, 1e-9));
        assert_ok(pfaff_integrator_run(run, 3, 3, drop_row, NULL));
        assert_near(get(run, "x'"), cases[i].velocity, 1e-7 * cases[i].velocity + 1e-14);
        assert_in_range(pfaff_integrator_statistic(run, PFAFF_STAT_STEPS), 1, 2000);
        pfaff_integrator_free(run);
    }
}

/* The heading is all noise, and at first so is the speed of the wheels. */
static void a_cart_sets_out_smoothly_from_rest(void **state)
{
    pfaff_integrator *run =
        run_of("coord x, y, h, l, r\nkinetic 5*(x'^2 + y'^2) + h'^2/2 + 0.01*(l'^2 + r'^2)\n"
               "constraint wheels: rot(-h)*[x', y'] = [0.05*(l' + r'), 0]\nconstraint turn: 6*h' = r' - l'\n"
               "drive l = t - sin(t)\ndrive r = t - sin(t)\n");
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-8));
    assert_ok(pfaff_integrator_run(run, 5, 5, drop_row, NULL));
    assert_near(get(run, "x"), 0.1 * (5 - sin(5)), 1e-8);
    assert_in_range(pfaff_integrator_statistic(run, PFAFF_STAT_STEPS), 1, 5000);
    pfaff_integrator_free(run);
}

static void a_jump_is_never_taken_for_noise(void **state)
{
    static const struct {
        const char *statements;
        double pause, velocity;
    } cases[] = {
        {"start x' = 1\nforce if(t > 1, 1, 0) on x", 1, 2},
        {"start x' = 1\nforce sign(t - 1) on x", 1, 1},
        {"start x' = 1\nforce if(x > 1, 1, 0) on x", 1, 2},
        {"start x' = 1e-3\nforce if(t > 1000.5, 1, 0) on x", 1000, 0.501},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        model_text model = {""};
        append(&model, "coord x\nkinetic x'^2/2\n%s", cases[i].statements);
        pfaff_integrator *run = run_of(model.text);
        advance(run, cases[i].pause);
        advance(run, cases[i].pause + 1);
        assert_near(get(run, "x'"), cases[i].velocity, 1e-9);
        pfaff_integrator_free(run);
    }
}

static void a_force_may_switch_on_at_any_time(void **state)
{
    uint64_t seed = 9;
    pfaff_integrator *run = run_of("param on = 1\ncoord x\nkinetic x'^2/2\nforce if(t < on, 0, 1) on x");
    for (int trial = 0; trial < 200; trial++) {
        double on = pow(10, uniform(&seed, -6, 6));
        set(run, "on", on);
        assert_ok(pfaff_integrator_start(run));
        advance(run, 2 * on);
        assert_near(get(run, "x'"), on, 1e-11 * on);
    }
    pfaff_integrator_free(run);
}

static void a_run_that_cannot_go_on_says_why_and_keeps_its_state(void **state)
{
    static const struct {
        const char *statements, *words;
        pfaff_status status;
        double t;
    } cases[] = {
        {"start x = 1, x' = 1\nforce 2*x^3 on x", "where x", PFAFF_E_STEP, 1}, /* x = 1/(1 - t) */
        {"force sqrt(1.5 - t) on x", "the force on 'x' is not finite at t = 1.5", PFAFF_E_NONFINITE, 1.5},
        {"state z = 0\nrate z = sqrt(0.5 - t)", "the rate of 'z'", PFAFF_E_NONFINITE, 0.5},
        {"constraint rail: x = if(t < 1, 0, log(-t))", "constraint 'rail' (<text>:3:12) is not finite at t = 1",
         PFAFF_E_NONFINITE, 1},
        {"constraint rail: x = if(t < 1, 0, t)\nconstraint stop: x = 0", "cannot be kept at t = 1",
         PFAFF_E_ASSEMBLY, 1},
        {"start x' = 1\nforce -sign(x') on x", "the switch at <text>:4:8 chatters at t = 1", PFAFF_E_EVENTS, 1},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        model_text model = {""};
        append(&model, "coord x\nkinetic x'^2/2\n%s", cases[i].statements);
        pfaff_integrator *run = run_of(model.text);
        assert_int_equal(pfaff_integrator_advance(run, 2), cases[i].status);
        assert_contains(pfaff_integrator_message(run), cases[i].words);
        assert_near(pfaff_integrator_time(run), cases[i].t, 1e-4);
        assert_true(isfinite(get(run, "x''")));
        pfaff_integrator_free(run);
    }
}

static void a_spin_that_grows_exponentially_is_stopped(void **state)
{
    pfaff_integrator *run = run_of(
        "coord a\nstart a' = 1\nkinetic a'^2/2\nforce a' on a\nstate x = 1, y = 0\nrate x = -a'*y, y = a'*x");
    assert_int_equal(pfaff_integrator_advance(run, 25), PFAFF_E_STEP);
    assert_contains(pfaff_integrator_message(run), "blows up");
    assert_in_range(pfaff_integrator_statistic(run, PFAFF_STAT_STEPS), 1, 1 << 21);
    assert_near(log(get(run, "a'")), pfaff_integrator_time(run), 1e-9);
    pfaff_integrator_free(run);
}

static void a_failed_fixed_step_can_be_tried_shorter(void **state)
{
    pfaff_integrator *run = run_of("coord x\nstart x = 1, x' = -1\nlagrangian x'^2/2 - sqrt(x)");
    assert_ok(pfaff_integrator_set_method(run, PFAFF_METHOD_RK4));
    assert_int_equal(pfaff_integrator_step(run, INFINITY), PFAFF_E_ARGUMENT);
    assert_ok(pfaff_integrator_set_step(run, 4));
    assert_int_equal(pfaff_integrator_step(run, INFINITY), PFAFF_E_NONFINITE);
    assert_contains(pfaff_integrator_message(run), "'x'");
    assert_true(pfaff_integrator_time(run) == 0 && get(run, "x") == 1);
    assert_ok(pfaff_integrator_set_step(run, 0.01));
    assert_ok(pfaff_integrator_step(run, INFINITY));
    assert_near(pfaff_integrator_time(run), 0.01, 0);
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(each_method_shows_its_order),
        ON_BOTH_ENGINES(the_error_follows_the_tolerance),
        ON_BOTH_ENGINES(rows_between_steps_satisfy_the_constraints),
        ON_BOTH_ENGINES(rows_do_not_change_the_motion),
        cmocka_unit_test(drift_over_a_thousand_periods),
        ON_BOTH_ENGINES(given_gains_set_how_an_error_dies_away),
        ON_BOTH_ENGINES(motions_that_begin_from_nothing),
        ON_BOTH_ENGINES(a_cart_sets_out_smoothly_from_rest),
        ON_BOTH_ENGINES(a_force_may_switch_on_at_any_time),
        ON_BOTH_ENGINES(a_jump_is_never_taken_for_noise),
        ON_BOTH_ENGINES(a_run_that_cannot_go_on_says_why_and_keeps_its_state),
        cmocka_unit_test(a_spin_that_grows_exponentially_is_stopped),
        ON_BOTH_ENGINES(a_failed_fixed_step_can_be_tried_shorter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

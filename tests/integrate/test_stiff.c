/* radau, and the default method's turn to it. */
#include "pendulum.h"
#include "support.h"

static pfaff_integrator *by(pfaff_integrator *run, pfaff_method method, double tolerance)
{
    assert_ok(pfaff_integrator_set_method(run, method));
    assert_ok(pfaff_integrator_set_tolerance(run, tolerance));
    return run;
}

static double steps_of(const pfaff_integrator *run)
{
    return pfaff_integrator_statistic(run, PFAFF_STAT_STEPS);
}

static pfaff_status note_error(void *user, const double *row, size_t count)
{
    double angle = pendulum_angle(60 * DEG, sqrt(9.81 / 1.2) * row[0]), *worst = user;
    *worst = fmax(*worst, hypot(row[1] - 1.2 * sin(angle), row[2] + 1.2 * cos(angle)));
    return PFAFF_OK;
}

static void rows_between_implicit_steps_follow_the_tolerance(void **state)
{
    for (int digits = 4; digits <= 12; digits += 2) {
        pfaff_integrator *run = by(run_of_example("pendulum"), PFAFF_METHOD_RADAU, pow(10, -digits));
        double error = 0;
        assert_ok(pfaff_integrator_run(run, 2, 0, note_error, &error));
        assert_true(error < 10 * pow(10, -digits) && error > 0.01 * pow(10, -digits));
        pfaff_integrator_free(run);
    }
}

/* The force makes x = sin t the solution, however stiff the spring that the lever shares. */
static void the_steps_do_not_depend_on_the_stiffness(void **state)
{
    for (int k = 0; k < 6; k++) {
        pfaff_integrator *run = run_of("param k = 1\ncoord x, y\nstart x' = 1\nkinetic (x'^2 + y'^2)/2\n"
                                       "force -5*sin(t) - k*(x - sin(t)) - k/10*(x' - cos(t)) on x\n"
                                       "constraint lever: y = 2*x\n");
        set(by(run, k % 2 ? PFAFF_METHOD_AUTO : PFAFF_METHOD_RADAU, 1e-8), "k", pow(10, 6 + k));
        advance(run, 10);
        assert_near(get(run, "x"), sin(10), 1e-7);
        assert_true(steps_of(run) < 500);
        pfaff_integrator_free(run);
    }
}

static void the_default_turns_implicit_where_that_pays(void **state)
{
    const struct {
        const char *model;
        double until, x, within, steps;
    } cases[] = {
        /* Van der Pol's oscillator, from the Test Set for IVP Solvers (Mazzia and Magherini, 2008). */
        {"coord x\nstart x = 2\nlagrangian (x'^2 - x^2)/2\nforce 1000*(1 - x^2)*x' on x\n", 2000,
         1.706167732170469, 1e-6, 6000},
        /* A friction that saturates at a tiny speed lets the block creep at 1e-6 atanh(1/2). */
        {"coord x\nstart x' = 1\nkinetic x'^2/2\nforce 1 - 2*tanh(x'/1e-6) on x\n", 101,
         0.5 + 1e-4 * atanh(0.5), 1e-7, 1000},
        /* A stiff spring that turns is a rod. */
        {"coord x, y\nstart x = sin(1), y = -cos(1)\nlet s = norm([x, y]) - 1\n"
         "lagrangian (x'^2 + y'^2)/2 - y - 5e8*s^2\ndissipation 2e4*s'^2\n",
         10, sin(pendulum_angle(1, 10)), 1e-6, 3000},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        pfaff_integrator *run = by(run_of(cases[i].model), PFAFF_METHOD_AUTO, 1e-8);
        advance(run, cases[i].until);
        assert_near(get(run, "x"), cases[i].x, cases[i].within);
        if (engine == PFAFF_ENGINE_NATIVE || i > 0)
            assert_in_range(steps_of(run), 1, cases[i].steps);
        assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_STIFF_SINCE) < cases[i].until);
        pfaff_integrator_free(run);
    }
}

static void a_model_that_is_not_stiff_stays_explicit(void **state)
{
    static const char *const models[] = {"pendulum", "rolling_disk", "chain", "bricard", "double_four_bar"};
    for (size_t i = 0; i < COUNT(models); i++) {
        pfaff_integrator *run = by(run_of_example(models[i]), PFAFF_METHOD_AUTO, 1e-8);
        while (steps_of(run) < 1000)
            assert_ok(pfaff_integrator_step(run, INFINITY));
        assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_IMPLICIT_STEPS) == 0);
        assert_true(isnan(pfaff_integrator_statistic(run, PFAFF_STAT_STIFF_SINCE)));
        pfaff_integrator_free(run);
    }
}

static void rk8_only_tells_of_stiffness(void **state)
{
    pfaff_integrator *run = by(run_of_example("flyball_governor"), PFAFF_METHOD_RK8, 1e-8);
    advance(run, 1);
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_IMPLICIT_STEPS) == 0);
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_STIFF_SINCE) < 1);
    pfaff_integrator_free(run);
}

/* González, Dopico, Lugrís and Cuadrado (2006). */
static void the_flyball_governor_and_a_copy_of_it(void **state)
{
    pfaff_integrator *run = by(run_of_example("flyball_governor"), PFAFF_METHOD_AUTO, 1e-9), *copy;
    advance(run, 5);
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_IMPLICIT_STEPS) > 0);
    assert_ok(pfaff_integrator_copy(&copy, run));
    advance(run, 10);
    advance(copy, 10);
    assert_near(get(run, "s"), 0.619624, 2e-6);
    assert_true(get(run, "s") == get(copy, "s") && steps_of(run) == steps_of(copy));
    pfaff_integrator_free(run);
    pfaff_integrator_free(copy);
}

static void radau_honours_every_kind_of_constraint(void **state)
{
    pfaff_integrator *run = by(run_of_example("skater"), PFAFF_METHOD_RADAU, 1e-10);
    advance(run, 2 * PI);
    assert_near(get(run, "y"), 8, 1e-8);
    assert_near(get(run, "lambda(blade)"), 70, 1e-7);
    pfaff_integrator_free(run);

    run = by(run_of("coord x, y\nstart y = 5, x' = 3\nlagrangian (x'^2 + y'^2)/2 - 10*y\n"
                    "constraint floor: y >= 0\nconstraint rub: x' = 0, limit 0.2*lambda(floor)\n"),
             PFAFF_METHOD_RADAU, 1e-10);
    assert_near(next_event(run, 3, PFAFF_EVENT_IMPACT, "floor"), 1, 1e-9);
    assert_near(get(run, "x'"), 1, 1e-9);
    assert_near(next_event(run, 3, PFAFF_EVENT_STICK, "rub"), 1.5, 1e-9);
    pfaff_integrator_free(run);

    run =
        by(run_of("coord x, y\nstart x' = 1\nlagrangian (x'^2 + y'^2)/2 - y\nconstraint c: x'^2 + y'^2 = 1\n"),
           PFAFF_METHOD_RADAU, 1e-10);
    advance(run, 2);
    assert_near(get(run, "y"), -log(cosh(2)), 1e-9);
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(rows_between_implicit_steps_follow_the_tolerance),
        ON_BOTH_ENGINES(the_steps_do_not_depend_on_the_stiffness),
        ON_BOTH_ENGINES(the_default_turns_implicit_where_that_pays),
        cmocka_unit_test(a_model_that_is_not_stiff_stays_explicit),
        cmocka_unit_test(rk8_only_tells_of_stiffness),
        ON_BOTH_ENGINES(the_flyball_governor_and_a_copy_of_it),
        ON_BOTH_ENGINES(radau_honours_every_kind_of_constraint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

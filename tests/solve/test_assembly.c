#include "support.h"

#define PLANE "coord x, y\nlagrangian (x'^2 + y'^2)/2 - y\n"

static void a_guess_goes_to_the_nearest_point_whatever_the_tolerance(void **state)
{
    pfaff_integrator *run = run_of(PLANE "guess x = 3, y = 4, x' = 1\nconstraint c: x^2 + y^2 = 1");
    assert_ok(pfaff_integrator_set_tolerance(run, 0.1));
    assert_near(get(run, "x"), 0.6, 1e-15);
    assert_near(get(run, "residual(c)"), 0, 5e-16);
    assert_near(get(run, "x'"), 0.64, 1e-15);
    assert_near(pfaff_integrator_statistic(run, PFAFF_STAT_POSITIONS_MOVED), 4, 1e-14);
    assert_near(pfaff_integrator_statistic(run, PFAFF_STAT_VELOCITIES_MOVED), 0.6, 1e-14);
    pfaff_integrator_free(run);
}

/* From a point on an outward normal of an ellipse, the foot of that normal is the nearest. */
static void guesses_around_an_ellipse_find_the_foot_of_their_normal(void **state)
{
    uint64_t seed = 5;
    for (int trial = 0; trial < 100; trial++) {
        double angle = uniform(&seed, -PI, PI), out = pow(10, uniform(&seed, -4, 1.5));
        model_text model = {""};
        append(&model, PLANE "guess x = %.17g, y = %.17g\nconstraint c: x^2/9 + y^2 = 1",
               (3 + out / 3) * cos(angle), (1 + out) * sin(angle));
        pfaff_integrator *run = run_of(model.text);
        assert_near(get(run, "x"), 3 * cos(angle), 1e-11);
        assert_near(get(run, "y"), sin(angle), 1e-11);
        pfaff_integrator_free(run);
    }
}

static void awkward_guesses_still_assemble(void **state)
{
    const struct {
        const char *statements;
        double x, y;
    } cases[] = {
        {"guess x = 0.5, y = -0.1\nconstraint a: x^2 + y^2 = 1\nconstraint b: (x - 1)^2 + y^2 = 1", 0.5,
         -sqrt(0.75)},
        {"start x = 0.6\nconstraint c: x^2 + y^2 = 1", 0.6, -0.8}, /* no slope at the guess; it hangs down */
        {"start x = 0\nconstraint c: norm([x, y]) = 1e6", 0, -1e6},
        {"start x = 0\nconstraint c: x^2 + y^2 = 1e-12", 0, -1e-6},
        {"start y = 0.5\nguess x = 1.57\nconstraint c: sin(x) = y", PI / 6,
         0.5}, /* Newton's step is 100 turns */
        {"start x + y = 3, x*y = 2\nguess x = 5", 2, 1},
        {"start y = 2*x, x = 4", 4, 8},
        {"start x = 0.6\nguess y = 2*x\nconstraint c: x^2 + y^2 = 1", 0.6, 0.8},
        {"start x' = 1, y' = 2, y = 7\nconstraint c: y' = x*x'", 2, 7}, /* only a position can give way */
        {"start x = sqrt(0.5), y = -0.707106781186548\nconstraint c: x^2 + y^2 = 1", sqrt(0.5),
         -0.707106781186548},
        {"start x = 3, y = 4\nstate l = norm([x, y])\nconstraint c: x^2 + y^2 = l^2", 3, 4},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        model_text model = {""};
        append(&model, PLANE "%s", cases[i].statements);
        pfaff_integrator *run = run_of(model.text);
        assert_near(get(run, "x"), cases[i].x, 2e-15 * fabs(cases[i].x));
        assert_near(get(run, "y"), cases[i].y, 2e-15 * fabs(cases[i].y));
        pfaff_integrator_free(run);
    }
}

static void every_unsatisfied_constraint_is_named(void **state)
{
    pfaff_integrator *run =
        run_of("coord x, y, z, w\nkinetic x'^2 + y'^2 + z'^2 + w'^2\nstart x = 1, y = 50, w' = 1\n"
               "constraint first: x = 2\nconstraint fine: y = 50\nconstraint slight: y = 50 + 1e-8\n"
               "constraint never: z^2 = -1\nconstraint speed: w' = 0");
    assert_int_equal(pfaff_integrator_start(run), PFAFF_E_ASSEMBLY);
    static const char *const words[] = {"t = 0", "'first' (<text>:4:12) is off by -1", "'slight'", "'never'",
                                        "'speed'"};
    for (size_t i = 0; i < COUNT(words); i++)
        assert_contains(pfaff_integrator_message(run), words[i]);
    assert_null(strstr(pfaff_integrator_message(run), "'fine'"));
    pfaff_integrator_free(run);
}

static void contradictions_are_told_from_rounding(void **state)
{
    static const char *const cases[][2] = {
        {"start x = 1, y = 0, x' = 1\nconstraint rod: x^2 + y^2 = 1", "the rate of 'rod'"},
        {"start x = 50, y = 1.001e-6\nconstraint big: x = 50\nconstraint small: y^2 = 1e-12", "'small'"},
        {"start x + y = 1, x = 0, y = 0", "the start at <text>:3:7"},
        {"constraint a: x + y = 1\nconstraint b: 2*x + 2*y = 3", "'b'"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        model_text model = {""};
        append(&model, PLANE "%s", cases[i][0]);
        pfaff_integrator *run = run_of(model.text);
        assert_int_equal(pfaff_integrator_start(run), PFAFF_E_ASSEMBLY);
        assert_contains(pfaff_integrator_message(run), cases[i][1]);
        pfaff_integrator_free(run);
    }
}

/* The guess of 0 lies on the far side of the sphere from the start. */
static void a_start_that_is_a_formula_is_reached_from_afar(void **state)
{
    pfaff_integrator *run = run_of("coord x, y, z\nlet p = [x - 80, y, z]\nstart p = 20*[0.6, 0, -0.8]\n"
                                   "kinetic dot(p', p')\nconstraint rod: norm(p) = 20\n");
    assert_near(get(run, "x"), 92, 1e-12);
    assert_near(get(run, "z"), -16, 1e-12);
    pfaff_integrator_free(run);
}

static void a_slight_misfit_is_put_down_to_rounded_figures(void **state)
{
    for (int is_slight = 0; is_slight < 2; is_slight++) {
        model_text model = {0};
        append(&model,
               "coord x, y\nstart x = 0.5, y = %s\nkinetic x'^2 + y'^2\nconstraint rod: x^2 + y^2 = 1\n",
               is_slight ? "0.866025" : "0.8");
        pfaff_integrator *run = run_of(model.text);
        assert_int_equal(pfaff_integrator_start(run), PFAFF_E_ASSEMBLY);
        assert_int_equal(strstr(pfaff_integrator_message(run), "rounded") != NULL, is_slight);
        pfaff_integrator_free(run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_start_that_is_a_formula_is_reached_from_afar),
        cmocka_unit_test(a_slight_misfit_is_put_down_to_rounded_figures),
        cmocka_unit_test(a_guess_goes_to_the_nearest_point_whatever_the_tolerance),
        cmocka_unit_test(guesses_around_an_ellipse_find_the_foot_of_their_normal),
        cmocka_unit_test(awkward_guesses_still_assemble),
        cmocka_unit_test(every_unsatisfied_constraint_is_named),
        cmocka_unit_test(contradictions_are_told_from_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

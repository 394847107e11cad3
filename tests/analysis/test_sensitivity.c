/* Sensitivities against closed forms, and against differences of whole runs. */
#include "support.h"

enum { MOST_COLUMNS = 64 };

static pfaff_integrator *sensing(pfaff_integrator *run, const char *name)
{
    assert_ok(pfaff_integrator_set_sensitivities(run, &name, 1));
    return run;
}

static double derivative(pfaff_integrator *run, const char *name)
{
    double value = NAN;
    if (pfaff_integrator_get_sensitivity(run, name, 0, &value) != PFAFF_OK)
        fail_msg("%s", pfaff_integrator_message(run));
    return value;
}

/* Every column at the end, against central differences of the fourth order. Frees the run. */
static void compare_with_differences(pfaff_integrator *plain, const char *name, double until, double within)
{
    static const double place[] = {-2, -1, 1, 2}, weight[] = {1, -8, 8, -1};
    double sum[MOST_COLUMNS] = {0}, row[MOST_COLUMNS] = {0}, exact[MOST_COLUMNS] = {0},
           value = get(plain, name), stride = 2e-4;
    for (size_t k = 0; k <= COUNT(place); k++) {
        pfaff_integrator *run;
        assert_ok(pfaff_integrator_copy(&run, plain));
        if (k < COUNT(place))
            set(run, name, value + place[k] * stride);
        assert_ok(pfaff_integrator_start(k < COUNT(place) ? run : sensing(run, name)));
        advance(run, until);
        if (k < COUNT(place))
            assert_ok(pfaff_integrator_get_all(run, PFAFF_COLUMNS, row, COUNT(row)));
        else if (pfaff_integrator_sample_sensitivities(run, until, PFAFF_COLUMNS, 0, exact, COUNT(exact)) !=
                 PFAFF_OK)
            fail_msg("%s", pfaff_integrator_message(run));
        for (size_t i = 0; i < COUNT(row) && k < COUNT(place); i++)
            sum[i] += weight[k] * row[i] / (12 * stride);
        pfaff_integrator_free(run);
    }
    for (size_t i = 0; i < COUNT(row); i++) {
        if (!(fabs(exact[i] - sum[i]) <= within * (1 + fabs(sum[i]))))
            fail_msg("column %zu by %s: %.10g, but differences give %.10g", i, name, exact[i], sum[i]);
    }
    pfaff_integrator_free(plain);
}

static const char ball[] = "param h = 5, g = 10, e = 0.5\ncoord y\nstart y = h\nlagrangian y'^2/2 - g*y\n"
                           "constraint floor: y >= 0, restitution e\n";

static void a_dropped_ball_follows_its_height(void **state)
{
    pfaff_integrator *run = sensing(run_of(ball), "h");
    double delay = NAN, speed = NAN;
    assert_near(next_event(run, 2, PFAFF_EVENT_IMPACT, "floor"), 1, 1e-12);
    assert_ok(pfaff_integrator_get_event_sensitivities(run, PFAFF_TIME, 0, &delay, 1));
    assert_ok(pfaff_integrator_get_event_sensitivities(run, PFAFF_VELOCITIES, 0, &speed, 1));
    assert_near(delay, 0.1, 1e-11); /* of sqrt(2h/g) */
    assert_near(speed, 0.5, 1e-11); /* of e sqrt(2gh) */
    assert_ok(pfaff_integrator_sample_sensitivities(run, 1 - 1e-6, PFAFF_POSITIONS, 0, &speed, 1));
    assert_near(speed, 1, 1e-11);
    advance(run, 1.5);
    assert_near(derivative(run, "y"), 0.25, 1e-11);
    advance(run, 4);
    assert_near(derivative(run, "y"), 0, 1e-9);
    assert_near(derivative(run, "y'"), 0, 1e-9);
    pfaff_integrator_free(run);

    run = sensing(run_of(ball), "g");
    advance(run, 4);
    assert_near(derivative(run, "lambda(floor)"), 1, 1e-9);
    pfaff_integrator_free(run);
}

/* The run itself has no reason to take more than one step. */
static void a_run_at_rest_has_neighbours_that_move(void **state)
{
    pfaff_integrator *run = sensing(run_of("coord x\nlagrangian x'^2/2 - 50*x^2\n"), "x'");
    advance(run, 7);
    assert_near(derivative(run, "x"), sin(70) / 10, 1e-10);
    pfaff_integrator_free(run);
}

static void random_model(model_text *m, uint64_t *seed)
{
    append(m, "param a = %.3f, b = %.3f, c = a*b\ninput u = %.3f\ncoord x, y, z\n", uniform(seed, 0.8, 1.3),
           uniform(seed, 0.5, 1.5), uniform(seed, -1, 1));
    append(m, "start x = 0.3*a, x' = b\nguess y = 0.7*b, z = 0.4, y' = c, z' = 0.2\n");
    append(m, "state w = x*y\nrate w = u - a*w + 0.1*x''\n");
    append(m, "kinetic (a + %.3f*sin(y))*x'^2/2 + b*y'^2/2 + z'^2 + %.3f*x'*z'*cos(x)\n",
           uniform(seed, -0.3, 0.3), uniform(seed, -0.4, 0.4));
    append(m, "potential c*y + b*exp(0.3*x*z) + x^2 + abs(z - 0.1*a)\ndissipation 0.1*c*(x' - z')^2\nforce "
              "w*cos(b*t) on x\n");
    static const char *const constraints[] = {"x^2 + a*y^2 + z^2 = 1 + 0.1*b*sin(t)", "z' = a*y*x' + 0.1*b",
                                              "z'^2 + y'^2 + 0.3*x'^2 = 2*c", "[x^2 + y^2, z] = [a, 0.5*b*x*y]",
                                              "z = b*sin(x)\nconstraint d: (2 + x)*(z - b*sin(x)) = 0"};
    append(m, "constraint k: %s\noutput mix = reaction(k, z)*atan2(y, 2 + a) + y''\n",
           constraints[pick(seed, COUNT(constraints))]);
}

static void random_models_agree_with_differences(void **state)
{
    static const char *const names[] = {"a", "b", "c", "u", "x", "x'", "w"};
    for (uint64_t k = 0; k < 14; k++) {
        uint64_t seed = 100 + 7 * k + engine;
        model_text m = {0};
        random_model(&m, &seed);
        compare_with_differences(run_of(m.text), names[k % COUNT(names)], 0.7, 2e-6);
    }
}

static void contacts_agree_with_differences(void **state)
{
    static const struct {
        const char *model, *name;
        double until;
    } cases[] = {
        {"param v = 5\ncoord x, y\nstart x = 0, y = -1, x' = v\nlagrangian (x'^2 + y'^2)/2 - 10*y\n"
         "constraint string: x^2 + y^2 <= 1, restitution 0.3\n",
         "v", 1.25},
        {"param e = 0.7\ncoord x, y\nstart y = 1, x' = 1\nlagrangian (x'^2 + y'^2)/2 - 10*y\n"
         "constraint floor: y >= 0.1*sin(3*t) + 0.2*e*x^2, restitution e - 0.02*x\n",
         "e", 1.2},
        {"param mu = 0.3\ncoord x, a\nstart x' = 3\nlagrangian x'^2/2 + a'^2/4 + x\n"
         "constraint rolls: x' = a', limit 10*mu, sliding 8*mu\n",
         "mu", 1},
        {"param k = 0.5\ncoord x\nkinetic x'^2/2\nforce k*t on x\nconstraint grip: x' = 0, limit 0.3, sliding "
         "0.2\n",
         "k", 1},
        {"param mu = 0.15\ncoord x, y, z\nstart z = 0.5, x' = 3, y' = 1\nlagrangian x'^2/2 + y'^2 + z'^2/2 - "
         "10*z + y\n"
         "constraint floor: z >= 0, restitution 0.4\n"
         "constraint rub: [x', y'] = 0, limit mu*lambda(floor)*[1, 0.7]\n",
         "mu", 0.9},
        {"param mu = 0.4\ncoord x, y\nstart x' = 2, y' = 1\nlagrangian x'^2/2 + y'^2 + y\n"
         "constraint rub: [x', y'] = 0, limit 10*mu\n",
         "mu", 2},
        {"param k = 2\ncoord x\nstart x = 1\nstate z = 0\nlagrangian x'^2/2 - k*x^2/2\nforce z - k*sign(x)/4 "
         "on x\n"
         "event half: x = 0.5, set z = z + 0.1*x'' + t/k\n",
         "k", 2.5},
        {"param s = 0.5\ncoord x, y\nstart x' = 1\nkinetic x'^2/2 + y'^2\npotential x^2\n"
         "constraint clutch: x' = y', while t > s\n",
         "s", 1},
    };
    for (size_t k = 0; k < COUNT(cases); k++)
        compare_with_differences(run_of(cases[k].model), cases[k].name, cases[k].until, 2e-6);
}

static pfaff_status spring(void *user, const pfaff_point *at, double *force)
{
    force[1] = -at->parameters[0] * at->q[1];
    return PFAFF_OK;
}

static pfaff_status circle(void *user, const pfaff_point *at, double *gap)
{
    *gap = at->q[0] * at->q[0] + at->q[1] * at->q[1] - at->parameters[0];
    return PFAFF_OK;
}

static void callbacks_have_sensitivities_too(void **state)
{
    pfaff_system *system;
    assert_ok(pfaff_system_create(&system, NULL));
    pfaff_system_add_text(system,
                          "param k = 2\ncoord x, y\nstart x = 1\nguess y = 1\nkinetic (x'^2 + y'^2)/2\n");
    pfaff_system_add_dynamics(system, NULL, spring, NULL, NULL);
    pfaff_system_add_holonomic(system, "ring", 1, circle, NULL, NULL, NULL);
    assert_ok(pfaff_system_compile(system));
    pfaff_integrator *run = run_of_system(system);
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-10));
    compare_with_differences(run, "k", 1, 1e-4);
}

static void what_has_no_derivative_says_so(void **state)
{
    static const struct {
        const char *model, *name, *reason;
    } cases[] = {
        {"param tilt = 0\ncoord y, a\nstart y = 1, a = tilt\nlagrangian y'^2/2 + a'^2 - 10*y\n"
         "constraint left: y - a >= 0, restitution 0.5\nconstraint right: y + a >= 0, restitution 0.5\n",
         "tilt", "'tilt'"},
        {"param l = 1\ncoord y, x\nstart x = 0.6, y = 0.8\nkinetic x'^2 + y'^2\nconstraint rod: x^2 + y^2 = "
         "l^2\n",
         "l", "contradict"},
        {"coord y\nlagrangian y'^2/2 - y\nconstraint floor: y >= 0\n", "y", "'floor'"},
    };
    for (size_t k = 0; k < COUNT(cases); k++) {
        pfaff_integrator *run = sensing(run_of(cases[k].model), cases[k].name);
        double value;
        advance(run, 0.6);
        assert_int_equal(pfaff_integrator_get_sensitivity(run, "y", 0, &value), PFAFF_E_SINGULAR);
        assert_contains(pfaff_integrator_message(run), cases[k].reason);
        pfaff_integrator_free(run);
    }
}

static void following_changes_no_result_and_copies_go_on_alike(void **state)
{
    pfaff_integrator *plain = run_of_example("pendulum"), *run = sensing(run_of_example("pendulum"), "l"),
                     *copy;
    advance(run, 1);
    advance(plain, 1);
    assert_ok(pfaff_integrator_copy(&copy, run));
    pfaff_integrator *const all[] = {plain, run, copy};
    for (size_t i = 0; i < 3; i++)
        advance(all[i], 2);
    assert_true(get(plain, "x") == get(run, "x"));
    assert_true(derivative(copy, "tension") == derivative(run, "tension"));
    double value;
    assert_int_equal(pfaff_integrator_get_sensitivity(plain, "x", 0, &value), PFAFF_E_ORDER);
    assert_int_equal(pfaff_integrator_get_sensitivity(run, "x", 1, &value), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_integrator_set_sensitivities(run, (const char *[]){"tension"}, 1), PFAFF_E_ARGUMENT);
    for (size_t i = 0; i < 3; i++)
        pfaff_integrator_free(all[i]);
}

static void a_replayed_input_holds_between_its_times(void **state)
{
    static const double times[] = {0.5, 1, 1.25, 2}, pushes[] = {4, 4, -2, 0};
    pfaff_integrator *run = run_of("param m = 2\ninput u = 1\ncoord x\nkinetic m/2*x'^2\nforce u on x\n");
    assert_ok(pfaff_integrator_replay(sensing(run, "m"), "u", times, pushes, COUNT(times)));
    for (int pass = 0; pass < 2; pass++) {
        assert_ok(pfaff_integrator_start(run));
        advance(run, 0.5);
        double before = NAN;
        assert_ok(pfaff_integrator_sample(run, 0.4999, PFAFF_ACCELERATIONS, &before, 1));
        assert_near(before, 0.5, 1e-14);
        assert_near(get(run, "x''"), 2, 1e-14);
        advance(run, 3);
        assert_near(get(run, "x'"), (0.5 + 3 - 1.5) / 2, 1e-13);
        assert_near(derivative(run, "x'"), -0.5, 1e-12);
    }
    assert_int_equal(pfaff_integrator_replay(run, "u", pushes, times, 4), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_integrator_replay(run, "m", times, pushes, 4), PFAFF_E_ARGUMENT);
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(a_dropped_ball_follows_its_height),
        cmocka_unit_test(a_run_at_rest_has_neighbours_that_move),
        ON_BOTH_ENGINES(random_models_agree_with_differences),
        cmocka_unit_test(contacts_agree_with_differences),
        cmocka_unit_test(callbacks_have_sensitivities_too),
        cmocka_unit_test(what_has_no_derivative_says_so),
        cmocka_unit_test(following_changes_no_result_and_copies_go_on_alike),
        ON_BOTH_ENGINES(a_replayed_input_holds_between_its_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

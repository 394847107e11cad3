/* Fits to data made from closed forms or by an integrator of the test's own, and goals with known answers. */
#include "support.h"

enum { SAMPLES = 120, MOST = 4 };

typedef struct {
    double t[SAMPLES], value[SAMPLES];
} samples;

typedef struct {
    double value[MOST], error[MOST];
} estimate;

/* Box and Muller's method. */
static void add_noise(samples *data, uint64_t *seed, double deviation)
{
    for (size_t i = 0; i < SAMPLES; i++) {
        double radius = sqrt(-2 * log(1 - uniform(seed, 0, 1)));
        data->value[i] += deviation * radius * cos(uniform(seed, 0, 2 * PI));
    }
}

/* The names end with NULL. Frees the run. */
static pfaff_study *study_of(pfaff_integrator *run, ...)
{
    pfaff_study *study = NULL;
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-9));
    assert_ok(pfaff_study_create(&study, run));
    pfaff_integrator_free(run);
    va_list names;
    va_start(names, run);
    for (const char *name; (name = va_arg(names, const char *)) != NULL;)
        assert_ok(pfaff_study_vary(study, name, -INFINITY, INFINITY));
    va_end(names);
    return study;
}

static pfaff_study *with_data(pfaff_study *study, const char *name, const samples *data)
{
    assert_ok(pfaff_study_add_data(study, name, data->t, data->value, SAMPLES));
    return study;
}

static estimate estimate_of(pfaff_study *study, pfaff_status status)
{
    estimate e;
    if (status != PFAFF_OK)
        fail_msg("%s", pfaff_study_message(study));
    assert_ok(pfaff_study_get(study, PFAFF_FOUND_VALUES, e.value, MOST));
    assert_ok(pfaff_study_get(study, PFAFF_FOUND_ERRORS, e.error, MOST));
    return e;
}

/* A fit with these warnings, or with none. Frees the study. */
static estimate fit(pfaff_study *study, const char *warning)
{
    estimate e = estimate_of(study, pfaff_study_fit(study));
    if (warning)
        assert_contains(pfaff_study_warnings(study), warning);
    else
        assert_string_equal(pfaff_study_warnings(study), "");
    pfaff_study_free(study);
    return e;
}

/* The errors must be small too, or they would cover anything. */
static void assert_recovered(estimate e, size_t j, double truth, double share)
{
    assert_near(e.value[j], truth, 3 * e.error[j]);
    assert_true(e.error[j] < share * fabs(truth));
}

static const char pendulum[] = "param l = 1, c = 0.05, m = 0.5, g = 9.81, colour = 3\ncoord a\nstart a = 0.8\n"
                               "kinetic m/2*l^2*a'^2\npotential -m*g*l*cos(a)\ndissipation c/2*a'^2\n";
static const double length = 1.3, damping = 0.12;

/* By the midpoint rule, in steps so short that its error is below 1e-6. */
static samples swings(void)
{
    samples data;
    double a = 0.8, w = 0, h = 1e-4, drag = damping / (0.5 * length * length);
    for (size_t i = 0; i < SAMPLES; i++) {
        data.t[i] = 500 * h * (double)i;
        data.value[i] = a;
        for (int k = 0; k < 500; k++) {
            double a_half = a + h / 2 * w, w_half = w - h / 2 * (9.81 / length * sin(a) + drag * w);
            a += h * w_half;
            w -= h * (9.81 / length * sin(a_half) + drag * w_half);
        }
    }
    return data;
}

static samples noisy_swings(uint64_t seed)
{
    samples data = swings();
    add_noise(&data, &seed, 0.02);
    return data;
}

static void a_pendulum_is_recovered_from_poor_guesses(void **state)
{
    static const double guesses[][2] = {{1, 0.05}, {0.1, 0}, {5, 0}, {30, 2}};
    samples data = noisy_swings(20240607);
    for (size_t k = 0; k < COUNT(guesses); k++) {
        pfaff_integrator *run = run_of(pendulum);
        set(run, "l", guesses[k][0]);
        set(run, "c", guesses[k][1]);
        estimate e = fit(with_data(study_of(run, "l", "c", NULL), "a", &data), NULL);
        assert_recovered(e, 0, length, 0.002);
        assert_recovered(e, 1, damping, 0.03);
    }
}

/* Misses in units of their own errors are standard normal, and correlated as the fit says. Over 200 fits, the
 * bounds are about three standard deviations of each statistic. */
static void errors_are_calibrated(void **state)
{
    enum { FITS = 200 };
    const samples exact = swings();
    uint64_t seed = 88172645463325252;
    double mean[2] = {0}, square[2] = {0}, product = 0, correlations[4] = {0};
    for (int k = 0; k < FITS; k++) {
        samples data = exact;
        add_noise(&data, &seed, 0.02);
        pfaff_integrator *run = run_of(pendulum);
        set(run, "l", length);
        set(run, "c", damping);
        pfaff_study *study = with_data(study_of(run, "l", "c", NULL), "a", &data);
        estimate e = estimate_of(study, pfaff_study_fit(study));
        assert_ok(pfaff_study_get(study, PFAFF_FOUND_CORRELATIONS, correlations, 4));
        pfaff_study_free(study);
        double z[2] = {(e.value[0] - length) / e.error[0], (e.value[1] - damping) / e.error[1]};
        for (size_t j = 0; j < 2; j++) {
            mean[j] += z[j] / FITS;
            square[j] += z[j] * z[j] / FITS;
        }
        product += z[0] * z[1] / FITS;
    }
    for (size_t j = 0; j < 2; j++) {
        assert_near(mean[j], 0, 0.21);
        assert_near(sqrt(square[j]), 1, 0.15);
    }
    assert_near(product / sqrt(square[0] * square[1]), correlations[1], 0.18);
}

static const char glider[] = "param spare = 1\ncoord x\nkinetic x'^2/2\n";

/* The textbook's straight line, with missing values and with the times falling. */
static void starts_and_errors_are_those_of_a_regression(void **state)
{
    samples data;
    uint64_t seed = 77123;
    for (size_t i = 0; i < SAMPLES; i++) {
        data.t[i] = 0.1 * (double)(SAMPLES - i);
        data.value[i] = i % 7 ? 2 - 0.5 * data.t[i] : NAN;
    }
    add_noise(&data, &seed, 0.1);
    double n = 0, st = 0, sx = 0, stt = 0, stx = 0, sxx = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        double t = data.t[i], x = data.value[i];
        if (!isnan(x))
            n++, st += t, sx += x, stt += t * t, stx += t * x, sxx += x * x;
    }
    double spread = stt - st * st / n, slope = (stx - st * sx / n) / spread, offset = (sx - slope * st) / n;
    double variance = (sxx - offset * sx - slope * stx) / (n - 2), curve[SAMPLES];

    pfaff_study *study = with_data(study_of(run_of(glider), "x", "x'", NULL), "x", &data);
    estimate e = estimate_of(study, pfaff_study_fit(study));
    assert_near(e.value[0], offset, 1e-3 * e.error[0]);
    assert_near(e.value[1], slope, 1e-3 * e.error[1]);
    assert_near(e.error[0] / sqrt(variance * stt / (n * spread)), 1, 1e-6);
    assert_near(e.error[1] / sqrt(variance / spread), 1, 1e-6);
    assert_ok(pfaff_study_get(study, PFAFF_FOUND_RESULTS, curve, SAMPLES));
    for (size_t i = 0; i < SAMPLES; i++)
        assert_near(curve[i], e.value[0] + e.value[1] * data.t[i], 1e-9);
    pfaff_study_free(study);
}

static const char ball[] = "param h = 5, g = 10, e = 0.5\ncoord y\nstart y = h\nlagrangian y'^2/2 - g*y\n"
                           "constraint floor: y >= 0, restitution e\n";

static void restitution_is_found_across_impacts(void **state)
{
    samples data;
    uint64_t seed = 991177;
    for (size_t i = 0; i < SAMPLES; i++) {
        double speed = sqrt(2 * 10 * 4.2), t = (data.t[i] = 0.05 * (double)i) + speed / 10;
        while (t > speed / 5) {
            t -= speed / 5;
            speed *= 0.83;
        }
        data.value[i] = speed * t - 5 * t * t;
    }
    add_noise(&data, &seed, 0.02);
    estimate e = fit(with_data(study_of(run_of(ball), "e", "h", NULL), "y", &data), NULL);
    assert_recovered(e, 0, 0.83, 0.001);
    assert_recovered(e, 1, 4.2, 0.002);

    pfaff_integrator *run = run_of(ball);
    step_in_time(run, 1e-3);
    estimate stepped = fit(with_data(study_of(run, "e", "h", NULL), "y", &data), "finite differences");
    assert_near(stepped.value[0], 0.83, 0.003);
    assert_near(stepped.error[0] / e.error[0], 1, 0.3);
}

/* Under a force that is constant for a while, the speed relaxes towards force over drag. */
static void a_log_of_inputs_is_replayed_in_each_trial(void **state)
{
    const double times[] = {0, 2, 4}, pushes[] = {3, -2, 0}, mass = 2.5, drag = 1.5;
    samples speeds, forces;
    uint64_t seed = 5150321;
    for (size_t i = 0; i < SAMPLES; i++) {
        double t = speeds.t[i] = forces.t[i] = 0.05 * (double)i + 0.01, v = 0;
        for (size_t k = 0; k < 3 && times[k] < t; k++)
            v += (pushes[k] / drag - v) * -expm1(-drag / mass * fmin(t - times[k], 2));
        speeds.value[i] = v;
        forces.value[i] = 1000 * drag * v;
    }
    add_noise(&speeds, &seed, 0.01);
    add_noise(&forces, &seed, 300); /* which would drown the speeds if the two were weighed alike */
    pfaff_integrator *run = run_of("param m = 1, c = 1\ninput u = 0\ncoord x\nkinetic m/2*x'^2\n"
                                   "force u - c*x' on x\noutput resistance = 1000*c*x'\n");
    assert_ok(pfaff_integrator_replay(run, "u", times, pushes, 3));
    pfaff_study *study = with_data(study_of(run, "m", "c", NULL), "x'", &speeds);
    estimate e = fit(with_data(study, "resistance", &forces), NULL);
    assert_recovered(e, 0, mass, 0.003);
    assert_recovered(e, 1, drag, 0.003);
}

/* Its search goes by differences, and must end where that of the small model does. */
static void a_large_model_ends_on_exact_slopes(void **state)
{
    samples data = noisy_swings(8086);
    model_text large = {""};
    append(&large, "%scoord z[1..10]\nkinetic sum(i in 1..10, z[i]'^2)\n", pendulum);
    estimate small = fit(with_data(study_of(run_of(pendulum), "l", "c", NULL), "a", &data), NULL);
    estimate e = fit(with_data(study_of(run_of(large.text), "l", "c", NULL), "a", &data), NULL);
    assert_near(e.value[1], small.value[1], 0.01 * small.error[1]);
    assert_near(e.error[1] / small.error[1], 1, 1e-4);

    /* At the bottom, l a'^2 = 2 g (1 - cos(0.8)). */
    pfaff_integrator *run = run_of(large.text);
    set(run, "c", 0);
    pfaff_study *study = study_of(run, "l", NULL);
    assert_ok(pfaff_study_add_goal(study, "a'", -1, -2));
    assert_near(estimate_of(study, pfaff_study_solve(study, 2)).value[0], 9.81 * (1 - cos(0.8)) / 2, 1e-7);
    pfaff_study_free(study);
}

/* The coupler only translates, so the two cranks turn as one wheel of inertia 2. */
static void differences_take_over_at_a_singular_position(void **state)
{
    static const char linkage[] = "param torque = 1\ncoord a, b\nstart a = 1, a' = 1\nguess b = 1\n"
                                  "kinetic (a'^2 + b'^2)/2\nforce torque on a\n"
                                  "constraint coupler: (3 + cos(b) - cos(a))^2 + (sin(b) - sin(a))^2 = 9\n";
    pfaff_integrator *run = run_of(linkage);
    double slope = NAN;
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-9));
    assert_ok(pfaff_integrator_set_step(run, 0.05)); /* a long one would leap over it */
    assert_ok(pfaff_integrator_set_sensitivities(run, (const char *[]){"torque"}, 1));
    advance(run, 1);
    assert_ok(pfaff_integrator_get_sensitivity(run, "b", 0, &slope));
    assert_near(slope, 0.25, 1e-7);
    advance(run, 3);
    assert_int_equal(pfaff_integrator_get_sensitivity(run, "b", 0, &slope), PFAFF_E_SINGULAR);
    assert_contains(pfaff_integrator_message(run), "singular position at t = 1.54");
    pfaff_integrator_free(run);

    samples data;
    uint64_t seed = 60221407;
    for (size_t i = 0; i < SAMPLES; i++) {
        double t = data.t[i] = 0.03 * (double)i;
        data.value[i] = 1 + t + 1.7 * t * t / 4;
    }
    add_noise(&data, &seed, 0.01);
    assert_recovered(
        fit(with_data(study_of(run_of(linkage), "torque", NULL), "b", &data), "finite differences"), 0, 1.7,
        0.001);
}

static void doubtful_fits_say_why(void **state)
{
    samples data = noisy_swings(31337);
    estimate e = fit(with_data(study_of(run_of(pendulum), "l", "c", "m", NULL), "a", &data),
                     "cannot tell 'c' and 'm' apart");
    assert_recovered(e, 0, length, 0.002);
    assert_true(isinf(e.error[1]) && isinf(e.error[2]));
    assert_near(e.value[1] / e.value[2], damping / 0.5, 0.01);

    e = fit(with_data(study_of(run_of(pendulum), "l", "c", "colour", NULL), "a", &data),
            "do not feel 'colour'");
    assert_true(e.value[2] == 3 && isinf(e.error[2]));
    fit(with_data(study_of(run_of(pendulum), "l", NULL), "a", &data), "the residuals of 'a' are not noise");

    pfaff_study *study = with_data(study_of(run_of(pendulum), "l", NULL), "a", &data);
    assert_ok(pfaff_study_vary(study, "c", 0, 0.11));
    e = fit(study, "'c' ends on its bound");
    assert_true(e.value[1] == 0.11 && isnan(e.error[1]));
}

/* Frees the study. */
static void assert_failure(pfaff_study *study, pfaff_status status, pfaff_status expected, const char *part)
{
    assert_contains(pfaff_study_message(study), part);
    assert_int_equal(status, expected);
    pfaff_study_free(study);
}

static void failed_fits_say_why(void **state)
{
    samples data = noisy_swings(4242);
    pfaff_study *study = with_data(study_of(run_of(pendulum), "colour", NULL), "a", &data);
    assert_failure(study, pfaff_study_fit(study), PFAFF_E_SEARCH, "nothing was fitted");

    study = study_of(run_of("param p = 1\ncoord x\nkinetic x'^2\noutput a = sqrt(-1 - p^2 + x)\n"), "p", NULL);
    assert_failure(study, pfaff_study_fit(with_data(study, "a", &data)), PFAFF_E_NONFINITE,
                   "with p = 1 failed");

    /* The data ask for p = 20, but from 1.5 on there is no run. */
    for (size_t i = 0; i < SAMPLES; i++)
        data.value[i] += 20 * data.t[i];
    study = study_of(
        run_of("param p = 1\ncoord x\nstart x' = p\nkinetic x'^2\noutput a = x + 1e-9*sqrt(1.5 - p)\n"), "p",
        NULL);
    pfaff_status status = pfaff_study_fit(with_data(study, "a", &data));
    assert_near(estimate_of(study, PFAFF_OK).value[0], 1.5, 0.1);
    assert_failure(study, status, PFAFF_E_SEARCH, "has not converged");
}

static pfaff_study *with_goal(pfaff_study *study, const char *name, int side, double value)
{
    assert_ok(pfaff_study_add_goal(study, name, side, value));
    return study;
}

/* Frees the study. */
static estimate solve(pfaff_study *study, double until)
{
    estimate e = estimate_of(study, pfaff_study_solve(study, until));
    pfaff_study_free(study);
    return e;
}

static void riders_are_weightless_at_the_root_of_g_r(void **state)
{
    static const char hump[] = "param R = 20, g = 9.81, v = 5\ncoord x, y\nstart x = 0, x' = v\nguess y = R\n"
                               "lagrangian (x'^2 + y'^2)/2 - g*y\nconstraint road: norm([x, y]) = R\n";
    pfaff_study *study = with_goal(study_of(run_of(hump), "v", NULL), "lambda(road)", 0, 0);
    assert_near(solve(study, 0).value[0], sqrt(9.81 * 20), 1e-8);

    /* Without sensitivities; and with a second goal, that the energy is g R + v^2/2 = 3/2 g R. */
    pfaff_integrator *stepped = run_of(hump);
    step_in_time(stepped, 1e-4);
    study = with_goal(study_of(stepped, "v", NULL), "lambda(road)", 0, 0);
    assert_near(solve(study, 0).value[0], sqrt(9.81 * 20), 1e-3);
    study =
        with_goal(with_goal(study_of(run_of(hump), "v", "R", NULL), "lambda(road)", 0, 0), "energy", 0, 450);
    assert_near(solve(study, 0).value[0], sqrt(300), 1e-6);

    /* The coaster's crest has a radius of 45, and is 10 above a level that its start has not quite reached. */
    double speed = sqrt(9.81 * 45 + 2 * 9.81 * 10 * (1 - exp(-16)));
    for (int side = -1; side <= 0; side++) {
        pfaff_integrator *run = run_of_example("coaster");
        set(run, "speed", side ? 5 : 40); /* at 5, it never gets there */
        assert_near(solve(with_goal(study_of(run, "speed", NULL), "load", side, 0), NAN).value[0], speed, 1e-6);
    }
}

static void goals_have_their_closed_forms(void **state)
{
    /* A rod's greatest pull is m g (3 - 2 cos(release)), and its bob swings out to l sin(release). */
    pfaff_study *study = study_of(run_of_example("pendulum"), "release", "l", NULL);
    estimate e = solve(with_goal(with_goal(study, "tension", 1, 8), "x", -1, -1), NAN);
    assert_near(e.value[0], acos((3 - 8 / 4.905) / 2), 1e-7);
    assert_near(e.value[1], 1 / sin(e.value[0]), 1e-7);

    /* Half a second after its impact, the ball is at 5 e - 1.25. */
    assert_near(solve(with_goal(study_of(run_of(ball), "e", NULL), "y", 0, 2), 1.5).value[0], 0.65, 1e-8);
    assert_near(solve(with_goal(study_of(run_of(ball), "h", NULL), "y'", 1, 4), 2).value[0], 3.2, 1e-7);
    assert_near(solve(with_goal(study_of(run_of(ball), "h", NULL), "y'", -1, -12), 2).value[0], 7.2, 1e-7);

    /* A start, the time of an event, and a run that ends with it. */
    static const char shot[] = "coord y\nstart y' = 1\nlagrangian y'^2/2 - 10*y\nevent top: y' = 0, stop\n";
    assert_near(solve(with_goal(study_of(run_of(shot), "y'", NULL), "t", 0, 3), 100).value[0], 30, 1e-7);

    /* Slower balls leave the loop, so their least push is 0 too. */
    pfaff_integrator *run = run_of_example("loop");
    set(run, "ratio", 4);
    assert_near(solve(with_goal(study_of(run, "ratio", NULL), "push", -1, 0), NAN).value[0], 5, 1e-6);

    /* The block stays put unless the pull reaches mu m g in its 3 seconds. */
    study = with_goal(study_of(run_of_example("block"), "ramp", NULL), "x", 0, 0);
    assert_near(estimate_of(study, pfaff_study_solve(study, NAN)).value[0], 0.5 * 4 * 9.81 / 3, 1e-6);
    assert_contains(pfaff_study_warnings(study), "over a whole range of 'ramp', and this is its edge");
    pfaff_study_free(study);
}

static void goals_out_of_reach_say_why(void **state)
{
    pfaff_study *study = study_of(run_of(ball), NULL);
    assert_ok(pfaff_study_vary(study, "e", 0, 1));
    assert_failure(study, pfaff_study_solve(with_goal(study, "y", 0, 4), 1.5), PFAFF_E_SEARCH,
                   "y comes no closer to 4 than 3.75, at e = 1");

    study = study_of(run_of("param p = 1\ncoord x\nkinetic x'^2\noutput z = if(p > 2, p + 1, p)\n"), "p", NULL);
    assert_failure(study, pfaff_study_solve(with_goal(study, "z", 0, 2.5), 1), PFAFF_E_SEARCH,
                   "z only jumps over 2.5, from 2 to 3, at p = 2");

    study = with_goal(with_goal(study_of(run_of(glider), "x'", "spare", NULL), "x", 0, 1), "x'", 0, 2);
    assert_failure(study, pfaff_study_solve(study, 1), PFAFF_E_SEARCH, "no solution near the first guess");
}

static void misuse_is_refused(void **state)
{
    pfaff_study *study = study_of(run_of(ball), "e", NULL);
    double one = 1, early = -1, missing = NAN, value;
    assert_int_equal(pfaff_study_vary(study, "e", 0, 1), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_study_vary(study, "h", 1, 1), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_study_vary(study, "energy", 0, 1), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_study_vary(study, NULL, 0, 1), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_study_add_data(study, "y", &early, &one, 1), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_study_add_data(study, "y", &one, &missing, 1), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_study_add_data(study, "y", NULL, NULL, 1), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_study_add_goal(study, "y", 2, 0), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_study_add_goal(study, "y''", 1, 0), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_study_fit(study), PFAFF_E_ORDER);
    assert_int_equal(pfaff_study_solve(study, 1), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_study_get(study, PFAFF_FOUND_VALUES, &value, 1), PFAFF_E_ORDER);
    assert_int_equal(pfaff_study_add_data(with_goal(study, "y", 0, 2), "y", &one, &one, 1), PFAFF_E_ORDER);
    assert_int_equal(pfaff_study_solve(study, NAN), PFAFF_E_ARGUMENT);
    assert_near(solve(study, 1.5).value[0], 0.65, 1e-8);
}

static pfaff_status cancel_once(void *calls_left, double t)
{
    return --*(long *)calls_left == 0 ? PFAFF_E_CANCELLED : PFAFF_OK;
}

static void a_search_can_be_cancelled_anywhere(void **state)
{
    samples data = noisy_swings(7);
    for (long calls = 1; calls < 1000; calls = 2 * calls + calls % 2) {
        long left = calls;
        pfaff_integrator *run = run_of(pendulum);
        assert_ok(pfaff_integrator_set_monitor(run, cancel_once, &left));
        pfaff_study *study = with_data(study_of(run, "l", "c", NULL), "a", &data);
        assert_failure(study, pfaff_study_fit(study), PFAFF_E_CANCELLED, "cancelled");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pendulum_is_recovered_from_poor_guesses),
        cmocka_unit_test(errors_are_calibrated),
        cmocka_unit_test(starts_and_errors_are_those_of_a_regression),
        cmocka_unit_test(restitution_is_found_across_impacts),
        cmocka_unit_test(a_log_of_inputs_is_replayed_in_each_trial),
        cmocka_unit_test(a_large_model_ends_on_exact_slopes),
        cmocka_unit_test(differences_take_over_at_a_singular_position),
        cmocka_unit_test(doubtful_fits_say_why),
        cmocka_unit_test(failed_fits_say_why),
        cmocka_unit_test(riders_are_weightless_at_the_root_of_g_r),
        ON_BOTH_ENGINES(goals_have_their_closed_forms),
        cmocka_unit_test(goals_out_of_reach_say_why),
        cmocka_unit_test(misuse_is_refused),
        cmocka_unit_test(a_search_can_be_cancelled_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

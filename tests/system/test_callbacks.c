#include "pendulum.h"
#include "support.h"

/* A pendulum of unit mass whose pivot moves steadily sideways, which changes nothing but the derivatives. */
typedef struct {
    double length, gravity, drift;
    double gradient_error, bias_error, skew, fails_after;
    pfaff_status failure;
} swing;

static pfaff_status mass(void *user, const pfaff_point *at, double *m)
{
    m[0] = m[3] = 1;
    m[1] = ((swing *)user)->skew;
    return PFAFF_OK;
}

static pfaff_status force(void *user, const pfaff_point *at, double *f)
{
    const swing *s = user;
    f[1] = -s->gravity;
    return s->failure && at->t > s->fails_after ? s->failure : PFAFF_OK;
}

static pfaff_status energy(void *user, const pfaff_point *at, double *e)
{
    *e = (at->v[0] * at->v[0] + at->v[1] * at->v[1]) / 2 + ((swing *)user)->gravity * at->q[1];
    return PFAFF_OK;
}

static pfaff_status gap(void *user, const pfaff_point *at, double *g)
{
    const swing *s = user;
    *g = hypot(at->q[0] - s->drift * at->t, at->q[1]) - s->length;
    return PFAFF_OK;
}

static pfaff_status gradient(void *user, const pfaff_point *at, double *a, double *a0)
{
    const swing *s = user;
    double x = at->q[0] - s->drift * at->t, r = hypot(x, at->q[1]);
    a[0] = x / r;
    a[1] = at->q[1] / r * (1 + s->gradient_error);
    *a0 = -s->drift * x / r;
    return PFAFF_OK;
}

static pfaff_status bias(void *user, const pfaff_point *at, double *b)
{
    const swing *s = user;
    double x = at->q[0] - s->drift * at->t, y = at->q[1], turning = x * at->v[1] - y * (at->v[0] - s->drift);
    *b = turning * turning / pow(hypot(x, y), 3) * (1 + s->bias_error);
    return PFAFF_OK;
}

enum { WITH_GRADIENT = 1, WITH_BIAS = 2, AS_PFAFFIAN = 4, WITH_FORMULA = 8 };

static pfaff_integrator *run_of_swing(swing *s, unsigned way)
{
    pfaff_system *system;
    assert_ok(pfaff_system_create(&system, NULL));
    pfaff_system_add_text(system, "coord x, y");
    pfaff_system_add_start(system, "x", s->length * sin(1));
    pfaff_system_add_start(system, "x'", s->drift);
    pfaff_system_add_guess(system, "y", -s->length * (way & AS_PFAFFIAN ? cos(1) : 1));
    if (way & WITH_FORMULA)
        pfaff_system_add_kinetic(system, "(x'^2 + y'^2)/2");
    pfaff_system_add_dynamics(system, way & WITH_FORMULA ? NULL : mass, force,
                              way & WITH_FORMULA ? NULL : energy, s);
    if (way & AS_PFAFFIAN)
        pfaff_system_add_pfaffian(system, "rod", 1, gradient, way & WITH_BIAS ? bias : NULL, s);
    else
        pfaff_system_add_holonomic(system, "rod", 1, gap, way & WITH_GRADIENT ? gradient : NULL,
                                   way & WITH_BIAS ? bias : NULL, s);
    pfaff_integrator *run = run_of_system(system);
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-10));
    return run;
}

static void check_swing(swing s, unsigned way)
{
    pfaff_integrator *run = run_of_swing(&s, way);
    double t = 5 * sqrt(s.length / s.gravity), angle = pendulum_angle(1, 5);
    advance(run, t);
    assert_near(get(run, "x"), s.length * sin(angle) + s.drift * t, 1e-8 * s.length);
    assert_near(get(run, "lambda(rod)"), -s.gravity * (3 * cos(angle) - 2 * cos(1)),
                (way & (WITH_GRADIENT | WITH_BIAS) ? 1e-8 : 1e-7) * s.gravity);
    assert_in_range(pfaff_integrator_statistic(run, PFAFF_STAT_STEPS), 10, 100);
    if (s.drift == 0 && !(way & WITH_FORMULA))
        assert_near(get(run, "energy"), -s.gravity * s.length * cos(1), 1e-8 * s.gravity * s.length);
    pfaff_integrator_free(run);
}

static void every_mix_of_callbacks_gives_the_exact_pendulum(void **state)
{
    for (unsigned way = 0; way < 16; way++) {
        check_swing((swing){.length = 1.2, .gravity = 9.81}, way);
        check_swing((swing){.length = 1.2, .gravity = 9.81, .drift = 0.7}, way);
    }
}

static void finite_differences_find_their_own_scale(void **state)
{
    for (unsigned way = 0; way < 2; way++) {
        check_swing((swing){.length = 1e-6, .gravity = 9.81}, way);
        check_swing((swing){.length = 50, .gravity = 9.81}, way);
        check_swing((swing){.length = 1, .gravity = 1e-11}, way);
    }
}

static void wrong_derivatives_are_caught_even_at_rest(void **state)
{
    struct {
        swing s;
        unsigned way;
        const char *words;
    } cases[] = {
        {{1, 10, .gradient_error = 1e-3}, WITH_GRADIENT, "as the derivative by y"},
        {{1, 10, .bias_error = 1e-3}, WITH_BIAS, "as the bias"},
        {{1, 10, .bias_error = -2}, AS_PFAFFIAN | WITH_BIAS, "constraint 'rod'"},
        {{1, 10, .skew = 0.1}, 0, "not symmetric in 'x' and 'y'"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        pfaff_integrator *run = run_of_swing(&cases[i].s, cases[i].way);
        assert_int_equal(pfaff_integrator_start(run), PFAFF_E_CALLBACK);
        assert_contains(pfaff_integrator_message(run), cases[i].words);
        pfaff_integrator_free(run);
    }
}

static void a_failing_callback_stops_the_run_and_it_can_go_on(void **state)
{
    swing s = {1, 1, .fails_after = 1, .failure = PFAFF_E_ARGUMENT};
    pfaff_integrator *run = run_of_swing(&s, WITH_GRADIENT | WITH_BIAS);
    assert_int_equal(pfaff_integrator_advance(run, 5), PFAFF_E_CALLBACK);
    assert_contains(pfaff_integrator_message(run), "'force' returned -1 at t = 1");
    assert_near(pfaff_integrator_time(run), 1, 1e-12);
    s.failure = PFAFF_E_CANCELLED;
    assert_int_equal(pfaff_integrator_advance(run, 5), PFAFF_E_CANCELLED);
    s.failure = PFAFF_OK;
    advance(run, 5);
    assert_near(get(run, "x"), sin(pendulum_angle(1, 5)), 1e-8);
    pfaff_integrator_free(run);
}

static void an_unknown_energy_is_not_reported(void **state)
{
    swing s = {1, 1};
    pfaff_system *system;
    assert_ok(pfaff_system_create(&system, NULL));
    pfaff_system_add_text(system, "coord x, y");
    pfaff_system_add_dynamics(system, mass, force, NULL, &s);
    assert_ok(pfaff_system_compile(system));
    assert_int_equal(pfaff_system_count(system, PFAFF_ENERGY), 0);
    assert_int_equal(pfaff_system_count(system, PFAFF_COLUMNS), 5);
    pfaff_system_free(system);
}

static pfaff_status rolling(void *user, const pfaff_point *at, double *a, double *a0)
{
    a[0] = a[5] = 1;
    a[3] = -at->parameters[0] * cos(at->q[2]);
    a[7] = -at->parameters[0] * sin(at->q[2]);
    return PFAFF_OK;
}

static void a_callback_may_have_several_rows_and_read_parameters(void **state)
{
    pfaff_system *system;
    assert_ok(pfaff_system_create(&system, NULL));
    pfaff_system_add_text(
        system,
        "param R = 1\ncoord x, y, a, b\nstart a' = 0.75, b' = 5\nkinetic (x'^2 + y'^2 + a'^2 + b'^2)/2");
    pfaff_system_add_pfaffian(system, "rolling", 2, rolling, NULL, NULL);
    pfaff_integrator *run = run_of_system(system);
    set(run, "R", 0.3);
    advance(run, 3);
    assert_near(get(run, "x"), 2 * sin(2.25), 1e-9);
    assert_near(get(run, "lambda(rolling).y"), 1.5 * 0.75 * cos(2.25), 1e-9);
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(every_mix_of_callbacks_gives_the_exact_pendulum),
        cmocka_unit_test(finite_differences_find_their_own_scale),
        cmocka_unit_test(wrong_derivatives_are_caught_even_at_rest),
        cmocka_unit_test(a_failing_callback_stops_the_run_and_it_can_go_on),
        cmocka_unit_test(an_unknown_energy_is_not_reported),
        cmocka_unit_test(a_callback_may_have_several_rows_and_read_parameters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

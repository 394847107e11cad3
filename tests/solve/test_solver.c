#include "code/native.h"
#include "pendulum.h"
#include "support.h"

static void append_smooth(model_text *model, uint64_t *seed, unsigned n)
{
    static const char *const functions[] = {"sin", "cos", "atan", "tanh"};
    const char *function = functions[pick(seed, COUNT(functions))];
    unsigned i = 1 + pick(seed, n), j = 1 + pick(seed, n);
    double size = uniform(seed, 0.05, 0.2), rate = uniform(seed, 0, 1);
    append(model, "%.3f*%s(q[%u] + q[%u]^2/2 + %.3f*t)", size, function, i, j, rate);
}

/* Row k leans on q[k], so the rows are independent, and q[k] may do without a mass. */
static void append_row(model_text *model, uint64_t *seed, unsigned n, unsigned k)
{
    static const char *const forms[] = {"q[%u] = ", "(2 + cos(t))*q[%u] = ", "q[%u]' = 0.3 + q[%u]'*",
                                        "sinh(q[%u]') = q[%u]'*", "(2 + sin(t))*q[%u]' = q[%u]'*"};
    unsigned form = pick(seed, COUNT(forms)), other = 1 + pick(seed, n);
    append(model, "constraint c[%u]: ", k);
    append(model, forms[form], k, other);
    append_smooth(model, seed, n);
    append(model, "\n");
}

static model_text random_model(uint64_t *seed)
{
    unsigned n = 2 + pick(seed, 7), m = pick(seed, n);
    model_text model = {""};
    append(&model, "coord q[1..%u]\nstate z = 0\n", n);
    for (unsigned k = 1; k <= n; k++) {
        double q = uniform(seed, -1, 1), v = uniform(seed, -1, 1);
        append(&model, "guess q[%u] = %.3f, q[%u]' = %.3f\npotential q[%u]^2 + z*", k, q, k, v, k);
        append_smooth(&model, seed, n);
        append(&model, "\n");
        if (k <= m)
            append_row(&model, seed, n, k);
        if (k <= m && pick(seed, 3) == 0)
            continue;
        append(&model, "kinetic (q[%u] + ", k);
        append_smooth(&model, seed, n);
        append(&model, ")'^2/2 + %.2f*q[%u]'^4\n", 0.1 * pick(seed, 2), k);
    }
    append(&model, "dissipation q[1]'^2/9\nrate z = q[2]'' - z%s", m ? " + lambda(c[1])/9" : "");
    return model;
}

static void the_engines_agree_on_random_models(void **state)
{
    enum { MODELS = 150, ROOM = 32 };
    static const pfaff_quantity quantities[] = {PFAFF_COLUMNS, PFAFF_ACCELERATIONS, PFAFF_REACTIONS};
    uint64_t seed = 3;
    int wholly_native = 0;
    for (int trial = 0; trial < MODELS; trial++) {
        model_text model = random_model(&seed);
        pfaff_stabilization way = (pfaff_stabilization)pick(&seed, PFAFF_STABILIZE_BOTH + 1);
        double values[2][COUNT(quantities)][ROOM] = {{{0}}};
        for (int side = 2; side-- > 0;) {
            engine = (pfaff_engine)side;
            pfaff_integrator *run = run_of(model.text);
            assert_ok(pfaff_integrator_set_stabilization(run, way));
            assert_ok(pfaff_integrator_set_method(run, trial % 2 ? PFAFF_METHOD_RK4 : PFAFF_METHOD_RK8));
            assert_ok(pfaff_integrator_set_step(run, 0.05));
            advance(run, 0.3);
            for (size_t k = 0; k < COUNT(quantities); k++)
                assert_ok(pfaff_integrator_get_all(run, quantities[k], values[side][k], ROOM));
            wholly_native += pfaff_integrator_statistic(run, PFAFF_STAT_PIVOTED) == 0;
            pfaff_integrator_free(run);
        }
        for (size_t k = 0; k < COUNT(quantities) * ROOM; k++)
            assert_near(values[0][k / ROOM][k % ROOM], values[1][k / ROOM][k % ROOM], 1e-9);
    }
    assert_int_equal(wholly_native,
                     pfaff__native_obstacle() ? 0 : MODELS); /* or LAPACK was held against itself */
}

static void append_pendulum(model_text *model, int k, double mass, double length, double gravity, double pivot)
{
    append(
        model,
        "param m[%1$d] = %2$.17g, l[%1$d] = %3$.17g, g[%1$d] = %4$.17g\ncoord x[%1$d], y[%1$d]\n"
        "start x[%1$d] = %5$.17g + l[%1$d]*sin(1)\nguess y[%1$d] = -l[%1$d]\n"
        "lagrangian m[%1$d]*((x[%1$d]'^2 + y[%1$d]'^2)/2 - g[%1$d]*y[%1$d])\n"
        "constraint rod[%1$d]: (x[%1$d] - %5$.17g)^2 + y[%1$d]^2 = l[%1$d]^2\n"
        "output height[%1$d] = y[%1$d]/l[%1$d], pull[%1$d] = -2*l[%1$d]*lambda(rod[%1$d])/(m[%1$d]*g[%1$d])\n",
        k, mass, length, gravity, pivot);
}

/* Default settings give the same accuracy in about the same steps, whatever the units. */
static void no_scale_needs_tuning(void **state)
{
    static const struct {
        double mass, length, gravity, pivot;
    } cases[] = {{1, 1, 10, 0},    {1e-12, 1e-6, 10, 0}, {1, 1e-6, 10, 0},
                 {1, 1, 1e-11, 0}, {1e20, 1e9, 1e13, 0}, {1e-3, 1e-6, 10, 50}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (pfaff_stabilization way = PFAFF_STABILIZE_BAUMGARTE; way <= PFAFF_STABILIZE_BOTH; way++) {
            double time_unit = sqrt(cases[i].length / cases[i].gravity), angle = pendulum_angle(1, 10);
            model_text model = {""};
            append_pendulum(&model, 1, cases[i].mass, cases[i].length, cases[i].gravity, cases[i].pivot);
            append_pendulum(&model, 2, 1000, 50, 0.01 * 50 / (time_unit * time_unit), 0);
            pfaff_integrator *run = run_of(model.text);
            assert_ok(pfaff_integrator_set_tolerance(run, 1e-8));
            assert_ok(pfaff_integrator_set_stabilization(run, way));
            advance(run, 10 * time_unit);
            assert_near(get(run, "height[1]"), -cos(angle), 1e-6);
            assert_near(get(run, "pull[1]"), 3 * cos(angle) - 2 * cos(1), 1e-6);
            assert_near(get(run, "height[2]"), -cos(pendulum_angle(1, 1)), 1e-8);
            double steps =
                pfaff_integrator_statistic(run, PFAFF_STAT_STEPS) +
                2 * pfaff_integrator_statistic(run, PFAFF_STAT_TAYLOR_STEPS); /* one does for three */
            assert_in_range(steps, 20, 70);
            pfaff_integrator_free(run);
        }
    }
}

static void a_light_part_between_forces_keeps_its_digits(void **state)
{
    pfaff_integrator *run = run_of("coord x, y\nstart x = 1\nkinetic x'^2/2 + 1e-15*y'^2/2\nforce 0.3 on "
                                   "y\nconstraint c: y^2 = x^2 + x^6\nguess y = 1");
    double slope = 4 / sqrt(2);
    assert_near(get(run, "y''"), 0.3 * slope * slope, 1e-12);
    pfaff_integrator_free(run);
}

static void a_mass_that_fades_away_hands_over_to_lapack(void **state)
{
    /* y's mass is zero at t = 1, where only the constraint holds it. */
    pfaff_integrator *run =
        run_of("coord x, y\nkinetic x'^2/2 + (1 - t)^2*y'^2/2\nforce 1 on y\nconstraint c: exp(y) = exp(x)");
    advance(run, 1);
    assert_near(get(run, "y'"), 1, 1e-10); /* the momentum (1 + (1 - t)^2) y' is t */
    assert_near(get(run, "y''"), 1, 1e-10);
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_PIVOTED) > 0);
    pfaff_integrator_free(run);
}

static void a_parameter_that_spoils_a_pivot_hands_over_to_lapack(void **state)
{
    pfaff_integrator *run =
        run_of("param ratio = 1\ncoord x, y\nkinetic (x'^2 + y'^2)/2\nforce [0.7, 0.3] on [x, y]\n"
               "constraint gear: ratio*x = (2 + sin(t))*y");
    assert_ok(pfaff_integrator_start(run));
    set(run, "ratio", 1e-13);
    assert_near(get(run, "lambda(gear)"), 0.15, 1e-12);
    pfaff_integrator_free(run);
}

static void spare_rows_share_the_load_by_least_squares(void **state)
{
    pfaff_integrator *run =
        run_of("coord x, y\nstart x = sin(1)\nlagrangian (x'^2 + y'^2)/2 - y\nconstraint a: norm([x, y]) = 1\n"
               "constraint b: x^2 + y^2 = 1\nconstraint idle: x*(sin(y) + cos(y))^2 = x*(1 + sin(2*y))");
    advance(run, 3);
    double angle = pendulum_angle(1, 3), tension = 3 * cos(angle) - 2 * cos(1);
    assert_near(pfaff_integrator_statistic(run, PFAFF_STAT_RANK), 1, 0);
    assert_near(get(run, "x"), sin(angle), 1e-10);
    assert_near(get(run, "lambda(a)"), -tension / 5, 1e-10);
    assert_near(get(run, "lambda(b)"), -2 * tension / 5, 1e-10);
    assert_near(get(run, "lambda(idle)"), 0, 1e-10);
    pfaff_integrator_free(run);
}

static void a_large_dense_matrix_goes_to_the_general_solver(void **state)
{
    /* Carts in a row, each placed relative to the last: only the first accelerates, and the second lags. */
    pfaff_integrator *run = run_of("coord s[1..150]\nlet x[0] = 0\nfor i in 1..150\nlet x[i] = x[i-1] + "
                                   "s[i]\nkinetic x[i]'^2/2\nend\nforce 1 on x[1]");
    assert_near(get(run, "s[2]''"), -1, 1e-10);
    if (!pfaff__native_obstacle())
        assert_contains(pfaff_integrator_engine_note(run), "fills in");
    pfaff_integrator_free(run);
}

static void whatever_nothing_determines_is_named(void **state)
{
    pfaff_integrator *run =
        run_of("coord x, ghost, a, b, tied\nkinetic x'^2 + (a' + 3*b')^2\nconstraint c: tied = x");
    assert_int_equal(pfaff_integrator_start(run), PFAFF_E_SINGULAR);
    assert_contains(pfaff_integrator_message(run),
                    "at t = 0, nothing determines the motion of 'ghost', 'a', 'b':");
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_engines_agree_on_random_models),
        ON_BOTH_ENGINES(no_scale_needs_tuning),
        ON_BOTH_ENGINES(a_light_part_between_forces_keeps_its_digits),
        ON_BOTH_ENGINES(a_mass_that_fades_away_hands_over_to_lapack),
        ON_BOTH_ENGINES(a_parameter_that_spoils_a_pivot_hands_over_to_lapack),
        ON_BOTH_ENGINES(spare_rows_share_the_load_by_least_squares),
        cmocka_unit_test(a_large_dense_matrix_goes_to_the_general_solver),
        cmocka_unit_test(whatever_nothing_determines_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

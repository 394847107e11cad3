/* Tables: the curve, its derivatives, its range and the messages. */
#include "sheet.h"

static sheet file;

static int remove_file(void **state)
{
    return remove(file.path);
}

static void tabulate(const double *x, const double *y, size_t count)
{
    (void)remove(file.path);
    file = write_sheet("x,y\n");
    FILE *out = fopen(file.path, "a");
    for (size_t i = 0; i < count; i++)
        assert_true(fprintf(out, "%.17g,%.17g\n", x[i], y[i]) > 0);
    assert_int_equal(fclose(out), 0);
}

/* The rows are spaced unevenly. */
static void sample(double (*f)(double), double last, size_t count)
{
    double *x = calloc(2 * count, sizeof *x), *y = x + count;
    for (size_t i = 0; i < count; i++) {
        double share = (double)i / (double)(count - 1);
        x[i] = last * (share + 0.3 * share * (1 - share));
        y[i] = f(x[i]);
    }
    tabulate(x, y, count);
    free(x);
}

static model_text model_of(const char *options, const char *rest)
{
    model_text model = {""};
    append(&model, "table h = \"%s\"%s\ncoord x, y\nkinetic (x'^2 + y'^2)/2\n%s", file.path, options, rest);
    return model;
}

static pfaff_integrator *probe(const char *options)
{
    return run_of(
        model_of(options, "input u = 0\noutput d = [h(u), h(u, 1), h(u, 2), h(u, 3), h(u, 4), h(u, 5)]").text);
}

static double derivative(pfaff_integrator *run, double x, int order)
{
    char name[16];
    (void)snprintf(name, sizeof name, "d[%d]", order + 1);
    set(run, "u", x);
    return get(run, name);
}

static double polynomial(const double *c, int degree, double x, int order)
{
    double sum = 0;
    for (int k = order; k <= degree; k++)
        sum += c[k] * tgamma(k + 1) / tgamma(k - order + 1) * pow(x, k - order);
    return sum;
}

static void polynomials_come_back_with_all_their_derivatives(void **state)
{
    uint64_t seed = 7;
    for (int count = 2; count < 30; count++) {
        double c[6], x[30], y[30];
        int degree = count < 6 ? count - 1 : 5;
        for (int k = 0; k <= degree; k++)
            c[k] = uniform(&seed, -1, 1);
        for (int i = 0; i < count; i++) {
            x[i] = 2 * (i + (i ? uniform(&seed, -0.3, 0.3) : 0)) / count;
            y[i] = polynomial(c, degree, x[i], 0);
        }
        tabulate(x, y, count);
        pfaff_integrator *run = probe("");
        for (int k = 0; k < 60; k++) {
            double at = k < 6 ? 0 : k < 12 ? x[count - 1] : uniform(&seed, 0, x[count - 1]);
            assert_near(derivative(run, at, k % 6), polynomial(c, degree, at, k % 6), 1e-12 * pow(30, k % 6));
        }
        pfaff_integrator_free(run);
    }
}

static void noise_gives_four_continuous_derivatives_and_calm_ends(void **state)
{
    uint64_t seed = 11;
    for (int trial = 0; trial < 40; trial++) {
        double x[20], y[20] = {0};
        int count = 3 + (int)pick(&seed, 17), periodic = trial % 2;
        for (int i = 0; i < count; i++) {
            x[i] = i;
            y[i] = periodic && i == count - 1 ? y[0] : uniform(&seed, -1, 1);
        }
        tabulate(x, y, count);
        pfaff_integrator *run = probe(periodic ? ", periodic" : "");
        for (int i = !periodic; i < count - !periodic; i++) {
            assert_near(derivative(run, i, 0), y[i], 1e-13);
            for (int order = 0; order < 5; order++)
                assert_near(derivative(run, i - 1e-10, order), derivative(run, i + 1e-10, order), 1e-6);
        }
        assert_near(derivative(run, 0.4, 0), 0, 2);
        assert_near(derivative(run, count - 1.4, 0), 0, 2);
        pfaff_integrator_free(run);
    }
}

static void a_bead_on_a_table_moves_as_on_its_formula(void **state)
{
    sample(cos, 10, 400);
    const char *common = "param g = 10\npotential g*y\nstart x = 0.5\nconstraint track: y = ";
    pfaff_integrator *runs[2];
    for (int k = 0; k < 2; k++) {
        model_text model = model_of("", common);
        append(&model, k ? "cos(x)" : "h(x)");
        advance(runs[k] = run_of(model.text), 5);
    }
    assert_near(get(runs[0], "x"), get(runs[1], "x"), 1e-8);
    assert_near(get(runs[0], "lambda(track)"), get(runs[1], "lambda(track)"), 1e-6);
    pfaff_integrator_free(runs[0]);
    pfaff_integrator_free(runs[1]);
}

static void a_long_drive_may_end_with_its_data(void **state)
{
    sample(sin, 10, 20000);
    pfaff_integrator *run = run_of(model_of("", "drive x = h(t)\nforce h(t)'' on y").text);
    advance(run, 10);
    assert_near(get(run, "x"), sin(10), 1e-12);
    assert_near(get(run, "lambda(x)"), -sin(10), 1e-6);
    assert_near(get(run, "y"), sin(10) - 10, 1e-6);
    pfaff_integrator_free(run);
}

static void a_cam_goes_round(void **state)
{
    double x[73], y[73];
    for (int i = 0; i <= 72; i++) {
        x[i] = 5 * i;
        y[i] = sin(x[i] * DEG);
    }
    for (int closed = 0; closed < 2; closed++) {
        tabulate(x, y, 72 + closed);
        pfaff_integrator *run =
            run_of(model_of(closed ? ", periodic" : ", periodic 360", "drive x = h(-t/(1 deg))").text);
        advance(run, 20);
        assert_near(get(run, "x"), -sin(20), 1e-9);
        assert_near(get(run, "lambda(x)"), sin(20), 1e-6);
        pfaff_integrator_free(run);
    }
}

static pfaff_integrator *stepped(const char *rest, bool fixed)
{
    pfaff_integrator *run = run_of(model_of("", rest).text);
    if (fixed) {
        assert_ok(pfaff_integrator_set_method(run, PFAFF_METHOD_RK4));
        assert_ok(pfaff_integrator_set_step(run, 0.007));
    }
    return run;
}

static void leaving_the_range_ends_the_run_at_the_edge(void **state)
{
    static const char *const uses[] = {
        "force h(t) on x",
        "potential 0*y + 1e-9*h(x)\nstart x' = 1",
        "drive x = t\nconstraint track: y = h(x)",
        "drive x = t\nconstraint track: y >= h(x) - 5",
        "drive x = t\nconstraint grip: y' = 0, limit 2 + h(x)",
        "state z = 0\nrate z = h(2 - t)",
        "event never: h(t) = 3",
        "state z = 0\nevent once: t = 2.01, set z = h(t)",
        "force if(h(t) > 0, 1, 2) + sign(h(t)) on x",
        "constraint hook: x = 0, while h(t) > 2",
    };
    sample(cos, 2, 30);
    for (size_t i = 0; i < 2 * COUNT(uses); i++) {
        pfaff_integrator *run = stepped(uses[i / 2], i % 2);
        assert_int_equal(pfaff_integrator_advance(run, 3), PFAFF_E_NONFINITE);
        assert_contains(pfaff_integrator_message(run), "table 'h' (<text>:1:7) is used at ");
        assert_contains(pfaff_integrator_message(run), "outside its range from 0 to 2, at t = 2.0");
        assert_near(pfaff_integrator_time(run), 2, 0.011);
        pfaff_integrator_free(run);
    }
}

static void values_outside_the_range_name_the_table(void **state)
{
    static const char *const uses[] = {"param a = h(3)", "output a = h(x + 3)",
                                       "output a = if(h(x + 3) > 0, 1, 2)"};
    sample(cos, 2, 30);
    for (size_t i = 0; i < COUNT(uses); i++) {
        pfaff_integrator *run = stepped(uses[i], false);
        assert_int_equal(pfaff_integrator_get(run, "a", &(double){0}), PFAFF_E_NONFINITE);
        assert_contains(pfaff_integrator_message(run), "is used at 3, outside its range from 0 to 2");
        pfaff_integrator_free(run);
    }
}

static void a_use_that_is_guarded_is_no_use(void **state)
{
    const struct {
        const char *text;
        double speed;
    } uses[] = {
        {"force if(t < 2, h(t), 0) on x", sin(2)},
        {"force h(min(t, 2)) on x", sin(2) + cos(2)},
        {"force if(t > 0.5, h(t - 0.5), 0)*if(t < 1, 1, 0) on x\nevent end: t = 2.5, stop", sin(0.5)},
        {"force if(t < 2 and h(t) > 0, 1, 0) on x", PI / 2},
        {"force if(t > 2 or h(t) > 0, 1, 0) on x", PI / 2 + 1},
        {"start y' = 1\npotential -x*if(t < 2, if(h(t) > 0, h(t), 0), 0)", 1},
        {"start x' = 1\nconstraint wall: x <= 2, restitution 1\nforce h(x) on y", -1},
    };
    sample(cos, 2, 100);
    for (size_t i = 0; i < 2 * COUNT(uses); i++) {
        pfaff_integrator *run = stepped(uses[i / 2].text, i % 2);
        if (pfaff_integrator_advance(run, 3) < 0)
            fail_msg("%s: %s", uses[i / 2].text, pfaff_integrator_message(run));
        assert_near(get(run, "x'"), uses[i / 2].speed, 1e-8);
        pfaff_integrator_free(run);
    }
}

static void columns_are_chosen_and_gaps_passed_over(void **state)
{
    static const char *const choices[] = {", columns \"s\", \"z\"", ", columns 2, 4", ", columns \"s\", 4"};
    (void)remove(file.path);
    file = write_sheet("Survey of May\n\npeg;s (m);w;z (m)\nA;0;1;0,5\nB;1;1;\nC;2;1;1,5\n");
    for (size_t i = 0; i < COUNT(choices); i++) {
        pfaff_integrator *run = probe(choices[i]);
        assert_near(derivative(run, 1, 0), 1, 1e-15);
        pfaff_integrator_free(run);
    }
}

static void bad_tables_are_refused_with_their_line(void **state)
{
    static const char *const cases[][3] = {
        {"x,y\n0,1\n\n2,1\n1,1\n", "", ":5: the abscissa 1 comes after 2; sort"},
        {"x,y\n0,1\n1,1\n1,2\n", "", ":4: the abscissa 1 is repeated from line 3"},
        {"x,y\n0,1\n,1\n2,2\n", "", ":3: this row has a value, but column 1 is empty"},
        {"x,y\n0,1\n1,one\n2,2\n", "", ":3: 'one' in column 2 (y) is not a number"},
        {"x,y\n0,1\n", "", "at least two rows"},
        {"x\n0\n1\n", "", "has one column"},
        {"x,y\n", "", "<text>:1:12: '/tmp/"},
        {"0,0\n1,0\n1.001,1\n5,1\n", "", ":1: after this row a smooth curve swings"},
        {"x,y\n0,1\n1,2\n", ", column \"z\"", "no column named 'z'; it has 'x', 'y'"},
        {"x,y\n0,1\n1,2\n", ", columns 1, 2, column 2", "has its columns already"},
        {"x,y\n0,1\n1,1\n", ", periodic 6,28", "decimal comma"},
        {"x,y\n0,1\n1,2\n", ", column 3", "has the columns 1 to 2"},
        {"x,y\n0,1\n1,2\n", ", periodic", ":3: a periodic table ends with the value that it begins with"},
        {"x,y\n0,1\n1,2\n", ", periodic 0.5", "more than this period"},
        {"x,y\n0,1\n1,2\n", ", column \"y", "never closed"},
        {"x,y\n0,1\n1,2\n", "\nlet a = h(0, 6)", "the order of a derivative"},
    };
    pfaff_context *context;
    assert_ok(pfaff_context_create(&context));
    for (size_t i = 0; i < COUNT(cases); i++) {
        (void)remove(file.path);
        file = write_sheet(cases[i][0]);
        pfaff_system *system;
        assert_true(pfaff_system_parse(&system, model_of(cases[i][1], "").text, context) < 0);
        assert_contains(pfaff_context_message(context), cases[i][2]);
    }
    pfaff_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(polynomials_come_back_with_all_their_derivatives),
        ON_BOTH_ENGINES(noise_gives_four_continuous_derivatives_and_calm_ends),
        ON_BOTH_ENGINES(a_bead_on_a_table_moves_as_on_its_formula),
        ON_BOTH_ENGINES(a_long_drive_may_end_with_its_data),
        ON_BOTH_ENGINES(a_cam_goes_round),
        ON_BOTH_ENGINES(leaving_the_range_ends_the_run_at_the_edge),
        ON_BOTH_ENGINES(values_outside_the_range_name_the_table),
        ON_BOTH_ENGINES(a_use_that_is_guarded_is_no_use),
        cmocka_unit_test(columns_are_chosen_and_gaps_passed_over),
        cmocka_unit_test(bad_tables_are_refused_with_their_line),
    };
    return cmocka_run_group_tests(tests, NULL, remove_file);
}

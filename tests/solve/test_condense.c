/* Closed forms, against LAPACK at random states and parameters. */
#include "integrate/integrator.h"
#include "support.h"

static const struct {
    const char *text;
    size_t most_operations; /* with the sines and cosines; they take half as many again without a closed form */
} models[] = {
    {"param a = 1, b = 0.3, c = 0.02\ncoord x, y, p, q, r\nlet frame = rotz(p)*rotx(q)\ngravity [0, 0, -9.81]\n"
     "body coin: mass a, at [x, y, 0] + frame*[0, 0, b], inertia diag(c, 1.7*c, c), turned frame*roty(r)\n"
     "constraint rolling: [x', y'] = b*r'*[cos(p), sin(p)]\n",
     150},
    {"param a = 1, b = 0.3, c = 0.02\ncoord p, q, r\nguess q = 1\nlet R = rotz(p)*rotx(q)*rotz(r)\ngravity [0, "
     "0, -9.81]\n"
     "body top: mass a, at R*[0, 0, b], inertia diag(c, c, 1.5*c), turned R\ndissipation (a - 1)*r'^2\n",
     80},
    {"param a = 1, b = 0.3, c = 2\ncoord p, q, r\nguess q = 1, r = 1\ngravity [0, 0, -c]\n"
     "body bob: mass a, at r*[sin(q)*cos(p), sin(q)*sin(p), cos(q)]\npotential (r - b)^2 + b*max(0, r - 1)^2\n",
     90},
};

static pfaff_integrator *run_on(const char *text, pfaff_engine which)
{
    pfaff_integrator *run = run_of(text);
    assert_ok(pfaff_integrator_set_engine(run, which));
    assert_ok(pfaff_integrator_start(run));
    return run;
}

static void compare(pfaff_integrator *const runs[2], pfaff_quantity quantity, double within)
{
    double values[2][8] = {{0}};
    for (size_t k = 0; k < 2; k++)
        assert_ok(pfaff_integrator_get_all(runs[k], quantity, values[k], 8));
    for (size_t i = 0; i < 8; i++)
        assert_near(values[0][i], values[1][i], within * (1 + fabs(values[1][i])));
}

/* The parameters change after the code is made, so a term that only vanished at the start would show. */
static void closed_forms_are_short_and_right(void **state)
{
    static const char *const names[] = {"a", "b", "c", "p", "q", "r", "p'", "q'", "r'"};
    uint64_t seed = 3;
    if (pfaff__native_obstacle())
        skip();
    for (size_t i = 0; i < COUNT(models); i++) {
        pfaff_integrator *runs[] = {run_on(models[i].text, PFAFF_ENGINE_NATIVE),
                                    run_on(models[i].text, PFAFF_ENGINE_REFERENCE)};
        assert_in_range(runs[0]->variant->fast[FAST_MOTION].operations, 1, models[i].most_operations);
        for (int trial = 0; trial < 50; trial++) {
            for (size_t k = 0; k < COUNT(names); k++) {
                double value = uniform(&seed, k < 6 ? 0.2 : -3, k < 6 ? 1.4 : 3);
                set(runs[0], names[k], value);
                set(runs[1], names[k], value);
            }
            compare(runs, PFAFF_ACCELERATIONS, 1e-12);
            compare(runs, PFAFF_MULTIPLIERS, 1e-12);
        }
        assert_near(pfaff_integrator_statistic(runs[0], PFAFF_STAT_PIVOTED), 0, 0);
        pfaff_integrator_free(runs[0]);
        pfaff_integrator_free(runs[1]);
    }
}

/* With sin^2 written as 1 - cos^2, nothing would be left of p'' = -2 p' q' cot q - 2 p' r'/r. */
static void digits_are_kept_near_a_pole(void **state)
{
    pfaff_integrator *run = run_on(models[2].text, PFAFF_ENGINE_NATIVE);
    set(run, "q", 1e-9);
    set(run, "q'", 1e-9);
    set(run, "p'", 3);
    assert_near(get(run, "p''"), -6, 1e-14);
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closed_forms_are_short_and_right),
        cmocka_unit_test(digits_are_kept_near_a_pole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

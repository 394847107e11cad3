/* Rows that depend on each other. */
#include "support.h"

static const char supports[] =
    "coord z, a\nlagrangian 1.5*z'^2 + a'^2/2 - 30*z + 6*a\n"
    "constraint left: z = a\nconstraint middle: %s*z = 0\nconstraint right: z = -a\n";

/* With rows (1, -1), (s, 0) and (1, 1), the least of l^2 + m^2 + r^2 has l + r = 60/(2 + s^2). */
static void a_row_of_any_size_takes_its_share_as_written(void **state)
{
    static const char *const sizes[] = {"1", "3", "1e-12", "1e9", "1e13"};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        model_text model = {0};
        append(&model, supports, sizes[i]);
        pfaff_integrator *run = run_of(model.text);
        advance(run, 1);
        double s = strtod(sizes[i], NULL), outer = 30 / (2 + s * s);
        assert_near(get(run, "lambda(left)"), outer + 3, 1e-11);
        assert_near(get(run, "lambda(right)"), outer - 3, 1e-11);
        assert_near(get(run, "lambda(middle)"), s * outer, 1e-11 * fmin(1, 1 / s));
        pfaff_integrator_free(run);
    }
}

static void a_tiny_row_is_still_a_row(void **state)
{
    pfaff_integrator *run = run_of("coord x, y\nlagrangian (x'^2 + y'^2)/2 - x - 2*y\n"
                                   "constraint big: 1e8*x = 0\nconstraint tiny: 1e-14*(y + x) = 0\n");
    advance(run, 1);
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_RANK) == 2);
    assert_near(get(run, "lambda(tiny)"), 2e14, 1);
    pfaff_integrator_free(run);
}

static void the_multipliers_that_are_not_unique_come_in_groups(void **state)
{
    pfaff_integrator *run =
        run_of("coord x, y, z, w\nlagrangian (x'^2 + y'^2 + z'^2 + w'^2)/2 - x - y - z - w\n"
               "constraint a: x = 0\nconstraint b: y = 0\nconstraint c: z + x = 0\n"
               "constraint d: 2*y = 0\nconstraint e: w + x = 0\nconstraint f: w' = z'\n");
    size_t groups[6];
    assert_int_equal(pfaff_integrator_get_redundancy(run, groups, 5), PFAFF_E_ARGUMENT);
    assert_ok(pfaff_integrator_get_redundancy(run, groups, 6));
    assert_memory_equal(groups, ((size_t[]){0, 1, 2, 1, 2, 2}), sizeof groups);
    pfaff_integrator_free(run);
}

static void rows_that_contradict_each_other_are_named(void **state)
{
    static const char *const rights[] = {"1e-3", "t^3", "if(t < 1, 0, (t - 1)^3)"};
    for (size_t i = 0; i < COUNT(rights); i++) {
        model_text model = {0};
        append(&model,
               "coord x, y, z\nlagrangian (x'^2 + y'^2 + z'^2)/2\nconstraint innocent: z = 0\n"
               "constraint one: x = y\nconstraint other: 2*(x - y) = %s\n",
               rights[i]);
        pfaff_integrator *run = run_of(model.text);
        assert_int_equal(pfaff_integrator_advance(run, 2), PFAFF_E_ASSEMBLY);
        assert_contains(pfaff_integrator_message(run), "contradict");
        assert_contains(pfaff_integrator_message(run), "'one'");
        assert_contains(pfaff_integrator_message(run), "'other'");
        assert_null(strstr(pfaff_integrator_message(run), "innocent"));
        assert_near(pfaff_integrator_time(run), i == 2, 1e-3);
        pfaff_integrator_free(run);
    }
}

/* A circle as two rows, each of which vanishes twice on the way round. */
static void the_spare_row_changes_as_the_mechanism_moves(void **state)
{
    pfaff_integrator *run =
        run_of("coord x, y\nstart x = 1, y' = 3\nlagrangian x'^2 + y'^2\nlet gap = (x^2 + y^2 - 1)/2\n"
               "constraint a: x*gap = 0\nconstraint b: y*gap = 0\n");
    for (int k = 1; k <= 50; k++) {
        double t = 0.1 * k;
        advance(run, t);
        assert_near(get(run, "x"), cos(3 * t), 1e-9);
        assert_near(get(run, "lambda(a)"), -18 * cos(3 * t), 1e-7);
        assert_near(get(run, "lambda(b)"), -18 * sin(3 * t), 1e-7);
    }
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_PASSAGES) == 0);
    if (pfaff_integrator_engine(run) == PFAFF_ENGINE_NATIVE)
        assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_PIVOTED) < 20);
    pfaff_integrator_free(run);
}

/* González, Dopico, Lugrís and Cuadrado (2006). Near its start the rows are far coarser than the angles. */
static void bricard_s_linkage(void **state)
{
    pfaff_integrator *run = run_of_example("bricard");
    assert_ok(pfaff_integrator_set_step(run, 1e-6));
    advance(run, 2e-4);
    assert_ok(pfaff_integrator_set_step(run, 0));
    advance(run, 9);
    assert_near(get(run, "point.x"), 0.303294, 1e-6);
    assert_near(get(run, "point.y"), -0.890998, 1e-6);
    assert_near(get(run, "point.z"), -0.454006, 1e-6);
    assert_near(get(run, "energy"), -29.43, 1e-9);
    pfaff_integrator_free(run);
}

/* Coordinates out of the plane are all noise, and pass it on to each other. */
static void a_plane_linkage_built_in_space_takes_the_steps_of_the_plane_one(void **state)
{
    static const char linkage[] =
        "coord a, b, c%s\nstart a = 1, a' = 9\nguess b = 0.4, c = 1.3\ngravity [0, -9.81, -1]\n"
        "let B = rotz(a)*[0.1, 0, 0], R = rotz(b)*roty(tilt)*rotx(twist), C = B + R*[0.35, 0, 0] + [0, 0, z]\n"
        "let D = [0.35, 0, 0], E = D + rotz(c)*[0.25, 0, 0], axis = R*[0, 0, 1]\n"
        "body crank: mass 1, at B/2, inertia 0.01, turned rotz(a)\n"
        "body coupler: mass 1, at (B + C)/2, inertia diag(0.001, 0.01, 0.01), turned R\n"
        "body rocker: mass 1, at (D + E)/2, inertia 0.005, turned rotz(c)\nconstraint loop: [C.x, C.y] = [E.x, "
        "E.y]\n%s";
    pfaff_integrator *runs[2];
    for (int k = 0; k < 2; k++) {
        model_text model = {0};
        append(&model, linkage, k ? ", tilt, twist, z" : "\nconst tilt = 0, twist = 0, z = 0",
               k ? "constraint flat: [z + tilt*cos(a), tilt, twist + z*sin(a), C.z, axis.x, axis.y] = 0\n"
                 : "");
        advance(runs[k] = run_of(model.text), 3);
    }
    assert_near(get(runs[1], "a"), get(runs[0], "a"), 1e-8);
    assert_true(pfaff_integrator_statistic(runs[1], PFAFF_STAT_STEPS) <
                1.3 * pfaff_integrator_statistic(runs[0], PFAFF_STAT_STEPS));
    pfaff_integrator_free(runs[0]);
    pfaff_integrator_free(runs[1]);
}

/* Each spare row is a seeded sum of the others, so the plain model gives the motion and the total reaction. */
static void spare_rows_change_neither_motion_nor_reaction(void **state)
{
    static const char chain[] =
        "coord x[1..3], y[1..3]\nlet p[0] = [0, 0]\ngravity [0, -9.81]\nfor i in 1..3\n"
        "start x[i] = i*0.6, y[i] = -i*0.8\nlet p[i] = [x[i], y[i]], f[i] = norm(p[i] - p[i-1]) - 1\n"
        "body b[i]: mass i, at p[i]\nconstraint rod[i]: f[i] = 0\nend\n";
    pfaff_integrator *plain = run_of(chain);
    advance(plain, 1);
    for (uint64_t seed = 1, k = 0; k < 12; k++) {
        model_text model = {0};
        double weights[4][3], found[7], size = 0;
        size_t spares = 1 + pick(&seed, 4);
        append(&model, "%s", chain);
        for (size_t j = 0; j < spares; j++) {
            for (int i = 0; i < 3; i++)
                weights[j][i] = round(uniform(&seed, -8, 8)) / 4 + (i == 0) * 0.1;
            append(&model, "constraint s%zu: %g*f[1] + %g*f[2] + %g*f[3] = 0\n", j, weights[j][0],
                   weights[j][1], weights[j][2]);
        }
        pfaff_integrator *run = run_of(model.text);
        advance(run, 1);
        assert_near(get(run, "x[3]"), get(plain, "x[3]"), 1e-9);
        assert_near(get(run, "reaction(y[1])"), get(plain, "reaction(y[1])"), 1e-7);
        assert_ok(pfaff_integrator_get_all(run, PFAFF_MULTIPLIERS, found, COUNT(found)));
        for (size_t j = 0; j < spares; j++) { /* the least ones are square to each self-stress */
            size += fabs(found[3 + j]);
            assert_near(found[3 + j],
                        weights[j][0] * found[0] + weights[j][1] * found[1] + weights[j][2] * found[2], 1e-9);
        }
        assert_true(size > 0.01);
        pfaff_integrator_free(run);
    }
    pfaff_integrator_free(plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(a_row_of_any_size_takes_its_share_as_written),
        ON_BOTH_ENGINES(a_tiny_row_is_still_a_row),
        ON_BOTH_ENGINES(the_multipliers_that_are_not_unique_come_in_groups),
        ON_BOTH_ENGINES(rows_that_contradict_each_other_are_named),
        ON_BOTH_ENGINES(the_spare_row_changes_as_the_mechanism_moves),
        ON_BOTH_ENGINES(bricard_s_linkage),
        ON_BOTH_ENGINES(a_plane_linkage_built_in_space_takes_the_steps_of_the_plane_one),
        ON_BOTH_ENGINES(spare_rows_change_neither_motion_nor_reaction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Steered paths: lengths in closed form, and each example driven again by equations of the test's own. */
#include "explore.h"

enum { MOST = 6 };

typedef struct {
    const char *names[MOST];
    double values[MOST];
} target;

static size_t count_of(const target *to)
{
    size_t count = 0;
    while (count < MOST && to->names[count])
        count++;
    return count;
}

static pfaff_path *steer(pfaff_integrator *run, const target *to, double every)
{
    pfaff_geometry *geometry = geometry_of(run);
    pfaff_path *path;
    assert_done(geometry, pfaff_geometry_steer(&path, geometry, to->names, to->values, count_of(to), every));
    pfaff_geometry_free(geometry);
    for (size_t i = 0; i < count_of(to); i++) {
        assert_near(path_end(path, to->names[i]), to->values[i], 1e-7 * (1 + fabs(to->values[i])));
        assert_true(fabs(path_end(path, to->names[i]) - to->values[i]) <= pfaff_path_miss(path));
    }
    assert_contains(pfaff_path_description(path), "optimal path");
    return path;
}

static double length_to(pfaff_integrator *run, target to)
{
    pfaff_path *path = steer(run, &to, 0);
    double length = pfaff_path_length(path);
    pfaff_path_free(path);
    return length;
}

/* Dido's problem: an arc, which encloses z with its chord. Arcs of over a full turn are stationary too. */
static void heisenberg_paths_are_the_shortest_arcs(void **state)
{
    assert_near(length_to(run_of_example("heisenberg"), (target){{"x", "y", "z"}, {0, 0, 1}}), 2 * sqrt(PI),
                1e-9);
    uint64_t seed = 3;
    for (int trial = 0; trial < 6; trial++) {
        double r = pow(10, uniform(&seed, -3, 3)), turn = uniform(&seed, -6.2, 6.2), way = uniform(&seed, 0, 7);
        double chord = 2 * r * sin(fabs(turn) / 2), area = r * r * (turn - sin(turn)) / 2;
        target to = {{"x", "y", "z"}, {chord * cos(way), chord * sin(way), area}};
        assert_near(length_to(run_of_example("heisenberg"), to) / (r * fabs(turn)), 1, 1e-8);
    }
}

static void geodesics_have_their_closed_forms(void **state)
{
    /* Martinet's abnormal line, which solves no Hamilton's equations with a multiplier of the length. */
    const char *martinet = "coord x, y, z\nkinetic (x'^2 + y'^2)/2\nconstraint c: z' = y^2*x'";
    assert_near(length_to(run_of(martinet), (target){{"x", "y", "z"}, {1, 0, 0}}), 1, 1e-9);
    assert_near(length_to(run_of_example("pendulum"), (target){{"x", "y"}, {0, 1.2}}), sqrt(0.5) * 0.8 * PI,
                1e-8);
    assert_near(length_to(run_of_example("trailer"), (target){{"x", "y", "φ", "ψ"}, {5, 0, 0, 0}}),
                5 * sqrt(15), 1e-8);
    /* With its end free to lie anywhere over z, the path is a half circle. */
    assert_near(length_to(run_of_example("heisenberg"), (target){{"z"}, {1}}), sqrt(2 * PI), 1e-8);
    const char *plane = "coord x, y\nkinetic (x'^2 + y'^2)/2\noutput reach = 3*x + 4*y";
    assert_near(length_to(run_of(plane), (target){{"reach"}, {10}}), 2, 1e-9);
}

static void a_path_goes_round_an_obstacle_the_shorter_way(void **state)
{
    pfaff_path *path = steer(run_of("coord x, y\nstart x = -2, y = 0.1\nkinetic (x'^2 + y'^2)/2\n"
                                    "constraint rock: x^2 + y^2 >= 1"),
                             &(target){{"x", "y"}, {2, 0}}, 0.002);
    double r = hypot(2, 0.1), arc = PI - atan(0.05) - acos(1 / r) - acos(0.5);
    assert_near(pfaff_path_length(path), sqrt(r * r - 1) + arc + sqrt(3), 1e-6);
    for (size_t row = 0; row < pfaff_path_rows(path); row++)
        assert_true(hypot(path_cell(path, row, "x"), path_cell(path, row, "y")) > 1 - 1e-8);
    pfaff_path_free(path);
}

/* Takes two controls from the planned coordinates and velocities, and gives the rates at q and the speed. */
typedef double kinematics(const double *plan, const double *v, const double *q, double *rate);

static double heisenberg(const double *plan, const double *v, const double *q, double *rate)
{
    memcpy(rate, (double[]){v[0], v[1], (q[0] * v[1] - q[1] * v[0]) / 2}, 3 * sizeof *rate);
    return hypot(v[0], v[1]);
}

static double coin(const double *plan, const double *v, const double *q, double *rate)
{
    double r = 0.3;
    memcpy(rate, (double[]){r * v[3] * cos(q[2]), r * v[3] * sin(q[2]), v[2], v[3]}, 4 * sizeof *rate);
    return r * hypot(sqrt(1.5) * v[3], v[2] / 2);
}

static double ball(const double *plan, const double *v, const double *q, double *rate)
{
    const double a = -v[1] / 2, b = v[0] / 2, *e = q + 2;
    memcpy(rate,
           (double[]){v[0], v[1], -a * e[1] - b * e[2], a * e[0] + b * e[3], b * e[0] - a * e[3],
                      a * e[2] - b * e[1]},
           6 * sizeof *rate);
    return sqrt(1.4) * hypot(v[0], v[1]);
}

static double trailer(const double *plan, const double *v, const double *q, double *rate)
{
    double u = v[0] * cos(plan[2]) + v[1] * sin(plan[2]), bend = q[2] - q[3];
    memcpy(rate, (double[]){u * cos(q[2]), u * sin(q[2]), v[2], u * sin(bend)}, 4 * sizeof *rate);
    return sqrt(u * u * (10 + 5 * pow(cos(bend), 2) + 0.5 * pow(sin(bend), 2)) + v[2] * v[2]);
}

static double car(const double *plan, const double *v, const double *q, double *rate)
{
    double u = v[0] * cos(plan[2]) + v[1] * sin(plan[2]);
    assert_true(fabs(plan[3]) < 35 * DEG + 1e-9);
    memcpy(rate, (double[]){u * cos(q[2]), u * sin(q[2]), u * tan(plan[3]) / 2.5, v[3]}, 4 * sizeof *rate);
    return hypot(u, sqrt(0.5) * v[3]);
}

static double spacecraft(const double *plan, const double *v, const double *q, double *rate)
{
    double p = -v[3] * 0.5 / 10.5, r = -v[4] * 0.5 / 12.5, yaw = r * sin(q[0]) / cos(q[1]);
    memcpy(rate, (double[]){p + yaw * sin(q[1]), r * cos(q[0]), yaw, v[3], v[4]}, 5 * sizeof *rate);
    return sqrt(10 * p * p + 12 * r * r + 0.5 * pow(p + v[3], 2) + 0.5 * pow(r + v[4], 2));
}

/* One classical Runge-Kutta step over three rows. The length comes after the n coordinates. */
static void drive(kinematics *law, size_t n, const double *rows, size_t columns, double *q)
{
    static const double share[] = {0, 0.5, 0.5, 1}, weight[] = {1, 2, 2, 1};
    double h = rows[2 * columns] - rows[0], rate[MOST + 1] = {0}, at[MOST + 1], sum[MOST + 1] = {0};
    for (size_t k = 0; k < 4; k++) {
        const double *plan = rows + (size_t)(2 * share[k]) * columns + 1;
        for (size_t j = 0; j <= n; j++)
            at[j] = q[j] + share[k] * h * rate[j];
        rate[n] = law(plan, plan + n, at, rate);
        for (size_t j = 0; j <= n; j++)
            sum[j] += weight[k] * rate[j];
    }
    for (size_t j = 0; j <= n; j++)
        q[j] += h / 6 * sum[j];
}

static void the_controls_of_each_example_lead_to_its_target(void **state)
{
    const struct {
        const char *name;
        kinematics *law;
        size_t n;
        target to;
    } examples[] = {
        {"heisenberg", heisenberg, 3, {{"x", "y", "z"}, {1, 2, -3}}},
        {"upright_disk", coin, 4, {{"x", "y", "φ", "θ"}, {0, 0, 0, PI}}},
        {"ball", ball, 6, {{"x", "y", "e[0]", "e[1]", "e[2]", "e[3]"}, {0, 0, sqrt(0.5), 0, 0, sqrt(0.5)}}},
        {"trailer", trailer, 4, {{"x", "y", "φ", "ψ"}, {0, 1, 0, 0}}},
        {"parking_car", car, 4, {{"x", "y", "θ", "δ"}, {-6, -2.5, 0, 0}}},
        {"spacecraft", spacecraft, 5, {{"roll", "pitch", "yaw"}, {0, 0, 30 * DEG}}},
    };
    enum { INTERVALS = 8000 };
    for (size_t i = 0; i < COUNT(examples); i++) {
        const target *to = &examples[i].to;
        double length = length_to(run_of_example(examples[i].name), *to), q[MOST + 1] = {0};
        pfaff_path *path = steer(run_of_example(examples[i].name), to, length / INTERVALS);
        size_t columns = pfaff_path_columns(path), n = examples[i].n;
        double *rows = calloc((INTERVALS + 1) * columns, sizeof *rows);
        assert_string_equal(pfaff_path_warnings(path), "");
        assert_int_equal(pfaff_path_rows(path), INTERVALS + 1);
        assert_ok(pfaff_path_get(path, 0, INTERVALS + 1, rows, (INTERVALS + 1) * columns));
        memcpy(q, rows + 1, n * sizeof *q);
        for (size_t row = 0; row < INTERVALS; row += 2)
            drive(examples[i].law, n, rows + row * columns, columns, q);
        for (size_t j = 0; j < count_of(to); j++)
            assert_near(q[j], to->values[j], 1e-6);
        assert_near(q[n], length, 1e-6);
        free(rows);
        pfaff_path_free(path);
    }
}

/* A car whose steering has no inertia would take the path of Reeds and Shepp. */
static void light_steering_comes_near_to_the_exact_parking_path(void **state)
{
    double segments[2 * PFAFF_PARKING_SEGMENTS], exact, to[] = {-6, -2.5, 0};
    assert_ok(pfaff_parking_find((double[]){0, 0, 0}, to, 2.5 / tan(35 * DEG), PFAFF_GEARS_BOTH, segments,
                                 &exact, NULL));
    pfaff_integrator *run = run_of_example("parking_car");
    set(run, "steering", 0.001);
    double length = length_to(run, (target){{"x", "y", "θ"}, {to[0], to[1], to[2]}});
    assert_true(length > exact && length < exact + sqrt(0.001) * 5 * 35 * DEG);
}

static void what_cannot_be_steered_is_named(void **state)
{
#define PLANE "coord x, y\nstart x = -1\nkinetic x'^2 + y'^2\n"
    static const struct {
        const char *model, *name;
        pfaff_status status;
        const char *words;
    } cases[] = {
        {PLANE "constraint c: x' = 2*y'", "x", PFAFF_E_SEARCH, "cannot be reached"},
        {PLANE "constraint c: x^2 + y^2 = 1", "x", PFAFF_E_SEARCH, "breaks constraint 'c'"},
        {PLANE "constraint c: x <= 0", "x", PFAFF_E_SEARCH, "breaks constraint 'c'"},
        {PLANE "constraint wall: x^2 >= 0.25", "x", PFAFF_E_SEARCH, "may bar the way"},
        {PLANE "constraint ratchet: x' <= 0", "x", PFAFF_E_SEARCH, "may bar the way"},
        {PLANE "constraint c: x' = t*y'", "x", PFAFF_E_MODEL, "constraint 'c'"},
        {PLANE "start x' = 1\nconstraint c: x'^2 + y'^2 = 1", "x", PFAFF_E_MODEL, "constraint 'c'"},
        {PLANE, "z", PFAFF_E_ARGUMENT, "no coordinate or output 'z'"},
        {PLANE, "y", PFAFF_E_ARGUMENT, "two targets"},
        {"coord x, y\nconstraint c: y' = 0", "x", PFAFF_E_MODEL, "no kinetic energy"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        pfaff_geometry *geometry = geometry_of(run_of(cases[i].model));
        pfaff_path *path;
        assert_int_equal(
            pfaff_geometry_steer(&path, geometry, (const char *[]){cases[i].name, "y"}, (double[]){2, 0}, 2, 0),
            cases[i].status);
        assert_null(path);
        assert_contains(pfaff_geometry_message(geometry), cases[i].words);
        pfaff_geometry_free(geometry);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(heisenberg_paths_are_the_shortest_arcs),
        cmocka_unit_test(geodesics_have_their_closed_forms),
        cmocka_unit_test(a_path_goes_round_an_obstacle_the_shorter_way),
        cmocka_unit_test(the_controls_of_each_example_lead_to_its_target),
        cmocka_unit_test(light_steering_comes_near_to_the_exact_parking_path),
        cmocka_unit_test(what_cannot_be_steered_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

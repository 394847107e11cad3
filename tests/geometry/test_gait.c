/* Connections, their curvature, and the phase of a gait. */
#include "explore.h"

static pfaff_path *gait_of(pfaff_integrator *run)
{
    pfaff_geometry *geometry = geometry_of(run);
    pfaff_path *path;
    assert_done(geometry, pfaff_geometry_gait(&path, geometry, NAN, 0));
    pfaff_geometry_free(geometry);
    return path;
}

static double phase_of(pfaff_integrator *run, const char *name)
{
    pfaff_path *path = gait_of(run);
    double phase = path_end(path, name) - path_cell(path, 0, name);
    pfaff_path_free(path);
    return phase;
}

/* Two bodies on one axle, of which the second has a mass on a rail: its inertia is 1 + r^2. */
#define BEANIE "coord θ, ψ, r\nkinetic 3*θ'^2/2 + (1 + r^2)*(θ' + ψ')^2/2 + r'^2/2\n"

static void a_connection_and_its_curvature_have_their_closed_forms(void **state)
{
    pfaff_geometry *geometry = geometry_of(run_of(BEANIE "drive ψ = sin(t), r = 1"));
    assert_true(trait(geometry, PFAFF_TRAIT_CONNECTION) == PFAFF_CONNECTION_MOMENTUM);
    assert_true(trait(geometry, PFAFF_TRAIT_SHAPES) == 2);
    assert_string_equal(pfaff_geometry_name(geometry, PFAFF_GEOMETRY_SHAPES, 1), "r");
    double shapes[][2] = {{0, 0}, {2, 0.5}, {-1, 3}}, connection[3][3][2], curvature[3][3];
    assert_done(geometry, pfaff_geometry_get_connection(geometry, *shapes, 3, **connection, *curvature));
    for (size_t i = 0; i < 3; i++) {
        double r = shapes[i][1], whole = 4 + r * r;
        assert_near(connection[i][0][0], -(1 + r * r) / whole, 1e-15);
        assert_near(connection[i][0][1], 0, 1e-15);
        assert_near(connection[i][1][0], 1, 1e-15);
        assert_near(curvature[i][0], 6 * r / (whole * whole), 1e-15);
    }
    pfaff_geometry_free(geometry);
}

static void the_phase_does_not_depend_on_the_pace(void **state)
{
    /* Round the rectangle of ψ from 0 to 1 and r from 0 to 2, which gives 5/8 - 1/4. */
    const char *paces[] = {"t", "4*(t/4)^3", "2 - 2*cos(pi*t/4)"};
    for (size_t i = 0; i < COUNT(paces); i++) {
        model_text model = {""};
        append(&model,
               BEANIE "let s = %s, ramp(u) = min(max(u, 0), 1)\n"
                      "drive ψ = ramp(s) - ramp(s - 2), r = 2*(ramp(s - 1) - ramp(s - 3))\nuntil 4",
               paces[i]);
        assert_near(phase_of(run_of(model.text), "θ"), 0.375, 1e-9);
    }
    const char *examples[][2] = {{"astronaut", "θ"}, {"snake", "x"}, {"purcell", "x"}, {"cat", "roll"}};
    for (size_t i = 0; i < COUNT(examples); i++) {
        pfaff_integrator *slow = run_of_example(examples[i][0]), *quick = run_of_example(examples[i][0]);
        set(slow, "period", 3000);
        set(quick, "period", 0.002);
        double phase = phase_of(slow, examples[i][1]);
        assert_true(fabs(phase) > 0.01);
        assert_near(phase_of(quick, examples[i][1]), phase, 1e-10);
    }
}

/* The astronaut's joints go round a circle of radius 0.8 about (0, 0.8), and turns in a plane commute. */
static void an_abelian_phase_is_the_integral_of_the_curvature(void **state)
{
    enum { RINGS = 100, SPOKES = 16 };
    pfaff_geometry *geometry = geometry_of(run_of_example("astronaut"));
    double integral = 0, radius = 0.8;
    for (int ring = 1; ring <= RINGS; ring++) {
        double r = radius * ring / RINGS, simpson = ring == RINGS ? 1 : 2 + 2 * (ring % 2);
        double shapes[SPOKES][2], curvature[SPOKES][5];
        for (int k = 0; k < SPOKES; k++) {
            shapes[k][0] = r * cos(2 * PI * k / SPOKES);
            shapes[k][1] = r * sin(2 * PI * k / SPOKES) + radius;
        }
        assert_done(geometry, pfaff_geometry_get_connection(geometry, *shapes, SPOKES, NULL, *curvature));
        for (int k = 0; k < SPOKES; k++)
            integral += curvature[k][2] * r * (2 * PI / SPOKES) * simpson * radius / RINGS / 3;
    }
    pfaff_geometry_free(geometry);
    assert_near(phase_of(run_of_example("astronaut"), "θ"), integral, 1e-9);
}

static void the_connection_moves_as_the_simulation_does(void **state)
{
    static const struct {
        const char *name, *followers[3];
        pfaff_connection_kind kind;
    } examples[] = {{"astronaut", {"x", "y", "θ"}, PFAFF_CONNECTION_MOMENTUM},
                    {"cat", {"roll", "pitch", "yaw"}, PFAFF_CONNECTION_MOMENTUM},
                    {"snake", {"x", "y", "θ"}, PFAFF_CONNECTION_CONSTRAINTS},
                    {"purcell", {"x", "y", "θ"}, PFAFF_CONNECTION_DRAG},
                    {"scallop", {"x", "y", "θ"}, PFAFF_CONNECTION_DRAG}};
    for (size_t i = 0; i < COUNT(examples); i++) {
        pfaff_geometry *geometry = geometry_of(run_of_example(examples[i].name));
        assert_true(trait(geometry, PFAFF_TRAIT_CONNECTION) == examples[i].kind);
        pfaff_geometry_free(geometry);
        pfaff_integrator *run = run_of_example(examples[i].name);
        pfaff_path *path = gait_of(run_of_example(examples[i].name));
        assert_near(pfaff_path_miss(path), 0, 1e-10);
        assert_string_equal(pfaff_path_warnings(path), "");
        for (size_t row = 0; row < pfaff_path_rows(path); row += 50) {
            advance(run, path_cell(path, row, "t"));
            for (size_t j = 0; j < 3; j++)
                assert_near(path_cell(path, row, examples[i].followers[j]), get(run, examples[i].followers[j]),
                            1e-9);
        }
        pfaff_path_free(path);
        pfaff_integrator_free(run);
    }
    assert_near(phase_of(run_of_example("scallop"), "x"), 0, 1e-10);
}

/* For a small bend ε, each half sweeps a cone. Its angular momentum along the spine is ε² (across - along/2)
 * for each radian of the cone, and the roll of the whole must cancel that. */
static void a_cat_that_bends_a_little_turns_by_the_area(void **state)
{
    pfaff_integrator *run = run_of_example("cat");
    double bend = 1e-3, along = 0.004, across = 0.012;
    set(run, "bend", bend);
    assert_near(phase_of(run, "roll") / (PI * bend * bend), -(2 * across - along) / along, 1e-4);
}

/* It begins and ends stretched out, where no joint carries a load. */
static void bodies_on_pins_conserve_their_momentum(void **state)
{
    const char *model = "body a: mass 2, free at [0, 0], inertia 0.1, turned 0\n"
                        "body b: mass 1, free at [0.5, 0], inertia 0.1, turned 0\n"
                        "body c: mass 1, free at [1.5, 0], inertia 0.1, turned 0\n"
                        "pin A: a, b, at [0.2, 0]\npin B: b, c, at [1, 0]\n"
                        "drive A.angle = 1 - cos(t), B.angle = sin(t)^3\nuntil 2*pi";
    pfaff_integrator *run = run_of(model);
    advance(run, 2 * PI);
    assert_true(fabs(get(run, "a.angle")) > 0.01);
    assert_near(phase_of(run_of(model), "a.angle"), get(run, "a.angle"), 1e-9);
    pfaff_integrator_free(run);
}

static void what_has_no_connection_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {"coord x\nkinetic x'^2\nuntil 1", "no shapes"},
        {"coord a, b\nkinetic a'^2 + b'^2\nconstraint c: a = b\ndrive a = t, b = t\nuntil 1",
         "cannot all be chosen"},
        /* A snakeboard gathers speed. */
        {"coord x, y, θ, ψ, φ\nkinetic x'^2 + y'^2 + 0.2*θ'^2 + 0.1*(θ' + ψ')^2 + 0.02*φ'^2\n"
         "constraint f: dot(([x, y] + rot(θ)*[0.5, 0])', rot(θ + φ)*[0, 1]) = 0\n"
         "constraint b: dot(([x, y] - rot(θ)*[0.5, 0])', rot(θ - φ)*[0, 1]) = 0\n"
         "drive ψ = 0.7*sin(t), φ = 0.3 + 0.2*sin(t)\nuntil 2*pi",
         "is not conserved"},

    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        pfaff_geometry *geometry = geometry_of(run_of(cases[i][0]));
        pfaff_path *path;
        assert_int_equal(pfaff_geometry_gait(&path, geometry, NAN, 0), PFAFF_E_MODEL);
        assert_null(path);
        assert_contains(pfaff_geometry_message(geometry), cases[i][1]);
        pfaff_geometry_free(geometry);
    }
}

static void what_the_connection_leaves_out_is_told(void **state)
{
    static const char *const cases[][2] = {
        {BEANIE "potential θ^2\ndrive ψ = 1 - cos(t), r = 1\nuntil 2*pi", "forces move 'θ'"},
        {BEANIE "start θ' = 1\ndrive ψ = 1 - cos(t), r = 1\nuntil 2*pi", "starts with momentum"},
        {BEANIE "dissipation θ'^2\ndrive ψ = 1 - cos(t), r = 1\nuntil 2*pi", "inertia is left out"},
        {BEANIE "drive ψ = 1 - cos(t), r = 1\nuntil pi", "it changes ψ by 2"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        pfaff_path *path = gait_of(run_of(cases[i][0]));
        assert_contains(pfaff_path_warnings(path), cases[i][1]);
        pfaff_path_free(path);
    }
}

static void a_singular_shape_has_no_numbers(void **state)
{
    pfaff_geometry *geometry = geometry_of(run_of_example("snake"));
    double shapes[] = {0.5, -0.5, 0.5, 0.5}, connection[2][10];
    assert_done(geometry, pfaff_geometry_get_connection(geometry, shapes, 2, *connection, NULL));
    assert_true(isnan(connection[0][0]) && isfinite(connection[1][0]));
    pfaff_geometry_free(geometry);

    pfaff_integrator *run = run_of_example("snake");
    set(run, "bend", 0.1);
    geometry = geometry_of(run);
    pfaff_path *path;
    assert_int_equal(pfaff_geometry_gait(&path, geometry, NAN, 0), PFAFF_E_SINGULAR);
    assert_contains(pfaff_geometry_message(geometry), "singular shape");
    pfaff_path_free(path);
    pfaff_geometry_free(geometry);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(a_connection_and_its_curvature_have_their_closed_forms),
        cmocka_unit_test(the_phase_does_not_depend_on_the_pace),
        cmocka_unit_test(an_abelian_phase_is_the_integral_of_the_curvature),
        cmocka_unit_test(the_connection_moves_as_the_simulation_does),
        cmocka_unit_test(a_cat_that_bends_a_little_turns_by_the_area),
        cmocka_unit_test(bodies_on_pins_conserve_their_momentum),
        cmocka_unit_test(what_has_no_connection_is_refused),
        cmocka_unit_test(what_the_connection_leaves_out_is_told),
        cmocka_unit_test(a_singular_shape_has_no_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

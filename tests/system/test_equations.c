/* What the energies and constraints mean, against closed forms. */
#include "support.h"

static void a_lagrangian_need_not_be_quadratic(void **state)
{
    pfaff_integrator *run = run_of("coord x\nlagrangian -sqrt(1 - x'^2) + x");
    advance(run, 3);
    assert_near(get(run, "x"), sqrt(10) - 1, 1e-10); /* hyperbolic motion */
    assert_near(get(run, "energy"), 1, 1e-10);
    pfaff_integrator_free(run);
}

static void a_charge_circles_in_a_magnetic_field(void **state)
{
    pfaff_integrator *run = run_of("coord x, y\nstart x' = 1\nlagrangian (x'^2 + y'^2)/2 + x*y' - y*x'");
    advance(run, 1);
    assert_near(get(run, "x"), sin(2) / 2, 1e-11);
    assert_near(get(run, "y"), (cos(2) - 1) / 2, 1e-11);
    pfaff_integrator_free(run);
}

static void damping_and_forces_drive_an_oscillator(void **state)
{
    /* x'' + 2 x' + 5 x = 10 cos t has the solution 2 cos t + sin t. Half of the force works on a velocity. */
    pfaff_integrator *run =
        run_of("coord x\nstart x = 2, x' = 1\nlagrangian x'^2/2 - 5/2*x^2\ndissipation x'^2\n"
               "force [5*cos(t), 7] on [x, 1]\nforce cos(t) on 5*x'");
    advance(run, 4);
    assert_near(get(run, "x"), 2 * cos(4) + sin(4), 1e-11);
    pfaff_integrator_free(run);
}

static void a_velocity_constraint_is_not_put_into_the_lagrangian(void **state)
{
    /* The nonholonomic particle keeps x' sqrt(1 + y^2), and not x' (1 + y^2). */
    pfaff_integrator *run =
        run_of("coord x, y, z\nstart x' = 1, y' = 1\nkinetic (x'^2 + y'^2 + z'^2)/2\nconstraint c: z' = y*x'");
    advance(run, 2);
    assert_near(get(run, "x"), asinh(2), 1e-11);
    assert_near(get(run, "lambda(c)"), pow(5, -1.5), 1e-11);
    pfaff_integrator_free(run);
}

static void chetaevs_rule_moves_appells_particle(void **state)
{
    /* With z' = |(x', y')| the particle climbs a straight line and slows at g/2. */
    pfaff_integrator *run =
        run_of("coord x, y, z\nstart x' = 0.6, y' = 0.8\nguess z' = 2\nkinetic (x'^2 + y'^2 + z'^2)/2\n"
               "potential z\nconstraint c: z'^2 = x'^2 + y'^2");
    advance(run, 1);
    assert_near(get(run, "z"), 0.75, 1e-11);
    assert_near(get(run, "y"), 0.6, 1e-11);
    assert_near(get(run, "lambda(c)"), 0.5, 1e-11);
    pfaff_integrator_free(run);
}

static void a_moving_constraint_gives_the_coriolis_force(void **state)
{
    pfaff_integrator *run = run_of_example("spinning_wire");
    advance(run, 1.5);
    assert_near(get(run, "x"), 0.1 * cosh(3) * cos(3), 1e-10);
    assert_near(get(run, "lambda(wire)"), 2 * 0.1 * 2 * 0.2 * sinh(3), 1e-10);
    pfaff_integrator_free(run);
}

static void a_drive_reports_the_motors_force(void **state)
{
    pfaff_integrator *run =
        run_of("coord x, y\nkinetic (x'^2 + 3*y'^2)/2\ndrive x = sin(t)\nconstraint gear: y = 2*x");
    advance(run, 1);
    assert_near(get(run, "lambda(x)"), -13 * sin(1), 1e-11);
    pfaff_integrator_free(run);
}

static void a_mass_may_follow_a_state(void **state)
{
    /* A cart that fills with rain keeps its momentum. */
    pfaff_integrator *run = run_of(
        "input rain = 0.5\nstate m = 1\nrate m = rain\ncoord x\nstart x' = 3\nbody cart: mass m, at [x, 0]");
    advance(run, 4);
    assert_near(get(run, "x'"), 1, 1e-11);
    assert_near(get(run, "x"), 6 * log(3), 1e-10);
    pfaff_integrator_free(run);
}

static void fixed_constraints_do_no_work(void **state)
{
    static const char *const examples[] = {"rolling_disk", "chain", "skater"};
    for (size_t i = 0; i < COUNT(examples); i++) {
        pfaff_integrator *run = run_of_example(examples[i]);
        double energy = get(run, "energy"), force[20] = {0}, v[20] = {0}, power = 0, size = 0;
        advance(run, 1);
        assert_ok(pfaff_integrator_get_all(run, PFAFF_REACTIONS, force, 20));
        assert_ok(pfaff_integrator_get_all(run, PFAFF_VELOCITIES, v, 20));
        for (size_t k = 0; k < 20; k++) {
            power += force[k] * v[k];
            size += fabs(force[k] * v[k]);
        }
        assert_true(size > 0.01);
        assert_near(power, 0, 1e-12 * size);
        assert_near(get(run, "energy"), energy, 1e-10 * fabs(energy));
        pfaff_integrator_free(run);
    }
}

static void rewriting_rescales_the_multiplier_and_leaves_the_reaction(void **state)
{
    static const struct {
        const char *equation;
        double slope; /* the length of its row */
    } ways[] = {{"norm([x, y]) = 2", 1},
                {"2 = norm([x, y])", -1},
                {"x^2 + y^2 = 4", 4},
                {"x*x' + y*y' = 0", 2},
                {"1e-30*(x^2 + y^2 - 4) = 0", 4e-30},
                {"log(x^2 + y^2) = log(4)", 1}};
    for (size_t i = 0; i < COUNT(ways); i++) {
        model_text model = {""};
        append(&model, "coord x, y\nstart x = 2, y = 0\nlagrangian (x'^2 + y'^2)/2 - 10*y\nconstraint rod: %s",
               ways[i].equation);
        pfaff_integrator *run = run_of(model.text);
        advance(run, 0.5);
        double y = get(run, "y"), tension = -15 * y; /* 3 m g cos(angle) */
        assert_near(get(run, "lambda(rod)") * ways[i].slope, -tension, 1e-9);
        assert_near(get(run, "reaction(y)"), -tension * y / 2, 1e-9);
        pfaff_integrator_free(run);
    }
}

static void a_top_precesses_steadily(void **state)
{
    /* Level, it needs precession * spin momentum = m g l. In Euler angles, then in Euler parameters. */
    static const char *const turns[] = {
        "coord a, b, c\nstart b = pi/2, a' = 0.5, c' = 50\nlet R = rotz(a)*rotx(b)*rotz(c)",
        "coord e[0..3]\nguess e[0] = 1, e[1] = 1\nlet R = quat(e[0], e[1], e[2], e[3])\nstart omega(R) = [0, "
        "-50, 0.5]\n"
        "constraint unit: sum(i in 0..3, e[i]^2) = 1"};
    for (size_t i = 0; i < COUNT(turns); i++) {
        model_text model = {""};
        append(&model,
               "%s\ngravity [0, 0, -10]\nbody top: mass 1, at R*[0, 0, 0.1], inertia diag(0.03, 0.03, 0.04), "
               "turned R\n"
               "output tip = top.at",
               turns[i]);
        pfaff_integrator *run = run_of(model.text);
        advance(run, 2);
        assert_near(get(run, "tip.x"), 0.1 * sin(1), 1e-10);
        assert_near(get(run, "tip.z"), 0, 1e-10);
        pfaff_integrator_free(run);
    }
}

static void append_turn(model_text *model, uint64_t *seed)
{
    append(model, "let R = rotx(0.3)");
    for (unsigned factors = 1 + pick(seed, 4); factors > 0; factors--) {
        bool undone = pick(seed, 4) == 0;
        unsigned axis = pick(seed, 3), coordinate = pick(seed, 3);
        append(model, "*%s(rot%c(q[%u] + %.2f*t))", undone ? "transpose" : "", "xyz"[axis], 1 + coordinate,
               uniform(seed, 0, 1));
    }
    append(model, "\nlet r = R*[0.3, q[1], 0.2] + [q[2]^2, 0, sin(t)]\n");
}

/* Bodies go through Newton and Euler. Their energy, written out from the matrix alone, goes through Lagrange.
 */
static void random_bodies_match_their_energies_written_out(void **state)
{
    static const char *const inertias[] = {"diag(1, 2, 1)", "diag(2, 2, 3)", "diag(3, 2, 2)",
                                           "[[2, 0.1, 0.3], [0.1, 3, 0.2], [0.3, 0.2, 4]]"};
    uint64_t seed = 11;
    for (int trial = 0; trial < 60; trial++) {
        model_text as_body = {
            "coord q[1..3]\nstart [q[1], q[2], q[3]] = [0.4, -0.7, 1.1], [q[1], q[2], q[3]]' = [1, 2, -1.5]\n"
            "kinetic sum(i in 1..3, q[i]'^2)\n"};
        append_turn(&as_body, &seed);
        append(&as_body, "let I = %s\n", inertias[pick(&seed, COUNT(inertias))]);
        model_text written = as_body;
        append(&as_body, "body b: mass 2, at r, inertia I, turned R\ngravity [1, 0, -9]");
        append(&written, "let W = transpose(R)*R', w = [W[3, 2], W[1, 3], W[2, 1]]\n"
                         "kinetic dot(r', r') + dot(w, I*w)/2\npotential -2*dot([1, 0, -9], r)");
        pfaff_integrator *first = run_of(as_body.text), *second = run_of(written.text);
        static const char *const names[] = {"q[1]''", "q[2]''", "q[3]''", "energy"};
        for (size_t k = 0; k < COUNT(names); k++)
            assert_near(get(first, names[k]), get(second, names[k]), 1e-11);
        pfaff_integrator_free(first);
        pfaff_integrator_free(second);
    }
}

static void bodies_that_cannot_be_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"body b: mass -1, at [x, 0]", "mass is negative"},
        {"body b: mass 1, at [x, 0, 0], inertia [[1, 2, 0], [0, 1, 0], [0, 0, 1]], turned rotz(x)",
         "not symmetric"},
        {"body b: mass 1, at [x, 0, 0], inertia 1, turned quat(2, x, 0, 0)", "not a rotation"},
        {"body b: mass 1, at [x, 0, 0], inertia 1, turned diag(1, 1, -1)*rotz(x)", "not a rotation"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        model_text model = {""};
        append(&model, "coord x\n%s", cases[i][0]);
        pfaff_integrator *run = run_of(model.text);
        assert_int_equal(pfaff_integrator_start(run), PFAFF_E_MODEL);
        assert_contains(pfaff_integrator_message(run), cases[i][1]);
        pfaff_integrator_free(run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(a_lagrangian_need_not_be_quadratic),
        ON_BOTH_ENGINES(a_charge_circles_in_a_magnetic_field),
        ON_BOTH_ENGINES(damping_and_forces_drive_an_oscillator),
        ON_BOTH_ENGINES(a_velocity_constraint_is_not_put_into_the_lagrangian),
        ON_BOTH_ENGINES(chetaevs_rule_moves_appells_particle),
        ON_BOTH_ENGINES(a_moving_constraint_gives_the_coriolis_force),
        ON_BOTH_ENGINES(a_drive_reports_the_motors_force),
        ON_BOTH_ENGINES(a_mass_may_follow_a_state),
        ON_BOTH_ENGINES(fixed_constraints_do_no_work),
        ON_BOTH_ENGINES(rewriting_rescales_the_multiplier_and_leaves_the_reaction),
        ON_BOTH_ENGINES(a_top_precesses_steadily),
        cmocka_unit_test(random_bodies_match_their_energies_written_out),
        cmocka_unit_test(bodies_that_cannot_be_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The examples of joints and parts, against statics and against models in their fewest coordinates. */
#include "support.h"

#define G 9.81

/* The potential and the kinetic energy of the four-bar at a turn of its crank, from where two circles meet. */
static void four_bar_energies(double turn, double *potential, double *kinetic)
{
    const double w = 2 * PI, coupler = hypot(0.3, 0.15), rocker = hypot(0.05, 0.25);
    double bx = -0.1 * sin(turn), by = 0.1 * cos(turn), span = hypot(0.35 - bx, by);
    double angle = atan2(-by, 0.35 - bx) +
                   acos((coupler * coupler + span * span - rocker * rocker) / (2 * coupler * span));
    double cx = bx + coupler * cos(angle), cy = by + coupler * sin(angle), arm[] = {cx - 0.35, cy};
    double vx = -w * by, vy = w * bx, ex = cx - bx, ey = cy - by, moment = ey * arm[0] - ex * arm[1];
    double rocking = (vx * ex + vy * ey) / moment, swinging = (vx * arm[0] + vy * arm[1]) / moment;
    double speed = hypot(vx - swinging * ey / 2, vy + swinging * ex / 2);
    *potential = G * (0.5 * by + 1.5 * (by + cy) + cy) / 2;
    *kinetic = ((0.0005 + 0.5 * 0.0025) * w * w + 1.5 * speed * speed + 0.015 * swinging * swinging +
                (0.006 + rocker * rocker / 4) * rocking * rocking) /
               2;
}

static void the_four_bars_motor_supplies_its_energy(void **state)
{
    pfaff_integrator *run = run_of_example("four_bar");
    for (int k = 0; k <= 10; k++) {
        double turn = 2 * PI * k / 10, potential[2], kinetic[2];
        advance(run, k / 10.0);
        for (int side = 0; side < 2; side++)
            four_bar_energies(turn + (side ? 1e-5 : -1e-5), &potential[side], &kinetic[side]);
        assert_near(get(run, "lambda(A.angle)"), (potential[1] + kinetic[1] - potential[0] - kinetic[0]) / 2e-5,
                    1e-8);
    }
    pfaff_integrator_free(run);
}

/* Without a load to swing, the jib is at rest at both ends of the stroke. */
static void the_cranes_pins_carry_what_statics_says(void **state)
{
    for (int lifted = 0; lifted < 2; lifted++) {
        double load = lifted ? 1e-9 : 1000, ram = 2.5 + 0.4 * lifted, sine = (ram * ram - 6.25) / 6;
        double cosine = sqrt(1 - sine * sine), thrust = G * (3 * 400 + 6 * load) * ram / 3;
        pfaff_integrator *run = run_of_example("jib_crane");
        set(run, "load_mass", load);
        advance(run, 8 * lifted);
        assert_near(get(run, "foot.angle"), asin(sine), 1e-10);
        assert_near(get(run, "thrust"), thrust, 1e-6);
        assert_near(get(run, "lug_shear"), thrust, 1e-6);
        assert_near(get(run, "foot.force.x"), -thrust * 2 * cosine / ram, 1e-6);
        assert_near(get(run, "foot.force.y"), G * (400 + load) - thrust * (2 * sine + 1.5) / ram, 1e-6);
        pfaff_integrator_free(run);
    }
}

/* With this preload the spring holds the drawn pose: its arm is 0.25 to the wheel's 0.4. */
static void the_suspensions_bolts_carry_what_statics_says(void **state)
{
    const double weight = 4000, braking = 0.8 * weight, spring = weight * 0.4 / 0.25;
    const double rod = braking * 0.05 / 0.12, lower_x = braking * 0.45 / 0.3, upper_x = braking - lower_x;
    const double upper_y = weight * 0.05 / 0.3 - rod / 2, lower_y = -rod - upper_y;
    pfaff_integrator *run = run_of_example("suspension");
    set(run, "preload", spring);
    advance(run, 0.2);
    assert_near(get(run, "upright.z"), 0.3, 1e-12);
    assert_near(get(run, "lambda(tie_rod)"), rod, 1e-7);
    assert_near(get(run, "lower.front.force.x"), lower_x / 2, 1e-7);
    assert_near(get(run, "lower.rear.force.x"), lower_x / 2, 1e-7);
    assert_near(get(run, "lower.front.force.y"), lower_y / 2 - lower_x * 0.4 / 0.3, 1e-7);
    assert_near(get(run, "lower.rear.force.z"), (spring - weight) / 2, 1e-7);
    assert_near(get(run, "upper.rear.force.y"), upper_y / 2 + upper_x * 0.3 / 0.2, 1e-7);
    pfaff_integrator_free(run);
}

static void the_doors_hinges_share_its_weight(void **state)
{
    const double m = 30, rate = sqrt(12 / (m * 0.81 / 3)), spin = 80 * DEG * rate;
    const double couple = m * G * 0.45 / 1.6 / (1 + pow(0.001 / 0.8, 2)), inwards = m * 0.45 * spin * spin / 2;
    pfaff_integrator *run = run_of_example("door");
    assert_near(next_event(run, 5, PFAFF_EVENT_CROSS, "shut"), PI / 2 / rate, 1e-10);
    assert_near(get(run, "top.force.z"), m * G / 2, 1e-8);
    assert_near(get(run, "bottom.force.z"), m * G / 2, 1e-8);
    assert_near(get(run, "top.force.x"), -couple - inwards, 1e-8);
    assert_near(get(run, "bottom.force.x"), couple - inwards, 1e-8);
    pfaff_integrator_free(run);
}

static void the_servo_moves_as_one_inertia_and_settles_on_its_target(void **state)
{
    pfaff_integrator *run = run_of_example("servo");
    pfaff_integrator *reduced = run_of(
        "coord a\nstate i = 0, z = 0\nlet wish = 60*(pi/6 - a) + 150*z - 3*a', u = max(-24, min(24, wish))\n"
        "rate i = (u - 1.2*i - 2.5*a')/0.002, z = pi/6 - a + (u - wish)/60\n"
        "kinetic (2*0.16/3 + 2500*2e-5)/2*a'^2\npotential 2*9.81*0.2*sin(a)\nforce 2.5*i on a");
    advance(run, 0.3);
    advance(reduced, 0.3);
    assert_near(get(run, "shoulder.angle"), get(reduced, "a"), 1e-9);
    assert_near(get(run, "motor.current"), get(reduced, "i"), 1e-8);
    advance(run, 8);
    double torque = 2 * G * 0.2 * cos(30 * DEG);
    assert_near(get(run, "shoulder.angle"), 30 * DEG, 1e-9);
    assert_near(get(run, "gear_torque"), torque, 1e-8);
    assert_near(get(run, "volts"), 1.2 * torque / 50 / 0.05, 1e-8);
    pfaff_integrator_free(reduced);
    pfaff_integrator_free(run);
}

/* The same doll as a tree of angles from its hand, with no joints. Link k turns by a[k] and hangs on link
 * up[k]. */
static pfaff_integrator *doll_in_angles(void)
{
    static const struct {
        int up;
        double from[2], to[2], mass, least, most; /* the stops are on a[k] - a[up] */
    } links[] = {
        {0, {0.7, 1.8}, {0.45, 1.625}, 1.6, -1e4, 1e4},    {1, {0.45, 1.625}, {0.2, 1.45}, 2.4, -130, 10},
        {2, {0.2, 1.45}, {-0.2, 0.95}, 35, -100, 100},     {3, {0, 1.5}, {0, 1.75}, 5, -30, 30},
        {3, {-0.2, 1.45}, {-0.45, 1.625}, 2.4, -100, 100}, {5, {-0.45, 1.625}, {-0.7, 1.8}, 1.6, -130, 10},
        {3, {-0.1, 0.9}, {-0.3, 0.5}, 6.6, -100, 100},     {7, {-0.3, 0.5}, {-0.5, 0.1}, 4.4, -10, 130},
        {3, {0.1, 0.9}, {0.3, 0.5}, 6.6, -100, 100},       {9, {0.3, 0.5}, {0.5, 0.1}, 4.4, -130, 10},
    };
    model_text model = {"gravity [0, -9.81]\ncoord a[1..10]\nlet a[0] = 0, P[0] = [0, 0], p[0] = [0, 0]\n"};
    for (int k = 1; k <= 10; k++) {
        const double *from = links[k - 1].from, *to = links[k - 1].to, m = links[k - 1].mass;
        append(&model,
               "for k in %d..%d\nlet up[k] = %d, P[k] = [%g, %g], d[k] = [%g, %g] - P[k], m[k] = %g\n"
               "let p[k] = p[up[k]] + rot(a[up[k]])*(P[k] - P[up[k]]), bend[k] = a[k] - a[up[k]]\n"
               "body b[k]: mass m[k], at p[k] + rot(a[k])*d[k]/2, turned a[k],\n"
               "inertia if(k == 3, 1.2, m[k]*dot(d[k], d[k])/12)\ndissipation if(k > 1, bend[k]'^2/2, 0)\n"
               "constraint low[k]: bend[k] >= %g deg\nconstraint high[k]: bend[k] <= %g deg\nend\n",
               k, k, links[k - 1].up, from[0], from[1], to[0], to[1], m, links[k - 1].least, links[k - 1].most);
    }
    append(&model, "output hand = sum(k in 1..10, m[k]*(b[k].at'' + [0, 9.81]))");
    return run_of(model.text);
}

static void the_ragdoll_falls_as_a_tree_of_angles_does(void **state)
{
    pfaff_integrator *run = run_of_example("ragdoll"), *tree = doll_in_angles();
    assert_true(count_events(run, 0.8, PFAFF_EVENT_IMPACT) > 0);
    advance(tree, 0.8);
    assert_near(get(run, "trunk.angle"), get(tree, "a[3]"), 1e-8);
    assert_near(get(run, "leg[2].lower.b.angle"), get(tree, "a[10]"), 1e-8);
    assert_near(get(run, "hand.force.x"), get(tree, "hand.x"), 1e-5);
    assert_near(get(run, "hand.force.y"), get(tree, "hand.y"), 1e-5);
    pfaff_integrator_free(tree);
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(the_four_bars_motor_supplies_its_energy),
        cmocka_unit_test(the_cranes_pins_carry_what_statics_says),
        cmocka_unit_test(the_suspensions_bolts_carry_what_statics_says),
        ON_BOTH_ENGINES(the_doors_hinges_share_its_weight),
        cmocka_unit_test(the_servo_moves_as_one_inertia_and_settles_on_its_target),
        cmocka_unit_test(the_ragdoll_falls_as_a_tree_of_angles_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The documented examples, against closed forms and published figures. */
#include "pendulum.h"
#include "support.h"

#define G 9.81

/* When the pendulum of the examples first reaches an angle, by bisection of the exact solution. */
static double time_of_angle(double angle)
{
    double early = 0, late = 1;
    for (int k = 0; k < 60; k++) {
        double middle = (early + late) / 2;
        *(pendulum_angle(60 * DEG, sqrt(G / 1.2) * middle) > angle ? &early : &late) = middle;
    }
    return early;
}

static void the_pendulums_tension_in_both_coordinates(void **state)
{
    static const double degrees[] = {60, 40, 20, 0}, tensions[] = {2.4525, 6.3674, 8.9226, 9.8100};
    for (int polar = 0; polar < 2; polar++) {
        pfaff_integrator *run = run_of_example(polar ? "polar_pendulum" : "pendulum");
        for (size_t k = 0; k < COUNT(degrees); k++) {
            advance(run, time_of_angle(degrees[k] * DEG));
            assert_near(polar ? get(run, "φ") : asin(get(run, "x") / 1.2), degrees[k] * DEG, 1e-11);
            assert_near(get(run, "tension"), tensions[k], 1e-4);
            assert_near(get(run, "tension"), 0.5 * G * (3 * cos(degrees[k] * DEG) - 1), 1e-10);
        }
        pfaff_integrator_free(run);
    }
}

static void a_hook_carries_the_weight_and_the_hoist(void **state)
{
    pfaff_integrator *run = run_of_example("hanging_mass");
    assert_near(get(run, "lambda(hook)"), 2 * G, 1e-14);
    set(run, "hoist", 3);
    advance(run, 1);
    assert_near(get(run, "lambda(hook)"), 2 * (G + 3), 1e-13);
    assert_near(get(run, "y"), 1.5, 1e-14);
    pfaff_integrator_free(run);
}

static void atwoods_machine(void **state)
{
    pfaff_integrator *run = run_of_example("atwood");
    advance(run, 0.5);
    assert_near(get(run, "acceleration"), 10.0 * (6 - 4) / (6 + 4), 1e-14);
    assert_near(get(run, "tension"), 2 * 10.0 * 6 * 4 / (6 + 4), 1e-13);
    assert_near(get(run, "x1"), 1.25, 1e-14);
    pfaff_integrator_free(run);
}

static void a_cylinder_and_a_hoop_on_a_slope(void **state)
{
    static const double shapes[] = {0.5, 1};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        double k = shapes[i], acceleration = G * sin(20 * DEG) / (1 + k);
        pfaff_integrator *run = run_of_example("incline");
        set(run, "k", k);
        advance(run, 1);
        assert_near(get(run, "x"), acceleration / 2, 1e-13);
        assert_near(get(run, "friction"), -k * 2 * acceleration, 1e-13);
        pfaff_integrator_free(run);
    }
}

static void a_skater_and_an_upright_disk_run_in_circles(void **state)
{
    pfaff_integrator *skater = run_of_example("skater"), *disk = run_of_example("upright_disk");
    advance(skater, 3);
    assert_near(get(skater, "x"), 4 * sin(1.5), 1e-11);
    assert_near(get(skater, "y"), 4 * (1 - cos(1.5)), 1e-11);
    assert_near(get(skater, "lambda(blade)"), 70 * 2 * 0.5, 1e-10);
    advance(disk, 3);
    assert_near(get(disk, "y"), 2 * (1 - cos(2.25)), 1e-11);
    assert_near(get(disk, "lambda(roll_x)"), -1.5 * 0.75 * sin(2.25), 1e-11);
    pfaff_integrator_free(skater);
    pfaff_integrator_free(disk);
}

static double energy_rate(const pfaff_integrator *run)
{
    static const double weights[] = {-25, 48, -36, 16, -3};
    const double h = 1e-3;
    double sum = 0;
    pfaff_integrator *ahead;
    assert_ok(pfaff_integrator_copy(&ahead, run));
    for (int k = 0; k < 5; k++) {
        advance(ahead, pfaff_integrator_time(run) + k * h);
        sum += weights[k] * get(ahead, "energy") / (12 * h);
    }
    pfaff_integrator_free(ahead);
    return sum;
}

static void a_drum_works_on_the_ball_inside(void **state)
{
    pfaff_integrator *run = run_of_example("drum");
    advance(run, 3);
    double angle = pendulum_angle(40 * DEG, 3 * sqrt(G / (1.4 * 0.45))),
           friction = 2.0 / 7 * 0.2 * G * sin(angle);
    assert_near(get(run, "θ"), angle, 1e-10);
    assert_near(get(run, "lambda(rolling)"), friction, 1e-10);
    assert_near(energy_rate(run), -friction * (-0.5 * 4), 1e-8); /* a0 = -R Omega */
    assert_near(get(run, "power"), energy_rate(run), 1e-8);
    pfaff_integrator_free(run);
}

static void a_ball_on_a_turntable_circles_at_two_sevenths(void **state)
{
    pfaff_integrator *run = run_of_example("turntable");
    advance(run, 4);
    double x = get(run, "x"), y = get(run, "y");
    assert_near(x, 0.05 + 0.05 * cos(4), 1e-12);
    assert_near(y, 0.05 * sin(4), 1e-12);
    double power = -(get(run, "lambda(roll_x)") * 3.5 * y - get(run, "lambda(roll_y)") * 3.5 * x);
    assert_true(fabs(power) > 1e-3);
    assert_near(energy_rate(run), power, 1e-10);
    pfaff_integrator_free(run);
}

static void a_slow_winch_keeps_the_adiabatic_invariant(void **state)
{
    pfaff_integrator *run = run_of_example("winch");
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-9));
    assert_near(get(run, "swing"), 3, 1e-3);
    advance(run, pfaff_integrator_end_time(run));
    assert_near(get(run, "l"), 2, 1e-12);
    assert_near(get(run, "swing"), 3 * pow(5, 0.75), 0.03);
    pfaff_integrator_free(run);
}

/* The reference is Taylor's method in long double (heyoka), on equations eliminated by hand. */
static void the_rolling_disk_arrives_where_another_solver_does(void **state)
{
    pfaff_integrator *run = run_of_example("rolling_disk");
    assert_near(get(run, "grip"), 0.8 * G * sin(0.1) * cos(0.1), 1e-13); /* lean'' = 4 g sin(lean) / (5 r) */
    advance(run, 20);
    assert_near(get(run, "x"), -12.019784320991642, 1e-10);
    assert_near(get(run, "y"), -9.845639594698041, 1e-10);
    pfaff_integrator_free(run);
}

static void a_top_in_euler_parameters_keeps_its_energy(void **state)
{
    pfaff_integrator *run = run_of_example("heavy_top");
    advance(run, 2);
    assert_near(get(run, "energy"), 0.004 * 60 * 60 / 2 + G * 0.1 * cos(30 * DEG), 2e-9);
    pfaff_integrator_free(run);
}

/* The reference solution of the Test Set for IVP Solvers. */
static void andrews_squeezer(void **state)
{
    pfaff_integrator *run = run_of_example("andrews_squeezer");
    assert_near(get(run, "lambda(joint3).x"), -98.56687039624, 1e-9);
    advance(run, 0.03);
    assert_near(get(run, "beta"), 15.8107711963, 1e-8);
    assert_near(get(run, "lambda(joint3).x"), -199.1753333732, 1e-3);
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(the_pendulums_tension_in_both_coordinates),
        ON_BOTH_ENGINES(a_hook_carries_the_weight_and_the_hoist),
        ON_BOTH_ENGINES(atwoods_machine),
        ON_BOTH_ENGINES(a_cylinder_and_a_hoop_on_a_slope),
        ON_BOTH_ENGINES(a_skater_and_an_upright_disk_run_in_circles),
        ON_BOTH_ENGINES(a_drum_works_on_the_ball_inside),
        ON_BOTH_ENGINES(a_ball_on_a_turntable_circles_at_two_sevenths),
        ON_BOTH_ENGINES(a_slow_winch_keeps_the_adiabatic_invariant),
        ON_BOTH_ENGINES(the_rolling_disk_arrives_where_another_solver_does),
        ON_BOTH_ENGINES(a_top_in_euler_parameters_keeps_its_energy),
        ON_BOTH_ENGINES(andrews_squeezer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

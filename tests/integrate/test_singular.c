/* Singular positions. Each linkage is held against the same one in a single coordinate. */
#include "support.h"

/* Two point masses on parallel cranks, with a torque on the first. */
static const char parallelogram[] =
    "param w = 7, a0 = 90 deg, torque = 0, error = 0\ncoord x1, y1, x2, y2\nstart x1 = cos(a0)\n"
    "guess y1 = sin(a0), x2 = 2 + cos(a0), y2 = sin(a0)\n"
    "guess x1' = -w*sin(a0), y1' = w*cos(a0), x2' = -w*sin(a0), y2' = w*cos(a0)\n"
    "lagrangian (x1'^2 + y1'^2)/2 + 3*(x2'^2 + y2'^2)/2 - 9.81*(y1 + 3*y2)\nforce torque*[-y1, x1] on [x1, "
    "y1]\n"
    "constraint first: x1^2 + y1^2 = 1\nconstraint second: (x2 - 2)^2 + y2^2 = 1\n"
    "constraint coupler: (x2 - x1)^2 + (y2 - y1)^2 = (2 + error)^2\noutput height = y2\n";
static const char pendulum[] = "param w = 7, a0 = 90 deg, torque = 0\ncoord a\nstart a = a0, a' = w\n"
                               "lagrangian 2*a'^2 - 4*9.81*sin(a) + torque*a\noutput height = sin(a)\n";

static const struct {
    const char *linkage, *event, *minimal;
} pairs[] = {
    {parallelogram, "y1", pendulum},
    {"param w = 4\ncoord a, b\nstart a = 1, a' = w\nguess b = -1\ngravity [0, -9.81]\n"
     "body crank: mass 1, at rot(a)*[0.5, 0], inertia 1/12, turned a\n"
     "body rod: mass 1, at rot(a)*[1, 0] + rot(b)*[0.5, 0], inertia 1/12, turned b\n"
     "constraint guide: sin(a) + sin(b) = 0\noutput height = -sin(b)\n",
     "cos(a)",
     "param w = 4\ncoord a\nstart a = 1, a' = w\nlagrangian (1/3 + sin(a)^2)*a'^2 - 9.81*sin(a)\noutput height "
     "= sin(a)\n"},
    {"param w = 7\ncoord x, y, p, a[0..2]\nstart p = 0, a[0] = 1, a[0]' = w\nguess a[1] = 1, a[2] = 1, x = "
     "1.5, y = 1\n"
     "gravity [0, -9.81]\nbody bar: mass 2, at [x, y], inertia 1, turned p\nfor i in 0..2\n"
     "body crank[i]: mass 1 + i, at [i, 0] + rot(a[i])*[0.5, 0]\n"
     "constraint pin[i]: [i, 0] + rot(a[i])*[1, 0] = [x, y] + rot(p)*[i - 1, 0]\nend\noutput height = y\n",
     "sin(a[0])",
     "param w = 7\ncoord a\nstart a = 1, a' = w\nlagrangian 1.75*a'^2 - 5*9.81*sin(a)\noutput height = "
     "sin(a)\n"},
};

static void linkages_keep_their_branch(void **state)
{
    static const struct {
        pfaff_method method;
        double tolerance, step, within;
    } ways[] = {{PFAFF_METHOD_AUTO, 1e-8, 0, 2e-4},
                {PFAFF_METHOD_AUTO, 1e-12, 0, 1e-7},
                {PFAFF_METHOD_RADAU, 1e-8, 0, 1e-5},
                {PFAFF_METHOD_RK4, 1e-8, 2e-3, 1e-4},
                {PFAFF_METHOD_RATTLE, 1e-8, 1e-3, 2e-2}};
    uint64_t seed = 5;
    for (size_t k = 0; k < 2 * COUNT(pairs) * COUNT(ways); k++) {
        size_t i = k % COUNT(pairs), j = k / COUNT(pairs) % COUNT(ways);
        bool has_event = k >= COUNT(pairs) * COUNT(ways);
        model_text model = {0};
        append(&model, "%s", pairs[i].linkage);
        if (has_event) /* the search for it goes right to the crossing */
            append(&model, "event flat: %s = 0\n", pairs[i].event);
        pfaff_integrator *run = run_of(model.text), *minimal = run_of(pairs[i].minimal);
        double w = uniform(&seed, 5, 10);
        set(run, "w", w);
        set(minimal, "w", w);
        assert_ok(pfaff_integrator_set_method(run, ways[j].method));
        assert_ok(pfaff_integrator_set_tolerance(run, ways[j].tolerance));
        assert_ok(pfaff_integrator_set_step(run, ways[j].step));
        int crossings = count_events(run, 1.5, PFAFF_EVENT_CROSS);
        advance(minimal, 1.5);
        assert_true(has_event ? crossings >= 2 : crossings == 0);
        assert_near(get(run, "height"), get(minimal, "height"), ways[j].within);
        pfaff_integrator_free(run);
        pfaff_integrator_free(minimal);
    }
}

/* A long step may pass one unharmed, but a row that falls on it could not be read. */
static void every_crossing_is_seen_at_any_speed_and_tolerance(void **state)
{
    uint64_t seed = 7;
    for (int k = 0; k < 12; k++) {
        pfaff_integrator *run = run_of(pairs[k % 2 ? 2 : 0].linkage),
                         *minimal = run_of(pairs[k % 2 ? 2 : 0].minimal);
        double w = uniform(&seed, 8, 60), until = 20 / w;
        set(run, "w", w);
        set(minimal, "w", w);
        assert_ok(pfaff_integrator_set_tolerance(run, pow(10, -4 - k / 2.0)));
        advance(minimal, until);
        while (fabs(sin(get(minimal, "a"))) < 0.9)
            advance(minimal, until += 0.1 / w);
        advance(run, until);
        advance(run, until + 1e-3 / w); /* each is counted as the next step begins */
        assert_near(pfaff_integrator_statistic(run, PFAFF_STAT_PASSAGES), floor(get(minimal, "a") / PI), 0);
        pfaff_integrator_free(run);
        pfaff_integrator_free(minimal);
    }
}

/* Gerstmayr's result for the IFToMM library of benchmarks. */
static void the_double_four_bar(void **state)
{
    pfaff_integrator *run = run_of_example("double_four_bar");
    advance(run, 10);
    assert_near(get(run, "B0.x"), 0.3284573768, 2e-6);
    assert_near(get(run, "B0.y"), 0.9445187937, 2e-6);
    assert_near(get(run, "energy"), 35.835, 1e-8);
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_PASSAGES) >= 8);
    pfaff_integrator_free(run);
}

/* The coupler passes 3/4 of the torque to the second crank, on a lever that shrinks to nothing. */
static void the_loads_are_right_up_to_the_crossing(void **state)
{
    const double rounding = 1e-5; /* of loads of 100, divided by the cube of the zone's width */
    for (int torque = 0; torque < 2; torque++) {
        model_text model = {0};
        append(&model, "%sevent flat: y1 = 0\n", parallelogram);
        pfaff_integrator *finder = run_of(model.text), *run = run_of(parallelogram);
        set(finder, "torque", torque);
        set(run, "torque", torque);
        double crossing = next_event(finder, 1, PFAFF_EVENT_CROSS, "flat");
        static const double offsets[] = {-1e-2, -1e-4, -1e-6, 1e-5, 1e-3};
        for (size_t k = 0; k < COUNT(offsets); k++) {
            advance(run, crossing + offsets[k]);
            double y = get(run, "y1"), speed = hypot(get(run, "x1'"), get(run, "y1'")),
                   load = -3.0 * torque / (16 * y);
            assert_near(get(run, "lambda(coupler)"), load, rounding + 1e-4 * fabs(load));
            if (!torque)
                assert_near(get(run, "lambda(first)"), -(speed * speed - 9.81 * y) / 2, rounding);
        }
        pfaff_integrator_free(finder);
        pfaff_integrator_free(run);
    }
}

/* By the balance of power, the torque is 3 g cos a throughout, while the pin's pull has a pole. */
static void a_row_right_on_the_crossing_has_the_loads_that_are_bounded(void **state)
{
    pfaff_integrator *run =
        run_of("coord a, b, p\nguess b = -1\ngravity [0, -9.81]\n"
               "body one: mass 1, at rot(a)*[0.5, 0]\nbody two: mass 1, at [2, 0] + rot(b)*[0.5, 0]\n"
               "body bar: mass 2, at rot(a)*[1, 0] + rot(p)*[1, 0], inertia 1, turned p\n"
               "constraint pin: rot(a)*[1, 0] + rot(p)*[2, 0] = [2, 0] + rot(b)*[1, 0]\ndrive a = t - 1\n");
    static const double times[] = {0.5, 1 - 1e-10, 1, 1 + 1e-12, 1.5};
    for (size_t k = 0; k < COUNT(times); k++) {
        advance(run, times[k]);
        assert_near(get(run, "lambda(a)"), 3 * 9.81 * cos(times[k] - 1), 1e-5);
        assert_true(fabs(get(run, "lambda(pin).x")) > fmin(10 / fabs(times[k] - 1), 1e7));
    }
    pfaff_integrator_free(run);
}

static void a_release_just_above_the_crossing_falls_through_it(void **state)
{
    static const double angles[] = {2e-2, 1e-2, 5e-3, 1e-3, 3e-4};
    for (size_t k = 0; k < COUNT(angles); k++) {
        pfaff_integrator *run = run_of(parallelogram), *minimal = run_of(pendulum);
        assert_ok(pfaff_integrator_set_tolerance(run, 1e-8));
        for (int i = 0; i < 2; i++) {
            set(i ? run : minimal, "w", 0);
            set(i ? run : minimal, "a0", angles[k]);
            advance(i ? run : minimal, 2);
        }
        assert_near(get(run, "height"), get(minimal, "height"), 1e-5);
        assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_STEPS) < 200);
        pfaff_integrator_free(run);
        pfaff_integrator_free(minimal);
    }
}

static void a_blow_at_the_crossing_decides_no_branch(void **state)
{
    model_text model = {0};
    append(&model, "%sconstraint stop: y1 >= 0, restitution 0.5\n", parallelogram);
    pfaff_integrator *run = run_of(model.text);
    assert_int_equal(pfaff_integrator_advance(run, 1), PFAFF_E_SINGULAR);
    assert_contains(pfaff_integrator_message(run), "singular position");
    assert_near(get(run, "y1"), 0, 1e-4);
    pfaff_integrator_free(run);
}

static void a_singular_start_needs_a_velocity_along_a_branch(void **state)
{
    pfaff_integrator *run = run_of(parallelogram), *minimal = run_of(pendulum);
    set(run, "a0", 0);
    set(minimal, "a0", 0);
    assert_ok(pfaff_integrator_start(run));
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_SINGULAR) == 1);
    advance(run, 1);
    advance(minimal, 1);
    assert_near(get(run, "height"), get(minimal, "height"), 1e-8);
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_SINGULAR) == 0);

    set(run, "w", 0);
    assert_ok(pfaff_integrator_start(run));
    assert_int_equal(pfaff_integrator_advance(run, 1), PFAFF_E_SINGULAR);
    assert_contains(pfaff_integrator_message(run), "at rest nothing decides");
    assert_contains(pfaff_integrator_message(run), "'coupler'");
    set(run, "y1'", 1);
    set(run, "y2'", 2);
    assert_int_equal(pfaff_integrator_advance(run, 1), PFAFF_E_SINGULAR);
    assert_contains(pfaff_integrator_message(run), "follows no branch");
    assert_true(pfaff_integrator_time(run) == 0);
    pfaff_integrator_free(run);
    pfaff_integrator_free(minimal);
}

/* With a coupler that is a hair too long, the branches do not cross, and the linkage must turn the corner. */
static void a_near_miss_is_followed_and_not_jumped(void **state)
{
    pfaff_integrator *run = run_of(parallelogram);
    set(run, "error", 1e-5);
    double energy = get(run, "energy");
    advance(run, 0.3);
    assert_true(fabs(get(run, "y2") - get(run, "y1")) > 0.1);
    assert_near(get(run, "energy"), energy, 1e-6);
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_PASSAGES) == 0);
    pfaff_integrator_free(run);
}

static void a_drive_stops_at_a_dead_point(void **state)
{
    pfaff_integrator *run = run_of(
        "coord a, x\nguess a = 1.5\nkinetic (a'^2 + x'^2)/2\nconstraint crank: x = cos(a)\ndrive x = t\n");
    assert_int_equal(pfaff_integrator_advance(run, 2), PFAFF_E_SINGULAR);
    assert_contains(pfaff_integrator_message(run), "dead point");
    assert_contains(pfaff_integrator_message(run), "'crank'");
    assert_near(pfaff_integrator_time(run), 1, 1e-6);
    pfaff_integrator_free(run);
}

/* With one freedom, the pair's estimate of order 5 vanishes by chance at a few of these speeds. */
static void no_step_passes_by_luck(void **state)
{
    pfaff_integrator *run = run_of(pairs[1].minimal);
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-8));
    for (int k = 0; k < 1000; k++) {
        set(run, "w", 8 + k * 1e-3);
        assert_ok(pfaff_integrator_start(run));
        double energy = get(run, "energy");
        advance(run, 2);
        assert_near(get(run, "energy") / energy, 1, 1e-6);
    }
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(linkages_keep_their_branch),
        ON_BOTH_ENGINES(every_crossing_is_seen_at_any_speed_and_tolerance),
        ON_BOTH_ENGINES(the_double_four_bar),
        ON_BOTH_ENGINES(the_loads_are_right_up_to_the_crossing),
        ON_BOTH_ENGINES(a_row_right_on_the_crossing_has_the_loads_that_are_bounded),
        ON_BOTH_ENGINES(a_release_just_above_the_crossing_falls_through_it),
        ON_BOTH_ENGINES(a_blow_at_the_crossing_decides_no_branch),
        ON_BOTH_ENGINES(a_singular_start_needs_a_velocity_along_a_branch),
        ON_BOTH_ENGINES(a_near_miss_is_followed_and_not_jumped),
        ON_BOTH_ENGINES(a_drive_stops_at_a_dead_point),
        cmocka_unit_test(no_step_passes_by_luck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

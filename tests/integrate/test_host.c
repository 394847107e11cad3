/* What a host does between steps. */
#include "pendulum.h"
#include "support.h"
#include <pthread.h>

static void a_controller_in_the_loop_gets_the_exact_sampled_system(void **state)
{
    pfaff_integrator *run =
        run_of("input u = 0\ncoord x, y\nkinetic (x'^2 + y'^2)/2\nforce u on x\nconstraint belt: y = x");
    double x = 0, v = 0, h = 0.01;
    for (int k = 1; k <= 200; k++) {
        double u = 20 * (1 - get(run, "x")) - 5 * get(run, "x'");
        set(run, "u", u);
        assert_near(get(run, "lambda(belt)"), u / 2, 1e-13);
        advance(run, k * h);
        assert_true(pfaff_integrator_time(run) == k * h);
        x += h * v + h * h * u / 4;
        v += h * u / 2;
        assert_near(get(run, "y"), x, 1e-13);
    }
    assert_in_range(pfaff_integrator_statistic(run, PFAFF_STAT_STEPS), 200, 210);
    pfaff_integrator_free(run);
}

static void nothing_is_evaluated_past_the_time_asked_for(void **state)
{
    pfaff_integrator *run = run_of("coord x\nkinetic x'^2/2\nforce if(t <= 0.3, 1, log(-t)) on x");
    advance(run, 0.3);
    assert_near(get(run, "x'"), 0.3, 1e-15);
    assert_near(pfaff_integrator_statistic(run, PFAFF_STAT_REJECTED), 0, 0);
    assert_int_equal(pfaff_integrator_advance(run, 0.2), PFAFF_E_ARGUMENT);
    pfaff_integrator_free(run);
}

static void a_value_that_is_set_is_held_and_the_rest_follows(void **state)
{
    for (int started = 0; started < 2; started++) {
        pfaff_integrator *run = run_of_example("pendulum");
        if (started)
            assert_ok(pfaff_integrator_start(run));
        set(run, "x", 0.6);
        set(run, "t", 100);
        assert_true(get(run, "x") == 0.6);
        advance(run, 101);
        assert_near(get(run, "x"), 1.2 * sin(pendulum_angle(30 * DEG, sqrt(9.81 / 1.2))), 1e-10);
        pfaff_integrator_free(run);
    }
}

static void an_impossible_state_is_dropped_and_a_guessed_one_moved(void **state)
{
    pfaff_integrator *run = run_of_example("pendulum");
    advance(run, 1);
    double x = get(run, "x"), off[] = {3, -4};
    assert_ok(pfaff_integrator_set_all(run, PFAFF_POSITIONS, off, 2));
    assert_int_equal(pfaff_integrator_advance(run, 2), PFAFF_E_ASSEMBLY);
    assert_contains(pfaff_integrator_message(run), "'rod'");
    assert_true(pfaff_integrator_time(run) == 1 && get(run, "x") == x);
    assert_ok(pfaff_integrator_guess_all(run, PFAFF_POSITIONS, off, 2));
    assert_near(get(run, "x"), 0.72, 1e-15);
    pfaff_integrator_free(run);
}

static void a_parameter_moves_the_start_and_later_the_state(void **state)
{
    pfaff_integrator *run = run_of_example("pendulum");
    assert_near(get(run, "y"), -0.6, 1e-15);
    set(run, "release", 0);
    assert_near(get(run, "y"), -1.2, 1e-15);
    advance(run, 1);
    set(run, "release", 1);
    set(run, "l", 2);
    set(run, "m", 3);
    assert_near(get(run, "y"), -2, 1e-15);
    assert_near(get(run, "tension"), 3 * 9.81, 1e-13);
    assert_ok(pfaff_integrator_start(run));
    assert_true(pfaff_integrator_time(run) == 0);
    assert_near(get(run, "x"), 2 * sin(1), 1e-15);
    pfaff_integrator_free(run);
}

static void parameters_follow_those_they_come_from_until_they_are_set(void **state)
{
    pfaff_integrator *run =
        run_of("param a = 1, b = 2/a, c = b + 1\ncoord x\nkinetic c*x'^2/2\nforce 1 on x\nuntil c");
    set(run, "a", 4);
    assert_near(pfaff_integrator_end_time(run), 1.5, 0);
    advance(run, 1);
    assert_int_equal(pfaff_integrator_set(run, "a", 0), PFAFF_E_NONFINITE);
    assert_contains(pfaff_integrator_message(run), "parameter 'b'");
    assert_near(get(run, "c"), 1.5, 0);
    set(run, "b", 7);
    set(run, "a", 5);
    assert_near(get(run, "x''"), 0.125, 0);
    set(run, "c", 0); /* no mass is left: refused, and undone */
    assert_int_equal(pfaff_integrator_advance(run, 2), PFAFF_E_SINGULAR);
    assert_near(get(run, "x''"), 0.125, 0);
    pfaff_integrator_free(run);
}

static void a_refused_parameter_keeps_the_value_set_just_before(void **state)
{
    pfaff_integrator *run = run_of("param a = 1, b = 2/a\ncoord x\nkinetic x'^2/2\nforce b on x");
    advance(run, 1);
    set(run, "a", 4);
    assert_int_equal(pfaff_integrator_set(run, "a", 0), PFAFF_E_NONFINITE);
    assert_near(get(run, "x''"), 0.5, 0);
    pfaff_integrator_free(run);
}

static void a_copy_goes_on_bit_for_bit(void **state)
{
    pfaff_integrator *run = run_of_example("rolling_disk"), *copy;
    assert_ok(pfaff_integrator_set_stabilization(run, PFAFF_STABILIZE_BOTH));
    advance(run, 1);
    assert_ok(pfaff_integrator_copy(&copy, run));
    double rows[2][16] = {{0}};
    for (int k = 0; k < 2; k++) {
        pfaff_integrator *either = k ? copy : run;
        advance(either, 2);
        assert_ok(pfaff_integrator_get_all(either, PFAFF_COLUMNS, rows[k], 16));
        pfaff_integrator_free(either);
    }
    assert_near(rows[0][0], 2, 0);
    assert_memory_equal(rows[0], rows[1], sizeof rows[0]);
}

static void a_step_can_be_sampled_within_itself(void **state)
{
    pfaff_integrator *run = run_of_example("pendulum");
    advance(run, 0.5);
    assert_ok(pfaff_integrator_step(run, INFINITY));
    double middle = (0.5 + pfaff_integrator_time(run)) / 2, tension;
    assert_ok(pfaff_integrator_sample(run, middle, PFAFF_OUTPUTS, &tension, 1));
    assert_near(tension, 0.5 * 9.81 * (3 * cos(pendulum_angle(60 * DEG, sqrt(9.81 / 1.2) * middle)) - 1), 1e-9);
    assert_int_equal(pfaff_integrator_sample(run, 0.4, PFAFF_OUTPUTS, &tension, 1), PFAFF_E_ARGUMENT);
    pfaff_integrator_free(run);
}

static void constraints_answer_through_their_handles(void **state)
{
    pfaff_system *system;
    assert_ok(pfaff_system_parse(&system,
                                 "coord x, y, z\nlagrangian (x'^2 + y'^2 + z'^2)/2 - x - 2*y - 3*z\n"
                                 "constraint wall: 2*x = 0\nconstraint rails: [y', z'] = 0",
                                 NULL));
    const pfaff_constraint *rails = pfaff_system_find_constraint(system, "rails");
    assert_int_equal(pfaff_system_constraint_count(system), 2);
    assert_ptr_equal(pfaff_system_constraint(system, 1), rails);
    assert_string_equal(pfaff_constraint_name(rails), "rails");
    assert_int_equal(pfaff_constraint_kind_of(rails), PFAFF_CONSTRAINT_PFAFFIAN);
    assert_int_equal(pfaff_constraint_kind_of(pfaff_system_constraint(system, 0)), PFAFF_CONSTRAINT_HOLONOMIC);
    assert_int_equal(pfaff_constraint_rows(rails), 2);
    assert_string_equal(pfaff_system_name(system, PFAFF_MULTIPLIERS, pfaff_constraint_first_row(rails) + 1),
                        "lambda(rails).y");
    pfaff_quantity quantity;
    size_t index;
    assert_ok(pfaff_system_find(system, "lambda(wall)", &quantity, &index));

    pfaff_integrator *run = run_of_system(system);
    double force[3];
    assert_ok(pfaff_integrator_get_reaction(run, rails, force, 3));
    assert_true(force[0] == 0 && force[1] == 2 && force[2] == 3);
    assert_near(get(run, "reaction(rails, z)"), 3, 0);
    assert_near(get(run, "reaction(wall,z)"), 0, 0);
    assert_ok(pfaff_integrator_get_at(run, quantity, index, force));
    assert_near(force[0], 0.5, 0);
    pfaff_integrator_free(run);
}

static void misuse_gives_a_status(void **state)
{
    pfaff_integrator *run = run_of_example("pendulum"), *none;
    double values[2] = {0, NAN};
    assert_int_equal(pfaff_integrator_get(run, "tensoin", values), PFAFF_E_ARGUMENT);
    assert_contains(pfaff_integrator_message(run), "did you mean 'tension'?");
    const pfaff_status statuses[] = {
        pfaff_integrator_get(run, NULL, values),
        pfaff_integrator_get(run, "x", NULL),
        pfaff_integrator_get_all(run, PFAFF_POSITIONS, values, 1),
        pfaff_integrator_get_at(run, PFAFF_POSITIONS, 2, values),
        pfaff_integrator_get_at(run, (pfaff_quantity)99, 0, values),
        pfaff_integrator_get_reaction(run, NULL, values, 2),
        pfaff_integrator_set(run, "tension", 1),
        pfaff_integrator_set_all(run, PFAFF_POSITIONS, values, 2),
        pfaff_integrator_set_tolerance(run, 0),
        pfaff_integrator_set_gains(run, 1, -1),
        pfaff_integrator_advance(run, NAN),
        pfaff_integrator_advance(NULL, 1),
        pfaff_integrator_run(run, 1, 0, NULL, NULL),
        pfaff_integrator_create(&none, NULL, NULL),
        pfaff_system_parse(NULL, "", NULL),
    };
    for (size_t i = 0; i < COUNT(statuses); i++)
        assert_int_equal(statuses[i], PFAFF_E_ARGUMENT);
    assert_near(get(run, "tension"), 2.4525, 1e-14);
    assert_int_equal(pfaff_integrator_set_engine(run, PFAFF_ENGINE_REFERENCE), PFAFF_E_ORDER);
    pfaff_integrator_free(run);
}

static pfaff_status stop_at_one(void *user, double t)
{
    return t > 1 ? PFAFF_E_CANCELLED : PFAFF_OK;
}

static void a_monitor_cancels_and_the_run_resumes(void **state)
{
    pfaff_integrator *run = run_of_example("pendulum"), *whole = run_of_example("pendulum");
    assert_ok(pfaff_integrator_set_monitor(run, stop_at_one, NULL));
    assert_int_equal(pfaff_integrator_advance(run, 2), PFAFF_E_CANCELLED);
    assert_near(pfaff_integrator_time(run), 1.15, 0.15); /* within a step */
    assert_ok(pfaff_integrator_set_monitor(run, NULL, NULL));
    advance(run, 2);
    advance(whole, 2);
    assert_true(get(run, "x") == get(whole, "x"));
    pfaff_integrator_free(run);
    pfaff_integrator_free(whole);
}

typedef struct {
    const pfaff_system *system;
    double x;
} errand;

static void *simulate(void *argument)
{
    errand *e = argument;
    pfaff_integrator *run = NULL;
    if (pfaff_integrator_create(&run, e->system, NULL) || pfaff_integrator_advance(run, 20) ||
        pfaff_integrator_get(run, "x", &e->x))
        e->x = NAN;
    pfaff_integrator_free(run);
    return NULL;
}

static void threads_share_a_system(void **state)
{
    pfaff_system *system;
    assert_ok(pfaff_system_load(&system, "doc/examples/rolling_disk.pfaff", NULL));
    errand alone = {system}, errands[4];
    pthread_t threads[4];
    simulate(&alone);
    for (size_t i = 0; i < COUNT(threads); i++) {
        errands[i] = (errand){system};
        assert_int_equal(pthread_create(&threads[i], NULL, simulate, &errands[i]), 0);
    }
    for (size_t i = 0; i < COUNT(threads); i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_true(errands[i].x == alone.x);
    }
    pfaff_system_free(system);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(a_controller_in_the_loop_gets_the_exact_sampled_system),
        ON_BOTH_ENGINES(nothing_is_evaluated_past_the_time_asked_for),
        ON_BOTH_ENGINES(a_value_that_is_set_is_held_and_the_rest_follows),
        ON_BOTH_ENGINES(an_impossible_state_is_dropped_and_a_guessed_one_moved),
        ON_BOTH_ENGINES(a_parameter_moves_the_start_and_later_the_state),
        ON_BOTH_ENGINES(parameters_follow_those_they_come_from_until_they_are_set),
        ON_BOTH_ENGINES(a_refused_parameter_keeps_the_value_set_just_before),
        ON_BOTH_ENGINES(a_copy_goes_on_bit_for_bit),
        ON_BOTH_ENGINES(a_step_can_be_sampled_within_itself),
        ON_BOTH_ENGINES(constraints_answer_through_their_handles),
        cmocka_unit_test(misuse_gives_a_status),
        cmocka_unit_test(a_monitor_cancels_and_the_run_resumes),
        cmocka_unit_test(threads_share_a_system),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

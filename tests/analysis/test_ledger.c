/* Each account of the energy ledger against a closed form. */
#include "support.h"
#include <glob.h>

enum { ACCOUNTS = PFAFF_WORK_EDITS + 1 };

static void read_accounts(pfaff_integrator *run, double t, double work[ACCOUNTS])
{
    if (pfaff_integrator_sample_ledger(run, t, work, ACCOUNTS) != PFAFF_OK)
        fail_msg("%s", pfaff_integrator_message(run));
}

static pfaff_integrator *keeping(pfaff_integrator *run)
{
    assert_ok(pfaff_integrator_set_ledger(run, 1));
    return run;
}

static void assert_accounts(pfaff_integrator *run, const double expected[ACCOUNTS], double within,
                            const char *what)
{
    double work[ACCOUNTS];
    read_accounts(run, pfaff_integrator_time(run), work);
    for (size_t k = 0; k < ACCOUNTS; k++) {
        if (!(fabs(work[k] - expected[k]) <= within))
            fail_msg("%s is %.12g and not %.12g, in %s", pfaff_account_name((pfaff_account)k), work[k],
                     expected[k], what);
    }
}

#define SLIDER "coord x\nkinetic x'^2\n" /* of mass 2 */

static void check_closed_forms(pfaff_method method, double step, double within)
{
    const struct {
        const char *model;
        double until, work[ACCOUNTS];
    } cases[] = {
        /* The impulse of 4 t is 2 t^2, and its work that squared over twice the mass. */
        {SLIDER "force 4*t on x\n", 1.5, {[PFAFF_WORK_APPLIED] = pow(1.5, 4)}},
        /* The speed is 1 - exp(-t). */
        {SLIDER "force 2 on x'\ndissipation x'^2\n",
         1,
         {[PFAFF_WORK_APPLIED] = 2 * exp(-1), [PFAFF_WORK_DAMPING] = pow(1 - exp(-1), 2) - 2 * exp(-1)}},
        /* Friction takes all. */
        {SLIDER "start x' = 2\nconstraint rub: x' = 0, limit 3\n", 2, {[PFAFF_WORK_FRICTION] = -4}},
        /* A belt gives m v^2, of which half is lost in the slip. */
        {SLIDER "constraint belt: x' = 2, limit 4\nstart x' = 0\n",
         2,
         {[PFAFF_WORK_FRICTION] = -4, [PFAFF_WORK_DRIVES] = 8}},
        /* One bounce keeps e^2 of m g h, and all of them nothing. */
        {SLIDER "start x = 0.3\npotential 20*x\nconstraint floor: x >= 0, restitution 0.5\n",
         0.4,
         {[PFAFF_WORK_IMPACTS] = -4.5}},
        {SLIDER "start x = 0.3\npotential 20*x\nconstraint floor: x >= 0, restitution 0.5\n",
         2,
         {[PFAFF_WORK_IMPACTS] = -6}},
        /* An impact at the very start. */
        {SLIDER "start x = 0, x' = -2\nconstraint wall: x >= 0, restitution 0.5\n",
         1,
         {[PFAFF_WORK_IMPACTS] = -3}},
        /* A bat at a speed of 2 gives an impulse of 6. */
        {SLIDER "start x = 1\nconstraint bat: x >= 2*t, restitution 0.5\n",
         1,
         {[PFAFF_WORK_IMPACTS] = -3, [PFAFF_WORK_DRIVES] = 12}},
        /* A winch lifts a weight of 5 by t^2. */
        {SLIDER "potential 5*x\ndrive x = t^2\n", 1, {[PFAFF_WORK_DRIVES] = 9}},
        /* A bead on a spinning wire is at cosh(t), and has an energy of cosh(2 t)/2. */
        {"coord r, a\nstart r = 1\nkinetic (r'^2 + r^2*a'^2)/2\ndrive a = t\n",
         1,
         {[PFAFF_WORK_DRIVES] = (cosh(2) - 1) / 2}},
        /* The same force of 4 t as a potential, with x = t^3/3; by the time and by a state. */
        {SLIDER "potential -4*t*x\n", 1, {[PFAFF_WORK_EXPLICIT] = -1.0 / 3}},
        {SLIDER "state z = 0\nrate z = 4\npotential -z*x\n", 1, {[PFAFF_WORK_EXPLICIT] = -1.0 / 3}},
        /* A step of the potential that pushes nothing, and one that an event sets. */
        {SLIDER "start x' = 1\npotential if(t > 0.3004, 7, 0)\n", 1, {[PFAFF_WORK_SWITCHES] = 7}},
        {SLIDER "start x' = 1\nstate z = 0\npotential z\nevent on: x = 0.3004, set z = 7\n",
         1,
         {[PFAFF_WORK_SWITCHES] = 7}},
        /* A skidding disk ends up rolling at 2/3 of its speed, with 2/3 of its energy. */
        {SLIDER "coord a\nkinetic a'^2/2\nstart x' = 3, a' = 0\nconstraint tyre: x' = a', limit 4\n",
         1,
         {[PFAFF_WORK_FRICTION] = -3}},
        /* A clutch joins two equal masses. */
        {SLIDER "coord y\nkinetic y'^2\nstart x' = 2\nconstraint clutch: x' = y', while t > 0.3004\n",
         1,
         {[PFAFF_WORK_IMPACTS] = -2}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        pfaff_integrator *run = keeping(run_of(cases[i].model));
        assert_ok(pfaff_integrator_set_method(run, method));
        assert_ok(pfaff_integrator_set_step(run, step));
        advance(run, cases[i].until);
        assert_accounts(run, cases[i].work, within, cases[i].model);
        pfaff_integrator_free(run);
    }
}

static void accounts_have_their_closed_forms(void **state)
{
    check_closed_forms(PFAFF_METHOD_AUTO, 0, 1e-9);
}

static void accounts_with_an_implicit_method(void **state)
{
    check_closed_forms(PFAFF_METHOD_RADAU, 0, 1e-9);
}

static void accounts_with_a_fixed_step(void **state)
{
    check_closed_forms(PFAFF_METHOD_RK4, 1e-3, 1e-9);
}

/* Its error is a few steps' worth of the powers. */
static void accounts_with_time_stepping(void **state)
{
    check_closed_forms(PFAFF_METHOD_MOREAU, 1e-4, 5e-3);
}

static pfaff_status check_row(void *run, const double *row, size_t count)
{
    double work[ACCOUNTS], t = row[0];
    read_accounts(run, t, work);
    assert_near(work[PFAFF_WORK_APPLIED], t < 1 ? 100 * t * t : 100 + 200 * (t - 1) * (t - 2) / 2, 1e-9);
    assert_near(work[PFAFF_WORK_IMPACTS], t < 1 ? 0 : -75, 1e-9);
    assert_near(work[PFAFF_WORK_LEFTOVER], 0, 1e-9);
    return PFAFF_OK;
}

static void rows_within_steps_have_their_own_accounts(void **state)
{
    pfaff_integrator *run =
        keeping(run_of(SLIDER "start x = 5\nforce -20 on x\nconstraint floor: x >= 0, restitution 0.5\n"));
    assert_ok(pfaff_integrator_run(run, 1.9, 0.0137, check_row, run));
    pfaff_integrator_free(run);
}

/* A step of the classical method multiplies an oscillator's energy by 1 - h^6/72 + h^8/576. */
static void the_error_of_the_run_is_left_over(void **state)
{
    pfaff_integrator *run = keeping(run_of(SLIDER "start x = 1\npotential x^2\n"));
    assert_ok(pfaff_integrator_set_method(run, PFAFF_METHOD_RK4));
    assert_ok(pfaff_integrator_set_step(run, 0.5));
    advance(run, 50);
    double lost = pow(1 - pow(0.5, 6) / 72 + pow(0.5, 8) / 576, 100) - 1;
    assert_accounts(run, (double[ACCOUNTS]){[PFAFF_WORK_LEFTOVER] = lost}, 1e-12, "an oscillator");
    pfaff_integrator_free(run);
}

static void what_the_host_changes_is_booked(void **state)
{
    pfaff_integrator *run = run_of("param k = 1\ninput u = 0\n" SLIDER "start x' = 1\npotential k + u\n"),
                     *copy;
    double work[ACCOUNTS];
    assert_int_equal(pfaff_integrator_sample_ledger(run, 0, work, ACCOUNTS), PFAFF_E_ORDER);
    advance(run, 1);
    advance(keeping(run), 2);
    set(run, "x'", 2);
    advance(run, 3);
    set(run, "k", 11);
    advance(run, 4);
    set(run, "u", 5);
    assert_ok(pfaff_integrator_copy(&copy, run));
    advance(copy, 5);
    assert_accounts(copy, (double[ACCOUNTS]){[PFAFF_WORK_EDITS] = 13, [PFAFF_WORK_EXPLICIT] = 5}, 1e-12,
                    "edits");
    assert_ok(pfaff_integrator_start(run));
    assert_accounts(run, (double[ACCOUNTS]){0}, 0, "a new start");
    pfaff_integrator_free(copy);
    pfaff_integrator_free(run);
}

/* At every step. The energy of some stays at zero, so the scale has a floor. */
static void check_example(const char *name, bool is_pile)
{
    pfaff_integrator *run = keeping(run_of_example(name));
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-10));
    if (is_pile)
        step_in_time(run, 1e-3);
    double until = is_pile ? 0.3 : pfaff_integrator_end_time(run), size = 1e-3, work[ACCOUNTS];
    until = isnan(until) ? 1 : until;
    for (pfaff_status status = PFAFF_OK; status == PFAFF_OK && pfaff_integrator_time(run) < until;) {
        if ((status = pfaff_integrator_step(run, until)) < PFAFF_OK)
            fail_msg("%s", pfaff_integrator_message(run));
        read_accounts(run, pfaff_integrator_time(run), work);
        size = fmax(size, fabs(get(run, "energy")));
        for (size_t k = PFAFF_WORK_APPLIED; k < ACCOUNTS; k++)
            size = fmax(size, fabs(work[k]));
        if (!(fabs(work[PFAFF_WORK_LEFTOVER]) <= (is_pile ? 1e-3 : 1e-6) * size))
            fail_msg("%s leaves %g of %g at t = %g", name, work[0], size, pfaff_integrator_time(run));
    }
    pfaff_integrator_free(run);
}

static bool asks_for_time_stepping(const char *path)
{
    model_text model = {""};
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_true(fread(model.text, 1, sizeof model.text - 1, file) > 0);
    assert_int_equal(fclose(file), 0);
    return strstr(model.text, "--method moreau") != NULL;
}

static void every_example_leaves_little(void **state)
{
    glob_t found;
    assert_int_equal(glob("doc/examples/*.pfaff", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        bool is_pile = asks_for_time_stepping(found.gl_pathv[i]);
        *strrchr(found.gl_pathv[i], '.') = 0;
        check_example(strrchr(found.gl_pathv[i], '/') + 1, is_pile);
    }
    globfree(&found);
}

static void the_accounts_change_no_result(void **state)
{
    pfaff_integrator *plain = run_of_example("woodpecker"), *kept = keeping(run_of_example("woodpecker"));
    assert_ok(pfaff_integrator_set_summary(kept, 1));
    advance(plain, 0.2);
    advance(kept, 0.2);
    assert_true(get(plain, "y") == get(kept, "y") && get(plain, "bird'") == get(kept, "bird'"));
    pfaff_integrator_free(plain);
    pfaff_integrator_free(kept);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(accounts_have_their_closed_forms),
        cmocka_unit_test(accounts_with_an_implicit_method),
        cmocka_unit_test(accounts_with_a_fixed_step),
        cmocka_unit_test(accounts_with_time_stepping),
        cmocka_unit_test(rows_within_steps_have_their_own_accounts),
        cmocka_unit_test(the_error_of_the_run_is_left_over),
        cmocka_unit_test(what_the_host_changes_is_booked),
        cmocka_unit_test(every_example_leaves_little),
        ON_BOTH_ENGINES(the_accounts_change_no_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

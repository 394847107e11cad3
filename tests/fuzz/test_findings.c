/* What the fuzzers have found, each with its right answer; and that their drivers get as far as a step. */
#include "fuzz/drive.h"
#include "saved.h"
#include "sheet.h"

#define DRIVE(driver, text) driver((const uint8_t *)(text), sizeof(text) - 1)

static void the_drivers_reach_a_step(void **state)
{
    assert_int_equal(DRIVE(drive_model, "table f = \"f\"\ncoord x\nlagrangian x'^2 - f(x)\n%%\n-1,1\n0,0\n1,1"),
                     2);
    assert_int_equal(DRIVE(drive_model, "coord x\nkinetic 2x"), 0);
    assert_int_equal(DRIVE(drive_csv, "t,x\n-1,1\n0,0\n2,1\n"), 2);
    for (size_t i = 0; i < FUZZED_EXAMPLES; i++) {
        pfaff_integrator *run = NULL;
        saved s = {0};
        assert_ok(pfaff_integrator_create(&run, fuzzed_example(i), NULL));
        assert_ok(pfaff_integrator_save(run, gather, &s));
        assert_int_equal(drive_state(s.bytes, s.length), 2);
        assert_int_equal(drive_state(s.bytes, s.length / 2), 0);
        free(s.bytes);
        pfaff_integrator_free(run);
    }
}

static pfaff_status nothing(void *user, const pfaff_point *point, double *values)
{
    return PFAFF_OK;
}

static void no_name_carries_a_control_character_to_the_host(void **state)
{
    sheet file = write_sheet("t,he\x17ght\x0E\n0,1\n");
    pfaff_data *data = NULL;
    assert_ok(pfaff_data_load(&data, file.path, NULL));
    assert_int_equal(remove(file.path), 0);
    assert_string_equal(pfaff_data_name(data, 1), "he?ght?");
    pfaff_data_free(data);
    pfaff_integrator *run = run_of_example("pendulum");
    for (size_t i = 0; i < 3; i++) {
        const char *name = (const char *[]){"a\x1B[2J", "a\nb", "a\xFF"}[i];
        pfaff_system *system = NULL;
        assert_ok(pfaff_system_create(&system, NULL));
        assert_int_equal(pfaff_system_add_holonomic(system, name, 1, nothing, NULL, NULL, NULL),
                         PFAFF_E_ARGUMENT);
        assert_int_equal(pfaff_integrator_export(run, "a", name, gather, NULL, NULL), PFAFF_E_ARGUMENT);
        pfaff_system_free(system);
    }
    pfaff_integrator_free(run);
}

static pfaff_status count_asking(void *count, double t)
{
    ++*(int *)count;
    return PFAFF_OK;
}

/* The step has 3,183 periods, and no piece of a follower can hold two. */
static void a_follower_that_takes_long_asks_the_monitor_at_each_piece(void **state)
{
    for (int is_summary = 0; is_summary < 2; is_summary++) {
        int count = 0;
        pfaff_integrator *run = run_of("param a = 0\ncoord x\nkinetic x'^2\nforce a*sin(20000*t) on x\n"
                                       "output wave = sin(20000*t)");
        assert_ok(pfaff_integrator_set_method(run, PFAFF_METHOD_RK4));
        assert_ok(pfaff_integrator_set_step(run, 1));
        assert_ok(pfaff_integrator_set_summary(run, is_summary));
        assert_ok(pfaff_integrator_set_sensitivities(run, (const char *[]){"a"}, !is_summary));
        assert_ok(pfaff_integrator_set_monitor(run, count_asking, &count));
        assert_ok(pfaff_integrator_step(run, 1));
        assert_true(count > 3183 / 2 - 256);
        pfaff_integrator_free(run);
    }
}

static pfaff_status refuse_once(void *count, double t)
{
    return ++*(int *)count == 1 ? PFAFF_E_CANCELLED : PFAFF_OK;
}

/* The first search finds nothing. The second reaches its curve at once, and slides far along it. */
static void a_long_assembly_can_be_cancelled(void **state)
{
    for (int is_possible = 0; is_possible < 2; is_possible++) {
        int count = 0;
        double x;
        pfaff_integrator *run =
            run_of(is_possible ? "coord x, y\nguess x = 0.3, y = 40\nkinetic x'^2 + y'^2\n"
                                 "constraint c: y = -abs(x)^0.5 + 0.1*sin(300*x)"
                               : "coord x\nguess x = 1\nkinetic x'^2\nconstraint c: x^2 = -1");
        assert_ok(pfaff_integrator_set_monitor(run, refuse_once, &count));
        assert_int_equal(pfaff_integrator_get(run, "x", &x), PFAFF_E_CANCELLED);
        assert_contains(pfaff_integrator_message(run), "cancelled while assembling");
        assert_int_equal(count, 1);
        assert_int_equal(pfaff_integrator_get(run, "x", &x), is_possible ? PFAFF_OK : PFAFF_E_ASSEMBLY);
        pfaff_integrator_free(run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_drivers_reach_a_step),
        cmocka_unit_test(no_name_carries_a_control_character_to_the_host),
        cmocka_unit_test(a_follower_that_takes_long_asks_the_monitor_at_each_piece),
        cmocka_unit_test(a_long_assembly_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

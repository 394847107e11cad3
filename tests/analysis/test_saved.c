/* Saved states: they go on bit for bit, and are refused where they must be. */
#include "saved.h"
#include "support.h"

static pfaff_system *system_of(const char *text, const char *name, const char *value)
{
    pfaff_system *system = NULL;
    assert_ok(pfaff_system_create(&system, NULL));
    if (name)
        pfaff_system_override(system, name, value);
    (strchr(text, '\n') ? pfaff_system_add_text : pfaff_system_add_file)(system, text);
    if (pfaff_system_compile(system) != PFAFF_OK)
        fail_msg("%s", pfaff_system_message(system));
    return system;
}

static saved save(pfaff_integrator *run)
{
    saved s = {0};
    assert_ok(pfaff_integrator_save(run, gather, &s));
    return s;
}

static pfaff_integrator *restore(const pfaff_system *system, saved s)
{
    pfaff_context *context = NULL;
    pfaff_integrator *run = NULL;
    assert_ok(pfaff_context_create(&context));
    if (pfaff_integrator_restore(&run, system, s.bytes, s.length, context) != PFAFF_OK)
        fail_msg("%s", pfaff_context_message(context));
    pfaff_context_free(context);
    free(s.bytes);
    return run;
}

/* Frees the run, and gives one of the same model, compiled anew, in its place. */
static pfaff_integrator *reborn(pfaff_integrator *run, const char *model)
{
    pfaff_system *system = system_of(model, NULL, NULL);
    pfaff_integrator *restored = restore(system, save(run));
    pfaff_integrator_free(run);
    pfaff_system_free(system);
    return restored;
}

static void assert_refused(const pfaff_system *system, saved s, pfaff_status status, const char *words)
{
    pfaff_context *context = NULL;
    pfaff_integrator *run = NULL;
    assert_ok(pfaff_context_create(&context));
    assert_int_equal(pfaff_integrator_restore(&run, system, s.bytes, s.length, context), status);
    assert_null(run);
    assert_contains(pfaff_context_message(context), words);
    pfaff_context_free(context);
}

typedef struct {
    const char *example, *by; /* with the second, it has all three followers */
    double step;
    pfaff_method method;
    pfaff_stabilization stabilization;
    pfaff_statistic sign; /* that the run has been through what it is here for */
    int steps;
} trial;

static pfaff_integrator *begin_trial(const pfaff_system *system, const trial *t)
{
    pfaff_integrator *run = NULL;
    assert_ok(pfaff_integrator_create(&run, system, NULL));
    assert_ok(pfaff_integrator_set_engine(run, engine));
    assert_ok(pfaff_integrator_set_method(run, t->method));
    assert_ok(pfaff_integrator_set_step(run, t->step));
    assert_ok(pfaff_integrator_set_stabilization(run, t->stabilization));
    assert_ok(pfaff_integrator_set_ledger(run, t->by != NULL));
    assert_ok(pfaff_integrator_set_summary(run, t->by != NULL));
    assert_ok(pfaff_integrator_set_sensitivities(run, &t->by, t->by != NULL));
    return run;
}

static void a_run_that_is_restored_again_and_again_has_the_bits_of_one_that_is_not(void **state)
{
    static const trial trials[] = {
        {"bouncing_ball", "e", .sign = PFAFF_STAT_EVENTS, .steps = 60},
        {"billiard", .sign = PFAFF_STAT_EVENTS, .steps = 40},
        {"block", "mu", .sign = PFAFF_STAT_EVENTS, .steps = 40},
        {"woodpecker", .sign = PFAFF_STAT_EVENTS, .steps = 60},
        {"woodpecker", NULL, 1e-3, PFAFF_METHOD_MOREAU, .sign = PFAFF_STAT_EVENTS, .steps = 60},
        {"walker", .sign = PFAFF_STAT_EVENTS, .steps = 30},
        {"double_four_bar", .sign = PFAFF_STAT_PASSAGES, .steps = 40},
        {"double_four_bar", NULL, 0.02, PFAFF_METHOD_RATTLE, .sign = PFAFF_STAT_PASSAGES, .steps = 60},
        {"door", .method = PFAFF_METHOD_TAYLOR, .sign = PFAFF_STAT_EVALUATIONS, .steps = 20},
        {"servo", "kp", .method = PFAFF_METHOD_RADAU, .sign = PFAFF_STAT_JACOBIANS, .steps = 40},
        {"rolling_disk", NULL, 0.01, PFAFF_METHOD_RK4, PFAFF_STABILIZE_BAUMGARTE, .steps = 20},
        {"purcell", .steps = 15},
        {"track", .steps = 20},
    };
    for (const trial *t = trials; t < trials + COUNT(trials); t++) {
        model_text path = {""};
        append(&path, "doc/examples/%s.pfaff", t->example);
        pfaff_system *system = system_of(path.text, NULL, NULL), *again = system_of(path.text, NULL, NULL);
        pfaff_integrator *plain = begin_trial(system, t), *broken = begin_trial(system, t);
        double until = pfaff_integrator_end_time(plain);
        for (int i = 0; i < t->steps; i++) {
            if (i % 7 == 0) {
                pfaff_integrator *restored = restore(again, save(broken));
                pfaff_integrator_free(broken);
                broken = restored;
            }
            assert_int_equal(pfaff_integrator_step(plain, until), pfaff_integrator_step(broken, until));
            assert_true(pfaff_integrator_time(plain) == pfaff_integrator_time(broken));
        }
        size_t count = pfaff_system_count(system, PFAFF_COLUMNS);
        double rows[2][128];
        assert_ok(pfaff_integrator_get_all(plain, PFAFF_COLUMNS, rows[0], COUNT(rows[0])));
        assert_ok(pfaff_integrator_get_all(broken, PFAFF_COLUMNS, rows[1], COUNT(rows[1])));
        assert_memory_equal(rows[0], rows[1], count * sizeof(double));
        saved ends[] = {save(plain), save(broken)}; /* with the followers and the statistics */
        assert_int_equal(ends[0].length, ends[1].length);
        assert_memory_equal(ends[0].bytes, ends[1].bytes, ends[0].length);
        if (!(pfaff_integrator_statistic(broken, t->sign) > 0))
            fail_msg("%s has no figure %d", t->example, t->sign);
        free(ends[0].bytes);
        free(ends[1].bytes);
        pfaff_integrator_free(plain);
        pfaff_integrator_free(broken);
        pfaff_system_free(system);
        pfaff_system_free(again);
    }
}

static void a_sparse_jacobian_goes_along(void **state)
{
    pfaff_system *system = system_of("doc/examples/chain.pfaff", "N", "60");
    pfaff_integrator *run = begin_trial(system, &(trial){.method = PFAFF_METHOD_RADAU});
    advance(run, 0.02);
    saved s = save(run);
    assert_non_null(field_named(s, "radau.by_position").values);
    pfaff_integrator *restored = restore(system, s);
    advance(run, 0.04);
    advance(restored, 0.04);
    assert_true(get(run, "lambda(link[1])") == get(restored, "lambda(link[1])"));
    pfaff_integrator_free(run);
    pfaff_integrator_free(restored);
    pfaff_system_free(system);
}

static const char ball[] = "doc/examples/bouncing_ball.pfaff";

static void accounts_go_on(void **state)
{
    const double fall = sqrt(2 / 9.81), speed = 9.81 * fall, t = 1.5 * fall;
    pfaff_integrator *run = run_of_example("bouncing_ball");
    assert_ok(pfaff_integrator_set_ledger(run, 1));
    assert_ok(pfaff_integrator_set_summary(run, 1));
    assert_ok(pfaff_integrator_set_sensitivities(run, (const char *[]){"e"}, 1));
    advance(run, 1.2 * fall);
    run = reborn(run, ball);
    assert_string_equal(pfaff_integrator_sensitivity_name(run, 0), "e");
    assert_null(pfaff_integrator_sensitivity_name(run, 1));
    advance(run, t);
    double work[PFAFF_WORK_IMPACTS + 1], value, when;
    assert_ok(pfaff_integrator_sample_ledger(run, t, work, COUNT(work)));
    assert_near(work[PFAFF_WORK_IMPACTS], -9.81 * (1 - 0.64), 1e-10);
    assert_near(work[PFAFF_WORK_LEFTOVER], 0, 1e-10);
    assert_ok(pfaff_integrator_get_extreme(run, 2, -1, &value, &when));
    assert_near(value, -speed, 1e-10);
    assert_near(when, fall, 1e-10);
    assert_ok(pfaff_integrator_get_sensitivity(run, "y", 0, &value));
    assert_near(value, speed * (t - fall), 1e-9);
    assert_near(next_event(run, 6, PFAFF_EVENT_IMPACT, "floor"), fall * (1 + 2 * 0.8), 1e-10);
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_EVENTS) == 2);
    pfaff_integrator_free(run);
}

static const char cart[] = "const N = 2\nparam m = 1, weight = 10*m\ninput u = 0, v = 0\ncoord x\n"
                           "kinetic m*x'^2/N\nforce u + v + weight on x\nuntil 1";

static void settings_parameters_and_logs_go_along(void **state)
{
    pfaff_system *heavy = system_of(cart, "m", "4");
    pfaff_integrator *run =
        begin_trial(heavy, &(trial){NULL, NULL, 0.25, PFAFF_METHOD_RK4, PFAFF_STABILIZE_BOTH});
    assert_ok(pfaff_integrator_set_gains(run, 2, 3));
    assert_ok(pfaff_integrator_set_passes(run, 7));
    assert_ok(pfaff_integrator_replay(run, "u", (double[]){0, 2}, (double[]){4, 8}, 2));
    advance(run, 1);
    set(run, "v", -40);
    run = reborn(run, cart);
    const double settings[] = {1e-8, PFAFF_METHOD_RK4, 0.25, 7, PFAFF_STABILIZE_BOTH, 2, 3, engine, 0, 0};
    for (size_t i = 0; i < COUNT(settings); i++)
        assert_true(pfaff_integrator_setting(run, (pfaff_setting)i) == settings[i]);
    assert_true(isnan(pfaff_integrator_setting(run, (pfaff_setting)COUNT(settings))));
    advance(run, 3);
    assert_near(get(run, "x'"), 11 + 1 + 2, 1e-12);
    set(run, "m", 5);
    assert_true(get(run, "weight") == 50);
    pfaff_integrator_free(run);
    pfaff_system_free(heavy);
}

static void an_event_that_waits_is_still_reported(void **state)
{
    static const char thrown[] =
        "coord y\nstart y' = -2\nkinetic y'^2/2\nconstraint floor: y >= 0, restitution 0.5";
    pfaff_integrator *run = reborn(run_of(thrown), thrown);
    assert_true(next_event(run, 1, PFAFF_EVENT_IMPACT, "floor") == 0);
    double before;
    assert_ok(pfaff_integrator_get_before(run, PFAFF_VELOCITIES, &before, 1));
    assert_near(before, -2, 1e-14);
    assert_near(get(run, "impulse(floor)"), 3, 1e-14);
    pfaff_integrator_free(run);
}

/* The fingerprint of its switches stands for a release that derives them otherwise. */
static void other_kinks_are_found_again_from_the_state(void **state)
{
    static const char sled[] = "coord x, y\nstart x' = 3\nkinetic (x'^2 + y'^2)/2\npotential 10*y\n"
                               "force if(t < 0.5, 0, -1) on x\nconstraint floor: y >= 0\n"
                               "constraint rub: x' = 0, limit 0.2*lambda(floor)";
    pfaff_system *system = system_of(sled, NULL, NULL);
    pfaff_integrator *run = run_of(sled);
    assert_ok(pfaff_integrator_set_ledger(run, 1));
    advance(run, 0.75);
    saved s = save(run);
    pfaff_integrator_free(run);
    field_named(s, "model.kinks").values[0] ^= 1;
    *(char *)field_named(s, "now.sides").name = '_';
    *(char *)field_named(s, "guards.low").name = '_';
    seal(s);
    run = restore(system, s);
    double stop = next_event(run, 2, PFAFF_EVENT_STICK, "rub"), work[PFAFF_WORK_FRICTION + 1];
    assert_near(stop, 0.5 + 2.0 / 3, 1e-7);
    assert_ok(pfaff_integrator_sample_ledger(run, stop, work, COUNT(work)));
    assert_near(work[PFAFF_WORK_FRICTION], -2 * (1.25 + 2.0 / 3), 1e-7);
    pfaff_integrator_free(run);
    pfaff_system_free(system);
}

static void only_the_same_model_takes_a_state(void **state)
{
    static const struct {
        const char *text, *name, *value;
        bool is_same;
    } models[] = {
        {"# A cart.\r\nCONST N = 2.0\r\n\r\nparam m=1,\r\n weight = 10 · m\r\ninput u = 0, v = 0\r\ncoord x\r\n"
         "kinetic m*x′²/N\r\nforce u + v + weight on x\r\ndraw disk [x, 0], radius 1\r\nuntil 9",
         NULL, NULL, true},
        {cart, "N", "1 + 1", true},
        {cart, "u", "3", true},
        {cart, "N", "3", false},
        {"const N = 2\nparam m = 1, weight = 10*m\ninput u = 0, v = 0\ncoord x\n"
         "kinetic m*x'^2/N\nforce u + v - weight on x\nuntil 1",
         NULL, NULL, false},
        {"const N = 2\nparam m = 2, weight = 10*m\ninput u = 0, v = 0\ncoord x\n"
         "kinetic m*x'^2/N\nforce u + v + weight on x\nuntil 1",
         NULL, NULL, false},
        {ball, NULL, NULL, false},
    };
    pfaff_integrator *run = run_of(cart);
    advance(run, 1);
    for (size_t i = 0; i < COUNT(models); i++) {
        pfaff_system *system = system_of(models[i].text, models[i].name, models[i].value);
        saved s = save(run);
        if (models[i].is_same) {
            pfaff_integrator *restored = restore(system, s);
            advance(restored, 2);
            assert_near(get(restored, "x"), 20, 1e-10);
            pfaff_integrator_free(restored);
        } else {
            assert_refused(system, s, PFAFF_E_MODEL, "another model");
            free(s.bytes);
        }
        pfaff_system_free(system);
    }
    pfaff_integrator_free(run);
}

static pfaff_status give_table(void *user, const char *path, const void **bytes, size_t *length)
{
    *length = strlen(*bytes = user);
    return PFAFF_OK;
}

static pfaff_status zero(void *user, const pfaff_point *point, double *values)
{
    return PFAFF_OK;
}

static pfaff_system *variant(int which)
{
    pfaff_context *context = NULL;
    pfaff_system *system = NULL;
    assert_ok(pfaff_context_create(&context));
    pfaff_context_set_file_source(context, give_table, which == 1 ? "0,0\n1,1\n2,5" : "0,0\n1,1\n2,4");
    assert_ok(pfaff_system_create(&system, context));
    pfaff_context_free(context);
    pfaff_system_add_text(system,
                          "table f = \"f.csv\"\ncoord x, y\nstart x = 1\nkinetic x'^2 + y'^2\npotential f(x)\n"
                          "constraint c: y' = 0");
    if (which == 2)
        pfaff_system_add_dynamics(system, NULL, zero, NULL, NULL);
    if (which == 3 || which == 4)
        pfaff_system_set_friction(system, "c", which == 3 ? "1" : "2", NULL);
    if (which == 5)
        pfaff_system_set_while(system, "c", "t < 1");
    if (which == 6)
        pfaff_system_set_vakonomic(system);
    if (which == 7)
        pfaff_system_prescribe(system, "x = 1", NULL);
    if (which == 8 || which == 9)
        pfaff_system_set_one_sided(system, "c", which == 8 ? 1 : -1, NULL);
    if (which == 10)
        pfaff_system_add_signal(system, "s", zero, NULL);
    assert_ok(pfaff_system_compile(system));
    return system;
}

static void tables_and_calls_make_another_model(void **state)
{
    pfaff_system *systems[11];
    for (int i = 0; i < 11; i++)
        systems[i] = variant(i);
    for (int i = 0; i < 11; i++) {
        pfaff_integrator *run = begin_trial(systems[i], &(trial){0});
        saved s = save(run);
        for (int j = 0; j < i; j++)
            assert_refused(systems[j], s, PFAFF_E_MODEL, "another model");
        pfaff_integrator_free(restore(systems[i], s));
        pfaff_integrator_free(run);
    }
    for (int i = 0; i < 11; i++)
        pfaff_system_free(systems[i]);
}

static void damage_is_named(void **state)
{
    pfaff_system *system = system_of(ball, NULL, NULL);
    pfaff_integrator *run = run_of_example("bouncing_ball");
    saved s = save(run);
    for (size_t i = 0; i < s.length; i += i < 20 ? 1 : 37) {
        s.bytes[i] ^= 4;
        assert_refused(system, s, PFAFF_E_FILE, i < 8 ? "not a saved state" : "checksum");
        s.bytes[i] ^= 4;
        assert_refused(system, (saved){s.bytes, i}, PFAFF_E_FILE, i < 17 ? "not a saved state" : "cut short");
    }
    s.bytes[8] = 2;
    seal(s);
    assert_refused(system, s, PFAFF_E_FILE, "format 2, from a later release");
    free(s.bytes);
    static const struct {
        const char *name;
        double value;
    } lies[] = {{"now.y", NAN},       {"now.modes", 2},          {"now.rank", 0.5},     {"settings.method", 7},
                {"contacts.near", 1}, {"settings.tolerance", 0}, {"control.method", 5}, {"pace.culprit", 1}};
    for (size_t i = 0; i < COUNT(lies); i++) {
        s = save(run);
        unsigned char *values = field_named(s, lies[i].name).values;
        if (values)
            memcpy(values, &lies[i].value, sizeof(double));
        seal(s);
        assert_refused(system, s, PFAFF_E_FILE, lies[i].name);
        free(s.bytes);
    }
    pfaff_integrator_free(run);
    pfaff_system_free(system);
}

typedef struct {
    pfaff_integrator *run;
    double sum;
    int saves;
} recorder;

static pfaff_status save_at_each_row(void *user, const double *row, size_t count)
{
    recorder *r = user;
    r->sum += row[count - 1] + row[1];
    if (r->saves > 0 && r->saves++)
        free(save(r->run).bytes);
    return PFAFF_OK;
}

static void a_receiver_of_rows_may_save(void **state)
{
    recorder r[2] = {{run_of_example("woodpecker")}, {run_of_example("woodpecker"), .saves = 1}};
    for (int i = 0; i < 2; i++) {
        assert_ok(pfaff_integrator_run(r[i].run, 0.2, 0.002, save_at_each_row, &r[i]));
        pfaff_integrator_free(r[i].run);
    }
    assert_int_equal(r[1].saves, 102);
    assert_true(r[0].sum == r[1].sum);
}

static pfaff_status full_disk(void *user, const char *bytes, size_t length)
{
    ++*(int *)user;
    return PFAFF_E_FILE;
}

static void a_failed_write_ends_the_saving_and_not_the_run(void **state)
{
    pfaff_integrator *run = run_of_example("bouncing_ball");
    int calls = 0;
    assert_int_equal(pfaff_integrator_save(run, full_disk, &calls), PFAFF_E_FILE);
    assert_int_equal(calls, 1);
    assert_near(next_event(run, 1, PFAFF_EVENT_IMPACT, "floor"), sqrt(2 / 9.81), 1e-11);
    pfaff_integrator_free(run);
}

static void each_allocation_may_fail_and_saving_makes_none(void **state)
{
    pfaff_system *system = system_of(cart, NULL, NULL);
    pfaff_integrator *run = begin_trial(system, &(trial){.by = "m"}), *restored = NULL;
    assert_ok(pfaff_integrator_replay(run, "u", (double[]){0, 2}, (double[]){4, 8}, 2));
    saved s = save(run);
    ration r = {1, 0};
    pfaff_context *context = rationed_context(&r);
    long failures = 0;
    for (pfaff_status status;
         r.left = failures,
         (status = pfaff_integrator_restore(&restored, system, s.bytes, s.length, context)) != PFAFF_OK;
         failures++) {
        assert_int_equal(status, PFAFF_E_MEMORY);
        assert_int_equal(r.alive, 1);
    }
    assert_true(failures > 8);
    r.left = 0;
    free(save(restored).bytes);
    free(s.bytes);
    pfaff_integrator_free(restored);
    pfaff_integrator_free(run);
    pfaff_context_free(context);
    pfaff_system_free(system);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(a_run_that_is_restored_again_and_again_has_the_bits_of_one_that_is_not),
        cmocka_unit_test(a_sparse_jacobian_goes_along),
        ON_BOTH_ENGINES(accounts_go_on),
        ON_BOTH_ENGINES(settings_parameters_and_logs_go_along),
        cmocka_unit_test(an_event_that_waits_is_still_reported),
        ON_BOTH_ENGINES(other_kinks_are_found_again_from_the_state),
        cmocka_unit_test(only_the_same_model_takes_a_state),
        cmocka_unit_test(tables_and_calls_make_another_model),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(a_receiver_of_rows_may_save),
        cmocka_unit_test(a_failed_write_ends_the_saving_and_not_the_run),
        cmocka_unit_test(each_allocation_may_fail_and_saving_makes_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

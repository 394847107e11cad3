/* The call behind `pfaff equations`. The equations themselves are read back in tests/command. */
#include "support.h"

static pfaff_status keep_text(void *kept, const char *text, size_t length)
{
    append(kept, "%.*s", (int)length, text);
    return PFAFF_OK;
}

static pfaff_status count_bytes(void *count, const char *text, size_t length)
{
    *(size_t *)count += length;
    return PFAFF_OK;
}

static pfaff_status refuse_text(void *user, const char *text, size_t length)
{
    return PFAFF_E_FILE;
}

static pfaff_status give_one(void *user, const pfaff_point *at, double *values)
{
    values[0] = 1;
    return PFAFF_OK;
}

static void what_callbacks_give_is_named(void **state)
{
    pfaff_system *system;
    assert_ok(pfaff_system_create(&system, NULL));
    assert_ok(pfaff_system_add_signal(system, "wind", give_one, NULL));
    assert_ok(pfaff_system_add_text(system, "coord x, y\npotential 3*y\nforce 2*wind on x"));
    assert_ok(pfaff_system_add_dynamics(system, give_one, give_one, NULL, NULL));
    assert_ok(pfaff_system_add_holonomic(system, "rail", 1, give_one, NULL, NULL, NULL));
    assert_ok(pfaff_system_compile(system));
    model_text kept = {""};
    assert_ok(pfaff_system_write_equations(system, PFAFF_NOTATION_PLAIN, keep_text, &kept, NULL));
    assert_contains(kept.text, "x: M_callback[1,1]*x'' + M_callback[2,1]*y'' = 2*wind + F_callback[1] +");
    assert_contains(kept.text, "M_callback[2,2]*y'' + 3 = F_callback[2] + A_callback[1,2]*lambda(rail)\n");
    assert_contains(kept.text, "rail: f_callback[1] = 0\n");
    assert_contains(kept.text, "# A callback gives wind.\n");
    pfaff_system_free(system);
}

static void failures_are_explained(void **state)
{
    pfaff_context *context;
    pfaff_system *system;
    size_t count = 0;
    assert_ok(pfaff_context_create(&context));
    assert_ok(pfaff_system_create(&system, NULL));
    assert_ok(pfaff_system_add_text(system, "coord x\nkinetic x'^2"));
    assert_int_equal(pfaff_system_write_equations(system, 0, count_bytes, &count, context), PFAFF_E_ORDER);
    assert_ok(pfaff_system_compile(system));
    assert_int_equal(pfaff_system_write_equations(NULL, 0, count_bytes, &count, context), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_system_write_equations(system, 0, NULL, NULL, context), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_system_write_equations(system, 0, refuse_text, NULL, context), PFAFF_E_CALLBACK);
    assert_contains(pfaff_context_message(context), "the function that writes");
    assert_int_equal(count, 0);
    pfaff_system_free(system);
    pfaff_context_free(context);
}

/* The sanitizers see whether a failure leaks. */
static void memory_may_run_out_anywhere(void **state)
{
    pfaff_context *context;
    pfaff_system *system;
    size_t count = 0, limit = 1000;
    assert_ok(pfaff_context_create(&context));
    assert_ok(pfaff_system_load(&system, "doc/examples/rolling_disk.pfaff", NULL));
    for (pfaff_status status = PFAFF_E_LIMIT; status != PFAFF_OK; limit += limit / 8) {
        assert_int_equal(status, PFAFF_E_LIMIT);
        assert_int_equal(count, 0);
        assert_ok(pfaff_context_set_limit(context, PFAFF_LIMIT_MEMORY, limit));
        status = pfaff_system_write_equations(system, PFAFF_NOTATION_LATEX, count_bytes, &count, context);
    }
    assert_true(limit > 10000 && count > 500);
    pfaff_system_free(system);
    pfaff_context_free(context);
}

/* Written out, each of these would double in length with every level. */
static void depth_costs_no_stack_and_no_blow_up(void **state)
{
    static const char *const steps[] = {"f*f", "sin(f) + f*x", "f*sin(x + i)", "if(f < i, f, x*f)",
                                        "f/(f + i)"};
    for (size_t k = 0; k < COUNT(steps); k++) {
        model_text model = {""};
        append(&model,
               "coord x\nkinetic x'^2\nlet step(f, i) = %s, g[0] = x\n"
               "for i in 1..10000\nlet g[i] = step(g[i-1], i)\nend\nforce g[10000] on x",
               steps[k]);
        pfaff_system *system;
        size_t count = 0;
        assert_ok(pfaff_system_parse(&system, model.text, NULL));
        assert_ok(pfaff_system_write_equations(system, k % 2, count_bytes, &count, NULL));
        assert_in_range(count, 10000 / 2, 10000 * 200);
        pfaff_system_free(system);
    }
}

static void names_that_would_share_a_symbol_are_told_apart(void **state)
{
    pfaff_system *system;
    assert_ok(pfaff_system_parse(
        &system, "param x1 = 1, x₁ = 2\ncoord theta, θ\nlagrangian theta'^2/2 + θ'^2/2 - x1*theta - x₁*θ",
        NULL));
    model_text kept = {""};
    assert_ok(pfaff_system_write_equations(system, PFAFF_NOTATION_LATEX, keep_text, &kept, NULL));
    assert_contains(kept.text, "\\ddot{\\mathtt{theta}} + \\mathtt{x1}");
    assert_contains(kept.text, "\\ddot{\\theta} + x_{1}");
    pfaff_system_free(system);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_callbacks_give_is_named),
        cmocka_unit_test(names_that_would_share_a_symbol_are_told_apart),
        cmocka_unit_test(failures_are_explained),
        cmocka_unit_test(memory_may_run_out_anywhere),
        cmocka_unit_test(depth_costs_no_stack_and_no_blow_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

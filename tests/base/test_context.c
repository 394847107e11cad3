#include "support.h"

static void each_limit_refuses_by_name(void **state)
{
    static const size_t values[] = {
        [PFAFF_LIMIT_TEXT] = 100,  [PFAFF_LIMIT_NESTING] = 2, [PFAFF_LIMIT_RANGE] = 9,
        [PFAFF_LIMIT_GRAPH] = 100, [PFAFF_LIMIT_WORK] = 100,  [PFAFF_LIMIT_MEMORY] = 30000};
    for (size_t limit = 0; limit < COUNT(values); limit++) {
        pfaff_context *context;
        pfaff_system *system;
        assert_ok(pfaff_context_create(&context));
        assert_ok(pfaff_context_set_limit(context, (pfaff_limit)limit, values[limit]));
        assert_int_equal(pfaff_system_load(&system, "doc/examples/chain.pfaff", context), PFAFF_E_LIMIT);
        assert_null(system);
        model_text words = {""};
        append(&words, "'%s' limit of %zu", pfaff_limit_name((pfaff_limit)limit), values[limit]);
        assert_contains(pfaff_context_message(context), words.text);
        pfaff_context_free(context);
    }
}

static pfaff_status forbid(void *user, const char *path)
{
    return PFAFF_E_FILE;
}

static pfaff_status cancel(void *user, double t)
{
    return PFAFF_E_CANCELLED;
}

static void the_host_can_forbid_files_and_cancel_reading(void **state)
{
    pfaff_context *context;
    pfaff_system *system;
    assert_ok(pfaff_context_create(&context));
    assert_int_equal(pfaff_system_load(&system, "doc/missing.pfaff", context), PFAFF_E_FILE);
    assert_contains(pfaff_context_message(context), "'doc/missing.pfaff': No such file");
    assert_int_equal(pfaff_system_load(&system, "doc", context), PFAFF_E_FILE);
    assert_ok(pfaff_context_set_file_filter(context, forbid, NULL));
    assert_int_equal(pfaff_system_load(&system, "doc/examples/chain.pfaff", context), PFAFF_E_FILE);
    assert_contains(pfaff_context_message(context), "forbids");
    assert_ok(pfaff_context_set_monitor(context, cancel, NULL));
    assert_int_equal(pfaff_system_parse(&system, "const n = sum(i in 1..1e6, i)", context), PFAFF_E_CANCELLED);
    pfaff_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_limit_refuses_by_name),
        cmocka_unit_test(the_host_can_forbid_files_and_cancel_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

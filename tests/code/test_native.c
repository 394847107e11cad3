/* The linker sends the library's mmap and mprotect through this file. */
#include "code/native.h"
#include "random_graph.h"
#include <sys/mman.h>

static bool refuse_execution, writable_and_executable;
static int made_executable;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_mprotect(void *address, size_t size, int protection);
void *__real_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);

int __wrap_mprotect(void *address, size_t size, int protection)
{
    writable_and_executable |= protection & PROT_WRITE && protection & PROT_EXEC;
    made_executable += (protection & PROT_EXEC) != 0;
    return refuse_execution && protection & PROT_EXEC ? -1 : __real_mprotect(address, size, protection);
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    writable_and_executable |= protection & PROT_WRITE && protection & PROT_EXEC;
    return __real_mmap(address, size, protection, flags, file, offset);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int allow_execution(void **state)
{
    refuse_execution = false;
    return 0;
}

static void compare_engines(graph_trial *trial, const pfaff__node *roots, size_t count, double within)
{
    random_graph *r = &trial->graph;
    pfaff__tape tape = pfaff__tape_record(&r->graph, r->graph.heap, &r->layout, roots, count);
    double expected[MOST_TERMS], found[MOST_TERMS],
        *work = PFAFF__NEW(r->graph.heap, double, pfaff__tape_work(&tape) + 1);
    interpret(r, roots, count, expected);
    pfaff__native native = pfaff__native_compile(&trial->job, &tape);
    assert_non_null(native.run);
    pfaff__tape_prepare(&tape, r->setting, work);
    for (int again = 0; again < 2; again++) /* a run must leave the prepared work alone */
        native.run(r->y, found, r->setting, work);
    pfaff__native_release(&native);
    assert_near(work[pfaff__tape_work(&tape)], 0, 0);
    for (size_t i = 0; i < count; i++) {
        if (found[i] != expected[i] && !(isnan(found[i]) && isnan(expected[i])))
            assert_near(found[i], expected[i], within);
    }
}

/* Few outputs leave products to be fused; many keep more values alive than there are registers. */
static void check_random_code(void *argument)
{
    graph_trial *trial = argument;
    random_graph *r = &trial->graph;
    grow_graph(r, &trial->job.scratch, MOST_TERMS);
    pfaff__node roots[MOST_TERMS];
    size_t count = 1 + pick(&r->seed, MOST_TERMS);
    for (size_t i = 0; i < count; i++)
        roots[i] = r->node[pick(&r->seed, MOST_TERMS)];
    compare_engines(trial, roots, count, 1e-11);
}

static void random_code_matches_the_interpreter(void **state)
{
    if (pfaff__native_obstacle())
        skip();
    for_each_seed(1000, check_random_code);
}

static void check_special_values(void *argument)
{
    static const double values[] = {0.0, -0.0, 1, -2.5, INFINITY, -INFINITY, NAN};
    graph_trial *trial = argument;
    random_graph *r = &trial->graph;
    grow_graph(r, &trial->job.scratch, 0);
    pfaff__node roots[OP_SELECT + 1], q[3];
    for (size_t i = 0; i < 3; i++)
        q[i] = pfaff__variable(&r->graph, VAR_POSITION, i);
    for (unsigned op = OP_NEG; op <= OP_SELECT; op++)
        roots[op - OP_NEG] = pfaff__make(&r->graph, op, q[0], q[1], q[2]);
    for (size_t k = 0; k < COUNT(values) * COUNT(values); k++) {
        r->y[0] = values[k / COUNT(values)];
        r->y[1] = values[k % COUNT(values)];
        compare_engines(trial, roots, OP_SELECT - OP_NEG + 1, 1e-15);
    }
}

static void zeros_infinities_and_nan_match_the_interpreter(void **state)
{
    if (pfaff__native_obstacle())
        skip();
    for_each_seed(1, check_special_values);
}

static void check_jittered_conditions(void *argument)
{
    graph_trial *trial = argument;
    random_graph *r = &trial->graph;
    pfaff__graph *g = &r->graph;
    grow_graph(r, &trial->job.scratch, 0);
    pfaff__node conditions[20];
    for (size_t i = 0; i < COUNT(conditions); i++) { /* not (a and b), ever deeper */
        pfaff__node test =
            pfaff__make(g, OP_LESS, pfaff__variable(g, VAR_POSITION, i % VARIABLES), PFAFF__ZERO, 0);
        conditions[i] = pfaff__sub(g, PFAFF__ONE, i ? pfaff__mul(g, test, conditions[i - 1]) : test);
    }
    double exact[COUNT(conditions)], jittered[COUNT(conditions)];
    interpret(r, conditions, COUNT(conditions), exact);
    pfaff__tape tape = pfaff__tape_record(g, g->heap, &r->layout, conditions, COUNT(conditions));
    double *work = PFAFF__NEW(g->heap, double, pfaff__tape_work(&tape));
    pfaff__tape_prepare(&tape, r->setting, work);
    pfaff__tape_jitter(&tape, r->y, jittered, r->setting, work, &r->seed);
    for (size_t i = 0; i < COUNT(conditions); i++)
        assert_near(jittered[i], exact[i], 0);
}

static void jitter_leaves_conditions_exact(void **state)
{
    for_each_seed(50, check_jittered_conditions);
}

static void no_page_is_writable_and_executable(void **state)
{
    if (pfaff__native_obstacle())
        skip();
    made_executable = 0;
    pfaff_integrator *run = run_of_example("rolling_disk");
    advance(run, 1);
    assert_int_equal(pfaff_integrator_engine(run), PFAFF_ENGINE_NATIVE);
    assert_string_equal(pfaff_integrator_engine_note(run), "");
    assert_near(pfaff_integrator_statistic(run, PFAFF_STAT_PIVOTED), 0, 0);
    assert_true(made_executable > 0);
    assert_false(writable_and_executable);
    pfaff_integrator_free(run);
}

static void the_reference_takes_over_where_execution_is_refused(void **state)
{
    refuse_execution = true;
    pfaff_integrator *run = run_of_example("atwood");
    advance(run, 0.5);
    assert_near(get(run, "tension"), 48, 1e-12);
    assert_int_equal(pfaff_integrator_engine(run), PFAFF_ENGINE_REFERENCE);
    assert_contains(pfaff_integrator_engine_note(run),
                    pfaff__native_obstacle() ? "processor" : "executable memory");
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_code_matches_the_interpreter),
        cmocka_unit_test(zeros_infinities_and_nan_match_the_interpreter),
        cmocka_unit_test(jitter_leaves_conditions_exact),
        cmocka_unit_test(no_page_is_writable_and_executable),
        cmocka_unit_test_teardown(the_reference_takes_over_where_execution_is_refused, allow_execution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

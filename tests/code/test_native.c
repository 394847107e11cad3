/* The linker sends the library's mmap and mprotect through this file. */
#include "code/routine.h"
#include "random_graph.h"
#include <sys/mman.h>

static bool writable_and_executable;
static int made_executable, most_executable = INT32_MAX;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_mprotect(void *address, size_t size, int protection);
void *__real_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);

int __wrap_mprotect(void *address, size_t size, int protection)
{
    writable_and_executable |= protection & PROT_WRITE && protection & PROT_EXEC;
    made_executable += (protection & PROT_EXEC) != 0;
    return protection & PROT_EXEC && made_executable > most_executable
               ? -1
               : __real_mprotect(address, size, protection);
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    writable_and_executable |= protection & PROT_WRITE && protection & PROT_EXEC;
    return __real_mmap(address, size, protection, flags, file, offset);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int allow_execution(void **state)
{
    most_executable = INT32_MAX;
    return 0;
}

static const pfaff__target targets[] = {{1, false}, {1, true}, {4, false}, {4, true}, {8, true}};

static double *spread(pfaff__heap *heap, const double *values, size_t count, size_t lanes, size_t lane)
{
    double *wide = PFAFF__NEW(heap, double, count *lanes);
    for (size_t i = 0; i < count * lanes; i++)
        wide[i] = i % lanes == lane ? values[i / lanes] : 0.1 * (double)i;
    return wide;
}

/* One lane has the graph's values, and the others have something else. */
static void run_on(graph_trial *trial, const pfaff__node *roots, size_t count, pfaff__target target,
                   double *found)
{
    random_graph *r = &trial->graph;
    pfaff__heap *heap = r->graph.heap;
    size_t lanes = target.lanes, lane = pick(&r->seed, target.lanes);
    pfaff__workshop shop = {.job = &trial->job, .heap = heap, .target = target};
    pfaff__routine routine;
    pfaff__routine_make(&routine, &shop, &r->graph, &r->layout, roots, NULL, count);
    assert_false(shop.is_refused);
    double *work = PFAFF__NEW(heap, double, shop.work_length + 1),
           *out = PFAFF__NEW(heap, double, count *lanes);
    const double *setting = spread(heap, r->setting, COUNT(r->setting), lanes, lane);
    pfaff__routine_prepare(&routine, setting, work);
    for (int again = 0; again < 2; again++) /* a run must leave the prepared work alone */
        pfaff__routine_run(&routine, spread(heap, r->y, COUNT(r->y), lanes, lane), out, setting, work);
    pfaff__routine_release(&routine);
    assert_near(work[shop.work_length], 0, 0);
    for (size_t i = 0; i < count; i++)
        found[i] = out[i * lanes + lane];
}

/* Each target is near the interpreter, and all give the same as the first. */
static void compare_engines(graph_trial *trial, const pfaff__node *roots, size_t count, double within)
{
    double *expected = PFAFF__NEW(trial->graph.graph.heap, double, 2 * count), *found = expected + count;
    interpret(&trial->graph, roots, count, expected);
    for (size_t k = 0; k < COUNT(targets); k++) {
        if (targets[k].has_avx512 && !pfaff__native_target(1).has_avx512)
            continue;
        run_on(trial, roots, count, targets[k], found);
        for (size_t i = 0; i < count; i++) {
            if (found[i] != expected[i] && !(isnan(found[i]) && isnan(expected[i])))
                assert_near(found[i], expected[i], k == 0 ? within : 0);
            expected[i] = found[i];
        }
    }
}

/* Few outputs leave products to be fused; many keep more values alive than there are registers; and very many
 * make code that is long enough for short offsets to matter. */
static void check_random_code(void *argument)
{
    graph_trial *trial = argument;
    random_graph *r = &trial->graph;
    grow_graph(r, &trial->job.scratch, MOST_TERMS);
    size_t count = pick(&r->seed, 16) ? 1 + pick(&r->seed, MOST_TERMS) : 9000;
    pfaff__node *roots = PFAFF__NEW(&trial->job.scratch, pfaff__node, count);
    for (size_t i = 0; i < count; i++)
        roots[i] = r->node[pick(&r->seed, MOST_TERMS)];
    compare_engines(trial, roots, count, 1e-11);
}

static void random_code_matches_the_interpreter(void **state)
{
    if (pfaff__native_obstacle())
        skip();
    for_each_seed(400, check_random_code);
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

static void check_sines(void *argument)
{
    graph_trial *trial = argument;
    random_graph *r = &trial->graph;
    grow_graph(r, &trial->job.scratch, 0);
    pfaff__node angle = pfaff__variable(&r->graph, VAR_POSITION, 0),
                roots[] = {pfaff__call(&r->graph, OP_SIN, angle), pfaff__call(&r->graph, OP_COS, angle)};
    pfaff__tape tape = pfaff__tape_record(&r->graph, r->graph.heap, &r->layout, roots, 2);
    pfaff__native native = pfaff__native_compile(&trial->job, &tape, pfaff__native_target(1));
    double found[2], *work = PFAFF__NEW(r->graph.heap, double, pfaff__tape_work(&tape));
    for (int k = 0; k < 200000; k++) { /* every other one is as near a zero as a double can be */
        double x = uniform(&r->seed, -1, 1) * pow(2, uniform(&r->seed, -10, 45));
        x = k % 2 ? x : round(x) * (PI / 2);
        native.run(&x, found, r->setting, work);
        assert_near(found[0], (double)sinl(x), 0x1p-51 * fabs(found[0]));
        assert_near(found[1], (double)cosl(x), 0x1p-51 * fabs(found[1]));
    }
    native.run(&(double){1e15}, found, r->setting, work);
    assert_true(isnan(found[0]) && isnan(found[1]));
    pfaff__native_release(&native);
}

static void sines_keep_their_digits(void **state)
{
    if (pfaff__native_obstacle())
        skip();
    for_each_seed(1, check_sines);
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
    bool has_obstacle = pfaff__native_obstacle();
    most_executable = made_executable + 1; /* the trial gets through, and then the code does not */
    pfaff_integrator *run = run_of_example("atwood");
    advance(run, 0.5);
    assert_near(get(run, "tension"), 48, 1e-12);
    assert_int_equal(pfaff_integrator_engine(run), PFAFF_ENGINE_REFERENCE);
    assert_contains(pfaff_integrator_engine_note(run), has_obstacle ? "processor" : "executable memory");
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_code_matches_the_interpreter),
        cmocka_unit_test(zeros_infinities_and_nan_match_the_interpreter),
        cmocka_unit_test(sines_keep_their_digits),
        cmocka_unit_test(jitter_leaves_conditions_exact),
        cmocka_unit_test(no_page_is_writable_and_executable),
        cmocka_unit_test_teardown(the_reference_takes_over_where_execution_is_refused, allow_execution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

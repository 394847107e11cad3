#include "expr/derivative.h"
#include "random_graph.h"

enum { TERMS = 70 };

static void check_values(void *argument)
{
    graph_trial *trial = argument;
    random_graph *r = &trial->graph;
    grow_graph(r, &trial->job.scratch, MOST_TERMS);
    double values[MOST_TERMS];
    interpret(r, r->node, r->count, values);
    for (size_t i = 0; i < r->count; i++)
        assert_near(values[i], r->value[i], 1e-11);
}

static void simplifying_keeps_every_value(void **state)
{
    for_each_seed(200, check_values);
}

/* A difference of order 4, along a direction in y and in time. */
static void differentiate(random_graph *r, const double *way, double pace, double *slopes)
{
    static const double shifts[] = {-2, -1, 1, 2}, weights[] = {1, -8, 8, -1};
    const double h = 1e-5;
    double y[COUNT(r->y)], t = r->setting[0], values[TERMS];
    memcpy(y, r->y, sizeof y);
    memset(slopes, 0, TERMS * sizeof *slopes);
    for (size_t k = 0; k < 4; k++) {
        for (size_t i = 0; i < COUNT(y); i++)
            r->y[i] = y[i] + shifts[k] * h * way[i];
        r->setting[0] = t + shifts[k] * h * pace;
        interpret(r, r->node, TERMS, values);
        for (size_t i = 0; i < TERMS; i++)
            slopes[i] += weights[k] * values[i] / (12 * h);
    }
    memcpy(r->y, y, sizeof y);
    r->setting[0] = t;
}

static void compare(random_graph *r, const pfaff__node *exact, const double *way, double pace)
{
    double slopes[TERMS], values[TERMS];
    differentiate(r, way, pace, slopes);
    interpret(r, exact, TERMS, values);
    for (size_t i = 0; i < TERMS; i++)
        assert_near(values[i], slopes[i], 1e-8 * (1 + fabs(slopes[i])));
}

static void check_gradients(void *argument)
{
    graph_trial *trial = argument;
    random_graph *r = &trial->graph;
    grow_graph(r, &trial->job.scratch, TERMS);
    pfaff__node exact[COUNT(r->y)][TERMS] = {{0}};
    pfaff__partials partials = {0};
    for (size_t i = 0; i < TERMS; i++) {
        pfaff__gradient(&r->graph, r->node[i], USES_COORDINATES, &partials);
        for (size_t k = 0; k < partials.count; k++)
            exact[r->layout.offset[partials.at[k].kind] + partials.at[k].index][i] = partials.at[k].value;
    }
    for (size_t j = 0; j < COUNT(r->y); j++) {
        double way[COUNT(r->y)] = {0};
        way[j] = 1;
        compare(r, exact[j], way, 0);
    }
}

static void gradients_match_finite_differences(void **state)
{
    for_each_seed(300, check_gradients);
}

static void check_rates(void *argument)
{
    graph_trial *trial = argument;
    random_graph *r = &trial->graph;
    grow_graph(r, &trial->job.scratch, TERMS);
    for (int coasting = 0; coasting < 2; coasting++) {
        pfaff__node exact[TERMS];
        double way[COUNT(r->y)];
        for (size_t i = 0; i < TERMS; i++)
            exact[i] = (coasting ? pfaff__coasting_rate : pfaff__rate)(&r->graph, r->node[i]);
        for (size_t i = 0; i < VARIABLES; i++) {
            way[i] = r->y[VARIABLES + i];
            way[VARIABLES + i] = coasting ? 0 : r->setting[1 + VARIABLES + i];
        }
        compare(r, exact, way, 1);
    }
}

static void time_derivatives_match_finite_differences(void **state)
{
    for_each_seed(300, check_rates);
}

static void a_branch_not_taken_cannot_spoil_a_force(void **state)
{
    pfaff_integrator *run = run_of("coord x, y\nstart x = -1\nkinetic (x'^2 + y'^2)/2\n"
                                   "potential if(x > 0, sqrt(x), 2*x) + max(0, x)^1.5\n"
                                   "dissipation norm([x', y'])^3\noutput slope = (max(x, 0)^0.5)'");
    assert_near(get(run, "x''"), -2, 0);
    assert_near(get(run, "slope"), 0, 0);
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simplifying_keeps_every_value),
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(time_derivatives_match_finite_differences),
        ON_BOTH_ENGINES(a_branch_not_taken_cannot_spoil_a_force),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

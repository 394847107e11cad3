/* Seeded random expressions. Each is built twice: as nodes, which simplify, and as plain arithmetic. */
#ifndef PFAFF_TESTS_RANDOM_GRAPH_H
#define PFAFF_TESTS_RANDOM_GRAPH_H

#include "code/tape.h"
#include "expr/arithmetic.h"
#include "support.h"

enum { VARIABLES = 4, MOST_TERMS = 400 };

/* y holds positions and velocities; the setting holds the time, parameters and accelerations. */
typedef struct {
    pfaff__graph graph;
    pfaff__layout layout;
    double y[2 * VARIABLES], setting[1 + 2 * VARIABLES];
    pfaff__node node[MOST_TERMS];
    double value[MOST_TERMS];
    size_t count;
    uint64_t seed;
} random_graph;

static inline void add_term(random_graph *r, pfaff__node node, double value)
{
    r->node[r->count] = node;
    r->value[r->count++] = value;
}

/* Keeps away from poles and jumps, where rounding or a finite difference would decide the outcome. */
static inline bool is_tame(unsigned op, double a, double b, double result)
{
    bool at_jump = op == OP_MIN || op == OP_MAX || op == OP_LESS || op == OP_AT_MOST;
    bool at_edge = (op == OP_ASIN || op == OP_ACOS) && fabs(a) > 0.9;
    bool at_pole =
        (op == OP_DIV && fabs(b) < 0.2) || ((op == OP_LOG || op == OP_POW || op == OP_SQRT) && a < 0.2);
    bool at_zero = (op == OP_ABS || op == OP_SIGN || op == OP_ATAN2) && fabs(a) < 0.1;
    return fabs(result) < 4 && !at_edge && !at_pole && !at_zero && !(at_jump && fabs(a - b) < 0.05);
}

static inline void add_operation(random_graph *r)
{
    unsigned op =
        pick(&r->seed, 3) ? OP_ADD + pick(&r->seed, 3) : OP_NEG + pick(&r->seed, OP_SELECT - OP_NEG + 1);
    size_t at[4];
    for (size_t k = 0; k < 4; k++)
        at[k] = pick(&r->seed, (unsigned)r->count);
    pfaff__node first = r->node[at[0]];
    double a = r->value[at[0]];
    if (op == OP_SELECT) {
        if (fabs(a - r->value[at[3]]) < 0.05)
            return;
        first = pfaff__make(&r->graph, OP_LESS, first, r->node[at[3]], 0);
        a = a < r->value[at[3]];
    }
    double result = pfaff__compute(op, a, r->value[at[1]], r->value[at[2]]);
    if (is_tame(op, a, r->value[at[1]], result))
        add_term(r, pfaff__make(&r->graph, op, first, r->node[at[1]], r->node[at[2]]), result);
}

static inline void grow_graph(random_graph *r, pfaff__heap *heap, size_t count)
{
    pfaff__graph_init(&r->graph, heap);
    r->layout =
        (pfaff__layout){{[VAR_VELOCITY] = VARIABLES, [VAR_PARAMETER] = 1, [VAR_ACCELERATION] = 1 + VARIABLES}};
    r->count = 0;
    for (size_t i = 0; i < COUNT(r->setting); i++)
        r->setting[i] = uniform(&r->seed, -2, 2);
    add_term(r, pfaff__variable(&r->graph, VAR_TIME, 0), r->setting[0]);
    for (size_t i = 0; i < VARIABLES; i++) {
        static const double numbers[VARIABLES] = {2, -0.5, 3, 1};
        add_term(r, pfaff__variable(&r->graph, VAR_POSITION, i), r->y[i] = uniform(&r->seed, -2, 2));
        add_term(r, pfaff__variable(&r->graph, VAR_VELOCITY, i),
                 r->y[VARIABLES + i] = uniform(&r->seed, -2, 2));
        add_term(r, pfaff__variable(&r->graph, VAR_PARAMETER, i), r->setting[1 + i]);
        add_term(r, pfaff__number(&r->graph, numbers[i]), numbers[i]);
    }
    while (r->count < count)
        add_operation(r);
}

static inline void interpret(random_graph *r, const pfaff__node *nodes, size_t count, double *values)
{
    pfaff__tape tape = pfaff__tape_record(&r->graph, r->graph.heap, &r->layout, nodes, count);
    double *work = PFAFF__NEW(r->graph.heap, double, pfaff__tape_work(&tape));
    pfaff__tape_prepare(&tape, r->setting, work);
    pfaff__tape_run(&tape, r->y, values, r->setting, work);
}

typedef struct {
    pfaff__job job;
    random_graph graph;
} graph_trial;

/* Calls `check` on a graph_trial for each seed. */
static inline void for_each_seed(unsigned seeds, void (*check)(void *trial))
{
    pfaff__host host = pfaff__host_of(NULL);
    pfaff__message message;
    for (unsigned seed = 1; seed <= seeds; seed++) {
        graph_trial trial = {.job = {.host = &host, .message = &message},
                             .graph.seed = seed * 0x9E3779B97F4A7C15U};
        assert_ok(pfaff__protect(&trial.job, check, &trial));
    }
}

#endif

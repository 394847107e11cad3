/* The Taylor coefficients of nodes along a motion, order by order (Jorba and Zou; Nedialkov and Pryce).
 *
 * Stage k finds the accelerations and the multipliers of order k. A node that is differentiated in time runs
 * ahead of them by its lead: positions by 2, velocities by 1. Each coefficient is linear in those of its
 * operands at the same order, plus a history: a sum of products of lower orders, of a pair of series. */
#ifndef PFAFF_EXPR_RECURRENCE_H
#define PFAFF_EXPR_RECURRENCE_H

#include "expr/graph.h"

/* The time derivative, left as a node that shifts its operand's coefficients. Only this file can evaluate it.
 */
pfaff__node pfaff__shifted(pfaff__graph *g, pfaff__node node);

/* Within a step. What is rough has a jump, a kink or a table that nothing holds, and so has no series. */
typedef enum { COURSE_STILL, COURSE_SMOOTH, COURSE_ROUGH } pfaff__course;

typedef struct {
    pfaff__node node;
    uint8_t lead;
    bool is_recalled; /* something reads a coefficient of an earlier stage */
    uint32_t pair[2]; /* or PFAFF__NONE; only a function of two operands has a second */
} pfaff__series_term;

typedef struct {
    pfaff__node left, right;
    uint8_t lead;
    bool is_ahead; /* the left one runs ahead, so the history also takes its product with the right's order 0 */
} pfaff__pair;

typedef struct {
    pfaff__graph *g;
    const pfaff__node *state_rates;
    PFAFF__LIST(uint8_t) course; /* by node */
    pfaff__map term_of;
    PFAFF__LIST(pfaff__series_term) terms; /* within a stage, each reads only those before it */
    PFAFF__LIST(pfaff__pair) pairs;
} pfaff__recurrences;

/* plan.c */
pfaff__course pfaff__course_of(pfaff__recurrences *r, pfaff__node node);
/* Lists what the roots need at each stage. Returns false if some of that has no series. */
bool pfaff__plan_series(pfaff__recurrences *r, const pfaff__node *roots, size_t count);

static inline bool pfaff__flows(const pfaff__recurrences *r, pfaff__node node)
{
    return r->course.at[node] != COURSE_STILL;
}

static inline const pfaff__series_term *pfaff__term_of(const pfaff__recurrences *r, pfaff__node node)
{
    return &r->terms.at[r->term_of.at[node]];
}

/* A shift has its depth in b. One of no depth is a ramp: each coefficient times its order. */
static inline unsigned pfaff__depth_of(const pfaff__graph *g, pfaff__cell shift)
{
    return (unsigned)pfaff__cell_of(g, shift.b).value;
}

typedef enum { FACTOR_ORDER, FACTOR_INVERSE, FACTOR_FALLING, FACTOR_INVERSE_FALLING, FACTORS } pfaff__factor;

static inline double pfaff__factor_at(pfaff__factor factor, double order)
{
    double value = factor >= FACTOR_FALLING ? order * (order - 1) : order;
    return factor % 2 && value != 0 ? 1 / value : value;
}

/* Builds stages as nodes of some graph. */
typedef struct pfaff__stage pfaff__stage;
struct pfaff__stage {
    const pfaff__recurrences *r;
    pfaff__graph *g;
    const pfaff__node *accelerations, *multipliers; /* of this stage; NULL for zeros */

    /* Either the stage is known, and `known` has so many orders of each term; or the nodes serve every stage
     * from 1 on, it has only the latest, and the three functions supply the rest. */
    int k;
    size_t orders;
    pfaff__node *known;
    pfaff__node (*recall)(pfaff__stage *stage, pfaff__node node, unsigned lead);
    pfaff__node (*history)(pfaff__stage *stage, size_t pair);
    pfaff__node (*factor)(pfaff__stage *stage, pfaff__factor factor, unsigned lead);

    /* A coefficient that this stage did not work out: of order 0, or any that is PFAFF__NONE in `known`. */
    pfaff__node (*given)(pfaff__stage *stage, pfaff__node node, size_t order);
    void *user;
};

/* recurrence.c */
void pfaff__build_stage(pfaff__stage *stage);
/* Of order k + lead. */
pfaff__node pfaff__coefficient(pfaff__stage *stage, pfaff__node node, unsigned lead);
/* For a stage that is known. */
pfaff__node pfaff__coefficient_at(pfaff__stage *stage, pfaff__node node, size_t order);

#endif

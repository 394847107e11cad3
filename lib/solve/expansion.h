/* The Taylor series of a motion in given modes. The matrix is factorized once, and serves every order.
 *
 * One routine finds all of order 0. From order 1 on the equations are linear, with those values for
 * coefficients, and a second routine solves them: for a small model it has all the stages written out, and
 * otherwise it serves each in turn, with the histories of all products summed together in between. */
#ifndef PFAFF_SOLVE_EXPANSION_H
#define PFAFF_SOLVE_EXPANSION_H

#include "code/convolve.h"
#include "code/routine.h"
#include "solve/fuse.h"

enum { PFAFF__HIGHEST_ORDER = 28 };

/* A series beside those of the state. */
typedef struct {
    enum {
        WATCH_READING, /* it is that reading */
        WATCH_RESERVE, /* while all of a reading's reserves are positive, so is the reading */
        WATCH_ROOT     /* a root or a power, whose series would go on smoothly where it has a kink at zero */
    } kind;
    uint32_t reading;
} pfaff__watch;

/* Places count values, each of which has the target's lanes, from where the expansion begins in its block. */
typedef struct {
    pfaff__routine start, stage, residual; /* the last only for a solver that pivots as it goes */
    bool is_fused, has_vectors;
    bool has_rough_readings; /* some have no series, and must be sampled */
    size_t written_order;    /* of the state, if the stages are written out; else 0 */
    size_t lanes, at, length;
    size_t stride, pairs, state_column, watch_column; /* of the table, which comes first */
    size_t longest_lead;                              /* of a pair, with one more if its left member is ahead */
    size_t frame, margin, bounds, unknowns;           /* the frame begins with the histories */
    const pfaff__watch *watch;
    size_t watches;
} pfaff__expansion;

typedef struct {
    const pfaff_system *system;
    const uint8_t *mode;
    const pfaff__fusion *fusion; /* NULL to leave the matrix to a solver */
    bool feedback;
    size_t most_pairs, most_written; /* for it to be made at all, and for its stages to be written out */
    size_t written_order;
} pfaff__expansion_task;

/* `g` is the fusion's graph, or a copy of the system's. Returns why there is no series, or NULL. */
const char *pfaff__make_expansion(pfaff__expansion *x, pfaff__workshop *shop, pfaff__graph *g,
                                  const pfaff__expansion_task *task);
void pfaff__expansion_release(pfaff__expansion *x);

/* expand.c */
/* Once for a new block; and whenever the parameters have changed. */
void pfaff__clear_expansion(const pfaff__expansion *x, double *block);
static inline void pfaff__prepare_expansion(const pfaff__expansion *x, const double *setting, double *block)
{
    pfaff__routine_prepare(&x->start, setting, block);
}
/* Fills the table up to an order of the state; the watches have one less. If it is not fused, the solver must
 * just have solved for the motion at y. The results count where the margin is positive. */
void pfaff__expand(const pfaff__expansion *x, pfaff__solver *solver, const double *y, const double *setting,
                   size_t order, double *block);

enum { PFAFF__ROWS_BEFORE = 2 }; /* the table begins at stage -2 */

static inline double *pfaff__expansion_place(const pfaff__expansion *x, double *block, size_t place)
{
    return block + x->at + place * x->lanes;
}

/* A few columns of the table, for one lane. */
static inline pfaff__columns pfaff__columns_of(const pfaff__expansion *x, double *block, size_t column,
                                               size_t count)
{
    return (pfaff__columns){pfaff__expansion_place(x, block, PFAFF__ROWS_BEFORE * x->stride + column),
                            x->stride * x->lanes, pfaff__whole_vectors(count) * x->lanes, x->has_vectors};
}

#endif

/* A sparse LDL^T of the saddle-point matrix, carried out on nodes so that it becomes straight code. */
#ifndef PFAFF_SOLVE_ELIMINATE_H
#define PFAFF_SOLVE_ELIMINATE_H

#include "system/equations.h"

/* One pivot takes one unknown, or a coordinate and a multiplier. A step of neither kind adds a multiple of a
 * constraint's row to its coordinates' rows, which lends them mass. */
typedef struct {
    enum { PIVOT_SINGLE, PIVOT_PAIR, PIVOT_LENDING } kind;
    uint32_t unknown[2];
    pfaff__node inverse[2]; /* 1/d; or for [d c; c 0], 1/c and -d/c^2 */
    size_t first, last;     /* its links */
} pfaff__pivot;

typedef struct {
    uint32_t row;
    pfaff__node entry[2], factor[2];
} pfaff__link;

typedef struct {
    PFAFF__LIST(pfaff__pivot) pivots;
    PFAFF__LIST(pfaff__link) links;
    pfaff__node margin;     /* positive wherever the pivots can be trusted */
    pfaff__node regularity; /* 1 at the start, and falls to zero as the rows lose rank */
    bool has_spares;        /* given: the flags in the setting leave rows out */
} pfaff__factors;

/* Takes the rows that hold in `mode`, and chooses pivots by the pattern and by the values at y. Returns why it
 * could not, or NULL. The graph is a copy of the system's. */
const char *pfaff__eliminate(pfaff__graph *g, const pfaff__equations *e, const uint8_t *mode, const double *y,
                             pfaff__factors *factors);
/* Solves for n + m nodes, in place. */
void pfaff__substitute(pfaff__graph *g, const pfaff__factors *factors, pfaff__node *x);

#endif

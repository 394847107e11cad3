/* The solution in closed form, as one would find it by hand for a top or a rolling coin. */
#ifndef PFAFF_SOLVE_CONDENSE_H
#define PFAFF_SOLVE_CONDENSE_H

#include "system/equations.h"

/* `x` has a solution for the right-hand side `right`, in the rows that hold in `mode`. If there is one with far
 * fewer operations, this puts that in its place, with its margin, and returns true. */
bool pfaff__condense(pfaff__graph *g, const pfaff__equations *e, const uint8_t *mode, const pfaff__node *right,
                     pfaff__node *x, pfaff__node *margin);

#endif

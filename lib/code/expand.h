/* Tables in the operations that a tape has. */
#ifndef PFAFF_CODE_EXPAND_H
#define PFAFF_CODE_EXPAND_H

#include "expr/graph.h"

/* The roots with each spline written out, in a raw block; or NULL if they have none. g->order must list what is
 * below them. */
pfaff__node *pfaff__expand_tables(pfaff__graph *g, const pfaff__node *roots, size_t count);

#endif

/* Euler parameters: the scalar part, then the vector. */
#ifndef PFAFF_EXPR_QUATERNION_H
#define PFAFF_EXPR_QUATERNION_H

#include "expr/graph.h"

typedef struct {
    pfaff__node e[4];
} pfaff__quaternion;

#define PFAFF__NO_TURN ((pfaff__quaternion){{PFAFF__ONE}})

pfaff__quaternion pfaff__quaternion_product(pfaff__graph *g, pfaff__quaternion a, pfaff__quaternion b);
pfaff__quaternion pfaff__quaternion_conjugate(pfaff__graph *g, pfaff__quaternion a);
/* The homogeneous quadratic form, which is a rotation times the square of the length. If `normalized`, that
 * square is divided out. */
void pfaff__quaternion_matrix(pfaff__graph *g, pfaff__quaternion a, bool normalized, pfaff__node matrix[9]);
/* Of unit length, and of either sign. */
pfaff__quaternion pfaff__quaternion_of_matrix(pfaff__graph *g, const pfaff__node matrix[9]);
/* The shortest turn from one unit vector to another, or some turn if they are nearly opposite. Not of unit
 * length. */
pfaff__quaternion pfaff__quaternion_between(pfaff__graph *g, const pfaff__node from[3],
                                            const pfaff__node to[3]);

/* Scales any vector to unit length, in place. */
void pfaff__normalize(pfaff__graph *g, pfaff__node *v, size_t count);

#endif

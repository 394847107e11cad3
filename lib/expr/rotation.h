/* Rotations as products of their factors, so that an angular velocity is a short sum with no sines that cancel.
 */
#ifndef PFAFF_EXPR_ROTATION_H
#define PFAFF_EXPR_ROTATION_H

#include "expr/quaternion.h"

enum { PFAFF__NO_AXIS = 3 };

typedef struct pfaff__rotation {
    const struct pfaff__rotation *before; /* the product of all factors but the last, or NULL */
    size_t factors;
    bool exact; /* every factor is a rotation, whatever the coordinates */

    unsigned axis; /* of the last factor: 0, 1, 2, or PFAFF__NO_AXIS for a matrix */
    pfaff__node angle, factor[9];
    enum { FROM_ENTRIES, FROM_PARAMETERS, FROM_NORMALIZED } origin; /* of such a matrix */
    pfaff__quaternion parameters;

    pfaff__node matrix[9];
    pfaff__node in_body[3], in_space[3]; /* the angular velocity */
} pfaff__rotation;

/* Results live in `heap`. */
const pfaff__rotation *pfaff__rotation_about(pfaff__graph *g, pfaff__heap *heap, unsigned axis,
                                             pfaff__node angle);
const pfaff__rotation *pfaff__rotation_from(pfaff__graph *g, pfaff__heap *heap, const pfaff__node matrix[9]);
/* If `normalized` it is exact, and does not change with the length of the parameters. */
const pfaff__rotation *pfaff__rotation_by(pfaff__graph *g, pfaff__heap *heap, pfaff__quaternion parameters,
                                          bool normalized);
const pfaff__rotation *pfaff__rotation_product(pfaff__graph *g, pfaff__heap *heap, const pfaff__rotation *first,
                                               const pfaff__rotation *second);
const pfaff__rotation *pfaff__rotation_inverse(pfaff__graph *g, pfaff__heap *heap, const pfaff__rotation *r);
/* Of unit length wherever the parameters of its factors are. */
pfaff__quaternion pfaff__rotation_parameters(pfaff__graph *g, const pfaff__rotation *r);

void pfaff__cross(pfaff__graph *g, const pfaff__node a[3], const pfaff__node b[3], pfaff__node result[3]);
/* result = a b, all stored by rows, with a of size rows by inner. */
void pfaff__matrix_product(pfaff__graph *g, const pfaff__node *a, const pfaff__node *b, size_t rows,
                           size_t inner, size_t columns, pfaff__node *result);

#endif

#include "expr/rotation.h"
#include "expr/derivative.h"
#include <string.h>

/* Longer products are taken as one matrix, or squaring one again and again would never end. */
enum { MOST_FACTORS = 32 };

void pfaff__cross(pfaff__graph *g, const pfaff__node a[3], const pfaff__node b[3], pfaff__node result[3])
{
    for (unsigned i = 0; i < 3; i++) {
        unsigned j = (i + 1) % 3, k = (i + 2) % 3;
        pfaff__node first = pfaff__mul(g, a[j], b[k]);
        result[i] = pfaff__sub(g, first, pfaff__mul(g, a[k], b[j]));
    }
}

void pfaff__matrix_product(pfaff__graph *g, const pfaff__node *a, const pfaff__node *b, size_t rows,
                           size_t inner, size_t columns, pfaff__node *result)
{
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            pfaff__node sum = PFAFF__ZERO;
            for (size_t k = 0; k < inner; k++)
                sum = pfaff__add(g, sum, pfaff__mul(g, a[i * inner + k], b[k * columns + j]));
            result[i * columns + j] = sum;
        }
    }
}

static void transpose(const pfaff__node matrix[9], pfaff__node result[9])
{
    for (unsigned i = 0; i < 9; i++)
        result[i] = matrix[i % 3 * 3 + i / 3];
}

/* The vector of the skew part of a b. */
static void axial_vector(pfaff__graph *g, const pfaff__node a[9], const pfaff__node b[9], pfaff__node result[3])
{
    pfaff__node product[9];
    pfaff__matrix_product(g, a, b, 3, 3, 3, product);
    for (unsigned i = 0; i < 3; i++) {
        unsigned j = (i + 1) % 3, k = (i + 2) % 3;
        result[i] = pfaff__scale(g, 0.5, pfaff__sub(g, product[3 * k + j], product[3 * j + k]));
    }
}

const pfaff__rotation *pfaff__rotation_about(pfaff__graph *g, pfaff__heap *heap, unsigned axis,
                                             pfaff__node angle)
{
    pfaff__rotation *r = PFAFF__NEW(heap, pfaff__rotation, 1);
    *r = (pfaff__rotation){.factors = 1, .exact = true, .axis = axis, .angle = angle};
    size_t i = axis, j = (i + 1) % 3, k = (i + 2) % 3;
    r->factor[4 * i] = PFAFF__ONE;
    r->factor[4 * j] = r->factor[4 * k] = pfaff__call(g, OP_COS, angle);
    r->factor[3 * k + j] = pfaff__call(g, OP_SIN, angle);
    r->factor[3 * j + k] = pfaff__neg(g, r->factor[3 * k + j]);
    memcpy(r->matrix, r->factor, sizeof r->matrix);
    r->in_body[axis] = r->in_space[axis] = pfaff__rate(g, angle);
    return r;
}

static pfaff__rotation *from_entries(pfaff__graph *g, pfaff__heap *heap, const pfaff__node matrix[9])
{
    pfaff__rotation *r = PFAFF__NEW(heap, pfaff__rotation, 1);
    *r = (pfaff__rotation){.factors = 1, .axis = PFAFF__NO_AXIS};
    memcpy(r->factor, matrix, sizeof r->factor);
    memcpy(r->matrix, matrix, sizeof r->matrix);
    pfaff__node rate[9], back[9];
    for (unsigned i = 0; i < 9; i++)
        rate[i] = pfaff__rate(g, matrix[i]);
    transpose(matrix, back);
    axial_vector(g, back, rate, r->in_body);
    axial_vector(g, rate, back, r->in_space);
    return r;
}

const pfaff__rotation *pfaff__rotation_from(pfaff__graph *g, pfaff__heap *heap, const pfaff__node matrix[9])
{
    return from_entries(g, heap, matrix);
}

/* omega = 2 e* e'/|e|^2 in body axes, and with the factors exchanged in space. */
static pfaff__rotation *from_normalized(pfaff__graph *g, pfaff__heap *heap, const pfaff__node matrix[9],
                                        pfaff__quaternion e)
{
    pfaff__rotation *r = PFAFF__NEW(heap, pfaff__rotation, 1);
    *r = (pfaff__rotation){.factors = 1, .exact = true, .axis = PFAFF__NO_AXIS};
    memcpy(r->factor, matrix, sizeof r->factor);
    memcpy(r->matrix, matrix, sizeof r->matrix);
    pfaff__quaternion rate, back = pfaff__quaternion_conjugate(g, e);
    for (unsigned i = 0; i < 4; i++)
        rate.e[i] = pfaff__rate(g, e.e[i]);
    pfaff__quaternion in_body = pfaff__quaternion_product(g, back, rate),
                      in_space = pfaff__quaternion_product(g, rate, back);
    pfaff__node scale = pfaff__scale(g, 2, pfaff__div(g, PFAFF__ONE, pfaff__dot(g, e.e, e.e, 4)));
    for (unsigned i = 0; i < 3; i++) {
        r->in_body[i] = pfaff__mul(g, scale, in_body.e[i + 1]);
        r->in_space[i] = pfaff__mul(g, scale, in_space.e[i + 1]);
    }
    return r;
}

const pfaff__rotation *pfaff__rotation_by(pfaff__graph *g, pfaff__heap *heap, pfaff__quaternion parameters,
                                          bool normalized)
{
    pfaff__node matrix[9];
    pfaff__quaternion_matrix(g, parameters, normalized, matrix);
    pfaff__rotation *r =
        normalized ? from_normalized(g, heap, matrix, parameters) : from_entries(g, heap, matrix);
    r->origin = normalized ? FROM_NORMALIZED : FROM_PARAMETERS;
    r->parameters = parameters;
    return r;
}

pfaff__quaternion pfaff__rotation_parameters(pfaff__graph *g, const pfaff__rotation *r)
{
    pfaff__quaternion product = PFAFF__NO_TURN;
    for (; r; r = r->before) {
        pfaff__quaternion factor = r->parameters;
        if (r->axis != PFAFF__NO_AXIS) {
            factor.e[0] = pfaff__call(g, OP_COS, pfaff__scale(g, 0.5, r->angle));
            factor.e[r->axis + 1] = pfaff__call(g, OP_SIN, pfaff__scale(g, 0.5, r->angle));
        } else if (r->origin == FROM_ENTRIES) {
            factor = pfaff__quaternion_of_matrix(g, r->factor);
        }
        product = pfaff__quaternion_product(g, factor, product);
    }
    return product;
}

/* Multiplies by a rotation of one factor. */
static const pfaff__rotation *append(pfaff__graph *g, pfaff__heap *heap, const pfaff__rotation *before,
                                     const pfaff__rotation *last)
{
    if (!before)
        return last;
    pfaff__rotation *r = PFAFF__NEW(heap, pfaff__rotation, 1);
    *r = *last;
    r->before = before;
    r->factors = before->factors + 1;
    r->exact = before->exact && last->exact;
    pfaff__node carried[3], added[3];
    pfaff__matrix_product(g, before->matrix, last->factor, 3, 3, 3, r->matrix);
    pfaff__matrix_product(g, before->in_body, last->factor, 1, 3, 3, carried);
    pfaff__matrix_product(g, before->matrix, last->in_space, 3, 3, 1, added);
    for (unsigned i = 0; i < 3; i++) {
        r->in_body[i] = pfaff__add(g, carried[i], last->in_body[i]);
        r->in_space[i] = pfaff__add(g, before->in_space[i], added[i]);
    }
    return r;
}

static const pfaff__rotation *last_factor(pfaff__graph *g, pfaff__heap *heap, const pfaff__rotation *r,
                                          bool undo)
{
    if (r->axis != PFAFF__NO_AXIS)
        return pfaff__rotation_about(g, heap, r->axis, undo ? pfaff__neg(g, r->angle) : r->angle);
    if (r->origin != FROM_ENTRIES)
        return pfaff__rotation_by(g, heap, undo ? pfaff__quaternion_conjugate(g, r->parameters) : r->parameters,
                                  r->origin == FROM_NORMALIZED);
    pfaff__node back[9];
    transpose(r->factor, back);
    return pfaff__rotation_from(g, heap, undo ? back : r->factor);
}

const pfaff__rotation *pfaff__rotation_product(pfaff__graph *g, pfaff__heap *heap, const pfaff__rotation *first,
                                               const pfaff__rotation *second)
{
    if (second->factors > MOST_FACTORS)
        return append(g, heap, first, pfaff__rotation_from(g, heap, second->matrix));
    const pfaff__rotation *factors[MOST_FACTORS];
    size_t count = 0;
    for (const pfaff__rotation *r = second; r; r = r->before)
        factors[count++] = r;
    while (count > 0)
        first = append(g, heap, first, last_factor(g, heap, factors[--count], false));
    return first;
}

const pfaff__rotation *pfaff__rotation_inverse(pfaff__graph *g, pfaff__heap *heap, const pfaff__rotation *r)
{
    if (r->factors > MOST_FACTORS)
        r = pfaff__rotation_from(g, heap, r->matrix);
    const pfaff__rotation *inverse = NULL;
    for (; r; r = r->before)
        inverse = append(g, heap, inverse, last_factor(g, heap, r, true));
    return inverse;
}

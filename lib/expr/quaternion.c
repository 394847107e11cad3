#include "expr/quaternion.h"
#include "expr/rotation.h"

void pfaff__normalize(pfaff__graph *g, pfaff__node *v, size_t count)
{
    pfaff__node length = pfaff__call(g, OP_SQRT, pfaff__dot(g, v, v, count));
    for (size_t i = 0; i < count; i++)
        v[i] = pfaff__div(g, v[i], length);
}

pfaff__quaternion pfaff__quaternion_product(pfaff__graph *g, pfaff__quaternion a, pfaff__quaternion b)
{
    pfaff__quaternion result;
    pfaff__node scalars = pfaff__mul(g, a.e[0], b.e[0]);
    result.e[0] = pfaff__sub(g, scalars, pfaff__dot(g, a.e + 1, b.e + 1, 3));
    pfaff__cross(g, a.e + 1, b.e + 1, result.e + 1);
    for (size_t i = 1; i < 4; i++) {
        pfaff__node mixed = pfaff__dot(g, (pfaff__node[]){a.e[0], b.e[0]}, (pfaff__node[]){b.e[i], a.e[i]}, 2);
        result.e[i] = pfaff__add(g, mixed, result.e[i]);
    }
    return result;
}

pfaff__quaternion pfaff__quaternion_conjugate(pfaff__graph *g, pfaff__quaternion a)
{
    for (size_t i = 1; i < 4; i++)
        a.e[i] = pfaff__neg(g, a.e[i]);
    return a;
}

/* R = (w^2 - e.e) I + 2 e e^T + 2 w [e]x */
void pfaff__quaternion_matrix(pfaff__graph *g, pfaff__quaternion a, bool normalized, pfaff__node matrix[9])
{
    const pfaff__node w = a.e[0], *e = a.e + 1;
    pfaff__node square = pfaff__mul(g, w, w), diagonal = pfaff__sub(g, square, pfaff__dot(g, e, e, 3));
    for (size_t i = 0; i < 3; i++) {
        size_t j = (i + 1) % 3, k = (i + 2) % 3;
        pfaff__node even = pfaff__mul(g, e[j], e[k]), odd = pfaff__mul(g, w, e[i]);
        matrix[4 * i] = pfaff__add(g, diagonal, pfaff__scale(g, 2, pfaff__mul(g, e[i], e[i])));
        matrix[3 * k + j] = pfaff__scale(g, 2, pfaff__add(g, even, odd));
        matrix[3 * j + k] = pfaff__scale(g, 2, pfaff__sub(g, even, odd));
    }
    for (size_t i = 0; i < 9 && normalized; i++)
        matrix[i] = pfaff__mul(g, matrix[i], pfaff__div(g, PFAFF__ONE, pfaff__dot(g, a.e, a.e, 4)));
}

static pfaff__quaternion choose(pfaff__graph *g, pfaff__node condition, pfaff__quaternion a,
                                pfaff__quaternion b)
{
    for (size_t i = 0; i < 4; i++)
        a.e[i] = pfaff__select(g, condition, a.e[i], b.e[i]);
    return a;
}

/* The matrix gives every product of two parameters. The row with the largest square loses no digits. */
pfaff__quaternion pfaff__quaternion_of_matrix(pfaff__graph *g, const pfaff__node matrix[9])
{
    pfaff__node trace = pfaff__add(g, pfaff__add(g, matrix[0], matrix[4]), matrix[8]);
    pfaff__quaternion row[4] = {{{pfaff__add(g, PFAFF__ONE, trace)}}};
    for (size_t i = 0; i < 3; i++) {
        size_t j = (i + 1) % 3, k = (i + 2) % 3;
        pfaff__node twice = pfaff__scale(g, 2, matrix[4 * i]);
        row[i + 1].e[i + 1] = pfaff__add(g, pfaff__sub(g, PFAFF__ONE, trace), twice);
        row[0].e[i + 1] = row[i + 1].e[0] = pfaff__sub(g, matrix[3 * k + j], matrix[3 * j + k]);
        row[j + 1].e[k + 1] = row[k + 1].e[j + 1] = pfaff__add(g, matrix[3 * k + j], matrix[3 * j + k]);
    }
    pfaff__quaternion best = row[3];
    for (size_t i = 3; i-- > 0;) /* the four squares add up to 4 */
        best = choose(g, pfaff__make(g, OP_LESS, pfaff__number(g, 0.7), row[i].e[i], 0), row[i], best);
    pfaff__normalize(g, best.e, 4);
    return best;
}

pfaff__quaternion pfaff__quaternion_between(pfaff__graph *g, const pfaff__node from[3], const pfaff__node to[3])
{
    if (from[0] == to[0] && from[1] == to[1] && from[2] == to[2])
        return PFAFF__NO_TURN;
    pfaff__node cosine = pfaff__dot(g, from, to, 3);
    pfaff__quaternion direct = {{pfaff__add(g, PFAFF__ONE, cosine)}}, half = {{PFAFF__ZERO}};
    pfaff__cross(g, from, to, direct.e + 1);

    /* Opposite vectors take half a turn first, about any perpendicular. */
    pfaff__quaternion rest = pfaff__quaternion_conjugate(g, direct);
    rest.e[0] = pfaff__sub(g, PFAFF__ONE, cosine);
    pfaff__node off_y = pfaff__make(g, OP_LESS, pfaff__mul(g, from[1], from[1]), pfaff__number(g, 0.6), 0);
    pfaff__cross(g, (pfaff__node[]){PFAFF__ZERO, off_y, pfaff__sub(g, PFAFF__ONE, off_y)}, from, half.e + 1);
    pfaff__node opposite = pfaff__make(g, OP_LESS, cosine, pfaff__number(g, -0.999), 0);
    return choose(g, opposite, pfaff__quaternion_product(g, rest, half), direct);
}

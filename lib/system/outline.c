/* Where disks, spheres and planes touch. All vectors have three components here. */
#include "system/system.h"
#include <math.h>

static pfaff__node normalize(pfaff__graph *g, pfaff__node v[3])
{
    pfaff__node length = pfaff__call(g, OP_SQRT, pfaff__dot(g, v, v, 3)),
                inverse = pfaff__div(g, PFAFF__ONE, length);
    for (size_t i = 0; i < 3; i++)
        v[i] = pfaff__mul(g, v[i], inverse);
    return length;
}

/* Where x and y go in the shortest turn from z to the normal, or from -z if `up` is -1 (Duff and others, 2017).
 */
static void tangents_of(pfaff__graph *g, const pfaff__node n[3], pfaff__node up, pfaff__node tangent[2][3])
{
    pfaff__node bend = pfaff__div(g, PFAFF__ONE, pfaff__add(g, PFAFF__ONE, pfaff__mul(g, up, n[2])));
    for (size_t k = 0; k < 2; k++) {
        for (size_t i = 0; i < 2; i++)
            tangent[k][i] = pfaff__sub(g, i == k ? PFAFF__ONE : PFAFF__ZERO,
                                       pfaff__mul(g, bend, pfaff__mul(g, n[i], n[k])));
        tangent[k][2] = pfaff__neg(g, pfaff__mul(g, up, n[k]));
    }
}

/* Two spheres can touch anywhere, and every field of tangents has a pole. This one's is in no direction that a
 * model would single out. */
static void tangents_between_spheres(pfaff__graph *g, const pfaff__node n[3], pfaff__node tangent[2][3])
{
    const double c = cos(1), s = sin(1), frame[9] = {c, 0, -s, s * s, c, s * c, c * s, -s, c * c};
    pfaff__node axes[9], turned[3], local[2][3];
    for (size_t i = 0; i < 9; i++)
        axes[i] = pfaff__number(g, frame[i]);
    pfaff__matrix_product(g, axes, n, 3, 3, 1, turned);
    tangents_of(g, turned, PFAFF__ONE, local);
    for (size_t k = 0; k < 2; k++)
        pfaff__matrix_product(g, local[k], axes, 1, 3, 3, tangent[k]);
}

/* Along a tangent, the velocity of the surface at `depth` along the normal from `at`. */
static pfaff__node surface_speed(pfaff__graph *g, const pfaff__outline *o, const pfaff__node normal[3],
                                 pfaff__node depth, const pfaff__node tangent[3])
{
    pfaff__node velocity[3], axis[3] = {PFAFF__ZERO, PFAFF__ZERO, pfaff__number(g, -1)};
    for (size_t i = 0; i < 3; i++)
        velocity[i] = pfaff__rate(g, o->at[i]);
    if (o->dimensions == 3)
        pfaff__cross(g, normal, tangent, axis);
    return pfaff__add(g, pfaff__dot(g, velocity, tangent, 3),
                      pfaff__mul(g, depth, pfaff__dot(g, o->spin, axis, 3)));
}

pfaff__touching pfaff__touch(pfaff__graph *g, const pfaff__outline *a, const pfaff__outline *b, bool with_slip)
{
    pfaff__touching it = {0};
    pfaff__node apart[3], *normal = it.normal, (*tangent)[3] = it.tangent, swept[3] = {0};
    for (size_t i = 0; i < 3; i++) {
        apart[i] = pfaff__sub(g, a->at[i], b->at[i]);
        normal[i] = b->is_plane ? b->normal[i] : apart[i];
    }
    pfaff__node distance = normalize(g, normal);
    distance = b->is_plane ? pfaff__dot(g, apart, normal, 3) : distance;
    it.gap = pfaff__sub(g, distance, pfaff__add(g, a->radius, b->radius));
    if (!with_slip)
        return it;
    if (a->dimensions == 2) {
        tangent[0][0] = normal[1];
        tangent[0][1] = pfaff__neg(g, normal[0]);
        tangent[0][2] = PFAFF__ZERO;
    } else if (b->is_plane) {
        pfaff__node overhead = pfaff__make(g, OP_LESS, normal[2], pfaff__number(g, -0.9), 0);
        tangents_of(g, normal, pfaff__select(g, overhead, pfaff__number(g, -1), PFAFF__ONE), tangent);
    } else {
        tangents_between_spheres(g, normal, tangent);
    }
    /* A plane that only tilts moves along its normal, so just its spin about the normal counts. */
    if (b->is_plane && a->dimensions == 3)
        pfaff__cross(g, normal, apart, swept);
    pfaff__node whirl = pfaff__dot(g, b->spin, normal, 3);
    for (size_t k = 0; k + 1 < a->dimensions; k++) {
        pfaff__node theirs = pfaff__add(g, surface_speed(g, b, normal, b->radius, tangent[k]),
                                        pfaff__mul(g, whirl, pfaff__dot(g, swept, tangent[k], 3)));
        it.slip[k] = pfaff__sub(g, surface_speed(g, a, normal, pfaff__neg(g, a->radius), tangent[k]), theirs);
    }
    return it;
}

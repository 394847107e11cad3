/* How bodies and joints draw themselves. A body with no radius takes its shape from its joints or its inertia.
 */
#include "picture/picture.h"
#include <math.h>
#include <string.h>

typedef struct {
    PFAFF__LIST(pfaff__triple) joints; /* those off its centre */
    pfaff__triple axle;
    bool is_wheel;
} fittings;

static pfaff__triple unit_along(size_t axis)
{
    pfaff__triple unit = {0};
    unit.x[axis] = PFAFF__ONE;
    return unit;
}

static pfaff__triple point_of(pfaff__studio *it, const pfaff__pose *pose, pfaff__node length,
                              pfaff__triple direction)
{
    return pfaff__spot_along(it->g, pfaff__spot_of(pose->at), length,
                             pfaff__spot_turned(it->g, pose, direction));
}

static void draw_joint(pfaff__studio *it, const pfaff__joint_record *record, fittings *fitted)
{
    const pfaff__joint *j = &record->joint;
    if (j->kind == JOINT_ROLLING) {
        fittings *wheel = &fitted[record->solid[0]];
        wheel->axle = pfaff__spot_of(j->end[0].axis);
        wheel->is_wheel = pfaff__dot(it->g, wheel->axle.x, wheel->axle.x, 3) != PFAFF__ZERO;
        return;
    }
    pfaff__triple at[2];
    for (size_t k = 0; k < 2; k++) {
        at[k] = point_of(it, &j->end[k].now, PFAFF__ONE, pfaff__spot_of(j->end[k].point));
        if (record->solid[k] == SIZE_MAX)
            continue;
        if (pfaff__dot(it->g, j->end[k].point, j->end[k].point, 3) != PFAFF__ZERO)
            PFAFF__PUSH(it->heap, fitted[record->solid[k]].joints, at[k]);
    }
    size_t fixed = record->solid[0] == SIZE_MAX ? 0 : 1;
    if (j->kind == JOINT_SLIDER) {
        pfaff__triple along = pfaff__spot_turned(it->g, &j->end[fixed].now, pfaff__spot_of(j->end[fixed].axis));
        pfaff__add_figure(it, SHAPE_GUIDE,
                          (pfaff__triple[]){at[fixed], pfaff__spot_along(it->g, at[fixed], PFAFF__ONE, along)},
                          2);
        return;
    }
    if (record->solid[fixed] == SIZE_MAX)
        pfaff__add_figure(it, SHAPE_SUPPORT, &at[fixed], 1);
    if (j->kind != JOINT_WELD)
        pfaff__add_figure(it, SHAPE_PIN, &at[fixed], 1);
}

static void add_bar(pfaff__studio *it, pfaff__shape_kind kind, const pfaff__pose *pose, double half,
                    size_t axis)
{
    pfaff__begin_figure(it, kind);
    for (int side = -1; side <= 1; side += 2)
        pfaff__add_spot(it, point_of(it, pose, pfaff__number(it->g, side * half), unit_along(axis)));
}

/* The uniform ball, cylinder or box that has the same moments, given for each unit of mass. */
static void draw_like_inertia(pfaff__studio *it, const pfaff__pose *pose, const double moment[3])
{
    double sum = moment[0] + moment[1] + moment[2], half[3];
    size_t axis = 2, equal = 0;
    for (size_t i = 0; i < 3; i++) {
        half[i] = sqrt(fmax(0, 1.5 * (sum - 2 * moment[i])));
        if (fabs(moment[(i + 1) % 3] - moment[(i + 2) % 3]) <= 1e-6 * sum) {
            axis = i;
            equal++;
        }
    }
    if (equal > 1) {
        pfaff__add_round(it, SHAPE_SPHERE, pose, pfaff__number(it->g, sqrt(2.5 * moment[0])),
                         (pfaff__triple){0});
        return;
    }
    if (equal)
        half[(axis + 1) % 3] = half[(axis + 2) % 3] = sqrt(2 * moment[axis]);
    if (equal && half[(axis + 1) % 3] < 0.02 * half[axis]) {
        add_bar(it, SHAPE_ROD, pose, half[axis], axis);
        return;
    }
    bool is_disk = equal && half[axis] < 0.02 * half[(axis + 1) % 3];
    pfaff__add_figure(it,
                      is_disk ? SHAPE_DISK
                      : equal ? SHAPE_CYLINDER
                              : SHAPE_BOX,
                      (pfaff__triple[]){pfaff__spot_of(pose->at)}, 1);
    for (size_t k = 1; k <= (is_disk ? 2 : 3); k++) {
        size_t i = (axis + k) % 3;
        pfaff__add_spot(it, point_of(it, pose, pfaff__number(it->g, half[i]), unit_along(i)));
    }
}

/* In a plane, the inertia gives only the length of a uniform bar. */
static void draw_links(pfaff__studio *it, const pfaff__pose *pose, const fittings *fitted, double moment)
{
    pfaff__graph *g = it->g;
    pfaff__triple centre = pfaff__spot_of(pose->at);
    bool is_flat = it->p->dimensions == 2;
    if (fitted->joints.count) {
        pfaff__add_figure(it, SHAPE_LINK, &centre, 1);
        for (size_t i = 0; i < fitted->joints.count; i++)
            pfaff__add_spot(it, fitted->joints.at[i]);
        if (is_flat && fitted->joints.count == 1 && moment > 0 && !it->has_drawn_shapes)
            pfaff__add_spot(it, pfaff__spot_along(g, pfaff__spot_along(g, centre, PFAFF__ONE, centre),
                                                  pfaff__number(g, -1), fitted->joints.at[0]));
    } else if (is_flat && moment > 0 && !it->has_drawn_shapes) {
        add_bar(it, SHAPE_LINK, pose, sqrt(3 * moment), 0);
    }
}

static void draw_solid(pfaff__studio *it, const pfaff__solid *solid, const fittings *fitted,
                       const double moment[3])
{
    const pfaff__outline *outline = &solid->outline;
    const pfaff__pose *pose = &solid->now;
    pfaff__triple centre = pfaff__spot_of(pose->at);
    if (outline->is_plane) {
        pfaff__triple normal = pfaff__spot_along(it->g, centre, PFAFF__ONE, pfaff__spot_of(outline->normal));
        pfaff__add_figure(it, SHAPE_PLANE, (pfaff__triple[]){centre, normal}, 2);
        return;
    }
    bool turns = pose->rotation || pose->angle != PFAFF__ZERO, is_round = outline->radius != PFAFF__ZERO;
    draw_links(it, pose, fitted, turns && !is_round ? moment[0] : 0);
    if (is_round)
        pfaff__add_round(it, fitted->is_wheel ? SHAPE_DISK : SHAPE_SPHERE, pose, outline->radius, fitted->axle);
    else if (pose->rotation && !it->has_drawn_shapes && moment[0] + moment[1] + moment[2] > 0)
        draw_like_inertia(it, pose, moment);
    if (solid->body == SIZE_MAX)
        return;
    if (!is_round)
        pfaff__add_figure(it, turns ? SHAPE_CENTRE : SHAPE_POINT, &centre, 1);
    PFAFF__PUSH(it->heap, it->bearers, (pfaff__bearer){*pose, outline->radius, turns});
}

/* Three to each solid, or zeros where they change or there is no mass. */
static const double *moments_for_unit_mass(pfaff__studio *it)
{
    size_t count = 3 * it->scope->solids.count;
    pfaff__node *nodes = PFAFF__NEW(it->heap, pfaff__node, count);
    for (size_t i = 0; i < count; i++) {
        size_t index = it->scope->solids.at[i / 3].body;
        const pfaff__body *body = index == SIZE_MAX ? NULL : &it->s->bodies.at[index];
        pfaff__node moment = body ? pfaff__div(it->g, body->inertia[4 * (i % 3)], body->mass) : PFAFF__ZERO;
        nodes[i] = pfaff__is_fixed(it->g, moment) ? moment : PFAFF__ZERO;
    }
    pfaff__tracing tracing = pfaff__tracing_of(it, it->heap, nodes, count);
    pfaff__run_tracing(it->p, &tracing);
    for (size_t i = 0; i < count; i++)
        tracing.out[i] = isfinite(tracing.out[i]) ? tracing.out[i] : 0;
    return tracing.out;
}

void pfaff__draw_bodies(pfaff__studio *it)
{
    const pfaff__scope *scope = it->scope;
    fittings *fitted = PFAFF__NEW(it->heap, fittings, scope->solids.count);
    const double *moments = moments_for_unit_mass(it);
    for (size_t i = 0; i < scope->joints.count; i++)
        draw_joint(it, &scope->joints.at[i], fitted);
    for (size_t i = 0; i < scope->solids.count; i++)
        draw_solid(it, &scope->solids.at[i], &fitted[i], moments + 3 * i);
}

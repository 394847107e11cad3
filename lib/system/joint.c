/* Turns are compared through Euler parameters, whose vector part vanishes only where two frames agree. Rows
 * made of dot products of axes would also hold with a body upside down. */
#include "system/joint.h"
#include <string.h>

typedef struct {
    pfaff_system *system;
    pfaff__graph *graph;
    const pfaff__joint *joint;
    const pfaff__joint_end *first, *second;
    pfaff__joint_reading reading;
} builder;

static const pfaff__rotation *rotation_of(pfaff_system *s, const pfaff__pose *pose)
{
    return pfaff__rotation_of(&s->graph, &s->job.scratch, pose);
}

void pfaff__to_space(pfaff_system *s, const pfaff__pose *pose, bool is_point, const pfaff__node v[3],
                     pfaff__node result[3])
{
    pfaff__matrix_product(&s->graph, rotation_of(s, pose)->matrix, v, 3, 3, 1, result);
    for (size_t i = 0; i < 3 && is_point; i++)
        result[i] = pfaff__add(&s->graph, pose->at[i], result[i]);
}

static void subtract(pfaff__graph *g, const pfaff__node a[3], const pfaff__node b[3], pfaff__node result[3])
{
    for (size_t i = 0; i < 3; i++)
        result[i] = pfaff__sub(g, a[i], b[i]);
}

void pfaff__to_body(pfaff_system *s, const pfaff__pose *pose, bool is_point, const pfaff__node v[3],
                    pfaff__node result[3])
{
    pfaff__node arm[3];
    subtract(&s->graph, v, is_point ? pose->at : (pfaff__node[3]){0}, arm);
    pfaff__matrix_product(&s->graph, arm, rotation_of(s, pose)->matrix, 1, 3, 3, result);
}

/* sum += factor v */
static void accumulate(pfaff__graph *g, pfaff__node factor, const pfaff__node v[3], pfaff__node sum[3])
{
    for (size_t i = 0; i < 3; i++)
        sum[i] = pfaff__add(g, sum[i], pfaff__mul(g, factor, v[i]));
}

/* One unit vector across an axis in a plane, or two that make a right-handed frame with it in space. */
static void directions_across(const builder *b, const pfaff__node axis[3], pfaff__node across[2][3])
{
    pfaff__graph *g = b->graph;
    pfaff__node frame[9] = {axis[1], [3] = pfaff__neg(g, axis[0])};
    if (b->joint->dimensions == 3)
        pfaff__quaternion_matrix(g, pfaff__quaternion_between(g, (pfaff__node[3]){[2] = PFAFF__ONE}, axis),
                                 true, frame);
    for (size_t i = 0; i < 6; i++)
        across[i / 3][i % 3] = frame[i % 3 * 3 + i / 3];
}

/* Adds rows times `scale`, and leaves in their place the loads that hold them. Where the bodies' own formulas
 * keep all the rows, there is no constraint and no load. */
static void hold(const builder *b, const char *suffix, pfaff__node scale, pfaff__node *rows, size_t count)
{
    size_t kept = 0;
    while (kept < count && rows[kept] == PFAFF__ZERO)
        kept++;
    if (kept == count)
        return;
    const char *name = pfaff__print(&b->system->heap, "%s%s", b->joint->name, suffix);
    pfaff_constraint *c = pfaff__add_constraint(b->system, name, b->joint->place, count);
    for (size_t i = 0; i < count; i++) {
        pfaff__set_row(b->system, c, i, pfaff__mul(b->graph, scale, rows[i]));
        rows[i] = pfaff__mul(b->graph, scale, pfaff__variable(b->graph, VAR_MULTIPLIER, c->first_row + i));
    }
}

/* From the second body's point to the first's. */
static void find_gap(builder *b, pfaff__node gap[3])
{
    pfaff__to_space(b->system, &b->first->now, true, b->first->point, b->reading.at);
    pfaff__to_space(b->system, &b->second->now, true, b->second->point, gap);
    subtract(b->graph, b->reading.at, gap, gap);
}

static void hold_point(builder *b)
{
    find_gap(b, b->reading.force);
    hold(b, "", PFAFF__ONE, b->reading.force, b->joint->dimensions);
}

static void hold_on_line(builder *b)
{
    pfaff__node gap[3], axis[3], local[2][3], across[2][3], rows[2];
    size_t count = b->joint->dimensions == 3 ? 2 : 1;
    find_gap(b, gap);
    directions_across(b, b->second->axis, local);
    for (size_t k = 0; k < count; k++) {
        pfaff__to_space(b->system, &b->second->now, false, local[k], across[k]);
        rows[k] = pfaff__dot(b->graph, across[k], gap, 3);
    }
    hold(b, "", PFAFF__ONE, rows, count);
    for (size_t k = 0; k < count; k++)
        accumulate(b->graph, rows[k], across[k], b->reading.force);
    pfaff__to_space(b->system, &b->second->now, false, b->second->axis, axis);
    b->reading.travel = pfaff__dot(b->graph, axis, gap, 3);
}

static pfaff__node angle_between(const builder *b)
{
    return pfaff__sub(b->graph, b->first->now.angle, b->second->now.angle);
}

static void axes_as_drawn(const builder *b, pfaff__node axes[2][3])
{
    for (size_t k = 0; k < 2; k++)
        pfaff__to_space(b->system, &b->joint->end[k].drawn, false, b->joint->end[k].axis, axes[k]);
}

static void hold_angle(builder *b)
{
    pfaff__graph *g = b->graph;
    pfaff__node rest = pfaff__sub(g, b->first->drawn.angle, b->second->drawn.angle), axes[2][3], normal[3];
    if (b->joint->axes_may_differ) {
        axes_as_drawn(b, axes);
        pfaff__cross(g, axes[0], axes[1], normal);
        rest = pfaff__add(g, rest, pfaff__make(g, OP_ATAN2, normal[2], pfaff__dot(g, axes[0], axes[1], 3), 0));
    }
    b->reading.torque[2] = pfaff__sub(g, angle_between(b), rest);
    hold(b, ".turn", b->joint->size, b->reading.torque + 2, 1);
}

static pfaff__quaternion turn_of(const builder *b, const pfaff__pose *pose)
{
    return pfaff__rotation_parameters(b->graph, rotation_of(b->system, pose));
}

/* From the first body's axes to the second's. */
static pfaff__quaternion relative_turn(const builder *b, pfaff__quaternion first, const pfaff__pose *second)
{
    return pfaff__quaternion_product(b->graph, pfaff__quaternion_conjugate(b->graph, turn_of(b, second)),
                                     first);
}

/* How far the first body has turned from `rest`, in the axes of the second. */
static pfaff__quaternion turn_from(const builder *b, pfaff__quaternion rest)
{
    pfaff__normalize(b->graph, rest.e, 4);
    pfaff__quaternion now = relative_turn(b, turn_of(b, &b->first->now), &b->second->now);
    return pfaff__quaternion_product(b->graph, now, pfaff__quaternion_conjugate(b->graph, rest));
}

static void hold_turn(builder *b)
{
    pfaff__graph *g = b->graph;
    pfaff__quaternion drawn = turn_of(b, &b->first->drawn);
    pfaff__node axes[2][3], torque[3] = {0};
    if (b->joint->axes_may_differ) {
        axes_as_drawn(b, axes);
        drawn = pfaff__quaternion_product(g, pfaff__quaternion_between(g, axes[0], axes[1]), drawn);
    }
    pfaff__quaternion off = turn_from(b, relative_turn(b, drawn, &b->second->drawn));
    for (size_t i = 1; i < 4; i++)
        off.e[i] = pfaff__scale(g, 2, off.e[i]);
    hold(b, ".turn", b->joint->size, off.e + 1, 3);
    accumulate(g, off.e[0], off.e + 1, torque); /* the scalar part is 1 or -1 */
    pfaff__to_space(b->system, &b->second->now, false, torque, b->reading.torque);
}

/* An arctangent would jump after half a turn, so the angle is a coordinate with no mass, and one row ties it to
 * the bodies. c and s are the cosine and the sine of half of it. */
static void add_angle(builder *b, pfaff__node c, pfaff__node s)
{
    pfaff__graph *g = b->graph;
    pfaff__joint_reading *r = &b->reading;
    const char *name = pfaff__print(&b->system->heap, "%s.angle", b->joint->name);
    r->angle = pfaff__add_variable(b->system, VAR_POSITION, name, b->joint->place, PFAFF__NONE);
    pfaff__node half = pfaff__scale(g, 0.5, r->angle), axis[3], spin[3];
    pfaff__node ahead = pfaff__mul(g, s, pfaff__call(g, OP_COS, half));
    pfaff__node row = pfaff__scale(g, 2, pfaff__sub(g, ahead, pfaff__mul(g, c, pfaff__call(g, OP_SIN, half))));
    hold(b, ".turn", PFAFF__ONE, &row, 1);

    pfaff__node square = pfaff__mul(g, c, c), cosine = pfaff__sub(g, square, pfaff__mul(g, s, s));
    r->guess[0] = pfaff__make(g, OP_ATAN2, pfaff__scale(g, 2, pfaff__mul(g, c, s)), cosine, 0);
    pfaff__to_space(b->system, &b->second->now, false, b->second->axis, axis);
    const pfaff__node *own = rotation_of(b->system, &b->first->now)->in_space;
    subtract(g, own, rotation_of(b->system, &b->second->now)->in_space, spin);
    r->guess[1] = pfaff__dot(g, axis, spin, 3);
}

/* The two rows measure tilts about directions that have turned by half of the hinge's angle. */
static void hold_axis(builder *b)
{
    pfaff__graph *g = b->graph;
    pfaff__quaternion off = turn_from(b, pfaff__quaternion_between(g, b->first->axis, b->second->axis));
    pfaff__node c = off.e[0], s = pfaff__dot(g, b->second->axis, off.e + 1, 3);
    pfaff__node across[2][3], rows[2], torque[3] = {0};
    directions_across(b, b->second->axis, across);
    for (size_t k = 0; k < 2; k++)
        rows[k] = pfaff__scale(g, 2, pfaff__dot(g, across[k], off.e + 1, 3));
    hold(b, ".axis", b->joint->size, rows, 2);
    accumulate(g, pfaff__dot(g, rows, (pfaff__node[]){c, pfaff__neg(g, s)}, 2), across[0], torque);
    accumulate(g, pfaff__dot(g, rows, (pfaff__node[]){s, c}, 2), across[1], torque);
    pfaff__to_space(b->system, &b->second->now, false, torque, b->reading.torque);
    add_angle(b, c, s);
}

/* From the centre to the point of contact. Returns the height of the centre that goes with it. */
static pfaff__node find_contact(const builder *b, pfaff__node arm[3])
{
    pfaff__graph *g = b->graph;
    const pfaff__node *normal = b->joint->normal, radius = b->joint->radius;
    pfaff__node axle[3], up[3];
    pfaff__to_space(b->system, &b->first->now, false, b->first->axis, axle);
    pfaff__node sine = pfaff__dot(g, axle, normal, 3); /* of the lean; a ball has no axle, and so none */
    pfaff__node cosine = pfaff__call(g, OP_SQRT, pfaff__sub(g, PFAFF__ONE, pfaff__mul(g, sine, sine)));
    memcpy(up, normal, sizeof up);
    accumulate(g, pfaff__neg(g, sine), axle, up);
    accumulate(g, pfaff__neg(g, pfaff__div(g, radius, cosine)), up, arm);
    return pfaff__mul(g, radius, cosine);
}

static void velocity_at(const builder *b, const pfaff__pose *pose, const pfaff__node arm[3],
                        pfaff__node velocity[3])
{
    pfaff__cross(b->graph, rotation_of(b->system, pose)->in_space, arm, velocity);
    for (size_t i = 0; i < 3; i++)
        velocity[i] = pfaff__add(b->graph, pfaff__rate(b->graph, pose->at[i]), velocity[i]);
}

static void hold_rolling(builder *b)
{
    pfaff__graph *g = b->graph;
    const pfaff__pose *wheel = &b->first->now, *plane = &b->second->now;
    const pfaff__node *normal = b->joint->normal;
    size_t count = b->joint->dimensions == 3 ? 2 : 1;
    pfaff__node arm[3] = {0}, apart[3], along[2][3], slip[3], theirs[3], rows[2];
    pfaff__node height = find_contact(b, arm);
    subtract(g, wheel->at, plane->at, apart);
    pfaff__node gap = pfaff__sub(g, pfaff__dot(g, apart, normal, 3), height);
    hold(b, "", PFAFF__ONE, &gap, 1);
    accumulate(g, gap, normal, b->reading.force);

    directions_across(b, normal, along);
    if (count == 1) {
        b->reading.angle = angle_between(b);
        b->reading.travel = pfaff__dot(g, apart, along[0], 3);
    }
    accumulate(g, PFAFF__ONE, arm, apart);
    velocity_at(b, wheel, arm, slip);
    velocity_at(b, plane, apart, theirs);
    subtract(g, slip, theirs, slip);
    for (size_t k = 0; k < count; k++)
        rows[k] = pfaff__dot(g, slip, along[k], 3);
    hold(b, ".slip", PFAFF__ONE, rows, count);
    for (size_t k = 0; k < count; k++)
        accumulate(g, rows[k], along[k], b->reading.force);
    memcpy(b->reading.at, wheel->at, sizeof b->reading.at);
    accumulate(g, PFAFF__ONE, arm, b->reading.at);
}

pfaff__joint_reading pfaff__add_joint(pfaff_system *s, const pfaff__joint *joint)
{
    builder b = {s,
                 &s->graph,
                 joint,
                 &joint->end[0],
                 &joint->end[1],
                 {.angle = PFAFF__NONE, .travel = PFAFF__NONE, .guess = {PFAFF__NONE, PFAFF__NONE}}};
    bool in_space = joint->dimensions == 3, locks = joint->kind == JOINT_SLIDER || joint->kind == JOINT_WELD;
    b.reading.has_torque = locks || (in_space && joint->kind == JOINT_PIN);
    if (joint->kind == JOINT_ROLLING)
        hold_rolling(&b);
    else if (joint->kind == JOINT_SLIDER)
        hold_on_line(&b);
    else
        hold_point(&b);
    if (locks && in_space)
        hold_turn(&b);
    else if (locks)
        hold_angle(&b);
    else if (joint->kind == JOINT_PIN && in_space)
        hold_axis(&b);
    else if (joint->kind == JOINT_PIN)
        b.reading.angle = angle_between(&b);
    return b.reading;
}

/* Joints between rigid bodies. All vectors have three components here.
 *
 * A joint's rows measure how far it is from closing, along or about perpendicular unit vectors. So its
 * multipliers are the components of a force and a torque, and the sum of their squares is the same in any axes.
 */
#ifndef PFAFF_SYSTEM_JOINT_H
#define PFAFF_SYSTEM_JOINT_H

#include "system/system.h"

/* All zeros is the ground's. */
typedef struct {
    pfaff__node at[3];
    pfaff__node angle;               /* about z, if there is no rotation */
    const pfaff__rotation *rotation; /* exact; or NULL */
} pfaff__pose;

static inline const pfaff__rotation *pfaff__rotation_of(pfaff__graph *g, pfaff__heap *heap,
                                                        const pfaff__pose *pose)
{
    return pose->rotation ? pose->rotation : pfaff__rotation_about(g, heap, 2, pose->angle);
}

typedef enum { JOINT_PIN, JOINT_BALL, JOINT_SLIDER, JOINT_WELD, JOINT_ROLLING } pfaff__joint_kind;

typedef struct {
    pfaff__pose now, drawn;
    pfaff__node point[3], axis[3]; /* in body axes; the second is of unit length, or zero if there is none */
} pfaff__joint_end;

typedef struct {
    pfaff__joint_kind kind;
    const char *name;
    pfaff__place place;
    size_t dimensions;
    pfaff__joint_end end[2];
    bool axes_may_differ; /* as drawn */
    pfaff__node size;     /* the length at which a torque counts as much as a force */

    /* Of rolling, where the second end is the plane. The normal is in space axes. */
    pfaff__node radius, normal[3];
} pfaff__joint;

/* The load is on the first body, in space axes, and the torque is about `at`. */
typedef struct {
    pfaff__node at[3], force[3], torque[3];
    bool has_torque;
    pfaff__node angle, travel; /* PFAFF__NONE where there is none */
    pfaff__node guess[2];      /* for an angle that is a coordinate, and for its rate; else PFAFF__NONE */
} pfaff__joint_reading;

/* A direction, or a point, from body axes to space or back. */
void pfaff__to_space(pfaff_system *s, const pfaff__pose *pose, bool is_point, const pfaff__node v[3],
                     pfaff__node result[3]);
void pfaff__to_body(pfaff_system *s, const pfaff__pose *pose, bool is_point, const pfaff__node v[3],
                    pfaff__node result[3]);

/* Adds the joint's constraints, and for a pin in space its angle as a coordinate. */
pfaff__joint_reading pfaff__add_joint(pfaff_system *s, const pfaff__joint *joint);

#endif

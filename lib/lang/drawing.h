/* What the language knows of where things are. Contacts and joints are built from it, and so are pictures. */
#ifndef PFAFF_LANG_DRAWING_H
#define PFAFF_LANG_DRAWING_H

#include "system/joint.h"

/* A body or a bare outline. */
typedef struct {
    pfaff__outline outline;
    pfaff__pose now, drawn;
    size_t body;      /* among the system's, or SIZE_MAX */
    bool is_drawn;    /* it is free or fixed. One that formulas move has no place in the drawing. */
    bool is_particle; /* free, and with no angle */
} pfaff__solid;

typedef struct {
    pfaff__joint joint;
    pfaff__joint_reading reading;
    size_t solid[2]; /* SIZE_MAX for the ground */
    size_t first_constraint, constraints;
} pfaff__joint_record;

typedef struct {
    size_t a, b; /* solids, as for pfaff__touch */
    const pfaff_constraint *normal;
    bool has_friction; /* which is the next constraint */
} pfaff__touch_record;

typedef enum {
    SHAPE_POINT,
    SHAPE_ROD,
    SHAPE_SPRING,
    SHAPE_POLYGON,
    SHAPE_CURVE,
    SHAPE_DISK,
    SHAPE_SPHERE,
    SHAPE_PLANE,
    SHAPE_TRAIL,
    SHAPE_LABEL,
    SHAPE_FORCE,
    /* Bodies and joints have these too, which no statement draws. */
    SHAPE_CENTRE,
    SHAPE_LINK,
    SHAPE_BOX,
    SHAPE_CYLINDER,
    SHAPE_PIN,
    SHAPE_SUPPORT,
    SHAPE_GUIDE,
    SHAPES
} pfaff__shape_kind;

const char *pfaff__shape_word(pfaff__shape_kind kind);

typedef struct {
    pfaff__node x[3];
} pfaff__triple;

/* A `draw` statement. Its formulas may use VAR_DRAWN. */
typedef struct {
    pfaff__shape_kind kind;
    const char *label, *colour; /* or NULL */
    size_t dimensions;
    PFAFF__LIST(pfaff__triple) points;
    pfaff__triple vector; /* a force, a plane's normal, or a disk's axis in its own axes */
    pfaff__node radius, from, to;
    pfaff__node angle; /* as in a body */
    const pfaff__rotation *rotation;
    bool is_filled;
} pfaff__drawing;

#endif

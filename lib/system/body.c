/* Rigid bodies. Where mass and inertia hold still, Lagrange's terms equal the Newton-Euler forces taken through
 * the virtual work. That form leaves out all the terms that would cancel. */
#include "expr/recurrence.h"
#include "system/balance.h"

void pfaff__require_rotation(pfaff_system *s, pfaff__place place, const pfaff__rotation *rotation)
{
    if (rotation->exact)
        return;
    pfaff__graph *g = &s->graph;
    const pfaff__node *r = rotation->matrix;
    pfaff__node normal[3], margin = pfaff__number(g, 1e-3); /* typed with four digits, it passes */
    pfaff__cross(g, r, r + 3, normal);
    for (size_t i = 0; i < 3; i++) {
        pfaff__node product = pfaff__dot(g, r + 3 * (i / 2), r + 3 * ((i + 1) / 2), 3);
        pfaff__node skewed = pfaff__sub(g, product, i == 1 ? PFAFF__ZERO : PFAFF__ONE);
        margin = pfaff__sub(g, margin, pfaff__call(g, OP_ABS, skewed));
        margin = pfaff__sub(g, margin, pfaff__call(g, OP_ABS, pfaff__sub(g, normal[i], r[6 + i])));
    }
    pfaff__require(
        s, place, margin,
        "this matrix is not a rotation at the start (Euler parameters need a constraint to unit length)");
}

void pfaff__add_body(pfaff_system *s, const pfaff__body *body)
{
    pfaff__graph *g = &s->graph;
    pfaff__body b = *body;
    pfaff__require(s, b.place, b.mass, "the body's mass is negative");
    for (size_t i = 0; i < 3; i++) {
        pfaff__require(s, b.place, b.inertia[4 * i], "the body's moment of inertia is negative");
        size_t j = (i + 1) % 3;
        pfaff__node upper = b.inertia[3 * i + j], lower = b.inertia[3 * j + i];
        if (upper == lower)
            continue;
        pfaff__node slack = pfaff__scale(g, 1e-9, pfaff__add(g, b.inertia[4 * i], b.inertia[4 * j]));
        pfaff__require(s, b.place, pfaff__sub(g, slack, pfaff__call(g, OP_ABS, pfaff__sub(g, upper, lower))),
                       "the body's inertia is not symmetric");
        b.inertia[3 * j + i] = upper;
    }
    if (b.rotation)
        pfaff__require_rotation(s, b.place, b.rotation);
    PFAFF__PUSH(&s->heap, s->bodies, b);
}

typedef struct {
    pfaff__graph *g;
    pfaff__loads *on_positions, *on_velocities;
    pfaff__node (*rate)(pfaff__graph *g, pfaff__node node); /* for the forces of inertia */
    pfaff__node lagrangian;
} expansion;

/* Returns the term if the forces stand in for it, and otherwise leaves it to Lagrange's equations. */
static pfaff__node account(expansion *x, pfaff__node term, bool by_forces)
{
    if (by_forces)
        return term;
    x->lagrangian = pfaff__add(x->g, x->lagrangian, term);
    return PFAFF__ZERO;
}

/* A mass at a point of one to three dimensions; a turn in the plane is the same with one. */
static pfaff__node translate(expansion *x, pfaff__node mass, const pfaff__node *at, const pfaff__node *field,
                             size_t dimensions)
{
    pfaff__graph *g = x->g;
    bool by_forces = pfaff__is_fixed(g, mass);
    pfaff__node velocity[3];
    for (size_t i = 0; i < dimensions; i++) {
        velocity[i] = x->rate == pfaff__shifted ? pfaff__shifted(g, at[i]) : pfaff__rate(g, at[i]);
        if (by_forces) {
            pfaff__node pull = pfaff__sub(g, field[i], x->rate(g, velocity[i]));
            pfaff__push_load(g, x->on_positions, pfaff__mul(g, mass, pull), at[i]);
        }
    }
    pfaff__node kinetic = pfaff__scale(g, 0.5, pfaff__dot(g, velocity, velocity, dimensions));
    return account(x, pfaff__mul(g, mass, pfaff__add(g, kinetic, pfaff__dot(g, field, at, dimensions))),
                   by_forces);
}

static bool is_symmetric_about(const pfaff__node inertia[9], size_t axis)
{
    size_t j = (axis + 1) % 3, k = (axis + 2) % 3;
    return inertia[4 * j] == inertia[4 * k] && inertia[1] == PFAFF__ZERO && inertia[2] == PFAFF__ZERO &&
           inertia[5] == PFAFF__ZERO;
}

/* A wheel's inertia is the same in the frame that does not spin with it, and there the angle of spin is absent.
 */
static void choose_frame(pfaff__graph *g, const pfaff__body *b, pfaff__node spin[3], pfaff__node frame_spin[3])
{
    const pfaff__rotation *frame = b->rotation;
    unsigned axis = frame->axis;
    pfaff__node extra = PFAFF__ZERO;
    if (axis != PFAFF__NO_AXIS && is_symmetric_about(b->inertia, axis)) {
        for (; frame && frame->axis == axis; frame = frame->before)
            extra = pfaff__add(g, extra, pfaff__rate(g, frame->angle));
    }
    for (unsigned i = 0; i < 3; i++) {
        frame_spin[i] = frame ? frame->in_body[i] : PFAFF__ZERO;
        spin[i] = i == axis ? pfaff__add(g, frame_spin[i], extra) : frame_spin[i];
    }
}

static pfaff__node rotate(expansion *x, const pfaff__body *b)
{
    pfaff__graph *g = x->g;
    bool by_forces = b->rotation->exact && pfaff__all_fixed(g, b->inertia, 9);
    pfaff__node spin[3], frame_spin[3], momentum[3], gyroscopic[3];
    choose_frame(g, b, spin, frame_spin);
    pfaff__matrix_product(g, b->inertia, spin, 3, 3, 1, momentum);
    pfaff__cross(g, momentum, frame_spin, gyroscopic);
    for (size_t i = 0; i < 3 && by_forces; i++)
        pfaff__push_load(g, x->on_velocities, pfaff__sub(g, gyroscopic[i], x->rate(g, momentum[i])), spin[i]);
    return account(x, pfaff__scale(g, 0.5, pfaff__dot(g, spin, momentum, 3)), by_forces);
}

static pfaff__node expand(expansion *x, const pfaff_system *s)
{
    pfaff__node sum = PFAFF__ZERO, no_field = PFAFF__ZERO;
    for (size_t i = 0; i < s->bodies.count; i++) {
        const pfaff__body *b = &s->bodies.at[i];
        sum = pfaff__add(x->g, sum, translate(x, b->mass, b->at, s->gravity, b->dimensions));
        if (b->rotation)
            sum = pfaff__add(x->g, sum, rotate(x, b));
        else if (b->angle != PFAFF__NONE)
            sum = pfaff__add(x->g, sum, translate(x, b->inertia[0], &b->angle, &no_field, 1));
    }
    return sum;
}

pfaff__node pfaff__expand_bodies(pfaff_system *s)
{
    if (s->gravity_dimensions && !s->bodies.count)
        pfaff__throw_at(&s->job, PFAFF_E_MODEL, s->gravity_place,
                        "gravity acts on bodies, and there are none; write a 'body', or a 'potential'");
    for (size_t i = 0; i < s->bodies.count; i++) {
        const pfaff__body *b = &s->bodies.at[i];
        if (s->gravity_dimensions && s->gravity_dimensions != b->dimensions)
            pfaff__throw_at(&s->job, PFAFF_E_MODEL, b->place,
                            "this body's place has %zu components, but gravity has %zu", b->dimensions,
                            s->gravity_dimensions);
    }
    expansion x = {&s->graph, &s->on_positions, &s->on_velocities, pfaff__coasting_rate, s->lagrangian};
    pfaff__node sum = expand(&x, s);
    s->lagrangian = x.lagrangian;
    return sum;
}

void pfaff__add_inertia(pfaff__graph *g, const pfaff_system *s, pfaff__loads *on_positions,
                        pfaff__loads *on_velocities)
{
    expand(&(expansion){g, on_positions, on_velocities, pfaff__shifted, PFAFF__ZERO}, s);
}

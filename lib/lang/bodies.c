/* The statements that place things in space: bodies, their gravity, and outlines to touch. */
#include "lang/parser.h"
#include <string.h>

size_t pfaff__parse_point(pfaff__parser *p, unsigned allowed, const char *what, pfaff__value *v,
                          pfaff__node point[3])
{
    const pfaff__token *at = p->token;
    *v = pfaff__parse_limited(p, allowed, what);
    if (v->shape == VALUE_MATRIX || v->rows > 3)
        PFAFF__ERROR(p, at, "%s is a vector of two or three, not %s", what, pfaff__describe(p, *v));
    for (size_t i = 0; i < v->rows; i++)
        point[i] = pfaff__cell_at(*v, i);
    return v->rows;
}

void pfaff__parse_gravity(pfaff__parser *p)
{
    pfaff_system *s = p->system;
    if (s->gravity_dimensions)
        PFAFF__ERROR(p, p->token - 1, "the model has its 'gravity' already");
    pfaff__value field;
    s->gravity_place = p->token[-1].place;
    s->gravity_dimensions = pfaff__parse_point(p, USES_GIVEN, "gravity", &field, s->gravity);
}

enum { MASS, AT, INERTIA, TURNED, RADIUS, NORMAL, OPTIONS };

typedef struct {
    const pfaff__token *at[OPTIONS];
    pfaff__value value[OPTIONS];
    bool is_free;
} body_options;

/* `refused` is a set of options, and `choices` lists the others. */
static void parse_body_options(pfaff__parser *p, body_options *o, pfaff__body *body, unsigned refused,
                               const char *choices)
{
    static const char *const words[OPTIONS] = {"mass", "at", "inertia", "turned", "radius", "normal"};
    static const char *const roles[OPTIONS] = {"a mass",        "a body's place", "an inertia",
                                               "a body's turn", "a radius",       "a normal"};
    do {
        if (!(refused >> MASS & 1) && pfaff__accept_word(p, "free")) {
            o->is_free = true;
            if (!pfaff__is_word(p->token, "at"))
                pfaff__unexpected(p, "'at', as in 'free at [1, 0]'");
        }
        size_t k = 0;
        while (k < OPTIONS && (refused >> k & 1 || !pfaff__accept_word(p, words[k])))
            k++;
        if (k == OPTIONS)
            pfaff__unexpected(p, choices);
        if (o->at[k])
            PFAFF__ERROR(p, p->token - 1, "the body has its '%s' already", words[k]);
        pfaff__accept(p, '=');
        o->at[k] = p->token;
        if (k == AT)
            body->dimensions = pfaff__parse_point(p, USES_PLACE, roles[k], &o->value[k], body->at);
        else
            o->value[k] = pfaff__parse_limited(p, USES_PLACE, roles[k]);
    } while (pfaff__next_item(p));
    pfaff__end_item(p);
}

static pfaff__node angle_in_plane(pfaff__parser *p, const pfaff__token *at, pfaff__value turned)
{
    if (!turned.rotation)
        return pfaff__as_number(p, at, turned);
    pfaff__node angle = PFAFF__ZERO;
    for (const pfaff__rotation *r = turned.rotation; r; r = r->before) {
        pfaff__node part = r->axis == PFAFF__NO_AXIS
                               ? pfaff__make(p->graph, OP_ATAN2, r->factor[3], r->factor[0], 0)
                               : r->angle;
        angle = pfaff__add(p->graph, angle, part);
    }
    return angle;
}

static void orient_body(pfaff__parser *p, const body_options *o, pfaff__body *body)
{
    pfaff__value inertia = o->at[INERTIA] ? o->value[INERTIA] : pfaff__scalar(PFAFF__ZERO),
                 turned = o->value[TURNED];
    if (turned.shape != VALUE_MATRIX || turned.rows != 3 || turned.columns != 3) {
        if (inertia.cells && turned.shape == VALUE_NUMBER)
            PFAFF__ERROR(p, o->at[TURNED],
                         "with a matrix for its inertia, a body is turned by a rotation such as rotz(a)");
        body->angle = angle_in_plane(p, o->at[TURNED], turned);
        body->inertia[0] = pfaff__as_number(p, o->at[INERTIA], inertia);
        return;
    }
    if (inertia.cells && (inertia.shape != VALUE_MATRIX || inertia.rows != 3 || inertia.columns != 3))
        PFAFF__ERROR(p, o->at[INERTIA], "in space, an inertia is a matrix such as diag(a, b, c), not %s",
                     pfaff__describe(p, inertia));
    for (size_t i = 0; i < 9; i++)
        body->inertia[i] = inertia.cells || i % 4 == 0 ? pfaff__cell_at(inertia, i) : PFAFF__ZERO;
    body->rotation = turned.rotation ? turned.rotation : pfaff__rotation_from(p->graph, p->heap, turned.cells);
}

static pfaff__pose pose_of(const pfaff__body *body)
{
    return (pfaff__pose){{body->at[0], body->at[1], body->at[2]},
                         body->angle == PFAFF__NONE ? PFAFF__ZERO : body->angle,
                         body->rotation};
}

static void make_exact(pfaff__parser *p, pfaff__pose *pose)
{
    if (!pose->rotation || pose->rotation->exact)
        return;
    pose->rotation =
        pfaff__rotation_by(p->graph, p->heap, pfaff__rotation_parameters(p->graph, pose->rotation), true);
}

/* Whatever of a pose holds still is in the drawing too. A turn that formulas change is drawn as none. */
static void draw_what_is_fixed(const pfaff__parser *p, pfaff__solid *solid)
{
    const pfaff__pose *now = &solid->now;
    if (!pfaff__is_fixed(p->graph, now->angle) ||
        (now->rotation && !pfaff__all_fixed(p->graph, now->rotation->matrix, 9)))
        return;
    solid->drawn = *now;
    solid->is_drawn = pfaff__all_fixed(p->graph, now->at, 3);
}

pfaff__solid pfaff__solid_of(pfaff__parser *p, const pfaff__group *body)
{
    if (body->kind == GROUP_GROUND)
        return (pfaff__solid){.is_drawn = true};
    pfaff__solid *solid = &p->scope->solids.at[body->solid];
    if (!solid->is_drawn)
        draw_what_is_fixed(p, solid);
    make_exact(p, &solid->now);
    make_exact(p, &solid->drawn);
    return *solid;
}

pfaff__value pfaff__parse_drawn_point(pfaff__parser *p)
{
    const pfaff__token *at = p->token;
    const pfaff__group *body = pfaff__parse_body_name(p, "body");
    pfaff__solid solid = pfaff__solid_of(p, body);
    if (!solid.is_drawn)
        PFAFF__ERROR(p, at,
                     "'%s' is placed by formulas, so the drawing does not show it; use %s.at and %s.turned",
                     body->name, body->name, body->name);
    at = pfaff__expect(p, ',', "',' and where the point is in the drawing") + 1;
    pfaff__value v;
    pfaff__node point[3] = {0}, local[3];
    size_t dimensions = pfaff__parse_point(p, USES_PLACE, "a point", &v, point);
    if (body->kind == GROUP_GROUND)
        return v;
    if (dimensions != solid.outline.dimensions)
        PFAFF__ERROR(p, at, "expected a vector of %zu, as for the body", solid.outline.dimensions);
    pfaff__to_body(p->system, &solid.drawn, true, point, local);
    pfaff__to_space(p->system, &solid.now, true, local, point);
    return pfaff__vector(p, point, dimensions);
}

/* A body with no radius touches as a point. */
static void note_solid(pfaff__parser *p, pfaff__group *group, const body_options *o, const pfaff__body *body,
                       pfaff__solid solid)
{
    pfaff__outline outline = {.dimensions = body->dimensions, .is_plane = o->at[NORMAL] != NULL};
    memcpy(outline.at, body->at, sizeof outline.at);
    if (body->rotation)
        memcpy(outline.spin, body->rotation->in_space, sizeof outline.spin);
    else if (body->angle != PFAFF__NONE)
        outline.spin[2] = pfaff__rate(p->graph, body->angle);
    if (o->at[RADIUS]) {
        outline.radius = pfaff__as_number(p, o->at[RADIUS], o->value[RADIUS]);
        pfaff__require(p->system, o->at[RADIUS]->place, outline.radius, "the radius is negative");
    }
    if (outline.is_plane) {
        pfaff__same_shape(p, o->at[NORMAL], o->value[AT], o->value[NORMAL]);
        for (size_t i = 0; i < body->dimensions; i++)
            outline.normal[i] = pfaff__cell_at(o->value[NORMAL], i);
    }
    pfaff__define_member(p, group, "at", (pfaff__symbol){.value = o->value[AT]});
    if (o->at[TURNED])
        pfaff__define_member(p, group, "turned", (pfaff__symbol){.value = o->value[TURNED]});
    solid.outline = outline;
    solid.body = o->at[MASS] ? p->system->bodies.count - 1 : SIZE_MAX;
    solid.now = pose_of(body);
    group->solid = p->scope->solids.count;
    PFAFF__PUSH(p->heap, p->scope->solids, solid);
}

static pfaff__node own_coordinate(pfaff__parser *p, const pfaff__group *group, const char *word,
                                  pfaff__node guess)
{
    const char *name = pfaff__print(p->heap, "%s.%s", group->name, word);
    pfaff__node coordinate = pfaff__add_variable(p->system, VAR_POSITION, name, group->place, PFAFF__NONE);
    pfaff__define_member(p, group, word, (pfaff__symbol){.value = pfaff__scalar(coordinate)});
    pfaff__offer_guess(p, group->place, coordinate, guess);
    return coordinate;
}

/* Nothing but their own constraint depends on the length of the Euler parameters, so its multiplier is zero,
 * and has no say in how redundant joints share a load. */
static pfaff__value own_rotation(pfaff__parser *p, const pfaff__group *group, const pfaff__rotation *drawn)
{
    static const char *const words[] = {"e0", "e1", "e2", "e3"};
    pfaff__quaternion q = pfaff__rotation_parameters(p->graph, drawn);
    for (size_t i = 0; i < 4; i++)
        q.e[i] = own_coordinate(p, group, words[i], q.e[i]);
    pfaff_constraint *unit =
        pfaff__add_constraint(p->system, pfaff__print(p->heap, "%s.unit", group->name), group->place, 1);
    pfaff__set_row(p->system, unit, 0, pfaff__sub(p->graph, pfaff__dot(p->graph, q.e, q.e, 4), PFAFF__ONE));
    return pfaff__rotation_value(p, pfaff__rotation_by(p->graph, p->heap, q, true), 3);
}

static pfaff__pose drawn_pose(pfaff__parser *p, const body_options *o, pfaff__body body)
{
    pfaff__value turned = o->value[TURNED];
    for (size_t k = AT; k <= TURNED; k += TURNED - AT) {
        if (pfaff__value_uses(p, o->value[k]) & USES_MOTION)
            PFAFF__ERROR(p, o->at[k],
                         "a free body is drawn in a pose that holds still; for one that formulas move, leave "
                         "out 'free'");
    }
    if (body.dimensions == 1)
        PFAFF__ERROR(p, o->at[AT], "a free body is at a vector of two or three");
    if (o->at[TURNED] && (body.dimensions == 3) != (turned.shape == VALUE_MATRIX && turned.rows == 3))
        PFAFF__ERROR(p, o->at[TURNED],
                     "a body is turned by an angle in a plane, and by a rotation such as rotz(a) in space");
    if (body.dimensions == 2 && o->value[INERTIA].cells)
        PFAFF__ERROR(p, o->at[INERTIA], "in a plane, an inertia is a number");
    if (!o->at[TURNED])
        return pose_of(&body);
    orient_body(p, o, &body);
    if (body.rotation)
        pfaff__require_rotation(p->system, o->at[TURNED]->place, body.rotation);
    return pose_of(&body);
}

/* Puts the body's own coordinates where the drawn pose stood. */
static pfaff__solid set_free(pfaff__parser *p, const pfaff__group *group, body_options *o, pfaff__body *body)
{
    static const char *const words[] = {"x", "y", "z"};
    pfaff__solid solid = {.drawn = drawn_pose(p, o, *body), .is_drawn = true, .is_particle = !o->at[INERTIA]};
    for (size_t i = 0; i < 3 && i < body->dimensions; i++)
        body->at[i] = own_coordinate(p, group, words[i], body->at[i]);
    o->value[AT] = pfaff__vector(p, body->at, body->dimensions);
    if (solid.is_particle && o->at[TURNED])
        PFAFF__ERROR(p, o->at[TURNED], "a free body that turns needs its 'inertia'");
    if (solid.is_particle)
        return solid;
    o->at[TURNED] = o->at[INERTIA];
    o->value[TURNED] = body->dimensions == 3
                           ? own_rotation(p, group, solid.drawn.rotation)
                           : pfaff__scalar(own_coordinate(p, group, "angle", solid.drawn.angle));
    return solid;
}

void pfaff__parse_body(pfaff__parser *p)
{
    pfaff__label label = pfaff__parse_label(p, "the name of a body");
    pfaff__expect(p, ':', "':' after the body's name");
    pfaff__body body = {.place = label.stem->place, .angle = PFAFF__NONE};
    body_options o = {0};
    parse_body_options(p, &o, &body, 1U << NORMAL, "'mass', 'at', 'free at', 'inertia', 'turned' or 'radius'");
    if (!o.at[MASS] || !o.at[AT])
        PFAFF__ERROR(p, label.stem, "a body needs 'mass' and 'at', as in 'body bob: mass m, at [x, y]'");
    pfaff__group *group = pfaff__define_group(p, &label, GROUP_BODY);
    pfaff__solid solid = o.is_free ? set_free(p, group, &o, &body) : (pfaff__solid){0};
    if (o.at[INERTIA] && !o.at[TURNED])
        PFAFF__ERROR(p, label.stem,
                     "a body with 'inertia' needs 'turned' as well, or 'free at' for coordinates of its own");
    body.mass = pfaff__as_number(p, o.at[MASS], o.value[MASS]);
    if (o.at[TURNED])
        orient_body(p, &o, &body);
    pfaff__add_body(p->system, &body);
    note_solid(p, group, &o, &body, solid);
}

void pfaff__parse_outline(pfaff__parser *p)
{
    const pfaff__token *word = p->token - 1;
    bool is_plane = pfaff__is_word(word, "plane");
    const char *size = is_plane ? "normal" : "radius";
    pfaff__label label = pfaff__parse_label(p, "a name");
    pfaff__expect(p, ':', "':' after the name");
    pfaff__body body = {.place = label.stem->place, .angle = PFAFF__NONE};
    body_options o = {0};
    parse_body_options(p, &o, &body, 1U << MASS | 1U << INERTIA | 1U << (is_plane ? RADIUS : NORMAL),
                       is_plane ? "'at', 'normal' or 'turned'"
                                : "'at', 'radius' or 'turned' (a mass belongs to a 'body')");
    if (!o.at[AT] || !o.at[is_plane ? NORMAL : RADIUS])
        PFAFF__ERROR(p, label.stem, "a %s needs 'at' and '%s'", pfaff__word(p, word), size);
    if (!is_plane && body.dimensions != (pfaff__is_word(word, "disk") ? 2 : 3))
        PFAFF__ERROR(p, o.at[AT], "a disk is at a vector of two, and a sphere at one of three");
    if (o.at[TURNED])
        orient_body(p, &o, &body);
    note_solid(p, pfaff__define_group(p, &label, GROUP_BODY), &o, &body, (pfaff__solid){0});
}

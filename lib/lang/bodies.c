/* The statements that place things in space: bodies, their gravity, and outlines to touch. */
#include "lang/parser.h"
#include <string.h>

static size_t parse_point(pfaff__parser *p, unsigned allowed, const char *what, pfaff__value *v,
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
    s->gravity_dimensions = parse_point(p, USES_GIVEN, "gravity", &field, s->gravity);
}

enum { MASS, AT, INERTIA, TURNED, RADIUS, NORMAL, OPTIONS };

typedef struct {
    const pfaff__token *at[OPTIONS];
    pfaff__value value[OPTIONS];
} body_options;

/* `refused` is a set of options, and `choices` lists the others. */
static void parse_body_options(pfaff__parser *p, body_options *o, pfaff__body *body, unsigned refused,
                               const char *choices)
{
    static const char *const words[OPTIONS] = {"mass", "at", "inertia", "turned", "radius", "normal"};
    static const char *const roles[OPTIONS] = {"a mass",        "a body's place", "an inertia",
                                               "a body's turn", "a radius",       "a normal"};
    do {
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
            body->dimensions = parse_point(p, USES_PLACE, roles[k], &o->value[k], body->at);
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

/* A body with no radius touches as a point. */
static void note_outline(pfaff__parser *p, const pfaff__label *label, const body_options *o,
                         const pfaff__body *body)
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
    pfaff__group *group = pfaff__define_group(p, label, GROUP_BODY);
    group->outline = p->scope->outlines.count;
    pfaff__define_member(p, group, "at", (pfaff__symbol){.value = o->value[AT]});
    if (o->at[TURNED])
        pfaff__define_member(p, group, "turned", (pfaff__symbol){.value = o->value[TURNED]});
    PFAFF__PUSH(p->heap, p->scope->outlines, outline);
}

void pfaff__parse_body(pfaff__parser *p)
{
    pfaff__label label = pfaff__parse_label(p, "the name of a body");
    pfaff__expect(p, ':', "':' after the body's name");
    pfaff__body body = {.place = label.stem->place, .angle = PFAFF__NONE};
    body_options o = {0};
    parse_body_options(p, &o, &body, 1U << NORMAL, "'mass', 'at', 'inertia', 'turned' or 'radius'");
    if (!o.at[MASS] || !o.at[AT])
        PFAFF__ERROR(p, label.stem, "a body needs 'mass' and 'at', as in 'body bob: mass m, at [x, y]'");
    if (o.at[INERTIA] && !o.at[TURNED])
        PFAFF__ERROR(p, label.stem, "a body with 'inertia' needs 'turned' as well");
    body.mass = pfaff__as_number(p, o.at[MASS], o.value[MASS]);
    if (o.at[TURNED])
        orient_body(p, &o, &body);
    pfaff__add_body(p->system, &body);
    note_outline(p, &label, &o, &body);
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
    note_outline(p, &label, &o, &body);
}

/* The statements that give energies, forces, constraints and starts. */
#include "lang/parser.h"

static void parse_initial(pfaff__parser *p, bool held)
{
    const pfaff__token *at = p->token;
    const char *what = held ? "a start" : "a guess";
    pfaff__value left = pfaff__parse_limited(p, USES_STATE, what);
    const pfaff__token *sign = pfaff__expect(p, '=', "'='");
    pfaff__value right = pfaff__parse_limited(p, USES_STATE, what);
    pfaff__same_shape(p, sign, left, right);
    if (!(pfaff__value_uses(p, left) & USES_COORDINATES))
        PFAFF__ERROR(p, at,
                     "%s is for coordinates and velocities; a state begins at the value in its own statement",
                     what);
    for (size_t i = 0; i < pfaff__size(left); i++) {
        pfaff__start start = {at->place, pfaff__cell_at(left, i), pfaff__cell_at(right, i), held};
        pfaff__cell cell = pfaff__cell_of(p->graph, start.left);
        if (!held && start.left != start.right && (cell.op != OP_VARIABLE || !(cell.uses & USES_COORDINATES)))
            PFAFF__ERROR(
                p, at, "a guess is for a coordinate or a velocity; an expression can only be held, by 'start'");
        PFAFF__PUSH(p->heap, p->system->starts, start);
    }
}

void pfaff__parse_start(pfaff__parser *p)
{
    parse_initial(p, true);
}

void pfaff__parse_guess(pfaff__parser *p)
{
    parse_initial(p, false);
}

void pfaff__parse_lagrangian(pfaff__parser *p)
{
    pfaff__node term = pfaff__parse_limited_number(p, USES_STATE, "an energy");
    p->system->lagrangian = pfaff__add(p->graph, p->system->lagrangian, term);
}

void pfaff__parse_potential(pfaff__parser *p)
{
    pfaff__node term = pfaff__parse_limited_number(p, USES_STATE, "an energy");
    p->system->lagrangian = pfaff__sub(p->graph, p->system->lagrangian, term);
}

void pfaff__parse_dissipation(pfaff__parser *p)
{
    pfaff__node term = pfaff__parse_limited_number(p, USES_STATE, "the dissipation");
    p->system->dissipation = pfaff__add(p->graph, p->system->dissipation, term);
}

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

enum { MASS, AT, INERTIA, TURNED, OPTIONS };

typedef struct {
    const pfaff__token *at[OPTIONS];
    pfaff__value value[OPTIONS];
} body_options;

static void parse_body_option(pfaff__parser *p, body_options *o, pfaff__body *body)
{
    static const char *const words[OPTIONS] = {"mass", "at", "inertia", "turned"};
    static const char *const roles[OPTIONS] = {"a mass", "a body's place", "an inertia", "a body's turn"};
    size_t k = 0;
    while (k < OPTIONS && !pfaff__accept_word(p, words[k]))
        k++;
    if (k == OPTIONS)
        pfaff__unexpected(p, "'mass', 'at', 'inertia' or 'turned'");
    if (o->at[k])
        PFAFF__ERROR(p, p->token - 1, "the body has its '%s' already", words[k]);
    pfaff__accept(p, '=');
    o->at[k] = p->token;
    if (k == AT)
        body->dimensions = parse_point(p, USES_PLACE, roles[k], &o->value[k], body->at);
    else
        o->value[k] = pfaff__parse_limited(p, USES_PLACE, roles[k]);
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

void pfaff__parse_body(pfaff__parser *p)
{
    pfaff__label label = pfaff__parse_label(p, "the name of a body");
    pfaff__expect(p, ':', "':' after the body's name");
    pfaff__body body = {.place = label.stem->place, .angle = PFAFF__NONE};
    body_options o = {0};
    do
        parse_body_option(p, &o, &body);
    while (pfaff__next_item(p));
    pfaff__end_item(p);
    if (!o.at[MASS] || !o.at[AT])
        PFAFF__ERROR(p, label.stem, "a body needs 'mass' and 'at', as in 'body bob: mass m, at [x, y]'");
    if (o.at[INERTIA] && !o.at[TURNED])
        PFAFF__ERROR(p, label.stem, "a body with 'inertia' needs 'turned' as well");
    body.mass = pfaff__as_number(p, o.at[MASS], o.value[MASS]);
    if (o.at[TURNED])
        orient_body(p, &o, &body);
    pfaff__add_body(p->system, &body);
    pfaff__note_body(p, &label, o.value[AT], o.at[TURNED] ? &o.value[TURNED] : NULL);
}

void pfaff__parse_force(pfaff__parser *p)
{
    pfaff__value force = pfaff__parse_limited(p, USES_STATE | USES(VAR_ENERGY), "a force");
    const pfaff__token *word = p->token;
    if (!pfaff__accept_word(p, "on"))
        pfaff__unexpected(p, "'on', as in 'force F on x'");
    pfaff__value on = pfaff__parse_limited(p, USES_STATE, "what a force works on");
    pfaff__same_shape(p, word, force, on);
    unsigned uses = pfaff__value_uses(p, on);
    if (!(uses & USES_COORDINATES))
        PFAFF__ERROR(p, word + 1, "no coordinate moves this, so the force would do nothing");
    for (size_t i = 0; i < pfaff__size(on); i++) {
        pfaff__node cell = pfaff__cell_at(on, i);
        pfaff__add_force(p->system, pfaff__cell_at(force, i), cell, uses & USES(VAR_VELOCITY));
    }
}

static void add_rows(pfaff__parser *p, const pfaff__token *at, const char *name, pfaff__value residual)
{
    if (!(pfaff__value_uses(p, residual) & USES_COORDINATES))
        PFAFF__ERROR(p, at, "constraint '%s' depends on no coordinate", name);
    pfaff_constraint *c = pfaff__add_constraint(p->system, name, at->place, pfaff__size(residual));
    c->is_vector = residual.cells != NULL;
    for (size_t i = 0; i < c->rows; i++)
        pfaff__set_row(p->system, c, i, pfaff__cell_at(residual, i));
}

static pfaff__value parse_right_side(pfaff__parser *p, pfaff__value left)
{
    const pfaff__token *sign = p->token;
    if (sign->kind == TOKEN_AT_LEAST || sign->kind == TOKEN_AT_MOST || sign->kind == '<' || sign->kind == '>')
        PFAFF__ERROR(p, sign, "this release has no one-sided constraints");
    pfaff__expect(p, '=', "'='");
    pfaff__value right = pfaff__parse_limited(p, USES_STATE, "a constraint");
    if (right.cells || right.node != PFAFF__ZERO) /* a vector may be set to a plain 0 */
        pfaff__same_shape(p, sign, left, right);
    return pfaff__cellwise(p, OP_SUB, left, right, pfaff__scalar(PFAFF__ZERO));
}

void pfaff__parse_constraint(pfaff__parser *p)
{
    pfaff__label label = pfaff__parse_label(p, "a name, as in 'constraint rod: x^2 + y^2 = 1'");
    pfaff__expect(p, ':', "a name and ':', as in 'constraint rod: x^2 + y^2 = 1'");
    pfaff__value residual = parse_right_side(p, pfaff__parse_limited(p, USES_STATE, "a constraint"));
    const pfaff__token *option = p->token + 1;
    if (p->token->kind == ',' && (pfaff__is_word(option, "limit") || pfaff__is_word(option, "while")))
        PFAFF__ERROR(p, option, "this release has no constraints with '%s'", pfaff__word(p, option));
    add_rows(p, label.stem, pfaff__spell_kept(p, &label), residual);
}

void pfaff__parse_drive(pfaff__parser *p)
{
    const pfaff__token *at = p->token;
    pfaff__value left = pfaff__parse_side(p);
    pfaff__cell cell = pfaff__cell_of(p->graph, left.node);
    if (left.cells || cell.op != OP_VARIABLE || !(cell.uses & USES_COORDINATES))
        PFAFF__ERROR(p, at,
                     "a drive prescribes one coordinate or its velocity; for more, write a 'constraint'");
    add_rows(p, at, p->system->coordinates.at[cell.b].name, parse_right_side(p, left));
}

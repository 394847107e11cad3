/* The statements of joints: which bodies, where on each, and the names by which the loads are read. */
#include "lang/parser.h"
#include <string.h>

static const struct {
    const char *word;
    pfaff__joint_kind kind;
    const char *axis; /* the word before its axis, if it can have one */
} kinds[] = {{"pin", JOINT_PIN, "about"}, {"hinge", JOINT_PIN, "about"},
             {"ball", JOINT_BALL, NULL},  {"slider", JOINT_SLIDER, "along"},
             {"weld", JOINT_WELD, NULL},  {"rolling", JOINT_ROLLING, "about"}};

/* A point and an axis: a body's own, or the joint's in the drawing. */
enum { POINT, AXIS };

typedef struct {
    const pfaff__token *at[2]; /* NULL if it is not given */
    size_t dimensions[2];
    pfaff__node v[2][3];
} marks;

typedef struct {
    const pfaff__token *at;
    const pfaff__group *group;
    pfaff__solid solid;
    marks own;
} side;

typedef struct {
    const char *word, *axis_word;
    const pfaff__token *name, *size;
    side side[2];
    marks drawn;
    pfaff__joint joint;
} statement;

static void read_mark(pfaff__parser *p, marks *m, size_t which, unsigned allowed)
{
    if (m->at[which])
        PFAFF__ERROR(p, p->token - 1, "the joint has its '%s' already", pfaff__word(p, p->token - 1));
    pfaff__accept(p, '=');
    const pfaff__token *at = m->at[which] = p->token;
    pfaff__value v;
    m->dimensions[which] =
        pfaff__parse_point(p, allowed, which == AXIS ? "an axis" : "a joint's place", &v, m->v[which]);
    if (which == POINT)
        return;
    if (pfaff__dot(p->graph, m->v[AXIS], m->v[AXIS], 3) == PFAFF__ZERO)
        PFAFF__ERROR(p, at, "this axis has no direction");
    pfaff__normalize(p->graph, m->v[AXIS], 3);
}

static bool accept_mark(pfaff__parser *p, const statement *s, marks *m)
{
    if (s->joint.kind != JOINT_ROLLING && pfaff__accept_word(p, "at"))
        read_mark(p, m, POINT, m == &s->drawn ? USES(VAR_PARAMETER) : USES_PLACE);
    else if (s->axis_word && pfaff__accept_word(p, s->axis_word))
        read_mark(p, m, AXIS, USES(VAR_PARAMETER));
    else
        return false;
    return true;
}

static void parse_side(pfaff__parser *p, statement *s, side *it)
{
    it->at = p->token;
    it->group = pfaff__parse_body_name(p, "body");
    it->solid = pfaff__solid_of(p, it->group);
    while (accept_mark(p, s, &it->own))
        continue;
}

static bool begins_clause(const pfaff__token *word)
{
    bool is_clause = pfaff__is_word(word, "at") || pfaff__is_word(word, "about") ||
                     pfaff__is_word(word, "along") || pfaff__is_word(word, "size");
    return is_clause && word[1].kind != ',' && word[1].kind != '.' && word[1].kind != TOKEN_LINE;
}

static void parse_clauses(pfaff__parser *p, statement *s)
{
    pfaff__joint_kind kind = s->joint.kind;
    bool has_size = kind != JOINT_BALL && kind != JOINT_ROLLING;
    while (pfaff__next_item(p)) {
        if (accept_mark(p, s, &s->drawn))
            continue;
        if (!has_size || s->size || !pfaff__accept_word(p, "size"))
            pfaff__unexpected(p, !has_size ? (s->axis_word ? "'about'" : "'at'")
                                 : s->axis_word
                                     ? pfaff__print(p->heap, "'at', '%s' or one 'size'", s->axis_word)
                                     : "'at' or one 'size'");
        pfaff__accept(p, '=');
        s->size = p->token;
        s->joint.size = pfaff__parse_limited_number(p, USES(VAR_PARAMETER), "a size");
        pfaff__node positive = pfaff__make(p->graph, OP_LESS, PFAFF__ZERO, s->joint.size, 0);
        pfaff__require(p->system, s->size->place, pfaff__sub(p->graph, positive, PFAFF__ONE),
                       "a joint's size must be positive");
    }
    pfaff__end_item(p);
}

static void check_marks(pfaff__parser *p, const statement *s, const marks *m)
{
    if (m->at[AXIS] && s->joint.dimensions == 2 && s->joint.kind != JOINT_SLIDER)
        PFAFF__ERROR(p, m->at[AXIS], "in a plane, everything turns about z; leave the axis out");
    for (size_t which = POINT; which <= AXIS; which++) {
        if (m->at[which] && m->dimensions[which] != s->joint.dimensions)
            PFAFF__ERROR(p, m->at[which], "expected a vector of %zu, as for the bodies", s->joint.dimensions);
    }
}

static void find_dimensions(pfaff__parser *p, statement *s)
{
    if (s->side[0].group == s->side[1].group ||
        (!s->side[0].solid.outline.dimensions && !s->side[1].solid.outline.dimensions))
        PFAFF__ERROR(p, s->side[0].at, "a joint is between two different bodies");
    for (const side *it = s->side; it < s->side + 2; it++) {
        size_t own = it->solid.outline.dimensions;
        if (own == 1 || (own == 2 && it->solid.now.rotation) ||
            (own && s->joint.dimensions && own != s->joint.dimensions))
            PFAFF__ERROR(p, it->at, "the bodies of a joint are both in a plane, or both in space");
        s->joint.dimensions = own ? own : s->joint.dimensions;
    }
    if (s->joint.kind == JOINT_BALL && s->joint.dimensions == 2)
        PFAFF__ERROR(p, s->name, "a ball joint is for bodies in space; in a plane, write a 'pin'");
    check_marks(p, s, &s->side[0].own);
    check_marks(p, s, &s->side[1].own);
    check_marks(p, s, &s->drawn);
}

static void require_drawing(pfaff__parser *p, const side *it, const side *lacking)
{
    if (!it->solid.is_drawn)
        PFAFF__ERROR(
            p, lacking->at,
            "'%s' is placed by formulas, so the drawing does not show it; give the joint's point in the "
            "axes of each body, as in '%s at V'",
            it->group->name, lacking->group->name);
}

/* A body without a mark of its own takes the joint's from the drawing, or else the other body's. */
static void place_mark(pfaff__parser *p, statement *s, size_t k, size_t which)
{
    const side *it = &s->side[k], *other = &s->side[1 - k];
    pfaff__node *result = which == POINT ? s->joint.end[k].point : s->joint.end[k].axis, drawn[3];
    if (it->own.at[which]) {
        memcpy(result, it->own.v[which], sizeof drawn);
        return;
    }
    memcpy(drawn, s->drawn.v[which], sizeof drawn);
    if (which == POINT)
        require_drawing(p, it, it);
    if (!s->drawn.at[which]) {
        if (which == POINT)
            require_drawing(p, other, it);
        pfaff__to_space(p->system, &other->solid.drawn, which == POINT, other->own.v[which], drawn);
    }
    for (size_t i = 0; i < 3; i++) {
        if (!pfaff__is_fixed(p->graph, drawn[i]))
            PFAFF__ERROR(p, it->at, "the other point moves, so '%s' needs its own, as in '%s at V'",
                         it->group->name, it->group->name);
    }
    pfaff__to_body(p->system, &it->solid.drawn, which == POINT, drawn, result);
}

static bool has_mark(pfaff__parser *p, const statement *s, size_t which)
{
    if (s->drawn.at[which] && s->side[0].own.at[which] && s->side[1].own.at[which])
        PFAFF__ERROR(p, s->drawn.at[which], "both bodies have their own, so this would do nothing");
    return s->drawn.at[which] || s->side[0].own.at[which] || s->side[1].own.at[which];
}

static void place_ends(pfaff__parser *p, statement *s)
{
    pfaff__joint *j = &s->joint;
    bool needs_axis = j->kind == JOINT_SLIDER || (j->kind == JOINT_PIN && j->dimensions == 3);
    if (needs_axis && !has_mark(p, s, AXIS))
        PFAFF__ERROR(p, s->name, "this %s needs its direction, as in ', %s %s'", s->word, s->axis_word,
                     j->dimensions == 3 ? "[0, 0, 1]" : "[1, 0]");
    if (!has_mark(p, s, POINT)) /* then it is at the first body's centre */
        s->side[s->side[0].group->kind == GROUP_GROUND].own.at[POINT] = s->name;
    for (size_t k = 0; k < 2; k++) {
        place_mark(p, s, k, POINT);
        if (needs_axis)
            place_mark(p, s, k, AXIS);
    }
    j->axes_may_differ = s->side[0].own.at[AXIS] || s->side[1].own.at[AXIS];
}

static void place_wheel(pfaff__parser *p, statement *s)
{
    const side *wheel = &s->side[0], *plane = &s->side[1];
    if (!plane->solid.outline.is_plane)
        PFAFF__ERROR(p, plane->at,
                     "a body rolls on a plane, as in 'plane floor: at V, normal V' and 'rolling %s: %s, floor'",
                     pfaff__word(p, s->name), wheel->solid.outline.is_plane ? "wheel" : wheel->group->name);
    if (wheel->solid.outline.radius == PFAFF__ZERO)
        PFAFF__ERROR(p, wheel->at, "'%s' needs a 'radius' to roll", wheel->group->name);
    if (plane->own.at[AXIS] || (wheel->own.at[AXIS] && s->drawn.at[AXIS]))
        PFAFF__ERROR(p, plane->own.at[AXIS] ? plane->own.at[AXIS] : s->drawn.at[AXIS],
                     "only the wheel has an axle, and only one");
    s->joint.radius = wheel->solid.outline.radius;
    memcpy(s->joint.normal, plane->solid.outline.normal, sizeof s->joint.normal);
    pfaff__normalize(p->graph, s->joint.normal, 3);
    place_mark(p, s, 0, AXIS);
}

/* A free body without inertia has no angle, and a joint that took it for unturned would lock. */
static void check_motion(pfaff__parser *p, const statement *s)
{
    const pfaff__joint *j = &s->joint;
    bool only_point = j->kind == JOINT_BALL || (j->kind == JOINT_PIN && j->dimensions == 2);
    for (size_t k = 0; k < 2; k++) {
        const pfaff__node *point = j->end[k].point;
        if (s->side[k].solid.is_particle &&
            (!only_point || pfaff__dot(p->graph, point, point, 3) != PFAFF__ZERO))
            PFAFF__ERROR(p, s->side[k].at, "'%s' is a particle; give it an 'inertia', so that it can turn",
                         s->side[k].group->name);
    }
}

static void report(pfaff__parser *p, const pfaff__group *joint, const char *word, pfaff__value v,
                   bool is_column)
{
    const char *name = pfaff__define_member(p, joint, word, (pfaff__symbol){.value = v});
    if (is_column)
        pfaff__add_output(p, name, joint->place, v);
}

static void report_freedom(pfaff__parser *p, const pfaff__group *joint, const char *word, pfaff__node node,
                           bool is_column)
{
    if (node == PFAFF__NONE)
        return;
    report(p, joint, word, pfaff__scalar(node), is_column);
    p->scope->symbols.at[p->scope->symbols.count - 1].drive = pfaff__print(p->heap, "%s.%s", joint->name, word);
}

static pfaff__joint_reading add_and_record(pfaff__parser *p, const statement *s)
{
    pfaff__joint_record record = {.joint = s->joint, .first_constraint = p->system->constraints.count};
    record.reading = pfaff__add_joint(p->system, &s->joint);
    record.constraints = p->system->constraints.count - record.first_constraint;
    for (size_t k = 0; k < 2; k++)
        record.solid[k] = s->side[k].group->kind == GROUP_GROUND ? SIZE_MAX : s->side[k].group->solid;
    PFAFF__PUSH(p->heap, p->scope->joints, record);
    return record.reading;
}

static void add_joint(pfaff__parser *p, const pfaff__group *group, const statement *s)
{
    const pfaff__joint *joint = &s->joint;
    pfaff__joint_reading r = add_and_record(p, s);
    size_t n = joint->dimensions;
    bool is_coordinate = r.guess[0] != PFAFF__NONE;
    report_freedom(p, group, "angle", r.angle, !is_coordinate);
    report_freedom(p, group, "travel", r.travel, true);
    report(p, group, "at", pfaff__vector(p, r.at, n), false);
    report(p, group, "force", pfaff__vector(p, r.force, n), true);
    report(p, group, "torque", n == 3 ? pfaff__vector(p, r.torque, 3) : pfaff__scalar(r.torque[2]),
           r.has_torque);
    if (is_coordinate) {
        pfaff__offer_guess(p, joint->place, r.angle, r.guess[0]);
        pfaff__offer_guess(p, joint->place, pfaff__rate(p->graph, r.angle), r.guess[1]);
    }
}

void pfaff__parse_joint(pfaff__parser *p)
{
    size_t k = 0;
    while (k + 1 < sizeof kinds / sizeof *kinds && !pfaff__is_word(p->token - 1, kinds[k].word))
        k++;
    statement s = {.word = kinds[k].word,
                   .axis_word = kinds[k].axis,
                   .name = p->token,
                   .joint = {.kind = kinds[k].kind, .place = p->token->place, .size = PFAFF__ONE}};
    pfaff__label label = pfaff__parse_label(p, "a name, as in 'pin A: crank, ground, at [0, 0]'");
    pfaff__expect(p, ':', "a name and ':', as in 'pin A: crank, ground, at [0, 0]'");
    parse_side(p, &s, &s.side[0]);
    if (!pfaff__accept(p, ',') || begins_clause(p->token))
        pfaff__unexpected(p, p->token[-1].kind == ',' ? "a second body, or 'ground'"
                                                      : "',' and a second body, or 'ground'");
    parse_side(p, &s, &s.side[1]);
    parse_clauses(p, &s);
    find_dimensions(p, &s);
    for (k = 0; k < 2; k++) {
        s.joint.end[k].now = s.side[k].solid.now;
        s.joint.end[k].drawn = s.side[k].solid.drawn;
    }
    if (s.joint.kind == JOINT_ROLLING)
        place_wheel(p, &s);
    else
        place_ends(p, &s);
    check_motion(p, &s);
    const pfaff__group *group = pfaff__define_group(p, &label, GROUP_JOINT);
    s.joint.name = group->name;
    add_joint(p, group, &s);
}

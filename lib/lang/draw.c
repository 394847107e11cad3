/* The 'draw' statement. It changes no result. */
#include "lang/parser.h"
#include <string.h>

/* A picture is made from rows, which hold these. */
#define USES_DRAWN ((USES_STATE & ~USES_RATE) | USES(VAR_MULTIPLIER) | USES(VAR_DRAWN))

enum { LABEL, COLOUR, FILLED, RADIUS, TURNED, ABOUT, NORMAL, AT, OPTIONS };

static const char *const option_words[OPTIONS] = {"label",  "colour", "filled", "radius",
                                                  "turned", "about",  "normal", "at"};

static const struct {
    const char *word, *example;
    size_t fewest; /* points; only one, if that is 1 */
    unsigned needs, takes;
} shapes[SHAPES] = {
    [SHAPE_POINT] = {"point", "[x, y]", 1},
    [SHAPE_ROD] = {"rod", "[0, 0], [x, y]", 2},
    [SHAPE_SPRING] = {"spring", "[0, 0], [x, y]", 2},
    [SHAPE_POLYGON] = {"polygon", "[0, 0], [1, 0], [0, 1]", 3},
    [SHAPE_CURVE] = {"curve", "s in 0..pi, [cos(s), sin(s)]", 1, 0, 1U << FILLED},
    [SHAPE_DISK] = {"disk", "[x, y], radius r", 1, 1U << RADIUS, 1U << TURNED | 1U << ABOUT},
    [SHAPE_SPHERE] = {"sphere", "[x, y, z], radius r", 1, 1U << RADIUS, 1U << TURNED},
    [SHAPE_PLANE] = {"plane", "[0, 0], normal [0, 1]", 1, 1U << NORMAL},
    [SHAPE_TRAIL] = {"trail", "[x, y]", 1},
    [SHAPE_LABEL] = {"label", "\"pivot\", at [0, 0]", 1, 1U << AT},
    [SHAPE_FORCE] = {"force", "[0, lambda(floor)], at [x, 0]", 1, 1U << AT},
    [SHAPE_CENTRE] = {"centre"},
    [SHAPE_LINK] = {"link"},
    [SHAPE_BOX] = {"box"},
    [SHAPE_CYLINDER] = {"cylinder"},
    [SHAPE_PIN] = {"pin"},
    [SHAPE_SUPPORT] = {"support"},
    [SHAPE_GUIDE] = {"guide"},
};

const char *pfaff__shape_word(pfaff__shape_kind kind)
{
    return shapes[kind].word;
}

static noreturn void refuse(pfaff__parser *p, const pfaff__token *at, const pfaff__drawing *d,
                            const char *fault)
{
    PFAFF__ERROR(p, at, "this %s %s, as in 'draw %s %s'", shapes[d->kind].word, fault, shapes[d->kind].word,
                 shapes[d->kind].example);
}

/* What the rows do not hold may still be a column of its own. */
static pfaff__node from_rows(pfaff__parser *p, const pfaff__token *at, pfaff__node node)
{
    if (!(pfaff__uses(p->graph, node) & ~USES_DRAWN))
        return node;
    pfaff__scope *scope = p->scope;
    for (; scope->outputs_seen < p->system->outputs.count; scope->outputs_seen++)
        pfaff__map_set(p->graph, &scope->output_of, p->system->outputs.at[scope->outputs_seen].value,
                       (pfaff__node)scope->outputs_seen);
    pfaff__node output = pfaff__map_get(&scope->output_of, node);
    if (output == PFAFF__NONE)
        PFAFF__ERROR(p, at,
                     "a drawing can use accelerations, rates of states, grips, signals and the energy only "
                     "through an output; write 'output N = ...' with the whole formula, and draw N");
    return pfaff__variable(p->graph, VAR_DRAWN, 1 + (size_t)output);
}

static pfaff__node parse_number(pfaff__parser *p, const char *what)
{
    const pfaff__token *at = p->token;
    return from_rows(p, at, pfaff__parse_limited_number(p, USES_ANY, what));
}

static pfaff__triple parse_spot(pfaff__parser *p, pfaff__drawing *d)
{
    const pfaff__token *at = p->token;
    pfaff__triple spot = {0};
    pfaff__value v;
    size_t dimensions = pfaff__parse_point(p, USES_ANY, "what is drawn", &v, spot.x);
    if (dimensions < 2)
        refuse(p, at, d, "needs vectors of two or three");
    if (d->dimensions && dimensions != d->dimensions)
        PFAFF__ERROR(p, at, "expected a vector of %zu, as before in this statement", d->dimensions);
    d->dimensions = dimensions;
    for (size_t i = 0; i < dimensions; i++)
        spot.x[i] = from_rows(p, at, spot.x[i]);
    return spot;
}

static void add_point(pfaff__parser *p, pfaff__drawing *d)
{
    pfaff__triple spot = parse_spot(p, d);
    PFAFF__PUSH(p->heap, d->points, spot);
}

static void parse_curve(pfaff__parser *p, pfaff__drawing *d)
{
    if (p->token->kind != TOKEN_NAME || !pfaff__is_word(p->token + 1, "in"))
        refuse(p, p->token, d, "needs a name to run along it");
    pfaff__local along = {p->view.locals, p->token, pfaff__scalar(pfaff__variable(p->graph, VAR_DRAWN, 0))};
    p->token += 2;
    d->from = parse_number(p, "the end of a curve");
    pfaff__expect(p, TOKEN_RANGE, "a range, as in 0..pi");
    d->to = parse_number(p, "the end of a curve");
    if (!pfaff__next_item(p))
        pfaff__expect(p, ':', "',' and a point of the curve");
    p->view.locals = &along;
    add_point(p, d);
    p->view.locals = along.outer;
}

static void parse_turn(pfaff__parser *p, pfaff__drawing *d)
{
    const pfaff__token *at = p->token;
    pfaff__value v = pfaff__parse_limited(p, USES_DRAWN, "a drawn turn");
    if (v.shape == VALUE_NUMBER)
        d->angle = v.node;
    else if (v.rotation)
        d->rotation = v.rotation;
    else if (v.shape == VALUE_MATRIX && v.rows == 3 && v.columns == 3)
        d->rotation = pfaff__rotation_from(p->graph, p->heap, v.cells);
    else
        PFAFF__ERROR(p, at, "expected an angle, or a rotation such as rotz(a), not %s", pfaff__describe(p, v));
}

static const char *parse_colour(pfaff__parser *p)
{
    const pfaff__token *at = pfaff__expect(p, TOKEN_STRING, "a colour in double quotes");
    const char *colour = pfaff__word(p, at);
    size_t digits = colour[0] == '#' ? strspn(colour + 1, "0123456789abcdefABCDEF") : 0,
           letters = strspn(colour, "abcdefghijklmnopqrstuvwxyz");
    if (!((digits == 3 || digits == 6) && at->length == digits + 1) && !(letters && letters == at->length))
        PFAFF__ERROR(p, at, "a colour is written as \"teal\" or \"#1f6fb2\"");
    return colour;
}

static void parse_option(pfaff__parser *p, pfaff__drawing *d, size_t option)
{
    pfaff__accept(p, '=');
    if (option == LABEL)
        d->label = pfaff__word(p, pfaff__expect(p, TOKEN_STRING, "a label in double quotes"));
    else if (option == COLOUR)
        d->colour = parse_colour(p);
    else if (option == FILLED)
        d->is_filled = true;
    else if (option == RADIUS)
        d->radius = parse_number(p, "a radius");
    else if (option == TURNED)
        parse_turn(p, d);
    else if (option == AT)
        add_point(p, d);
    else
        d->vector = parse_spot(p, d);
}

static size_t option_at(const pfaff__token *word)
{
    size_t option = 0;
    while (option < OPTIONS && !pfaff__is_word(word, option_words[option]))
        option++;
    return pfaff__is_word(word, "color") ? COLOUR : option;
}

/* A model may name a point like an option. */
static bool begins_option(pfaff__parser *p, const pfaff__token *word)
{
    return option_at(word) < OPTIONS && (word[1].kind == TOKEN_STRING || !pfaff__is_in_view(p, word));
}

static void parse_options(pfaff__parser *p, pfaff__drawing *d, const pfaff__token *shape)
{
    unsigned needs = shapes[d->kind].needs, takes = needs | shapes[d->kind].takes | 1U << LABEL | 1U << COLOUR;
    unsigned seen = d->label ? 1U << LABEL : 0;
    while (pfaff__next_item(p) || pfaff__is_word(p->token, "at")) {
        size_t option = option_at(p->token);
        if (!(takes >> option & 1))
            refuse(p, p->token, d, "takes no more points, and no such option; write it");
        if (seen >> option & 1)
            PFAFF__ERROR(p, p->token, "this %s has its '%s' already", shapes[d->kind].word,
                         option_words[option]);
        seen |= 1U << option;
        p->token++;
        parse_option(p, d, option);
    }
    pfaff__end_item(p);
    for (size_t option = 0; option < OPTIONS; option++) {
        if ((needs & ~seen) >> option & 1)
            refuse(p, shape, d, pfaff__print(p->heap, "needs its '%s'", option_words[option]));
    }
    if (seen >> ABOUT & 1 && d->dimensions == 2)
        PFAFF__ERROR(p, shape, "in a plane, everything turns about z; leave the axis out");
}

static pfaff__shape_kind parse_kind(pfaff__parser *p)
{
    for (pfaff__shape_kind kind = 0; kind <= SHAPE_FORCE; kind++) {
        if (pfaff__accept_word(p, shapes[kind].word))
            return kind;
    }
    pfaff__unexpected(p,
                      "a point, rod, spring, polygon, curve, disk, sphere, plane, trail, label or force, as in "
                      "'draw rod [0, 0], [x, y]',");
}

static void parse_points(pfaff__parser *p, pfaff__drawing *d, const pfaff__token *shape)
{
    if (pfaff__is_word(p->token, "at") && begins_option(p, p->token))
        p->token++;
    add_point(p, d);
    while (shapes[d->kind].fewest > 1 && p->token->kind == ',' && !begins_option(p, p->token + 1) &&
           pfaff__next_item(p))
        add_point(p, d);
    if (d->points.count < shapes[d->kind].fewest)
        refuse(p, shape, d, "needs more points");
}

void pfaff__parse_draw(pfaff__parser *p)
{
    const pfaff__token *shape = p->token;
    pfaff__drawing d = {.kind = parse_kind(p), .angle = PFAFF__NONE};
    if (d.kind == SHAPE_CURVE)
        parse_curve(p, &d);
    else if (d.kind == SHAPE_LABEL)
        parse_option(p, &d, LABEL);
    else if (d.kind == SHAPE_FORCE)
        d.vector = parse_spot(p, &d);
    else
        parse_points(p, &d, shape);
    parse_options(p, &d, shape);
    PFAFF__PUSH(p->heap, p->scope->drawings, d);
}

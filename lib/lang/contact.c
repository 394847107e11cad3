/* The 'contact' statement: a one-sided constraint on the gap, and friction on the slip. */
#include "lang/parser.h"

static pfaff__outline parse_outline_name(pfaff__parser *p, size_t *solid)
{
    const pfaff__token *at = p->token;
    const pfaff__group *body = pfaff__parse_body_name(p, "body, disk, sphere or plane");
    if (body->kind == GROUP_GROUND)
        PFAFF__ERROR(p, at, "the ground has no shape to touch; write one, as in 'plane floor: at V, normal V'");
    *solid = body->solid;
    return p->scope->solids.at[*solid].outline;
}

static pfaff__node parse_coefficient(pfaff__parser *p)
{
    const pfaff__token *at = p->token;
    pfaff__node mu = pfaff__parse_limited_number(p, USES_SENSED, "a coefficient of friction");
    if (pfaff__is_fixed(p->graph, mu))
        pfaff__require(p->system, at->place, mu, "the coefficient of friction is negative");
    return mu;
}

enum { RESTITUTION, WHILE, FRICTION, SLIDING, CLAUSES };

static void parse_clauses(pfaff__parser *p, pfaff_constraint *normal, pfaff__node mu[2])
{
    static const char *const words[CLAUSES] = {"restitution", "while", "friction", "sliding"};
    for (unsigned seen = 0; pfaff__next_item(p);) {
        size_t k = 0;
        while (k < CLAUSES && !pfaff__accept_word(p, words[k]))
            k++;
        if (k == CLAUSES)
            pfaff__unexpected(p, "'restitution', 'friction', 'sliding' or 'while'");
        if (seen >> k & 1 || (k == SLIDING && !(seen >> FRICTION & 1)))
            PFAFF__ERROR(p, p->token - 1, "a contact takes each clause once, and 'sliding' after 'friction'");
        seen |= 1U << k;
        pfaff__accept(p, '=');
        if (k == RESTITUTION)
            pfaff__set_restitution(p, normal);
        else if (k == WHILE)
            pfaff__set_while(p, normal);
        else
            mu[k - FRICTION] = mu[1] = parse_coefficient(p);
    }
}

void pfaff__parse_contact(pfaff__parser *p)
{
    pfaff__label label = pfaff__parse_label(p, "a name, as in 'contact touch: ball, floor'");
    const pfaff__token *at = pfaff__expect(p, ':', "a name and ':', as in 'contact touch: ball, floor'") + 1;
    size_t solid[2];
    pfaff__outline first = parse_outline_name(p, &solid[0]);
    pfaff__expect(p, ',', "',' and what it touches");
    pfaff__outline second = parse_outline_name(p, &solid[1]);
    const pfaff__outline *a = first.is_plane ? &second : &first, *b = first.is_plane ? &first : &second;
    if (a->dimensions != b->dimensions || a->dimensions < 2)
        PFAFF__ERROR(p, at, "things that touch are both in a plane, or both in space");
    if (a->is_plane)
        PFAFF__ERROR(p, at, "two planes cannot touch; one of the two must be round");
    if (!b->is_plane && a->radius == PFAFF__ZERO && b->radius == PFAFF__ZERO)
        PFAFF__ERROR(p, at, "two points cannot touch; give one of them a 'radius'");

    pfaff__node mu[2] = {PFAFF__NONE, PFAFF__NONE};
    pfaff__value gap = pfaff__scalar(pfaff__touch(p->graph, a, b, false).gap);
    pfaff_constraint *normal = pfaff__add_rows(p, label.stem, pfaff__spell_kept(p, &label), gap);
    normal->side = 1;
    parse_clauses(p, normal, mu);
    PFAFF__PUSH(
        p->heap, p->scope->touches,
        (pfaff__touch_record){solid[first.is_plane], solid[!first.is_plane], normal, mu[0] != PFAFF__NONE});
    if (mu[0] == PFAFF__NONE)
        return;
    pfaff__touching touching = pfaff__touch(p->graph, a, b, true);
    pfaff_constraint *friction = pfaff__add_rows(
        p, label.stem, pfaff__print(p->heap, "%s.friction", normal->name),
        a->dimensions == 3 ? pfaff__vector(p, touching.slip, 2) : pfaff__scalar(touching.slip[0]));
    friction->has_friction = true;
    pfaff__node load = pfaff__variable(p->graph, VAR_MULTIPLIER, normal->first_row);
    for (size_t k = friction->first_row; k < friction->first_row + friction->rows; k++) {
        p->system->rows.at[k].limit = pfaff__mul(p->graph, mu[0], load);
        p->system->rows.at[k].sliding = pfaff__mul(p->graph, mu[1], load);
    }
}

/* Constraints, and the clauses by which they let go. */
#include "lang/parser.h"

pfaff_constraint *pfaff__add_rows(pfaff__parser *p, const pfaff__token *at, const char *name,
                                  pfaff__value residual)
{
    if (!(pfaff__value_uses(p, residual) & USES_COORDINATES))
        PFAFF__ERROR(p, at, "constraint '%s' depends on no coordinate", name);
    pfaff_constraint *c = pfaff__add_constraint(p->system, name, at->place, pfaff__size(residual));
    c->is_vector = residual.cells != NULL;
    for (size_t i = 0; i < c->rows; i++)
        pfaff__set_row(p->system, c, i, pfaff__cell_at(residual, i));
    return c;
}

void pfaff__set_side(pfaff__parser *p, const pfaff__token *at, pfaff_constraint *c, int side)
{
    if (c->side || c->has_friction)
        PFAFF__ERROR(p, at, "constraint '%s' has a %s already", c->name, c->side ? "side" : "limit");
    c->side = side;
}

void pfaff__set_restitution(pfaff__parser *p, pfaff_constraint *c)
{
    const pfaff__token *at = p->token;
    if (!c->side)
        PFAFF__ERROR(p, at, "only a one-sided constraint has a restitution; write it with '>=' or '<='");
    pfaff__node e = c->restitution = pfaff__parse_limited_number(p, USES_SENSED, "a restitution");
    if (pfaff__is_fixed(p->graph, e))
        pfaff__require(p->system, at->place, pfaff__mul(p->graph, e, pfaff__sub(p->graph, PFAFF__ONE, e)),
                       "a restitution lies between 0 and 1");
}

/* The mu of a product mu*N. */
static pfaff__node leading_factor(pfaff__parser *p, const pfaff__clause *clause)
{
    const pfaff__token *first = clause->first;
    size_t open = 0;
    for (const pfaff__token *token = first; token < clause->end; token++) {
        open += (size_t)(token->kind == '(' || token->kind == '[') -
                (size_t)(token->kind == ')' || token->kind == ']');
        if (open == 0 && (token->kind == '+' || token->kind == '-'))
            return PFAFF__NONE;
    }
    if (first->kind != TOKEN_NUMBER && (first->kind != TOKEN_NAME || first[1].kind == '('))
        return PFAFF__NONE;
    p->token = first;
    pfaff__value factor = pfaff__accept(p, TOKEN_NUMBER) ? pfaff__scalar(pfaff__number(p->graph, first->value))
                                                         : pfaff__parse_name(p);
    bool leads = p->token->kind == '*' && !factor.cells && pfaff__is_fixed(p->graph, factor.node);
    return leads ? factor.node : PFAFF__NONE;
}

static void read_limit(pfaff__parser *p, const pfaff__clause *clause)
{
    pfaff_constraint *c = clause->constraint;
    pfaff__value limit = pfaff__parse_limited(p, USES_ANY, "a limit");
    if (limit.cells && (limit.shape != VALUE_VECTOR || limit.rows != c->rows))
        PFAFF__ERROR(p, clause->first, "this limit is a number, or a vector of %zu for an ellipse, not %s",
                     c->rows, pfaff__describe(p, limit));
    pfaff__end_item(p);
    for (size_t i = 0; i < c->rows; i++) {
        pfaff__row *row = &p->system->rows.at[c->first_row + i];
        row->sliding = pfaff__cell_at(limit, i);
        row->limit = clause->kind == CLAUSE_LIMIT ? row->sliding : row->limit;
        if (pfaff__is_fixed(p->graph, row->sliding))
            pfaff__require(p->system, clause->first->place, row->sliding, "the limit is negative");
    }
    if (clause->kind == CLAUSE_LIMIT && c->watched)
        c->coefficient = leading_factor(p, clause);
}

void pfaff__read_clauses(pfaff__parser *p)
{
    pfaff__check_servos(p->system);
    for (size_t i = 0; i < p->scope->clauses.count; i++) {
        const pfaff__clause *clause = &p->scope->clauses.at[i];
        p->token = clause->first;
        p->view = clause->view;
        if (clause->kind == CLAUSE_WHILE) {
            clause->constraint->condition = pfaff__as_condition(p, clause->first, pfaff__parse_expression(p));
            if (p->token->kind == '=')
                PFAFF__ERROR(p, p->token, "a condition compares with '=='");
            pfaff__end_item(p);
        } else {
            read_limit(p, clause);
        }
    }
}

static void put_off(pfaff__parser *p, pfaff__clause clause)
{
    clause.first = p->token;
    pfaff__skip_expression(p);
    clause.end = p->token;
    clause.view = pfaff__keep_view(p);
    PFAFF__PUSH(p->heap, p->scope->clauses, clause);
}

void pfaff__set_limit(pfaff__parser *p, pfaff_constraint *c)
{
    if (c->side)
        PFAFF__ERROR(p, p->token,
                     "a one-sided constraint has no limit; its friction is a second constraint, on the slip, "
                     "with 'limit mu*lambda(%s)'",
                     c->name);
    if (c->has_friction)
        PFAFF__ERROR(p, p->token, "constraint '%s' has its limit already", c->name);
    for (size_t k = c->first_row; k < c->first_row + c->rows; k++) {
        const pfaff__row *row = &p->system->rows.at[k];
        if (row->kind == PFAFF_CONSTRAINT_HOLONOMIC &&
            (pfaff__from_callbacks(c) || row->residual != PFAFF__ZERO))
            PFAFF__ERROR(p, p->token,
                         "only a constraint on velocities can slip; write '%s' with them, as in x' = 0",
                         c->name);
    }
    c->has_friction = true;
    put_off(p, (pfaff__clause){.constraint = c, .kind = CLAUSE_LIMIT});
}

void pfaff__set_sliding(pfaff__parser *p, pfaff_constraint *c)
{
    if (!c->has_friction)
        PFAFF__ERROR(p, p->token, "'sliding' comes after a 'limit'");
    put_off(p, (pfaff__clause){.constraint = c, .kind = CLAUSE_SLIDING});
}

void pfaff__set_while(pfaff__parser *p, pfaff_constraint *c)
{
    if (c->condition != PFAFF__NONE)
        PFAFF__ERROR(p, p->token, "constraint '%s' has a 'while' already; join the two with 'and'", c->name);
    c->condition = PFAFF__ONE;
    put_off(p, (pfaff__clause){.constraint = c, .kind = CLAUSE_WHILE});
}

void pfaff__set_watch(pfaff__parser *p, pfaff_constraint *c)
{
    if (!c->side && !c->has_friction)
        PFAFF__ERROR(p, p->token, "nothing to watch: give '%s' a side ('>=' or '<=') or a 'limit' first",
                     c->name);
    c->watched = true;
}

void pfaff__parse_clauses(pfaff__parser *p, pfaff_constraint *c)
{
    static const struct {
        const char *word;
        void (*set)(pfaff__parser *p, pfaff_constraint *c);
    } clauses[] = {{"restitution", pfaff__set_restitution},
                   {"limit", pfaff__set_limit},
                   {"sliding", pfaff__set_sliding},
                   {"while", pfaff__set_while},
                   {"watch", pfaff__set_watch},
                   {"by", pfaff__set_motors}};
    enum { CLAUSES = sizeof clauses / sizeof *clauses };
    for (unsigned seen = 0; pfaff__next_item(p);) {
        size_t k = 0;
        while (k < CLAUSES && !pfaff__accept_word(p, clauses[k].word))
            k++;
        if (k == CLAUSES)
            pfaff__unexpected(p, "'restitution', 'limit', 'sliding', 'while', 'watch' or 'by'");
        if (seen >> k & 1)
            PFAFF__ERROR(p, p->token - 1, "the constraint has its '%s' already", clauses[k].word);
        seen |= 1U << k;
        pfaff__accept(p, '=');
        clauses[k].set(p, c);
    }
}

pfaff__value pfaff__parse_right_side(pfaff__parser *p, const pfaff__token *sign, pfaff__value left)
{
    pfaff__value right = pfaff__parse_limited(p, USES_STATE, "a constraint");
    pfaff__check_sides(p, sign, left, right);
    return pfaff__cellwise(p, OP_SUB, left, right, pfaff__scalar(PFAFF__ZERO));
}

static int side_of(int kind)
{
    return (kind == TOKEN_AT_LEAST || kind == '>') - (kind == TOKEN_AT_MOST || kind == '<');
}

void pfaff__parse_constraint(pfaff__parser *p)
{
    pfaff__label label = pfaff__parse_label(p, "a name, as in 'constraint rod: x^2 + y^2 = 1'");
    pfaff__expect(p, ':', "a name and ':', as in 'constraint rod: x^2 + y^2 = 1'");
    pfaff__value left = pfaff__parse_limited(p, USES_STATE, "a constraint");
    int side = side_of(p->token->kind);
    const pfaff__token *sign = side ? p->token++ : pfaff__expect(p, '=', "'=', '>=' or '<='");
    pfaff__value residual = pfaff__parse_right_side(p, sign, left);
    if (side_of(p->token->kind))
        PFAFF__ERROR(p, p->token, "a constraint has one side; write a second one for the other");
    pfaff_constraint *c = pfaff__add_rows(p, label.stem, pfaff__spell_kept(p, &label), residual);
    c->side = side;
    pfaff__parse_clauses(p, c);
}

/* Operators, by precedence. Those that wait for their right side lie on the heap, so that only a bracket takes
 * stack, and little. */
#include "lang/parser.h"

typedef enum { NO_RANK, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER } rank;

typedef struct pfaff__waiting {
    rank rank;
    const pfaff__token *sign, *first; /* where its left side begins */
    pfaff__value left;
    pfaff__node earlier; /* the links of a chain of comparisons */
    bool is_cancelled;   /* of a `not`, by another */
} waiting;

/* The operand that was read last, and how many operators wait in the brackets around it. */
typedef struct {
    pfaff__value value;
    const pfaff__token *first;
    size_t bottom;
} operand;

static rank rank_of(const pfaff__token *token)
{
    int kind = token->kind;
    if (kind == '<' || kind == '>' || (kind >= TOKEN_AT_MOST && kind <= TOKEN_UNEQUAL))
        return COMPARISON;
    if (kind == TOKEN_NAME)
        return pfaff__is_word(token, "or") ? OR : pfaff__is_word(token, "and") ? AND : NO_RANK;
    return kind == '+' || kind == '-'   ? SUM
           : kind == '*' || kind == '/' ? PRODUCT
           : kind == '^'                ? POWER
                                        : NO_RANK;
}

static waiting *top_of(const pfaff__parser *p, const operand *o)
{
    return p->scope->waiting.count > o->bottom ? &p->scope->waiting.at[p->scope->waiting.count - 1] : NULL;
}

static pfaff__value condition(pfaff__node node)
{
    return (pfaff__value){.shape = VALUE_CONDITION, .rows = 1, .columns = 1, .node = node};
}

static pfaff__node compare(pfaff__graph *g, int kind, pfaff__node a, pfaff__node b)
{
    if (kind == '<' || kind == TOKEN_AT_MOST)
        return pfaff__make(g, kind == '<' ? OP_LESS : OP_AT_MOST, a, b, 0);
    if (kind == '>' || kind == TOKEN_AT_LEAST)
        return pfaff__make(g, kind == '>' ? OP_LESS : OP_AT_MOST, b, a, 0);
    pfaff__node below = pfaff__make(g, OP_AT_MOST, a, b, 0);
    pfaff__node equal = pfaff__mul(g, below, pfaff__make(g, OP_AT_MOST, b, a, 0));
    return kind == TOKEN_EQUAL ? equal : pfaff__sub(g, PFAFF__ONE, equal);
}

static pfaff__value apply(pfaff__parser *p, const waiting *w, pfaff__value right)
{
    pfaff__graph *g = p->graph;
    if (w->rank == SIGN)
        return pfaff__combine(p, &(pfaff__token){.kind = '*', .place = w->sign->place},
                              pfaff__scalar(pfaff__number(g, w->sign->kind == '-' ? -1 : 1)), right);
    if (w->rank > COMPARISON)
        return pfaff__combine(p, w->sign, w->left, right);
    if (w->rank == COMPARISON) {
        pfaff__node number = pfaff__as_number(p, w->sign + 1, right);
        pfaff__note_kink(p->system, w->left.node, number, w->sign->place);
        return condition(pfaff__mul(g, w->earlier, compare(g, w->sign->kind, w->left.node, number)));
    }
    pfaff__node holds = pfaff__as_condition(p, w->sign + 1, right);
    if (w->rank == NOT)
        return condition(w->is_cancelled ? holds : pfaff__sub(g, PFAFF__ONE, holds));
    return condition(pfaff__make(g, w->rank == AND ? OP_MUL : OP_MAX, w->left.node, holds, 0));
}

static void apply_down_to(pfaff__parser *p, operand *o, rank lowest)
{
    for (const waiting *w; (w = top_of(p, o)) && w->rank >= lowest; p->scope->waiting.count--) {
        o->value = apply(p, w, o->value);
        o->first = w->first;
    }
}

PFAFF__OWN_FRAME static void parse_prefixes(pfaff__parser *p, operand *o, rank lowest)
{
    for (;; p->token++) {
        pfaff__spend(p, 1);
        waiting *top = top_of(p, o);
        bool negates = (top ? top->rank : lowest) <= NOT && pfaff__is_word(p->token, "not") &&
                       !pfaff__is_in_view(p, p->token);
        if (!negates && p->token->kind != '-' && p->token->kind != '+')
            break;
        if (negates && top && top->rank == NOT) {
            top->is_cancelled = !top->is_cancelled;
            top->sign = p->token;
        } else {
            PFAFF__PUSH(p->heap, p->scope->waiting,
                        (waiting){.rank = negates ? NOT : SIGN, .sign = p->token, .first = p->token});
        }
    }
    o->first = p->token;
}

/* Returns false at the end, where the operand has become the whole. */
PFAFF__OWN_FRAME static bool parse_operator(pfaff__parser *p, operand *o, rank lowest)
{
    waiting w = {.rank = rank_of(p->token), .sign = p->token, .earlier = PFAFF__ONE};
    if (w.rank < lowest) {
        apply_down_to(p, o, OR);
        return false;
    }
    if (w.rank != POWER) /* which binds to the right */
        apply_down_to(p, o, w.rank == COMPARISON ? SUM : w.rank);
    w.left = o->value;
    const waiting *top = top_of(p, o);
    if (w.rank == COMPARISON && top && top->rank == COMPARISON) { /* 0 < x < 1 means both */
        apply_down_to(p, o, COMPARISON);
        w.earlier = o->value.node;
    } else if (w.rank <= COMPARISON) {
        (w.rank == COMPARISON ? pfaff__as_number : pfaff__as_condition)(p, o->first, o->value);
    }
    w.first = o->first;
    PFAFF__PUSH(p->heap, p->scope->waiting, w);
    p->token++;
    return true;
}

static pfaff__value parse_down_to(pfaff__parser *p, rank lowest)
{
    operand o = {.bottom = p->scope->waiting.count};
    pfaff__descend(p);
    do {
        parse_prefixes(p, &o, lowest);
        o.value = pfaff__parse_primary(p);
        pfaff__parse_suffixes(p, &o.value);
    } while (parse_operator(p, &o, lowest));
    p->depth--;
    return o.value;
}

pfaff__value pfaff__parse_side(pfaff__parser *p)
{
    return parse_down_to(p, SUM);
}

pfaff__value pfaff__parse_expression(pfaff__parser *p)
{
    return parse_down_to(p, OR);
}

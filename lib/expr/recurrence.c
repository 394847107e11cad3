/* The rules that give a coefficient from those before it. */
#include "expr/recurrence.h"

static size_t order_of(const pfaff__stage *s, unsigned lead)
{
    return (size_t)(s->k + (ptrdiff_t)lead);
}

pfaff__node pfaff__coefficient_at(pfaff__stage *stage, pfaff__node node, size_t order)
{
    if (order > 0 && !pfaff__flows(stage->r, node))
        return PFAFF__ZERO;
    pfaff__node known = order ? stage->known[stage->r->term_of.at[node] * stage->orders + order] : PFAFF__NONE;
    return known == PFAFF__NONE ? stage->given(stage, node, order) : known;
}

pfaff__node pfaff__coefficient(pfaff__stage *stage, pfaff__node node, unsigned lead)
{
    if (stage->orders)
        return pfaff__coefficient_at(stage, node, order_of(stage, lead));
    if (!pfaff__flows(stage->r, node))
        return PFAFF__ZERO;
    return lead == pfaff__term_of(stage->r, node)->lead ? stage->known[stage->r->term_of.at[node]]
                                                        : stage->recall(stage, node, lead);
}

static pfaff__node times(pfaff__stage *s, pfaff__factor factor, unsigned lead, pfaff__node x)
{
    if (s->orders)
        return pfaff__scale(s->g, pfaff__factor_at(factor, (double)order_of(s, lead)), x);
    pfaff__cell cell = pfaff__cell_of(s->g, x);
    if (cell.op == OP_NEG)
        return pfaff__neg(s->g, times(s, factor, lead, cell.a));
    return x == PFAFF__ZERO ? x : pfaff__intern(s->g, OP_MUL, s->factor(s, factor, lead), x, 0);
}

/* Order 0 of one node, times the present order of another. */
static pfaff__node along(pfaff__stage *s, pfaff__node slope, pfaff__node node, unsigned lead)
{
    pfaff__node change = pfaff__coefficient(s, node, lead);
    return change == PFAFF__ZERO ? change : pfaff__mul(s->g, s->given(s, slope, 0), change);
}

/* Taken as they stand: gathering their coefficients would cost each product a second multiplication. */
static pfaff__node add_product(pfaff__graph *g, pfaff__node sum, pfaff__node a, pfaff__node b)
{
    pfaff__cell first = pfaff__cell_of(g, a), second = pfaff__cell_of(g, b);
    if (first.op == OP_NUMBER || second.op == OP_NUMBER)
        return pfaff__add(g, sum, pfaff__mul(g, a, b));
    bool negative = (first.op == OP_NEG) != (second.op == OP_NEG);
    a = first.op == OP_NEG ? first.a : a;
    b = second.op == OP_NEG ? second.a : b;
    pfaff__node product = pfaff__intern(g, OP_MUL, a < b ? a : b, a < b ? b : a, 0);
    if (sum == PFAFF__ZERO)
        return negative ? pfaff__neg(g, product) : product;
    bool is_turned = pfaff__cell_of(g, sum).op == OP_NEG;
    sum = pfaff__intern(g, negative != is_turned ? OP_SUB : OP_ADD, is_turned ? pfaff__neg(g, sum) : sum,
                        product, 0);
    return is_turned ? pfaff__neg(g, sum) : sum;
}

/* From the middle outwards, so that the newest coefficients come last; and in two chains, which overlap. */
static pfaff__node write_out_history(pfaff__stage *s, const pfaff__pair *pair)
{
    size_t order = order_of(s, pair->lead);
    bool is_square = pair->left == pair->right;
    pfaff__node sums[2] = {PFAFF__ZERO, PFAFF__ZERO};
    if (pair->is_ahead)
        sums[0] = add_product(s->g, sums[0], pfaff__coefficient_at(s, pair->left, order),
                              s->given(s, pair->right, 0));
    for (size_t j = order / 2; j > 0; j--) {
        if (j == 1 && !is_square) {
            sums[0] = pfaff__add(s->g, sums[0], sums[1]);
            sums[1] = PFAFF__ZERO;
        }
        for (size_t side = 0; side < (is_square || 2 * j == order ? 1 : 2); side++) {
            size_t chain = is_square ? 2 * j == order : side && j > 1 && order > 8;
            sums[chain] =
                add_product(s->g, sums[chain], pfaff__coefficient_at(s, pair->left, side ? j : order - j),
                            pfaff__coefficient_at(s, pair->right, side ? order - j : j));
        }
    }
    return is_square ? pfaff__scale(s->g, 2, pfaff__add(s->g, sums[0], pfaff__scale(s->g, 0.5, sums[1])))
                     : sums[0];
}

static pfaff__node history_of(pfaff__stage *s, uint32_t pair)
{
    return s->orders ? write_out_history(s, &s->r->pairs.at[pair]) : s->history(s, pair);
}

static pfaff__node of_product(pfaff__stage *s, const pfaff__series_term *term, pfaff__cell cell)
{
    if (term->pair[0] == PFAFF__NONE)
        return pfaff__flows(s->r, cell.a) ? along(s, cell.b, cell.a, term->lead)
                                          : along(s, cell.a, cell.b, term->lead);
    const pfaff__pair *pair = &s->r->pairs.at[term->pair[0]];
    pfaff__node sum = history_of(s, term->pair[0]), second = along(s, pair->left, pair->right, term->lead);
    if (pair->left == pair->right)
        second = pfaff__scale(s->g, 2, second);
    else if (!pair->is_ahead)
        sum = pfaff__add(s->g, sum, along(s, pair->right, pair->left, term->lead));
    return pfaff__add(s->g, sum, second);
}

/* From u b = a, and from u u = a. */
static pfaff__node of_quotient(pfaff__stage *s, const pfaff__series_term *term, pfaff__cell cell)
{
    pfaff__node rest = pfaff__coefficient(s, cell.a, term->lead);
    if (term->pair[0] != PFAFF__NONE)
        rest = pfaff__sub(s->g, rest, history_of(s, term->pair[0]));
    rest = pfaff__sub(s->g, rest, along(s, term->node, cell.b, term->lead));
    pfaff__node divisor =
        cell.op == OP_DIV ? s->given(s, cell.b, 0) : pfaff__scale(s->g, 2, s->given(s, term->node, 0));
    return pfaff__mul(s->g, pfaff__div(s->g, PFAFF__ONE, divisor), rest);
}

/* From u' = slope a'. */
static pfaff__node of_function(pfaff__stage *s, const pfaff__series_term *term)
{
    pfaff__node sum = PFAFF__ZERO;
    for (size_t k = 0; k < 2 && term->pair[k] != PFAFF__NONE; k++) {
        const pfaff__pair *pair = &s->r->pairs.at[term->pair[k]];
        sum = pfaff__add(s->g, sum, times(s, FACTOR_INVERSE, term->lead, history_of(s, term->pair[k])));
        sum = pfaff__add(s->g, sum, along(s, pair->right, pfaff__cell_of(s->r->g, pair->left).a, term->lead));
    }
    return sum;
}

static pfaff__node of_shift(pfaff__stage *s, pfaff__cell cell, unsigned lead)
{
    pfaff__cell inner = pfaff__cell_of(s->r->g, cell.a);
    unsigned depth = pfaff__depth_of(s->r->g, cell);
    if (depth == 0 && lead > 0 && inner.op == OP_VARIABLE && inner.a == VAR_POSITION)
        return pfaff__coefficient(s, pfaff__variable(s->r->g, VAR_VELOCITY, inner.b), lead - 1);
    return times(s, depth == 2 ? FACTOR_FALLING : FACTOR_ORDER, lead + depth,
                 pfaff__coefficient(s, cell.a, lead + depth));
}

static pfaff__node of_variable(pfaff__stage *s, pfaff__cell cell, unsigned lead)
{
    bool is_first = s->orders && order_of(s, lead) == 1;
    if (cell.a == VAR_TIME)
        return is_first ? PFAFF__ONE : PFAFF__ZERO;
    if (cell.a == VAR_STATE)
        return times(s, FACTOR_INVERSE, lead, pfaff__coefficient(s, s->r->state_rates[cell.b], lead - 1));
    if (cell.a == VAR_POSITION && is_first)
        return s->given(s, pfaff__variable(s->r->g, VAR_VELOCITY, cell.b), 0);
    if (!s->accelerations)
        return PFAFF__ZERO;
    if (cell.a == VAR_POSITION || cell.a == VAR_VELOCITY)
        return times(s, cell.a == VAR_POSITION ? FACTOR_INVERSE_FALLING : FACTOR_INVERSE, lead,
                     s->accelerations[cell.b]);
    return (cell.a == VAR_ACCELERATION ? s->accelerations : s->multipliers)[cell.b];
}

static pfaff__node of_term(pfaff__stage *s, const pfaff__series_term *term)
{
    pfaff__cell cell = pfaff__cell_of(s->r->g, term->node);
    unsigned lead = term->lead;
    /* clang-format off */
    switch (cell.op) {
    case OP_VARIABLE: return of_variable(s, cell, lead);
    case OP_RATE: return of_shift(s, cell, lead);
    case OP_MUL: return of_product(s, term, cell);
    case OP_DIV: case OP_SQRT: return of_quotient(s, term, cell);
    case OP_NEG: case OP_ADD: case OP_SUB: case OP_SELECT: break;
    default: return of_function(s, term);
    }
    /* clang-format on */
    pfaff__node a = cell.op == OP_SELECT ? s->given(s, cell.a, 0) : pfaff__coefficient(s, cell.a, lead);
    pfaff__node b = cell.op == OP_NEG ? PFAFF__ZERO : pfaff__coefficient(s, cell.b, lead);
    return pfaff__make(s->g, cell.op, a, b,
                       cell.op == OP_SELECT ? pfaff__coefficient(s, cell.c, lead) : PFAFF__ZERO);
}

void pfaff__build_stage(pfaff__stage *stage)
{
    for (size_t i = 0; i < stage->r->terms.count; i++) {
        const pfaff__series_term *term = &stage->r->terms.at[i];
        if (!stage->orders)
            stage->known[i] = of_term(stage, term);
        else if (stage->k + term->lead > 0)
            stage->known[i * stage->orders + order_of(stage, term->lead)] = of_term(stage, term);
    }
}

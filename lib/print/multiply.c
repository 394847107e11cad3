/* Multiplies a graph out, as far as a budget allows. What is past it goes in brackets and counts as one factor,
 * so that each node costs a bounded amount. */
#include "expr/spline.h"
#include "print/terms.h"
#include <math.h>
#include <stdlib.h>

enum { LONGEST_SUM = 32, HIGHEST_POWER = 64, BUDGET_FOR_PYTHAGORAS = 16 };

typedef struct {
    pfaff__graph *g;
    const pfaff__graph *from;
    pfaff__effort *effort;
    pfaff__sum *sums; /* by node */
    size_t terms;     /* made so far */
} expansion;

static pfaff__sum hold_back(expansion *x, pfaff__sum sum)
{
    x->effort->held_back |= sum.count > 1;
    return pfaff__sum_of_term(x->g, pfaff__bracket(x->g, sum));
}

/* With no sine squared, a sum has only one form, and all that can cancel does. */
static void replace_sines(pfaff__graph *g, pfaff__sum *sum, size_t room)
{
    for (size_t i = 0; i < sum->count && sum->count < room;) {
        pfaff__factors f;
        pfaff__term *term = sum->at + i;
        pfaff__list_factors(g, term->product, &f);
        size_t k = 0;
        while (k < f.count && (pfaff__cell_of(g, f.at[k].atom).op != OP_SIN || f.at[k].power < 2))
            k++;
        if (k == f.count) {
            i++;
            continue;
        }
        pfaff__node cosine = pfaff__intern(g, OP_COS, pfaff__cell_of(g, f.at[k].atom).a, 0, 0);
        term->product = pfaff__with_factor(g, term->product, f.at[k].atom, -2);
        sum->at[sum->count++] = (pfaff__term){-term->number, pfaff__with_factor(g, term->product, cosine, 2)};
    }
}

static pfaff__sum as_factor(expansion *x, pfaff__node node)
{
    bool stays = x->effort->keeps_constants && pfaff__is_fixed(x->from, node) && x->sums[node].count > 1;
    return stays ? pfaff__sum_of_term(x->g, pfaff__bracket(x->g, x->sums[node])) : x->sums[node];
}

static pfaff__sum multiply(expansion *x, pfaff__sum a, pfaff__sum b, int power)
{
    size_t budget = x->effort->budget;
    for (int k = 0; k < 2 && a.count * b.count > budget; k++) {
        pfaff__sum *longer = a.count > b.count ? &a : &b;
        bool is_square = a.at == b.at;
        *longer = hold_back(x, *longer);
        a = is_square ? b : a;
    }
    size_t room = a.count * b.count * (budget >= BUDGET_FOR_PYTHAGORAS ? 4 : 1);
    pfaff__sum sum = pfaff__new_sum(x->g, room);
    for (size_t i = 0; i < a.count; i++) {
        for (size_t j = 0; j < b.count; j++)
            sum.at[sum.count++] = pfaff__times(x->g, a.at[i], b.at[j], power);
    }
    x->effort->held_back |= budget < BUDGET_FOR_PYTHAGORAS;
    x->terms += sum.count;
    replace_sines(x->g, &sum, room);
    pfaff__join_terms(x->g, &sum);
    return sum;
}

static pfaff__node copy_leaf(const expansion *x, pfaff__cell cell)
{
    size_t order = 0;
    for (; cell.op == OP_RATE; cell = pfaff__cell_of(x->from, cell.a))
        order++;
    pfaff__node leaf = pfaff__variable(x->g, (pfaff__kind)cell.a, cell.b);
    for (; order > 0; order--)
        leaf = pfaff__intern(x->g, OP_RATE, leaf, 0, 0);
    return leaf;
}

static pfaff__node call_of(const expansion *x, pfaff__cell cell)
{
    pfaff__node operand[3] = {0};
    for (unsigned k = 0; k < (cell.op == OP_SPLINE ? 1 : pfaff__arity(cell.op)); k++)
        operand[k] = pfaff__keep_sum(x->g, pfaff__collect(x->g, x->sums[pfaff__operand(cell, k)]));
    if (cell.op == OP_SPLINE) {
        operand[1] = pfaff__table(x->g, pfaff__spline_of(pfaff__cell_of(x->from, cell.b).value));
        operand[2] = pfaff__number(x->g, pfaff__cell_of(x->from, cell.c).value);
    }
    return pfaff__intern(x->g, cell.op, operand[0], operand[1], operand[2]);
}

static bool has_positive_term(pfaff__sum sum)
{
    size_t i = 0;
    while (i < sum.count && sum.at[i].number < 0)
        i++;
    return i < sum.count;
}

/* A `not` swaps the branches, and a sign that they share comes out. */
static pfaff__term choice_of(const expansion *x, pfaff__cell cell)
{
    pfaff__graph *g = x->g;
    pfaff__sum test = x->sums[cell.a];
    pfaff__sum opposite = pfaff__add_sums(g, pfaff__sum_of_term(g, (pfaff__term){1, PFAFF__ONE}), -1, test);
    bool swaps = test.count == 2 && opposite.count == 1;
    double sign = has_positive_term(x->sums[cell.b]) || has_positive_term(x->sums[cell.c]) ? 1 : -1;
    pfaff__node branch[2];
    for (unsigned k = 0; k < 2; k++) {
        pfaff__sum sum = pfaff__add_sums(g, (pfaff__sum){0}, sign, x->sums[pfaff__operand(cell, k + 1)]);
        branch[k != swaps] = pfaff__keep_sum(g, pfaff__collect(g, sum));
    }
    pfaff__node condition = pfaff__keep_sum(g, swaps ? opposite : pfaff__collect(g, test));
    return (pfaff__term){
        sign, pfaff__term_of_atom(g, pfaff__intern(g, OP_SELECT, condition, branch[0], branch[1])).product};
}

/* A condition is 0 or 1, and so 1 - (a < b) is b <= a. */
static pfaff__cell plain_cell(const pfaff__graph *from, pfaff__node node)
{
    pfaff__cell cell = pfaff__cell_of(from, node);
    if (cell.op != OP_NEG || pfaff__cell_of(from, cell.a).op != OP_SUB ||
        pfaff__cell_of(from, cell.a).b != PFAFF__ONE)
        return cell;
    pfaff__cell test = pfaff__cell_of(from, pfaff__cell_of(from, cell.a).a);
    if (test.op != OP_LESS && test.op != OP_AT_MOST)
        return cell;
    return (pfaff__cell){.op = test.op == OP_LESS ? OP_AT_MOST : OP_LESS, .a = test.b, .b = test.a};
}

static pfaff__sum sum_of_cell(expansion *x, pfaff__cell cell)
{
    pfaff__graph *g = x->g;
    const pfaff__sum *sums = x->sums;
    switch (cell.op) {
    case OP_NUMBER:
        return pfaff__sum_of_term(g, (pfaff__term){cell.value, PFAFF__ONE});
    case OP_VARIABLE:
    case OP_RATE:
        return pfaff__sum_of_term(g, pfaff__term_of_atom(g, copy_leaf(x, cell)));
    case OP_TABLE:
    case OP_FENCE:
        return pfaff__new_sum(g, 0);
    case OP_NEG:
        return pfaff__add_sums(g, (pfaff__sum){0}, -1, sums[cell.a]);
    case OP_ADD:
    case OP_SUB:
        return pfaff__add_sums(g, sums[cell.a], cell.op == OP_ADD ? 1 : -1, sums[cell.b]);
    case OP_MUL:
        return multiply(x, as_factor(x, cell.a), as_factor(x, cell.b), 1);
    case OP_DIV:
        return multiply(x, sums[cell.a], (pfaff__sum){(pfaff__term[]){pfaff__bracket(g, sums[cell.b])}, 1}, -1);
    case OP_SIN:
    case OP_COS:
        return pfaff__sum_of_term(g, pfaff__sine_or_cosine(g, cell.op, pfaff__collect(g, sums[cell.a])));
    case OP_SELECT:
        return pfaff__sum_of_term(g, choice_of(x, cell));
    default:
        return pfaff__sum_of_term(g, pfaff__term_of_atom(g, call_of(x, cell)));
    }
}

static bool has_long_product(const pfaff__graph *g, pfaff__sum sum)
{
    bool found = false;
    for (size_t i = 0; i < sum.count; i++) {
        pfaff__factors f;
        pfaff__list_factors(g, sum.at[i].product, &f);
        for (size_t k = 0; k < f.count; k++)
            found |= k >= PFAFF__MOST_FACTORS || abs(f.at[k].power) > HIGHEST_POWER;
    }
    return found;
}

static pfaff__sum bounded(expansion *x, pfaff__sum sum, bool is_shared)
{
    size_t budget = x->effort->budget;
    if (sum.count > budget && (is_shared || sum.count > LONGEST_SUM))
        sum = hold_back(x, sum);
    if (!has_long_product(x->g, sum))
        return sum;
    return pfaff__sum_of_term(x->g,
                              pfaff__term_of_atom(x->g, pfaff__keep_sum(x->g, pfaff__collect(x->g, sum))));
}

/* The graph is shared between threads, so its own walk, which writes to it, cannot serve. */
static uint8_t *count_users(const expansion *x, const pfaff__node *roots, size_t count)
{
    uint8_t *users = PFAFF__NEW(x->g->heap, uint8_t, x->from->cells.count);
    for (size_t i = 0; i < count; i++)
        users[roots[i]] = 1;
    for (pfaff__node node = (pfaff__node)x->from->cells.count; node-- > 0;) {
        pfaff__cell cell = plain_cell(x->from, node);
        for (unsigned k = 0; users[node] && cell.op != OP_FENCE && k < pfaff__arity(cell.op); k++)
            users[pfaff__operand(cell, k)] += users[pfaff__operand(cell, k)] < 2;
    }
    return users;
}

pfaff__sum *pfaff__multiply_out(pfaff__graph *g, const pfaff__graph *from, const pfaff__node *roots,
                                size_t count, pfaff__effort *effort)
{
    expansion x = {g, from, effort, pfaff__take_raw(g->heap, from->cells.count, sizeof *x.sums), 0};
    const uint8_t *users = count_users(&x, roots, count);
    for (pfaff__node node = 0; node < from->cells.count; node++) {
        if (!users[node])
            continue;
        /* A sum of constants stays open for its terms to cancel, as in (w + c) - w. */
        bool is_shared = users[node] > 1 && !pfaff__is_fixed(from, node);
        x.sums[node] = bounded(&x, sum_of_cell(&x, plain_cell(from, node)), is_shared);
        x.terms += x.sums[node].count;
        if (x.terms + g->cells.count > effort->work)
            return NULL;
    }
    pfaff__sum *results = PFAFF__NEW(g->heap, pfaff__sum, count);
    for (size_t i = 0; i < count; i++)
        results[i] = x.sums[roots[i]];
    pfaff__give_back(g->heap, x.sums);
    return results;
}

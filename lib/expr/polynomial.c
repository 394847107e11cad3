#include "expr/polynomial.h"
#include "base/number.h"
#include "expr/arithmetic.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_TERMS = 64, HIGHEST_POWER = 12 };

static bool is_replaced(const pfaff__ring *ring, size_t k)
{
    return pfaff__cell_of(ring->g, ring->atom[k]).op == ring->replaced;
}

static void negate(const pfaff__ring *ring, pfaff__monomial *term)
{
    term->value[0] = -term->value[0];
    term->value[1] = -term->value[1];
    term->coefficient = pfaff__neg(ring->g, term->coefficient);
}

static void merge(pfaff__ring *ring, pfaff__polynomial *sum, pfaff__monomial *like, const pfaff__monomial *term)
{
    bool cancels = true;
    for (size_t k = 0; k < 2; k++) {
        like->value[k] += term->value[k];
        like->size[k] += term->size[k];
        cancels &= fabs(like->value[k]) <= 1e-15 * like->size[k];
    }
    like->coefficient = pfaff__add(ring->g, like->coefficient, term->coefficient);
    like->bound = pfaff__add(ring->g, like->bound, term->bound);
    if (cancels)
        *like = sum->at[--sum->count];
}

static void add_term(pfaff__ring *ring, pfaff__polynomial *sum, pfaff__monomial term)
{
    for (size_t k = 0; k < ring->atoms; k++) {
        ring->budget = abs(term.power[k]) > HIGHEST_POWER ? -1 : ring->budget;
        if (term.power[k] < 2 || !is_replaced(ring, k) || ring->budget < 0)
            continue;
        term.power[k] -= 2;
        add_term(ring, sum, term);
        term.power[k + 1] += 2;
        negate(ring, &term);
        add_term(ring, sum, term);
        return;
    }
    ring->budget = sum->count == MOST_TERMS ? -1 : ring->budget - 1;
    for (size_t i = 0; i < sum->count; i++) {
        if (memcmp(sum->at[i].power, term.power, sizeof term.power) == 0) {
            merge(ring, sum, &sum->at[i], &term);
            return;
        }
    }
    PFAFF__PUSH(ring->g->heap, *sum, term);
}

void pfaff__add_product(pfaff__ring *ring, pfaff__polynomial *sum, double sign, pfaff__polynomial a,
                        pfaff__polynomial b)
{
    for (size_t i = 0; i < a.count * b.count && ring->budget >= 0; i++) {
        pfaff__monomial term = a.at[i / b.count];
        const pfaff__monomial *other = &b.at[i % b.count];
        for (size_t k = 0; k < PFAFF__ATOMS; k++)
            term.power[k] = (int8_t)(term.power[k] + other->power[k]);
        for (size_t k = 0; k < 2; k++) {
            term.value[k] *= other->value[k];
            term.size[k] *= other->size[k];
        }
        term.coefficient = pfaff__mul(ring->g, term.coefficient, other->coefficient);
        term.bound = pfaff__mul(ring->g, term.bound, other->bound);
        if (sign < 0)
            negate(ring, &term);
        add_term(ring, sum, term);
    }
}

/* Dividing by a sine whose square is written as 1 - cos^2 would lose every digit near its zero. */
bool pfaff__is_unit(const pfaff__ring *ring, pfaff__polynomial a)
{
    bool is_unit = a.count == 1;
    for (size_t k = 0; k < ring->atoms && is_unit; k++)
        is_unit = a.at->power[k] <= 0 || !is_replaced(ring, k);
    return is_unit;
}

static pfaff__polynomial single(pfaff__ring *ring, pfaff__monomial term)
{
    pfaff__polynomial p = {.at = PFAFF__NEW(ring->g->heap, pfaff__monomial, 1), .count = 1};
    *p.at = term;
    return p;
}

/* Without nodes, all coefficients are the zero node, and arithmetic on that makes no others. */
static pfaff__monomial constant(const pfaff__ring *ring, pfaff__node node, double now, double at_random)
{
    pfaff__monomial term = {.value = {now, at_random}, .size = {fabs(now), fabs(at_random)}};
    if (ring->makes_nodes) {
        term.coefficient = node;
        term.bound = pfaff__call(ring->g, OP_ABS, node);
    }
    return term;
}

pfaff__polynomial pfaff__inverse(pfaff__ring *ring, pfaff__polynomial unit)
{
    pfaff__node node = ring->makes_nodes ? pfaff__div(ring->g, PFAFF__ONE, unit.at->coefficient) : PFAFF__ZERO;
    pfaff__monomial term = constant(ring, node, 1 / unit.at->value[0], 1 / unit.at->value[1]);
    for (size_t k = 0; k < PFAFF__ATOMS; k++)
        term.power[k] = (int8_t)-unit.at->power[k];
    return single(ring, term);
}

static pfaff__polynomial of_atom(pfaff__ring *ring, pfaff__node node)
{
    pfaff__cell cell = pfaff__cell_of(ring->g, node);
    bool is_angle = cell.op == OP_SIN || cell.op == OP_COS;
    size_t k = 0;
    while (k < ring->atoms && ring->atom[k] != node)
        k++;
    if (k == ring->atoms && ring->atoms + is_angle >= PFAFF__ATOMS) {
        ring->budget = -1;
        return (pfaff__polynomial){0};
    }
    if (k == ring->atoms && is_angle) {
        ring->atom[ring->atoms++] = pfaff__intern(ring->g, ring->replaced, cell.a, 0, 0);
        ring->atom[ring->atoms++] = pfaff__intern(ring->g, OP_SIN + OP_COS - ring->replaced, cell.a, 0, 0);
        k += cell.op != ring->replaced;
    } else if (k == ring->atoms) {
        ring->atom[ring->atoms++] = node;
    }
    pfaff__monomial term = constant(ring, PFAFF__ONE, 1, 1);
    term.power[k] = 1;
    return single(ring, term);
}

/* A node, and its polynomial once that is needed. */
typedef struct {
    pfaff__polynomial p;
    double value[2]; /* if it is fixed */
    bool has_angles; /* in its arithmetic. Without any it stays whole, so that a difference keeps its digits. */
} entry;

typedef struct {
    pfaff__ring *ring;
    pfaff__map place;
    entry *entries;
    uint64_t seed;
} expander;

static entry *entry_of(const expander *x, pfaff__node node)
{
    return &x->entries[x->place.at[node]];
}

static pfaff__polynomial polynomial_of(const expander *x, pfaff__node node)
{
    entry *e = entry_of(x, node);
    if (e->p.at || e->has_angles || node == PFAFF__ZERO)
        return e->p;
    pfaff__cell cell = pfaff__cell_of(x->ring->g, node);
    if (pfaff__is_fixed(x->ring->g, node))
        return e->p = single(x->ring, constant(x->ring, node, e->value[0], e->value[1]));
    if (cell.op == OP_NEG || (cell.op == OP_MUL && x->ring->budget-- >= 0)) /* which bounds the depth */
        pfaff__add_product(x->ring, &e->p, cell.op == OP_NEG ? -1 : 1, polynomial_of(x, cell.a),
                           polynomial_of(x, cell.op == OP_NEG ? PFAFF__ONE : cell.b));
    return e->p.at ? e->p : (e->p = of_atom(x->ring, node));
}

static void evaluate_fixed(expander *x, pfaff__cell cell, entry *e)
{
    bool is_arithmetic = cell.op == OP_NEG || (cell.op >= OP_ADD && cell.op <= OP_DIV);
    for (size_t k = 0; k < 2; k++) {
        e->value[k] = pfaff__is_literal(cell.op) ? cell.value
                      : k == 1 && !is_arithmetic ? 1 + pfaff__scatter(&x->seed) / 2
                      : cell.op == OP_VARIABLE
                          ? x->ring->parameters[cell.b]
                          : pfaff__compute(cell.op, entry_of(x, cell.a)->value[k],
                                           entry_of(x, cell.b)->value[k], entry_of(x, cell.c)->value[k]);
    }
}

static void expand(expander *x, pfaff__node node)
{
    pfaff__ring *ring = x->ring;
    pfaff__cell cell = pfaff__cell_of(ring->g, node);
    entry *e = entry_of(x, node);
    if (pfaff__is_fixed(ring->g, node)) {
        evaluate_fixed(x, cell, e);
    } else if (cell.op == OP_SIN || cell.op == OP_COS) {
        *e = (entry){.p = of_atom(ring, node), .has_angles = true};
    } else if ((cell.op == OP_NEG || (cell.op >= OP_ADD && cell.op <= OP_DIV)) &&
               (entry_of(x, cell.a)->has_angles || entry_of(x, cell.b)->has_angles)) {
        pfaff__polynomial a = polynomial_of(x, cell.a), b = polynomial_of(x, cell.b),
                          one = polynomial_of(x, PFAFF__ONE);
        if (cell.op == OP_DIV && !pfaff__is_unit(ring, b))
            ring->budget = -1;
        else if (cell.op >= OP_MUL)
            pfaff__add_product(ring, &e->p, 1, a, cell.op == OP_DIV ? pfaff__inverse(ring, b) : b);
        else
            pfaff__add_product(ring, &e->p, cell.op == OP_NEG ? -1 : 1, a, one);
        if (cell.op == OP_ADD || cell.op == OP_SUB)
            pfaff__add_product(ring, &e->p, cell.op == OP_SUB ? -1 : 1, b, one);
        e->has_angles = true;
    }
}

void pfaff__to_polynomials(pfaff__ring *ring, const pfaff__node *roots, size_t count,
                           pfaff__polynomial *results)
{
    pfaff__graph *g = ring->g;
    pfaff__nodes order = {0};
    pfaff__walk(g, roots, count, 0, NULL, &order);
    expander x = {.ring = ring, .entries = PFAFF__NEW(g->heap, entry, order.count + 2), .seed = 1};
    pfaff__map_set(g, &x.place, PFAFF__ZERO, 0);
    pfaff__map_set(g, &x.place, PFAFF__ONE, 1);
    expand(&x, PFAFF__ONE);
    for (size_t i = 0; i < order.count && ring->budget >= 0; i++) {
        if (order.at[i] <= PFAFF__ONE)
            continue;
        pfaff__map_set(g, &x.place, order.at[i], (uint32_t)i + 2);
        expand(&x, order.at[i]);
    }
    for (size_t i = 0; i < count; i++) {
        results[i] = (pfaff__polynomial){0};
        if (ring->budget >= 0)
            pfaff__add_product(ring, &results[i], 1, polynomial_of(&x, roots[i]),
                               polynomial_of(&x, PFAFF__ONE));
    }
}

static bool has_factor(const pfaff__monomial *term, size_t atom, int sign)
{
    return term->power[atom] * sign > 0;
}

/* Drawing a factor out of some terms saves a product in all but one of them, and so for each further factor
 * that they have in common. Of equals, sines and cosines come out first, which leaves products of velocities to
 * be shared. It is 0 if no term has the factor. */
static size_t merit_of(const pfaff__ring *ring, pfaff__polynomial a, size_t atom, int sign)
{
    size_t terms = 0, common = 0;
    for (size_t j = 0; j < a.count; j++)
        terms += has_factor(&a.at[j], atom, sign);
    for (size_t k = 0; k < ring->atoms && terms > 1; k++) {
        bool is_common = true;
        for (size_t j = 0; j < a.count; j++)
            is_common &= !has_factor(&a.at[j], atom, sign) || a.at[j].power[k] != 0;
        common += is_common;
    }
    return terms ? 2 * (terms - 1) * common + 1 + !(pfaff__uses(ring->g, ring->atom[atom]) & USES(VAR_VELOCITY))
                 : 0;
}

/* It spoils the polynomial. */
static pfaff__node gather(const pfaff__ring *ring, pfaff__polynomial a)
{
    size_t atom = 0, count = 0, best = 0;
    int sign = 1;
    for (size_t i = 0; i < 2 * ring->atoms; i++) {
        size_t merit = merit_of(ring, a, i / 2, i % 2 ? -1 : 1);
        if (merit > best) {
            best = merit;
            atom = i / 2;
            sign = i % 2 ? -1 : 1;
        }
    }
    if (best == 0)
        return a.count ? a.at->coefficient : PFAFF__ZERO;
    for (size_t j = 0; j < a.count; j++) {
        pfaff__monomial term = a.at[j];
        if (!has_factor(&term, atom, sign))
            continue;
        term.power[atom] = (int8_t)(term.power[atom] - sign);
        a.at[j] = a.at[count];
        a.at[count++] = term;
    }
    pfaff__node with = gather(ring, (pfaff__polynomial){.at = a.at, .count = count});
    with = pfaff__make(ring->g, sign > 0 ? OP_MUL : OP_DIV, with, ring->atom[atom], 0);
    return pfaff__add(ring->g, with,
                      gather(ring, (pfaff__polynomial){.at = a.at + count, .count = a.count - count}));
}

pfaff__node pfaff__gather(const pfaff__ring *ring, pfaff__polynomial a)
{
    if (a.count)
        a.at = memcpy(PFAFF__NEW(ring->g->heap, pfaff__monomial, a.count), a.at, a.count * sizeof *a.at);
    return gather(ring, a);
}

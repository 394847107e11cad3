/* Gauss's elimination on polynomials. It only succeeds if each pivot comes out as a single term without
 * negative powers. Each is then a factor of the determinant, and none is zero unless the matrix is singular. */
#include "solve/condense.h"
#include "expr/polynomial.h"
#include "solve/solver.h"

enum { LARGEST = 12, LONGEST = 2000, BUDGET = 4000 };

typedef struct {
    pfaff__ring ring;
    size_t side, steps;
    size_t unknown[LARGEST];
    pfaff__node nodes[LARGEST * (LARGEST + 1)]; /* row by row, each with its right-hand side last */
    pfaff__polynomial at[LARGEST * (LARGEST + 1)];
    size_t row[LARGEST], column[LARGEST]; /* of the pivots so far, and then those that are left */
    pfaff__node margin;
} tableau;

static pfaff__polynomial *entry(tableau *t, size_t i, size_t j)
{
    return &t->at[t->row[i] * (t->side + 1) + (j < t->side ? t->column[j] : j)];
}

static bool load(tableau *t, const pfaff_system *s, const uint8_t *mode, const pfaff__node *right)
{
    for (size_t i = 0; i < s->n + s->m; i++) {
        if (i >= s->n && (mode[i - s->n] != PFAFF_MODE_HOLDING ||
                          s->jacobian.first.at[i - s->n] == s->jacobian.first.at[i - s->n + 1]))
            continue;
        if (t->side == LARGEST)
            return false;
        t->unknown[t->side++] = i;
    }
    for (size_t i = 0, width = t->side + 1; i < t->side; i++) {
        const pfaff__pattern *pattern = i < s->n ? &s->mass : &s->jacobian;
        size_t row = i < s->n ? i : t->unknown[i] - s->n;
        for (size_t k = pattern->first.at[row]; k < pattern->first.at[row + 1]; k++)
            t->nodes[i * width + pattern->column.at[k]] = t->nodes[pattern->column.at[k] * width + i] =
                s->results[i < s->n ? PROGRAM_INERTIA : PROGRAM_ROWS].at[k];
        t->nodes[i * width + t->side] = right[t->unknown[i]];
    }
    return true;
}

/* Constants come first, and then those that fill in least. */
static size_t cost_of_pivot(tableau *t, size_t i, size_t j)
{
    pfaff__polynomial p = *entry(t, i, j);
    if (!pfaff__is_unit(&t->ring, p) || !(fabs(p.at->value[0]) > 10 * PFAFF__LEAST_PIVOT * p.at->size[0]))
        return SIZE_MAX;
    size_t degree = 0, across = 0, down = 0;
    for (size_t k = 0; k < PFAFF__ATOMS; k++) {
        if (p.at->power[k] < 0)
            return SIZE_MAX;
        degree += (size_t)p.at->power[k];
    }
    for (size_t k = t->steps; k < t->side; k++) {
        across += k != j && entry(t, i, k)->count;
        down += k != i && entry(t, k, j)->count;
    }
    return degree * LARGEST * LARGEST + across * down;
}

static void bring_forward(size_t *order, size_t from, size_t to)
{
    size_t kept = order[to];
    order[to] = order[from];
    order[from] = kept;
}

/* Leaves the pivot's row divided by it. */
static bool take_pivot(tableau *t)
{
    size_t k = t->steps, left = t->side - k, best = 0, least = SIZE_MAX;
    for (size_t place = 0; place < left * left; place++) {
        size_t cost = cost_of_pivot(t, k + place / left, k + place % left);
        best = cost < least ? place : best;
        least = cost < least ? cost : least;
    }
    if (least == SIZE_MAX || t->ring.budget < 0)
        return false;
    bring_forward(t->row, k + best / left, k);
    bring_forward(t->column, k + best % left, k);
    pfaff__graph *g = t->ring.g;
    const pfaff__monomial *pivot = entry(t, k, k)->at;
    pfaff__node room = pfaff__sub(g, pfaff__call(g, OP_ABS, pivot->coefficient),
                                  pfaff__scale(g, PFAFF__LEAST_PIVOT, pivot->bound));
    t->margin = pfaff__make(g, OP_MIN, t->margin, room, 0);
    pfaff__polynomial inverse = pfaff__inverse(&t->ring, *entry(t, k, k));
    for (size_t j = k + 1; j <= t->side; j++) {
        pfaff__polynomial divided = {0};
        pfaff__add_product(&t->ring, &divided, 1, *entry(t, k, j), inverse);
        *entry(t, k, j) = divided;
        for (size_t i = k + 1; i < t->side; i++)
            pfaff__add_product(&t->ring, entry(t, i, j), -1, *entry(t, i, k), divided);
    }
    return true;
}

static bool eliminate(tableau *t, const pfaff__equations *e, pfaff__graph *g, pfaff__op replaced,
                      bool makes_nodes)
{
    t->ring = (pfaff__ring){g, pfaff__setting(e, VAR_PARAMETER), replaced, makes_nodes, BUDGET, {0}, 0};
    t->margin = PFAFF__ONE;
    pfaff__to_polynomials(&t->ring, t->nodes, t->side * (t->side + 1), t->at);
    for (size_t i = 0; i < t->side; i++)
        t->row[i] = t->column[i] = i;
    for (t->steps = 0; t->steps < t->side && take_pivot(t);)
        t->steps++;
    return t->steps == t->side && t->ring.budget >= 0;
}

/* Of those that move, with products dearer, as they are in a series. The sines and cosines among them are added
 * to `angles`. */
static size_t count_operations(pfaff__graph *g, const pfaff__node *roots, size_t count, size_t *angles)
{
    size_t operations = 0;
    pfaff__walk(g, roots, count, USES_MOTION, NULL, &g->order);
    for (size_t i = 0; i < g->order.count; i++) {
        pfaff__cell cell = pfaff__cell_of(g, g->order.at[i]);
        unsigned op = cell.op;
        bool is_product = op == OP_DIV || (op == OP_MUL && !pfaff__is_fixed(g, cell.a));
        operations += is_product ? 3 : pfaff__arity(op) > 0 && op != OP_NEG;
        *angles += op == OP_SIN || op == OP_COS;
    }
    return operations;
}

/* Each unknown is taken from the later ones, or multiplied out, whichever adds less. */
static void substitute(tableau *t, pfaff__node *found)
{
    pfaff__graph *g = t->ring.g;
    for (size_t k = t->side, angles = 0; k-- > 0;) {
        pfaff__polynomial *whole = entry(t, k, t->side);
        pfaff__node *own = &found[t->column[k]], stepwise = pfaff__gather(&t->ring, *whole);
        for (size_t j = k + 1; j < t->side; j++) {
            stepwise = pfaff__sub(g, stepwise,
                                  pfaff__mul(g, pfaff__gather(&t->ring, *entry(t, k, j)), found[t->column[j]]));
            pfaff__add_product(&t->ring, whole, -1, *entry(t, k, j), *entry(t, j, t->side));
        }
        *own = stepwise;
        size_t cost = count_operations(g, found, t->side, &angles);
        *own = t->ring.budget >= 0 ? pfaff__gather(&t->ring, *whole) : stepwise;
        *own = count_operations(g, found, t->side, &angles) < cost ? *own : stepwise;
    }
}

bool pfaff__condense(pfaff__graph *g, const pfaff__equations *e, const uint8_t *mode, const pfaff__node *right,
                     pfaff__node *x, pfaff__node *margin)
{
    const pfaff_system *s = e->system;
    tableau *t = PFAFF__NEW(g->heap, tableau, 1);
    size_t angles = 0, before = load(t, s, mode, right) ? count_operations(g, x, s->n, &angles) : 0;
    if (angles == 0 || before > LONGEST)
        return false;
    pfaff__op replaced = eliminate(t, e, g, OP_SIN, false) ? OP_SIN : OP_COS;
    if ((replaced == OP_COS && !eliminate(t, e, g, OP_COS, false)) || !eliminate(t, e, g, replaced, true))
        return false;
    pfaff__node found[LARGEST] = {0};
    substitute(t, found);
    if (4 * count_operations(g, found, s->n, &angles) > 3 * before)
        return false;
    for (size_t i = 0; i < t->side; i++)
        x[t->unknown[i]] = found[i];
    *margin = t->margin;
    return true;
}

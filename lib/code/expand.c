/* Each spline becomes a polynomial, so that all its derivatives share one search.
 *
 * A comparison takes NaN for false, which would hide a table's use outside its range. So a node has a doubt
 * beside it, which is NaN if such a comparison decided it, else 0, and is added to the results. */
#include "code/expand.h"
#include "expr/spline.h"

typedef struct {
    pfaff__node image, doubt;
    bool is_fenced;
} entry;

/* Unsimplified, since zero times NaN is the point. */
static pfaff__node nan_of(pfaff__graph *g, entry e)
{
    return e.is_fenced ? pfaff__intern(g, OP_MUL, PFAFF__ZERO, e.image, 0) : PFAFF__ZERO;
}

static pfaff__node either(pfaff__graph *g, pfaff__node a, pfaff__node b)
{
    return a == PFAFF__ZERO || a == b ? b : b == PFAFF__ZERO ? a : pfaff__intern(g, OP_ADD, a, b, 0);
}

/* One side of an `and` that is false for certain decides it, and so does one of an `or` that is true. */
static pfaff__node unless_decided(pfaff__graph *g, unsigned op, entry by, entry other)
{
    if (other.doubt == PFAFF__ZERO)
        return PFAFF__ZERO;
    pfaff__node open = op == OP_MAX ? pfaff__sub(g, PFAFF__ONE, by.image) : by.image;
    return pfaff__select(g, either(g, open, by.doubt), other.doubt, PFAFF__ZERO);
}

static pfaff__node doubt_of(pfaff__graph *g, pfaff__cell cell, entry a, entry b, entry c)
{
    switch (cell.op) {
    case OP_LESS:
    case OP_AT_MOST:
        return either(g, either(g, a.doubt, b.doubt), either(g, nan_of(g, a), nan_of(g, b)));
    case OP_SELECT:
        if (pfaff__uses(g, cell.a) == USES(VAR_CONTROL)) /* a held side, for the sign in b */
            return either(g, b.doubt, nan_of(g, b));
        return either(g, a.doubt, pfaff__select(g, a.image, b.doubt, c.doubt));
    case OP_MUL:
    case OP_MAX:
        return either(g, unless_decided(g, cell.op, a, b), unless_decided(g, cell.op, b, a));
    default:
        return either(g, a.doubt, b.doubt);
    }
}

pfaff__node *pfaff__expand_tables(pfaff__graph *g, const pfaff__node *roots, size_t count)
{
    const pfaff__nodes *order = &g->order;
    size_t first = 0;
    while (first < order->count && pfaff__cell_of(g, order->at[first]).op != OP_TABLE)
        first++;
    if (first == order->count)
        return NULL;
    entry *of = pfaff__take_raw(g->heap, g->cells.count, sizeof *of);
    pfaff__node *expanded = pfaff__take_raw(g->heap, count, sizeof *expanded);
    of[PFAFF__ZERO] = (entry){0};
    for (size_t i = 0; i < order->count; i++) {
        pfaff__node node = order->at[i];
        pfaff__cell cell = pfaff__cell_of(g, node);
        of[node] = (entry){.image = node};
        if (i < first || pfaff__arity(cell.op) == 0)
            continue;
        entry a = of[cell.a], b = of[cell.b], c = of[cell.c];
        of[node].image = cell.op == OP_SPLINE ? pfaff__spline_polynomial(g, a.image, cell.b, cell.c)
                                              : pfaff__intern(g, cell.op, a.image, b.image, c.image);
        of[node].doubt = doubt_of(g, cell, a, b, c);
        of[node].is_fenced = cell.op == OP_FENCE || a.is_fenced || b.is_fenced || c.is_fenced;
    }
    for (size_t i = 0; i < count; i++)
        expanded[i] = either(g, of[roots[i]].image, of[roots[i]].doubt);
    pfaff__give_back(g->heap, of);
    return expanded;
}

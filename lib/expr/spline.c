#include "expr/spline.h"
#include <math.h>

static double shift_of(const pfaff__spline *s, double x)
{
    return s->period > 0 ? s->period * floor((x - s->first) / s->period) : 0;
}

/* Evenly spaced rows need no search. */
static size_t piece_of(const pfaff__spline *s, double x)
{
    size_t low = 0, count = s->count;
    if (!(x >= s->first && x < s->last)) {
        if (isnan(x))
            return count + 2;
        if (x < s->first)
            return x < s->first - s->slack ? count : 0;
        return x > s->last + s->slack ? count + 1 : count - 1;
    }
    size_t guess = (size_t)((x - s->first) * s->density);
    if (guess < count && s->piece[guess].knot <= x && (guess + 1 == count || x < s->piece[guess + 1].knot))
        return guess;
    while (count > 1) {
        size_t half = count / 2;
        low += s->piece[low + half].knot <= x ? half : 0;
        count -= half;
    }
    return low;
}

double pfaff__spline_shift(double x, double table)
{
    return shift_of(pfaff__spline_of(table), x);
}

double pfaff__spline_piece(double x, double table)
{
    return (double)(piece_of(pfaff__spline_of(table), x) * PFAFF__PIECE_LENGTH);
}

/* What differentiating so often makes of the coefficient of a power. */
static double falling(unsigned power, unsigned order)
{
    double factor = 1;
    for (unsigned k = 0; k < order; k++)
        factor *= power - k;
    return factor;
}

double pfaff__spline_value(const pfaff__spline *spline, double x, unsigned order)
{
    x -= shift_of(spline, x);
    const pfaff__piece *piece = spline->piece + piece_of(spline, x);
    double sum = 0;
    for (unsigned k = PFAFF__DEGREE + 1; k-- > order;)
        sum = sum * (x - piece->knot) + falling(k, order) * piece->term[k];
    return sum;
}

double pfaff__look_up(unsigned op, double a, double table, double c)
{
    if (isnan(table))
        return table;
    if (op == OP_ENTRY)
        return ((const double *)pfaff__spline_of(table)->piece)[(size_t)(a + c)];
    if (op == OP_SPLINE)
        return pfaff__spline_value(pfaff__spline_of(table), a, (unsigned)c);
    return op == OP_SHIFT ? pfaff__spline_shift(a, table) : pfaff__spline_piece(a, table);
}

/* The test of the range is a comparison like any other, so it becomes a kink: a step runs on smoothly past the
 * edge, and the value turns to NaN only once the crossing is located and nothing else has come first. The fence
 * spoils the argument and not the value, so that it reaches every derivative. */
pfaff__node pfaff__spline_call(pfaff__graph *g, const pfaff__spline *spline, pfaff__node x, unsigned order)
{
    double low = spline->first - spline->slack, high = spline->last + spline->slack;
    pfaff__cell given = pfaff__cell_of(g, x);
    if (order > PFAFF__DEGREE)
        return PFAFF__ZERO;
    if (given.op == OP_NUMBER && (spline->period > 0 || (given.value >= low && given.value <= high)))
        return pfaff__number(g, pfaff__spline_value(spline, given.value, order));
    pfaff__node table = pfaff__table(g, spline);
    if (spline->period == 0) {
        pfaff__node above = pfaff__sub(g, x, pfaff__number(g, low));
        pfaff__node margin = pfaff__mul(g, above, pfaff__sub(g, pfaff__number(g, high), x));
        pfaff__node inside = pfaff__make(g, OP_AT_MOST, PFAFF__ZERO, margin, 0);
        x = pfaff__intern(g, OP_ADD, pfaff__intern(g, OP_FENCE, inside, table, x), x, 0);
    }
    return pfaff__intern(g, OP_SPLINE, x, table, pfaff__number(g, order));
}

pfaff__node pfaff__spline_polynomial(pfaff__graph *g, pfaff__node x, pfaff__node table, pfaff__node order)
{
    unsigned lowest = (unsigned)pfaff__cell_of(g, order).value;
    if (pfaff__spline_of(pfaff__cell_of(g, table).value)->period > 0)
        x = pfaff__intern(g, OP_SUB, x, pfaff__intern(g, OP_SHIFT, x, table, 0), 0);
    pfaff__node piece = pfaff__intern(g, OP_PIECE, x, table, 0), sum = PFAFF__ZERO;
    pfaff__node along = pfaff__intern(g, OP_SUB, x, pfaff__intern(g, OP_ENTRY, piece, table, PFAFF__ZERO), 0);
    for (unsigned k = PFAFF__DEGREE + 1; k-- > lowest;) {
        pfaff__node term = pfaff__intern(g, OP_ENTRY, piece, table, pfaff__number(g, 1 + k));
        term = pfaff__scale(g, falling(k, lowest), term);
        sum = sum == PFAFF__ZERO ? term
                                 : pfaff__intern(g, OP_ADD, pfaff__intern(g, OP_MUL, sum, along, 0), term, 0);
    }
    return sum;
}

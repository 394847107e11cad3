/* The quintic spline through a table's points.
 *
 * A piece is the Hermite polynomial of the values, slopes and second derivatives at its ends. The last two are
 * the unknowns, and make the third and fourth derivatives continuous. */
#include "base/number.h"
#include "expr/spline.h"
#include <float.h>
#include <lapacke.h>

/* An end without knots reproduces quintics. A natural one, with no third or fourth derivative, only reproduces
 * parabolas, but stays calm where the rows are noisy or too few. */
typedef enum { END_KNOTLESS, END_NATURAL, END_PERIODIC } end_kind;

enum { BAND = 7, STRIDE = 3 * BAND + 1 };

typedef struct {
    const double *x, *y;
    size_t pieces, knots; /* a period's last knot is its first */
    double unit;          /* of x: the mean length of a piece */
    end_kind end[2];
    double *band, *unknown;
} problem;

/* Around a period the knots are taken from both sides in turn, which keeps the matrix banded. */
static size_t position(const problem *p, size_t knot)
{
    if (p->end[0] != END_PERIODIC)
        return 2 * knot;
    knot = knot == p->knots ? 0 : knot;
    return 2 * (2 * knot < p->knots ? 2 * knot : 2 * (p->knots - knot) - 1);
}

static double length_of(const problem *p, size_t piece)
{
    return (p->x[piece + 1] - p->x[piece]) / p->unit;
}

static double chord_of(const problem *p, size_t piece)
{
    return (p->y[piece + 1 == p->knots ? 0 : piece + 1] - p->y[piece]) / length_of(p, piece);
}

/* The Taylor coefficients 3 to 5 at either end of a piece of unit length, from its chord and then the slope and
 * the second derivative at each end. */
static const double hermite[2][3][5] = {
    {{10, -6, -1.5, -4, 0.5}, {-15, 8, 1.5, 7, -1}, {6, -3, -0.5, -3, 0.5}},
    {{10, -4, -0.5, -6, 1.5}, {15, -7, -1, -8, 1.5}, {6, -3, -0.5, -3, 0.5}},
};

static double power_of(double base, unsigned exponent)
{
    double power = 1;
    while (exponent--)
        power *= base;
    return power;
}

/* Adds a Taylor coefficient to an equation, which is scaled for pieces of the length `scale`. */
static void add(problem *p, size_t row, double sign, size_t piece, int side, unsigned order, double scale)
{
    const double *weights = hermite[side][order - 3];
    double h = length_of(p, piece), factor = sign * power_of(scale / h, order - 1);
    p->unknown[row] -= factor * weights[0] * chord_of(p, piece);
    for (size_t k = 0; k < 4; k++) {
        size_t column = position(p, piece + k / 2) + k % 2;
        p->band[column * STRIDE + 2 * BAND + row - column] += factor * weights[1 + k] * (k % 2 ? h : 1);
    }
}

static void join(problem *p, size_t row, size_t knot, unsigned order)
{
    size_t before = (knot ? knot : p->pieces) - 1;
    double scale = pfaff__smaller(length_of(p, before), length_of(p, knot));
    add(p, row, 1, before, 1, order, scale);
    add(p, row, -1, knot, 0, order, scale);
}

static void close_end(problem *p, int side)
{
    size_t n = p->pieces, row = position(p, side ? n : 0);
    for (unsigned k = 0; k < 2; k++) {
        size_t outer = side ? n - 1 : 0, piece = side ? n - 1 - k : k;
        if (p->end[side] == END_NATURAL)
            add(p, row + k, 1, outer, side, 3 + k, length_of(p, outer));
        else if (n >= PFAFF__DEGREE)
            join(p, row + k, piece + !side, 5);
        else /* one quartic through five points, or one cubic through four */
            add(p, row + k, 1, piece, side, n == 3 && side && k ? 4 : 5, length_of(p, piece));
    }
}

static void fill_piece(const problem *p, size_t i, pfaff__piece *piece)
{
    const double *left = p->unknown + position(p, i), *right = p->unknown + position(p, i + 1);
    double h = length_of(p, i), given[5] = {chord_of(p, i), left[0], left[1] * h, right[0], right[1] * h};
    *piece = (pfaff__piece){p->x[i], {p->y[i], left[0] / p->unit, left[1] / 2 / p->unit / p->unit}};
    for (unsigned order = 3; order <= PFAFF__DEGREE && p->knots > 2 - (p->end[0] == END_PERIODIC); order++) {
        double sum = 0;
        for (size_t k = 0; k < 5; k++)
            sum += hermite[0][order - 3][k] * given[k];
        piece->term[order] = sum * h / power_of(h * p->unit, order);
    }
}

/* What cannot be solved comes out as NaN. */
static void solve(pfaff__heap *scratch, problem p, pfaff__piece *pieces)
{
    bool periodic = p.end[0] == END_PERIODIC;
    p.knots = p.pieces + !periodic;
    p.unit = (p.x[p.pieces] - p.x[0]) / (double)p.pieces;
    size_t size = 2 * p.knots, doubles = (STRIDE + 1) * size;
    p.band = memset(pfaff__take_raw(scratch, doubles, sizeof(double)), 0, doubles * sizeof(double));
    p.unknown = p.band + STRIDE * size;
    lapack_int *pivots = pfaff__take_raw(scratch, size, sizeof *pivots), count = (lapack_int)size;
    if (p.pieces == 1) {
        p.unknown[0] = p.unknown[size - 2] = chord_of(&p, 0);
    } else {
        for (size_t knot = !periodic; knot < p.pieces; knot++) {
            join(&p, position(&p, knot), knot, 3);
            join(&p, position(&p, knot) + 1, knot, 4);
        }
        for (int side = 0; side < 2 && !periodic; side++)
            close_end(&p, side);
        if (!pfaff__finite(p.band, doubles) || LAPACKE_dgbsv_work(LAPACK_COL_MAJOR, count, BAND, BAND, 1,
                                                                  p.band, STRIDE, pivots, p.unknown, count))
            p.unknown[0] = NAN;
    }
    for (size_t i = 0; i < p.pieces; i++)
        fill_piece(&p, i, pieces + i);
    pfaff__give_back(scratch, p.band);
    pfaff__give_back(scratch, pivots);
}

/* How far the three pieces at one end stray from their chords. */
static double bulge(const problem *p, const pfaff__piece *pieces, int side)
{
    double most = 0;
    for (size_t k = 0; k < 3; k++) {
        size_t i = side ? p->pieces - 1 - k : k;
        double sum = 0;
        for (unsigned order = PFAFF__DEGREE + 1; order-- > 0;)
            sum = sum * (p->x[i + 1] - p->x[i]) / 2 + pieces[i].term[order];
        most = fmax(most, fabs(sum - (p->y[i] + p->y[i + 1]) / 2));
    }
    return most;
}

/* Where the rows resolve the curve, both kinds of end bulge alike. Distant rows have no say. */
static end_kind choose_end(pfaff__heap *scratch, problem p, int side)
{
    enum { NEAR = 16 };
    if (p.pieces < 3)
        return END_NATURAL;
    size_t skipped = p.pieces > NEAR ? p.pieces - NEAR : 0;
    p.x += side ? skipped : 0;
    p.y += side ? skipped : 0;
    p.pieces -= skipped;
    pfaff__piece pieces[NEAR];
    double bulges[2];
    for (end_kind kind = END_KNOTLESS; kind <= END_NATURAL; kind++) {
        p.end[0] = p.end[1] = kind;
        solve(scratch, p, pieces);
        bulges[kind] = bulge(&p, pieces, side);
    }
    return bulges[END_KNOTLESS] <= 2 * bulges[END_NATURAL] ? END_KNOTLESS : END_NATURAL;
}

static pfaff__piece parabola_at(const pfaff__spline *s, double x)
{
    pfaff__piece piece = {.knot = x};
    for (unsigned order = 0; order < 3; order++)
        piece.term[order] = pfaff__spline_value(s, x, order) / (order == 2 ? 2 : 1);
    return piece;
}

pfaff__spline *pfaff__fit_spline(pfaff__heap *heap, const double *x, const double *y, size_t count,
                                 bool periodic)
{
    pfaff__heap *scratch = &heap->job->scratch;
    size_t n = count - 1;
    problem p = {.x = x, .y = y, .pieces = n, .end = {END_PERIODIC, END_PERIODIC}};
    for (int side = 0; side < 2 && !periodic; side++)
        p.end[side] = choose_end(scratch, p, side);
    if (n <= PFAFF__DEGREE && p.end[0] != p.end[1])
        p.end[0] = p.end[1] = END_NATURAL;
    pfaff__spline *s = pfaff__take(heap, 1, sizeof *s + (n + 3) * sizeof *s->piece);
    solve(scratch, p, s->piece);
    s->count = n;
    s->first = x[0];
    s->last = x[n];
    s->slack = 1e-6 * (x[n] - x[0]) + 64 * DBL_EPSILON * pfaff__larger(fabs(x[0]), fabs(x[n]));
    s->period = periodic ? x[n] - x[0] : 0;
    s->density = (double)n / (x[n] - x[0]);
    s->piece[n] = parabola_at(s, x[0]);
    s->piece[n + 1] = parabola_at(s, x[n]);
    s->piece[n + 2] = (pfaff__piece){NAN, {NAN, NAN, NAN, NAN, NAN, NAN}};
    return s;
}

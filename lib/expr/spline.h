/* A table as a function: a quintic on each piece between two rows. */
#ifndef PFAFF_EXPR_SPLINE_H
#define PFAFF_EXPR_SPLINE_H

#include "expr/graph.h"
#include <string.h>

enum { PFAFF__DEGREE = 5 };

/* The sum of term[k] (x - knot)^k. OP_ENTRY counts through these doubles. */
typedef struct {
    double knot, term[PFAFF__DEGREE + 1];
} pfaff__piece;

enum { PFAFF__PIECE_LENGTH = sizeof(pfaff__piece) / sizeof(double) };

/* After the `count` pieces come three more: parabolas that go on below and above the range, so that a step can
 * cross the edge and find it, and one of NaNs. */
typedef struct pfaff__spline {
    const char *name;
    pfaff__place place;
    size_t count;
    double first, last;
    double slack;   /* how far beyond those it may be used, for the rounding of a file or a run */
    double period;  /* or 0 */
    double density; /* pieces to a unit of x */
    pfaff__piece piece[];
} pfaff__spline;

/* The value of an OP_TABLE has the bits of the address. It is only ever copied. */
static inline const pfaff__spline *pfaff__spline_of(double value)
{
    const void *address;
    memcpy(&address, &value, sizeof address);
    return address;
}

/* interpolate.c: through two or more points with rising x. If periodic, the last y is taken to be the first. */
pfaff__spline *pfaff__fit_spline(pfaff__heap *heap, const double *x, const double *y, size_t count,
                                 bool periodic);

/* spline.c: the operations from OP_SPLINE on, in numbers */
double pfaff__look_up(unsigned op, double a, double table, double c);
double pfaff__spline_shift(double x, double table);
double pfaff__spline_piece(double x, double table);
double pfaff__spline_value(const pfaff__spline *spline, double x, unsigned order);

/* A derivative of the table at x, which is NaN outside the range. */
pfaff__node pfaff__spline_call(pfaff__graph *g, const pfaff__spline *spline, pfaff__node x, unsigned order);
/* The operands of an OP_SPLINE as a polynomial, on coefficients that are looked up. */
pfaff__node pfaff__spline_polynomial(pfaff__graph *g, pfaff__node x, pfaff__node table, pfaff__node order);

#endif

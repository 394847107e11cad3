/* Polynomials in a few moving nodes, the atoms, with sin^2 + cos^2 = 1. Multiplying out shows what cancels on
 * paper. The work has a budget, and past it all results are zero.
 *
 * Coefficients are formulas of the parameters. One is taken for zero if it cancels at their present values and
 * also at random ones. */
#ifndef PFAFF_EXPR_POLYNOMIAL_H
#define PFAFF_EXPR_POLYNOMIAL_H

#include "expr/graph.h"

enum { PFAFF__ATOMS = 16 };

typedef struct {
    int8_t power[PFAFF__ATOMS];
    double value[2], size[2];       /* at both sets of parameters; the size has nothing cancelled */
    pfaff__node coefficient, bound; /* the same as nodes, if those are wanted */
} pfaff__monomial;

typedef PFAFF__LIST(pfaff__monomial) pfaff__polynomial;

typedef struct {
    pfaff__graph *g;
    const double *parameters;
    pfaff__op replaced; /* OP_SIN or OP_COS: the one whose square gives way to the other's */
    bool makes_nodes;
    ptrdiff_t budget;               /* of products of terms; negative once the work is given up */
    pfaff__node atom[PFAFF__ATOMS]; /* the two of an angle follow each other, the replaced one first */
    size_t atoms;
} pfaff__ring;

/* Fills a polynomial for each root. */
void pfaff__to_polynomials(pfaff__ring *ring, const pfaff__node *roots, size_t count,
                           pfaff__polynomial *results);
/* sum += sign a b */
void pfaff__add_product(pfaff__ring *ring, pfaff__polynomial *sum, double sign, pfaff__polynomial a,
                        pfaff__polynomial b);
/* Whether it is one term, that can be divided by without hiding a cancellation. */
bool pfaff__is_unit(const pfaff__ring *ring, pfaff__polynomial a);
pfaff__polynomial pfaff__inverse(pfaff__ring *ring, pfaff__polynomial unit);
/* As a node, with common factors drawn out. */
pfaff__node pfaff__gather(const pfaff__ring *ring, pfaff__polynomial a);

#endif

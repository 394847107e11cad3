/* Expressions as sums of products, in which like terms meet.
 *
 * They are kept in a graph of their own, so that equal things are one node:
 *
 *     a product    ONE, or OP_MUL of an atom, the rest of the product, and the atom's power
 *     a sum        ZERO, or OP_ADD of a product, the rest of the sum, and the product's number
 *     an atom      a variable, a function of sums, or a sum in brackets */
#ifndef PFAFF_PRINT_TERMS_H
#define PFAFF_PRINT_TERMS_H

#include "expr/graph.h"

typedef struct {
    double number;
    pfaff__node product;
} pfaff__term;

/* Unless it is collected, it is in the order of its products' nodes. */
typedef struct {
    pfaff__term *at;
    size_t count;
} pfaff__sum;

typedef struct {
    pfaff__node atom;
    int power;
} pfaff__factor;

/* A product with more factors is put in brackets. Working on two of them needs more room. */
enum { PFAFF__MOST_FACTORS = 12 };

typedef struct {
    size_t count;
    pfaff__factor at[6 * PFAFF__MOST_FACTORS];
} pfaff__factors;

/* terms.c */
void pfaff__list_factors(const pfaff__graph *g, pfaff__node product, pfaff__factors *factors);
pfaff__node pfaff__product_of(pfaff__graph *g, const pfaff__factors *factors);
/* product * atom^power */
pfaff__node pfaff__with_factor(pfaff__graph *g, pfaff__node product, pfaff__node atom, int power);
/* a * b, or a / b if the power is -1 */
pfaff__term pfaff__times(pfaff__graph *g, pfaff__term a, pfaff__term b, int power);
pfaff__term pfaff__term_of_atom(pfaff__graph *g, pfaff__node atom);
pfaff__sum pfaff__new_sum(pfaff__graph *g, size_t room);
pfaff__sum pfaff__sum_of_term(pfaff__graph *g, pfaff__term term);
/* Sorts the terms, and joins like ones. */
void pfaff__join_terms(pfaff__graph *g, pfaff__sum *sum);
/* a + factor b */
pfaff__sum pfaff__add_sums(pfaff__graph *g, pfaff__sum a, double factor, pfaff__sum b);
pfaff__node pfaff__keep_sum(pfaff__graph *g, pfaff__sum sum);
pfaff__sum pfaff__list_terms(pfaff__graph *g, pfaff__node sum);
bool pfaff__same_number(double a, double b);

/* collect.c */
/* The short form of a sum, in the order of reading. */
pfaff__sum pfaff__collect(pfaff__graph *g, pfaff__sum sum);
/* A sum as one term: what its terms have in common, times the rest in brackets. */
pfaff__term pfaff__bracket(pfaff__graph *g, pfaff__sum sum);
pfaff__term pfaff__sine_or_cosine(pfaff__graph *g, pfaff__op op, pfaff__sum angle);

/* multiply.c */
typedef struct {
    size_t budget;        /* the most terms that a product is multiplied out to */
    size_t work;          /* the most terms and nodes to make */
    bool keeps_constants; /* in their brackets, as in m (R - r)^2 */
    bool held_back;       /* set if a larger budget would have gone further */
} pfaff__effort;

/* Turns the roots of one graph into sums in another. Returns NULL if the work runs out. */
pfaff__sum *pfaff__multiply_out(pfaff__graph *g, const pfaff__graph *from, const pfaff__node *roots,
                                size_t count, pfaff__effort *effort);

#endif

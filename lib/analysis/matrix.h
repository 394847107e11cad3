/* Dense matrices for work that runs as a job: column by column, in blocks that can be given back. */
#ifndef PFAFF_ANALYSIS_MATRIX_H
#define PFAFF_ANALYSIS_MATRIX_H

#include "base/job.h"
#include <stdbool.h>

typedef struct {
    size_t rows, columns;
    double *at;
} pfaff__matrix;

static inline double *pfaff__column(pfaff__matrix a, size_t j)
{
    return a.at + j * a.rows;
}

double *pfaff__zeros(pfaff__heap *heap, size_t count);
double *pfaff__clone(pfaff__heap *heap, const double *values, size_t count);
pfaff__matrix pfaff__matrix_new(pfaff__heap *heap, size_t rows, size_t columns);
pfaff__matrix pfaff__matrix_identity(pfaff__heap *heap, size_t side);
/* a b, or the transpose of a times b. */
pfaff__matrix pfaff__matrix_times(pfaff__heap *heap, pfaff__matrix a, bool transposed, pfaff__matrix b);
/* result += a x */
void pfaff__matrix_apply(pfaff__matrix a, const double *x, double *result);

/* These throw if an entry is not finite. */
/* Returns how many singular values exceed `least`. Unless that is all of them, `axes` gets the right singular
 * vectors in their order, so that the last span the null space. */
size_t pfaff__matrix_rank(pfaff__heap *heap, pfaff__matrix a, double least, pfaff__matrix *axes);
/* An orthonormal basis of the directions that `a` shrinks below `least`. */
pfaff__matrix pfaff__matrix_kernel(pfaff__heap *heap, pfaff__matrix a, double least);
/* The shortest x that brings a x nearest to b, with what is below that share of a ignored. */
void pfaff__matrix_fit(pfaff__heap *heap, pfaff__matrix a, const double *b, double share, double *x);
/* Overwrites b with the inverse of a times b. Returns the reciprocal condition number. */
double pfaff__matrix_solve(pfaff__heap *heap, pfaff__matrix a, pfaff__matrix b);

/* As LAPACK packs them. `error` is what its own rounding can have done to each eigenvalue. */
typedef struct {
    double *re, *im, *error;
    pfaff__matrix left, right;
} pfaff__eigensystem;

/* All its arrays are one block, `re`. */
pfaff__eigensystem pfaff__matrix_eigen(pfaff__heap *heap, pfaff__matrix a, bool with_vectors);

#endif

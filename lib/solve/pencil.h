/* The linearized motion of a sparse system, for implicit steps. dy'/dy is dense, since the constraints pass any
 * change on to every part. So the multipliers stay among the unknowns, and what is linearized is
 *
 *     M q'' - F - A^T lambda = 0,    A q'' + bias = 0,    rate - z' = 0.
 *
 * Sliding forces and motors that act elsewhere are taken to hold still, which Newton's method can bear. */
#ifndef PFAFF_SOLVE_PENCIL_H
#define PFAFF_SOLVE_PENCIL_H

#include "solve/solver.h"
#include <complex.h>

enum { PFAFF__SHIFTS = 3 };

/* Its unknowns are the velocities, the multipliers and the states. */
typedef struct {
    pfaff__plan plan;
    double (*by[3])[2]; /* lower and upper entries of the parts that go with 1/shift, 1 and shift */
    pfaff__mirrored *factors[PFAFF__SHIFTS];
    double complex *right, *given[2];
} pfaff__pencil;

/* Returns false if the forces couple too widely. It leaves the memory for the numbers untouched. */
bool pfaff__plan_pencil(pfaff__heap *heap, pfaff__pencil *pencil, pfaff__solver *solver);
/* After pfaff__solve_motion at y. Returns false if a derivative is not finite. */
bool pfaff__fill_pencil(const pfaff__pencil *pencil, pfaff__solver *solver, const double *y);
bool pfaff__factor_pencil(const pfaff__pencil *pencil, const pfaff_system *s, size_t which,
                          double complex shift);
/* Solves (shift - dy'/dy) x = b in place; `lag` is 1/shift. */
void pfaff__solve_pencil(const pfaff__pencil *pencil, const pfaff_system *s, size_t which, double complex lag,
                         double complex *x);

#endif

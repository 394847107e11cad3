/* The reference solver: LAPACK on the dense saddle-point matrix
 *
 *     [ M  A^T ] [  q''    ]   [  F    ]
 *     [ A  0   ] [ -lambda ] = [ -bias ]
 *
 * It serves callbacks, dependent rows, and whatever the native engine doubts. Nothing here allocates. */
#ifndef PFAFF_SOLVE_SOLVER_H
#define PFAFF_SOLVE_SOLVER_H

#include "system/equations.h"

typedef struct {
    pfaff__equations *e;

    /* State: decided on the constraints, and held while a step strays from them. */
    size_t rank;
    bool *vanishing; /* rows that are zero but for rounding */

    /* The last factorization. */
    size_t active;    /* rows in the matrix: those that come first in `order` */
    int *order;       /* from 1, as LAPACK counts */
    double *row_norm; /* of each row of A */
    double *scale;    /* of each coordinate, then of each row */

    /* Scratch. */
    double *matrix, *second; /* each pfaff__solver_square() doubles */
    double *vector[8];       /* each pfaff__solver_side() doubles */
    double *lapack, *bounds, *slack, *row_rounding, *condition_rounding;
    int *pivots, *integers, lapack_length;
    uint32_t *indices;
} pfaff__solver;

/* solver.c */
size_t pfaff__solver_side(const pfaff_system *s);
size_t pfaff__solver_square(const pfaff_system *s);
/* Scratch need not be cleared or copied. */
void pfaff__solver_carve(pfaff__solver *solver, pfaff__carver *state, pfaff__carver *scratch);
/* y' = (q', q'', z'), with the gains in the setting. Leaves accelerations and multipliers in the setting. */
pfaff_status pfaff__solve_motion(pfaff__solver *solver, const double *y, double *rate);
/* One Newton step back to the constraints, in the mass metric: the changes of q and of q'. */
pfaff_status pfaff__solve_correction(pfaff__solver *solver, const double *y, double *change);

/* scale.c: every decision that units could sway */
#define PFAFF__DEPENDENT 1e-10  /* the angle below which a row lies in the span of others */
#define PFAFF__WELL_POSED 1e-9  /* a reciprocal condition number that needs no closer look */
#define PFAFF__LEAST_PIVOT 1e-6 /* the share of a pivot that must survive cancellation on the fast path */
#define PFAFF__SATISFIED 4096.0 /* in units of its rounding, the residual of a constraint that holds */
void pfaff__equilibrate(pfaff__solver *solver);
/* Evaluates the rows and the start's conditions with bounds on their rounding. Entries of y that are not `held`
 * (all, for NULL) come from solving, and are only as sharp as their neighbours allow. */
pfaff_status pfaff__evaluate_with_rounding(pfaff__solver *solver, const double *y, const bool *held);
/* After that: the first row whose gap or slip is over `allowance` times its rounding, or m. */
size_t pfaff__first_open_row(const pfaff__solver *solver, double allowance);

/* rank.c */
/* Orders the rows by independence and returns the rank, which is at most `most`. Leaves R in `second`. */
size_t pfaff__order_rows(pfaff__solver *solver, size_t most);
pfaff_status pfaff__decide_rank(pfaff__solver *solver, const double *y);
/* Shares out the load of the active rows so that the sum of squares is least. Spoils the factorization. */
void pfaff__share_load(pfaff__solver *solver, double *multipliers);
/* Fails, naming coordinates, if some motion has neither mass nor constraint. Spoils the factorization. */
pfaff_status pfaff__check_determined(pfaff__solver *solver);

/* assemble.c */
typedef struct {
    const bool *held; /* by entry of y */
    bool is_start;    /* the model's conditions apply, and velocities may move positions */
    double moved[2];  /* results: positions and velocities */
} pfaff__assembly;

pfaff_status pfaff__assemble(pfaff__solver *solver, pfaff__assembly *assembly, double *y);

#endif

/* What the solver does in place of LAPACK for a system that is sparse. Only lib/solve calls these; each has
 * the meaning of its namesake in solver.h. */
#ifndef PFAFF_SOLVE_SPARSE_H
#define PFAFF_SOLVE_SPARSE_H

#include "solve/solver.h"

/* sparse.c */
void pfaff__sparse_carve(pfaff__solver *solver, pfaff__carver *scratch);
pfaff_status pfaff__sparse_factorize(pfaff__solver *solver);
void pfaff__sparse_substitute(pfaff__solver *solver, double *x);
/* Gives a floor to each row that holds and does not vanish, and leaves out the others. */
void pfaff__admit_rows(const pfaff__solver *solver, double floor);
/* Zeroes a matrix, and writes the rows that have a floor into it, in these units. */
void pfaff__load_rows(const pfaff__solver *solver, const double *unit, double *entries);
/* The same with the masses, in the units of the last factorization. */
void pfaff__load_saddle(const pfaff__solver *solver, double *entries);
/* Lists the rows that hold in `order`, those that were kept first, and returns how many those are. */
size_t pfaff__list_kept(const pfaff__solver *solver, const pfaff__ldl *ldl);
double pfaff__log_pivots(const pfaff__solver *solver, const pfaff__ldl *ldl);

static inline const pfaff__plan *pfaff__plan_of(const pfaff__solver *solver)
{
    return &solver->e->system->saddle.plan;
}

static inline double *pfaff__floor_of(const pfaff__solver *solver, size_t row)
{
    return &solver->sparse.floors[pfaff__plan_of(solver)->position[solver->e->system->n + row]];
}

/* sparse_rank.c */
size_t pfaff__sparse_order_rows(pfaff__solver *solver, size_t most);
/* After that: a spare row in terms of the active ones, all of unit length. The result is by row. */
const double *pfaff__sparse_express(pfaff__solver *solver, size_t row);

/* sparse_share.c: for more rows that hold than are active */
double pfaff__sparse_log_determinant(pfaff__solver *solver);
/* The self-stress that is nearest to a value for each row. */
const double *pfaff__nearest_stress(pfaff__solver *solver, const double *values);
void pfaff__sparse_stresses(pfaff__solver *solver, double *columns);
size_t pfaff__sparse_contact_stresses(pfaff__solver *solver, double *columns);

#endif

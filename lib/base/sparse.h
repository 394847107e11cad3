/* Sparse elimination in an order that is fixed beforehand. A plan is made once from the pattern, and after that
 * nothing allocates. */
#ifndef PFAFF_BASE_SPARSE_H
#define PFAFF_BASE_SPARSE_H

#include "base/job.h"
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t row, column;
} pfaff__tie;

/* The entries of a symmetric pattern, in either triangle and as often as they come. An unknown from `leaders`
 * on has no pivot of its own, and so must wait for its neighbours among the leaders. */
typedef struct {
    size_t size, leaders;
    PFAFF__LIST(pfaff__tie) pairs;
} pfaff__sketch;

/* Unknown i has the neighbours from first[i] up to first[i + 1], each once. */
typedef struct {
    size_t size, leaders;
    uint32_t *first, *neighbour;
} pfaff__adjacency;

/* The lower triangle with its fill, by columns in the order of elimination. Each begins with its diagonal. */
typedef struct {
    size_t size, entries;
    double work;        /* multiplications in one elimination */
    uint32_t *position; /* of each unknown in that order */
    uint32_t *first, *row;

    /* A panel is a run of columns that have the same rows below it. For each pair of those rows, `target` has
     * the entry that the panel changes. */
    size_t panels;
    uint32_t *panel, *target;
} pfaff__plan;

/* ordering.c: both of these give up, and return false, at `most_work` multiplications */
bool pfaff__order_by_degree(pfaff__heap *scratch, const pfaff__adjacency *graph, double most_work,
                            uint32_t *position);

/* plan.c */
bool pfaff__make_plan(pfaff__heap *heap, pfaff__plan *plan, const pfaff__sketch *sketch, double most_work);
/* The entry for two unknowns that the sketch has paired, or for the diagonal. */
uint32_t pfaff__entry_of(const pfaff__plan *plan, size_t i, size_t j);

/* ldl.c. Vectors are in the order of elimination. */
typedef struct {
    double *entries; /* the matrix; then L, with the inverse pivots on its diagonal */
    double *pivots;
} pfaff__ldl;

#define PFAFF__LIFTED 0x1p-27

/* A pivot must pass its floor, away from zero. If that is positive, PFAFF__LIFTED replaces one that does not.
 * If it is negative, the unknown is left out, with an inverse pivot of 0. `scratch` is a vector. */
void pfaff__ldl_decompose(const pfaff__plan *plan, const pfaff__ldl *ldl, const double *floors,
                          double *scratch);
void pfaff__ldl_solve(const pfaff__plan *plan, const pfaff__ldl *ldl, double *x);
/* The same for a solution that is mostly zero. Values that are `negligible` are dropped, and lead to no work.
 * Returns false if all were. `is_live` is scratch, by column. */
bool pfaff__ldl_solve_locally(const pfaff__plan *plan, const pfaff__ldl *ldl, double *x, double negligible,
                              bool *is_live);

static inline bool pfaff__is_kept(const pfaff__plan *plan, const pfaff__ldl *ldl, size_t unknown)
{
    return ldl->entries[plan->first[plan->position[unknown]]] != 0;
}

/* lu.c */
/* An entry of the plan and its mirror image. The diagonal is among the lower ones. */
typedef struct {
    double _Complex lower, upper;
} pfaff__mirrored;

/* In place. Returns false if the factors are not finite. */
bool pfaff__lu_decompose(const pfaff__plan *plan, pfaff__mirrored *entries);
void pfaff__lu_solve(const pfaff__plan *plan, const pfaff__mirrored *entries, double _Complex *x);

#endif

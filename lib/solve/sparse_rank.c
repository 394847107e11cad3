/* Dependent rows of a sparse system, by elimination with unit masses and rows of unit length. A row's pivot is
 * then the square of its angle with the span of those before it.
 *
 * The order is fixed, so a poor row cannot be put off. It is left out instead. A random motion that the others
 * allow then shows which of those left out still matter, and they come back under a lower floor. */
#include "solve/sparse.h"
#include <float.h>
#include <string.h>

#define CHOOSY_FLOOR 0.1 /* where rows are known to be spare */
#define FIRST_FLOOR 1e-3
#define LAST_FLOOR 2e-14

static void choose_units(pfaff__solver *solver, bool by_mass)
{
    const pfaff_system *s = solver->e->system;
    const uint32_t *first = s->jacobian.first.at, *column = s->jacobian.column.at;
    double *unit = solver->sparse.gram_unit;
    for (size_t i = 0; i < s->n; i++)
        unit[i] = by_mass ? solver->scale[i] : 1;
    for (size_t k = 0; k < s->m; k++) {
        double square = 0, guess = solver->scale[s->n + k];
        for (size_t at = first[k]; at < first[k + 1]; at++) {
            double entry = guess * solver->e->jacobian[at] * unit[column[at]];
            square += entry * entry;
        }
        unit[s->n + k] = square > 0 ? guess / sqrt(square) : 0;
    }
}

static size_t decompose(pfaff__solver *solver)
{
    const pfaff__plan *plan = pfaff__plan_of(solver);
    pfaff__sparse *p = &solver->sparse;
    p->has_guide = false;
    pfaff__load_rows(solver, p->gram_unit, p->gram.entries);
    for (size_t i = 0; i < solver->e->system->n; i++)
        p->gram.entries[plan->first[plan->position[i]]] = 1;
    pfaff__ldl_decompose(plan, &p->gram, p->floors, p->packed);
    return pfaff__list_kept(solver, &p->gram);
}

/* Takes from the motion in `packed` what the kept rows forbid, and returns how much of each row that is.
 * Where the first pass leaves nothing but what is negligible, there is no other. */
static const double *project(const pfaff__solver *solver, int passes, double negligible)
{
    const pfaff_system *s = solver->e->system;
    const pfaff__plan *plan = &s->saddle.plan;
    const pfaff__sparse *p = &solver->sparse;
    double *parts = memset(p->vector[0], 0, s->m * sizeof *parts);
    for (int pass = 0; pass < passes &&
                       pfaff__ldl_solve_locally(plan, &p->gram, p->packed, pass ? 0 : negligible, p->is_live);
         pass++) {
        for (size_t k = 0; k < s->m; k++) {
            parts[k] += p->packed[plan->position[s->n + k]];
            p->packed[plan->position[s->n + k]] = 0;
        }
    }
    return parts;
}

/* Returns how many spare rows are independent after all, and tells whether any of those has hope. */
static size_t lower_floors(const pfaff__solver *solver, size_t kept, bool *has_hope)
{
    const pfaff_system *s = solver->e->system;
    const pfaff__sparse *p = &solver->sparse;
    const uint32_t *position = s->saddle.plan.position, *column = s->jacobian.column.at;
    uint64_t seed = 1;
    memset(p->packed, 0, s->saddle.plan.size * sizeof *p->packed);
    for (size_t i = 0; i < s->n; i++) {
        double way = pfaff__scatter(&seed);
        p->packed[position[i]] = way + copysign(0.5, way);
    }
    project(solver, 3, 0);
    size_t missed = 0;
    *has_hope = false;
    for (size_t j = kept; j < solver->regime.holding; j++) {
        size_t k = (size_t)solver->order[j] - 1;
        double *floor = pfaff__floor_of(solver, k), slip = 0;
        for (size_t at = s->jacobian.first.at[k]; at < s->jacobian.first.at[k + 1]; at++)
            slip += solver->e->jacobian[at] * p->gram_unit[column[at]] * p->packed[position[column[at]]];
        if (*floor == -INFINITY || !(fabs(slip) * p->gram_unit[s->n + k] > PFAFF__COINCIDENT))
            continue;
        missed++;
        *has_hope |= *floor < -LAST_FLOOR;
        *floor = pfaff__smaller(*floor / (*floor < -2 * FIRST_FLOOR ? 5 : 100), -LAST_FLOOR);
    }
    return missed;
}

/* Of rows that say the same, a long one is preferred: a short one may be passing through zero. So one that is
 * much shorter than a neighbour must first show that it is needed. */
static void doubt_short_rows(const pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    const uint32_t *first = s->jacobian.first.at, *column = s->jacobian.column.at;
    const double *unit = solver->sparse.gram_unit + s->n;
    double *longest = memset(solver->sparse.vector[0], 0, s->n * sizeof *longest);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t k = 0; k < s->m; k++) {
            double *floor = pfaff__floor_of(solver, k);
            for (size_t at = first[k]; at < first[k + 1] && *floor != -INFINITY && unit[k] > 0; at++) {
                longest[column[at]] = pfaff__larger(1 / unit[k], longest[column[at]]);
                *floor = longest[column[at]] * unit[k] > 2 ? -2 : *floor;
            }
        }
    }
}

/* `missed` is positive if some rows are independent, but by too little to be told from rounding. */
static size_t sift(pfaff__solver *solver, size_t most, bool by_mass, size_t *missed)
{
    choose_units(solver, by_mass);
    bool is_choosy = most < solver->regime.holding;
    pfaff__admit_rows(solver, is_choosy ? CHOOSY_FLOOR : FIRST_FLOOR);
    if (is_choosy)
        doubt_short_rows(solver);
    for (bool has_hope = true;;) {
        size_t kept = decompose(solver);
        *missed = kept < most && kept < solver->regime.holding ? lower_floors(solver, kept, &has_hope) : 0;
        if (*missed == 0 || !has_hope)
            return kept;
    }
}

static double pivot_at(const pfaff__solver *solver, size_t j)
{
    size_t unknown = solver->e->system->n + (size_t)solver->order[j] - 1;
    return -solver->sparse.gram.pivots[pfaff__plan_of(solver)->position[unknown]];
}

static size_t weakest_of(const pfaff__solver *solver, size_t kept)
{
    size_t weakest = 0;
    for (size_t j = 1; j < kept; j++)
        weakest = pivot_at(solver, j) < pivot_at(solver, weakest) ? j : weakest;
    return weakest;
}

static size_t keep_strongest(pfaff__solver *solver, size_t kept, size_t most)
{
    pfaff__admit_rows(solver, INFINITY);
    for (; kept > most; kept--)
        solver->order[weakest_of(solver, kept)] = solver->order[kept - 1];
    for (size_t j = 0; j < kept; j++)
        *pfaff__floor_of(solver, (size_t)solver->order[j] - 1) = -DBL_MIN;
    return decompose(solver);
}

/* Angles in the mass metric owe nothing to units. Very light parts close them up, and then the coordinates as
 * written may do better. */
size_t pfaff__sparse_order_rows(pfaff__solver *solver, size_t most)
{
    size_t missed, kept = sift(solver, most, true, &missed);
    if (missed) {
        size_t as_written = sift(solver, most, false, &missed);
        kept = as_written > kept ? as_written : sift(solver, most, true, &missed);
    }
    kept = kept > most ? keep_strongest(solver, kept, most) : kept;
    solver->sparse.least_angle = kept < most ? 0 : kept ? sqrt(pivot_at(solver, weakest_of(solver, kept))) : 1;
    return kept;
}

const double *pfaff__sparse_express(pfaff__solver *solver, size_t row)
{
    const pfaff_system *s = solver->e->system;
    const pfaff__sparse *p = &solver->sparse;
    const uint32_t *first = s->jacobian.first.at, *column = s->jacobian.column.at;
    memset(p->packed, 0, s->saddle.plan.size * sizeof *p->packed);
    for (size_t at = first[row]; at < first[row + 1] && !solver->regime.vanishing[row]; at++)
        p->packed[s->saddle.plan.position[column[at]]] =
            p->gram_unit[s->n + row] * solver->e->jacobian[at] * p->gram_unit[column[at]];
    return project(solver, 2, 1e-13);
}

/* The saddle-point matrix of a sparse system, eliminated in the order of its plan (see system/saddle.c).
 *
 * The matrix is scaled, so the pivots show what has cancelled. While they are sound, one pass solves it. Where
 * they are not, the rank is looked into, and the factors only guide a refinement that must be seen to converge.
 */
#include "solve/sparse.h"
#include <float.h>
#include <string.h>

#define DOUBTFUL 1e-8    /* a pivot; one that was lifted is too */
#define MASSLESS 1e-13   /* the pivot of a coordinate that is only rounding */
#define SPARE_PIVOT 1e-3 /* where rows are to spare, one with less is not worth keeping */

void pfaff__sparse_carve(pfaff__solver *solver, pfaff__carver *scratch)
{
    const pfaff__plan *plan = pfaff__plan_of(solver);
    pfaff__sparse *p = &solver->sparse;
    p->has_pencil = false;
    p->saddle.entries = pfaff__carve_doubles(scratch, plan->entries);
    size_t bent = solver->e->system->bent.plan.entries;
    p->gram.entries = pfaff__carve_doubles(scratch, bent > plan->entries ? bent : plan->entries);
    p->is_live = pfaff__carve(scratch, plan->size, sizeof *p->is_live);
    pfaff__backward_carve(&p->backward, solver->e->system, scratch);
    double **vectors[] = {&p->saddle.pivots, &p->gram.pivots, &p->floors, &p->packed, &p->heavy, &p->gram_unit};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = pfaff__carve_doubles(scratch, plan->size);
    for (size_t i = 0; i < sizeof p->vector / sizeof *p->vector; i++)
        p->vector[i] = pfaff__carve_doubles(scratch, plan->size);
}

void pfaff__admit_rows(const pfaff__solver *solver, double floor)
{
    const pfaff_system *s = solver->e->system;
    const uint32_t *position = s->saddle.plan.position;
    const pfaff__regime *regime = &solver->regime;
    for (size_t i = 0; i < s->n; i++)
        solver->sparse.floors[position[i]] = MASSLESS;
    for (size_t k = 0; k < s->m + s->conditions.count; k++) {
        bool counts = k < s->m && regime->mode[k] == PFAFF_MODE_HOLDING && !regime->vanishing[k];
        solver->sparse.floors[position[s->n + k]] = counts ? -floor : -INFINITY;
    }
}

void pfaff__load_rows(const pfaff__solver *solver, const double *unit, double *entries)
{
    const pfaff_system *s = solver->e->system;
    const uint32_t *first = s->jacobian.first.at, *column = s->jacobian.column.at;
    memset(entries, 0, s->saddle.plan.entries * sizeof *entries);
    for (size_t k = 0; k < s->m; k++) {
        if (*pfaff__floor_of(solver, k) == -INFINITY)
            continue;
        for (size_t at = first[k]; at < first[k + 1]; at++)
            entries[s->saddle.jacobian[at]] = unit[s->n + k] * solver->e->jacobian[at] * unit[column[at]];
    }
}

void pfaff__load_saddle(const pfaff__solver *solver, double *entries)
{
    const pfaff_system *s = solver->e->system;
    const double *unit = solver->sparse.unit;
    pfaff__load_rows(solver, unit, entries);
    for (size_t i = 0; i < s->n; i++) {
        for (size_t at = s->mass.first.at[i]; at < s->mass.first.at[i + 1]; at++)
            entries[s->saddle.mass[at]] = unit[i] * solver->e->mass[at] * unit[s->mass.column.at[at]];
    }
    const uint32_t *loan = s->saddle.loans, *first = s->jacobian.first.at, *entry = s->saddle.jacobian;
    for (size_t i = 0; i < s->saddle.lenders.count; i++) {
        for (size_t k = s->saddle.lenders.at[i], a = first[k]; a < first[k + 1]; a++) {
            for (size_t b = first[k]; b <= a; b++)
                entries[*loan++] += entries[entry[a]] * entries[entry[b]];
        }
    }
}

size_t pfaff__list_kept(const pfaff__solver *solver, const pfaff__ldl *ldl)
{
    const pfaff_system *s = solver->e->system;
    size_t kept = 0, spare = solver->regime.holding;
    for (size_t k = 0; k < s->m; k++) {
        if (solver->regime.mode[k] == PFAFF_MODE_HOLDING)
            solver->order[pfaff__is_kept(&s->saddle.plan, ldl, s->n + k) ? kept++ : --spare] = (int)k + 1;
    }
    return kept;
}

/* A force on one of those is nearly all passed on, and what is left has lost digits that no pivot shows. */
static bool has_light_parts(const pfaff__solver *solver)
{
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < solver->e->system->n; i++) {
        least = pfaff__smaller(solver->scale[i], least);
        most = pfaff__larger(solver->scale[i], most);
    }
    return most > 256 * least;
}

/* Returns the least pivot, or 0 if the rows that were kept are not as many as wanted. Along a chain rounding
 * grows with the length anyway, so only a loss beyond that is worth refining. */
static double decompose(pfaff__solver *solver, const double *unit, size_t wanted)
{
    const pfaff__plan *plan = pfaff__plan_of(solver);
    pfaff__sparse *p = &solver->sparse;
    p->unit = unit;
    p->has_guide = false;
    pfaff__load_saddle(solver, p->saddle.entries);
    pfaff__ldl_decompose(plan, &p->saddle, p->floors, p->packed);
    solver->active = pfaff__list_kept(solver, &p->saddle);
    double inverse = 0;
    for (size_t j = 0; j < plan->size; j++)
        inverse = pfaff__larger(fabs(p->saddle.entries[plan->first[j]]), inverse);
    p->refines = inverse > 100 * (double)plan->size || inverse > 1 / DOUBTFUL ||
                 solver->active < solver->regime.holding || has_light_parts(solver);
    return solver->active == wanted && pfaff__finite(p->saddle.pivots, plan->size) ? 1 / inverse : 0;
}

/* x += the solution for b, which is left scaled in `packed`. */
static void add_solution(const pfaff__solver *solver, const double *b, double *x)
{
    const pfaff_system *s = solver->e->system;
    const pfaff__plan *plan = &s->saddle.plan;
    const pfaff__sparse *p = &solver->sparse;
    const uint32_t *position = plan->position, *first = s->jacobian.first.at, *column = s->jacobian.column.at;
    for (size_t i = 0; i < s->n; i++)
        p->packed[position[i]] = p->unit[i] * b[i];
    for (size_t i = s->n; i < plan->size; i++)
        p->packed[position[i]] = pfaff__is_kept(plan, &p->saddle, i) ? p->unit[i] * b[i] : 0;
    for (size_t i = 0; i < s->saddle.lenders.count; i++) {
        size_t k = s->saddle.lenders.at[i];
        double loan = p->packed[position[s->n + k]] * p->unit[s->n + k];
        for (size_t at = first[k]; at < first[k + 1] && loan != 0; at++)
            p->packed[position[column[at]]] += loan * solver->e->jacobian[at] * p->unit[column[at]];
    }
    pfaff__ldl_solve(plan, &p->saddle, p->packed);
    for (size_t i = 0; i < s->n + s->m; i++)
        x[i] = (b == x ? 0 : x[i]) + p->unit[i] * p->packed[position[i]];
}

/* Returns the last correction as a share of the first solution. */
static double refine(pfaff__solver *solver, double *x, int most, double enough)
{
    const pfaff_system *s = solver->e->system;
    size_t bytes = (s->n + s->m) * sizeof *x, size = s->saddle.plan.size;
    const double *wanted = memcpy(solver->vector[1], x, bytes);
    add_solution(solver, x, x);
    double first = pfaff__largest(solver->sparse.packed, size), last = first;
    for (int pass = 0; pass < most && last > enough * first; pass++) {
        double *b = memcpy(solver->vector[2], wanted, bytes);
        pfaff__subtract_product(&s->mass, solver->e->mass, 0, x, b);
        pfaff__subtract_product(&s->jacobian, solver->e->jacobian, s->n, x, b);
        add_solution(solver, b, x);
        last = pfaff__largest(solver->sparse.packed, size);
    }
    return last / first;
}

/* A spare row has lent its mass too, and the first refinement is spent on taking that back. */
void pfaff__sparse_substitute(pfaff__solver *solver, double *x)
{
    if (solver->sparse.refines)
        refine(solver, x, 10, 1e-10);
    else
        add_solution(solver, x, x);
}

/* Units in which every row that lends is as heavy as the heaviest mass. They suit light parts that the rows
 * hold fast. */
static const double *weigh_down(const pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    const uint32_t *first = s->jacobian.first.at, *column = s->jacobian.column.at;
    double *unit = memcpy(solver->sparse.heavy, solver->scale, (s->n + s->m) * sizeof *unit), least = INFINITY;
    for (size_t i = 0; i < s->n; i++)
        least = pfaff__smaller(unit[i], least);
    for (size_t i = 0; i < s->saddle.lenders.count; i++) {
        size_t k = s->saddle.lenders.at[i];
        for (size_t at = first[k]; at < first[k + 1] && solver->regime.mode[k] == PFAFF_MODE_HOLDING; at++)
            unit[column[at]] = least;
    }
    for (size_t k = 0; k < s->m; k++) {
        double largest = 0;
        for (size_t at = first[k]; at < first[k + 1]; at++)
            largest = pfaff__larger(fabs(solver->e->jacobian[at]) * unit[column[at]], largest);
        unit[s->n + k] = largest > 1e-150 ? 1 / largest : 1;
    }
    return unit;
}

/* A motion that nothing determines is what refinement adds again and again. */
static pfaff_status check_converges(pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    const pfaff__sparse *p = &solver->sparse;
    const uint32_t *position = s->saddle.plan.position;
    uint64_t seed = 1;
    for (size_t i = 0; i < s->n + s->m; i++)
        p->vector[0][i] = pfaff__scatter(&seed) / p->unit[i];
    if (refine(solver, p->vector[0], 8, 1e-10) < 1e-6)
        return PFAFF_OK;
    double largest = pfaff__largest(p->packed, s->saddle.plan.size);
    bool has_loose = false;
    for (size_t i = 0; i < s->n; i++) {
        solver->integers[i] = fabs(p->packed[position[i]]) > 1e-6 * largest;
        has_loose |= solver->integers[i] && p->saddle.pivots[position[i]] == PFAFF__LIFTED;
    }
    return has_loose ? pfaff__name_loose(solver, solver->integers) : pfaff__fail_singular(solver);
}

pfaff_status pfaff__sparse_factorize(pfaff__solver *solver)
{
    size_t rank = solver->regime.rank;
    pfaff__admit_rows(solver, rank < solver->regime.holding ? SPARE_PIVOT : DOUBTFUL);
    if (decompose(solver, solver->scale, rank) > DOUBTFUL)
        return PFAFF_OK;

    /* Rows that have come to depend on others, a missing mass, or only masses that are far apart? */
    rank = pfaff__sparse_order_rows(solver, rank);
    pfaff__admit_rows(solver, DBL_MIN);
    for (size_t j = rank; j < solver->regime.holding; j++)
        *pfaff__floor_of(solver, (size_t)solver->order[j] - 1) = -INFINITY;
    double least = decompose(solver, solver->scale, rank);
    if (!(least > DOUBTFUL) && solver->e->system->saddle.lenders.count) {
        double weighed = decompose(solver, weigh_down(solver), rank);
        least = weighed > least ? weighed : decompose(solver, solver->scale, rank);
    }
    return least > DOUBTFUL ? PFAFF_OK : least > 0 ? check_converges(solver) : pfaff__fail_singular(solver);
}

double pfaff__log_pivots(const pfaff__solver *solver, const pfaff__ldl *ldl)
{
    const pfaff_system *s = solver->e->system;
    const pfaff__plan *plan = &s->saddle.plan;
    double product = 1, sum = 0;
    for (size_t i = 0; i < s->n + s->m; i++) {
        double inverse = ldl->entries[plan->first[plan->position[i]]], unit = solver->sparse.unit[i];
        product *= inverse != 0 ? fabs(inverse) * unit * unit : 1;
        if (!(product > 1e-50 && product < 1e50)) {
            sum += log(product);
            product = 1;
        }
    }
    return -sum - log(product);
}

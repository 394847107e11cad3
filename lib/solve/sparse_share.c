/* The sharing of a load among the dependent rows of a sparse system.
 *
 * Each spare row has a self-stress, a column of S. These are dense, so they are never written out: a product
 * with S or its transpose is one back-substitution, and conjugate gradients solve with S^T S. The guide is the
 * same mechanism with rows that yield a little, since that shares its load nearly by least squares. */
#include "base/dense.h"
#include "solve/sparse.h"
#include <float.h>
#include <string.h>

#define LEAST_YIELD 1e-10
#define MOST_YIELD 1e-6

enum { MOST_UNGUIDED = 3, MOST_ITERATIONS = 200 };

static size_t spare_count(const pfaff__solver *solver)
{
    return solver->regime.holding - solver->active;
}

static size_t spare_row(const pfaff__solver *solver, size_t i)
{
    return (size_t)solver->order[solver->active + i] - 1;
}

/* In the units of the factors. It is the same for all rows as written, unless their lengths are far apart. */
static double yield_of(const pfaff__solver *solver, size_t row)
{
    double unit = solver->sparse.unit[solver->e->system->n + row];
    return pfaff__smaller(solver->sparse.yield * unit * unit, MOST_YIELD);
}

static void prepare_guide(pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    const pfaff__plan *plan = &s->saddle.plan;
    pfaff__sparse *p = &solver->sparse;
    if (p->has_guide)
        return;
    double least = INFINITY;
    for (size_t j = 0; j < solver->active; j++)
        least = pfaff__smaller(p->unit[s->n + (size_t)solver->order[j] - 1], least);
    p->yield = solver->active ? LEAST_YIELD / least / least : 1;
    pfaff__admit_rows(solver, DBL_MIN);
    pfaff__load_saddle(solver, p->gram.entries);
    for (size_t j = 0; j < solver->regime.holding; j++) {
        size_t k = (size_t)solver->order[j] - 1;
        p->gram.entries[plan->first[plan->position[s->n + k]]] =
            -pfaff__larger(yield_of(solver, k), LEAST_YIELD);
    }
    pfaff__ldl_decompose(plan, &p->gram, p->floors, p->packed);
    p->has_guide = true;
}

/* Each self-stress puts the yield into the guide's determinant once. */
double pfaff__sparse_log_determinant(pfaff__solver *solver)
{
    prepare_guide(solver);
    double stresses = 0;
    for (size_t i = 0; i < spare_count(solver); i++)
        stresses += !solver->regime.vanishing[spare_row(solver, i)];
    return pfaff__log_pivots(solver, &solver->sparse.gram) - stresses * log(solver->sparse.yield);
}

/* S z, by row. It lasts until the next product. */
static double *stress_of(pfaff__solver *solver, const double *z)
{
    const pfaff_system *s = solver->e->system;
    double *x = memset(solver->sparse.vector[0], 0, (s->n + s->m) * sizeof *x), largest = 0;
    const double *unit = solver->sparse.unit + s->n;
    for (size_t i = 0; i < spare_count(solver); i++) {
        size_t k = spare_row(solver, i);
        if (solver->regime.vanishing[k])
            continue;
        largest = pfaff__larger(fabs(z[i]) / unit[k], largest);
        for (size_t at = s->jacobian.first.at[k]; at < s->jacobian.first.at[k + 1]; at++)
            x[s->jacobian.column.at[at]] -= z[i] * solver->e->jacobian[at];
    }
    pfaff__sparse_substitute(solver, x);
    double *stress = x + s->n;
    for (size_t k = 0; k < s->m; k++) /* rounding here would grow with the ratio of the rows */
        stress[k] = fabs(stress[k]) > 1e-15 * largest * unit[k] ? stress[k] : 0;
    for (size_t i = 0; i < spare_count(solver); i++)
        stress[spare_row(solver, i)] = z[i];
    return stress;
}

/* misfits += factor * S^T values: what the spare rows miss of their values, in a motion that gives the active
 * ones theirs. */
static void add_misfits(pfaff__solver *solver, double factor, const double *values, double *misfits)
{
    const pfaff_system *s = solver->e->system;
    double *x = memset(solver->sparse.vector[1], 0, s->n * sizeof *x);
    memcpy(x + s->n, values, s->m * sizeof *x);
    pfaff__sparse_substitute(solver, x);
    for (size_t i = 0; i < spare_count(solver); i++) {
        size_t k = spare_row(solver, i);
        double met =
            solver->regime.vanishing[k] ? 0 : pfaff__row_times(&s->jacobian, solver->e->jacobian, k, x);
        misfits[i] += factor * (values[k] - met);
    }
}

/* About the inverse of S^T S, times the misfits. */
static void guide(pfaff__solver *solver, const double *misfits, double *z)
{
    const pfaff__plan *plan = pfaff__plan_of(solver);
    const pfaff__sparse *p = &solver->sparse;
    const uint32_t *position = plan->position + solver->e->system->n;
    memcpy(z, misfits, spare_count(solver) * sizeof *z);
    if (spare_count(solver) <= MOST_UNGUIDED)
        return;
    prepare_guide(solver);
    memset(p->packed, 0, plan->size * sizeof *p->packed);
    for (size_t i = 0; i < spare_count(solver); i++)
        p->packed[position[spare_row(solver, i)]] = sqrt(yield_of(solver, spare_row(solver, i))) * misfits[i];
    pfaff__ldl_solve(plan, &p->gram, p->packed);
    for (size_t i = 0; i < spare_count(solver); i++) {
        size_t k = spare_row(solver, i);
        if (pfaff__is_kept(plan, &p->gram, solver->e->system->n + k))
            z[i] = -sqrt(yield_of(solver, k)) * p->packed[position[k]];
    }
}

const double *pfaff__nearest_stress(pfaff__solver *solver, const double *values)
{
    size_t m = solver->e->system->m;
    int spares = (int)spare_count(solver);
    double *const *v = solver->sparse.vector;
    double *nearest = memset(v[2], 0, m * sizeof *nearest), *z = v[3], size = 0, before = INFINITY;
    double *misfits = memset(v[4], 0, m * sizeof *misfits), *way = memset(v[5], 0, m * sizeof *way);
    for (size_t j = 0; j < solver->regime.holding; j++)
        size += values[solver->order[j] - 1] * values[solver->order[j] - 1];
    add_misfits(solver, 1, values, misfits);
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        guide(solver, misfits, z);
        double left = pfaff__inner(misfits, z, spares); /* about the square of the error */
        if (!(left > 1e-28 * size))
            break;
        for (int i = 0; i < spares; i++)
            way[i] = z[i] + left / before * way[i];
        before = left;
        const double *stress = stress_of(solver, way);
        double share = left / pfaff__inner(stress, stress, m);
        for (size_t k = 0; k < m; k++)
            nearest[k] += share * stress[k];
        add_misfits(solver, -share, stress, misfits);
    }
    return nearest;
}

/* Makes a stress the next of some orthonormal columns, by Gram and Schmidt's method done twice, unless less
 * than `least` of it is new. Returns how many there are then. */
static size_t add_column(const pfaff__solver *solver, const double *stress, double least, double *columns,
                         size_t count)
{
    int holding = (int)solver->regime.holding;
    double *column = columns + count * solver->regime.holding;
    for (int j = 0; j < holding; j++)
        column[j] = stress[solver->order[j] - 1];
    for (size_t i = 0; i < 2 * count; i++) {
        const double *other = columns + i % count * solver->regime.holding;
        pfaff__add_times(column, -pfaff__inner(other, column, holding), other, holding);
    }
    double length = pfaff__norm(column, holding, 1);
    if (!(length > least))
        return count;
    pfaff__multiply_all(column, 1 / length, holding);
    return count + 1;
}

void pfaff__sparse_stresses(pfaff__solver *solver, double *columns)
{
    double *z = memset(solver->sparse.vector[3], 0, spare_count(solver) * sizeof *z);
    for (size_t i = 0; i < spare_count(solver); i++) {
        z[i] = 1;
        add_column(solver, stress_of(solver, z), 0, columns, i);
        z[i] = 0;
    }
}

size_t pfaff__sparse_contact_stresses(pfaff__solver *solver, double *columns)
{
    const pfaff_system *s = solver->e->system;
    double *unit = memset(solver->vector[0], 0, s->m * sizeof *unit);
    int *bears = memset(solver->integers, 0, s->m * sizeof *bears); /* on some limit */
    for (size_t at = 0; at < s->limit_gradient.column.count; at++) {
        if (s->limit_gradient.column.at[at] >= s->n)
            bears[s->limit_gradient.column.at[at] - s->n] = true;
    }
    size_t count = 0;
    for (size_t k = 0; k < s->m && count < spare_count(solver) && count < pfaff__stress_room(s); k++) {
        if (solver->regime.mode[k] != PFAFF_MODE_HOLDING ||
            (!bears[k] && pfaff__is_two_sided(s->rows.at[k].constraint)))
            continue;
        unit[k] = 1;
        count = add_column(solver, pfaff__nearest_stress(solver, unit), 1e-7, columns, count);
        unit[k] = 0;
    }
    return count;
}

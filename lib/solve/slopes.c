/* The Jacobian of an assembly's equations, and least squares with it. It lies in the solver's matrix: by
 * columns, or for a sparse system as the entries of each equation in turn. */
#include "base/dense.h"
#include "solve/assemble.h"
#include "solve/sparse.h"
#include <float.h>
#include <lapacke.h>
#include <string.h>

/* Just enough to outweigh the rounding of a sparse elimination, so that dependent equations need no choice. */
#define DAMPING 1e-13

/* The gradient of one equation, as entries from `begin` up to `end` of a pattern. */
typedef struct {
    size_t begin, end;
    const uint32_t *coordinate, *column; /* of each entry, and of each coordinate */
    const double *values, *rounding;
    size_t unknown; /* its own in the plan */
} gradient;

static gradient gradient_of(const problem *p, size_t i)
{
    const pfaff_system *s = p->system;
    size_t k = p->equation[i];
    bool is_row = k < 2 * s->m;
    size_t row = k < s->m ? k : is_row ? k - s->m : k - 2 * s->m, skip = is_row ? 0 : s->conditions.count;
    const pfaff__pattern *pattern = is_row ? &s->jacobian : &s->condition_gradient;
    return (gradient){.begin = pattern->first.at[row],
                      .end = pattern->first.at[row + 1],
                      .coordinate = pattern->column.at,
                      .column = p->column + (level_of(p, k) == VELOCITIES ? s->n : 0),
                      .values = p->solver->e->results[is_row ? PROGRAM_ROWS : PROGRAM_CONDITIONS] + skip,
                      .rounding = (is_row ? p->solver->row_rounding : p->solver->condition_rounding) + skip,
                      .unknown = s->n + (is_row ? 0 : s->m) + row};
}

static bool counts(const gradient *g, size_t at)
{
    return g->column[g->coordinate[at]] != PFAFF__NONE && !(fabs(g->values[at]) < 4 * g->rounding[at]);
}

static bool is_sparse(const problem *p)
{
    return p->system->is_sparse && p->levels != (POSITIONS | VELOCITIES);
}

bool pfaff__can_join_levels(const pfaff_system *s)
{
    return (2 * s->room + s->conditions.count) * 2 * s->n <= pfaff__solver_square(s);
}

/* Rarely needed, so not worth a program: how the velocity equations change with the positions. */
static void add_cross_terms(problem *p)
{
    for (size_t j = 0; j < p->unknowns && p->unknown[j] < p->system->n; j++) {
        double *q = &p->y[p->unknown[j]], kept = *q, reach = pfaff__largest(p->y, p->system->n), rounding;
        double shift = 1e-6 * (reach > 0 && reach < 1 ? reach : 1);
        for (int side = -1; side <= 1; side += 2) {
            *q = kept + side * shift;
            evaluate(p);
            for (size_t i = 0; i < p->equations; i++) {
                if (level_of(p, p->equation[i]) == VELOCITIES)
                    p->solver->matrix[i + j * p->equations] +=
                        side * residual_of(p, i, &rounding) / (2 * shift);
            }
        }
        *q = kept;
    }
}

static void normalize(problem *p, size_t i, double *row, size_t count, size_t stride)
{
    double length = pfaff__norm(row, count, stride);
    p->weight[i] = length > 1e-290 ? 1 / length : 0;
    for (size_t j = 0; j < count; j++)
        row[j * stride] *= p->weight[i];
}

static bool take_sparse_slopes(problem *p)
{
    double *slope = p->solver->matrix;
    for (size_t i = 0; i < p->equations; i++) {
        gradient g = gradient_of(p, i);
        for (size_t at = g.begin; at < g.end; at++)
            slope[at - g.begin] = counts(&g, at) ? g.values[at] : 0;
        if (!pfaff__finite(slope, g.end - g.begin))
            return false;
        normalize(p, i, slope, g.end - g.begin, 1);
        slope += g.end - g.begin;
    }
    return true;
}

bool pfaff__take_slopes(problem *p)
{
    if (is_sparse(p))
        return evaluate(p) && take_sparse_slopes(p);
    size_t size = p->equations * p->unknowns;
    double *jacobian = memset(p->solver->matrix, 0, size * sizeof *jacobian);
    if (p->levels == (POSITIONS | VELOCITIES))
        add_cross_terms(p);
    if (!evaluate(p))
        return false;
    for (size_t i = 0; i < p->equations; i++) {
        gradient g = gradient_of(p, i);
        for (size_t at = g.begin; at < g.end; at++) {
            if (counts(&g, at))
                jacobian[i + g.column[g.coordinate[at]] * p->equations] = g.values[at];
        }
    }
    if (!pfaff__finite(jacobian, size))
        return false;
    for (size_t i = 0; i < p->equations; i++)
        normalize(p, i, jacobian + i, p->unknowns, p->equations);
    return true;
}

void pfaff__apply_slopes(const problem *p, const double *change, double *result)
{
    const double *slope = p->solver->matrix;
    if (!is_sparse(p)) {
        memset(result, 0, p->equations * sizeof *result);
        for (size_t j = 0; j < p->unknowns; j++)
            pfaff__add_times(result, change[j], slope + j * p->equations, p->equations);
        return;
    }
    for (size_t i = 0; i < p->equations; i++) {
        gradient g = gradient_of(p, i);
        result[i] = 0;
        for (size_t at = g.begin; at < g.end; at++, slope++)
            result[i] += *slope == 0 ? 0 : *slope * change[g.column[g.coordinate[at]]];
    }
}

enum { WANTED, MET, STEP, PULLS, PUSH }; /* among the sparse solver's vectors */

/* Returns false, with no factors, if the bent metric is hardly another. */
static bool decompose(problem *p, const pfaff__saddle *saddle)
{
    const pfaff_system *s = p->system;
    const pfaff__plan *plan = &saddle->plan;
    pfaff__sparse *sparse = &p->solver->sparse;
    const double *slope = p->solver->matrix;
    double *entries = memset(sparse->gram.entries, 0, plan->entries * sizeof *entries);
    double bend = saddle == &s->bent ? pfaff__bend(p, sparse->vector[PULLS], entries) : 0;
    sparse->has_guide = false;
    if (saddle == &s->bent && bend < 0.1)
        return false;
    for (size_t i = 0; i < plan->size; i++) {
        sparse->floors[plan->position[i]] = i < s->n ? DBL_MIN : -DBL_MIN;
        entries[plan->first[plan->position[i]]] += i < s->n;
    }
    for (size_t i = 0; i < p->equations; i++) {
        gradient g = gradient_of(p, i);
        const uint32_t *entry = g.unknown < s->n + s->m ? saddle->jacobian : saddle->conditions;
        entries[plan->first[plan->position[g.unknown]]] = p->weight[i] > 0 ? -DAMPING : 0;
        for (size_t at = g.begin; at < g.end; at++)
            entries[entry[at]] = *slope++;
    }
    pfaff__ldl_decompose(plan, &sparse->gram, sparse->floors, sparse->packed);
    return true;
}

/* Damped least squares for what is WANTED, repeated on what is left, which takes the damping out again. A
 * `push` acts on the unknowns. */
static void solve(problem *p, const pfaff__plan *plan, const double *push, double *x)
{
    const pfaff__sparse *sparse = &p->solver->sparse;
    double *const *v = sparse->vector, before = INFINITY;
    const uint32_t *position = plan->position;
    size_t first = p->levels == VELOCITIES ? p->system->n : 0;
    memset(x, 0, p->unknowns * sizeof *x);
    memset(v[PULLS], 0, p->equations * sizeof *x);
    for (int pass = 0; pass < 12; pass++) {
        pfaff__apply_slopes(p, x, v[MET]);
        memset(sparse->packed, 0, plan->size * sizeof *x);
        for (size_t i = 0; i < p->equations; i++)
            sparse->packed[position[gradient_of(p, i).unknown]] = v[WANTED][i] - v[MET][i];
        for (size_t j = 0; j < p->unknowns && push && pass == 0; j++)
            sparse->packed[position[p->unknown[j] - first]] = push[j];
        pfaff__ldl_solve(plan, &sparse->gram, sparse->packed);
        for (size_t j = 0; j < p->unknowns; j++)
            v[STEP][j] = sparse->packed[position[p->unknown[j] - first]];
        double size = pfaff__largest(v[STEP], p->unknowns);
        if (!(size < before / 2))
            break;
        pfaff__add_times(x, 1, v[STEP], p->unknowns);
        for (size_t i = 0; i < p->equations && pass == 0; i++)
            v[PULLS][i] = sparse->packed[position[gradient_of(p, i).unknown]];
        if (size == 0 || (pass > 0 && size * (size / before) <= DBL_EPSILON * pfaff__largest(x, p->unknowns)))
            break;
        before = size;
    }
}

static bool bends(problem *p)
{
    return is_sparse(p) && p->levels == POSITIONS && p->system->bent.plan.entries &&
           decompose(p, &p->system->bent);
}

void pfaff__bend_change(problem *p, const double *wanted, double *change)
{
    if (!bends(p))
        return;
    memcpy(p->solver->sparse.vector[WANTED], wanted, p->equations * sizeof *wanted);
    solve(p, &p->system->bent.plan, NULL, change);
}

void pfaff__bend_direction(problem *p, double *direction)
{
    double *const *v = p->solver->sparse.vector;
    if (!bends(p))
        return;
    memset(v[WANTED], 0, p->equations * sizeof *direction);
    solve(p, &p->system->bent.plan, memcpy(v[PUSH], direction, p->unknowns * sizeof *direction), direction);
}

void pfaff__least_change(problem *p, double *x)
{
    pfaff__solver *solver = p->solver;
    if (!pfaff__finite(x, p->equations))
        return;
    if (is_sparse(p)) {
        memcpy(solver->sparse.vector[WANTED], x, p->equations * sizeof *x);
        decompose(p, &p->system->saddle);
        solve(p, &p->system->saddle.plan, NULL, x);
        return;
    }
    int rows = (int)p->equations, columns = (int)p->unknowns, rank;
    memcpy(solver->second, solver->matrix, p->equations * p->unknowns * sizeof *x);
    memset(solver->pivots, 0, p->unknowns * sizeof *solver->pivots);
    if (rows > 0 && pfaff__finite(x, p->equations) && pfaff__finite(solver->second, p->equations * p->unknowns))
        LAPACKE_dgelsy_work(LAPACK_COL_MAJOR, rows, columns, 1, solver->second, rows, x,
                            rows > columns ? rows : columns, solver->pivots, PFAFF__DEPENDENT, &rank,
                            solver->lapack, solver->lapack_length);
}

/* The nearest point u has u - guess + G^T mu = 0, where G is the gradient of its equations. That and the
 * equations are differentiated: first for the positions, then for the velocities. */
#include "solve/reassemble.h"
#include <cblas.h>
#include <lapacke.h>
#include <string.h>

/* A row of the constraints, or a condition of the start. */
typedef struct {
    pfaff__program program;
    const pfaff__pattern *pattern;
    size_t row, residual, gradient; /* the last two are places in the program's results */
    double weight;
} equation;

typedef struct {
    pfaff__solver *solver;
    pfaff__variation *v;
    size_t first, equations, unknowns; /* the first is the place of this level in y */
    equation *equation;
    uint32_t *column; /* by coordinate */
    double *matrix, *mu, *right, *wanted, *direction, *dsetting;
} problem;

static size_t carve(problem *p, const pfaff_system *s, char *block)
{
    size_t side = s->n + s->room + s->conditions.count;
    pfaff__carver carver = {block, 0};
    p->equation = pfaff__carve(&carver, s->m + s->conditions.count, sizeof *p->equation);
    p->column = pfaff__carve(&carver, s->n, sizeof *p->column);
    p->matrix = pfaff__carve_doubles(&carver, side * side);
    p->mu = pfaff__carve_doubles(&carver, side);
    p->right = pfaff__carve_doubles(&carver, side);
    p->wanted = pfaff__carve_doubles(&carver, side);
    p->direction = pfaff__carve_doubles(&carver, s->ny);
    p->dsetting = pfaff__carve_doubles(&carver, s->setting_length);
    return carver.used;
}

size_t pfaff__reassembly_bytes(const pfaff_system *s)
{
    return carve(&(problem){0}, s, NULL);
}

/* Adds a multiple of an equation's gradient, or of its change, to a value for each unknown. */
static void add_gradient(const problem *p, const equation *q, double factor, bool of_change, double *to)
{
    const double *values = (of_change ? p->v->dresults : p->v->e->results)[q->program] + q->gradient;
    const double *rounding =
        (q->program == PROGRAM_ROWS ? p->solver->row_rounding : p->solver->condition_rounding) + q->gradient;
    for (size_t at = q->pattern->first.at[q->row]; at < q->pattern->first.at[q->row + 1]; at++) {
        uint32_t j = p->column[q->pattern->column.at[at]];
        if (j != PFAFF__NONE && factor != 0 && (of_change || !(fabs(values[at]) < 4 * rounding[at])))
            to[j] += factor * values[at];
    }
}

static void add_equation(problem *p, equation q)
{
    const double *values = p->v->e->results[q.program] + q.gradient + q.pattern->first.at[q.row];
    double length = pfaff__length(values, q.pattern->first.at[q.row + 1] - q.pattern->first.at[q.row]);
    q.weight = length > 1e-290 ? 1 / length : 0;
    p->equation[p->equations++] = q;
}

static void select_level(problem *p, const pfaff__assembly *assembly, size_t level)
{
    const pfaff_system *s = p->v->e->system;
    p->first = level * s->n;
    p->equations = p->unknowns = 0;
    for (size_t i = 0; i < s->n; i++)
        p->column[i] = assembly->held[p->first + i] ? PFAFF__NONE : (uint32_t)p->unknowns++;
    for (size_t k = 0; k < s->m; k++) {
        if (assembly->levels[k] & (level ? PFAFF__VELOCITIES : PFAFF__POSITIONS) &&
            (level || s->rows.at[k].kind == PFAFF_CONSTRAINT_HOLONOMIC))
            add_equation(p, (equation){PROGRAM_ROWS, &s->jacobian, k,
                                       s->jacobian.column.count + (1 + level) * s->m + k, 0, 0});
    }
    for (size_t k = 0; k < s->conditions.count && assembly->is_start; k++) {
        if (s->conditions.at[k].on_velocities == (level == 1))
            add_equation(p,
                         (equation){PROGRAM_CONDITIONS, &s->condition_gradient, k, k, s->conditions.count, 0});
    }
}

static void least_squares(const problem *p, size_t rows, size_t columns, double *x)
{
    int rank;
    memset(p->solver->pivots, 0, columns * sizeof *p->solver->pivots);
    if (rows > 0 && pfaff__finite(p->matrix, rows * columns) && pfaff__finite(x, rows))
        LAPACKE_dgelsy_work(LAPACK_COL_MAJOR, (int)rows, (int)columns, 1, p->matrix, (int)rows, x,
                            (int)(rows > columns ? rows : columns), p->solver->pivots, PFAFF__DEPENDENT, &rank,
                            p->solver->lapack, p->solver->lapack_length);
}

static void find_pull(problem *p, const double *guess)
{
    memset(p->matrix, 0, p->unknowns * p->equations * sizeof *p->matrix);
    memset(p->mu, 0, (p->unknowns + p->equations) * sizeof *p->mu);
    for (size_t i = 0; i < p->equations; i++)
        add_gradient(p, &p->equation[i], p->equation[i].weight, false, p->matrix + i * p->unknowns);
    for (size_t i = 0; i < p->v->e->system->n; i++) {
        if (p->column[i] != PFAFF__NONE)
            p->mu[p->column[i]] = guess[p->first + i] - p->v->y[p->first + i];
    }
    least_squares(p, p->unknowns, p->equations, p->mu);
}

/* The changes of G^T mu, and then of the equations. */
static pfaff_status respond(const problem *p, const double *dy, double *changes)
{
    pfaff_status status = pfaff__vary(p->v, PROGRAM_ROWS, dy);
    if (status == PFAFF_OK)
        status = pfaff__vary(p->v, PROGRAM_CONDITIONS, dy);
    memset(changes, 0, p->unknowns * sizeof *changes);
    for (size_t i = 0; i < p->equations; i++) {
        const equation *q = &p->equation[i];
        add_gradient(p, q, q->weight * p->mu[i], true, changes);
        changes[p->unknowns + i] = q->weight * p->v->dresults[q->program][q->residual];
    }
    return status;
}

static pfaff_status fill(const problem *p)
{
    const pfaff_system *s = p->v->e->system;
    size_t side = p->unknowns + p->equations;
    pfaff_status status = PFAFF_OK;
    memset(p->matrix, 0, side * side * sizeof *p->matrix);
    memset(p->direction, 0, s->ny * sizeof *p->direction);
    memcpy(p->dsetting, p->v->dsetting, s->setting_length * sizeof *p->dsetting);
    memset(p->v->dsetting, 0, s->setting_length * sizeof *p->dsetting);
    for (size_t i = 0; i < s->n && status == PFAFF_OK; i++) {
        if (p->column[i] == PFAFF__NONE)
            continue;
        p->direction[p->first + i] = 1;
        status = respond(p, p->direction, p->matrix + p->column[i] * side);
        p->direction[p->first + i] = 0;
        p->matrix[p->column[i] * (side + 1)] += 1;
    }
    memcpy(p->v->dsetting, p->dsetting, s->setting_length * sizeof *p->dsetting);
    for (size_t i = 0; i < p->equations; i++)
        add_gradient(p, &p->equation[i], p->equation[i].weight, false, p->matrix + (p->unknowns + i) * side);
    return status;
}

static pfaff_status solve_level(problem *p, const double *guess, double *dy, bool *fits)
{
    size_t n = p->v->e->system->n, side = p->unknowns + p->equations;
    find_pull(p, guess);
    pfaff_status status = fill(p);
    if (status != PFAFF_OK || (status = respond(p, dy, p->right)) != PFAFF_OK)
        return status;
    double size = pfaff__largest(p->right, side) + pfaff__largest(dy + p->first, n);
    least_squares(p, side, side, p->right);
    for (size_t i = 0; i < n; i++)
        dy[p->first + i] -= p->column[i] == PFAFF__NONE ? 0 : p->right[p->column[i]];
    status = respond(p, dy, p->wanted);

    /* Where nothing changes at all, what is left is rounding, of terms as large as the point suggests. */
    const uint32_t *at = p->v->e->system->layout.offset;
    for (size_t k = at[VAR_PARAMETER]; k < at[VAR_INPUT]; k++) {
        if (p->v->e->setting[k] != 0)
            size +=
                1e-4 * pfaff__largest(p->v->y + p->first, n) * fabs(p->v->dsetting[k] / p->v->e->setting[k]);
    }
    size += p->first ? 1e-4 * pfaff__largest(p->v->y + n, n) * pfaff__largest(dy, n) /
                           (pfaff__largest(p->v->y, n) + 1)
                     : 0;
    *fits =
        pfaff__finite(p->wanted, side) && pfaff__largest(p->wanted + p->unknowns, p->equations) <= 1e-6 * size;
    return status;
}

pfaff_status pfaff__reassemble(pfaff__solver *solver, pfaff__variation *v, const pfaff__assembly *assembly,
                               const double *guess, char *scratch, double *dy, bool *fits)
{
    problem p = {.solver = solver, .v = v};
    carve(&p, v->e->system, scratch);
    pfaff_status status = pfaff__evaluate_with_rounding(solver, v->y, assembly->held);
    *fits = true;
    for (size_t level = 0; level < 2 && status == PFAFF_OK && *fits; level++) {
        select_level(&p, assembly, level);
        if (p.equations > 0)
            status = solve_level(&p, guess, dy, fits);
    }
    return status;
}

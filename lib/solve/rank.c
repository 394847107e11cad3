/* Dependent rows and missing masses, by QR with column pivoting on rows of unit length. */
#include "solve/solver.h"
#include <cblas.h>
#include <lapacke.h>
#include <string.h>

static double normalize(double *values, size_t count, size_t stride)
{
    double length = cblas_dnrm2((int)count, values, (int)stride);
    for (size_t i = 0; i < count && length > 0; i++)
        values[i * stride] /= length;
    return length;
}

static void scatter_row(const pfaff__solver *solver, size_t row, double *to, size_t stride)
{
    const pfaff__pattern *pattern = &solver->e->system->jacobian;
    for (size_t k = pattern->first.at[row]; k < pattern->first.at[row + 1] && !solver->vanishing[row]; k++)
        to[pattern->column.at[k] * stride] = solver->e->jacobian[k];
}

static size_t reveal_rank(pfaff__solver *solver, double *matrix, size_t rows, size_t columns, int *order)
{
    memset(order, 0, columns * sizeof *order);
    LAPACKE_dgeqp3_work(LAPACK_COL_MAJOR, (int)rows, (int)columns, matrix, (int)rows, order, solver->vector[2],
                        solver->lapack, solver->lapack_length);
    size_t rank = 0;
    while (rank < rows && rank < columns && fabs(matrix[rank * (rows + 1)]) > PFAFF__DEPENDENT)
        rank++;
    return rank;
}

/* Writes the columns after the first `rank` in terms of those, over their own top parts. */
static void express_dependents(double *r, size_t rows, size_t columns, size_t rank)
{
    if (rank > 0)
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, (int)rank,
                    (int)(columns - rank), 1, r, (int)rows, r + rank * rows, (int)rows);
}

size_t pfaff__order_rows(pfaff__solver *solver, size_t most)
{
    size_t n = solver->e->system->n, m = solver->e->system->m;
    if (m == 0)
        return 0;
    memset(solver->second, 0, n * m * sizeof *solver->second);
    for (size_t k = 0; k < m; k++) {
        scatter_row(solver, k, solver->second + k * n, 1);
        solver->row_norm[k] = normalize(solver->second + k * n, n, 1);
    }
    size_t rank = reveal_rank(solver, solver->second, n, m, solver->order);
    return rank < most ? rank : most;
}

pfaff_status pfaff__decide_rank(pfaff__solver *solver, const double *y)
{
    const pfaff_system *s = solver->e->system;
    pfaff_status status = pfaff__evaluate_motion(solver->e, y, false);
    if (status == PFAFF_OK)
        status = pfaff__evaluate_with_rounding(solver, y, NULL);
    if (status != PFAFF_OK)
        return status;
    for (size_t row = 0; row < s->m; row++) {
        solver->vanishing[row] = true;
        for (size_t k = s->jacobian.first.at[row]; k < s->jacobian.first.at[row + 1]; k++)
            solver->vanishing[row] &= fabs(solver->e->jacobian[k]) <= 4 * solver->row_rounding[k];
    }
    if (pfaff__finite(solver->e->jacobian, s->jacobian.column.count))
        solver->rank = pfaff__order_rows(solver, s->m);
    return PFAFF_OK;
}

/* With the spare rows written as C^T times the active ones, all sharings satisfy [I C] lambda = load. The least
 * of them is the minimum-norm solution. */
void pfaff__share_load(pfaff__solver *solver, double *multipliers)
{
    size_t n = solver->e->system->n, m = solver->e->system->m, rank = solver->active;
    if (rank == 0)
        return;
    express_dependents(solver->second, n, m, rank);
    double *sharing = memset(solver->matrix, 0, rank * m * sizeof *sharing), *load = solver->vector[0];
    for (size_t i = 0; i < rank; i++) {
        size_t row = (size_t)solver->order[i] - 1;
        load[i] = multipliers[row];
        sharing[i * (rank + 1)] = 1;
        for (size_t j = rank; j < m; j++) {
            double part = solver->second[i + j * n]; /* rounding here would grow with the ratio of the rows */
            if (fabs(part) > 1e-14)
                sharing[i + j * rank] = part * solver->row_norm[solver->order[j] - 1] / solver->row_norm[row];
        }
    }
    if (!pfaff__finite(sharing, rank * m))
        return;
    LAPACKE_dgels_work(LAPACK_COL_MAJOR, 'N', (int)rank, (int)m, 1, sharing, (int)rank, load, (int)m,
                       solver->lapack, solver->lapack_length);
    for (size_t j = 0; j < m; j++)
        multipliers[solver->order[j] - 1] = load[j];
}

pfaff_status pfaff__check_determined(pfaff__solver *solver)
{
    const pfaff__equations *e = solver->e;
    const pfaff_system *s = e->system;
    size_t n = s->n, rows = n + s->m;
    double *stack = memset(solver->matrix, 0, rows * n * sizeof *stack);
    for (size_t i = 0; i < n; i++) {
        for (size_t k = s->mass.first.at[i]; k < s->mass.first.at[i + 1]; k++)
            stack[i + s->mass.column.at[k] * rows] = stack[s->mass.column.at[k] + i * rows] = e->mass[k];
    }
    for (size_t i = 0; i < rows; i++) {
        if (i >= n)
            scatter_row(solver, i - n, stack + i, rows);
        normalize(stack + i, n, rows);
    }
    size_t rank = reveal_rank(solver, stack, rows, n, solver->pivots);
    if (rank == n)
        return PFAFF_OK;

    express_dependents(stack, rows, n, rank);
    int *loose = solver->integers;
    for (size_t i = 0; i < n; i++) {
        loose[solver->pivots[i] - 1] = i >= rank;
        for (size_t j = rank; j < n && i < rank; j++)
            loose[solver->pivots[i] - 1] |= fabs(stack[i + j * rows]) > 1e-8;
    }
    pfaff__fail(e->message, PFAFF_E_SINGULAR, "at t = %s, nothing determines the motion of ",
                pfaff__when(e).text);
    for (size_t i = 0, named = 0; i < n; i++) {
        if (loose[i])
            pfaff__append(e->message, "%s'%s'", named++ ? ", " : "", s->coordinates.at[i].name);
    }
    pfaff__append(e->message, ": it takes no kinetic energy, and no constraint prevents it");
    return PFAFF_E_SINGULAR;
}

/* Dependent rows and missing masses, by QR with column pivoting on rows of unit length. */
#include "base/dense.h"
#include "base/forest.h"
#include "solve/sparse.h"
#include "system/drag.h"
#include <cblas.h>
#include <lapacke.h>
#include <string.h>

static double normalize(double *values, size_t count, size_t stride)
{
    double length = pfaff__norm(values, count, stride);
    for (size_t i = 0; i < count && length > 0; i++)
        values[i * stride] /= length;
    return length;
}

static void scatter_row(const pfaff__solver *solver, size_t row, double *to, size_t stride)
{
    const pfaff__pattern *pattern = &solver->e->system->jacobian;
    for (size_t k = pattern->first.at[row]; k < pattern->first.at[row + 1] && !solver->regime.vanishing[row];
         k++)
        to[pattern->column.at[k] * stride] = solver->e->jacobian[k];
}

static size_t reveal_rank(pfaff__solver *solver, double *matrix, size_t rows, size_t columns, int *order,
                          double angle)
{
    memset(order, 0, columns * sizeof *order);
    for (size_t i = 0; i < rows * columns; i++) /* what has overflowed shows no direction */
        matrix[i] = isfinite(matrix[i]) ? matrix[i] : 0;
    LAPACKE_dgeqp3_work(LAPACK_COL_MAJOR, (int)rows, (int)columns, matrix, (int)rows, order, solver->vector[2],
                        solver->lapack, solver->lapack_length);
    size_t rank = 0;
    while (rank < rows && rank < columns && fabs(matrix[rank * (rows + 1)]) > angle)
        rank++;
    return rank;
}

void pfaff__express_dependents(double *r, size_t rows, size_t columns, size_t rank)
{
    if (rank > 0)
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, (int)rank,
                    (int)(columns - rank), 1, r, (int)rows, r + rank * rows, (int)rows);
}

void pfaff__list_rows(pfaff__solver *solver)
{
    for (size_t k = 0, j = 0; k < solver->e->system->m; k++) {
        if (solver->regime.mode[k] == PFAFF_MODE_HOLDING)
            solver->order[j++] = (int)k + 1;
    }
}

size_t pfaff__order_rows(pfaff__solver *solver, size_t most)
{
    const pfaff_system *s = solver->e->system;
    size_t n = s->n, holding = solver->regime.holding;
    if (holding == 0)
        return 0;
    if (s->is_sparse) {
        pfaff__equilibrate(solver);
        return pfaff__sparse_order_rows(solver, most);
    }
    pfaff__list_rows(solver);
    memset(solver->second, 0, n * holding * sizeof *solver->second);
    double angle = PFAFF__DEPENDENT;
    for (size_t j = 0; j < holding; j++) {
        size_t k = (size_t)solver->order[j] - 1;
        scatter_row(solver, k, solver->second + j * n, 1);
        /* Of rows that say the same, a long one is a little preferred: a short one may be passing through zero.
         */
        double length = normalize(solver->second + j * n, n, 1),
               favour = length > 0 ? pow(length, 1.0 / 256) : 1;
        pfaff__multiply_all(solver->second + j * n, favour, n);
        solver->row_norm[k] = length / favour;
        angle = pfaff__is_two_sided(s->rows.at[k].constraint) ? angle : PFAFF__COINCIDENT;
    }
    int *chosen = solver->integers;
    size_t rank = reveal_rank(solver, solver->second, n, holding, chosen, angle);
    for (size_t j = 0; j < holding; j++)
        chosen[j] = solver->order[chosen[j] - 1];
    memcpy(solver->order, chosen, holding * sizeof *chosen);
    return rank < most ? rank : most;
}

double pfaff__least_angle(pfaff__solver *solver, const double *y)
{
    size_t rank = solver->regime.rank;
    if (pfaff__evaluate_motion(solver->e, y, false) != PFAFF_OK)
        return NAN;
    pfaff__order_rows(solver, rank);
    if (rank > 0 && solver->e->system->is_sparse)
        return solver->sparse.least_angle;
    return rank > 0 ? fabs(solver->second[(rank - 1) * (solver->e->system->n + 1)]) : 1;
}

void pfaff__group_rows(pfaff__solver *solver, size_t rank, double angle)
{
    size_t n = solver->e->system->n, m = solver->e->system->m, holding = solver->regime.holding;
    uint32_t *group = memset(solver->indices, 0, m * sizeof *group), *parent = group + m, count = 0;
    rank = pfaff__order_rows(solver, rank);
    bool is_sparse = solver->e->system->is_sparse;
    if (!is_sparse)
        pfaff__express_dependents(solver->second, n, holding, rank);
    for (uint32_t k = 0; k < m; k++)
        parent[k] = k;
    for (size_t j = rank; j < holding; j++) {
        uint32_t spare = (uint32_t)solver->order[j] - 1;
        group[spare] = PFAFF__NONE;
        const double *parts = is_sparse ? pfaff__sparse_express(solver, spare) : solver->second + j * n;
        for (size_t i = 0; i < rank; i++) {
            if (!(fabs(parts[is_sparse ? (size_t)solver->order[i] - 1 : i]) > angle))
                continue;
            uint32_t k = (uint32_t)solver->order[i] - 1;
            pfaff__unite(parent, k, spare);
            group[k] = PFAFF__NONE;
        }
    }
    for (uint32_t k = 0; k < m; k++) {
        if (group[k])
            group[k] = pfaff__root_of(parent, k) == k ? ++count : group[pfaff__root_of(parent, k)];
    }
}

void pfaff__append_group(const pfaff__solver *solver, size_t group)
{
    enum { MOST_NAMES = 24 };
    const pfaff_system *s = solver->e->system;
    const pfaff_constraint *named = NULL;
    size_t count = 0;
    for (size_t k = 0; k < s->m; k++) {
        const pfaff_constraint *c = s->rows.at[k].constraint;
        if (c == named || solver->indices[k] == 0 || (group && solver->indices[k] != group))
            continue;
        named = c;
        if (count++ >= MOST_NAMES)
            continue;
        pfaff__append(solver->e->message, "%s", count > 1 ? " and " : "");
        pfaff__append_origin(solver->e->message, c->name, c->place);
    }
    if (count > MOST_NAMES)
        pfaff__append(solver->e->message, " and %zu more", count - MOST_NAMES);
}

void pfaff__find_vanishing(pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    for (size_t row = 0; row < s->m; row++) {
        solver->regime.vanishing[row] = true;
        for (size_t k = s->jacobian.first.at[row]; k < s->jacobian.first.at[row + 1]; k++)
            solver->regime.vanishing[row] &= fabs(solver->e->jacobian[k]) <= 4 * solver->row_rounding[k];
    }
}

pfaff_status pfaff__decide_rank(pfaff__solver *solver, const double *y)
{
    pfaff_status status = pfaff__count_modes(solver);
    if (status == PFAFF_OK)
        status = pfaff__evaluate_with_rounding(solver, y, NULL);
    if (status != PFAFF_OK)
        return status;
    pfaff__find_vanishing(solver);
    status = pfaff__evaluate_motion(solver->e, y, false);
    if (status == PFAFF_OK)
        solver->regime.rank = pfaff__order_rows(solver, solver->e->system->m);
    return status;
}

pfaff_status pfaff__check_determined(pfaff__solver *solver)
{
    const pfaff__equations *e = solver->e;
    const pfaff_system *s = e->system;
    size_t n = s->n, rows = n + solver->regime.holding;
    pfaff__list_rows(solver);
    double *stack = memset(solver->matrix, 0, rows * n * sizeof *stack);
    for (size_t i = 0; i < n; i++) {
        for (size_t k = s->mass.first.at[i]; k < s->mass.first.at[i + 1]; k++)
            stack[i + s->mass.column.at[k] * rows] = stack[s->mass.column.at[k] + i * rows] = e->mass[k];
    }
    for (size_t i = 0; i < rows; i++) {
        if (i >= n)
            scatter_row(solver, (size_t)solver->order[i - n] - 1, stack + i, rows);
        normalize(stack + i, n, rows);
    }
    size_t rank = reveal_rank(solver, stack, rows, n, solver->pivots, PFAFF__DEPENDENT);
    if (rank == n)
        return PFAFF_OK;

    pfaff__express_dependents(stack, rows, n, rank);
    int *loose = solver->integers;
    for (size_t i = 0; i < n; i++) {
        loose[solver->pivots[i] - 1] = i >= rank;
        for (size_t j = rank; j < n && i < rank; j++)
            loose[solver->pivots[i] - 1] |= fabs(stack[i + j * rows]) > 1e-8;
    }
    return pfaff__name_loose(solver, loose);
}

pfaff_status pfaff__name_loose(const pfaff__solver *solver, const int *is_loose)
{
    enum { MOST_NAMES = 40 };
    const pfaff__equations *e = solver->e;
    size_t named = 0;
    bool is_dragged = true;
    pfaff__fail(e->message, PFAFF_E_SINGULAR, "at t = %s, nothing determines the motion of ",
                pfaff__when(e).text);
    for (size_t i = 0; i < e->system->n; i++) {
        is_dragged &= !is_loose[i] || pfaff__is_dragged(e->system, i);
        if (is_loose[i] && named++ < MOST_NAMES)
            pfaff__append(e->message, "%s'%s'", named > 1 ? ", " : "", e->system->coordinates.at[i].name);
    }
    if (named > MOST_NAMES)
        pfaff__append(e->message, " and %zu more", named - MOST_NAMES);
    pfaff__append(e->message, ": it takes no kinetic energy, %sand no constraint prevents it",
                  is_dragged ? "it meets no drag that grows with its speed there, " : "");
    if (!is_dragged && (e->system->is_first_order || e->system->dissipation != PFAFF__ZERO))
        pfaff__append(
            e->message,
            ". Drag can take the place of mass only if none is written (a param of 0 counts as written), "
            "no constraint ties the coordinate to a mass, and the rows, with redundant ones and friction, are "
            "fewer than the coordinates");
    return PFAFF_E_SINGULAR;
}

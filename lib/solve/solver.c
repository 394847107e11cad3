#include "solve/contact.h"
#include "solve/overdamped.h"
#include "solve/sparse.h"
#include <lapacke.h>
#include <string.h>

size_t pfaff__solver_side(const pfaff_system *s)
{
    return s->ny + 2 * s->m + s->conditions.count;
}

/* A sparse system needs a column for each row that slides, and keeps some for its spare rows and for the rare
 * assembly that is dense. */
static size_t sparse_square(const pfaff_system *s)
{
    enum { COLUMNS = 16, DENSE_ASSEMBLY = 1 << 18 };
    size_t columns = s->frictions.count && s->contact_room > COLUMNS ? s->contact_room : COLUMNS;
    size_t assembly = (2 * s->m + s->conditions.count) * 2 * s->n;
    return columns * (s->n + s->m) + s->jacobian.column.count + s->condition_gradient.column.count +
           (assembly <= DENSE_ASSEMBLY ? assembly : 0);
}

size_t pfaff__solver_square(const pfaff_system *s)
{
    if (s->is_sparse)
        return sparse_square(s);
    size_t saddle = (s->n + s->room) * (s->n + s->room),
           assembly = (2 * s->room + s->conditions.count) * 2 * s->n;
    return saddle > assembly ? saddle : assembly;
}

void pfaff__check_solver_size(pfaff__job *job, const pfaff_system *s)
{
    size_t limit = job->host->limit[PFAFF_LIMIT_MEMORY];
    if (pfaff__solver_square(s) > limit / (2 * sizeof(double)) || pfaff__solver_square(s) > INT32_MAX)
        pfaff__throw(job, PFAFF_E_LIMIT,
                     "with %zu coordinates and %zu constraint rows%s, the solver's matrices are past the "
                     "'memory' limit of %zu bytes",
                     s->n, s->m, s->is_sparse ? "" : ", too widely coupled for the sparse solver", limit);
}

void pfaff__solver_carve(pfaff__solver *solver, pfaff__carver *state, pfaff__carver *scratch)
{
    const pfaff_system *s = solver->e->system;
    const pfaff__tape *rows = &s->tape[PROGRAM_ROWS], *conditions = &s->tape[PROGRAM_CONDITIONS];
    size_t side = pfaff__solver_side(s);
    pfaff__regime_carve(&solver->regime, s, state);
    solver->e->mode = solver->regime.mode;
    solver->gauge = pfaff__carve(state, s->contacts.count, sizeof *solver->gauge);
    solver->target = pfaff__carve_doubles(scratch, s->m);
    solver->reflectors = pfaff__carve_doubles(scratch, s->n);
    solver->order = pfaff__carve(scratch, side, sizeof(int));
    solver->pivots = pfaff__carve(scratch, side, sizeof(int));
    solver->integers = pfaff__carve(scratch, side, sizeof(int));
    solver->indices = pfaff__carve(scratch, 3 * side, sizeof(uint32_t));
    solver->row_norm = pfaff__carve_doubles(scratch, s->m);
    solver->scale = pfaff__carve_doubles(state, s->n + s->m); /* the ledger reads it on the fast path too */
    for (size_t i = 0; i < sizeof solver->vector / sizeof *solver->vector; i++)
        solver->vector[i] = pfaff__carve_doubles(scratch, side);
    solver->lapack_length =
        (int)(side < 100 || s->is_sparse ? 8 * side + 8 : 64 * side + 8192); /* large ones work in blocks */
    solver->lapack = pfaff__carve_doubles(scratch, (size_t)solver->lapack_length);
    solver->bounds = pfaff__carve_doubles(scratch, rows->length + conditions->length);
    solver->slack = pfaff__carve_doubles(scratch, s->ny);
    solver->row_rounding = pfaff__carve_doubles(scratch, rows->outputs);
    solver->condition_rounding = pfaff__carve_doubles(scratch, conditions->outputs);
    solver->matrix = pfaff__carve_doubles(scratch, pfaff__solver_square(s));
    solver->second = pfaff__carve_doubles(scratch, pfaff__solver_square(s));
    solver->sharing =
        pfaff__carve_doubles(scratch, s->is_sparse ? 0 : s->room * (s->n < s->room ? s->n : s->room));
    if (s->is_sparse)
        pfaff__sparse_carve(solver, scratch);
    if (s->drag)
        pfaff__overdamped_carve(solver, scratch);
    solver->fitting = pfaff__carve(scratch, pfaff__fitting_bytes(s), 1);
    solver->sliding = pfaff__carve(scratch, pfaff__sliding_bytes(s), 1);
    solver->searching = pfaff__carve(scratch, pfaff__searching_bytes(s), 1);
    solver->striking = pfaff__carve(scratch, pfaff__striking_bytes(s), 1);
    solver->sweeping = pfaff__carve(scratch, pfaff__sweeping_bytes(s), 1);
    solver->serving = pfaff__carve(scratch, pfaff__serving_bytes(s), 1);
}

/* Fills the lower triangle, scaled, and returns a bound on its norm. */
static double fill(pfaff__solver *solver)
{
    const pfaff__equations *e = solver->e;
    const pfaff_system *s = e->system;
    size_t side = s->n + solver->active;
    double *matrix = memset(solver->matrix, 0, side * side * sizeof *matrix), *sums = solver->lapack, total = 0;
    memset(sums, 0, side * sizeof *sums);
    for (size_t i = 0; i < side; i++) {
        size_t row = i < s->n ? i : (size_t)solver->order[i - s->n] - 1;
        const pfaff__pattern *pattern = i < s->n ? &s->mass : &s->jacobian;
        const double *values = i < s->n ? e->mass : e->jacobian;
        double scale = solver->scale[i < s->n ? i : s->n + row];
        for (size_t k = pattern->first.at[row]; k < pattern->first.at[row + 1]; k++) {
            size_t j = pattern->column.at[k];
            double value = matrix[i + j * side] = scale * values[k] * solver->scale[j];
            sums[i] += fabs(value);
            sums[j] += fabs(value);
            total += fabs(value);
        }
    }
    return isfinite(total) ? pfaff__largest(sums, side) : total;
}

/* About the least eigenvalue of the block diagonal factor. */
static double least_pivot(const pfaff__solver *solver, size_t side)
{
    double least = INFINITY;
    for (size_t i = 0; i < side; i++) {
        const double *d = solver->matrix + i * (side + 1);
        bool is_pair = solver->pivots[i] < 0;
        double size = !is_pair
                          ? d[0]
                          : (d[0] * d[side + 1] - d[1] * d[1]) / (fabs(d[0]) + fabs(d[1]) + fabs(d[side + 1]));
        least = pfaff__smaller(fabs(size), least);
        i += is_pair;
    }
    return least;
}

/* Returns about the reciprocal condition number, which is 0 if there are no factors. LAPACK's estimate costs
 * more than they do, so it is only asked for if a pivot is small. */
static double decompose(pfaff__solver *solver)
{
    int side = (int)(solver->e->system->n + solver->active);
    double norm = fill(solver);
    if (!isfinite(norm) || LAPACKE_dsytrf_work(LAPACK_COL_MAJOR, 'L', side, solver->matrix, side,
                                               solver->pivots, solver->lapack, solver->lapack_length) != 0)
        return 0;
    double reciprocal = least_pivot(solver, (size_t)side) / norm;
    if (reciprocal > 1e-4)
        return reciprocal;
    for (int j = 0; j < side; j++) { /* a tiny pivot can make the factors overflow */
        if (!pfaff__finite(solver->matrix + (size_t)j * (size_t)(side + 1), (size_t)(side - j)))
            return 0;
    }
    LAPACKE_dsycon_work(LAPACK_COL_MAJOR, 'L', side, solver->matrix, side, solver->pivots, norm, &reciprocal,
                        solver->lapack, solver->integers);
    return reciprocal;
}

pfaff_status pfaff__factorize(pfaff__solver *solver)
{
    pfaff__equilibrate(solver);
    if (solver->e->system->is_sparse)
        return pfaff__sparse_factorize(solver);
    solver->active = solver->regime.holding;
    if (solver->regime.rank == solver->regime.holding)
        pfaff__list_rows(solver);
    else
        solver->active = pfaff__order_rows(solver, solver->regime.rank);
    if (decompose(solver) > PFAFF__WELL_POSED)
        return PFAFF_OK;

    /* Rows that have come to depend on others, a missing mass, or only masses that are far apart? */
    pfaff_status status = pfaff__check_determined(solver);
    if (status != PFAFF_OK)
        return status;
    solver->active = pfaff__order_rows(solver, solver->regime.rank);
    return decompose(solver) > 0 ? PFAFF_OK : pfaff__fail_singular(solver);
}

pfaff_status pfaff__fail_singular(const pfaff__solver *solver)
{
    return pfaff__fail(solver->e->message, PFAFF_E_SINGULAR,
                       "the %s is singular on the motions that the constraints allow, at t = %s",
                       solver->e->system->drag ? "matrix of masses and drag" : "mass matrix",
                       pfaff__when(solver->e).text);
}

/* The factors of the sharing make up for the choice of the active rows. */
double pfaff__log_determinant(pfaff__solver *solver)
{
    size_t n = solver->e->system->n, side = n + solver->active, holding = solver->regime.holding;
    bool is_redundant = solver->active < holding;
    if (solver->active < solver->regime.rank)
        return -INFINITY;
    if (solver->e->system->is_sparse)
        return is_redundant ? pfaff__sparse_log_determinant(solver)
                            : pfaff__log_pivots(solver, &solver->sparse.saddle);
    if (is_redundant)
        pfaff__prepare_sharing(solver);
    double product = 1, sum = 0;
    for (size_t i = 0, second = SIZE_MAX; i < side; i++) {
        const double *d = solver->matrix + i * (side + 1);
        double unit = solver->scale[i < n ? i : n + (size_t)solver->order[i - n] - 1];
        unit /= i >= n && is_redundant ? solver->sharing[(i - n) * (holding + 1)] : 1;
        product *= (i == second             ? 1
                    : solver->pivots[i] < 0 ? d[0] * d[side + 1] - d[1] * d[1]
                                            : d[0]) /
                   unit / unit;
        second = i != second && solver->pivots[i] < 0 ? i + 1 : second;
        if (!(fabs(product) > 1e-50 && fabs(product) < 1e50)) {
            sum += log(fabs(product));
            product = 1;
        }
    }
    return sum + log(fabs(product));
}

/* x += the solution for b. */
static void add_solution(pfaff__solver *solver, const double *b, double *x)
{
    size_t n = solver->e->system->n, side = n + solver->active;
    double *packed = solver->vector[2];
    for (size_t i = 0; i < side; i++) {
        size_t at = i < n ? i : n + (size_t)solver->order[i - n] - 1;
        packed[i] = solver->scale[at] * b[at];
    }
    if (pfaff__finite(packed, side))
        LAPACKE_dsytrs_work(LAPACK_COL_MAJOR, 'L', (int)side, 1, solver->matrix, (int)side, solver->pivots,
                            packed, (int)side);
    for (size_t i = 0; i < side; i++) {
        size_t at = i < n ? i : n + (size_t)solver->order[i - n] - 1;
        x[at] += solver->scale[at] * packed[i];
    }
}

static void respond_sparsely(pfaff__solver *solver, size_t row, double *column)
{
    const pfaff_system *s = solver->e->system;
    double *x = memset(solver->sparse.vector[0], 0, (s->n + s->m) * sizeof *x);
    for (size_t at = s->jacobian.first.at[row]; at < s->jacobian.first.at[row + 1]; at++)
        x[s->jacobian.column.at[at]] = solver->e->jacobian[at];
    pfaff__sparse_substitute(solver, x);
    memcpy(column, x, s->n * sizeof *x);
    for (size_t j = 0; j < solver->active; j++)
        column[s->n + j] = -x[s->n + (size_t)solver->order[j] - 1];
}

const double *pfaff__respond_to_rows(pfaff__solver *solver, const uint32_t *rows, size_t count)
{
    const pfaff__pattern *pattern = &solver->e->system->jacobian;
    size_t n = solver->e->system->n, side = n + solver->active;
    if (solver->e->system->is_sparse) {
        for (size_t j = 0; j < count; j++)
            respond_sparsely(solver, rows[j], solver->second + j * side);
        return solver->second;
    }
    double *columns = memset(solver->second, 0, side * count * sizeof *columns);
    for (size_t j = 0; j < count; j++) {
        for (size_t k = pattern->first.at[rows[j]]; k < pattern->first.at[rows[j] + 1]; k++)
            columns[pattern->column.at[k] + j * side] =
                solver->scale[pattern->column.at[k]] * solver->e->jacobian[k];
    }
    if (pfaff__finite(columns, side * count))
        LAPACKE_dsytrs_work(LAPACK_COL_MAJOR, 'L', (int)side, (int)count, solver->matrix, (int)side,
                            solver->pivots, columns, (int)side);
    for (size_t i = 0; i < side; i++) {
        double scale = i < n ? solver->scale[i] : -solver->scale[n + (size_t)solver->order[i - n] - 1];
        for (size_t j = 0; j < count; j++)
            columns[i + j * side] *= scale;
    }
    return columns;
}

void pfaff__subtract_product(const pfaff__pattern *pattern, const double *values, size_t offset,
                             const double *x, double *b)
{
    for (size_t row = 0; row + 1 < pattern->first.count; row++) {
        for (size_t k = pattern->first.at[row], i = offset + row; k < pattern->first.at[row + 1]; k++) {
            size_t j = pattern->column.at[k];
            b[i] -= values[k] * x[j];
            if (i != j)
                b[j] -= values[k] * x[i];
        }
    }
}

/* A light part between heavy ones loses digits in any order of pivots; one refinement wins them back. */
void pfaff__back_substitute(pfaff__solver *solver, double *x)
{
    const pfaff_system *s = solver->e->system;
    if (s->is_sparse) {
        pfaff__sparse_substitute(solver, x);
        return;
    }
    size_t bytes = (s->n + s->m) * sizeof *x;
    double *b = memcpy(solver->vector[1], x, bytes);
    memset(x, 0, bytes);
    add_solution(solver, b, x);
    pfaff__subtract_product(&s->mass, solver->e->mass, 0, x, b);
    pfaff__subtract_product(&s->jacobian, solver->e->jacobian, s->n, x, b);
    add_solution(solver, b, x);
}

pfaff_status pfaff__solve_motion(pfaff__solver *solver, const double *y, double *rate)
{
    pfaff__equations *e = solver->e;
    size_t n = e->system->n;
    pfaff_status status = pfaff__evaluate_motion(e, y, true);
    if (status == PFAFF_OK)
        status = pfaff__factorize(solver);
    if (status != PFAFF_OK)
        return status;

    const double *gain = pfaff__setting(e, VAR_CONTROL);
    for (size_t k = 0; k < e->system->m; k++)
        solver->target[k] =
            e->bias[k] + gain[CONTROL_DAMPING] * e->slip[k] + gain[CONTROL_STIFFNESS] * e->gap[k];
    pfaff__task task = {.y = y, .force = e->force, .bias = solver->target};
    status = e->system->drag ? pfaff__solve_overdamped(solver, y, task.bias) : pfaff__solve_task(solver, &task);
    if (status != PFAFF_OK)
        return status;
    memcpy(rate, y + n, n * sizeof *rate);
    memcpy(rate + n, pfaff__setting(e, VAR_ACCELERATION), n * sizeof *rate);
    return pfaff__evaluate_rates(e, y, rate + 2 * n);
}

static void undo_residuals(pfaff__solver *solver, const double *residuals, double *change)
{
    size_t n = solver->e->system->n;
    double *x = memset(solver->vector[0], 0, n * sizeof *x);
    for (size_t k = 0; k < solver->e->system->m; k++)
        x[n + k] = -residuals[k];
    pfaff__back_substitute(solver, x);
    memcpy(change, x, n * sizeof *x);
}

pfaff_status pfaff__solve_correction(pfaff__solver *solver, const double *y, double *change)
{
    pfaff__equations *e = solver->e;
    size_t n = e->system->n;
    pfaff_status status = pfaff__evaluate_motion(e, y, false);
    if (status == PFAFF_OK)
        status = pfaff__factorize(solver);
    if (status != PFAFF_OK)
        return status;
    undo_residuals(solver, e->gap, change);
    double *moved = memcpy(solver->vector[3], y, e->system->ny * sizeof *y);
    for (size_t i = 0; i < n; i++)
        moved[i] += change[i];
    if (pfaff__largest(change, n) > 0)
        status = pfaff__evaluate_rows(e, moved, false);
    undo_residuals(solver, e->slip, change + n);
    return status;
}

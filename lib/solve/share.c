/* The sharing of a load among dependent rows.
 *
 * With the spare rows written as C^T times the active ones, all sharings satisfy [I C] lambda = load. The QR
 * factors of that matrix's transpose give the least of them, and the self-stresses by which they differ. */
#include "base/dense.h"
#include "solve/sparse.h"
#include <cblas.h>
#include <lapacke.h>
#include <string.h>

void pfaff__prepare_sharing(pfaff__solver *solver)
{
    size_t n = solver->e->system->n, holding = solver->regime.holding, rank = solver->active;
    if (solver->e->system->is_sparse)
        return;
    pfaff__express_dependents(solver->second, n, holding, rank);
    double *sharing = memset(solver->sharing, 0, holding * rank * sizeof *sharing);
    for (size_t i = 0; i < rank; i++) {
        sharing[i * (holding + 1)] = 1;
        for (size_t j = rank; j < holding; j++) {
            double part = solver->second[i + j * n]; /* rounding here would grow with the ratio of the rows */
            double ratio = solver->row_norm[solver->order[j] - 1] / solver->row_norm[solver->order[i] - 1];
            if (fabs(part) > 1e-14 && fabs(part * ratio) < 1e300)
                sharing[j + i * holding] = part * ratio;
        }
    }
    if (rank > 0)
        LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, (int)holding, (int)rank, sharing, (int)holding,
                            solver->reflectors, solver->lapack, solver->lapack_length);
}

/* Turns columns of a value for each row in `order` out of the frame whose last axes are self-stresses, or into
 * it. */
static void turn_stresses(pfaff__solver *solver, double *columns, size_t count, bool into)
{
    int holding = (int)solver->regime.holding;
    if (solver->active > 0 && pfaff__finite(columns, (size_t)holding * count))
        LAPACKE_dormqr_work(LAPACK_COL_MAJOR, 'L', into ? 'T' : 'N', holding, (int)count, (int)solver->active,
                            solver->sharing, holding, solver->reflectors, columns, holding, solver->lapack,
                            solver->lapack_length);
}

void pfaff__self_stresses(pfaff__solver *solver, double *columns)
{
    size_t holding = solver->regime.holding, spare = holding - solver->active;
    if (solver->e->system->is_sparse) {
        pfaff__sparse_stresses(solver, columns);
        return;
    }
    memset(columns, 0, holding * spare * sizeof *columns);
    for (size_t i = 0; i < spare; i++)
        columns[solver->active + i + i * holding] = 1;
    turn_stresses(solver, columns, spare, false);
}

size_t pfaff__stress_room(const pfaff_system *s)
{
    return s->contact_room == 0 || (s->is_sparse && 2 * s->contact_room < s->room) ? 2 * s->contact_room
                                                                                   : s->room;
}

size_t pfaff__contact_stresses(pfaff__solver *solver, double *columns)
{
    size_t spare = solver->regime.holding - solver->active;
    if (solver->e->system->is_sparse && spare > solver->e->system->contact_room)
        return pfaff__sparse_contact_stresses(solver, columns);
    pfaff__self_stresses(solver, columns);
    return spare;
}

static double *gather(pfaff__solver *solver, const double *values)
{
    for (size_t j = 0; j < solver->regime.holding; j++)
        solver->vector[0][j] = values[solver->order[j] - 1];
    return solver->vector[0];
}

static void turn_back(pfaff__solver *solver, double *packed, double *values)
{
    turn_stresses(solver, packed, 1, false);
    for (size_t j = 0; j < solver->regime.holding; j++)
        values[solver->order[j] - 1] = packed[j];
}

void pfaff__share_load(pfaff__solver *solver, double *multipliers)
{
    if (solver->e->system->is_sparse) {
        pfaff__add_times(multipliers, -1, pfaff__nearest_stress(solver, multipliers), solver->e->system->m);
        return;
    }
    double *load = gather(solver, multipliers);
    if (solver->active > 0 && pfaff__finite(load, solver->active))
        cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, (int)solver->active, solver->sharing,
                    (int)solver->regime.holding, load, 1);
    turn_back(solver, load, multipliers);
}

void pfaff__keep_misfit(pfaff__solver *solver, double *values)
{
    if (solver->e->system->is_sparse) {
        const double *stress = pfaff__nearest_stress(solver, values);
        for (size_t j = 0; j < solver->regime.holding; j++)
            values[solver->order[j] - 1] = stress[solver->order[j] - 1];
        return;
    }
    double *packed = gather(solver, values);
    turn_stresses(solver, packed, 1, true);
    memset(packed, 0, solver->active * sizeof *packed);
    turn_back(solver, packed, values);
}

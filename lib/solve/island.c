/* Each island's saddle-point matrix, by Gaussian elimination that passes over dependent rows. Most islands are
 * one number, for which a call of LAPACK would be all overhead. The large island of a sparse system goes to
 * the solver. */
#include "solve/contact.h"
#include <string.h>

void pfaff__islands_carve(pfaff__island_work *work, const pfaff_system *s, pfaff__carver *carver)
{
    size_t members = s->islands.first[s->islands.count];
    work->factors = pfaff__carve_doubles(carver, s->islands.offset[s->islands.count]);
    work->scale = pfaff__carve_doubles(carver, members);
    work->local = pfaff__carve_doubles(carver, members);
    work->masses = pfaff__carve_doubles(carver, s->n);
    work->pivot = pfaff__carve(carver, members, sizeof *work->pivot);
    work->mode = pfaff__carve(carver, s->is_sparse ? s->m : 0, sizeof *work->mode);
}

static void fill(const pfaff__equations *e, const uint32_t *member, size_t size, double *a)
{
    const pfaff_system *s = e->system;
    memset(a, 0, size * size * sizeof *a);
    for (size_t i = 0; i < size; i++) {
        bool is_row = member[i] >= s->n;
        size_t row = is_row ? member[i] - s->n : member[i];
        const pfaff__pattern *pattern = is_row ? &s->jacobian : &s->mass;
        if (is_row && e->mode[row] == PFAFF_MODE_OFF)
            continue;
        for (size_t k = pattern->first.at[row]; k < pattern->first.at[row + 1]; k++) {
            size_t j = s->islands.position[pattern->column.at[k]];
            a[i + j * size] = a[j + i * size] = (is_row ? e->jacobian : e->mass)[k];
        }
    }
}

/* Given the scales of the coordinates that have mass: rows by those, and massless coordinates by the rows. */
static void equilibrate(double *a, size_t size, double *scale)
{
    for (size_t i = size; i-- > 0;) {
        double largest = 0;
        for (size_t j = 0; j < size && scale[i] == 0; j++)
            largest = pfaff__larger(fabs(a[j + i * size]) * scale[j], largest);
        if (scale[i] == 0)
            scale[i] = largest > 0 ? 1 / largest : 1;
    }
    for (size_t j = 0; j < size; j++) {
        for (size_t i = 0; i < size; i++)
            a[i + j * size] *= scale[i] * scale[j];
    }
}

static void decompose(double *a, size_t size, uint32_t *pivot)
{
    for (size_t c = 0, r = 0; c < size; c++) {
        double *column = a + c * size;
        size_t best = r;
        for (size_t i = r + 1; i < size; i++)
            best = fabs(column[i]) > fabs(column[best]) ? i : best;
        pivot[c] = fabs(column[best]) > PFAFF__DEPENDENT ? (uint32_t)best : PFAFF__NONE;
        if (pivot[c] == PFAFF__NONE)
            continue;
        for (size_t j = c; j < size; j++) {
            double *other = a + j * size, top = other[best];
            other[best] = other[r];
            other[r] = top;
            for (size_t i = r + 1; i < size && top != 0; i++)
                other[i] = j == c ? other[i] / top : other[i] - top * column[i];
        }
        r++;
    }
}

static pfaff_status factor_large(pfaff__solver *solver, const pfaff__island_work *work)
{
    const pfaff_system *s = solver->e->system;
    const pfaff__islands *islands = &s->islands;
    pfaff__regime regime = solver->regime;
    size_t holding = 0;
    for (size_t k = 0; k < s->m; k++) {
        bool holds = regime.mode[k] != PFAFF_MODE_OFF && pfaff__is_two_sided(s->rows.at[k].constraint);
        work->mode[k] = holds ? PFAFF_MODE_HOLDING : PFAFF_MODE_OFF;
        holding += holds;
    }
    solver->regime.mode = work->mode;
    solver->regime.rank = solver->regime.holding = holding;
    pfaff_status status = pfaff__factorize(solver);
    solver->regime = regime;
    for (size_t i = islands->first[islands->large]; i < islands->first[islands->large + 1]; i++)
        work->scale[i] = solver->scale[islands->member[i]];
    return status;
}

static void solve_large(pfaff__solver *solver, double *local)
{
    const pfaff_system *s = solver->e->system;
    const uint32_t *first = s->islands.first + s->islands.large, *member = s->islands.member + first[0];
    double *x = memset(solver->sparse.vector[0], 0, (s->n + s->m) * sizeof *x);
    for (size_t i = 0; i < first[1] - first[0]; i++)
        x[member[i]] = local[i];
    pfaff__back_substitute(solver, x);
    for (size_t i = 0; i < first[1] - first[0]; i++)
        local[i] = member[i] < s->n ? x[member[i]] : 0 - x[member[i]];
}

pfaff_status pfaff__factor_islands(pfaff__solver *solver, const pfaff__island_work *work)
{
    pfaff__equations *e = solver->e;
    const pfaff_system *s = e->system;
    const pfaff__islands *islands = &s->islands;
    pfaff__usual_masses(e, work->masses);
    for (size_t i = 0; i < islands->first[islands->count]; i++) {
        double mass = islands->member[i] < s->n ? work->masses[islands->member[i]] : 0;
        work->scale[i] = mass > 0 ? 1 / sqrt(mass) : 0;
    }
    for (size_t island = 0; island < islands->count; island++) {
        size_t first = islands->first[island], size = islands->first[island + 1] - first;
        if (island == islands->large)
            continue;
        double *a = work->factors + islands->offset[island];
        fill(e, islands->member + first, size, a);
        equilibrate(a, size, work->scale + first);
        decompose(a, size, work->pivot + first);
        for (size_t i = first; i < first + size && islands->member[i] < s->n; i++) {
            if (work->pivot[i] == PFAFF__NONE)
                return pfaff__fail(
                    e->message, PFAFF_E_SINGULAR,
                    "at t = %s, '%s' takes no kinetic energy, and no two-sided constraint holds it",
                    pfaff__when(e).text, s->coordinates.at[islands->member[i]].name);
        }
    }
    return islands->large == SIZE_MAX ? PFAFF_OK : factor_large(solver, work);
}

void pfaff__solve_island(pfaff__solver *solver, const pfaff__island_work *work, size_t island)
{
    const pfaff_system *s = solver->e->system;
    if (island == s->islands.large) {
        solve_large(solver, work->local);
        return;
    }
    size_t first = s->islands.first[island], size = s->islands.first[island + 1] - first, r = 0;
    const double *a = work->factors + s->islands.offset[island], *scale = work->scale + first;
    const uint32_t *pivot = work->pivot + first;
    double *b = work->local;
    for (size_t i = 0; i < size; i++)
        b[i] *= scale[i];
    for (size_t c = 0; c < size; c++) {
        if (pivot[c] == PFAFF__NONE)
            continue;
        double top = b[pivot[c]];
        b[pivot[c]] = b[r];
        b[r++] = top;
        for (size_t i = r; i < size && top != 0; i++)
            b[i] -= top * a[i + c * size];
    }
    for (size_t c = size; c-- > 0;) {
        double x = 0;
        if (pivot[c] != PFAFF__NONE) {
            r--;
            x = b[r] / a[r + c * size];
            for (size_t i = 0; i < r; i++)
                b[i] -= x * a[i + c * size];
        }
        b[c] = s->islands.member[first + c] < s->n ? x * scale[c] : 0 - x * scale[c];
    }
}

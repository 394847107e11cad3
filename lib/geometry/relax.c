/* Shortens a mesh by damped Newton steps on its energy plus a penalty on the demands.
 *
 * A penalty needs no independent rows, so redundant constraints and abnormal paths are ordinary here. Its
 * weight follows the multipliers: low enough that steps can be long, and high enough that the path keeps its
 * shape. At the end, the demands are shifted by what is left of them, as in the method of multipliers. */
#include "base/carve.h"
#include "base/dense.h"
#include "geometry/mesh.h"
#include <cblas.h>
#include <lapacke.h>
#include <string.h>

typedef struct {
    const pfaff__transfer *c;
    pfaff__mesh *mesh;
    pfaff__extent extent;
    size_t band;
    pfaff__appraisal here, there;
    double *pulls, *shifts, *forecast; /* by demand */
    bool *acts;
    double *damper, *gram, *matrix, *step, *trial, *best, *spare, *trust;
    double worth, damping; /* of the energy, which is 0 or 1; and of the damper */
    double gain;           /* that the last step promised */
    char *block;
} relaxer;

static void carve(relaxer *r, pfaff__carver *carver)
{
    size_t demands = r->extent.demands, unknowns = r->extent.unknowns;
    double **by_demand[] = {&r->here.demands, &r->there.demands, &r->pulls, &r->shifts, &r->forecast};
    double **by_unknown[] = {&r->here.gradient, &r->step, &r->trial, &r->best, &r->spare};
    double **bands[] = {&r->here.hessian, &r->damper, &r->gram, &r->matrix};
    for (size_t i = 0; i < 5; i++) {
        *by_demand[i] = pfaff__carve_doubles(carver, demands);
        *by_unknown[i] = pfaff__carve_doubles(carver, unknowns);
    }
    for (size_t i = 0; i < 4; i++)
        *bands[i] = pfaff__carve_doubles(carver, r->band);
    r->here.slopes = pfaff__carve_doubles(carver, demands * r->extent.width);
    r->trust = pfaff__carve_doubles(carver, r->c->n);
    r->acts = pfaff__carve(carver, demands, sizeof *r->acts);
}

/* Steps are damped as their own speed would count, but an angle with little inertia is held back more. */
static void begin(relaxer *r, const pfaff__transfer *c, pfaff__mesh *mesh, double worth, double damping)
{
    *r = (relaxer){
        .c = c, .mesh = mesh, .extent = pfaff__extent_of(c, mesh), .worth = worth, .damping = damping};
    r->band = r->extent.unknowns * (r->extent.width + 1);
    pfaff__carver carver = {0};
    carve(r, &carver);
    r->block = memset(pfaff__take_raw(c->space->heap, carver.used, 1), 0, carver.used);
    carve(r, &(pfaff__carver){.block = r->block});
    for (size_t j = 0; j < c->n; j++)
        r->trust[j] = fmin(c->unit[j], 4 * c->turn[j] / c->length);
    pfaff__add_stiffness(c, mesh, r->trust, r->damper);
}

static size_t first_unknown(const relaxer *r, size_t demand)
{
    return pfaff__element_of(r->c, r->mesh, r->extent, demand) * PFAFF__ELEMENT * r->c->n;
}

static double unmet(const relaxer *r, size_t demand, double value)
{
    return value > 0 && pfaff__is_one_sided(r->c, r->extent, demand) ? 0 : value;
}

/* The sum of the squares of what is not met. */
static double excess_of(const relaxer *r, const double *demands, const double *shifts)
{
    double sum = 0;
    for (size_t i = 0; i < r->extent.demands; i++) {
        double value = unmet(r, i, shifts ? demands[i] + shifts[i] : demands[i]);
        sum += value * value;
    }
    return sum;
}

static double merit_of(const relaxer *r, const pfaff__appraisal *a)
{
    return r->worth * a->energy + r->mesh->stiffness / 2 * excess_of(r, a->demands, r->shifts);
}

static bool is_sound(const relaxer *r, const double *band, int columns)
{
    return pfaff__finite(band, (size_t)columns * (r->extent.width + 1));
}

static void add_squares(const relaxer *r, size_t first, size_t count, double weight, double *band)
{
    int width = (int)r->extent.width;
    if (count == 0)
        return;
    double *block = band + first_unknown(r, first) * (r->extent.width + 1);
    if (is_sound(r, block, width))
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, width, (int)count, weight,
                    r->here.slopes + first * r->extent.width, width, 1, block, width);
}

static bool take_slopes(relaxer *r)
{
    if (!pfaff__appraise(r->c, r->mesh, r->mesh->x, r->pulls, r->worth, &r->here))
        return false;
    memset(r->gram, 0, r->band * sizeof *r->gram);
    for (size_t e = 0; e < r->mesh->elements; e++)
        add_squares(r, e * r->extent.to_an_element, PFAFF__ELEMENT * r->c->bound, 1, r->gram);
    add_squares(r, r->extent.demands - r->c->goals, r->c->goals, 1, r->gram);
    return true;
}

/* Cholesky's method, an element at a time: its last node goes with the next one. The very first is the start,
 * and stays out of the matrix. */
static bool decompose(const relaxer *r)
{
    int n = (int)r->c->n, width = (int)r->extent.width;
    for (size_t e = 0; e < r->mesh->elements; e++) {
        int skipped = e ? 0 : n, shared = e + 1 < r->mesh->elements ? n : 0, own = width - skipped - shared;
        double *block = r->matrix + (e * PFAFF__ELEMENT * r->c->n + (size_t)skipped) * (r->extent.width + 1);
        if (!is_sound(r, block, own) || LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', own, block, width) != 0)
            return false;
        cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, shared, own, 1, block,
                    width, block + own, width);
        if (!is_sound(r, block, own))
            return false;
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, shared, own, -1, block + own, width, 1,
                    block + (size_t)own * (r->extent.width + 1), width);
    }
    return true;
}

static bool factorize(relaxer *r)
{
    *r->c->effort += (double)r->band * (double)(r->extent.width + 40);
    for (size_t i = 0; i < r->band; i++)
        r->matrix[i] = r->here.hessian[i] + r->mesh->stiffness * r->gram[i] + r->damping * r->damper[i];
    for (size_t i = 0; i < r->extent.demands; i++) {
        if (r->acts[i] && pfaff__is_one_sided(r->c, r->extent, i))
            add_squares(r, i, 1, r->mesh->stiffness, r->matrix);
    }
    return pfaff__finite(r->matrix, r->band) && decompose(r);
}

/* Solves for minus the gradient that is there, and that of the penalty on `demands` less `wanted`. */
static bool solve(const relaxer *r, const double *demands, const double *wanted, double *x)
{
    size_t n = r->c->n, width = r->extent.width;
    for (size_t i = 0; i < r->extent.demands; i++) {
        double pull = r->mesh->stiffness * (demands[i] + r->shifts[i] - (wanted ? wanted[i] : 0));
        if (r->acts[i])
            pfaff__add_times(x + first_unknown(r, i), -pull, r->here.slopes + i * width, width);
    }
    memset(x, 0, n * sizeof *x);
    int count = (int)(r->extent.unknowns - n);
    return pfaff__finite(x, r->extent.unknowns) &&
           LAPACKE_dpbtrs_work(LAPACK_COL_MAJOR, 'L', count, (int)width - 1, 1, r->matrix + n * (width + 1),
                               (int)width + 1, x + n, count) == 0 &&
           pfaff__finite(x, r->extent.unknowns);
}

/* One-sided demands come and go until the linear forecast agrees with them. Sets the gain. */
static bool plan_step(relaxer *r)
{
    enum { MOST_ROUNDS = 6 };
    size_t width = r->extent.width, changes = 1;
    int count = (int)r->extent.unknowns;
    for (size_t i = 0; i < r->extent.demands; i++)
        r->forecast[i] = r->pulls[i] < 0 ? -1 : r->here.demands[i] + r->shifts[i];
    for (int round = 0; round < MOST_ROUNDS && changes; round++) {
        for (size_t i = 0; i < r->extent.demands; i++)
            r->acts[i] = r->forecast[i] <= 0 || !pfaff__is_one_sided(r->c, r->extent, i);
        for (size_t i = 0; i < r->extent.unknowns; i++)
            r->step[i] = -r->here.gradient[i];
        if (!factorize(r) || !solve(r, r->here.demands, NULL, r->step))
            return false;
        changes = 0;
        for (size_t i = 0; i < r->extent.demands; i++) {
            r->forecast[i] = r->here.demands[i] + r->shifts[i] +
                             pfaff__inner(r->here.slopes + i * width, r->step + first_unknown(r, i), width);
            changes += pfaff__is_one_sided(r->c, r->extent, i) && r->acts[i] != (r->forecast[i] <= 0);
        }
    }
    memcpy(r->spare, r->here.gradient, r->extent.unknowns * sizeof *r->spare);
    cblas_dsbmv(CblasColMajor, CblasLower, count, (int)width - 1, 0.5, r->here.hessian, (int)width + 1, r->step,
                1, 1, r->spare, 1);
    r->gain =
        r->mesh->stiffness / 2 * (excess_of(r, r->here.demands, r->shifts) - excess_of(r, r->forecast, NULL)) -
        pfaff__inner(r->spare, r->step, count);
    return isfinite(r->gain);
}

/* A straight step leaves the curved demands, and a few corrections with the same matrix bring it back. Returns
 * what it gains, and leaves the point in `best`. */
static double try_step(relaxer *r, double merit)
{
    enum { CORRECTIONS = 4 };
    double gained = -INFINITY;
    for (size_t i = 0; i < r->extent.unknowns; i++)
        r->trial[i] = r->mesh->x[i] + r->step[i];
    for (int round = 0; pfaff__appraise(r->c, r->mesh, r->trial, NULL, 0, &r->there); round++) {
        double now = merit - merit_of(r, &r->there);
        if (!(now > gained))
            break;
        gained = now;
        memcpy(r->best, r->trial, r->extent.unknowns * sizeof *r->best);
        r->mesh->excess = excess_of(r, r->there.demands, NULL);
        r->mesh->energy = r->there.energy;
        if (gained > 0.9 * r->gain || round == CORRECTIONS ||
            !solve(r, r->there.demands, r->forecast,
                   memset(r->spare, 0, r->extent.unknowns * sizeof *r->spare)))
            break;
        pfaff__add_times(r->trial, 1, r->spare, r->extent.unknowns);
    }
    return gained;
}

/* Returns false if no step helps. A gain that rounding would hide is taken on trust. */
static bool descend(relaxer *r)
{
    pfaff__poll(&r->c->space->job);
    if (!take_slopes(r))
        return false;
    double merit = merit_of(r, &r->here), noise = 1e-13 * merit;
    for (int attempt = 0; attempt < 30; attempt++) {
        double gained = plan_step(r) && r->gain > -noise ? try_step(r, merit) : -INFINITY;
        if (gained > 0.05 * r->gain - noise) {
            memcpy(r->mesh->x, r->best, r->extent.unknowns * sizeof *r->best);
            for (size_t i = 0; i < r->extent.demands; i++)
                r->pulls[i] = r->worth * r->mesh->stiffness * unmet(r, i, r->forecast[i]);
            r->damping *= gained > 0.75 * r->gain - noise ? (attempt ? 0.5 : 0.2)
                          : gained > 0.3 * r->gain        ? 1
                                                          : 2;
            r->damping = fmax(r->damping, 1e-12);
            return true;
        }
        r->damping = fmax(r->damping * (attempt < 3 ? 4 : 16), r->worth * 1e-6);
    }
    r->mesh->excess = excess_of(r, r->here.demands, NULL);
    r->mesh->energy = r->here.energy;
    return false;
}

static bool finish(relaxer *r, bool outcome)
{
    pfaff__give_back(r->c->space->heap, r->block);
    return outcome;
}

bool pfaff__make_admissible(const pfaff__transfer *c, pfaff__mesh *mesh)
{
    relaxer r;
    begin(&r, c, mesh, 0, 0.05);
    double stiffness = mesh->stiffness;
    mesh->stiffness = 1;
    mesh->excess = INFINITY;
    double recent = INFINITY;
    for (int step = 1; step <= 80 && descend(&r) && mesh->excess > 1e-9 * mesh->energy; step++) {
        if (step % 10 == 0 && mesh->excess > 0.9 * recent)
            break;
        recent = step % 10 ? recent : mesh->excess;
    }
    mesh->stiffness = stiffness;
    return finish(&r, mesh->excess <= 1e-6 * mesh->energy);
}

/* The penalty's part of the energy; that is also how much the energy will rise as the demands are met. */
static double share_of(const pfaff__mesh *mesh)
{
    return mesh->stiffness * mesh->excess / mesh->energy;
}

static bool is_still(const relaxer *r, double tolerance)
{
    return r->gain * (1 + 30 * r->damping) < tolerance * r->mesh->energy;
}

pfaff__descent_end pfaff__shorten(const pfaff__transfer *c, pfaff__mesh *mesh, double rival)
{
    enum { MOST_STEPS = 200, SOFTENING_STEPS = 40 };
    relaxer r;
    begin(&r, c, mesh, 1, mesh->damping);
    pfaff__descent_end end = DESCENT_SLOW;
    for (int step = 1; step <= MOST_STEPS && end == DESCENT_SLOW && descend(&r); step++) {
        double share = share_of(mesh);
        bool is_calm = is_still(&r, 1e-3);
        if (share < 0.01 && is_still(&r, 1e-5))
            end = DESCENT_SETTLED;
        else if (mesh->stiffness > 1e14 ||
                 (step > 8 && mesh->energy - 40 * r.gain * (1 + r.damping) > 1.3 * rival))
            end = DESCENT_LOST;
        else if (step % 3 == 0 && pfaff__mesh_defect(c, mesh) > PFAFF__COARSE)
            end = DESCENT_COARSE;
        else if (share > (is_calm ? 0.01 : 0.1))
            mesh->stiffness *= 4;
        else if (share < (step < SOFTENING_STEPS ? 5e-3 : 5e-4) && !is_calm)
            mesh->stiffness = fmax(mesh->stiffness / 3, 100);
    }
    mesh->damping = fmin(fmax(r.damping, 0.02), 1);
    mesh->energy *= end == DESCENT_SETTLED ? 1 + share_of(mesh) : 1;
    finish(&r, true);
    return end == DESCENT_SLOW && !(share_of(mesh) < 0.1) ? DESCENT_LOST : end;
}

bool pfaff__tighten(const pfaff__transfer *c, pfaff__mesh *mesh)
{
    enum { MOST_STEPS = 120 };
    relaxer r;
    begin(&r, c, mesh, 1, 1e-3);
    double before = INFINITY;
    bool is_done = false;
    for (int step = 0; step < MOST_STEPS && !is_done && descend(&r); step++) {
        if (!is_still(&r, isinf(before) ? 1e-7 : 1e-11))
            continue;
        if (isinf(before) && (share_of(mesh) > 1e-4 || mesh->stiffness < 1e5) && mesh->stiffness < 1e12) {
            mesh->stiffness *= 10;
            continue;
        }
        is_done = mesh->excess < 1e-24 * mesh->energy || mesh->excess > before / 4;
        before = mesh->excess;
        for (size_t i = 0; i < r.extent.demands; i++)
            r.shifts[i] = r.pulls[i] / mesh->stiffness;
    }
    return finish(&r, is_done);
}

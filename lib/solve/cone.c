/* What a contact can give, and the sharing of a load that keeps every contact within that.
 *
 * Among dependent rows the least-norm sharing may have a leg pull, or a tyre pass its limit, where another
 * sharing would not. Newton's method then finds the least self-stress z, under a penalty on the excess that is
 * raised in stages. The last stage starts z anew, which removes the excess that a finite penalty leaves. */
#include "solve/contact.h"
#include <lapacke.h>
#include <string.h>

double pfaff__top_limit(const pfaff__solver *solver, const pfaff__contact *c)
{
    const double *limit = pfaff__limits(solver) + c->first;
    double top = limit[0];
    for (size_t i = 1; i < c->rows; i++)
        top = pfaff__larger(limit[i], top);
    return top;
}

double pfaff__stretch(const pfaff__solver *solver, const pfaff__contact *c, size_t i)
{
    const double *limit = pfaff__limits(solver) + c->first;
    return limit[0] * limit[i] > 0 ? limit[0] / limit[i] : 1;
}

static double load_on(const pfaff__solver *solver, const pfaff__contact *c)
{
    const double *multipliers = pfaff__setting(solver->e, VAR_MULTIPLIER) + c->first;
    double load = fabs(multipliers[0]);
    for (size_t i = 1; i < c->rows; i++)
        load = hypot(load, multipliers[i] * pfaff__stretch(solver, c, i));
    return load;
}

double pfaff__headroom(const pfaff__solver *solver, const pfaff__contact *c)
{
    if (c->law == LAW_ONE_SIDED)
        return c->side * pfaff__setting(solver->e, VAR_MULTIPLIER)[c->first];
    return pfaff__limits(solver)[c->first] - load_on(solver, c);
}

typedef struct {
    pfaff__solver *solver;
    const double *y;
    size_t holding, stresses, height; /* the last is of the least-squares problem */
    double *basis, *matrix, *right, *base, *z, *trial, *along;
    uint32_t *place; /* by row: where it stands in `order` */
    pfaff_status trouble;
} fit;

static size_t carve(fit *f, const pfaff_system *s, char *block)
{
    size_t room = s->contact_room ? s->room : 0, stresses = pfaff__stress_room(s);
    pfaff__carver carver = {block, 0};
    f->basis = pfaff__carve_doubles(&carver, room * stresses);
    f->matrix = pfaff__carve_doubles(&carver, 3 * room * stresses);
    f->right = pfaff__carve_doubles(&carver, 3 * room);
    double **vectors[] = {&f->base, &f->z, &f->trial, &f->along};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = pfaff__carve_doubles(&carver, room);
    f->place = pfaff__carve(&carver, room ? s->m : 0, sizeof *f->place);
    return carver.used;
}

size_t pfaff__fitting_bytes(const pfaff_system *s)
{
    return carve(&(fit){0}, s, NULL);
}

static double excess_of(const pfaff__solver *solver, const pfaff__contact *c)
{
    bool bound = c->law != LAW_CLUTCH && pfaff__mode_of(solver, c) == PFAFF_MODE_HOLDING;
    return bound ? pfaff__larger(-pfaff__headroom(solver, c), 0) : 0;
}

static double squared_excess(const pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    double sum = 0;
    for (size_t i = 0; i < s->contacts.count; i++) {
        double excess = excess_of(solver, &s->contacts.at[i]);
        sum += excess * excess;
    }
    return sum;
}

/* Puts the multipliers of a self-stress in the setting. */
static double cost_at(fit *f, const double *z, double penalty)
{
    double *multipliers = pfaff__setting(f->solver->e, VAR_MULTIPLIER);
    for (size_t j = 0; j < f->holding; j++) {
        double change = 0;
        for (size_t k = 0; k < f->stresses; k++)
            change += f->basis[j + k * f->holding] * z[k];
        multipliers[f->solver->order[j] - 1] = f->base[j] + change;
    }
    if (f->trouble == PFAFF_OK)
        f->trouble = pfaff__evaluate_limits(f->solver->e, f->y);
    return pfaff__inner(z, z, f->stresses) + penalty * squared_excess(f->solver);
}

static void add_spaced(const fit *f, double factor, const double *from, size_t from_stride, double *to,
                       size_t stride)
{
    for (size_t k = 0; k < f->stresses && factor != 0; k++)
        to[k * stride] += factor * from[k * from_stride];
}

/* to += factor * the change of a row's multiplier with z */
static void add_slope(const fit *f, size_t row, double factor, double *to, size_t stride)
{
    if (f->solver->regime.mode[row] == PFAFF_MODE_HOLDING)
        add_spaced(f, factor, f->basis + f->place[row], f->holding, to, stride);
}

/* One equation for the excess, and for a round limit one to each row for its curvature. Returns how many. */
static size_t add_friction(fit *f, const pfaff__contact *c, double weight, double excess, double *equation)
{
    const pfaff__solver *solver = f->solver;
    const pfaff_system *s = solver->e->system;
    const double *multipliers = pfaff__setting(solver->e, VAR_MULTIPLIER) + c->first;
    const pfaff__pattern *pattern = &s->limit_gradient;
    double load = load_on(solver, c);
    memset(f->along, 0, f->stresses * sizeof *f->along);
    for (size_t i = 0; i < c->rows && load > 0; i++) {
        double stretch = pfaff__stretch(solver, c, i);
        add_slope(f, c->first + i, stretch * stretch * multipliers[i] / load, f->along, 1);
    }
    add_spaced(f, weight, f->along, 1, equation, f->height);
    for (size_t k = pattern->first.at[c->first]; k < pattern->first.at[c->first + 1]; k++) {
        if (pattern->column.at[k] >= s->n)
            add_slope(f, pattern->column.at[k] - s->n, -weight * pfaff__limits(solver)[2 * s->m + k], equation,
                      f->height);
    }
    if (c->rows == 1 || !(load > 0))
        return 1;
    for (size_t i = 0; i < c->rows; i++) {
        double bend = weight * sqrt(excess / load) * pfaff__stretch(solver, c, i);
        add_slope(f, c->first + i, bend, equation + 1 + i, f->height);
        add_spaced(f, -bend * multipliers[i] / load, f->along, 1, equation + 1 + i, f->height);
    }
    return 1 + c->rows;
}

/* Leaves Newton's step in `right`. */
static bool find_step(fit *f, double penalty)
{
    pfaff__solver *solver = f->solver;
    const pfaff_system *s = solver->e->system;
    size_t used = 0, size = f->height * f->stresses;
    double weight = sqrt(penalty);
    memset(f->matrix, 0, size * sizeof *f->matrix);
    memset(f->right, 0, f->height * sizeof *f->right);
    for (size_t i = 0; i < s->contacts.count; i++) {
        const pfaff__contact *c = &s->contacts.at[i];
        double excess = excess_of(solver, c);
        if (excess == 0)
            continue;
        f->right[used] = -weight * excess;
        if (c->law == LAW_FRICTION)
            used += add_friction(f, c, weight, excess, f->matrix + used);
        else
            add_slope(f, c->first, -weight * c->side, f->matrix + used++, f->height);
    }
    for (size_t j = 0; j < f->stresses; j++, used++) {
        f->matrix[used + j * f->height] = 1;
        f->right[used] = -f->z[j];
    }
    return pfaff__finite(f->matrix, size) && pfaff__finite(f->right, used) &&
           LAPACKE_dgels_work(LAPACK_COL_MAJOR, 'N', (int)used, (int)f->stresses, 1, f->matrix, (int)f->height,
                              f->right, (int)f->height, solver->lapack, solver->lapack_length) == 0;
}

static void minimize(fit *f, double penalty, double negligible)
{
    double cost = cost_at(f, f->z, penalty);
    for (int iteration = 0; iteration < 40 && f->trouble == PFAFF_OK && find_step(f, penalty); iteration++) {
        double length = pfaff__largest(f->right, f->stresses), share = 2, lower = INFINITY;
        while (!(lower <= cost * (1 + 1e-13)) && (share /= 2) * length > negligible) {
            for (size_t j = 0; j < f->stresses; j++)
                f->trial[j] = f->z[j] + share * f->right[j];
            lower = cost_at(f, f->trial, penalty);
        }
        if (!(lower <= cost * (1 + 1e-13))) {
            cost_at(f, f->z, penalty);
            return;
        }
        memcpy(f->z, f->trial, f->stresses * sizeof *f->z);
        if (lower >= cost * (1 - 1e-13))
            return;
        cost = lower;
    }
}

static void start_from_here(fit *f)
{
    for (size_t j = 0; j < f->holding; j++)
        f->base[j] = pfaff__setting(f->solver->e, VAR_MULTIPLIER)[f->solver->order[j] - 1];
    memset(f->z, 0, f->stresses * sizeof *f->z);
}

pfaff_status pfaff__fit_cones(pfaff__solver *solver, const double *y)
{
    const pfaff_system *s = solver->e->system;
    double *multipliers = pfaff__setting(solver->e, VAR_MULTIPLIER);
    double negligible = 1e-15 * pfaff__largest(multipliers, s->m);
    if (!(squared_excess(solver) > negligible * negligible))
        return PFAFF_OK;
    size_t holding = solver->regime.holding;
    fit f = {solver, y, holding, .height = 3 * holding};
    carve(&f, s, solver->fitting);
    for (size_t j = 0; j < holding; j++)
        f.place[solver->order[j] - 1] = (uint32_t)j;
    f.stresses = pfaff__contact_stresses(solver, f.basis);
    if (f.stresses == 0)
        return PFAFF_OK;

    static const double penalties[] = {1e1, 1e3, 1e5, 1e8, 1e11};
    start_from_here(&f);
    for (size_t i = 0; i < sizeof penalties / sizeof *penalties; i++)
        minimize(&f, penalties[i], negligible);
    start_from_here(&f);
    minimize(&f, 1e11, negligible);
    for (size_t i = 0; i < s->contacts.count; i++) {
        const pfaff__contact *c = &s->contacts.at[i];
        if (c->law == LAW_ONE_SIDED && fabs(multipliers[c->first]) <= 16 * negligible)
            multipliers[c->first] = 0;
    }
    return f.trouble == PFAFF_OK ? pfaff__evaluate_limits(solver->e, y) : f.trouble;
}

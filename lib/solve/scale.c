/* Scaling, and what counts as zero. Thresholds are ratios of like things, so no choice of units moves them. */
#include "solve/solver.h"
#include <float.h>
#include <string.h>

/* About 1/size, as a power of two so that scaling by it is exact; 0 for 0. */
static double reciprocal_power(double size)
{
    if (!(size > 0))
        return 0;
    enum { BIAS = DBL_MAX_EXP - 1, SHIFT = DBL_MANT_DIG - 1 };
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    int exponent = (int)(bits >> SHIFT) - BIAS;
    bits = (uint64_t)(BIAS + (exponent < -500 ? 500 : exponent > 500 ? -500 : -exponent)) << SHIFT;
    memcpy(&size, &bits, sizeof bits);
    return size;
}

/* Scales rows by the coordinates that have a scale, then massless coordinates by those rows. */
static bool spread_scales(pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    const pfaff__pattern *pattern = &s->jacobian;
    const double *a = solver->e->jacobian;
    double *column = solver->scale, *row = column + s->n;
    bool spread = false;
    for (size_t r = 0; r < s->m; r++) {
        double largest = 0;
        for (size_t k = pattern->first.at[r]; k < pattern->first.at[r + 1] && row[r] == 0; k++)
            largest = pfaff__larger(fabs(a[k]) * column[pattern->column.at[k]], largest);
        if (largest > 0)
            row[r] = reciprocal_power(largest);
    }
    size_t scaled = 0;
    while (scaled < s->n && column[scaled] != 0)
        scaled++;
    if (scaled == s->n)
        return false;
    double *reach = memset(solver->lapack, 0, s->n * sizeof *reach);
    for (size_t r = 0; r < s->m; r++) {
        for (size_t k = pattern->first.at[r]; k < pattern->first.at[r + 1]; k++)
            reach[pattern->column.at[k]] = pfaff__larger(fabs(a[k]) * row[r], reach[pattern->column.at[k]]);
    }
    for (size_t i = 0; i < s->n; i++) {
        if (column[i] == 0 && reach[i] > 0) {
            column[i] = reciprocal_power(reach[i]);
            spread = true;
        }
    }
    return spread;
}

static size_t diagonal_of(const pfaff_system *s, size_t i)
{
    size_t k = s->mass.first.at[i];
    while (k < s->mass.first.at[i + 1] && s->mass.column.at[k] != i)
        k++;
    return k < s->mass.first.at[i + 1] ? k : SIZE_MAX;
}

static double own_mass(const pfaff__equations *e, size_t i)
{
    size_t k = diagonal_of(e->system, i);
    return k == SIZE_MAX ? 0 : fabs(e->mass[k]);
}

static void lend_mass(const pfaff__equations *e, size_t row, double *masses)
{
    const pfaff_system *s = e->system;
    const pfaff__pattern *pattern = &s->jacobian;
    double heaviest = 0, square = 0;
    for (size_t k = pattern->first.at[row]; k < pattern->first.at[row + 1]; k++) {
        size_t at = diagonal_of(s, pattern->column.at[k]);
        if (at == SIZE_MAX || pfaff__is_fixed(&s->graph, s->results[PROGRAM_INERTIA].at[at]))
            return;
        heaviest = pfaff__larger(fabs(e->mass[at]), heaviest);
        square += e->jacobian[k] * e->jacobian[k];
    }
    for (size_t k = pattern->first.at[row]; k < pattern->first.at[row + 1]; k++) {
        double *mass = &masses[pattern->column.at[k]];
        *mass = pfaff__larger(0.25 * heaviest * (e->jacobian[k] * e->jacobian[k] / square), *mass);
    }
}

void pfaff__usual_masses(const pfaff__equations *e, double *masses)
{
    const pfaff_system *s = e->system;
    bool may_lend = !s->is_sparse || s->saddle.lenders.count;
    for (size_t i = 0; i < s->n; i++)
        masses[i] = own_mass(e, i);
    for (size_t i = 0; may_lend && i < s->islands.first[s->islands.count]; i++) {
        if (s->islands.member[i] >= s->n && e->mode[s->islands.member[i] - s->n] == PFAFF_MODE_HOLDING)
            lend_mass(e, s->islands.member[i] - s->n, masses);
    }
}

/* Brings those masses and the largest entry of each row near 1. */
void pfaff__equilibrate(pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    double *scale = memset(solver->scale, 0, (s->n + s->m) * sizeof *scale);
    pfaff__usual_masses(solver->e, scale);
    for (size_t i = 0; i < s->n; i++)
        scale[i] = reciprocal_power(sqrt(scale[i]));
    for (size_t i = 0; i <= s->n; i++) {
        if (i < s->n && scale[i] != 0)
            continue;
        while (spread_scales(solver))
            continue;
        if (i < s->n && scale[i] == 0)
            scale[i] = 1; /* out of reach of any mass */
    }
    for (size_t k = s->n; k < s->n + s->m; k++)
        scale[k] = scale[k] == 0 ? 1 : scale[k];
}

/* The inside of a callback is hidden: take its terms to be as large as its rows suggest. */
static void bound_callback_rows(pfaff__solver *solver, const double *y)
{
    const pfaff__equations *e = solver->e;
    const pfaff_system *s = e->system;
    double *gap = solver->row_rounding + (e->gap - e->jacobian), *slip = gap + s->m;
    double reach = pfaff__largest(y, s->n);
    for (size_t k = 0; k < s->m; k++) {
        const pfaff_constraint *c = s->rows.at[k].constraint;
        if (!pfaff__from_callbacks(c))
            continue;
        const double *a = e->jacobian + s->jacobian.first.at[k];
        double slip_unit =
            pfaff__largest(a, s->n) * (c->coefficients ? DBL_EPSILON : 1e-13); /* finite differences */
        for (size_t j = 0; j < s->n; j++) {
            gap[k] += fabs(a[j]) * (DBL_EPSILON * (fabs(y[j]) + 1e-3 * reach));
            slip[k] += slip_unit * fabs(y[s->n + j]);
        }
    }
}

pfaff_status pfaff__evaluate_with_rounding(pfaff__solver *solver, const double *y, const bool *held)
{
    pfaff__equations *e = solver->e;
    const pfaff_system *s = e->system;
    double noise[2] = {pfaff__largest(y, s->n) + solver->blur / DBL_EPSILON, pfaff__largest(y + s->n, s->n)};
    for (size_t i = 0; i < s->ny; i++)
        solver->slack[i] = i >= 2 * s->n ? 0 : DBL_EPSILON * (held && held[i] ? 1e-6 : 1e-3) * noise[i >= s->n];
    const pfaff__program programs[] = {PROGRAM_ROWS, PROGRAM_CONDITIONS};
    for (size_t i = 0; i < 2; i++) {
        pfaff__program p = programs[i];
        pfaff__tape_run(&s->tape[p], y, e->results[p], e->setting, e->work[p]);
        pfaff__tape_rounding(&s->tape[p], (const double *const[]){solver->slack, NULL}, e->work[p],
                             solver->bounds, i == 0 ? solver->row_rounding : solver->condition_rounding);
    }
    if (!s->has_callbacks)
        return PFAFF_OK;
    pfaff_status status = pfaff__call_constraints(e, y, false);
    bound_callback_rows(solver, y);
    return status;
}

double pfaff__position_blur(const pfaff__solver *solver)
{
    const pfaff__equations *e = solver->e;
    const uint32_t *first = e->system->jacobian.first.at;
    double blur = 0;
    for (size_t k = 0; k < e->system->m; k++) {
        double slope = pfaff__largest(e->jacobian + first[k], first[k + 1] - first[k]);
        if (e->mode[k] == PFAFF_MODE_HOLDING && slope > 0)
            blur = pfaff__larger(pfaff__gap_rounding(solver, k) / slope, blur);
    }
    return pfaff__smaller(blur, 1e3 * DBL_EPSILON); /* a row that all but vanishes places nothing */
}

size_t pfaff__first_open_row(const pfaff__solver *solver, double allowance, const double *doubt, double *bounds)
{
    const pfaff__equations *e = solver->e;
    const pfaff_system *s = e->system;
    for (size_t k = 0; k < s->m; k++) {
        for (size_t level = 0, i = k; level < 2 && e->mode[k] == PFAFF_MODE_HOLDING; level++, i += s->m) {
            double allowed = allowance * pfaff__gap_rounding(solver, i);
            for (size_t at = s->jacobian.first.at[k]; at < s->jacobian.first.at[k + 1]; at++)
                allowed += fabs(e->jacobian[at]) * doubt[level];
            if (bounds)
                bounds[i] = allowed;
            if (!(fabs(e->gap[i]) <= allowed))
                return k;
        }
    }
    return s->m;
}

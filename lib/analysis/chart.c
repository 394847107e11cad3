/* Minimal coordinates, by Gauss-Jordan elimination of the linearized constraints: each pivot is an entry of y
 * that follows the others. */
#include "analysis/point.h"
#include <string.h>

typedef struct {
    pfaff__point *p;
    pfaff__matrix rows; /* one to a column, in units, with its largest entry 1 */
    uint32_t *row_of;   /* by entry of y */
    bool *is_used;
} elimination;

/* What the model's start gives is what its author thinks of as free, and a velocity goes with its position.
 * Neither outweighs a pivot that is much better. Between equals, the earlier coordinate stays. */
static double readiness(const elimination *x, size_t j)
{
    const pfaff_system *s = x->p->s;
    bool is_velocity = j >= s->n;
    return (s->held[j] ? 0.03 : 1) * (is_velocity && x->row_of[j - s->n] == PFAFF__NONE ? 0.01 : 1) *
           (1 + 1e-6 * (double)j);
}

static void sweep_out(elimination *x, size_t row, size_t j)
{
    double *pivot_row = pfaff__column(x->rows, row), pivot = pivot_row[j];
    for (size_t i = 0; i < x->rows.rows; i++)
        pivot_row[i] /= pivot;
    for (size_t k = 0; k < x->rows.columns; k++) {
        double *other = pfaff__column(x->rows, k), share = other[j];
        for (size_t i = 0; i < x->rows.rows && k != row && share != 0; i++)
            other[i] -= share * pivot_row[i];
    }
    x->row_of[j] = (uint32_t)row;
    x->is_used[row] = true;
}

static bool eliminate_one(elimination *x, size_t level, double least)
{
    const pfaff_system *s = x->p->s;
    size_t best_row = 0, best_entry = 0;
    double best = 0;
    for (size_t k = level * s->m; k < (level + 1) * s->m; k++) {
        for (size_t j = level * s->n; j < (level + 1) * s->n && !x->is_used[k]; j++) {
            double size = fabs(pfaff__column(x->rows, k)[j]);
            if (size > least && size * readiness(x, j) > best) {
                best = size * readiness(x, j);
                best_row = k;
                best_entry = j;
            }
        }
    }
    if (best > 0)
        sweep_out(x, best_row, best_entry);
    return best > 0;
}

static void load_rows(elimination *x)
{
    const pfaff__point *p = x->p;
    const pfaff_system *s = p->s;
    for (size_t k = 0; k < 2 * s->m; k++) {
        double *row = pfaff__column(x->rows, k);
        for (size_t j = 0; j < s->ny; j++)
            row[j] = pfaff__column(p->gradient, j)[k] * p->unit[j];
        double top = p->solver->regime.vanishing[k % s->m] ? 0 : pfaff__largest(row + k / s->m * s->n, s->n);
        for (size_t j = 0; j < s->ny; j++)
            row[j] = top > 0 ? row[j] / top : 0;
    }
}

void pfaff__choose_chart(pfaff__point *p)
{
    const pfaff_system *s = p->s;
    pfaff__chart *chart = &p->chart;
    elimination x = {p, pfaff__matrix_new(p->heap, s->ny, 2 * s->m), NULL, NULL};
    x.row_of = pfaff__take_raw(p->heap, s->ny + s->m, sizeof *x.row_of);
    x.is_used = memset(x.row_of + s->ny, 0, s->m * sizeof *x.row_of);
    memset(x.row_of, 0xff, s->ny * sizeof *x.row_of);
    load_rows(&x);
    size_t rank = p->solver->active, found[2] = {0};
    bool is_holonomic = true;
    for (size_t k = 0; k < s->m; k++)
        is_holonomic &= p->e->mode[k] != PFAFF_MODE_HOLDING || s->rows.at[k].kind == PFAFF_CONSTRAINT_HOLONOMIC;
    for (size_t level = 0; level < 2; level++) { /* the solver's rank stands, where it has one */
        while (found[level] < rank && eliminate_one(&x, level, level == 1 || is_holonomic ? 1e-14 : 1e-9))
            found[level]++;
    }
    chart->positions = s->n - found[0];
    chart->velocities = s->n - found[1];
    chart->basis.columns = 0;
    for (uint32_t j = 0; j < s->ny; j++) {
        if (x.row_of[j] != PFAFF__NONE)
            continue;
        chart->entry[chart->basis.columns] = j;
        double *column = pfaff__column(chart->basis, chart->basis.columns++);
        for (size_t i = 0; i < s->ny; i++)
            column[i] = x.row_of[i] == PFAFF__NONE
                            ? i == j
                            : 0 - pfaff__column(x.rows, x.row_of[i])[j] * p->unit[i] / p->unit[j];
    }
    pfaff__give_back(p->heap, x.rows.at);
    pfaff__give_back(p->heap, x.row_of);
}

pfaff__matrix pfaff__reduce(pfaff__point *p)
{
    const pfaff__chart *chart = &p->chart;
    size_t ny = p->s->ny, d = chart->basis.columns;
    pfaff__matrix rates = pfaff__matrix_times(p->heap, (pfaff__matrix){ny, ny, p->jacobian.at}, false,
                                              chart->basis),
                  a = pfaff__matrix_new(p->heap, d, d);
    for (size_t j = 0; j < d; j++) {
        double *rate = pfaff__column(rates, j);
        pfaff__frame_vary(&p->frame, -1, pfaff__column(chart->basis, j), rate);
        for (size_t i = 0; i < d; i++)
            pfaff__column(a, j)[i] =
                rate[chart->entry[i]] * p->unit[chart->entry[j]] / p->unit[chart->entry[i]];
    }
    pfaff__give_back(p->heap, rates.at);
    return a;
}

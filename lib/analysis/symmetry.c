/* A generator g, with a lapse of time, is a symmetry if at every state on the constraints it keeps to them,
 * commutes with y', and leaves the mass matrix as it is. All that is linear in g, so states near the point,
 * drawn at random, give the symmetries as a null space. */
#include "analysis/symmetry.h"
#include "code/slope.h"
#include <string.h>

enum { ALL_PAIRS_UP_TO = 16, LONGEST = 1200, SPARE_SAMPLES = 6 };

typedef struct {
    pfaff__symmetries *all;
    pfaff__point *p;
    double *base, reach, pace; /* y at the point; a distance in units, and the rate at which it is covered */
    uint64_t seed;
    size_t samples;
    pfaff__matrix conditions, chart;
    pfaff__matrix momenta; /* how M q' changes with y and the time, at a fixed q' */
    pfaff__tape rotations;
} sampler;

/* x[3] and y[3] belong together, as do x3 and y3, or left.x and left.y. */
static bool are_kin(const char *a, const char *b)
{
    const char *dot_a = strrchr(a, '.'), *dot_b = strrchr(b, '.');
    size_t part_a = dot_a ? (size_t)(dot_a - a) : 0, part_b = dot_b ? (size_t)(dot_b - b) : 0;
    if (part_a != part_b || strncmp(a, b, part_a) != 0)
        return false;
    const char *marks = strchr(a + part_a, '[') ? "[" : part_a ? "" : "0123456789_";
    return strcmp(a + part_a + strcspn(a + part_a, marks), b + part_b + strcspn(b + part_b, marks)) == 0;
}

/* Returns the most entries in a row of the turn. */
static size_t list_pairs(pfaff__symmetries *all)
{
    const pfaff_system *s = all->p->s;
    size_t widest = 0;
    all->shift = 1;
    all->drift = all->shift + s->ny - s->n;
    all->length = all->turn = all->drift + s->n;
    all->pairs = pfaff__take_raw(all->p->heap, LONGEST, sizeof *all->pairs);
    for (uint32_t i = 0; i < s->n; i++) {
        size_t first = all->length;
        for (uint32_t j = 0; j < s->n && all->length <= LONGEST; j++) {
            if (s->n > ALL_PAIRS_UP_TO && !are_kin(s->coordinates.at[i].name, s->coordinates.at[j].name))
                continue;
            all->pairs[all->length - all->turn][0] = i;
            all->pairs[all->length++ - all->turn][1] = j;
        }
        widest = all->length - first > widest ? all->length - first : widest;
    }
    return widest;
}

static void choose_scales(sampler *x)
{
    const pfaff__point *p = x->p;
    pfaff__symmetries *all = x->all;
    size_t n = p->s->n;
    x->reach = pfaff__larger(pfaff__point_norm(p, p->y, 0, n), 1 / pfaff__largest(p->unit, n));
    double speed = pfaff__point_norm(p, p->y + n, 0, n);
    x->pace = speed > 0 ? fmax(speed / x->reach, fmin(p->frequency, 1e3 * speed / x->reach)) : p->frequency;
    all->scale = pfaff__zeros(p->heap, all->length);
    all->scale[0] = 1 / x->pace;
    for (size_t i = 0; i < p->s->ny - n; i++)
        all->scale[all->shift + i] = x->reach * p->unit[i < n ? i : n + i];
    for (size_t i = 0; i < n; i++)
        all->scale[all->drift + i] = x->pace * x->reach * p->unit[i];
    for (size_t k = all->turn; k < all->length; k++)
        all->scale[k] = p->unit[all->pairs[k - all->turn][0]] / p->unit[all->pairs[k - all->turn][1]];
}

static bool try_sample(sampler *x, double share)
{
    pfaff__point *p = x->p;
    size_t n = p->s->n, ny = p->s->ny;
    double *move = memset(p->spare, 0, ny * sizeof *move);
    for (size_t j = 0; j < x->chart.columns; j++) {
        size_t entry = p->chart.entry[j];
        double way = pfaff__scatter(&x->seed), size = entry >= n && entry < 2 * n ? x->pace / p->frequency : 1;
        p->direction[j] = copysign(0.3 + 0.7 * fabs(way), way) * size * p->unit[entry];
    }
    pfaff__matrix_apply(x->chart, p->direction, move);
    double stride = share * x->reach / pfaff__larger(pfaff__point_norm(p, move, 0, n), 1);
    for (size_t i = 0; i < ny; i++)
        move[i] = p->y[i] = x->base[i] + stride * move[i];
    p->t = x->all->epoch + share * pfaff__scatter(&x->seed) / x->pace;
    if (!pfaff__point_project(p))
        return false;
    for (size_t i = 0; i < n; i++)
        move[i] -= p->y[i];
    return pfaff__point_norm(p, move, 0, n) <= 2 * share * x->reach && pfaff__point_linearize(p);
}

/* Writes the row that says: the change of some function along the generator. Its slopes by y and by the time
 * lie `stride` apart. */
static void write_change(const sampler *x, const double *slopes, size_t stride, double *row)
{
    const pfaff__symmetries *all = x->all;
    const pfaff__point *p = x->p;
    size_t n = p->s->n;
    row[0] = slopes[p->s->ny * stride];
    for (size_t i = 0; i < p->s->ny - n; i++)
        row[all->shift + i] = slopes[(i < n ? i : n + i) * stride];
    for (size_t i = 0; i < n; i++)
        row[all->drift + i] = (p->t - all->epoch) * slopes[i * stride] + slopes[(n + i) * stride];
    for (size_t k = all->turn; k < all->length; k++) {
        size_t i = all->pairs[k - all->turn][0], j = all->pairs[k - all->turn][1];
        row[k] = slopes[i * stride] * (p->y[j] - all->origin[j]) + slopes[(n + i) * stride] * p->y[n + j];
    }
}

/* Scales the rows from `first` together, so that those which are only noise stay small. */
static void normalize(const sampler *x, pfaff__matrix rows, size_t first, double least)
{
    double *block = pfaff__column(rows, first);
    size_t count = (rows.columns - first) * rows.rows;
    for (size_t i = 0; i < count; i++)
        block[i] *= x->all->scale[i % rows.rows];
    double top = pfaff__larger(pfaff__largest(block, count), least);
    for (size_t i = 0; i < count && top > 0; i++)
        block[i] /= top;
}

static double *next_row(pfaff__matrix *rows)
{
    return pfaff__column(*rows, rows->columns++);
}

static void divide(double *row, size_t count, double by)
{
    for (size_t k = 0; k < count; k++)
        row[k] /= by;
}

static void demand_same_motion(sampler *x)
{
    const pfaff__symmetries *all = x->all;
    const pfaff__point *p = x->p;
    const pfaff_system *s = p->s;
    for (size_t k = 0; k < 2 * s->m; k++) {
        if (p->e->mode[k % s->m] != PFAFF_MODE_HOLDING || p->solver->regime.vanishing[k % s->m] ||
            (k < s->m && s->rows.at[k].kind != PFAFF_CONSTRAINT_HOLONOMIC))
            continue;
        write_change(x, p->gradient.at + k, 2 * s->m, next_row(&x->conditions));
        normalize(x, x->conditions, x->conditions.columns - 1, 0);
    }
    size_t first = x->conditions.columns;
    for (size_t i = s->n; i < s->ny; i++) {
        double *row = next_row(&x->conditions);
        write_change(x, p->jacobian.at + i, s->ny, row);
        for (size_t k = all->turn; k < all->length; k++)
            row[k] -=
                s->n + all->pairs[k - all->turn][0] == i ? p->rate[s->n + all->pairs[k - all->turn][1]] : 0;
        divide(row, all->length, p->unit[i]);
    }
    normalize(x, x->conditions, first, x->reach * x->pace * x->pace / p->frequency);
}

static void subtract_momentum(const pfaff__point *p, const double *mass, const double *velocity, double *result)
{
    memset(result, 0, p->s->n * sizeof *result);
    pfaff__subtract_product(&p->s->mass, mass, 0, velocity, result);
}

/* (dM + turn^T M + M turn) w = 0, for a w at random. Without this a linear system would count as symmetric
 * under stretching, and x = exp(t) as steady. */
static bool demand_same_mass(sampler *x)
{
    const pfaff__symmetries *all = x->all;
    pfaff__point *p = x->p;
    size_t n = p->s->n, ny = p->s->ny, first = x->conditions.columns;
    pfaff__variation *v = &p->tangent.v;
    double *w = p->spare, *momentum = pfaff__zeros(p->heap, 3 * n), *column = momentum + n, *axis = column + n;
    for (size_t i = 0; i < n; i++)
        w[i] = pfaff__scatter(&x->seed) * p->unit[i];
    memset(p->direction, 0, ny * sizeof *p->direction);
    for (size_t j = 0; j <= ny; j++) {
        double *lever = j < ny ? &p->direction[j] : &v->dsetting[0];
        *lever = 1;
        if (!pfaff__point_passes(p, pfaff__vary(v, PROGRAM_INERTIA, p->direction)))
            return false;
        *lever = 0;
        subtract_momentum(p, v->dresults[PROGRAM_INERTIA], w, pfaff__column(x->momenta, j));
    }
    subtract_momentum(p, p->e->mass, w, momentum);
    for (size_t i = 0; i < n; i++) {
        double *row = next_row(&x->conditions);
        write_change(x, x->momenta.at + i, n, row);
        axis[i] = 1;
        subtract_momentum(p, p->e->mass, axis, column);
        axis[i] = 0;
        for (size_t k = all->turn; k < all->length; k++) {
            const uint32_t *pair = all->pairs[k - all->turn];
            row[k] += column[pair[0]] * w[pair[1]] + (pair[1] == i ? momentum[pair[0]] : 0);
        }
        divide(row, all->length, 1 / p->unit[i]);
    }
    normalize(x, x->conditions, first, 0);
    pfaff__give_back(p->heap, momentum);
    return true;
}

static bool has_parameters(const pfaff__rotation *r)
{
    while (r && r->axis != PFAFF__NO_AXIS)
        r = r->before;
    return r != NULL;
}

static void record_rotations(sampler *x)
{
    const pfaff_system *s = x->p->s;
    pfaff__heap *heap = x->p->heap;
    pfaff__nodes entries = {0};
    for (size_t b = 0; b < s->bodies.count; b++) {
        const pfaff__rotation *r = s->bodies.at[b].rotation;
        for (size_t i = 0; has_parameters(r) && i < 9; i++)
            PFAFF__PUSH(heap, entries, r->matrix[i]);
    }
    for (size_t i = 0; i < entries.count; i++) {
        if (pfaff__uses(&s->graph, entries.at[i]) & USES_RATE)
            return;
    }
    if (entries.count == 0)
        return;
    pfaff__graph graph;
    pfaff__graph_copy(&graph, heap, &s->graph);
    x->rotations = pfaff__tape_record(&graph, heap, &s->layout, entries.at, entries.count);
}

/* A body spins about an axis of its own if R^T dR is the same at any two states. */
static void note_tumbling(sampler *x, double sign)
{
    pfaff__point *p = x->p;
    const pfaff__tape *tape = &x->rotations;
    size_t ny = p->s->ny, count = tape->outputs, length = x->all->length;
    if (count == 0)
        return;
    double *r = pfaff__zeros(p->heap, count), *work = pfaff__zeros(p->heap, 2 * pfaff__tape_work(tape)),
           *dsetting = pfaff__zeros(p->heap, p->s->setting_length), *row = pfaff__zeros(p->heap, length);
    pfaff__matrix slopes = pfaff__matrix_new(p->heap, count, ny + 1);
    pfaff__slope *chain = pfaff__take_raw(p->heap, tape->length, sizeof *chain);
    pfaff__tape_prepare(tape, p->e->setting, work);
    pfaff__tape_run(tape, p->y, r, p->e->setting, work);
    pfaff__tape_slopes(tape, work, chain);
    for (size_t j = 0; j <= ny; j++) {
        double *lever = j < ny ? &p->direction[j] : dsetting;
        *lever = 1;
        pfaff__tape_tangent(tape, chain, p->direction, dsetting, work + tape->length, pfaff__column(slopes, j));
        *lever = 0;
    }
    for (size_t entry = 0; entry < count; entry++) {
        write_change(x, slopes.at + entry, count, row);
        for (size_t i = 0; i < 3; i++) {
            size_t to = entry / 9 * 9 + 3 * i + entry % 3;
            for (size_t k = 0; k < length; k++)
                x->all->tumbling.at[to + k * count] += sign * r[entry / 3 * 3 + i] * row[k] * x->all->scale[k];
        }
    }
}

static bool draw_samples(sampler *x)
{
    double share = 0.25;
    for (size_t drawn = 0, failures = 0; drawn < x->samples;) {
        size_t before = x->conditions.columns;
        if (try_sample(x, share)) {
            demand_same_motion(x);
            if (demand_same_mass(x) && pfaff__finite(pfaff__column(x->conditions, before),
                                                     (x->conditions.columns - before) * x->all->length)) {
                if (drawn++ < 2)
                    note_tumbling(x, drawn == 1 ? 1 : -1);
                continue;
            }
        }
        x->conditions.columns = before;
        share /= 2;
        if (++failures == 40)
            return false;
    }
    return true;
}

bool pfaff__find_symmetries(pfaff__point *p, pfaff__symmetries *found)
{
    const pfaff_system *s = p->s;
    *found = (pfaff__symmetries){.p = p, .origin = pfaff__clone(p->heap, p->y, s->ny), .epoch = p->t};
    sampler x = {.all = found, .p = p, .base = found->origin, .seed = 1, .chart = p->chart.basis};
    x.samples = list_pairs(found) + SPARE_SAMPLES;
    if (found->length > LONGEST)
        return false;
    choose_scales(&x);
    record_rotations(&x);
    found->tumbling = pfaff__matrix_new(p->heap, x.rotations.outputs, found->length);
    x.momenta = pfaff__matrix_new(p->heap, s->n, s->ny + 1);
    x.conditions =
        pfaff__matrix_new(p->heap, found->length, x.samples * (2 * p->solver->regime.holding + s->ny));
    x.conditions.columns = 0;
    bool is_drawn = draw_samples(&x);
    p->t = found->epoch;
    memcpy(p->y, x.base, s->ny * sizeof *p->y);
    if (!pfaff__point_linearize(p))
        pfaff__point_fail(p);

    pfaff__matrix rows = pfaff__matrix_new(p->heap, x.conditions.columns, found->length);
    for (size_t i = 0; i < rows.rows * rows.columns; i++)
        rows.at[i] = pfaff__column(x.conditions, i % rows.rows)[i / rows.rows];
    pfaff__give_back(p->heap, x.conditions.at);
    found->generators = is_drawn ? pfaff__matrix_kernel(p->heap, rows, 1e3 * p->precision)
                                 : pfaff__matrix_new(p->heap, found->length, 0);
    pfaff__give_back(p->heap, rows.at);
    return true;
}

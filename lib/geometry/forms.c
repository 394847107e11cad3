/* The axes, the rows as one-forms on them, and generic points. */
#include "geometry/fields.h"
#include <string.h>

/* The states below the rows, and below the rates of those. One with no rate is a constant. */
static pfaff__nodes moving_states(pfaff__space *space, pfaff__nodes *roots)
{
    pfaff__graph *g = space->g;
    pfaff__nodes found = {0}, order = {0};
    bool *is_found = PFAFF__NEW(space->heap, bool, space->s->states.count);
    for (size_t done = 0; done < roots->count;) {
        pfaff__walk(g, roots->at + done, roots->count - done, USES(VAR_STATE), NULL, &order);
        done = roots->count;
        for (size_t i = 0; i < order.count; i++) {
            pfaff__cell cell = pfaff__cell_of(g, order.at[i]);
            if (cell.op != OP_VARIABLE || is_found[cell.b] ||
                space->s->unheld[PROGRAM_RATES][cell.b] == PFAFF__ZERO)
                continue;
            is_found[cell.b] = true;
            PFAFF__PUSH(space->heap, found, order.at[i]);
            PFAFF__PUSH(space->heap, *roots, space->s->unheld[PROGRAM_RATES][cell.b]);
        }
    }
    return found;
}

static bool is_clock(pfaff__space *space, pfaff__node state)
{
    pfaff__nodes roots = {0};
    PFAFF__PUSH(space->heap, roots, state);
    moving_states(space, &roots);
    return !(pfaff__uses_of(space, roots.at, roots.count) & USES_COORDINATES);
}

static void lay_out_axes(pfaff__space *space, pfaff__forms *f, pfaff__nodes states)
{
    size_t n = space->s->n;
    f->states = states.count;
    for (size_t i = 0; i < states.count; i++)
        f->clocks += is_clock(space, states.at[i]);
    f->axes = n + states.count + 1;
    f->leaf = PFAFF__NEW(space->heap, pfaff__node, f->axes);
    f->unit = pfaff__zeros(space->heap, f->axes);
    for (size_t j = 0; j < f->axes; j++) {
        f->leaf[j] = j < n                  ? pfaff__variable(space->g, VAR_POSITION, j)
                     : j < n + states.count ? states.at[j - n]
                                            : pfaff__variable(space->g, VAR_TIME, 0);
        f->unit[j] = j < n ? space->geometry->unit[j] : 1;
    }
}

/* From something that is linear in the velocities: its slopes, and as the entry for time what it is at rest. */
static void add_form(pfaff__space *space, pfaff__forms *f, pfaff__node linear)
{
    pfaff__node *row = f->entry + f->rows++ * f->axes;
    pfaff__gradient(space->g, linear, USES(VAR_VELOCITY), &space->partials);
    for (size_t i = 0; i < space->partials.count; i++)
        row[space->partials.at[i].index] = space->partials.at[i].value;
    row[f->axes - 1] = linear;
    pfaff__set_to_zero(space, USES(VAR_VELOCITY), row + f->axes - 1, 1);
}

static pfaff__spot scattered(pfaff__space *space, const pfaff__forms *f, double spread, bool is_near,
                             uint64_t *seed)
{
    pfaff__spot spot = pfaff__start_spot(space);
    spot.y = pfaff__clone(space->heap, spot.y, space->s->ny);
    double size = pfaff__largest(spot.y, space->s->n), least = !is_near ? 1 : size > 0 ? size : 1e-3;
    for (size_t j = 0; j < f->axes; j++) {
        double *x = pfaff__along_axis(space, f->leaf[j], spot.y, &spot.t), way = pfaff__scatter(seed);
        way = copysign(0.3 + 0.7 * fabs(way), x == &spot.t ? 1 : way);
        *x += spread * way * (is_near && *x != 0 ? fabs(*x) : pfaff__larger(fabs(*x), least));
    }
    return spot;
}

static bool depends_on_time(pfaff__space *space, const pfaff__forms *f)
{
    size_t count = f->rows * f->axes;
    pfaff__node *signs = PFAFF__NEW(space->heap, pfaff__node, count + f->rows);

    pfaff__map rates = {0};
    pfaff__map_set(space->g, &rates, f->leaf[f->axes - 1], PFAFF__ONE);
    pfaff__push_forward(space->g, &rates, USES(VAR_TIME), f->entry, count, signs);
    for (size_t k = 0; k < f->rows; k++)
        signs[count + k] = f->entry[(k + 1) * f->axes - 1];
    return !pfaff__vanish(space, signs, count + f->rows);
}

static void drop_time(pfaff__forms *f)
{
    f->axes--;
    for (size_t k = 1; k < f->rows; k++)
        memmove(f->entry + k * f->axes, f->entry + k * (f->axes + 1), f->axes * sizeof *f->entry);
}

static const char *find_obstacle(pfaff__space *space, pfaff__nodes *slips)
{
    const pfaff_system *s = space->s;
    for (size_t k = 0; k < s->m; k++) {
        if (!pfaff__row_holds(space->geometry, k))
            continue;
        const char *obstacle = pfaff__row_obstacle(&s->rows.at[k]);
        if (obstacle)
            return pfaff__print(space->heap, "constraint '%s' %s", s->rows.at[k].constraint->name, obstacle);
        PFAFF__PUSH(space->heap, *slips, pfaff__slip_of(s, k));
        PFAFF__PUSH(space->heap, *slips, pfaff__gap_of(s, k));
    }
    return s->n + s->states.count > PFAFF__MOST_AXES || space->geometry->holding > 4 * PFAFF__MOST_AXES
               ? pfaff__print(space->heap, "the model has over %d coordinates", PFAFF__MOST_AXES)
               : NULL;
}

static const char *add_forms(pfaff__space *space, pfaff__forms *f)
{
    const pfaff_system *s = space->s;
    f->entry = PFAFF__NEW(space->heap, pfaff__node, (space->geometry->holding + f->states) * f->axes);
    for (pfaff_constraint_kind kind = PFAFF_CONSTRAINT_HOLONOMIC; kind <= PFAFF_CONSTRAINT_PFAFFIAN; kind++) {
        for (size_t k = 0; k < s->m; k++) {
            if (!pfaff__row_holds(space->geometry, k) || s->rows.at[k].kind != kind)
                continue;
            if (kind == PFAFF_CONSTRAINT_PFAFFIAN) {
                add_form(space, f, pfaff__slip_of(s, k));
                continue;
            }
            pfaff__node *row = f->entry + f->rows++ * f->axes;
            PFAFF__PUSH(space->heap, f->gaps, pfaff__gap_of(s, k));
            pfaff__gradient(space->g, pfaff__gap_of(s, k),
                            USES(VAR_POSITION) | USES(VAR_STATE) | USES(VAR_TIME), &space->partials);
            for (size_t i = 0; i < space->partials.count; i++) {
                pfaff__partial p = space->partials.at[i];
                size_t j = p.kind == VAR_POSITION ? p.index : s->n;
                while (j < f->axes && f->leaf[j] != pfaff__variable(space->g, p.kind, p.index))
                    j++;
                if (j < f->axes)
                    row[j] = p.value;
            }
        }
    }
    for (size_t j = s->n; j < s->n + f->states; j++) {
        size_t state = pfaff__cell_of(space->g, f->leaf[j]).b;
        add_form(space, f, pfaff__neg(space->g, s->unheld[PROGRAM_RATES][state]));
        pfaff__node *row = f->entry + (f->rows - 1) * f->axes;
        row[j] = PFAFF__ONE;
        if (pfaff__uses_of(space, row, f->axes) & (USES(VAR_VELOCITY) | USES(VAR_SIGNAL) | USES_SOLUTION))
            return pfaff__print(space->heap,
                                "the rows use the state '%s', whose rate is not linear in the velocities",
                                s->states.at[state].name);
    }
    return NULL;
}

const char *pfaff__gather_forms(pfaff__space *space, pfaff__forms *f)
{
    pfaff__nodes roots = {0};
    *f = (pfaff__forms){0};
    const char *obstacle = find_obstacle(space, &roots);
    if (!obstacle) {
        lay_out_axes(space, f, moving_states(space, &roots));
        obstacle = add_forms(space, f);
    }
    if (obstacle) {
        *f = (pfaff__forms){0};
        lay_out_axes(space, f, (pfaff__nodes){0});
    }
    f->has_time = !obstacle && depends_on_time(space, f);
    if (!f->has_time)
        drop_time(f);
    return obstacle;
}

/* Gauss-Newton steps in the coordinates, until the gaps are rounding. */
static bool close_gaps(pfaff__space *space, const pfaff__forms *f, pfaff__spot *spot)
{
    size_t rows = f->gaps.count, n = space->s->n, count = rows * (f->axes + 1);
    pfaff__node *nodes = PFAFF__NEW(space->heap, pfaff__node, count);
    pfaff__shaken *values = PFAFF__NEW(space->heap, pfaff__shaken, count);
    const pfaff__shaken *gaps = values + rows * f->axes;
    pfaff__matrix slopes = pfaff__matrix_new(space->heap, rows, n);
    double *excess = pfaff__zeros(space->heap, rows + n), *step = excess + rows;
    memcpy(nodes, f->entry, rows * f->axes * sizeof *nodes);
    memcpy(nodes + rows * f->axes, f->gaps.at, rows * sizeof *nodes);
    for (int iteration = 0, polished = 0; iteration < 30; iteration++) {
        spot->blur = pfaff__largest(spot->y, n) / 100;
        if (!pfaff__shake(space, *spot, nodes, count, values))
            return false;
        if (pfaff__all_noise(gaps, rows) && polished++)
            return true;
        for (size_t k = 0; k < rows; k++) {
            double square = 0;
            for (size_t j = 0; j < n; j++)
                square += pow(values[k * f->axes + j].lane[0] * f->unit[j], 2);
            double weight = square > 0 ? 1 / sqrt(square) : 0;
            for (size_t j = 0; j < n; j++)
                pfaff__column(slopes, j)[k] = values[k * f->axes + j].lane[0] * f->unit[j] * weight;
            excess[k] = gaps[k].lane[0] * weight;
        }
        if (!pfaff__finite(excess, rows))
            return false;
        pfaff__matrix_fit(space->heap, slopes, excess, 1e-7, step);
        for (size_t j = 0; j < n; j++)
            spot->y[j] -= step[j] * f->unit[j];
    }
    return false;
}

bool pfaff__wander(pfaff__space *space, const pfaff__forms *f, bool is_near, uint64_t *seed, pfaff__spot *spot)
{
    pfaff__shaken *values = PFAFF__NEW(space->heap, pfaff__shaken, f->rows * f->axes);
    for (int attempt = 0; attempt < 16; attempt++) {
        *spot = scattered(space, f, 0.6 * pow(0.3, attempt), is_near, seed);
        spot->blur = 0;
        if ((!f->gaps.count || close_gaps(space, f, spot)) &&
            pfaff__shake(space, *spot, f->entry, f->rows * f->axes, values))
            return true;
    }
    return false;
}

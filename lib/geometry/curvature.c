/* The connection and its curvature at given shapes. The curvature is the bracket of two of its columns. */
#include "base/dense.h"
#include "geometry/connection.h"
#include <string.h>

typedef struct {
    const double *shapes;
    size_t points;
    double *connection, *curvature;
} request;

/* Moves the coordinates from one shape to another, on the holonomic rows. */
typedef struct {
    pfaff__connection *c;
    PFAFF__LIST(size_t) rows, moving;
    pfaff__matrix slopes;
    double *excess, *step, *last, *shape, *aim;
} poser;

/* Scaled by the units of the coordinates, with rows of unit length. */
static bool take_slopes(poser *p)
{
    const pfaff__connection *c = p->c;
    const double *entries = pfaff__work_out(c->space, c->entries) + c->n * c->n;
    const double *places = pfaff__work_out(c->space, c->places), *unit = c->lift.unit;
    for (size_t i = 0; i < p->rows.count; i++) {
        size_t k = p->rows.at[i];
        double length = 0;
        for (size_t j = 0; j < c->n; j++)
            length = hypot(length, entries[k * c->n + j] * unit[j]);
        length = length > 0 ? length : 1;
        for (size_t j = 0; j < p->moving.count; j++)
            pfaff__column(p->slopes, j)[i] =
                entries[k * c->n + p->moving.at[j]] * unit[p->moving.at[j]] / length;
        p->excess[i] =
            (k < c->lift.rows ? places[k] : places[k + c->shapes] - p->aim[k - c->lift.rows]) / length;
    }
    return pfaff__finite(p->slopes.at, p->rows.count * p->moving.count) &&
           pfaff__finite(p->excess, p->rows.count);
}

/* The last coordinates that suffice do the moving, so that the first body stays where it is. */
static void choose_moving(poser *p)
{
    size_t n = p->c->n, kept = 0;
    int rows = (int)p->rows.count;
    for (size_t j = n; j-- > 0;)
        PFAFF__PUSH(p->c->space->heap, p->moving, j);
    take_slopes(p);
    for (size_t j = 0; j < n; j++) {
        double *column = memmove(pfaff__column(p->slopes, kept), pfaff__column(p->slopes, j),
                                 p->rows.count * sizeof(double));
        for (size_t i = 0; i < kept; i++)
            pfaff__add_times(column, -pfaff__inner(column, pfaff__column(p->slopes, i), rows),
                             pfaff__column(p->slopes, i), rows);
        double length = pfaff__norm(column, rows, 1);
        if (length > 1e-6) {
            pfaff__multiply_all(column, 1 / length, rows);
            p->moving.at[kept++] = p->moving.at[j];
        }
    }
    p->slopes.columns = p->moving.count = kept;
}

static poser poser_of(pfaff__connection *c)
{
    pfaff__heap *heap = c->space->heap;
    poser p = {.c = c};
    for (size_t i = 0; i < c->rows.count; i++) {
        if (i >= c->lift.rows || c->space->s->rows.at[c->rows.at[i]].kind == PFAFF_CONSTRAINT_HOLONOMIC)
            PFAFF__PUSH(heap, p.rows, i);
    }
    p.slopes = pfaff__matrix_new(heap, p.rows.count, c->n);
    p.excess = pfaff__zeros(heap, p.rows.count);
    p.step = pfaff__zeros(heap, c->n);
    p.last = pfaff__zeros(heap, c->n);
    p.shape = pfaff__clone(heap, pfaff__work_out(c->space, c->places) + c->rows.count, c->shapes);
    p.aim = pfaff__clone(heap, p.shape, c->shapes);
    choose_moving(&p);
    return p;
}

/* Newton's method must contract quickly, or it may be leaving its branch. */
static bool reach_aim(poser *p)
{
    double *q = p->c->space->y, before = INFINITY, size = 0;
    const double *unit = p->c->lift.unit;
    for (size_t j = 0; j < p->c->n; j++)
        size = fmax(size, fabs(q[j]) / unit[j]);
    while (take_slopes(p)) {
        double excess = pfaff__largest(p->excess, p->rows.count);
        size = fmax(size, excess);
        if (excess <= 1e-15 * size || excess > before / 4)
            return excess <= 1e-12 * size;
        before = excess;
        pfaff__matrix_fit(p->c->space->heap, p->slopes, p->excess, 1e-9, p->step);
        for (size_t j = 0; j < p->moving.count; j++)
            q[p->moving.at[j]] -= p->step[j] * unit[p->moving.at[j]];
    }
    return false;
}

static bool pose(poser *p, const double *shape)
{
    double *q = p->c->space->y, share = 1;
    for (int attempt = 0; attempt < 200 && share > 1e-4; attempt++) {
        for (size_t a = 0; a < p->c->shapes; a++)
            p->aim[a] = share == 1 ? shape[a] : p->shape[a] + share * (shape[a] - p->shape[a]);
        memcpy(p->last, q, p->c->n * sizeof *q);
        bool has_arrived = reach_aim(p);
        if (has_arrived)
            memcpy(p->shape, p->aim, p->c->shapes * sizeof *q);
        else
            memcpy(q, p->last, p->c->n * sizeof *q);
        if (has_arrived && share == 1)
            return true;
        share = has_arrived ? fmin(2 * share, 1) : share / 2;
    }
    return false;
}

/* `columns` has room for one to each shape, and two more. */
static void work_out_point(const pfaff__connection *c, pfaff__matrix columns, double *connection,
                           double *curvature)
{
    size_t n = c->n, d = c->shapes, pairs = d * (d - 1) / 2;
    double *rates = pfaff__column(columns, d), *change = pfaff__column(columns, d + 1);
    for (size_t a = 0; a < d; a++) {
        memset(rates, 0, d * sizeof *rates);
        rates[a] = 1;
        pfaff__connection_apply(c, rates, pfaff__column(columns, a));
        for (size_t j = 0; j < n && connection; j++)
            connection[j * d + a] = pfaff__column(columns, a)[j];
    }
    for (size_t b = 1, pair = 0; b < d && curvature; b++) {
        for (size_t a = 0; a < b; a++, pair++) {
            for (int back = 0; back < 2; back++) {
                memcpy(c->space->y + n, pfaff__column(columns, back ? b : a), n * sizeof(double));
                pfaff__connection_strain(c, pfaff__column(columns, back ? a : b), change);
                pfaff__lift_solve(&c->lift, change);
                for (size_t j = 0; j < n; j++)
                    curvature[j * pairs + pair] = back ? curvature[j * pairs + pair] - change[j] : change[j];
            }
        }
    }
}

static void fill(double *values, size_t count, double value)
{
    for (size_t i = 0; i < count && values; i++)
        values[i] = value;
}

static void work_out_points(pfaff__space *space, void *argument)
{
    const request *r = argument;
    pfaff__connection c = pfaff__connection_of(space);
    size_t d = c.shapes, pairs = d * (d - 1) / 2;
    if (r->shapes ? !pfaff__finite(r->shapes, r->points * d) : r->points != 1)
        pfaff__throw(&space->job, PFAFF_E_ARGUMENT, "%s",
                     r->shapes ? "a shape is not finite" : "without shapes, there is one point: the start");
    pfaff__require_conservation(&c);
    poser p = poser_of(&c);
    pfaff__matrix columns = pfaff__matrix_new(space->heap, pfaff__connection_length(&c), d + 2);
    for (size_t i = 0; i < r->points; i++) {
        double *connection = r->connection ? r->connection + i * c.n * d : NULL;
        double *curvature = r->curvature ? r->curvature + i * c.n * pairs : NULL;
        if (i % 256 == 255)
            pfaff__poll(&space->job);
        if ((!r->shapes || pose(&p, r->shapes + i * d)) && pfaff__connection_prepare(&c)) {
            work_out_point(&c, columns, connection, curvature);
        } else {
            fill(connection, c.n * d, NAN);
            fill(curvature, c.n * pairs, NAN);
        }
    }
}

pfaff_status pfaff_geometry_get_connection(pfaff_geometry *geometry, const double *shapes, size_t points,
                                           double *connection, double *curvature)
{
    return geometry ? pfaff__explore(geometry, work_out_points,
                                     &(request){shapes, points, connection, curvature}, NULL)
                    : PFAFF_E_ARGUMENT;
}

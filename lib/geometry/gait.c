/* Follows the drives with a connection, and checks that this is how the model would move. */
#include "geometry/connection.h"
#include "geometry/flow.h"
#include "geometry/path.h"
#include <float.h>
#include <string.h>

/* The greatest entry, in the units of the coordinates or, for a force, in their reciprocals. */
static double size_of(const pfaff__connection *c, const double *values, bool is_force)
{
    double size = 0;
    for (size_t j = 0; j < c->n; j++)
        size = fmax(size, fabs(is_force ? values[j] * c->lift.unit[j] * c->lift.mass_weight
                                        : values[j] / c->lift.unit[j]));
    return size;
}

/* The first coordinate that a force moves beside the shapes, by more than the rounding of `size`; or NULL. */
static const char *moved_by(const pfaff__connection *c, double *force, double size)
{
    memset(force + c->n, 0, c->rows.count * sizeof *force);
    size = fmax(size, size_of(c, force, true));
    pfaff__lift_solve(&c->lift, force);
    double most = size_of(c, force, false);
    for (size_t j = 0; j < c->n && most > 1e-7 * size; j++) {
        if (fabs(force[j]) / c->lift.unit[j] >= most / 2)
            return c->space->s->coordinates.at[j].name;
    }
    return NULL;
}

static void take_forces(const pfaff__connection *c, const double *velocity, double factor, double *forces)
{
    for (size_t j = 0; j < c->n; j++)
        c->space->y[c->n + j] = factor * velocity[j];
    memcpy(forces, pfaff__work_out(c->space, c->changes) + pfaff__connection_length(c) * c->n,
           c->n * sizeof *forces);
}

/* How fast the rows and the metric change, as last worked out. At a symmetric shape the strain is only
 * rounding. */
static double rate_of_change(const pfaff__connection *c)
{
    double rate = 0;
    for (size_t i = 0; i < pfaff__connection_length(c); i++) {
        double weight = i < c->n ? c->lift.unit[i] : c->lift.weight[i - c->n] / c->lift.mass_weight;
        rate = fmax(rate, weight * size_of(c, c->changes->out + i * c->n, true));
    }
    return rate;
}

/* The accelerations of the connection must be those of the model. Of the forces, the part that is even in the
 * velocities has the inertia, and the connection leaves out the rest. Returns a coordinate that those move. */
static const char *audit(pfaff__connection *c, uint64_t *seed)
{
    size_t n = c->n, length = pfaff__connection_length(c);
    pfaff__heap *heap = c->space->heap;
    double *x = pfaff__zeros(heap, 5 * length), *rest = x + length, *ahead = rest + length,
           *back = ahead + length, *strain = back + length;
    for (size_t a = 0; a < c->shapes; a++)
        strain[a] = pfaff__scatter(seed) / c->lift.weight[c->lift.rows + a];
    pfaff__connection_apply(c, strain, x);
    take_forces(c, x, 1e-100, rest);
    take_forces(c, x, -1, back);
    take_forces(c, x, 1, ahead);
    pfaff__connection_strain(c, x, strain);
    double noise = 1e-6 * fmax(size_of(c, ahead, true), size_of(c, back, true));
    double size = fmax(fmax(size_of(c, strain, true), noise), rate_of_change(c) * size_of(c, x, false) / 100);
    for (size_t j = 0; j < n; j++) {
        strain[j] -= (ahead[j] + back[j]) / 2 - rest[j];
        rest[j] += c->kind == PFAFF_CONNECTION_MOMENTUM ? (ahead[j] - back[j]) / 2 : 0;
    }
    const char *drifting = c->kind == PFAFF_CONNECTION_MOMENTUM ? moved_by(c, strain, size) : NULL;
    if (drifting)
        pfaff__throw(
            &c->space->job, PFAFF_E_MODEL,
            "the momentum of '%s' is not conserved as the shapes move, so that no connection describes this "
            "model; only a run can follow it",
            drifting);
    const char *pushed = moved_by(c, rest, noise);
    pfaff__give_back(heap, x);
    return pushed;
}

void pfaff__require_conservation(pfaff__connection *c)
{
    uint64_t seed = 1;
    if (c->kind == PFAFF_CONNECTION_MOMENTUM && pfaff__connection_prepare(c))
        audit(c, &seed);
}

typedef struct {
    pfaff__connection c;
    double *x, *first; /* the shapes at the start */
    double reach;
    double until, every;
} walk;

static const double *prescribed_rates(const pfaff__connection *c)
{
    return c->entries->out + pfaff__connection_length(c) * c->n;
}

static bool follow_gait(void *user, double t, const double *q, double *velocity)
{
    walk *w = user;
    pfaff__space *space = w->c.space;
    memcpy(space->y, q, w->c.n * sizeof *q);
    space->setting[0] = t;
    if (!pfaff__connection_prepare(&w->c))
        return false;
    pfaff__connection_apply(&w->c, prescribed_rates(&w->c), w->x);
    memcpy(velocity, w->x, w->c.n * sizeof *q);
    return pfaff__finite(velocity, w->c.n);
}

static noreturn void stop_at_singular_shape(walk *w, const pfaff__flow *flow)
{
    pfaff__space *space = w->c.space;
    memcpy(space->y, flow->x, w->c.n * sizeof *flow->x);
    const double *shapes = pfaff__work_out(space, w->c.places) + w->c.rows.count;
    pfaff__message where = {""};
    for (size_t a = 0; a < w->c.shapes; a++)
        pfaff__append(&where, ", %s = %s", pfaff__shape_name(&w->c, a), pfaff__show_digits(shapes[a], 6).text);
    pfaff__throw(&space->job, PFAFF_E_SINGULAR,
                 "the gait meets a singular shape or a value that is not finite at t = %s%s",
                 pfaff__show_digits(flow->t, 6).text, where.text);
}

/* About how far the shapes go, in the units of the coordinates. */
static double measure_reach(walk *w, double from)
{
    enum { SAMPLES = 257 };
    pfaff__connection *c = &w->c;
    double speed = 0;
    for (int i = SAMPLES; i-- > 0;) {
        c->space->setting[0] = from + (w->until - from) * i / SAMPLES;
        pfaff__work_out(c->space, c->entries);
        for (size_t a = 0; a < c->shapes; a++)
            speed += fabs(prescribed_rates(c)[a]) * c->lift.weight[c->lift.rows + a] / SAMPLES;
    }
    return isfinite(speed) ? speed * (w->until - from) : 0;
}

/* A drive that jumps has no rate to show for it. */
static void check_drives(walk *w, double t)
{
    pfaff__connection *c = &w->c;
    const double *places = pfaff__work_out(c->space, c->places);
    for (size_t i = c->lift.rows; i < c->rows.count; i++) {
        if (fabs(places[i]) * c->lift.weight[i] > 1e-7 * w->reach &&
            fabs(places[i]) > 1e-12 * fabs(places[i + c->shapes]))
            pfaff__refuse_row(
                c->space, c->rows.at[i],
                pfaff__print(c->space->heap, "jumps before t = %s, which a gait cannot", pfaff__show(t).text));
    }
}

static void warn_of_start(walk *w, pfaff_path *path)
{
    pfaff__connection *c = &w->c;
    double *own = pfaff__clone(c->space->heap, c->space->geometry->y + c->n, c->n);
    double size = size_of(c, own, false);
    for (size_t j = 0; j < c->n; j++)
        own[j] -= w->x[j];
    if (c->kind == PFAFF_CONNECTION_MOMENTUM &&
        size_of(c, own, false) > 1e-9 * size + 1e-12 * w->reach / (w->until - c->space->setting[0]))
        pfaff__append(&path->warnings, "the model starts with momentum, which the connection leaves out\n");
    if (c->kind == PFAFF_CONNECTION_DRAG && c->has_mass)
        pfaff__append(&path->warnings, "inertia is left out beside the drag, as in the limit of a slow gait\n");
}

static void conclude(walk *w, pfaff_path *path, const char *pushed)
{
    static const char *const sources[] = {"the constraints", "conserved momentum", "the balance of drag"};
    pfaff__connection *c = &w->c;
    const double *shapes = pfaff__work_out(c->space, c->places) + c->rows.count;
    bool is_open = false;
    path->miss = 0;
    for (size_t a = 0; a < c->shapes; a++) {
        double change = shapes[a] - w->first[a];
        path->miss = fmax(path->miss, fabs(change));
        if (!is_open && (is_open = fabs(change) * c->lift.weight[c->lift.rows + a] > 1e-8 * w->reach))
            pfaff__append(&path->warnings, "the gait is not closed: it changes %s by %s\n",
                          pfaff__shape_name(c, a), pfaff__show_digits(change, 6).text);
    }
    if (pushed)
        pfaff__append(&path->warnings, "forces move '%s' as well, and the connection leaves them out\n",
                      pushed);
    pfaff__append(&path->description, "by the connection from %s", sources[c->kind]);
}

static void walk_gait(pfaff__space *space, void *argument)
{
    walk *w = argument;
    double from = space->setting[0];
    w->c = pfaff__connection_of(space);
    w->until = isnan(w->until) ? space->geometry->until : w->until;
    if (!(w->until - from > 1e4 * DBL_EPSILON * fabs(from) + 1e-290 && isfinite(w->until - from)))
        pfaff__throw(&space->job, PFAFF_E_ARGUMENT,
                     "a gait needs an end time that is finite and after its start");
    size_t n = w->c.n;
    const pfaff__formula *outputs = pfaff__path_of_motion(space);
    w->x = pfaff__zeros(space->heap, pfaff__connection_length(&w->c));
    w->first = pfaff__clone(space->heap, pfaff__work_out(space, w->c.places) + w->c.rows.count, w->c.shapes);
    w->reach = measure_reach(w, from);
    pfaff__flow flow = pfaff__flow_new(space, n, w->c.lift.unit, w->reach);
    flow.rate = follow_gait;
    flow.user = w;
    flow.t = from;
    flow.longest = (w->until - from) / 200;
    memcpy(flow.x, space->y, n * sizeof *flow.x);
    const char *pushed = NULL;
    uint64_t seed = 1;
    for (size_t row = 0, look = 0; row == 0 || flow.t < w->until;) {
        double due = pfaff__row_time(space, row, from, w->until, w->every);
        double checkpoint = pfaff__row_time(space, look, from, w->until, (w->until - from) / 16.1),
               t = fmin(due, checkpoint);
        if (!pfaff__flow_to(&flow, t) || !follow_gait(w, t, flow.x, space->y + n))
            stop_at_singular_shape(w, &flow);
        if (row == 0)
            warn_of_start(w, space->path);
        if (t == due) {
            pfaff__path_record(space, outputs, t);
            row++;
        }
        if (t == checkpoint) {
            check_drives(w, t);
            const char *name = audit(&w->c, &seed);
            pushed = pushed ? pushed : name;
            look++;
        }
    }
    conclude(w, space->path, pushed);
}

pfaff_status pfaff_geometry_gait(pfaff_path **path, pfaff_geometry *geometry, double until, double every)
{
    return pfaff__trace(path, geometry, walk_gait, &(walk){.until = until, .every = every});
}

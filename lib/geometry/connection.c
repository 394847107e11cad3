#include "geometry/connection.h"
#include <string.h>

static size_t entries_of(const pfaff_system *s, size_t row)
{
    return s->jacobian.first.at[row + 1] - s->jacobian.first.at[row];
}

static size_t first_column(const pfaff_system *s, size_t row)
{
    return s->jacobian.column.at[s->jacobian.first.at[row]];
}

static bool is_shape(const pfaff__space *space, size_t row)
{
    const pfaff_system *s = space->s;
    return pfaff_constraint_is_drive(s->rows.at[row].constraint) ||
           (space->geometry->binds[row] && entries_of(s, row) == 1 &&
            pfaff__row_uses(space, row) & USES(VAR_TIME) &&
            pfaff__is_fixed(space->g, s->unheld[PROGRAM_ROWS][s->jacobian.first.at[row]]));
}

static void list_rows(pfaff__connection *c)
{
    pfaff__space *space = c->space;
    for (int shapes = 0; shapes < 2; shapes++) {
        for (size_t k = 0; k < space->s->m; k++) {
            if (is_shape(space, k) != shapes || !(shapes || space->geometry->binds[k]))
                continue;
            if (shapes && pfaff__row_uses(space, k) & USES(VAR_STATE))
                pfaff__refuse_row(space, k, "follows a state; for a gait, write it as a function of time");
            if (!shapes)
                pfaff__require_plain(space, k);
            PFAFF__PUSH(space->heap, c->rows, k);
            c->shapes += (size_t)shapes;
        }
    }
    if (!c->shapes)
        pfaff__throw(&space->job, PFAFF_E_MODEL,
                     "the model has no shapes; drive some coordinates, as in 'drive a = sin(t)'");
}

/* Fills the row of S, and gives the shape and the rate that is prescribed for it. */
static void take_shape(pfaff__connection *c, size_t row, pfaff__node *slopes, pfaff__node *shape,
                       pfaff__node *rate)
{
    pfaff__space *space = c->space;
    pfaff__graph *g = space->g;
    pfaff__node left = space->s->rows.at[row].constraint->driven;
    *rate = pfaff__neg(g, pfaff__slip_of(space->s, row));
    pfaff__set_to_zero(space, USES(VAR_VELOCITY), rate, 1);
    pfaff__dense_row(space, row, slopes);
    if (left == PFAFF__ZERO) {
        size_t j = first_column(space->s, row);
        *rate = pfaff__div(g, *rate, slopes[j]);
        slopes[j] = PFAFF__ONE;
        left = pfaff__variable(g, VAR_POSITION, j);
    }
    pfaff__gradient(g, left, USES(pfaff__uses(g, left) & USES(VAR_VELOCITY) ? VAR_VELOCITY : VAR_POSITION),
                    &space->partials);
    if (space->partials.count != entries_of(space->s, row) || pfaff__uses(g, *rate) & USES_COORDINATES ||
        pfaff__uses_of(space, slopes, c->n) & USES(VAR_TIME))
        pfaff__refuse_row(space, row, "follows other coordinates; for a gait, write it as a function of time");
    *shape = left;
    if (!(pfaff__uses(g, left) & USES(VAR_VELOCITY)))
        return;
    if (pfaff__uses_of(space, slopes, c->n) & USES_MOTION)
        pfaff__refuse_row(space, row, "drives a rate; for a gait, drive the travel itself");
    *shape = PFAFF__ZERO;
    for (size_t j = 0; j < c->n; j++)
        *shape = pfaff__add(g, *shape, pfaff__mul(g, slopes[j], pfaff__variable(g, VAR_POSITION, j)));
}

static void use_metric(pfaff__connection *c, pfaff_connection_kind kind, const pfaff__node *nodes)
{
    c->kind = kind;
    c->entries = pfaff__formula_of(c->space, nodes, pfaff__connection_length(c) * c->n + c->shapes);
}

/* Where there is drag on every motion that the shapes leave open, it wins in the end over inertia. */
static void choose_kind(pfaff__connection *c, pfaff__node *nodes)
{
    pfaff__space *space = c->space;
    size_t n = c->n, freedoms;
    pfaff__node *mass = PFAFF__NEW(space->heap, pfaff__node, n * n);
    c->has_mass = pfaff__mass_nodes(space, mass);
    for (size_t j = 0; j < n; j++)
        nodes[j * n + j] = pfaff__number(space->g, pow(c->lift.unit[j], -2));
    use_metric(c, PFAFF_CONNECTION_CONSTRAINTS, nodes);
    c->lift.rank = pfaff__lift_choose(&c->lift, pfaff__work_out(space, c->entries));
    if ((freedoms = n - c->lift.rank) < c->shapes)
        pfaff__throw(&space->job, PFAFF_E_MODEL,
                     "the constraints leave %zu freedom%s, so that the %zu shapes cannot all be chosen",
                     freedoms, freedoms == 1 ? "" : "s", c->shapes);
    if (freedoms == c->shapes)
        return;
    if (pfaff__drag_nodes(space, c->has_mass, nodes)) {
        use_metric(c, PFAFF_CONNECTION_DRAG, nodes);
        if (pfaff__connection_prepare(c))
            return;
    }
    use_metric(c, PFAFF_CONNECTION_MOMENTUM, memcpy(nodes, mass, n * n * sizeof *nodes));
    if (!c->has_mass || !pfaff__connection_prepare(c))
        pfaff__throw(
            &space->job, PFAFF_E_MODEL,
            "the shapes and the constraints leave %zu freedom%s, which neither inertia nor drag decides",
            freedoms - c->shapes, freedoms - c->shapes == 1 ? "" : "s");
}

static void name_shapes(const pfaff__connection *c)
{
    pfaff_geometry *geometry = c->space->geometry;
    const pfaff_system *s = geometry->system;
    pfaff__words names = {0};
    for (size_t i = c->lift.rows; i < c->rows.count && !geometry->names[PFAFF_GEOMETRY_SHAPES].count; i++) {
        const pfaff_constraint *drive = s->rows.at[c->rows.at[i]].constraint;
        PFAFF__PUSH(&geometry->heap, names,
                    pfaff_constraint_is_drive(drive) ? drive->name
                                                     : s->coordinates.at[first_column(s, c->rows.at[i])].name);
    }
    if (names.count)
        geometry->names[PFAFF_GEOMETRY_SHAPES] = names;
    geometry->connection = c->kind;
}

pfaff__connection pfaff__connection_of(pfaff__space *space)
{
    const pfaff_system *s = space->s;
    pfaff__connection c = {.space = space, .n = s->n};
    pfaff__require_small(space, "a connection");
    pfaff__open_graph(space);
    list_rows(&c);
    size_t n = s->n, binding = c.rows.count - c.shapes, count = pfaff__connection_length(&c) * n;
    pfaff__node *nodes = PFAFF__NEW(space->heap, pfaff__node, count + c.shapes);
    pfaff__node *places = PFAFF__NEW(space->heap, pfaff__node, c.rows.count + c.shapes);
    for (size_t i = 0; i < c.rows.count; i++) {
        places[i] = pfaff__gap_of(s, c.rows.at[i]);
        if (i < binding)
            pfaff__dense_row(space, c.rows.at[i], nodes + (n + i) * n);
        else
            take_shape(&c, c.rows.at[i], nodes + (n + i) * n, places + i + c.shapes,
                       nodes + count + i - binding);
    }
    c.lift = pfaff__lift_new(space, binding, c.shapes);
    choose_kind(&c, nodes);
    pfaff__require_metric(space, nodes, c.kind == PFAFF_CONNECTION_DRAG);

    pfaff__map rates = {0};
    pfaff__node *changes = PFAFF__NEW(space->heap, pfaff__node, count + n);
    for (size_t j = 0; j < n; j++)
        pfaff__map_set(space->g, &rates, pfaff__variable(space->g, VAR_POSITION, j),
                       pfaff__variable(space->g, VAR_VELOCITY, j));
    pfaff__push_forward(space->g, &rates, USES(VAR_POSITION), nodes, count, changes);
    memcpy(changes + count, s->unheld[PROGRAM_INERTIA] + s->mass.column.count, n * sizeof *changes);
    c.changes = pfaff__formula_of(space, changes, count + n);
    c.places = pfaff__formula_of(space, places, c.rows.count + c.shapes);
    name_shapes(&c);
    return c;
}

void pfaff__name_shapes(pfaff__space *space, void *unused)
{
    (void)unused;
    pfaff__connection_of(space);
}

bool pfaff__connection_prepare(pfaff__connection *c)
{
    return pfaff__lift_factorize(&c->lift, pfaff__work_out(c->space, c->entries));
}

void pfaff__connection_apply(const pfaff__connection *c, const double *rates, double *x)
{
    memset(x, 0, (c->n + c->lift.rows) * sizeof *x);
    memcpy(x + c->n + c->lift.rows, rates, c->shapes * sizeof *x);
    pfaff__lift_solve(&c->lift, x);
}

void pfaff__connection_strain(const pfaff__connection *c, const double *x, double *right)
{
    const double *change = pfaff__work_out(c->space, c->changes);
    memset(right, 0, pfaff__connection_length(c) * sizeof *right);
    for (size_t i = 0; i < pfaff__connection_length(c); i++) {
        for (size_t j = 0; j < c->n; j++) {
            right[i] -= change[i * c->n + j] * x[j];
            right[j] -= i < c->n ? 0 : change[i * c->n + j] * x[i];
        }
    }
}

/* Lagrange-d'Alembert: M, F and the constraint rows from the energies.
 *
 *     M = d2L/dv2,    F = dL/dq - (d/dt dL/dv with q'' = 0) - dD/dv + Q
 *
 * A state counts as a given function of time here, so its rate is not differentiated by q or v. */
#include "system/system.h"

static void accumulate(pfaff_system *s, pfaff__node *sums, double factor)
{
    for (size_t i = 0; i < s->partials.count; i++) {
        pfaff__partial p = s->partials.at[i];
        sums[p.index] = pfaff__add(&s->graph, sums[p.index], pfaff__scale(&s->graph, factor, p.value));
    }
}

static void add_loads(pfaff_system *s, const pfaff__loads *loads, pfaff__kind on, pfaff__node *force)
{
    pfaff__pull_back(&s->graph, loads->on.at, loads->force.at, loads->on.count, USES(on), &s->partials);
    accumulate(s, force, 1);
}

static void derive_forces(pfaff_system *s, pfaff__node *force)
{
    pfaff__graph *g = &s->graph;
    pfaff__gradient(g, s->lagrangian, USES(VAR_VELOCITY), &s->partials);
    for (size_t i = 0; i < s->partials.count; i++)
        s->partials.at[i].value = pfaff__coasting_rate(g, s->partials.at[i].value);
    accumulate(s, force, -1);
    pfaff__gradient(g, s->lagrangian, USES(VAR_POSITION), &s->partials);
    accumulate(s, force, 1);
    pfaff__gradient(g, s->dissipation, USES(VAR_VELOCITY), &s->partials);
    accumulate(s, force, -1);
    add_loads(s, &s->on_positions, VAR_POSITION, force);
    add_loads(s, &s->on_velocities, VAR_VELOCITY, force);
}

/* Ends a row of a sparse matrix with the partials left of `width`. A callback may fill any of those columns, so
 * a full row lists them all, in order. */
static void append_row(pfaff_system *s, pfaff__pattern *pattern, pfaff__nodes *values, size_t width, bool full)
{
    size_t first = values->count;
    for (size_t j = 0; full && j < width; j++) {
        PFAFF__PUSH(&s->heap, pattern->column, (uint32_t)j);
        PFAFF__PUSH(&s->heap, *values, PFAFF__ZERO);
    }
    for (size_t i = 0; i < s->partials.count; i++) {
        pfaff__partial p = s->partials.at[i];
        if (p.index < width && full) {
            values->at[first + p.index] = p.value;
        } else if (p.index < width) {
            PFAFF__PUSH(&s->heap, pattern->column, p.index);
            PFAFF__PUSH(&s->heap, *values, p.value);
        }
    }
    PFAFF__PUSH(&s->heap, pattern->first, (uint32_t)pattern->column.count);
}

static void derive_inertia(pfaff_system *s)
{
    pfaff__graph *g = &s->graph;
    pfaff__nodes *results = &s->results[PROGRAM_INERTIA];
    pfaff__node *momentum = PFAFF__NEW(&s->job.scratch, pfaff__node, s->n);
    pfaff__node *force = PFAFF__NEW(&s->job.scratch, pfaff__node, s->n);
    s->on_positions.applied = s->on_positions.on.count;
    s->on_velocities.applied = s->on_velocities.on.count;
    pfaff__node of_bodies = pfaff__expand_bodies(s);
    pfaff__node whole = s->whole_lagrangian = pfaff__add(g, s->lagrangian, of_bodies);
    pfaff__gradient(g, whole, USES(VAR_VELOCITY), &s->partials);
    accumulate(s, momentum, 1);

    bool full = false;
    for (size_t i = 0; i < s->dynamics.count; i++)
        full = full || s->dynamics.at[i].mass;
    s->energy = pfaff__neg(g, whole);
    PFAFF__PUSH(&s->heap, s->mass.first, 0);
    for (size_t i = 0; i < s->n; i++) {
        pfaff__gradient(g, momentum[i], USES(VAR_VELOCITY), &s->partials);
        append_row(s, &s->mass, results, i + 1, full);
        s->energy = pfaff__add(g, s->energy, pfaff__mul(g, momentum[i], pfaff__variable(g, VAR_VELOCITY, i)));
    }
    derive_forces(s, force);
    for (size_t i = 0; i < s->n; i++)
        PFAFF__PUSH(&s->heap, *results, force[i]);
}

static void derive_rows(pfaff_system *s)
{
    pfaff__graph *g = &s->graph;
    pfaff__nodes *results = &s->results[PROGRAM_ROWS];
    pfaff__node *bias = PFAFF__NEW(&s->job.scratch, pfaff__node, 3 * s->m), *gap = bias + s->m,
                *slip = gap + s->m;
    PFAFF__PUSH(&s->heap, s->jacobian.first, 0);
    for (size_t k = 0; k < s->m; k++) {
        const pfaff__row *row = &s->rows.at[k];
        bool holonomic = row->kind == PFAFF_CONSTRAINT_HOLONOMIC;
        pfaff__row_gradient(s, row);
        append_row(s, &s->jacobian, results, s->n, pfaff__from_callbacks(row->constraint));
        gap[k] = holonomic ? row->residual : PFAFF__ZERO;
        slip[k] = holonomic ? pfaff__coasting_rate(g, row->residual) : row->residual;
        bias[k] = pfaff__coasting_rate(g, slip[k]);
    }
    for (size_t i = 0; i < 3 * s->m; i++)
        PFAFF__PUSH(&s->heap, *results, bias[i]);
}

void pfaff__derive_motion(pfaff_system *s)
{
    derive_inertia(s);
    derive_rows(s);
    for (size_t i = 0; i < s->states.count; i++) {
        pfaff__entity *state = &s->states.at[i];
        state->rate = state->rate == PFAFF__NONE ? PFAFF__ZERO : state->rate;
        PFAFF__PUSH(&s->heap, s->results[PROGRAM_RATES], state->rate);
    }
    for (size_t i = 0; i < s->outputs.count; i++)
        PFAFF__PUSH(&s->heap, s->results[PROGRAM_OUTPUTS], s->outputs.at[i].value);
    PFAFF__PUSH(&s->heap, s->results[PROGRAM_OUTPUTS], s->energy);
}

/* The rate of Jacobi's energy E = q' dL/dq' - L, term by term:
 *
 *     E' = q' Q - q' dD/dq' + lambda A q' - (the rate of L while q and q' hold still)
 *
 * The ledger takes the third term from the rows themselves. */
#include "analysis/powers.h"
#include <string.h>

#define USES_UNRESOLVED (USES_RATE | USES(VAR_ENERGY))

typedef struct {
    const pfaff_system *s;
    pfaff__graph graph;
    pfaff__partials partials;
} derivation;

static pfaff__node energy_of(const pfaff_system *s)
{
    return s->results[PROGRAM_OUTPUTS].at[s->outputs.count];
}

static pfaff__node power_of(derivation *d, const pfaff__node *forces, const pfaff__node *on, size_t count,
                            pfaff__kind by)
{
    pfaff__graph *g = &d->graph;
    pfaff__node sum = PFAFF__ZERO;
    pfaff__pull_back(g, on, forces, count, USES(by), &d->partials);
    for (size_t i = 0; i < d->partials.count; i++) {
        pfaff__partial p = d->partials.at[i];
        sum = pfaff__add(g, sum, pfaff__mul(g, p.value, pfaff__variable(g, VAR_VELOCITY, p.index)));
    }
    return sum;
}

static pfaff__node power_of_loads(derivation *d, const pfaff__loads *loads, pfaff__kind by)
{
    return power_of(d, loads->force.at, loads->on.at, loads->applied, by);
}

/* Coordinates and velocities hold still in the guise of further parameters. */
static pfaff__node freeze(void *user, pfaff__node leaf)
{
    derivation *d = user;
    pfaff__cell cell = pfaff__cell_of(&d->graph, leaf);
    return pfaff__variable(&d->graph, VAR_PARAMETER,
                           d->s->parameters.count + d->s->layout.offset[cell.a] + cell.b);
}

static pfaff__node thaw(void *user, pfaff__node leaf)
{
    derivation *d = user;
    size_t index = pfaff__cell_of(&d->graph, leaf).b, n = d->s->n;
    if (index < d->s->parameters.count)
        return leaf;
    index -= d->s->parameters.count;
    return pfaff__variable(&d->graph, index < n ? VAR_POSITION : VAR_VELOCITY, index % n);
}

static pfaff__node explicit_rate(derivation *d, pfaff__node node)
{
    pfaff__graph *g = &d->graph;
    if (!(pfaff__uses(g, node) & USES_MOTION & ~USES_COORDINATES))
        return PFAFF__ZERO;
    node = pfaff__rewrite(g, &(pfaff__rewriter){.uses = USES_COORDINATES, .leaf = freeze, .user = d}, node);
    node = pfaff__rate(g, node);
    return pfaff__rewrite(g, &(pfaff__rewriter){.uses = USES(VAR_PARAMETER), .leaf = thaw, .user = d}, node);
}

/* The compiled rates and energy hold no rates, so each round lowers the order. Inputs and sides only jump. */
static pfaff__node definition_of(void *user, pfaff__node leaf)
{
    derivation *d = user;
    pfaff__graph *g = &d->graph;
    pfaff__cell cell = pfaff__cell_of(g, leaf);
    unsigned order = 0;
    for (; cell.op == OP_RATE; order++)
        cell = pfaff__cell_of(g, cell.a);
    if (cell.a == VAR_INPUT || cell.a == VAR_SIDE || cell.a == VAR_CONTROL)
        return PFAFF__ZERO;
    if (cell.a != VAR_STATE && cell.a != VAR_ENERGY)
        pfaff__throw(g->heap->job, PFAFF_E_MODEL,
                     "the ledger needs the time derivative of a signal, an acceleration or a multiplier, which "
                     "enters the energy through the rate of a state");
    pfaff__node node = cell.a == VAR_STATE ? d->s->results[PROGRAM_RATES].at[cell.b] : energy_of(d->s);
    for (order -= cell.a == VAR_STATE; order > 0; order--)
        node = pfaff__rate(g, node);
    return node;
}

static pfaff__tape record_level(derivation *d)
{
    pfaff__graph *g = &d->graph;
    pfaff__node energy = energy_of(d->s);
    pfaff__nodes below = {0}, roots = {0};
    PFAFF__PUSH(g->heap, roots, energy);
    pfaff__walk(g, &energy, 1, USES_MOTION, NULL, &below);
    for (size_t i = 0; i < below.count; i++) {
        unsigned op = pfaff__cell_of(g, below.at[i]).op;
        if (op == OP_LESS || op == OP_AT_MOST || op == OP_SIGN)
            PFAFF__PUSH(g->heap, roots, below.at[i]);
    }
    return pfaff__tape_record(g, g->heap, &d->s->layout, roots.at, roots.count);
}

pfaff__power_tapes pfaff__derive_powers(const pfaff_system *s, pfaff__job *job)
{
    derivation d = {.s = s};
    pfaff__graph *g = &d.graph;
    pfaff__graph_copy(g, &job->scratch, &s->graph);
    pfaff__node powers[POWERS], against = pfaff__number(g, -1);
    powers[POWER_APPLIED] = power_of_loads(&d, &s->on_positions, VAR_POSITION);
    powers[POWER_APPLIED] =
        pfaff__add(g, powers[POWER_APPLIED], power_of_loads(&d, &s->on_velocities, VAR_VELOCITY));
    powers[POWER_DAMPING] = power_of(&d, &against, &s->dissipation, 1, VAR_VELOCITY);
    powers[POWER_EXPLICIT] = pfaff__neg(g, explicit_rate(&d, s->whole_lagrangian));
    pfaff__rewriter resolver = {.uses = USES_UNRESOLVED, .leaf = definition_of, .user = &d};
    for (size_t k = 0; k < POWERS; k++) {
        while (pfaff__uses(g, powers[k]) & USES_UNRESOLVED)
            powers[k] = pfaff__rewrite(g, &resolver, powers[k]);
    }
    pfaff__tape tape = pfaff__tape_record(g, g->heap, &s->layout, powers, POWERS);
    return (pfaff__power_tapes){tape, record_level(&d)};
}

/* Of the callbacks' energy, while y changes at some rates and the time at a pace. */
static pfaff_status add_slope(pfaff__equations *e, const double *y, const double *rates, double pace,
                              double time, double *shifted, double *sum)
{
    static const double place[] = {-2, -1, 1, 2};
    double t = e->setting[0], energy[4] = {0};
    pfaff_status status = PFAFF_OK;
    for (size_t k = 0; k < 4 && status == PFAFF_OK; k++) {
        for (size_t i = 0; i < e->system->ny; i++)
            shifted[i] = y[i] + place[k] * time * rates[i];
        e->setting[0] = t + place[k] * time * pace;
        status = pfaff__call_energy(e, shifted, &energy[k]);
    }
    e->setting[0] = t;
    *sum += (8 * (energy[2] - energy[1]) - (energy[3] - energy[0])) / (12 * time);
    return status;
}

/* A callback's force holds those of inertia and of its potential. Their power is what the energy loses as the
 * positions move, so the rest is applied. */
pfaff_status pfaff__call_powers(pfaff__equations *e, const double *y, double time, double *scratch,
                                double powers[POWERS])
{
    const pfaff_system *s = e->system;
    double *rates = memset(scratch, 0, s->ny * sizeof *rates), *shifted = scratch + s->ny;
    memset(e->force, 0, s->n * sizeof *e->force);
    pfaff_status status = pfaff__call_dynamics(e, y);
    for (size_t i = 0; i < s->n; i++) {
        powers[POWER_APPLIED] += e->force[i] * y[s->n + i];
        rates[i] = y[s->n + i];
    }
    if (status == PFAFF_OK)
        status = add_slope(e, y, rates, 0, time, shifted, &powers[POWER_APPLIED]);
    memset(rates, 0, s->n * sizeof *rates);
    if (status == PFAFF_OK)
        status = pfaff__evaluate_rates(e, y, rates + 2 * s->n);
    return status == PFAFF_OK ? add_slope(e, y, rates, 1, time, shifted, &powers[POWER_EXPLICIT]) : status;
}

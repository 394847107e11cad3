/* RATTLE for any Lagrangian: the variational method of the trapezoidal rule (Marsden and West, Discrete
 * mechanics and variational integrators, 2001). With the momentum p, G = dL/dq + Q, and w = (q1 - q0)/h,
 *
 *     p(q0, v0) = [p(q0, w) + p(q1, w)]/2 - h/2 G(q0, w) - A0^T lambda,    g(q1) = 0
 *     p(q1, v1) = [p(q0, w) + p(q1, w)]/2 + h/2 G(q1, w) + A1^T mu,        g'(q1, v1) = 0.
 *
 * Both are solved to rounding, since anything less is not symplectic. */
#include "integrate/integrator.h"
#include <float.h>
#include <string.h>

const pfaff__tableau pfaff__rattle = {.family = FAMILY_RATTLE,
                                      .stages = 2,
                                      .all_stages = 3,
                                      .screens = 1,
                                      .screen = {1},
                                      .terms = 3,
                                      .c = {0, 0.5, 1}};

enum { MOST_ITERATIONS = 50 };

pfaff_status pfaff__check_rattle(pfaff_integrator *run)
{
    const pfaff_system *s = run->system;
    for (size_t i = 0; i < s->constraints.count; i++) {
        if (s->constraints.at[i]->kind != PFAFF_CONSTRAINT_HOLONOMIC)
            return pfaff__blame(
                &run->equations, PFAFF_E_ARGUMENT, s->constraints.at[i],
                "is on velocities, and rattle keeps only constraints on positions; choose another method");
    }
    for (size_t i = 0; i < s->dynamics.count; i++) {
        if (s->dynamics.at[i].mass)
            return pfaff__fail(
                &run->trouble, PFAFF_E_ARGUMENT,
                "rattle needs the kinetic energy as a formula, not a mass matrix from a callback");
    }
    for (size_t i = 0; i < s->states.count; i++) {
        if (pfaff__uses(&s->graph, s->results[PROGRAM_RATES].at[i]) & USES_SOLUTION)
            return pfaff__fail(&run->trouble, PFAFF_E_ARGUMENT,
                               "the rate of '%s' uses an acceleration or a multiplier, which rattle does not "
                               "have within a step; choose another method",
                               s->states.at[i].name);
    }
    return PFAFF_OK;
}

typedef struct {
    pfaff__graph *graph;
    const pfaff_system *system;
} resolver;

static pfaff__node rate_of_state(void *user, pfaff__node leaf)
{
    const resolver *r = user;
    pfaff__cell of = pfaff__cell_of(r->graph, pfaff__cell_of(r->graph, leaf).a);
    if (of.op == OP_RATE)
        return pfaff__coasting_rate(r->graph, rate_of_state(user, pfaff__cell_of(r->graph, leaf).a));
    return of.a == VAR_STATE ? r->system->results[PROGRAM_RATES].at[of.b] : PFAFF__ZERO;
}

/* F lacks the rate that p has at q'' = 0, so adding that gives G. */
pfaff__node *pfaff__momentum_nodes(pfaff__graph *g, const pfaff_system *s)
{
    pfaff__node *nodes = PFAFF__NEW(g->heap, pfaff__node, 2 * s->n);
    pfaff__partials partials = {0};
    pfaff__gradient(g, s->whole_lagrangian, USES(VAR_VELOCITY), &partials);
    pfaff__rewriter rewriter = {.uses = USES_RATE, .leaf = rate_of_state, .user = &(resolver){g, s}};
    for (size_t i = 0; i < partials.count; i++) {
        pfaff__node *own = nodes + partials.at[i].index;
        own[0] = partials.at[i].value;
        own[s->n] = pfaff__coasting_rate(g, own[0]);
    }
    for (size_t i = 0; i < 2 * s->n; i++) {
        for (size_t round = 0; round < s->states.count + 8 && pfaff__uses(g, nodes[i]) & USES_RATE; round++)
            nodes[i] = pfaff__rewrite(g, &rewriter, nodes[i]);
    }
    return nodes;
}

/* Both ends have the velocity w while the first equation is solved. */
typedef struct {
    pfaff_integrator *run;
    size_t n, ny;
    double h, unit; /* the second is a length whose rounding the positions cannot escape */
    double *start, *end, *right;
    double *momenta[2], *wanted, *state_rates;
    bool is_factored;
} step;

/* p, and G if that is asked for, at one end. */
static pfaff_status take_momenta(const step *p, int at_end, bool with_forces)
{
    pfaff_integrator *run = p->run;
    pfaff__equations *e = &run->equations;
    const double *y = at_end ? p->end : p->start;
    double *momenta = p->momenta[at_end];
    e->setting[0] = run->t + at_end * p->h;
    if (run->code->momenta.run)
        run->code->momenta.run(y, momenta, e->setting, run->fast_block);
    else
        pfaff__tape_run(&run->code->momentum_tape, y, momenta, e->setting, run->fast_block);
    pfaff_status status = with_forces ? pfaff__evaluate_inertia(e, y) : PFAFF_OK;
    for (size_t i = 0; i < p->n && with_forces; i++)
        momenta[p->n + i] += e->force[i];
    return status;
}

/* With the saddle-point matrix at one end, in place in p->right. */
static pfaff_status solve(step *p, int at_end)
{
    pfaff_integrator *run = p->run;
    const double *y = at_end ? p->end : p->start;
    run->equations.setting[0] = run->t + at_end * p->h;
    run->evaluations++;
    if (pfaff__solve_fast(run, y, p->right))
        return PFAFF_OK;
    pfaff_status status = pfaff__evaluate_motion(&run->equations, y, false);
    if (status == PFAFF_OK && !p->is_factored)
        status = pfaff__factorize(&run->solver);
    p->is_factored = status == PFAFF_OK;
    run->pivoted++;
    if (status == PFAFF_OK)
        pfaff__back_substitute(&run->solver, p->right);
    return status;
}

/* The states go by the trapezoidal rule. Returns their largest change, relative to their sizes. */
static pfaff_status move_states(const step *p, double *change)
{
    pfaff_integrator *run = p->run;
    size_t first = 2 * p->n, count = p->ny - first;
    pfaff_status status = PFAFF_OK;
    for (int at_end = 0; at_end < 2 && count > 0 && status == PFAFF_OK; at_end++) {
        run->equations.setting[0] = run->t + at_end * p->h;
        if ((status = pfaff__call_signals(&run->equations, at_end ? p->end : p->start)) == PFAFF_OK)
            status = pfaff__evaluate_rates(&run->equations, at_end ? p->end : p->start,
                                           p->state_rates + (size_t)at_end * count);
    }
    for (size_t i = 0; i < count; i++) {
        double next = run->y[first + i] + p->h / 2 * (p->state_rates[i] + p->state_rates[count + i]);
        *change = pfaff__larger(fabs(next - p->end[first + i]) / (fabs(next) + run->control.reach[2] + DBL_MIN),
                                *change);
        p->end[first + i] = next;
    }
    return status;
}

static pfaff_status improve_drift(step *p, double *change)
{
    pfaff_integrator *run = p->run;
    size_t n = p->n;
    for (size_t i = 0; i < n; i++) {
        p->end[i] = run->y[i] + p->h * p->start[n + i];
        p->end[n + i] = p->start[n + i];
    }
    pfaff_status status = move_states(p, change);
    if (status != PFAFF_OK || (status = take_momenta(p, 0, true)) != PFAFF_OK)
        return status;
    take_momenta(p, 1, false);
    if ((status = pfaff__evaluate_rows(&run->equations, p->end, false)) != PFAFF_OK)
        return status;
    for (size_t i = 0; i < n; i++)
        p->right[i] =
            p->wanted[i] - (p->momenta[0][i] + p->momenta[1][i]) / 2 + p->h / 2 * p->momenta[0][n + i];
    for (size_t k = 0; k < run->system->m; k++)
        p->right[n + k] = run->equations.mode[k] == PFAFF_MODE_HOLDING ? -run->equations.gap[k] / p->h : 0;
    status = solve(p, 0);
    for (size_t i = 0; i < n; i++)
        p->start[n + i] += p->right[i];
    return status;
}

static pfaff_status improve_kick(step *p, double *change)
{
    pfaff_integrator *run = p->run;
    (void)change;
    take_momenta(p, 1, false);
    pfaff_status status = pfaff__evaluate_rows(&run->equations, p->end, false);
    for (size_t i = 0; i < p->n; i++)
        p->right[i] = p->wanted[i] - p->momenta[1][i];
    for (size_t k = 0; k < run->system->m; k++)
        p->right[p->n + k] = run->equations.mode[k] == PFAFF_MODE_HOLDING ? -run->equations.slip[k] : 0;
    if (status == PFAFF_OK)
        status = solve(p, 1);
    for (size_t i = 0; i < p->n; i++)
        p->end[p->n + i] += p->right[i];
    return status;
}

/* Near the origin, or at rest under load, rounding comes from the rows and the forces and not from the state.
 */
static void widen_unit(step *p)
{
    pfaff__solver *solver = &p->run->solver;
    if (pfaff__evaluate_with_rounding(solver, p->end, NULL) == PFAFF_OK)
        p->unit = pfaff__larger(0.01 * pfaff__position_blur(solver) / DBL_EPSILON, p->unit);
    double *masses = p->run->probe;
    pfaff__usual_masses(solver->e, masses);
    for (size_t i = 0; i < p->n; i++)
        p->unit = masses[i] > 0 ? pfaff__larger(p->h * p->h * fabs(solver->e->force[i]) / masses[i], p->unit)
                                : p->unit;
}

/* Until the next change would be lost in the rounding, or rounding is all that changes. */
static pfaff_status converge(step *p, pfaff_status (*improve)(step *p, double *change))
{
    pfaff_integrator *run = p->run;
    double before = INFINITY, first = 0;
    p->is_factored = false;
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        double change = 0;
        pfaff_status status = improve(p, &change);
        if (status != PFAFF_OK)
            return status;
        double moved = pfaff__largest(p->right, p->n), speed = pfaff__largest(p->start + p->n, p->n);
        first = iteration == 0 ? moved : first;
        change = pfaff__larger(moved / (speed + first + p->unit / p->h + DBL_MIN), change);
        if (!pfaff__finite(p->right, p->n))
            break;
        bool has_stalled = change > before / 2 && change < 1e-11;
        if (change < DBL_EPSILON || has_stalled || (iteration > 0 && change * change < DBL_EPSILON * before))
            return PFAFF_OK;
        if (iteration == 8)
            widen_unit(p);
        before = change;
    }
    return pfaff__fail(
        &run->trouble, PFAFF_E_STEP,
        "rattle's equations have no solution near t = %s; the step of %s is too long, or the model is stiff",
        pfaff__show(run->t).text, pfaff__show(p->h).text);
}

/* Only for the search for events. */
static pfaff_status read_halfway(const step *p)
{
    pfaff_integrator *run = p->run;
    for (size_t i = 0; i < p->ny; i++)
        run->probe[i] =
            (run->y[i] + p->end[i]) / 2 + (i < p->n ? p->h / 8 * (run->y[p->n + i] - p->end[p->n + i]) : 0);
    pfaff_status status = pfaff__rate_at(run, run->t + p->h / 2, run->probe, run->probe_rate);
    memcpy(pfaff__screened(run), pfaff__fresh_readings(run), run->guards.count * sizeof(double));
    return status;
}

pfaff_status pfaff__attempt_rattle(pfaff_integrator *run, double h)
{
    size_t n = run->system->n, ny = run->system->ny;
    double *work = run->polynomial; /* no step is being read now */
    step p = {run,
              n,
              ny,
              h,
              0.01 * run->control.reach[0],
              work,
              pfaff__step_end(run),
              run->report,
              {work + ny, work + 2 * ny},
              work + 3 * ny,
              work + 4 * ny,
              false};
    memcpy(p.start, run->y, ny * sizeof *run->y);
    take_momenta(&p, 0, false);
    memcpy(p.wanted, p.momenta[0], n * sizeof *p.wanted);
    for (size_t i = 0; i < ny; i++)
        p.end[i] = run->y[i] + h * run->rate[i];
    for (size_t i = n; i < 2 * n; i++)
        p.start[i] += h / 2 * run->rate[i];
    pfaff_status status = converge(&p, improve_drift);
    for (size_t i = 0; i < n; i++) {
        p.end[i] = run->y[i] + h * p.start[n + i];
        p.end[n + i] = p.start[n + i];
    }
    take_momenta(&p, 0, false);
    if (status != PFAFF_OK || (status = take_momenta(&p, 1, true)) != PFAFF_OK)
        return status;
    for (size_t i = 0; i < n; i++)
        p.wanted[i] = (p.momenta[0][i] + p.momenta[1][i]) / 2 + h / 2 * p.momenta[1][n + i];
    status = converge(&p, improve_kick);
    return status == PFAFF_OK && run->guards.count ? read_halfway(&p) : status;
}

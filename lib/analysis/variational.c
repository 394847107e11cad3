/* Between events the derivatives S obey S' = J S + b along the run's own polynomial. They are collocated in
 * pieces of their own length, since a run at rest takes steps that say nothing about its neighbours. */
#include "analysis/sensitivity.h"
#include "base/dense.h"
#include <cblas.h>
#include <float.h>
#include <string.h>

enum { NODES = PFAFF__NODES };

static pfaff_status linearize_nodes(pfaff__sensitivity *p, double start, double h)
{
    size_t ny = p->s->ny, count = p->state->count;
    pfaff_status status = PFAFF_OK;
    for (size_t node = 0; node < NODES && status == PFAFF_OK; node++) {
        status = pfaff__linearize_at(p, start + pfaff__radau_nodes[node] * h);
        if (status == PFAFF_OK)
            status = pfaff__jacobian(&p->tangent, p->dy, p->jacobians + node * ny * ny);
        for (size_t by = 0; by < count && status == PFAFF_OK; by++) {
            pfaff__aim(p, by, 0);
            status = pfaff__vary_motion(&p->tangent, p->dy, p->sources + (by * NODES + node) * ny);
        }
    }
    return status;
}

/* As a slip comes to rest, J changes so fast that the rounding of the time shows in it. */
static double blur_of(const pfaff__sensitivity *p, const double *column, size_t row)
{
    size_t ny = p->s->ny;
    const double *first = p->jacobians + row, *last = first + (NODES - 1) * ny * ny;
    double change = 0;
    for (size_t j = p->s->n; j < 2 * p->s->n && p->run->solver.regime.sliding; j++)
        change += fabs((last[j * ny] - first[j * ny]) * column[j]);
    return 1e3 * DBL_EPSILON * (fabs(p->run->t) + p->run->control.elapsed) * change;
}

/* A derivative that is zero on paper is all rounding. The run's own sizes tell what is negligible. */
static void weigh(const pfaff__sensitivity *p, size_t by, double h, double *allowed)
{
    const pfaff_integrator *run = p->run;
    size_t n = p->s->n, ny = p->s->ny;
    const double *peak = p->peak + by * ny, *start = p->at_piece_start + by * ny,
                 *change = p->changes + (by * NODES + NODES - 1) * ny;
    double tolerance = pfaff__larger(run->tolerance, p->s->has_callbacks || p->s->signals.count ? 1e-8 : 1e-12);
    double reach[3] = {0}, pull = 0;
    for (size_t i = 0; i < ny; i++) {
        allowed[i] = pfaff__larger(fabs(start[i] + change[i]), pfaff__larger(fabs(start[i]), peak[i]));
        reach[(i >= n) + (i >= 2 * n)] = pfaff__larger(allowed[i], reach[(i >= n) + (i >= 2 * n)]);
    }
    for (size_t i = 0; i < n; i++)
        pull = pfaff__larger(fabs(run->equations.force[i]) * run->solver.scale[i], pull);
    for (size_t group = 0; group < 3; group++)
        reach[group] += run->control.reach[group] / p->by[by].size;
    reach[1] += reach[0] / (run->control.elapsed + run->step_length);
    for (size_t i = 0; i < ny; i++) {
        double noise = 0;
        if (i < 2 * n) {
            size_t own = i < n ? i : i - n;
            noise = 1e3 * DBL_EPSILON * h * pull * run->solver.scale[own] / p->by[by].size +
                    blur_of(p, start, n + own);
        }
        allowed[i] =
            tolerance * (allowed[i] + 1e-3 * reach[(i >= n) + (i >= 2 * n)]) + (i < n ? h : 1) * noise + 1e-290;
    }
}

static double size_of(const pfaff__sensitivity *p, const double *errors, size_t count, const double *allowed)
{
    double size = 0;
    for (size_t i = 0; i < count * p->s->ny; i++)
        size = pfaff__larger(fabs(errors[i]) / allowed[i % p->s->ny], size);
    return pfaff__finite(errors, count * p->s->ny) ? size : INFINITY;
}

/* Returns what Newton's method leaves, in units of what is allowed. */
static double solve_column(pfaff__sensitivity *p, size_t by, double h)
{
    size_t ny = p->s->ny;
    double *changes = memset(p->changes + by * NODES * ny, 0, NODES * ny * sizeof *changes), left = INFINITY;
    for (int iteration = 0; iteration < 16 && left > 1e-3; iteration++) {
        memcpy(p->rates, p->sources + by * NODES * ny, NODES * ny * sizeof *p->rates);
        for (size_t node = 0; node < NODES; node++) {
            for (size_t i = 0; i < ny; i++)
                p->dy[i] = p->at_piece_start[by * ny + i] + changes[node * ny + i];
            if (!pfaff__finite(p->dy, ny) || !pfaff__finite(p->rates + node * ny, ny))
                return INFINITY;
            cblas_dgemv(CblasColMajor, CblasNoTrans, (int)ny, (int)ny, 1, p->jacobians + node * ny * ny,
                        (int)ny, p->dy, 1, 1, p->rates + node * ny, 1);
        }
        pfaff__correct_collocation(&p->collocation, h, changes, p->rates);
        pfaff__add_times(changes, 1, p->rates, NODES * ny);
        weigh(p, by, h, p->errors + by * ny);
        double before = left;
        left = size_of(p, p->rates, NODES, p->errors + by * ny);
        if (!(left < before) && iteration > 1)
            break;
    }
    return left;
}

static pfaff_status estimate(pfaff__sensitivity *p, double start, double h, double share, double *error)
{
    size_t ny = p->s->ny;
    pfaff_status status = pfaff__linearize_at(p, start + share * h);
    for (size_t by = 0; by < p->state->count && status == PFAFF_OK; by++) {
        const double *changes = p->changes + by * NODES * ny;
        pfaff__collocate(ny, p->at_piece_start + by * ny, changes, share, p->dy);
        pfaff__aim(p, by, 0);
        status = pfaff__vary_motion(&p->tangent, p->dy, p->drate);
        pfaff__estimate_error(&p->collocation, h, changes, share, p->drate);
        *error = pfaff__larger(size_of(p, p->drate, 1, p->errors + by * ny), *error);
    }
    return status;
}

/* The start of a piece may be an instant at which a derivative is infinite, so it is not looked at. */
static pfaff_status attempt(pfaff__sensitivity *p, double start, double h, double *error)
{
    *error = INFINITY;
    pfaff_status status = linearize_nodes(p, start, h);
    p->collocation.jacobian = p->jacobians + 2 * p->s->ny * p->s->ny;
    if (status != PFAFF_OK || !pfaff__finite(p->jacobians, NODES * p->s->ny * p->s->ny) ||
        !pfaff__factor_collocation(&p->collocation, h))
        return status;
    *error = 0;
    for (size_t by = 0; by < p->state->count; by++)
        *error = pfaff__larger(solve_column(p, by, h), *error);
    if (*error <= 1)
        status = estimate(p, start, h, 0.01, error);
    return status == PFAFF_OK && *error <= 1 ? estimate(p, start, h, PFAFF__WORST_SHARE, error) : status;
}

static void go_to_piece_end(pfaff__sensitivity *p, double *to)
{
    size_t ny = p->s->ny;
    for (size_t by = 0; by < p->state->count; by++) {
        for (size_t i = by * ny, k = (by * NODES + NODES - 1) * ny; i < (by + 1) * ny; i++, k++)
            to[i] = p->at_piece_start[i] + p->changes[k];
    }
}

static pfaff_status take_piece(pfaff__sensitivity *p, size_t *attempts)
{
    pfaff__sensitivity_state *state = p->state;
    const pfaff_integrator *run = p->run;
    go_to_piece_end(p, p->at_piece_start);
    double start = state->piece_start += state->piece_length, rest = run->t - start;
    double least = 16 * DBL_EPSILON * fabs(run->t) + 1e-14 * run->step_length;
    for (;;) {
        if (pfaff__heed_monitor(p->run, (*attempts)++, start, "the sensitivities were") != PFAFF_OK)
            return PFAFF_E_CANCELLED;
        double h = state->next_length > 0.9 * rest
                       ? rest
                       : (start + pfaff__smaller(state->next_length, rest / 2)) - start,
               error;
        h = h > 0 && rest > 4 * least ? h : rest;
        pfaff_status status = attempt(p, start, h, &error);
        error = status == PFAFF_OK ? error : INFINITY;
        double factor = fmin(fmax(0.8 * pow(error + 1e-30, -1.0 / 6), 0.1), 5);
        bool is_good = rest <= 4 * least ? error < INFINITY : error <= 1 && h > least / 4;
        state->next_length = pfaff__larger(h * factor, is_good && factor >= 1 ? state->next_length : least / 2);
        state->piece_length = is_good ? h : 0;
        if (is_good)
            return PFAFF_OK;
        if (status == PFAFF_E_CANCELLED || h <= least || rest <= 4 * least)
            return status != PFAFF_OK ? status
                                      : pfaff__fail(&p->run->trouble, PFAFF_E_SINGULAR,
                                                    "the sensitivities grow beyond all bounds at t = %s",
                                                    pfaff__show(start).text);
    }
}

static void rewind_step(pfaff__sensitivity *p)
{
    size_t length = p->state->count * p->s->ny;
    p->state->piece_start = p->run->step_start;
    p->state->piece_length = 0;
    p->state->next_length = p->state->first_length;
    memcpy(p->at_piece_start, p->at_step_start, length * sizeof(double));
    memset(p->changes, 0, NODES * length * sizeof(double));
}

static pfaff_status reach(pfaff__sensitivity *p, double t)
{
    pfaff_status status = PFAFF_OK;
    size_t attempts = 0;
    while (status == PFAFF_OK && t - p->state->piece_start > p->state->piece_length)
        status = take_piece(p, &attempts);
    return status;
}

pfaff_status pfaff__carry_over_step(pfaff__sensitivity *p)
{
    pfaff__sensitivity_state *state = p->state;
    size_t ny = p->s->ny;
    const pfaff__passage *passage = &p->run->passage;
    if (passage->is_due && p->run->t > passage->time - 2 * passage->width) /* where J has a pole */
        return pfaff__fail(&p->run->trouble, PFAFF_E_SINGULAR,
                           "sensitivities cannot be carried through the singular position at t = %s",
                           pfaff__show_digits(passage->time, 6).text);
    memcpy(p->at_step_start, p->now, state->count * ny * sizeof(double));
    for (size_t i = 0; i < state->count * ny; i++)
        p->peak[i] = pfaff__larger(fabs(p->now[i]), p->peak[i]);
    state->first_length = state->last_length > 0 ? state->last_length : p->run->step_length;
    rewind_step(p);
    pfaff_status status = reach(p, p->run->t);
    state->last_length = state->next_length;
    go_to_piece_end(p, p->now);
    if (status == PFAFF_OK && p->run->solver.regime.holding)
        status = pfaff__linearize_at(p, p->run->t);
    for (size_t by = 0; by < state->count && status == PFAFF_OK && p->run->solver.regime.holding; by++) {
        pfaff__aim(p, by, 0);
        status = pfaff__project_tangent(&p->tangent, p->now + by * ny);
    }
    return status;
}

/* The pieces are taken again as they were, so that reading changes nothing. */
pfaff_status pfaff__sample_column(pfaff__sensitivity *p, double t, size_t by)
{
    pfaff__sensitivity_state *state = p->state;
    size_t ny = p->s->ny;
    if (t < state->piece_start)
        rewind_step(p);
    pfaff_status status = reach(p, t);
    double share = state->piece_length > 0 ? (t - state->piece_start) / state->piece_length : 0;
    pfaff__collocate(ny, p->at_piece_start + by * ny, p->changes + by * NODES * ny, share, p->dy);
    return status;
}

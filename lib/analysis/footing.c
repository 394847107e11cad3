/* A system that is held at rest while a search moves it: its contacts, and its way along the constraints. */
#include "analysis/point.h"
#include "solve/contact.h"
#include <string.h>

static bool has_gap(const pfaff__point *p, size_t contact)
{
    const pfaff__contact *c = &p->s->contacts.at[contact];
    return c->law == LAW_ONE_SIDED && c->has_gap && p->solver->gauge[contact].enabled;
}

/* Row k times x, with nothing cancelled. */
static double extent(const pfaff__point *p, size_t k, const double *x)
{
    const pfaff__pattern *pattern = &p->s->jacobian;
    double sum = 0;
    for (size_t at = pattern->first.at[k]; at < pattern->first.at[k + 1]; at++)
        sum += fabs(p->e->jacobian[at] * x[pattern->column.at[at]]);
    return sum;
}

static pfaff_status assign_roles(pfaff__point *p)
{
    pfaff_status status = pfaff__open_contacts(p->solver, p->y);
    if (status != PFAFF_OK || (status = pfaff__evaluate_with_rounding(p->solver, p->y, NULL)) != PFAFF_OK)
        return status;
    pfaff__point_sizes(p, p->spare);
    for (size_t i = 0; i < p->s->contacts.count; i++) {
        const pfaff__contact *c = &p->s->contacts.at[i];
        pfaff__gauge *g = &p->solver->gauge[i];
        double blur = 1e-12 * extent(p, c->first, p->spare) + 1024 * pfaff__gap_rounding(p->solver, c->first);
        bool is_open = has_gap(p, i) && c->side * p->e->gap[c->first] > blur;
        g->role = !g->enabled || is_open ? ROLE_OUT : c->law == LAW_CLUTCH ? ROLE_FIXED : ROLE_FREE;
        if (has_gap(p, i) && !is_open)
            pfaff__set_mode(p->solver, c, PFAFF_MODE_HOLDING);
    }
    return pfaff__decide_rank(p->solver, p->y);
}

static pfaff_status choose_modes(pfaff__point *p)
{
    const pfaff_system *s = p->s;
    pfaff_status status = pfaff__evaluate_motion(p->e, p->y, true);
    if (status != PFAFF_OK || (status = pfaff__rule_out_friction(p->solver, p->y)) != PFAFF_OK)
        return status;
    memset(p->e->slip, 0, s->m * sizeof *p->e->slip);
    memset(p->e->bias, 0, s->m * sizeof *p->e->bias);
    for (size_t i = 0; i < s->contacts.count; i++)
        pfaff__set_mode(p->solver, &s->contacts.at[i],
                        p->solver->gauge[i].role == ROLE_OUT ? PFAFF_MODE_OFF : PFAFF_MODE_HOLDING);
    const pfaff__task task = {
        p->y, p->e->force, p->e->bias, .precision = 1e-12, .attempts = 60, .leniency = PFAFF__LENIENCY};
    bool is_ambiguous;
    return pfaff__search(p->solver, &task, &is_ambiguous);
}

bool pfaff__find_footing(pfaff__point *p)
{
    p->e->setting[0] = p->t;
    if (p->s->contacts.count == 0)
        return pfaff__point_passes(p, pfaff__decide_rank(p->solver, p->y)) && pfaff__point_survey(p);
    if (!pfaff__point_passes(p, assign_roles(p)))
        return false;
    /* If not all can close at once, the search for the modes has to open some. */
    double *kept = pfaff__clone(p->heap, p->y, p->s->ny);
    if (!pfaff__point_project(p))
        memcpy(p->y, kept, p->s->ny * sizeof *kept);
    pfaff__give_back(p->heap, kept);
    return pfaff__point_passes(p, choose_modes(p)) && pfaff__point_survey(p);
}

double pfaff__room_for(const pfaff__point *p, const double *move)
{
    double share = 1;
    for (size_t i = 0; i < p->s->contacts.count; i++) {
        const pfaff__contact *c = &p->s->contacts.at[i];
        if (!has_gap(p, i) || p->solver->gauge[i].role != ROLE_OUT)
            continue;
        double closing = -c->side * pfaff__row_times(&p->s->jacobian, p->e->jacobian, c->first, move);
        if (closing > 0)
            share = fmin(c->side * p->e->gap[c->first] / closing, share);
    }
    return share;
}

/* What the rows allow of a move, at y. */
static bool admit(pfaff__point *p, const double *y, const double *move, double *allowed)
{
    const pfaff_system *s = p->s;
    if (!pfaff__point_passes(p, pfaff__evaluate_motion(p->e, y, false)) ||
        !pfaff__point_passes(p, pfaff__factorize(p->solver)))
        return false;
    memset(allowed, 0, s->n * sizeof *allowed);
    for (size_t k = 0; k < s->m; k++)
        allowed[s->n + k] = -pfaff__row_times(&s->jacobian, p->e->jacobian, k, move);
    pfaff__back_substitute(p->solver, allowed);
    for (size_t i = 0; i < s->n; i++)
        allowed[i] += move[i];
    return true;
}

/* The classical Runge-Kutta method, along the move as the rows bend it. */
static bool roll(pfaff__point *p, const double *move, int steps, double *end)
{
    static const double ahead[] = {0, 0.5, 0.5, 1}, weight[] = {1, 2, 2, 1};
    size_t n = p->s->n, ny = p->s->ny;
    double *from = pfaff__zeros(p->heap, 2 * n + p->s->m), *slope = from + n;
    double *stage = memcpy(p->spare, p->y, ny * sizeof *stage);
    memcpy(end, p->y, n * sizeof *end);
    bool is_sound = true;
    for (int k = 0; k < 4 * steps && is_sound; k++) {
        if (k % 4 == 0)
            memcpy(from, end, n * sizeof *from);
        for (size_t i = 0; i < n; i++)
            stage[i] = from[i] + ahead[k % 4] * slope[i] / steps;
        is_sound = admit(p, stage, move, slope);
        for (size_t i = 0; i < n; i++)
            end[i] += weight[k % 4] * slope[i] / (6 * steps);
    }
    pfaff__give_back(p->heap, from);
    return is_sound;
}

/* No projection could mend a velocity constraint, and one that can be integrated must keep its constant. */
static bool roll_closely(pfaff__point *p, const double *move)
{
    size_t n = p->s->n;
    double *coarse = pfaff__zeros(p->heap, 2 * n), *fine = coarse + n, error = INFINITY;
    double allowed = 1e-11 * pfaff__point_norm(p, move, 0, n) + 1e-14 * pfaff__point_norm(p, p->y, 0, n);
    bool is_sound = roll(p, move, 1, coarse);
    for (int steps = 2; steps <= 64 && is_sound && error > allowed; steps *= 2) {
        is_sound = roll(p, move, steps, fine);
        for (size_t i = 0; i < n; i++)
            coarse[i] -= fine[i];
        error = pfaff__point_norm(p, coarse, 0, n) / 15;
        memcpy(coarse, fine, n * sizeof *fine);
    }
    memcpy(p->y, coarse, n * sizeof *coarse);
    pfaff__give_back(p->heap, coarse);
    return is_sound && error <= 1e3 * allowed;
}

bool pfaff__point_move(pfaff__point *p, const double *move)
{
    const pfaff_system *s = p->s;
    bool rolls = false;
    for (size_t k = 0; k < s->m; k++)
        rolls |= p->e->mode[k] == PFAFF_MODE_HOLDING && s->rows.at[k].kind != PFAFF_CONSTRAINT_HOLONOMIC;
    if (rolls && !roll_closely(p, move))
        return false;
    for (size_t i = 0; i < s->ny; i++)
        p->y[i] += i >= 2 * s->n || (i < s->n && !rolls) ? move[i] : 0;
    if (!pfaff__point_project(p))
        return false;
    pfaff__point_sizes(p, p->spare);
    for (size_t i = 0; i < s->contacts.count; i++) {
        const pfaff__contact *c = &s->contacts.at[i];
        if (has_gap(p, i) && -c->side * p->e->gap[c->first] >
                                 0.02 * extent(p, c->first, move) + 1e-11 * extent(p, c->first, p->spare) +
                                     PFAFF__SATISFIED * pfaff__gap_rounding(p->solver, c->first))
            return false;
    }
    return true;
}

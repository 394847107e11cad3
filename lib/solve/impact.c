/* The impulses of an instant: those of collisions, and those that end a slide that cannot go on. */
#include "solve/instant.h"
#include "system/drag.h"

enum { ELASTIC_ROUNDS = 200 };

pfaff_status pfaff__check_restitution(pfaff__equations *e, const pfaff__contact *c, double restitution)
{
    if (restitution >= 0 && restitution <= 1)
        return PFAFF_OK;
    return pfaff__blame(e, PFAFF_E_MODEL, c->constraint,
                        "has a restitution of %s at t = %s, which is not between 0 and 1",
                        pfaff__show(restitution).text, pfaff__when(e).text);
}

static pfaff_status propose_impact(const instant *p)
{
    pfaff_status status = pfaff__assign_roles(p, true);
    for (size_t i = 0; i < p->s->contacts.count && status == PFAFF_OK; i++) {
        const pfaff__contact *c = &p->s->contacts.at[i];
        const pfaff__gauge *g = &p->solver->gauge[i];
        bool holds = g->role == ROLE_FIXED || (g->role == ROLE_FREE && speed_of(p, c) <= g->rest);
        pfaff__set_mode(p->solver, c, holds ? PFAFF_MODE_HOLDING : PFAFF_MODE_OFF);
        if (g->role == ROLE_FREE)
            status = pfaff__check_restitution(p->e, c, p->restitution[i]);
    }
    return status;
}

/* Newton's law in Moreau's form, with a share of the restitutions, and with the finite forces acting for a
 * time. */
static pfaff_status find_impulses(const instant *p, double elasticity, double time)
{
    for (size_t j = 0; j < p->s->n; j++)
        p->force[j] = pfaff__is_dragged(p->s, j) ? 0 : time * p->e->force[j] / PFAFF__INSTANT;
    for (size_t k = 0; k < p->s->m; k++)
        p->bias[k] =
            pfaff__is_dragged(p->s, p->s->n + k) ? 0 : (p->e->slip[k] + time * p->e->bias[k]) / PFAFF__INSTANT;
    for (size_t i = 0; i < p->s->contacts.count; i++) {
        const pfaff__contact *c = &p->s->contacts.at[i];
        const pfaff__gauge *g = &p->solver->gauge[i];
        p->rebounds[i] =
            elasticity > 0 && g->role == ROLE_FREE && p->restitution[i] * fabs(p->e->slip[c->first]) > g->rest;
        if (p->rebounds[i])
            p->bias[c->first] *= 1 + elasticity * p->restitution[i];
    }
    bool ambiguous;
    pfaff__task task = {.y = p->encounter->y,
                        .force = p->force,
                        .bias = p->bias,
                        .precision = precision(p),
                        .is_impact = true,
                        .attempts = elasticity == 0   ? 1000
                                    : elasticity == 1 ? 200
                                                      : 4,
                        .leniency = PFAFF__LENIENCY};
    return pfaff__search(p->solver, &task, &ambiguous);
}

static double slip_after(const instant *p, size_t row)
{
    const double *x = pfaff__setting(p->e, VAR_ACCELERATION);
    return p->e->slip[row] + PFAFF__INSTANT * pfaff__row_times(&p->s->jacobian, p->e->jacobian, row, x);
}

/* Relative to the walls, so that those that move may still do work. */
static bool makes_energy(const instant *p)
{
    const double *multipliers = pfaff__setting(p->e, VAR_MULTIPLIER);
    double work = 0, size = 0;
    for (size_t k = 0; k < p->s->m; k++) {
        double after = multipliers[k] != 0 ? slip_after(p, k) : 0;
        work += multipliers[k] * (p->e->slip[k] + after);
        size += fabs(multipliers[k]) * (fabs(p->e->slip[k]) + fabs(after));
    }
    return work > 100 * precision(p) * size;
}

static void apply_impulses(const instant *p, const char *irregularity)
{
    p->encounter->witness(p->encounter->user,
                          &(pfaff__blow){p->encounter->y, p->bias, p->rebounds, irregularity});
    const double *x = pfaff__setting(p->e, VAR_ACCELERATION);
    for (size_t j = 0; j < p->s->n; j++)
        p->encounter->y[p->s->n + j] += x[j] * PFAFF__INSTANT;
    for (size_t k = 0; k < p->s->m; k++)
        p->encounter->impulses[k] += x[p->s->n + k] * PFAFF__INSTANT;
    p->encounter->struck = true;
}

static bool is_sound(const instant *p, double elasticity)
{
    return find_impulses(p, elasticity, 0) == PFAFF_OK && !makes_energy(p);
}

/* With friction or unequal restitutions, Newton's law can make energy (Kane), and in a wedge it can have no
 * solution. Then all restitutions are lowered alike, as little as will do. */
static pfaff_status soften(const instant *p)
{
    double sound = 0, unsound = 1;
    for (int halvings = 0; halvings < 24; halvings++) {
        double middle = (sound + unsound) / 2;
        *(is_sound(p, middle) ? &sound : &unsound) = middle;
    }
    for (size_t i = 0; i < p->s->contacts.count; i++) {
        const pfaff__contact *c = &p->s->contacts.at[i];
        const pfaff__gauge *g = &p->solver->gauge[i];
        if (g->role == ROLE_FREE && -p->restitution[i] * speed_of(p, c) > g->rest)
            note(p, c->first, PFAFF_EVENT_SOFTENED);
    }
    return sound > 0 && is_sound(p, sound) ? PFAFF_OK : find_impulses(p, 0, 0);
}

/* Rows that are not linear in the velocities reach their targets by Newton's method. */
static pfaff_status follow_curves(const instant *p)
{
    pfaff__solver *solver = p->solver;
    for (size_t k = 0; k < p->s->m; k++)
        solver->regime.mode[k] =
            solver->regime.mode[k] == PFAFF_MODE_HOLDING ? PFAFF_MODE_HOLDING : PFAFF_MODE_OFF;
    pfaff_status status = pfaff__count_modes(solver);
    for (int iteration = 0; iteration < 40 && status == PFAFF_OK; iteration++) {
        if ((status = pfaff__evaluate_motion(p->e, p->encounter->y, true)) != PFAFF_OK ||
            (status = pfaff__factorize(solver)) != PFAFF_OK)
            break;
        for (size_t k = 0; k < p->s->m; k++)
            p->bias[k] = (p->e->slip[k] - p->target[k]) / PFAFF__INSTANT;
        status =
            pfaff__solve_task(solver, &(pfaff__task){.y = p->encounter->y, .force = p->force, .bias = p->bias});
        if (status == PFAFF_OK)
            apply_impulses(p, "an impact strikes a constraint that is not linear in the velocities");
        if (pfaff__largest(pfaff__setting(p->e, VAR_ACCELERATION), p->s->n) * PFAFF__INSTANT <=
            1e-10 * p->fastest)
            break;
    }
    return status;
}

pfaff_status pfaff__strike(const instant *p)
{
    bool is_elastic = p->round < ELASTIC_ROUNDS;
    pfaff_status status = propose_impact(p);
    if (status == PFAFF_OK)
        status = find_impulses(p, is_elastic, 0);
    bool softens = is_elastic && (status == PFAFF_E_CONTACT || (status == PFAFF_OK && makes_energy(p)));
    if (softens)
        status = soften(p);
    if (status != PFAFF_OK)
        return status;
    bool is_curved = false;
    for (size_t k = 0; k < p->s->m; k++) {
        p->target[k] = p->solver->regime.mode[k] == PFAFF_MODE_HOLDING ? slip_after(p, k) : 0;
        is_curved |= p->s->rows.at[k].kind == PFAFF_CONSTRAINT_CHETAEV &&
                     p->solver->regime.mode[k] == PFAFF_MODE_HOLDING;
    }
    apply_impulses(p, softens ? "the restitutions of an impact had to be lowered" : NULL);
    return is_curved ? follow_curves(p) : PFAFF_OK;
}

static bool is_halted(const instant *p, size_t contact)
{
    const pfaff__contact *c = &p->s->contacts.at[contact];
    double before = 0, after = 0;
    for (size_t k = c->first; k < c->first + c->rows; k++) {
        before += p->e->slip[k] * p->e->slip[k];
        after += p->e->slip[k] * slip_after(p, k);
    }
    return p->slid[contact] && after < 0.99 * before;
}

static bool halts_any(const instant *p)
{
    size_t i = 0;
    while (i < p->s->contacts.count && !is_halted(p, i))
        i++;
    return i < p->s->contacts.count;
}

/* Where Coulomb's law allows no sliding, an impact without a collision ends it (Lecornu). It is the limit of a
 * step of time-stepping (Stewart), so a very short step finds its modes. The step grows with each attempt. */
pfaff_status pfaff__jam(const instant *p)
{
    double time = INFINITY;
    for (size_t i = 0; i < p->s->contacts.count; i++) {
        const pfaff__contact *c = &p->s->contacts.at[i];
        const pfaff__gauge *g = &p->solver->gauge[i];
        p->slid[i] = g->role == ROLE_MOVING;
        double change = pfaff__larger(1e-6 * speed_of(p, c), ldexp(g->rest, 2 * p->jams));
        time = p->slid[i] ? fmin(change / g->pace, time) : time;
    }
    if (!isfinite(time))
        return PFAFF_E_CONTACT;
    pfaff_status status = propose_impact(p);
    if (status == PFAFF_OK)
        status = find_impulses(p, 0, time);
    if (status != PFAFF_OK || !halts_any(p))
        return status == PFAFF_E_CONTACT ? PFAFF_OK : status;
    if (find_impulses(p, 0, 0) != PFAFF_OK || !halts_any(p))
        status = find_impulses(p, 0, time);
    if (status == PFAFF_OK && makes_energy(p))
        return PFAFF_OK;
    for (size_t i = 0; i < p->s->contacts.count && status == PFAFF_OK; i++) {
        if (is_halted(p, i) && pfaff__mode_of(p->solver, &p->s->contacts.at[i]) != PFAFF_MODE_OFF)
            note(p, p->s->contacts.at[i].first, PFAFF_EVENT_JAM);
    }
    if (status == PFAFF_OK)
        apply_impulses(p, "friction jams");
    return status;
}

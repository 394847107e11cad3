#include "solve/tangent.h"
#include "base/dense.h"
#include "solve/overdamped.h"
#include <string.h>

pfaff_status pfaff__check_dense(const pfaff__equations *e, size_t limit, const char *who_needs)
{
    enum { SQUARES = 12 }; /* about as many as any of them keeps */
    const pfaff_system *s = e->system;
    double side = (double)(s->ny > s->n + s->room ? s->ny : s->n + s->room),
           bytes = SQUARES * side * side * sizeof(double);
    if (bytes <= (double)limit || !s->is_sparse)
        return PFAFF_OK;
    return pfaff__fail(
        e->message, PFAFF_E_LIMIT,
        "%s dense matrices, which for %zu coordinates and %zu constraint rows take about %s bytes; "
        "that is past the 'memory' limit of %zu bytes",
        who_needs, s->n, s->m, pfaff__show_digits(bytes, 2).text, limit);
}

void pfaff__tangent_carve(pfaff__tangent *t, pfaff__solver *solver, pfaff__carver *carver)
{
    const pfaff_system *s = solver->e->system;
    size_t side = s->n + s->room;
    t->solver = solver;
    t->is_still = NULL;
    t->row = pfaff__carve(carver, s->m, sizeof *t->row);
    t->place = pfaff__carve(carver, s->m, sizeof *t->place);
    t->pivots = pfaff__carve(carver, side, sizeof *t->pivots);
    t->matrix = pfaff__carve_doubles(carver, side * side);
    t->stresses = pfaff__carve_doubles(carver, s->room * s->room);
    t->scale = pfaff__carve_doubles(carver, side);
    t->preimage = pfaff__carve_doubles(carver, s->n + s->m);
    t->right = pfaff__carve_doubles(carver, s->n + s->m);
    t->target = pfaff__carve_doubles(carver, s->m);
    t->law = pfaff__carve_doubles(carver, 4 * s->m);
    t->kept = pfaff__carve_doubles(carver, s->drag ? 2 * (s->n + s->m) : 0);
    pfaff__variation_carve(&t->v, solver->e, carver);
}

/* A sliding force is -L u/|u| with u = L w, where w is the way of the slip and L has the half-axes. */
typedef struct {
    const pfaff__contact *c;
    double *way, *dway, *dlimit, *dforce;
} slide;

static slide slide_of(const pfaff__tangent *t, size_t contact)
{
    const pfaff__equations *e = t->solver->e;
    const pfaff_system *s = e->system;
    slide p = {&s->contacts.at[contact], t->law, t->law + s->m, t->law + 2 * s->m, t->law + 3 * s->m};
    for (size_t i = 0, k = p.c->first; i < p.c->rows; i++, k++) {
        p.way[i] = t->solver->regime.heading[k];
        if (p.c->rows > 1 && t->impact_bias)
            p.way[i] = t->impact_bias[k] +
                       pfaff__row_times(&s->jacobian, e->jacobian, k, pfaff__setting(e, VAR_ACCELERATION));
        else if (p.c->rows > 1)
            p.way[i] = e->slip[k] + pfaff__lead(t->solver, contact) * p.way[i];
        p.dway[i] = p.dlimit[i] = 0;
    }
    return p;
}

static void vary_law(const pfaff__tangent *t, const slide *p)
{
    const double *limit = pfaff__limits(t->solver) + t->solver->e->system->m + p->c->first;
    double square = 0, growth = 0;
    for (size_t i = 0; i < p->c->rows; i++) {
        double u = fabs(limit[i]) * p->way[i];
        p->dforce[i] = copysign(1, limit[i]) * p->dlimit[i] * p->way[i] + fabs(limit[i]) * p->dway[i];
        square += u * u;
        growth += u * p->dforce[i];
    }
    double speed = pfaff__length(p->way, p->c->rows);
    for (size_t i = 0; i < p->c->rows; i++) {
        double u = fabs(limit[i]) * p->way[i];
        p->dforce[i] =
            square > 0  ? -(p->dlimit[i] * u + limit[i] * (p->dforce[i] - u * growth / square)) / sqrt(square)
            : speed > 0 ? -p->dlimit[i] * p->way[i] / speed
                        : 0;
    }
}

/* Takes from each of a contact's equations its force's change, times a sparse row of the unknowns. */
static void subtract_outer(pfaff__tangent *t, const slide *p, const pfaff__pattern *pattern,
                           const double *values, size_t row)
{
    size_t n = t->solver->e->system->n;
    vary_law(t, p);
    for (size_t at = pattern->first.at[row]; at < pattern->first.at[row + 1]; at++) {
        size_t j = pattern->column.at[at];
        if (j >= n && t->place[j - n] == PFAFF__NONE)
            continue;
        double *column = t->matrix + (j < n ? j : n + t->place[j - n]) * t->side;
        for (size_t i = 0; i < p->c->rows; i++)
            column[n + t->place[p->c->first + i]] -= p->dforce[i] * values[at];
    }
}

static void fill_sliding(pfaff__tangent *t)
{
    const pfaff__equations *e = t->solver->e;
    const pfaff_system *s = e->system;
    for (size_t contact = 0; contact < s->contacts.count; contact++) {
        if (pfaff__mode_of(t->solver, &s->contacts.at[contact]) != PFAFF_MODE_SLIDING)
            continue;
        slide p = slide_of(t, contact);
        for (size_t i = 0, k = p.c->first; i < p.c->rows; i++, k++) {
            t->matrix[(s->n + t->place[k]) * (t->side + 1)] += 1;
            p.dlimit[i] = 1;
            subtract_outer(t, &p, &s->limit_gradient, pfaff__limits(t->solver) + 2 * s->m, s->m + k);
            p.dlimit[i] = 0;
            p.dway[i] = 1;
            if (t->impact_bias)
                subtract_outer(t, &p, &s->jacobian, e->jacobian, k);
            p.dway[i] = 0;
        }
    }
}

/* The least multipliers are A times some preimage, so each self-stress S has S.dlambda = S.(dA preimage). */
static void fill_sharing(pfaff__tangent *t)
{
    pfaff__solver *solver = t->solver;
    const pfaff_system *s = solver->e->system;
    const double *multipliers = pfaff__setting(solver->e, VAR_MULTIPLIER);
    size_t spare = t->holding - t->active;
    pfaff__self_stresses(solver, t->stresses);
    memset(t->preimage, 0, s->n * sizeof *t->preimage);
    memcpy(t->preimage + s->n, multipliers, s->m * sizeof *t->preimage);
    pfaff__back_substitute(solver, t->preimage);
    for (size_t i = 0; i < spare; i++) {
        double strain = 0, size = 0;
        for (size_t j = 0; j < t->holding; j++) {
            double part = t->stresses[j + i * t->holding];
            t->matrix[s->n + t->active + i + (s->n + j) * t->side] = part;
            strain += part * multipliers[t->row[j]];
            size += fabs(multipliers[t->row[j]]);
        }
        t->is_strained |= fabs(strain) > 1e-9 * size;
    }
}

static void fill(pfaff__tangent *t)
{
    const pfaff__equations *e = t->solver->e;
    const pfaff_system *s = e->system;
    size_t n = s->n, side = t->side;
    double *matrix = memset(t->matrix, 0, side * side * sizeof *matrix);
    for (size_t i = 0; i < n; i++) {
        for (size_t at = s->mass.first.at[i]; at < s->mass.first.at[i + 1]; at++)
            matrix[i + s->mass.column.at[at] * side] = matrix[s->mass.column.at[at] + i * side] = e->mass[at];
    }
    for (size_t i = 0; i < n && s->drag && s->drag->skewed.count && !t->impact_bias; i++) {
        for (size_t at = s->mass.first.at[i]; at < s->mass.first.at[i + 1]; at++) {
            matrix[i + s->mass.column.at[at] * side] += e->results[PROGRAM_SKEW][at];
            matrix[s->mass.column.at[at] + i * side] -= e->results[PROGRAM_SKEW][at];
        }
    }
    for (size_t j = 0; n + j < side; j++) {
        for (size_t at = s->jacobian.first.at[t->row[j]]; at < s->jacobian.first.at[t->row[j] + 1]; at++) {
            size_t i = s->jacobian.column.at[at];
            matrix[i + (n + j) * side] = -e->jacobian[at];
            matrix[n + j + i * side] = j < t->active ? e->jacobian[at] : 0;
        }
    }
    if (t->active < t->holding)
        fill_sharing(t);
    for (const pfaff__servo *servo = s->servos.at; servo && servo < s->servos.at + s->servos.count; servo++) {
        size_t equation = n + t->place[servo->motor], unknown = n + t->place[servo->prescribed];
        matrix[equation + unknown * side] = t->scale[equation] / t->scale[unknown];
    }
    fill_sliding(t);
}

/* An equation that is about a multiplier, and not about the motion, scales the other way. */
static double equation_scale(const pfaff__tangent *t, size_t i)
{
    return i < t->solver->e->system->n + t->active ? t->scale[i] : 1 / t->scale[i];
}

pfaff_status pfaff__linearize_task(pfaff__tangent *t, const double *y, const double *impact_bias)
{
    pfaff__solver *solver = t->solver;
    const pfaff_system *s = solver->e->system;
    pfaff__vary_about(&t->v, y);
    t->impact_bias = impact_bias;
    t->is_strained = false;
    t->active = solver->active;
    t->holding = solver->regime.holding;
    size_t count = 0;
    for (; count < t->holding; count++)
        t->row[count] = (uint32_t)solver->order[count] - 1;
    for (uint32_t k = 0; k < s->m; k++) {
        t->place[k] = PFAFF__NONE;
        if (solver->regime.mode[k] == PFAFF_MODE_SLIDING)
            t->row[count++] = k;
    }
    for (size_t i = 0; i < s->servos.count; i++)
        t->row[count++] = s->servos.at[i].motor;
    t->side = s->n + count;
    for (size_t i = 0; i < t->side; i++)
        t->scale[i] = solver->scale[i < s->n ? i : s->n + t->row[i - s->n]];
    for (uint32_t j = 0; j < count; j++)
        t->place[t->row[j]] = j;
    fill(t);
    for (size_t j = 0; j < t->side; j++) {
        for (size_t i = 0; i < t->side; i++)
            t->matrix[i + j * t->side] *= equation_scale(t, i) * t->scale[j];
    }
    if (pfaff__factor_dense(t->matrix, t->side, t->pivots))
        return PFAFF_OK;
    return pfaff__fail(solver->e->message, PFAFF_E_SINGULAR, "the forces have no derivative at t = %s",
                       pfaff__when(solver->e).text);
}

pfaff_status pfaff__linearize(pfaff__tangent *t, const double *y, double *rate)
{
    pfaff_status status = pfaff__solve_motion(t->solver, y, rate);
    return status == PFAFF_OK ? pfaff__linearize_task(t, y, NULL) : status;
}

static pfaff_status load_sliding(pfaff__tangent *t, const double *dy, const double *dbias)
{
    const pfaff__equations *e = t->solver->e;
    const pfaff_system *s = e->system;
    const double *drows = t->v.dresults[PROGRAM_ROWS], *dslip = drows + (e->slip - e->jacobian);
    pfaff_status status = pfaff__vary(&t->v, PROGRAM_LIMITS, dy);
    for (size_t contact = 0; contact < s->contacts.count; contact++) {
        if (pfaff__mode_of(t->solver, &s->contacts.at[contact]) != PFAFF_MODE_SLIDING)
            continue;
        slide p = slide_of(t, contact);
        double dlead = pfaff__vary_lead(t->solver, contact, dslip + p.c->first);
        for (size_t i = 0, k = p.c->first; i < p.c->rows; i++, k++) {
            p.dlimit[i] = t->v.dresults[PROGRAM_LIMITS][s->m + k];
            if (p.c->rows > 1)
                p.dway[i] = t->impact_bias ? dbias[k] + pfaff__row_times(&s->jacobian, drows, k,
                                                                         pfaff__setting(e, VAR_ACCELERATION))
                                           : dslip[k] + dlead * t->solver->regime.heading[k];
        }
        vary_law(t, &p);
        for (size_t i = 0; i < p.c->rows; i++)
            t->right[s->n + t->place[p.c->first + i]] = p.dforce[i];
    }
    return status;
}

static void load(pfaff__tangent *t, const double *dforce, const double *dbias)
{
    const pfaff_system *s = t->solver->e->system;
    const double *x = pfaff__setting(t->solver->e, VAR_ACCELERATION), *dmass = t->v.dresults[PROGRAM_INERTIA],
                 *drows = t->v.dresults[PROGRAM_ROWS];
    double *right = memset(t->right, 0, t->side * sizeof *right);
    if (dforce)
        memcpy(right, dforce, s->n * sizeof *right);
    pfaff__subtract_product(&s->mass, dmass, 0, x, right);
    for (size_t j = 0; s->n + j < t->side; j++) {
        size_t k = t->row[j];
        for (size_t at = s->jacobian.first.at[k]; at < s->jacobian.first.at[k + 1]; at++)
            right[s->jacobian.column.at[at]] += drows[at] * x[s->n + k];
        if (j < t->active)
            right[s->n + j] = -dbias[k] - pfaff__row_times(&s->jacobian, drows, k, x);
        if (j >= t->holding || t->active == t->holding)
            continue;
        double shift = pfaff__row_times(&s->jacobian, drows, k, t->preimage);
        for (size_t i = 0; i < t->holding - t->active; i++)
            right[s->n + t->active + i] += t->stresses[j + i * t->holding] * shift;
    }
}

static pfaff_status vary_task(pfaff__tangent *t, const double *dy, const double *dforce, const double *dbias)
{
    const pfaff__equations *e = t->solver->e;
    const pfaff_system *s = e->system;
    double *dx = memset(t->v.dsetting + s->layout.offset[VAR_ACCELERATION], 0, (s->n + s->m) * sizeof *dx);
    load(t, dforce, dbias);
    pfaff_status status = t->side > s->n + t->holding ? load_sliding(t, dy, dbias) : PFAFF_OK;
    if (status != PFAFF_OK)
        return status;
    for (size_t i = 0; i < t->side; i++)
        t->right[i] *= equation_scale(t, i);
    size_t bad = pfaff__first_nonfinite(t->right, t->side);
    if (bad < t->side)
        return pfaff__not_finite(t->solver->e, bad < s->n ? "a derivative of the force on" : "a derivative of",
                                 bad < s->n ? s->coordinates.at[bad].name
                                            : s->rows.at[t->row[bad - s->n]].constraint->name,
                                 (pfaff__place){0});
    pfaff__solve_dense(t->matrix, t->side, t->pivots, t->right, 1);
    for (size_t i = 0; i < t->side; i++)
        dx[i < s->n ? i : s->n + t->row[i - s->n]] = t->scale[i] * t->right[i];
    return PFAFF_OK;
}

static pfaff_status vary_matrices(pfaff__tangent *t, const double *dy)
{
    const pfaff_system *s = t->v.e->system;
    memset(t->v.dsetting + s->layout.offset[VAR_ACCELERATION], 0, (s->n + s->m) * sizeof(double));
    pfaff_status status = pfaff__vary(&t->v, PROGRAM_INERTIA, dy);
    return status == PFAFF_OK ? pfaff__vary(&t->v, PROGRAM_ROWS, dy) : status;
}

pfaff_status pfaff__linearize_blow(pfaff__tangent *t, const pfaff__blow *blow)
{
    pfaff_status status = pfaff__factorize(t->solver);
    if (status != PFAFF_OK || (status = pfaff__evaluate_limits(t->solver->e, blow->y)) != PFAFF_OK)
        return status;
    if (t->solver->active < t->solver->regime.holding)
        pfaff__prepare_sharing(t->solver);
    return pfaff__linearize_task(t, blow->y, blow->bias);
}

pfaff_status pfaff__vary_blow(pfaff__tangent *t, const pfaff__blow *blow, const double *dy)
{
    const pfaff__equations *e = t->v.e;
    const pfaff_system *s = e->system;
    pfaff_status status = vary_matrices(t, dy);
    if (status != PFAFF_OK || (status = pfaff__vary(&t->v, PROGRAM_SWITCHES, dy)) != PFAFF_OK)
        return status;
    const double *dslip = t->v.dresults[PROGRAM_ROWS] + (e->slip - e->jacobian);
    for (size_t k = 0; k < s->m; k++)
        t->target[k] = dslip[k] / PFAFF__INSTANT;
    for (size_t i = 0, at = s->contacts.count; i < s->contacts.count; i++, at++) {
        size_t k = s->contacts.at[i].first;
        if (blow->rebounds[i])
            t->target[k] = t->target[k] * (blow->bias[k] * PFAFF__INSTANT / e->slip[k]) +
                           t->v.dresults[PROGRAM_SWITCHES][at] * e->slip[k] / PFAFF__INSTANT;
    }
    return vary_task(t, dy, NULL, t->target);
}

/* The change of one of the two solves of system/drag.h, whose solution stands in the setting meanwhile. */
static pfaff_status vary_solve(pfaff__tangent *t, const double *dy, const double *solution, double *dforce,
                               const double *dbias)
{
    const pfaff_system *s = t->v.e->system;
    size_t bytes = (s->n + s->m) * sizeof *solution;
    double *x = pfaff__setting(t->v.e, VAR_ACCELERATION);
    memcpy(t->kept, x, bytes);
    memcpy(x, solution, bytes);
    pfaff__subtract_skew(s, t->v.dresults[PROGRAM_SKEW], x, dforce);
    pfaff_status status = vary_task(t, dy, dforce, dbias);
    memcpy(x, t->kept, bytes);
    return status;
}

static pfaff_status vary_first_solve(pfaff__tangent *t, const double *dy)
{
    const pfaff_system *s = t->v.e->system;
    const pfaff__overdamped *o = t->solver->overdamped;
    const double *dslip = t->v.dresults[PROGRAM_ROWS] + (t->v.e->slip - t->v.e->jacobian);
    memcpy(o->force, t->v.dresults[PROGRAM_INERTIA] + s->mass.column.count, s->n * sizeof *o->force);
    for (size_t k = 0; k < s->m; k++)
        o->bias[k] = s->drag->moves[s->n + k] ? dslip[k] : t->target[k];
    pfaff_status status = pfaff__vary(&t->v, PROGRAM_SKEW, dy);
    return status == PFAFF_OK ? vary_solve(t, dy, o->first, o->force, o->bias) : status;
}

static pfaff_status vary_overdamped(pfaff__tangent *t, const double *dy)
{
    pfaff__variation *v = &t->v;
    const pfaff_system *s = v->e->system;
    const pfaff__overdamped *o = t->solver->overdamped;
    double *dx = v->dsetting + s->layout.offset[VAR_ACCELERATION], *dfirst = t->kept + s->n + s->m;
    pfaff_status status = vary_first_solve(t, dy);
    if (status != PFAFF_OK || (status = pfaff__vary(v, PROGRAM_DRAG, dy)) != PFAFF_OK)
        return status;
    memcpy(dfirst, dx, (s->n + s->m) * sizeof *dx);
    double damping = pfaff__setting(v->e, VAR_CONTROL)[CONTROL_DAMPING];
    for (size_t i = 0; i < s->n; i++)
        o->force[i] =
            v->dresults[PROGRAM_DRAG][i] + damping * v->dresults[PROGRAM_INERTIA][s->mass.column.count + i];
    status = vary_solve(t, dy, o->second, o->force, t->target);
    for (size_t i = 0; i < s->n + s->m; i++)
        dx[i] = i < s->n && s->drag->moves[i] ? dx[i] : dfirst[i];
    return status;
}

pfaff_status pfaff__vary_motion(pfaff__tangent *t, const double *dy, double *drate)
{
    pfaff__variation *v = &t->v;
    const pfaff_system *s = v->e->system;
    const double *dx = v->dsetting + s->layout.offset[VAR_ACCELERATION];
    pfaff_status status = vary_matrices(t, dy);
    if (status != PFAFF_OK)
        return status;
    const double *gain = pfaff__setting(v->e, VAR_CONTROL),
                 *dbias = v->dresults[PROGRAM_ROWS] + s->jacobian.column.count;
    for (size_t k = 0; k < s->m; k++)
        t->target[k] = t->is_still && t->is_still[k] ? 0
                                                     : dbias[k] + gain[CONTROL_STIFFNESS] * dbias[s->m + k] +
                                                           gain[CONTROL_DAMPING] * dbias[2 * s->m + k];
    status = s->drag ? vary_overdamped(t, dy)
                     : vary_task(t, dy, v->dresults[PROGRAM_INERTIA] + s->mass.column.count, t->target);
    if (status != PFAFF_OK || (status = pfaff__vary(v, PROGRAM_RATES, dy)) != PFAFF_OK)
        return status;
    memcpy(drate, dy + s->n, s->n * sizeof *drate);
    memcpy(drate + s->n, dx, s->n * sizeof *drate);
    memcpy(drate + 2 * s->n, v->dresults[PROGRAM_RATES], s->states.count * sizeof *drate);
    size_t bad = pfaff__first_nonfinite(drate, s->ny);
    return bad < s->ny ? pfaff__not_finite(v->e, "a derivative of the rate of", pfaff__name_in_y(s, bad),
                                           (pfaff__place){0})
                       : PFAFF_OK;
}

pfaff_status pfaff__jacobian(pfaff__tangent *t, double *direction, double *jacobian)
{
    const pfaff_system *s = t->v.e->system;
    pfaff_status status = PFAFF_OK;
    memset(t->v.dsetting, 0, s->setting_length * sizeof *t->v.dsetting);
    memset(direction, 0, s->ny * sizeof *direction);
    for (size_t j = 0; j < s->ny && status == PFAFF_OK; j++) {
        direction[j] = 1;
        status = pfaff__vary_motion(t, direction, jacobian + j * s->ny);
        direction[j] = 0;
    }
    return status;
}

pfaff_status pfaff__balance_tangent(pfaff__tangent *t, double *dy)
{
    const pfaff_system *s = t->v.e->system;
    memset(t->target, 0, s->m * sizeof *t->target);
    pfaff_status status = vary_matrices(t, dy);
    if (status == PFAFF_OK)
        status = vary_first_solve(t, dy);
    for (size_t i = 0; i < s->n && status == PFAFF_OK; i++)
        dy[s->n + i] += s->drag->moves[i] ? t->v.dsetting[s->layout.offset[VAR_ACCELERATION] + i] : 0;
    return status;
}

pfaff_status pfaff__project_tangent(pfaff__tangent *t, double *dy)
{
    const pfaff_system *s = t->v.e->system;
    pfaff_status status = PFAFF_OK;
    for (size_t level = 0; level < 2 && t->holding > 0 && status == PFAFF_OK; level++) {
        status = pfaff__vary(&t->v, PROGRAM_ROWS, dy);
        memset(t->right, 0, s->n * sizeof *t->right);
        memcpy(t->right + s->n, t->v.dresults[PROGRAM_ROWS] + s->jacobian.column.count + (1 + level) * s->m,
               s->m * sizeof *t->right);
        pfaff__back_substitute(t->solver, t->right);
        for (size_t i = 0; i < s->n; i++)
            dy[level * s->n + i] -= t->right[i];
    }
    return status == PFAFF_OK && s->drag ? pfaff__balance_tangent(t, dy) : status;
}

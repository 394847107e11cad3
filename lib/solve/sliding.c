/* The solution in given modes. Sliding forces follow limits that follow the solution, so Newton's method looks
 * for the forces that ask for themselves. Where no limit feels them, its first guess is right. */
#include "base/dense.h"
#include "solve/contact.h"
#include <string.h>

typedef struct {
    pfaff__solver *solver;
    const pfaff__task *task;
    size_t count;   /* of rows that slide */
    bool is_aiming; /* contacts that start from rest may turn to where their slip will go */
    bool fits;      /* loads are shared within the cones, and not only by least squares */
    uint32_t *row;
    int *pivots;
    double *force, *error, *trial, *trial_error, *step, *jacobian;
    double *unloaded; /* the solution with no sliding force */
    const double *responses;
} slide;

static size_t carve(slide *p, const pfaff_system *s, char *block)
{
    size_t room = s->frictions.count == 0 ? 0 : s->contact_room < s->room ? s->contact_room : s->room;
    pfaff__carver carver = {block, 0};
    p->row = pfaff__carve(&carver, room, sizeof *p->row);
    p->pivots = pfaff__carve(&carver, room, sizeof *p->pivots);
    double **vectors[] = {&p->force, &p->error, &p->trial, &p->trial_error, &p->step};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = pfaff__carve_doubles(&carver, room);
    p->unloaded = pfaff__carve_doubles(&carver, room ? s->n + s->m : 0);
    p->jacobian = pfaff__carve_doubles(&carver, room * room);
    return carver.used;
}

size_t pfaff__sliding_bytes(const pfaff_system *s)
{
    return carve(&(slide){0}, s, NULL);
}

pfaff_status pfaff__check_solution(const pfaff__equations *e)
{
    const pfaff_system *s = e->system;
    size_t bad = pfaff__first_nonfinite(pfaff__setting(e, VAR_ACCELERATION), s->n + s->m);
    if (bad == s->n + s->m)
        return PFAFF_OK;
    return pfaff__fail(e->message, PFAFF_E_NONFINITE, "%s is not finite at t = %s",
                       bad < s->n ? s->names[PFAFF_ACCELERATIONS][bad]
                                  : s->names[PFAFF_MULTIPLIERS][bad - s->n],
                       pfaff__when(e).text);
}

static void solve_unloaded(pfaff__solver *solver, const pfaff__task *task, double *x)
{
    const pfaff_system *s = solver->e->system;
    memcpy(x, task->force, s->n * sizeof *x);
    for (size_t k = 0; k < s->m; k++)
        x[s->n + k] = -task->bias[k];
    pfaff__back_substitute(solver, x);
    for (size_t k = 0; k < s->m; k++)
        x[s->n + k] = 0 - x[s->n + k];
}

static pfaff_status respond(const slide *p, const double *sliding_force)
{
    pfaff__solver *solver = p->solver;
    pfaff__equations *e = solver->e;
    const pfaff_system *s = e->system;
    double *x = pfaff__setting(e, VAR_ACCELERATION), *multipliers = x + s->n;
    if (p->count)
        memcpy(x, p->unloaded, (s->n + s->m) * sizeof *x);
    for (size_t j = 0; j < p->count; j++) {
        const double *response = p->responses + j * (s->n + solver->active);
        for (size_t i = 0; i < s->n; i++)
            x[i] += sliding_force[j] * response[i];
        for (size_t i = 0; i < solver->active; i++)
            multipliers[solver->order[i] - 1] += sliding_force[j] * response[s->n + i];
        multipliers[p->row[j]] = sliding_force[j];
    }
    pfaff_status status = pfaff__check_solution(e);
    if (status == PFAFF_OK && solver->active < solver->regime.holding && !solver->skips_sharing)
        pfaff__share_load(solver, multipliers);
    if (status == PFAFF_OK && s->servos.count)
        pfaff__serve(solver);
    if (status == PFAFF_OK)
        status = pfaff__evaluate_limits(e, p->task->y);
    return status == PFAFF_OK && p->fits ? pfaff__fit_cones(solver, p->task->y) : status;
}

double pfaff__lead(const pfaff__solver *solver, size_t contact)
{
    const pfaff__contact *c = &solver->e->system->contacts.at[contact];
    const double *slip = solver->e->slip + c->first, *heading = solver->regime.heading + c->first;
    double ahead = 0, onset = solver->regime.onset[contact], speed = pfaff__length(slip, c->rows);
    for (size_t i = 0; i < c->rows; i++)
        ahead += heading[i] * slip[i];
    double near = speed < onset ? 1 - speed / onset : 0;
    return speed > 0 ? 2 * pfaff__larger(-ahead, 0) + onset * near * near * near : 1;
}

double pfaff__vary_lead(const pfaff__solver *solver, size_t contact, const double *dslip)
{
    const pfaff__contact *c = &solver->e->system->contacts.at[contact];
    const double *slip = solver->e->slip + c->first, *heading = solver->regime.heading + c->first;
    double onset = solver->regime.onset[contact], speed = pfaff__length(slip, c->rows), change = 0;
    double near = speed < onset ? 1 - speed / onset : 0, ahead = pfaff__inner(heading, slip, c->rows);
    for (size_t i = 0; i < c->rows && speed > 0; i++)
        change -= ((ahead < 0 ? 2 * heading[i] : 0) + 3 * near * near * slip[i] / speed) * dslip[i];
    return change;
}

void pfaff__allow_for_slip(pfaff__solver *solver, size_t contact)
{
    const pfaff__contact *c = &solver->e->system->contacts.at[contact];
    const double *slip = solver->e->slip + c->first;
    double *heading = solver->regime.heading + c->first, speed = pfaff__length(slip, c->rows), ahead = 0;
    const double *wanted = memcpy(solver->vector[0], heading, c->rows * sizeof *heading);
    for (size_t i = 0; i < c->rows; i++)
        ahead += wanted[i] * slip[i];
    solver->regime.onset[contact] = pfaff__larger(8 * speed, solver->regime.onset[contact]);
    for (int pass = 0; pass < 24 && speed > 0; pass++) {
        double lead = pfaff__lead(solver, contact),
               length = ahead + sqrt(lead * lead - speed * speed + ahead * ahead);
        for (size_t i = 0; i < c->rows; i++)
            heading[i] = (length * wanted[i] - slip[i]) / lead;
    }
}

static bool starts_from_rest(const slide *p, size_t contact)
{
    return p->task->precision > 0 && p->solver->gauge[contact].role == ROLE_FREE;
}

/* Alart and Curnier's form: the force is where a step against the coming slip leads back to, on the limit. */
static void aim(const slide *p, const pfaff__contact *c, const double *force, double top, double *way)
{
    const pfaff__equations *e = p->solver->e;
    const pfaff_system *s = e->system;
    const double *limit = pfaff__limits(p->solver) + s->m + c->first;
    double unit = p->solver->scale[s->n + c->first];
    for (size_t i = 0; i < c->rows; i++) {
        double coming = p->task->bias[c->first + i] + pfaff__row_times(&s->jacobian, e->jacobian, c->first + i,
                                                                       pfaff__setting(e, VAR_ACCELERATION));
        way[i] =
            unit * unit * coming - (limit[i] != 0 ? force[i] * (top / limit[i]) * (top / fabs(limit[i])) : 0);
    }
}

/* On an ellipse, the force that dissipates most. */
static void ask_for(const slide *p, size_t contact, const double *force, double *wanted)
{
    pfaff__solver *solver = p->solver;
    const pfaff_system *s = solver->e->system;
    const pfaff__contact *c = &s->contacts.at[contact];
    const double *limit = pfaff__limits(solver) + s->m + c->first;
    double top = pfaff__largest(limit, c->rows);
    if (c->rows > 1 && !starts_from_rest(p, contact)) {
        double lead = pfaff__lead(solver, contact);
        for (size_t i = 0; i < c->rows; i++)
            wanted[i] = solver->e->slip[c->first + i] + lead * solver->regime.heading[c->first + i];
    } else {
        if (c->rows > 1 && p->is_aiming) {
            aim(p, c, force, top, wanted);
            pfaff__set_heading(solver, c, wanted);
        }
        memcpy(wanted, solver->regime.heading + c->first, c->rows * sizeof *wanted);
    }
    for (size_t i = 0; i < c->rows && top > 0; i++)
        wanted[i] *= fabs(limit[i]) / top;
    double length = pfaff__length(wanted, c->rows);
    for (size_t i = 0; i < c->rows; i++)
        wanted[i] = length > 0 ? 0 - limit[i] * (wanted[i] / length) : 0;
}

static pfaff_status find_error(const slide *p, const double *force, double *error)
{
    const pfaff_system *s = p->solver->e->system;
    pfaff_status status = respond(p, force);
    for (size_t i = 0, j = 0; i < s->contacts.count && status == PFAFF_OK; i++) {
        const pfaff__contact *c = &s->contacts.at[i];
        if (pfaff__mode_of(p->solver, c) != PFAFF_MODE_SLIDING)
            continue;
        ask_for(p, i, force + j, error + j);
        for (size_t k = 0; k < c->rows; k++, j++)
            error[j] = force[j] - error[j];
    }
    return status;
}

static double unit_of(const slide *p, size_t j)
{
    return p->solver->scale[p->solver->e->system->n + p->row[j]];
}

static double size_of(const slide *p, const double *forces)
{
    double size = 0;
    for (size_t j = 0; j < p->count; j++)
        size = pfaff__larger(fabs(forces[j]) / unit_of(p, j), size);
    return size;
}

/* By differences, which are exact at any distance while the limits are affine. */
static pfaff_status linearize(slide *p, double size)
{
    pfaff__solver *solver = p->solver;
    bool affine = !solver->e->system->limits_are_curved && !p->is_aiming && !p->fits;
    double shift = affine ? size : 1e-6 * size, least = INFINITY, sign = 1;
    for (size_t j = 0; j < p->count; j++) {
        memcpy(p->trial, p->force, p->count * sizeof *p->trial);
        p->trial[j] += shift * unit_of(p, j);
        pfaff_status status = find_error(p, p->trial, p->trial_error);
        if (status != PFAFF_OK)
            return status;
        for (size_t i = 0; i < p->count; i++)
            p->jacobian[i + j * p->count] = (p->trial_error[i] - p->error[i]) / (shift * unit_of(p, i));
        p->jacobian[j * (p->count + 1)] += p->is_aiming ? 1e-5 : 0; /* a slip of no size leaves the aim open */
    }
    solver->coupling = 0;
    if (!pfaff__factor_dense(p->jacobian, p->count, p->pivots))
        return PFAFF_OK;
    for (size_t j = 0; j < p->count; j++) {
        double pivot = p->jacobian[j * (p->count + 1)];
        least = pfaff__smaller(fabs(pivot), least);
        sign = (pivot < 0) != (p->pivots[j] != (int)j + 1) ? -sign : sign;
    }
    solver->coupling = sign * least;
    return PFAFF_OK;
}

static pfaff_status take_newton_step(slide *p, double before)
{
    for (size_t j = 0; j < p->count; j++)
        p->step[j] = p->error[j] / unit_of(p, j);
    if (p->solver->coupling != 0)
        pfaff__solve_dense(p->jacobian, p->count, p->pivots, p->step, 1);
    for (int halvings = 0;; halvings++) {
        for (size_t j = 0; j < p->count; j++)
            p->trial[j] = p->force[j] - ldexp(p->step[j], -halvings) * unit_of(p, j);
        pfaff_status status = find_error(p, p->trial, p->error);
        if (status != PFAFF_OK || size_of(p, p->error) < before || halvings == 4) {
            memcpy(p->force, p->trial, p->count * sizeof *p->force);
            return status;
        }
    }
}

static pfaff_status converge(slide *p, double enough)
{
    pfaff__solver *solver = p->solver;
    const pfaff_system *s = solver->e->system;
    double floor = 0, before = 0;
    for (size_t i = 0; i < s->n; i++)
        floor = pfaff__larger(0.01 * fabs(p->task->force[i]) * solver->scale[i], floor);
    pfaff_status status = find_error(p, p->force, p->error);
    for (int iteration = 0; iteration < 24 && status == PFAFF_OK; iteration++) {
        double error = size_of(p, p->error), size = size_of(p, p->force) + error + floor;
        if (error <= enough * size || (iteration > 1 && error > before / 2 && error <= 1e-9 * size))
            return PFAFF_OK;
        if (error > 0.01 * before)
            status = linearize(p, size);
        before = error;
        if (status == PFAFF_OK)
            status = take_newton_step(p, error);
    }
    if (status != PFAFF_OK || p->is_aiming)
        return status;
    solver->coupling = 0;
    return pfaff__blame(solver->e, PFAFF_E_CONTACT, s->rows.at[p->row[0]].constraint,
                        "slides at t = %s, but no force agrees with the limit that it brings about",
                        pfaff__when(solver->e).text);
}

pfaff_status pfaff__solve_task(pfaff__solver *solver, const pfaff__task *task)
{
    const pfaff_system *s = solver->e->system;
    slide p = {.solver = solver, .task = task};
    solver->coupling = 1;
    bool redundant = solver->active < solver->regime.holding, may_fit = redundant && s->contact_room;
    if (redundant && !solver->skips_sharing)
        pfaff__prepare_sharing(solver);
    pfaff_status status = s->servos.count ? pfaff__prepare_servos(solver) : PFAFF_OK;
    if (status != PFAFF_OK)
        return status;
    if (solver->regime.sliding == 0) {
        p.fits = may_fit;
        solve_unloaded(solver, task, pfaff__setting(solver->e, VAR_ACCELERATION));
        return respond(&p, NULL);
    }
    carve(&p, s, solver->sliding);
    bool must_aim = false;
    for (size_t i = 0; i < s->contacts.count; i++) {
        const pfaff__contact *c = &s->contacts.at[i];
        for (uint32_t k = 0; k < c->rows && pfaff__mode_of(solver, c) == PFAFF_MODE_SLIDING; k++) {
            p.force[p.count] = 0;
            p.row[p.count++] = c->first + k;
            must_aim |= k > 0 && starts_from_rest(&p, i);
        }
    }
    solve_unloaded(solver, task, p.unloaded);
    p.responses = pfaff__respond_to_rows(solver, p.row, p.count);
    status = find_error(&p, p.force, p.error);
    if (status != PFAFF_OK)
        return status;
    for (size_t j = 0; j < p.count; j++)
        p.force[j] = 0 - p.error[j];
    status = converge(&p, 2e-14);
    p.fits = may_fit; /* only now, since far from the solution no sharing need fit */
    if (status == PFAFF_OK && may_fit)
        status = converge(&p, 2e-14);
    if (status != PFAFF_OK || !must_aim)
        return status;
    double coupling = solver->coupling;
    p.is_aiming = true;
    status = converge(&p, 0.1 * task->precision);
    p.is_aiming = false;
    solver->coupling = coupling;
    return status == PFAFF_OK ? converge(&p, 2e-14) : status;
}

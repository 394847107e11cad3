#include "analysis/point.h"
#include "solve/contact.h"
#include <float.h>
#include <string.h>

bool pfaff__point_passes(pfaff__point *p, pfaff_status status)
{
    if (status != PFAFF_OK)
        p->status = status;
    if (status == PFAFF_E_CANCELLED)
        pfaff__point_fail(p);
    return status == PFAFF_OK;
}

void pfaff__point_fail(pfaff__point *p)
{
    pfaff__throw(&p->job, p->status, "%s", p->run->trouble.text);
}

void pfaff__point_open(pfaff__point *p)
{
    pfaff_integrator *run = p->run;
    const pfaff_system *s = p->s = run->system;
    pfaff__heap *heap = p->heap = &p->job.scratch;
    p->e = &run->equations;
    p->solver = &run->solver;
    if (!pfaff__point_passes(
            p, pfaff__check_dense(p->e, run->host.limit[PFAFF_LIMIT_MEMORY], "equilibrium and modes need")))
        pfaff__point_fail(p);
    /* Time-stepping has no exact modes to keep. */
    if (run->is_moreau && !(pfaff__point_passes(p, pfaff_integrator_set_method(run, PFAFF_METHOD_RK8)) &&
                            pfaff__point_passes(p, pfaff__ready(run))))
        pfaff__point_fail(p);
    double *gains = pfaff__setting(p->e, VAR_CONTROL);
    gains[CONTROL_DAMPING] = gains[CONTROL_STIFFNESS] = 0;

    pfaff__carver carver = {0};
    pfaff__tangent_carve(&p->tangent, p->solver, &carver);
    carver = (pfaff__carver){pfaff__take_raw(heap, carver.used, 1), 0};
    pfaff__tangent_carve(&p->tangent, p->solver, &carver);

    double **arrays[] = {&p->rate, &p->noise, &p->unit, &p->direction, &p->spare};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        *arrays[i] = pfaff__zeros(heap, s->ny);
    p->t = run->t;
    p->y = pfaff__clone(heap, run->y, s->ny);
    p->is_still = PFAFF__NEW(heap, bool, s->m + 1);
    p->jacobian = pfaff__matrix_new(heap, s->ny, s->ny + 1);
    p->gradient = pfaff__matrix_new(heap, 2 * s->m, s->ny + 1);
    p->chart.entry = PFAFF__NEW(heap, uint32_t, s->ny + 1);
    p->chart.basis = pfaff__matrix_new(heap, s->ny, s->ny);
    p->frame = pfaff__frame_new(p);
    p->e->setting[0] = p->t;
    if (!pfaff__point_passes(p, pfaff__evaluate_motion(p->e, p->y, false)))
        pfaff__point_fail(p);
    pfaff__equilibrate(p->solver);
    for (size_t i = 0; i < s->ny; i++) /* until a survey */
        p->unit[i] = i < 2 * s->n ? p->solver->scale[i % s->n] : 1;
    p->precision = s->has_callbacks || s->signals.count ? 1e-9 : 1e-14;
}

static pfaff_status solve_frozen(pfaff__point *p)
{
    pfaff__equations *e = p->e;
    size_t n = p->s->n;
    pfaff_status status = pfaff__evaluate_motion(e, p->y, true);
    for (size_t k = 0; k < p->s->m; k++)
        e->slip[k] = e->bias[k] = 0;
    if (status == PFAFF_OK && (status = pfaff__factorize(p->solver)) == PFAFF_OK)
        status = pfaff__solve_task(p->solver, &(pfaff__task){.y = p->y, .force = e->force, .bias = e->bias});
    memset(p->rate, 0, n * sizeof *p->rate);
    memcpy(p->rate + n, pfaff__setting(e, VAR_ACCELERATION), n * sizeof *p->rate);
    return status == PFAFF_OK ? pfaff__evaluate_rates(e, p->y, p->rate + 2 * n) : status;
}

bool pfaff__point_evaluate(pfaff__point *p)
{
    p->e->setting[0] = p->t;
    return pfaff__point_passes(p,
                               p->is_frozen ? solve_frozen(p) : pfaff__solve_motion(p->solver, p->y, p->rate));
}

bool pfaff__point_vary(pfaff__point *p, const double *dy, double *drate)
{
    const pfaff_system *s = p->s;
    p->tangent.is_still = p->is_frozen ? p->is_still : NULL;
    if (!pfaff__point_passes(p, pfaff__vary_motion(&p->tangent, dy, drate)))
        return false;
    /* A row that is held still binds the velocities as a fixed one would. */
    double *dslip = p->tangent.v.dresults[PROGRAM_ROWS] + (p->e->slip - p->e->jacobian);
    for (size_t k = 0; k < s->m && p->is_frozen; k++)
        dslip[k] = p->is_still[k] ? pfaff__row_times(&s->jacobian, p->e->jacobian, k, dy + s->n) : dslip[k];
    return true;
}

static double inverse_root_mass(const pfaff__point *p, const double *masses, size_t i)
{
    return masses[i] > 0 ? 1 / sqrt(masses[i]) : p->solver->scale[i];
}

static double *bound_rounding(pfaff__point *p, pfaff__program program)
{
    const pfaff__tape *tape = &p->s->tape[program];
    double *out = pfaff__zeros(p->heap, tape->outputs + pfaff__tape_work(tape)), *work = p->e->work[program];
    memset(p->direction, 0, p->s->ny * sizeof *p->direction);
    pfaff__tape_run(tape, p->y, out, p->e->setting, work);
    pfaff__tape_rounding(tape, (const double *const[]){p->direction, NULL}, work, out + tape->outputs, out);
    return out;
}

/* The constraints spread the rounding of any force over all the accelerations. */
static void measure_noise(pfaff__point *p)
{
    const pfaff_system *s = p->s;
    const double *multipliers = pfaff__setting(p->e, VAR_MULTIPLIER), margin = 256;
    double *inertia = bound_rounding(p, PROGRAM_INERTIA), *rows = bound_rounding(p, PROGRAM_ROWS),
           *rates = bound_rounding(p, PROGRAM_RATES), *forces = inertia + s->mass.column.count, most = 0;
    double share = pfaff__larger(1e-3 * p->precision, DBL_EPSILON);
    for (size_t k = 0; k < s->m; k++) {
        for (size_t at = s->jacobian.first.at[k]; at < s->jacobian.first.at[k + 1] && multipliers[k] != 0; at++)
            forces[s->jacobian.column.at[at]] +=
                fabs(multipliers[k]) * (rows[at] + share * fabs(p->e->jacobian[at]));
    }
    for (size_t i = 0; i < s->n; i++) {
        double level = (forces[i] + share * fabs(p->e->force[i])) * p->solver->scale[i];
        most = isfinite(level) ? pfaff__larger(level, most) : most;
    }
    for (size_t i = s->n; i < s->ny; i++) {
        double level = i < 2 * s->n ? most * p->solver->scale[i - s->n] : rates[i - 2 * s->n];
        p->noise[i] = isfinite(level) ? margin * level : 0;
    }
    pfaff__give_back(p->heap, inertia);
    pfaff__give_back(p->heap, rows);
    pfaff__give_back(p->heap, rates);
}

bool pfaff__point_linearize(pfaff__point *p)
{
    const pfaff_system *s = p->s;
    const pfaff__host *host = &p->run->host;
    if (host->monitor && host->monitor(host->monitor_user, p->t) != PFAFF_OK)
        pfaff__throw(&p->job, PFAFF_E_CANCELLED, "cancelled at t = %s", pfaff__show(p->t).text);
    if (!pfaff__point_evaluate(p))
        return false;
    measure_noise(p);
    if (!pfaff__point_passes(p, pfaff__linearize_task(&p->tangent, p->y, NULL)))
        return false;
    pfaff__variation *v = &p->tangent.v;
    const double *dgap = v->dresults[PROGRAM_ROWS] + s->jacobian.column.count + s->m;
    for (size_t j = 0; j < s->ny + !p->is_frozen; j++) {
        double *lever = j < s->ny ? &p->direction[j] : &v->dsetting[0];
        *lever = 1;
        bool has_slope = pfaff__point_vary(p, p->direction, pfaff__column(p->jacobian, j));
        *lever = 0;
        if (!has_slope)
            return false;
        for (size_t k = 0; k < 2 * s->m; k++)
            pfaff__column(p->gradient, j)[k] = p->e->mode[k % s->m] == PFAFF_MODE_HOLDING ? dgap[k] : 0;
    }
    return true;
}

/* A state has no mass, and gets the unit in which it is driven as strongly as it acts. */
static void balance_state(pfaff__point *p, size_t z)
{
    double driven = 0, acts = 0;
    for (size_t j = 0; j < p->s->ny; j++) {
        if (j == z || p->unit[j] == 0)
            continue;
        driven = pfaff__larger(fabs(pfaff__column(p->jacobian, j)[z]) * p->unit[j], driven);
        acts = pfaff__larger(fabs(pfaff__column(p->jacobian, z)[j]) / p->unit[j], acts);
    }
    p->unit[z] = driven > 0 && acts > 0 ? sqrt(driven / acts)
                 : acts > 0             ? p->frequency / acts
                                        : driven / p->frequency;
}

static void choose_units(pfaff__point *p)
{
    size_t n = p->s->n, ny = p->s->ny;
    double stiffness = 0, damping = 0;
    memset(p->unit, 0, ny * sizeof *p->unit);
    pfaff__usual_masses(p->e, p->spare);
    for (size_t i = 0; i < n; i++)
        p->unit[i] = inverse_root_mass(p, p->spare, i);
    for (size_t j = 0; j < n; j++) {
        stiffness = fmax(pfaff__point_norm(p, pfaff__column(p->jacobian, j) + n, 0, n) * p->unit[j], stiffness);
        damping = fmax(pfaff__point_norm(p, pfaff__column(p->jacobian, n + j) + n, 0, n) * p->unit[j], damping);
    }
    for (size_t z = 2 * n; z < ny; z++)
        damping = fmax(fabs(pfaff__column(p->jacobian, z)[z]), damping);
    p->frequency = stiffness > 1e-12 * damping * damping ? sqrt(stiffness) : damping > 0 ? damping : 1;
    for (size_t i = 0; i < n; i++)
        p->unit[n + i] = p->frequency * p->unit[i];
    for (int pass = 0; pass < 6; pass++) {
        for (size_t z = 2 * n; z < ny; z++) {
            balance_state(p, z);
            p->unit[z] = p->unit[z] == 0 && pass >= 3 ? 1 : p->unit[z];
        }
    }
}

bool pfaff__point_survey(pfaff__point *p)
{
    if (!pfaff__point_linearize(p))
        return false;
    choose_units(p);
    pfaff__choose_chart(p);
    return true;
}

bool pfaff__point_project(pfaff__point *p)
{
    size_t n = p->s->n;
    double *change = p->direction, last = INFINITY;
    p->e->setting[0] = p->t;
    for (int iteration = 0; iteration < 16 && p->solver->regime.holding; iteration++) {
        if (!pfaff__point_passes(p, pfaff__solve_correction(p->solver, p->y, change)))
            return false;
        size_t count = p->is_frozen ? n : 2 * n;
        double size = pfaff__point_norm(p, change, 0, count);
        if (size == 0 || (size > last / 2 && iteration > 1))
            break;
        for (size_t i = 0; i < count; i++)
            p->y[i] += change[i];
        last = size;
    }
    if (!pfaff__point_passes(p, pfaff__evaluate_with_rounding(p->solver, p->y, NULL)))
        return false;
    pfaff__point_sizes(p, change);
    const double doubt[] = {1e-12 * pfaff__largest(change, n), 1e-12 * pfaff__largest(change + n, n)};
    if (p->is_frozen)
        memset(p->e->slip, 0, p->s->m * sizeof *p->e->slip);
    size_t open = pfaff__first_open_row(p->solver, 1e5, doubt, NULL);
    return open == p->s->m ||
           pfaff__point_passes(p, pfaff__blame(p->e, PFAFF_E_ASSEMBLY, p->s->rows.at[open].constraint,
                                               "cannot be kept any further"));
}

double pfaff__point_norm(const pfaff__point *p, const double *values, size_t first, size_t count)
{
    double most = 0;
    for (size_t i = 0; i < count; i++)
        most = pfaff__larger(fabs(values[i]) / p->unit[first + i], most);
    return most;
}

/* What was found by solving is only as sharp as its neighbours allow. */
void pfaff__point_sizes(const pfaff__point *p, double *sizes)
{
    size_t ny = p->s->ny;
    for (size_t i = 0; i < ny; i++)
        sizes[i] = pfaff__larger(fabs(p->y[i]), p->run->peak[i]);
    double level = pfaff__point_norm(p, sizes, 0, ny);
    for (size_t i = 0; i < ny; i++)
        sizes[i] += 1e-5 * level * p->unit[i];
}

double pfaff__point_misfit(pfaff__point *p)
{
    size_t n = p->s->n, ny = p->s->ny;
    double *sizes = p->direction, *steady = p->spare, loudest = 0;
    pfaff__point_sizes(p, sizes);
    pfaff__frame_rate(p, &p->frame, steady);
    /* A frame comes from solving too. But no speed of its own can hide an acceleration that it lacks. */
    double blur = 100 * p->precision * pfaff__point_norm(p, steady, 0, ny),
           slight = 1e-3 * pfaff__point_norm(p, steady + n, n, n);
    p->misfit = 0;
    for (size_t i = 0; i < ny; i++) {
        double excess = fabs(p->rate[i] - steady[i]) - blur * p->unit[i], bound = fabs(steady[i]);
        if (i >= n && i < 2 * n)
            excess = pfaff__larger(fabs(p->rate[i]) - bound - slight * p->unit[i], excess);
        excess -= p->noise[i];
        if (!(excess > 0))
            continue;
        for (size_t j = 0; j < ny; j++)
            bound += fabs(pfaff__column(p->jacobian, j)[i]) * sizes[j];
        double share = excess / (bound + excess), loudness = excess / p->unit[i] * fmin(share, 1e-4);
        p->misfit = pfaff__larger(share, p->misfit);
        p->culprit = loudness > loudest ? i : p->culprit;
        loudest = pfaff__larger(loudness, loudest);
    }
    return p->misfit;
}

/* The search for a steady motion: positions, states and a frame, such that a system that moves with the frame
 * keeps to its constraints and needs no other force. It is Newton's method, with steps of least norm. */
#include "analysis/spectrum.h"
#include "analysis/symmetry.h"
#include <string.h>

typedef struct {
    pfaff__point *p;
    pfaff__symmetries all;
    pfaff__frames frames;
    pfaff__frame other;
    size_t places, unknowns; /* the positions and the states; then the shares of the other frames */
    double *u, *scale, *weight, *residual, *generator;
    pfaff__matrix slopes;
} search;

static size_t entry_of(const search *x, size_t place)
{
    return place < x->p->s->n ? place : x->p->s->n + place;
}

static void put_at(search *x, const double *u)
{
    pfaff__point *p = x->p;
    size_t n = p->s->n;
    memcpy(x->generator, x->frames.first, x->all.length * sizeof *x->generator);
    pfaff__matrix_apply(x->frames.others, u + x->places, x->generator);
    pfaff__unpack_frame(&x->all, x->generator, &p->frame);
    for (size_t j = 0; j < x->places; j++)
        p->y[entry_of(x, j)] = u[j];
    pfaff__frame_rate(p, &p->frame, p->spare);
    memcpy(p->y + n, p->spare, n * sizeof *p->y);
}

/* The equations: the gaps and the slips, then the rates of the velocities and of the states. */
static void find_residual(search *x, double *residual)
{
    pfaff__point *p = x->p;
    const pfaff_system *s = p->s;
    pfaff__frame_rate(p, &p->frame, p->spare);
    for (size_t k = 0; k < 2 * s->m; k++)
        residual[k] = x->weight[k] > 0 ? p->e->gap[k] * x->weight[k] : 0;
    for (size_t i = s->n, k = 2 * s->m; i < s->ny; i++, k++)
        residual[k] = (p->rate[i] - p->spare[i]) * x->weight[k];
}

static void find_slope(search *x, size_t j, double *column)
{
    pfaff__point *p = x->p;
    const pfaff_system *s = p->s;
    double *dy = memset(p->direction, 0, s->ny * sizeof *dy), *drate = memset(p->spare, 0, s->ny * sizeof *dy);
    if (j < x->places) {
        dy[entry_of(x, j)] = 1;
        if (j < s->n)
            memcpy(dy + s->n, pfaff__column(p->frame.turn, j), s->n * sizeof *dy);
    } else {
        pfaff__unpack_frame(&x->all, pfaff__column(x->frames.others, j - x->places), &x->other);
        pfaff__frame_rate(p, &x->other, drate);
        memcpy(dy + s->n, drate, s->n * sizeof *dy);
        for (size_t i = 0; i < s->ny; i++)
            drate[i] = -drate[i];
    }
    pfaff__matrix_apply((pfaff__matrix){s->ny, s->ny, p->jacobian.at}, dy, drate);
    pfaff__frame_vary(&p->frame, -1, dy, drate);
    memset(column, 0, 2 * s->m * sizeof *column);
    pfaff__matrix_apply((pfaff__matrix){2 * s->m, s->ny, p->gradient.at}, dy, column);
    memcpy(column + 2 * s->m, drate + s->n, x->places * sizeof *column);
    for (size_t k = 0; k < x->slopes.rows; k++)
        column[k] *= x->weight[k] * x->scale[j];
}

/* A state that has no rate is as good as a parameter. A speed gives way far less readily than a position. */
static void choose_weights(search *x)
{
    const pfaff__point *p = x->p;
    const pfaff_system *s = p->s;
    double reach = x->all.scale[x->all.shift] / p->unit[0];
    for (size_t j = 0; j < x->unknowns; j++) {
        bool is_free = j < s->n || j >= x->places;
        for (size_t i = 0; i < s->ny && !is_free; i++)
            is_free = pfaff__column(p->jacobian, i)[entry_of(x, j)] != 0;
        x->scale[j] = j < x->places ? is_free * reach * p->unit[entry_of(x, j)] : 1e-3;
    }
    for (size_t k = 0; k < 2 * s->m; k++) {
        double top = 0;
        for (size_t j = 0; j < s->ny; j++)
            top = pfaff__larger(fabs(pfaff__column(p->gradient, j)[k]) * p->unit[j], top);
        x->weight[k] = top > 0 ? 1 / (top * reach) : 0;
    }
    for (size_t i = s->n; i < s->ny; i++)
        x->weight[2 * s->m + i - s->n] = 1 / (reach * p->unit[i] * p->frequency);
}

static double newton_step(search *x, double *step)
{
    find_residual(x, x->residual);
    pfaff__matrix_fit(x->p->heap, x->slopes, x->residual, 100 * x->p->precision, step);
    return pfaff__length(step, x->slopes.columns);
}

/* A step must shorten the next one, as the same slopes would give it (Deuflhard's test). */
static void converge(search *x, bool keeps_speeds)
{
    pfaff__point *p = x->p;
    size_t count = x->slopes.columns = keeps_speeds ? x->places : x->unknowns;
    double *step = pfaff__zeros(p->heap, 3 * x->unknowns), *next = step + x->unknowns,
           *trial = next + x->unknowns;
    double reach = 0.25, share = 1;
    for (int iteration = 0; iteration < 100 && share > 1e-6; iteration++) {
        put_at(x, x->u);
        if (!pfaff__point_linearize(p))
            break;
        for (size_t j = 0; j < count; j++)
            find_slope(x, j, pfaff__column(x->slopes, j));
        double length = newton_step(x, step), furthest = 0;
        for (size_t j = 0; j < count; j++) {
            step[j] *= x->scale[j];
            furthest = j < p->s->n ? pfaff__larger(fabs(step[j]), furthest) : furthest;
        }
        if (length < 1e-17)
            break;
        share = fmin(reach / furthest, 1);
        double least = length < 1e3 * p->precision ? share : 1e-4 * share;
        for (;;) {
            for (size_t j = 0; j < x->unknowns; j++)
                trial[j] = x->u[j] - share * step[j];
            put_at(x, trial);
            if (pfaff__point_evaluate(p) && newton_step(x, next) <= (1 - share / 4) * length)
                break;
            if ((share /= 2) < least)
                return;
        }
        reach = fmax(1.5 * share * furthest, reach);
        share = 1;
        memcpy(x->u, trial, x->unknowns * sizeof *trial);
    }
}

static bool is_steady(pfaff__point *p)
{
    pfaff__message reason;
    return pfaff__point_project(p) && pfaff__point_survey(p) &&
           pfaff__find_frame(p, &reason) != PFAFF_MOTION_UNSTEADY;
}

/* From y, with the speeds that x->u has. */
static bool arrives(search *x, const double *y, bool keeps_speeds)
{
    pfaff__point *p = x->p;
    for (size_t j = 0; j < x->places; j++)
        x->u[j] = y[entry_of(x, j)];
    converge(x, keeps_speeds);
    for (size_t j = 0; j < x->unknowns; j++)
        x->u[j] = fabs(x->u[j]) > 1e-14 * x->scale[j] ? x->u[j] : 0;
    put_at(x, x->u);
    size_t n = p->s->n;
    double fastest = pfaff__point_norm(p, p->y + n, 0, n) + pfaff__point_norm(p, x->all.origin + n, 0, n);
    for (size_t i = 0; i < n; i++)
        p->y[n + i] = fabs(p->y[n + i]) > 1e-13 * fastest * p->unit[i] ? p->y[n + i] : 0;
    if (!pfaff__point_linearize(p) || pfaff__point_misfit(p) > 1e4 * p->precision)
        return false;
    find_residual(x, x->residual);
    return pfaff__largest(x->residual, 2 * p->s->m) < 1e-8 && is_steady(p);
}

static bool is_unstable(pfaff__point *p)
{
    pfaff__spectrum spectrum = pfaff__find_spectrum(p);
    return pfaff__stability_of(&spectrum) == PFAFF_STABILITY_UNSTABLE;
}

/* Newton's method cannot tell a governor's height from the unstable motion with its arms down. The stable one
 * lies on the far side of the start. What rolls has no such motion nearby, and only falls over. */
static void prefer_stable(search *x, const double *start, bool keeps_speeds)
{
    pfaff__point *p = x->p;
    const pfaff_system *s = p->s;
    if (p->chart.positions != p->chart.velocities || !is_unstable(p))
        return;
    double *found = pfaff__clone(p->heap, p->y, s->ny), *further = pfaff__clone(p->heap, start, s->ny),
           *u = pfaff__clone(p->heap, x->u, x->unknowns), size = pfaff__largest(start, s->n);
    for (int doublings = 1; doublings < 12; doublings++) {
        double furthest = 0;
        for (size_t i = 0; i < s->n; i++) {
            further[i] = found[i] + ldexp(start[i] - found[i], doublings);
            furthest = pfaff__larger(fabs(further[i] - found[i]), furthest);
        }
        if (furthest > fmax(2, 2 * size) || furthest < 1e-4 * size)
            break;
        memcpy(x->u, u, x->unknowns * sizeof *u);
        if (arrives(x, further, keeps_speeds) && !is_unstable(p))
            return;
    }
    memcpy(p->y, found, s->ny * sizeof *found);
    if (!is_steady(p))
        pfaff__point_fail(p);
}

static bool begin(search *x, unsigned demands)
{
    pfaff__point *p = x->p;
    if (!pfaff__list_frames(&x->all, demands, &x->frames))
        return false;
    x->places = p->s->ny - p->s->n;
    x->unknowns = x->places + x->frames.others.columns;
    x->slopes = pfaff__matrix_new(p->heap, 2 * p->s->m + x->places, x->unknowns);
    x->u = pfaff__zeros(p->heap, x->unknowns);
    x->scale = pfaff__zeros(p->heap, x->unknowns);
    x->weight = pfaff__zeros(p->heap, x->slopes.rows);
    x->residual = pfaff__zeros(p->heap, x->slopes.rows);
    x->generator = pfaff__zeros(p->heap, x->all.length);
    x->other = pfaff__frame_new(p);
    choose_weights(x);
    return true;
}

static void go_back(pfaff__point *p, const double *y)
{
    memcpy(p->y, y, p->s->ny * sizeof *y);
    if (!pfaff__point_survey(p))
        pfaff__point_fail(p);
}

/* With the speeds that it has; with others; and with those that it is gaining, since drag may have no slope at
 * rest. */
static bool moves_steadily(search *x, const double *start)
{
    pfaff__point *p = x->p;
    size_t n = p->s->n;
    for (int attempt = 0; attempt < 3 && (attempt == 0 || x->unknowns > x->places); attempt++) {
        go_back(p, start);
        double *wanted = pfaff__clone(p->heap, p->rate, p->s->ny);
        for (size_t i = 0; i < n && attempt == 2; i++)
            wanted[i] += p->rate[n + i] / p->frequency;
        pfaff__fit_frame(&x->all, &x->frames, wanted, false);
        memset(x->u, 0, x->unknowns * sizeof *x->u);
        if (arrives(x, start, attempt == 0)) {
            prefer_stable(x, start, attempt == 0);
            return true;
        }
    }
    return false;
}

/* A failure leaves the point and its modes as they were. */
static bool comes_to_rest(pfaff__point *p, const double *start)
{
    const pfaff_system *s = p->s;
    pfaff__message reason, notes = p->notes;
    double *peak = pfaff__clone(p->heap, p->run->peak, s->ny);
    pfaff__remember(p->run);
    memcpy(p->y, start, s->ny * sizeof *start);
    if (pfaff__find_rest(p, &reason) && pfaff__thaw(p) == PFAFF_MOTION_AT_REST)
        return true;
    p->is_frozen = false;
    p->notes = notes;
    memcpy(p->run->peak, peak, s->ny * sizeof *peak);
    pfaff__recall(p->run);
    pfaff__free_kinks(p->run, false);
    go_back(p, start);
    return false;
}

bool pfaff__find_steady(pfaff__point *p, pfaff__message *reason)
{
    const pfaff_system *s = p->s;
    const double *start = pfaff__clone(p->heap, p->y, s->ny);
    pfaff__message unsteady;
    if (pfaff__find_frame(p, &unsteady) != PFAFF_MOTION_UNSTEADY)
        return true;
    search x = {.p = p};
    double speed = pfaff__point_norm(p, start + s->n, 0, s->n);
    if (speed == 0 && comes_to_rest(p, start))
        return true;
    bool is_tried = pfaff__find_symmetries(p, &x.all), has_frames = is_tried && begin(&x, PFAFF__NO_DRIFT);
    bool has_speeds = false;
    if (has_frames) {
        pfaff__fit_frame(&x.all, &x.frames, p->rate, false);
        has_speeds = pfaff__point_norm(p, p->frame.shift, 0, s->n) > 1e-9 * speed;
    }
    if (speed > 0 && !has_speeds && is_tried && comes_to_rest(p, start))
        return true;
    pfaff__free_kinks(p->run, true);
    if (has_frames && moves_steadily(&x, start))
        return true;
    if (speed > 0 && has_speeds && comes_to_rest(p, start))
        return true;
    pfaff__fail(reason, PFAFF_E_SEARCH, "no rest or steady motion was found near the start%s; %s",
                is_tried && !has_frames ? ", since the equations change with the time" : "", unsteady.text);
    return false;
}

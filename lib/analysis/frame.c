/* Whether a state is steady, and in which frame. With y' = f(y) and a frame that moves y at g(y), a state with
 * f = g stands still in the frame, and its departures there obey Df - Dg. The plain Jacobian Df would be wrong
 * wherever the frame turns. */
#include "analysis/symmetry.h"
#include <string.h>

pfaff__frame pfaff__frame_new(pfaff__point *p)
{
    size_t n = p->s->n;
    return (pfaff__frame){pfaff__matrix_new(p->heap, n, n), pfaff__zeros(p->heap, n),
                          pfaff__zeros(p->heap, p->s->ny - n), pfaff__zeros(p->heap, n), p->t};
}

void pfaff__frame_clear(const pfaff__point *p, pfaff__frame *frame)
{
    size_t n = p->s->n;
    memset(frame->turn.at, 0, n * n * sizeof(double));
    memset(frame->shift, 0, (p->s->ny - n) * sizeof(double));
    memset(frame->drift, 0, n * sizeof(double));
    memcpy(frame->origin, p->y, n * sizeof(double));
    frame->epoch = p->t;
}

void pfaff__frame_rate(const pfaff__point *p, const pfaff__frame *frame, double *rate)
{
    size_t n = p->s->n;
    for (size_t i = 0; i < n; i++) {
        rate[i] = frame->shift[i] + (p->t - frame->epoch) * frame->drift[i];
        rate[n + i] = p->y[i] - frame->origin[i];
    }
    pfaff__matrix_apply(frame->turn, rate + n, rate);
    memcpy(rate + n, frame->drift, n * sizeof *rate);
    pfaff__matrix_apply(frame->turn, p->y + n, rate + n);
    memcpy(rate + 2 * n, frame->shift + n, p->s->states.count * sizeof *rate);
}

void pfaff__frame_vary(const pfaff__frame *frame, double share, const double *dy, double *result)
{
    size_t n = frame->turn.rows;
    for (size_t j = 0; j < 2 * n; j++) {
        for (size_t i = 0; i < n && dy[j] != 0; i++)
            result[j / n * n + i] += share * pfaff__column(frame->turn, j % n)[i] * dy[j];
    }
}

void pfaff__unpack_frame(const pfaff__symmetries *all, const double *generator, pfaff__frame *frame)
{
    size_t n = all->p->s->n;
    pfaff__frame_clear(all->p, frame);
    memcpy(frame->origin, all->origin, n * sizeof *frame->origin);
    frame->epoch = all->epoch;
    for (size_t k = all->shift; k < all->length; k++) {
        double value = generator[k] * all->scale[k] / all->scale[0];
        if (k < all->drift)
            frame->shift[k - all->shift] = value;
        else if (k < all->turn)
            frame->drift[k - all->drift] = value;
        else
            pfaff__column(frame->turn, all->pairs[k - all->turn][1])[all->pairs[k - all->turn][0]] = value;
    }
}

/* The orthonormal sums of some generators for which those values of them are zero. */
static pfaff__matrix restrict_to(const pfaff__point *p, pfaff__matrix generators, pfaff__matrix values)
{
    double least =
        sqrt(p->precision) * pfaff__larger(pfaff__largest(values.at, values.rows * values.columns), 1);
    return pfaff__matrix_times(p->heap, generators, false, pfaff__matrix_kernel(p->heap, values, least));
}

static pfaff__matrix rows_of(pfaff__heap *heap, pfaff__matrix a, size_t first, size_t end)
{
    pfaff__matrix part = pfaff__matrix_new(heap, end - first, a.columns);
    for (size_t j = 0; j < a.columns; j++)
        memcpy(pfaff__column(part, j), pfaff__column(a, j) + first, part.rows * sizeof *a.at);
    return part;
}

bool pfaff__list_frames(const pfaff__symmetries *all, unsigned demands, pfaff__frames *frames)
{
    const pfaff__point *p = all->p;
    pfaff__matrix generators = all->generators;
    if (demands & PFAFF__NO_DRIFT)
        generators = restrict_to(p, generators, rows_of(p->heap, generators, all->drift, all->turn));
    if (demands & PFAFF__NO_TUMBLING)
        generators = restrict_to(p, generators, pfaff__matrix_times(p->heap, all->tumbling, false, generators));
    pfaff__matrix lapses = rows_of(p->heap, generators, 0, 1);
    double lapse = pfaff__length(lapses.at, lapses.columns);
    if (!(lapse > 10 * sqrt(p->precision)))
        return false;
    frames->others = restrict_to(p, generators, lapses);
    frames->first = pfaff__zeros(p->heap, all->length);
    for (size_t j = 0; j < lapses.columns; j++)
        lapses.at[j] /= lapse * lapse;
    pfaff__matrix_apply(generators, lapses.at, frames->first);
    return true;
}

static void weigh_rate(const pfaff__symmetries *all, bool with_accelerations, double *rate)
{
    const pfaff__point *p = all->p;
    size_t n = p->s->n;
    for (size_t i = 0; i < p->s->ny; i++)
        rate[i] *= i >= n && i < 2 * n ? with_accelerations * all->scale[0] / p->unit[i - n] : 1 / p->unit[i];
}

void pfaff__fit_frame(const pfaff__symmetries *all, pfaff__frames *frames, const double *wanted,
                      bool with_accelerations)
{
    pfaff__point *p = all->p;
    size_t ny = p->s->ny, count = frames->others.columns;
    pfaff__matrix rates = pfaff__matrix_new(p->heap, ny, count + 1);
    double *missing = pfaff__column(rates, count), *shares = pfaff__zeros(p->heap, count);
    for (size_t j = 0; j <= count; j++) {
        pfaff__unpack_frame(all, j < count ? pfaff__column(frames->others, j) : frames->first, &p->frame);
        pfaff__frame_rate(p, &p->frame, pfaff__column(rates, j));
        for (size_t i = 0; i < ny && j == count; i++)
            missing[i] = wanted[i] - missing[i];
        weigh_rate(all, with_accelerations, pfaff__column(rates, j));
    }
    rates.columns = count;
    /* Symmetries that leave the point where it is have rates that are only noise. */
    double top = pfaff__largest(rates.at, ny * count),
           least = sqrt(p->precision) * all->scale[all->shift] / p->unit[0] / all->scale[0];
    if (top > least)
        pfaff__matrix_fit(p->heap, rates, missing, least / top, shares);
    pfaff__matrix_apply(frames->others, shares, frames->first);
    pfaff__unpack_frame(all, frames->first, &p->frame);
}

static double turning_rate(const pfaff__point *p)
{
    double most = 0;
    for (size_t j = 0; j < p->s->n; j++)
        most = fmax(pfaff__point_norm(p, pfaff__column(p->frame.turn, j), 0, p->s->n) * p->unit[j], most);
    return most;
}

/* x' = Dg x + pace + t drift, by Taylor's series. A null pace is zero, and has no drift either. */
static void carry(pfaff__point *p, const double *pace, double span, double *x)
{
    size_t n = p->s->n, ny = p->s->ny, steps = 1 + (size_t)(2 * span * turning_rate(p));
    double h = span / (double)steps, *term = p->direction, *next = p->spare;
    for (size_t step = 0; step < steps; step++) {
        memcpy(term, x, ny * sizeof *x);
        for (int order = 1; order < 24; order++) {
            for (size_t i = 0; i < ny; i++)
                next[i] = pace && order == 1 ? pace[i] : 0;
            for (size_t i = 0; i < n && pace && order <= 2; i++)
                next[i] += p->frame.drift[i] * (order == 1 ? (double)step * h : h);
            pfaff__frame_vary(&p->frame, 1, term, next);
            for (size_t i = 0; i < ny; i++)
                x[i] += term[i] = next[i] * h / order;
        }
    }
}

/* (Df - Dg) dy, and the size of its terms. */
static void respond(const pfaff__point *p, const double *dy, double *response, double *terms)
{
    size_t ny = p->s->ny;
    memset(response, 0, ny * sizeof *response);
    pfaff__matrix_apply((pfaff__matrix){ny, ny, p->jacobian.at}, dy, response);
    pfaff__frame_vary(&p->frame, -1, dy, response);
    for (size_t i = 0; i < ny * ny; i++)
        terms[i % ny] += fabs(p->jacobian.at[i] * dy[i / ny]);
}

static double tolerance_of(const pfaff__point *p)
{
    return fmax(fmin(10 * p->run->tolerance, 1e-6), fmax(1e-9, 100 * p->precision));
}

typedef enum { SAME, LEAVES, CHANGES } prospect;

/* Looks further along the frame's motion: is that still the system's, and is the linearization the same? */
static prospect look_ahead(pfaff__point *p, double span)
{
    size_t ny = p->s->ny;
    double *block = pfaff__zeros(p->heap, 7 * ny), *start = memcpy(block, p->y, ny * sizeof *block);
    double *pace = block + ny, *travel = pace + ny, *probe = travel + ny, *before = probe + ny,
           *after = before + ny;
    double *terms = after + ny, t = p->t, tolerance = tolerance_of(p), misfit = p->misfit;
    uint64_t seed = 1;
    for (size_t j = 0; j < p->chart.basis.columns; j++)
        p->spare[j] = pfaff__scatter(&seed) * p->unit[p->chart.entry[j]];
    pfaff__matrix_apply(p->chart.basis, p->spare, probe);
    respond(p, probe, before, terms);
    pfaff__frame_rate(p, &p->frame, pace);
    carry(p, pace, span, travel);
    carry(p, NULL, span, probe);
    carry(p, NULL, span, before);
    for (size_t i = 0; i < ny; i++)
        p->y[i] += travel[i];
    p->t += span;
    prospect found = pfaff__point_linearize(p) && pfaff__point_misfit(p) <= 100 * tolerance ? SAME : LEAVES;
    respond(p, probe, after, terms);
    double doubt = 1e4 * p->precision + 100 * misfit, level = pfaff__point_norm(p, terms, 0, ny);
    for (size_t i = 0; i < ny && found == SAME; i++) {
        if (fabs(after[i] - before[i]) > doubt * (100 * terms[i] + level * p->unit[i])) {
            found = CHANGES;
            p->culprit = i;
        }
    }
    p->t = t;
    p->misfit = misfit;
    memcpy(p->y, start, ny * sizeof *start);
    pfaff__give_back(p->heap, block);
    if (!pfaff__point_linearize(p))
        pfaff__point_fail(p);
    return found;
}

/* The spans are those of the system's own motion, of a radian's travel, and of a forcing. */
static prospect look_along(pfaff__point *p)
{
    double speed = pfaff__largest(p->frame.shift, p->s->ny - p->s->n), turning = turning_rate(p);
    bool follows_time = p->s->follows_time || p->s->has_callbacks || p->s->signals.count;
    const double spans[] = {1.37 / p->frequency, speed > 0 ? 0.61 / speed : 0, follows_time ? 0.83 : 0};
    prospect found = SAME;
    for (size_t i = 0; i < sizeof spans / sizeof *spans && found == SAME && (speed > 0 || follows_time); i++) {
        double longest = fmin(turning > 0 ? (2.3 + (double)i) / turning : INFINITY, 1e3 / speed);
        found = spans[i] > 0 ? look_ahead(p, fmin(spans[i], longest)) : SAME;
    }
    return found;
}

/* A frame that falls freely is a symmetry too, but its velocities grow without bound. */
static bool is_bounded(pfaff__point *p)
{
    size_t n = p->s->n;
    pfaff__matrix turn = pfaff__matrix_new(p->heap, n, n);
    double *left = pfaff__zeros(p->heap, n), *x = p->spare;
    for (size_t i = 0; i < n * n; i++)
        turn.at[i] = -p->frame.turn.at[i] * p->unit[i / n] / p->unit[i % n];
    for (size_t i = 0; i < n; i++)
        left[i] = -p->frame.drift[i] / p->unit[i];
    pfaff__matrix_fit(p->heap, turn, left, 1e-6, x);
    for (size_t i = 0; i < n; i++)
        x[i] = -x[i];
    pfaff__matrix_apply(turn, x, left);
    double speed = pfaff__point_norm(p, p->y + n, 0, n), acceleration = pfaff__point_norm(p, p->rate + n, 0, n);
    return pfaff__largest(left, n) <= tolerance_of(p) * acceleration &&
           turning_rate(p) * speed > 1e-3 * acceleration;
}

/* A short piece of any fast flight is an arc of a circle. A true turn still has the system's accelerations
 * about a radian further on, as nearly as the frame's rounding allows. */
static bool keeps_turning(pfaff__point *p)
{
    size_t n = p->s->n, ny = p->s->ny;
    double turning = turning_rate(p), t = p->t;
    if (turning == 0 || pfaff__largest(p->frame.shift, n) <= 10 * turning)
        return true;
    double *start = pfaff__clone(p->heap, p->y, ny), *pace = pfaff__zeros(p->heap, 2 * ny), *travel = pace + ny;
    pfaff__frame_rate(p, &p->frame, pace);
    carry(p, pace, 0.9 / turning, travel);
    for (size_t i = 0; i < ny; i++)
        p->y[i] += travel[i];
    p->t += 0.9 / turning;
    bool agrees = pfaff__point_evaluate(p);
    pfaff__frame_rate(p, &p->frame, pace);
    for (size_t i = n; i < 2 * n; i++)
        pace[i] -= p->rate[i];
    agrees = agrees && pfaff__point_norm(p, pace + n, n, n) <= 0.05 * pfaff__point_norm(p, p->rate + n, n, n);
    p->t = t;
    memcpy(p->y, start, ny * sizeof *start);
    pfaff__give_back(p->heap, pace);
    pfaff__give_back(p->heap, start);
    if (!pfaff__point_linearize(p))
        pfaff__point_fail(p);
    return agrees;
}

/* Of several frames, the one that is nearest to standing still is taken. A top that sleeps is seen from the
 * ground. */
static bool find_turning_frame(pfaff__point *p, bool accelerates, bool *is_tried)
{
    static const unsigned choices[] = {PFAFF__NO_DRIFT | PFAFF__NO_TUMBLING, PFAFF__NO_DRIFT,
                                       PFAFF__NO_TUMBLING, 0};
    pfaff__symmetries all;
    *is_tried = pfaff__find_symmetries(p, &all);
    for (size_t i = 0; i < sizeof choices / sizeof *choices && *is_tried; i++) {
        pfaff__frames frames;
        if ((choices[i] & PFAFF__NO_TUMBLING && all.tumbling.rows == 0) ||
            !pfaff__list_frames(&all, choices[i], &frames))
            continue;
        pfaff__fit_frame(&all, &frames, p->rate, true);
        if (pfaff__point_misfit(p) <= tolerance_of(p) && (choices[i] & PFAFF__NO_DRIFT || is_bounded(p)) &&
            look_along(p) == SAME && (!accelerates || keeps_turning(p)))
            return true;
    }
    return false;
}

void pfaff__append_culprit(const pfaff__point *p, pfaff__message *message)
{
    pfaff__append(message, "%s' = %s", pfaff__name_in_y(p->s, p->culprit),
                  pfaff__show_digits(p->rate[p->culprit], 4).text);
}

static void explain(const pfaff__point *p, prospect found, bool is_moving, pfaff__message *reason)
{
    pfaff__fail(reason, PFAFF_OK, "the state at t = %s is %s", pfaff__show(p->t).text,
                is_moving ? "not a steady motion" : "not at rest for more than an instant");
    const char *name = pfaff__name_in_y(p->s, p->culprit);
    if (found == LEAVES)
        pfaff__append(reason, ": it is in balance now, but further on %s' is not zero", name);
    else
        pfaff__append(reason, " with constant modes: the linearized equation of %s' changes %s", name,
                      is_moving ? "along the motion" : "with the time");
}

pfaff_steadiness pfaff__find_frame(pfaff__point *p, pfaff__message *reason)
{
    size_t n = p->s->n;
    pfaff__frame_clear(p, &p->frame);
    bool is_moving = pfaff__point_misfit(p) > tolerance_of(p), is_tried = true;
    if (is_moving) {
        memcpy(p->frame.shift, p->rate, n * sizeof *p->rate);
        memcpy(p->frame.shift + n, p->rate + 2 * n, p->s->states.count * sizeof *p->rate);
    }
    bool is_balanced = pfaff__point_misfit(p) <= tolerance_of(p);
    prospect found = is_balanced ? look_along(p) : LEAVES;
    if (found == SAME)
        return is_moving ? PFAFF_MOTION_STEADY : PFAFF_MOTION_AT_REST;
    if (is_balanced) {
        explain(p, found, is_moving, reason);
    } else {
        pfaff__fail(reason, PFAFF_OK,
                    "the state at t = %s is neither at rest nor a steady motion: ", pfaff__show(p->t).text);
        pfaff__append_culprit(p, reason);
    }
    if ((pfaff__largest(p->y + n, n) > 0 || p->s->follows_time) &&
        find_turning_frame(p, !is_balanced, &is_tried))
        return PFAFF_MOTION_TURNING;
    if (!is_tried)
        pfaff__append(reason, " (there are too many coordinates to look for a frame that turns)");
    pfaff__frame_clear(p, &p->frame);
    p->misfit = 0;
    return PFAFF_MOTION_UNSTEADY;
}

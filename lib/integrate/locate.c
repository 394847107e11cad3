/* The first time in a step at which a reading leaves its bounds.
 *
 * Readings taken at some of the stages clear most steps at no cost. The others are divided, on the step's
 * polynomial, until the second differences leave no room for a crossing between two samples. */
#include "integrate/integrator.h"
#include <float.h>
#include <string.h>

enum { SAMPLES = 5, SHALLOW = 6, DEEP_BUDGET = 600 };

typedef struct {
    pfaff_integrator *run;
    pfaff__guards *g;
    int divisions, deep; /* of the whole step, and samples far down */
    double time;         /* of the crossing, once it is found */
    bool found;
    pfaff_status trouble;
} hunt;

/* A bound on the second divided differences of one reading. Where they disagree, the samples are too far apart
 * to be believed, and it is much wider. */
static inline double bend_of(const double *t, const double *const *r, size_t samples, size_t i)
{
    double least = INFINITY, most = -INFINITY, slope = (r[1][i] - r[0][i]) / (t[1] - t[0]);
    for (size_t k = 2; k < samples; k++) {
        double next = (r[k][i] - r[k - 1][i]) / (t[k] - t[k - 1]), bend = (next - slope) / (t[k] - t[k - 2]);
        least = pfaff__smaller(bend, least);
        most = pfaff__larger(bend, most);
        slope = next;
    }
    return pfaff__larger(most, -least) + 4 * (most - least);
}

static inline double room_of(const pfaff__guards *g, size_t i, double reading)
{
    return pfaff__smaller(reading - g->low[i], g->high[i] - reading);
}

static bool is_clear(const pfaff_integrator *run, const double *end, bool *is_near)
{
    const pfaff__tableau *tableau = run->tableau;
    const pfaff__guards *g = &run->guards;
    size_t samples = tableau->screens + 2;
    double t[PFAFF__MOST_SCREENS + 2] = {0};
    const double *r[PFAFF__MOST_SCREENS + 2] = {g->now, end};
    for (size_t k = 1; k < samples; k++) {
        t[k] = k + 1 < samples ? tableau->c[tableau->screen[k - 1]] : 1;
        r[k] = k + 1 < samples ? pfaff__screened(run) + (k - 1) * g->count : end;
    }
    for (size_t i = 0; i < g->count; i++) {
        double least = r[0][i], most = least;
        for (size_t k = 1; k < samples; k++) {
            least = pfaff__smaller(r[k][i], least);
            most = pfaff__larger(r[k][i], most);
        }
        double room = pfaff__smaller(least - g->low[i], g->high[i] - most);
        if (!(room < 40 * (most - least)))
            continue;
        *is_near = true;
        if (room < 0.4 / (double)tableau->screens * bend_of(t, r, samples, i))
            return false;
    }
    return pfaff__first_outside(run, end) == g->count;
}

static bool read_at(hunt *p, double t, double *readings)
{
    pfaff_integrator *run = p->run;
    if (p->trouble == PFAFF_OK)
        p->trouble = pfaff__interpolate(run, t, run->probe);
    if (p->trouble == PFAFF_OK)
        p->trouble = pfaff__rate_at(run, t, run->probe, run->probe_rate);
    memcpy(readings, pfaff__fresh_readings(run), p->g->count * sizeof *readings);
    return p->trouble == PFAFF_OK;
}

/* The share of a bracket at which the secants put the first crossing; `lean` weighs its near end. */
static double first_share(const hunt *p, const double *near, const double *far, double lean)
{
    double first = 1;
    for (size_t i = 0; i < p->g->count; i++) {
        if (!pfaff__is_outside(p->run, i, far[i]))
            continue;
        double bound = far[i] < p->g->low[i] ? p->g->low[i] - p->g->blur[i] / 2 : p->g->high[i];
        double inside = lean * fabs(near[i] - bound), share = inside / (inside + fabs(far[i] - bound));
        first = pfaff__smaller(share >= 0 ? share : 0.5, first);
    }
    return first;
}

static bool is_sharp(const hunt *p, const double *far)
{
    for (size_t i = 0; i < p->g->count; i++) {
        if (pfaff__is_outside(p->run, i, far[i]) &&
            !(far[i] < p->g->low[i] && far[i] > p->g->low[i] - p->g->blur[i]))
            return false;
    }
    return true;
}

/* The Illinois method, down to the blur or to neighbouring times. The crossing is the later of them. */
static void find_root(hunt *p, double a, double b, const double *at_a, const double *at_b)
{
    size_t count = p->g->count;
    double *near = memcpy(p->g->scan + count, at_a, count * sizeof *near);
    double *far = memcpy(near + count, at_b, count * sizeof *far), *middle = far + count;
    double lean = 1, width = b - a, finest = 0x1p-70 * p->run->step_length;
    for (int iteration = 1, last_side = 0; nextafter(a, b) < b && b - a > finest && !is_sharp(p, far);
         iteration++) {
        bool lags = iteration % 4 == 0 && b - a > width / 4;
        width = iteration % 4 == 0 ? b - a : width;
        double t = a + (b - a) * (lags ? 0.5 : first_share(p, near, far, lean));
        t = fmin(fmax(t, nextafter(a + finest / 2, b)), nextafter(b, a));
        if (!read_at(p, t, middle))
            return;
        int side = pfaff__first_outside(p->run, middle) < count ? 1 : -1;
        lean = side != last_side ? 1 : side > 0 ? lean / 2 : lean * 2;
        last_side = side;
        *(side > 0 ? &b : &a) = t;
        memcpy(side > 0 ? far : near, middle, count * sizeof *middle);
    }
    p->time = b;
    p->found = true;
}

static bool may_hide_crossing(const hunt *p, const double *t, const double *const *r, size_t k)
{
    double width = t[k + 1] - t[k];
    for (size_t i = 0; i < p->g->count; i++) {
        double room = pfaff__smaller(room_of(p->g, i, r[k][i]), room_of(p->g, i, r[k + 1][i]));
        if (room == INFINITY)
            continue;
        double bend = bend_of(t, r, SAMPLES, i) * width * width;
        if (room < 1.5 * bend && fabs(r[k + 1][i] - r[k][i]) < 4 * bend)
            return true;
    }
    return false;
}

/* The samples are uneven, so that no frequency looks constant. */
static void scan(hunt *p, double a, double b, const double *at_a, const double *at_b, size_t depth)
{
    size_t count = p->g->count;
    double *own = p->g->scan + (4 + 3 * depth) * count;
    const double t[SAMPLES] = {a, a + 0.2137 * (b - a), a + 0.4779 * (b - a), a + 0.7591 * (b - a), b};
    const double *const r[SAMPLES] = {at_a, own, own + count, own + 2 * count, at_b};
    bool resolved = t[0] < t[1] && t[1] < t[2] && t[2] < t[3] && t[3] < t[4];
    if (!resolved && pfaff__first_outside(p->run, at_b) < count)
        find_root(p, a, b, at_a, at_b);
    for (size_t k = 1; k + 1 < SAMPLES; k++) {
        if (!resolved || !read_at(p, t[k], own + (k - 1) * count))
            return;
    }
    p->divisions += depth == 1;
    p->deep += depth >= SHALLOW ? 3 : 0;
    for (size_t k = 0; k + 1 < SAMPLES && !p->found && p->trouble == PFAFF_OK; k++) {
        bool may_divide = depth + 1 < PFAFF__SCAN_DEPTH && (depth + 1 < SHALLOW || p->deep < DEEP_BUDGET);
        if (may_divide && may_hide_crossing(p, t, r, k))
            scan(p, t[k], t[k + 1], r[k], r[k + 1], depth + 1);
        else if (pfaff__first_outside(p->run, r[k + 1]) < count)
            find_root(p, t[k], t[k + 1], r[k], r[k + 1]);
        else
            pfaff__arm_guards(p->g, r[k + 1]);
    }
}

/* The readings themselves have the last word, in a narrow bracket about the polynomial's root. */
static void confirm(hunt *p, const pfaff__foresight *f, const double *end)
{
    pfaff_integrator *run = p->run;
    pfaff__guards *g = p->g;
    double *at_a = g->scan + (PFAFF__SCAN_ARRAYS - 2) * g->count, *at_b = at_a + g->count;
    double width = pfaff__smaller(100 * run->tolerance + 1e-12, 1e-4) * (f->time - run->step_start) +
                   4 * DBL_EPSILON * fabs(f->time);
    double a = pfaff__larger(f->time - width, run->step_start), b = pfaff__smaller(f->time + width, run->t);
    if (a == run->step_start)
        memcpy(at_a, g->now, g->count * sizeof *at_a);
    else if (read_at(p, a, at_a) && (f->is_doubtful || pfaff__first_outside(run, at_a) < g->count))
        scan(p, run->step_start, a, g->now, at_a, 0);
    if (p->found || !read_at(p, b, at_b))
        return;
    pfaff__arm_guard(g, f->reading, f->armed_at);
    if (pfaff__first_outside(run, at_b) < g->count)
        find_root(p, a, b, at_a, at_b);
    else
        scan(p, b, run->t, at_b, end, 0);
}

pfaff_status pfaff__locate(pfaff_integrator *run, pfaff__finding *finding)
{
    pfaff__guards *g = &run->guards;
    size_t bytes = g->count * sizeof *g->now;
    const double *end = pfaff__fresh_readings(run);
    bool by_series = run->tableau == &pfaff__taylor;
    pfaff__foresight foresight = by_series ? pfaff__foresee(run) : (pfaff__foresight){.time = NAN};
    finding->is_near = foresight.is_doubtful;
    if (by_series
            ? isnan(foresight.time) && !foresight.is_doubtful && pfaff__first_outside(run, end) == g->count
            : is_clear(run, end, &finding->is_near)) {
        pfaff__arm_guards(g, memcpy(g->now, end, bytes));
        return PFAFF_OK;
    }
    hunt p = {.run = run, .g = g};
    end = memcpy(g->scan, end, bytes);
    pfaff__keep_bounds(run, false);
    if (isnan(foresight.time))
        scan(&p, run->step_start, run->t, g->now, end, 0);
    else
        confirm(&p, &foresight, end);
    bool is_cut = p.found && p.time < run->t;
    if (is_cut && read_at(&p, p.time, g->scan))
        p.trouble = pfaff__check_foreseen(run, run->probe);
    if (p.trouble != PFAFF_OK) {
        pfaff__keep_bounds(run, true);
        return p.trouble;
    }
    memcpy(g->now, end, bytes);
    finding->has_crossed = p.found;
    finding->is_restless = p.divisions > 2;
    if (is_cut) {
        run->t = p.time;
        memcpy(run->y, run->probe, run->system->ny * sizeof *run->y);
        memcpy(run->rate, run->probe_rate, run->system->ny * sizeof *run->rate);
    }
    return PFAFF_OK;
}

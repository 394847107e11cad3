/* The extremes of a run's results. Each step is sampled in pieces short enough to show the shape of every
 * entry, and a peak that could be a record is then climbed on the dense output. */
#include "analysis/saved.h"
#include "analysis/series.h"
#include <float.h>
#include <stdio.h>
#include <string.h>

enum { NODES = 9, MOST_HALVINGS = 10, LOOKS = 32, NOISY = 32 };

typedef struct {
    double height, t; /* the height is the value times its side */
    bool is_behind;   /* the entry has come down since, so that a new record would be another peak */
} record;

typedef struct {
    size_t first, count; /* its column; or those that it is the magnitude of */
    size_t name;         /* of a magnitude: where that begins in the text */
    record record[2];    /* the least and the greatest */
    unsigned ragged;     /* how often it seemed to be mere rounding */
} entry;

/* The head of the follower's block. */
typedef struct {
    size_t entries, text_bytes;
    double began;
    pfaff_status status;
    pfaff__message reason;
    pfaff__grid grid;
} head;

typedef struct {
    pfaff_integrator *run;
    head *head;
    entry *entries;
    double *samples, *terms; /* NODES of each to an entry */
    char *text;
    double t[NODES], largest; /* of the samples at hand */
} summary;

static size_t carve(summary *u, char *block, size_t entries, size_t text_bytes)
{
    pfaff__carver carver = {block, 0};
    u->head = pfaff__carve(&carver, 1, sizeof *u->head);
    u->entries = pfaff__carve(&carver, entries, sizeof *u->entries);
    u->samples = pfaff__carve_doubles(&carver, NODES * entries);
    u->terms = pfaff__carve_doubles(&carver, NODES * entries);
    u->text = pfaff__carve(&carver, text_bytes, 1);
    return carver.used;
}

static summary summary_of(const pfaff_integrator *run)
{
    summary u = {.run = (pfaff_integrator *)run};
    char *block = run->followers[FOLLOWER_SUMMARY].block;
    carve(&u, block, ((const head *)block)->entries, ((const head *)block)->text_bytes);
    return u;
}

/* NULL after a failure. */
static const double *row_at(const summary *u, double t)
{
    const double *row = NULL;
    head *h = u->head;
    if (h->status == PFAFF_OK && (h->status = pfaff__observe(u->run, t, PFAFF_COLUMNS, &row)) != PFAFF_OK)
        h->reason = u->run->trouble;
    return h->status == PFAFF_OK ? row : NULL;
}

static double value_in(const entry *e, const double *row)
{
    return !row ? NAN : e->count == 1 ? row[e->first] : pfaff__length(row + e->first, e->count);
}

static double range_of(const entry *e)
{
    double range = e->record[0].height + e->record[1].height;
    return isfinite(range) ? range : 0;
}

static void offer(const summary *u, entry *e, bool greatest, double t, double height)
{
    record *r = &e->record[greatest];
    double rounding = isfinite(height) ? 8 * DBL_EPSILON * fabs(height) : 0;
    double doubt = 10 * pfaff__smaller(u->run->tolerance, 1e-7) * range_of(e) + rounding;
    if (height > r->height + (r->is_behind ? doubt : rounding))
        *r = (record){height, t, false};
    else if (height < r->height - doubt)
        r->is_behind = true;
}

static void look(const summary *u, double t)
{
    const double *row = row_at(u, t);
    for (entry *e = u->entries; row && e < u->entries + u->head->entries; e++) {
        offer(u, e, false, t, -value_in(e, row));
        offer(u, e, true, t, value_in(e, row));
    }
}

typedef struct {
    double t, height;
} point;

/* From the best of three points towards the top: by their parabola while that narrows the bracket well, and
 * else by golden section. */
static double next_stride(const point p[3], bool by_parabola, double least)
{
    double left = p[1].t - p[0].t, right = p[2].t - p[1].t;
    double rise = p[1].height - p[0].height, fall = p[1].height - p[2].height;
    double stride = (right * right * rise - left * left * fall) / (2 * (right * rise + left * fall));
    if (!by_parabola || !(stride > least - left && stride < right - least))
        stride = 0.381966 * (right > left ? right : -left);
    return fabs(stride) >= least ? stride : right > left ? least : -least;
}

/* The middle point is the highest, and may be one of the others. */
static point climb(const summary *u, const entry *e, double side, point p[3])
{
    double span = p[2].t - p[0].t, least = 1e-11 * span + 2 * DBL_EPSILON * fabs(p[1].t), earlier = 2 * span;
    for (int round = 0; round < 100 && p[2].t - p[0].t > 4 * least; round++) {
        double width = p[2].t - p[0].t;
        if (p[1].height - fmin(p[0].height, p[2].height) <= 16 * DBL_EPSILON * fabs(p[1].height))
            break;
        point next = {p[1].t + next_stride(p, round % 3 != 2 || width < earlier / 4, least), 0};
        earlier = round % 3 == 0 ? width : earlier;
        next.height = side * value_in(e, row_at(u, next.t));
        size_t beyond = next.t > p[1].t ? 2 : 0;
        if (next.height > p[1].height) {
            p[2 - beyond] = p[1];
            p[1] = next;
        } else {
            p[beyond] = next;
        }
    }
    return p[1];
}

/* A load at a dead point can grow as 1/(t - t0), and a climb then ends wherever rounding stops it. Such a top
 * dwarfs every sample, and the entry falls by decades on the way from it. */
static bool is_pole(const summary *u, const entry *e, double side, point top)
{
    double span = u->t[NODES - 1] - u->t[0];
    for (int way = -1; way <= 1 && top.height > 10 * u->largest; way += 2) {
        double t = top.t + way * 1e-3 * span;
        if (t < u->t[0] || t > u->t[NODES - 1])
            continue;
        double far = side * value_in(e, row_at(u, t));
        double near = side * value_in(e, row_at(u, top.t + way * 1e-6 * span));
        if (far > 0 && near > 10 * far && top.height > 10 * near)
            return true;
    }
    return false;
}

static void scan(const summary *u, size_t index, bool greatest)
{
    entry *e = &u->entries[index];
    const double side = greatest ? 1 : -1, *f = u->samples + NODES * index, *terms = u->terms + NODES * index;
    for (size_t j = 0; j < NODES; j++) {
        size_t before = j > 0 ? j - 1 : j, after = j + 1 < NODES ? j + 1 : j;
        point p[3] = {{u->t[before], side * f[before]}, {u->t[j], side * f[j]}, {u->t[after], side * f[after]}};
        double drop = p[1].height - fmin(p[0].height, p[2].height), end = j == 0 ? -1 : 1;
        bool is_peak = p[1].height >= fmax(p[0].height, p[2].height) && drop > 0 && isfinite(drop);
        if (is_peak && after - before == 1) /* at an end, only if it may rise inwards */
            is_peak = side * end * pfaff__series_slope(terms, NODES, end) <
                      NODES * NODES * pfaff__series_tail(terms, NODES);
        if (is_peak && p[1].height + 3 * drop > e->record[greatest].height && e->ragged < NOISY) {
            p[1] = climb(u, e, side, p);
            p[1].height = is_pole(u, e, side, p[1]) ? INFINITY : p[1].height;
        }
        offer(u, e, greatest, p[1].t, p[1].height);
    }
}

/* The rounding of a result that is zero has no shape, however closely one looks. */
static bool shows_shape(const summary *u, size_t index, double largest, bool is_finest)
{
    entry *e = &u->entries[index];
    const double *terms = u->terms + NODES * index;
    double size = fmax(fabs(terms[0]), fmax(e->record[0].height, e->record[1].height));
    double tail = pfaff__series_tail(terms, NODES), swing = pfaff__largest(terms + 1, NODES - 1);
    double reach = 4 * swing + fabs(terms[0] - (e->record[1].height - e->record[0].height) / 2);
    if (!(tail > 0.02 * swing && tail > (u->run->tolerance + 1e-13) * size) || e->ragged >= NOISY ||
        (2 * reach < range_of(e) && tail < 0.2 * swing))
        return true;
    e->ragged += is_finest ? swing < 1e-9 * largest : swing < 16 * DBL_EPSILON * largest && tail > 0.2 * swing;
    return false;
}

/* Tells whether the samples show the shape of every entry. */
static bool sample(summary *u, double from, double to, bool is_finest)
{
    size_t entries = u->head->entries;
    double largest = 0;
    for (size_t j = 0; j < NODES; j++) {
        const double *row = row_at(u, u->t[j] = pfaff__time_between(from, to, u->head->grid.node[j]));
        for (size_t i = 0; i < entries; i++) {
            double value = u->samples[NODES * i + j] = value_in(&u->entries[i], row);
            largest = isfinite(value) ? fmax(fabs(value), largest) : largest;
        }
    }
    u->largest = largest;
    bool is_shown = true;
    for (size_t i = 0; i < entries; i++) {
        pfaff__fit_series(&u->head->grid, u->samples + NODES * i, 1, u->terms + NODES * i);
        is_shown &= shows_shape(u, i, largest, is_finest);
    }
    return is_shown;
}

/* Outputs take no part in choosing the steps, so a long step is looked at in several places. */
static void follow_step(summary *u)
{
    const pfaff_integrator *run = u->run;
    double from = run->step_start, widest = run->t - from;
    if (run->system->outputs.count)
        widest = fmin(widest, (run->t - u->head->began) / LOOKS);
    double least = fmax(ldexp(widest, -MOST_HALVINGS), 64 * DBL_EPSILON * fmax(fabs(from), fabs(run->t)));
    size_t attempts = 0;
    for (double width = fmax(widest, least); from < run->t && u->head->status == PFAFF_OK;) {
        if ((u->head->status = pfaff__heed_monitor(u->run, attempts++, from, "the summary was")) != PFAFF_OK) {
            u->head->reason = run->trouble;
            return;
        }
        double to = from + 1.01 * width < run->t ? from + width : run->t;
        if (!sample(u, from, to, width <= least) && width > least) {
            width /= 2;
            continue;
        }
        for (size_t i = 0; i < 2 * u->head->entries; i++)
            scan(u, i / 2, i % 2);
        from = to;
        width = fmax(fmin(2 * width, widest), least);
    }
}

static void begin(const summary *u)
{
    u->head->status = PFAFF_OK;
    u->head->began = u->run->t;
    for (entry *e = u->entries; e < u->entries + u->head->entries; e++) {
        e->record[0] = e->record[1] = (record){-INFINITY, u->run->t, false};
        e->ragged = 0;
    }
}

/* Time-stepping knows only the ends of its steps. */
static void follow(pfaff_integrator *run, const pfaff__moment *moment)
{
    summary u = summary_of(run);
    if (moment->kind == MOMENT_START)
        begin(&u);
    if (moment->kind == MOMENT_EDIT)
        u.head->began = fmin(u.head->began, run->t);
    if (moment->kind == MOMENT_STEP && !run->is_moreau)
        follow_step(&u);
    else if (moment->kind == MOMENT_STEP && run->system->resets.count && run->events.is_pending)
        look(&u, nextafter(run->t, run->step_start));
    if (moment->kind == MOMENT_START || moment->kind == MOMENT_EDIT || moment->kind == MOMENT_DEPARTURE ||
        (moment->kind == MOMENT_STEP && run->is_moreau))
        look(&u, run->t);
}

/* How many columns from one on are the components of a vector, and the length of its name. */
static size_t components_at(const pfaff_system *s, size_t first, size_t *stem)
{
    const char *const *names = s->names[PFAFF_COLUMNS], *name = names[first];
    size_t length = strlen(name), count = 1;
    bool is_long = length > 4 && strcmp(name + length - 4, ")[1]") == 0;
    pfaff_quantity quantity = PFAFF_TIME;
    pfaff_system_find(s, name, &quantity, &(size_t){0});
    if ((quantity != PFAFF_MULTIPLIERS && quantity != PFAFF_OUTPUTS) ||
        (!is_long && (length < 3 || strcmp(name + length - 2, ".x") != 0)))
        return 1;
    *stem = length - (is_long ? 3 : 2);
    for (; first + count < s->count[PFAFF_COLUMNS] && strncmp(names[first + count], name, *stem + 1) == 0;
         count++) {
        if (!is_long && (count > 2 || strcmp(names[first + count] + *stem, count == 1 ? ".y" : ".z") != 0))
            break;
    }
    return count;
}

/* With no block, it only counts. */
static void list_entries(const summary *u, size_t *entries, size_t *text_bytes)
{
    const pfaff_system *s = u->run->system;
    *entries = s->count[PFAFF_COLUMNS];
    *text_bytes = 0;
    for (size_t i = 0; i < s->count[PFAFF_COLUMNS]; i++) {
        size_t stem = 0, count = components_at(s, i, &stem), bytes = stem + sizeof "norm()";
        if (u->head)
            u->entries[i] = (entry){.first = i, .count = 1};
        if (count == 1)
            continue;
        if (u->head) {
            u->entries[*entries] = (entry){.first = i, .count = count, .name = *text_bytes};
            (void)snprintf(u->text + *text_bytes, bytes, "norm(%.*s)", (int)stem, s->names[PFAFF_COLUMNS][i]);
        }
        ++*entries;
        *text_bytes += bytes;
    }
}

pfaff_status pfaff_integrator_set_summary(pfaff_integrator *run, int keep)
{
    if (!run || run->is_moving)
        return pfaff__refuse_run(run);
    summary u = {.run = run};
    size_t entries, text_bytes;
    list_entries(&u, &entries, &text_bytes);
    pfaff_status status = keep && run->started ? pfaff__ready(run) : PFAFF_OK;
    if (status == PFAFF_OK)
        status =
            pfaff__attach(run, FOLLOWER_SUMMARY, keep ? follow : NULL, carve(&u, NULL, entries, text_bytes));
    if (status != PFAFF_OK || !keep)
        return pfaff__outcome(run, status);
    carve(&u, run->followers[FOLLOWER_SUMMARY].block, entries, text_bytes);
    list_entries(&u, &u.head->entries, &u.head->text_bytes);
    pfaff__lay_grid(&u.head->grid, NODES, true);
    begin(&u);
    if (run->started)
        look(&u, run->t);
    return PFAFF_OK;
}

const char *pfaff_integrator_summary_name(const pfaff_integrator *run, size_t index)
{
    if (!run || !run->followers[FOLLOWER_SUMMARY].follow)
        return NULL;
    summary u = summary_of(run);
    if (index < run->system->count[PFAFF_COLUMNS])
        return run->system->names[PFAFF_COLUMNS][index];
    return index < u.head->entries ? u.text + u.entries[index].name : NULL;
}

pfaff_status pfaff_integrator_get_extreme(pfaff_integrator *run, size_t index, int side, double *value,
                                          double *t)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
    if (!run->followers[FOLLOWER_SUMMARY].follow)
        return pfaff__fail(&run->message, PFAFF_E_ORDER,
                           "no summary is kept; call pfaff_integrator_set_summary");
    summary u = summary_of(run);
    if (index >= u.head->entries || (side != 1 && side != -1))
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT,
                           "an extreme takes one of the %zu entries of the summary, and a side of 1 or -1",
                           u.head->entries);
    pfaff_status status = pfaff__ready(run);
    if (status != PFAFF_OK)
        return pfaff__outcome(run, status);
    if (u.head->status != PFAFF_OK)
        return pfaff__fail(&run->message, u.head->status, "the summary could not be kept: %s",
                           u.head->reason.text);
    record r = u.entries[index].record[side > 0];
    const double *row = NULL; /* an input may have been set since the last moment */
    if (pfaff__observe(run, run->t, PFAFF_COLUMNS, &row) == PFAFF_OK && !run->has_step &&
        side * value_in(&u.entries[index], row) > r.height)
        r = (record){side * value_in(&u.entries[index], row), run->t, false};
    if (value)
        *value = side * r.height + 0.0;
    if (t)
        *t = r.t;
    return PFAFF_OK;
}

void pfaff__keep_summary(pfaff__archive *a, pfaff_integrator *run)
{
    if (a->fields && !pfaff__keeps_on(a, run, pfaff_integrator_set_summary(run, 1)))
        return;
    summary u = summary_of(run);
    size_t count = u.head->entries;
    pfaff__keep_failure(a, &u.head->status, &u.head->reason);
    PFAFF__KEEP(a, "began", u.head->began, PFAFF__FINITE);
    PFAFF__KEEP_EACH(a, "ragged", u.entries, count, ragged, PFAFF__WITHIN(0, NOISY));
    PFAFF__KEEP_EACH(a, "depth", u.entries, count, record[0].height, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "depth_at", u.entries, count, record[0].t, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "has_risen", u.entries, count, record[0].is_behind, PFAFF__FLAG);
    PFAFF__KEEP_EACH(a, "height", u.entries, count, record[1].height, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "height_at", u.entries, count, record[1].t, PFAFF__ANY);
    PFAFF__KEEP_EACH(a, "has_fallen", u.entries, count, record[1].is_behind, PFAFF__FLAG);
}

/* Keeps what a page has room for: rows at even intervals as frames, the least and the greatest value of each
 * series in buckets of rows, and events. */
#include "base/number.h"
#include "picture/picture.h"
#include <stdio.h>
#include <string.h>

/* In base 64 these take a third more. */
enum {
    FRAME_BYTES = 2200000,
    SPAN_BYTES = 900000,
    MOST_FRAMES = 10002,
    MOST_BUCKETS = 2000,
    MOST_MARKS = 1000
};

static pfaff__sieve sieve_for(size_t bytes, size_t each, size_t most)
{
    size_t room = each && bytes / each < most ? bytes / each : most;
    return (pfaff__sieve){.room = room < 2 ? 2 : room - room % 2, .stride = 1};
}

void pfaff__make_room(pfaff__studio *it)
{
    pfaff_picture *p = it->p;
    size_t count = p->series.count, width = pfaff__pose_width(p);
    p->frames =
        sieve_for(FRAME_BYTES, (1 + count) * sizeof *p->numbers + width * sizeof *p->poses, MOST_FRAMES);
    p->buckets = sieve_for(SPAN_BYTES, count * sizeof *p->spans, MOST_BUCKETS);
    p->marked = sieve_for(0, 0, MOST_MARKS);
    p->numbers = pfaff__take_raw(&p->heap, (p->frames.room + 1) * (1 + count), sizeof *p->numbers);
    p->poses = pfaff__take_raw(&p->heap, (p->frames.room + 1) * width, sizeof *p->poses);
    p->spans = pfaff__take_raw(&p->heap, p->buckets.room * count, sizeof *p->spans);
    p->marks = pfaff__take_raw(&p->heap, p->marked.room, sizeof *p->marks);
}

static bool is_due(const pfaff__sieve *sieve, uint64_t index)
{
    return index == sieve->count * sieve->stride;
}

static void drop_every_other(void *items, size_t count, size_t size)
{
    for (size_t i = 1; i < count / 2; i++)
        memcpy((char *)items + i * size, (char *)items + 2 * i * size, size);
}

static void halve(pfaff__sieve *sieve)
{
    sieve->count /= 2;
    sieve->stride *= 2;
}

/* The scene's size lets torques be compared with forces. Points are kept from the first of them, since a float
 * could not tell apart those of a small thing that is far away. */
static void measure_scene(pfaff_picture *p, bool sets_origin)
{
    const double *points = pfaff__run_tracing(p, &p->scene), *first = NULL;
    p->size = 0;
    for (const pfaff__figure *f = p->figures.at; f && f < p->figures.at + p->figures.count; f++) {
        for (size_t k = f->first; f->moves && f->kind != SHAPE_PLANE && k < f->first + f->count; k++) {
            if (!pfaff__finite(points + 3 * k, 3))
                continue;
            first = first ? first : points + 3 * k;
            for (size_t i = 0; i < 3; i++)
                p->size = fmax(p->size, fabs(points[3 * k + i] - first[i]));
        }
    }
    p->size = p->size > 0 ? p->size : 1;
    if (sets_origin && first)
        memcpy(p->origin, first, sizeof p->origin);
}

static float *put_vector(const pfaff_picture *p, float *to, const double *vector, const double *origin)
{
    for (size_t i = 0; i < p->dimensions; i++)
        *to++ = (float)(vector[i] - (origin ? origin[i] : 0));
    return to;
}

static bool acts(const pfaff__wrench *w)
{
    return pfaff__largest(w->force, 3) > 0 || pfaff__largest(w->torque, 3) > 0;
}

/* If more forces act than there are slots, an even share of them is kept. */
static void keep_arrows(pfaff_picture *p, float *slots)
{
    size_t acting = 0, seen = 0, width = pfaff__slot_width(p);
    pfaff__run_tracing(p, &p->loads);
    for (size_t i = 0; i < p->arrows.count; i++) {
        pfaff__arrow *arrow = &p->arrows.at[i];
        bool is_found = pfaff__find_wrench(p, arrow, &p->wrenches[i]);
        arrow->misses += !is_found;
        arrow->tries += !is_found || acts(&p->wrenches[i]);
        acting += acts(&p->wrenches[i]);
    }
    memset(slots, 0, p->slots * width * sizeof *slots);
    size_t stride = acting > p->slots ? (acting + p->slots - 1) / p->slots : 1;
    p->has_dropped_arrows |= stride > 1;
    for (size_t i = 0; i < p->arrows.count; i++) {
        const pfaff__wrench *w = &p->wrenches[i];
        if (!acts(w) || seen++ % stride != 0)
            continue;
        *slots++ = (float)(i + 1);
        slots = put_vector(p, put_vector(p, slots, w->at, p->origin), w->force, NULL);
        for (size_t k = p->dimensions == 3 ? 0 : 2; k < 3; k++)
            *slots++ = (float)w->torque[k];
    }
}

static void keep_frame(pfaff_picture *p, size_t frame)
{
    double *numbers = p->numbers + frame * (1 + p->series.count);
    numbers[0] = p->row[0];
    for (size_t k = 0; k < p->series.count; k++)
        numbers[1 + k] = p->row[p->series.at[k].column];
    measure_scene(p, frame == 0);
    float *pose = p->poses + frame * pfaff__pose_width(p);
    for (const pfaff__figure *f = p->figures.at; f && f < p->figures.at + p->figures.count; f++) {
        for (size_t k = f->first; f->moves && k < f->first + f->count; k++)
            pose = put_vector(p, pose, p->scene.out + 3 * k, p->origin);
    }
    if (p->slots)
        keep_arrows(p, pose);
}

size_t pfaff__close_frames(pfaff_picture *p)
{
    if ((p->rows - 1) % p->frames.stride == 0)
        return p->frames.count;
    keep_frame(p, p->frames.count);
    return p->frames.count + 1;
}

static void widen(pfaff__span *span, pfaff__span other)
{
    if (other.least < span->least) {
        span->least = other.least;
        span->t_least = other.t_least;
    }
    if (other.most > span->most) {
        span->most = other.most;
        span->t_most = other.t_most;
    }
}

static void keep_extremes(pfaff_picture *p)
{
    size_t count = p->series.count;
    if (is_due(&p->buckets, p->rows)) {
        if (p->buckets.count == p->buckets.room) {
            for (size_t i = 0; i < p->buckets.count * count; i++) {
                if (i / count % 2)
                    widen(&p->spans[i - count], p->spans[i]);
            }
            drop_every_other(p->spans, p->buckets.count, count * sizeof *p->spans);
            halve(&p->buckets);
        }
        for (size_t k = 0; k < count; k++)
            p->spans[p->buckets.count * count + k] = (pfaff__span){p->row[0], INFINITY, p->row[0], -INFINITY};
        p->buckets.count++;
    }
    for (size_t k = 0; k < count; k++) {
        double value = p->row[p->series.at[k].column];
        if (isfinite(value))
            widen(&p->spans[(p->buckets.count - 1) * count + k],
                  (pfaff__span){p->row[0], value, p->row[0], value});
    }
}

static void add_row(pfaff_picture *p, const double *row)
{
    memcpy(p->row, row, p->columns * sizeof *row);
    for (size_t i = 0; i < p->columns; i++) {
        if (p->target[i])
            *p->target[i] = row[i];
    }
    memcpy(p->row + p->columns, pfaff__run_tracing(p, &p->drift), 2 * sizeof *row);
    keep_extremes(p);
    if (is_due(&p->frames, p->rows)) {
        if (p->frames.count == p->frames.room) {
            drop_every_other(p->numbers, p->frames.count, (1 + p->series.count) * sizeof *p->numbers);
            drop_every_other(p->poses, p->frames.count, pfaff__pose_width(p) * sizeof *p->poses);
            halve(&p->frames);
        }
        keep_frame(p, p->frames.count++);
    }
    p->rows++;
}

pfaff_status pfaff_picture_add_rows(void *picture, const double *values, size_t count)
{
    pfaff_picture *p = picture;
    if (!p)
        return PFAFF_E_ARGUMENT;
    if ((count && !values) || count % p->columns)
        return pfaff__fail(&p->message, PFAFF_E_ARGUMENT, "a row has %zu numbers, and %zu were given",
                           p->columns, values ? count : 0);
    for (size_t at = 0; at < count; at += p->columns) {
        if (!isfinite(values[at]) || (p->rows && values[at] < p->row[0]))
            return pfaff__fail(&p->message, PFAFF_E_ARGUMENT,
                               "the times must be finite and not fall, but one is %s",
                               pfaff__show(values[at]).text);
        add_row(p, values + at);
    }
    return PFAFF_OK;
}

pfaff_status pfaff_picture_add_event(pfaff_picture *picture, double t, pfaff_event_kind kind, const char *name)
{
    if (!picture)
        return PFAFF_E_ARGUMENT;
    if (!isfinite(t) || !name || kind <= PFAFF_EVENT_NONE || kind > PFAFF_EVENT_SOFTENED)
        return pfaff__fail(&picture->message, PFAFF_E_ARGUMENT,
                           "an event needs a finite time, a kind and a name");
    pfaff__sieve *marked = &picture->marked;
    if (!is_due(marked, picture->events++))
        return PFAFF_OK;
    if (marked->count == marked->room) {
        drop_every_other(picture->marks, marked->count, sizeof *picture->marks);
        halve(marked);
    }
    pfaff__mark *mark = &picture->marks[marked->count++];
    *mark = (pfaff__mark){.t = t, .kind = kind};
    (void)snprintf(mark->name, sizeof mark->name, "%s", name);
    return PFAFF_OK;
}

/* The threads of an ensemble. Each claims the next parcel of members; the caller's thread does so too, and in
 * between hands the parcels that are done to the receiver, in order. They wait in a ring, so memory is bounded.
 */
#include "analysis/ensemble.h"
#include <pthread.h>
#include <string.h>
#include <time.h>

enum { PARCELS_EACH = 16 };

typedef struct crew crew;

typedef struct {
    pfaff__worker work;
    crew *crew;
    pthread_t thread;
} hand;

struct crew {
    pfaff_ensemble *e;
    double until;
    size_t first, count, parcel_size, parcels, ring_size, hands;
    pfaff_member_fn receive;
    void *user;
    pfaff__job job;
    pfaff__parcel *ring;
    hand *hand;

    pthread_mutex_t lock; /* over the next two, and whether a parcel is done */
    pthread_cond_t change;
    size_t claimed, delivered;
    atomic_bool has_ended;
    pfaff_status status; /* the caller's thread alone has this */
};

static pfaff_status heed_end(void *user, double t)
{
    crew *c = user;
    (void)t;
    return atomic_load_explicit(&c->has_ended, memory_order_relaxed) ? PFAFF_E_CANCELLED : PFAFF_OK;
}

/* The host's monitor is only ever called on its own thread. */
static pfaff_status heed_host(void *user, double t)
{
    crew *c = user;
    const pfaff__host *host = &c->e->host;
    if (c->status == PFAFF_OK && host->monitor && host->monitor(host->monitor_user, t) != PFAFF_OK) {
        c->status = pfaff__fail(&c->e->message, PFAFF_E_CANCELLED, "cancelled before member %zu",
                                c->first + c->delivered * c->parcel_size);
        atomic_store(&c->has_ended, true);
    }
    return heed_end(c, t);
}

static void work_out(const hand *h, size_t index)
{
    const crew *c = h->crew;
    pfaff__parcel *parcel = &c->ring[index % c->ring_size];
    size_t done = index * c->parcel_size, width = c->e->lanes.width ? c->e->lanes.width : 1;
    parcel->first = c->first + done;
    parcel->count = c->count - done < c->parcel_size ? c->count - done : c->parcel_size;
    parcel->in_lanes = 0;
    for (size_t i = 0; i < parcel->count; i++)
        pfaff__member_values(c->e, parcel->first + i, parcel->rows + i * pfaff__row_length(c->e));
    for (size_t i = 0; i < parcel->count && h->work.monitor(h->work.user, NAN) == PFAFF_OK; i += width) {
        for (unsigned undone = width > 1 ? pfaff__run_batch(&h->work, parcel, i) : 1; undone;
             undone &= undone - 1)
            pfaff__run_member(&h->work, parcel, i + (size_t)__builtin_ctz(undone));
    }
}

/* With the lock. Tells whether there was a parcel to take. */
static bool take_parcel(const hand *h)
{
    crew *c = h->crew;
    if (c->claimed == c->parcels || c->claimed - c->delivered == c->ring_size)
        return false;
    size_t index = c->claimed++;
    pthread_mutex_unlock(&c->lock);
    work_out(h, index);
    pthread_mutex_lock(&c->lock);
    c->ring[index % c->ring_size].is_done = !atomic_load(&c->has_ended);
    pthread_cond_broadcast(&c->change);
    return true;
}

static void *help(void *argument)
{
    hand *h = argument;
    crew *c = h->crew;
    pthread_mutex_lock(&c->lock);
    while (!atomic_load(&c->has_ended) && c->claimed < c->parcels) {
        if (!take_parcel(h))
            pthread_cond_wait(&c->change, &c->lock);
    }
    pthread_mutex_unlock(&c->lock);
    return NULL;
}

static void drop_messages(const crew *c, pfaff__parcel *parcel)
{
    for (size_t i = 0; i < parcel->count; i++) {
        if (parcel->message[i])
            c->e->host.release(c->e->host.allocator_user, parcel->message[i]);
        parcel->message[i] = NULL;
    }
}

static void deliver(crew *c, pfaff__parcel *parcel)
{
    size_t length = pfaff__row_length(c->e);
    for (size_t i = 0; i < parcel->count && c->status == PFAFF_OK; i++) {
        pfaff_status status = parcel->status[i];
        const char *message = parcel->message[i] ? parcel->message[i]
                              : status < 0       ? pfaff_status_text(status)
                                                 : "";
        c->status = c->receive(c->user, parcel->first + i, parcel->rows + i * length, length, status, message);
        if (c->status != PFAFF_OK)
            pfaff__fail(&c->e->message, c->status, "stopped by the receiver at member %zu", parcel->first + i);
    }
    c->e->in_lanes += parcel->in_lanes;
    drop_messages(c, parcel);
}

/* Not for long, so that the host can still cancel. */
static void wait_a_while(crew *c)
{
    struct timespec due = {0};
    clock_gettime(CLOCK_REALTIME, &due);
    due.tv_sec += due.tv_nsec >= 980000000;
    due.tv_nsec = (due.tv_nsec + 20000000) % 1000000000;
    pthread_cond_timedwait(&c->change, &c->lock, &due);
    pthread_mutex_unlock(&c->lock);
    heed_host(c, NAN);
    pthread_mutex_lock(&c->lock);
}

static void lead(crew *c)
{
    pthread_mutex_lock(&c->lock);
    while (c->status == PFAFF_OK && c->delivered < c->parcels) {
        pfaff__parcel *next = &c->ring[c->delivered % c->ring_size];
        if (next->is_done) {
            pthread_mutex_unlock(&c->lock);
            deliver(c, next);
            pthread_mutex_lock(&c->lock);
            next->is_done = false;
            c->delivered++;
            pthread_cond_broadcast(&c->change);
        } else if (!take_parcel(&c->hand[0])) {
            wait_a_while(c);
        }
    }
    atomic_store(&c->has_ended, true);
    pthread_cond_broadcast(&c->change);
    pthread_mutex_unlock(&c->lock);
}

static void equip(crew *c)
{
    pfaff__heap *heap = &c->job.scratch;
    const pfaff__lanes *lanes = &c->e->lanes;
    c->ring = PFAFF__NEW(heap, pfaff__parcel, c->ring_size);
    for (pfaff__parcel *p = c->ring; p < c->ring + c->ring_size; p++) {
        p->rows = pfaff__take_raw(heap, c->parcel_size * pfaff__row_length(c->e), sizeof *p->rows);
        p->status = PFAFF__NEW(heap, pfaff_status, c->parcel_size);
        p->message = PFAFF__NEW(heap, char *, c->parcel_size);
    }
    c->hand = PFAFF__NEW(heap, hand, c->hands);
    for (size_t i = 0; i < c->hands; i++) {
        double *block = pfaff__first_line(pfaff__take(heap, lanes->block_length + 16, sizeof(double)));
        c->hand[i] = (hand){.work = {c->e, c->until, i ? heed_end : heed_host, c, block}, .crew = c};
        if (lanes->width)
            pfaff__clear_expansion(&lanes->series, block);
    }
}

/* Only equipping throws. Where the system gives fewer threads than were asked for, those do the work. */
static void sail(void *argument)
{
    crew *c = argument;
    equip(c);
    size_t started = 1;
    while (started < c->hands && pthread_create(&c->hand[started].thread, NULL, help, &c->hand[started]) == 0)
        started++;
    lead(c);
    while (--started > 0)
        pthread_join(c->hand[started].thread, NULL);
    for (size_t i = 0; i < c->ring_size; i++)
        drop_messages(c, &c->ring[i]);
}

pfaff_status pfaff__run_crew(pfaff_ensemble *e, double until, size_t first, size_t count,
                             pfaff_member_fn receive, void *user)
{
    crew c = {.e = e,
              .until = until,
              .first = first,
              .count = count,
              .receive = receive,
              .user = user,
              .job = {.host = &e->host, .message = &e->message},
              .lock = PTHREAD_MUTEX_INITIALIZER,
              .change = PTHREAD_COND_INITIALIZER};
    size_t width = e->lanes.width ? e->lanes.width : 1,
           batches = count / (width * e->threads * 4 * PARCELS_EACH);
    c.parcel_size = width * (batches < 1 ? 1 : batches > 8 ? 8 : batches);
    c.parcels = (count + c.parcel_size - 1) / c.parcel_size;
    c.hands = e->threads < c.parcels ? e->threads : c.parcels;
    c.ring_size = c.hands == 1 ? 1 : c.parcels < PARCELS_EACH * c.hands ? c.parcels : PARCELS_EACH * c.hands;
    atomic_init(&c.has_ended, false);
    pfaff_status status = count ? pfaff__protect(&c.job, sail, &c) : PFAFF_OK;
    pthread_cond_destroy(&c.change);
    pthread_mutex_destroy(&c.lock);
    return status == PFAFF_OK ? c.status : status;
}

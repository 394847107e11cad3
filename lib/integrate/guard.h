/* What a run keeps in order to find its events, carry them out and report them. */
#ifndef PFAFF_INTEGRATE_GUARD_H
#define PFAFF_INTEGRATE_GUARD_H

#include "solve/reading.h"

/* A regime lasts while each reading stays between its bounds. A bound lies a little beyond zero for as long as
 * the reading has not been clear of it, so that rounding cannot repeat an event. */
typedef struct {
    size_t count;
    double *low, *high; /* these and the next two are one array */
    double *clear;      /* past this, the bound moves to zero */
    double *blur;       /* how far past its bound a reading is as good as on it */
    double *now;
    double *kept, *scan; /* scratch */
} pfaff__guards;

enum { PFAFF__SCAN_DEPTH = 14, PFAFF__SCAN_ARRAYS = 3 * PFAFF__SCAN_DEPTH + 6 };

typedef struct {
    double value, overshoot; /* at the last review; and what counts as zero at this instant, beyond rounding */
    double fired_at, interval, longest; /* of an event that sets something */
    uint8_t closing_in;                 /* intervals in a row that were tiny and shrinking */
    bool is_spent;                      /* it has changed sides at this instant */
    enum { FIRED_NOT, FIRED_BY_MOTION, FIRED_BY_JUMP } fired;
} pfaff__sentry;

typedef struct {
    pfaff_event_kind kind;
    const char *name;
    const pfaff_constraint *constraint;
} pfaff__event;

typedef struct {
    pfaff__event *at;
    size_t count;
    uint16_t *happened; /* by row, a bit for each kind */
    double *impulses;
    bool is_marked, is_pending; /* something has been noted; and it waits for a step to report it */
    pfaff_event_fn handler;
    void *user;
    uint64_t total, before_call;
} pfaff__events;

static inline size_t pfaff__most_events(const pfaff_system *s)
{
    return s->triggers.count + 3 * s->contacts.count + s->constraints.count;
}

/* How fast regimes follow each other. */
typedef struct {
    double last, checkpoint; /* times */
    size_t since_checkpoint, feeble;
    int bad_spells;
    size_t culprit; /* the reading that ended the last one */
} pfaff__pace;

/* The greatest grip of a watched constraint. */
typedef struct {
    double grip, coefficient, t;
} pfaff__need;

#endif

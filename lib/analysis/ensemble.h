/* Many runs of one model. A member's result depends on its own values alone, whoever works it out. */
#ifndef PFAFF_ANALYSIS_ENSEMBLE_H
#define PFAFF_ANALYSIS_ENSEMBLE_H

#include "analysis/lanes.h"

/* A value that differs between members: the one at (member / stride) % count, of a range or of a list. */
typedef struct {
    const char *name;
    pfaff_quantity quantity;
    size_t index, stride, count;
    double from, to, decimals; /* the last is a power of ten that makes whole numbers of round values; or 0 */
    const double *listed;
} pfaff__varied;

struct pfaff_ensemble {
    pfaff__host host;
    pfaff__heap heap;
    pfaff_integrator *model; /* which each member copies */
    PFAFF__LIST(pfaff__varied) varied;
    PFAFF__LIST(const char *) extremes; /* the names of those columns */
    size_t members, threads, most_lanes;
    bool has_tried_lanes, is_running;
    pfaff__lanes lanes;
    uint64_t in_lanes; /* members of the last call */
    pfaff__message message;
};

static inline size_t pfaff__row_length(const pfaff_ensemble *e)
{
    return e->varied.count + e->model->system->count[PFAFF_COLUMNS] + e->extremes.count;
}

/* Members that one thread works out together. Their rows follow each other. */
typedef struct {
    size_t first, count, in_lanes;
    double *rows;
    pfaff_status *status;
    char **message; /* from the host's allocator; or NULL */
    bool is_done;
} pfaff__parcel;

/* One thread's part in a call. */
typedef struct {
    const pfaff_ensemble *ensemble;
    double until;
    pfaff_monitor_fn monitor; /* never NULL */
    void *user;
    double *block; /* for the lanes */
} pfaff__worker;

/* member.c */
void pfaff__member_values(const pfaff_ensemble *e, size_t member, double *row);
/* Starts a run with the values that begin `row`. It must be freed, also after a failure. */
pfaff_status pfaff__start_member(const pfaff__worker *w, const double *row, pfaff_integrator **run);
double pfaff__end_of_member(const pfaff__worker *w, pfaff_integrator *run);
/* The i-th of a parcel, whose values are in its row, by an integrator of its own. */
void pfaff__run_member(const pfaff__worker *w, pfaff__parcel *parcel, size_t i);

/* batch.c: those from the i-th on, as far as the lanes reach. Returns a bit for each that is left undone. */
unsigned pfaff__run_batch(const pfaff__worker *w, pfaff__parcel *parcel, size_t i);

/* crew.c */
pfaff_status pfaff__run_crew(pfaff_ensemble *e, double until, size_t first, size_t count,
                             pfaff_member_fn receive, void *user);

#endif

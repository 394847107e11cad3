/* A search for parameters and starts, at which results of the run meet data or goals. */
#ifndef PFAFF_ANALYSIS_STUDY_H
#define PFAFF_ANALYSIS_STUDY_H

#include "integrate/integrator.h"

typedef struct {
    const char *name;
    pfaff_quantity quantity;
    size_t index;
    double low, high, guess;
    double slope; /* the length of its weighted column of slopes */
    enum { UNKNOWN_FREE, UNKNOWN_UNFELT, UNKNOWN_ON_BOUND } role;
} unknown;

/* A column of data, or a goal. */
typedef struct {
    const char *name;
    pfaff_quantity quantity;
    size_t index; /* for an extreme, in the summary */
    int side;
    double size, noise;

    /* Over the targets in use. */
    size_t count;
    double squares, leverage;
} measure;

typedef struct {
    double t, value;
    size_t measure, place; /* the second in the order of adding */
} target;

/* What a run gave. */
typedef struct {
    double *values;          /* of the unknowns */
    double *results, *times; /* by target */
    double *sizes;           /* by goal: how large its quantity has been */
    double *slopes;          /* a column to each unknown */
    bool is_exact;           /* the slopes are the run's own sensitivities */
    const char *stopped_by;
} trial;

struct pfaff_study {
    pfaff__host host;
    pfaff__heap heap;
    pfaff__job job;
    pfaff__message message, warnings;
    bool is_asking; /* the host's monitor has been called, and has not returned */
    pfaff_integrator *original, *run;
    PFAFF__LIST(unknown) unknowns;
    PFAFF__LIST(measure) measures;
    PFAFF__LIST(target) targets; /* a fit sorts them by time */
    bool has_goals, has_results;

    /* Of a search. */
    double until;
    size_t used;                      /* the targets that count, from the first */
    uint64_t runs, steps, most_steps; /* the steps of a run count those of its sensitivities too */
    bool is_cancelled;
    bool differentiates;
    bool spares_sensitivities; /* those of a large model cost hundreds of runs, so differences lead the way */
    pfaff__message failure;    /* of the last run that failed */
    char *block;
    const char **names;
    trial now, next, aside;
    double *read, *best, *errors, *correlations;

    /* The weighted slopes of the free unknowns, with unit columns, as U S V^T. */
    size_t free_count, rank, *free;
    double *u, *singular, *vt, *pull; /* the last is U^T times the weighted residuals */
    double *lapack;
    int lapack_length;
};

/* How much of a change counts as large. */
static inline double pfaff__scale_of(const unknown *u, double value)
{
    double width = u->high - u->low;
    return fmax(fabs(value), u->guess != 0 ? fabs(u->guess) : isfinite(width) ? width : 1);
}

static inline double pfaff__within(const unknown *u, double value)
{
    return fmin(fmax(value, u->low), u->high);
}

/* The share of its size by which a result may be off. */
static inline double pfaff__accuracy(const pfaff_study *s)
{
    return fmax(s->run->tolerance, 1e-13);
}

/* A failure that other values of the unknowns would not mend. */
static inline bool pfaff__is_fatal(pfaff_status status)
{
    return status == PFAFF_E_CANCELLED || status == PFAFF_E_MEMORY || status == PFAFF_E_LIMIT;
}

/* study.c */
/* For a study that is NULL, or is called from its own monitor. */
pfaff_status pfaff__refuse_study(pfaff_study *s);
/* Cuts the memory of a search, and puts the first guess in s->now. */
pfaff_status pfaff__begin_search(pfaff_study *s);
/* Appends "l = 1.2, c = 0.1". */
void pfaff__append_values(const pfaff_study *s, pfaff__message *message, const double *values);
/* Passes on the failure of a run. */
pfaff_status pfaff__blame_run(pfaff_study *s, pfaff_status status);

/* trial.c: these leave the reason for a failure in s->failure */
pfaff_status pfaff__try(pfaff_study *s, trial *at, bool with_slopes);
/* By differences, if the run had no sensitivities to give. */
pfaff_status pfaff__complete_slopes(pfaff_study *s, trial *at);

/* descent.c */
/* Counts and sums the squared residuals of each measure at s->now, and for data estimates the noise. */
void pfaff__weigh(pfaff_study *s);
/* Decomposes the slopes at s->now. */
void pfaff__decompose_slopes(pfaff_study *s);
/* The last descent, which has exact slopes if the run can give them. */
pfaff_status pfaff__polish(pfaff_study *s, bool *has_converged);
/* Runs s->now, and moves it downhill. A rough descent makes only those moves that the noise cannot explain. */
pfaff_status pfaff__minimize(pfaff_study *s, bool is_rough, bool *has_converged);

#endif

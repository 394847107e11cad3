/* Later stages that keep accounts of a run. They are told what it does, and never change its course: a follower
 * that fails keeps the reason, and gives it to whoever asks for its results. */
#ifndef PFAFF_INTEGRATE_FOLLOWER_H
#define PFAFF_INTEGRATE_FOLLOWER_H

#include "solve/solver.h"

typedef struct {
    enum {
        /* The run is in a state of its own, and pfaff__observe works. */
        MOMENT_START,     /* it has begun anew; past.y is the state before any impact that was due at once */
        MOMENT_EDIT,      /* the same after the host has set the state, the time or a parameter */
        MOMENT_STEP,      /* from step_start to t. Only time-stepping has carried out its events. */
        MOMENT_ARRIVAL,   /* a transition begins */
        MOMENT_DEPARTURE, /* it has led from past.y to y */
        MOMENT_RECALL,    /* or it has failed, and all is as it was */
        MOMENT_REFUSAL,   /* a new start or an edit has failed, and the run is where it was */
        /* The run is between states. */
        MOMENT_WRITTEN,   /* y is the start as written */
        MOMENT_ASSEMBLED, /* `assembly` has led from `guess` to y */
        MOMENT_IMPULSE,   /* `blow` is about to change y */
        MOMENT_RESET      /* so are the events that are due */
    } kind;
    bool is_located; /* of an arrival: the motion led to it, so its time depends on the motion */
    bool is_forced;  /* or no step could be taken without it */
    const double *y, *guess;
    const pfaff__assembly *assembly;
    const struct pfaff__blow *blow;
} pfaff__moment;

enum { FOLLOWER_LEDGER, FOLLOWER_SUMMARY, FOLLOWER_SENSITIVITY, FOLLOWERS };

/* A copy of the run copies the block, so that must hold no pointer into itself. */
typedef struct {
    void (*follow)(pfaff_integrator *run, const pfaff__moment *moment);
    char *block;
    size_t bytes;
} pfaff__follower;

/* Gives a follower a block of zeros in place of any that it had; with no function, removes it. The reason for a
 * failure is in run->trouble. */
pfaff_status pfaff__attach(pfaff_integrator *run, size_t slot,
                           void (*follow)(pfaff_integrator *run, const pfaff__moment *moment), size_t bytes);
/* The same exchange for any block of the run's heap, which is not cleared. */
pfaff_status pfaff__renew_block(pfaff_integrator *run, char **block, size_t bytes);
void pfaff__tell(pfaff_integrator *run, pfaff__moment moment);
/* For each attempt at a piece of a step. A cancellation ends the call that is moving the run. */
pfaff_status pfaff__heed_monitor(pfaff_integrator *run, size_t attempt, double t, const char *what);

#endif

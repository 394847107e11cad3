/* The derivatives of a run's state, each a column of ny, and the work on them. */
#ifndef PFAFF_ANALYSIS_SENSITIVITY_H
#define PFAFF_ANALYSIS_SENSITIVITY_H

#include "integrate/collocation.h"
#include "integrate/integrator.h"
#include "solve/tangent.h"

/* What is differentiated by. */
typedef struct {
    const char *name;
    bool is_start;
    size_t index; /* in y, or among the parameters and the inputs */
    double size;  /* at the start, or else 1 */
    double delay; /* the derivative of the time of the last instant */
} pfaff__cause_of_change;

typedef struct {
    size_t count;
    pfaff_status status, kept_status; /* a failure lasts until the next start */
    pfaff__message trouble;
    double piece_start, piece_length;              /* of the polynomial at hand, within the run's last step */
    double first_length, next_length, last_length; /* to try: at that step's start, now, and after it */
    double instant;                                /* the time that the delays belong to */
    const char *doubt;                             /* why those are not to be trusted, or NULL */
    bool has_jumped;
    bool is_step_sound; /* any failure came after the last step */
} pfaff__sensitivity_state;

/* Cut anew from the follower's block by each call. */
typedef struct {
    pfaff_integrator *run;
    const pfaff_system *s;
    pfaff__sensitivity_state *state;
    pfaff__cause_of_change *by;
    double *now, *peak, *at_step_start, *at_piece_start, *changes; /* a column to each, of five for the last */
    double *before, *rate_before;

    pfaff__tangent tangent;
    pfaff__collocation collocation;
    double *dparameters, *kept_setting, *jacobians, *sources, *errors;
    double *y, *rate, *dy, *drate, *rates, *report;
    bool *held;
    char *reassembly;
} pfaff__sensitivity;

/* sensitivity.c */
/* Points the tangent's setting along one of the causes, with a change of the time. */
void pfaff__aim(pfaff__sensitivity *p, size_t by, double dt);
/* Linearizes the motion about a time in the last step. */
pfaff_status pfaff__linearize_at(pfaff__sensitivity *p, double t);

/* variational.c: between events */
/* From the start of the run's last step to its end. */
pfaff_status pfaff__carry_over_step(pfaff__sensitivity *p);
/* One column, at a time in that step, in p->dy. */
pfaff_status pfaff__sample_column(pfaff__sensitivity *p, double t, size_t by);

/* saltation.c: at the start, and across events */
pfaff_status pfaff__carry_over_moment(pfaff__sensitivity *p, const pfaff__moment *moment);

/* Where limits decide how redundant rows share a load, only the derivatives of their sum are known. This makes
 * the others NaN. */
void pfaff__forget_loads(pfaff__variation *v);

#endif

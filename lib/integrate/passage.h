/* The way through singular positions. */
#ifndef PFAFF_INTEGRATE_PASSAGE_H
#define PFAFF_INTEGRATE_PASSAGE_H

#include "solve/reading.h"

/* All zeros is a fresh start. */
typedef struct {
    bool is_near; /* every state is projected before it is evaluated */
    bool is_due;  /* a crossing lies ahead */
    bool is_falling, has_peak;
    bool is_wary; /* the regularity is new, or lower than it has been, so one long step could take it to zero */
    bool is_undecided;           /* the start is singular, and on no branch */
    double time, width, expires; /* of the crossing, of the zone to either side (or 0), and of being near */

    double stride; /* the way over which the regularity last fell to zero */

    /* Logarithms of the regularity. The two engines measure it in different units. */
    double found, level, lowest, peak, other_peak, when_chosen;
    bool found_is_fast, is_fast;
    unsigned misses; /* steps in a row at which it could not be told */
} pfaff__passage;

typedef enum { WANTED_STATE, WANTED_RATE, WANTED_SOLUTION } pfaff__wanted;

static inline size_t pfaff__passage_length(const pfaff_system *s)
{
    return s->ny + s->m + pfaff__reading_count(s, true);
}

static inline bool pfaff__is_blurred(const pfaff__passage *p, double t)
{
    return p->is_near && fabs(t - p->time) < p->width;
}

/* passage.c */
/* The state s after the present, if the accelerations stay as they are. */
void pfaff__coast(const pfaff_integrator *run, double s, double *y);
/* Stands in for pfaff__project, pfaff__rate_at or pfaff__solution_at near a singular position. */
pfaff_status pfaff__look_across(pfaff_integrator *run, double t, const double *y, pfaff__wanted wanted,
                                double *values);
/* From the present, which is blurred, to a state past the zone. Leaves its time in the setting. */
pfaff_status pfaff__step_aside(pfaff_integrator *run, double *y);
/* Whether the zone that is foreseen holds a true crossing. */
bool pfaff__is_crossing(pfaff_integrator *run);
/* After an assembly. If the rank is only low at this instant, raises it and leaves a regular state in `probe`.
 */
bool pfaff__leave_singular_start(pfaff_integrator *run);
pfaff_status pfaff__refuse_singular_start(pfaff_integrator *run);

/* forecast.c */
/* Before a step of about h: looks ahead, and returns the longest that it may be. */
double pfaff__mind_passage(pfaff_integrator *run, double h);

/* regularity.c */
/* At the time in the setting; not finite if that engine cannot tell. */
double pfaff__log_regularity(pfaff_integrator *run, const double *y, bool is_slow);
/* Fails if an event has cut the step at a singular position that was not foreseen; a shorter step will see it.
 */
pfaff_status pfaff__check_foreseen(pfaff_integrator *run, const double *y);
/* After a failure: if y is a singular position, says so in place of the symptom. */
pfaff_status pfaff__blame_singular(pfaff_integrator *run, pfaff_status status, double t, const double *y);
/* Right after the projection at the end of a step, and once that step has been taken. */
void pfaff__take_regularity(pfaff_integrator *run);
void pfaff__note_regularity(pfaff_integrator *run);

#endif

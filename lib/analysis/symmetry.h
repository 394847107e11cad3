/* The symmetries of a model that move its coordinates as a rigid frame would: shifts, turns and boosts, with or
 * without a shift of the time. */
#ifndef PFAFF_ANALYSIS_SYMMETRY_H
#define PFAFF_ANALYSIS_SYMMETRY_H

#include "analysis/point.h"

/* A generator is a list of numbers of like size: the lapse of time, the shift, the drift, and those entries of
 * the turn that may be there. */
typedef struct {
    pfaff__point *p;
    size_t shift, drift, turn, length; /* where each part begins */
    uint32_t (*pairs)[2];              /* the row and the column of each entry of the turn */
    double *scale;                     /* of each number */
    double *origin, epoch;
    pfaff__matrix generators; /* orthonormal */
    pfaff__matrix
        tumbling; /* rows that are zero if bodies in Euler parameters only spin about their own axes */
} pfaff__symmetries;

/* Frames: one that keeps up with the time, plus any sum of the others. */
typedef struct {
    double *first;
    pfaff__matrix others;
} pfaff__frames;

/* After a survey, which is repeated. False if there are too many coordinates to try. */
bool pfaff__find_symmetries(pfaff__point *p, pfaff__symmetries *found);
enum { PFAFF__NO_DRIFT = 1, PFAFF__NO_TUMBLING = 2 };
/* False if there is none. */
bool pfaff__list_frames(const pfaff__symmetries *all, unsigned demands, pfaff__frames *frames);
/* Adds to frames->first the least that makes its rate at the point like the one wanted: that of the positions
 * and the states, and of the velocities if asked. */
void pfaff__fit_frame(const pfaff__symmetries *all, pfaff__frames *frames, const double *wanted,
                      bool with_accelerations);
void pfaff__unpack_frame(const pfaff__symmetries *all, const double *generator, pfaff__frame *frame);

#endif

/* Exact derivatives of a tape's outputs along any direction, in numbers: the chain rule, forwards. */
#ifndef PFAFF_CODE_SLOPE_H
#define PFAFF_CODE_SLOPE_H

#include "code/tape.h"

/* How one instruction follows two earlier ones. */
typedef struct {
    uint32_t from[2];
    double by[2];
} pfaff__slope;

/* After pfaff__tape_run: a slope to each instruction. */
void pfaff__tape_slopes(const pfaff__tape *tape, const double *work, pfaff__slope *slopes);
/* The changes of the outputs for changes of y and of the setting. `changes` is scratch as long as the work. */
void pfaff__tape_tangent(const pfaff__tape *tape, const pfaff__slope *slopes, const double *dy,
                         const double *dsetting, double *changes, double *out);

#endif

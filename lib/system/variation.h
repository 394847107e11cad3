/* How the results of the programs change along a direction. Formulas give that exactly, and callbacks by finite
 * differences. */
#ifndef PFAFF_SYSTEM_VARIATION_H
#define PFAFF_SYSTEM_VARIATION_H

#include "code/slope.h"
#include "system/equations.h"

typedef struct {
    pfaff__equations *e;
    double *y;        /* the point; the rest of it is the setting, which must not change meanwhile */
    double *dsetting; /* the direction in time, parameters, inputs, accelerations and multipliers */
    double *dresults[PROGRAMS];

    unsigned sloped; /* a bit for each program that has its slopes at this point */
    pfaff__slope *slopes[PROGRAMS];
    double *changes, *kept, *kept_setting, *shifted;
} pfaff__variation;

/* All of it is scratch. */
void pfaff__variation_carve(pfaff__variation *v, pfaff__equations *e, pfaff__carver *carver);
/* Takes a new point, and clears the direction in the setting. */
void pfaff__vary_about(pfaff__variation *v, const double *y);
/* Leaves the changes in v->dresults[program], unchecked, and the equations as they were. */
pfaff_status pfaff__vary(pfaff__variation *v, pfaff__program program, const double *dy);
/* The changes of all parameters and inputs for a unit change of one, which is counted through both. */
void pfaff__vary_parameter(pfaff__variation *v, size_t index, double *changes);

#endif

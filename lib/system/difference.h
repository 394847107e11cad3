/* Derivatives of a function that is known only by its values: central differences over ever shorter steps,
 * extrapolated by Richardson's method. The step finds the function's own scale. */
#ifndef PFAFF_SYSTEM_DIFFERENCE_H
#define PFAFF_SYSTEM_DIFFERENCE_H

#include "pfaff.h"

typedef struct {
    pfaff_status (*values)(void *user, double shift, double *values);
    void *user;
    size_t count;
    unsigned order;          /* 1 or 2 */
    double step;             /* the longest that is tried */
    const double *magnitude; /* of the terms that cancel within each value; or NULL */
} pfaff__difference;

enum { PFAFF__DIFFERENCE_SCRATCH = 12 }; /* doubles for each value */

/* A derivative that cannot be had is NaN. The errors are left at the start of the scratch. */
pfaff_status pfaff__differentiate(const pfaff__difference *d, double *derivative, double *scratch);

#endif

/* Follows x' = f(t, x) almost to rounding, by the pair of order 8. */
#ifndef PFAFF_GEOMETRY_FLOW_H
#define PFAFF_GEOMETRY_FLOW_H

#include "geometry/geometry.h"

typedef struct {
    bool (*rate)(void *user, double t, const double *x, double *rate); /* false where there is none */
    void *user;
    size_t size;
    double t, *x;
    double *allowed; /* the error of each entry in a step */
    double longest, step;
    double *stages;
    pfaff__job *job;
    size_t attempts; /* so far; the host is asked now and then whether to go on */
} pfaff__flow;

/* The caller sets the rate, x and the longest step. Each entry moves by about `reach` times its unit. */
pfaff__flow pfaff__flow_new(pfaff__space *space, size_t size, const double *unit, double reach);
/* Returns false, at the last good time, if it cannot go on. */
bool pfaff__flow_to(pfaff__flow *flow, double t);

#endif

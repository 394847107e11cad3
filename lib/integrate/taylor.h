/* Steps by Taylor series, and the choice between them and rk8. */
#ifndef PFAFF_INTEGRATE_TAYLOR_H
#define PFAFF_INTEGRATE_TAYLOR_H

#include "solve/expansion.h"

/* The order of small models, whose stages are written out. */
enum { PFAFF__WRITTEN_ORDER = 24 };

/* All zeros is a fresh start. */
typedef struct {
    double length;              /* that the last series allowed */
    double advantage;           /* such a length over that of rk8, as last measured; or 0 */
    uint64_t contest_due;       /* counts of steps, like the next */
    uint64_t resumes, patience; /* after a series has failed */
} pfaff__series_control;

/* The first crossing in a step, as its polynomials tell it. */
typedef struct {
    double time; /* or NaN */
    size_t reading;
    double armed_at;  /* a value at which that reading was clear of its bound before; or NaN */
    bool is_doubtful; /* they do not tell of every reading */
} pfaff__foresight;

/* The share of the tolerance that the last terms may take. With it the errors are about those of rk8. */
#define PFAFF__LAST_TERMS 0.25

/* taylor.c */
size_t pfaff__series_order(const pfaff__expansion *x, double tolerance);
/* Expands the motion at the present. Returns the step that the series allows, which may be infinite; or 0. */
double pfaff__expand_here(pfaff_integrator *run, double guess);
/* Leaves the end of the step where pfaff__attempt would. Returns false if the series does not hold so far. */
bool pfaff__follow_series(pfaff_integrator *run, double h);
/* Whether the polynomials' slopes at that end are the rates there. */
bool pfaff__series_fits(const pfaff_integrator *run, double h, const double *rate);
void pfaff__series_at(pfaff_integrator *run, double s, double *y);

/* roots.c */
bool pfaff__roots_keep_sign(pfaff_integrator *run, double h);
pfaff__foresight pfaff__foresee(pfaff_integrator *run);

/* choice.c */
/* For a step of at most `room`. It may try a step of either kind, and takes none. */
bool pfaff__prefers_series(pfaff_integrator *run, double room);
/* Makes it the method of the next step, or takes rk8 in its place. */
void pfaff__take_series(pfaff_integrator *run, bool series);
/* After a series has failed: rk8 goes on, and the longer the more often that happens. */
void pfaff__shun_series(pfaff_integrator *run, uint64_t least);

#endif

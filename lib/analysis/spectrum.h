/* The eigenvalues and the shapes at a point, with what rounding has made of multiple ones undone. */
#ifndef PFAFF_ANALYSIS_SPECTRUM_H
#define PFAFF_ANALYSIS_SPECTRUM_H

#include "analysis/point.h"

typedef struct {
    double re, im;
    double error;           /* how far it may be off */
    const double *parts[2]; /* of its shape, in the chart and in units; a real one has no second */
    double sign;            /* of the imaginary part of the shape */
} pfaff__mode;

typedef struct {
    pfaff__matrix a; /* as pfaff__reduce gives it, with zeros for its noise */
    pfaff__mode *modes;
    double resolution; /* an eigenvalue below it may have been taken for zero */
} pfaff__spectrum;

/* After pfaff__find_frame. */
pfaff__spectrum pfaff__find_spectrum(pfaff__point *p);
pfaff_stability pfaff__stability_of(const pfaff__spectrum *spectrum);

/* verdict.c */
/* `shapes` are those of PFAFF_MODAL_SHAPES. */
void pfaff__write_verdict(const pfaff__point *p, const pfaff__spectrum *spectrum, const double *shapes,
                          pfaff__message *verdict);
/* Adds the contacts and the switches that are at their edges to the point's notes. */
void pfaff__note_edges(pfaff__point *p);
/* Throws if dependent rows would part as soon as the system moves. */
void pfaff__require_regular(pfaff__point *p);

#endif

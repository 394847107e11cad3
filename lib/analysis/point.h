/* An operating point: a copy of a run that searches may move about, and the equations linearized there.
 *
 * All of this runs as a job. A function that returns false has left its reason in the copy's `trouble`. */
#ifndef PFAFF_ANALYSIS_POINT_H
#define PFAFF_ANALYSIS_POINT_H

#include "analysis/matrix.h"
#include "integrate/integrator.h"
#include "solve/tangent.h"

/* A motion of the coordinates that leaves the equations as they are, as time passes from `epoch`:
 *
 *     q' = turn (q - origin) + shift + (t - epoch) drift,    z' = the rest of the shift.
 *
 * A motion is steady if it is one of these. */
typedef struct {
    pfaff__matrix turn;
    double *origin, *shift, *drift, epoch;
} pfaff__frame;

/* Minimal coordinates: some entries of y, and how all of it follows them along the constraints. */
typedef struct {
    size_t positions, velocities; /* the states come after those */
    uint32_t *entry;
    pfaff__matrix basis;
} pfaff__chart;

typedef struct {
    pfaff__job job;
    pfaff__heap *heap;
    pfaff_integrator *run;
    const pfaff_system *s;
    pfaff__equations *e;
    pfaff__solver *solver;
    pfaff__tangent tangent;
    pfaff_status status; /* of the last failure */
    pfaff__message notes;

    double t, *y, *rate;
    bool is_frozen, *is_still; /* then y has no velocities, and the rows that are still do not move either */

    /* Of y', and of the gaps and then the slips of the rows that hold; by each entry of y, and last by time. */
    pfaff__matrix jacobian, gradient;
    double *noise; /* what rounding alone can make of y' */

    /* Changes of these sizes in y carry like energies, at that frequency. Thresholds are shares of them. */
    double *unit, frequency;
    double precision; /* of the derivatives */

    pfaff__chart chart;
    pfaff__frame frame;
    double misfit;  /* how far y' is from the frame's motion, as a share of y ... */
    size_t culprit; /* ... and the entry that is furthest */
    double *direction, *spare;
} pfaff__point;

/* point.c */
void pfaff__point_open(pfaff__point *p);
/* Throws the last failure. */
noreturn void pfaff__point_fail(pfaff__point *p);
bool pfaff__point_passes(pfaff__point *p, pfaff_status status);
/* Finds y' in the modes at hand. */
bool pfaff__point_evaluate(pfaff__point *p);
/* The same, with the Jacobian, the gradient and the noise. */
bool pfaff__point_linearize(pfaff__point *p);
/* After that: the change of y' along dy and the direction in the tangent's setting. */
bool pfaff__point_vary(pfaff__point *p, const double *dy, double *drate);
/* Linearizes, and chooses the units and the chart. */
bool pfaff__point_survey(pfaff__point *p);
/* Moves y back to the constraints that hold. */
bool pfaff__point_project(pfaff__point *p);
/* The largest of some values, in the units of the entries of y from `first`. */
double pfaff__point_norm(const pfaff__point *p, const double *values, size_t first, size_t count);
/* How large an entry of y is, or has been. */
void pfaff__point_sizes(const pfaff__point *p, double *sizes);
/* Sets the misfit and the culprit, and returns the first. */
double pfaff__point_misfit(pfaff__point *p);

/* chart.c */
void pfaff__choose_chart(pfaff__point *p);
/* A in the chart and in the frame, with each variable in its unit. */
pfaff__matrix pfaff__reduce(pfaff__point *p);

/* frame.c */
pfaff__frame pfaff__frame_new(pfaff__point *p);
/* Makes it stand still, with its origin at the point. */
void pfaff__frame_clear(const pfaff__point *p, pfaff__frame *frame);
/* The rate that it gives y at the point. */
void pfaff__frame_rate(const pfaff__point *p, const pfaff__frame *frame, double *rate);
/* result += share times the change of that rate along dy. */
void pfaff__frame_vary(const pfaff__frame *frame, double share, const double *dy, double *result);
/* After a survey: finds the frame in which the point stands still, or else gives the reason. */
pfaff_steadiness pfaff__find_frame(pfaff__point *p, pfaff__message *reason);
/* "x'' = -9.81", for the culprit. */
void pfaff__append_culprit(const pfaff__point *p, pfaff__message *message);

/* statics.c and steady.c: these leave the point surveyed, or return false with the reason. */
bool pfaff__find_rest(pfaff__point *p, pfaff__message *reason);
bool pfaff__find_steady(pfaff__point *p, pfaff__message *reason);
/* After the first: lets the time run again, if the point then stays. */
pfaff_steadiness pfaff__thaw(pfaff__point *p);

/* footing.c: the contacts and the moves of a system at rest */
/* Closes the contacts that touch, finds the modes in which the forces act, and surveys the point. */
bool pfaff__find_footing(pfaff__point *p);
/* The share of a move, at most 1, that open contacts seem to leave room for. */
double pfaff__room_for(const pfaff__point *p, const double *move);
/* Makes a small move along the constraints. False if it leaves them, or sinks into a contact. */
bool pfaff__point_move(pfaff__point *p, const double *move);

#endif

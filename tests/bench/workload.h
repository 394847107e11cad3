/* What every contestant simulates, and how it is asked to. doc/benchmarks.md gives the method. */
#ifndef PFAFF_BENCH_WORKLOAD_H
#define PFAFF_BENCH_WORKLOAD_H

#include "timing.h"
#include <math.h>
#include <stdbool.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* peers/workload.py reads these too. */
#define GRAV 9.81
#define PEND_M 0.5
#define PEND_L 1.2
#define PEND_ANGLE 1.0471975511965976 /* 60 degrees */
#define PEND_END 100.0
#define DISK_R 0.3
#define DISK_LEAN 0.1
#define DISK_SPIN 10.0
#define DISK_END 20.0
#define ENSEMBLE_FROM 0.17453292519943295 /* 10 degrees */
#define ENSEMBLE_TO 1.3962634015954636    /* 80 degrees */
#define ENSEMBLE_END 10.0
#define FIRST_LINKS 10
#define FIRST_ANGLE 0.3 /* of the top link; each of the others is bent further */
#define FIRST_BEND 0.1
#define FIRST_END 1.0

typedef enum { PENDULUM, DISK, ENSEMBLE, CHAIN, FIRST_ANSWER, STEP, MODEL, WORKLOADS } workload;

typedef struct {
    workload work;
    size_t size;       /* members or links; else 1 */
    const char *route; /* which of its ways the contestant is to take, in words */
    const char *model; /* pfaff's file */
    double until;      /* for MODEL */
    double setting;    /* a tolerance or a step */
    size_t threads;
    double *out;          /* x and y of each member at the end; for CHAIN, the first link's tension */
    size_t results;       /* for MODEL, which has no exact answer: how many of `out` to pass on */
    void (*rewind)(void); /* if not NULL, is called before each run, and is not timed */
} task;

typedef void (*stage)(const task *t);

/* A contestant's main. `prepare` is called whenever the setting changes, and returns what is to be timed. */
int serve(int argc, char **argv, stage (*prepare)(task *t));
/* Deals the members to one or two threads, `block` at a time. */
void share_members(const task *t, size_t block, void (*swing)(const task *t, size_t first));
/* The error of a motion, in metres, or the tension of a chain. */
double outcome_of(const char *work, size_t size, const double *out);
/* Cartesian, with x and y by turns. */
void chain_state(size_t links, double *positions, double *velocities);

static inline bool takes(const task *t, const char *way)
{
    return strstr(t->route, way) != NULL;
}

static inline double *zeros(size_t count)
{
    double *block = (double *)calloc(count, sizeof *block);
    require(!block, "out of memory");
    return block;
}

static inline double end_of(const task *t)
{
    const double ends[WORKLOADS] = {PEND_END, DISK_END, ENSEMBLE_END, 0, FIRST_END, 0, t->until};
    return ends[t->work];
}

static inline double release_of(const task *t, size_t member)
{
    return t->work == ENSEMBLE
               ? ENSEMBLE_FROM + (ENSEMBLE_TO - ENSEMBLE_FROM) * (double)member / (double)(t->size - 1)
               : PEND_ANGLE;
}

/* Of link i, from the downward vertical. */
static inline double chain_angle(double i)
{
    return 0.5 + 0.8 * sin(1.7 * i);
}

static inline double chain_rate(double i)
{
    return cos(0.9 * i);
}

static inline double first_angle(double i)
{
    return FIRST_ANGLE + FIRST_BEND * i;
}

/* What a hinge sees of an angle or a rate. */
static inline double at_hinge(double (*of_link)(double), int i)
{
    return of_link(i) - (i ? of_link(i - 1) : 0);
}

#ifdef __cplusplus
}
#endif
#endif

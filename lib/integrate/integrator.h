/* One run. Only starting it and changing its method allocate. */
#ifndef PFAFF_INTEGRATE_INTEGRATOR_H
#define PFAFF_INTEGRATE_INTEGRATOR_H

#include "integrate/tableau.h"
#include "solve/solver.h"

typedef enum {
    FAST_MOTION,     /* see pfaff__fusion */
    FAST_CORRECTION, /* likewise */
    FAST_STEP,       /* all the stages of a step: see pfaff__step_nodes */
    FAST_PATHS
} pfaff__fast_path;

/* Generated code. It is immutable, and the copies of a run share it. */
typedef struct {
    pfaff__heap heap;
    atomic_size_t owners;
    const char *note;
    bool is_native;
    size_t rank; /* that the pivots were chosen for */
    pfaff__native programs[PROGRAMS], fast[FAST_PATHS];
    pfaff__tape tape[FAST_PATHS];
} pfaff__code;

enum { EDIT_NONE, EDIT_GUESSED, EDIT_HELD };
enum { KNOWN_SOLUTION = 1, KNOWN_ROWS = 2, KNOWN_OUTPUTS = 4 };

/* What decides the next step's length. */
typedef struct {
    double next;     /* 0 before the first step */
    double reach[3]; /* the largest peak among positions, velocities, states */
    double peak_acceleration, elapsed;
    bool noisy;             /* rounding mattered in the last step */
    uint64_t noise_expires; /* the step count from which the last probe is stale */
    double noise_step;      /* the step that it was taken for */
    double checkpoint;      /* the time, and the rejections, when progress was last reviewed */
    uint64_t checkpoint_rejected;
    double doubled_at, doubling_took; /* when the count of steps last doubled, and the time gained by that */
    int slowings;                     /* doublings in a row that gained little more than the one before */
} pfaff__control;

struct pfaff_integrator {
    pfaff__host host;
    pfaff__heap heap;
    const pfaff_system *system;
    pfaff__equations equations;
    pfaff__solver solver;
    pfaff__code *code;
    char *state_block, *scratch_block; /* a copy takes the first along */
    size_t state_bytes;
    double *fast_block, *fast_work[FAST_PATHS];
    size_t fast_length;

    const pfaff__tableau *tableau;
    pfaff_engine engine;
    bool projects, feeds_back, has_chetaev;
    double tolerance, step, alpha, beta;

    /* The last good state. */
    double t, *y, *rate, *peak;
    bool started, moved; /* it has moved once it has stepped or been set */
    bool has_rate;
    pfaff__control control;

    /* Changes that wait for the next assembly. */
    bool needs_assembly, needs_start, has_edits;
    double edited_time, *edited, *good_parameters;
    uint8_t *edit;

    /* The last step, in arrays of ny: y, the stages, the new y, the error estimates; then a margin. */
    double *stages, *late_stages, *polynomial;
    double step_start, step_length;
    bool has_step, has_polynomial;

    /* What is being read: a time, a state, and what has been worked out there. */
    double view_time;
    const double *view;
    unsigned known;

    double *probe, *probe_rate, *noise, *samples, *fast_results, *row, *report;
    bool *held;
    uint64_t steps, rejected, evaluations, pivoted;
    double worst_residual, assembly_moved[2];

    pfaff__message trouble; /* of the inner stages; a shorter step may yet cure it */
    pfaff__message message;
};

/* Every public call returns through this. */
static inline pfaff_status pfaff__outcome(pfaff_integrator *run, pfaff_status status)
{
    return status == PFAFF_OK ? status : pfaff__fail(&run->message, status, "%s", run->trouble.text);
}

static inline double *pfaff__step_end(const pfaff_integrator *run)
{
    return run->stages + (run->tableau->stages + 1) * run->system->ny;
}

/* code.c */
/* For the present method and stabilization, with pivots chosen at y. A failure keeps the old code. */
pfaff_status pfaff__generate(pfaff_integrator *run, const double *y);
void pfaff__code_release(pfaff__code *code, const pfaff__host *host);
void pfaff__place_fast_work(pfaff_integrator *run);
/* Brings parameters, inputs and the work that depends on them up to date. */
pfaff_status pfaff__settle(pfaff_integrator *run);

/* motion.c: the fast path where it is sure of itself, and else the reference solver */
pfaff_status pfaff__rate_at(pfaff_integrator *run, double t, const double *y, double *rate);
/* Leaves the accelerations and the multipliers in the setting, free of Baumgarte's terms. */
pfaff_status pfaff__solution_at(pfaff_integrator *run, double t, const double *y);
pfaff_status pfaff__project(pfaff_integrator *run, double t, double *y);
bool pfaff__run_fast(pfaff_integrator *run, pfaff__fast_path path, const double *y, double *out,
                     size_t margin_at);

/* runge_kutta.c */
/* From the first stage to the end of the step and its error estimates. */
pfaff_status pfaff__attempt(pfaff_integrator *run, double h);
/* The same as nodes, from those of FAST_MOTION. It reads y and the first stage, and gives all that follows. */
pfaff__nodes pfaff__step_nodes(pfaff__graph *g, const pfaff_system *s, const pfaff__tableau *tableau,
                               const pfaff__node *motion);
pfaff_status pfaff__interpolate(pfaff_integrator *run, double t, double *y);

/* control.c */
void pfaff__note_peaks(pfaff_integrator *run);
double pfaff__first_step(const pfaff_integrator *run, double span);
/* The attempt's error in units of what is allowed, after so many rejections of this step. */
double pfaff__judge(pfaff_integrator *run, double h, int rejections);
size_t pfaff__worst_variable(const pfaff_integrator *run);
/* Puts Baumgarte's gains for a step of about h in the setting. */
void pfaff__choose_gains(pfaff_integrator *run, double h);

/* start.c: starts or assembles, if that is due */
pfaff_status pfaff__prepare(pfaff_integrator *run);

static inline pfaff_status pfaff__ready(pfaff_integrator *run)
{
    return run->needs_start || run->needs_assembly ? pfaff__prepare(run) : PFAFF_OK;
}

/* driver.c */
/* One step towards `limit`, of at most `longest` unless the host has set a step. */
pfaff_status pfaff__step(pfaff_integrator *run, double limit, double longest);
pfaff_status pfaff__check_target(pfaff_integrator *run, double t);

/* observe.c */
/* An array at a time in the last step, or at the present. It lasts until the next call on the run. */
pfaff_status pfaff__observe(pfaff_integrator *run, double t, pfaff_quantity quantity, const double **values);

#endif

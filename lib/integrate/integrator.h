/* One run. Only starting it and changing its method allocate. */
#ifndef PFAFF_INTEGRATE_INTEGRATOR_H
#define PFAFF_INTEGRATE_INTEGRATOR_H

#include "integrate/follower.h"
#include "integrate/guard.h"
#include "integrate/passage.h"
#include "integrate/tableau.h"
#include "integrate/taylor.h"

typedef enum {
    FAST_MOTION,     /* see pfaff__fusion; but it leaves out the velocities */
    FAST_CORRECTION, /* likewise */
    FAST_STEP,       /* all the stages of a step: see pfaff__step_nodes */
    FAST_SOLVE,      /* see pfaff__fuse_solve */
    FAST_STAND_INS,  /* see pfaff__fuse_stand_ins */
    FAST_BALANCE,    /* see pfaff__fusion */
    FAST_PATHS
} pfaff__fast_path;

/* The fast paths of one set of modes. */
typedef struct {
    const uint8_t *mode;
    size_t rank; /* that the pivots were chosen for */
    bool has_spares;
    const double *spares; /* by row, 1 if it is left out for good; NULL if the flags in the setting decide */
    pfaff__native fast[FAST_PATHS];
    pfaff__tape tape[FAST_PATHS];
    size_t work_at[FAST_PATHS];
    pfaff__expansion series; /* of no length if there is none */
} pfaff__variant;

enum { PFAFF__VARIANTS = 4 };

/* The point at which code was generated. Its pivots depend on nothing else. */
typedef struct {
    double *setting, *y;
    pfaff__regime regime;
    bool is_skewed; /* the drag */
} pfaff__origin;

/* Generated code. It is immutable, and the copies of a run share it. */
typedef struct {
    pfaff__heap heap;
    atomic_size_t owners;
    const char *note, *series_note; /* why there is no fast path, and no series */
    bool is_native;
    pfaff__origin origin;
    pfaff__native programs[PROGRAMS];
    pfaff__tape momentum_tape; /* for rattle; its work comes first in the fast block */
    pfaff__native momenta;
    pfaff__variant variants[PFAFF__VARIANTS];
    size_t variant_count;
    pfaff__variant pivoted; /* only series, for modes at the start that have no fast path */
} pfaff__code;

enum { EDIT_NONE, EDIT_GUESSED, EDIT_HELD };
enum { KNOWN_SOLUTION = 1, KNOWN_ROWS = 2, KNOWN_OUTPUTS = 4, KNOWN_GRIPS = 8 };

/* The run just before its last change of regime; in time-stepping, before its last step. */
typedef struct {
    double t, *y, *sides, *inputs, *average;
    pfaff__regime regime;
    const pfaff__variant *variant;
} pfaff__past;

/* What one implicit step hands to the next. All zeros is a fresh start. */
typedef struct {
    uint64_t jacobian_step, jacobian_expires, attempt_step; /* counts of steps */
    double factored;                                        /* the step that the matrices are for, or 0 */
    double attempt_end, last_end, last_length;
} pfaff__newton;

/* The last look for stiffness, and the steps until the next. */
typedef struct {
    double elapsed;
    double explicit_reach; /* the last explicit step, times the fastest rate */
    double saved;          /* by the implicit steps of late, in explicit ones */
    uint64_t steps, due, interval, patience;
    bool is_strained;
} pfaff__stiffness;

/* What decides the next step's length. */
typedef struct {
    double next;                    /* 0 before the first step */
    double longest;                 /* so far */
    double grid_origin, grid_steps; /* fixed steps are counted from a time, lest their roundings add up */
    double reach[3];                /* the largest peak among positions, velocities, states */
    double peak_acceleration, elapsed;
    bool noisy;             /* rounding mattered in the last step */
    uint64_t noise_expires; /* the step count from which the last probe is stale */
    double noise_step;      /* the step that it was taken for */
    double checkpoint;      /* the time, and the rejections, when progress was last reviewed */
    uint64_t checkpoint_rejected;
    double doubled_at, doubling_took; /* when the count of steps last doubled, and the time gained by that */
    int slowings;                     /* doublings in a row that gained little more than the one before */
    int leverage;                     /* the solver's, at the start of the step */
    pfaff__newton newton;
    pfaff__stiffness stiffness;
    pfaff__series_control series;
} pfaff__control;

/* What a step by series costs in steps of rk8, and how many times as long it tends to be; as last worked out.
 */
typedef struct {
    const pfaff__expansion *of;
    double tolerance, steps, usual_advantage;
} pfaff__series_cost;

struct pfaff_integrator {
    pfaff__host host;
    pfaff__heap heap;
    const pfaff_system *system;
    pfaff__equations equations;
    pfaff__solver solver;
    pfaff__code *code;
    char *state_block, *scratch_block; /* a copy takes the first along */
    size_t state_bytes;
    const pfaff__variant *variant;       /* for the present regime, or NULL */
    const pfaff__expansion *series;      /* likewise */
    const pfaff__expansion *last_series; /* whose table was filled last, and to what order */
    size_t series_order;
    pfaff__series_cost series_cost;
    double *fast_block; /* it begins on a line of the cache, somewhere in its memory */
    void *fast_memory;
    size_t fast_length;

    const pfaff__tableau *tableau; /* of the last step: the default method changes it */
    pfaff_method method;
    pfaff_engine engine;
    bool is_moreau, projects, feeds_back, has_chetaev, watches_friction, is_followed;
    size_t passes;
    double tolerance, step, alpha, beta;

    /* The last good state. */
    double t, *y, *rate, *peak;
    bool started, moved; /* it has moved once it has stepped or been set */
    bool has_rate;
    bool shuns_first_spares; /* the rows that were kept at the start are poor ones here */
    pfaff__control control;
    double *average, *last_gaps; /* in time-stepping: the solution over the last step, and the gaps in it */

    pfaff__passage passage;
    double *closure; /* how far each gap and each slip may be off, as last worked out */
    struct {
        char *block;
        size_t bytes;
    } radau;

    pfaff__guards guards;
    pfaff__sentry *sentries; /* by trigger */
    pfaff__events events;
    pfaff__pace pace;
    pfaff__past past;
    pfaff__need *needs; /* by friction */
    pfaff__follower followers[FOLLOWERS];
    struct {
        char *block;
        size_t bytes;
        double next; /* the time at which an input changes */
    } replay;

    /* Changes that wait for the next assembly. */
    bool needs_assembly, needs_start, needs_review, has_edits;
    double edited_time, *edited, *good_parameters;
    uint8_t *edit;

    /* The last step, in arrays of ny: y, the stages, the new y, the error estimates; then a margin and
     * the screened readings. An event may have cut it short of its length. */
    double *stages, *late_stages, *polynomial;
    double step_start, step_length;
    bool has_step, has_polynomial;
    bool has_turned; /* it was taken in the past regime */

    /* What is being read: a time, a state, and what has been worked out there. */
    double view_time;
    const double *view;
    unsigned known;

    double *probe, *probe_rate, *noise, *samples, *fast_results, *row, *report, *across, *fast_right;
    double *trigger_work, *trigger_rounding, *forces;
    pfaff__gauge *kept_gauges;
    bool *held, *is_due, *is_near;
    uint8_t *levels;
    uint64_t steps, rejected, evaluations, pivoted, unsettled, jacobians, implicit_steps, series_steps,
        passages;
    double stiff_since, worst_residual, assembly_moved[2];

    bool is_moving;         /* so any call that comes now is from one of its callbacks */
    bool was_cancelled;     /* within a follower, which has no other way to end the call */
    pfaff__message trouble; /* of the inner stages; a shorter step may yet cure it */
    pfaff__message message;
};

/* Every public call returns through this. */
static inline pfaff_status pfaff__outcome(pfaff_integrator *run, pfaff_status status)
{
    return status == PFAFF_OK ? status : pfaff__fail(&run->message, status, "%s", run->trouble.text);
}

/* For a run that is NULL or is moving. */
static inline pfaff_status pfaff__refuse_run(pfaff_integrator *run)
{
    return run ? pfaff__refuse_reentry(&run->message, "a run") : PFAFF_E_ARGUMENT;
}

static inline double *pfaff__step_end(const pfaff_integrator *run)
{
    return run->stages + (run->tableau->stages + 1) * run->system->ny;
}

static inline double *pfaff__screened(const pfaff_integrator *run)
{
    return pfaff__step_end(run) + (1 + run->tableau->estimates) * run->system->ny + 1;
}

/* Where pfaff__rate_at leaves them. */
static inline double *pfaff__fresh_readings(const pfaff_integrator *run)
{
    return run->fast_results + run->system->ny + 1 + run->system->m;
}

static inline void pfaff__free_kinks(pfaff_integrator *run, bool free)
{
    double *controls = pfaff__setting(&run->equations, VAR_CONTROL);
    controls[CONTROL_FREE_SOLUTION] = controls[CONTROL_FREE_STATE] = free;
}

/* The tableau that a method begins with. Time-stepping takes from its own only that the step is fixed. */
static inline const pfaff__tableau *pfaff__tableau_of(pfaff_method method)
{
    return method == PFAFF_METHOD_RADAU                                  ? &pfaff__radau
           : method == PFAFF_METHOD_RATTLE                               ? &pfaff__rattle
           : method == PFAFF_METHOD_RK4 || method == PFAFF_METHOD_MOREAU ? &pfaff__rk4
                                                                         : &pfaff__rk8;
}

static inline bool pfaff__has_spares(const pfaff_integrator *run)
{
    return run->variant && run->variant->has_spares;
}

/* code.c */
/* For the present method and stabilization, with pivots chosen at y. A failure keeps the old code. */
pfaff_status pfaff__generate(pfaff_integrator *run, const double *y);
void pfaff__code_release(pfaff__code *code, const pfaff__host *host);
void pfaff__prepare_fast_work(pfaff_integrator *run);
/* From the run's heap. Throws. */
void pfaff__take_fast_block(pfaff_integrator *run, size_t length);
/* After a change of the modes. */
void pfaff__adopt_regime(pfaff_integrator *run);
/* Brings parameters, inputs and the work that depends on them up to date. */
pfaff_status pfaff__settle(pfaff_integrator *run);

/* motion.c: the fast path where it is sure of itself, and else the reference solver */
pfaff_status pfaff__rate_at(pfaff_integrator *run, double t, const double *y, double *rate);
/* By the general solver, at the time in the setting. */
pfaff_status pfaff__rate_slowly(pfaff_integrator *run, const double *y, double *rate);
/* As pfaff__rate_at, with the readings left in the guards. */
pfaff_status pfaff__read_guards(pfaff_integrator *run, double t, const double *y, double *rate);
/* Leaves the accelerations and the multipliers in the setting, free of Baumgarte's terms. */
pfaff_status pfaff__solution_at(pfaff_integrator *run, double t, const double *y);
/* Back to the constraints, and to the balance of forces where drag moves; or the first alone. */
pfaff_status pfaff__project(pfaff_integrator *run, double t, double *y);
pfaff_status pfaff__project_rows(pfaff_integrator *run, double t, double *y);
bool pfaff__run_fast(pfaff_integrator *run, pfaff__fast_path path, const double *y, double *out,
                     size_t margin_at);
/* Leaves the motion in the fast results, from the accelerations on. Returns false if the general solver must do
 * it. */
bool pfaff__move_fast(pfaff_integrator *run, const double *y);
/* As pfaff__back_substitute, with the matrix at y. Returns false, and leaves x, if the general solver must do
 * it. */
bool pfaff__solve_fast(pfaff_integrator *run, const double *y, double *x);

/* rebalance.c: only for a system with `drag` */
/* For a state that is close to the balance. */
pfaff_status pfaff__keep_balance(pfaff_integrator *run, double t, double *y);
/* In place of pfaff__project, at the end of a step of h. */
pfaff_status pfaff__balance_step(pfaff_integrator *run, double t, double h, double *y);
/* At an instant. Sets `has_jumped` if the velocities have; the kinks on them follow. */
pfaff_status pfaff__rebalance(pfaff_integrator *run, double t, double *y, bool *has_jumped);
/* From an assembled state, while the kinks are free. It decides the rank too. */
pfaff_status pfaff__balance_start(pfaff_integrator *run, double *y);
/* Fails if the balance has moved a velocity that the model or the host holds. */
pfaff_status pfaff__check_held_velocities(pfaff_integrator *run, const double *assembled, const double *y);

/* spares.c */
/* Sets the flags of the rows that are best left out at y. */
void pfaff__flag_spares(pfaff_integrator *run, const double *y);
/* Takes the code that suits y. If that goes by the flags, they are only renewed on demand. Tells of a change.
 */
bool pfaff__choose_spares(pfaff_integrator *run, const double *y, bool renews);
/* After a step: a row that was zero need not stay so. */
void pfaff__revive_rows(pfaff_integrator *run);
/* As pfaff__share_load. Returns false if the general solver must do it. */
bool pfaff__share_fast(pfaff_integrator *run, const double *y, double *multipliers);
bool pfaff__spares_seem_closed(pfaff_integrator *run, const double *y);

/* runge_kutta.c */
/* From the first stage to the end of the step and its error estimates. */
pfaff_status pfaff__attempt(pfaff_integrator *run, double h);
/* The same as nodes, from those of FAST_MOTION. It reads y and the first stage, and gives all that follows. */
pfaff__nodes pfaff__step_nodes(pfaff__graph *g, const pfaff_system *s, const pfaff__tableau *tableau,
                               const pfaff__node *motion);
/* The state at a time in the last step, projected like its ends. */
pfaff_status pfaff__interpolate(pfaff_integrator *run, double t, double *y);

/* radau.c */
/* Takes its memory from the run's heap, if the method may need it. Throws. */
void pfaff__make_room_for_radau(pfaff_integrator *run);
/* Of an implicit step, in steps of rk8. */
double pfaff__radau_cost(const pfaff_integrator *run);
pfaff_status pfaff__attempt_radau(pfaff_integrator *run, double h);
/* Spreads a sudden change of y as the last implicit step would. */
void pfaff__damp_change(pfaff_integrator *run, double h, double *change);
/* Takes from the noise in the rates what the stiffness damps within a step. */
void pfaff__damp_noise(pfaff_integrator *run, double h, double *noise);

/* stiffness.c */
void pfaff__review_stiffness(pfaff_integrator *run);

/* rattle.c */
pfaff_status pfaff__check_rattle(pfaff_integrator *run);
/* dL/dq', and then its rate at q'' = 0. */
pfaff__node *pfaff__momentum_nodes(pfaff__graph *g, const pfaff_system *s);
pfaff_status pfaff__attempt_rattle(pfaff_integrator *run, double h);

/* control.c */
void pfaff__note_peaks(pfaff_integrator *run);
double pfaff__first_step(const pfaff_integrator *run, double span);
/* The attempt's error in units of what is allowed, after so many rejections of this step. */
double pfaff__judge(pfaff_integrator *run, double h, int rejections);
size_t pfaff__worst_variable(const pfaff_integrator *run);
/* Puts Baumgarte's gains for a step of about h in the setting. */
void pfaff__choose_gains(pfaff_integrator *run, double h);

/* guard.c */
/* Bounds a reading to the side of zero that it is on, or to zero itself for no side. */
void pfaff__set_guard(pfaff__guards *g, size_t i, double side, double slack, bool arms);
/* Moves a bound to zero if the reading is clear of it. */
void pfaff__arm_guard(const pfaff__guards *g, size_t i, double reading);
void pfaff__arm_guards(pfaff__guards *g, const double *readings);
bool pfaff__is_outside(const pfaff_integrator *run, size_t i, double reading);
size_t pfaff__first_outside(const pfaff_integrator *run, const double *readings);
/* Copies the bounds aside, or back. */
void pfaff__keep_bounds(pfaff_integrator *run, bool back);
void pfaff__guard_contacts(pfaff_integrator *run);
pfaff_status pfaff__update_headings(pfaff_integrator *run, double h);

/* locate.c */
typedef struct {
    bool has_crossed;
    bool is_near;     /* some reading changed by a good part of its room */
    bool is_restless; /* and turned too often for a step this long */
} pfaff__finding;

/* After the rate at the end of a step: takes the run back to the first crossing in it, if there is one. */
pfaff_status pfaff__locate(pfaff_integrator *run, pfaff__finding *finding);

/* trigger.c */
typedef struct {
    bool by_motion;           /* the readings at hand are those of a located crossing */
    bool is_cornered;         /* other modes must be found */
    bool is_silent;           /* no event fires */
    bool has_jumped, has_set; /* at this instant so far */
    bool has_switched;        /* result: the equations or the state have changed */
} pfaff__review;

void pfaff__begin_instant(pfaff_integrator *run);
/* Brings the sides and the guards of some triggers up to date, and does what their events set. */
pfaff_status pfaff__review_triggers(pfaff_integrator *run, pfaff__review *review, double *y, size_t first,
                                    size_t last);
/* Puts into y the values of the resets that are due. */
void pfaff__carry_out_resets(const pfaff_integrator *run, const double *values, double *y);
/* Takes the sides from a new state, while the kinks are free. */
pfaff_status pfaff__reset_triggers(pfaff_integrator *run, const double *y);

/* transition.c */
typedef enum { CAUSE_MOTION, CAUSE_INPUT, CAUSE_TROUBLE, CAUSE_DEAD_END } pfaff__cause;

/* Keeps the present as the past; and goes back to that, but for the time and the state. */
void pfaff__remember(pfaff_integrator *run);
void pfaff__recall(pfaff_integrator *run);
/* Exchanges the present regime and the past one. It must be undone before the call returns. */
void pfaff__swap_regimes(pfaff_integrator *run);
/* From an assembled state to the regime that follows it. */
pfaff_status pfaff__enter_regime(pfaff_integrator *run, double t, double *y, double *rate);
/* The same from the present. A failure changes nothing. */
pfaff_status pfaff__transition(pfaff_integrator *run, pfaff__cause cause);
pfaff_status pfaff__review_inputs(pfaff_integrator *run);

/* pace.c: after a transition, these end a run that would never arrive */
pfaff_status pfaff__review_pace(pfaff_integrator *run, double limit);
pfaff_status pfaff__chatter(pfaff_integrator *run);

/* events.c */
void pfaff__clear_events(pfaff_integrator *run);
void pfaff__drop_reported_events(pfaff_integrator *run);
/* Notes how the modes differ from those of the past. */
void pfaff__note_changes(pfaff_integrator *run);
/* Lists what is pending, and calls the handler. */
pfaff_status pfaff__deliver_events(pfaff_integrator *run);

/* watch.c: follows the grips of watched constraints from a time in the last step to the present */
pfaff_status pfaff__watch_friction(pfaff_integrator *run, double from);

/* replay.c */
/* Gives the inputs that have a log their values at t. */
void pfaff__replay(pfaff_integrator *run, double t);
bool pfaff__is_replayed(const pfaff_integrator *run, size_t input, double t);

/* near.c */
/* Has the next search find every contact near. */
void pfaff__look_everywhere(pfaff_integrator *run);
void pfaff__find_near(pfaff_integrator *run, const double *y);

/* moreau.c */
/* Finds the forces at an assembled state, as those of a step that is not taken. */
pfaff_status pfaff__begin_moreau(pfaff_integrator *run, double t, double *y, double *rate);
pfaff_status pfaff__moreau_step(pfaff_integrator *run, double t);

/* start.c: starts or assembles, if that is due */
pfaff_status pfaff__prepare(pfaff_integrator *run);
/* Only assembles, which needs no masses. The run is fit for nothing but reading y afterwards. */
pfaff_status pfaff__place_only(pfaff_integrator *run);

static inline pfaff_status pfaff__ready(pfaff_integrator *run)
{
    return run->needs_start || run->needs_assembly ? pfaff__prepare(run)
           : run->needs_review                     ? pfaff__review_inputs(run)
                                                   : PFAFF_OK;
}

/* driver.c */
/* The step that rk8 would take after trying one of h from the present; or NaN. */
double pfaff__try_rk8(pfaff_integrator *run, double h);
/* One step towards `limit`, of at most `longest` unless the host has set a step. */
pfaff_status pfaff__step(pfaff_integrator *run, double limit, double longest);
/* The longest step on a way of `span` to `end`, lest a system at rest step over what moves it. */
double pfaff__cautious_step(double span, double end);
/* The same if time or events act on the system, and else no limit. */
double pfaff__longest_step(const pfaff_integrator *run, double span, double end);
pfaff_status pfaff__check_step(pfaff_integrator *run);
pfaff_status pfaff__check_target(pfaff_integrator *run, double t);

/* access.c: takes a null run, and leaves the reason for a failure in run->message */
pfaff_status pfaff__find(pfaff_integrator *run, const char *name, pfaff_quantity *quantity, size_t *index);

/* observe.c */
pfaff_status pfaff__check_within_step(pfaff_integrator *run, double t);
/* An array at a time in the last step, or at the present. It lasts until the next call on the run. */
pfaff_status pfaff__observe(pfaff_integrator *run, double t, pfaff_quantity quantity, const double **values);
pfaff_status pfaff__observe_past(pfaff_integrator *run, pfaff_quantity quantity, const double **values);

#endif

/* The reference solver, on the saddle-point matrix of the rows that hold,
 *
 *     [ M  A^T ] [  q''    ]   [  F    ]
 *     [ A  0   ] [ -lambda ] = [ -bias ]
 *
 * by LAPACK, or for a large system by sparse elimination (sparse.h). It serves callbacks, dependent rows,
 * sliding, and whatever the native engine doubts. Nothing here allocates.
 */
#ifndef PFAFF_SOLVE_SOLVER_H
#define PFAFF_SOLVE_SOLVER_H

#include "system/backward.h"

/* What each row is doing. It is decided on the constraints, and held while a step strays from them. */
typedef struct {
    size_t rank, holding, sliding; /* rows */
    uint8_t *mode;
    bool *vanishing; /* rows that are zero but for rounding */
    double *heading; /* by row: the unit direction in which its contact slides */
    double *onset;   /* by contact: the speed below which the heading stands in for the slip's own direction */
} pfaff__regime;

/* How a contact takes part in a task. */
typedef enum {
    ROLE_OUT,    /* open, disabled, or without a limit */
    ROLE_FREE,   /* touching or at rest, so that the forces decide */
    ROLE_MOVING, /* friction that slips already */
    ROLE_FIXED   /* a clutch that is engaged */
} pfaff__role;

/* What is negligible at a contact, and what is known of it. */
typedef struct {
    double force;          /* a multiplier */
    double gap, rest;      /* a distance, and a speed */
    double rounding;       /* of the gap */
    double clearance;      /* of the two, the one that shows that it has left */
    double pace;           /* not negligible: the accelerations that are usual there */
    double depth, rebound; /* in time-stepping: the penetration with which it landed, and restitution's part of
                              its bias */
    uint8_t role;
    bool enabled;
    bool arrived; /* its gap or its slip has just come to zero */
} pfaff__gauge;

/* Forces and impulses are found alike: M x = force + A^T lambda, and each row's law binds A x + bias. */
typedef struct {
    const double *y, *force, *bias;
    double precision; /* the share of the forces nearby that a law may be off by; 0 while no mode is sought */
    bool is_impact;
    const uint8_t *shunned; /* modes that lead nowhere, or NULL */
    int attempts;           /* from random modes, if all else fails */
    double leniency;        /* the share that will do if no modes meet the precision */
} pfaff__task;

/* All of it is scratch. */
typedef struct {
    pfaff__ldl saddle;  /* the last factorization */
    const double *unit; /* of each unknown in it: the solver's scale, or `heavy` */
    bool refines;
    pfaff__ldl gram; /* for the rank and for assembly; or else the guide to sharing */
    bool has_guide;
    bool has_pencil; /* this copy of a run has planned its implicit steps */
    double yield, least_angle;
    double *floors, *packed; /* in the order of elimination */
    double *heavy, *gram_unit, *vector[6];
    bool *is_live;
    pfaff__backward backward;
} pfaff__sparse;

typedef struct {
    pfaff__equations *e;
    pfaff__regime regime;
    pfaff__gauge *gauge; /* by contact */
    bool skips_sharing;  /* of the load among dependent rows, while nothing reads it */
    double blur;         /* of the positions, for pfaff__evaluate_with_rounding; mostly 0 */

    /* The last factorization. */
    size_t active;    /* rows in the matrix: those that come first in `order` */
    int *order;       /* the rows that hold, from 1 as LAPACK counts */
    double *row_norm; /* of each row of A */
    double *scale;    /* of each coordinate, then of each row */
    double *sharing, *reflectors;
    pfaff__sparse sparse;
    struct pfaff__overdamped *overdamped; /* NULL unless the system has `drag` */
    double coupling; /* positive while sliding and the loads that it brings about are stable together */

    int leverage; /* the sign of the motors' hold on what is prescribed, which turns at a dead point */

    /* Scratch. */
    double *matrix, *second; /* each pfaff__solver_square() doubles */
    double *vector[8];       /* each pfaff__solver_side() doubles */
    double *lapack, *bounds, *slack, *row_rounding, *condition_rounding, *target;
    int *pivots, *integers, lapack_length;
    uint32_t *indices;
    char *fitting, *sliding, *searching, *striking, *sweeping,
        *serving; /* each is carved by the file that uses it */
} pfaff__solver;

/* solver.c */
size_t pfaff__solver_side(const pfaff_system *s);
size_t pfaff__solver_square(const pfaff_system *s);
/* Throws if the solver would not fit in memory. */
void pfaff__check_solver_size(pfaff__job *job, const pfaff_system *s);
/* Scratch need not be cleared or copied. */
void pfaff__solver_carve(pfaff__solver *solver, pfaff__carver *state, pfaff__carver *scratch);
pfaff_status pfaff__factorize(pfaff__solver *solver);
pfaff_status pfaff__fail_singular(const pfaff__solver *solver);
/* Of the factorized matrix, whichever rows are active. It spoils `second`. */
double pfaff__log_determinant(pfaff__solver *solver);
/* Solves for n + m values, in place, with vectors 1 and 2 as scratch. Rows that were left out get 0. */
void pfaff__back_substitute(pfaff__solver *solver, double *x);
/* b -= K x, for the part of a symmetric K's lower triangle that begins at row `offset`. */
void pfaff__subtract_product(const pfaff__pattern *pattern, const double *values, size_t offset,
                             const double *x, double *b);
/* For a unit multiplier in each of some rows that do not hold: a column of the accelerations and the active
 * rows' multipliers. They lie in `second`. */
const double *pfaff__respond_to_rows(pfaff__solver *solver, const uint32_t *rows, size_t count);
/* y' = (q', q'', z'), with the gains in the setting. Leaves accelerations and multipliers in the setting. */
pfaff_status pfaff__solve_motion(pfaff__solver *solver, const double *y, double *rate);
/* One Newton step back to the constraints, in the mass metric: the changes of q and of q'. */
pfaff_status pfaff__solve_correction(pfaff__solver *solver, const double *y, double *change);

/* regime.c */
void pfaff__regime_carve(pfaff__regime *regime, const pfaff_system *s, pfaff__carver *carver);
void pfaff__regime_copy(pfaff__regime *to, const pfaff__regime *from, const pfaff_system *s);
void pfaff__set_mode(pfaff__solver *solver, const pfaff__contact *c, pfaff_mode mode);
/* Points a contact's heading along a value for each of its rows, unless they are all zero. */
void pfaff__set_heading(pfaff__solver *solver, const pfaff__contact *c, const double *along);
/* Lets only the two-sided rows hold, and of the clutches those that are enabled at y. */
pfaff_status pfaff__open_contacts(pfaff__solver *solver, const double *y);
/* Counts the modes, and fails if there is no room for the rows that act. */
pfaff_status pfaff__count_modes(pfaff__solver *solver);

static inline double pfaff__length(const double *values, size_t count)
{
    double square = 0;
    for (size_t i = 0; i < count; i++)
        square += values[i] * values[i];
    return count == 1 ? fabs(values[0]) : sqrt(square);
}

/* scale.c: every decision that units could sway */
#define PFAFF__DEPENDENT 1e-10  /* the angle below which a row lies in the span of others */
#define PFAFF__COINCIDENT 1e-8  /* the same among contacts, which close only as exactly as they are located */
#define PFAFF__WELL_POSED 1e-9  /* a reciprocal condition number that needs no closer look */
#define PFAFF__LEAST_PIVOT 1e-6 /* the share of a pivot that must survive cancellation on the fast path */
#define PFAFF__SATISFIED 4096.0 /* in units of its rounding, the residual of a constraint that holds */
#define PFAFF__LENIENCY 1e-6    /* the share by which a law may be off where no modes are exact */
#define PFAFF__LEAST_COUPLING 1e-5 /* below it, sliding drives its own load beyond all bounds */
/* The diagonal of M. Masses that come and go with the position, as those of Euler parameters do, are evened out
 * along the constraints among them. */
void pfaff__usual_masses(const pfaff__equations *e, double *masses);
void pfaff__equilibrate(pfaff__solver *solver);
/* Evaluates the rows and the start's conditions with bounds on their rounding. Entries of y that are not `held`
 * (all, for NULL) come from solving, and are only as sharp as their neighbours allow. */
pfaff_status pfaff__evaluate_with_rounding(pfaff__solver *solver, const double *y, const bool *held);
/* After that: how sharply the rows place the positions. Near the origin it is far coarser than their rounding.
 */
double pfaff__position_blur(const pfaff__solver *solver);
/* Likewise: the first row that should hold, and whose gap or slip is over `allowance` times its rounding,
 * beyond what an error of doubt[0] in the positions or doubt[1] in the velocities explains; or m. `bounds` gets
 * what is allowed, unless it is NULL. */
size_t pfaff__first_open_row(const pfaff__solver *solver, double allowance, const double *doubt,
                             double *bounds);

static inline double pfaff__gap_rounding(const pfaff__solver *solver, size_t row)
{
    return solver->row_rounding[solver->e->gap - solver->e->jacobian + (ptrdiff_t)row];
}

/* rank.c */
/* Lists the rows that hold in `order`. */
void pfaff__list_rows(pfaff__solver *solver);
/* Orders them by independence and returns the rank, which is at most `most`. Leaves R in `second`, unless
 * the system is sparse. */
size_t pfaff__order_rows(pfaff__solver *solver, size_t most);
/* The least angle at y between a row that counts for the rank and the span of those before it; or NaN. */
double pfaff__least_angle(pfaff__solver *solver, const double *y);
/* Writes the columns of R after the first `rank` in terms of those, over their own top parts. */
void pfaff__express_dependents(double *r, size_t rows, size_t columns, size_t rank);
/* Leaves in `indices` the group of each row, from 1, or 0 if no self-stress has a share above `angle` in it. */
void pfaff__group_rows(pfaff__solver *solver, size_t rank, double angle);
/* Appends to the message the constraints with rows in a group, or for 0 in any. */
void pfaff__append_group(const pfaff__solver *solver, size_t group);
/* After pfaff__evaluate_with_rounding. */
void pfaff__find_vanishing(pfaff__solver *solver);
pfaff_status pfaff__decide_rank(pfaff__solver *solver, const double *y);
/* Fails, naming coordinates, if some motion has neither mass nor constraint. Spoils the factorization. */
pfaff_status pfaff__check_determined(pfaff__solver *solver);
pfaff_status pfaff__name_loose(const pfaff__solver *solver, const int *is_loose);

/* share.c: for more rows that hold than are active */
void pfaff__prepare_sharing(pfaff__solver *solver);
/* Shares out the load of the active rows so that the sum of squares is least. */
void pfaff__share_load(pfaff__solver *solver, double *multipliers);
/* An orthonormal column for each spare row, with a value for each row in `order`: multipliers that cancel. */
void pfaff__self_stresses(pfaff__solver *solver, double *columns);
/* The same, but it may leave out those that no contact feels. Returns how many, at most pfaff__stress_room().
 */
size_t pfaff__contact_stresses(pfaff__solver *solver, double *columns);
size_t pfaff__stress_room(const pfaff_system *s);
/* Of a value for each row that holds, keeps the part that no motion could remove. */
void pfaff__keep_misfit(pfaff__solver *solver, double *values);

/* assemble.c */
enum { PFAFF__POSITIONS = 1, PFAFF__VELOCITIES = 2 };

typedef struct {
    const bool *held;        /* by entry of y */
    bool is_start;           /* the model's conditions apply, and velocities may move positions */
    uint8_t *levels;         /* by row: whether its gap and its slip are to be zero */
    const pfaff__host *host; /* whose monitor is asked if the search is long */
    double moved[2];         /* results: positions and velocities */
} pfaff__assembly;

pfaff_status pfaff__assemble(pfaff__solver *solver, pfaff__assembly *assembly, double *y);

#endif

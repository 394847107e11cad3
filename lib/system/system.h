/* A system: what the user wrote down, and the equations that compiling makes of it.
 *
 *     M q'' = F + A^T lambda,    A q'' + bias = 0
 *
 * A run's state is y = (q, q', z). */
#ifndef PFAFF_SYSTEM_SYSTEM_H
#define PFAFF_SYSTEM_SYSTEM_H

#include "base/names.h"
#include "base/sparse.h"
#include "code/tape.h"
#include "expr/derivative.h"
#include "expr/rotation.h"
#include <stdatomic.h>

/* A coordinate, state, parameter, input or output. */
typedef struct {
    const char *name;
    pfaff__place place;
    pfaff__node value, rate; /* PFAFF__NONE where there is none */
} pfaff__entity;

typedef PFAFF__LIST(pfaff__entity) pfaff__entities;

struct pfaff_constraint {
    const pfaff_system *system;
    const char *name;
    pfaff__place place;
    pfaff_constraint_kind kind;
    size_t first_row, rows;
    bool is_vector;
    size_t index; /* in the order of writing */

    /* How it lets go. A watched constraint never does, and only warns. */
    int side;
    bool has_friction, watched;
    pfaff__node restitution, condition; /* the second is PFAFF__NONE without a `while` */
    pfaff__node coefficient;            /* the mu of a limit mu*N, or PFAFF__NONE */

    bool is_motor;      /* it never holds, and its multipliers are whatever relieves other rows of theirs */
    pfaff__node driven; /* the left side of a `drive`; else zero */

    /* Set only for a constraint from callbacks, which has at least one of the first two. */
    pfaff_values_fn residual, bias;
    pfaff_rows_fn coefficients;
    void *user;
};

static inline bool pfaff__from_callbacks(const pfaff_constraint *c)
{
    return c->residual || c->coefficients;
}

typedef struct {
    const pfaff_constraint *constraint;
    pfaff_constraint_kind kind;
    pfaff__node residual;
    pfaff__node limit, sliding; /* of friction: this row's half-axis of the ellipse */
} pfaff__row;

/* A prescribed row holds with no force of its own, since the motor's row takes that over. */
typedef struct {
    uint32_t prescribed, motor;
} pfaff__servo;

/* Rows that switch together. A clutch is a two-sided constraint with a `while`. */
typedef struct {
    const pfaff_constraint *constraint;
    const char *name;
    enum { LAW_ONE_SIDED, LAW_FRICTION, LAW_CLUTCH } law;
    uint32_t first, rows;
    double side;
    bool has_gap; /* its first row is holonomic */
} pfaff__contact;

/* A function whose sign matters. A warning's is negative where its constraint would let go. */
typedef struct {
    enum { TRIGGER_EVENT, TRIGGER_WARNING, TRIGGER_KINK } kind;
    const char *name;
    pfaff__place place;
    pfaff__node function;
    const pfaff_constraint *constraint; /* of a warning */
    int direction;                      /* 1 for rising only, -1 for falling only */
    bool stops;
    size_t first_reset, resets;
} pfaff__trigger;

typedef struct {
    pfaff__node variable, value;
} pfaff__reset;

typedef struct {
    const char *name;
    pfaff_values_fn value;
    void *user;
} pfaff__signal;

/* A disk, a sphere or a plane, for `contact`. */
typedef struct {
    size_t dimensions;
    bool is_plane;
    pfaff__node at[3], normal[3], radius, spin[3];
} pfaff__outline;

/* Coordinates and two-sided rows (numbered from n) that masses and those rows tie together. */
typedef struct {
    size_t count;
    uint32_t *first, *member; /* island i has the members from first[i] up to first[i + 1] */
    uint32_t *of, *position;  /* by unknown: its island, and its place there */
    size_t *offset;           /* by island: where its square matrix begins */
    size_t widest;            /* the most unknowns that one row of a contact moves */
    size_t large;             /* of a sparse system: the one that stands for all large ones, or SIZE_MAX */
} pfaff__islands;

/* The sparse saddle-point matrix. Its unknowns are the coordinates, the rows, and the start's conditions. */
typedef struct {
    pfaff__plan plan;
    const uint32_t *mass, *jacobian, *conditions; /* for each entry of those patterns, that of the plan */
    PFAFF__LIST(uint32_t) lenders;                /* the rows that add their A^T A to M */
    const uint32_t *loans;                        /* the entries for the lower triangle of each */
} pfaff__saddle;

enum { PFAFF__WIDEST_LENDER = 32 };

typedef struct {
    pfaff_values_fn mass, force, energy;
    void *user;
} pfaff__dynamics;

typedef struct {
    pfaff__place place;
    pfaff__node mass, at[3];
    size_t dimensions;
    pfaff__node inertia[9];          /* only the first in a plane */
    pfaff__node angle;               /* in a plane; else PFAFF__NONE */
    const pfaff__rotation *rotation; /* in space; else NULL */
} pfaff__body;

/* Forces, with the positions or the velocities that they work on. */
typedef struct {
    pfaff__nodes force, on;
    size_t applied; /* once compiled: those after these are the inertia and the weight of bodies */
} pfaff__loads;

typedef struct {
    pfaff__place place;
    pfaff__node left, right;
    bool held;
} pfaff__start;

/* A vector field on the coordinates, for brackets. */
typedef struct {
    const char *name;
    pfaff__place place;
    pfaff__nodes components; /* those past the last are zero */
} pfaff__field;

/* Something that must not be negative at the start. */
typedef struct {
    pfaff__place place;
    pfaff__node margin;
    const char *complaint;
} pfaff__requirement;

typedef struct {
    const char *name, *formula;
    bool used;
} pfaff__override;

/* Row i has the entries from first[i] up to first[i + 1]. */
typedef struct {
    PFAFF__LIST(uint32_t) first, column;
} pfaff__pattern;

/* A held start that is an equation, not the value of one variable. */
typedef struct {
    pfaff__place place;
    bool on_velocities;
} pfaff__condition;

typedef enum {
    PROGRAM_SETTLE,     /* parameters and inputs, from those that are given (the others are NaN) */
    PROGRAM_START,      /* y as written, the end time, the requirements' margins */
    PROGRAM_CONDITIONS, /* their residuals, then their gradients */
    PROGRAM_INERTIA,    /* the lower triangle of M, then F */
    PROGRAM_ROWS,       /* A, then bias, gap and slip of each row: see equations.h */
    PROGRAM_RATES,      /* z' */
    PROGRAM_OUTPUTS,    /* the outputs, then the energy */
    PROGRAM_LIMITS,     /* with friction: limit of each row, sliding force of each row, then their gradients */
    PROGRAM_TRIGGERS,   /* their functions */
    PROGRAM_SWITCHES,   /* whether each contact is enabled, then the restitution of each */
    PROGRAM_RESETS,     /* the values of each `set` */
    PROGRAM_GRIPS,      /* the grips, then the coefficient of each limit */
    PROGRAM_GAPS,       /* those by which contacts are culled */
    PROGRAM_DRAG,       /* G of each coordinate: see drag.h */
    PROGRAM_SKEW,       /* the skew part of the drag, in the pattern of M; or nothing */
    PROGRAMS
} pfaff__program;

typedef struct {
    uint32_t *gap_of; /* by contact: the gap that it waits for, or PFAFF__NONE. NULL if nothing is culled. */
    pfaff__slices
        slices[PROGRAMS]; /* of the rows and the limits: one to each contact, then the two-sided rows */
} pfaff__culling;

/* The last two let kinks follow their functions and not their sides: those that use the solution, and the rest.
 * After them comes a flag for each row, set if the fast path leaves it out as spare. */
enum { CONTROL_DAMPING, CONTROL_STIFFNESS, CONTROL_STEP, CONTROL_FREE_SOLUTION, CONTROL_FREE_STATE, CONTROLS };
enum { PFAFF__QUANTITIES = PFAFF_IMPULSES + 1 };

typedef struct pfaff__drag pfaff__drag;

struct pfaff_system {
    pfaff__host host;
    pfaff__job job;
    pfaff__heap heap;
    pfaff__message message;
    pfaff_status spoiled; /* the first failure of building */
    bool compiled;
    atomic_size_t *owners;
    void *scope;                          /* the names of the model language */
    void (*finish)(pfaff_system *system); /* reads what the language has put off; or NULL */

    /* As written. */
    pfaff__graph graph;
    pfaff__entities coordinates, states, parameters, inputs, outputs;
    pfaff__node lagrangian, dissipation, until, gravity[3];
    size_t gravity_dimensions;
    pfaff__place gravity_place;
    pfaff__loads on_positions, on_velocities;
    PFAFF__LIST(pfaff__body) bodies;
    PFAFF__LIST(pfaff_constraint *) constraints;
    pfaff__names constraint_names;
    PFAFF__LIST(pfaff__row) rows;
    PFAFF__LIST(pfaff__servo) servos;
    PFAFF__LIST(pfaff__dynamics) dynamics;
    PFAFF__LIST(pfaff__start) starts;
    PFAFF__LIST(pfaff__requirement) requirements;
    PFAFF__LIST(pfaff__override) overrides;
    pfaff__names override_names;
    PFAFF__LIST(pfaff__trigger) triggers;
    PFAFF__LIST(pfaff__reset) resets;
    PFAFF__LIST(pfaff__signal) signals;
    PFAFF__LIST(pfaff__field) fields;
    PFAFF__LIST(pfaff__place) kink_places;
    pfaff__map kink_place_of; /* by the kink's function */
    pfaff__partials partials; /* scratch */
    uint64_t fingerprint;     /* of all that decides the motion, for saved states */
    bool has_callbacks, is_vakonomic;
    bool start_yields; /* to a motion that was prescribed afterwards */

    /* As compiled. */
    size_t n, m, ny;
    pfaff__layout layout;
    size_t setting_length;
    pfaff__pattern mass, jacobian, condition_gradient;
    PFAFF__LIST(pfaff__condition) conditions;
    PFAFF__LIST(pfaff__contact) contacts; /* in the order of their names */
    PFAFF__LIST(const pfaff_constraint *) frictions;
    pfaff__pattern limit_gradient; /* its columns are the accelerations, then the multipliers */
    pfaff__islands islands;
    bool is_sparse;
    pfaff__saddle saddle;
    pfaff__saddle bent; /* for assembly, with all rows as lenders; or with no entries */
    pfaff__culling culling;
    size_t kinks;
    size_t room, contact_room; /* the most rows that act at once: in the solver, and in sweeps */
    bool limits_are_curved;    /* some are not affine in the solution */
    bool forces_use_velocities, rows_can_jump;
    bool is_first_order; /* it has drag, and no inertia at all */
    pfaff__drag *drag;   /* NULL unless drag moves coordinates with no mass; then it stands in M for them */
    bool *held;          /* by entry of y */
    bool follows_time, states_follow_coordinates;
    pfaff__node energy, whole_lagrangian; /* the second with all the bodies */
    pfaff__nodes results[PROGRAMS];
    const pfaff__node *unheld[PROGRAMS]; /* the same before their kinks were held, for printing; or NULL */
    pfaff__tape tape[PROGRAMS];

    const char **names[PFAFF__QUANTITIES];
    size_t count[PFAFF__QUANTITIES];
    pfaff__names index;
};

/* The arrays that make up PFAFF_COLUMNS. */
#define PFAFF__COLUMN_ORDER                                                                           \
    {                                                                                                 \
        PFAFF_TIME, PFAFF_POSITIONS, PFAFF_VELOCITIES, PFAFF_MULTIPLIERS, PFAFF_STATES, PFAFF_INPUTS, \
            PFAFF_OUTPUTS, PFAFF_ENERGY, PFAFF_GRIPS                                                  \
    }

/* system.c */
/* Runs a step of building on a system that is open to it. A failure spoils the system. */
pfaff_status pfaff__system_build(pfaff_system *system, void (*work)(void *argument), void *argument);
void pfaff__system_share(const pfaff_system *system);
void pfaff__system_release(const pfaff_system *system);

/* model.c; these throw. Names must live as long as the system. */
pfaff__node pfaff__add_variable(pfaff_system *s, pfaff__kind kind, const char *name, pfaff__place place,
                                pfaff__node value);
/* Leaves the rows to be filled by pfaff__set_row. */
pfaff_constraint *pfaff__add_constraint(pfaff_system *s, const char *name, pfaff__place place, size_t rows);
void pfaff__set_row(pfaff_system *s, pfaff_constraint *constraint, size_t index, pfaff__node residual);
void pfaff__add_force(pfaff_system *s, pfaff__node force, pfaff__node on, bool on_velocity);
void pfaff__require(pfaff_system *s, pfaff__place place, pfaff__node margin, const char *complaint);
/* Leaves the row of A in s->partials. */
void pfaff__row_gradient(pfaff_system *s, const pfaff__row *row);
pfaff__node pfaff__reaction(pfaff_system *s, const pfaff_constraint *constraint, size_t coordinate);

/* body.c */
void pfaff__add_body(pfaff_system *s, const pfaff__body *body);
void pfaff__require_rotation(pfaff_system *s, pfaff__place place, const pfaff__rotation *rotation);
/* Adds each body to s->lagrangian, or else its inertial forces to the loads and its energies to the result. */
pfaff__node pfaff__expand_bodies(pfaff_system *s);

/* outline.c */
typedef struct {
    pfaff__node gap, normal[3];         /* the second points from b to a */
    pfaff__node slip[2], tangent[2][3]; /* one of each in a plane; only if they are asked for */
} pfaff__touching;

/* Only b may be a plane. */
pfaff__touching pfaff__touch(pfaff__graph *g, const pfaff__outline *a, const pfaff__outline *b, bool with_slip);

/* laws.c */
pfaff__node pfaff__grip(pfaff_system *s, const pfaff_constraint *constraint);
/* The norm of a constraint's multipliers, with its ellipse stretched to the circle of the first row's limit. */
pfaff__node pfaff__friction_load(pfaff__graph *g, const pfaff__node *multipliers, const pfaff__node *limits,
                                 size_t rows);

/* kinks.c: remembers where a and b were compared */
void pfaff__note_kink(pfaff_system *s, pfaff__node a, pfaff__node b, pfaff__place place);

/* The stages of compiling, in order. */
void pfaff__add_costates(pfaff_system *s);          /* vakonomic.c */
void pfaff__list_contacts(pfaff_system *s);         /* laws.c */
void pfaff__name_quantities(pfaff_system *s);       /* quantities.c */
void pfaff__derive_motion(pfaff_system *s);         /* lagrange.c */
void pfaff__derive_laws(pfaff_system *s);           /* laws.c */
void pfaff__resolve_rates(pfaff_system *s);         /* resolve.c; also gives the starts their rates */
void pfaff__derive_limit_gradient(pfaff_system *s); /* laws.c */
void pfaff__hold_kinks(pfaff_system *s);            /* kinks.c */
void pfaff__derive_start(pfaff_system *s);          /* start.c */
void pfaff__derive_gaps(pfaff_system *s);           /* culling.c */
void pfaff__slice_programs(pfaff_system *s);        /* culling.c */
void pfaff__plan_saddle(pfaff_system *s);           /* saddle.c */
void pfaff__find_islands(pfaff_system *s);          /* islands.c */

/* True if a row holds whenever its constraint is enabled. */
static inline bool pfaff__is_two_sided(const pfaff_constraint *c)
{
    return c->watched || (!c->side && !c->has_friction);
}

/* A row's g, or zero; and its g', or its residual. */
static inline pfaff__node pfaff__gap_of(const pfaff_system *s, size_t row)
{
    return s->unheld[PROGRAM_ROWS][s->jacobian.column.count + s->m + row];
}

static inline pfaff__node pfaff__slip_of(const pfaff_system *s, size_t row)
{
    return s->unheld[PROGRAM_ROWS][s->jacobian.column.count + 2 * s->m + row];
}

/* quantities.c */
/* ".x" for the first of two or three, "[4]" for the fourth of more. */
const char *pfaff__component_suffix(pfaff__heap *heap, size_t index, size_t count);
const char *pfaff__name_in_y(const pfaff_system *s, size_t index);
/* The coordinate that a result of PROGRAM_INERTIA belongs to, or the row for one of PROGRAM_ROWS. */
size_t pfaff__row_of_result(const pfaff__pattern *pattern, size_t index);

#endif

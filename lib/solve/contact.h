/* Contacts: the forces in given modes, the search for the modes, and what happens at an instant. */
#ifndef PFAFF_SOLVE_CONTACT_H
#define PFAFF_SOLVE_CONTACT_H

#include "solve/solver.h"

/* Each of these measures its file's scratch. */
size_t pfaff__fitting_bytes(const pfaff_system *s);
size_t pfaff__sliding_bytes(const pfaff_system *s);
size_t pfaff__searching_bytes(const pfaff_system *s);
size_t pfaff__striking_bytes(const pfaff_system *s);
size_t pfaff__sweeping_bytes(const pfaff_system *s);

static inline pfaff_mode pfaff__mode_of(const pfaff__solver *solver, const pfaff__contact *c)
{
    return (pfaff_mode)solver->regime.mode[c->first];
}

/* The limit of each row, then its sliding force, as last evaluated. */
static inline const double *pfaff__limits(const pfaff__solver *solver)
{
    return solver->e->results[PROGRAM_LIMITS];
}

/* cone.c */
/* The longest half-axis; a contact with none that is positive is off. */
double pfaff__top_limit(const pfaff__solver *solver, const pfaff__contact *c);
/* What a row's multiplier counts for against the first row's limit. */
double pfaff__stretch(const pfaff__solver *solver, const pfaff__contact *c, size_t i);
/* How far the multipliers of a contact that holds are inside what it can give. */
double pfaff__headroom(const pfaff__solver *solver, const pfaff__contact *c);
/* Adds the least self-stress that brings every contact within its law, or as near as can be. */
pfaff_status pfaff__fit_cones(pfaff__solver *solver, const double *y);

/* servo.c */
size_t pfaff__serving_bytes(const pfaff_system *s);
/* After the factorization and the sharing. Fails if the motors have no hold on what is prescribed. */
pfaff_status pfaff__prepare_servos(pfaff__solver *solver);
/* After that: fails, naming the motor with the weakest hold. */
pfaff_status pfaff__blame_motor(pfaff__solver *solver);
/* Changes the solution in the setting so that the motors take over the load of the prescribed rows. */
void pfaff__serve(pfaff__solver *solver);

/* sliding.c: leaves x and the multipliers in the setting, and the limits evaluated. Each call needs a fresh
 * factorization. */
pfaff_status pfaff__solve_task(pfaff__solver *solver, const pfaff__task *task);

/* How much of the heading is added to the slip, for a direction that goes smoothly through rest. With it a step
 * can leave rest, and find the moment of sticking. */
double pfaff__lead(const pfaff__solver *solver, size_t contact);
double pfaff__vary_lead(const pfaff__solver *solver, size_t contact, const double *dslip);
/* Turns the heading of a contact that starts from rest, so that with what is left of its slip it points as it
 * did. */
void pfaff__allow_for_slip(pfaff__solver *solver, size_t contact);
pfaff_status pfaff__check_solution(const pfaff__equations *e);

/* search.c */
/* With the roles of the other contacts given, puts friction out whose limit has nothing to come from. */
pfaff_status pfaff__rule_out_friction(pfaff__solver *solver, const double *y);
/* From the modes at hand to ones that obey every law. `ambiguous` is set if an unstable solution was passed
 * over. */
pfaff_status pfaff__search(pfaff__solver *solver, const pfaff__task *task, bool *ambiguous);

/* island.c */
typedef struct {
    double *factors, *scale, *local, *masses;
    uint32_t *pivot;
    uint8_t *mode; /* of the rows, for the large island */
} pfaff__island_work;

void pfaff__islands_carve(pfaff__island_work *work, const pfaff_system *s, pfaff__carver *carver);
pfaff_status pfaff__factor_islands(pfaff__solver *solver, const pfaff__island_work *work);
/* In work->local: from an island's forces and negated biases to its accelerations and multipliers. */
void pfaff__solve_island(pfaff__solver *solver, const pfaff__island_work *work, size_t island);

/* sweep.c: projected Gauss-Seidel, on the solution in the setting. The calls come in this order. */
/* Solves with no force in any contact. */
pfaff_status pfaff__begin_sweeps(pfaff__solver *solver, const pfaff__task *task);
/* Takes in the contacts that have a role, with the multipliers in `guess` unless that is NULL. */
pfaff_status pfaff__gather_contacts(pfaff__solver *solver, const pfaff__task *task, const double *guess,
                                    size_t *count);
/* Sets the modes, and tells whether the multipliers settled to the task's precision. */
bool pfaff__sweep(pfaff__solver *solver, const pfaff__task *task, size_t count, size_t most);
/* Adds a force, for more sweeps. */
void pfaff__add_load(pfaff__solver *solver, const double *force);

/* instant.c, impact.c */
/* An impact is solved as forces that last this long. Limits then bound impulses just as they bound forces, and
 * the part of a limit that stays finite counts for nothing. */
#define PFAFF__INSTANT 0x1p-100

/* A task of an impact that has been solved, and not yet carried out. */
typedef struct pfaff__blow {
    const double *y, *bias;
    const bool *rebounds;     /* by contact: its restitution counts */
    const char *irregularity; /* why it is not plain Newton's law, or NULL */
} pfaff__blow;

typedef struct {
    double *y;
    const double *peak; /* of each entry of y */
    double tolerance;
    bool has_jumped;    /* the state or the rows may have changed at a stroke */
    bool is_cornered;   /* no step could be taken in the modes at hand */
    bool may_drift;     /* constraints are not kept to rounding */
    double *impulses;   /* by row; added to */
    uint16_t *happened; /* by row: a bit for each pfaff_event_kind */
    bool struck;        /* result: the velocities jumped */
    void (*witness)(void *user, const pfaff__blow *blow);
    void *user;
} pfaff__encounter;

/* A slip that starts from rest turns ever faster towards its start. Up to this share of the usual speeds, its
 * heading guides it. */
static inline double pfaff__onset_share(double tolerance)
{
    return pow(pfaff__larger(tolerance, 1e-12), 2.0 / 3);
}

/* Carries out the impacts that are due, and finds the modes in which the motion goes on. */
pfaff_status pfaff__resolve(pfaff__solver *solver, pfaff__encounter *encounter);
pfaff_status pfaff__cannot_engage(pfaff__equations *e, size_t row);
pfaff_status pfaff__check_restitution(pfaff__equations *e, const pfaff__contact *c, double restitution);
/* Fails for limits that Coulomb's law cannot be applied to. */
pfaff_status pfaff__check_limits(pfaff__solver *solver, const pfaff__contact *c);

#endif

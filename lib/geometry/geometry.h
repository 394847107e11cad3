/* A system at one configuration, and the work that each call on it does. */
#ifndef PFAFF_GEOMETRY_GEOMETRY_H
#define PFAFF_GEOMETRY_GEOMETRY_H

#include "analysis/matrix.h"
#include "base/number.h"
#include "code/routine.h"
#include "system/system.h"

typedef PFAFF__LIST(const char *) pfaff__words;

/* With no entries, it is not known. */
typedef struct {
    PFAFF__LIST(size_t) dimensions;
    bool is_complete;
} pfaff__growth;

/* What Frobenius' test has found. */
typedef struct {
    bool is_done, has_time;
    bool loses_rank; /* at the start */
    size_t dimension, states;
    pfaff__growth generic, at_start;
    pfaff__message verdict; /* at first, why there is no growth vector */
} pfaff__survey;

struct pfaff_geometry {
    pfaff__host host;
    pfaff__heap heap;
    const pfaff_system *system;
    bool is_native, is_singular;
    double *y, *setting;
    double *unit; /* of each coordinate: about the reciprocal root of its mass */
    uint8_t *mode;
    bool *binds; /* by row: whether gaits and steered paths keep it at zero */
    size_t holding, rank, searches;
    double until, moved[2];

    /* Worked out when they are first needed. */
    pfaff__survey survey;
    pfaff__words names[PFAFF_GEOMETRY_SHAPES + 1];
    pfaff_connection_kind connection;

    pfaff__message message;
};

/* Nodes that are ready to be worked out at the space's y and setting. */
typedef struct {
    pfaff__routine routine;
    double *block, *out;
} pfaff__formula;

enum { PFAFF__FORMULAS = 8 };

/* One call. All its memory goes when the call ends. */
typedef struct {
    pfaff__job job;
    pfaff_geometry *geometry;
    const pfaff_system *s;
    pfaff__heap *heap, passing; /* the second is emptied by whoever has used it */
    pfaff__graph graph, *g;     /* a copy of the system's */
    pfaff__partials partials;
    double *y, *setting; /* at first, those of the start */
    pfaff__formula formulas[PFAFF__FORMULAS];
    size_t formula_count;
    pfaff_path *path; /* a result in the making */
} pfaff__space;

/* space.c */
/* Does the work as a job. `made` receives the space's path, and may be NULL. */
pfaff_status pfaff__explore(pfaff_geometry *geometry, void (*work)(pfaff__space *space, void *argument),
                            void *argument, pfaff_path **made);
/* The copy is only made on demand, since a large model may need none. */
void pfaff__open_graph(pfaff__space *space);
/* Makes room in the setting for so many more multipliers than there are rows. It comes before any formula. */
double *pfaff__weights(pfaff__space *space, size_t count);
pfaff__formula *pfaff__formula_of(pfaff__space *space, const pfaff__node *nodes, size_t count);
/* Sets every variable of the kinds in `uses` to zero. */
void pfaff__set_to_zero(pfaff__space *space, unsigned uses, pfaff__node *nodes, size_t count);
unsigned pfaff__uses_of(const pfaff__space *space, const pfaff__node *nodes, size_t count);
/* The kinds that a row depends on; the states among them only if some state moves. */
unsigned pfaff__row_uses(const pfaff__space *space, size_t row);
/* Fills n entries. */
void pfaff__dense_row(const pfaff__space *space, size_t row, pfaff__node *entries);
/* Why a row has no exact linear form, or NULL. */
const char *pfaff__row_obstacle(const pfaff__row *row);
/* Throws "constraint 'c' ", the fault, and the place. */
noreturn void pfaff__refuse_row(pfaff__space *space, size_t row, const char *fault);

static inline const double *pfaff__work_out(const pfaff__space *space, const pfaff__formula *formula)
{
    pfaff__routine_run(&formula->routine, space->y, formula->out, space->setting, formula->block);
    return formula->out;
}

/* Whether a row counts for the rank and for brackets. */
static inline bool pfaff__row_holds(const pfaff_geometry *geometry, size_t row)
{
    return geometry->mode[row] == PFAFF_MODE_HOLDING;
}

/* growth.c, bracket.c and connection.c: each fills its part of the geometry */
void pfaff__survey_rows(pfaff__space *space, void *unused);
void pfaff__name_fields(pfaff__space *space, void *unused);
void pfaff__name_shapes(pfaff__space *space, void *unused);

/* verdict.c */
void pfaff__give_verdict(pfaff_geometry *geometry);
double pfaff__survey_trait(const pfaff__survey *survey, pfaff_trait trait);

#endif

/* A run as C source: what the files that plan it and write it share. */
#ifndef PFAFF_PRINT_EXPORT_H
#define PFAFF_PRINT_EXPORT_H

#include "code/source.h"
#include "integrate/integrator.h"

typedef enum {
    ROUTINE_SETTLE,     /* the parameters, from those that are given (the others are NaN) */
    ROUTINE_DEMANDS,    /* the margins of the model's requirements */
    ROUTINE_MOTION,     /* the margin, y', the multipliers */
    ROUTINE_CORRECTION, /* the margin, the changes of q and q' */
    ROUTINE_SHARING,    /* the margin, how far spare rows are off in q and in q', the shared multipliers */
    ROUTINE_READINGS,   /* of the guards */
    ROUTINE_OUTPUTS,    /* and the energy */
    ROUTINES
} pfaff__export_routine;

/* A trigger fires when its reading passes zero. A contact's mode lasts while its reading is not negative. */
typedef struct {
    const char *name, *meaning;
    enum { PASSING_TOLD, PASSING_STOPS, PASSING_ENDS, PASSING_OF_MODE } passing;
    int direction, side;
} pfaff__export_guard;

typedef struct {
    const pfaff_integrator *original;
    pfaff_integrator *run; /* a copy */
    const pfaff_system *system;
    const char *prefix, *capitals, *header_name;
    pfaff__job job;
    pfaff__heap heap;

    pfaff__graph graph;
    pfaff__nodes routine[ROUTINES];
    PFAFF__LIST(pfaff__export_guard) guards;
    bool has_spares;
    bool *is_felt;  /* by parameter: whether anything but the start depends on it */
    double size[2]; /* of the positions, and of the velocities */

    pfaff__layout layout;
    pfaff__translation code;
    pfaff__script header, source;
} pfaff__export;

/* export_plan.c; these throw if the run cannot be exported */
void pfaff__refuse_callbacks(pfaff__export *e);
/* Makes the routines and the guards. */
void pfaff__plan_export(pfaff__export *e);

/* export_names.c: any text, made harmless */
const char *pfaff__c_comment(pfaff__heap *heap, const char *text);
const char *pfaff__c_string(pfaff__heap *heap, const char *text);
/* Distinct endings for identifiers. A name that is one already keeps it. */
const char **pfaff__c_endings(pfaff__heap *heap, const char *const *names, size_t count);
/* Adds text in which @ stands for the prefix, and $ for the same in capitals. */
void pfaff__add_prefixed(const pfaff__export *e, pfaff__script *out, const char *text);

void pfaff__write_export_header(pfaff__export *e);  /* export_header.c */
void pfaff__write_export_stepper(pfaff__export *e); /* export_stepper.c */

#endif

/* The state of an energy ledger, which ledger.c and work.c share. */
#ifndef PFAFF_ANALYSIS_LEDGER_H
#define PFAFF_ANALYSIS_LEDGER_H

#include "analysis/powers.h"
#include "analysis/series.h"
#include "integrate/integrator.h"

enum { ACCOUNTS = PFAFF_WORK_EDITS + 1, MOST_PIECES = 64 };
enum { TAPE_POWERS, TAPE_LEVEL, TAPES };

/* A part of the last step over which the powers are smooth. */
typedef struct {
    double from, to;
    double work[ACCOUNTS];                     /* at its beginning */
    double power[ACCOUNTS][PFAFF__MOST_NODES]; /* as series */
} piece;

/* The head of the follower's block. */
typedef struct {
    pfaff__power_tapes sizes;
    pfaff_status status;
    pfaff__message reason;
    double opening, work[ACCOUNTS];
    double t, peak; /* the time that the accounts have reached, and the largest energy or work until then */

    /* The work of an instant counts only once all of that has succeeded. */
    enum { DUE_NOTHING, DUE_IMPULSE, DUE_RESET } due;
    double before_reset, tentative[ACCOUNTS];

    pfaff__grid grid;
    size_t pieces;
    piece piece[MOST_PIECES];
} books;

/* A view of the block. */
typedef struct {
    pfaff_integrator *run;
    books *books;
    pfaff__tape tape[TAPES];
    double *slots[TAPES];
    double *level;                   /* results of TAPE_LEVEL */
    double *kept_level, *y, *inputs; /* where the accounts stand */
    double *rows, *impulses, *speed,
        *wall; /* before a blow: A, the impulses so far, A q', and the walls' part */
    double *scratch;
} ledger;

/* work.c. After a failure, which is left in the books, these do no harm. */
bool pfaff__ledger_holds(const ledger *l, pfaff_status status);
/* The energy. It is left in l->level, with the comparisons in it. */
double pfaff__energy_level(const ledger *l, double t, const double *y);
bool pfaff__has_switched(const ledger *l);
/* The part of a row's A q' that is no slip: the speed of the constraint itself. */
double pfaff__wall_speed(const pfaff__equations *e, size_t row, const double *velocities);
/* Books the last step, which ended at `end` before any event. */
void pfaff__book_step(const ledger *l, const double *end);
void pfaff__add_work(const books *b, const piece *p, double t, double *work);

#endif

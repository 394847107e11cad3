/* What the ledger needs of a system's formulas. It is derived only for a run that asks, on a copy of the graph.
 */
#ifndef PFAFF_ANALYSIS_POWERS_H
#define PFAFF_ANALYSIS_POWERS_H

#include "system/equations.h"

enum { POWER_APPLIED, POWER_DAMPING, POWER_EXPLICIT, POWERS };

typedef struct {
    pfaff__tape powers;
    pfaff__tape level; /* the energy, then each comparison in it */
} pfaff__power_tapes;

/* Throws. The tapes lie in the job's scratch. */
pfaff__power_tapes pfaff__derive_powers(const pfaff_system *s, pfaff__job *job);
/* Adds the share of the dynamics from callbacks, by differences over a time that is short for the motion. It
 * needs the solution in the setting, and scratch for two states. */
pfaff_status pfaff__call_powers(pfaff__equations *e, const double *y, double time, double *scratch,
                                double powers[POWERS]);

#endif

/* A run, in and out of an archive. The names of the fields are part of the format: add, and never change. */
#ifndef PFAFF_INTEGRATE_KEEP_H
#define PFAFF_INTEGRATE_KEEP_H

#include "base/archive.h"
#include "integrate/integrator.h"

/* keep.c. A new run is read by these two, in order. */
/* What it takes to make the same code: the model's identity, the settings, and where the pivots were chosen. */
void pfaff__keep_setup(pfaff__archive *a, pfaff_integrator *run);
/* Reading this again undoes whatever has been evaluated since. */
void pfaff__keep_state(pfaff__archive *a, pfaff_integrator *run);

/* keep_history.c: what past steps and events have taught the run */
void pfaff__keep_history(pfaff__archive *a, pfaff_integrator *run);

/* radau.c */
void pfaff__keep_radau(pfaff__archive *a, pfaff_integrator *run);

/* replay.c */
void pfaff__keep_logs(pfaff__archive *a, pfaff_integrator *run);

#endif

/* The followers, in and out of an archive. Reading attaches them; each is in the file of its name. */
#ifndef PFAFF_ANALYSIS_SAVED_H
#define PFAFF_ANALYSIS_SAVED_H

#include "integrate/keep.h"

void pfaff__keep_ledger(pfaff__archive *a, pfaff_integrator *run);
void pfaff__keep_summary(pfaff__archive *a, pfaff_integrator *run);
void pfaff__keep_sensitivities(pfaff__archive *a, pfaff_integrator *run);

/* saved.c */
/* Whether a follower has failed, and why. */
void pfaff__keep_failure(pfaff__archive *a, pfaff_status *status, pfaff__message *reason);
/* Takes the outcome of a public call on the run, and tells whether the archive is still sound. */
bool pfaff__keeps_on(pfaff__archive *a, const pfaff_integrator *run, pfaff_status status);

#endif

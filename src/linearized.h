/* What `pfaff equilibrium` and `pfaff modes` share. */
#ifndef PFAFF_LINEARIZED_H
#define PFAFF_LINEARIZED_H

#include "accounts.h"

typedef struct {
    const pfaff_system *system;
    pfaff_modes *modes;
    double *arrays[PFAFF_MODAL_OPERATING_POINT + 1];
} linearized;

/* Linearizes the model where a search for `sought` ends, or for PFAFF_MOTION_UNSTEADY at its start, and has it
 * written. */
int report_linearized(const arguments *a, pfaff_steadiness sought, void (*write)(const linearized *l));
/* The motion and the verdict: as lines, or as the first members of an object. */
void write_verdict(const linearized *l);
void open_json_verdict(const linearized *l);

#endif

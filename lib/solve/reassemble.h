/* The derivative of an assembly. */
#ifndef PFAFF_SOLVE_REASSEMBLE_H
#define PFAFF_SOLVE_REASSEMBLE_H

#include "solve/solver.h"
#include "system/variation.h"

size_t pfaff__reassembly_bytes(const pfaff_system *s);
/* The assembly has led from `guess` to the point of v. Turns a change of the guess, with that in v->dsetting,
 * into the change of that point. `fits` is false if what is held leaves no such change. */
pfaff_status pfaff__reassemble(pfaff__solver *solver, pfaff__variation *v, const pfaff__assembly *assembly,
                               const double *guess, char *scratch, double *dy, bool *fits);

#endif

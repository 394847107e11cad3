/* The gradient of one result of a tape, in numbers: the chain rule backwards, over only what it depends on. */
#ifndef PFAFF_SYSTEM_BACKWARD_H
#define PFAFF_SYSTEM_BACKWARD_H

#include "code/slope.h"
#include "system/equations.h"

/* All of it is scratch. */
typedef struct {
    const pfaff__tape *tape;
    uint32_t mark;
    bool has_numbers;
    uint32_t *order; /* the instructions that the last result depends on */
    double *adjoint; /* by instruction */
    pfaff__slope *slopes;
    double *outputs;
    uint32_t *seen, *stack;
} pfaff__backward;

/* For the programs from PROGRAM_INERTIA to PROGRAM_RATES. */
void pfaff__backward_carve(pfaff__backward *b, const pfaff_system *s, pfaff__carver *carver);
/* Takes a program at y; or with no equations, for what depends on what. */
void pfaff__backward_begin(pfaff__backward *b, const pfaff_system *s, pfaff__program program,
                           pfaff__equations *e, const double *y);
/* Leaves in `order` all that a result depends on and that moves, and returns how much that is. */
size_t pfaff__backward_from(pfaff__backward *b, size_t output, double weight);

#endif

/* The equations of motion as things that must be zero, for Taylor series. */
#ifndef PFAFF_SYSTEM_BALANCE_H
#define PFAFF_SYSTEM_BALANCE_H

#include "system/system.h"

/* The forces that are left on each coordinate, and then the negated acceleration of each row that holds in
 * `mode`. `g` is a copy of the system's graph.
 *
 * The lean form differentiates momenta and places by shifting their series, which takes far fewer products than
 * M and F do. It is made from the model as written, and so has no series if that has kinks. */
pfaff__node *pfaff__balance(pfaff__graph *g, const pfaff_system *s, const uint8_t *mode, bool feedback,
                            bool is_lean);

pfaff__node pfaff__balance_of_row(pfaff__graph *g, const pfaff_system *s, size_t row, bool feedback);

/* body.c: adds the weight and the inertia of the bodies that the Lagrangian leaves out, with shifts for rates
 */
void pfaff__add_inertia(pfaff__graph *g, const pfaff_system *s, pfaff__loads *on_positions,
                        pfaff__loads *on_velocities);

static inline void pfaff__push_load(pfaff__graph *g, pfaff__loads *loads, pfaff__node force, pfaff__node on)
{
    PFAFF__PUSH(g->heap, loads->force, force);
    PFAFF__PUSH(g->heap, loads->on, on);
}

#endif

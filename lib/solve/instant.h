/* The work on one instant, which instant.c and impact.c share. */
#ifndef PFAFF_SOLVE_INSTANT_H
#define PFAFF_SOLVE_INSTANT_H

#include "solve/contact.h"

typedef struct {
    pfaff__solver *solver;
    pfaff__equations *e;
    const pfaff_system *s;
    pfaff__encounter *encounter;
    double *size, *force, *bias, *target, *restitution;
    pfaff__regime habit; /* the modes that it came with */
    bool *touches, *engages, *slid, *rebounds;
    double fastest;
    int round, jams;
} instant;

static inline void note(const instant *p, size_t row, pfaff_event_kind kind)
{
    p->encounter->happened[row] |= (uint16_t)(1U << kind);
}

static inline double precision(const instant *p)
{
    return 1e-12 + 0.01 * pfaff__smaller(p->encounter->tolerance, 1e-6);
}

/* Of leaving, or of slipping. */
static inline double speed_of(const instant *p, const pfaff__contact *c)
{
    const double *slip = p->e->slip + c->first;
    return c->law == LAW_ONE_SIDED ? c->side * *slip : pfaff__length(slip, c->rows);
}

pfaff_status pfaff__assign_roles(const instant *p, bool is_impact);
pfaff_status pfaff__strike(const instant *p);
/* It may find none, and that is no failure. */
pfaff_status pfaff__jam(const instant *p);

#endif

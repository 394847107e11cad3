/* The series that an expansion is asked for: the balance, the state, and what must be watched. */
#ifndef PFAFF_SOLVE_WATCHES_H
#define PFAFF_SOLVE_WATCHES_H

#include "expr/recurrence.h"
#include "solve/expansion.h"

typedef struct {
    pfaff__recurrences r;
    pfaff__nodes roots; /* n + m of the balance, ny of the state, and the watches */
    PFAFF__LIST(pfaff__watch) watches;
    bool has_rough_readings;
    bool is_direct; /* the balance of a coordinate is what its acceleration lacks, with no matrix to solve */
    bool *is_dependent; /* by unknown: that holds only once the others are known */
} pfaff__agenda;

/* Returns false if the motion has no series. */
bool pfaff__draw_up_agenda(pfaff__agenda *a, pfaff__graph *g, const pfaff__expansion_task *task);

#endif

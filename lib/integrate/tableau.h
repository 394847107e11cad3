/* The layout of a method's steps; and explicit Runge-Kutta methods, as data. */
#ifndef PFAFF_INTEGRATE_TABLEAU_H
#define PFAFF_INTEGRATE_TABLEAU_H

#include <stddef.h>

enum { PFAFF__MOST_STAGES = 16, PFAFF__MOST_TERMS = 7, PFAFF__MOST_SCREENS = 4 };

/* Stage number `stages` is the rate at the end of the step, so its row of `a` holds the weights. The stages
 * after it only serve the dense output. */
typedef struct {
    enum { FAMILY_EXPLICIT, FAMILY_RADAU, FAMILY_RATTLE, FAMILY_TAYLOR } family;
    size_t stages, all_stages;
    size_t estimates; /* of the error: none for a fixed step, or two */
    size_t terms;     /* of the dense output, of which the first three are Hermite's cubic */
    size_t screens,
        screen[PFAFF__MOST_SCREENS]; /* the stages, in order of time, that are searched for events */
    double c[PFAFF__MOST_STAGES];
    double a[PFAFF__MOST_STAGES][PFAFF__MOST_STAGES];
    double error[2][PFAFF__MOST_STAGES];
    double dense[PFAFF__MOST_TERMS - 3][PFAFF__MOST_STAGES];
} pfaff__tableau;

extern const pfaff__tableau pfaff__rk4, pfaff__rk8, pfaff__radau, pfaff__rattle, pfaff__taylor;

#endif

/* A linearization, as its user holds it. */
#ifndef PFAFF_ANALYSIS_MODES_H
#define PFAFF_ANALYSIS_MODES_H

#include "analysis/point.h"

enum { PFAFF__MODAL_ARRAYS = PFAFF_MODAL_OPERATING_POINT + 1 };

struct pfaff_modes {
    pfaff__host host;
    pfaff__heap heap;
    const pfaff_system *system;
    pfaff_steadiness steadiness;
    pfaff_stability stability;
    size_t size;     /* the variables */
    uint32_t *entry; /* of each in y */
    double *arrays[PFAFF__MODAL_ARRAYS];
    pfaff__message verdict, notes, message;
};

/* results.c: from a point that has its frame. The verdict stays as it is if the motion is not steady. */
void pfaff__fill_modes(pfaff__point *p, pfaff_modes *modes);

#endif

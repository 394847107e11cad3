/* Taylor steps for several members at once, one in each lane of a vector. Each lane has its own time and step.
 * Lanes only do what is plain: at any sign of an event, a doubtful pivot or a series that does not fit, that
 * member is marked, and an integrator of its own begins it again. */
#ifndef PFAFF_ANALYSIS_LANES_H
#define PFAFF_ANALYSIS_LANES_H

#include "integrate/integrator.h"

/* What a lane carries from step to step follows the setting: first these, and then the arrays below. */
enum {
    CARRY_SOUND,  /* 1 until the member is marked, then 0 */
    CARRY_ACTIVE, /* 1 while it is sound and has not arrived */
    CARRY_UNTIL,
    CARRY_LONGEST,
    CARRY_TOLERANCE,
    CARRY_GUESS,      /* of the next step */
    CARRY_LAST,       /* step, or 0 */
    CARRY_REGULARITY, /* its peak */
    CARRY_SCALARS
};

typedef struct {
    size_t width; /* 0 if there are no lanes */
    const pfaff__variant *variant;
    size_t order;
    double first_guess; /* of a step, from the model as it is; or not a finite and positive number */
    bool can_start;     /* it has the next three, for starts that need no assembly */
    pfaff__routine settle, write, admit;
    pfaff__expansion series;
    pfaff__routine advance, report;

    /* Places in a setting. The slopes are those at the end of the last step; the bounds are the readings'. */
    size_t carry, y, peak, slope, low, high, setting_length;
    /* In doubles, within a worker's block. Each step reads one setting, and writes the other. */
    size_t settings[2], given, results, block_length;
} pfaff__lanes;

/* Leaves no lanes if the run is not one for them. It must have started. Throws. */
void pfaff__make_lanes(pfaff__lanes *lanes, pfaff__job *job, pfaff__heap *heap, pfaff_integrator *run,
                       size_t most);
void pfaff__release_lanes(pfaff__lanes *lanes);

#endif

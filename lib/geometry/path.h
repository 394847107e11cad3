/* A path, as its user holds it. */
#ifndef PFAFF_GEOMETRY_PATH_H
#define PFAFF_GEOMETRY_PATH_H

#include "geometry/geometry.h"

struct pfaff_path {
    pfaff__host host;
    pfaff__heap heap;
    pfaff__words names;
    PFAFF__LIST(double) values;
    double miss;
    pfaff__message description, warnings;
};

/* A public call whose work makes a path. */
pfaff_status pfaff__trace(pfaff_path **path, pfaff_geometry *geometry,
                          void (*work)(pfaff__space *space, void *argument), void *argument);
/* These make the space's path, with no rows. The first has the column `t` alone. The second has those of a
 * motion, and returns the formula for its outputs. */
pfaff_path *pfaff__path_begin(pfaff__space *space);
pfaff__formula *pfaff__path_of_motion(pfaff__space *space);
void pfaff__path_add_column(pfaff_path *path, const char *name);
/* Returns the room after its time. */
double *pfaff__path_add_row(pfaff_path *path, double t);
/* A row of a motion, from the space's y. */
void pfaff__path_record(pfaff__space *space, const pfaff__formula *outputs, double t);
/* The time of a row, for rows at even intervals and one at the end. */
double pfaff__row_time(pfaff__space *space, size_t row, double from, double to, double every);

#endif

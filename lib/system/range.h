/* Finds the table behind a value that is not finite. */
#ifndef PFAFF_SYSTEM_RANGE_H
#define PFAFF_SYSTEM_RANGE_H

#include "system/equations.h"

/* If a result of the program is NaN because a table is used outside its range, says so in the message. The
 * program is interpreted at y, or must just have been if y is NULL. PFAFF__NONE stands for any result. */
bool pfaff__blame_table(pfaff__equations *e, pfaff__program program, size_t result, const double *y);

#endif

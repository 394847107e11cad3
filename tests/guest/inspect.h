/* What has been handed to LAPACK and the BLAS. */
#ifndef PFAFF_TESTS_INSPECT_H
#define PFAFF_TESTS_INSPECT_H

/* Counts the calls, and keeps the first complaint since it was last cleared. */
extern struct inspection {
    long calls;
    const char *routine, *complaint;
} inspection;

#endif

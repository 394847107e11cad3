/* What the benchmark programs share. */
#ifndef PFAFF_BENCH_TIMING_H
#define PFAFF_BENCH_TIMING_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline double clock_seconds(clockid_t clock)
{
    struct timespec now;
    (void)clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void require(int failed, const char *what)
{
    if (failed) {
        (void)fprintf(stderr, "bench: %s\n", what);
        exit(1);
    }
}

#endif

/* A tape as machine code. */
#ifndef PFAFF_CODE_NATIVE_H
#define PFAFF_CODE_NATIVE_H

#include "code/tape.h"

/* Does what pfaff__tape_run does, on work that pfaff__tape_prepare has filled. `out` overlaps no input. */
typedef void (*pfaff__native_fn)(const double *y, double *out, const double *setting, double *work);

typedef struct {
    pfaff__native_fn run; /* NULL if there is no code */
    void *pages;
    size_t size;
} pfaff__native;

/* Why this processor cannot run native code, or NULL if it can. */
const char *pfaff__native_obstacle(void);
/* Gives no code if the system refuses executable memory. */
pfaff__native pfaff__native_compile(pfaff__job *job, const pfaff__tape *tape);
void pfaff__native_release(pfaff__native *native);

/* pages.c: copies finished code to pages that are never writable and executable at once. */
pfaff__native pfaff__native_install(const uint8_t *bytes, size_t count, size_t entry);

#endif

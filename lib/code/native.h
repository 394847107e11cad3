/* A tape as machine code. */
#ifndef PFAFF_CODE_NATIVE_H
#define PFAFF_CODE_NATIVE_H

#include "code/tape.h"

/* Does what pfaff__tape_run does, on work that pfaff__tape_prepare has filled. It writes no value that it
 * reads.
 */
typedef void (*pfaff__native_fn)(const double *y, double *out, const double *setting, double *work);

typedef struct {
    pfaff__native_fn run; /* NULL if there is no code */
    void *pages;
    size_t size;
    size_t work, operations; /* the values of work that it uses, and its length */
} pfaff__native;

/* With several lanes, each value in the four arrays becomes that many doubles. Every target rounds alike. */
typedef struct {
    unsigned lanes; /* 1, 4, or with AVX-512 also 8 */
    bool has_avx512;
    bool is_fixed_part; /* the code stands in for pfaff__tape_prepare, as far as native code needs that */
} pfaff__target;

/* Why this processor cannot run native code, or NULL if it can. */
const char *pfaff__native_obstacle(void);
/* The best that this processor has, of at most so many lanes. */
pfaff__target pfaff__native_target(unsigned lanes);
/* Gives no code if the system refuses executable memory. */
pfaff__native pfaff__native_compile(pfaff__job *job, const pfaff__tape *tape, pfaff__target target);
void pfaff__native_release(pfaff__native *native);

/* pages.c: copies finished code to pages that are never writable and executable at once. */
pfaff__native pfaff__native_install(const uint8_t *bytes, size_t count, size_t entry);

#endif

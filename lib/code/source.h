/* Tapes written as C99. All their functions work on one array x, which holds the variables, then the results,
 * then whatever must be kept. */
#ifndef PFAFF_CODE_SOURCE_H
#define PFAFF_CODE_SOURCE_H

#include "code/tape.h"

typedef struct {
    pfaff__heap *heap;
    PFAFF__LIST(char) letters;
} pfaff__script;

void pfaff__script_add(pfaff__script *script, const char *format, ...) PFAFF__PRINTF(2, 3);
/* The entries of an array's initializer, with its braces. */
void pfaff__script_numbers(pfaff__script *script, const double *values, size_t count);

typedef struct {
    const struct pfaff__spline *spline;
    size_t at;
} pfaff__placed_table;

/* Start with the heap of `functions`, and with `results` and `length` set. */
typedef struct {
    pfaff__script functions;
    size_t results;           /* where in x every tape leaves its outputs */
    size_t length;            /* of x so far */
    size_t locals;            /* the most that one function has */
    uint64_t written, listed; /* a bit for each operation that is in code, and in lists of instructions */
    PFAFF__LIST(uint32_t) vacant;
    PFAFF__LIST(double) numbers, pieces;
    PFAFF__LIST(pfaff__placed_table) tables;
} pfaff__translation;

/* Adds `void name(double *x)`, and `name_fixed`, which must have run since the parameters last changed. The
 * tape's layout counts y and the setting alike from the beginning of x. */
void pfaff__translate(pfaff__translation *t, const pfaff__tape *tape, const char *name);
/* All the functions, after the helpers and the constants that they need. */
void pfaff__finish_translation(const pfaff__translation *t, pfaff__script *out);

#endif

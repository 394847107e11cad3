/* A table from names to numbers, and the nearest name to a misspelt one. */
#ifndef PFAFF_BASE_NAMES_H
#define PFAFF_BASE_NAMES_H

#include "base/job.h"
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name; /* not copied; spelled as by pfaff__respell */
    uint32_t value, hash;
} pfaff__named;

typedef struct {
    pfaff__named *slots;
    size_t count, room;
} pfaff__names;

/* In any spelling. */
const pfaff__named *pfaff__names_find(const pfaff__names *names, const char *name, size_t length);
const pfaff__named *pfaff__names_find_spelled(const pfaff__names *names, const char *name, size_t length);
void pfaff__names_reserve(pfaff__heap *heap, pfaff__names *names, size_t count);
/* Returns false, and changes nothing, if the name is there already. */
bool pfaff__names_add(pfaff__heap *heap, pfaff__names *names, const char *name, size_t value);

/* Start with only `wrong` set, then offer candidates. */
typedef struct {
    const char *wrong, *best;
    size_t distance;
} pfaff__suggestion;

void pfaff__suggest(pfaff__suggestion *suggestion, const char *candidate);
void pfaff__suggest_among(pfaff__suggestion *suggestion, const pfaff__names *names);

typedef struct {
    char text[160];
} pfaff__hint;

/* "; did you mean 'x'?", or nothing. */
pfaff__hint pfaff__hint_of(const pfaff__suggestion *suggestion);

#endif

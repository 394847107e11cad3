/* Sets that merge: each member points to a parent, and a root to itself. */
#ifndef PFAFF_BASE_FOREST_H
#define PFAFF_BASE_FOREST_H

#include <stdint.h>

/* Halves the path on the way. */
static inline uint32_t pfaff__root_of(uint32_t *parent, uint32_t i)
{
    while (parent[i] != i)
        i = parent[i] = parent[parent[i]];
    return i;
}

#endif

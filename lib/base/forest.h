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

/* The lower root stays one, so a root comes before all of its set. */
static inline void pfaff__unite(uint32_t *parent, uint32_t i, uint32_t j)
{
    uint32_t a = pfaff__root_of(parent, i), b = pfaff__root_of(parent, j);
    parent[a > b ? a : b] = a > b ? b : a;
}

#endif

/* Cuts one block into arrays. The same cuts are made twice: with no block to measure, then with it. */
#ifndef PFAFF_BASE_CARVE_H
#define PFAFF_BASE_CARVE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *block;
    size_t used;
} pfaff__carver;

static inline void *pfaff__carve(pfaff__carver *carver, size_t count, size_t size)
{
    void *piece = carver->block ? carver->block + carver->used : NULL;
    carver->used += (count * size + 15) / 16 * 16;
    return piece;
}

static inline double *pfaff__carve_doubles(pfaff__carver *carver, size_t count)
{
    return pfaff__carve(carver, count, sizeof(double));
}

/* The first line of the cache that begins in the memory, which must have eight doubles to spare. */
static inline double *pfaff__first_line(char *memory)
{
    return (double *)(memory + -(uintptr_t)memory % 64);
}

#endif

#ifndef PFAFF_BASE_SORT_H
#define PFAFF_BASE_SORT_H

#include "base/job.h"

/* As qsort, but equal items keep their order, and the memory that it needs is borrowed from the heap. */
void pfaff__sort(pfaff__heap *heap, void *items, size_t count, size_t size,
                 int (*order)(const void *a, const void *b));

#endif

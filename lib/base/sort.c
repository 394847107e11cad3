/* A merge sort. The C library's qsort may call malloc, and orders equal items differently from one to the next.
 */
#include "base/sort.h"
#include <string.h>

typedef struct {
    size_t size;
    int (*order)(const void *a, const void *b);
} sorting;

static void merge(sorting s, const char *left, const char *middle, const char *end, char *to)
{
    for (const char *right = middle; left < middle || right < end; to += s.size) {
        const char **next = right == end || (left < middle && s.order(left, right) <= 0) ? &left : &right;
        memcpy(to, *next, s.size);
        *next += s.size;
    }
}

void pfaff__sort(pfaff__heap *heap, void *items, size_t count, size_t size,
                 int (*order)(const void *a, const void *b))
{
    if (count < 2)
        return;
    _Alignas(max_align_t) char few[1024];
    size_t bytes = count * size;
    char *spare = bytes <= sizeof few ? few : pfaff__take_raw(heap, count, size), *from = items, *to = spare;
    for (size_t run = size; run < bytes; run *= 2) {
        for (size_t at = 0; at < bytes; at += 2 * run) {
            size_t middle = at + run < bytes ? at + run : bytes,
                   end = middle + run < bytes ? middle + run : bytes;
            merge((sorting){size, order}, from + at, from + middle, from + end, to + at);
        }
        char *merged = to;
        to = from;
        from = merged;
    }
    if (from != items)
        memcpy(items, from, bytes);
    if (spare != few)
        pfaff__give_back(heap, spare);
}

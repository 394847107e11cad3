#include "base/job.h"
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct pfaff__block {
    alignas(max_align_t) struct pfaff__block *next;
    struct pfaff__block *previous;
    size_t bytes;
} block;

enum { SMALL = 1024, SHARED_BLOCK = 16 * 1024 };

void *pfaff__take_raw(pfaff__heap *heap, size_t count, size_t size)
{
    const pfaff__host *host = heap->job->host;
    size_t limit = host->limit[PFAFF_LIMIT_MEMORY];
    limit = limit < SIZE_MAX / 2 ? limit : SIZE_MAX / 2;
    if (size && count > (limit - heap->bytes) / size)
        pfaff__throw(heap->job, PFAFF_E_LIMIT, "the model is past the 'memory' limit of %zu bytes", limit);
    block *made = host->allocate(host->allocator_user, sizeof *made + count * size);
    if (!made)
        pfaff__throw(heap->job, PFAFF_E_MEMORY, "out of memory, asking for %zu bytes", count * size);
    *made = (block){.next = heap->blocks, .bytes = count * size};
    if (made->next)
        made->next->previous = made;
    heap->blocks = made;
    heap->bytes += made->bytes;
    return made + 1;
}

void pfaff__give_back(pfaff__heap *heap, void *raw)
{
    if (!raw)
        return;
    block *old = (block *)raw - 1;
    if (old->next)
        old->next->previous = old->previous;
    *(old->previous ? &old->previous->next : &heap->blocks) = old->next;
    heap->bytes -= old->bytes;
    heap->job->host->release(heap->job->host->allocator_user, old);
}

void *pfaff__take(pfaff__heap *heap, size_t count, size_t size)
{
    if (count > SMALL || count * size > SMALL)
        return memset(pfaff__take_raw(heap, count, size), 0, count * size);
    size_t unit = alignof(max_align_t), bytes = (count * size + unit - 1) / unit * unit;
    if (!heap->spare || bytes > heap->spare_bytes) {
        heap->spare = pfaff__take_raw(heap, SHARED_BLOCK, 1);
        heap->spare_bytes = SHARED_BLOCK;
    }
    char *piece = heap->spare;
    heap->spare += bytes;
    heap->spare_bytes -= bytes;
    return memset(piece, 0, bytes);
}

void *pfaff__reserve(pfaff__heap *heap, void *items, size_t *room, size_t needed, size_t size)
{
    if (items && needed <= *room)
        return items;
    size_t grown = *room ? 2 * *room : 8;
    grown = grown > needed ? grown : needed;
    void *moved = pfaff__take_raw(heap, grown, size);
    if (items)
        memcpy(moved, items, *room * size);
    pfaff__give_back(heap, items);
    *room = grown;
    return moved;
}

/* Most texts are names that are put together, for which vsnprintf is slow. Returns the length, or -1 if the
 * format has more than %s in it, or the room is too little. */
static int join(char *text, size_t room, const char *format, va_list arguments)
{
    size_t length = 0;
    for (const char *c = format; *c; c++) {
        if (*c == '%' && c[1] != 's')
            return -1;
        const char *piece = *c == '%' ? va_arg(arguments, const char *) : c;
        size_t size = *c == '%' ? strlen(piece) : 1;
        if (length + size >= room)
            return -1;
        memcpy(text + length, piece, size);
        length += size;
        c += *c == '%';
    }
    text[length] = 0;
    return (int)length;
}

char *pfaff__print(pfaff__heap *heap, const char *format, ...)
{
    char brief[128];
    va_list arguments;
    va_start(arguments, format);
    int length = join(brief, sizeof brief, format, arguments);
    va_end(arguments);
    if (length < 0) {
        va_start(arguments, format);
        length = vsnprintf(brief, sizeof brief, format, arguments);
        va_end(arguments);
    }
    if (length < 0)
        pfaff__throw(heap->job, PFAFF_E_LIMIT, "a text is past the limit of 2 GiB");
    char *text = pfaff__take(heap, (size_t)length + 1, 1);
    if ((size_t)length < sizeof brief)
        return memcpy(text, brief, (size_t)length);
    va_start(arguments, format);
    (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void pfaff__heap_release(pfaff__heap *heap, const pfaff__host *host)
{
    for (block *old = heap->blocks, *next; old; old = next) {
        next = old->next;
        host->release(host->allocator_user, old);
    }
    *heap = (pfaff__heap){.job = heap->job};
}

/* Building work: reading, deriving, generating code.
 *
 * A failure there jumps straight back to pfaff__protect. Nothing leaks, since every block belongs to a heap
 * that is released whole, and no jump crosses a frame of the host's. Stepping uses none of this. */
#ifndef PFAFF_BASE_JOB_H
#define PFAFF_BASE_JOB_H

#include "base/context.h"
#include <setjmp.h>
#include <stdnoreturn.h>

typedef struct pfaff__job pfaff__job;

typedef struct {
    pfaff__job *job; /* takes the failures; only needs to be alive while the heap grows */
    struct pfaff__block *blocks;
    size_t bytes;
    char *spare; /* what is left of the block that small things are cut from */
    size_t spare_bytes;
} pfaff__heap;

struct pfaff__job {
    const pfaff__host *host;
    pfaff__message *message;
    pfaff__heap scratch; /* released when pfaff__protect returns */
    pfaff_status status;
    jmp_buf jump;
};

pfaff_status pfaff__protect(pfaff__job *job, void (*work)(void *argument), void *argument);
/* The same for a job whose memory all comes from one block, so that it can be done while stepping. The work
 * gets a heap. Nothing is reused, and nothing need be released. Returns the bytes that it took, or 0 if they
 * were too few. */
size_t pfaff__work_within(char *block, size_t bytes, void (*work)(pfaff__heap *heap, void *argument),
                          void *argument);
noreturn void pfaff__throw(pfaff__job *job, pfaff_status status, const char *format, ...) PFAFF__PRINTF(3, 4);
/* Throws with file, line, column, and the line with a caret. */
noreturn void pfaff__throw_at(pfaff__job *job, pfaff_status status, pfaff__place place, const char *format, ...)
    PFAFF__PRINTF(4, 5);
/* Lets the host cancel. */
void pfaff__poll(pfaff__job *job);

/* Zeroed memory that stays until the heap is released. */
void *pfaff__take(pfaff__heap *heap, size_t count, size_t size);
/* Memory that is not touched, and can be given back early. */
void *pfaff__take_raw(pfaff__heap *heap, size_t count, size_t size);
void pfaff__give_back(pfaff__heap *heap, void *raw);
/* Makes room for `needed` items in a raw block; new room is not zeroed. */
void *pfaff__reserve(pfaff__heap *heap, void *items, size_t *room, size_t needed, size_t size);
char *pfaff__print(pfaff__heap *heap, const char *format, ...) PFAFF__PRINTF(2, 3);
void pfaff__heap_release(pfaff__heap *heap, const pfaff__host *host);

#define PFAFF__NEW(heap, type, count) ((type *)pfaff__take(heap, count, sizeof(type)))
#define PFAFF__LIST(type)   \
    struct {                \
        type *at;           \
        size_t count, room; \
    }
#define PFAFF__RESERVE(heap, list, needed) \
    ((list).at = pfaff__reserve(heap, (list).at, &(list).room, needed, sizeof(__typeof__(*(list).at))))
/* The item must not be computed from calls that grow the same list. */
#define PFAFF__PUSH(heap, list, ...)                      \
    do {                                                  \
        if (!(list).at || (list).count == (list).room)    \
            PFAFF__RESERVE(heap, list, (list).count + 1); \
        (list).at[(list).count] = (__VA_ARGS__);          \
        (list).count++;                                   \
    } while (0)

#endif

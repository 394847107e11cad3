#include "base/job.h"
#include "base/carve.h"
#include <math.h>

pfaff_status pfaff__protect(pfaff__job *job, void (*work)(void *argument), void *argument)
{
    job->status = PFAFF_OK;
    job->scratch = (pfaff__heap){.job = job};
    if (!setjmp(job->jump))
        work(argument);
    pfaff__heap_release(&job->scratch, job->host);
    return job->status;
}

void pfaff__throw(pfaff__job *job, pfaff_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    job->message->text[0] = 0;
    pfaff__append_list(job->message, format, arguments);
    va_end(arguments);
    job->status = status;
    longjmp(job->jump, 1);
}

void pfaff__throw_at(pfaff__job *job, pfaff_status status, pfaff__place place, const char *format, ...)
{
    job->message->text[0] = 0;
    if (place.source) {
        pfaff__append_place(job->message, place);
        pfaff__append(job->message, ": ");
    }
    va_list arguments;
    va_start(arguments, format);
    pfaff__append_list(job->message, format, arguments);
    va_end(arguments);
    if (place.source)
        pfaff__append_excerpt(job->message, place);
    job->status = status;
    longjmp(job->jump, 1);
}

void pfaff__poll(pfaff__job *job)
{
    if (job->host->monitor && job->host->monitor(job->host->monitor_user, NAN) != PFAFF_OK)
        pfaff__throw(job, PFAFF_E_CANCELLED, "cancelled while building");
}

typedef struct {
    pfaff__carver carver;
    size_t bytes;
    pfaff__heap heap;
    void (*work)(pfaff__heap *heap, void *argument);
    void *argument;
} confined;

static void *cut(void *user, size_t size)
{
    confined *c = user;
    return c->carver.used + size + 16 <= c->bytes ? pfaff__carve(&c->carver, size, 1) : NULL;
}

static void keep(void *user, void *block)
{
    (void)user;
    (void)block;
}

static void work_confined(void *argument)
{
    confined *c = argument;
    c->work(&c->heap, c->argument);
}

size_t pfaff__work_within(char *block, size_t bytes, void (*work)(pfaff__heap *heap, void *argument),
                          void *argument)
{
    confined c = {.carver = {block, 0}, .bytes = bytes, .work = work, .argument = argument};
    pfaff__host host = {
        .allocate = cut, .release = keep, .allocator_user = &c, .limit[PFAFF_LIMIT_MEMORY] = bytes};
    pfaff__message message;
    pfaff__job job = {.host = &host, .message = &message};
    c.heap.job = &job;
    return pfaff__protect(&job, work_confined, &c) == PFAFF_OK ? c.carver.used + 16 : 0;
}

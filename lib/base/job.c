#include "base/job.h"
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

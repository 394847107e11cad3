#include "integrate/integrator.h"
#include <string.h>

typedef struct {
    pfaff__heap *heap;
    char **block;
    size_t bytes;
} renewal;

static void renew(void *argument)
{
    renewal *r = argument;
    char *block = r->bytes ? pfaff__take_raw(r->heap, r->bytes, 1) : NULL;
    pfaff__give_back(r->heap, *r->block);
    *r->block = block;
}

pfaff_status pfaff__renew_block(pfaff_integrator *run, char **block, size_t bytes)
{
    pfaff__job job = {.host = &run->host, .message = &run->trouble};
    run->heap.job = &job;
    pfaff_status status = pfaff__protect(&job, renew, &(renewal){&run->heap, block, bytes});
    run->heap.job = NULL;
    return status;
}

pfaff_status pfaff__attach(pfaff_integrator *run, size_t slot,
                           void (*follow)(pfaff_integrator *run, const pfaff__moment *moment), size_t bytes)
{
    pfaff__follower *f = &run->followers[slot];
    pfaff_status status = pfaff__renew_block(run, &f->block, follow ? bytes : 0);
    if (status != PFAFF_OK)
        return status;
    f->follow = follow;
    f->bytes = bytes;
    if (f->block)
        memset(f->block, 0, bytes);
    run->is_followed = false;
    for (size_t i = 0; i < FOLLOWERS; i++)
        run->is_followed |= run->followers[i].follow != NULL;
    return PFAFF_OK;
}

/* The run asks between steps, where nothing is lost by a yes. So only a follower that takes long asks too. */
pfaff_status pfaff__heed_monitor(pfaff_integrator *run, size_t attempt, double t, const char *what)
{
    if (attempt < 255 || !run->host.monitor || run->host.monitor(run->host.monitor_user, t) == PFAFF_OK)
        return PFAFF_OK;
    run->was_cancelled = true;
    return pfaff__fail(&run->trouble, PFAFF_E_CANCELLED, "%s cancelled at t = %s", what, pfaff__show(t).text);
}

void pfaff__tell(pfaff_integrator *run, pfaff__moment moment)
{
    if (!run->is_followed)
        return;
    double t = run->equations.setting[0];
    for (size_t i = 0; i < FOLLOWERS; i++) {
        run->view = NULL;
        if (run->followers[i].follow)
            run->followers[i].follow(run, &moment);
    }
    run->view = NULL;
    run->equations.setting[0] = t;
}

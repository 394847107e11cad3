/* A monitor that calls another one now and then. */
#include "base/context.h"
#include <math.h>
#include <stdatomic.h>
#include <time.h>

/* The clock is read at every step, and the coarse one costs least. */
#ifndef CLOCK_MONOTONIC_COARSE
#define CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC
#endif

struct pfaff_throttle {
    pfaff__host host;
    double seconds;
    _Atomic double due;
};

static double seconds_now(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

pfaff_status pfaff_throttle_create(pfaff_throttle **throttle, double seconds, pfaff_monitor_fn monitor,
                                   void *user, pfaff_context *context)
{
    if (throttle)
        *throttle = NULL;
    if (!throttle || !monitor || !(seconds >= 0 && isfinite(seconds)))
        return pfaff__context_report(context, PFAFF_E_ARGUMENT,
                                     "a throttle needs a monitor, and a time that is not negative");
    pfaff__host host = pfaff__host_of(context);
    pfaff_throttle *made = host.allocate(host.allocator_user, sizeof *made);
    if (!made)
        return pfaff__context_report(context, PFAFF_E_MEMORY, "out of memory");
    made->host = host;
    made->host.monitor = monitor;
    made->host.monitor_user = user;
    made->seconds = seconds;
    atomic_init(&made->due, seconds_now() + seconds);
    *throttle = made;
    return pfaff__context_report(context, PFAFF_OK, "");
}

void pfaff_throttle_free(pfaff_throttle *throttle)
{
    if (throttle)
        throttle->host.release(throttle->host.allocator_user, throttle);
}

pfaff_status pfaff_throttle_monitor(void *throttle, double t)
{
    pfaff_throttle *it = throttle;
    if (!it)
        return PFAFF_E_ARGUMENT;
    double now = seconds_now();
    if (now < atomic_load_explicit(&it->due, memory_order_relaxed))
        return PFAFF_OK;
    atomic_store_explicit(&it->due, now + it->seconds, memory_order_relaxed);
    return it->host.monitor(it->host.monitor_user, t);
}

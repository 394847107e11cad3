/* The progress bar. */
#include "command.h"
#include <math.h>
#include <time.h>

double seconds_now(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

progress begin_progress(double until, bool enabled)
{
    double now = seconds_now();
    return (progress){.enabled = enabled, .until = until, .began = now, .due = now + 0.2};
}

pfaff_status show_progress(void *bar, double t)
{
    enum { WIDTH = 30 };
    progress *p = bar;
    double share = p->members ? (double)p->members_done / (double)p->members : t / p->until;
    if (p->enabled && (p->calls++ % 8 == 0 || isnan(t)) && share > 0 && seconds_now() >= p->due) {
        double now = seconds_now();
        int filled = (int)(share * WIDTH);
        (void)fprintf(stderr, "\r[%.*s%*s] %3.0f %%  ", filled, "##############################",
                      WIDTH - filled, "", 100 * share);
        if (p->members)
            (void)fprintf(stderr, "%zu of %zu  ", p->members_done, p->members);
        else
            (void)fprintf(stderr, "t = %-10.4g ", t);
        (void)fprintf(stderr, "%.0f s left\033[K", (now - p->began) * (1 - share) / share);
        p->drawn = true;
        p->due = now + 0.1;
    }
    return heed_signals(NULL, t);
}

void end_progress(progress *bar)
{
    if (bar->drawn)
        (void)fputs("\r\033[K", stderr);
}

void write_times(double began, const progress *bar)
{
    (void)fprintf(stderr, "set-up time     %.3f ms\nrun time        %.3f ms, with the writing of rows\n",
                  1e3 * (bar->began - began), 1e3 * (seconds_now() - bar->began));
}

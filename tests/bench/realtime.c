/* What a host in real time pays: for a tick, and for contacts. doc/benchmarks.md gives the method. */
#include "model.h"
#include <math.h>

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

enum { TICKS = 20000 };

/* A tick reads the state, sets two torques, advances a millisecond and reads the forces. */
static void drive_robot(pfaff_integrator *run, double *ticks)
{
    double v[8], forces[8];
    require(pfaff_integrator_start(run), pfaff_integrator_message(run));
    for (int k = 0; k < TICKS; k++) {
        double began = clock_seconds(CLOCK_MONOTONIC), t = 1e-3 * (k + 1);
        require(pfaff_integrator_get_all(run, PFAFF_VELOCITIES, v, 8), pfaff_integrator_message(run));
        double torques[2] = {0.5 * (10 - 3 * sin(t) - v[3]), 0.5 * (10 + 3 * sin(t) - v[4])};
        require(pfaff_integrator_set_all(run, PFAFF_INPUTS, torques, 2) || pfaff_integrator_advance(run, t) ||
                    pfaff_integrator_get_all(run, PFAFF_MULTIPLIERS, forces, 8),
                pfaff_integrator_message(run));
        ticks[k] = clock_seconds(CLOCK_MONOTONIC) - began;
    }
}

/* The drive repeats exactly, so each tick's best time leaves out the operating system's interruptions. */
static void time_robot(void)
{
    static double first[TICKS], again[TICKS], best[TICKS];
    pfaff_integrator *run = start(pfaff_system_load, "doc/examples/robot.pfaff");
    drive_robot(run, first);
    for (int repeat = 0; repeat < 4; repeat++) {
        drive_robot(run, again);
        for (int k = 0; k < TICKS; k++)
            best[k] = fmin(repeat ? best[k] : first[k], again[k]);
    }
    qsort(first, TICKS, sizeof *first, by_size);
    qsort(best, TICKS, sizeof *best, by_size);
    printf("\n| robot, %d ticks | median, us | worst, us |\n|---|---|---|\n", TICKS);
    printf("| one drive | %.1f | %.0f |\n", 1e6 * first[TICKS / 2], 1e6 * first[TICKS - 1]);
    printf("| each tick's best of five | %.1f | %.0f |\n", 1e6 * best[TICKS / 2], 1e6 * best[TICKS - 1]);
    pfaff_integrator_free(run);
}

static double time_run(pfaff_integrator *run, double until)
{
    double began = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    require(pfaff_integrator_start(run) || pfaff_integrator_advance(run, until), pfaff_integrator_message(run));
    return clock_seconds(CLOCK_THREAD_CPUTIME_ID) - began;
}

/* Each model has a gap, where the two forms differ. */
static void time_idle_constraints(void)
{
    static const struct {
        const char *name, *before, *forms[2], *after;
        double until;
    } pairs[] = {
        {"a pendulum on a string",
         "coord x, y\nstart x = 1.2*sin(60 deg), y = -0.6\nlagrangian (x'^2 + y'^2)/2 - 9.81*y\nconstraint "
         "rod: x^2 + y^2",
         {" = ", " <= "},
         "1.44",
         100},
        {"a skate with a limit",
         "coord x, y, a\nstart x' = 2, a' = 0.5\nlagrangian (x'^2 + y'^2 + a'^2)/2 - 0.1*y\nconstraint blade: "
         "y'*cos(a) = x'*sin(a)",
         {"", ", limit 3"},
         "",
         400},
        {"a disk on a floor, with friction",
         "coord x, y, a\nstart x = 0.5, y = 1, a = -0.5\nlagrangian (x'^2 + y'^2 + a'^2/2)/2 - 9.81*(y - "
         "0.3*cos(a))\nconstraint floor: y",
         {" = 1\nconstraint rolling: x' = -a'", " >= 1\nconstraint rolling: x' = -a', limit 0.8*lambda(floor)"},
         "",
         200},
    };
    printf("\n| never switching | plain, ms | steps | able to switch, ms | steps | ratio "
           "|\n|---|---|---|---|---|---|\n");
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        pfaff_integrator *runs[2];
        double best[2] = {INFINITY, INFINITY};
        for (int k = 0; k < 2; k++) {
            char model[512];
            (void)snprintf(model, sizeof model, "%s%s%s", pairs[i].before, pairs[i].forms[k], pairs[i].after);
            runs[k] = start(pfaff_system_parse, model);
            pfaff_integrator_set_tolerance(runs[k], 1e-10);
        }
        for (int round = 0; round < 600; round++)
            best[round % 2] = fmin(best[round % 2], time_run(runs[round % 2], pairs[i].until));
        require(pfaff_integrator_statistic(runs[1], PFAFF_STAT_EVENTS) != 0, "a constraint has switched");
        printf("| %s | %.3g | %.0f | %.3g | %.0f | %.2f |\n", pairs[i].name, 1e3 * best[0],
               pfaff_integrator_statistic(runs[0], PFAFF_STAT_STEPS), 1e3 * best[1],
               pfaff_integrator_statistic(runs[1], PFAFF_STAT_STEPS), best[1] / best[0]);
        pfaff_integrator_free(runs[0]);
        pfaff_integrator_free(runs[1]);
    }
}

static void *counted(void *count, size_t size)
{
    ++*(size_t *)count;
    return malloc(size);
}

static void release(void *count, void *block)
{
    (void)count;
    free(block);
}

/* Deriving allocates, so a run that allocates nothing has derived nothing. A step of 0 goes from event to
 * event. */
static void time_contacts(const char *name, double step, int rounds)
{
    char path[64];
    size_t allocations = 0;
    pfaff_context *context = NULL;
    pfaff_system *system = NULL;
    pfaff_integrator *run = NULL;
    (void)snprintf(path, sizeof path, "doc/examples/%s.pfaff", name);
    double began = clock_seconds(CLOCK_THREAD_CPUTIME_ID), best = INFINITY;
    require(pfaff_context_create_with_allocator(&context, counted, release, &allocations) ||
                pfaff_system_load(&system, path, context) || pfaff_integrator_create(&run, system, context) ||
                pfaff_integrator_set_step(run, step) ||
                pfaff_integrator_set_method(run, step > 0 ? PFAFF_METHOD_MOREAU : PFAFF_METHOD_AUTO) ||
                pfaff_integrator_start(run),
            path);
    double setup = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - began, until = pfaff_integrator_end_time(run);
    allocations = 0;
    for (int round = 0; round < rounds; round++)
        best = fmin(best, time_run(run, until));
    printf("| %s | %s | %.3g | %.0f | %zu | %.3g | %.3g |\n", name, step > 0 ? "moreau" : "auto", 1e3 * setup,
           pfaff_integrator_statistic(run, PFAFF_STAT_EVENTS), allocations, 1e3 * best, until / best);
    pfaff_integrator_free(run);
    pfaff_system_free(system);
    pfaff_context_free(context);
}

int main(void)
{
    time_robot();
    time_idle_constraints();
    printf("\n| model | method | set-up, ms | events | allocations | run, ms | times real time "
           "|\n|---|---|---|---|---|---|---|\n");
    time_contacts("bouncing_ball", 0, 20);
    time_contacts("woodpecker", 0, 20);
    time_contacts("woodpecker", 1e-4, 20);
    time_contacts("pile", 1e-3, 3);
    return 0;
}

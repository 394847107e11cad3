/* Times pfaff beside two baselines at equal measured error. doc/benchmarks.md gives the method. */
#include "../pendulum.h"
#include "timing.h"
#include "workload.h"

#define TARGET 1e-8

/* From Taylor's method in long double, with heyoka. */
#define DISK_X (-12.019784320991642)
#define DISK_Y (-9.845639594698041)
#define TIP_Y (-7.102186305557757)

static const char ten_links[] = "const N = 10\n"
                                "coord a[1..N]\n"
                                "let p[0] = [0, 0]\n"
                                "gravity [0, -9.81]\n"
                                "for i in 1..N\n"
                                "  start a[i] = 0.3 + 0.1*(i - 1)\n"
                                "  let p[i] = p[i-1] + [sin(a[i]), -cos(a[i])]\n"
                                "  body bob[i]: mass 1, at p[i]\n"
                                "end\n"
                                "constraint guide: p[N].x = sum(i in 1..N, sin(0.3 + 0.1*(i - 1)))\n"
                                "output tip = p[N].y\n";

static pfaff_stabilization stabilization;

/* The restart, with its assembly, is timed too. */
static void simulate(pfaff_integrator *run, double until, double tolerance, double end[2])
{
    require(pfaff_integrator_set_stabilization(run, stabilization) ||
                pfaff_integrator_set_tolerance(run, tolerance) || pfaff_integrator_start(run) ||
                pfaff_integrator_advance(run, until) || pfaff_integrator_get(run, "x", &end[0]) ||
                pfaff_integrator_get(run, "y", &end[1]),
            pfaff_integrator_message(run));
}

static pfaff_integrator *pendulum_run, *disk_run;

static void pfaff_pendulum(double tolerance, double end[2])
{
    simulate(pendulum_run, PEND_END, tolerance, end);
}

static void pfaff_disk(double tolerance, double end[2])
{
    simulate(disk_run, DISK_END, tolerance, end);
}

static void first_answer(double tolerance, double end[2])
{
    pfaff_integrator *run = start(pfaff_system_parse, ten_links);
    require(pfaff_integrator_set_tolerance(run, tolerance) || pfaff_integrator_advance(run, 1) ||
                pfaff_integrator_get(run, "tip", &end[1]),
            pfaff_integrator_message(run));
    pfaff_integrator_free(run);
}

static double pendulum_error(const double end[2])
{
    double angle = pendulum_angle(PEND_ANGLE, sqrt(GRAV / PEND_L) * PEND_END);
    return hypot(end[0] - PEND_L * sin(angle), end[1] + PEND_L * cos(angle));
}

static double disk_error(const double end[2])
{
    return hypot(end[0] - DISK_X, end[1] - DISK_Y);
}

static double tip_error(const double end[2])
{
    return fabs(end[1] - TIP_Y);
}

typedef struct {
    const char *work, *name;
    contestant run;
    double (*error_of)(const double end[2]);
    pfaff_stabilization stabilization;
    double tolerance, error, seconds;
} entry;

/* Four tolerances to a decade, until two in a row reach the target: one alone may be luck. */
static void calibrate(entry *e)
{
    stabilization = e->stabilization;
    for (int k = 16; k <= 60; k++) {
        double tolerance = pow(10, -k / 4.0), end[2];
        e->run(tolerance, end);
        double error = e->error_of(end);
        if (error <= TARGET && e->tolerance > 0)
            return;
        e->tolerance = error <= TARGET ? tolerance : 0;
        e->error = error;
    }
    require(1, "a contestant never reaches the target");
}

static double time_batch(const entry *e)
{
    double end[2];
    stabilization = e->stabilization;
    e->run(e->tolerance, end);
    double began = clock_seconds(CLOCK_THREAD_CPUTIME_ID), spent = 0;
    int repeats = 0;
    while (spent < 5e-3) {
        e->run(e->tolerance, end);
        repeats++;
        spent = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - began;
    }
    return spent / repeats;
}

static double time_fresh_process(const char *program, double tolerance)
{
    char command[1024], answer[64] = "";
    (void)snprintf(command, sizeof command, "'%s' %a", program, tolerance);
    FILE *child = popen(command, "r"); /* NOLINT(cert-env33-c): it runs this very program */
    require(!child || !fgets(answer, sizeof answer, child) || pclose(child), "the first answer failed");
    return strtod(answer, NULL);
}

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
    printf("| %s | %s | %.3g | %.0f | %zu | %.3g | %.3g |\n", name, step > 0 ? "moreau" : "rk8", 1e3 * setup,
           pfaff_integrator_statistic(run, PFAFF_STAT_EVENTS), allocations, 1e3 * best, until / best);
    pfaff_integrator_free(run);
    pfaff_system_free(system);
    pfaff_context_free(context);
}

int main(int argc, char **argv)
{
    if (argc == 2) {
        double began = clock_seconds(CLOCK_MONOTONIC), end[2];
        first_answer(strtod(argv[1], NULL), end);
        return printf("%a\n", clock_seconds(CLOCK_MONOTONIC) - began) < 0;
    }
    pendulum_run = start(pfaff_system_load, "doc/examples/pendulum.pfaff");
    disk_run = start(pfaff_system_load, "doc/examples/rolling_disk.pfaff");
    entry entries[] = {
        {"pendulum", "tuned C", tuned_pendulum, pendulum_error},
        {"pendulum", "pfaff", pfaff_pendulum, pendulum_error},
        {"pendulum", "pfaff, both", pfaff_pendulum, pendulum_error, PFAFF_STABILIZE_BOTH},
        {"pendulum", "pfaff, baumgarte", pfaff_pendulum, pendulum_error, PFAFF_STABILIZE_BAUMGARTE},
        {"pendulum", "textbook C", textbook_pendulum, pendulum_error},
        {"rolling disk", "tuned C", tuned_disk, disk_error},
        {"rolling disk", "pfaff", pfaff_disk, disk_error},
        {"rolling disk", "pfaff, both", pfaff_disk, disk_error, PFAFF_STABILIZE_BOTH},
        {"rolling disk", "pfaff, baumgarte", pfaff_disk, disk_error, PFAFF_STABILIZE_BAUMGARTE},
        {"rolling disk", "textbook C", textbook_disk, disk_error},
        {"first answer", "pfaff", first_answer, tip_error},
    };
    enum { ENTRIES = sizeof entries / sizeof *entries, FIRST_ANSWER = ENTRIES - 1 };
    for (int i = 0; i < ENTRIES; i++) {
        calibrate(&entries[i]);
        entries[i].seconds = INFINITY;
    }
    for (int round = 0; round < 30; round++) { /* in turns, so that a slow spell hits all alike */
        for (int i = 0; i < ENTRIES; i++) {
            entry *e = &entries[i];
            e->seconds =
                fmin(e->seconds, i == FIRST_ANSWER ? time_fresh_process(argv[0], e->tolerance) : time_batch(e));
        }
    }
    printf("| work | by | tolerance | error, m | time, ms | times tuned C |\n|---|---|---|---|---|---|\n");
    for (int i = 0; i < ENTRIES; i++) {
        const entry *e = &entries[i], *tuned = &entries[i == FIRST_ANSWER ? 0 : i - i % 5];
        printf("| %s | %s | %.1e | %.1e | %.3g | %.2f%s |\n", e->work, e->name, e->tolerance, e->error,
               1e3 * e->seconds, e->seconds / tuned->seconds, i == FIRST_ANSWER ? " (its pendulum)" : "");
    }
    time_robot();
    time_idle_constraints();
    printf("\n| model | method | set-up, ms | events | allocations | run, ms | times real time "
           "|\n|---|---|---|---|---|---|---|\n");
    time_contacts("bouncing_ball", 0, 20);
    time_contacts("woodpecker", 0, 20);
    time_contacts("woodpecker", 1e-4, 20);
    time_contacts("pile", 1e-3, 3);
    pfaff_integrator_free(pendulum_run);
    pfaff_integrator_free(disk_run);
    return 0;
}

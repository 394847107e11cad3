/* Times and judges one contestant, as race.py asks.
 *
 * The arguments are WORK SIZE ROUTE MODEL UNTIL. A request is a line of SETTING THREADS SECONDS, the last being
 * the least length of a batch. Answers begin with "=", since some peers print warnings: an empty one at the
 * start; then, for each request, the wall time of preparing, and next a run's wall time, processor time and
 * outcome. */
#include "../pendulum.h"
#include "workload.h"
#include <pthread.h>

/* From Taylor's method in long double: peers/peer_heyoka.py prints them. */
#define DISK_X (-12.019784320991642)
#define DISK_Y (-9.845639594698041)
#define TIP_Y (-7.102186305557757)

static workload work_named(const char *name)
{
    static const char *const names[WORKLOADS] = {"pendulum", "disk", "ensemble", "chain",
                                                 "first",    "step", "model"};
    workload work = PENDULUM;
    while (work < WORKLOADS && strcmp(names[work], name) != 0)
        work++;
    require(work == WORKLOADS, "there is no such work");
    return work;
}

static double worst_swing(const task *t, const double *out)
{
    double worst = 0;
    for (size_t i = 0; i < t->size; i++) {
        double angle = pendulum_angle(release_of(t, i), sqrt(GRAV / PEND_L) * end_of(t));
        double error = hypot(out[2 * i] - PEND_L * sin(angle), out[2 * i + 1] + PEND_L * cos(angle));
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    return worst;
}

double outcome_of(const char *work, size_t size, const double *out)
{
    const task t = {.work = work_named(work), .size = size};
    if (t.work == PENDULUM || t.work == ENSEMBLE)
        return worst_swing(&t, out);
    if (t.work == DISK)
        return hypot(out[0] - DISK_X, out[1] - DISK_Y);
    return t.work == FIRST_ANSWER ? fabs(out[1] - TIP_Y) : out[0];
}

void chain_state(size_t links, double *positions, double *velocities)
{
    double x = 0, y = 0, vx = 0, vy = 0;
    for (size_t i = 0; i < links; i++) {
        double angle = chain_angle((double)i), rate = chain_rate((double)i);
        double across = sin(angle) / (double)links, down = cos(angle) / (double)links;
        positions[2 * i] = x += across, positions[2 * i + 1] = y -= down;
        velocities[2 * i] = vx += down * rate, velocities[2 * i + 1] = vy += across * rate;
    }
}

typedef struct {
    const task *task;
    void (*swing)(const task *t, size_t first);
    size_t first, stride;
} share;

static void *swing_share(void *argument)
{
    const share *s = argument;
    for (size_t i = s->first; i < s->task->size; i += s->stride)
        s->swing(s->task, i);
    return NULL;
}

void share_members(const task *t, size_t block, void (*swing)(const task *t, size_t first))
{
    share mine = {t, swing, 0, t->threads * block}, theirs = {t, swing, block, t->threads * block};
    pthread_t other;
    bool is_shared = t->threads == 2;
    require(is_shared && pthread_create(&other, NULL, swing_share, &theirs), "a thread would not start");
    swing_share(&mine);
    if (is_shared)
        pthread_join(other, NULL);
}

/* Adds to the wall time and the processor time. */
static void time_runs(stage run, const task *t, long repeats, double spent[2])
{
    double wall = clock_seconds(CLOCK_MONOTONIC), processor = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    for (long k = 0; k < repeats; k++)
        run(t);
    spent[1] += clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - processor;
    spent[0] += clock_seconds(CLOCK_MONOTONIC) - wall;
}

/* The batch doubles until it is long enough; the shorter ones warm the caches. */
static void time_batch(stage run, const task *t, double seconds)
{
    for (long repeats = 1;; repeats *= 2) {
        double spent[2] = {0, 0};
        for (long k = 0; t->rewind && k < repeats; k++) {
            t->rewind();
            time_runs(run, t, 1, spent);
        }
        if (!t->rewind)
            time_runs(run, t, repeats, spent);
        if (spent[1] >= seconds) {
            printf("= %g %g", spent[0] / (double)repeats, spent[1] / (double)repeats);
            return;
        }
    }
}

int serve(int argc, char **argv, stage (*prepare)(task *t))
{
    require(argc != 6 || setvbuf(stdout, NULL, _IOLBF, 0), "this program is for tests/bench/race.py to run");
    task t = {work_named(argv[1]), strtoul(argv[2], NULL, 10), argv[3], argv[4], strtod(argv[5], NULL)};
    t.out = zeros(t.work == ENSEMBLE ? 2 * t.size : 2);
    stage run = NULL;
    char line[128], *rest = NULL;
    puts("=");
    while (fgets(line, sizeof line, stdin)) {
        double setting = strtod(line, &rest), began = clock_seconds(CLOCK_MONOTONIC);
        size_t threads = strtoul(rest, &rest, 10);
        if (!run || setting != t.setting || threads != t.threads) {
            t.setting = setting, t.threads = threads;
            run = prepare(&t);
        }
        printf("= %g\n", clock_seconds(CLOCK_MONOTONIC) - began);
        if (t.work == ENSEMBLE) /* a member that is left out must not pass on its last result */
            memset(t.out, 0, 2 * t.size * sizeof *t.out);
        time_batch(run, &t, strtod(rest, NULL));
        printf(" %.17g", outcome_of(argv[1], t.size, t.out));
        for (size_t i = 1; i < t.results; i++)
            printf(" %.17g", t.out[i]);
        puts("");
    }
    free(t.out);
    return 0;
}

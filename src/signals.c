/* Ctrl-C and its like. They only ask the work to stop, so that the outputs can be ended well. */
#include "command.h"
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <unistd.h>

enum { TICKS_TO_A_SECOND = 4, TICKS_OF_GRACE = 3 * TICKS_TO_A_SECOND };

/* A handler may run on any thread. */
static atomic_bool is_interrupted, is_due, is_held;
static atomic_int ticks_waited;
static bool is_concluding;

static void note_interrupt(int number)
{
    (void)number;
    is_interrupted = true;
}

/* What does not stop when it is asked, such as a write to a reader that has stalled, is not waited for long. */
static void tick(int number)
{
    static const char message[] = "pfaff: interrupted, and ended by force\n";
    (void)number;
    is_due = true;
    int waited = is_interrupted && !is_held ? ++ticks_waited : 0;
    if (waited > TICKS_OF_GRACE) /* standard error has stalled too */
        _exit(EXIT_RUN_FAILED);
    if (waited == TICKS_OF_GRACE) {
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
        _exit(EXIT_RUN_FAILED);
    }
}

void let_writes_fail(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

/* With no SA_RESTART, an interrupt also ends the wait for a model on standard input. */
void catch_signals(void)
{
    struct sigaction stop = {.sa_handler = note_interrupt}, hangup;
    struct sigaction count = {.sa_handler = tick, .sa_flags = SA_RESTART | SA_NODEFER};
    (void)sigaction(SIGINT, &stop, NULL);
    (void)sigaction(SIGTERM, &stop, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as nohup leaves it */
        (void)sigaction(SIGHUP, &stop, NULL);
    (void)sigaction(SIGALRM, &count, NULL);
    struct timeval period = {.tv_usec = 1000000 / TICKS_TO_A_SECOND};
    (void)setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

bool interrupted(void)
{
    return is_interrupted;
}

void hold_the_end(bool holds)
{
    is_held = holds;
    ticks_waited = 0;
}

void begin_conclusion(void)
{
    is_concluding = true;
}

pfaff_status heed_signals(void *user, double t)
{
    (void)user, (void)t;
    if (is_concluding) {
        ticks_waited = 0;
        return PFAFF_OK;
    }
    if (is_due) {
        if (!tend_outputs())
            return PFAFF_E_CANCELLED;
        is_due = false;
    }
    return is_interrupted ? PFAFF_E_CANCELLED : PFAFF_OK;
}

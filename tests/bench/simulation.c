/* pfaff's single runs. They keep to the public interface, so that an older library can be timed too. */
#include "model.h"

static pfaff_integrator *run;

static void finish(const task *t)
{
    check(run, pfaff_integrator_advance(run, end_of(t)) || pfaff_integrator_get(run, "x", &t->out[0]) ||
                   pfaff_integrator_get(run, "y", &t->out[1]));
}

/* The restart, with its assembly, is timed too. */
static void simulate(const task *t)
{
    check(run, pfaff_integrator_start(run));
    finish(t);
}

/* A large model's assembly would hide its steps, and is part of its set-up already. */
static void restart(void)
{
    check(run, pfaff_integrator_time(run) > 0 && pfaff_integrator_start(run));
}

/* Gives the steps, those of them by Taylor series, and the positions. */
static void simulate_model(const task *t)
{
    check(run, pfaff_integrator_advance(run, end_of(t)) ||
                   pfaff_integrator_get_all(run, PFAFF_POSITIONS, t->out + 2, t->results - 2));
    t->out[0] = pfaff_integrator_statistic(run, PFAFF_STAT_STEPS);
    t->out[1] = pfaff_integrator_statistic(run, PFAFF_STAT_TAYLOR_STEPS);
}

static void step(const task *t)
{
    double before = pfaff_integrator_time(run);
    check(run, pfaff_integrator_step(run, t->until));
    require(pfaff_integrator_time(run) <= before, "a step has no length");
}

static stage prepare(task *t)
{
    pfaff_integrator_free(run);
    pfaff_system *system = compile_model(t, t->size > 1 ? t->size : 0);
    run = create_run(t, system);
    check(run, pfaff_integrator_start(run));
    if (t->work == MODEL) {
        free(t->out);
        t->rewind = restart;
        t->results = 2 + pfaff_system_count(system, PFAFF_POSITIONS);
        t->out = zeros(t->results);
    }
    pfaff_system_free(system);
    return t->work == MODEL          ? simulate_model
           : t->work == STEP         ? step
           : t->work == FIRST_ANSWER ? finish
                                     : simulate;
}

int main(int argc, char **argv)
{
    return serve(argc, argv, prepare);
}

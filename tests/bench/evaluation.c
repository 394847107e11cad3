/* pfaff's chain: one evaluation of accelerations and multipliers, by the call that the stepper makes. */
#include "integrate/integrator.h"
#include "model.h"

static pfaff_integrator *run;
static double *state, *rate;

static void evaluate(const task *t)
{
    (void)t;
    require(pfaff__rate_at(run, 0, state, rate), "the chain has no accelerations");
}

/* The model lists every x, and then every y. */
static void place_beads(size_t n)
{
    state = zeros(4 * n), rate = zeros(4 * n);
    chain_state(n, rate, rate + 2 * n);
    for (size_t half = 0; half < 4 * n; half += 2 * n)
        for (size_t k = 0; k < 2 * n; k++)
            state[half + k % 2 * n + k / 2] = rate[half + k];
    check(run, pfaff_integrator_set_all(run, PFAFF_POSITIONS, state, 2 * n) ||
                   pfaff_integrator_set_all(run, PFAFF_VELOCITIES, state + 2 * n, 2 * n) ||
                   pfaff_integrator_start(run));
}

/* Only the first link and gravity act on the chain as a whole, so the timed call's accelerations tell the
 * tension too. */
static double first_tension(size_t n)
{
    double multiplier = NAN, across = 0, up = 0;
    for (size_t i = 0; i < n; i++)
        across += rate[2 * n + i], up += rate[3 * n + i] + GRAV;
    check(run, pfaff_integrator_get_at(run, PFAFF_MULTIPLIERS, 0, &multiplier));
    double tension = -2 * multiplier / (double)n;
    require(!(fabs(hypot(across, up) - tension) <= 1e-8 * tension),
            "the accelerations and the tension disagree");
    return tension;
}

static stage prepare(task *t)
{
    pfaff_system *system = compile_model(t, t->size);
    run = create_run(t, system);
    pfaff_system_free(system);
    place_beads(t->size);
    evaluate(t);
    t->out[0] = first_tension(t->size);
    return evaluate;
}

int main(int argc, char **argv)
{
    return serve(argc, argv, prepare);
}

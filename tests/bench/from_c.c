/* The work that from_python.py times, done from C. It loads this as a library, so that the two take turns in
 * one process. doc/benchmarks.md gives the method. */
#include "timing.h"
#include <pfaff.h>

pfaff_integrator *open_model(const char *path);
void repeat_runs(const pfaff_integrator *started, double until, double every, double l, int count);
void repeat_steps(pfaff_integrator *run, int count);
void repeat_ticks(pfaff_integrator *run, int count, size_t input, size_t velocity);
void sweep_releases(const pfaff_integrator *started, double until, size_t members, size_t threads);

pfaff_integrator *open_model(const char *path)
{
    pfaff_system *system = NULL;
    pfaff_integrator *run = NULL;
    require(pfaff_system_load(&system, path, NULL) || pfaff_integrator_create(&run, system, NULL) ||
                pfaff_integrator_start(run),
            path);
    pfaff_system_free(system);
    return run;
}

/* Copying a started run is the cheapest way to begin anew. A positive l is set first. */
void repeat_runs(const pfaff_integrator *started, double until, double every, double l, int count)
{
    for (int k = 0; k < count; k++) {
        pfaff_integrator *run = NULL;
        pfaff_record *record = NULL;
        require(pfaff_integrator_copy(&run, started) ||
                    (l > 0 && (pfaff_integrator_set(run, "l", l) || pfaff_integrator_start(run))) ||
                    pfaff_record_run(&record, run, until, every),
                "a run");
        pfaff_record_free(record);
        pfaff_integrator_free(run);
    }
}

void repeat_steps(pfaff_integrator *run, int count)
{
    require(pfaff_integrator_start(run), "the start");
    for (int k = 1; k <= count; k++)
        require(pfaff_integrator_advance(run, 1e-3 * k), "a step");
}

void repeat_ticks(pfaff_integrator *run, int count, size_t input, size_t velocity)
{
    require(pfaff_integrator_start(run), "the start");
    for (int k = 1; k <= count; k++) {
        double speed = 0;
        require(pfaff_integrator_get_at(run, PFAFF_VELOCITIES, velocity, &speed) ||
                    pfaff_integrator_set_at(run, PFAFF_INPUTS, input, 0.5 * (10 - speed)) ||
                    pfaff_integrator_advance(run, 1e-3 * k),
                "a tick");
    }
}

static pfaff_status drop(void *user, size_t member, const double *row, size_t count, pfaff_status status,
                         const char *message)
{
    (void)user, (void)member, (void)row, (void)count, (void)message;
    return status;
}

void sweep_releases(const pfaff_integrator *started, double until, size_t members, size_t threads)
{
    pfaff_ensemble *ensemble = NULL;
    require(pfaff_ensemble_create(&ensemble, started) ||
                pfaff_ensemble_vary(ensemble, "release", 0.2, 1.4, members) ||
                pfaff_ensemble_set_threads(ensemble, threads) ||
                pfaff_ensemble_run(ensemble, until, 0, members, drop, NULL),
            "a sweep");
    pfaff_ensemble_free(ensemble);
}

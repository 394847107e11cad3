/* From a model to a run, by the public interface alone. */
#ifndef PFAFF_BENCH_MODEL_H
#define PFAFF_BENCH_MODEL_H

#include "workload.h"
#include <pfaff.h>

static inline pfaff_integrator *start(pfaff_status (*construct)(pfaff_system **, const char *, pfaff_context *),
                                      const char *model)
{
    pfaff_system *system = NULL;
    pfaff_integrator *run = NULL;
    require(construct(&system, model, NULL) || pfaff_integrator_create(&run, system, NULL), model);
    pfaff_system_free(system);
    require(pfaff_integrator_start(run), pfaff_integrator_message(run));
    return run;
}

/* The task's model, with N = `count` unless that is 0. */
static inline pfaff_system *compile_model(const task *t, size_t count)
{
    char text[32];
    pfaff_system *system = NULL;
    (void)snprintf(text, sizeof text, "%zu", count);
    require(pfaff_system_create(&system, NULL), "out of memory");
    pfaff_status status = count ? pfaff_system_override(system, "N", text) : PFAFF_OK;
    bool failed = status || pfaff_system_add_file(system, t->model) || pfaff_system_compile(system);
    require(failed, pfaff_system_message(system));
    return system;
}

static inline void check(const pfaff_integrator *run, bool failed)
{
    if (failed)
        require(1, pfaff_integrator_message(run));
}

/* By the task's method and tolerance; not started yet. */
static inline pfaff_integrator *create_run(const task *t, const pfaff_system *system)
{
    pfaff_integrator *run = NULL;
    pfaff_method method = takes(t, "taylor") ? PFAFF_METHOD_TAYLOR
                          : takes(t, "rk8")  ? PFAFF_METHOD_RK8
                                             : PFAFF_METHOD_AUTO;
    require(pfaff_integrator_create(&run, system, NULL), "there is not enough memory for the run");
    check(run, pfaff_integrator_set_method(run, method) || pfaff_integrator_set_tolerance(run, t->setting));
    return run;
}

#endif

/* The handles that the functions of the header are tried on. */
#include "guest/calls.h"

static const char ball[] = "param g = 10, mu = 0.5\ninput u = 0\ncoord x, y\nstart y = 0.05\n"
                           "lagrangian (x'^2 + y'^2)/2 - g*y\nforce u on x\n"
                           "constraint floor: y >= 0, restitution 0.9\n"
                           "constraint c: x' = 0, limit mu*g, watch\nuntil 0.15";

static const char roller[] = "coord x, y, z\nkinetic (x'^2 + y'^2)/2\nconstraint c: z' = x*y' - y*x'\n"
                             "drive x = sin(t), y = 1 - cos(t)\nuntil 0.1";

static const char unfinished[] = "param g = 10\ncoord x, y, z\nkinetic x'^2 + y'^2 + z'^2\n"
                                 "constraint floor: y = 0\nconstraint c: z' = 0\nconstraint wall: x >= -1";

/* It ends what a huge argument has made endless. */
static pfaff_status poll(void *user, double t)
{
    scene *s = user;
    if (s->on_poll)
        s->on_poll(s->user);
    return ++s->polls > 3000 ? PFAFF_E_CANCELLED : PFAFF_OK;
}

scene *new_scene(bool is_fresh)
{
    scene *s = calloc(1, sizeof *s);
    assert_non_null(s);
    s->is_fresh = is_fresh;
    assert_ok(pfaff_context_create(&s->context));
    assert_ok(pfaff_context_set_monitor(s->context, poll, s));
    assert_ok(pfaff_context_set_limit(s->context, PFAFF_LIMIT_MEMORY, 64 << 20));
    return s;
}

void free_scene(scene *s)
{
    pfaff_context_free(s->context);
    pfaff_system_free(s->system);
    pfaff_system_free(s->unfinished);
    pfaff_integrator_free(s->run);
    pfaff_throttle_free(s->throttle);
    pfaff_data_free(s->data);
    pfaff_record_free(s->record);
    pfaff_modes_free(s->modes);
    pfaff_ensemble_free(s->ensemble);
    pfaff_study_free(s->study);
    pfaff_geometry_free(s->geometry);
    pfaff_path_free(s->path);
    pfaff_picture_free(s->picture);
    free(s->state.bytes);
    free(s);
}

static pfaff_system *system_of(scene *s)
{
    if (!s->system)
        assert_ok(pfaff_system_parse(&s->system, ball, s->context));
    return s->system;
}

static pfaff_system *unfinished_of(scene *s)
{
    if (!s->unfinished) {
        assert_ok(pfaff_system_create(&s->unfinished, s->context));
        assert_ok(pfaff_system_add_text(s->unfinished, unfinished));
    }
    return s->unfinished;
}

/* A ready one has every follower, and an event at hand. */
static pfaff_integrator *integrator_of(scene *s)
{
    if (s->run)
        return s->run;
    assert_ok(pfaff_integrator_create(&s->run, system_of(s), NULL));
    if (!s->is_fresh) {
        assert_ok(pfaff_integrator_set_sensitivities(s->run, &(const char *){"g"}, 1));
        assert_ok(pfaff_integrator_set_ledger(s->run, 1));
        assert_ok(pfaff_integrator_set_summary(s->run, 1));
        next_event(s->run, 0.15, PFAFF_EVENT_IMPACT, "floor");
    }
    return s->run;
}

static pfaff_integrator *plain_run(scene *s, const char *text)
{
    pfaff_integrator *run = run_of(text);
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-6));
    assert_ok(pfaff_integrator_set_monitor(run, poll, s));
    return run;
}

static pfaff_study *study_of(scene *s, const function *f)
{
    if (s->study)
        return s->study;
    pfaff_integrator *run = plain_run(s, "param g = 10, mu = 1\ncoord x\nlagrangian x'^2/2 - g*mu*x");
    assert_ok(pfaff_study_create(&s->study, run));
    pfaff_integrator_free(run);
    if (s->is_fresh || strstr(f->name, "_add_") || strstr(f->name, "_vary"))
        return s->study;
    assert_ok(pfaff_study_vary(s->study, "mu", 0, 5));
    if (strstr(f->name, "_solve")) {
        assert_ok(pfaff_study_add_goal(s->study, "x", 0, -0.1));
    } else {
        assert_ok(pfaff_study_add_data(s->study, "x", (double[]){1, 2}, (double[]){-5, -20.1}, 2));
        assert_ok(pfaff_study_fit(s->study));
    }
    return s->study;
}

static pfaff_geometry *geometry_of(scene *s)
{
    if (!s->geometry) {
        pfaff_integrator *run = plain_run(s, roller);
        assert_ok(pfaff_geometry_create(&s->geometry, run));
        assert_ok(pfaff_geometry_set_searches(s->geometry, 1));
        pfaff_integrator_free(run);
    }
    return s->geometry;
}

static pfaff_picture *picture_of(scene *s)
{
    if (!s->picture) {
        assert_ok(pfaff_picture_create_car(&s->picture, 1, s->context));
        if (!s->is_fresh)
            assert_ok(pfaff_picture_add_rows(s->picture, (double[6]){0}, 6));
    }
    return s->picture;
}

#define IS(name) (strcmp(type, "pfaff_" name " *") == 0)
#define MADE(handle, call) ((handle) || (call) == PFAFF_OK ? (void *)(handle) : NULL)

/* A system that is to be changed is unfinished, and one that is to be read is compiled; unless it is fresh. */
void *handle_of(scene *s, const function *f, const char *type)
{
    bool is_const = strncmp(type, "const ", 6) == 0;
    type += is_const ? 6 : 0;
    if (IS("system"))
        return is_const != s->is_fresh ? system_of(s) : unfinished_of(s);
    if (IS("constraint"))
        return (void *)pfaff_system_find_constraint(system_of(s), "c");
    return IS("context")      ? (void *)s->context
           : IS("integrator") ? (void *)integrator_of(s)
           : IS("study")      ? (void *)study_of(s, f)
           : IS("geometry")   ? (void *)geometry_of(s)
           : IS("picture")    ? (void *)picture_of(s)
           : IS("throttle")   ? MADE(s->throttle, pfaff_throttle_create(&s->throttle, 0, poll, s, NULL))
           : IS("data")       ? MADE(s->data, pfaff_data_load(&s->data, "doc/examples/swings.csv", NULL))
           : IS("record")     ? MADE(s->record, pfaff_record_run(&s->record, integrator_of(s), 0.3, 0.1))
           : IS("modes")      ? MADE(s->modes, pfaff_modes_create(&s->modes, integrator_of(s)))
           : IS("ensemble")   ? MADE(s->ensemble, pfaff_ensemble_create(&s->ensemble, integrator_of(s)))
           : IS("path")       ? MADE(s->path, pfaff_geometry_gait(&s->path, geometry_of(s), 0.1, 0.05))
                              : NULL;
}

/* Every function that takes a handle is called from that handle's own callbacks. Either it only reads, or it is
 * refused, and so the work comes out as it would have. */
#include "guest/calls.h"

typedef enum { ROW, HANDLER, MONITOR } moment;

typedef struct {
    scene *scene;
    const function *f; /* or NULL */
    value arguments[MOST_PARAMETERS];
    moment when;
    bool is_inside;
    int calls, refusals;
    double results[64];
    size_t count;
} intruder;

static void intrude(intruder *in, moment now)
{
    if (!in->f || now != in->when || in->is_inside || in->calls == 3)
        return;
    in->is_inside = true;
    in->calls++;
    value result = make_call(in->scene, in->f, in->arguments);
    in->refusals += strcmp(in->f->result, "pfaff_status") == 0 && result.whole == PFAFF_E_ORDER;
    in->is_inside = false;
}

static void at_poll(void *in)
{
    intrude(in, MONITOR);
}

static pfaff_status at_row(void *user, const double *row, size_t count)
{
    intruder *in = user;
    in->results[in->count++ % COUNT(in->results)] = row[2];
    intrude(in, ROW);
    return PFAFF_OK;
}

static pfaff_status at_event(void *in, pfaff_integrator *run)
{
    intrude(in, HANDLER);
    return PFAFF_OK;
}

static pfaff_status at_member(void *in, size_t member, const double *row, size_t count, pfaff_status status,
                              const char *message)
{
    return status == PFAFF_OK ? at_row(in, row + 1, count - 1) : status;
}

static void move_run(intruder *in, void *run)
{
    assert_ok(pfaff_integrator_set_event_handler(run, at_event, in));
    assert_ok(pfaff_integrator_run(run, 0.35, 0.05, at_row, in));
    assert_ok(pfaff_integrator_get_sensitivity(run, "y", 0, &in->results[60]));
    assert_ok(pfaff_integrator_get_extreme(run, 2, 1, &in->results[61], NULL));
}

static void run_ensemble(intruder *in, void *ensemble)
{
    assert_ok(pfaff_ensemble_vary(ensemble, "mu", 0.5, 1, 3));
    assert_ok(pfaff_ensemble_run(ensemble, 0.05, 0, 3, at_member, in));
    in->results[60] = (double)pfaff_ensemble_count(ensemble, PFAFF_TALLY_MEMBERS);
}

static void fit_study(intruder *in, void *study)
{
    assert_ok(pfaff_study_fit(study));
    assert_ok(pfaff_study_get(study, PFAFF_FOUND_RESULTS, in->results, COUNT(in->results)));
}

static void walk_gait(intruder *in, void *geometry)
{
    pfaff_path *path;
    assert_ok(pfaff_geometry_gait(&path, geometry, 1, 0.01));
    assert_ok(pfaff_path_get(path, 100, 1, in->results, COUNT(in->results)));
    pfaff_path_free(path);
}

static intruder disturb(const char *type, void (*work)(intruder *in, void *handle), const function *f,
                        moment when)
{
    intruder in = {new_scene(false), f, .when = when};
    void *handle = handle_of(in.scene, function_named("pfaff_study_fit"), type);
    if (f)
        good_arguments(in.scene, f, in.arguments);
    in.scene->on_poll = at_poll;
    in.scene->user = &in;
    work(&in, handle);
    free_scene(in.scene);
    return in;
}

/* Settings of the steps are the host's to change at any time, and a handle cannot outlive being freed. */
static bool is_tried(const function *f, const char *type)
{
    bool takes_it = false;
    for (size_t k = 0; k < f->count; k++)
        takes_it |= strstr(f->parameters[k].type, type) && !strstr(f->parameters[k].type, "**");
    return takes_it && !strstr(f->name, "_free") &&
           !is_among(f->name, "pfaff_integrator_set_tolerance pfaff_integrator_set_step");
}

static void assert_unmoved(const char *type, void (*work)(intruder *in, void *handle), moment when, int refused)
{
    intruder alone = disturb(type, work, NULL, when);
    for (const function *f = functions; f < functions + function_count; f++) {
        if (!is_tried(f, type))
            continue;
        intruder in = disturb(type, work, f, when);
        assert_true(in.calls > 0);
        refused -= in.refusals == in.calls;
        for (size_t i = 0; i < COUNT(in.results); i++) {
            if (in.results[i] != alone.results[i])
                fail_msg("%s changed %.17g to %.17g", f->name, alone.results[i], in.results[i]);
        }
    }
    assert_true(refused <= 0);
}

static void a_moving_run_can_only_be_read(void **state)
{
    for (moment when = ROW; when <= MONITOR; when++)
        assert_unmoved("pfaff_integrator *", move_run, when, 16);
}

static void so_can_an_ensemble(void **state)
{
    assert_unmoved("pfaff_ensemble *", run_ensemble, ROW, 5);
    assert_unmoved("pfaff_ensemble *", run_ensemble, MONITOR, 5);
}

static void so_can_a_study(void **state)
{
    assert_unmoved("pfaff_study *", fit_study, MONITOR, 5);
}

static void so_can_a_geometry(void **state)
{
    assert_unmoved("pfaff_geometry *", walk_gait, MONITOR, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_moving_run_can_only_be_read),
        cmocka_unit_test(so_can_an_ensemble),
        cmocka_unit_test(so_can_a_study),
        cmocka_unit_test(so_can_a_geometry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

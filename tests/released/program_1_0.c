/* A program that was written against release 1.0, and reads files that 1.0 stored. It sees only that release's
 * header, so it stands for one that is not compiled again. Neither it nor the folder 1.0 may ever change. */
#include "1.0/pfaff.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

#define PI 3.14159265358979323846
#define EXPECT(claim) expect(claim, #claim, __LINE__)
#define OK(call) EXPECT((call) == PFAFF_OK)
#define NEAR(found, expected) EXPECT(fabs((found) - (expected)) < 1e-6)

static int failures;
static const char *subject = "";

static void expect(int holds, const char *claim, int line)
{
    if (!holds)
        printf("program_1_0.c:%d: %s: not %s\n", line, subject, claim);
    failures += !holds;
}

static double get(pfaff_integrator *run, const char *name)
{
    double value = NAN;
    OK(pfaff_integrator_get(run, name, &value));
    return value;
}

static pfaff_system *load(const char *name)
{
    pfaff_system *system = NULL;
    OK(pfaff_system_load(&system, subject = name, NULL));
    return system;
}

static pfaff_integrator *run_of(pfaff_system *system)
{
    pfaff_integrator *run = NULL;
    OK(pfaff_integrator_create(&run, system, NULL));
    OK(pfaff_integrator_set_tolerance(run, 1e-10));
    pfaff_system_free(system);
    return run;
}

static pfaff_integrator *restore(const char *model, const char *state)
{
    static char bytes[1 << 16];
    pfaff_system *system = load(model);
    pfaff_integrator *run = NULL;
    FILE *file = fopen(subject = state, "rb");
    size_t length = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    EXPECT(file && fclose(file) == 0);
    OK(pfaff_integrator_restore(&run, system, bytes, length, NULL));
    EXPECT(pfaff_integrator_time(run) > 0 && pfaff_integrator_statistic(run, PFAFF_STAT_STEPS) > 0);
    pfaff_system_free(system);
    return run;
}

static void finish(pfaff_integrator *run, double within)
{
    EXPECT(pfaff_integrator_advance(run, pfaff_integrator_end_time(run)) >= PFAFF_OK);
    EXPECT(fabs(get(run, "miss")) < within);
    pfaff_integrator_free(run);
}

static void stored_files(void)
{
    static const char *const models[][2] = {{"bounce.pfaff", "bounce.state"},
                                            {"sled.pfaff", "sled.state"},
                                            {"linkage.pfaff", "linkage.state"},
                                            {"space.pfaff", "space-radau.state"},
                                            {"skate.pfaff", "skate.state"}};
    for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
        finish(run_of(load(models[i][0])), 1e-6);
        finish(restore(models[i][0], models[i][1]), 1e-6);
    }
    pfaff_integrator *run = restore("sled.pfaff", "sled-moreau.state");
    EXPECT(pfaff_integrator_setting(run, PFAFF_SETTING_METHOD) == PFAFF_METHOD_MOREAU);
    finish(run, 1e-3);

    run = restore("sled.pfaff", "sled.state"); /* its log has 1 until t = 1.25, and then 5 */
    EXPECT(get(run, "mode(runner.friction)") == PFAFF_MODE_SLIDING && get(run, "m") == 2.5);
    OK(pfaff_integrator_advance(run, 2));
    NEAR(get(run, "pushed"), 5);
    pfaff_integrator_free(run);

    run = restore("bounce.pfaff", "bounce.state");
    double work[PFAFF_WORK_EDITS + 1], value = NAN, t = pfaff_integrator_time(run), fall = sqrt(2 / 9.81);
    OK(pfaff_integrator_sample_ledger(run, t, work, PFAFF_WORK_EDITS + 1));
    NEAR(work[PFAFF_WORK_IMPACTS], -2 * 9.81 * 0.75);
    EXPECT(strcmp(pfaff_integrator_summary_name(run, 2), "y'") == 0);
    OK(pfaff_integrator_get_extreme(run, 2, -1, &value, NULL));
    NEAR(value, -9.81 * fall);
    OK(pfaff_integrator_get_sensitivity(run, "y", 0, &value));
    NEAR(value, 9.81 * fall * (t - fall));
    pfaff_integrator_free(run);
}

/* It takes back a force of the formulas that has each member of the point in it. */
static pfaff_status spring(void *user, const pfaff_point *point, double *force)
{
    (void)user;
    EXPECT(point->size >= sizeof *point && point->coordinates == 2);
    force[0] = -point->parameters[0] * point->q[0] - point->v[1] - 2 * point->t - 3 * point->states[0] -
               point->inputs[0];
    return PFAFF_OK;
}

static pfaff_status rod(void *user, const pfaff_point *point, double *residual)
{
    (void)user;
    residual[0] = point->q[0] - point->q[1];
    return PFAFF_OK;
}

/* Two unit masses as one, on a spring: x = cos 2t, and the rod carries half of the force. */
static pfaff_integrator *built_by_calls(void)
{

    pfaff_system *system = NULL;
    subject = "calls";
    OK(pfaff_system_create(&system, NULL));
    pfaff_system_add_coordinate(system, "x[1..2]");
    pfaff_system_add_parameter(system, "k", 8);
    pfaff_system_add_input(system, "u", 5);
    pfaff_system_add_text(system, "state z = 7");
    pfaff_system_add_force(system, "x[2]' + 2*t + 3*z + u", "x[1]");
    pfaff_system_add_start(system, "x[1]", 1);
    pfaff_system_add_kinetic(system, "(x[1]'^2 + x[2]'^2)/2");
    pfaff_system_add_dynamics(system, NULL, spring, NULL, NULL);
    pfaff_system_add_holonomic(system, "rod", 1, rod, NULL, NULL, NULL);
    pfaff_system_add_event(system, "middle", "x[1] = 0");
    OK(pfaff_system_compile(system));
    EXPECT(pfaff_constraint_kind_of(pfaff_system_find_constraint(system, "rod")) == PFAFF_CONSTRAINT_HOLONOMIC);
    return run_of(system);
}

static pfaff_status take_member(void *last, size_t member, const double *row, size_t count, pfaff_status status,
                                const char *message)
{
    EXPECT(count > 2 && status == PFAFF_OK && !*message);
    NEAR(row[2], cos(sqrt(row[0] / 2)));
    *(size_t *)last = member;
    return PFAFF_OK;
}

static void questions(void)
{
    pfaff_integrator *run = built_by_calls();
    pfaff_ensemble *ensemble = NULL;
    size_t last = 0;
    OK(pfaff_ensemble_create(&ensemble, run));
    OK(pfaff_ensemble_vary(ensemble, "k", 1, 9, 5));
    OK(pfaff_ensemble_run(ensemble, 1, 0, 5, take_member, &last));
    EXPECT(last == 4);
    pfaff_ensemble_free(ensemble);

    pfaff_study *study = NULL;
    double found = NAN;
    OK(pfaff_study_create(&study, run));
    OK(pfaff_study_vary(study, "k", 1, 10));
    OK(pfaff_study_add_goal(study, "x[1]", 0, 0));
    OK(pfaff_study_solve(study, 1));
    OK(pfaff_study_get(study, PFAFF_FOUND_VALUES, &found, pfaff_study_count(study, PFAFF_FOUND_VALUES)));
    NEAR(found, PI * PI / 2);
    pfaff_study_free(study);

    pfaff_record *record = NULL;
    OK(pfaff_record_run(&record, run, 1, 0.5));
    EXPECT(pfaff_record_event_kind(record, 0) == PFAFF_EVENT_CROSS &&
           pfaff_record_count(record, PFAFF_RECORDED_ROWS) % 3 == 0);
    NEAR(record ? pfaff_record_values(record, PFAFF_RECORDED_EVENTS)[0] : NAN, PI / 4);
    NEAR(get(run, "lambda(rod)"), 4 * cos(2));
    pfaff_record_free(record);

    pfaff_modes *modes = NULL;
    double frequencies[3] = {NAN, NAN, NAN}; /* the first is that of the state */
    OK(pfaff_integrator_find_equilibrium(&modes, run, PFAFF_MOTION_AT_REST));
    OK(pfaff_modes_get(modes, PFAFF_MODAL_FREQUENCIES, frequencies, 3));
    NEAR(frequencies[2], 2);
    EXPECT(pfaff_modes_stability(modes) == PFAFF_STABILITY_NEUTRAL);
    pfaff_modes_free(modes);
    pfaff_integrator_free(run);
}

static pfaff_status count_bytes(void *total, const char *bytes, size_t length)
{
    *(size_t *)total += bytes ? length : 0;
    return PFAFF_OK;
}

static void geometry_and_texts(void)
{
    pfaff_system *system = NULL;
    size_t bytes[4] = {0};
    subject = "Heisenberg";
    OK(pfaff_system_parse(&system, "coord x, y, z\nkinetic (x'^2 + y'^2)/2\nconstraint c: z' = (x*y' - y*x')/2",
                          NULL));
    OK(pfaff_system_write_equations(system, PFAFF_NOTATION_LATEX, count_bytes, bytes, NULL));
    pfaff_integrator *run = run_of(system);
    pfaff_geometry *geometry = NULL;
    pfaff_path *path = NULL;
    double reach = NAN, length = NAN;
    OK(pfaff_geometry_create(&geometry, run));
    OK(pfaff_geometry_get(geometry, PFAFF_TRAIT_REACH, &reach));
    OK(pfaff_geometry_steer(&path, geometry, (const char *const[]){"x", "y", "z"}, (double[]){0, 0, 1}, 3, 0));
    NEAR(pfaff_path_length(path) + reach, 2 * sqrt(PI) + 3);
    pfaff_path_free(path);
    pfaff_geometry_free(geometry);
    OK(pfaff_parking_find((double[]){0, 0, 0}, (double[]){2, 5, PI / 2}, 2, PFAFF_GEARS_FORWARD, NULL, &length,
                          NULL));
    NEAR(length, PI + 3);

    pfaff_picture *picture = NULL;
    OK(pfaff_integrator_export(run, "h", "h.h", count_bytes, bytes + 1, bytes + 2));
    OK(pfaff_picture_create(&picture, run, NULL, 0));
    OK(pfaff_integrator_run(run, 1, 0.5, pfaff_picture_add_rows, picture));
    OK(pfaff_picture_write(picture, count_bytes, bytes + 3));
    EXPECT(bytes[0] && bytes[1] && bytes[2] && bytes[3]);
    pfaff_picture_free(picture);
    pfaff_integrator_free(run);
}

static void data_and_refusals(void)
{
    pfaff_context *context = NULL;
    pfaff_system *system = NULL;
    pfaff_data *data = NULL;
    double times[7] = {0};
    OK(pfaff_context_create(&context));
    OK(pfaff_data_load(&data, subject = "ramp.csv", context));
    OK(pfaff_data_get(data, 0, times, 7));
    EXPECT(times[5] == 2.5 && pfaff_data_rows(data) == 7);
    pfaff_data_free(data);
    EXPECT(pfaff_system_parse(&system, "coord x\nkinetic 2x", context) == PFAFF_E_MODEL && !system);
    EXPECT(strstr(pfaff_context_message(context), ":2:") != NULL);
    EXPECT(pfaff_system_load(&system, "nothing.pfaff", context) == PFAFF_E_FILE);
    EXPECT(pfaff_context_limit(NULL, PFAFF_LIMIT_NESTING) >= 200);
    OK(pfaff_context_set_limit(context, PFAFF_LIMIT_RANGE, 2));
    EXPECT(pfaff_system_load(&system, "linkage.pfaff", context) == PFAFF_E_LIMIT);
    pfaff_context_free(context);
}

int main(void)
{
    stored_files();
    questions();
    geometry_and_texts();
    data_and_refusals();
    printf("a program of release 1.0 on release %s: %d failures\n", pfaff_version(), failures);
    return failures > 0;
}

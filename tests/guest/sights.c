/* The parts of the tour that have handles of their own. */
#include "guest/tour.h"

static void see_texts(tour *t, const pfaff_system *system, pfaff_integrator *run)
{
    for (pfaff_notation n = PFAFF_NOTATION_PLAIN; n <= PFAFF_NOTATION_LATEX; n++)
        CALL(t, pfaff_system_write_equations(system, n, tour_note_bytes, t, t->context),
             pfaff_context_message(t->context));
    CALL(t, pfaff_integrator_export(run, "model", "model.h", tour_note_bytes, t, t),
         pfaff_integrator_message(run));
}

/* Even a record that fails has moved its run. */
static pfaff_status record_anew(pfaff_record **record, pfaff_integrator *run, double until)
{
    pfaff_record_free(*record);
    *record = NULL;
    pfaff_status status = pfaff_integrator_start(run);
    return status == PFAFF_OK ? pfaff_record_run(record, run, until, until / 20) : status;
}

static void see_picture(tour *t, const stop *s, pfaff_integrator *run)
{
    pfaff_record *record = NULL;
    pfaff_picture *picture = NULL;
    CALL(t, pfaff_picture_create(&picture, run, NULL, 0), pfaff_integrator_message(run));
    CALL(t, record_anew(&record, run, s->until), pfaff_integrator_message(run));
    for (pfaff_recorded array = PFAFF_RECORDED_ROWS; array < PFAFF_RECORDED_STATISTICS; array++)
        tour_note(t, pfaff_record_values(record, array), pfaff_record_count(record, array));
    CALL_AS(true, t,
            pfaff_picture_add_rows(picture, pfaff_record_values(record, PFAFF_RECORDED_ROWS),
                                   pfaff_record_count(record, PFAFF_RECORDED_ROWS)),
            pfaff_picture_message(picture));
    CALL(t, pfaff_picture_add_event(picture, 0.25, PFAFF_EVENT_CROSS, "mark"), pfaff_picture_message(picture));
    CALL(t, pfaff_picture_set_caption(picture, PFAFF_CAPTION_TITLE, s->name), pfaff_picture_message(picture));
    CALL(t, pfaff_picture_write(picture, tour_note_bytes, t), pfaff_picture_message(picture));
    pfaff_picture_free(picture);
    pfaff_record_free(record);
}

static void see_modes(tour *t, const stop *s, pfaff_integrator *run)
{
    pfaff_modes *modes = NULL;
    pfaff_steadiness sought = s->sights & REST ? PFAFF_MOTION_AT_REST : PFAFF_MOTION_STEADY;
    if (s->sights & MODES)
        CALL(t, pfaff_modes_create(&modes, run), pfaff_integrator_message(run));
    else
        CALL(t, pfaff_integrator_find_equilibrium(&modes, run, sought), pfaff_integrator_message(run));
    double values[256] = {0};
    for (pfaff_modal_array array = PFAFF_MODAL_EIGENVALUES; array <= PFAFF_MODAL_OPERATING_POINT; array++) {
        CALL(t, pfaff_modes_get(modes, array, values, COUNT(values)), pfaff_modes_message(modes));
        tour_note(t, values, COUNT(values));
    }
    tour_note_text(t, pfaff_modes_verdict(modes));
    pfaff_modes_free(modes);
}

static void see_study(tour *t, const stop *s, const pfaff_integrator *run, bool fits)
{
    static const double times[] = {0.2, 0.1, 0.3}, measured[] = {0.95, 1.02, 0.82};
    pfaff_study *study = NULL;
    double found[8] = {0};
    CALL(t, pfaff_study_create(&study, run), NULL);
    CALL(t, pfaff_study_vary(study, s->parameter, 0.5, INFINITY), pfaff_study_message(study));
    if (fits) {
        CALL(t, pfaff_study_add_data(study, s->result, times, measured, 3), pfaff_study_message(study));
        CALL(t, pfaff_study_fit(study), pfaff_study_message(study));
    } else {
        CALL(t, pfaff_study_add_goal(study, s->result, -1, measured[0]), pfaff_study_message(study));
        CALL(t, pfaff_study_solve(study, times[0]), pfaff_study_message(study));
    }
    CALL(t, pfaff_study_get(study, PFAFF_FOUND_VALUES, found, COUNT(found)), pfaff_study_message(study));
    tour_note(t, found, COUNT(found));
    tour_note_text(t, pfaff_study_warnings(study));
    pfaff_study_free(study);
}

/* A member that fails ends the call, which else would go on. */
pfaff_status tour_note_member(void *t, size_t member, const double *row, size_t count, pfaff_status status,
                              const char *message)
{
    return status < 0 ? status : tour_note(t, row, count);
}

static void see_ensemble(tour *t, const stop *s, pfaff_integrator *run)
{
    pfaff_ensemble *e = NULL;
    CALL(t, pfaff_integrator_set_summary(run, s->sign == PFAFF_STAT_EVENTS), pfaff_integrator_message(run));
    CALL(t, pfaff_ensemble_create(&e, run), NULL);
    CALL(t, pfaff_ensemble_vary(e, s->parameter, 0.5, 0.75, 17), pfaff_ensemble_message(e));
    CALL(t, pfaff_ensemble_list(e, &(const char *){"m"}, 1, &(double){1.25}, 1), pfaff_ensemble_message(e));
    CALL(t, pfaff_ensemble_set_threads(e, t->threads ? t->threads : 1), pfaff_ensemble_message(e));
    size_t count = s->sign == PFAFF_STAT_EVENTS ? 2 : 17;
    CALL(t, pfaff_ensemble_run(e, s->until, 0, count, tour_note_member, t), pfaff_ensemble_message(e));
    pfaff_ensemble_free(e);
}

static void note_path(tour *t, pfaff_path *path)
{
    double row[32] = {0};
    CALL(t, pfaff_path_get(path, pfaff_path_rows(path) - 1, 1, row, COUNT(row)), NULL);
    tour_note(t, row, COUNT(row));
    tour_note_text(t, pfaff_path_description(path));
    pfaff_path_free(path);
}

#define ASK(call) CALL(t, call, pfaff_geometry_message(g))

static void see_geometry(tour *t, const stop *s, pfaff_integrator *run)
{
    static const char *const targets[] = {"x", "y", "z"};
    pfaff_geometry *g = NULL;
    pfaff_path *path = NULL;
    double values[48] = {0};
    CALL(t, pfaff_geometry_create(&g, run), pfaff_integrator_message(run));
    if (s->sights & BRACKETS) {
        ASK(pfaff_geometry_get(g, PFAFF_TRAIT_CONTROLLABLE, values));
        tour_note_text(t, pfaff_geometry_verdict(g));
        ASK(pfaff_geometry_bracket(g, "[X1, X2]", values + 1, 15, NULL));
        ASK(pfaff_geometry_loop(&path, g, "[X1, X2]", 0.1));
        note_path(t, path);
    }
    if (s->sights & GAIT) {
        ASK(pfaff_geometry_get_connection(g, NULL, 1, values + 16, values + 32));
        ASK(pfaff_geometry_gait(&path, g, s->until, s->until / 4));
        note_path(t, path);
    }
    if (s->sights & STEERING) {
        ASK(pfaff_geometry_set_searches(g, 1));
        ASK(pfaff_geometry_steer(&path, g, targets, (double[]){1, 0.2, 0.05}, 3, 0.25));
        note_path(t, path);
    }
    tour_note(t, values, COUNT(values));
    pfaff_geometry_free(g);
}

/* Those that leave the run at its start come first. */
void tour_sights(tour *t, const stop *s, const pfaff_system *system, pfaff_integrator *run)
{
    if (s->sights & (BRACKETS | GAIT | STEERING))
        see_geometry(t, s, run);
    for (int fits = 0; fits < 2 && s->sights & STUDIES; fits++)
        see_study(t, s, run, fits);
    if (s->sights & ENSEMBLE)
        see_ensemble(t, s, run);
    if (s->sights & TEXTS)
        see_texts(t, system, run);
    if (s->sights & PICTURE)
        see_picture(t, s, run);
    if (s->sights & (MODES | REST | STEADY))
        see_modes(t, s, run);
}

static void read_data(tour *t, const char *path)
{
    pfaff_data *data = NULL;
    double values[128] = {0};
    CALL(t, pfaff_data_load(&data, path, t->context), pfaff_context_message(t->context));
    CALL(t, pfaff_data_get(data, 1, values, COUNT(values)), pfaff_data_message(data));
    tour_note(t, values, COUNT(values));
    pfaff_data_free(data);
}

static void park(tour *t)
{
    static const double from[3] = {0}, to[3] = {0.5, 1.5, 0.25};
    double segments[2 * PFAFF_PARKING_SEGMENTS] = {0}, row[6] = {0};
    char text[PFAFF_NUMBER_SIZE] = "";
    pfaff_picture *car = NULL;
    CALL_AS(true, t, pfaff_parking_find(from, to, 1.5, PFAFF_GEARS_BOTH, segments, row, NULL), NULL);
    CALL_AS(true, t, pfaff_parking_sample(from, segments, 0.7, row + 1), NULL);
    CALL_AS(true, t, pfaff_number_format(row[0], text, sizeof text), NULL);
    tour_note_text(t, text);
    CALL(t, pfaff_picture_create_car(&car, 1.5, t->context), pfaff_context_message(t->context));
    CALL(t, pfaff_picture_add_rows(car, row, 6), pfaff_picture_message(car));
    CALL(t, pfaff_picture_write(car, tour_note_bytes, t), pfaff_picture_message(car));
    pfaff_picture_free(car);
}

/* Their messages have fractions in them. Any other failure is passed on. */
static pfaff_status be_refused(tour *t, const char *text, pfaff_status expected, model_text *said)
{
    pfaff_system *system = NULL;
    pfaff_integrator *run = NULL;
    pfaff_status status = pfaff_system_parse(&system, text, t->context);
    if (status == PFAFF_OK && (status = pfaff_integrator_create(&run, system, t->context)) == PFAFF_OK)
        status = pfaff_integrator_advance(run, 2.5);
    (void)snprintf(said->text, sizeof said->text, "%s",
                   run ? pfaff_integrator_message(run) : pfaff_context_message(t->context));
    tour_note_text(t, pfaff_integrator_message(run));
    pfaff_integrator_free(run);
    pfaff_system_free(system);
    return status == expected ? PFAFF_OK : status < 0 ? status : PFAFF_E_MODEL;
}

static pfaff_status go_on(void *user, double t)
{
    return PFAFF_OK;
}

void tour_errands(tour *t)
{
    model_text said;
    pfaff_throttle *throttle = NULL;
    t->place = "errands";
    read_data(t, "doc/examples/swings.csv");
    read_data(t, "doc/examples/track.csv");
    park(t);
    CALL(t, be_refused(t, "coord x\nkinetic x'^2\nconstraint c: x^2 = -0.25", PFAFF_E_ASSEMBLY, &said),
         said.text);
    CALL(t, be_refused(t, "coord x\nkinetic x'^2\nforce sqrt(0.5 - t) on x", PFAFF_E_NONFINITE, &said),
         said.text);
    CALL(t, pfaff_throttle_create(&throttle, 0.5, go_on, NULL, t->context), pfaff_context_message(t->context));
    pfaff_throttle_free(throttle);
}

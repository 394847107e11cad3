#include "fuzz/drive.h"
#include "saved.h"
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <utf8proc.h>

#define REQUIRE(promise) ((promise) ? (void)0 : broken(#promise, __LINE__))

static void broken(const char *promise, int line)
{
    (void)fprintf(stderr, "drive.c:%d: broken promise: %s\n", line, promise);
    abort();
}

static void check_text(const char *text)
{
    for (utf8proc_int32_t letter; *text;) {
        utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text, -1, &letter);
        REQUIRE(length > 0 && (letter >= ' ' || letter == '\n'));
        text += length;
    }
}

static bool succeeds(pfaff_status status, const char *message)
{
    REQUIRE(status >= 0 || *message);
    if (status < 0)
        check_text(message);
    return status >= 0;
}

typedef struct {
    const uint8_t *model, *table;
    size_t model_length, table_length;
    int polls;
} input;

static pfaff_status supply(void *user, const char *path, const void **bytes, size_t *length)
{
    const input *in = user;
    bool is_model = strcmp(path, "model") == 0;
    *length = is_model ? in->model_length : in->table_length;
    *bytes = *length == 0 ? (const void *)"" : is_model ? in->model : in->table;
    return PFAFF_OK;
}

static pfaff_status lose_patience(void *user, double t)
{
    return ++((input *)user)->polls > 200 ? PFAFF_E_CANCELLED : PFAFF_OK;
}

/* With these limits, what takes long is a finding. */
static pfaff_context *tight_context(input *in)
{
    static const size_t limits[] = {
        [PFAFF_LIMIT_TEXT] = 1 << 16, [PFAFF_LIMIT_NESTING] = 200, [PFAFF_LIMIT_RANGE] = 40,
        [PFAFF_LIMIT_GRAPH] = 30000,  [PFAFF_LIMIT_WORK] = 30000,  [PFAFF_LIMIT_MEMORY] = 1 << 26,
        [PFAFF_LIMIT_EVENTS] = 50,    [PFAFF_LIMIT_ROWS] = 50};
    pfaff_context *context = NULL;
    REQUIRE(pfaff_context_create(&context) == PFAFF_OK);
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        pfaff_context_set_limit(context, (pfaff_limit)i, limits[i]);
    pfaff_context_set_file_source(context, supply, in);
    pfaff_context_set_monitor(context, lose_patience, in);
    return context;
}

/* Tells whether the step succeeded, and leaves the row after it. */
static bool step(pfaff_integrator *run, double until, double *row, size_t count)
{
    if (!succeeds(pfaff_integrator_step(run, until), pfaff_integrator_message(run)) ||
        !succeeds(pfaff_integrator_get_all(run, PFAFF_COLUMNS, row, count), pfaff_integrator_message(run)))
        return false;
    REQUIRE(isfinite(row[0]));
    for (size_t i = 0; i < pfaff_integrator_event_count(run); i++)
        check_text(pfaff_integrator_event_name(run, i));
    return true;
}

/* With a context, a twin is restored on the way, and must keep up bit for bit. */
static int take_steps(pfaff_integrator *run, const pfaff_system *system, pfaff_context *context)
{
    size_t count = pfaff_system_count(system, PFAFF_COLUMNS);
    double *row = calloc(2 * count, sizeof *row), until = pfaff_integrator_end_time(run);
    until = until > pfaff_integrator_time(run) && isfinite(until) ? until : pfaff_integrator_time(run) + 1;
    pfaff_integrator *twin = NULL;
    int steps = 0;
    for (; steps < 8 && row && step(run, until, row, count); steps++) {
        REQUIRE(!twin ||
                (step(twin, until, row + count, count) && memcmp(row, row + count, count * sizeof *row) == 0));
        saved s = {0};
        if (steps == 3 && context) {
            REQUIRE(pfaff_integrator_save(run, gather, &s) == PFAFF_OK);
            pfaff_status status = pfaff_integrator_restore(&twin, system, s.bytes, s.length, context);
            REQUIRE(status == PFAFF_OK || status == PFAFF_E_CANCELLED);
            pfaff_integrator_set_monitor(twin, NULL, NULL);
        }
        free(s.bytes);
    }
    pfaff_integrator_free(twin);
    free(row);
    return steps > 0 ? 2 : 1;
}

static pfaff_status drop_text(void *user, const char *bytes, size_t length)
{
    return PFAFF_OK;
}

/* The length of the input chooses, so that most mutations keep their settings. */
static void choose_settings(pfaff_integrator *run, const pfaff_system *system, size_t choice)
{
    static const pfaff_method methods[] = {PFAFF_METHOD_AUTO, PFAFF_METHOD_MOREAU, PFAFF_METHOD_RADAU,
                                           PFAFF_METHOD_AUTO, PFAFF_METHOD_RATTLE, PFAFF_METHOD_TAYLOR,
                                           PFAFF_METHOD_RK4};
    pfaff_method method = methods[choice % 7];
    if (pfaff_integrator_set_method(run, method) == PFAFF_OK &&
        (method == PFAFF_METHOD_MOREAU || method == PFAFF_METHOD_RATTLE || method == PFAFF_METHOD_RK4))
        pfaff_integrator_set_step(run, 0.05);
    pfaff_integrator_set_engine(run, choice % 3 ? PFAFF_ENGINE_NATIVE : PFAFF_ENGINE_REFERENCE);
    const char *first = pfaff_system_name(system, PFAFF_PARAMETERS, 0);

    if (choice % 11 == 0) {
        pfaff_integrator_set_ledger(run, 1);
        pfaff_integrator_set_summary(run, 1);
        pfaff_integrator_set_sensitivities(run, &first,
                                           first && pfaff_system_count(system, PFAFF_COLUMNS) < 20);
    }
    if (choice % 5 == 0)
        pfaff_system_write_equations(system, (pfaff_notation)(choice % 2), drop_text, NULL, NULL);
    if (choice % 13 == 0)
        pfaff_integrator_export(run, "m", "m.h", drop_text, NULL, NULL);
}

/* The first two columns of any data become the log of the input u. */
static int load_and_run(pfaff_context *context, size_t choice, const double *log, size_t rows)
{
    pfaff_system *system = NULL;
    pfaff_integrator *run = NULL;
    int reached = succeeds(pfaff_system_load(&system, "model", context), pfaff_context_message(context));
    if (reached && succeeds(pfaff_integrator_create(&run, system, context), pfaff_context_message(context))) {
        for (size_t i = 0; i < pfaff_system_count(system, PFAFF_COLUMNS); i++)
            check_text(pfaff_system_name(system, PFAFF_COLUMNS, i));
        choose_settings(run, system, choice);
        if (rows)
            succeeds(pfaff_integrator_replay(run, "u", log, log + rows, rows), pfaff_integrator_message(run));
        reached = take_steps(run, system, context);
    }
    pfaff_integrator_free(run);
    pfaff_system_free(system);
    return reached;
}

int drive_model(const uint8_t *bytes, size_t length)
{
    input in = {.model = bytes};
    while (in.model_length < length &&
           (length - in.model_length < 4 || memcmp(bytes + in.model_length, "\n%%\n", 4) != 0))
        in.model_length++;
    if (in.model_length < length) {
        in.table = bytes + in.model_length + 4;
        in.table_length = length - in.model_length - 4;
    }
    pfaff_context *context = tight_context(&in);
    int reached = load_and_run(context, length, NULL, 0);
    pfaff_context_free(context);
    return reached;
}

/* Returns the first two columns, or NULL. */
static double *read_columns(pfaff_data *data)
{
    size_t rows = pfaff_data_rows(data), found = 0;
    double *values = calloc(3 * rows, sizeof *values);
    REQUIRE(rows > 0 && values && pfaff_data_line(data, rows - 1) >= rows);
    for (size_t column = 0; column < pfaff_data_columns(data); column++) {
        double *to = values + rows * (found < 2 ? found : 2);
        check_text(pfaff_data_name(data, column));
        succeeds(pfaff_data_find(data, pfaff_data_name(data, column), &(size_t){0}), pfaff_data_message(data));
        if (!succeeds(pfaff_data_get(data, column, to, rows), pfaff_data_message(data)))
            continue;
        for (size_t i = 0; i < rows; i++)
            REQUIRE(!isinf(to[i]));
        found++;
    }
    return values;
}

int drive_csv(const uint8_t *bytes, size_t length)
{
    static const char *const models[] = {
        "table f = \"data\"\ncoord x, y\nkinetic x'^2 + y'^2\npotential y\nconstraint c: y = f(x)\ninput u = "
        "0\nforce u on x",
        "table f = \"data\", periodic\ncoord x\nkinetic x'^2\ninput u = 0\nforce u + f(t) on x",
        "table f = \"data\", columns \"t\", \"x\"\ncoord x\nkinetic x'^2\ninput u = 0\nforce u on x\ndrive x = "
        "f(t)",
        "coord x\nkinetic x'^2\ninput u = 0\nforce u on x\nconstraint stop: x >= 0"};
    input in = {(const uint8_t *)models[length % 4], bytes, strlen(models[length % 4]), length, 0};
    pfaff_context *context = tight_context(&in);
    pfaff_data *data = NULL;
    int reached = succeeds(pfaff_data_load(&data, "data", context), pfaff_context_message(context));
    double *log = data ? read_columns(data) : NULL;
    reached += load_and_run(context, 7, log, pfaff_data_rows(data)) == 2;
    free(log);
    pfaff_data_free(data);
    pfaff_context_free(context);
    return reached;
}

const pfaff_system *fuzzed_example(size_t index)
{
    static const char *const names[FUZZED_EXAMPLES] = {
        "pendulum",        "bouncing_ball", "billiard", "woodpecker", "cradle",       "walker", "door",
        "double_four_bar", "robot",         "servo",    "scallop",    "slack_string", "loop",   "ladder"};
    static pfaff_system *systems[FUZZED_EXAMPLES];
    char path[64];
    (void)snprintf(path, sizeof path, "doc/examples/%s.pfaff", names[index]);
    REQUIRE(systems[index] || pfaff_system_load(&systems[index], path, NULL) == PFAFF_OK);
    return systems[index];
}

/* The example whose states have this one's fingerprint; or the first. */
static const pfaff_system *owner_of(saved s)
{
    static saved marked[FUZZED_EXAMPLES];
    saved_field mark = field_named(s, "model.fingerprint");
    for (size_t i = 0; i < FUZZED_EXAMPLES && mark.values && mark.count == 16; i++) {
        pfaff_integrator *run = NULL;
        if (!marked[i].bytes && pfaff_integrator_create(&run, fuzzed_example(i), NULL) == PFAFF_OK)
            pfaff_integrator_save(run, gather, &marked[i]);
        pfaff_integrator_free(run);
        const unsigned char *own = field_named(marked[i], "model.fingerprint").values;
        if (own && memcmp(own, mark.values, mark.count) == 0)
            return fuzzed_example(i);
    }
    return fuzzed_example(0);
}

int drive_state(const uint8_t *bytes, size_t length)
{
    input in = {0};
    saved s = {0};
    REQUIRE(gather(&s, length ? (const char *)bytes : "", length) == PFAFF_OK);
    seal(s);
    pfaff_context *context = tight_context(&in);
    const pfaff_system *system = owner_of(s);
    pfaff_integrator *run = NULL;
    int reached = 0;
    if (succeeds(pfaff_integrator_restore(&run, system, s.bytes, s.length, context),
                 pfaff_context_message(context))) {
        reached = take_steps(run, system, NULL);
        double value;
        pfaff_integrator_sample_ledger(run, pfaff_integrator_time(run), &value, 1);
        pfaff_integrator_get_extreme(run, 1, 1, &value, NULL);
        pfaff_integrator_get_sensitivity(run, "energy", 0, &value);
    }
    pfaff_integrator_free(run);
    pfaff_context_free(context);
    free(s.bytes);
    return reached;
}

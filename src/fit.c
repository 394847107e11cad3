/* pfaff fit: parameters and starts from a measured CSV. */
#include "study.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The columns of the file that the model has too. */
typedef struct {
    const char *path;
    pfaff_data *file;
    size_t rows, count;
    double *times, *values; /* the second column after column */
    char **names;           /* the model's */
    bool *is_taken;         /* by column of the file */
} measurements;

static int refuse_file(const measurements *m, pfaff_status status)
{
    return fail(status, "%s", pfaff_data_message(m->file));
}

/* Models have no units, so nothing can be converted. */
static void warn_of_unit(const measurements *m, size_t column, const char *name)
{
    const char *header = pfaff_data_name(m->file, column);
    if (strlen(header) > strlen(name) && strcmp(header + strlen(name), " (s)") != 0 &&
        strcmp(header + strlen(name), " [s]") != 0)
        warn("the column '%s' is taken as it stands, and must be in the model's own unit", header);
}

static int take_column(measurements *m, const inquiry *q, const char *name)
{
    size_t column = 0, index;
    pfaff_quantity quantity;
    pfaff_status status = find_column(m->file, q->simulation.system, name, &column);
    if (status != PFAFF_OK)
        return status == PFAFF_E_ARGUMENT ? 0 : refuse_file(m, status);
    const char *header = pfaff_data_name(m->file, column);
    if (m->is_taken[column] || (strcmp(header, name) != 0 &&
                                pfaff_system_find(q->simulation.system, header, &quantity, &index) == PFAFF_OK))
        return 0;
    double *values = m->values + m->count * m->rows;
    if ((status = pfaff_data_get(m->file, column, values, m->rows)) != PFAFF_OK)
        return refuse_file(m, status);
    for (size_t i = 0; i < m->rows && !m->is_taken[column]; i++)
        m->is_taken[column] = !isnan(values[i]);
    if (!m->is_taken[column])
        return 0;
    if ((status = pfaff_study_add_data(q->study, name, m->times, values, m->rows)) != PFAFF_OK)
        return fail(status, "%s: %s", m->path, pfaff_study_message(q->study));
    warn_of_unit(m, column, name);
    m->names[m->count++] = (char *)name;
    return 0;
}

static int take_times(measurements *m, const inquiry *q)
{
    size_t column = 0;
    const char *name = find_column(m->file, q->simulation.system, "t", &column) == PFAFF_OK ? "t" : "time";
    if (find_column(m->file, q->simulation.system, name, &column) != PFAFF_OK)
        return complain(EXIT_BAD_INPUT, "'%s' needs one column named 't' (a small letter) or 'time'", m->path);
    pfaff_status status = pfaff_data_get(m->file, column, m->times, m->rows);
    if (status != PFAFF_OK)
        return refuse_file(m, status);
    warn_of_unit(m, column, name);
    m->is_taken[column] = true;
    double first = INFINITY, last = 0;
    for (size_t i = 0; i < m->rows; i++) {
        if (!(m->times[i] >= 0))
            return complain(EXIT_BAD_INPUT, "%s:%zu: the time is %s", m->path, pfaff_data_line(m->file, i),
                            isnan(m->times[i]) ? "missing" : "before the model's start at t = 0");
        first = fmin(m->times[i], first);
        last = fmax(m->times[i], last);
    }
    if (last > first && first > 1e4 * (last - first)) /* a clock's readings, which no run would reach */
        return complain(EXIT_BAD_INPUT,
                        "the times in '%s' begin at %.10g; count them from the model's start at t = 0", m->path,
                        first);
    if (last > first && first > last - first)
        warn("the data begin at t = %.10g, but the model starts at t = 0", first);
    return 0;
}

static void warn_of_other_columns(measurements *m, const inquiry *q)
{
    for (size_t i = 0; i < pfaff_system_count(q->simulation.system, PFAFF_INPUTS); i++) {
        const char *name = pfaff_system_name(q->simulation.system, PFAFF_INPUTS, i);
        size_t column;
        if (find_column(m->file, q->simulation.system, name, &column) != PFAFF_OK)
            continue;
        m->is_taken[column] = true;
        if (!q->a->value[OPTION_INPUTS])
            warn("'%s' is an input; to replay it, add '--inputs %s'", name, m->path);
    }
    for (size_t column = 0; column < pfaff_data_columns(m->file); column++) {
        if (!m->is_taken[column] && pfaff_data_name(m->file, column)[0])
            warn("the column '%s' is left out, as it is empty or not named exactly like a result",
                 pfaff_data_name(m->file, column));
    }
}

static int read_measurements(measurements *m, const inquiry *q)
{
    static const pfaff_quantity results[] = {PFAFF_POSITIONS, PFAFF_VELOCITIES,  PFAFF_ACCELERATIONS,
                                             PFAFF_STATES,    PFAFF_MULTIPLIERS, PFAFF_REACTIONS,
                                             PFAFF_OUTPUTS,   PFAFF_ENERGY,      PFAFF_GRIPS};
    int refusal = load_data(&m->file, m->path);
    if (refusal)
        return refusal;
    size_t columns = pfaff_data_columns(m->file);
    m->rows = pfaff_data_rows(m->file);
    m->times = calloc(m->rows, sizeof *m->times);
    m->values = calloc(m->rows * columns, sizeof *m->values);
    m->names = calloc(columns, sizeof *m->names);
    m->is_taken = calloc(columns, sizeof *m->is_taken);
    if (!m->times || !m->values || !m->names || !m->is_taken)
        return complain(EXIT_RUN_FAILED, "out of memory");
    refusal = take_times(m, q);
    for (size_t k = 0; k < sizeof results / sizeof *results; k++) {
        for (size_t i = 0; i < pfaff_system_count(q->simulation.system, results[k]) && !refusal; i++)
            refusal = take_column(m, q, pfaff_system_name(q->simulation.system, results[k], i));
    }
    if (refusal)
        return refusal;
    warn_of_other_columns(m, q);
    return m->count
               ? 0
               : complain(EXIT_BAD_INPUT, "no column of '%s' is named like a result of the model, such as '%s'",
                          m->path, pfaff_system_name(q->simulation.system, PFAFF_POSITIONS, 0));
}

typedef struct {
    double *values, *errors, *correlations, *residuals, *curves;
} estimate;

static void write_figure(const char *format, int width, double value)
{
    if (isfinite(value))
        (void)printf(format, width, value);
    else
        (void)printf(" %*s", width, "-");
}

static void write_plain(const inquiry *q, const measurements *m, const estimate *e)
{
    int width = q->width;
    for (size_t k = 0; k < m->count; k++)
        width = width_of(m->names[k]) > width ? width_of(m->names[k]) : width;
    (void)printf("%*s %15s %15s%s\n", width, "", "value", "standard error",
                 q->unknowns.count > 1 ? "   correlations" : "");
    for (size_t j = 0; j < q->unknowns.count; j++) {
        write_padded(stdout, q->unknowns.at[j], width);
        write_figure(" %*.8g", 15, e->values[j]);
        write_figure(" %*.3g", 15, e->errors[j]);
        for (size_t k = 0; k <= j && q->unknowns.count > 1; k++)
            write_figure(" %*.3f", 7, e->correlations[j * q->unknowns.count + k]);
        (void)fputc('\n', stdout);
    }
    (void)printf("\n%*s %15s %15s\n", width, "", "rms residual", "values");
    for (size_t k = 0; k < m->count; k++) {
        size_t present = 0;
        for (size_t i = 0; i < m->rows; i++)
            present += !isnan(m->values[k * m->rows + i]);
        write_padded(stdout, m->names[k], width);
        (void)printf(" %15.3g %15zu\n", e->residuals[k], present);
    }
}

static void write_json(const inquiry *q, const measurements *m, const estimate *e, pfaff_status status)
{
    begin_json_findings(q, "converged", status, e->values);
    write_json_object("errors", q->unknowns.at, e->errors, q->unknowns.count);
    for (size_t i = 0; i < q->unknowns.count * q->unknowns.count; i++) {
        (void)fputs(i == 0 ? ",\n \"correlations\": [[" : i % q->unknowns.count ? ", " : "], [", stdout);
        write_json_number(stdout, e->correlations[i]);
    }
    (void)fputs("]]", stdout);
    write_json_object("residuals", m->names, e->residuals, m->count);
    close_json();
}

static int write_curves(output *out, const measurements *m, const double *curves)
{
    begin_rows(out);
    write_name(out, false, "t");
    for (size_t k = 0; k < m->count; k++) {
        write_name(out, false, "%s", m->names[k]);
        write_name(out, k + 1 == m->count, "measured(%s)", m->names[k]);
    }
    for (size_t i = 0; i < m->rows && takes_rows(out); i++) {
        write_numbers(out, m->times + i, 1, false);
        for (size_t k = 0; k < m->count; k++)
            write_numbers(out, (double[]){curves[k * m->rows + i], m->values[k * m->rows + i]}, 2,
                          k + 1 == m->count);
    }
    return finish_rows(out);
}

static int fit(const inquiry *q, const measurements *m)
{
    pfaff_status status = pfaff_study_fit(q->study);
    if (status != PFAFF_OK && status != PFAFF_E_SEARCH)
        return conclude_inquiry(q, status);
    estimate e = {
        findings(q, PFAFF_FOUND_VALUES, q->unknowns.count), findings(q, PFAFF_FOUND_ERRORS, q->unknowns.count),
        findings(q, PFAFF_FOUND_CORRELATIONS, q->unknowns.count * q->unknowns.count),
        findings(q, PFAFF_FOUND_RESIDUALS, m->count), findings(q, PFAFF_FOUND_RESULTS, m->count * m->rows)};
    bool has_all = e.values && e.errors && e.correlations && e.residuals && e.curves;
    int failure = has_all ? 0 : complain(EXIT_RUN_FAILED, "out of memory");
    if (has_all && q->a->value[OPTION_JSON])
        write_json(q, m, &e, status);
    else if (has_all)
        write_plain(q, m, &e);
    if (has_all && q->a->value[OPTION_OUTPUT])
        failure = write_curves(output_of(OPTION_OUTPUT), m, e.curves);
    double *arrays[] = {e.values, e.errors, e.correlations, e.residuals, e.curves};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        free(arrays[k]);
    int ending = conclude_inquiry(q, status);
    return ending ? ending : failure;
}

int fit_command(const arguments *a)
{

    measurements m = {.path = a->value[OPTION_DATA]};
    if (!m.path)
        return complain(EXIT_BAD_INPUT, "name the measurements with '--data FILE'");
    inquiry q;
    int status = open_inquiry(&q, a);
    if (status == 0)
        status = read_measurements(&m, &q);
    if (status == 0)
        status = fit(&q, &m);
    pfaff_data_free(m.file);
    free(m.times);
    free(m.values);
    free(m.names);
    free(m.is_taken);
    close_inquiry(&q);
    return status;
}

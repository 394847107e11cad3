/* --inputs: a log of the model's inputs, from a CSV file. */
#include "command.h"
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const simulation *s;
    const char *path;
    pfaff_data *data;
    size_t rows, time_column;
    double *time, *times, *values; /* the first is by row; the others list one input's changes */
    bool is_data_too;
    bool *used; /* by column */
} input_log;

static int refuse(const input_log *log)
{
    return complain(EXIT_BAD_INPUT, "%s", pfaff_data_message(log->data));
}

static bool is_input(const input_log *log, const char *name)
{
    for (size_t i = 0; i < pfaff_system_count(log->s->system, PFAFF_INPUTS); i++) {
        if (strcmp(pfaff_system_name(log->s->system, PFAFF_INPUTS, i), name) == 0)
            return true;
    }
    return false;
}

pfaff_status find_column(pfaff_data *data, const pfaff_system *system, const char *name, size_t *column)
{
    pfaff_status status = pfaff_data_find(data, name, column);
    if (status != PFAFF_E_ARGUMENT || !islower((unsigned char)name[0]) || name[1])
        return status;
    for (size_t i = 0; i < pfaff_data_columns(data); i++) {
        for (const char *c = pfaff_data_name(data, i); *c && *c != '(' && *c != '['; c++) {
            if (islower((unsigned char)*c))
                return status;
        }
    }
    char capital[] = {(char)toupper((unsigned char)name[0]), 0};
    pfaff_quantity quantity;
    size_t index;
    return pfaff_system_find(system, capital, &quantity, &index) == PFAFF_OK
               ? status
               : pfaff_data_find(data, capital, column);
}

static int read_times(input_log *log)
{
    pfaff_status status = find_column(log->data, log->s->system, "t", &log->time_column);
    if (status == PFAFF_E_ARGUMENT)
        status = pfaff_data_find(log->data, "time", &log->time_column);
    if (status == PFAFF_E_FILE || pfaff_data_get(log->data, log->time_column, log->time, log->rows) != PFAFF_OK)
        return refuse(log);
    log->used[log->time_column] = true;
    double last = -INFINITY;
    for (size_t i = 0; i < log->rows; i++) {
        if (log->time[i] < last)
            return complain(EXIT_BAD_INPUT, "%s:%zu: the time %.10g comes after %.10g; sort the rows by time",
                            log->path, pfaff_data_line(log->data, i), log->time[i], last);
        last = fmax(log->time[i], last);
    }
    return 0;
}

/* Only changes are passed on, since each ends a step. Of two rows with one time, the later counts. */
static int replay_column(input_log *log, const char *input, size_t column)
{
    if (column == log->time_column)
        return complain(EXIT_BAD_INPUT, "'%s' has no column of times; add one named 't'", log->path);
    if (pfaff_data_get(log->data, column, log->values, log->rows) != PFAFF_OK)
        return refuse(log);
    size_t count = 0;
    for (size_t i = 0; i < log->rows; i++) {
        double value = log->values[i];
        if (isnan(value))
            continue;
        if (isnan(log->time[i]))
            return complain(EXIT_BAD_INPUT,
                            "%s:%zu: this row has a value but no time; give it one or remove it", log->path,
                            pfaff_data_line(log->data, i));
        count -= count > 0 && log->times[count - 1] == log->time[i];
        if (count == 0 || log->values[count - 1] != value) {
            log->times[count] = log->time[i];
            log->values[count++] = value;
        }
    }
    if (count == 0)
        warn("the column '%s' of '%s' is empty, so the input keeps its value", input, log->path);
    else if (log->times[0] > 0)
        warn("'%s' has its first value of '%s' at t = %.10g; until then the model's own holds", log->path,
             input, log->times[0]);
    log->used[column] = true;
    pfaff_status status = pfaff_integrator_replay(log->s->run, input, log->times, log->values, count);
    return status == PFAFF_OK ? 0 : fail(status, "%s", pfaff_integrator_message(log->s->run));
}

static void warn_of_ignored(const input_log *log)
{
    enum { MOST = 8 };
    char names[MOST * 64] = "";
    size_t count = 0;
    for (size_t i = 0; i < pfaff_data_columns(log->data); i++) {
        size_t length = strlen(names);
        if (!log->used[i] && count++ < MOST)
            (void)snprintf(names + length, sizeof names - length, "%s'%s'", length ? ", " : "",
                           pfaff_data_name(log->data, i));
    }
    if (count)
        warn("columns of '%s' that name no input are ignored: %s%s", log->path, names,
             count > MOST ? " and more" : "");
}

static int replay_columns(input_log *log)
{
    size_t matched = 0, count = pfaff_system_count(log->s->system, PFAFF_INPUTS);
    if (count == 0)
        return complain(EXIT_BAD_INPUT,
                        "the model has no input for '%s' to set; declare one, as in 'input u = 0'", log->path);
    for (size_t i = 0, column; i < count; i++) {
        const char *input = pfaff_system_name(log->s->system, PFAFF_INPUTS, i);
        pfaff_status status = find_column(log->data, log->s->system, input, &column);
        if (status == PFAFF_E_FILE)
            return refuse(log);
        const char *heading = status == PFAFF_OK ? pfaff_data_name(log->data, column) : NULL;
        if (!heading || (strcmp(heading, input) != 0 && is_input(log, heading)))
            continue;
        int refusal = replay_column(log, input, column);
        if (refusal)
            return refusal;
        matched++;
    }
    if (matched == 0)
        return complain(EXIT_BAD_INPUT, "no column is named like an input of the model: %s",
                        pfaff_data_message(log->data));
    if (!log->is_data_too)
        warn_of_ignored(log);
    return 0;
}

int replay_inputs(simulation *s, const arguments *a)
{
    const char *path = a->value[OPTION_INPUTS], *data = a->value[OPTION_DATA];
    input_log log = {.s = s, .path = path, .is_data_too = data && strcmp(data, path) == 0};
    int refusal = load_data(&log.data, path);
    if (refusal)
        return refusal;
    log.rows = pfaff_data_rows(log.data);
    log.time = calloc(3 * log.rows, sizeof *log.time);
    log.used = calloc(pfaff_data_columns(log.data), sizeof *log.used);
    refusal = EXIT_RUN_FAILED;
    if (log.time && log.used) {
        log.times = log.time + log.rows;
        log.values = log.times + log.rows;
        refusal = read_times(&log);
        refusal = refusal ? refusal : replay_columns(&log);
    } else {
        complain(0, "%s", pfaff_status_text(PFAFF_E_MEMORY));
    }
    free(log.time);
    free(log.used);
    pfaff_data_free(log.data);
    return refusal;
}

/* The members of a sweep from a CSV file: a row to each, and a column to each value that differs. */
#include "command.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *path;
    pfaff_data *data;
    size_t rows, columns, count;
    const char **names; /* by column, or NULL; and then only those that count */
    double *column, *values;
} roster;

static int match_columns(roster *r, const pfaff_system *system)
{
    static const pfaff_quantity kinds[] = {PFAFF_PARAMETERS, PFAFF_INPUTS, PFAFF_POSITIONS, PFAFF_VELOCITIES,
                                           PFAFF_STATES};
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
        for (size_t i = 0, column; i < pfaff_system_count(system, kinds[k]); i++) {
            const char *name = pfaff_system_name(system, kinds[k], i);
            pfaff_status status = find_column(r->data, system, name, &column);
            if (status == PFAFF_E_FILE)
                return complain(EXIT_BAD_INPUT, "%s", pfaff_data_message(r->data));
            if (status == PFAFF_OK &&
                (!r->names[column] || strcmp(pfaff_data_name(r->data, column), name) == 0))
                r->names[column] = name;
        }
    }
    return 0;
}

/* A column of numbers that names nothing may be misspelt, and then every member would be wrong. */
static int read_column(roster *r, size_t column, size_t width)
{
    const char *heading = pfaff_data_name(r->data, column), *name = r->names[column];
    bool has_numbers = pfaff_data_get(r->data, column, r->column, r->rows) == PFAFF_OK;
    if (name && !has_numbers)
        return complain(EXIT_BAD_INPUT, "%s", pfaff_data_message(r->data));
    if (name && (strstr(heading + strlen(name), "deg") || strstr(heading, "°")))
        return complain(EXIT_BAD_INPUT, "'%s' has '%s' in degrees; give angles in radians", r->path, name);
    for (size_t i = 0; i < r->rows && has_numbers; i++) {
        if (!name && !isnan(r->column[i]))
            return complain(
                EXIT_BAD_INPUT,
                "column %zu of '%s', headed '%s', names no param, input, coordinate, velocity or state; "
                "correct it or leave it out",
                column + 1, r->path, heading);
        if (name && isnan(r->column[i]))
            return complain(EXIT_BAD_INPUT, "%s:%zu: this member has no value for '%s'", r->path,
                            pfaff_data_line(r->data, i), name);
        if (name)
            r->values[i * width + r->count] = r->column[i];
    }
    if (name)
        r->names[r->count++] = name;
    else if (!has_numbers)
        warn("the column '%s' of '%s' has text, and is ignored", heading, r->path);
    return 0;
}

/* As a spreadsheet's row of totals does. It is run all the same, since 1, 2, 3 is a fair list of members. */
static bool ends_in_sums(const roster *r)
{
    bool agree = r->rows > 2;
    for (size_t k = 0; k < r->count && agree; k++) {
        double sum = 0, last = r->values[(r->rows - 1) * r->count + k];
        for (size_t i = 0; i + 1 < r->rows; i++)
            sum += r->values[i * r->count + k];
        agree = fabs(sum - last) < 1e-9 * fabs(last);
    }
    return agree;
}

static int read_roster(roster *r, const simulation *s, pfaff_ensemble *ensemble)
{
    int refusal = match_columns(r, s->system);
    size_t width = 0;
    for (size_t column = 0; column < r->columns; column++)
        width += r->names[column] != NULL;
    for (size_t column = 0; column < r->columns && !refusal; column++)
        refusal = read_column(r, column, width);
    if (!refusal && width == 0)
        return complain(EXIT_BAD_INPUT, "no column of '%s' names a value of the model", r->path);
    if (!refusal && ends_in_sums(r))
        warn("%s:%zu is the sum of the rows above it; if it is a total, and no member, delete it", r->path,
             pfaff_data_line(r->data, r->rows - 1));
    pfaff_status status =
        refusal ? PFAFF_OK : pfaff_ensemble_list(ensemble, r->names, width, r->values, r->rows);
    return status == PFAFF_OK ? refusal : fail(status, "%s", pfaff_ensemble_message(ensemble));
}

int list_members(const simulation *s, pfaff_ensemble *ensemble, const char *path)
{
    roster r = {.path = path};
    int refusal = load_data(&r.data, path);
    if (refusal)
        return refusal;
    r.rows = pfaff_data_rows(r.data);
    r.columns = pfaff_data_columns(r.data);
    r.names = calloc(r.columns, sizeof *r.names);
    r.column = calloc(r.rows, (r.columns + 1) * sizeof *r.column);
    r.values = r.column ? r.column + r.rows : NULL;
    refusal = r.names && r.column ? read_roster(&r, s, ensemble) : complain(EXIT_RUN_FAILED, "out of memory");
    free(r.names);
    free(r.column);
    pfaff_data_free(r.data);
    return refusal;
}

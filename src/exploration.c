#include "exploration.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

int take_geometry(exploration *e)
{
    size_t n = pfaff_system_count(e->s.system, PFAFF_POSITIONS);
    e->coordinates = calloc(n, sizeof *e->coordinates);
    if (!e->coordinates)
        return complain(EXIT_RUN_FAILED, "out of memory");
    for (size_t j = 0; j < n; j++)
        e->coordinates[j] = pfaff_system_name(e->s.system, PFAFF_POSITIONS, j);
    pfaff_status status = pfaff_geometry_create(&e->geometry, e->s.run);
    return status == PFAFF_OK ? 0 : fail(status, "%s", pfaff_integrator_message(e->s.run));
}

int open_geometry(exploration *e, const arguments *a)
{
    int refusal = prepare_simulation(&e->s, a);
    return refusal ? refusal : take_geometry(e);
}

void close_exploration(exploration *e)
{
    free(e->coordinates);
    pfaff_geometry_free(e->geometry);
    close_simulation(&e->s);
}

int heed(const exploration *e, pfaff_status status)
{
    return status == PFAFF_OK ? 0 : fail(status, "%s", pfaff_geometry_message(e->geometry));
}

int count_of(const exploration *e, pfaff_trait trait, size_t *count)
{
    double value = 0;
    int failure = heed(e, pfaff_geometry_get(e->geometry, trait, &value));
    *count = failure ? 0 : (size_t)value;
    return failure;
}

int read_count(const exploration *e, const arguments *a, option which, size_t fallback, size_t *count)
{
    double value = a->value[which] ? e->s.number[which] : (double)fallback;
    if (value > 1e9 || value != floor(value))
        return complain(EXIT_BAD_INPUT, "%s takes a whole number up to 1e9, not %s", option_name(which),
                        a->value[which]);
    *count = (size_t)value;
    return 0;
}

int read_ends(const pfaff_path *path, double **ends)
{
    size_t columns = pfaff_path_columns(path);
    *ends = calloc(2 * columns, sizeof **ends);
    if (!*ends)
        return complain(EXIT_RUN_FAILED, "out of memory");
    pfaff_path_get(path, 0, 1, *ends, columns);
    pfaff_path_get(path, pfaff_path_rows(path) - 1, 1, *ends + columns, columns);
    return 0;
}

int write_path(const pfaff_path *path)
{
    output *out = output_of(OPTION_OUTPUT);
    size_t columns = pfaff_path_columns(path);
    double *row = NULL;
    int failure = out ? read_ends(path, &row) : 0;
    if (failure || !out)
        return failure;
    begin_rows(out);
    for (size_t j = 0; j < columns; j++)
        write_name(out, j + 1 == columns, "%s", pfaff_path_name(path, j));
    for (size_t i = 0; takes_rows(out) && pfaff_path_get(path, i, 1, row, columns) == PFAFF_OK; i++)
        write_numbers(out, row, columns, true);
    free(row);
    return finish_rows(out);
}

static int column_width(const char *name)
{
    return width_of(name) > 12 ? width_of(name) + 1 : 13;
}

void write_heading(int width, const char *const *names, size_t count)
{
    printf("%*s", width, "");
    for (size_t j = 0; j < count; j++)
        printf("%*s%s", column_width(names[j]) - width_of(names[j]), "", names[j]);
    printf("\n");
}

/* Beside the others, what is only rounding is written as 0. */
void write_line(const char *label, int width, const char *const *names, const double *values, size_t count,
                size_t stride, double size)
{
    for (size_t j = 0; j < count; j++)
        size = fmax(size, fabs(values[j * stride]));
    write_padded(stdout, label, width);
    for (size_t j = 0; j < count; j++)
        printf("%*.6g", column_width(names[j]),
               fabs(values[j * stride]) <= 1e-13 * size ? 0 : values[j * stride]);
}

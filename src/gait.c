/* pfaff gait: the connection, its curvature, and the net motion of the model's own gait. */
#include "exploration.h"
#include "page.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    exploration e;
    const arguments *a;
    size_t n, shapes, pairs, kind;
    const char **shape_names;
    double *connection, *curvature; /* at the start */
    pfaff_path *path;
    double *moved;
} stride;

static const char *const kinds[] = {"constraints", "momentum", "drag"};

/* Shapes that are coordinates only follow themselves. */
static bool is_shape(const stride *s, size_t coordinate)
{
    size_t a = 0;
    while (a < s->shapes && strcmp(s->shape_names[a], s->e.coordinates[coordinate]) != 0)
        a++;
    return a < s->shapes;
}

/* The columns of the connection come first, and then those of the curvature. */
static void name_column(const stride *s, size_t column, const char *between, char *name, size_t room)
{
    size_t b = 1, a = column - s->shapes;
    if (column < s->shapes) {
        (void)snprintf(name, room, "%s", s->shape_names[column]);
        return;
    }
    for (; a >= b; b++)
        a -= b;
    (void)snprintf(name, room, "%s%s%s", s->shape_names[a], between, s->shape_names[b]);
}

static const double *column_at(const stride *s, size_t column, size_t *step)
{
    *step = column < s->shapes ? s->shapes : s->pairs;
    return column < s->shapes ? s->connection + column : s->curvature + column - s->shapes;
}

static void write_json(const stride *s)
{
    printf("{\"by\": \"%s\", \"shapes\": [", kinds[s->kind]);
    for (size_t a = 0; a < s->shapes; a++) {
        printf("%s", a ? ", " : "");
        write_json_text(stdout, s->shape_names[a]);
    }
    printf("], \"connection\": {");
    for (size_t column = 0, step; column < s->shapes + s->pairs; column++) {
        char name[512];
        name_column(s, column, ",", name, sizeof name);
        printf("%s", column == s->shapes ? "}, \"curvature\": {" : column ? ", " : "");
        write_json_text(stdout, name);
        printf(": ");
        const double *values = column_at(s, column, &step);
        write_json_values(s->e.coordinates, values, s->n, step);
    }
    printf("%s}, \"displacement\": ", s->pairs ? "" : "}, \"curvature\": {");
    if (s->path)
        write_json_values(s->e.coordinates, s->moved, s->n, 1);
    else
        printf("null");
    close_json();
}

static void write_text(const stride *s)
{
    static const char *const sources[] = {"the constraints", "conserved momentum", "the balance of drag"};
    char name[512], label[600];
    int width = 16;
    double size = 0;
    for (size_t i = 0; i < s->n * s->shapes; i++)
        size = fmax(size, fabs(s->connection[i]));
    for (size_t column = 0; column < s->shapes + s->pairs; column++) {
        name_column(s, column, ", ", name, sizeof name);
        width = width_of(name) + 13 > width ? width_of(name) + 13 : width;
    }
    printf("The connection comes from %s. At the start:\n", sources[s->kind]);
    write_heading(width, s->e.coordinates, s->n);
    for (size_t column = 0, step; column < s->shapes + s->pairs; column++) {
        name_column(s, column, ", ", name, sizeof name);
        (void)snprintf(label, sizeof label, "%s %s", column < s->shapes ? "per unit of" : "curvature in", name);
        const double *values = column_at(s, column, &step);
        write_line(label, width, s->e.coordinates, values, s->n, step, size);
        printf("\n");
    }
    if (s->path) {
        printf("Over the gait, which takes a time of %.6g:\n", pfaff_path_length(s->path));
        write_line("net displacement", width, s->e.coordinates, s->moved, s->n, 1, 10 * size);
        printf("\n");
    }
}

static int walk(stride *s)
{
    double until =
        s->a->value[OPTION_UNTIL] ? s->e.s.number[OPTION_UNTIL] : pfaff_integrator_end_time(s->e.s.run);
    if (isnan(until) && !s->a->value[OPTION_OUTPUT] && !s->a->value[OPTION_HTML])
        return complain(0, "note: for the net displacement of a gait, give --until or an 'until' statement");
    int failure = heed(&s->e, pfaff_geometry_gait(&s->path, s->e.geometry, until, s->e.s.number[OPTION_EVERY]));
    if (!failure)
        failure = read_ends(s->path, &s->moved);
    for (size_t j = 0; j < s->n && !failure; j++)
        s->moved[j] = s->moved[pfaff_path_columns(s->path) + 1 + j] - s->moved[1 + j];
    if (!failure)
        failure = write_path(s->path);
    warn_by_line(pfaff_path_warnings(s->path));
    return failure ? failure : write_page_of_path(s->a, s->e.s.run, s->path);
}

static int report(stride *s)
{
    int failure =
        heed(&s->e, pfaff_geometry_get_connection(s->e.geometry, NULL, 1, s->connection, s->curvature));
    if (failure || (failure = walk(s)) != 0)
        return failure;
    if (s->a->command->has_report(s->a))
        (s->a->value[OPTION_JSON] ? write_json : write_text)(s);
    return 0;
}

/* Every combination, with the last range changing fastest. */
static int lay_grid(const stride *s, const settings *ranges, double *shapes, size_t points)
{
    for (size_t i = ranges->names.count, period = 1; i-- > 0; period *= (size_t)ranges->values[3 * i + 2]) {
        const double *range = ranges->values + 3 * i;
        size_t a = 0, count = (size_t)range[2];
        /* The drive has the shape's name, and is found in any spelling. */
        const pfaff_constraint *drive = pfaff_system_find_constraint(s->e.s.system, ranges->names.at[i]);
        const char *name = drive ? pfaff_constraint_name(drive) : ranges->names.at[i];
        while (a < s->shapes && strcmp(s->shape_names[a], name) != 0)
            a++;
        if (a == s->shapes || !isnan(shapes[a]))
            return complain(EXIT_BAD_INPUT,
                            a == s->shapes ? "--grid: '%s' is not a driven shape" : "--grid has '%s' twice",
                            ranges->names.at[i]);
        for (size_t point = 0; point < points; point++) {
            double share = count > 1 ? (double)(point / period % count) / (double)(count - 1) : 0;
            shapes[point * s->shapes + a] = (1 - share) * range[0] + share * range[1];
        }
    }
    for (size_t a = 0; a < s->shapes; a++) {
        if (isnan(shapes[a]))
            return complain(EXIT_BAD_INPUT, "--grid needs a range for '%s' too; to hold it, write '%s=0:0:1'",
                            s->shape_names[a], s->shape_names[a]);
    }
    return 0;
}

/* With no values, the header. Where a shape is singular, the cells stay empty. */
static void write_grid_row(const stride *s, output *out, const double *shapes)
{
    size_t left = s->shapes;
    for (size_t j = 0; j < s->n; j++)
        left += is_shape(s, j) ? 0 : s->shapes + s->pairs;
    for (size_t a = 0; a < s->shapes; a++) {
        if (shapes)
            write_numbers(out, shapes + a, 1, --left == 0);
        else
            write_name(out, --left == 0, "%s", s->shape_names[a]);
    }
    for (size_t column = 0, step; column < s->shapes + s->pairs; column++) {
        char name[512];
        const double *values = column_at(s, column, &step);
        if (!shapes)
            name_column(s, column, ",", name, sizeof name);
        for (size_t j = 0; j < s->n; j++) {
            if (is_shape(s, j))
                continue;
            if (shapes)
                write_numbers(out, values + j * step, 1, --left == 0);
            else
                write_name(out, --left == 0, "%s(%s,%s)", column < s->shapes ? "connection" : "curvature",
                           s->e.coordinates[j], name);
        }
    }
}

static int write_grid(const stride *s, const double *shapes, size_t points, double *values)
{
    stride at = *s;
    at.connection = values;
    at.curvature = values + points * s->n * s->shapes;
    int failure =
        heed(&s->e, pfaff_geometry_get_connection(s->e.geometry, shapes, points, at.connection, at.curvature));
    if (failure)
        return failure;
    output *out = output_of(OPTION_OUTPUT);
    size_t singular = 0;
    begin_rows(out);
    write_grid_row(&at, out, NULL);
    for (size_t point = 0; point < points && takes_rows(out); point++) {
        write_grid_row(&at, out, shapes + point * s->shapes);
        singular += isnan(at.connection[0]) != 0;
        at.connection += s->n * s->shapes;
        at.curvature += s->n * s->pairs;
    }
    failure = finish_rows(out);
    if (singular && !failure)
        warn("%zu of the %zu shapes are singular or out of reach, and their cells are empty", singular, points);
    return failure;
}

static int survey_grid(const stride *s, const settings *ranges)
{
    double count = 1, each = (double)(s->shapes + s->n * (s->shapes + s->pairs));
    for (size_t i = 0; i < ranges->names.count; i++)
        count *= ranges->values[3 * i + 2];
    if (check_limit(PFAFF_LIMIT_ROWS, count, "points of a grid") ||
        check_limit(PFAFF_LIMIT_MEMORY, count * each * sizeof(double), "bytes for a grid"))
        return EXIT_BAD_INPUT;
    size_t points = (size_t)count;
    double *shapes = calloc(points, (size_t)each * sizeof *shapes);
    if (!shapes)
        return complain(EXIT_RUN_FAILED, "out of memory");
    for (size_t a = 0; a < s->shapes; a++)
        shapes[a] = NAN;
    int failure = lay_grid(s, ranges, shapes, points);
    if (!failure)
        failure = write_grid(s, shapes, points, shapes + points * s->shapes);
    free(shapes);
    return failure;
}

static int open_stride(stride *s)
{
    int failure = count_of(&s->e, PFAFF_TRAIT_SHAPES, &s->shapes);
    if (failure || (failure = count_of(&s->e, PFAFF_TRAIT_CONNECTION, &s->kind)) != 0)
        return failure;
    s->n = pfaff_system_count(s->e.s.system, PFAFF_POSITIONS);
    s->pairs = s->shapes * (s->shapes - 1) / 2;
    s->shape_names = calloc(s->shapes + 1, sizeof *s->shape_names);
    s->connection = calloc(s->n * (s->shapes + s->pairs) + 1, sizeof *s->connection);
    if (!s->shape_names || !s->connection)
        return complain(EXIT_RUN_FAILED, "out of memory");
    s->curvature = s->connection + s->n * s->shapes;
    for (size_t a = 0; a < s->shapes; a++)
        s->shape_names[a] = pfaff_geometry_name(s->e.geometry, PFAFF_GEOMETRY_SHAPES, a);
    return 0;
}

int gait_command(const arguments *a)
{
    if (a->value[OPTION_GRID] &&
        (a->value[OPTION_JSON] || a->value[OPTION_UNTIL] || a->value[OPTION_EVERY] || a->value[OPTION_HTML]))
        return complain(
            EXIT_BAD_INPUT,
            "--grid writes CSV and follows no gait, so it takes no --json, --html, --until or --every");
    stride s = {.a = a};
    settings ranges = {0};
    int status = read_system(&s.e.s, a);
    if (status == 0)
        status = read_ranges(&ranges, s.e.s.system, a, OPTION_GRID);
    if (status == 0 && (status = open_geometry(&s.e, a)) == 0)
        status = open_stride(&s);
    if (status == 0)
        status = ranges.names.count ? survey_grid(&s, &ranges) : report(&s);
    free_settings(&ranges);
    free(s.shape_names);
    free(s.connection);
    free(s.moved);
    pfaff_path_free(s.path);
    close_exploration(&s.e);
    return status;
}

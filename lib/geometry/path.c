#include "geometry/path.h"
#include <string.h>

pfaff_status pfaff__trace(pfaff_path **path, pfaff_geometry *geometry,
                          void (*work)(pfaff__space *space, void *argument), void *argument)
{
    if (path)
        *path = NULL;
    if (!geometry)
        return PFAFF_E_ARGUMENT;
    return path ? pfaff__explore(geometry, work, argument, path)
                : pfaff__fail(&geometry->message, PFAFF_E_ARGUMENT, "the place for the path is NULL");
}

pfaff_path *pfaff__path_begin(pfaff__space *space)
{
    const pfaff__host *host = space->job.host;
    pfaff_path *path = host->allocate(host->allocator_user, sizeof *path);
    if (!path)
        pfaff__throw(&space->job, PFAFF_E_MEMORY, "out of memory");
    *path = (pfaff_path){.host = *host, .heap.job = &space->job, .miss = NAN};
    space->path = path;
    pfaff__path_add_column(path, "t");
    return path;
}

void pfaff__path_add_column(pfaff_path *path, const char *name)
{
    const char *own = pfaff__print(&path->heap, "%s", name);
    PFAFF__PUSH(&path->heap, path->names, own);
}

pfaff__formula *pfaff__path_of_motion(pfaff__space *space)
{
    const pfaff_system *s = space->s;
    pfaff_path *path = pfaff__path_begin(space);
    pfaff__nodes outputs = {0};
    for (size_t i = 0; i < 2 * s->n; i++)
        pfaff__path_add_column(path, pfaff__name_in_y(s, i));
    for (size_t i = 0; i < s->outputs.count; i++) {
        pfaff__node output = s->results[PROGRAM_OUTPUTS].at[i];
        if (pfaff__uses(space->g, output) &
            ~(USES_COORDINATES | USES(VAR_TIME) | USES(VAR_PARAMETER) | USES(VAR_INPUT)))
            continue;
        pfaff__path_add_column(path, s->outputs.at[i].name);
        PFAFF__PUSH(space->heap, outputs, output);
    }
    return pfaff__formula_of(space, outputs.at, outputs.count);
}

double *pfaff__path_add_row(pfaff_path *path, double t)
{
    PFAFF__RESERVE(&path->heap, path->values, path->values.count + path->names.count);
    double *row = path->values.at + path->values.count;
    path->values.count += path->names.count;
    *row = t;
    return row + 1;
}

void pfaff__path_record(pfaff__space *space, const pfaff__formula *outputs, double t)
{
    size_t state = 2 * space->s->n;
    double *row = memcpy(pfaff__path_add_row(space->path, t), space->y, state * sizeof *row);
    space->setting[0] = t;
    memcpy(row + state, pfaff__work_out(space, outputs), (space->path->names.count - 1 - state) * sizeof *row);
}

double pfaff__row_time(pfaff__space *space, size_t row, double from, double to, double every)
{
    enum { USUAL_INTERVALS = 200 };
    if (!(every >= 0))
        pfaff__throw(&space->job, PFAFF_E_ARGUMENT,
                     "the interval between rows must be positive, or 0 for the default");
    if (every > 0 && (to - from) / every > (double)space->job.host->limit[PFAFF_LIMIT_ROWS])
        pfaff__throw(&space->job, PFAFF_E_LIMIT, "rows at intervals of %s are past the 'rows' limit of %zu",
                     pfaff__show(every).text, space->job.host->limit[PFAFF_LIMIT_ROWS]);
    if (row % 64 == 63)
        pfaff__poll(&space->job);
    every = every > 0 ? fmin(every, to - from) : (to - from) / USUAL_INTERVALS;
    double t = from + (double)row * every;
    return t < to - 1e-9 * every ? t : to;
}

void pfaff_path_free(pfaff_path *path)
{
    if (!path)
        return;
    pfaff__heap_release(&path->heap, &path->host);
    path->host.release(path->host.allocator_user, path);
}

size_t pfaff_path_rows(const pfaff_path *path)
{
    return path ? path->values.count / path->names.count : 0;
}

size_t pfaff_path_columns(const pfaff_path *path)
{
    return path ? path->names.count : 0;
}

const char *pfaff_path_name(const pfaff_path *path, size_t column)
{
    return column < pfaff_path_columns(path) ? path->names.at[column] : NULL;
}

pfaff_status pfaff_path_get(const pfaff_path *path, size_t first, size_t rows, double *values, size_t count)
{
    size_t all = pfaff_path_rows(path);
    if (!path || !values || first > all || rows > all - first || rows * path->names.count > count)
        return PFAFF_E_ARGUMENT;
    memcpy(values, path->values.at + first * path->names.count, rows * path->names.count * sizeof *values);
    return PFAFF_OK;
}

double pfaff_path_length(const pfaff_path *path)
{
    return path ? path->values.at[path->values.count - path->names.count] - path->values.at[0] : NAN;
}

double pfaff_path_miss(const pfaff_path *path)
{
    return path ? path->miss : NAN;
}

const char *pfaff_path_description(const pfaff_path *path)
{
    return path ? path->description.text : "";
}

const char *pfaff_path_warnings(const pfaff_path *path)
{
    return path ? path->warnings.text : "";
}

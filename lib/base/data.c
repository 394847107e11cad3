/* The public handle on a CSV file. */
#include "base/csv.h"
#include "base/names.h"
#include <string.h>

enum { MOST_LISTED = 12 };

struct pfaff_data {
    pfaff__host host;
    pfaff__heap heap;
    pfaff__message message;
    pfaff__csv csv;
};

/* 3 for the very name, 2 with a unit after it, 1 in other case, else 0. An index, as in x[1], is no unit. */
static int likeness(const char *heading, const char *name)
{
    size_t length = strlen(name);
    if (!length || !pfaff__begins_with(heading, name))
        return 0;
    const char *rest = heading + length, *unit = rest + strspn(rest, " ");
    bool index = unit == rest && *unit == '[' && unit[1 + strspn(unit + 1, "-0123456789, ")] == ']';
    bool closed = *unit && strpbrk(unit, ")]") == unit + strlen(unit) - 1;
    if (*rest && !((*unit == '(' || *unit == '[') && closed && !index) && strncmp(rest, " / ", 3) != 0)
        return 0;
    size_t first;
    pfaff__letter_at(name, &first);
    return strncmp(heading, name, length) == 0 ? 2 + !*rest : length > first;
}

pfaff_status pfaff__csv_find(const pfaff__csv *csv, const char *name, size_t *column, pfaff__message *message)
{
    size_t found = 0, twin = 0, named = 0;
    int best = 0;
    pfaff__name_room room;
    name = pfaff__respell_in(&room, name, &(size_t){strlen(name)});
    for (size_t i = 0; i < csv->columns; i++) {
        int like = likeness(csv->names[i], name);
        twin = like > best ? 0 : like == best ? i : twin;
        found = like > best ? i : found;
        best = like > best ? like : best;
    }
    if (best && twin)
        return pfaff__fail(message, PFAFF_E_FILE, "columns %zu and %zu of '%s' are both named '%s'; rename one",
                           found + 1, twin + 1, csv->path, name);
    if (best) {
        *column = found;
        return PFAFF_OK;
    }
    pfaff__fail(message, PFAFF_E_ARGUMENT, "'%s' has no column named '%s'", csv->path, name);
    pfaff__suggestion suggestion = {.wrong = name};
    for (size_t i = 0; i < csv->columns; i++) {
        pfaff__suggest(&suggestion, csv->names[i]);
        if (csv->names[i][0] && named++ < MOST_LISTED)
            pfaff__append(message, "%s'%s'", named > 1 ? ", " : "; it has ", pfaff__quote(csv->names[i]).text);
    }
    if (named > MOST_LISTED)
        pfaff__append(message, " and %zu more", named - MOST_LISTED);
    if (suggestion.best && (named > MOST_LISTED || suggestion.distance == 0))
        pfaff__append(message, "%s", pfaff__hint_of(&suggestion).text);
    if (!named)
        pfaff__append(message, "; it has no header, so put a row of names above the numbers");
    return PFAFF_E_ARGUMENT;
}

static void load(void *argument)
{
    pfaff_data *data = argument;
    data->csv = pfaff__read_csv(&data->heap, data->csv.path, NAMED_BY_HOST);
}

pfaff_status pfaff_data_load(pfaff_data **data, const char *path, pfaff_context *context)
{
    if (data)
        *data = NULL;
    if (!data || !path)
        return pfaff__context_report(context, PFAFF_E_ARGUMENT, "the path or the place for the data is NULL");
    pfaff__host host = pfaff__host_of(context);
    pfaff_data *made = host.allocate(host.allocator_user, sizeof *made);
    if (!made)
        return pfaff__context_report(context, PFAFF_E_MEMORY, "out of memory");
    pfaff__job job = {.host = &made->host, .message = &made->message};
    *made = (pfaff_data){.host = host, .heap.job = &job, .csv.path = path};
    pfaff_status status = pfaff__protect(&job, load, made);
    made->heap.job = NULL;
    pfaff__context_report(context, status, made->message.text);
    if (status == PFAFF_OK)
        *data = made;
    else
        pfaff_data_free(made);
    return status;
}

void pfaff_data_free(pfaff_data *data)
{
    if (!data)
        return;
    pfaff__heap_release(&data->heap, &data->host);
    data->host.release(data->host.allocator_user, data);
}

const char *pfaff_data_message(const pfaff_data *data)
{
    return data ? data->message.text : "";
}

size_t pfaff_data_rows(const pfaff_data *data)
{
    return data ? data->csv.rows : 0;
}

size_t pfaff_data_columns(const pfaff_data *data)
{
    return data ? data->csv.columns : 0;
}

const char *pfaff_data_name(const pfaff_data *data, size_t column)
{
    return column < pfaff_data_columns(data) ? data->csv.names[column] : NULL;
}

size_t pfaff_data_line(const pfaff_data *data, size_t row)
{
    return row < pfaff_data_rows(data) ? data->csv.row[row].line : 0;
}

pfaff_status pfaff_data_find(pfaff_data *data, const char *name, size_t *column)
{
    if (!data)
        return PFAFF_E_ARGUMENT;
    if (!name || !column)
        return pfaff__fail(&data->message, PFAFF_E_ARGUMENT, "the name or the place for the column is NULL");
    return pfaff__csv_find(&data->csv, name, column, &data->message);
}

pfaff_status pfaff_data_get(pfaff_data *data, size_t column, double *values, size_t count)
{
    if (!data)
        return PFAFF_E_ARGUMENT;
    if (column >= data->csv.columns)
        return pfaff__fail(&data->message, PFAFF_E_ARGUMENT, "'%s' has only %zu columns", data->csv.path,
                           data->csv.columns);
    if (!values || count < data->csv.rows)
        return pfaff__fail(&data->message, PFAFF_E_ARGUMENT, "the array needs room for %zu values",
                           data->csv.rows);
    return pfaff__csv_column(&data->csv, column, values, &data->message);
}

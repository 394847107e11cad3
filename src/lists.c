/* Options whose values are lists. */
#include "lists.h"
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

char *cut_item(char **list, char separator)
{
    char *item = *list + strspn(*list, " "), *end = item;
    for (int depth = 0; *end && (*end != separator || depth > 0); end++)
        depth += (*end == '(' || *end == '[') - (*end == ')' || *end == ']');
    *list = *end ? end + 1 : NULL;
    while (end > item && end[-1] == ' ')
        end--;
    *end = 0;
    return item;
}

bool add_item(item_list *items, const char *item)
{
    char **more = realloc(items->at, (items->count + 1) * sizeof *more);
    if (!more)
        return false;
    items->at = more;
    more[items->count] = strdup(item);
    return more[items->count++] != NULL;
}

static bool is_digit(char c)
{
    return isdigit((unsigned char)c);
}

/* No item begins with a digit, so in x=1,5 the comma parts none. */
static int read_list(item_list *items, option which, const char *text)
{
    char *copy = strdup(text), *list = copy;
    int refusal = copy ? 0 : complain(EXIT_RUN_FAILED, "out of memory");
    while (list && !refusal) {
        if (!add_item(items, cut_item(&list, ',')))
            refusal = complain(EXIT_RUN_FAILED, "out of memory");
        else if (list && list - copy >= 2 && is_digit(list[0]) && is_digit(text[list - copy - 2]))
            refusal =
                complain(EXIT_BAD_INPUT, "%s: '%s' seems to have a decimal comma; write a point, as in 1.5",
                         option_name(which), text);
    }
    free(copy);
    return refusal;
}

int read_items(item_list *items, const arguments *a, option which)
{
    *items = (item_list){0};
    int refusal = 0;
    for (size_t i = 0; i < a->given_count && !refusal; i++)
        refusal = a->given[i].which == which ? read_list(items, which, a->given[i].value) : 0;
    return refusal;
}

void free_items(item_list *items)
{
    for (size_t i = 0; i < items->count; i++)
        free(items->at[i]);
    free(items->at);
}

int read_formula(pfaff_system *system, option which, const char *formula, double *value)
{
    pfaff_status status = pfaff_system_evaluate(system, formula, value);
    return status == PFAFF_OK ? 0 : fail(status, "%s: %s", option_name(which), pfaff_system_message(system));
}

static int read_setting(pfaff_system *system, option which, char *text, size_t count, double *values)
{
    const char *name = cut_item(&text, '=');
    size_t parts = 0;
    for (; text && parts < count; parts++) {
        pfaff_status status = pfaff_system_evaluate(system, cut_item(&text, ':'), &values[parts]);
        if (status != PFAFF_OK)
            return fail(status, "%s %s: %s", option_name(which), name, pfaff_system_message(system));
    }
    if (!name[0] || text || parts < count)
        return complain(EXIT_BAD_INPUT, "%s takes %s", option_name(which),
                        which == OPTION_LIMIT ? "NAME=N, as in 'rows=1e9'"
                        : count == 1          ? "NAME=VALUE, as in 'x=1,heading=90deg'"
                                              : "NAME=FROM:TO:COUNT, as in 'release=10deg:80deg:8'");
    if (count == 3 && (!(values[2] >= 1 && values[2] <= 1e15) || values[2] != floor(values[2])))
        return complain(EXIT_BAD_INPUT, "%s %s: the last of FROM:TO:COUNT is how many values to take, not %g",
                        option_name(which), name, values[2]);
    return 0;
}

static int read_settings(settings *given, pfaff_system *system, const arguments *a, option which, size_t count)
{
    *given = (settings){0};
    int refusal = read_items(&given->names, a, which);
    if (refusal)
        return refusal;
    given->values = calloc(given->names.count + 1, count * sizeof *given->values);
    if (!given->values)
        return complain(EXIT_RUN_FAILED, "out of memory");
    for (size_t i = 0; i < given->names.count && !refusal; i++)
        refusal = read_setting(system, which, given->names.at[i], count, given->values + i * count);
    return refusal;
}

int read_values(settings *given, pfaff_system *system, const arguments *a, option which)
{
    return read_settings(given, system, a, which, 1);
}

int read_ranges(settings *given, pfaff_system *system, const arguments *a, option which)
{
    return read_settings(given, system, a, which, 3);
}

void free_settings(settings *given)
{
    free_items(&given->names);
    free(given->values);
}

/* Options whose values are lists. */
#include "lists.h"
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

static bool add_item(item_list *items, const char *item)
{
    char **more = realloc(items->at, (items->count + 1) * sizeof *more);
    if (!more)
        return false;
    items->at = more;
    more[items->count] = strdup(item);
    return more[items->count++] != NULL;
}

int read_items(item_list *items, const arguments *a, option which)
{
    *items = (item_list){0};
    bool has_room = true;
    for (size_t i = 0; i < a->given_count && has_room; i++) {
        if (a->given[i].which != which)
            continue;
        char *copy = strdup(a->given[i].value), *list = copy;
        has_room = copy != NULL;
        while (list && has_room)
            has_room = add_item(items, cut_item(&list, ','));
        free(copy);
    }
    return has_room ? 0 : complain(EXIT_RUN_FAILED, "out of memory");
}

void free_items(item_list *items)
{
    for (size_t i = 0; i < items->count; i++)
        free(items->at[i]);
    free(items->at);
}

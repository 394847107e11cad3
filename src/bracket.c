/* pfaff bracket: fields and their brackets at the start, and the loops that show them. */
#include "exploration.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORDS = 1000, LONGEST = 64 };

typedef struct {
    const char *word;
    size_t length; /* how many fields it has */
    int is_admissible;
    double *values; /* the bracket, where its loop ends, and that over size^length */
} entry;

typedef struct {
    exploration e;
    const arguments *a;
    size_t axes, fields, depth;
    const char **axis_names;
    item_list words;
    entry *entries;
} listing;

static bool is_least_rotation(const size_t *letters, size_t length)
{
    for (size_t shift = 1; shift < length; shift++) {
        size_t i = 0;
        while (i < length && letters[i] == letters[(i + shift) % length])
            i++;
        if (i == length || letters[i] > letters[(i + shift) % length])
            return false;
    }
    return true;
}

/* A Lyndon word splits before its longest tail that is one too. */
static void spell(const listing *l, FILE *text, const size_t *letters, size_t length)
{
    size_t split = 1;
    if (length == 1) {
        (void)fputs(pfaff_geometry_name(l->e.geometry, PFAFF_GEOMETRY_FIELDS, letters[0]), text);
        return;
    }
    while (!is_least_rotation(letters + split, length - split))
        split++;
    (void)fputc('[', text);
    spell(l, text, letters, split);
    (void)fputs(", ", text);
    spell(l, text, letters + split, length - split);
    (void)fputc(']', text);
}

static int add_word(listing *l, const size_t *letters, size_t length)
{
    if (l->words.count == MOST_WORDS)
        return complain(EXIT_BAD_INPUT, "there are over %d such brackets; choose some with --of", MOST_WORDS);
    if (check_limit(PFAFF_LIMIT_ROWS, (double)l->words.count + 1, "brackets"))
        return EXIT_BAD_INPUT;
    char *word = NULL;
    size_t size;
    FILE *text = open_memstream(&word, &size);
    if (text)
        spell(l, text, letters, length);
    bool is_added = text && fclose(text) == 0 && add_item(&l->words, word);
    free(word);
    return is_added ? 0 : complain(EXIT_RUN_FAILED, "out of memory");
}

/* Lyndon's words are a basis of all brackets. They come in order by Duval's algorithm. */
static int list_words(listing *l, size_t length)
{
    size_t letters[LONGEST] = {0}, count = l->fields > 0;
    int failure = 0;
    while (count && !failure) {
        failure = count == length ? add_word(l, letters, length) : 0;
        for (size_t period = count; count < length; count++)
            letters[count] = letters[count - period];
        while (count && letters[count - 1] == l->fields - 1)
            count--;
        if (count)
            letters[count - 1]++;
    }
    return failure;
}

static int choose_words(listing *l)
{
    item_list asked = {0};
    int failure = read_count(&l->e, l->a, OPTION_DEPTH, l->a->value[OPTION_OF] ? 1 : 2, &l->depth);
    if (!failure && l->depth > LONGEST)
        failure = complain(EXIT_BAD_INPUT, "--depth is at most %d; write deeper brackets with --of", LONGEST);
    for (size_t length = 1; length <= l->depth && !failure; length++)
        failure = list_words(l, length);
    if (!failure)
        failure = read_items(&asked, l->a, OPTION_OF);
    for (size_t i = 0; i < asked.count && !failure; i++)
        failure = add_item(&l->words, asked.at[i]) ? 0 : complain(EXIT_RUN_FAILED, "out of memory");
    free_items(&asked);
    return failure;
}

/* A bracket opens where a name or a bracket does not end just before. */
static size_t length_of(const char *word)
{
    size_t length = 1;
    char before = ',';
    for (; *word; word++) {
        length += *word == '[' && (before == ',' || before == '[');
        if (*word != ' ')
            before = *word;
    }
    return length;
}

static int drive_loop(const listing *l, const entry *item)
{
    pfaff_path *path = NULL;
    double *ends = NULL, size = l->e.s.number[OPTION_SIZE];
    int failure = heed(&l->e, pfaff_geometry_loop(&path, l->e.geometry, item->word, size));
    if (!failure)
        failure = read_ends(path, &ends);
    for (size_t j = 0; j < l->axes && !failure; j++) {
        double moved = item->values[l->axes + j] = ends[l->axes + 2 + j] - ends[1 + j];
        item->values[2 * l->axes + j] = moved / pow(size, (double)item->length);
    }
    if (!failure && item == l->entries + l->words.count - 1)
        failure = write_path(path);
    free(ends);
    pfaff_path_free(path);
    return failure;
}

static bool has_loop(const listing *l, const entry *item)
{
    return l->a->value[OPTION_SIZE] && (item->length > 1 || (size_t)(item - l->entries) >= l->fields);
}

static int work_out(listing *l)
{
    l->entries = calloc(l->words.count + 1, sizeof *l->entries + 3 * l->axes * sizeof(double));
    l->axis_names = calloc(l->axes, sizeof *l->axis_names);
    if (!l->entries || !l->axis_names)
        return complain(EXIT_RUN_FAILED, "out of memory");
    for (size_t j = 0; j < l->axes; j++)
        l->axis_names[j] = pfaff_geometry_name(l->e.geometry, PFAFF_GEOMETRY_AXES, j);
    int failure = 0;
    for (size_t i = 0; i < l->words.count && !failure; i++) {
        entry *item = &l->entries[i];
        *item = (entry){l->words.at[i], length_of(l->words.at[i]), 0,
                        (double *)(l->entries + l->words.count) + 3 * l->axes * i};
        failure = heed(&l->e, pfaff_geometry_bracket(l->e.geometry, item->word, item->values, l->axes,
                                                     &item->is_admissible));
        if (!failure && has_loop(l, item))
            failure = drive_loop(l, item);
    }
    return failure;
}

static void write_json(const listing *l)
{
    printf("{\"brackets\": [");
    for (const entry *item = l->entries; item < l->entries + l->words.count; item++) {
        printf("%s{\"word\": ", item > l->entries ? ",\n  " : "\n  ");
        write_json_text(stdout, item->word);
        printf(", \"admissible\": %s, \"value\": ", item->is_admissible < 0 ? "null"
                                                    : item->is_admissible   ? "true"
                                                                            : "false");
        write_json_values(l->axis_names, item->values, l->axes, 1);
        if (has_loop(l, item)) {
            printf(", \"displacement\": ");
            write_json_values(l->axis_names, item->values + l->axes, l->axes, 1);
        }
        printf("}");
    }
    printf("\n]}\n");
}

static void write_text(const listing *l)
{
    int width = l->a->value[OPTION_SIZE] ? 18 : 0;
    for (size_t i = 0; i < l->words.count; i++)
        width = width_of(l->words.at[i]) > width ? width_of(l->words.at[i]) : width;
    write_heading(width, l->axis_names, l->axes);
    for (const entry *item = l->entries; item < l->entries + l->words.count; item++) {
        char label[32];
        write_line(item->word, width, l->axis_names, item->values, l->axes, 1, 0);
        printf("%s\n", item->is_admissible == 0 ? "  not admissible" : "");
        for (size_t part = 1; part < 3 && has_loop(l, item); part++) {
            (void)snprintf(label, sizeof label, part == 1 ? "  its loop moves" : "  over size^%zu",
                           item->length);
            write_line(label, width, l->axis_names, item->values + part * l->axes, l->axes, 1,
                       pow(l->e.s.number[OPTION_SIZE], part == 1 ? 1 : 1 - (double)item->length));
            printf("\n");
        }
    }
}

static int add_fields(pfaff_system *system, const arguments *a)
{
    for (const given_option *given = a->given; given < a->given + a->given_count; given++) {
        char *text = given->which == OPTION_FIELD ? malloc(strlen(given->value) + sizeof "field ") : NULL;
        if (given->which == OPTION_FIELD && !text)
            return complain(EXIT_RUN_FAILED, "out of memory");
        if (text && sprintf(text, "field %s", given->value) > 0)
            pfaff_system_add_text(system, text); /* a failure shows when the system is next used */
        free(text);
    }
    return 0;
}

int bracket_command(const arguments *a)
{
    if (a->value[OPTION_OUTPUT] && !a->value[OPTION_SIZE])
        return complain(EXIT_BAD_INPUT, "-o writes the loop of the last bracket, and needs its --size");
    listing l = {.a = a};
    int status = read_system(&l.e.s, a);
    if (status == 0)
        status = add_fields(l.e.s.system, a);
    if (status == 0 && (status = open_geometry(&l.e, a)) == 0 &&
        (status = count_of(&l.e, PFAFF_TRAIT_AXES, &l.axes)) == 0)
        status = count_of(&l.e, PFAFF_TRAIT_FIELDS, &l.fields);
    if (status == 0 && (status = choose_words(&l)) == 0)
        status = work_out(&l);
    if (status == 0 && l.fields < 2)
        complain(0, "note: a bracket takes two fields, and there %s", l.fields ? "is only one" : "are none");
    if (status == 0 && a->command->has_report(a))
        (a->value[OPTION_JSON] ? write_json : write_text)(&l);
    free(l.entries);
    free(l.axis_names);
    free_items(&l.words);
    close_exploration(&l.e);
    return status;
}

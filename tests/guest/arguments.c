/* A good value for each parameter of the header. A new function may need a line here. */
#include "guest/calls.h"

/* The first line counts whose `part` is in the function's name, and whose `names` have the parameter's. */
static const struct {
    const char *part, *names, *text;
    double number;
} known[] = {
    {"data_load", "path", "doc/examples/swings.csv"},
    {"system_load", "path", "doc/examples/pendulum.pfaff"},
    {"add_file", "path", "tests/guest/addition.pfaff"},
    {"", "text", "coord w\nkinetic w'^2"},
    {"set_one_sided", "name", "floor"},
    {"set_watch", "name", "wall"},
    {"system_set_", "name", "c"},
    {"find_constraint", "name", "c"},
    {"add_guess", "name", "x"},
    {"system_add_", "name", "new"},
    {"override", "name", "new"},
    {"vary", "name", "g"},
    {"", "name on", "x"},
    {"add_start", "formula", "x"},
    {"", "formula force restitution limit sliding", "0.5"},
    {"", "equation motion", "x = 1"},
    {"", "motors", "x"},
    {"", "condition", "t < 1"},
    {"", "input", "u"},
    {"", "word", "[X1, X2]"},
    {"", "prefix header_name", "ball"},
    {"picture", "names", "t"},
    {"steer", "names", "x"},
    {"", "names", "g"},
    {"set_limit", "value", .number = 1000},
    {"_at", "quantity", .number = PFAFF_POSITIONS},
    {"set_all", "count", .number = 2},
    {"guess_all", "count", .number = 2},
    {"add_rows", "count", .number = 6},
    {"sample_ledger", "count", .number = PFAFF_WORK_EDITS + 1},
    {"set_engine", "engine", .number = PFAFF_ENGINE_NATIVE},
    {"ensemble_vary", "count", .number = 2},
    {"study_vary", "high", .number = 20},
    {"", "name_count rows points side keep at_start threads lanes passes searches quantity sought radius",
     .number = 1},
    {"", "method stabilization kind", .number = 1},
    {"", "index column row by first limit status statistic account array tally finding trait list",
     .number = 0},
    {"", "gears notation caption low from seconds setting", .number = 0},
    {"", "tolerance", .number = 1e-6},
    {"", "until t value step every alpha beta to distance", .number = 0.125},
};

bool is_among(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (const char *at = list; (at = strstr(at, word)) != NULL; at++) {
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == 0))
            return true;
    }
    return false;
}

const function *function_named(const char *name)
{
    for (size_t i = 0; i < function_count; i++) {
        if (strcmp(functions[i].name, name) == 0)
            return &functions[i];
    }
    return NULL;
}

static size_t look_up(const function *f, const parameter *p, bool is_text)
{
    for (size_t i = 0; i < COUNT(known); i++) {
        if (strstr(f->name, known[i].part) && is_among(p->name, known[i].names) && !known[i].text != is_text)
            return i;
    }
    fail_msg("no good value is known for '%s %s' of %s", p->type, p->name, f->name);
    return 0;
}

static void *allocate(void *user, size_t size)
{
    return malloc(size);
}

static void release(void *user, void *block)
{
    free(block);
}

/* Each stands for a callback that has nothing to say. Only their results are looked at. */
#define AGREE(name, ...)                              \
    static pfaff_status name(void *user, __VA_ARGS__) \
    {                                                 \
        return PFAFF_OK;                              \
    }
AGREE(write_fn, const char *bytes, size_t length)
AGREE(file_filter_fn, const char *path)
AGREE(file_source_fn, const char *path, const void **bytes, size_t *length)
AGREE(monitor_fn, double t)
AGREE(values_fn, const pfaff_point *point, double *values)
AGREE(rows_fn, const pfaff_point *point, double *a, double *a0)
AGREE(event_fn, pfaff_integrator *run)
AGREE(member_fn, size_t member, const double *row, size_t count, pfaff_status status, const char *message)
AGREE(row_fn, const double *row, size_t count)

static value good_callback(const function *f, const parameter *p)
{
#define KIND(type, name)                       \
    {                                          \
        "pfaff_" #type, (void (*)(void))(name) \
    }
    static const struct {
        const char *type;
        void (*function)(void);
    } kinds[] = {KIND(allocate_fn, allocate),
                 KIND(release_fn, release),
                 KIND(write_fn, write_fn),
                 KIND(file_filter_fn, file_filter_fn),
                 KIND(file_source_fn, file_source_fn),
                 KIND(monitor_fn, monitor_fn),
                 KIND(values_fn, values_fn),
                 KIND(rows_fn, rows_fn),
                 KIND(event_fn, event_fn),
                 KIND(member_fn, member_fn),
                 KIND(row_fn, row_fn)};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (strcmp(kinds[i].type, p->type) == 0)
            return (value){.function = kinds[i].function};
    }
    fail_msg("no callback is known for '%s' of %s", p->type, f->name);
    return (value){0};
}

static saved state_of(scene *s, const function *f)
{
    if (!s->state.bytes)
        assert_ok(pfaff_integrator_save(handle_of(s, f, "pfaff_integrator *"), gather, &s->state));
    return s->state;
}

static void *good_pointer(scene *s, const function *f, size_t k)
{
    const parameter *p = &f->parameters[k];
    model_text type = {""};
    append(&type, "pfaff_%s *", p->name);
    void *handle = handle_of(s, f, strcmp(p->type, "void *") == 0 && k == 0 ? type.text : p->type);
    if (handle)
        return handle;
    if (strcmp(p->name, "bytes") == 0)
        return state_of(s, f).bytes;
    if (strcmp(p->type, "const char *") == 0)
        return (void *)known[look_up(f, p, true)].text;
    if (strcmp(p->type, "const char *const *") == 0)
        return (void *)&known[look_up(f, p, true)].text;
    if (strstr(p->type, "**"))
        return (void *)&s->made;
    for (size_t i = 0; i < 16; i++)
        s->numbers[k][i] = strcmp(p->name, "from") == 0 ? 0 : 0.5 + 0.25 * (double)i;
    return s->numbers[k];
}

/* An array that is filled has plenty of room. One that is read has one entry, unless a line above says more. */
static double good_number(scene *s, const function *f, size_t k)
{
    const parameter *p = &f->parameters[k];
    if (strcmp(p->name, "length") == 0)
        return (double)state_of(s, f).length;
    if (strcmp(p->type, "size_t") == 0 && is_among(p->name, "count size")) {
        const char *before = f->parameters[k - 1].type;
        if (strstr(before, "*") && !strstr(before, "const") && !strstr(f->name, "ledger"))
            return ROOM;
        if (!strstr(f->name, "_all") && !strstr(f->name, "add_rows") && !strstr(f->name, "_vary") &&
            !strstr(f->name, "ledger"))
            return 1;
    }
    if (strcmp(p->type, "double") == 0 && is_among(p->name, "limit size"))
        return 0.125;
    if (strstr(f->name, "_sample") && strcmp(p->name, "t") == 0)
        return pfaff_integrator_time(s->run);
    return known[look_up(f, p, false)].number;
}

void good_arguments(scene *s, const function *f, value *arguments)
{
    for (size_t k = 0; k < f->count; k++) {
        const parameter *p = &f->parameters[k];
        if (strstr(p->type, "_fn")) {
            arguments[k] = good_callback(f, p);
        } else if (strstr(p->type, "*")) {
            arguments[k] = (value){.pointer = good_pointer(s, f, k)};
        } else {
            double number = good_number(s, f, k);
            arguments[k] = (value){.number = number, .whole = (long long)number};
        }
    }
}

value make_call(scene *s, const function *f, const value *arguments)
{
    s->made = NULL;
    s->polls = 0;
    value result = f->call(arguments);
    if (s->made) {
        const char *type = f->parameters[0].type;
        model_text name = {""};
        append(&name, "%.*s_free", (int)strcspn(type, " "), type);
        function_named(name.text)->call(&(value){.pointer = s->made});
    }
    return result;
}

/* Every function of the header is called rightly, and then with each argument wrong in each way. */
#include "guest/calls.h"

typedef enum { SURVIVES, SUCCEEDS, FAILS } demand;

typedef struct {
    const function *f;
    size_t k; /* the argument that is wrong */
    scene *scene;
    value arguments[MOST_PARAMETERS];
} trial;

static int faults, trials;

static void complain(const trial *t, const char *how, const char *what)
{
    print_error("%s, '%s' %s: %s\n", t->f->name, t->f->count ? t->f->parameters[t->k].name : "", how, what);
    faults++;
}

static bool gives_status(const function *f)
{
    return strcmp(f->result, "pfaff_status") == 0;
}

/* A function without a status gives nothing, zero or NaN. */
static bool has_failed(const function *f, value result)
{
    if (gives_status(f))
        return result.whole < 0;
    if (strcmp(f->result, "const char *") == 0)
        return !result.pointer || !*(char *)result.pointer || strcmp(result.pointer, "unknown status") == 0;
    if (strcmp(f->result, "pfaff_engine") == 0)
        return result.whole == PFAFF_ENGINE_REFERENCE;
    return strcmp(f->result, "double") == 0 ? isnan(result.number) : !result.pointer && !result.whole;
}

/* That of the first handle that can keep one, or NULL. */
static const char *message_of(const trial *t)
{
    for (size_t k = 0; k < t->f->count; k++) {
        const char *type = t->f->parameters[k].type;
        model_text name = {""};
        append(&name, "%.*s_message", (int)strcspn(type, " "), type);
        const function *reader = strstr(type, "**") ? NULL : function_named(name.text);
        if (reader)
            return t->arguments[k].pointer ? reader->call(&t->arguments[k]).pointer : NULL;
    }
    return NULL;
}

static trial begin(const function *f, size_t k, bool is_fresh)
{
    trial t = {f, k, new_scene(is_fresh)};
    good_arguments(t.scene, f, t.arguments);
    return t;
}

/* What is added to a system may only be looked at once it is compiled, or its run starts. */
static bool fails_later(scene *s)
{
    return s->unfinished &&
           (pfaff_system_compile(s->unfinished) < 0 ||
            pfaff_integrator_create(&s->run, s->unfinished, NULL) < 0 || pfaff_integrator_start(s->run) < 0);
}

/* A refusal must leave the handles fit for the right call, but for a system, whose first failure sticks. */
static void finish(trial *t, const char *how, demand wanted)
{
    value result = make_call(t->scene, t->f, t->arguments);
    const char *message = message_of(t);
    bool is_refused = gives_status(t->f) && result.whole < 0;
    if (wanted == FAILS && !has_failed(t->f, result) && !fails_later(t->scene))
        complain(t, how, "it was accepted");
    if (wanted == SUCCEEDS && is_refused)
        complain(t, how, message ? message : "it was refused");
    if (is_refused && message && !*message)
        complain(t, how, "there is no message");
    if (is_refused && wanted == FAILS && !t->scene->unfinished && !t->scene->is_fresh) {
        good_arguments(t->scene, t->f, t->arguments);
        if (make_call(t->scene, t->f, t->arguments).whole < 0)
            complain(t, how, "the right call fails afterwards");
    }
    free_scene(t->scene);
    trials++;
}

static void try_value(const function *f, size_t k, value wrong, const char *how, demand wanted)
{
    trial t = begin(f, k, false);
    t.arguments[k] = wrong;
    finish(&t, how, wanted);
}

static void for_each_parameter(void (*try)(const function *f, size_t k, const parameter *p), int least)
{
    faults = trials = 0;
    for (const function *f = functions; f < functions + function_count; f++) {
        for (size_t k = 0; k < f->count; k++) {
            if (!strstr(f->name, "_free"))
                try(f, k, &f->parameters[k]);
            else
                f->call(&(value){0});
        }
    }
    assert_int_equal(faults, 0);
    assert_in_range(trials, least, INT32_MAX);
}

static bool has_type(const parameter *p, const char *type)
{
    return strcmp(p->type, type) == 0;
}

static void every_exported_function_is_tried(void **state)
{
    FILE *map = fopen("lib/pfaff.map", "r");
    char word[128];
    size_t count = 0;
    assert_non_null(map);
    while (fscanf(map, " %127[^; \n]%*c", word) == 1) {
        if (strncmp(word, "pfaff_", 6) == 0 && ++count && !function_named(word))
            fail_msg("%s is not tried", word);
    }
    assert_int_equal(fclose(map), 0);
    assert_int_equal(count, function_count);
}

static void try_rightly(const function *f, size_t k, const parameter *p)
{
    if (k == 0) {
        trial t = begin(f, k, false);
        finish(&t, "being right", SUCCEEDS);
    }
}

static void the_right_calls_succeed(void **state)
{
    for_each_parameter(try_rightly, 150);
}

static void try_null(const function *f, size_t k, const parameter *p)
{
    bool is_optional = p->may_be_null || strstr(p->name, "user");
    if (strstr(p->type, "*") || strstr(p->type, "_fn"))
        try_value(f, k, (value){0}, "being NULL", is_optional ? SUCCEEDS : FAILS);
    if (has_type(p, "const char *const *"))
        try_value(f, k, (value){.pointer = (void *)&(const char *){NULL}}, "holding NULL", FAILS);
}

static void null_is_refused_unless_the_header_allows_it(void **state)
{
    for_each_parameter(try_null, 300);
}

/* The array is as short as it is said to be, so that the sanitizer sees any use of more. */
static void try_short(const function *f, size_t k, const parameter *p)
{
    if (!has_type(p, "size_t") || !is_among(p->name, "count size") || !strstr(p[-1].type, "*"))
        return;
    bool takes_any = is_among(f->name + strlen("pfaff_"),
                              "integrator_replay integrator_set_sensitivities integrator_sample_ledger "
                              "geometry_get_growth picture_add_rows");
    for (int count = 0; count < 2; count++) {
        trial t = begin(f, k, false);
        size_t bytes = (size_t)count * (has_type(p - 1, "char *") ? 1 : sizeof(double));
        char *block = malloc(8 + bytes);
        assert_non_null(block);
        t.arguments[k - 1].pointer = memcpy(block + 8, t.arguments[k - 1].pointer, bytes);
        t.arguments[k].whole = count;
        finish(&t, count ? "being 1" : "being 0", count || takes_any ? SURVIVES : FAILS);
        free(block);
    }
}

static void short_arrays_are_not_overrun(void **state)
{
    for_each_parameter(try_short, 40);
}

static bool has_array(const function *f)
{
    for (size_t k = 0; k < f->count; k++) {
        if (is_among(f->parameters[k].name, "values names connection text bytes"))
            return true;
    }
    return false;
}

static void try_out_of_range(const function *f, size_t k, const parameter *p)
{
    bool is_index = is_among(p->name, "index column row by first");
    bool is_enumerator = strncmp(p->type, "pfaff_", 6) == 0 && !strstr(p->type, "*") && !strstr(p->type, "_fn");
    if (is_enumerator || has_type(p, "int") || (has_type(p, "size_t") && (is_index || !has_array(f)))) {
        demand wanted = is_enumerator || is_index || strcmp(p->name, "side") == 0 ? FAILS : SURVIVES;
        try_value(f, k, (value){.whole = -99}, "being -99", wanted);
        try_value(f, k, (value){.whole = 1000}, "being 1000", wanted);
    }
}

static void enumerators_and_indices_are_checked(void **state)
{
    for_each_parameter(try_out_of_range, 120);
}

static void try_numbers(const function *f, size_t k, const parameter *p)
{
    static const double odd[] = {NAN, INFINITY, -INFINITY, 1e308, -1, 0, 5e-324};
    bool takes_nan = p->may_be_nan || is_among(f->name, "pfaff_number_format pfaff_throttle_monitor") ||
                     strcmp(p->name, "shapes") == 0;
    for (size_t i = 0; i < COUNT(odd); i++) {
        double array[16];
        model_text how = {""};
        append(&how, "being %g", odd[i]);
        for (size_t j = 0; j < COUNT(array); j++)
            array[j] = odd[i];
        if (has_type(p, "double") || has_type(p, "const double *"))
            try_value(f, k, (value){array, .number = odd[i]}, how.text, i || takes_nan ? SURVIVES : FAILS);
    }
}

static void nan_is_refused_and_no_number_does_harm(void **state)
{
    for_each_parameter(try_numbers, 300);
}

static void try_strangers(const function *f, size_t k, const parameter *p)
{
    static const char *const texts[] = {"", "\xFF(%s%n"};
    bool takes_any_text = strstr(f->name, "picture") || strcmp(p->name, "header_name") == 0 ||
                          is_among(f->name, "pfaff_system_add_holonomic pfaff_system_add_pfaffian");
    for (size_t i = 0; i < COUNT(texts); i++) {
        demand wanted = i && !takes_any_text ? FAILS : SURVIVES;
        if (has_type(p, "const char *"))
            try_value(f, k, (value){.pointer = (void *)texts[i]}, i ? "being rubbish" : "being empty", wanted);
        if (has_type(p, "const char *const *"))
            try_value(f, k, (value){.pointer = (void *)&texts[i]}, "holding rubbish", FAILS);
    }
    if (k > 0 && has_type(p, "const pfaff_constraint *")) {
        scene *other = new_scene(false);
        try_value(f, k, (value){.pointer = handle_of(other, f, p->type)}, "being another system's", FAILS);
        free_scene(other);
    }
}

static void strange_names_and_handles_are_refused(void **state)
{
    for_each_parameter(try_strangers, 100);
}

/* Here runs have not started, studies and pictures are empty, and each system is at the wrong stage. */
static void try_too_early(const function *f, size_t k, const parameter *p)
{
    static const char early[] =
        "integrator_create system_write_equations system_find integrator_get_before integrator_sample_ledger "
        "integrator_get_extreme integrator_get_sensitivity integrator_sample_sensitivities "
        "integrator_get_event_sensitivities study_fit study_solve study_get picture_write";
    if (k > 0)
        return;
    trial t = begin(f, k, true);
    bool is_late = has_type(p, "pfaff_system *") && strcmp(f->name, "pfaff_system_compile") != 0;
    if ((is_late || is_among(f->name + strlen("pfaff_"), early)) &&
        make_call(t.scene, f, t.arguments).whole != PFAFF_E_ORDER)
        complain(&t, "being at the wrong stage", "the status is not PFAFF_E_ORDER");
    finish(&t, "being fresh", SURVIVES);
}

static void calls_out_of_order_are_refused(void **state)
{
    for_each_parameter(try_too_early, 150);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_exported_function_is_tried),
        cmocka_unit_test(the_right_calls_succeed),
        cmocka_unit_test(null_is_refused_unless_the_header_allows_it),
        cmocka_unit_test(short_arrays_are_not_overrun),
        cmocka_unit_test(enumerators_and_indices_are_checked),
        cmocka_unit_test(nan_is_refused_and_no_number_does_harm),
        cmocka_unit_test(strange_names_and_handles_are_refused),
        cmocka_unit_test(calls_out_of_order_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

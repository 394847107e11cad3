/* --save and --resume. */
#include "lists.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *bytes;
    size_t length;
} contents;

/* It may be a pipe, so its size is not asked. */
static int read_state(contents *c, const char *path)
{
    const output *out = output_at(path);
    if (out && out != output_of(OPTION_SAVE))
        return complain(EXIT_BAD_INPUT, "the %s would overwrite '%s'; outputs need files of their own",
                        out->contents, path);
    FILE *file = fopen(path, "rb");
    int error = file ? 0 : errno, refusal = 0;
    for (size_t room = 1 << 16; file && !error && !refusal && !feof(file); room *= 2) {
        char *longer = realloc(c->bytes, room);
        c->bytes = longer ? longer : c->bytes;
        c->length += longer ? fread(longer + c->length, 1, room - c->length, file) : 0;
        error = !longer || ferror(file) ? errno : 0;
        if (c->length > 1 && memcmp(c->bytes, "\x89p", 2) != 0)
            break; /* it is no state, and may have no end */
        refusal = check_limit(PFAFF_LIMIT_MEMORY, (double)c->length, "bytes of a saved state");
    }
    if (file)
        (void)fclose(file);
    return error ? complain(EXIT_BAD_INPUT, "cannot read '%s': %s", path, strerror(error)) : refusal;
}

/* A vector or an array is set as a whole. */
static bool is_set(const simulation *s, const arguments *a, pfaff_quantity quantity, size_t index)
{
    const char *name = pfaff_system_name(s->system, quantity, index);
    bool found = false;
    for (const given_option *given = a->given; given < a->given + a->given_count && !found; given++) {
        char *copy = given->which == OPTION_SET ? strdup(given->value) : NULL, *rest = copy;
        const char *stem = copy ? cut_item(&rest, '=') : "";
        size_t length = strlen(stem), place;
        pfaff_quantity kind;
        found =
            pfaff_system_find(s->system, stem, &kind, &place) == PFAFF_OK
                ? kind == quantity && place == index
                : length > 0 && strncmp(name, stem, length) == 0 && name[length] && strchr(".[", name[length]);
        free(copy);
    }
    return found;
}

/* A value that the state has already is not set again, which would cost its last bits. */
static int take_overrides(const simulation *s, pfaff_integrator *fresh, const arguments *a)
{
    for (pfaff_quantity quantity = PFAFF_PARAMETERS; quantity <= PFAFF_INPUTS && a->value[OPTION_SET];
         quantity++) {
        for (size_t i = 0; i < pfaff_system_count(s->system, quantity); i++) {
            double wanted = 0, kept = 0;
            if (!is_set(s, a, quantity, i))
                continue;
            pfaff_status status = pfaff_integrator_get_at(fresh, quantity, i, &wanted);
            if (status != PFAFF_OK)
                return fail(status, "--set: %s", pfaff_integrator_message(fresh));
            pfaff_integrator_get_at(s->run, quantity, i, &kept);
            if (wanted != kept && (status = pfaff_integrator_set_at(s->run, quantity, i, wanted)) != PFAFF_OK)
                return fail(status, "--set: %s", pfaff_integrator_message(s->run));
        }
    }
    return 0;
}

int resume_run(simulation *s, const arguments *a)
{
    const char *path = a->value[OPTION_RESUME];
    pfaff_integrator *fresh = s->run;
    contents c = {0};
    int refusal = a->value[OPTION_COSTATE]
                      ? complain(EXIT_BAD_INPUT, "--costate is for a start, and --resume has none")
                      : read_state(&c, path);
    s->run = NULL;
    pfaff_status status =
        refusal ? PFAFF_OK : pfaff_integrator_restore(&s->run, s->system, c.bytes, c.length, the_context());
    if (status != PFAFF_OK)
        refusal = fail(status, "%s: %s", path, pfaff_context_message(the_context()));
    if (!refusal)
        refusal = take_overrides(s, fresh, a);
    pfaff_integrator_free(fresh);
    free(c.bytes);
    return refusal;
}

int save_run(const simulation *s)
{
    output *out = output_of(OPTION_SAVE);
    pfaff_status status = out ? pfaff_integrator_save(s->run, write_bytes, out) : PFAFF_OK;
    if (status != PFAFF_OK && !out->error)
        return complain(EXIT_RUN_FAILED, "the state is not saved: %s", pfaff_integrator_message(s->run));
    return finish_output(out);
}

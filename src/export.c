/* pfaff export. Both files are written aside, and take their names only once both are whole. */
#include "command.h"
#include <string.h>

enum { LONGEST = 4096 };

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void drop_ending(char *path, const char *ending)
{
    size_t length = strlen(path), tail = strlen(ending);
    if (length >= tail && strcmp(path + length - tail, ending) == 0)
        path[length - tail] = 0;
}

static int choose_stem(const arguments *a, char stem[LONGEST])
{
    const char *given = a->value[OPTION_OUTPUT];
    if (snprintf(stem, LONGEST, "%s", given ? given : last_part(a->model)) >= LONGEST)
        return complain(EXIT_BAD_INPUT, "the name for the files is too long");
    drop_ending(stem, given ? ".c" : ".pfaff");
    drop_ending(stem, ".h");
    const char *name = last_part(stem);
    if (!strcmp(stem, "-") || !name[strspn(name, ".")])
        return complain(EXIT_BAD_INPUT, "export writes two files; name them, as '-o arm' does arm.c and arm.h");
    return 0;
}

static void derive_prefix(const char *name, char *prefix)
{
    for (; *name; name++)
        *prefix++ = (char)(strchr("-. ", *name) ? '_' : *name);
    *prefix = 0;
}

static int write_files(pfaff_integrator *run, const char *prefix, output *header, output *source)
{
    pfaff_status status =
        pfaff_integrator_export(run, prefix, last_part(header->path), write_bytes, header, source);
    if (status == PFAFF_OK)
        close_output(source);
    if (status == PFAFF_OK && !source->error)
        close_output(header);
    if (source->error || header->error)
        return finish_output(source->error ? source : header);
    if (status != PFAFF_OK)
        return fail(status, "%s", pfaff_integrator_message(run));
    return finish_output(source) ? EXIT_RUN_FAILED : finish_output(header);
}

int export_command(const arguments *a)
{
    static char header[LONGEST + 2], source[LONGEST + 2];
    char stem[LONGEST], derived[LONGEST];
    int status = choose_stem(a, stem);
    if (status)
        return status;
    derive_prefix(last_part(stem), derived);
    (void)snprintf(header, sizeof header, "%s.h", stem);
    (void)snprintf(source, sizeof source, "%s.c", stem);
    output *files[2];
    simulation s = {0};
    status = claim_whole_files((const char *const[]){header, source}, files, 2);
    if (status == 0)
        status = open_simulation(&s, a);
    if (status == 0)
        status =
            write_files(s.run, a->value[OPTION_PREFIX] ? a->value[OPTION_PREFIX] : derived, files[0], files[1]);
    close_simulation(&s);
    return status;
}

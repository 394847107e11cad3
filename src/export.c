/* pfaff export. Both files are written aside, and take their names only once both are whole. */
#include "command.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST = 4096 };

typedef struct {
    char path[LONGEST + 8], aside[LONGEST + 32];
    table out;
    bool is_aside;
} product;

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
    const char *output = a->value[OPTION_OUTPUT];
    if (snprintf(stem, LONGEST, "%s", output ? output : last_part(a->model)) >= LONGEST)
        return complain(EXIT_BAD_INPUT, "the name for the files is too long");
    drop_ending(stem, output ? ".c" : ".pfaff");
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

static int refuse_path(const product *p, int exit_status, int error)
{
    return complain(exit_status, "cannot write '%s': %s", p->path, strerror(error));
}

static int begin_product(product *p, const char *stem, char ending)
{
    struct stat found;
    (void)snprintf(p->path, sizeof p->path, "%s.%c", stem, ending);
    (void)snprintf(p->aside, sizeof p->aside, "%s.%c.%ld", stem, ending, (long)getpid());
    if (stat(p->path, &found) == 0 && !S_ISREG(found.st_mode))
        return complain(EXIT_BAD_INPUT, "cannot write '%s': it is not a plain file", p->path);
    if (access(p->path, W_OK) != 0 && errno != ENOENT)
        return refuse_path(p, EXIT_BAD_INPUT, errno);
    p->out.file = fopen(p->aside, "wx");
    p->is_aside = p->out.file != NULL;
    return p->is_aside ? 0 : refuse_path(p, EXIT_BAD_INPUT, errno);
}

static pfaff_status write_product(void *user, const char *text, size_t length)
{
    table *out = user;
    out->error = fwrite(text, 1, length, out->file) == length ? 0 : errno;
    return out->error ? PFAFF_E_FILE : PFAFF_OK;
}

static int fill_products(pfaff_integrator *run, const char *prefix, product *header, product *source)
{
    pfaff_status status = pfaff_integrator_export(run, prefix, last_part(header->path), write_product,
                                                  &header->out, &source->out);
    close_table(&header->out);
    close_table(&source->out);
    const product *failed = header->out.error ? header : source;
    if (failed->out.error)
        return refuse_path(failed, EXIT_RUN_FAILED, failed->out.error);
    return status == PFAFF_OK ? 0 : complain(exit_status_of(status), "%s", pfaff_integrator_message(run));
}

static int end_product(product *p, int status)
{
    close_table(&p->out);
    if (status == 0 && rename(p->aside, p->path) != 0)
        status = refuse_path(p, EXIT_RUN_FAILED, errno);
    if (status != 0 && p->is_aside)
        (void)remove(p->aside);
    return status;
}

int export_command(const arguments *a)
{
    char stem[LONGEST], derived[LONGEST];
    product header = {0}, source = {0};
    simulation s = {0};
    int status = choose_stem(a, stem);
    derive_prefix(last_part(stem), derived);
    if (status == 0)
        status = open_simulation(&s, a);
    if (status == 0)
        status = begin_product(&header, stem, 'h');
    if (status == 0)
        status = begin_product(&source, stem, 'c');
    if (status == 0)
        status =
            fill_products(s.run, a->value[OPTION_PREFIX] ? a->value[OPTION_PREFIX] : derived, &header, &source);
    close_simulation(&s);
    return end_product(&header, end_product(&source, status));
}

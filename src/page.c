#include "page.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

int check_page(const arguments *a)
{
    const char *path = a->value[OPTION_HTML], *rows = a->value[OPTION_OUTPUT],
               *events = a->value[OPTION_EVENTS];
    if (path && strcmp(path, "-") == 0)
        return complain(EXIT_BAD_INPUT, "--html takes the name of a file");
    if (path && ((rows && !strcmp(path, rows)) || (events && !strcmp(path, events))))
        return complain(EXIT_BAD_INPUT, "the page and the %s cannot both go to '%s'",
                        rows && !strcmp(path, rows) ? "rows" : "events", path);
    if (path && a->model && !strcmp(path, a->model))
        return complain(EXIT_BAD_INPUT, "the page would overwrite the model '%s'", path);
    return 0;
}

static int open_file(page *p, const arguments *a)
{
    int refusal = open_table(&p->out, a->value[OPTION_HTML]);
    if (refusal) {
        pfaff_picture_free(p->picture);
        p->picture = NULL;
    }
    return refusal;
}

int open_page(page *p, const arguments *a, pfaff_integrator *run, const char *const *names, size_t count)
{
    if (!a->value[OPTION_HTML])
        return 0;
    pfaff_status status = pfaff_picture_create(&p->picture, run, names, count);
    return status == PFAFF_OK ? open_file(p, a)
                              : complain(exit_status_of(status), "--html: %s", pfaff_integrator_message(run));
}

int open_page_of_car(page *p, const arguments *a, double radius)
{
    if (!a->value[OPTION_HTML])
        return 0;
    pfaff_status status = pfaff_picture_create_car(&p->picture, radius, NULL);
    return status == PFAFF_OK ? open_file(p, a)
                              : complain(exit_status_of(status), "--html: %s", pfaff_status_text(status));
}

void add_row_to_page(page *p, const double *row, size_t count)
{
    if (p->picture)
        pfaff_picture_add_rows(p->picture, row, count);
}

void add_events_to_page(page *p, const pfaff_integrator *run)
{
    for (size_t i = 0; p->picture && i < pfaff_integrator_event_count(run); i++)
        pfaff_picture_add_event(p->picture, pfaff_integrator_time(run), pfaff_integrator_event_kind(run, i),
                                pfaff_integrator_event_name(run, i));
}

static pfaff_status write_text(void *user, const char *text, size_t length)
{
    table *out = user;
    if (fwrite(text, 1, length, out->file) == length)
        return PFAFF_OK;
    out->error = errno;
    return PFAFF_E_FILE;
}

int finish_page(page *p, const char *warning)
{
    if (!p->picture)
        return 0;
    pfaff_status status = pfaff_picture_set_caption(p->picture, PFAFF_CAPTION_WARNING, warning);
    if (status == PFAFF_OK)
        status = pfaff_picture_write(p->picture, write_text, &p->out);
    close_table(&p->out);
    int failure = status == PFAFF_OK && !p->out.error
                      ? 0
                      : complain(EXIT_RUN_FAILED, "cannot write the page: %s",
                                 p->out.error ? strerror(p->out.error) : pfaff_picture_message(p->picture));
    pfaff_picture_free(p->picture);
    p->picture = NULL;
    return failure;
}

int write_page_of_path(const arguments *a, pfaff_integrator *run, const pfaff_path *path)
{
    if (!a->value[OPTION_HTML])
        return 0;
    size_t columns = pfaff_path_columns(path);
    const char **names = calloc(columns, sizeof *names);
    double *row = calloc(columns, sizeof *row);
    page p = {0};
    for (size_t j = 0; names && j < columns; j++)
        names[j] = pfaff_path_name(path, j);
    int failure =
        names && row ? open_page(&p, a, run, names, columns) : complain(EXIT_RUN_FAILED, "out of memory");
    for (size_t i = 0; p.picture && pfaff_path_get(path, i, 1, row, columns) == PFAFF_OK; i++)
        add_row_to_page(&p, row, columns);
    free(names);
    free(row);
    return failure ? failure : finish_page(&p, pfaff_path_warnings(path));
}

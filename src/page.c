#include "page.h"
#include <stdlib.h>
#include <string.h>

int open_page(page *p, const arguments *a, pfaff_integrator *run, const char *const *names, size_t count)
{
    if (!output_of(OPTION_HTML))
        return 0;
    pfaff_status status = pfaff_picture_create(&p->picture, run, names, count);
    if (status != PFAFF_OK)
        return fail(status, "--html: %s", pfaff_integrator_message(run));
    if (a->value[OPTION_HIDE_MODEL] &&
        (status = pfaff_picture_set_caption(p->picture, PFAFF_CAPTION_MODEL, "")) == PFAFF_OK)
        status = pfaff_picture_set_caption(p->picture, PFAFF_CAPTION_TEXT, ""); /* its first comment */
    int refusal = status == PFAFF_OK ? 0 : fail(status, "--html: %s", pfaff_picture_message(p->picture));
    if (refusal)
        drop_page(p);
    return refusal;
}

int open_page_of_car(page *p, double radius)
{
    pfaff_status status =
        output_of(OPTION_HTML) ? pfaff_picture_create_car(&p->picture, radius, the_context()) : PFAFF_OK;
    return status == PFAFF_OK ? 0 : fail(status, "--html: %s", pfaff_context_message(the_context()));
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

void drop_page(page *p)
{
    pfaff_picture_free(p->picture);
    p->picture = NULL;
}

int finish_page(page *p, const char *failure)
{
    if (!p->picture)
        return 0;
    output *out = output_of(OPTION_HTML);
    const char *warnings = warnings_so_far();
    char *doubts = spell_text("%s%s%s", failure, *failure && *warnings ? "\n" : "", warnings);
    if (doubts && *warnings)
        doubts[strlen(doubts) - 1] = 0;
    pfaff_status status =
        pfaff_picture_set_caption(p->picture, PFAFF_CAPTION_WARNING, doubts ? doubts : failure);
    free(doubts);
    if (status == PFAFF_OK)
        status = pfaff_picture_write(p->picture, write_bytes, out);
    int ending = status == PFAFF_OK || out->error ? finish_output(out)
                                                  : complain(EXIT_RUN_FAILED, "cannot write the page: %s",
                                                             pfaff_picture_message(p->picture));
    drop_page(p);
    return ending;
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
    return failure ? failure : finish_page(&p, "");
}

/* The life of a picture, and its texts. */
#include "picture/picture.h"
#include "integrate/integrator.h"
#include <string.h>

typedef struct {
    pfaff__studio studio;
    const pfaff_integrator *run;
    const char *const *names;
} commission;

/* The system's layout, with the outputs after it. Only parameters and inputs are known without a row. */
static void lay_out(pfaff__studio *it, const pfaff_integrator *run)
{
    pfaff_picture *p = it->p;
    const pfaff_system *s = it->s;
    size_t length = s->setting_length + 1 + s->outputs.count;
    p->layout = s->layout;
    p->layout.offset[VAR_DRAWN] = (uint32_t)s->setting_length;
    p->y = PFAFF__NEW(&p->heap, double, s->ny + length);
    p->setting = p->y + s->ny;
    for (size_t i = 0; i < s->ny + length; i++)
        p->y[i] = NAN;
    if (run->started)
        memcpy(p->y + 2 * s->n, run->y + 2 * s->n, s->states.count * sizeof *p->y);
    const pfaff__tape *settle = &s->tape[PROGRAM_SETTLE];
    const double *given = run->equations.given;
    double *work = PFAFF__NEW(it->heap, double, pfaff__tape_work(settle));
    pfaff__tape_prepare(settle, given, work);
    pfaff__tape_run(settle, given, p->setting + s->layout.offset[VAR_PARAMETER], given, work);
}

static const char *title_of(pfaff__heap *heap, const char *path)
{
    if (path[0] == '<' || strncmp(path, "/dev/", 5) == 0)
        return "";
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char *title = pfaff__print(heap, "%s", name), *ending = strrchr(title, '.');
    if (ending && strcmp(ending, ".pfaff") == 0)
        *ending = 0;
    return title;
}

static const char *first_comment(pfaff__heap *heap, const char *text)
{
    PFAFF__LIST(char) comment = {0};
    for (text += strspn(text, " \t\r\n"); *text == '#'; text += strspn(text, " \t")) {
        text += strspn(text, "# \t");
        if (comment.count)
            PFAFF__PUSH(heap, comment, ' ');
        for (; *text && *text != '\n' && *text != '\r'; text++)
            PFAFF__PUSH(heap, comment, *text);
        text += text[0] == '\r' && text[1] == '\n' ? 2 : *text != 0;
    }
    PFAFF__PUSH(heap, comment, 0);
    return comment.at;
}

static void make(void *argument)
{
    commission *c = argument;
    pfaff__studio *it = &c->studio;
    pfaff_picture *p = it->p;
    const pfaff__source *source = it->scope->first_source;
    p->captions[PFAFF_CAPTION_TITLE] = source ? title_of(&p->heap, source->name) : "";
    p->captions[PFAFF_CAPTION_TEXT] = source ? first_comment(&p->heap, source->text) : "";
    p->captions[PFAFF_CAPTION_WARNING] = "";
    p->captions[PFAFF_CAPTION_MODEL] = source ? source->text : "";
    it->heap = &it->job.scratch;
    it->g = &it->graph;
    pfaff__graph_copy(it->g, it->heap, &it->s->graph);
    lay_out(it, c->run);
    pfaff__place_columns(it, c->names);
    pfaff__choose_series(it, c->names);
    pfaff__gather_scene(it);
    pfaff__plan_arrows(it);
    pfaff__guess_links(it);
    pfaff__finish_scene(it);
    pfaff__make_room(it);
}

pfaff_status pfaff_picture_create(pfaff_picture **picture, pfaff_integrator *run, const char *const *names,
                                  size_t count)
{
    if (picture)
        *picture = NULL;
    if (!run)
        return PFAFF_E_ARGUMENT;
    if (!picture || (names && count == 0))
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT,
                           "a picture needs a place for its handle, and a column");
    pfaff_picture *p = run->host.allocate(run->host.allocator_user, sizeof *p);
    if (!p)
        return pfaff__fail(&run->message, PFAFF_E_MEMORY, "out of memory");
    const pfaff_system *s = run->system;
    commission c = {
        .studio = {.p = p, .s = s, .scope = s->scope, .job = {.host = &p->host, .message = &run->message}},
        .run = run,
        .names = names ? names : s->names[PFAFF_COLUMNS]};
    *p = (pfaff_picture){.host = run->host,
                         .heap.job = &c.studio.job,
                         .system = s,
                         .columns = names ? count : s->count[PFAFF_COLUMNS]};
    pfaff__system_share(s);
    pfaff_status status = pfaff__protect(&c.studio.job, make, &c);
    p->heap.job = NULL;
    if (status == PFAFF_OK)
        *picture = p;
    else
        pfaff_picture_free(p);
    return status;
}

void pfaff_picture_free(pfaff_picture *picture)
{
    if (!picture)
        return;
    pfaff__heap_release(&picture->heap, &picture->host);
    pfaff__system_release(picture->system);
    picture->host.release(picture->host.allocator_user, picture);
}

const char *pfaff_picture_message(const pfaff_picture *picture)
{
    return picture ? picture->message.text : "";
}

typedef struct {
    pfaff_picture *p;
    pfaff_caption caption;
    const char *text;
} recaption;

static void copy_caption(void *argument)
{
    const recaption *r = argument;
    r->p->captions[r->caption] = pfaff__print(&r->p->heap, "%s", r->text);
}

pfaff_status pfaff_picture_set_caption(pfaff_picture *picture, pfaff_caption caption, const char *text)
{
    if (!picture)
        return PFAFF_E_ARGUMENT;
    if ((unsigned)caption >= PFAFF__CAPTIONS || !text)
        return pfaff__fail(&picture->message, PFAFF_E_ARGUMENT,
                           "there is no such caption, or its text is NULL");
    pfaff__job job = {.host = &picture->host, .message = &picture->message};
    picture->heap.job = &job;
    pfaff_status status = pfaff__protect(&job, copy_caption, &(recaption){picture, caption, text});
    picture->heap.job = NULL;
    return status;
}

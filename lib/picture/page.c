/* Writes a picture as a page. All that comes from the model or the host goes into one block of JSON, in which
 * no text can end the block, and the script sets it as text. */
#include "base/letter.h"
#include "base/number.h"
#include "picture/picture.h"
#include <string.h>

enum { LONGEST_CAPTION = 2000, LONGEST_MODEL = 20000, MOST_NAMED = 200, MOST_PARAMETERS = 60 };

#define MOST_BYTES 4900000

typedef struct {
    pfaff_write_fn write; /* NULL to count */
    void *user;
    pfaff_status status;
    size_t total, used;
    char buffer[4096];
    unsigned char pending[3]; /* for base 64 */
    size_t waiting;
} writer;

static void flush(writer *w)
{
    if (w->status == PFAFF_OK && w->write && w->used)
        w->status = w->write(w->user, w->buffer, w->used);
    w->total += w->used;
    w->used = 0;
}

static void put_byte(writer *w, char byte)
{
    if (w->used == sizeof w->buffer)
        flush(w);
    w->buffer[w->used++] = byte;
}

static void put(writer *w, const void *text)
{
    for (const char *c = text; *c; c++)
        put_byte(w, *c);
}

static void put_number(writer *w, const char *before, double value)
{
    put(w, before);
    put(w, isfinite(value) ? pfaff__show_exact(value).text : "null");
}

static void put_text(writer *w, const char *before, const char *text, size_t longest)
{
    put(w, before);
    put_byte(w, '"');
    size_t at = 0;
    for (size_t length; text[at] && at < longest; at += length) {
        uint32_t letter = pfaff__letter_at(text + at, &length);
        if (letter == PFAFF__NO_LETTER) {
            put(w, "\xEF\xBF\xBD");
            length = 1;
        } else if (letter < ' ' || letter == '"' || letter == '\\' || letter == '<') {
            put(w,
                (char[]){'\\', 'u', '0', '0', (char)('0' + letter / 16), "0123456789abcdef"[letter % 16], 0});
        } else {
            for (size_t i = 0; i < length; i++)
                put_byte(w, text[at + i]);
        }
    }
    put(w, text[at] ? "…\"" : "\"");
}

static void put_name(writer *w, const char *before, const char *name)
{
    if (name)
        put_text(w, before, name, PFAFF__LONGEST_NAME);
}

static void put_pending(writer *w)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = (uint32_t)w->pending[0] << 16 | (uint32_t)w->pending[1] << 8 | w->pending[2];
    for (size_t i = 0; w->waiting && i < 4; i++)
        put_byte(w, (char)(i <= w->waiting ? digits[bits >> (18 - 6 * i) & 63] : '='));
    memset(w->pending, 0, sizeof w->pending);
    w->waiting = 0;
}

/* Floats or doubles, in base 64 and with their lowest byte first. */
static void put_binary(writer *w, const void *values, size_t count, size_t size)
{
    const uint16_t one = 1;
    size_t flip = *(const unsigned char *)&one ? 0 : size - 1;
    for (size_t i = 0; i < count * size; i++) {
        w->pending[w->waiting++] = ((const unsigned char *)values)[i ^ flip];
        if (w->waiting == 3)
            put_pending(w);
    }
}

static void end_binary(writer *w)
{
    put_pending(w);
    put_byte(w, '"');
}

static void put_captions(writer *w, const pfaff_picture *p)
{
    put_text(w, "{\"title\":", p->captions[PFAFF_CAPTION_TITLE], LONGEST_CAPTION);
    put_text(w, ",\"text\":", p->captions[PFAFF_CAPTION_TEXT], LONGEST_CAPTION);
    put_text(w, ",\"warning\":", p->captions[PFAFF_CAPTION_WARNING], LONGEST_CAPTION);
    put_text(w, ",\"model\":", p->captions[PFAFF_CAPTION_MODEL], LONGEST_MODEL);
    put_text(w, ",\"licence\":", (const char *)pfaff__plot_licence, LONGEST_MODEL);
    put(w, ",\"parameters\":[");
    for (size_t i = 0; i < p->system->parameters.count && i < MOST_PARAMETERS; i++) {
        put_name(w, i ? ",[" : "[", p->system->parameters.at[i].name);
        put_number(w, ",", p->setting[p->layout.offset[VAR_PARAMETER] + i]);
        put(w, "]");
    }
    put(w, "]");
}

static void put_figures(writer *w, const pfaff_picture *p)
{
    put_number(w, ",\"dimensions\":", (double)p->dimensions);
    put_number(w, ",\"leftOut\":", (double)p->left_out);
    for (size_t i = 0; i < 3; i++)
        put_number(w, i ? "," : ",\"up\":[", p->up[i]);
    for (size_t i = 0; i < 3; i++)
        put_number(w, i ? "," : "],\"origin\":[", p->origin[i]);
    put(w, "],\"figures\":[");
    for (size_t i = 0; i < p->figures.count; i++) {
        const pfaff__figure *f = &p->figures.at[i];
        put_name(w, i ? ",{\"kind\":" : "{\"kind\":", pfaff__shape_word(f->kind));
        put_number(w, ",\"count\":", (double)f->count);
        put_name(w, ",\"label\":", f->label);
        put_name(w, ",\"colour\":", f->colour);
        put(w, f->is_filled ? ",\"filled\":1" : "");
        put(w, f->moves ? ",\"moves\":1}" : "}");
    }
    put(w, "],\"fixed\":\"");
    for (const pfaff__figure *f = p->figures.at; f && f < p->figures.at + p->figures.count; f++) {
        for (size_t i = 3 * f->first; !f->moves && i < 3 * (f->first + f->count); i++)
            put_binary(w, &(float){(float)(p->scene.out[i] - p->origin[i % 3])}, i % 3 < p->dimensions,
                       sizeof(float));
    }
    end_binary(w);
}

/* An arrow that is often not to be found is not to be trusted when it is. */
static bool is_unsound(const pfaff__arrow *arrow)
{
    return 10 * arrow->misses > arrow->tries;
}

static void put_arrows(writer *w, const pfaff_picture *p)
{
    put_number(w, ",\"slots\":", (double)p->slots);
    put_number(w, ",\"droppedArrows\":", p->has_dropped_arrows);
    put(w, ",\"arrows\":[");
    for (size_t i = 0; p->arrows.count <= MOST_NAMED && i < p->arrows.count; i++) {
        put_name(w, i ? ",{\"name\":" : "{\"name\":", p->arrows.at[i].name);
        put_name(w, ",\"colour\":", p->arrows.at[i].colour);
        put(w, is_unsound(&p->arrows.at[i]) ? ",\"unsound\":1}" : "}");
    }
    put(w, "],\"arrowless\":[");
    for (size_t i = 0; i < p->arrowless.count && i < MOST_NAMED; i++)
        put_name(w, i ? "," : "", p->arrowless.at[i]);
    put(w, "]");
}

static void put_plots(writer *w, const pfaff_picture *p)
{
    static const char *const kinds[] = {"",     "cross",     "impact",       "release",
                                        "slip", "stick",     "would let go", "would slip",
                                        "jam",  "ambiguous", "softened"};
    for (size_t k = 0; k < PLOTS; k++)
        put_number(w, k ? "," : ",\"offered\":[", (double)p->offered[k]);
    put(w, "],\"series\":[");
    for (size_t k = 0; k < p->series.count; k++) {
        put_name(w, k ? ",{\"name\":" : "{\"name\":", p->series.at[k].name);
        put_number(w, ",\"plot\":", p->series.at[k].plot);
        put(w, "}");
    }
    put_number(w, "],\"eventCount\":", (double)p->events);
    put(w, ",\"events\":[");
    for (size_t i = 0; i < p->marked.count; i++) {
        put_number(w, i ? ",[" : "[", p->marks[i].t);
        put_name(w, ",", kinds[p->marks[i].kind]);
        put_name(w, ",", p->marks[i].name);
        put(w, "]");
    }
    put(w, "]");
}

static void put_frames(writer *w, const pfaff_picture *p, size_t frames, size_t stride)
{
    const size_t width[2] = {1 + p->series.count, pfaff__pose_width(p)};
    put_number(w, ",\"isPath\":", p->is_path);
    put_number(w, ",\"rows\":", (double)p->rows);
    for (size_t part = 0; part < 2; part++) {
        put(w, part ? ",\"poses\":\"" : ",\"numbers\":\"");
        for (size_t i = 0; i < frames; i++) {
            if (i % stride != 0 && i + 1 < frames)
                continue;
            if (part)
                put_binary(w, p->poses + i * width[1], width[1], sizeof *p->poses);
            else
                put_binary(w, p->numbers + i * width[0], width[0], sizeof *p->numbers);
        }
        end_binary(w);
    }
    put(w, ",\"spans\":\"");
    if (frames < p->rows || stride > 1)
        put_binary(w, p->spans, 4 * p->buckets.count * p->series.count, sizeof(double));
    end_binary(w);
}

static size_t put_page(writer w, const pfaff_picture *p, size_t frames, size_t stride, pfaff_status *status)
{
    put(&w, pfaff__page_markup);
    put(&w, "<style>\n");
    put(&w, pfaff__page_style);
    put(&w, "</style>\n<script type=\"application/json\" id=\"data\">");
    put_captions(&w, p);
    put_figures(&w, p);
    put_arrows(&w, p);
    put_plots(&w, p);
    put_frames(&w, p, frames, stride);
    put(&w, "}</script>\n<script>\n");
    put(&w, pfaff__plot_library);
    put(&w, "\n</script>\n<script>\n");
    put(&w, pfaff__page_script);
    put(&w, "</script>\n</html>\n");
    flush(&w);
    *status = w.status;
    return w.total;
}

pfaff_status pfaff_picture_write(pfaff_picture *picture, pfaff_write_fn write, void *user)
{
    if (!picture)
        return PFAFF_E_ARGUMENT;
    if (!write)
        return pfaff__fail(&picture->message, PFAFF_E_ARGUMENT, "the page needs a receiver");
    if (picture->rows == 0)
        return pfaff__fail(&picture->message, PFAFF_E_ORDER, "the picture has no rows");
    pfaff_status status;
    size_t frames = pfaff__close_frames(picture), stride = 1;
    while (stride < frames && put_page((writer){0}, picture, frames, stride, &status) > MOST_BYTES)
        stride *= 2; /* long names have taken the room of frames */
    put_page((writer){.write = write, .user = user}, picture, frames, stride, &status);
    return status == PFAFF_OK ? status
                              : pfaff__fail(&picture->message, status, "stopped by the receiver of the page");
}

/* From bytes to text. iconv would load modules and allocate behind the host's back. */
#include "base/text.h"
#include <string.h>

enum { BROKEN = 0xFFFD, ESCAPE = 0x1B };

typedef struct {
    const unsigned char *at, *end; /* a zero follows */
    int width;                     /* of a unit: 1, 2 or 4 bytes */
    bool is_big;
} bytes;

static uint32_t next_unit(bytes *b)
{
    if (b->end - b->at < b->width) {
        b->at = b->end;
        return BROKEN;
    }
    uint32_t unit = 0;
    for (int i = 0; i < b->width; i++)
        unit = unit << 8 | b->at[b->is_big ? i : b->width - 1 - i];
    b->at += b->width;
    return unit;
}

static uint32_t next_wide(bytes *b)
{
    uint32_t high = next_unit(b);
    if (high >> 11 != 0xD800 >> 11)
        return high < PFAFF__NO_LETTER ? high : BROKEN;
    bytes ahead = *b;
    uint32_t low = next_unit(&ahead);
    if (high >= 0xDC00 || low >> 10 != 0xDC00 >> 10)
        return BROKEN;
    *b = ahead;
    return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

/* A byte that does not begin a letter of UTF-8 is one of Windows-1252. */
static uint32_t next_narrow(bytes *b)
{
    static const uint16_t windows[32] = {0x20AC, BROKEN, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
                                         0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, BROKEN, 0x017D, BROKEN,
                                         BROKEN, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                         0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, BROKEN, 0x017E, 0x0178};
    size_t length;
    uint32_t letter = pfaff__letter_at((const char *)b->at, &length), first = *b->at;
    b->at += letter == PFAFF__NO_LETTER ? 1 : length;
    return letter != PFAFF__NO_LETTER ? letter : first >= 0x80 && first < 0xA0 ? windows[first - 0x80] : first;
}

/* With no mark, the zeros of the digits, signs and spaces show the form. */
static void find_form(bytes *b)
{
    size_t length = (size_t)(b->end - b->at), units = (length < 4096 ? length : 4096) / 4, zeros[4] = {0};
    for (size_t i = 0; i < 4 * units; i++)
        zeros[i % 4] += !b->at[i];
    size_t even = zeros[0] + zeros[2], odd = zeros[1] + zeros[3];
    uint32_t mark = length >= 2 ? (uint32_t)b->at[0] << 8 | b->at[1] : 0;
    bool is_marked = mark == 0xFEFF || mark == 0xFFFE;
    b->is_big = is_marked ? mark == 0xFEFF : even > odd;
    if ((zeros[0] == units && 2 * zeros[1] > units) || (zeros[3] == units && 2 * zeros[2] > units)) {
        b->width = 4;
        b->is_big = zeros[0] > zeros[3];
    } else if (is_marked || 2 * (b->is_big ? even : odd) > units) {
        b->width = 2;
    }
}

static char *decode(pfaff__heap *heap, bytes b, const char *name, pfaff_status status, const char *cure)
{
    size_t room = 4, line = 1;
    for (const unsigned char *c = b.at; c < b.end; c++)
        room += *c >= 0x80 || b.width > 1 ? 3 : 1;
    char *text = pfaff__take_raw(heap, room, 1), *to = text;
    for (uint32_t last = 0, letter; b.at < b.end; last = letter) {
        letter = b.width == 1 ? next_narrow(&b) : next_wide(&b);
        if (letter == ESCAPE)
            pfaff__throw(heap->job, status, "%s:%zu: this line has a terminal's colour codes; remove them",
                         name, line);
        if (letter < '\t')
            pfaff__throw(heap->job, status, "'%s' is not text, since line %zu has the control code %u; %s",
                         name, line, (unsigned)letter, cure);
        if (letter == '\n' || letter == '\r' || letter == 0x85 || letter == 0x2028 || letter == 0x2029) {
            if (letter != '\n' || last != '\r') {
                *to++ = '\n';
                line++;
            }
        } else if (letter < 0x80) {
            *to++ = (char)letter;
        } else if (letter != 0xFEFF) {
            to = pfaff__put_letter(to, letter);
        }
    }
    *to = 0;
    return text;
}

char *pfaff__decode_file(pfaff__heap *heap, const char *path, pfaff__namer namer, const char *cure)
{
    size_t length;
    char *raw = pfaff__read_named(heap, path, namer, &length);
    bytes b = {(const unsigned char *)raw, (const unsigned char *)raw + length, 1, false};
    find_form(&b);
    char *text = decode(heap, b, path, PFAFF_E_FILE, cure);
    pfaff__give_back(heap, raw);
    return text;
}

char *pfaff__decode_text(pfaff__heap *heap, const char *name, const char *text)
{
    size_t length = strlen(text);
    pfaff__check_length(heap->job, name, length);
    bytes b = {(const unsigned char *)text, (const unsigned char *)text + length, 1, false};
    return decode(heap, b, name, PFAFF_E_MODEL, "remove it");
}

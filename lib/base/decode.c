/* From the bytes of a sheet to text. iconv would load modules and allocate behind the host's back. */
#include "base/csv.h"
#include <stdint.h>
#include <string.h>

typedef struct {
    const unsigned char *at, *end;
    enum { UTF_8, UTF_16_LITTLE, UTF_16_BIG } form;
} bytes;

static uint32_t next_unit(bytes *b)
{
    if (b->end - b->at < 2) {
        b->at = b->end;
        return 0xFFFD;
    }
    bool big = b->form == UTF_16_BIG;
    b->at += 2;
    return (uint32_t)b->at[-1 - big] << 8 | b->at[-2 + big];
}

static uint32_t next_of_utf_16(bytes *b)
{
    uint32_t high = next_unit(b);
    if (high >> 11 != 0xD800 >> 11)
        return high;
    bytes ahead = *b;
    uint32_t low = next_unit(&ahead);
    if (high >= 0xDC00 || low >> 10 != 0xDC00 >> 10)
        return 0xFFFD;
    *b = ahead;
    return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

/* A byte that does not begin a letter of UTF-8 is one of Windows-1252. */
static uint32_t next_of_utf_8(bytes *b)
{
    static const uint16_t windows[32] = {0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
                                         0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD,
                                         0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                         0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178};
    uint32_t first = *b->at++;
    if (first < 0xC2 || first > 0xF4)
        return first >= 0x80 && first < 0xA0 ? windows[first - 0x80] : first;
    int more = 1 + (first >= 0xE0) + (first >= 0xF0);
    uint32_t letter = first & (0x3FU >> more);
    for (int i = 0; i < more; i++) {
        if (b->at + i == b->end || (b->at[i] & 0xC0) != 0x80)
            return first;
        letter = letter << 6 | (b->at[i] & 0x3F);
    }
    b->at += more;
    return letter;
}

static uint32_t plain(uint32_t letter)
{
    if (letter == 0xA0 || (letter >= 0x2002 && letter <= 0x200A) || letter == 0x202F || letter == 0x3000)
        return ' ';
    if (letter == 0x2212 || letter == 0x2013)
        return '-';
    if (letter == 0x2019 || letter == 0x2032)
        return '\'';
    return letter == '\r' || letter == 0x2028 ? '\n' : letter;
}

static char *put(char *to, uint32_t letter)
{
    int more = (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000);
    *to++ = (char)(more ? (0xFF80U >> more | letter >> 6 * more) & 0xFF : letter);
    while (more-- > 0)
        *to++ = (char)(0x80 | (letter >> 6 * more & 0x3F));
    return to;
}

char *pfaff__read_sheet(pfaff__heap *heap, const char *path)
{
    size_t length;
    char *raw = pfaff__read_file(heap, path, &length);
    bytes b = {(const unsigned char *)raw, (const unsigned char *)raw + length, UTF_8};
    if (length >= 2 && (memcmp(raw, "\xFF\xFE", 2) == 0 || (raw[0] && !raw[1])))
        b.form = UTF_16_LITTLE;
    else if (length >= 2 && (memcmp(raw, "\xFE\xFF", 2) == 0 || (!raw[0] && raw[1])))
        b.form = UTF_16_BIG;
    char *text = pfaff__take_raw(heap, length + 1, 3), *to = text;
    for (uint32_t last = 0, letter; b.at < b.end; last = letter) {
        letter = b.form == UTF_8 ? next_of_utf_8(&b) : next_of_utf_16(&b);
        if (letter < '\t')
            pfaff__throw(heap->job, PFAFF_E_FILE,
                         "'%s' is not text; if it is a workbook, save the sheet as CSV", path);
        bool unseen = letter == 0xFEFF || letter == 0x200B || letter == 0x1A || letter == '\f';
        if (!unseen && !(letter == '\n' && last == '\r'))
            to = put(to, plain(letter));
    }
    *to = 0;
    pfaff__give_back(heap, raw);
    return text;
}

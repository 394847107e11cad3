/* A model's names in C. All that is written is ASCII, which every compiler reads alike. */
#include "print/export.h"
#include <string.h>

enum { LONGEST_ENDING = 40, LONGEST_TEXT = 200 };

static bool is_alphanumeric(unsigned c)
{
    return (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

/* The name of a file need not be UTF-8, so whatever follows a lead byte is taken as it comes. */
static unsigned next_letter(const char **text)
{
    unsigned code = (unsigned char)*(*text)++;
    int more = (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0);
    code &= more ? 0x3FU >> more : 0xFFU;
    for (; more > 0 && (**text & 0xC0) == 0x80; more--)
        code = code << 6 | (*(*text)++ & 0x3FU);
    return code;
}

static void add_foreign(pfaff__script *out, unsigned code)
{
    static const char greek[][8] = {"alpha",   "beta", "gamma", "delta",  "epsilon", "zeta", "eta",
                                    "theta",   "iota", "kappa", "lambda", "mu",      "nu",   "xi",
                                    "omicron", "pi",   "rho",   "sigma",  "sigma",   "tau",  "upsilon",
                                    "phi",     "chi",  "psi",   "omega"};
    if (code >= 0x3B1 && code <= 0x3C9)
        pfaff__script_add(out, "%s", greek[code - 0x3B1]);
    else if (code >= 0x391 && code <= 0x3A9)
        pfaff__script_add(out, "%c%s", greek[code - 0x391][0] - 32, greek[code - 0x391] + 1);
    else if (code >= 0x2080 && code <= 0x2089) /* lowered digits */
        pfaff__script_add(out, "%u", code - 0x2080);
    else if (code == 0x3D1 || code == 0x3D5 || code == 0x3F1 || code == 0x3F5) /* the other shapes */
        pfaff__script_add(out, "%s",
                          code == 0x3D1   ? "theta"
                          : code == 0x3D5 ? "phi"
                          : code == 0x3F1 ? "rho"
                                          : "epsilon");
    else if (code == 0x2113) /* the script l of lengths */
        pfaff__script_add(out, "ell");
    else
        pfaff__script_add(out, "u%04X", code);
}

/* Keeps letters, digits and some marks. Each run of other marks between them becomes one underscore. */
static const char *transcribe(pfaff__heap *heap, const char *text, const char *marks, size_t longest)
{
    pfaff__script out = {.heap = heap};
    for (bool has_gap = false; *text && out.letters.count < longest;) {
        unsigned code = next_letter(&text);
        if (code < 128 && !is_alphanumeric(code) && !(code && strchr(marks, (int)code))) {
            has_gap = out.letters.count > 0;
            continue;
        }
        pfaff__script_add(&out, "%s", has_gap ? "_" : "");
        has_gap = false;
        if (code < 128)
            pfaff__script_add(&out, "%c", (int)code);
        else
            add_foreign(&out, code);
    }
    const char *kept = pfaff__print(heap, "%s", out.letters.count ? out.letters.at : "unnamed");
    pfaff__give_back(heap, out.letters.at);
    return kept;
}

/* With no star a comment cannot end, with no question mark there is no trigraph, and with no backslash no line
 * is joined. */
const char *pfaff__c_comment(pfaff__heap *heap, const char *text)
{
    return transcribe(heap, text, " _.,:'()[]+-", LONGEST_TEXT);
}

const char *pfaff__c_string(pfaff__heap *heap, const char *text)
{
    pfaff__script out = {.heap = heap};
    pfaff__script_add(&out, "\"");
    for (size_t i = 0; text[i] && (i < LONGEST_TEXT || ((text[i] & 0xC0) == 0x80 && i < LONGEST_TEXT + 3));
         i++) {
        unsigned code = (unsigned char)text[i];
        if (code >= ' ' && code < 127 && !strchr("\"\\?", (int)code))
            pfaff__script_add(&out, "%c", (int)code);
        else
            pfaff__script_add(&out, "\\%03o", code);
    }
    pfaff__script_add(&out, "\"");
    return out.letters.at;
}

const char **pfaff__c_endings(pfaff__heap *heap, const char *const *names, size_t count)
{
    const char **endings = PFAFF__NEW(heap, const char *, count);
    bool *is_placed = PFAFF__NEW(heap, bool, count);
    pfaff__names taken = {0};
    for (size_t i = 0; i < count; i++) {
        endings[i] = transcribe(heap, names[i], "", LONGEST_ENDING);
        is_placed[i] = strcmp(endings[i], names[i]) == 0 && pfaff__names_add(heap, &taken, endings[i], i);
    }
    for (size_t i = 0; i < count; i++) {
        while (!is_placed[i] && !pfaff__names_add(heap, &taken, endings[i], i))
            endings[i] = pfaff__print(heap, "%s_%zu", endings[i], i);
    }
    return endings;
}

void pfaff__add_prefixed(const pfaff__export *e, pfaff__script *out, const char *text)
{
    while (*text) {
        size_t plain = strcspn(text, "@$");
        pfaff__script_add(out, "%.*s%s", (int)plain, text,
                          text[plain] == '@'   ? e->prefix
                          : text[plain] == '$' ? e->capitals
                                               : "");
        text += plain + (text[plain] != 0);
    }
}

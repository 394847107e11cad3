/* Words as people type them. */
#include "options.h"
#include <ctype.h>
#include <string.h>

enum { LONGEST = 32 };

size_t dash_at(const char *text)
{
    static const char *const dashes[] = {"-", "\u2010", "\u2011", "\u2012", "\u2013", "\u2014", "\u2212"};
    for (size_t i = 0; i < sizeof dashes / sizeof *dashes; i++) {
        if (strncmp(text, dashes[i], strlen(dashes[i])) == 0)
            return strlen(dashes[i]);
    }
    return 0;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The edits between two words, of which a swap of neighbours is one and a change of case is none. */
static size_t distance_between(const char *typed, size_t m, const char *name, size_t n)
{
    size_t d[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= m; i++) {
        for (size_t j = 0; j <= n; j++) {
            d[i][j] = i + j;
            if (i == 0 || j == 0)
                continue;
            bool differs = tolower((unsigned char)typed[i - 1]) != name[j - 1];
            d[i][j] = least(least(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && typed[i - 1] == name[j - 2] && typed[i - 2] == name[j - 1])
                d[i][j] = least(d[i][j], d[i - 2][j - 2] + 1);
        }
    }
    return d[m][n];
}

suggestion misspelt(const char *wrong, size_t length)
{
    for (size_t dash; (dash = dash_at(wrong)) != 0 && dash <= length; length -= dash)
        wrong += dash;
    return (suggestion){.wrong = wrong, .length = length, .distance = (length + 1) / 3 + 1};
}

void suggest(suggestion *s, const char *candidate)
{
    const char *name = candidate + strspn(candidate, "-");
    size_t length = strlen(name), shared = least(length, s->length);
    if (s->length > LONGEST || length > LONGEST)
        return;
    size_t distance = distance_between(s->wrong, s->length, name, length);
    if (shared >= 3 && strncmp(s->wrong, name, shared) == 0) /* as in --tolerance, or --sens */
        distance = least(distance, 1);
    if (distance < s->distance) {
        s->distance = distance;
        (void)snprintf(s->hint, sizeof s->hint, "; did you mean '%s'?", candidate);
    }
}

#include "fuzz/drive.h"
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    drive_model(bytes, length);
    return 0;
}

typedef struct {
    size_t from, to;
} span;

static bool is_in_word(uint8_t byte)
{
    return isalnum(byte) || byte >= 0x80 || byte == '_' || byte == '.';
}

static bool is_in_line(uint8_t byte)
{
    return byte != '\n';
}

static span span_at(const uint8_t *bytes, size_t length, size_t at, bool (*belongs)(uint8_t))
{
    span s = {at, at};
    while (s.from > 0 && belongs(bytes[s.from - 1]))
        s.from--;
    while (s.to < length && belongs(bytes[s.to]))
        s.to++;
    return s;
}

#define ONE_OF(seed, list) (list)[choose(seed, sizeof(list) / sizeof(list)[0])]

/* Changes of bytes seldom get past the parser, so three in four are changes of a word or a line. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed)
{
    static const char numbers[][8] = {"0",    "1",   "2",      "3",     "(-1)", "0.5",
                                      "1e-9", "1e9", "1e-300", "1e300", "pi",   "t"};
    static const char calls[][8] = {"abs",  "sqrt",   "sign", "log", "exp", "tan", "acos",
                                    "norm", "lambda", "grip", "-",   "0*",  "1/"};
    static const char endings[][24] = {", restitution 1",
                                       ", limit 1",
                                       ", limit 0.3, sliding 0",
                                       ", while t > 0.01",
                                       ", watch",
                                       ", stop",
                                       "'",
                                       "^2",
                                       " + t",
                                       " >= 0"};
    uint64_t random = seed;
    size_t kind = choose(&random, 12);
    if (length < 2 || kind >= 9)
        return LLVMFuzzerMutate(bytes, length, room);
    bool (*belongs)(uint8_t) = kind < 6 ? is_in_word : is_in_line;
    span old = span_at(bytes, length, choose(&random, length), belongs),
         other = span_at(bytes, length, choose(&random, length), belongs);
    int own = (int)(old.to - old.from), others = (int)(other.to - other.from);
    const char *word = (const char *)bytes + old.from, *another = (const char *)bytes + other.from;
    char text[512] = "";
    if (kind == 0)
        (void)snprintf(text, sizeof text, "%s", ONE_OF(&random, numbers));
    else if (kind == 1)
        (void)snprintf(text, sizeof text, "%s(%.*s)", ONE_OF(&random, calls), own, word);
    else if (kind == 2)
        (void)snprintf(text, sizeof text, "%.*s", others, another);
    else if (kind == 3)
        (void)snprintf(text, sizeof text, "(%.*s %c %.*s)", own, word, "+-*/^"[choose(&random, 5)], others,
                       another);
    else if (kind == 4)
        (void)snprintf(text, sizeof text, "if(%.*s < %.*s, %s, %.*s)", own, word, others, another,
                       ONE_OF(&random, numbers), own, word);
    else if (kind == 5)
        (void)snprintf(text, sizeof text, "%.*s'", own, word);
    else if (kind == 6)
        (void)snprintf(text, sizeof text, "%.*s%s", own, word, ONE_OF(&random, endings));
    else if (kind == 7) /* a second constraint like the first is redundant */
        (void)snprintf(text, sizeof text, "%.*s\n%.*s", own, word, others, another);
    char *colon = kind == 7 && own + 1 < (int)sizeof text ? strchr(text + own, ':') : NULL;
    if (colon && colon > text)
        colon[-1] = 'q';
    size_t added = strlen(text), longer = length - (old.to - old.from) + added;
    if (longer > room)
        return length;
    memmove(bytes + old.from + added, bytes + old.to, length - old.to);
    for (size_t i = 0; i < added; i++)
        bytes[old.from + i] = (uint8_t)text[i];
    return longer;
}

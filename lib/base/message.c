#include "base/message.h"
#include "base/text.h"
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool continues_letter(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static bool can_be_shown(uint32_t letter)
{
    bool is_control = letter < ' ' || (letter >= 0x7F && letter < 0xA0) || letter == 0x2028 || letter == 0x2029;
    return !is_control && letter != PFAFF__NO_LETTER && pfaff__plain(letter) != PFAFF__UNSEEN;
}

bool pfaff__is_printable(const char *name)
{
    for (size_t step; *name; name += step) {
        if (!can_be_shown(pfaff__letter_at(name, &step)))
            return false;
    }
    return true;
}

char *pfaff__make_printable(char *text)
{
    char *to = text;
    size_t step;
    for (const char *c = text; *c; c += step) {
        uint32_t letter = pfaff__letter_at(c, &step);
        step = letter == PFAFF__NO_LETTER ? 1 : step;
        if (letter == '\n' || can_be_shown(letter))
            to = (char *)memmove(to, c, step) + step;
        else
            *to++ = letter == '\t' ? ' ' : '?';
    }
    *to = 0;
    return text;
}

void pfaff__append_list(pfaff__message *message, const char *format, va_list arguments)
{
    size_t used = strlen(message->text), room = sizeof message->text - used;
    int wanted = vsnprintf(message->text + used, room, format, arguments);
    if (wanted >= 0 && (size_t)wanted >= room) {
        size_t end = sizeof message->text - sizeof "...";
        while (continues_letter(message->text[end]) && end > 0)
            end--;
        memcpy(message->text + end, "...", sizeof "...");
        used = end < used ? end : used;
    }
    pfaff__make_printable(message->text + used);
}

void pfaff__append(pfaff__message *message, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pfaff__append_list(message, format, arguments);
    va_end(arguments);
}

pfaff_status pfaff__refuse_reentry(pfaff__message *message, const char *handle)
{
    return pfaff__fail(message, PFAFF_E_ORDER,
                       "%s cannot be changed or set to work from one of its own callbacks", handle);
}

pfaff_status pfaff__fail(pfaff__message *message, pfaff_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    message->text[0] = 0;
    pfaff__append_list(message, format, arguments);
    va_end(arguments);
    return status;
}

static bool ends_line(char byte)
{
    return byte == '\n' || byte == '\r';
}

static size_t line_start(pfaff__place place)
{
    size_t start = place.offset;
    while (start > 0 && !ends_line(place.source->text[start - 1]))
        start--;
    return start;
}

static size_t letters(const char *text, size_t from, size_t to)
{
    size_t count = 0;
    for (size_t i = from; i < to; i++)
        count += !continues_letter(text[i]);
    return count;
}

size_t pfaff__line_of(pfaff__place place)
{
    const char *text = place.source->text;
    size_t line = 1;
    for (size_t i = 0; i < place.offset; i++)
        line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    return line;
}

void pfaff__append_place(pfaff__message *message, pfaff__place place)
{
    pfaff__append(message, "%s:%zu:%zu", place.source->name, pfaff__line_of(place),
                  1 + letters(place.source->text, line_start(place), place.offset));
}

void pfaff__append_excerpt(pfaff__message *message, pfaff__place place)
{
    enum { REACH = 100 }; /* bytes shown on each side */
    const char *text = place.source->text;
    size_t from = line_start(place), to = place.offset;
    if (to - from > REACH)
        from = to - REACH;
    while (from < to && continues_letter(text[from]))
        from++;
    while (text[to] && !ends_line(text[to]) && (to < place.offset + REACH || continues_letter(text[to])))
        to++;
    pfaff__append(message, "\n    ");
    int indent = 0;
    for (size_t i = from, step; i < to; i += step) {
        uint32_t letter = pfaff__letter_at(text + i, &step), plain = pfaff__plain(letter);
        if (plain == PFAFF__UNSEEN)
            continue;
        pfaff__append(message, "%.*s", plain == ' ' ? 1 : (int)step, plain == ' ' ? " " : text + i);
        indent += i >= place.offset ? 0 : plain == ' ' ? 1 : pfaff__width_of(letter);
    }
    pfaff__append(message, "\n    %*s^", indent, "");
}

const char *pfaff_status_text(pfaff_status status)
{
    switch (status) {
    case PFAFF_STOPPED:
        return "stopped by an event";
    case PFAFF_OK:
        return "success";
    case PFAFF_E_ARGUMENT:
        return "bad argument";
    case PFAFF_E_ORDER:
        return "call out of order";
    case PFAFF_E_MEMORY:
        return "out of memory";
    case PFAFF_E_LIMIT:
        return "past a limit";
    case PFAFF_E_FILE:
        return "unreadable file";
    case PFAFF_E_MODEL:
        return "error in the model";
    case PFAFF_E_ASSEMBLY:
        return "constraints not satisfied";
    case PFAFF_E_SINGULAR:
        return "motion not determined";
    case PFAFF_E_NONFINITE:
        return "value not finite";
    case PFAFF_E_SEARCH:
        return "search failed";
    case PFAFF_E_STEP:
        return "no step possible";
    case PFAFF_E_CALLBACK:
        return "callback failed";
    case PFAFF_E_CANCELLED:
        return "cancelled";
    case PFAFF_E_EVENTS:
        return "too many events";
    case PFAFF_E_CONTACT:
        return "contacts without a solution";
    }
    return "unknown status";
}

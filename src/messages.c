/* What goes to standard error: failures, warnings, which cast doubt on the results, and notes, which do not. */
#include "command.h"
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static char *warnings; /* each ended by a newline */
static size_t warnings_length;

char *spell_list(const char *format, va_list rest)
{
    va_list again;
    va_copy(again, rest);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *text = length < 0 ? NULL : malloc((size_t)length + 1);
    if (text)
        (void)vsnprintf(text, (size_t)length + 1, format, rest);
    return text;
}

char *spell_text(const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    char *text = spell_list(format, rest);
    va_end(rest);
    return text;
}

void advise_on_limits(const char *message)
{
    for (pfaff_limit limit = 0; pfaff_limit_name(limit); limit++) {
        char phrase[64];
        (void)snprintf(phrase, sizeof phrase, "'%s' limit", pfaff_limit_name(limit));
        if (strstr(message, phrase))
            (void)fprintf(stderr, "pfaff: note: to raise that limit, add '--limit %s=N'\n",
                          pfaff_limit_name(limit));
    }
}

/* The library cannot know why its host forbids a file. */
static void tell(const char *message)
{
    static const char unexplained[] = "the host forbids it";
    const char *vague = strstr(message, unexplained), *reason = why_forbidden();
    if (vague && reason)
        (void)fprintf(stderr, "pfaff: %.*s%s%s\n", (int)(vague - message), message, reason,
                      vague + strlen(unexplained));
    else
        (void)fprintf(stderr, "pfaff: %s\n", message);
    advise_on_limits(message);
}

static void tell_list(const char *format, va_list rest)
{
    char *message = spell_list(format, rest);
    tell(message ? message : "out of memory");
    free(message);
}

int complain(int exit_status, const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    tell_list(format, rest);
    va_end(rest);
    return exit_status;
}

int fail(pfaff_status status, const char *format, ...)
{
    if (status == PFAFF_E_CANCELLED) /* an output that has failed tells of that when it is released */
        return interrupted() ? complain(EXIT_RUN_FAILED, "interrupted") : EXIT_RUN_FAILED;
    va_list rest;
    va_start(rest, format);
    tell_list(format, rest);
    va_end(rest);
    bool is_bad_input = status == PFAFF_E_ARGUMENT || status == PFAFF_E_LIMIT || status == PFAFF_E_FILE ||
                        status == PFAFF_E_MODEL;
    return is_bad_input ? EXIT_BAD_INPUT : EXIT_RUN_FAILED;
}

void warn(const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    char *message = spell_list(format, rest);
    va_end(rest);
    flush_report();
    complain(0, "warning: %s", message ? message : "out of memory");
    char *longer = message ? realloc(warnings, warnings_length + strlen(message) + 2) : NULL;
    if (longer) {
        warnings = longer;
        warnings_length += (size_t)sprintf(warnings + warnings_length, "%s\n", message);
    }
    free(message);
}

void warn_by_line(const char *lines)
{
    for (size_t length; *lines; lines += length + (lines[length] != 0)) {
        length = strcspn(lines, "\n");
        warn("%.*s", (int)length, lines);
    }
}

const char *warnings_so_far(void)
{
    return warnings ? warnings : "";
}

void forget_warnings(void)
{
    free(warnings);
    warnings = NULL;
    warnings_length = 0;
}

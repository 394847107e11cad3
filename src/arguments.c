#include "command.h"
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char *const names[OPTIONS] = {
    [OPTION_UNTIL] = "--until",
    [OPTION_EVERY] = "--every",
    [OPTION_TOL] = "--tol",
    [OPTION_STEP] = "--step",
    [OPTION_ALPHA] = "--alpha",
    [OPTION_BETA] = "--beta",
    [OPTION_SET] = "--set",
    [OPTION_OUTPUT] = "--output",
    [OPTION_METHOD] = "--method",
    [OPTION_ENGINE] = "--engine",
    [OPTION_STATS] = "--stats",
    [OPTION_STABILIZE] = "--stabilize",
    [OPTION_JSON] = "--json",
    [OPTION_HELP] = "--help",
    [OPTION_EVENTS] = "--events",
    [OPTION_PASSES] = "--passes",
    [OPTION_INPUTS] = "--inputs",
    [OPTION_SENSITIVITY] = "--sensitivity",
    [OPTION_DATA] = "--data",
    [OPTION_VARY] = "--vary",
    [OPTION_FOR] = "--for",
    [OPTION_MOTION] = "--motion",
    [OPTION_MOTOR] = "--motor",
    [OPTION_LEDGER] = "--ledger",
    [OPTION_SUMMARY] = "--summary",
    [OPTION_STEADY] = "--steady",
    [OPTION_LATEX] = "--latex",
    [OPTION_THREADS] = "--threads",
    [OPTION_LANES] = "--lanes",
    [OPTION_MEMBERS] = "--members",
    [OPTION_PREFIX] = "--prefix",
    [OPTION_RADIUS] = "--radius",
    [OPTION_SIZE] = "--size",
    [OPTION_DEPTH] = "--depth",
    [OPTION_SEARCHES] = "--searches",
    [OPTION_FROM] = "--from",
    [OPTION_TO] = "--to",
    [OPTION_OF] = "--of",
    [OPTION_FIELD] = "--field",
    [OPTION_GRID] = "--grid",
    [OPTION_COSTATE] = "--costate",
    [OPTION_HTML] = "--html",
    [OPTION_FORWARD_ONLY] = "--forward-only",
    [OPTION_SEGMENTS] = "--segments",
    [OPTION_VAKONOMIC] = "--vakonomic",
};

const char *option_name(option which)
{
    return names[which];
}

int complain(int exit_status, const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    (void)fputs("pfaff: ", stderr);
    (void)vfprintf(stderr, format, rest);
    (void)fputc('\n', stderr);
    va_end(rest);
    return exit_status;
}

void complain_by_line(const char *label, const char *lines)
{
    for (size_t length; *lines; lines += length + (lines[length] != 0)) {
        length = strcspn(lines, "\n");
        complain(0, "%s: %.*s", label, (int)length, lines);
    }
}

static option find_option(const char *word, size_t length)
{
    if (length == 2 && (word[1] == 'o' || word[1] == 'h'))
        return word[1] == 'o' ? OPTION_OUTPUT : OPTION_HELP;
    option which = 0;
    while (which < OPTIONS && (strncmp(word, names[which], length) != 0 || names[which][length]))
        which++;
    return which;
}

int read_arguments(arguments *a, int count, char **words, uint64_t allowed)
{
    a->given = calloc((size_t)count + 1, sizeof *a->given);
    if (!a->given)
        return complain(EXIT_RUN_FAILED, "out of memory");
    for (int i = 0; i < count; i++) {
        const char *word = words[i];
        if (word[0] != '-' || !word[1]) {
            if (a->model)
                return complain(EXIT_BAD_INPUT,
                                "'%s' would be a second model; a value with spaces needs quotes", word);
            a->model = word;
            continue;
        }
        size_t length = strcspn(word, "=");
        option which = find_option(word, length);
        if (which == OPTIONS || !(allowed >> which & 1))
            return complain(EXIT_BAD_INPUT, "this command has no option '%.*s'; see 'pfaff --help'",
                            (int)length, word);
        bool is_switch = which >= OPTION_STATS;
        if (is_switch ? word[length] != 0 : !word[length] && i + 1 == count)
            return complain(EXIT_BAD_INPUT, "%s %s value", names[which], is_switch ? "takes no" : "needs a");
        a->value[which] = is_switch ? "" : word[length] ? word + length + 1 : words[++i];
        a->given[a->given_count++] = (given_option){which, a->value[which]};
    }
    bool takes_model = allowed >> OPTION_SET & 1;
    if (a->model && !takes_model)
        return complain(EXIT_BAD_INPUT,
                        "this command takes no model, and '%s' is no option; a value with spaces needs quotes",
                        a->model);
    return a->model || !takes_model || a->value[OPTION_HELP]
               ? 0
               : complain(EXIT_BAD_INPUT, "name a model file; see 'pfaff --help'");
}

int choose(const arguments *a, option which, const char *const *choices, int fallback)
{
    if (!a->value[which])
        return fallback;
    for (int i = 0; choices[i]; i++) {
        if (strcmp(a->value[which], choices[i]) == 0)
            return i;
    }
    (void)fprintf(stderr, "pfaff: %s cannot be '%s'; choose from", names[which], a->value[which]);
    for (int i = 0; choices[i]; i++)
        (void)fprintf(stderr, " %s%s", choices[i], choices[i + 1] ? "," : "\n");
    return -1;
}

/* --help, from the tables of the commands and the options. */
#include "command.h"
#include <string.h>

enum { MARGIN = 24, WIDTH = 80 };

static const char closing[] = "Numbers may be formulas. The exit status is 0; or 1 if the work fails or is\n"
                              "interrupted (the rows so far are kept); or 2 for a bad model or bad usage.\n";

static void write_examples(FILE *file, const command *c, bool are_all)
{
    for (const char *line = c->examples; *line && (are_all || line == c->examples);
         line = strchr(line, '\n') + 1)
        (void)fprintf(file, "  pfaff %s %.*s\n", c->name, (int)strcspn(line, "\n"), line);
}

void write_help(FILE *file)
{
    (void)fputs("pfaff: the motion of a mechanical system, and the force in every constraint\n\n"
                "Usage: pfaff COMMAND MODEL [OPTIONS], or pfaff --help | --version\n",
                file);
    for (const command *c = commands; c->name; c++)
        (void)fprintf(file, "  %-13s%s\n", c->name, c->purpose);
    (void)fprintf(file, "\n'pfaff COMMAND --help' lists the options of a command, and 'man pfaff' has all.\n%s",
                  closing);
    (void)fputs("\nExamples:\n", file);
    for (const command *c = commands; c->name; c++)
        write_examples(file, c, false);
}

static void write_option(const sense *s)
{
    char brief[] = {'-', letter_of(s->which), ',', ' ', 0};
    int column =
        printf("  %s%s%s%s", brief[1] ? brief : "", option_name(s->which), *s->value ? " " : "", s->value);
    for (const char *word = s->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (word == s->help ? column >= MARGIN - 1 : column + 1 + length > WIDTH) {
            printf("\n");
            column = 0;
        }
        column += printf("%*s%.*s", column < MARGIN ? MARGIN - column : 1, "", length, word);
        word += length;
    }
    printf("\n");
}

void write_help_of(const command *c)
{
    printf("pfaff %s: %s\n\nUsage: pfaff %s%s [OPTIONS]\n", c->name, c->purpose, c->name,
           c->bit & MODELS ? " MODEL" : "");
    for (const sense *s = senses; s->help; s++) {
        if (s->commands & c->bit)
            write_option(s);
    }
    printf("\nLimits, with their defaults:");
    for (pfaff_limit limit = 0; pfaff_limit_name(limit); limit++)
        printf("%s %s=%zu", limit % 4 ? "" : "\n ", pfaff_limit_name(limit), pfaff_context_limit(NULL, limit));
    printf("\n\n%s\nExamples:\n", closing);
    write_examples(stdout, c, true);
}

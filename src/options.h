/* The commands, their options, and the words that the user gave. */
#ifndef PFAFF_COMMAND_OPTIONS_H
#define PFAFF_COMMAND_OPTIONS_H

#include <stdbool.h>
#include <stdio.h>

/* A bit to each command. */
enum {
    RUN = 1 << 0,
    SWEEP = 1 << 1,
    CHECK = 1 << 2,
    EQUATIONS = 1 << 3,
    EQUILIBRIUM = 1 << 4,
    MODES = 1 << 5,
    INVERSE = 1 << 6,
    FIT = 1 << 7,
    SOLVE = 1 << 8,
    EXPORT = 1 << 9,
    BRACKET = 1 << 10,
    GAIT = 1 << 11,
    STEER = 1 << 12,
    PARK = 1 << 13,
    RUNS = RUN | INVERSE,
    MOTIONS = RUNS | SWEEP | FIT | SOLVE,
    GEOMETRY = CHECK | BRACKET | GAIT | STEER,
    MODELS = MOTIONS | GEOMETRY | EQUATIONS | EQUILIBRIUM | MODES | EXPORT,
    ALL = MODELS | PARK
};

typedef enum {
#define OPTION(name, ...) OPTION_##name,
#define ALSO(...)
#include "options.def"
#undef OPTION
#undef ALSO
    OPTIONS
} option;

typedef enum {
    SWITCH, /* takes no value */
    NUMBER, /* a formula, which simulation.number holds */
    CHOICE,
    TEXT,
    FILE_READ,
    FILE_OF_ROWS, /* these two are claimed before the command begins; see output.h */
    FILE_WHOLE
} option_kind;

/* What an option means to some commands. */
typedef struct {
    option which;
    unsigned commands;
    const char *value, *help;
} sense;

typedef struct {
    option which;
    const char *value;
} given_option;

typedef struct {
    const struct command *command;
    const char *model;
    const char *value[OPTIONS]; /* the last one given, or NULL */
    given_option *given;        /* all of them in order, for those that may be repeated */
    size_t given_count;
} arguments;

typedef struct command {
    const char *name;
    unsigned bit;
    int (*perform)(const arguments *a);
    /* Whether a report takes standard output; if not, the rows do. NULL if it claims its own outputs. */
    bool (*has_report)(const arguments *a);
    const char *purpose, *examples;
} command;

/* options.c; both lists end with zeros */
extern const command commands[];
extern const sense senses[];
const command *find_command(const char *name);
const char *option_name(option which);
option_kind kind_of(option which);
/* Such as 'o' for -o, or 0. */
char letter_of(option which);
/* NULL if that command does not take it. */
const sense *sense_of(option which, const command *c);
/* By the word up to any '='; OPTIONS if there is none. */
option find_option(const char *word);

/* arguments.c */
/* The list of the given options must be freed even after a failure. */
int read_arguments(arguments *a, int count, char **words);
/* The place of the option's value among its choices, or -1 after a complaint. */
int choose(const arguments *a, option which, int fallback);

/* spelling.c */
/* How many bytes the dash at its beginning takes, be it a hyphen or what a word processor makes of one. */
size_t dash_at(const char *text);
typedef struct {
    const char *wrong;
    size_t length, distance;
    char hint[64]; /* "; did you mean 'x'?", or "" */
} suggestion;
suggestion misspelt(const char *wrong, size_t length);
void suggest(suggestion *s, const char *candidate);

/* help.c */
void write_help(FILE *file);
void write_help_of(const command *c);

/* completion.c: for the words after 'pfaff', of which the last is being typed */
void write_completions(int count, char **words);

#endif

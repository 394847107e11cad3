/* The tables of the commands and of their options. */
#include "command.h"
#include <string.h>

static bool always(const arguments *a)
{
    (void)a;
    return true;
}

static bool never(const arguments *a)
{
    (void)a;
    return false;
}

static bool with_json(const arguments *a)
{
    return a->value[OPTION_JSON];
}

static bool with_summary(const arguments *a)
{
    return a->value[OPTION_SUMMARY];
}

static bool unless_rows(const arguments *a)
{
    const char *path = a->value[OPTION_OUTPUT];
    return with_json(a) || !(a->value[OPTION_GRID] || (path && strcmp(path, "-") == 0));
}

const command commands[] = {
    {"run", RUN, run_command, with_summary, "simulate, and write CSV",
     "pendulum.pfaff --every 0.5\n"
     "pendulum.pfaff --set release=30deg --until 2*pi -o swing.csv\n"
     "pendulum.pfaff --method rk4 --step 0.001 --stabilize baumgarte --stats\n"
     "bouncing_ball.pfaff --events bounces.csv\n"
     "rolling_disk.pfaff -o disk.csv --html disk.html\n"
     "pile.pfaff --method moreau --step 0.001 --every 0.5\n"
     "four_bar.pfaff --summary\n"},
    {"sweep", SWEEP, sweep_command, never, "run many members of an ensemble, and write the last row of each",
     "pendulum.pfaff --vary release=10deg:80deg:8 --vary l=1:2:3\n"},
    {"check", CHECK, check_command, always, "explain the constraints: rank, freedoms, and integrability",
     "door.pfaff\n"},
    {"equations", EQUATIONS, equations_command, always, "print Lagrange's equations and the constraints",
     "skater.pfaff --latex\n"},
    {"equilibrium", EQUILIBRIUM, equilibrium_command, always, "find the position of rest, and its loads",
     "pendulum.pfaff\n"},
    {"modes", MODES, modes_command, always, "give eigenvalues, shapes, and the matrices A and B",
     "bicycle.pfaff --set lean_rate=0 --set speed=5\n"},
    {"inverse", INVERSE, inverse_command, with_summary,
     "run with a prescribed motion, for motor forces and joint loads",
     "arm.pfaff --motion 'hand = [0.5, t/4]' --motor shoulder,elbow\n"},
    {"fit", FIT, fit_command, always, "find parameters and starts from measurements",
     "pendulum.pfaff --data swings.csv --vary l,m,release\n"},
    {"solve", SOLVE, solve_command, always, "find the parameter at which a result takes a value",
     "coaster.pfaff --vary speed --for 'min(load) = 0'\n"},
    {"export", EXPORT, export_command, NULL, "write the model as C99 that needs no library and no allocation",
     "pendulum.pfaff -o swing\n"},
    {"bracket", BRACKET, bracket_command, unless_rows,
     "give Lie brackets of the admissible directions, and their loops", "skater.pfaff --size 0.1\n"},
    {"gait", GAIT, gait_command, unless_rows, "give the connection, its curvature, and a gait's net motion",
     "astronaut.pfaff\n"},
    {"steer", STEER, steer_command, with_json, "find the shortest admissible path to a target",
     "heisenberg.pfaff --to x=0,y=0,z=1 --json\n"},
    {"park", PARK, park_command, with_json, "find a car's shortest path between two poses; it takes no model",
     "--from 6,2.5,0 --to 0,0,0 --radius 5 --segments\n"},
    {0}};

const sense senses[] = {
#define ALSO(name, value, commands, help) {OPTION_##name, commands, value, help},
#define OPTION(name, word, kind, ...) ALSO(name, __VA_ARGS__)
#include "options.def"
#undef OPTION
#undef ALSO
    {0}};

static const struct {
    const char *word;
    option_kind kind;
} options[OPTIONS] = {
#define ALSO(...)
#define OPTION(name, word, kind, ...) {word, kind},
#include "options.def"
#undef OPTION
#undef ALSO
};

const command *find_command(const char *name)
{
    const command *c = commands;
    while (c->name && strcmp(c->name, name) != 0)
        c++;
    return c->name ? c : NULL;
}

const char *option_name(option which)
{
    return options[which].word;
}

option_kind kind_of(option which)
{
    return options[which].kind;
}

char letter_of(option which)
{
    return (char)(which == OPTION_OUTPUT ? 'o' : which == OPTION_HELP ? 'h' : 0);
}

const sense *sense_of(option which, const command *c)
{
    const sense *s = senses;
    while (s->help && (s->which != which || !(s->commands & c->bit)))
        s++;
    return s->help ? s : NULL;
}

static bool spells(const char *typed, const char *name)
{
    for (; *name; name++) {
        size_t length = *name == '-' ? dash_at(typed) : *typed == *name;
        if (!length)
            return false;
        typed += length;
    }
    return !*typed || *typed == '=';
}

/* A word processor joins two hyphens into one dash. */
option find_option(const char *word)
{
    option which = 0;
    for (; which < OPTIONS; which++) {
        const char *name = option_name(which), brief[] = {'-', letter_of(which), 0};
        if (spells(word, name) || (word[0] != '-' && spells(word, name + 1)) ||
            (brief[1] && spells(word, brief)))
            break;
    }
    return which;
}

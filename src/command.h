/* The pfaff command. It uses the public header and nothing else of the library. */
#ifndef PFAFF_COMMAND_H
#define PFAFF_COMMAND_H

#include <pfaff.h>
#include <stdbool.h>
#include <stdio.h>

enum { EXIT_RUN_FAILED = 1, EXIT_BAD_INPUT = 2 };

typedef enum {
    OPTION_UNTIL,
    OPTION_EVERY,
    OPTION_TOL,
    OPTION_STEP,
    OPTION_ALPHA,
    OPTION_BETA,
    OPTION_NUMBERS, /* those above are formulas */
    OPTION_SET = OPTION_NUMBERS,
    OPTION_OUTPUT,
    OPTION_METHOD,
    OPTION_STABILIZE,
    OPTION_ENGINE,
    OPTION_STATS,
    OPTION_JSON,
    OPTION_HELP,
    OPTIONS
} option;

typedef struct {
    const char *model;
    const char *value[OPTIONS]; /* NULL if not given */
    const char **settings;      /* each NAME=FORMULA */
    size_t setting_count;
} arguments;

/* A model that is loaded and started as the arguments ask. */
typedef struct {
    pfaff_system *system;
    pfaff_integrator *run;
    double number[OPTION_NUMBERS];
    bool may_drift; /* it does not project */
} simulation;

/* Functions that return an int give an exit status, and have said what went wrong. */

/* arguments.c */
int complain(int exit_status, const char *format, ...) __attribute__((format(printf, 2, 3)));
int read_arguments(arguments *a, int count, char **words, unsigned allowed);
const char *option_name(option which);
/* The place of the option's value in a list that ends with NULL, or -1 after a complaint. */
int choose(const arguments *a, option which, const char *const *choices, int fallback);

/* simulation.c */
int open_simulation(simulation *s, const arguments *a);
void close_simulation(simulation *s);
int exit_status_of(pfaff_status status);

/* progress.c */
typedef struct {
    bool enabled, drawn;
    double until, began, due;
    unsigned calls;
} progress;

double seconds_now(void);
progress begin_progress(double until, bool enabled);
/* A pfaff_monitor_fn. It also cancels the run after an interrupt. */
pfaff_status show_progress(void *bar, double t);
void end_progress(progress *bar);
bool interrupted(void);

int run_command(const arguments *a);
int check_command(const arguments *a);

#endif

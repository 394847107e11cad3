/* The pfaff command. It uses the public header and nothing else of the library. */
#ifndef PFAFF_COMMAND_H
#define PFAFF_COMMAND_H

#include <pfaff.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { EXIT_RUN_FAILED = 1, EXIT_BAD_INPUT = 2 };

typedef enum {
    OPTION_UNTIL,
    OPTION_EVERY,
    OPTION_TOL,
    OPTION_STEP,
    OPTION_ALPHA,
    OPTION_BETA,
    OPTION_PASSES,
    OPTION_THREADS,
    OPTION_LANES,
    OPTION_RADIUS,
    OPTION_SIZE,
    OPTION_SEARCHES,
    OPTION_DEPTH,
    OPTION_NUMBERS, /* those above are formulas */
    OPTION_SET = OPTION_NUMBERS,
    OPTION_OUTPUT,
    OPTION_EVENTS,
    OPTION_METHOD,
    OPTION_STABILIZE,
    OPTION_ENGINE,
    OPTION_INPUTS,
    OPTION_SENSITIVITY,
    OPTION_DATA,
    OPTION_VARY,
    OPTION_FOR,
    OPTION_MOTION,
    OPTION_MOTOR,
    OPTION_MEMBERS,
    OPTION_PREFIX,
    OPTION_FROM,
    OPTION_TO,
    OPTION_OF,
    OPTION_FIELD,
    OPTION_GRID,
    OPTION_COSTATE,
    OPTION_HTML,
    OPTION_STATS, /* from here on, they take no value */
    OPTION_LEDGER,
    OPTION_SUMMARY,
    OPTION_STEADY,
    OPTION_LATEX,
    OPTION_FORWARD_ONLY,
    OPTION_SEGMENTS,
    OPTION_VAKONOMIC,
    OPTION_JSON,
    OPTION_HELP,
    OPTIONS
} option;

typedef struct {
    option which;
    const char *value;
} given_option;

typedef struct {
    const char *model;
    const char *value[OPTIONS]; /* the last one given, or NULL */
    given_option *given;        /* all of them in order, for those that may be repeated */
    size_t given_count;
} arguments;

/* A model that is loaded and started as the arguments ask. */
typedef struct {
    pfaff_system *system;
    pfaff_integrator *run;
    double number[OPTION_NUMBERS];
    bool may_drift; /* it does not project */
    bool is_moreau;
} simulation;

/* Functions that return an int give an exit status, and have said what went wrong. */

/* arguments.c */
int complain(int exit_status, const char *format, ...) __attribute__((format(printf, 2, 3)));
void complain_by_line(const char *label, const char *lines);
int read_arguments(arguments *a, int count, char **words, uint64_t allowed);
const char *option_name(option which);
/* The place of the option's value in a list that ends with NULL, or -1 after a complaint. */
int choose(const arguments *a, option which, const char *const *choices, int fallback);

/* simulation.c */
/* The stages of opening one, short of its start. Then the first two together; the last two, with the values
 * that the arguments give to the start; and all with the start. */
int read_system(simulation *s, const arguments *a);
int compile_system(simulation *s, const arguments *a);
int open_run(simulation *s, const arguments *a);
int build_system(simulation *s, const arguments *a);
int prepare_simulation(simulation *s, const arguments *a);
int open_simulation(simulation *s, const arguments *a);
void close_simulation(simulation *s);
int exit_status_of(pfaff_status status);

/* inputs.c */
int load_data(pfaff_data **data, const char *path);
/* Has a run that has not started replay a log. */
int replay_inputs(simulation *s, const char *path);

/* members.c */
int list_members(const simulation *s, pfaff_ensemble *ensemble, const char *path);

/* redundancy.c */
bool is_redundant(const pfaff_integrator *run);
/* As pfaff_integrator_get_redundancy, with the number of groups. The caller frees the result. */
size_t *find_groups(const simulation *s, size_t *count);
/* Group 0 stands for all of them. */
size_t group_size(const simulation *s, const size_t *groups, size_t group);
void write_group(FILE *file, const simulation *s, const size_t *groups, size_t group, size_t most);
void note_redundancy(const simulation *s, const char *when);

/* json.c */
void write_json_text(FILE *file, const char *text);
/* What is not finite becomes null. */
void write_json_number(FILE *file, double value);

/* table.c: CSV */
typedef struct {
    FILE *file;
    int error; /* errno of the first write that failed */
} table;

int open_table(table *out, const char *path);
void close_table(table *out);
/* Closes it, and tells of a failed write. */
int finish_table(table *out);
void write_name(table *out, const char *name, bool is_last);
void write_names(table *out, const pfaff_system *system, pfaff_quantity quantity, bool are_last);
pfaff_status write_numbers(table *out, const double *values, size_t count, bool are_last);

/* events.c: the file of events, and the warnings among them */
typedef struct {
    const pfaff_system *system;
    table out; /* with no file if none was asked for */
    struct derivatives *derivatives;
    double *values;
    unsigned warned; /* how many warnings were given */
} event_log;

int open_event_log(event_log *log, const simulation *s, struct derivatives *d, const char *path);
/* A pfaff_event_fn. */
pfaff_status log_events(void *log, pfaff_integrator *run);
void close_event_log(event_log *log, pfaff_integrator *run);

/* progress.c */
typedef struct {
    bool enabled, drawn;
    double until, began, due;
    unsigned calls;
    size_t members, members_done; /* of a sweep, which goes by those and not by the time */
} progress;

double seconds_now(void);
progress begin_progress(double until, bool enabled);
/* A pfaff_monitor_fn. It also cancels the run after an interrupt. */
pfaff_status show_progress(void *bar, double t);
void end_progress(progress *bar);
bool interrupted(void);
/* For --stats: from `began` to the beginning of the bar, and since. */
void write_times(double began, const progress *bar);

int run_command(const arguments *a);
int inverse_command(const arguments *a);
int sweep_command(const arguments *a);
int check_command(const arguments *a);
int equations_command(const arguments *a);
int equilibrium_command(const arguments *a);
int modes_command(const arguments *a);
int fit_command(const arguments *a);
int solve_command(const arguments *a);
int export_command(const arguments *a);
int bracket_command(const arguments *a);
int gait_command(const arguments *a);
int steer_command(const arguments *a);
int park_command(const arguments *a);

#endif

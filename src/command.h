/* The pfaff command. It uses the public header and nothing else of the library. */
#ifndef PFAFF_COMMAND_H
#define PFAFF_COMMAND_H

#include "output.h"
#include <stdarg.h>
#include <stdint.h>

enum { EXIT_RUN_FAILED = 1, EXIT_BAD_INPUT = 2 };

/* A model that is loaded and started as the arguments ask. */
typedef struct {
    pfaff_system *system;
    pfaff_integrator *run;
    double number[OPTIONS]; /* of those that are a NUMBER; 0 if not given */
    bool may_drift;         /* it does not project */
    bool is_moreau;
} simulation;

/* Functions that return an int give an exit status, and have said what went wrong. */

/* messages.c */
#define FORMATS(place) __attribute__((format(printf, place, (place) + 1)))
/* These give a text that the caller frees, or NULL. */
char *spell_text(const char *format, ...) FORMATS(1);
char *spell_list(const char *format, va_list rest);
int complain(int exit_status, const char *format, ...) FORMATS(2);
/* Complains, with the exit status that goes with a failure of the library. */
int fail(pfaff_status status, const char *format, ...) FORMATS(2);
/* Tells how to raise any limit that the message names. */
void advise_on_limits(const char *message);
/* Warnings are kept, for JSON and for pages. */
void warn(const char *format, ...) FORMATS(1);
void warn_by_line(const char *lines);
const char *warnings_so_far(void);
void forget_warnings(void);

/* context.c */
int open_context(const arguments *a);
void close_context(void);
pfaff_context *the_context(void);
/* Any file but these is one of the model's tables. */
pfaff_status add_model(pfaff_system *system, const char *path);
int load_data(pfaff_data **data, const char *path);
/* Why the last file was forbidden, or NULL. */
const char *why_forbidden(void);
int check_limit(pfaff_limit limit, double count, const char *things);

/* signals.c */
/* A closed pipe and a file that is too large become failed writes like any other. */
void let_writes_fail(void);
void catch_signals(void);
bool interrupted(void);
/* A pfaff_monitor_fn, which cancels after an interrupt or when an output has failed. */
pfaff_status heed_signals(void *user, double t);
/* From here on nothing is cancelled, so that what has been worked out can be written. */
void begin_conclusion(void);
/* While this holds, an interrupt does not end the process by force. Each call starts its wait anew. */
void hold_the_end(bool holds);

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

/* inputs.c */
/* As pfaff_data_find, but in a header that is all in capitals the case of a single letter does not matter. */
pfaff_status find_column(pfaff_data *data, const pfaff_system *system, const char *name, size_t *column);
/* Has a run that has not started replay a log. */
int replay_inputs(simulation *s, const arguments *a);

/* members.c */
int list_members(const simulation *s, pfaff_ensemble *ensemble, const char *path);

/* resume.c */
/* Puts the saved run in the place of a new one. */
int resume_run(simulation *s, const arguments *a);
/* If that is asked for. */
int save_run(const simulation *s);

/* redundancy.c */
bool is_redundant(const pfaff_integrator *run);
/* As pfaff_integrator_get_redundancy, with the number of groups. The caller frees the result. */
size_t *find_groups(const simulation *s, size_t *count);
/* Group 0 stands for all of them. */
size_t group_size(const simulation *s, const size_t *groups, size_t group);
void write_group(FILE *file, const simulation *s, const size_t *groups, size_t group, size_t most);
void warn_of_redundancy(const simulation *s, const char *when);

/* json.c */
/* Without any newline at its end. */
void write_json_text(FILE *file, const char *text);
/* What is not finite becomes null. */
void write_json_number(FILE *file, double value);
/* {"name": value, ...} on standard output, with values `stride` apart. */
void write_json_values(const char *const *names, const double *values, size_t count, size_t stride);
/* Ends the object on standard output with the warnings so far. */
void close_json(void);

/* events.c: the file of events, and the warnings among them */
typedef struct {
    const pfaff_system *system;
    output *out; /* or NULL */
    struct derivatives *derivatives;
    double *values;
    unsigned warned; /* how many warnings were given */
} event_log;

int open_event_log(event_log *log, const simulation *s, struct derivatives *d);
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
/* A pfaff_monitor_fn. It cancels as heed_signals() does. */
pfaff_status show_progress(void *bar, double t);
void end_progress(progress *bar);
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

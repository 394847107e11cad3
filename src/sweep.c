/* pfaff sweep: a row for each member of an ensemble. */
#include "accounts.h"
#include "lists.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_COMPLAINTS = 5 };

typedef struct {
    const arguments *a;
    simulation s;
    pfaff_ensemble *ensemble;
    settings ranges;
    output *out;
    progress bar;
    size_t failed;
} sweep;

static int open_ensemble(sweep *w)
{
    const double *number = w->s.number;
    static const option counts[] = {OPTION_THREADS, OPTION_LANES};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        option which = counts[i];
        if (number[which] != floor(number[which]) || number[which] > 1e6)
            return complain(EXIT_BAD_INPUT, "%s takes a whole number, not %s", option_name(which),
                            w->a->value[which]);
    }
    pfaff_integrator_set_monitor(w->s.run, show_progress, &w->bar);
    pfaff_status status = pfaff_integrator_set_summary(w->s.run, w->a->value[OPTION_SUMMARY] != NULL);
    if (status != PFAFF_OK || (status = pfaff_ensemble_create(&w->ensemble, w->s.run)) != PFAFF_OK)
        return fail(status, "%s", pfaff_status_text(status));
    int refusal =
        w->a->value[OPTION_MEMBERS] ? list_members(&w->s, w->ensemble, w->a->value[OPTION_MEMBERS]) : 0;
    for (size_t i = 0; i < w->ranges.names.count && !refusal && status == PFAFF_OK; i++)
        status = pfaff_ensemble_vary(w->ensemble, w->ranges.names.at[i], w->ranges.values[3 * i],
                                     w->ranges.values[3 * i + 1], (size_t)w->ranges.values[3 * i + 2]);
    if (status == PFAFF_OK && !refusal)
        status = pfaff_ensemble_set_threads(w->ensemble, (size_t)number[OPTION_THREADS]);
    if (status == PFAFF_OK && !refusal)
        status = pfaff_ensemble_set_lanes(w->ensemble, (size_t)number[OPTION_LANES]);
    return status == PFAFF_OK ? refusal : fail(status, "%s", pfaff_ensemble_message(w->ensemble));
}

static void tell_of_failure(sweep *w, const double *row, const char *message)
{
    if (w->failed++ >= MOST_COMPLAINTS)
        return;
    end_progress(&w->bar);
    (void)fputs("pfaff: with", stderr);
    for (size_t k = 0; k < pfaff_ensemble_count(w->ensemble, PFAFF_TALLY_VARIED); k++)
        (void)fprintf(stderr, "%s %s = %.10g", k ? "," : "", pfaff_ensemble_name(w->ensemble, k), row[k]);
    (void)fprintf(stderr, ": %s\n", message);
    if (w->failed == 1)
        advise_on_limits(message);
}

/* What is not known stays an empty cell. */
static pfaff_status write_member(void *user, size_t member, const double *row, size_t count,
                                 pfaff_status status, const char *message)
{
    sweep *w = user;
    begin_rows(w->out);
    write_numbers(w->out, row, count, false);
    write_name(w->out, true, "%s",
               status == PFAFF_OK        ? "ok"
               : status == PFAFF_STOPPED ? "stopped"
                                         : pfaff_status_text(status));
    if (status < 0)
        tell_of_failure(w, row, message);
    w->bar.members_done = member + 1;
    return w->out->error ? PFAFF_E_FILE
                         : heed_signals(NULL, NAN); /* no monitor is called while members are ready */
}

static void write_statistics(const sweep *w, double began)
{
    (void)fprintf(stderr,
                  "members         %zu, of which %zu in lanes\nthreads         %zu\nlanes           %zu\n",
                  w->bar.members_done, pfaff_ensemble_count(w->ensemble, PFAFF_TALLY_IN_LANES),
                  pfaff_ensemble_count(w->ensemble, PFAFF_TALLY_THREADS),
                  pfaff_ensemble_count(w->ensemble, PFAFF_TALLY_LANES));
    write_times(began, &w->bar);
}

static void write_header(const sweep *w)
{
    bool is_taken = false; /* by a column of the model */
    for (size_t i = 0; pfaff_ensemble_name(w->ensemble, i); i++) {
        write_name(w->out, false, "%s", pfaff_ensemble_name(w->ensemble, i));
        is_taken |= strcmp(pfaff_ensemble_name(w->ensemble, i), "status") == 0;
    }
    write_name(w->out, true, "status%s", is_taken ? "_" : "");
}

static int run_members(sweep *w, double began)
{

    size_t members = pfaff_ensemble_count(w->ensemble, PFAFF_TALLY_MEMBERS);
    double until = w->a->value[OPTION_UNTIL] ? w->s.number[OPTION_UNTIL] : NAN;
    write_header(w);
    pfaff_status status = pfaff_ensemble_run(w->ensemble, until, 0, 0, write_member, w); /* the set-up alone */
    w->bar = begin_progress(until, isatty(STDERR_FILENO) && !w->out->is_terminal);
    w->bar.members = members;
    if (status == PFAFF_OK)
        status = pfaff_ensemble_run(w->ensemble, until, 0, members, write_member, w);
    end_progress(&w->bar);
    if (status != PFAFF_OK && !w->out->has_begun)
        return fail(status, "%s", pfaff_ensemble_message(w->ensemble));
    int failure = finish_output(w->out);
    if (w->a->value[OPTION_STATS])
        write_statistics(w, began);
    if (failure)
        return failure;
    if (status == PFAFF_E_CANCELLED)
        return complain(EXIT_RUN_FAILED, "interrupted after %zu of %zu members", w->bar.members_done, members);
    if (status != PFAFF_OK)
        return complain(EXIT_RUN_FAILED, "%s", pfaff_ensemble_message(w->ensemble));
    return w->failed ? complain(EXIT_RUN_FAILED, "%zu of %zu members failed; the column 'status' tells which",
                                w->failed, members)
                     : 0;
}

int sweep_command(const arguments *a)
{
    if (!a->value[OPTION_VARY] && !a->value[OPTION_MEMBERS])
        return complain(EXIT_BAD_INPUT,
                        "say what to vary, as in '--vary release=10deg:80deg:8' or '--members FILE'");
    double began = seconds_now();
    sweep w = {.a = a, .out = output_of(OPTION_OUTPUT)};
    int status = read_system(&w.s, a);
    if (status == 0)
        status = read_ranges(&w.ranges, w.s.system, a, OPTION_VARY);
    if (status == 0)
        status = compile_system(&w.s, a);
    if (status == 0)
        status = open_run(&w.s, a);
    if (status == 0)
        status = open_ensemble(&w);
    if (status == 0)
        status = run_members(&w, began);
    pfaff_ensemble_free(w.ensemble);
    free_settings(&w.ranges);
    close_simulation(&w.s);
    return status;
}

/* pfaff run: the motion as CSV. */
#include "accounts.h"
#include "page.h"
#include "sensitivity.h"
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const simulation *s;
    table out; /* with no file if a summary takes the place of the rows */
    event_log log;
    page page;
    derivatives *derivatives;
    bool has_ledger, has_been_redundant;
    size_t impacts;
} report;

static void write_header(report *r)
{
    bool is_last = !r->derivatives->by.count;
    write_names(&r->out, r->s->system, PFAFF_COLUMNS, is_last && !r->has_ledger);
    if (r->has_ledger)
        write_ledger_names(&r->out, is_last);
    write_derivative_names(r->derivatives, &r->out, false);
}

static pfaff_status write_row(void *user, const double *row, size_t count)
{
    report *r = user;
    bool is_last = !r->derivatives->by.count;
    add_row_to_page(&r->page, row, count);
    pfaff_status status =
        r->out.file ? write_numbers(&r->out, row, count, is_last && !r->has_ledger) : PFAFF_OK;
    if (status == PFAFF_OK && r->out.file && r->has_ledger) {
        double work[LEDGER_COLUMNS];
        read_ledger(r->s->run, row[0], work); /* the closing account tells of a failure */
        status = write_numbers(&r->out, work, LEDGER_COLUMNS, is_last);
    }
    if (status == PFAFF_OK && r->out.file)
        status = write_derivatives(r->derivatives, &r->out, row[0], false);
    return status == PFAFF_OK && interrupted() ? PFAFF_E_CANCELLED : status;
}

static pfaff_status note_events(void *user, pfaff_integrator *run)
{
    report *r = user;
    for (size_t i = 0; i < pfaff_integrator_event_count(run); i++) {
        pfaff_event_kind kind = pfaff_integrator_event_kind(run, i);
        r->impacts += kind == PFAFF_EVENT_IMPACT || kind == PFAFF_EVENT_JAM;
    }
    if (!r->has_been_redundant && is_redundant(run)) {
        char when[64];
        (void)snprintf(when, sizeof when, "at t = %.6g, ", pfaff_integrator_time(run));
        note_redundancy(r->s, when);
        r->has_been_redundant = true;
    }
    add_events_to_page(&r->page, run);
    return log_events(&r->log, run);
}

static void write_notes(const simulation *s)
{
    double moved = pfaff_integrator_statistic(s->run, PFAFF_STAT_POSITIONS_MOVED), largest = 0;
    for (size_t i = 0; i < pfaff_system_count(s->system, PFAFF_POSITIONS); i++) {
        double q = 0;
        pfaff_integrator_get_at(s->run, PFAFF_POSITIONS, i, &q);
        largest = fmax(largest, fabs(q));
    }
    if (moved > 1e-12 * largest)
        complain(0, "note: assembly moved the guessed positions by %.3g", moved);
    note_redundancy(s, "");
}

static void note_stiffness(const simulation *s)
{
    double since = pfaff_integrator_statistic(s->run, PFAFF_STAT_STIFF_SINCE);
    double implicit = pfaff_integrator_statistic(s->run, PFAFF_STAT_IMPLICIT_STEPS);
    if (!isnan(since) && implicit > 0)
        complain(0, "note: the model is stiff by t = %.3g, and radau took %.0f of the %.0f steps", since,
                 implicit, pfaff_integrator_statistic(s->run, PFAFF_STAT_STEPS));
    else if (!isnan(since))
        complain(0, "note: the model is stiff by t = %.3g; '--method radau' may be faster", since);
}

static void write_closing_notes(const simulation *s)
{
    double drift = pfaff_integrator_statistic(s->run, PFAFF_STAT_RESIDUAL);
    if (s->may_drift && drift > 0)
        complain(0, "note: without projection, the constraints were off by up to %.3g", drift);
    note_stiffness(s);
    double passages = pfaff_integrator_statistic(s->run, PFAFF_STAT_PASSAGES);
    if (passages > 0)
        complain(0, "note: the motion kept its branch through singular positions; multipliers may grow without "
                    "bound there");
    double unsettled = pfaff_integrator_statistic(s->run, PFAFF_STAT_UNSETTLED);
    if (unsettled > 0)
        complain(
            0,
            "note: %.0f of the %.0f steps used up their passes, so their forces are approximate; see --passes",
            unsettled, pfaff_integrator_statistic(s->run, PFAFF_STAT_STEPS));
}

static void write_statistics(const pfaff_integrator *run, double began, const progress *bar)
{
    const char *note = pfaff_integrator_engine_note(run);
    (void)fprintf(stderr, "engine          %s%s%s%s\n",
                  pfaff_integrator_engine(run) == PFAFF_ENGINE_NATIVE ? "native" : "reference",
                  note[0] ? " (" : "", note, note[0] ? ")" : "");
    (void)fprintf(stderr, "steps           %.0f, and %.0f rejected\n",
                  pfaff_integrator_statistic(run, PFAFF_STAT_STEPS),
                  pfaff_integrator_statistic(run, PFAFF_STAT_REJECTED));
    if (pfaff_integrator_statistic(run, PFAFF_STAT_TAYLOR_STEPS) > 0)
        (void)fprintf(stderr, "taylor steps    %.0f\n",
                      pfaff_integrator_statistic(run, PFAFF_STAT_TAYLOR_STEPS));
    if (pfaff_integrator_statistic(run, PFAFF_STAT_IMPLICIT_STEPS) > 0)
        (void)fprintf(stderr, "implicit steps  %.0f, with %.0f Jacobians\n",
                      pfaff_integrator_statistic(run, PFAFF_STAT_IMPLICIT_STEPS),
                      pfaff_integrator_statistic(run, PFAFF_STAT_JACOBIANS));
    (void)fprintf(stderr, "evaluations     %.0f, of which %.0f by the general solver\n",
                  pfaff_integrator_statistic(run, PFAFF_STAT_EVALUATIONS),
                  pfaff_integrator_statistic(run, PFAFF_STAT_PIVOTED));
    (void)fprintf(stderr, "events          %.0f\n", pfaff_integrator_statistic(run, PFAFF_STAT_EVENTS));
    (void)fprintf(stderr, "assembly moved  positions by %.3g, velocities by %.3g\n",
                  pfaff_integrator_statistic(run, PFAFF_STAT_POSITIONS_MOVED),
                  pfaff_integrator_statistic(run, PFAFF_STAT_VELOCITIES_MOVED));
    (void)fprintf(stderr, "worst residual  %.3g\n", pfaff_integrator_statistic(run, PFAFF_STAT_RESIDUAL));
    write_times(began, bar);
}

int find_end_time(const simulation *s, const arguments *a, double *until)
{
    *until = a->value[OPTION_UNTIL] ? s->number[OPTION_UNTIL] : pfaff_integrator_end_time(s->run);
    if (isnan(*until))
        return complain(EXIT_BAD_INPUT,
                        "there is no end time; give --until, or add an 'until' statement to the model");
    if (*until < 0 || isinf(*until))
        return complain(EXIT_BAD_INPUT, "the model's 'until' must be positive and finite, not %g", *until);
    return 0;
}

static int open_report(report *r, const arguments *a)
{
    const char *path = a->value[OPTION_OUTPUT], *events = a->value[OPTION_EVENTS];
    if (a->value[OPTION_SUMMARY] && ((path && !strcmp(path, "-")) || (events && !strcmp(events, "-"))))
        return complain(EXIT_BAD_INPUT, "the summary takes standard output; name a file for the %s",
                        events && !strcmp(events, "-") ? "events" : "rows");
    path = path || a->value[OPTION_SUMMARY] ? path : "-";
    if (events && path && strcmp(events, path) == 0)
        return complain(EXIT_BAD_INPUT, "the events and the rows cannot both go to '%s'", path);
    int refusal = open_event_log(&r->log, r->s, r->derivatives, events);
    if (!refusal && path)
        refusal = open_table(&r->out, path);
    if (!refusal)
        refusal = open_page(&r->page, a, r->s->run, NULL, 0);
    if (refusal) {
        close_table(&r->out);
        close_event_log(&r->log, NULL);
    } else if (path) {
        write_header(r);
    }
    return refusal;
}

static int write_accounts(const report *r, const arguments *a)
{
    int failure = a->value[OPTION_SUMMARY] ? write_summary(r->s, a) : 0;
    (void)fflush(stdout);
    if (a->value[OPTION_SUMMARY] && r->impacts)
        complain(0, "note: %s; --events gives the impulses",
                 r->s->is_moreau ? "the peak loads spread each impact over a step, and so depend on it"
                                 : "the loads leave out the impacts, whose forces have no bound");
    return r->has_ledger && write_closing_account(r->s) ? EXIT_RUN_FAILED : failure;
}

static int simulate(const simulation *s, derivatives *d, const arguments *a, double began)
{
    double until;
    int refusal = find_end_time(s, a, &until);
    if (refusal)
        return refusal;
    write_notes(s);

    /* Only now, so that a bad model leaves an older file alone. */
    report r = {.s = s,
                .derivatives = d,
                .has_ledger = a->value[OPTION_LEDGER],
                .has_been_redundant = is_redundant(s->run)};
    if ((refusal = open_report(&r, a)) != 0)
        return refusal;
    progress bar = begin_progress(until, isatty(STDERR_FILENO) && !(r.out.file && isatty(fileno(r.out.file))));
    pfaff_integrator_set_monitor(s->run, show_progress, &bar);
    pfaff_integrator_set_event_handler(s->run, note_events, &r);
    pfaff_status status = pfaff_integrator_run(
        s->run, until, r.out.file || r.page.picture ? s->number[OPTION_EVERY] : until, write_row, &r);
    pfaff_integrator_set_monitor(s->run, NULL, NULL);
    pfaff_integrator_set_event_handler(s->run, NULL, NULL);
    char message[4096];
    (void)snprintf(message, sizeof message, "%s", pfaff_integrator_message(s->run));
    close_table(&r.out);
    end_progress(&bar);
    close_event_log(&r.log, s->run);

    int failure = finish_page(&r.page, status < PFAFF_OK ? message : "");
    if (r.out.error != EPIPE && write_accounts(&r, a) != 0)
        failure = EXIT_RUN_FAILED;
    write_closing_notes(s);
    if (a->value[OPTION_STATS])
        write_statistics(s->run, began, &bar);
    if (r.out.error == EPIPE)
        return EXIT_RUN_FAILED; /* the reader has seen enough, as head does */
    if (r.out.error || r.log.out.error)
        return complain(EXIT_RUN_FAILED, "cannot write the %s: %s", r.out.error ? "results" : "events",
                        strerror(r.out.error ? r.out.error : r.log.out.error));
    if (status == PFAFF_E_CANCELLED)
        return complain(EXIT_RUN_FAILED, "interrupted at t = %g", pfaff_integrator_time(s->run));
    if (status < PFAFF_OK)
        return complain(exit_status_of(status), "%s", message);
    return failure ? failure : conclude_derivatives(d);
}

int run_command(const arguments *a)
{
    if (a->value[OPTION_JSON] && !a->value[OPTION_SUMMARY])
        return complain(EXIT_BAD_INPUT, "--json needs --summary; the rows are always CSV");
    double began = seconds_now();
    simulation s;
    derivatives d = {0};
    int status = open_simulation(&s, a);
    if (status == 0)
        status = open_accounts(&s, a);
    if (status == 0)
        status = open_derivatives(&d, &s, a);
    if (status == 0)
        status = simulate(&s, &d, a, began);
    close_derivatives(&d);
    close_simulation(&s);
    return status;
}

int inverse_command(const arguments *a)
{
    return a->value[OPTION_MOTION]
               ? run_command(a)
               : complain(EXIT_BAD_INPUT, "prescribe a motion, as in --motion 'a = sin(t)'");
}

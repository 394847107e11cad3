/* pfaff run: the motion as CSV. */
#include "accounts.h"
#include "page.h"
#include "sensitivity.h"
#include <math.h>
#include <unistd.h>

typedef struct {
    const simulation *s;
    output *out; /* NULL if a summary takes the place of the rows */
    event_log log;
    page page;
    derivatives *derivatives;
    bool has_begun, has_ledger, has_been_redundant;
    size_t impacts;
} report;

static void write_header(report *r)
{
    bool is_last = !r->derivatives->by.count;
    write_names(r->out, r->s->system, PFAFF_COLUMNS, is_last && !r->has_ledger);
    if (r->has_ledger)
        write_ledger_names(r->out, is_last);
    write_derivative_names(r->derivatives, r->out, false);
}

/* Only once the run gives something, so that a refusal leaves older files alone. */
static void begin_report(report *r)
{
    r->has_begun = true;
    begin_rows(r->out);
    begin_rows(r->log.out);
}

static pfaff_status write_row(void *user, const double *row, size_t count)
{
    report *r = user;
    bool is_last = !r->derivatives->by.count;
    begin_report(r);
    add_row_to_page(&r->page, row, count);
    pfaff_status status = r->out ? write_numbers(r->out, row, count, is_last && !r->has_ledger) : PFAFF_OK;
    if (status == PFAFF_OK && r->out && r->has_ledger) {
        double work[LEDGER_COLUMNS];
        if (read_ledger(r->s->run, row[0], work) == PFAFF_E_CANCELLED) /* the closing account tells of others */
            return PFAFF_E_CANCELLED;
        status = write_numbers(r->out, work, LEDGER_COLUMNS, is_last);
    }
    if (status == PFAFF_OK && r->out)
        status = write_derivatives(r->derivatives, r->out, row[0], false);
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
        warn_of_redundancy(r->s, when);
        r->has_been_redundant = true;
    }
    begin_report(r);
    add_events_to_page(&r->page, run);
    return log_events(&r->log, run);
}

static void note_assembly(const simulation *s)
{
    double moved = pfaff_integrator_statistic(s->run, PFAFF_STAT_POSITIONS_MOVED), largest = 0;
    for (size_t i = 0; i < pfaff_system_count(s->system, PFAFF_POSITIONS); i++) {
        double q = 0;
        pfaff_integrator_get_at(s->run, PFAFF_POSITIONS, i, &q);
        largest = fmax(largest, fabs(q));
    }
    if (moved > 1e-12 * largest)
        complain(0, "note: assembly moved the guessed positions by %.3g", moved);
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
        warn("without projection, the constraints were off by up to %.3g", drift);
    note_stiffness(s);
    double passages = pfaff_integrator_statistic(s->run, PFAFF_STAT_PASSAGES);
    if (passages > 0)
        warn("the motion kept its branch through singular positions; multipliers may grow without "
             "bound there");
    double unsettled = pfaff_integrator_statistic(s->run, PFAFF_STAT_UNSETTLED);
    if (unsettled > 0)
        warn("%.0f of the %.0f steps used up their passes, so their forces are approximate; see --passes",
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
    int refusal = open_event_log(&r->log, r->s, r->derivatives);
    if (!refusal)
        refusal = open_page(&r->page, a, r->s->run, NULL, 0);
    if (refusal)
        close_event_log(&r->log, NULL);
    else if (r->out)
        write_header(r);
    return refusal;
}

static int write_accounts(const report *r, const arguments *a)
{
    if (a->value[OPTION_SUMMARY] && r->impacts)
        warn("%s; --events gives the impulses",
             r->s->is_moreau ? "the peak loads spread each impact over a step, and so depend on it"
                             : "the loads leave out the impacts, whose forces have no bound");
    int failure = a->value[OPTION_SUMMARY] ? write_summary(r->s, a) : 0;
    flush_report();
    return r->has_ledger && write_closing_account(r->s) ? EXIT_RUN_FAILED : failure;
}

/* Writes all that the run has given, however it has ended. */
static int conclude(report *r, const arguments *a, pfaff_status status)
{
    pfaff_integrator *run = r->s->run;
    char message[4096] = "";
    if (status == PFAFF_E_CANCELLED)
        (void)snprintf(message, sizeof message, "interrupted at t = %g", pfaff_integrator_time(run));
    else if (status < PFAFF_OK)
        (void)snprintf(message, sizeof message, "%s", pfaff_integrator_message(run));
    int unwritten = finish_output(r->out);
    unwritten |= finish_output(r->log.out);
    close_event_log(&r->log, run);
    write_closing_notes(r->s);
    int failure = unwritten && !a->value[OPTION_SUMMARY] ? 0 : write_accounts(r, a);
    failure |= finish_page(&r->page, message);
    failure |= save_run(r->s);
    if (status == PFAFF_E_CANCELLED ? interrupted()
                                    : status < PFAFF_OK && !(unwritten && status == PFAFF_E_FILE))
        complain(0, "%s", message);
    return unwritten || failure || status < PFAFF_OK ? EXIT_RUN_FAILED : conclude_derivatives(r->derivatives);
}

static int simulate(const simulation *s, derivatives *d, const arguments *a, double began)
{
    double until;
    int refusal = find_end_time(s, a, &until);
    if (refusal)
        return refusal;
    double now = pfaff_integrator_time(s->run);
    if (a->value[OPTION_RESUME] && (until < now || (until == now && !a->value[OPTION_UNTIL])))
        return complain(EXIT_BAD_INPUT,
                        "the state is at t = %g, and the end time is %g; give a later one with --until", now,
                        until);
    if (!a->value[OPTION_RESUME])
        note_assembly(s);
    warn_of_redundancy(s, "");
    report r = {.s = s,
                .out = output_of(OPTION_OUTPUT),
                .derivatives = d,
                .has_ledger = a->value[OPTION_LEDGER],
                .has_been_redundant = is_redundant(s->run)};
    if ((refusal = open_report(&r, a)) != 0)
        return refusal;
    progress bar = begin_progress(until, isatty(STDERR_FILENO) && !(r.out && r.out->is_terminal));
    pfaff_integrator_set_monitor(s->run, show_progress, &bar);
    pfaff_integrator_set_event_handler(s->run, note_events, &r);
    pfaff_status status = pfaff_integrator_run(
        s->run, until, r.out || r.page.picture ? s->number[OPTION_EVERY] : until, write_row, &r);
    pfaff_integrator_set_monitor(s->run, NULL, NULL);
    pfaff_integrator_set_event_handler(s->run, NULL, NULL);
    begin_conclusion();
    end_progress(&bar);
    if (status < PFAFF_OK && !r.has_begun) {
        close_event_log(&r.log, NULL);
        drop_page(&r.page);
        return fail(status, "%s", pfaff_integrator_message(s->run));
    }
    int failure = conclude(&r, a, status);
    if (a->value[OPTION_STATS])
        write_statistics(s->run, began, &bar);
    return failure;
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

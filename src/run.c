/* pfaff run: the motion as CSV. */
#include "command.h"
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    FILE *file;
    int error; /* errno of the first write that failed */
} table;

/* A name such as x[1,2] holds a comma; none holds a quote. */
static void write_header(const pfaff_system *system, FILE *file)
{
    size_t count = pfaff_system_count(system, PFAFF_COLUMNS);
    for (size_t i = 0; i < count; i++) {
        const char *name = pfaff_system_name(system, PFAFF_COLUMNS, i), *quote = strchr(name, ',') ? "\"" : "";
        (void)fprintf(file, "%s%s%s%c", quote, name, quote, i + 1 < count ? ',' : '\n');
    }
}

static pfaff_status write_row(void *user, const double *row, size_t count)
{
    table *out = user;
    for (size_t i = 0; i < count; i++) {
        char number[PFAFF_NUMBER_SIZE];
        pfaff_number_format(row[i], number, sizeof number);
        (void)fputs(number, out->file);
        (void)fputc(i + 1 < count ? ',' : '\n', out->file);
    }
    if (ferror(out->file))
        out->error = errno;
    return out->error ? PFAFF_E_FILE : interrupted() ? PFAFF_E_CANCELLED : PFAFF_OK;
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
    size_t rows = pfaff_system_count(s->system, PFAFF_MULTIPLIERS);
    double rank = pfaff_integrator_statistic(s->run, PFAFF_STAT_RANK);
    if (rank < (double)rows)
        complain(0,
                 "note: only %.0f of the %zu constraint rows are independent; the multipliers are those of "
                 "least norm",
                 rank, rows);
}

static void write_statistics(const pfaff_integrator *run, double setup, double running)
{
    const char *note = pfaff_integrator_engine_note(run);
    (void)fprintf(stderr, "engine          %s%s%s%s\n",
                  pfaff_integrator_engine(run) == PFAFF_ENGINE_NATIVE ? "native" : "reference",
                  note[0] ? " (" : "", note, note[0] ? ")" : "");
    (void)fprintf(stderr, "steps           %.0f, and %.0f rejected\n",
                  pfaff_integrator_statistic(run, PFAFF_STAT_STEPS),
                  pfaff_integrator_statistic(run, PFAFF_STAT_REJECTED));
    (void)fprintf(stderr, "evaluations     %.0f, of which %.0f by LAPACK\n",
                  pfaff_integrator_statistic(run, PFAFF_STAT_EVALUATIONS),
                  pfaff_integrator_statistic(run, PFAFF_STAT_PIVOTED));
    (void)fprintf(stderr, "assembly moved  positions by %.3g, velocities by %.3g\n",
                  pfaff_integrator_statistic(run, PFAFF_STAT_POSITIONS_MOVED),
                  pfaff_integrator_statistic(run, PFAFF_STAT_VELOCITIES_MOVED));
    (void)fprintf(stderr, "worst residual  %.3g\n", pfaff_integrator_statistic(run, PFAFF_STAT_RESIDUAL));
    (void)fprintf(stderr, "set-up time     %.3f ms\nrun time        %.3f ms, with the writing of rows\n",
                  1e3 * setup, 1e3 * running);
}

static int simulate(const simulation *s, const arguments *a, double began)
{
    double until = a->value[OPTION_UNTIL] ? s->number[OPTION_UNTIL] : pfaff_integrator_end_time(s->run);
    if (isnan(until))
        return complain(EXIT_BAD_INPUT,
                        "there is no end time; give --until, or add an 'until' statement to the model");
    if (until < 0 || isinf(until))
        return complain(EXIT_BAD_INPUT, "the model's 'until' must be positive and finite, not %g", until);
    write_notes(s);

    /* Only now, so that a bad model leaves an older file alone. */
    const char *path = a->value[OPTION_OUTPUT];
    table out = {.file = path && strcmp(path, "-") != 0 ? fopen(path, "w") : stdout};
    if (!out.file)
        return complain(EXIT_BAD_INPUT, "cannot write '%s': %s", path, strerror(errno));
    write_header(s->system, out.file);
    progress bar = begin_progress(until, isatty(STDERR_FILENO) && !isatty(fileno(out.file)));
    pfaff_integrator_set_monitor(s->run, show_progress, &bar);
    pfaff_status status = pfaff_integrator_run(s->run, until, s->number[OPTION_EVERY], write_row, &out);
    pfaff_integrator_set_monitor(s->run, NULL, NULL);
    if ((out.file == stdout ? fflush(stdout) : fclose(out.file)) != 0 && !out.error)
        out.error = errno;
    end_progress(&bar);

    double drift = pfaff_integrator_statistic(s->run, PFAFF_STAT_RESIDUAL);
    if (s->may_drift && drift > 0)
        complain(0, "note: without projection, the constraints were off by up to %.3g", drift);
    if (a->value[OPTION_STATS])
        write_statistics(s->run, bar.began - began, seconds_now() - bar.began);
    if (out.error == EPIPE)
        return EXIT_RUN_FAILED; /* the reader has seen enough, as head does */
    if (out.error)
        return complain(EXIT_RUN_FAILED, "cannot write the results: %s", strerror(out.error));
    if (status == PFAFF_E_CANCELLED)
        return complain(EXIT_RUN_FAILED, "interrupted at t = %g", pfaff_integrator_time(s->run));
    return status == PFAFF_OK ? 0 : complain(exit_status_of(status), "%s", pfaff_integrator_message(s->run));
}

int run_command(const arguments *a)
{
    double began = seconds_now();
    simulation s;
    int status = open_simulation(&s, a);
    if (status == 0)
        status = simulate(&s, a, began);
    close_simulation(&s);
    return status;
}

/* The reports of --ledger and --summary. */
#include "accounts.h"
#include <math.h>
#include <string.h>

/* Those that a saved state has go on. */
int open_accounts(const simulation *s, const arguments *a)
{
    if (!a->value[OPTION_LEDGER] && !a->value[OPTION_SUMMARY])
        return 0;
    pfaff_status status = PFAFF_OK;
    if (a->value[OPTION_LEDGER] && pfaff_integrator_setting(s->run, PFAFF_SETTING_LEDGER) == 0)
        status = pfaff_integrator_set_ledger(s->run, 1);
    if (status == PFAFF_OK && a->value[OPTION_SUMMARY] &&
        pfaff_integrator_setting(s->run, PFAFF_SETTING_SUMMARY) == 0)
        status = pfaff_integrator_set_summary(s->run, 1);
    if (status == PFAFF_OK && !a->value[OPTION_RESUME]) /* again, since the start may hold an impact */
        status = pfaff_integrator_start(s->run);
    return status == PFAFF_OK ? 0 : fail(status, "%s", pfaff_integrator_message(s->run));
}

static const char *name_of_column(size_t column)
{
    return pfaff_account_name((pfaff_account)((column + 1) % LEDGER_COLUMNS));
}

void write_ledger_names(output *out, bool are_last)
{
    for (size_t k = 0; k < LEDGER_COLUMNS; k++)
        write_name(out, are_last && k + 1 == LEDGER_COLUMNS, "%s", name_of_column(k));
}

pfaff_status read_ledger(pfaff_integrator *run, double t, double work[LEDGER_COLUMNS])
{
    double accounts[LEDGER_COLUMNS];
    pfaff_status status = pfaff_integrator_sample_ledger(run, t, accounts, LEDGER_COLUMNS);
    for (size_t k = 0; k < LEDGER_COLUMNS; k++)
        work[k] = status == PFAFF_OK ? accounts[(k + 1) % LEDGER_COLUMNS] : NAN;
    return status;
}

int write_closing_account(const simulation *s)
{
    static const char *const labels[LEDGER_COLUMNS - 1] = {
        "applied forces",       "damping",  "friction", "impacts", "moving constraints",
        "time, states, inputs", "switches", "edits"};
    double t = pfaff_integrator_time(s->run), work[LEDGER_COLUMNS], energy = NAN;
    if (read_ledger(s->run, t, work) != PFAFF_OK || pfaff_integrator_get(s->run, "energy", &energy) != PFAFF_OK)
        return complain(EXIT_RUN_FAILED, "%s", pfaff_integrator_message(s->run));
    double opening = energy, largest = fabs(energy);
    for (size_t k = 0; k < LEDGER_COLUMNS; k++) {
        opening -= work[k];
        largest = fmax(largest, fabs(work[k]));
    }
    (void)fprintf(stderr, "energy at the start     %16.10g\n", fabs(opening) > 1e-14 * largest ? opening : 0);
    for (size_t k = 0; k + 1 < LEDGER_COLUMNS; k++) {
        if (work[k] != 0)
            (void)fprintf(stderr, "  %-22s%+16.10g\n", labels[k], work[k]);
    }
    (void)fprintf(stderr, "  %-22s%+16.2g\n", "left over", work[LEDGER_COLUMNS - 1]);
    (void)fprintf(stderr, "energy at t = %-10.6g%16.10g\n", t, energy);
    return 0;
}

/* Magnitudes are no columns, and have no quantity. */
static bool is_shown(const simulation *s, const char *name)
{
    pfaff_quantity quantity = PFAFF_OUTPUTS;
    size_t index = 0;
    bool is_column = pfaff_system_find(s->system, name, &quantity, &index) == PFAFF_OK;
    return !is_column || quantity == PFAFF_MULTIPLIERS || quantity == PFAFF_OUTPUTS || quantity == PFAFF_GRIPS;
}

static void read_extremes(pfaff_integrator *run, size_t index, double figures[4])
{
    pfaff_integrator_get_extreme(run, index, -1, &figures[0], &figures[1]);
    pfaff_integrator_get_extreme(run, index, 1, &figures[2], &figures[3]);
}

static void write_json_summary(const simulation *s, bool has_ledger)
{
    static const char *const keys[] = {"min", "t_min", "max", "t_max"};
    double t = pfaff_integrator_time(s->run), figures[4], work[LEDGER_COLUMNS];
    const char *name;
    (void)fputs("{\"t\": ", stdout);
    write_json_number(stdout, t);
    (void)fputs(", \"summary\": {", stdout);
    for (size_t i = 1; (name = pfaff_integrator_summary_name(s->run, i)) != NULL; i++) {
        read_extremes(s->run, i, figures);
        (void)fputs(i > 1 ? ",\n  " : "\n  ", stdout);
        write_json_text(stdout, name);
        for (size_t k = 0; k < 4; k++) {
            (void)printf("%s\"%s\": ", k ? ", " : ": {", keys[k]);
            write_json_number(stdout, figures[k]);
        }
        (void)fputc('}', stdout);
    }
    if (has_ledger && read_ledger(s->run, t, work) == PFAFF_OK) {
        for (size_t k = 0; k < LEDGER_COLUMNS; k++) {
            (void)printf("%s\n  \"%s\": ", k ? "," : "\n}, \"ledger\": {", name_of_column(k));
            write_json_number(stdout, work[k]);
        }
    }
    (void)fputs("\n}", stdout);
    close_json();
}

/* A model with no loads and no outputs shows its motion. */
static void write_plain_summary(const simulation *s)
{
    bool shows_all =
        !pfaff_system_count(s->system, PFAFF_MULTIPLIERS) && !pfaff_system_count(s->system, PFAFF_OUTPUTS);
    int width = 0;
    const char *name;
    for (size_t i = 1; (name = pfaff_integrator_summary_name(s->run, i)) != NULL; i++)
        width = (shows_all || is_shown(s, name)) && width_of(name) > width ? width_of(name) : width;
    (void)printf("%*s %15s %12s %15s %12s\n", width, "", "least", "at t", "greatest", "at t");
    for (size_t i = 1; (name = pfaff_integrator_summary_name(s->run, i)) != NULL; i++) {
        double f[4];
        if (!shows_all && !is_shown(s, name))
            continue;
        read_extremes(s->run, i, f);
        write_padded(stdout, name, width);
        (void)printf(" %15.8g %12.7g %15.8g %12.7g\n", f[0], f[1], f[2], f[3]);
    }
}

static void warn_of_poles(const simulation *s)
{
    const char *name;
    for (size_t i = 1; (name = pfaff_integrator_summary_name(s->run, i)) != NULL; i++) {
        double f[4];
        read_extremes(s->run, i, f);
        if (f[0] != -INFINITY && f[2] != INFINITY)
            continue;
        warn("'%s' grows without bound at t = %.7g, as the loads of rigid links can at a dead point", name,
             f[f[2] == INFINITY ? 3 : 1]);
        return;
    }
}

int write_summary(const simulation *s, const arguments *a)
{
    if (pfaff_integrator_get_extreme(s->run, 0, 1, NULL, NULL) != PFAFF_OK)
        return complain(EXIT_RUN_FAILED, "%s", pfaff_integrator_message(s->run));
    warn_of_poles(s);
    if (a->value[OPTION_JSON])
        write_json_summary(s, a->value[OPTION_LEDGER] != NULL);
    else
        write_plain_summary(s);
    return 0;
}

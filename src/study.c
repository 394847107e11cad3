/* What `pfaff fit` and `pfaff solve` share: the unknowns, and the way that a search ends. */
#include "study.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Formulas are for a system that is not compiled, so the model is read again, maybe with one value changed. */
static pfaff_system *read_again(const inquiry *q, const char *changed)
{
    pfaff_system *system = NULL;
    pfaff_system_create(&system, the_context());
    for (size_t i = 0; i < q->a->given_count; i++) {
        char *formula = q->a->given[i].which == OPTION_SET ? strdup(q->a->given[i].value) : NULL;
        char *copy = formula, *name = formula ? cut_item(&formula, '=') : NULL;
        if (name && (!changed || strcmp(name, changed) != 0))
            pfaff_system_override(system, name, formula);
        free(copy);
    }
    double value = 0;
    char number[PFAFF_NUMBER_SIZE];
    if (changed && pfaff_integrator_get(q->simulation.run, changed, &value) == PFAFF_OK) {
        pfaff_number_format(value != 0 ? 0.999 * value : 1e-3, number, sizeof number);
        pfaff_system_override(system, changed, number);
    }
    if (strcmp(q->a->model, "-") != 0)
        add_model(system, q->a->model);
    return system;
}

int evaluate_option(const inquiry *q, option which, const char *formula, bool is_fixed, double *value)
{
    char *end = NULL;
    *value = strtod(formula, &end);
    if (end != formula && !*end && isfinite(*value))
        return 0;
    pfaff_system *system = read_again(q, NULL);
    pfaff_status status = pfaff_system_evaluate(system, formula, value);
    int refusal =
        status == PFAFF_OK ? 0 : fail(status, "%s: %s", option_name(which), pfaff_system_message(system));
    pfaff_system_free(system);
    for (size_t j = 0; j < q->unknowns.count && is_fixed && status == PFAFF_OK; j++) {
        double other = *value;
        system = read_again(q, q->unknowns.at[j]);
        pfaff_system_evaluate(system, formula, &other);
        pfaff_system_free(system);
        if (other != *value)
            return complain(EXIT_BAD_INPUT,
                            "%s: '%s' changes with '%s'; make the difference an output, to be 0",
                            option_name(which), formula, q->unknowns.at[j]);
    }
    return refusal;
}

/* NAME, or NAME=LOW:HIGH, where either may be left out. */
static int add_unknown(inquiry *q, char *text)
{
    const char *name = cut_item(&text, '=');
    double bounds[2] = {-INFINITY, INFINITY};
    if (!name[0] || (text && (!strchr(text, ':') || strchr(text, ':') != strrchr(text, ':'))))
        return complain(EXIT_BAD_INPUT,
                        "--vary takes NAME or NAME=LOW:HIGH; a first guess is given with --set");
    for (size_t k = 0; k < 2 && text; k++) {
        const char *formula = cut_item(&text, ':');
        int refusal = formula[0] ? evaluate_option(q, OPTION_VARY, formula, false, &bounds[k]) : 0;
        if (refusal)
            return refusal;
    }
    pfaff_status status = pfaff_study_vary(q->study, name, bounds[0], bounds[1]);
    if (status != PFAFF_OK)
        return fail(status, "--vary: %s", pfaff_study_message(q->study));
    q->width = width_of(name) > q->width ? width_of(name) : q->width;
    return 0;
}

int open_inquiry(inquiry *q, const arguments *a)
{
    *q = (inquiry){.a = a};
    if (!a->value[OPTION_VARY])
        return complain(EXIT_BAD_INPUT, "name the parameters or starts to find, as in '--vary l,c'");
    int refusal = open_simulation(&q->simulation, a);
    if (refusal)
        return refusal;
    pfaff_status status = pfaff_study_create(&q->study, q->simulation.run);
    if (status != PFAFF_OK)
        return fail(status, "%s", pfaff_status_text(status));
    refusal = read_items(&q->unknowns, a, OPTION_VARY);
    for (size_t j = 0; j < q->unknowns.count && !refusal; j++)
        refusal = add_unknown(q, q->unknowns.at[j]);
    return refusal;
}

void close_inquiry(inquiry *q)
{
    free_items(&q->unknowns);
    pfaff_study_free(q->study);
    close_simulation(&q->simulation);
}

double *findings(const inquiry *q, pfaff_finding finding, size_t count)
{
    double *values = calloc(count + 1, sizeof *values);
    if (values && pfaff_study_get(q->study, finding, values, count) == PFAFF_OK)
        return values;
    free(values);
    return NULL;
}

void write_json_object(const char *key, char *const *names, const double *values, size_t count)
{
    (void)printf(",\n \"%s\": ", key);
    write_json_values((const char *const *)names, values, count, 1);
}

void begin_json_findings(const inquiry *q, const char *success, pfaff_status status, const double *values)
{
    double runs = 0;
    pfaff_study_get(q->study, PFAFF_FOUND_RUNS, &runs, 1);
    warn_by_line(pfaff_study_warnings(q->study));
    (void)printf("{\"%s\": %s, \"runs\": %.0f", success, status == PFAFF_OK ? "true" : "false", runs);
    write_json_object("values", q->unknowns.at, values, q->unknowns.count);
}

int conclude_inquiry(const inquiry *q, pfaff_status status)
{
    flush_report();
    if (!q->a->value[OPTION_JSON] || (status != PFAFF_OK && status != PFAFF_E_SEARCH))
        warn_by_line(pfaff_study_warnings(q->study));
    return status == PFAFF_OK ? 0 : fail(status, "%s", pfaff_study_message(q->study));
}

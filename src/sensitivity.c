/* The columns of --sensitivity: the derivatives of all the others, by one name after another. */
#include "sensitivity.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Derivatives are carried along from the start, so a saved state must have them. */
static int check_saved(const derivatives *d)
{
    for (size_t j = 0; j < d->by.count; j++) {
        const char *kept = pfaff_integrator_sensitivity_name(d->s->run, j);
        pfaff_quantity quantity;
        size_t index;
        if (!kept || pfaff_system_find(d->s->system, d->by.at[j], &quantity, &index) != PFAFF_OK ||
            strcmp(pfaff_system_name(d->s->system, quantity, index), kept) != 0)
            return complain(EXIT_BAD_INPUT,
                            "--sensitivity: the state has no derivatives by '%s' in that place; "
                            "give the names that it was saved with, in their order",
                            d->by.at[j]);
    }
    return 0;
}

int open_derivatives(derivatives *d, const simulation *s, const arguments *a)
{
    *d = (derivatives){.s = s};
    int refusal = read_items(&d->by, a, OPTION_SENSITIVITY);
    if (refusal || !d->by.count)
        return refusal;
    if (a->value[OPTION_SUMMARY] && !a->value[OPTION_OUTPUT] && !a->value[OPTION_EVENTS])
        return complain(EXIT_BAD_INPUT,
                        "--sensitivity adds to the rows; with --summary, name their file by -o");
    for (size_t j = 0; j < d->by.count; j++) {
        for (size_t k = 0; k < j; k++) {
            if (strcmp(d->by.at[j], d->by.at[k]) == 0)
                return complain(EXIT_BAD_INPUT, "--sensitivity names '%s' twice", d->by.at[j]);
        }
    }
    if (!(d->values = calloc(pfaff_system_count(s->system, PFAFF_COLUMNS), sizeof *d->values)))
        return complain(EXIT_RUN_FAILED, "out of memory");
    if (a->value[OPTION_RESUME])
        return check_saved(d);
    pfaff_status status =
        pfaff_integrator_set_sensitivities(s->run, (const char *const *)d->by.at, d->by.count);
    if (status == PFAFF_OK)
        status = pfaff_integrator_get_sensitivity(s->run, "t", 0, d->values);
    return status == PFAFF_OK ? 0 : fail(status, "--sensitivity: %s", pfaff_integrator_message(s->run));
}

void close_derivatives(derivatives *d)
{
    free_items(&d->by);
    free(d->values);
}

void write_derivative_names(const derivatives *d, output *out, bool of_events)
{
    size_t count = pfaff_system_count(d->s->system, PFAFF_COLUMNS);
    for (size_t j = 0; j < d->by.count; j++) {
        for (size_t i = !of_events; i < count; i++) {
            write_name(out, j + 1 == d->by.count && i + 1 == count, "d(%s)/d(%s)",
                       pfaff_system_name(d->s->system, PFAFF_COLUMNS, i), d->by.at[j]);
        }
    }
}

/* The motion is worth having without them, so what has no derivative is an empty cell. */
pfaff_status write_derivatives(derivatives *d, output *out, double t, bool of_events)
{
    pfaff_integrator *run = d->s->run;
    size_t count = pfaff_system_count(d->s->system, PFAFF_COLUMNS), first = !of_events;
    pfaff_status status = PFAFF_OK;
    for (size_t j = 0; j < d->by.count && status == PFAFF_OK; j++) {
        for (size_t i = 0; i < count; i++)
            d->values[i] = NAN;
        status = of_events ? pfaff_integrator_get_event_sensitivities(run, PFAFF_COLUMNS, j, d->values, count)
                           : pfaff_integrator_sample_sensitivities(run, t, PFAFF_COLUMNS, j, d->values, count);
        if (status == PFAFF_E_CANCELLED)
            return status; /* the row is not ended, and so is never written */
        if (status != PFAFF_OK && !d->has_warned)
            warn("some derivatives are missing: %s", pfaff_integrator_message(run));
        d->has_warned |= status != PFAFF_OK;
        status = write_numbers(out, d->values + first, count - first, j + 1 == d->by.count);
    }
    return status;
}

int conclude_derivatives(const derivatives *d)
{
    pfaff_integrator *run = d->s->run;
    return !d->by.count || pfaff_integrator_get_sensitivity(run, "t", 0, d->values) == PFAFF_OK
               ? 0
               : complain(EXIT_RUN_FAILED, "the sensitivities are incomplete: %s",
                          pfaff_integrator_message(run));
}

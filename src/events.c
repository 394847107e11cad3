/* The events of a run: a row of CSV for each, and words for those that warn. */
#include "sensitivity.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WARNINGS = 10 };

static const struct {
    const char *word, *warning;
} kinds[] = {
    [PFAFF_EVENT_CROSS] = {"cross", NULL},
    [PFAFF_EVENT_IMPACT] = {"impact", NULL},
    [PFAFF_EVENT_RELEASE] = {"release", NULL},
    [PFAFF_EVENT_SLIP] = {"slip", NULL},
    [PFAFF_EVENT_STICK] = {"stick", NULL},
    [PFAFF_EVENT_WOULD_RELEASE] = {"would_release", "would let go"},
    [PFAFF_EVENT_WOULD_SLIP] = {"would_slip", "would slip"},
    [PFAFF_EVENT_JAM] = {NULL, "cannot slide under Coulomb's law (Painlevé's paradox), so an impulse stops it"},
    [PFAFF_EVENT_AMBIGUOUS] =
        {NULL, "has several motions under Coulomb's law (Painlevé's paradox), and takes the stable one"},
    [PFAFF_EVENT_SOFTENED] =
        {NULL, "bounces less than its restitution asks, which would make energy or has no solution"},
};

/* It gives way to a column of the model that has the same name. */
static void write_own_name(output *out, const char *name, const pfaff_system *system)
{
    bool is_taken = false;
    for (size_t i = 0; i < pfaff_system_count(system, PFAFF_COLUMNS); i++)
        is_taken |= strcmp(pfaff_system_name(system, PFAFF_COLUMNS, i), name) == 0;
    write_name(out, false, "%s%s", name, is_taken ? "_" : "");
}

int open_event_log(event_log *log, const simulation *s, derivatives *d)
{
    *log = (event_log){.system = s->system, .out = output_of(OPTION_EVENTS), .derivatives = d};
    if (!log->out)
        return 0;
    size_t rows = pfaff_system_count(s->system, PFAFF_IMPULSES);
    log->values = calloc(pfaff_system_count(s->system, PFAFF_COLUMNS) + rows, sizeof *log->values);
    if (!log->values)
        return complain(EXIT_RUN_FAILED, "out of memory");
    write_own_name(log->out, "event", s->system);
    write_own_name(log->out, "name", s->system);
    write_names(log->out, s->system, PFAFF_COLUMNS, rows == 0 && !d->by.count);
    write_names(log->out, s->system, PFAFF_IMPULSES, !d->by.count);
    write_derivative_names(d, log->out, true);
    return 0;
}

pfaff_status log_events(void *user, pfaff_integrator *run)
{
    event_log *log = user;
    size_t columns = pfaff_system_count(log->system, PFAFF_COLUMNS),
           rows = pfaff_system_count(log->system, PFAFF_IMPULSES);
    pfaff_status status = PFAFF_OK;
    if (log->out && (status = pfaff_integrator_get_all(run, PFAFF_COLUMNS, log->values, columns)) == PFAFF_OK)
        status = pfaff_integrator_get_all(run, PFAFF_IMPULSES, log->values + columns, rows);
    if (status != PFAFF_OK && status != PFAFF_E_CANCELLED)
        complain(0, "%s", pfaff_integrator_message(run));
    for (size_t i = 0; i < pfaff_integrator_event_count(run) && status == PFAFF_OK; i++) {
        pfaff_event_kind kind = pfaff_integrator_event_kind(run, i);
        const char *name = pfaff_integrator_event_name(run, i);
        if (kinds[kind].warning && log->warned++ < MOST_WARNINGS)
            warn("at t = %.10g, '%s' %s", pfaff_integrator_time(run), name, kinds[kind].warning);
        if (!log->out || !kinds[kind].word)
            continue;
        write_name(log->out, false, "%s", kinds[kind].word);
        write_name(log->out, false, "%s", name);
        status = write_numbers(log->out, log->values, columns + rows, !log->derivatives->by.count);
        if (status == PFAFF_OK)
            status = write_derivatives(log->derivatives, log->out, pfaff_integrator_time(run), true);
    }
    return status;
}

static void write_friction_needed(const pfaff_constraint *c, pfaff_integrator *run)
{
    double grip, coefficient, t;
    if (!pfaff_constraint_has_friction(c) ||
        pfaff_integrator_get_friction_needed(run, c, &grip, &coefficient, &t) != PFAFF_OK)
        return;
    const char *name = pfaff_constraint_name(c);
    if (isinf(grip))
        complain(0, "note: no friction would do for '%s', which bears a load at t = %.6g and has no limit",
                 name, t);
    else if (isnan(coefficient))
        complain(0, "note: '%s' needed %.6g times its limit, at t = %.6g", name, grip, t);
    else
        complain(0, "note: '%s' needed a friction coefficient of %.6g (%.3g times its limit), at t = %.6g",
                 name, coefficient, grip, t);
}

void close_event_log(event_log *log, pfaff_integrator *run)
{

    free(log->values);
    if (log->warned > MOST_WARNINGS)
        warn("and %u more like these", log->warned - MOST_WARNINGS);
    for (size_t i = 0; run && i < pfaff_system_constraint_count(log->system); i++)
        write_friction_needed(pfaff_system_constraint(log->system, i), run);
}

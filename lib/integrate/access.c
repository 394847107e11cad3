/* The public calls that read and set values, by name or by index. */
#include "integrate/integrator.h"
#include <string.h>

pfaff_status pfaff__find(pfaff_integrator *run, const char *name, pfaff_quantity *quantity, size_t *index)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
    if (pfaff_system_find(run->system, name, quantity, index) == PFAFF_OK)
        return PFAFF_OK;
    pfaff__suggestion suggestion = {.wrong = name ? name : ""};
    pfaff__suggest_among(&suggestion, &run->system->index);
    return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "unknown name '%s'%s", suggestion.wrong,
                       pfaff__hint_of(&suggestion).text);
}

static pfaff_status check_span(pfaff_integrator *run, pfaff_quantity quantity, size_t first, size_t count,
                               const void *values)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
    size_t length = pfaff_system_count(run->system, quantity);
    if ((unsigned)quantity >= PFAFF__QUANTITIES)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "there is no quantity %d", (int)quantity);
    if (!values && count > 0)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "the pointer to the values is NULL");
    if (first > length || count > length - first)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT,
                           "index %zu is out of range: the array has %zu entries", first, length);
    return PFAFF_OK;
}

static pfaff_status check_length(pfaff_integrator *run, pfaff_quantity quantity, size_t count, bool exact)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
    size_t length = pfaff_system_count(run->system, quantity);
    if (count < length || (exact && count > length))
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "the array has %zu entries, not %zu", length,
                           count);
    return PFAFF_OK;
}

/* A null time is the present. */
static pfaff_status fetch(pfaff_integrator *run, const double *t, pfaff_quantity quantity, size_t first,
                          size_t count, double *values)
{
    pfaff_status status = check_span(run, quantity, first, count, values);
    if (status != PFAFF_OK || count == 0 || !values)
        return status;
    const double *all = NULL;
    if (quantity == PFAFF_PARAMETERS || quantity == PFAFF_INPUTS) { /* these need no state */
        status = run->started ? PFAFF_OK : pfaff__settle(run);
        all = pfaff__setting(&run->equations, quantity == PFAFF_INPUTS ? VAR_INPUT : VAR_PARAMETER);
    } else if ((status = pfaff__ready(run)) == PFAFF_OK) {
        status = pfaff__observe(run, t ? *t : run->t, quantity, &all);
    }
    if (status == PFAFF_OK)
        memcpy(values, all + first, count * sizeof *values);
    return pfaff__outcome(run, status);
}

static pfaff_status fetch_all(pfaff_integrator *run, const double *t, pfaff_quantity quantity, double *values,
                              size_t count)
{
    pfaff_status status = check_length(run, quantity, count, false);
    return status == PFAFF_OK ? fetch(run, t, quantity, 0, pfaff_system_count(run->system, quantity), values)
                              : status;
}

pfaff_status pfaff_integrator_get_at(pfaff_integrator *run, pfaff_quantity quantity, size_t index,
                                     double *value)
{
    return fetch(run, NULL, quantity, index, 1, value);
}

/* "reaction(c, x)" has no entry of its own, since there would be one for every pair. */
static const pfaff_constraint *split_reaction(const pfaff_system *s, const char *name, size_t *coordinate)
{
    static const char opening[] = "reaction(";
    if (strncmp(name, opening, sizeof opening - 1) != 0 || name[strlen(name) - 1] != ')')
        return NULL;
    name += sizeof opening - 1;
    for (const char *comma = strchr(name, ','); comma; comma = strchr(comma + 1, ',')) {
        const char *on = comma + 1 + strspn(comma + 1, " ");
        const pfaff__named *c = pfaff__names_find(&s->constraint_names, name, (size_t)(comma - name));
        const pfaff__named *q = pfaff__names_find(&s->index, on, strlen(on) - 1);
        if (c && q && q->value % PFAFF__QUANTITIES == PFAFF_POSITIONS) {
            *coordinate = q->value / PFAFF__QUANTITIES;
            return s->constraints.at[c->value];
        }
    }
    return NULL;
}

pfaff_status pfaff_integrator_get(pfaff_integrator *run, const char *name, double *value)
{
    pfaff_quantity quantity;
    size_t index;
    const pfaff_constraint *constraint =
        run && name && value ? split_reaction(run->system, name, &index) : NULL;
    if (constraint) {
        pfaff_status status = pfaff_integrator_get_reaction(run, constraint, run->report, run->system->n);
        if (status == PFAFF_OK)
            *value = run->report[index];
        return status;
    }
    pfaff_status status = pfaff__find(run, name, &quantity, &index);
    return status == PFAFF_OK ? fetch(run, NULL, quantity, index, 1, value) : status;
}

pfaff_status pfaff_integrator_get_all(pfaff_integrator *run, pfaff_quantity quantity, double *values,
                                      size_t count)
{
    return fetch_all(run, NULL, quantity, values, count);
}

pfaff_status pfaff_integrator_sample(pfaff_integrator *run, double t, pfaff_quantity quantity, double *values,
                                     size_t count)
{
    return fetch_all(run, &t, quantity, values, count);
}

pfaff_status pfaff_integrator_get_before(pfaff_integrator *run, pfaff_quantity quantity, double *values,
                                         size_t count)
{
    pfaff_status status = check_length(run, quantity, count, false);
    size_t length = run ? pfaff_system_count(run->system, quantity) : 0;
    if (status != PFAFF_OK || (status = check_span(run, quantity, 0, length, values)) != PFAFF_OK)
        return status;
    if (run->events.count == 0)
        return pfaff__fail(&run->message, PFAFF_E_ORDER, "no event is at hand, so there is no state before it");
    const double *all = NULL;
    status = pfaff__observe_past(run, quantity, &all);
    if (status == PFAFF_OK && values)
        memcpy(values, all, length * sizeof *values);
    return pfaff__outcome(run, status);
}

/* Before the start, parameters may pass through values that make no sense together. */
static pfaff_status set_parameters(pfaff_integrator *run, size_t first, size_t count, const double *values)
{
    double *given = run->equations.given + run->system->layout.offset[VAR_PARAMETER] + first;
    const double *before = memcpy(run->report, given, count * sizeof *given);
    memcpy(given, values, count * sizeof *given);
    if (!run->started)
        return PFAFF_OK;
    pfaff_status status = pfaff__settle(run);
    if (status != PFAFF_OK) {
        memcpy(given, before, count * sizeof *given);
        pfaff__outcome(run, status);
        pfaff__settle(run);
    }
    *(run->moved ? &run->needs_assembly : &run->needs_start) = true;
    return status;
}

static void set_inputs(pfaff_integrator *run, size_t first, size_t count, const double *values)
{
    size_t offset = run->system->layout.offset[VAR_INPUT] + first;
    for (size_t i = 0; i < count; i++)
        run->equations.given[offset + i] = run->equations.setting[offset + i] = values[i];
    run->needs_review = run->started && (run->guards.count || run->system->drag) && !run->is_moreau;
}

static void set_state(pfaff_integrator *run, size_t first, size_t count, const double *values, uint8_t edit)
{
    for (size_t i = 0; i < count; i++) {
        run->edited[first + i] = values[i];
        run->edit[first + i] = edit;
    }
    run->has_edits = run->needs_assembly = true;
}

static pfaff_status store(pfaff_integrator *run, pfaff_quantity quantity, size_t first, size_t count,
                          const double *values, uint8_t edit)
{
    pfaff_status status =
        run && run->is_moving ? pfaff__refuse_run(run) : check_span(run, quantity, first, count, values);
    if (status != PFAFF_OK || count == 0)
        return status;
    size_t n = run->system->n, bad = pfaff__first_nonfinite(values, count);
    const char *name = pfaff_system_name(run->system, quantity, first + (bad < count ? bad : 0));
    if (bad < count)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "the value for %s is not finite", name);
    if (quantity > PFAFF_INPUTS || quantity == PFAFF_ACCELERATIONS)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "%s is a result, and cannot be set", name);
    run->view = NULL;
    run->has_step = run->has_rate = false;
    pfaff__drop_reported_events(run);
    if (quantity == PFAFF_PARAMETERS)
        return set_parameters(run, first, count, values);
    if (quantity == PFAFF_INPUTS) {
        set_inputs(run, first, count, values);
    } else if (quantity == PFAFF_TIME) {
        run->edited_time = values[0];
        run->has_edits = run->needs_assembly = true;
    } else {
        set_state(run,
                  first + (quantity == PFAFF_POSITIONS    ? 0
                           : quantity == PFAFF_VELOCITIES ? n
                                                          : 2 * n),
                  count, values, edit);
    }
    return PFAFF_OK;
}

pfaff_status pfaff_integrator_set_at(pfaff_integrator *run, pfaff_quantity quantity, size_t index, double value)
{
    return store(run, quantity, index, 1, &value, EDIT_HELD);
}

pfaff_status pfaff_integrator_set(pfaff_integrator *run, const char *name, double value)
{
    pfaff_quantity quantity;
    size_t index;
    pfaff_status status = pfaff__find(run, name, &quantity, &index);
    return status == PFAFF_OK ? store(run, quantity, index, 1, &value, EDIT_HELD) : status;
}

pfaff_status pfaff_integrator_set_all(pfaff_integrator *run, pfaff_quantity quantity, const double *values,
                                      size_t count)
{
    pfaff_status status = check_length(run, quantity, count, true);
    return status == PFAFF_OK ? store(run, quantity, 0, count, values, EDIT_HELD) : status;
}

pfaff_status pfaff_integrator_guess_all(pfaff_integrator *run, pfaff_quantity quantity, const double *values,
                                        size_t count)
{
    if (run && quantity != PFAFF_POSITIONS && quantity != PFAFF_VELOCITIES)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "only positions and velocities can be guessed");
    pfaff_status status = check_length(run, quantity, count, true);
    return status == PFAFF_OK ? store(run, quantity, 0, count, values, EDIT_GUESSED) : status;
}

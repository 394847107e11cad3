/* Inputs that follow a log. Its block has where each input's entries end, and then all the entries. */
#include "integrate/keep.h"
#include <string.h>

typedef struct {
    double t, value;
} entry;

static size_t *ends_in(char *block)
{
    return (size_t *)(void *)block;
}

static size_t head_bytes(const pfaff_integrator *run)
{
    return (run->system->inputs.count + 1) * sizeof(entry);
}

static const entry *log_of(const pfaff_integrator *run, size_t input, size_t *count)
{
    *count = 0;
    if (!run->replay.block)
        return NULL;
    const size_t *ends = ends_in(run->replay.block);
    *count = ends[input + 1] - ends[input];
    return (const entry *)(void *)(run->replay.block + head_bytes(run)) + ends[input];
}

/* How many entries are not later than t. */
static size_t count_until(const entry *log, size_t count, double t)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (log[middle].t <= t)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

bool pfaff__is_replayed(const pfaff_integrator *run, size_t input, double t)
{
    size_t count;
    const entry *log = log_of(run, input, &count);
    return count > 0 && log[0].t <= t;
}

void pfaff__replay(pfaff_integrator *run, double t)
{
    run->replay.next = INFINITY;
    for (size_t input = 0; run->replay.block && input < run->system->inputs.count; input++) {
        size_t count;
        const entry *log = log_of(run, input, &count);
        size_t past = count_until(log, count, t), at = run->system->layout.offset[VAR_INPUT] + input;
        double given = run->equations.given[at];
        if (count > 0)
            run->equations.setting[at] =
                past > 0        ? log[past - 1].value
                : !isnan(given) ? given
                                : run->equations.results[PROGRAM_SETTLE][run->system->parameters.count + input];
        if (past < count)
            run->replay.next = pfaff__smaller(log[past].t, run->replay.next);
    }
}

static pfaff_status check_log(pfaff_integrator *run, const char *input, const double *times,
                              const double *values, size_t count)
{
    if (count > 0 && (!times || !values))
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "the times or the values for '%s' are NULL", input);
    for (size_t k = 0; k < count; k++) {
        if (!isfinite(times[k]) || !isfinite(values[k]))
            return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "entry %zu of the log of '%s' is not finite",
                               k + 1, input);
        if (k > 0 && times[k] <= times[k - 1])
            return pfaff__fail(&run->message, PFAFF_E_ARGUMENT,
                               "the times in the log of '%s' must rise, but %s follows %s", input,
                               pfaff__show(times[k]).text, pfaff__show(times[k - 1]).text);
    }
    return PFAFF_OK;
}

/* A value that repeats the one before it need not end a step. */
static size_t write_changes(entry *to, const double *times, const double *values, size_t count)
{
    size_t written = 0;
    for (size_t k = 0; k < count; k++) {
        if (k == 0 || values[k] != values[k - 1])
            to[written++] = (entry){times[k], values[k]};
    }
    return written;
}

pfaff_status pfaff_integrator_replay(pfaff_integrator *run, const char *input, const double *times,
                                     const double *values, size_t count)
{
    pfaff_quantity quantity;
    size_t index;
    if (!run || run->is_moving)
        return pfaff__refuse_run(run);
    pfaff_status status = pfaff__find(run, input, &quantity, &index);
    if (status != PFAFF_OK || (status = check_log(run, input, times, values, count)) != PFAFF_OK)
        return status;
    if (quantity != PFAFF_INPUTS)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "'%s' is not an input, so it cannot follow a log",
                           input);
    size_t inputs = run->system->inputs.count, own;
    log_of(run, index, &own);
    size_t others = run->replay.block ? ends_in(run->replay.block)[inputs] - own : 0;
    size_t bytes = head_bytes(run) + (others + count) * sizeof(entry);
    char *block = NULL;
    if ((status = pfaff__renew_block(run, &block, bytes)) != PFAFF_OK)
        return pfaff__outcome(run, status);
    size_t *ends = memset(block, 0, head_bytes(run));
    for (size_t i = 0; i < inputs; i++) {
        entry *to = (entry *)(void *)(block + head_bytes(run)) + ends[i];
        const entry *old = log_of(run, i, &own);
        if (i == index)
            own = write_changes(to, times, values, count);
        else if (own > 0)
            memcpy(to, old, own * sizeof *to);
        ends[i + 1] = ends[i] + own;
    }
    pfaff__renew_block(run, &run->replay.block, 0); /* giving back cannot fail */
    run->replay.block = block;
    run->replay.bytes = bytes;
    run->has_step = run->has_rate = false;
    pfaff__drop_reported_events(run);
    if (!run->started)
        return PFAFF_OK;
    run->needs_review = run->guards.count && !run->is_moreau;
    return pfaff__outcome(run, pfaff__settle(run));
}

static bool are_in_order(const pfaff_integrator *run, size_t entries)
{
    const size_t *ends = ends_in(run->replay.block);
    size_t inputs = run->system->inputs.count, count;
    for (size_t i = 0; i < inputs; i++) {
        if (ends[i] > ends[i + 1])
            return false;
        const entry *log = log_of(run, i, &count);
        for (size_t k = 1; k < count; k++) {
            if (log[k].t <= log[k - 1].t)
                return false;
        }
    }
    return ends[0] == 0 && ends[inputs] == entries;
}

void pfaff__keep_logs(pfaff__archive *a, pfaff_integrator *run)
{
    size_t inputs = run->system->inputs.count;
    a->group = "logs";
    size_t entries = run->replay.block ? ends_in(run->replay.block)[inputs] : pfaff__kept_count(a, "times");
    if (entries == 0)
        return;
    if (pfaff__is_reading(a)) {
        run->replay.bytes = head_bytes(run) + entries * sizeof(entry);
        a->status = pfaff__renew_block(run, &run->replay.block, run->replay.bytes);
    }
    if (a->status != PFAFF_OK)
        return;
    entry *all = (entry *)(void *)(run->replay.block + head_bytes(run));
    PFAFF__KEEP_ALL(a, "ends", ends_in(run->replay.block), inputs + 1, PFAFF__WITHIN(0, entries));
    PFAFF__KEEP_EACH(a, "times", all, entries, t, PFAFF__FINITE);
    PFAFF__KEEP_EACH(a, "values", all, entries, value, PFAFF__FINITE);
    if (pfaff__is_reading(a) && !are_in_order(run, entries))
        pfaff__refuse_field(a, "times");
}

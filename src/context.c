/* The one context of the command: its limits, the files that may be read, and the way to cancel. */
#include "lists.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static pfaff_context *context;
static bool forbids_tables, expects_file;
static char reason[160];

pfaff_context *the_context(void)
{
    return context;
}

const char *why_forbidden(void)
{
    return reason[0] ? reason : NULL;
}

static pfaff_status judge_file(void *user, const char *path)
{
    (void)user;
    bool is_table = !expects_file;
    expects_file = false;
    const output *out = output_at(path);
    if (is_table && forbids_tables)
        (void)snprintf(reason, sizeof reason, "--forbid-tables lets the model read no file");
    else if (out)
        (void)snprintf(reason, sizeof reason, "the %s would overwrite it; outputs need files of their own",
                       out->contents);
    else
        return PFAFF_OK;
    return PFAFF_E_FILE;
}

pfaff_status add_model(pfaff_system *system, const char *path)
{
    expects_file = true;
    pfaff_status status = pfaff_system_add_file(system, strcmp(path, "-") == 0 ? "/dev/stdin" : path);
    expects_file = false;
    return status;
}

int load_data(pfaff_data **data, const char *path)
{
    expects_file = true;
    pfaff_status status = pfaff_data_load(data, path, context);
    expects_file = false;
    return status == PFAFF_OK ? 0 : fail(status, "%s", pfaff_context_message(context));
}

static int set_limit(const char *name, double value)
{
    suggestion s = misspelt(name, strlen(name));
    pfaff_limit limit = 0;
    for (; pfaff_limit_name(limit) && strcmp(pfaff_limit_name(limit), name) != 0; limit++)
        suggest(&s, pfaff_limit_name(limit));
    if (!pfaff_limit_name(limit))
        return complain(EXIT_BAD_INPUT, "--limit: unknown limit '%s'%s", name,
                        s.hint[0] ? s.hint : "; --help after the command lists them");
    if (!(value >= 0) || value != floor(value))
        return complain(EXIT_BAD_INPUT, "--limit %s takes a whole number, not %g", name, value);
    pfaff_status status =
        pfaff_context_set_limit(context, limit, value < (double)SIZE_MAX ? (size_t)value : SIZE_MAX);
    return status == PFAFF_OK ? 0 : fail(status, "--limit %s: %s", name, pfaff_context_message(context));
}

static int read_limits(const arguments *a)
{
    pfaff_system *calculator = NULL;
    settings limits = {0};
    pfaff_status status = pfaff_system_create(&calculator, context);
    int refusal = status == PFAFF_OK ? read_values(&limits, calculator, a, OPTION_LIMIT)
                                     : fail(status, "%s", pfaff_context_message(context));
    for (size_t i = 0; i < limits.names.count && !refusal; i++)
        refusal = set_limit(limits.names.at[i], limits.values[i]);
    free_settings(&limits);
    pfaff_system_free(calculator);
    return refusal;
}

int open_context(const arguments *a)
{
    pfaff_status status = pfaff_context_create(&context);
    if (status != PFAFF_OK)
        return fail(status, "%s", pfaff_status_text(status));
    forbids_tables = a->value[OPTION_FORBID_TABLES];
    pfaff_context_set_file_filter(context, judge_file, NULL);
    pfaff_context_set_monitor(context, heed_signals, NULL);
    return a->value[OPTION_LIMIT] ? read_limits(a) : 0;
}

void close_context(void)
{
    pfaff_context_free(context);
    context = NULL;
}

int check_limit(pfaff_limit limit, double count, const char *things)
{
    size_t most = pfaff_context_limit(context, limit);
    return count <= (double)most ? 0
                                 : complain(EXIT_BAD_INPUT, "%.15g %s are past the '%s' limit of %zu", count,
                                            things, pfaff_limit_name(limit), most);
}

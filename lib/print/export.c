/* The call that exports a run, and the part of the source that is the model's own. */
#include "print/export.h"
#include "system/drag.h"
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { LONGEST_PREFIX = 64 };

static void lay_out(pfaff__export *e)
{
    const pfaff_system *s = e->system;
    const size_t length[VAR_KINDS] = {[VAR_POSITION] = s->n,
                                      [VAR_VELOCITY] = s->n,
                                      [VAR_STATE] = s->states.count,
                                      [VAR_TIME] = 1,
                                      [VAR_PARAMETER] = s->parameters.count,
                                      [VAR_INPUT] = s->inputs.count,
                                      [VAR_ACCELERATION] = s->n,
                                      [VAR_MULTIPLIER] = s->m};
    size_t most = 3 + s->ny + s->m;
    for (unsigned kind = 0; kind < VAR_KINDS; kind++) {
        e->layout.offset[kind] = (uint32_t)e->code.results;
        e->code.results += length[kind];
    }
    for (unsigned r = 0; r < ROUTINES; r++)
        most = e->routine[r].count > most ? e->routine[r].count : most;
    e->code.length = e->code.results + most;
}

static void translate(pfaff__export *e)
{
    static const char *const names[ROUTINES] = {"settle",  "demands",  "motion", "correction",
                                                "sharing", "readings", "outputs"};
    lay_out(e);
    for (unsigned r = 0; r < ROUTINES; r++) {
        pfaff__poll(&e->job);
        pfaff__tape tape =
            pfaff__tape_record(&e->graph, &e->heap, &e->layout, e->routine[r].at, e->routine[r].count);
        pfaff__translate(&e->code, &tape, names[r]);
    }
}

static void write_title(pfaff__export *e, pfaff__script *out)
{
    const pfaff__source *model = e->system->coordinates.at[0].place.source;
    const char *name = model ? model->name : "a model", *slash = strrchr(name, '/');
    pfaff__script_add(out,
                      "/* Exported from %s by pfaff " PFAFF_VERSION ". To change it, export it again. */\n",
                      pfaff__c_comment(&e->heap, slash ? slash + 1 : name));
}

static void write_opening(pfaff__export *e)
{
    const pfaff_system *s = e->system;
    const uint32_t *at = e->layout.offset;
    pfaff__script_add(
        &e->source,
        "#include \"%s\"\n#include <float.h>\n#include <math.h>\n#include <stddef.h>\n#include <stdint.h>\n\n"
        "#if DBL_MANT_DIG < 53\n#error \"the tolerances here need a double of 64 bits\"\n#endif\n"
        "#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__\n"
        "#error \"with -ffast-math, failures would go unnoticed\"\n#endif\n\n",
        e->header_name);
    pfaff__script_add(
        &e->source,
        "/* The array x begins with y = (q, v, z). Then come the time, the parameters, the inputs, the\n"
        " * accelerations, the multipliers, and the results of whichever function ran last. */\n"
        "static const long N = %zu, NY = %zu, M = %zu, DEMANDS = %zu;\n"
        "static const long T = %u, P = %u, U = %u, A = %u, L = %u, R = %zu;\n"
        "static const int PROJECTS = %d, CHETAEV = %d, SPARES = %d;\n\n",
        s->n, s->ny, s->m, s->requirements.count, at[VAR_TIME], at[VAR_PARAMETER], at[VAR_INPUT],
        at[VAR_ACCELERATION], at[VAR_MULTIPLIER], e->code.results, e->routine[ROUTINE_CORRECTION].count > 0,
        e->run->has_chetaev, e->has_spares);
}

static void write_array(pfaff__export *e, const char *name, const double *values, size_t count)
{
    pfaff__script_add(&e->source, "static const double first_%s[] = ", name);
    pfaff__script_numbers(&e->source, values, count);
}

static void write_start(pfaff__export *e)
{
    const pfaff_system *s = e->system;
    const pfaff__equations *equations = &e->run->equations;
    pfaff__script_add(&e->source, "/* The time, and the usual sizes of positions and velocities. */\n");
    write_array(e, "scales", (const double[]){e->run->t, e->size[0], e->size[1]}, 3);
    write_array(e, "y", e->run->y, s->ny);
    write_array(e, "u", pfaff__setting(equations, VAR_INPUT), s->inputs.count);
    write_array(e, "p", pfaff__setting(equations, VAR_PARAMETER), s->parameters.count);
    pfaff__script_add(&e->source, "/* NaN where a parameter follows its formula. */\n");
    write_array(e, "given", equations->given + s->layout.offset[VAR_PARAMETER], s->parameters.count);
}

static void write_guards(pfaff__export *e)
{
    static const char *const statuses[] = {[PASSING_TOLD] = "EVENT",
                                           [PASSING_STOPS] = "STOPPED",
                                           [PASSING_ENDS] = "E_REGIME",
                                           [PASSING_OF_MODE] = "E_REGIME"};
    pfaff__add_prefixed(e, &e->source,
                        "\nstatic const struct {\n    const char *text;\n    @_status status;\n"
                        "    signed char is_mode, direction, side;\n} guards[] = {\n");
    for (size_t i = 0; i < e->guards.count; i++) {
        const pfaff__export_guard *guard = &e->guards.at[i];
        pfaff__script_add(&e->source, "    {%s \" %s\", %s_%s, %d, %d, %d},\n",
                          pfaff__c_string(&e->heap, guard->name), guard->meaning, e->capitals,
                          statuses[guard->passing], guard->passing == PASSING_OF_MODE, guard->direction,
                          guard->side);
    }
    pfaff__add_prefixed(e, &e->source, "    {\"\", $_OK, 0, 0, 0}};\n\n");
}

/* Time-stepping has no modes that last, so the copy finds them as the other methods do. */
static void copy_run(pfaff__export *e)
{
    pfaff_status status = pfaff_integrator_copy(&e->run, e->original);
    if (status != PFAFF_OK)
        pfaff__throw(&e->job, status, "%s", pfaff_status_text(status));
    if (e->run->is_moreau)
        status = pfaff_integrator_set_method(e->run, PFAFF_METHOD_AUTO);
    if (status == PFAFF_OK)
        status = pfaff__outcome(e->run, pfaff__ready(e->run));
    if (status != PFAFF_OK)
        pfaff__throw(&e->job, status, "%s", e->run->message.text);
}

static void compose(void *argument)
{
    pfaff__export *e = argument;
    pfaff__message reason;
    if (pfaff__refuse_drag(e->system, &reason, PFAFF_E_MODEL, "export is") != PFAFF_OK)
        pfaff__throw(&e->job, PFAFF_E_MODEL, "%s", reason.text);
    pfaff__refuse_callbacks(e);
    copy_run(e);
    char *capitals = pfaff__print(&e->heap, "%s", e->prefix);
    for (char *c = capitals; *c; c++)
        *c = (char)(*c >= 'a' ? *c - 32 : *c);
    e->capitals = capitals;
    pfaff__plan_export(e);
    translate(e);
    write_title(e, &e->header);
    pfaff__write_export_header(e);
    write_title(e, &e->source);
    write_opening(e);
    write_start(e);
    write_guards(e);
    pfaff__finish_translation(&e->code, &e->source);
    pfaff__write_export_stepper(e);
}

/* C leaves open what quotes, backslashes and the openings of comments mean in an #include. */
static bool can_be_included(const char *name)
{
    return name[0] && pfaff__is_printable(name) && !strpbrk(name, "\"'\\?*") && !strstr(name, "//");
}

static pfaff_status check_names(pfaff_integrator *run, const char *prefix, const char *header_name)
{
    size_t length = strspn(prefix, LETTERS "0123456789_");
    if (strspn(prefix, LETTERS) == 0 || prefix[length] || length > LONGEST_PREFIX)
        return pfaff__fail(
            &run->message, PFAFF_E_ARGUMENT,
            "names in C cannot begin with '%s'; choose a prefix of up to %d ASCII letters, digits "
            "and underscores, with a letter first",
            prefix, LONGEST_PREFIX);
    if (!can_be_included(header_name))
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "C cannot include a header named '%s'",
                           header_name);
    return PFAFF_OK;
}

static pfaff_status deliver(pfaff_integrator *run, pfaff_write_fn write, void *user, const pfaff__script *text)
{
    pfaff_status status = write(user, text->letters.at, text->letters.count);
    return status == PFAFF_OK
               ? status
               : pfaff__fail(&run->message, status == PFAFF_E_CANCELLED ? status : PFAFF_E_CALLBACK,
                             "the function that writes the export returned %d", (int)status);
}

pfaff_status pfaff_integrator_export(pfaff_integrator *run, const char *prefix, const char *header_name,
                                     pfaff_write_fn write, void *header_user, void *source_user)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
    if (!prefix || !header_name || !write)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT,
                           "the prefix, the header's name or the function that writes is NULL");
    pfaff__export e = {.original = run,
                       .system = run->system,
                       .prefix = prefix,
                       .header_name = header_name,
                       .job = {.host = &run->host, .message = &run->message}};
    e.heap.job = &e.job;
    e.header.heap = e.source.heap = e.code.functions.heap = &e.heap;
    pfaff_status status = check_names(run, prefix, header_name);
    if (status == PFAFF_OK)
        status = pfaff__protect(&e.job, compose, &e);
    if (status == PFAFF_OK)
        status = deliver(run, write, header_user, &e.header);
    if (status == PFAFF_OK)
        status = deliver(run, write, source_user, &e.source);
    pfaff__heap_release(&e.heap, &run->host);
    pfaff_integrator_free(e.run);
    return status;
}

/* The header of an exported model. */
#include "print/export.h"
#include <string.h>

static const char interface[] =
    "/* After a negative status the model is as it was before the call, but for `guard`. */\n"
    "typedef enum {\n"
    "    $_STOPPED = 2, /* The step was taken, and passed an event with `stop`. */\n"
    "    $_EVENT = 1, /* The step was taken, and passed an event or the limit of a `watch`. */\n"
    "    $_OK = 0,\n"
    "    $_E_ARGUMENT = -1, /* A bad step, or a value that the model does not allow. */\n"
    "    $_E_NONFINITE = -2, /* A result is infinite or not a number, or a table has run out. */\n"
    "    $_E_SINGULAR = -3, /* A pivot is doubtful, as near a singular position. */\n"
    "    $_E_CONSTRAINT = -4, /* The state cannot be brought back to the constraints. */\n"
    "    $_E_REGIME = -5 /* These equations end here: `guard` says why. */\n"
    "} @_status;\n"
    "\n"
    "/* All of one run. It may be copied. An array with no entries has room for one. */\n"
    "typedef struct {\n"
    "    /* These may be written between calls. */\n"
    "    double t;\n"
    "    double q[$_COORDINATES], v[$_COORDINATES]; /* positions and velocities */\n"
    "    double z[$_STATES + ($_STATES == 0)];\n"
    "    double p[$_PARAMETERS + ($_PARAMETERS == 0)]; /* each follows its formula until changed */\n"
    "    double u[$_INPUTS + ($_INPUTS == 0)];\n"
    "\n"
    "    /* Results, at time t. */\n"
    "    double a[$_COORDINATES]; /* accelerations */\n"
    "    double lambda[$_MULTIPLIERS + ($_MULTIPLIERS == 0)];\n"
    "    double out[$_OUTPUTS + ($_OUTPUTS == 0)];\n"
    "    double energy;\n"
    "    long guard; /* the one behind the last status, or -1 */\n"
    "\n"
    "    /* Private. */\n"
    "    struct {\n"
    "        double t, carry, size[2];\n"
    "        double y[2 * $_COORDINATES + $_STATES];\n"
    "        double p[$_PARAMETERS + 1], given[$_PARAMETERS + 1];\n"
    "        signed char side[$_GUARDS + 1];\n"
    "    } kept;\n"
    "    struct {\n"
    "        double x[$_WORK], start[2 * $_COORDINATES + $_STATES];\n"
    "        double sum[2 * $_COORDINATES + $_STATES];\n"
    "        signed char side[$_GUARDS + 1], is_settled;\n"
    "    } work;\n"
    "} @_model;\n"
    "\n"
    "/* Gives the model the time, state, parameters and inputs that it was exported with, and their results. "
    "*/\n"
    "@_status @_init(@_model *m);\n"
    "\n"
    "/* Takes up what was written: parameters follow, q and v move to the constraints, and results are "
    "renewed. */\n"
    "@_status @_update(@_model *m);\n"
    "\n"
    "/* The same, and then one step of length h by RK4, projected on the constraints. Its error is not "
    "estimated. */\n"
    "@_status @_step(@_model *m, double h);\n"
    "\n"
    "const char *@_status_text(@_status status);\n"
    "\n"
    "/* Such as \"floor would let go\", in UTF-8; or \"\". */\n"
    "const char *@_guard_text(long guard);\n"
    "\n"
    "#ifdef __cplusplus\n}\n#endif\n#endif\n";

typedef struct {
    const char *title, *tag, *total;
    const char *const *names;
    size_t count;
    const char **notes; /* or NULL */
} array;

static void write_indices(pfaff__export *e, array a)
{
    const char **endings = pfaff__c_endings(&e->heap, a.names, a.count);
    pfaff__script_add(&e->header, "/* %s */\nenum {\n", a.title);
    for (size_t i = 0; i < a.count; i++) {
        const char *note = a.notes ? a.notes[i] : NULL, *name = pfaff__c_comment(&e->heap, a.names[i]);
        pfaff__script_add(&e->header, "    %s_%s_%s,", e->capitals, a.tag, endings[i]);
        if (note || strcmp(endings[i], name) != 0)
            pfaff__script_add(&e->header, " /* %s%s%s */", name, note ? " " : "", note ? note : "");
        pfaff__script_add(&e->header, "\n");
    }
    pfaff__script_add(&e->header, "    %s_%s\n};\n\n", e->capitals, a.total);
}

static array array_of(const pfaff__export *e, pfaff_quantity quantity, const char *title, const char *tag,
                      const char *total)
{
    return (array){title, tag, total, e->system->names[quantity], e->system->count[quantity], NULL};
}

static array parameters(pfaff__export *e)
{
    array a = array_of(e, PFAFF_PARAMETERS, "Places in p.", "P", "PARAMETERS");
    a.notes = PFAFF__NEW(&e->heap, const char *, a.count);
    for (size_t i = 0; i < a.count; i++)
        a.notes[i] = e->is_felt[i] ? NULL : "has no effect here: the start is fixed on export";
    return a;
}

static array multipliers(pfaff__export *e)
{
    array a = array_of(e, PFAFF_MULTIPLIERS, "Places in lambda.", "LAMBDA", "MULTIPLIERS");
    const char **names = PFAFF__NEW(&e->heap, const char *, a.count);
    for (size_t k = 0; k < a.count; k++) {
        const pfaff_constraint *c = e->system->rows.at[k].constraint;
        names[k] =
            pfaff__print(&e->heap, "%s%s", c->name,
                         c->is_vector ? pfaff__component_suffix(&e->heap, k - c->first_row, c->rows) : "");
    }
    a.names = names;
    return a;
}

static array guards(pfaff__export *e)
{
    const char **names = PFAFF__NEW(&e->heap, const char *, e->guards.count);
    const char **notes = PFAFF__NEW(&e->heap, const char *, e->guards.count);
    for (size_t i = 0; i < e->guards.count; i++) {
        names[i] = e->guards.at[i].name;
        notes[i] = e->guards.at[i].meaning;
    }
    return (array){"Values of guard.", "GUARD", "GUARDS", names, e->guards.count, notes};
}

void pfaff__write_export_header(pfaff__export *e)
{
    enum { FRAMES = 1024, PER_LOCAL = 16 }; /* bytes: twice a double leaves room for a compiler's own values */
    pfaff__add_prefixed(
        e, &e->header,
        "#ifndef $_EXPORTED_H\n#define $_EXPORTED_H\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n");
    pfaff__script_add(
        &e->header,
        "/* Bytes of stack that are enough for any call, apart from what <math.h> needs. */\n"
        "#define %s_STACK_BYTES %zu\n/* Doubles of scratch within a model. */\n#define %s_WORK %zu\n\n",
        e->capitals, FRAMES + PER_LOCAL * e->code.locals, e->capitals, e->code.length);
    write_indices(e, array_of(e, PFAFF_POSITIONS, "Places in q, v and a.", "Q", "COORDINATES"));
    write_indices(e, array_of(e, PFAFF_STATES, "Places in z.", "Z", "STATES"));
    write_indices(e, parameters(e));
    write_indices(e, array_of(e, PFAFF_INPUTS, "Places in u.", "U", "INPUTS"));
    write_indices(e, multipliers(e));
    write_indices(e, array_of(e, PFAFF_OUTPUTS, "Places in out.", "OUT", "OUTPUTS"));
    write_indices(e, guards(e));
    pfaff__add_prefixed(e, &e->header, interface);
}

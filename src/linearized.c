#include "linearized.h"
#include <stdlib.h>

static int read_arrays(linearized *l)
{
    for (unsigned k = 0; k <= PFAFF_MODAL_OPERATING_POINT; k++) {
        size_t count = pfaff_modes_count(l->modes, (pfaff_modal_array)k);
        l->arrays[k] = calloc(count + 1, sizeof(double));
        if (pfaff_modes_get(l->modes, (pfaff_modal_array)k, l->arrays[k], count) != PFAFF_OK || !l->arrays[k])
            return complain(EXIT_RUN_FAILED, "out of memory");
    }
    return 0;
}

static int linearize(linearized *l, pfaff_integrator *run, pfaff_steadiness sought)
{
    pfaff_status status = sought == PFAFF_MOTION_UNSTEADY
                              ? pfaff_modes_create(&l->modes, run)
                              : pfaff_integrator_find_equilibrium(&l->modes, run, sought);
    if (status != PFAFF_OK)
        return fail(status, "%s", pfaff_integrator_message(run));
    if (pfaff_modes_steadiness(l->modes) == PFAFF_MOTION_UNSTEADY)
        return complain(EXIT_RUN_FAILED,
                        "%s\nEigenvalues there would say nothing about stability. Start at an equilibrium, or "
                        "add --steady to search for the rest or steady motion nearby.",
                        pfaff_modes_verdict(l->modes));
    warn_by_line(pfaff_modes_warnings(l->modes));
    return read_arrays(l);
}

int report_linearized(const arguments *a, pfaff_steadiness sought, void (*write)(const linearized *l))
{
    simulation s;
    int status = open_simulation(&s, a);
    linearized l = {.system = s.system};
    if (status == 0 &&
        (status = linearize(&l, s.run, a->value[OPTION_STEADY] ? PFAFF_MOTION_STEADY : sought)) == 0)
        write(&l);
    for (unsigned k = 0; k <= PFAFF_MODAL_OPERATING_POINT; k++)
        free(l.arrays[k]);
    pfaff_modes_free(l.modes);
    close_simulation(&s);
    return status;
}

void write_verdict(const linearized *l)
{
    static const char *const motions[] = {[PFAFF_MOTION_AT_REST] = "at rest",
                                          [PFAFF_MOTION_STEADY] = "in steady motion",
                                          [PFAFF_MOTION_TURNING] =
                                              "in steady motion, seen along axes that turn with it",
                                          [PFAFF_MOTION_FROZEN] = "at rest, with the time held still"};
    printf("%s\n%s\n", motions[pfaff_modes_steadiness(l->modes)], pfaff_modes_verdict(l->modes));
}

void open_json_verdict(const linearized *l)
{
    static const char *const motions[] = {"unsteady", "rest", "steady", "turning", "frozen"};
    static const char *const kinds[] = {"undecided", "unstable", "neutral", "undamped", "damped"};
    printf("{\"motion\": \"%s\", \"stability\": \"%s\",\n \"verdict\": ",
           motions[pfaff_modes_steadiness(l->modes)], kinds[pfaff_modes_stability(l->modes)]);
    write_json_text(stdout, pfaff_modes_verdict(l->modes));
    printf(",\n \"values\": {");
    for (size_t i = 0; i < pfaff_system_count(l->system, PFAFF_COLUMNS); i++) {
        printf(i ? ", " : "");
        write_json_text(stdout, pfaff_system_name(l->system, PFAFF_COLUMNS, i));
        printf(": ");
        write_json_number(stdout, l->arrays[PFAFF_MODAL_OPERATING_POINT][i]);
    }
    printf("}");
}

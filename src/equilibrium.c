/* pfaff equilibrium: the position and the loads at rest, or in a steady motion. */
#include "linearized.h"

static void write_text(const linearized *l)
{
    pfaff_steadiness motion = pfaff_modes_steadiness(l->modes);
    size_t count = pfaff_system_count(l->system, PFAFF_COLUMNS);
    int widest = 0;
    for (size_t i = 0; i < count; i++) {
        int length = width_of(pfaff_system_name(l->system, PFAFF_COLUMNS, i));
        widest = length > widest ? length : widest;
    }
    write_verdict(l);
    printf("\n");
    for (size_t i = 0; i < count; i++) {
        const char *name = pfaff_system_name(l->system, PFAFF_COLUMNS, i);
        pfaff_quantity quantity = PFAFF_COLUMNS;
        size_t index;
        pfaff_system_find(l->system, name, &quantity, &index);
        if (quantity == PFAFF_TIME ||
            (quantity == PFAFF_VELOCITIES && (motion == PFAFF_MOTION_AT_REST || motion == PFAFF_MOTION_FROZEN)))
            continue;
        write_padded(stdout, name, widest + 2);
        printf("% .10g\n", l->arrays[PFAFF_MODAL_OPERATING_POINT][i]);
    }
}

static void write_json(const linearized *l)
{
    open_json_verdict(l);
    close_json();
}

int equilibrium_command(const arguments *a)
{
    return report_linearized(a, PFAFF_MOTION_AT_REST, a->value[OPTION_JSON] ? write_json : write_text);
}

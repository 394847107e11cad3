/* Which multipliers are not unique, in words. */
#include "command.h"
#include <stdlib.h>

bool is_redundant(const pfaff_integrator *run)
{
    return pfaff_integrator_statistic(run, PFAFF_STAT_RANK) <
           pfaff_integrator_statistic(run, PFAFF_STAT_HOLDING);
}

size_t *find_groups(const simulation *s, size_t *count)
{
    size_t rows = pfaff_system_count(s->system, PFAFF_MULTIPLIERS), *groups = calloc(rows + 1, sizeof *groups);
    *count = 0;
    if (groups && is_redundant(s->run) && pfaff_integrator_get_redundancy(s->run, groups, rows) == PFAFF_OK) {
        for (size_t k = 0; k < rows; k++)
            *count = groups[k] > *count ? groups[k] : *count;
    }
    return groups;
}

size_t group_size(const simulation *s, const size_t *groups, size_t group)
{
    size_t size = 0;
    for (size_t k = 0; k < pfaff_system_count(s->system, PFAFF_MULTIPLIERS); k++)
        size += group ? groups[k] == group : groups[k] > 0;
    return size;
}

void write_group(FILE *file, const simulation *s, const size_t *groups, size_t group, size_t most)
{
    size_t size = group_size(s, groups, group), written = 0;
    most = size == most + 1 ? size : most;
    for (size_t k = 0; written < size && written < most; k++) {
        if (group ? groups[k] != group : groups[k] == 0)
            continue;
        (void)fprintf(file, "%s%s",
                      written == 0          ? ""
                      : written + 1 == size ? " and "
                                            : ", ",
                      pfaff_system_name(s->system, PFAFF_MULTIPLIERS, k));
        written++;
    }
    if (written < size)
        (void)fprintf(file, " and %zu more", size - written);
}

void warn_of_redundancy(const simulation *s, const char *when)
{
    char *names = NULL;
    size_t count, length, *groups = find_groups(s, &count);
    FILE *text = count > 0 ? open_memstream(&names, &length) : NULL;
    if (text) {
        write_group(text, s, groups, 0, 12);
        (void)fclose(text);
    }
    if (count > 0)
        warn("%sonly %.0f of the %.0f constraint rows are independent. Not unique, and given as %s: %s", when,
             pfaff_integrator_statistic(s->run, PFAFF_STAT_RANK),
             pfaff_integrator_statistic(s->run, PFAFF_STAT_HOLDING),
             s->is_moreau ? "one sharing of many" : "those of least norm", names ? names : "some multipliers");
    free(names);
    free(groups);
}

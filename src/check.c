/* pfaff check: what a model amounts to, at its start. */
#include "command.h"
#include <stdlib.h>

typedef struct {
    const simulation *s;
    size_t coordinates, rows, holding, rank, by_kind[PFAFF_MOTOR + 1];
    size_t *groups, group_count;
    size_t *first, *next; /* by group and by row: a list of each group's rows, which count from 1 */
    bool is_singular;
} census;

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void write_json(const census *c)
{
    printf("{\"coordinates\": %zu, \"constraints\": %zu, \"rank\": %zu, \"freedoms\": %zu, \"singular\": %s, "
           "\"not_unique\": [",
           c->coordinates, c->rows, c->rank, c->coordinates - c->rank, c->is_singular ? "true" : "false");
    for (size_t group = 1; group <= c->group_count; group++) {
        const char *before = group == 1 ? "[" : ", [";
        for (size_t k = c->first[group]; k > 0; k = c->next[k]) {
            printf("%s", before);
            write_json_text(stdout, pfaff_system_name(c->s->system, PFAFF_MULTIPLIERS, k - 1));
            before = ", ";
        }
        printf("]");
    }
    printf("]}\n");
}

static void write_figures(const census *c)
{
    printf("coordinates  %zu\n", c->coordinates);
    printf("constraints  %zu (%zu holonomic, %zu Pfaffian, %zu Chetaev)\n", c->rows,
           c->by_kind[PFAFF_HOLONOMIC], c->by_kind[PFAFF_PFAFFIAN], c->by_kind[PFAFF_CHETAEV]);
    if (c->by_kind[PFAFF_MOTOR])
        printf("motors       %zu (they carry the load of as many prescribed rows)\n", c->by_kind[PFAFF_MOTOR]);
    if (c->holding < c->rows)
        printf("holding      %zu (the other rows are open, off or sliding at the start)\n", c->holding);
    printf("rank         %zu\n", c->rank);
    printf("freedoms     %zu (velocities that can be chosen freely)\n", c->coordinates - c->rank);
    printf("assembly     moved positions by %.3g, velocities by %.3g\n",
           pfaff_integrator_statistic(c->s->run, PFAFF_STAT_POSITIONS_MOVED),
           pfaff_integrator_statistic(c->s->run, PFAFF_STAT_VELOCITIES_MOVED));
}

static void explain_sharing(const census *c)
{
    enum { MOST_GROUPS = 8, MOST_NAMES = 24 };
    printf("The motion is determined, but not every load is:\n");
    for (size_t group = 1; group <= c->group_count && group <= MOST_GROUPS; group++) {
        printf("  ");
        write_group(stdout, c->s, c->groups, group, MOST_NAMES);
        printf(group_size(c->s, c->groups, group) == 1 ? " acts on nothing, and is given as 0.\n"
                                                       : " can share their load in many ways.\n");
    }
    if (c->group_count > MOST_GROUPS)
        printf("  So can %zu more group%s; --json lists all.\n", c->group_count - MOST_GROUPS,
               plural(c->group_count - MOST_GROUPS));
    printf("The sharing of least norm is reported. In a real mechanism its stiffness and fit decide.\n");
}

static void explain(const census *c)
{
    size_t spare = c->holding - c->rank, freedoms = c->coordinates - c->rank;
    printf("\n");
    if (c->holding == 0)
        printf("No constraint holds at the start, so every coordinate is free.\n");
    else if (spare == 0)
        printf("Each row that holds takes away one freedom, and every multiplier is unique.\n");
    else
        printf("Of the %zu rows that hold, %zu only repeat%s what the others say, so they take away %zu "
               "freedom%s.\n",
               c->holding, spare, spare == 1 ? "s" : "", c->rank, plural(c->rank));
    if (freedoms == 0)
        printf("None is left: it is a structure, or its drives decide all of its motion.\n");
    if (c->is_singular)
        printf("The start is a singular position, where the rank is lower than it is nearby.\n");
    else if (c->group_count > 0)
        explain_sharing(c);
}

static bool take_groups(census *c)
{
    size_t rows = pfaff_system_count(c->s->system, PFAFF_MULTIPLIERS);
    c->groups = find_groups(c->s, &c->group_count);
    c->first = calloc(c->group_count + rows + 2, sizeof *c->first);
    if (!c->groups || !c->first)
        return false;
    c->next = c->first + c->group_count + 1;
    for (size_t k = rows; k > 0; k--) {
        c->next[k] = c->first[c->groups[k - 1]];
        c->first[c->groups[k - 1]] = k;
    }
    return true;
}

int check_command(const arguments *a)
{
    simulation s;
    int status = open_simulation(&s, a);
    census c = {.s = &s};
    if (status == 0 && !take_groups(&c)) {
        status = complain(EXIT_RUN_FAILED, "out of memory");
    } else if (status == 0) {
        for (size_t i = 0; i < pfaff_system_constraint_count(s.system); i++) {
            const pfaff_constraint *constraint = pfaff_system_constraint(s.system, i);
            c.by_kind[pfaff_constraint_kind_of(constraint)] += pfaff_constraint_rows(constraint);
        }
        c.coordinates = pfaff_system_count(s.system, PFAFF_POSITIONS);
        c.rows = pfaff_system_count(s.system, PFAFF_MULTIPLIERS) - c.by_kind[PFAFF_MOTOR];
        c.holding = (size_t)pfaff_integrator_statistic(s.run, PFAFF_STAT_HOLDING);
        c.rank = (size_t)pfaff_integrator_statistic(s.run, PFAFF_STAT_RANK);
        c.is_singular = pfaff_integrator_statistic(s.run, PFAFF_STAT_SINGULAR) != 0;
        if (a->value[OPTION_JSON]) {
            write_json(&c);
        } else {
            write_figures(&c);
            explain(&c);
        }
    }
    free(c.groups);
    free(c.first);
    close_simulation(&s);
    return status;
}

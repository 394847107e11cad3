/* pfaff check: what a model amounts to, at its start. */
#include "exploration.h"
#include <math.h>
#include <stdlib.h>

enum { LONGEST_GROWTH = 1024 };

/* The rows that hold and the rank leave the drives out, but the groups are those of the run. */
typedef struct {
    exploration e;
    const simulation *s;
    size_t coordinates, rows, drives, by_kind[PFAFF_CONSTRAINT_MOTOR + 1];
    size_t holding, rank;
    double trait[PFAFF_TRAIT_GENERIC_START + 1];
    size_t growth[2][LONGEST_GROWTH], length[2]; /* generic, and at the start */
    size_t *groups, group_count;
    size_t *first, *next; /* by group and by row: a list of each group's rows, which count from 1 */
    bool is_singular, runs;
} census;

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void write_growth(const census *c, int at_start)
{
    for (size_t i = 0; i < c->length[at_start] && i < LONGEST_GROWTH; i++)
        printf("%s%zu", i ? ", " : "[", c->growth[at_start][i]);
    printf("%s", c->length[at_start] ? "]" : "null");
}

static void write_json_geometry(const census *c)
{
    static const struct {
        const char *key;
        pfaff_trait trait;
    } answers[] = {{"integrable", PFAFF_TRAIT_INTEGRABLE},
                   {"controllable", PFAFF_TRAIT_CONTROLLABLE},
                   {"has_time", PFAFF_TRAIT_HAS_TIME},
                   {"generic_start", PFAFF_TRAIT_GENERIC_START}};
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++) {
        double answer = c->trait[answers[i].trait];
        printf(" \"%s\": %s,", answers[i].key, isnan(answer) ? "null" : answer != 0 ? "true" : "false");
    }
    printf("\n \"growth\": ");
    write_growth(c, 0);
    printf(", \"growth_at_start\": ");
    write_growth(c, 1);
    printf(", \"reach\": ");
    write_json_number(stdout, c->trait[PFAFF_TRAIT_REACH]);
    printf(", \"dimension\": ");
    write_json_number(stdout, c->trait[PFAFF_TRAIT_DIMENSION]);
    printf(",\n \"positions_moved\": ");
    write_json_number(stdout, c->trait[PFAFF_TRAIT_POSITIONS_MOVED]);
    printf(", \"velocities_moved\": ");
    write_json_number(stdout, c->trait[PFAFF_TRAIT_VELOCITIES_MOVED]);
}

static void write_json(const census *c)
{
    printf("{\"coordinates\": %zu, \"constraints\": %zu, \"drives\": %zu, \"rank\": %zu, \"freedoms\": %zu,\n",
           c->coordinates, c->rows, c->drives, c->rank, c->coordinates - c->rank);
    printf(" \"kinds\": {\"holonomic\": %zu, \"pfaffian\": %zu, \"chetaev\": %zu}, \"motors\": %zu, "
           "\"holding\": %zu,\n",
           c->by_kind[PFAFF_CONSTRAINT_HOLONOMIC], c->by_kind[PFAFF_CONSTRAINT_PFAFFIAN],
           c->by_kind[PFAFF_CONSTRAINT_CHETAEV], c->by_kind[PFAFF_CONSTRAINT_MOTOR], c->holding);
    write_json_geometry(c);
    printf(",\n \"can_run\": %s, \"singular\": %s, \"not_unique\": [", c->runs ? "true" : "false",
           c->is_singular ? "true" : "false");
    for (size_t group = 1; group <= c->group_count; group++) {
        const char *before = group == 1 ? "[" : ", [";
        for (size_t k = c->first[group]; k > 0; k = c->next[k]) {
            printf("%s", before);
            write_json_text(stdout, pfaff_system_name(c->s->system, PFAFF_MULTIPLIERS, k - 1));
            before = ", ";
        }
        printf("]");
    }
    printf("],\n \"verdict\": ");
    write_json_text(stdout, pfaff_geometry_verdict(c->e.geometry));
    close_json();
}

static void write_figures(const census *c)
{
    printf("coordinates  %zu\n", c->coordinates);
    printf("constraints  %zu (%zu holonomic, %zu Pfaffian, %zu Chetaev)\n", c->rows,
           c->by_kind[PFAFF_CONSTRAINT_HOLONOMIC], c->by_kind[PFAFF_CONSTRAINT_PFAFFIAN],
           c->by_kind[PFAFF_CONSTRAINT_CHETAEV]);
    if (c->drives)
        printf("drives       %zu (what they move counts as free here)\n", c->drives);
    if (c->by_kind[PFAFF_CONSTRAINT_MOTOR])
        printf("motors       %zu (they carry the load of as many prescribed rows)\n",
               c->by_kind[PFAFF_CONSTRAINT_MOTOR]);
    if (c->holding < c->rows)
        printf("holding      %zu (the other rows are open, off or sliding at the start)\n", c->holding);
    printf("rank         %zu\n", c->rank);
    printf("freedoms     %zu (independent velocities that the constraints allow)\n", c->coordinates - c->rank);
    if (c->length[0]) {
        printf("growth       ");
        write_growth(c, 0);
        printf(" (%s)\n", c->length[0] == 1 ? "integrable" : "not integrable");
    }
    printf("assembly     moved positions by %.3g, velocities by %.3g\n", c->trait[PFAFF_TRAIT_POSITIONS_MOVED],
           c->trait[PFAFF_TRAIT_VELOCITIES_MOVED]);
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
        printf("Each row that holds takes away one freedom%s.\n",
               c->runs && !c->group_count ? ", and every multiplier is unique" : "");
    else
        printf("Of the %zu rows that hold, %zu only repeat%s what the others say, so they take away %zu "
               "freedom%s.\n",
               c->holding, spare, spare == 1 ? "s" : "", c->rank, plural(c->rank));
    if (freedoms == 0)
        printf("None is left: it is a structure, or its constraints decide all of its motion.\n");
    if (c->is_singular)
        printf("The start is a singular position, where the rank is lower than it is nearby.\n");
    else if (c->group_count > 0)
        explain_sharing(c);
    printf("%s", pfaff_geometry_verdict(c->e.geometry));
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

/* A model that only has constraints cannot run, and can still be checked. */
static int open_census(census *c, const arguments *a)
{
    int failure = read_system(&c->e.s, a);
    if (failure || (failure = prepare_simulation(&c->e.s, a)) != 0)
        return failure;
    pfaff_integrator *trial = NULL, *given = c->e.s.run;
    pfaff_status status = pfaff_integrator_copy(&trial, given);
    if (status != PFAFF_OK)
        return fail(status, "%s", pfaff_status_text(status));
    status = pfaff_integrator_start(trial);
    c->runs = status == PFAFF_OK;
    c->e.s.run = c->runs ? trial : given;
    if (status == PFAFF_E_SINGULAR)
        warn("the model cannot run: %s", pfaff_integrator_message(trial));
    else if (!c->runs)
        failure = fail(status, "%s", pfaff_integrator_message(trial));
    pfaff_integrator_free(c->runs ? given : trial);
    return failure ? failure : take_geometry(&c->e);
}

static int take_census(census *c)
{
    const pfaff_system *system = c->s->system;
    if (c->runs && !take_groups(c))
        return complain(EXIT_RUN_FAILED, "out of memory");
    for (size_t i = 0; i < pfaff_system_constraint_count(system); i++) {
        const pfaff_constraint *constraint = pfaff_system_constraint(system, i);
        *(pfaff_constraint_is_drive(constraint) ? &c->drives
                                                : &c->by_kind[pfaff_constraint_kind_of(constraint)]) +=
            pfaff_constraint_rows(constraint);
    }
    c->coordinates = pfaff_system_count(system, PFAFF_POSITIONS);
    c->rows = pfaff_system_count(system, PFAFF_MULTIPLIERS) - c->by_kind[PFAFF_CONSTRAINT_MOTOR] - c->drives;
    c->is_singular = c->runs && pfaff_integrator_statistic(c->s->run, PFAFF_STAT_SINGULAR) != 0;
    pfaff_status status = PFAFF_OK;
    for (pfaff_trait trait = 0; trait <= PFAFF_TRAIT_GENERIC_START && status == PFAFF_OK; trait++)
        status = pfaff_geometry_get(c->e.geometry, trait, &c->trait[trait]);
    for (int at_start = 0; at_start < 2 && status == PFAFF_OK; at_start++)
        status = pfaff_geometry_get_growth(c->e.geometry, at_start, c->growth[at_start], LONGEST_GROWTH,
                                           &c->length[at_start]);
    c->holding = (size_t)c->trait[PFAFF_TRAIT_HOLDING];
    c->rank = (size_t)c->trait[PFAFF_TRAIT_RANK];
    return heed(&c->e, status);
}

int check_command(const arguments *a)
{
    census c = {.s = &c.e.s};
    int status = open_census(&c, a);
    if (status == 0)
        status = take_census(&c);
    if (status == 0 && a->value[OPTION_JSON]) {
        write_json(&c);
    } else if (status == 0) {
        write_figures(&c);
        explain(&c);
    }
    free(c.groups);
    free(c.first);
    close_exploration(&c.e);
    return status;
}

/* pfaff solve: the parameters or starts at which results take given values. */
#include "study.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The item is left with the goal's name as written: "load", "min(load)". */
static int add_goal(const inquiry *q, char *item)
{
    char *formula = item;
    cut_item(&formula, '=');
    size_t length = strlen(item);
    if (!formula || !length)
        return complain(EXIT_BAD_INPUT,
                        "--for takes 'NAME = VALUE', 'min(NAME) = VALUE' or 'max(NAME) = VALUE'");
    double value = 0;
    int refusal = evaluate_option(q, OPTION_FOR, cut_item(&formula, ','), true, &value);
    if (refusal)
        return refusal;
    int side = item[length - 1] != ')' ? 0 : !strncmp(item, "max(", 4) - !strncmp(item, "min(", 4);
    char *copy = side ? strndup(item + 4, length - 5) : strdup(item), *name = copy;
    if (!copy)
        return complain(EXIT_RUN_FAILED, "out of memory");
    pfaff_status status = pfaff_study_add_goal(q->study, cut_item(&name, '='), side, value);
    free(copy);
    return status == PFAFF_OK ? 0 : fail(status, "--for: %s", pfaff_study_message(q->study));
}

static int add_goals(const inquiry *q, item_list *goals)
{
    int refusal = read_items(goals, q->a, OPTION_FOR);
    if (!refusal && goals->count != q->unknowns.count)
        return complain(EXIT_BAD_INPUT, "each unknown in --vary needs one goal, as in --for 'load = 0'");
    for (size_t i = 0; i < goals->count && !refusal; i++)
        refusal = add_goal(q, goals->at[i]);
    return refusal;
}

/* After a failure, only JSON shows the closest values, since it also says that they are no solution. */
static int write_solution(const inquiry *q, const item_list *g, pfaff_status status)
{
    double *values = findings(q, PFAFF_FOUND_VALUES, q->unknowns.count),
           *results = findings(q, PFAFF_FOUND_RESULTS, q->unknowns.count),
           *misses = findings(q, PFAFF_FOUND_RESIDUALS, q->unknowns.count),
           *times = findings(q, PFAFF_FOUND_TIMES, q->unknowns.count);
    bool has_all = values && results && misses && times;
    if (has_all && q->a->value[OPTION_JSON]) {
        begin_json_findings(q, "solved", status, values);
        write_json_object("results", g->at, results, g->count);
        write_json_object("misses", g->at, misses, g->count);
        write_json_object("times", g->at, times, g->count);
        close_json();
    } else if (has_all && status == PFAFF_OK) {
        for (size_t j = 0; j < q->unknowns.count; j++)
            (void)printf("%s = %.10g\n", q->unknowns.at[j], values[j]);
        for (size_t i = 0; i < g->count; i++)
            (void)printf("%s is within %.1e of its goal, at t = %.8g\n", g->at[i], fabs(misses[i]), times[i]);
    }
    free(values);
    free(results);
    free(misses);
    free(times);
    return has_all ? 0 : complain(EXIT_RUN_FAILED, "out of memory");
}

static int solve(const inquiry *q, const item_list *g)
{
    double until;
    int refusal = find_end_time(&q->simulation, q->a, &until);
    if (refusal)
        return refusal;
    pfaff_status status = pfaff_study_solve(q->study, q->a->value[OPTION_UNTIL] ? until : NAN);
    int failure = status == PFAFF_OK || status == PFAFF_E_SEARCH ? write_solution(q, g, status) : 0;
    return failure ? failure : conclude_inquiry(q, status);
}

int solve_command(const arguments *a)
{
    inquiry q;
    item_list g = {0};
    int status = open_inquiry(&q, a);
    if (status == 0)
        status = add_goals(&q, &g);
    if (status == 0)
        status = solve(&q, &g);
    free_items(&g);
    close_inquiry(&q);
    return status;
}

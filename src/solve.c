/* pfaff solve: the parameters or starts at which results take given values. */
#include "study.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char **names; /* as written: "load", "min(load)" */
    size_t count;
} goals;

static int add_goal(const inquiry *q, goals *g, char *text)
{
    char *name = cut_item(&text, '=');
    if (!text || !name[0])
        return complain(EXIT_BAD_INPUT, "--for takes 'NAME = VALUE', 'min(NAME) = VALUE' or 'max(NAME) = VALUE'");
    if (g->count == q->count)
        return complain(EXIT_BAD_INPUT, "there are more goals in --for than unknowns in --vary");
    if (!(g->names[g->count++] = strdup(name)))
        return complain(EXIT_RUN_FAILED, "out of memory");
    size_t length = strlen(name);
    int side = name[length - 1] != ')' ? 0 : !strncmp(name, "max(", 4) - !strncmp(name, "min(", 4);
    if (side) {
        char *inside = name + 4;
        name[length - 1] = 0;
        name = cut_item(&inside, '=');
    }
    double value = 0;
    int refusal = evaluate_option(q, OPTION_FOR, cut_item(&text, ','), true, &value);
    pfaff_status status = refusal ? PFAFF_OK : pfaff_study_add_goal(q->study, name, side, value);
    return status == PFAFF_OK ? refusal : complain(exit_status_of(status), "--for: %s", pfaff_study_message(q->study));
}

static int add_goals(const inquiry *q, goals *g)
{
    int refusal = (g->names = calloc(q->count, sizeof *g->names)) ? 0 : complain(EXIT_RUN_FAILED, "out of memory");
    for (size_t i = 0; i < q->a->given_count && g->names && !refusal; i++) {
        char *copy = q->a->given[i].which == OPTION_FOR ? strdup(q->a->given[i].value) : NULL;
        for (char *list = copy; list && !refusal;)
            refusal = add_goal(q, g, cut_item(&list, ','));
        free(copy);
    }
    if (!refusal && g->count < q->count)
        return complain(EXIT_BAD_INPUT, "each unknown in --vary needs a goal, as in --for 'load = 0'");
    return refusal;
}

/* After a failure, only JSON shows the closest values, since it also says that they are no solution. */
static int write_solution(const inquiry *q, const goals *g, pfaff_status status)
{
    double *values = findings(q, PFAFF_FOUND_VALUES, q->count), *results = findings(q, PFAFF_FOUND_RESULTS, q->count),
           *misses = findings(q, PFAFF_FOUND_RESIDUALS, q->count), *times = findings(q, PFAFF_FOUND_TIMES, q->count);
    bool has_all = values && results && misses && times;
    if (has_all && q->a->value[OPTION_JSON]) {
        begin_json_findings(q, "solved", status, values);
        write_json_object("results", g->names, results, g->count);
        write_json_object("misses", g->names, misses, g->count);
        write_json_object("times", g->names, times, g->count);
        (void)fputs("}\n", stdout);
    } else if (has_all && status == PFAFF_OK) {
        for (size_t j = 0; j < q->count; j++)
            (void)printf("%s = %.10g\n", q->unknowns[j], values[j]);
        for (size_t i = 0; i < g->count; i++)
            (void)printf("%s is within %.1e of its goal, at t = %.8g\n", g->names[i], fabs(misses[i]), times[i]);
    }
    free(values);
    free(results);
    free(misses);
    free(times);
    return has_all ? 0 : complain(EXIT_RUN_FAILED, "out of memory");
}

static int solve(const inquiry *q, const goals *g)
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
    goals g = {0};
    int status = open_inquiry(&q, a);
    if (status == 0)
        status = add_goals(&q, &g);
    if (status == 0)
        status = solve(&q, &g);
    for (size_t i = 0; i < g.count; i++)
        free(g.names[i]);
    free(g.names);
    close_inquiry(&q);
    return status;
}

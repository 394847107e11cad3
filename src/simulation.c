/* From the arguments to a run that has started. */
#include "lists.h"
#include <stdlib.h>
#include <string.h>

static int override(pfaff_system *system, const char *setting)
{
    char *copy = strdup(setting), *formula = copy;
    if (!copy)
        return complain(EXIT_RUN_FAILED, "out of memory");
    const char *name = cut_item(&formula, '=');
    int refusal =
        name[0] && formula ? 0 : complain(EXIT_BAD_INPUT, "--set takes NAME=VALUE, not '%s'", setting);
    if (!refusal)
        pfaff_system_override(system, name, formula); /* a failure shows when the file is added */
    free(copy);
    return refusal;
}

static int read_number(simulation *s, option which, const char *formula)
{
    s->number[which] = 0;
    pfaff_status status = formula ? pfaff_system_evaluate(s->system, formula, &s->number[which]) : PFAFF_OK;
    if (status != PFAFF_OK)
        return fail(status, "%s: %s", option_name(which), pfaff_system_message(s->system));
    bool may_be_zero = which == OPTION_UNTIL || which == OPTION_ALPHA || which == OPTION_BETA;
    if (formula && (s->number[which] < 0 || (s->number[which] == 0 && !may_be_zero)))
        return complain(EXIT_BAD_INPUT, "%s must be positive, not %s", option_name(which), formula);
    return 0;
}

/* Each --motor goes with the --motion before it. */
static int prescribe(pfaff_system *system, const arguments *a)
{
    const char *motion = NULL;
    for (const given_option *given = a->given; given < a->given + a->given_count; given++) {
        if (given->which == OPTION_MOTOR && !motion)
            return complain(EXIT_BAD_INPUT, "--motor follows its --motion; for several motors, write 'a, b'");
        if (motion && (given->which == OPTION_MOTOR || given->which == OPTION_MOTION)) {
            pfaff_system_prescribe(system, motion, given->which == OPTION_MOTOR ? given->value : NULL);
            motion = NULL;
        }
        motion = given->which == OPTION_MOTION ? given->value : motion;
    }
    if (motion)
        pfaff_system_prescribe(system, motion, NULL); /* a failure shows when the system is compiled */
    return 0;
}

int read_system(simulation *s, const arguments *a)
{
    pfaff_status status = pfaff_system_create(&s->system, the_context());
    if (status != PFAFF_OK)
        return fail(status, "%s", pfaff_context_message(the_context()));
    int refusal = 0;
    for (size_t i = 0; i < a->given_count && !refusal; i++)
        refusal = a->given[i].which == OPTION_SET ? override(s->system, a->given[i].value) : 0;
    if (!refusal && (status = add_model(s->system, a->model)) != PFAFF_OK)
        return fail(status, "%s", pfaff_system_message(s->system));
    for (option which = 0; which < OPTIONS && !refusal; which++)
        refusal = kind_of(which) == NUMBER ? read_number(s, which, a->value[which]) : 0;
    return refusal;
}

int compile_system(simulation *s, const arguments *a)
{
    int refusal = prescribe(s->system, a);
    if (a->value[OPTION_VAKONOMIC] && pfaff_system_set_vakonomic(s->system) == PFAFF_OK)
        complain(0, "note: this is an optimal path (vakonomic motion), and not how the system would move");
    pfaff_status status = refusal ? PFAFF_OK : pfaff_system_compile(s->system);
    return status == PFAFF_OK ? refusal : fail(status, "%s", pfaff_system_message(s->system));
}

int build_system(simulation *s, const arguments *a)
{
    int refusal = read_system(s, a);
    return refusal ? refusal : compile_system(s, a);
}

/* What an option does not say stays as the run has it: the default, or as it was saved. */
static double number_for(const simulation *s, const arguments *a, option which, pfaff_setting setting)
{
    return a->value[which] ? s->number[which] : pfaff_integrator_setting(s->run, setting);
}

static int choice_for(const simulation *s, const arguments *a, option which, pfaff_setting setting)
{
    return choose(a, which, (int)pfaff_integrator_setting(s->run, setting));
}

static int configure(simulation *s, const arguments *a)
{
    bool gains = a->value[OPTION_ALPHA] || a->value[OPTION_BETA];
    int method = choice_for(s, a, OPTION_METHOD, PFAFF_SETTING_METHOD);
    int engine = choice_for(s, a, OPTION_ENGINE, PFAFF_SETTING_ENGINE);
    int way = choice_for(s, a, OPTION_STABILIZE, PFAFF_SETTING_STABILIZATION);
    if (method < 0 || engine < 0 || way < 0)
        return EXIT_BAD_INPUT;
    s->is_moreau = method == PFAFF_METHOD_MOREAU;
    bool is_rattle = method == PFAFF_METHOD_RATTLE;
    double step = number_for(s, a, OPTION_STEP, PFAFF_SETTING_STEP),
           passes = number_for(s, a, OPTION_PASSES, PFAFF_SETTING_PASSES);
    if ((method == PFAFF_METHOD_RK4 || s->is_moreau || is_rattle) && a->value[OPTION_METHOD] && step == 0)
        return complain(EXIT_BAD_INPUT, "%s takes a fixed step; give it with --step", a->value[OPTION_METHOD]);
    if ((s->is_moreau || is_rattle) && a->value[OPTION_STABILIZE])
        return complain(EXIT_BAD_INPUT, "%s holds its constraints in its own way, and takes no --stabilize",
                        is_rattle ? "rattle" : "moreau");
    if (a->value[OPTION_PASSES] && (!s->is_moreau || passes > 1e9 || passes != (double)(size_t)passes))
        return complain(EXIT_BAD_INPUT, "--passes takes a whole number up to 1e9, and needs '--method moreau'");
    if (gains && way != PFAFF_STABILIZE_BAUMGARTE && way != PFAFF_STABILIZE_BOTH)
        return complain(EXIT_BAD_INPUT,
                        "--alpha and --beta need '--stabilize baumgarte' or '--stabilize both'");

    s->may_drift = way == PFAFF_STABILIZE_NONE || way == PFAFF_STABILIZE_BAUMGARTE;

    /* One gain alone means critical damping. */
    double alpha = number_for(s, a, a->value[OPTION_ALPHA] ? OPTION_ALPHA : OPTION_BETA, PFAFF_SETTING_ALPHA);
    double beta = number_for(s, a, a->value[OPTION_BETA] ? OPTION_BETA : OPTION_ALPHA, PFAFF_SETTING_BETA);
    if (pfaff_integrator_set_method(s->run, (pfaff_method)method) ||
        pfaff_integrator_set_engine(s->run, (pfaff_engine)engine) ||
        pfaff_integrator_set_stabilization(s->run, (pfaff_stabilization)way) ||
        pfaff_integrator_set_gains(s->run, alpha, beta) || pfaff_integrator_set_step(s->run, step) ||
        pfaff_integrator_set_passes(s->run, (size_t)passes) ||
        pfaff_integrator_set_tolerance(s->run, number_for(s, a, OPTION_TOL, PFAFF_SETTING_TOLERANCE)))
        return complain(EXIT_BAD_INPUT, "%s", pfaff_integrator_message(s->run));
    return 0;
}

int open_run(simulation *s, const arguments *a)
{
    pfaff_status status = pfaff_integrator_create(&s->run, s->system, the_context());
    if (status != PFAFF_OK)
        return fail(status, "%s", pfaff_context_message(the_context()));
    int refusal = a->value[OPTION_RESUME] ? resume_run(s, a) : 0;
    if (!refusal)
        refusal = configure(s, a);
    return !refusal && a->value[OPTION_INPUTS] ? replay_inputs(s, a) : refusal;
}

/* A row of a vector constraint is named as in "rolling.x". */
static int set_costate(simulation *s, const char *name, double value)
{
    char state[512];
    int stem = (int)strlen(name);
    if (!pfaff_system_find_constraint(s->system, name))
        while (stem > 0 && name[--stem] != '.' && name[stem] != '[')
            continue;
    (void)snprintf(state, sizeof state, "costate(%.*s)%s", stem, name, name + stem);
    return pfaff_integrator_set(s->run, state, value) == PFAFF_OK
               ? 0
               : complain(EXIT_BAD_INPUT, "--costate: '%s' is no row of a constraint on velocities", name);
}

int prepare_simulation(simulation *s, const arguments *a)
{
    settings from = {0}, costates = {0};
    int refusal = read_values(&from, s->system, a, OPTION_FROM);
    if (!refusal)
        refusal = read_values(&costates, s->system, a, OPTION_COSTATE);
    if (!refusal && costates.names.count && !a->value[OPTION_VAKONOMIC])
        refusal = complain(EXIT_BAD_INPUT, "--costate needs --vakonomic");
    if (!refusal && (refusal = compile_system(s, a)) == 0)
        refusal = open_run(s, a);
    for (size_t i = 0; i < from.names.count && !refusal; i++) {
        if (pfaff_integrator_set(s->run, from.names.at[i], from.values[i]) != PFAFF_OK)
            refusal = complain(EXIT_BAD_INPUT, "--from: %s", pfaff_integrator_message(s->run));
    }
    for (size_t i = 0; i < costates.names.count && !refusal; i++)
        refusal = set_costate(s, costates.names.at[i], costates.values[i]);
    free_settings(&from);
    free_settings(&costates);
    return refusal;
}

int open_simulation(simulation *s, const arguments *a)
{
    *s = (simulation){0};
    int refusal = read_system(s, a);
    if (refusal || (refusal = prepare_simulation(s, a)) != 0)
        return refusal;
    pfaff_status status = a->value[OPTION_RESUME]
                              ? pfaff_integrator_get(s->run, "t", &(double){0}) /* which assembles */
                              : pfaff_integrator_start(s->run);
    return status == PFAFF_OK ? 0 : fail(status, "%s", pfaff_integrator_message(s->run));
}

void close_simulation(simulation *s)
{
    pfaff_integrator_free(s->run);
    pfaff_system_free(s->system);
}

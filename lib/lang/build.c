/* The public calls that take text. Each is a statement of the language, so there is one reader and one meaning.
 */
#include "base/number.h"
#include "base/text.h"
#include "lang/parser.h"
#include <string.h>

typedef struct {
    pfaff_system *system;
    const char *word, *first, *between, *second; /* joined in this order */
    double *value;
} request;

static void check_given(const request *r)
{
    if (!r->first || !r->second)
        pfaff__throw(&r->system->job, PFAFF_E_ARGUMENT, "a name, a formula or a path is NULL");
}

static void note_source(pfaff__parser *p)
{
    if (!p->scope->first_source)
        p->scope->first_source = p->token->place.source;
}

static void read_file(void *argument)
{
    const request *r = argument;
    check_given(r);
    pfaff__parser p = pfaff__parser_of(r->system);
    const char *text = pfaff__decode_file(p.heap, r->first, NAMED_BY_HOST, "save the model as plain text");
    p.token = pfaff__tokenize(p.heap, pfaff__print(p.heap, "%s", r->first), text);
    note_source(&p);
    pfaff__parse_statements(&p);
}

static void read_text(void *argument)
{
    const request *r = argument;
    check_given(r);
    pfaff__parser p = pfaff__parser_of(r->system);
    const char *text =
        pfaff__print(&r->system->job.scratch, "%s%s%s%s", r->word, r->first, r->between, r->second);
    p.token = pfaff__read_text(&p, "<text>", text);
    if (!r->word[0])
        note_source(&p);
    for (const pfaff__token *token = p.token; r->word[0] && token[1].kind != TOKEN_END; token++) {
        if (token[0].kind == TOKEN_LINE && token[1].kind != TOKEN_LINE)
            PFAFF__ERROR(&p, token + 1, "this call takes one statement");
    }
    pfaff__parse_statements(&p);
}

static pfaff_status add(pfaff_system *system, const char *word, const char *first, const char *between,
                        const char *second)
{
    return pfaff__system_build(system, read_text, &(request){system, word, first, between, second, NULL});
}

pfaff_status pfaff_system_add_file(pfaff_system *system, const char *path)
{
    return pfaff__system_build(system, read_file, &(request){.system = system, .first = path, .second = ""});
}

pfaff_status pfaff_system_add_text(pfaff_system *system, const char *text)
{
    return add(system, "", text, "", "");
}

pfaff_status pfaff_system_add_coordinate(pfaff_system *system, const char *name)
{
    return add(system, "coord ", name, "", "");
}

/* The language has no word for what is not finite, and "nan" might be a name. */
static pfaff_status add_value(pfaff_system *system, const char *word, const char *name, double value)
{
    return add(system, word, name, " = ", isfinite(value) ? pfaff__show_exact(value).text : "0/0");
}

pfaff_status pfaff_system_add_parameter(pfaff_system *system, const char *name, double value)
{
    return add_value(system, "param ", name, value);
}

pfaff_status pfaff_system_add_input(pfaff_system *system, const char *name, double value)
{
    return add_value(system, "input ", name, value);
}

pfaff_status pfaff_system_add_start(pfaff_system *system, const char *formula, double value)
{
    return add_value(system, "start ", formula, value);
}

pfaff_status pfaff_system_add_guess(pfaff_system *system, const char *name, double value)
{
    return add_value(system, "guess ", name, value);
}

pfaff_status pfaff_system_add_kinetic(pfaff_system *system, const char *formula)
{
    return add(system, "kinetic ", formula, "", "");
}

pfaff_status pfaff_system_add_potential(pfaff_system *system, const char *formula)
{
    return add(system, "potential ", formula, "", "");
}

pfaff_status pfaff_system_add_force(pfaff_system *system, const char *force, const char *on)
{
    return add(system, "force ", force, " on ", on);
}

pfaff_status pfaff_system_add_constraint(pfaff_system *system, const char *name, const char *equation)
{
    return add(system, "constraint ", name, ": ", equation);
}

pfaff_status pfaff_system_add_output(pfaff_system *system, const char *name, const char *formula)
{
    return add(system, "output ", name, " = ", formula);
}

pfaff_status pfaff_system_add_event(pfaff_system *system, const char *name, const char *equation)
{
    return add(system, "event ", name, ": ", equation);
}

static void read_motion(void *argument)
{
    const request *r = argument;
    check_given(r);
    pfaff__parser p = pfaff__parser_of(r->system);
    bool is_bare = r->second[0] && r->second[strspn(r->second, " ")] != '[';
    const char *text =
        pfaff__print(&r->system->job.scratch, "%s%s%s%s%s", r->first, r->second[0] ? ", by " : "",
                     is_bare ? "[" : "", r->second, is_bare ? "]" : "");
    p.token = pfaff__read_text(&p, "<motion>", text);
    pfaff__mark_formula(p.system, "motion", p.token);
    pfaff__parse_motion(&p);
}

pfaff_status pfaff_system_prescribe(pfaff_system *system, const char *motion, const char *motors)
{
    return pfaff__system_build(system, read_motion,
                               &(request){.system = system, .first = motion, .second = motors ? motors : ""});
}

typedef struct {
    request request; /* the constraint's name, and the clause's formula */
    void (*set)(pfaff__parser *p, pfaff_constraint *c);
    int side;
} amendment;

static void amend(void *argument)
{
    const amendment *a = argument;
    check_given(&a->request);
    pfaff__parser p = pfaff__parser_of(a->request.system);
    const pfaff_constraint *found = pfaff_system_find_constraint(p.system, a->request.first);
    if (!found)
        pfaff__throw(&p.system->job, PFAFF_E_ARGUMENT, "there is no constraint '%s'", a->request.first);
    pfaff_constraint *c = p.system->constraints.at[found->index];
    p.token = pfaff__read_text(&p, pfaff__print(p.heap, "<clause of %s>", c->name), a->request.second);
    pfaff__mark_formula(p.system, c->name, p.token);
    if (a->set == pfaff__set_restitution) {
        if (a->side != 1 && a->side != -1)
            pfaff__throw(&p.system->job, PFAFF_E_ARGUMENT, "a side is 1 or -1, not %d", a->side);
        pfaff__set_side(&p, p.token, c, a->side);
    }
    a->set(&p, c);
    pfaff__end_value(&p);
}

static pfaff_status add_clause(pfaff_system *system, const char *name,
                               void (*set)(pfaff__parser *, pfaff_constraint *), const char *formula, int side)
{
    return pfaff__system_build(system, amend,
                               &(amendment){{.system = system, .first = name, .second = formula}, set, side});
}

pfaff_status pfaff_system_set_one_sided(pfaff_system *system, const char *name, int side,
                                        const char *restitution)
{
    return add_clause(system, name, pfaff__set_restitution, restitution ? restitution : "0", side);
}

pfaff_status pfaff_system_set_friction(pfaff_system *system, const char *name, const char *limit,
                                       const char *sliding)
{
    pfaff_status status = add_clause(system, name, pfaff__set_limit, limit, 0);
    return sliding ? add_clause(system, name, pfaff__set_sliding, sliding, 0) : status;
}

pfaff_status pfaff_system_set_while(pfaff_system *system, const char *name, const char *condition)
{
    return add_clause(system, name, pfaff__set_while, condition, 0);
}

pfaff_status pfaff_system_set_watch(pfaff_system *system, const char *name)
{
    return add_clause(system, name, pfaff__set_watch, "", 0);
}

typedef struct {
    pfaff_system *system;
    pfaff__signal signal;
} signal_request;

static void add_signal(void *argument)
{
    signal_request *r = argument;
    pfaff_system *s = r->system;
    if (!r->signal.name || !r->signal.value)
        pfaff__throw(&s->job, PFAFF_E_ARGUMENT, "a signal needs a name and a callback");
    pfaff__parser p = pfaff__parser_of(s);
    p.token = pfaff__read_text(&p, "<text>", r->signal.name);
    pfaff__label label = pfaff__parse_label(&p, "the name of a signal");
    pfaff__end_value(&p);
    r->signal.name = pfaff__spell_kept(&p, &label);
    pfaff__value value = pfaff__scalar(pfaff__variable(p.graph, VAR_SIGNAL, s->signals.count));
    pfaff__define(&p, &label, r->signal.name, (pfaff__symbol){.value = value});
    PFAFF__PUSH(p.heap, s->signals, r->signal);
    s->has_callbacks = true;
}

pfaff_status pfaff_system_add_signal(pfaff_system *system, const char *name, pfaff_values_fn value, void *user)
{
    return pfaff__system_build(system, add_signal, &(signal_request){system, {name, value, user}});
}

static void note_override(void *argument)
{
    const request *r = argument;
    check_given(r);
    pfaff__heap *heap = &r->system->heap;
    char *name = pfaff__respell_kept(heap, r->first, strlen(r->first)), *kept = name;
    for (const char *c = name; *c; c++) {
        if (*c != ' ' && *c != '\t')
            *kept++ = *c;
    }
    *kept = 0;
    pfaff__override override = {name, pfaff__print(heap, "%s", r->second), false};
    pfaff_system *s = r->system;
    if (pfaff__names_add(heap, &s->override_names, name, s->overrides.count))
        PFAFF__PUSH(heap, s->overrides, override);
    else
        s->overrides.at[pfaff__names_find_spelled(&s->override_names, name, strlen(name))->value] = override;
}

pfaff_status pfaff_system_override(pfaff_system *system, const char *name, const char *formula)
{
    return pfaff__system_build(system, note_override,
                               &(request){.system = system, .first = name, .second = formula});
}

static pfaff__node default_of(void *user, pfaff__node leaf)
{
    pfaff_system *s = user;
    return s->parameters.at[pfaff__cell_of(&s->graph, leaf).b].value;
}

static void evaluate(void *argument)
{
    const request *r = argument;
    check_given(r);
    pfaff__parser p = pfaff__parser_of(r->system);
    const pfaff__token *first = p.token = pfaff__read_text(&p, "<value>", r->first);
    pfaff__node node = pfaff__parse_limited_number(&p, USES(VAR_PARAMETER), "this value");
    pfaff__end_value(&p);
    pfaff__rewriter rewriter = {.uses = USES(VAR_PARAMETER), .leaf = default_of, .user = r->system};
    while (!pfaff__is_number(p.graph, node))
        node = pfaff__rewrite(p.graph, &rewriter, node);
    pfaff__rewriter_release(p.graph, &rewriter);
    *r->value = pfaff__cell_of(p.graph, node).value;
    if (!isfinite(*r->value))
        PFAFF__ERROR(&p, first, "this value is not finite");
}

pfaff_status pfaff_system_evaluate(pfaff_system *system, const char *formula, double *value)
{
    if (!system)
        return PFAFF_E_ARGUMENT;
    pfaff_status before = system->spoiled;
    request r = {.system = system, .first = formula, .second = value ? "" : NULL, .value = value};
    pfaff_status status = pfaff__system_build(system, evaluate, &r);
    if (status == PFAFF_E_MODEL || status == PFAFF_E_ARGUMENT)
        system->spoiled = before;
    return status;
}

static pfaff_status construct(pfaff_system **system, const char *source, pfaff_context *context,
                              pfaff_status (*add_source)(pfaff_system *, const char *))
{
    pfaff_status status = pfaff_system_create(system, context);
    if (status != PFAFF_OK)
        return status;
    add_source(*system, source);
    status = pfaff__context_report(context, pfaff_system_compile(*system), pfaff_system_message(*system));
    if (status != PFAFF_OK) {
        pfaff_system_free(*system);
        *system = NULL;
    }
    return status;
}

pfaff_status pfaff_system_load(pfaff_system **system, const char *path, pfaff_context *context)
{
    return construct(system, path, context, pfaff_system_add_file);
}

pfaff_status pfaff_system_parse(pfaff_system **system, const char *text, pfaff_context *context)
{
    return construct(system, text, context, pfaff_system_add_text);
}

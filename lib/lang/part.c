/* Parts. Each use reads the part's statements again, with its own name before all that they define. */
#include "lang/parser.h"

/* The uses before any loop or inner part are sure to be made. */
static double least_work_of(pfaff__parser *p, const pfaff__token *body)
{
    double work = (double)(p->token - body);
    bool is_use = false;
    for (const pfaff__token *token = body; token < p->token; token++) {
        if (token[-1].kind == TOKEN_LINE && (pfaff__is_word(token, "for") || pfaff__is_word(token, "part")))
            break;
        is_use = token[-1].kind == TOKEN_LINE ? pfaff__is_word(token, "use") : is_use;
        bool names_part = is_use && token[-1].kind == ':' && token->kind == TOKEN_NAME;
        const pfaff__symbol *used = names_part ? pfaff__find_word(p, &p->scope->parts, NULL, token) : NULL;
        work += used ? used->least_work : 0;
    }
    return work;
}

void pfaff__parse_part(pfaff__parser *p)
{
    const pfaff__token *word = p->token - 1;
    pfaff__label label = {.stem = pfaff__expect(p, TOKEN_NAME, "a name, as in 'part wheel(r)'")};
    pfaff__symbol part = {.view = pfaff__keep_view(p)};
    if (pfaff__accept(p, '(') && !pfaff__accept(p, ')'))
        pfaff__parse_argument_names(p, &part);
    part.body = pfaff__skip_block(p, word);
    part.least_work = least_work_of(p, part.body);
    p->token++;
    pfaff__enter(p, &p->scope->parts, &label, pfaff__spell_kept(p, &label), part);
}

/* Returns the number of its symbol. */
static size_t parse_part_name(pfaff__parser *p)
{
    const pfaff__token *name = pfaff__expect(p, TOKEN_NAME, "the name of a part");
    const pfaff__symbol *part = pfaff__find_word(p, &p->scope->parts, NULL, name);
    if (!part) {
        pfaff__suggestion suggestion = {.wrong = pfaff__word(p, name)};
        pfaff__suggest_in_view(p, &suggestion, &p->scope->parts.names);
        PFAFF__ERROR(p, name, "no part '%s' has been written so far%s", suggestion.wrong,
                     pfaff__hint_of(&suggestion).text);
    }
    if (part->is_open)
        PFAFF__ERROR(p, name, "part '%s' uses itself; to repeat it, write a 'for'", pfaff__word(p, name));
    return (size_t)(part - p->scope->symbols.at);
}

/* A bare name may be both a value and a group, and then the argument is both. */
typedef struct {
    bool has_value;
    pfaff__symbol value;
    const pfaff__group *group;
} argument;

static argument parse_argument(pfaff__parser *p)
{
    const pfaff__token *first = p->token;
    argument a = {.group = pfaff__accept_group(p)};
    const pfaff__token *end = p->token;
    if (end->kind != ',' && end->kind != ')')
        a.group = NULL;
    p->token = first;
    const pfaff__symbol *named = pfaff__accept_lone_path(p).symbol;
    a.has_value = named || !a.group || pfaff__find_local(p, first);
    if (named)
        a.value = *named;
    else if (a.has_value)
        a.value.value = pfaff__parse_expression(p);
    else
        p->token = end;
    return a;
}

static void bind(pfaff__parser *p, const pfaff__token *word, const argument *a)
{
    pfaff__label label = {.stem = word};
    const char *name = pfaff__spell_kept(p, &label);
    if (a->has_value)
        pfaff__define(p, &label, name, a->value);
    if (a->group)
        pfaff__enter(p, &p->scope->groups, &label, name, (pfaff__symbol){.group = a->group});
}

/* Reads the statement, and binds the arguments in the view of `inner`. Returns the number of the part's symbol.
 */
PFAFF__OWN_FRAME static size_t open_use(pfaff__parser *p, pfaff__parser *inner)
{
    pfaff__heap *scratch = &p->system->job.scratch;
    pfaff__label label = pfaff__parse_label(p, "a name, as in 'use left: wheel(0.3)'");
    const pfaff__token *at = pfaff__expect(p, ':', "a name and ':', as in 'use left: wheel(0.3)'") + 1;
    size_t number = parse_part_name(p);
    pfaff__symbol part = p->scope->symbols.at[number];
    PFAFF__LIST(argument) arguments = {0};
    if (pfaff__accept(p, '(') && !pfaff__accept(p, ')')) {
        do
            PFAFF__PUSH(scratch, arguments, parse_argument(p));
        while (pfaff__accept(p, ','));
        pfaff__expect(p, ')', "',' or ')'");
    }
    if (arguments.count != part.arity)
        PFAFF__ERROR(p, at, "part '%s' takes %zu argument%s, not %zu", pfaff__word(p, at), part.arity,
                     part.arity == 1 ? "" : "s", arguments.count);

    pfaff__afford(p, at, part.least_work);
    pfaff__group *use = pfaff__define_group(p, &label, GROUP_USE);
    use->outer = part.view.use;
    *inner = *p;
    pfaff__descend(inner);
    inner->view = part.view;
    inner->view.use = use;
    inner->token = part.body;
    for (size_t k = 0; k < arguments.count; k++)
        bind(inner, part.arguments + 2 * k, &arguments.at[k]);
    pfaff__give_back(scratch, arguments.at);
    return number;
}

void pfaff__parse_use(pfaff__parser *p)
{
    pfaff__parser inner;
    size_t number = open_use(p, &inner);
    p->scope->symbols.at[number].is_open = true;
    pfaff__parse_block(&inner);
    p->scope->symbols.at[number].is_open = false;
    pfaff__spend(p, (size_t)(inner.token - p->scope->symbols.at[number].body));
}

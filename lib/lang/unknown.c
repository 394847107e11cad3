/* What to say of a name that has no value. */
#include "base/text.h"
#include "lang/parser.h"
#include <string.h>

/* A part's own names are offered as they are written inside it. */
void pfaff__suggest_in_view(pfaff__parser *p, pfaff__suggestion *suggestion, const pfaff__names *names)
{
    for (const pfaff__group *use = p->view.use; use; use = use->outer) {
        size_t length = strlen(use->name);
        for (size_t i = 0; i < names->room; i++) {
            const char *name = names->slots[i].name;
            if (name && strncmp(name, use->name, length) == 0 && name[length] == '.')
                pfaff__suggest(suggestion, name + length + 1);
        }
    }
    pfaff__suggest_among(suggestion, names);
}

static const pfaff__named *find(const pfaff__names *names, const char *name)
{
    return pfaff__names_find(names, name, strlen(name));
}

static noreturn void refuse_group(pfaff__parser *p, const pfaff__token *at, const char *name,
                                  const pfaff__group *group)
{
    if (group->kind == GROUP_BODY)
        PFAFF__ERROR(p, at, "'%s' is a body; read it as %s.at or %s.turned", name, name, name);
    if (group->kind == GROUP_JOINT)
        PFAFF__ERROR(p, at, "'%s' is a joint; read it as %s.force, %s.torque or %s.at", name, name, name, name);
    if (group->kind == GROUP_GROUND)
        PFAFF__ERROR(p, at, "'%s' is the ground, which only a joint can use", name);
    PFAFF__ERROR(p, at, "'%s' is a use of a part; name something in it, as in %s.x", name, name);
}

/* Refuses the name if it is something else than a value in this group. */
static void check_other_meanings(pfaff__parser *p, const pfaff__group *in, const pfaff__label *label,
                                 const char *name)
{
    const pfaff__scope *scope = p->scope;
    const pfaff__token *at = label->stem;
    const char *full = pfaff__spell(p, in, label);
    const pfaff__named *group = find(&scope->groups.names, full);
    if (group)
        refuse_group(p, at, name, scope->symbols.at[group->value].group);
    if (pfaff_system_find_constraint(p->system, full))
        PFAFF__ERROR(p, at, "'%s' is a constraint; its multiplier is lambda(%s)", name, name);
    if (find(&scope->parts.names, full))
        PFAFF__ERROR(p, at, "'%s' is a part; its names belong to a use of it, as in 'use left: %s'", name,
                     name);
    const char *stem = pfaff__spell(p, in, &(pfaff__label){.stem = at});
    if (!find(&scope->values.stems, stem) && !find(&scope->groups.stems, stem))
        return;
    if (label->count)
        PFAFF__ERROR(p, at, "'%s' is not defined; check the range of the index", name);
    if (at[1].kind == '[')
        PFAFF__ERROR(p, at, "'%s' is no value; name something in it, after the index and a point", name);
    PFAFF__ERROR(p, at, "'%s' needs an index, as in %s[1]", name, name);
}

void pfaff__unknown_name(pfaff__parser *p, const pfaff__group *in, const pfaff__label *label)
{
    const pfaff__token *token = label->stem;
    const char *name = pfaff__print(p->heap, "%s", pfaff__spell(p, in, label));
    for (const pfaff__group *use = p->view.use; use && !in; use = use->outer)
        check_other_meanings(p, use, label, name);
    check_other_meanings(p, in, label, name);
    if (!in && !label->count && pfaff__is_builtin(token) &&
        (token[1].kind == '^' || token[1].kind == TOKEN_POWER))
        PFAFF__ERROR(p, token, "'%s' is a function, and a power comes after its brackets, as in %s(x)^2", name,
                     name);
    if (pfaff__dots_above(name))
        PFAFF__ERROR(p, token, "unknown name '%s'; a time derivative is written with primes, as in x%s", name,
                     pfaff__dots_above(name) == 1 ? "'" : "''");
    if (!in && !label->count && pfaff__is_builtin(token))
        PFAFF__ERROR(p, token, "'%s' is a function and needs brackets, as in %s(x)", name, name);
    pfaff__suggestion suggestion = {.wrong = name};
    if (token[1].kind == '(')
        pfaff__suggest_builtins(&suggestion);
    if (token[1].kind == '.')
        pfaff__suggest_in_view(p, &suggestion, &p->scope->groups.names);
    pfaff__suggest_in_view(p, &suggestion, &p->scope->values.names);
    for (const pfaff__local *local = p->view.locals; local; local = local->outer)
        pfaff__suggest(&suggestion, pfaff__word(p, local->name));
    pfaff__suggest(&suggestion, "energy");
    if (token->length == 2)
        pfaff__suggest(&suggestion, "pi");
    PFAFF__ERROR(p, token, "unknown name '%s'%s", name,
                 suggestion.best ? pfaff__hint_of(&suggestion).text : "; define it before it is used");
}

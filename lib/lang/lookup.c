/* What a name means where it stands: a local, else the innermost part's, and so outwards to the model's own. */
#include "base/number.h"
#include "lang/parser.h"
#include <string.h>

const pfaff__local *pfaff__find_local(const pfaff__parser *p, const pfaff__token *name)
{
    const pfaff__local *local = p->view.locals;
    while (local && !pfaff__same_word(local->name, name))
        local = local->outer;
    return local;
}

/* A long name takes as long as many terms. */
static void spend_on_letters(pfaff__parser *p, size_t length)
{
    enum { TO_A_TERM = 64 };
    if (length >= TO_A_TERM)
        pfaff__spend(p, length / TO_A_TERM);
}

static const pfaff__named *find_named(pfaff__parser *p, const pfaff__names *names, const pfaff__group *in,
                                      const pfaff__label *label)
{
    bool is_bare = !in && !label->count;
    const char *name = is_bare ? pfaff__token_text(label->stem) : pfaff__spell(p, in, label);
    size_t length = is_bare ? label->stem->length : strlen(name);
    spend_on_letters(p, length);
    return pfaff__names_find_spelled(names, name, length);
}

static pfaff__symbol *find_in(pfaff__parser *p, const pfaff__register *among, const pfaff__group *in,
                              const pfaff__label *label)
{
    const pfaff__named *found = find_named(p, &among->names, in, label);
    return found ? &p->scope->symbols.at[found->value] : NULL;
}

/* Where a word is defined, as a name or as the stem of names with indices. */
typedef struct {
    bool found, is_stem;
    const pfaff__group *in;
    size_t distance; /* in parts, outwards */
} site;

static site site_of(pfaff__parser *p, const pfaff__register *among, const pfaff__group *in,
                    const pfaff__token *word)
{
    pfaff__label label = {.stem = word};
    for (site s = {.in = in ? in : p->view.use};; s.in = s.in->outer, s.distance++) {
        size_t horizon = s.in && !in ? p->view.horizon : SIZE_MAX;
        const pfaff__named *named = find_named(p, &among->stems, s.in, &label);
        s.is_stem = named && named->value < horizon;
        named = s.is_stem ? named : find_named(p, &among->names, s.in, &label);
        s.found = named && named->value < horizon;
        if (s.found || in || !s.in)
            return s;
    }
}

pfaff__symbol *pfaff__find_word(pfaff__parser *p, const pfaff__register *among, const pfaff__group *in,
                                const pfaff__token *word)
{
    return find_in(p, among, site_of(p, among, in, word).in, &(pfaff__label){.stem = word});
}

static bool is_function(const pfaff__symbol *symbol)
{
    return symbol && (symbol->body || symbol->spline);
}

/* A part's number does not hide an outer function, just as none hides a built-in one. */
const pfaff__symbol *pfaff__find_function(pfaff__parser *p, const pfaff__group *in, const pfaff__token *word)
{
    for (pfaff__parser outer = *p;;) {
        site s = site_of(&outer, &p->scope->values, in, word);
        const pfaff__symbol *symbol = find_in(p, &p->scope->values, s.in, &(pfaff__label){.stem = word});
        if (is_function(symbol) || in || !s.in)
            return is_function(symbol) ? symbol : NULL;
        outer.view.use = s.in->outer;
    }
}

bool pfaff__is_in_view(pfaff__parser *p, const pfaff__token *word)
{
    return pfaff__find_local(p, word) || site_of(p, &p->scope->values, NULL, word).found ||
           site_of(p, &p->scope->groups, NULL, word).found;
}

/* The name after the point in "b.at" or "b[i].at", or NULL. */
static const pfaff__token *member_after(const pfaff__token *word)
{
    const pfaff__token *next = word + 1;
    for (size_t open = 0; open > 0 || (next == word + 1 && next->kind == '['); next++)
        open += (size_t)(next->kind == '[') - (size_t)(next->kind == ']');
    return next->kind == '.' && next[1].kind == TOKEN_NAME ? next + 1 : NULL;
}

/* A vector may share its name with a group. Then .x is its component, unless the group has an x and is nearer.
 */
PFAFF__OWN_FRAME static bool means_component(pfaff__parser *p, const pfaff__group *in,
                                             const pfaff__label *label, site of_group,
                                             const pfaff__group *group)
{
    const pfaff__token *member = p->token + 1;
    if (!pfaff__is_name(member, "x") && !pfaff__is_name(member, "y") && !pfaff__is_name(member, "z"))
        return false;
    const pfaff__local *local = in ? NULL : pfaff__find_local(p, label->stem);
    if (local && local->value.cells)
        return true;
    site s = site_of(p, &p->scope->values, in, label->stem);
    if (!group || !(site_of(p, &p->scope->values, group, member).found ||
                    site_of(p, &p->scope->groups, group, member).found))
        return s.found;
    const pfaff__symbol *vector = find_in(p, &p->scope->values, s.in, label);
    if (!vector || vector->value.shape != VALUE_VECTOR)
        return false;
    if (s.distance == of_group.distance)
        PFAFF__ERROR(p, label->stem, "'%s.%s' is also a component of the vector '%s'; rename one of them",
                     group->name, pfaff__word(p, member), pfaff__spell(p, s.in, label));
    return s.distance < of_group.distance;
}

/* Reads "leg[2]." if that is how the name goes on. */
static const pfaff__group *accept_prefix(pfaff__parser *p, const pfaff__group *in)
{
    const pfaff__token *word = p->token;
    if (word[1].kind != '.' && word[1].kind != '[')
        return NULL;
    site s = site_of(p, &p->scope->groups, in, word);
    if (!s.found || !member_after(word))
        return NULL;
    pfaff__label label = pfaff__parse_label(p, "a name");
    const pfaff__symbol *symbol = find_in(p, &p->scope->groups, s.in, &label);
    if (means_component(p, in, &label, s, symbol ? symbol->group : NULL)) {
        p->token = word;
        return NULL;
    }
    if (!symbol)
        pfaff__unknown_name(p, in, &label);
    p->token++;
    return symbol->group;
}

static const pfaff__group *parse_prefixes(pfaff__parser *p)
{
    const pfaff__group *in = NULL;
    for (const pfaff__group *inner; (inner = accept_prefix(p, in));)
        in = inner;
    return in;
}

static pfaff__path parse_last(pfaff__parser *p, const pfaff__register *among, const pfaff__group *in)
{
    pfaff__path path = {.in = in, .label.stem = p->token};
    site s = site_of(p, among, in, p->token);
    if (s.is_stem)
        path.label = pfaff__parse_label(p, "a name");
    else
        p->token++;
    path.symbol = find_in(p, among, s.in, &path.label);
    return path;
}

pfaff__path pfaff__parse_path(pfaff__parser *p)
{
    pfaff__path path = parse_last(p, &p->scope->values, parse_prefixes(p));
    if (!path.in && pfaff__find_local(p, path.label.stem))
        path.symbol = NULL;
    return path;
}

pfaff__path pfaff__accept_lone_path(pfaff__parser *p)
{
    const pfaff__token *first = p->token;
    pfaff__path path = first->kind == TOKEN_NAME ? pfaff__parse_path(p) : (pfaff__path){0};
    if (path.symbol && (p->token->kind == ',' || p->token->kind == ')' || p->token->kind == TOKEN_LINE))
        return path;
    p->token = first;
    return (pfaff__path){0};
}

const pfaff__group *pfaff__accept_group(pfaff__parser *p)
{
    static const pfaff__group ground = {.kind = GROUP_GROUND, .name = "ground"};
    const pfaff__token *first = p->token;
    if (first->kind != TOKEN_NAME)
        return NULL;
    const pfaff__symbol *symbol = parse_last(p, &p->scope->groups, parse_prefixes(p)).symbol;
    if (symbol)
        return symbol->group;
    p->token = first;
    return pfaff__accept_word(p, "ground") ? &ground : NULL;
}

const pfaff__group *pfaff__parse_body_name(pfaff__parser *p, const char *what)
{
    const pfaff__token *at = p->token;
    const pfaff__group *group = pfaff__accept_group(p);
    if (group && group->kind == GROUP_USE)
        PFAFF__ERROR(p, at, "'%s' is a use of a part; name a body in it, after a point", group->name);
    if (group && group->kind == GROUP_JOINT)
        PFAFF__ERROR(p, at, "'%s' is a joint, not a %s", group->name, what);
    if (group)
        return group;
    if (at->kind != TOKEN_NAME)
        pfaff__unexpected(p, pfaff__print(p->heap, "the name of a %s", what));
    const pfaff__group *in = parse_prefixes(p);
    pfaff__label label = pfaff__parse_label(p, "a name");
    pfaff__suggestion suggestion = {.wrong = pfaff__print(p->heap, "%s", pfaff__spell(p, in, &label))};
    pfaff__suggest_in_view(p, &suggestion, &p->scope->groups.names);
    pfaff__suggest(&suggestion, "ground");
    PFAFF__ERROR(p, at, "there is no %s '%s'%s", what, suggestion.wrong, pfaff__hint_of(&suggestion).text);
}

static bool as_builtin_name(pfaff__parser *p, const pfaff__token *name, pfaff__node *node)
{
    if (pfaff__is_name(name, "t"))
        *node = pfaff__variable(p->graph, VAR_TIME, 0);
    else if (pfaff__is_name(name, "pi") || pfaff__is_name(name, "π"))
        *node = pfaff__number(p->graph, PFAFF__PI);
    else if (pfaff__is_name(name, "deg"))
        *node = pfaff__number(p->graph, PFAFF__PI / 180);
    else if (pfaff__is_name(name, "energy"))
        *node = pfaff__variable(p->graph, VAR_ENERGY, 0);
    else
        return false;
    return true;
}

pfaff__value pfaff__parse_name(pfaff__parser *p)
{
    const pfaff__group *in = parse_prefixes(p);
    if (p->token[1].kind == '(')
        return pfaff__parse_call(p, in);
    const pfaff__local *local = in ? NULL : pfaff__find_local(p, p->token);
    if (local) {
        spend_on_letters(p, p->token++->length);
        return local->value;
    }
    pfaff__path path = parse_last(p, &p->scope->values, in);
    if (is_function(path.symbol))
        PFAFF__ERROR(p, path.label.stem, "'%s' is a function and needs its arguments",
                     pfaff__spell(p, in, &path.label));
    if (path.symbol)
        return path.symbol->value;
    pfaff__node node;
    if (in || path.label.count || !as_builtin_name(p, path.label.stem, &node))
        pfaff__unknown_name(p, in, &path.label);
    return pfaff__scalar(node);
}

/* An argument may stand for a group, or for something that is driven under its own name. */
static const pfaff_constraint *find_constraint_in(pfaff__parser *p, const pfaff__group *in,
                                                  const pfaff__label *first, const char *rest)
{
    const pfaff__symbol *owner = rest[0] ? find_in(p, &p->scope->groups, in, first) : NULL;
    const char *name = owner ? owner->group->name : pfaff__spell(p, in, first);
    if (rest[0])
        name = pfaff__print(&p->system->job.scratch, "%s%s", name, rest);
    const pfaff_constraint *found = pfaff_system_find_constraint(p->system, name);
    const pfaff__symbol *driven = found ? NULL : pfaff__find_symbol(p, name, strlen(name));
    if (!driven)
        return found;
    pfaff__cell cell = pfaff__cell_of(p->graph, driven->value.node);
    bool is_coordinate = cell.op == OP_VARIABLE && cell.a == VAR_POSITION && !driven->drive;
    return pfaff_system_find_constraint(p->system,
                                        is_coordinate ? p->system->coordinates.at[cell.b].name : driven->drive);
}

const pfaff_constraint *pfaff__parse_constraint_name(pfaff__parser *p)
{
    pfaff__label first = pfaff__parse_label(p, "the name of a constraint");
    const char *rest = "";
    spend_on_letters(p, first.stem->length);
    while (pfaff__accept(p, '.')) { /* as in left.rod or floor.friction */
        pfaff__label next = pfaff__parse_label(p, "a name after the point");
        rest = pfaff__print(&p->system->job.scratch, "%s.%s", rest, pfaff__spell(p, NULL, &next));
        pfaff__spend(p, strlen(rest));
    }
    for (const pfaff__group *in = p->view.use;; in = in->outer) {
        const pfaff_constraint *constraint = find_constraint_in(p, in, &first, rest);
        if (constraint)
            return constraint;
        if (!in)
            break;
    }
    pfaff__suggestion suggestion = {.wrong =
                                        pfaff__print(p->heap, "%s%s", pfaff__spell(p, NULL, &first), rest)};
    pfaff__suggest_in_view(p, &suggestion, &p->system->constraint_names);
    PFAFF__ERROR(p, first.stem, "no constraint '%s' has been written so far%s", suggestion.wrong,
                 pfaff__hint_of(&suggestion).text);
}

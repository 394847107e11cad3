/* Names: their indices, their definition and their lookup. An indexed name is one name, spelt "x[1,2]". */
#include "base/number.h"
#include "lang/parser.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int64_t pfaff__parse_whole_number(pfaff__parser *p)
{
    const pfaff__token *at = p->token;
    pfaff__cell cell = pfaff__cell_of(p->graph, pfaff__as_number(p, at, pfaff__parse_side(p)));
    if (cell.op != OP_NUMBER)
        PFAFF__ERROR(p, at, "an index or a range must be known when the model is read; use a 'const' for it");
    if (fabs(cell.value) > 0x1p53)
        pfaff__throw_at(&p->system->job, PFAFF_E_LIMIT, at->place, "%s is past the limit for an index",
                        pfaff__show(cell.value).text);
    if (!(fabs(cell.value - round(cell.value)) <= 1e-9))
        PFAFF__ERROR(p, at, "expected a whole number, not %s", pfaff__show(cell.value).text);
    return (int64_t)round(cell.value);
}

void pfaff__parse_range(pfaff__parser *p, bool lone, int64_t *first, int64_t *last)
{
    const pfaff__token *at = p->token;
    *first = *last = pfaff__parse_whole_number(p);
    if (lone && p->token->kind != TOKEN_RANGE)
        return;
    pfaff__expect(p, TOKEN_RANGE, "a range, as in 1..N");
    *last = pfaff__parse_whole_number(p);
    size_t limit = p->system->host.limit[PFAFF_LIMIT_RANGE];
    if (*last >= *first && (uint64_t)(*last - *first) >= limit)
        pfaff__throw_at(&p->system->job, PFAFF_E_LIMIT, at->place,
                        "a range of %" PRId64 " is past the limit of %zu", *last - *first + 1, limit);
}

pfaff__label pfaff__parse_label(pfaff__parser *p, const char *what)
{
    pfaff__label label = {.stem = pfaff__expect(p, TOKEN_NAME, what)};
    if (!pfaff__accept(p, '['))
        return label;
    do {
        if (label.count == PFAFF__MOST_INDICES)
            PFAFF__ERROR(p, p->token, "a name takes at most %d indices", PFAFF__MOST_INDICES);
        label.index[label.count++] = pfaff__parse_whole_number(p);
    } while (pfaff__accept(p, ','));
    pfaff__expect(p, ']', "']'");
    return label;
}

/* The spelling lasts until the next one. */
static const char *spell(pfaff__parser *p, const pfaff__label *label)
{
    enum { INDEX_ROOM = 24 };
    size_t length = label->stem->length;
    char *text = PFAFF__RESERVE(p->heap, p->scope->spelling, length + label->count * INDEX_ROOM + 2);
    memcpy(text, pfaff__token_text(label->stem), length);
    for (size_t k = 0; k < label->count; k++)
        length += (size_t)snprintf(text + length, INDEX_ROOM, "%c%" PRId64, k ? ',' : '[', label->index[k]);
    if (label->count)
        text[length++] = ']';
    text[length] = 0;
    return text;
}

const char *pfaff__spell_kept(pfaff__parser *p, const pfaff__label *label)
{
    return pfaff__print(p->heap, "%s", spell(p, label));
}

const pfaff__symbol *pfaff__find_symbol(const pfaff__parser *p, const char *name, size_t length)
{
    const pfaff__named *found = pfaff__names_find(&p->scope->names, name, length);
    return found ? &p->scope->symbols.at[found->value] : NULL;
}

const pfaff__local *pfaff__find_local(const pfaff__parser *p, const pfaff__token *name)
{
    const pfaff__local *local = p->locals;
    while (local && !pfaff__same_word(local->name, name))
        local = local->outer;
    return local;
}

const pfaff__local *pfaff__keep_locals(pfaff__parser *p)
{
    const pfaff__local *first = NULL, **link = &first;
    for (const pfaff__local *local = p->locals; local; local = local->outer) {
        pfaff__local *kept = PFAFF__NEW(p->heap, pfaff__local, 1);
        *kept = (pfaff__local){.name = local->name, .value = local->value};
        *link = kept;
        link = &kept->outer;
    }
    return first;
}

static bool lists(const pfaff__names *names, const pfaff__token *name)
{
    return pfaff__names_find(names, pfaff__token_text(name), name->length) != NULL;
}

bool pfaff__is_stem(const pfaff__parser *p, const pfaff__token *name)
{
    return lists(&p->scope->stems, name);
}

static void enter(pfaff__parser *p, const pfaff__token *at, const char *name, pfaff__symbol symbol)
{
    pfaff__scope *scope = p->scope;
    const pfaff__symbol *old = pfaff__find_symbol(p, name, strlen(name));
    if (old && old->place.source == at->place.source)
        PFAFF__ERROR(p, at, "'%s' is defined twice, first in line %zu; %s", name, pfaff__line_of(old->place),
                     old->place.offset == at->place.offset ? "in a loop, give it an index"
                                                           : "rename one of them");
    if (old)
        PFAFF__ERROR(p, at, "'%s' is defined twice; rename one of them", name);
    symbol.place = at->place;
    PFAFF__PUSH(p->heap, scope->symbols, symbol);
    pfaff__names_add(p->heap, &scope->names, name, scope->symbols.count - 1);
}

void pfaff__define(pfaff__parser *p, const pfaff__label *label, const char *name, pfaff__symbol symbol)
{
    const pfaff__token *stem = label->stem;
    if (!label->count && (pfaff__is_word(stem, "t") || pfaff__is_word(stem, "pi")))
        PFAFF__ERROR(p, stem, "'%s' is built in; choose another name", name);
    if (pfaff__find_local(p, stem))
        PFAFF__ERROR(p, stem, "'%s' is the index of a loop here; choose another name", pfaff__word(p, stem));
    const pfaff__symbol *whole = pfaff__find_symbol(p, pfaff__token_text(stem), stem->length);
    if (label->count ? whole && whole->value.cells : symbol.value.cells && pfaff__is_stem(p, stem))
        PFAFF__ERROR(p, stem, "'%s' is defined twice, as a vector and with indices; rename one of them",
                     pfaff__word(p, stem));
    enter(p, stem, name, symbol);
    if (label->count && !pfaff__is_stem(p, stem))
        pfaff__names_add(p->heap, &p->scope->stems, pfaff__word(p, stem), 0);
}

void pfaff__note_body(pfaff__parser *p, const pfaff__label *label, pfaff__value at, const pfaff__value *turned)
{
    if (!lists(&p->scope->bodies, label->stem))
        pfaff__names_add(p->heap, &p->scope->bodies, pfaff__word(p, label->stem), 0);
    const char *name = pfaff__spell_kept(p, label), *place = pfaff__print(p->heap, "%s.at", name);
    if (pfaff__find_symbol(p, place, strlen(place)))
        PFAFF__ERROR(p, label->stem, "there is a body named '%s' already", name);
    enter(p, label->stem, place, (pfaff__symbol){.value = at});
    if (turned)
        enter(p, label->stem, pfaff__print(p->heap, "%s.turned", name), (pfaff__symbol){.value = *turned});
}

void pfaff__unknown_name(pfaff__parser *p, const pfaff__token *token, const char *name)
{
    if (pfaff_system_find_constraint(p->system, name))
        PFAFF__ERROR(p, token, "'%s' is a constraint; its multiplier is lambda(%s)", name, name);
    if (lists(&p->scope->bodies, token) && !strchr(name, '.'))
        PFAFF__ERROR(p, token, "'%s' is a body; read it as %s.at or %s.turned", name, name, name);
    if (pfaff__is_stem(p, token) && !name[token->length])
        PFAFF__ERROR(p, token, "'%s' needs an index, as in %s[1]", name, name);
    if (pfaff__is_stem(p, token))
        PFAFF__ERROR(p, token, "'%s' is not defined; check the range of the index", name);
    if (pfaff__is_builtin(token) && !name[token->length])
        PFAFF__ERROR(p, token, "'%s' is a function and needs brackets, as in %s(x)", name, name);
    pfaff__suggestion suggestion = {.wrong = name};
    if (token[1].kind == '(')
        pfaff__suggest_builtins(&suggestion);
    pfaff__suggest_among(&suggestion, &p->scope->names);
    for (const pfaff__local *local = p->locals; local; local = local->outer)
        pfaff__suggest(&suggestion, pfaff__word(p, local->name));
    pfaff__suggest(&suggestion, "energy");
    if (token->length == 2)
        pfaff__suggest(&suggestion, "pi");
    PFAFF__ERROR(p, token, "unknown name '%s'%s", name,
                 suggestion.best ? pfaff__hint_of(&suggestion).text : "; define it before it is used");
}

static bool names_part_of_body(const pfaff__parser *p)
{
    if (!lists(&p->scope->bodies, p->token))
        return false;
    const pfaff__token *next = p->token + 1;
    for (size_t open = 0; open > 0 || (next == p->token + 1 && next->kind == '['); next++)
        open += (size_t)(next->kind == '[') - (size_t)(next->kind == ']');
    return next->kind == '.' && next[1].kind == TOKEN_NAME && next[1].length > 1;
}

static bool as_builtin_name(pfaff__parser *p, const pfaff__token *name, pfaff__node *node)
{
    if (pfaff__is_word(name, "t"))
        *node = pfaff__variable(p->graph, VAR_TIME, 0);
    else if (pfaff__is_word(name, "pi") || pfaff__is_word(name, "π"))
        *node = pfaff__number(p->graph, PFAFF__PI);
    else if (pfaff__is_word(name, "deg"))
        *node = pfaff__number(p->graph, PFAFF__PI / 180);
    else if (pfaff__is_word(name, "energy"))
        *node = pfaff__variable(p->graph, VAR_ENERGY, 0);
    else
        return false;
    return true;
}

pfaff__value pfaff__parse_name(pfaff__parser *p)
{
    const pfaff__token *stem = p->token;
    const pfaff__local *local = pfaff__find_local(p, stem);
    bool of_body = names_part_of_body(p);
    if (local && !of_body) {
        p->token++;
        return local->value;
    }
    pfaff__label label = {.stem = stem};
    if (of_body || (stem[1].kind == '[' && pfaff__is_stem(p, stem)))
        label = pfaff__parse_label(p, "a name");
    else
        p->token++;
    const char *name = spell(p, &label);
    if (of_body) {
        name = pfaff__print(p->heap, "%s.%s", name, pfaff__word(p, p->token + 1));
        p->token += 2;
    }
    const pfaff__symbol *symbol = pfaff__find_symbol(p, name, strlen(name));
    if (symbol && (symbol->body || symbol->spline))
        PFAFF__ERROR(p, stem, "'%s' is a function and needs its arguments", name);
    if (symbol)
        return symbol->value;
    pfaff__node node;
    if (label.count || of_body || !as_builtin_name(p, stem, &node))
        pfaff__unknown_name(p, stem, name);
    return pfaff__scalar(node);
}

const pfaff_constraint *pfaff__parse_constraint_name(pfaff__parser *p)
{
    pfaff__label label = pfaff__parse_label(p, "the name of a constraint");
    pfaff__suggestion suggestion = {.wrong = spell(p, &label)};
    while (p->token->kind == '.' && p->token[1].kind == TOKEN_NAME) { /* as in floor.friction */
        suggestion.wrong = pfaff__print(p->heap, "%s.%s", suggestion.wrong, pfaff__word(p, p->token + 1));
        p->token += 2;
    }
    const pfaff_constraint *constraint = pfaff_system_find_constraint(p->system, suggestion.wrong);
    if (constraint)
        return constraint;
    pfaff__suggest_among(&suggestion, &p->system->constraint_names);
    PFAFF__ERROR(p, label.stem, "no constraint '%s' has been written so far%s", suggestion.wrong,
                 pfaff__hint_of(&suggestion).text);
}

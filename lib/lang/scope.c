/* Names: their indices and their definition. Each is kept in full as one string, such as "leg[2].x[1,2]". */
#include "base/number.h"
#include "lang/parser.h"
#include <inttypes.h>
#include <string.h>

PFAFF__OWN_FRAME static int64_t as_whole(pfaff__parser *p, const pfaff__token *at, const pfaff__value *v)
{
    pfaff__cell cell = pfaff__cell_of(p->graph, pfaff__as_number(p, at, *v));
    if (cell.op != OP_NUMBER)
        PFAFF__ERROR(p, at, "an index or a range must be known when the model is read; use a 'const' for it");
    if (fabs(cell.value) > 0x1p53)
        pfaff__throw_at(&p->system->job, PFAFF_E_LIMIT, at->place,
                        "%s is past the limit for an index, which is 2^53", pfaff__show(cell.value).text);
    if (!(fabs(cell.value - round(cell.value)) <= 1e-9))
        PFAFF__ERROR(p, at, "expected a whole number, not %s", pfaff__show(cell.value).text);
    return (int64_t)round(cell.value);
}

int64_t pfaff__parse_whole_number(pfaff__parser *p)
{
    const pfaff__token *at = p->token;
    pfaff__value v = pfaff__parse_side(p);
    return as_whole(p, at, &v);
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
                        "a range of %" PRId64 " is past the 'range' limit of %zu", *last - *first + 1, limit);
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

const char *pfaff__spell(pfaff__parser *p, const pfaff__group *in, const pfaff__label *label)
{
    enum { INDEX_ROOM = 24 };
    size_t prefix = in ? strlen(in->name) + 1 : 0, length = prefix + label->stem->length;
    char *text = PFAFF__RESERVE(p->heap, p->scope->spelling, length + label->count * INDEX_ROOM + 2);
    if (in) {
        memcpy(text, in->name, prefix - 1);
        text[prefix - 1] = '.';
    }
    memcpy(text + prefix, pfaff__token_text(label->stem), label->stem->length);
    for (size_t k = 0; k < label->count; k++) {
        text[length++] = k ? ',' : '[';
        length += pfaff__write_integer(text + length, label->index[k]);
    }
    if (label->count)
        text[length++] = ']';
    text[length] = 0;
    return text;
}

const char *pfaff__spell_kept(pfaff__parser *p, const pfaff__label *label)
{
    return pfaff__print(p->heap, "%s", pfaff__spell(p, p->view.use, label));
}

const pfaff__symbol *pfaff__find_symbol(const pfaff__parser *p, const char *name, size_t length)
{
    const pfaff__named *found = pfaff__names_find(&p->scope->values.names, name, length);
    return found ? &p->scope->symbols.at[found->value] : NULL;
}

pfaff__view pfaff__keep_view(pfaff__parser *p)
{
    pfaff__view view = p->view;
    const pfaff__local **link = &view.locals;
    for (const pfaff__local *local = p->view.locals; local; local = local->outer) {
        pfaff__local *kept = PFAFF__NEW(p->heap, pfaff__local, 1);
        *kept = (pfaff__local){.name = local->name, .value = local->value};
        *link = kept;
        link = &kept->outer;
    }
    return view;
}

static noreturn void refuse_second(pfaff__parser *p, const pfaff__token *at, const char *name,
                                   pfaff__place first)
{
    if (first.source != at->place.source)
        PFAFF__ERROR(p, at, "'%s' is defined twice; rename one of them", name);
    PFAFF__ERROR(p, at, "'%s' is defined twice, first in line %zu; %s", name, pfaff__line_of(first),
                 first.offset == at->place.offset ? "in a loop, give it an index" : "rename one of them");
}

static const char *spell_stem(pfaff__parser *p, const pfaff__label *label)
{
    return pfaff__spell(p, p->view.use, &(pfaff__label){.stem = label->stem});
}

void pfaff__enter(pfaff__parser *p, pfaff__register *in, const pfaff__label *label, const char *name,
                  pfaff__symbol symbol)
{
    size_t number = p->scope->symbols.count;
    if (!pfaff__names_add(p->heap, &in->names, name, number))
        refuse_second(p, label->stem, name,
                      p->scope->symbols.at[pfaff__names_find(&in->names, name, strlen(name))->value].place);
    symbol.place = label->stem->place;
    PFAFF__PUSH(p->heap, p->scope->symbols, symbol);
    const char *stem = label->count ? spell_stem(p, label) : NULL;
    if (stem && !pfaff__names_find(&in->stems, stem, strlen(stem)))
        pfaff__names_add(p->heap, &in->stems, pfaff__print(p->heap, "%s", stem), number);
}

void pfaff__define(pfaff__parser *p, const pfaff__label *label, const char *name, pfaff__symbol symbol)
{
    const pfaff__token *word = label->stem;
    if (!label->count && (pfaff__is_name(word, "t") || pfaff__is_name(word, "pi")))
        PFAFF__ERROR(p, word, "'%s' is built in; choose another name", pfaff__word(p, word));
    if (pfaff__find_local(p, word))
        PFAFF__ERROR(p, word, "'%s' is the index of a loop here; choose another name", pfaff__word(p, word));
    const char *stem = spell_stem(p, label);
    const pfaff__symbol *whole = pfaff__find_symbol(p, stem, strlen(stem));
    if (label->count ? whole && whole->value.cells
                     : symbol.value.cells && pfaff__names_find(&p->scope->values.stems, stem, strlen(stem)))
        PFAFF__ERROR(p, word, "'%s' is defined twice, as a vector and with indices; rename one of them", stem);
    pfaff__enter(p, &p->scope->values, label, name, symbol);
}

pfaff__group *pfaff__define_group(pfaff__parser *p, const pfaff__label *label, int kind)
{
    pfaff__group *group = PFAFF__NEW(p->heap, pfaff__group, 1);
    *group = (pfaff__group){.kind = kind, .name = pfaff__spell_kept(p, label), .place = label->stem->place};
    pfaff__enter(p, &p->scope->groups, label, group->name, (pfaff__symbol){.group = group});
    return group;
}

const char *pfaff__define_member(pfaff__parser *p, const pfaff__group *group, const char *word,
                                 pfaff__symbol symbol)
{
    const char *name = pfaff__print(p->heap, "%s.%s", group->name, word);
    pfaff__enter(p, &p->scope->values, &(pfaff__label){.stem = &(pfaff__token){.place = group->place}}, name,
                 symbol);
    return name;
}

/* The reader's place in the tokens, and its limits. */
#include "lang/parser.h"
#include "base/text.h"

static void finish(pfaff_system *system)
{
    pfaff__parser p = pfaff__parser_of(system);
    pfaff__read_clauses(&p);
    pfaff__take_guesses(&p);
}

pfaff__parser pfaff__parser_of(pfaff_system *system)
{
    if (!system->scope)
        system->scope = PFAFF__NEW(&system->heap, pfaff__scope, 1);
    system->finish = finish;
    return (pfaff__parser){.system = system,
                           .graph = &system->graph,
                           .heap = &system->heap,
                           .scope = system->scope,
                           .view.horizon = SIZE_MAX};
}

void pfaff__refuse_text(pfaff__parser *p, const pfaff__token *token, const char *message)
{
    const pfaff__group *use = p->view.use;
    if (use)
        message = pfaff__print(p->heap, "%s (in '%s', from line %zu)", message, use->name,
                               pfaff__line_of(use->place));
    pfaff__throw_at(&p->system->job, PFAFF_E_MODEL, token->place, "%s", message);
}

const pfaff__token *pfaff__read_text(pfaff__parser *p, const char *name, const char *text)
{
    return pfaff__tokenize(p->heap, name, pfaff__decode_text(p->heap, name, text));
}

bool pfaff__accept(pfaff__parser *p, int kind)
{
    if (p->token->kind != kind)
        return false;
    p->token++;
    return true;
}

bool pfaff__accept_word(pfaff__parser *p, const char *word)
{
    return pfaff__is_word(p->token, word) && pfaff__accept(p, TOKEN_NAME);
}

const char *pfaff__word(pfaff__parser *p, const pfaff__token *token)
{
    return pfaff__print(p->heap, "%.*s", (int)token->length, pfaff__token_text(token));
}

void pfaff__unexpected(pfaff__parser *p, const char *what)
{
    if (p->token->kind == TOKEN_LINE || p->token->kind == TOKEN_END)
        PFAFF__ERROR(p, p->token, "expected %s before the end of the line", what);
    PFAFF__ERROR(p, p->token, "expected %s, not '%s'", what, pfaff__word(p, p->token));
}

const pfaff__token *pfaff__expect(pfaff__parser *p, int kind, const char *what)
{
    if (!pfaff__accept(p, kind))
        pfaff__unexpected(p, what);
    return p->token - 1;
}

void pfaff__descend(pfaff__parser *p)
{
    size_t limit = p->system->host.limit[PFAFF_LIMIT_NESTING];
    if (++p->depth > limit)
        pfaff__throw_at(&p->system->job, PFAFF_E_LIMIT, p->token->place,
                        "this is nested past the 'nesting' limit of %zu", limit);
    pfaff__spend(p, 1);
}

void pfaff__afford(pfaff__parser *p, const pfaff__token *at, double work)
{
    size_t limit = p->system->host.limit[PFAFF_LIMIT_WORK];
    if (work > (double)(limit - p->scope->work))
        pfaff__throw_at(&p->system->job, PFAFF_E_LIMIT, at->place,
                        "the model is past the 'work' limit of %zu terms", limit);
}

void pfaff__spend(pfaff__parser *p, size_t work)
{
    size_t before = p->scope->work;
    pfaff__afford(p, p->token, (double)work);
    p->scope->work += work;
    if (before >> 16 != p->scope->work >> 16)
        pfaff__poll(&p->system->job);
}

/* The passes of a for or a sum. Nested ranges are multiplied out beforehand, so that too many are refused
 * before they have used up time and memory. */
#include "lang/parser.h"

/* Whether the range that has just been read is the same in every pass of the loops around it. */
static bool is_steady(const pfaff__parser *p, const pfaff__token *first)
{
    for (const pfaff__token *token = first; token < p->token; token++) {
        bool is_compound = token[1].kind == '[' || token[1].kind == '(' || token[1].kind == '.';
        if (token->kind == TOKEN_NAME && (is_compound || p->view.use || pfaff__find_local(p, token)))
            return false;
    }
    return true;
}

void pfaff__open_loop(pfaff__parser *p, pfaff__loop *loop, const char *example)
{
    *loop = (pfaff__loop){.index = {.outer = p->view.locals, .name = p->token}, .outer_repeats = p->repeats};
    if (!pfaff__accept(p, TOKEN_NAME))
        pfaff__unexpected(p, pfaff__print(p->heap, "an index, as in %s", example));
    if (!pfaff__accept_word(p, "in"))
        pfaff__unexpected(p, pfaff__print(p->heap, "'in', as in %s", example));
    const pfaff__token *range = p->token;
    pfaff__parse_range(p, false, &loop->next, &loop->last);
    double passes = loop->last < loop->next ? 0 : (double)(loop->last - loop->next + 1);
    loop->later_passes = is_steady(p, range) ? p->repeats * passes : 0;
    pfaff__afford(p, range, passes + loop->later_passes);
}

bool pfaff__next_pass(pfaff__parser *p, pfaff__loop *loop, const pfaff__token *body)
{
    if (loop->next > loop->last) {
        p->view.locals = loop->index.outer;
        p->repeats = loop->outer_repeats;
        return false;
    }
    p->token = body;
    p->view.locals = &loop->index;
    p->repeats = loop->later_passes + (double)(loop->last - loop->next);
    loop->index.value = pfaff__scalar(pfaff__number(p->graph, (double)loop->next++));
    return true;
}

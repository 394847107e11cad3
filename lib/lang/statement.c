/* Statements and loops. */
#include "lang/parser.h"
#include <string.h>

static void parse_for(pfaff__parser *p);

static const struct {
    const char *word;
    void (*parse)(pfaff__parser *p);
    bool takes_list;
} statements[] = {
    {"param", pfaff__parse_param, true},
    {"const", pfaff__parse_const, true},
    {"input", pfaff__parse_input, true},
    {"state", pfaff__parse_state, true},
    {"rate", pfaff__parse_rate, true},
    {"coord", pfaff__parse_coord, true},
    {"start", pfaff__parse_start, true},
    {"guess", pfaff__parse_guess, true},
    {"let", pfaff__parse_let, true},
    {"output", pfaff__parse_output, true},
    {"drive", pfaff__parse_drive, true},
    {"force", pfaff__parse_force, true},
    {"table", pfaff__parse_table, false},
    {"field", pfaff__parse_field, false},
    {"draw", pfaff__parse_draw, false},
    {"kinetic", pfaff__parse_lagrangian, false},
    {"lagrangian", pfaff__parse_lagrangian, false},
    {"potential", pfaff__parse_potential, false},
    {"dissipation", pfaff__parse_dissipation, false},
    {"gravity", pfaff__parse_gravity, false},
    {"body", pfaff__parse_body, false},
    {"constraint", pfaff__parse_constraint, false},
    {"disk", pfaff__parse_outline, false},
    {"sphere", pfaff__parse_outline, false},
    {"plane", pfaff__parse_outline, false},
    {"contact", pfaff__parse_contact, false},
    {"event", pfaff__parse_event, false},
    {"until", pfaff__parse_until, false},
    {"for", parse_for, false},
    {"part", pfaff__parse_part, false},
    {"use", pfaff__parse_use, false},
    {"pin", pfaff__parse_joint, false},
    {"hinge", pfaff__parse_joint, false},
    {"ball", pfaff__parse_joint, false},
    {"slider", pfaff__parse_joint, false},
    {"weld", pfaff__parse_joint, false},
    {"rolling", pfaff__parse_joint, false},
};

enum { STATEMENTS = sizeof statements / sizeof *statements };

static const char *describe_leaf(pfaff__parser *p, pfaff__node leaf)
{
    const pfaff_system *s = p->system;
    pfaff__cell cell = pfaff__cell_of(p->graph, leaf);
    if (cell.op == OP_RATE)
        return "a time derivative";
    switch (cell.a) {
    case VAR_POSITION:
        return pfaff__print(p->heap, "the coordinate %s", s->coordinates.at[cell.b].name);
    case VAR_VELOCITY:
        return pfaff__print(p->heap, "the velocity %s'", s->coordinates.at[cell.b].name);
    case VAR_ACCELERATION:
        return pfaff__print(p->heap, "the acceleration %s''; only outputs, rates, events and limits can",
                            s->coordinates.at[cell.b].name);
    case VAR_MULTIPLIER:
        return pfaff__print(p->heap, "lambda(%s); only outputs, rates, events and limits can",
                            s->rows.at[cell.b].constraint->name);
    case VAR_STATE:
        return pfaff__print(p->heap, "the state '%s'", s->states.at[cell.b].name);
    case VAR_PARAMETER:
        return pfaff__print(p->heap, "the parameter '%s'", s->parameters.at[cell.b].name);
    case VAR_INPUT:
        return pfaff__print(p->heap, "the input '%s'", s->inputs.at[cell.b].name);
    case VAR_SIGNAL:
        return pfaff__print(p->heap, "the signal '%s'", s->signals.at[cell.b].name);
    case VAR_GRIP:
        return pfaff__print(p->heap, "grip(%s)", s->constraints.at[cell.b]->name);
    default:
        return cell.a == VAR_TIME ? "the time" : "the energy";
    }
}

pfaff__value pfaff__parse_limited(pfaff__parser *p, unsigned allowed, const char *what)
{
    const pfaff__token *at = p->token;
    pfaff__value v = pfaff__parse_side(p);
    pfaff__spend(p, v.cells ? pfaff__size(v) : 0);
    if (v.shape == VALUE_CONDITION)
        PFAFF__ERROR(p, at, "%s cannot be a condition; write if(condition, 1, 0)", what);
    for (size_t i = 0; i < pfaff__size(v); i++) {
        if (pfaff__uses(p->graph, pfaff__cell_at(v, i)) & ~allowed)
            PFAFF__ERROR(p, at, "%s cannot depend on %s", what,
                         describe_leaf(p, pfaff__find_leaf(p->graph, pfaff__cell_at(v, i), ~allowed)));
    }
    return v;
}

pfaff__node pfaff__parse_limited_number(pfaff__parser *p, unsigned allowed, const char *what)
{
    const pfaff__token *at = p->token;
    return pfaff__as_number(p, at, pfaff__parse_limited(p, allowed, what));
}

void pfaff__end_item(pfaff__parser *p)
{
    if (p->token->kind != ',' && p->token->kind != TOKEN_LINE)
        pfaff__unexpected(p, "the end of the line");
}

bool pfaff__next_item(pfaff__parser *p)
{
    const pfaff__token *comma = p->token;
    if (comma->kind == ',' && comma[-1].kind == TOKEN_NUMBER && comma[1].kind == TOKEN_NUMBER &&
        comma[1].place.offset == comma->place.offset + comma->length)
        PFAFF__ERROR(p, comma, "this looks like a decimal comma; write %s.%s%s", pfaff__word(p, comma - 1),
                     pfaff__word(p, comma + 1), comma[1].length == 3 ? ", or thousands with no comma" : "");
    return pfaff__accept(p, ',');
}

void pfaff__end_value(pfaff__parser *p)
{
    if (pfaff__next_item(p) || p->token->kind != TOKEN_LINE)
        pfaff__unexpected(p, "the end of the value");
}

static noreturn void unknown_statement(pfaff__parser *p)
{
    const pfaff__token *word = p->token;
    if (word->kind == '+' || word->kind == '-' || word->kind == '*' || word->kind == '/')
        PFAFF__ERROR(p, word, "to go on with a statement, end the line before with the operator");
    if (word->kind != TOKEN_NAME)
        pfaff__unexpected(p, "a statement");
    pfaff__suggestion suggestion = {.wrong = pfaff__word(p, word)};
    if (word[1].kind == '=')
        PFAFF__ERROR(p, word, "a definition begins with a word, as in 'param %s = ...' or 'let %s = ...'%s",
                     suggestion.wrong, suggestion.wrong,
                     word->length == 1 && strchr("TKVUL", word->name[0])
                         ? "; an energy follows 'kinetic', 'potential' or 'lagrangian'"
                         : "");
    for (size_t i = 0; i < STATEMENTS; i++)
        pfaff__suggest(&suggestion, statements[i].word);
    PFAFF__ERROR(p, word, "unknown statement '%s'%s", suggestion.wrong, pfaff__hint_of(&suggestion).text);
}

static void parse_statement(pfaff__parser *p)
{
    size_t i = 0;
    while (i < STATEMENTS && !pfaff__accept_word(p, statements[i].word))
        i++;
    if (i == STATEMENTS)
        unknown_statement(p);
    statements[i].parse(p);
    while (pfaff__next_item(p)) {
        if (!statements[i].takes_list)
            PFAFF__ERROR(p, p->token - 1, "'%s' takes no list; begin a new line", statements[i].word);
        statements[i].parse(p);
    }
    pfaff__expect(p, TOKEN_LINE, "the end of the line");
}

void pfaff__parse_block(pfaff__parser *p)
{
    while (p->token->kind != TOKEN_END && !pfaff__is_word(p->token, "end")) {
        if (!pfaff__accept(p, TOKEN_LINE))
            parse_statement(p);
    }
}

const pfaff__token *pfaff__skip_block(pfaff__parser *p, const pfaff__token *word)
{
    const pfaff__token *first = pfaff__expect(p, TOKEN_LINE, "the end of the line") + 1;
    for (size_t open = 0; p->token->kind != TOKEN_END; p->token++) {
        if (p->token[-1].kind != TOKEN_LINE)
            continue;
        open += pfaff__is_word(p->token, "for") || pfaff__is_word(p->token, "part");
        if (pfaff__is_word(p->token, "end") && open-- == 0)
            break;
    }
    if (p->token->kind == TOKEN_END)
        PFAFF__ERROR(p, word, "this '%s' has no 'end'", pfaff__word(p, word));
    pfaff__spend(p, (size_t)(p->token - first));
    return first;
}

static void parse_for(pfaff__parser *p)
{
    const pfaff__token *word = p->token - 1;
    pfaff__loop loop;
    pfaff__open_loop(p, &loop, "'for i in 1..N'");
    const pfaff__token *block = pfaff__skip_block(p, word);
    pfaff__descend(p);
    while (pfaff__next_pass(p, &loop, block)) {
        pfaff__spend(p, 1);
        pfaff__parse_block(p);
    }
    p->depth--;
    if (!pfaff__accept_word(p, "end"))
        pfaff__unexpected(p, "'end'");
}

void pfaff__parse_statements(pfaff__parser *p)
{
    pfaff__mark_statements(p->system, p->token);
    pfaff__parse_block(p);
    if (p->token->kind != TOKEN_END)
        PFAFF__ERROR(p, p->token, "this 'end' has no 'for' or 'part'");
}

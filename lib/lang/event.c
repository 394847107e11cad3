/* The 'event' statement. */
#include "lang/parser.h"

static void parse_reset(pfaff__parser *p, pfaff__trigger *event)
{
    const pfaff__token *at = p->token;
    pfaff__value left = pfaff__parse_side(p), right = pfaff__parse_assigned(p, left, "a new value");
    for (size_t i = 0; i < pfaff__size(left); i++) {
        pfaff__reset reset = {pfaff__cell_at(left, i), pfaff__cell_at(right, i)};
        pfaff__cell cell = pfaff__cell_of(p->graph, reset.variable);
        if (cell.op != OP_VARIABLE || cell.a > VAR_STATE)
            PFAFF__ERROR(p, at, "an event can set a 'state', a coordinate or a velocity, and this is none");
        PFAFF__PUSH(p->heap, p->system->resets, reset);
        event->resets++;
    }
}

static bool accept_clause(pfaff__parser *p, const char *word)
{
    return (p->token[1].kind == ',' || p->token[1].kind == TOKEN_LINE) && pfaff__accept_word(p, word);
}

static void parse_clause(pfaff__parser *p, pfaff__trigger *event)
{
    const pfaff__token *at = p->token;
    if (accept_clause(p, "rising") || accept_clause(p, "falling")) {
        if (event->direction)
            PFAFF__ERROR(p, at, "the event has its direction already; for both, give none");
        event->direction = pfaff__is_word(at, "rising") ? 1 : -1;
    } else if (accept_clause(p, "stop")) {
        if (event->stops)
            PFAFF__ERROR(p, at, "the event has its 'stop' already");
        event->stops = true;
    } else if (pfaff__accept_word(p, "set") || event->resets) { /* one 'set' may serve a list */
        parse_reset(p, event);
    } else {
        pfaff__unexpected(p, "'rising', 'falling', 'stop' or 'set'");
    }
}

void pfaff__parse_event(pfaff__parser *p)
{
    pfaff_system *s = p->system;
    pfaff__label label = pfaff__parse_label(p, "a name, as in 'event landing: y = 0'");
    pfaff__expect(p, ':', "a name and ':', as in 'event landing: y = 0'");
    pfaff__trigger event = {.kind = TRIGGER_EVENT,
                            .name = pfaff__spell_kept(p, &label),
                            .place = label.stem->place,
                            .first_reset = s->resets.count};
    if (!pfaff__names_add(p->heap, &p->scope->events, event.name, 0))
        PFAFF__ERROR(p, label.stem, "there is an event named '%s' already", event.name);
    pfaff__node left = pfaff__parse_limited_number(p, USES_ANY, "an event");
    pfaff__expect(p, '=', "'=' (for one direction, add ', rising' or ', falling')");
    event.function = pfaff__sub(p->graph, left, pfaff__parse_limited_number(p, USES_ANY, "an event"));
    if (pfaff__is_fixed(p->graph, event.function))
        PFAFF__ERROR(p, label.stem, "the two sides of event '%s' never change", event.name);
    while (pfaff__next_item(p))
        parse_clause(p, &event);
    PFAFF__PUSH(p->heap, s->triggers, event);
}

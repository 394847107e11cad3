/* The statements that give energies, forces and starts. */
#include "lang/parser.h"

static void parse_initial(pfaff__parser *p, bool held)
{
    const pfaff__token *at = p->token;
    const char *what = held ? "a start" : "a guess";
    pfaff__value left = pfaff__parse_limited(p, USES_STATE, what);
    const pfaff__token *sign = pfaff__expect(p, '=', "'='");
    pfaff__value right = pfaff__parse_limited(p, USES_STATE, what);
    pfaff__check_sides(p, sign, left, right);
    if (!(pfaff__value_uses(p, left) & USES_COORDINATES))
        PFAFF__ERROR(p, at,
                     "%s is for coordinates and velocities; a state begins at the value in its own statement",
                     what);
    for (size_t i = 0; i < pfaff__size(left); i++) {
        pfaff__start start = {at->place, pfaff__cell_at(left, i), pfaff__cell_at(right, i), held};
        pfaff__cell cell = pfaff__cell_of(p->graph, start.left);
        if (!held && start.left != start.right && (cell.op != OP_VARIABLE || !(cell.uses & USES_COORDINATES)))
            PFAFF__ERROR(
                p, at, "a guess is for a coordinate or a velocity; an expression can only be held, by 'start'");
        PFAFF__PUSH(p->heap, p->system->starts, start);
    }
}

void pfaff__parse_start(pfaff__parser *p)
{
    parse_initial(p, true);
}

void pfaff__parse_guess(pfaff__parser *p)
{
    parse_initial(p, false);
}

void pfaff__offer_guess(pfaff__parser *p, pfaff__place place, pfaff__node variable, pfaff__node value)
{
    PFAFF__PUSH(p->heap, p->scope->guesses, (pfaff__start){place, variable, value, false});
}

/* Those that are constant go before the model's own, which may use them. The others follow from the model's. */
void pfaff__take_guesses(pfaff__parser *p)
{
    pfaff_system *s = p->system;
    if (!p->scope->guesses.count)
        return;
    pfaff__start *own = s->starts.at;
    size_t count = s->starts.count;
    bool *given = PFAFF__NEW(&s->job.scratch, bool, p->graph->cells.count);
    for (size_t i = 0; i < count; i++)
        given[own[i].left] = true;
    s->starts.at = NULL;
    s->starts.count = s->starts.room = 0;
    for (int late = 0; late < 2; late++) {
        for (size_t i = 0; late && i < count; i++)
            PFAFF__PUSH(p->heap, s->starts, own[i]);
        for (size_t i = 0; i < p->scope->guesses.count; i++) {
            const pfaff__start *guess = &p->scope->guesses.at[i];
            if (!given[guess->left] && pfaff__is_fixed(p->graph, guess->right) != late)
                PFAFF__PUSH(p->heap, s->starts, *guess);
        }
    }
    pfaff__give_back(p->heap, own);
}

void pfaff__parse_lagrangian(pfaff__parser *p)
{
    pfaff__node term = pfaff__parse_limited_number(p, USES_STATE, "an energy");
    p->system->lagrangian = pfaff__add(p->graph, p->system->lagrangian, term);
}

void pfaff__parse_potential(pfaff__parser *p)
{
    pfaff__node term = pfaff__parse_limited_number(p, USES_STATE, "an energy");
    p->system->lagrangian = pfaff__sub(p->graph, p->system->lagrangian, term);
}

void pfaff__parse_dissipation(pfaff__parser *p)
{
    pfaff__node term = pfaff__parse_limited_number(p, USES_STATE, "the dissipation");
    p->system->dissipation = pfaff__add(p->graph, p->system->dissipation, term);
}

void pfaff__parse_force(pfaff__parser *p)
{
    pfaff__value force = pfaff__parse_limited(p, USES_SENSED | USES(VAR_ENERGY), "a force");
    const pfaff__token *word = p->token;
    if (!pfaff__accept_word(p, "on"))
        pfaff__unexpected(p, "'on', as in 'force F on x'");
    pfaff__value on = pfaff__parse_limited(p, USES_STATE, "what a force works on");
    pfaff__same_shape(p, word, force, on);
    unsigned uses = pfaff__value_uses(p, on);
    if (!(uses & USES_COORDINATES))
        PFAFF__ERROR(p, word + 1, "no coordinate moves this, so the force would do nothing");
    for (size_t i = 0; i < pfaff__size(on); i++) {
        pfaff__node cell = pfaff__cell_at(on, i);
        pfaff__add_force(p->system, pfaff__cell_at(force, i), cell, uses & USES(VAR_VELOCITY));
    }
}

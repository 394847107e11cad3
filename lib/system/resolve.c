/* Puts in what a formula could name before it was known: the rates of states, the energy and the grips. Then
 * refuses what is left over, such as the rate of an input. */
#include "system/drag.h"

#define USES_UNRESOLVED (USES_RATE | USES(VAR_ENERGY) | USES(VAR_GRIP))

enum { HIGHEST_ORDER = 8 };

static pfaff__cell variable_under(const pfaff__graph *g, pfaff__node leaf)
{
    pfaff__cell cell = pfaff__cell_of(g, leaf);
    while (cell.op == OP_RATE)
        cell = pfaff__cell_of(g, cell.a);
    return cell;
}

static bool has_definition(pfaff__cell variable)
{
    return variable.a == VAR_STATE || variable.a == VAR_ENERGY || variable.a == VAR_GRIP;
}

static noreturn void refuse_circle(pfaff_system *s, pfaff__node leaf)
{
    pfaff__cell cell = variable_under(&s->graph, leaf);
    if (cell.a == VAR_GRIP)
        pfaff__throw_at(&s->job, PFAFF_E_MODEL, s->constraints.at[cell.b]->place,
                        "the limit of '%s' is defined through its own grip", s->constraints.at[cell.b]->name);
    if (cell.a != VAR_STATE)
        pfaff__throw(&s->job, PFAFF_E_MODEL, "the energy depends on itself, through the rate of a state");
    const pfaff__entity *state = &s->states.at[cell.b];
    pfaff__throw_at(&s->job, PFAFF_E_MODEL, state->place, "the rate of '%s' is defined through itself",
                    state->name);
}

/* What comes in may hold rates of its own. */
static pfaff__node definition_of(pfaff_system *s, pfaff__node leaf)
{
    pfaff__graph *g = &s->graph;
    pfaff__cell cell = pfaff__cell_of(g, leaf);
    unsigned order = 0;
    for (; cell.op == OP_RATE; cell = pfaff__cell_of(g, cell.a))
        order++;
    if (!has_definition(cell))
        return leaf;
    if (order > HIGHEST_ORDER)
        refuse_circle(s, leaf);
    if (cell.a == VAR_ENERGY && s->dynamics.count)
        pfaff__throw(&s->job, PFAFF_E_MODEL,
                     "a formula cannot use 'energy' where callbacks give part of the dynamics");
    pfaff__node node = cell.a == VAR_STATE  ? s->states.at[cell.b].rate
                       : cell.a == VAR_GRIP ? pfaff__grip(s, s->constraints.at[cell.b])
                                            : s->energy;
    for (unsigned k = cell.a == VAR_STATE; k < order; k++)
        node = pfaff__rate(g, node);
    if (node == leaf)
        refuse_circle(s, leaf);
    return node;
}

typedef struct {
    pfaff__map images, is_open;
    pfaff__nodes stack;
} resolver;

static pfaff__node image_of(const pfaff_system *s, const resolver *r, pfaff__node node)
{
    return pfaff__uses(&s->graph, node) & USES_UNRESOLVED ? pfaff__map_get(&r->images, node) : node;
}

/* Any circle passes through a leaf, and the latest open one is on it. */
static noreturn void refuse_open_circle(pfaff_system *s, const resolver *r)
{
    const pfaff__node *node = r->stack.at + r->stack.count - 1;
    while (pfaff__arity(pfaff__cell_of(&s->graph, *node).op))
        node--;
    refuse_circle(s, *node);
}

/* Depth first, with a leaf's definition as its one operand, so that each is put in once however long the chain.
 */
static pfaff__node resolve(pfaff_system *s, resolver *r, pfaff__node root)
{
    pfaff__graph *g = &s->graph;
    if (image_of(s, r, root) == PFAFF__NONE)
        PFAFF__PUSH(g->heap, r->stack, root);
    while (r->stack.count) {
        pfaff__node node = r->stack.at[r->stack.count - 1], waiting = PFAFF__NONE, images[3] = {node};
        pfaff__cell cell = pfaff__cell_of(g, node);
        unsigned arity = pfaff__arity(cell.op);
        pfaff__map_set(g, &r->is_open, node, PFAFF__ONE);
        for (unsigned k = 0; k < (arity ? arity : 1); k++) {
            pfaff__node operand = arity ? pfaff__operand(cell, k) : definition_of(s, node);
            images[k] = operand == node ? node : image_of(s, r, operand);
            waiting = images[k] == PFAFF__NONE ? operand : waiting;
        }
        if (waiting == PFAFF__NONE) {
            pfaff__map_set(g, &r->images, node,
                           arity ? pfaff__make(g, cell.op, images[0], images[1], images[2]) : images[0]);
            r->stack.count--;
        } else if (pfaff__map_get(&r->is_open, waiting) == PFAFF__NONE) {
            PFAFF__PUSH(g->heap, r->stack, waiting);
        } else {
            refuse_open_circle(s, r);
        }
    }
    return image_of(s, r, root);
}

/* Whose formula a node is. */
typedef struct {
    const char *role, *name;
    pfaff__place place;
    bool may_use_solution;
} owner;

static owner owner_of(const pfaff_system *s, pfaff__program program, size_t index)
{
    if (program == PROGRAM_INERTIA) {
        const pfaff__entity *q = &s->coordinates.at[pfaff__row_of_result(&s->mass, index)];
        return (owner){"the equation of motion of", q->name, q->place, false};
    }
    if (program == PROGRAM_ROWS) {
        const pfaff_constraint *c = s->rows.at[pfaff__row_of_result(&s->jacobian, index)].constraint;
        return (owner){"constraint", c->name, c->place, false};
    }
    if (program == PROGRAM_RATES)
        return (owner){"the rate of", s->states.at[index].name, s->states.at[index].place, true};
    if (program == PROGRAM_TRIGGERS)
        return (owner){"event", s->triggers.at[index].name, s->triggers.at[index].place, true};
    if (program == PROGRAM_RESETS) {
        const pfaff__trigger *event = s->triggers.at;
        while (index >= event->first_reset + event->resets)
            event++;
        return (owner){"event", event->name, event->place, true};
    }
    if (program != PROGRAM_OUTPUTS) {
        const pfaff_constraint *c = program == PROGRAM_LIMITS ? s->rows.at[index % s->m].constraint
                                    : program == PROGRAM_GRIPS
                                        ? s->frictions.at[index % s->frictions.count]
                                        : s->contacts.at[index % s->contacts.count].constraint;
        return (owner){"constraint", c->name, c->place, true};
    }
    if (index == s->outputs.count)
        return (owner){"the column", "energy", {0}, true};
    return (owner){"output", s->outputs.at[index].name, s->outputs.at[index].place, true};
}

static void check(pfaff_system *s, pfaff__node node, owner o)
{
    pfaff__graph *g = &s->graph;
    if (pfaff__uses(g, node) & USES_UNRESOLVED) {
        pfaff__node leaf = pfaff__find_leaf(g, node, USES_UNRESOLVED);
        pfaff__cell cell = variable_under(g, leaf);
        if (has_definition(cell))
            refuse_circle(s, leaf);
        if (cell.a == VAR_INPUT)
            pfaff__throw_at(
                &s->job, PFAFF_E_MODEL, o.place,
                "%s '%s' needs the time derivative of input '%s', which jumps whenever it is set; make it "
                "a 'state', with an input in its 'rate'",
                o.role, o.name, s->inputs.at[cell.b].name);
        pfaff__throw_at(&s->job, PFAFF_E_MODEL, o.place,
                        "%s '%s' needs the time derivative of %s, which is not known", o.role, o.name,
                        cell.a == VAR_SIGNAL ? "a signal" : "an acceleration or a multiplier");
    }
    if (!o.may_use_solution && pfaff__uses(g, node) & USES_SOLUTION)
        pfaff__throw_at(
            &s->job, PFAFF_E_MODEL, o.place,
            "%s '%s' needs an acceleration or a multiplier, through the rate of a state; only outputs, "
            "rates, events and limits may use those",
            o.role, o.name);
}

void pfaff__resolve_rates(pfaff_system *s)
{
    resolver r = {0};
    for (pfaff__program p = PROGRAM_INERTIA; p < PROGRAMS; p++) {
        for (size_t i = 0; i < s->results[p].count; i++) {
            pfaff__node *node = &s->results[p].at[i];
            if (pfaff__uses(&s->graph, *node) & (USES_UNRESOLVED | USES_SOLUTION)) {
                *node = resolve(s, &r, *node);
                *node = p == PROGRAM_ROWS ? pfaff__excuse_inputs(s, i, *node) : *node;
                check(s, *node, owner_of(s, p, i));
            }
        }
    }
    for (size_t i = 0; i < s->starts.count; i++) {
        pfaff__start *start = &s->starts.at[i];
        owner o = {"this", "start", start->place, false};
        check(s, start->left = resolve(s, &r, start->left), o);
        check(s, start->right = resolve(s, &r, start->right), o);
    }
    for (size_t i = 0; i < s->states.count; i++) {
        pfaff__entity *state = &s->states.at[i];
        state->value = resolve(s, &r, state->value);
        check(s, state->value, (owner){"the start of", state->name, state->place, false});
    }
    for (size_t i = 0; i < s->requirements.count; i++) {
        pfaff__requirement *requirement = &s->requirements.at[i];
        requirement->margin = resolve(s, &r, requirement->margin);
        check(s, requirement->margin, (owner){"this", "body", requirement->place, false});
    }
    pfaff__map_clear(&s->graph, &r.images);
    pfaff__map_clear(&s->graph, &r.is_open);
    pfaff__give_back(s->graph.heap, r.stack.at);
}

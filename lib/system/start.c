/* The programs that give a run its parameters and its first state. */
#include "system/system.h"
#include <math.h>

static pfaff__node settled_parameter(void *user, pfaff__node leaf)
{
    pfaff_system *s = user;
    return s->results[PROGRAM_SETTLE].at[pfaff__cell_of(&s->graph, leaf).b];
}

static void derive_settling(pfaff_system *s)
{
    pfaff__graph *g = &s->graph;
    pfaff__rewriter rewriter = {.uses = USES(VAR_PARAMETER), .leaf = settled_parameter, .user = s};
    for (pfaff__kind kind = VAR_PARAMETER; kind <= VAR_INPUT; kind++) {
        const pfaff__entities *list = kind == VAR_PARAMETER ? &s->parameters : &s->inputs;
        for (size_t i = 0; i < list->count; i++) {
            pfaff__node given = pfaff__variable(g, kind, i),
                        is_number = pfaff__make(g, OP_AT_MOST, given, given, 0);
            pfaff__node value =
                pfaff__select(g, is_number, given, pfaff__rewrite(g, &rewriter, list->at[i].value));
            PFAFF__PUSH(&s->heap, s->results[PROGRAM_SETTLE], value);
        }
    }
    pfaff__rewriter_release(g, &rewriter);
}

static size_t index_in_y(const pfaff_system *s, pfaff__cell variable)
{
    return s->layout.offset[variable.a] + (size_t)variable.b;
}

static pfaff__node value_so_far(void *user, pfaff__node leaf)
{
    pfaff_system *s = user;
    return s->results[PROGRAM_START].at[index_in_y(s, pfaff__cell_of(&s->graph, leaf))];
}

static void add_condition(pfaff_system *s, const pfaff__start *start, pfaff__nodes *gradients)
{
    pfaff__node residual = pfaff__sub(&s->graph, start->left, start->right);
    bool on_velocities = pfaff__uses(&s->graph, residual) & USES(VAR_VELOCITY);
    PFAFF__PUSH(&s->heap, s->conditions, (pfaff__condition){start->place, on_velocities});
    PFAFF__PUSH(&s->heap, s->results[PROGRAM_CONDITIONS], residual);
    pfaff__gradient(&s->graph, residual, USES(on_velocities ? VAR_VELOCITY : VAR_POSITION), &s->partials);
    for (size_t i = 0; i < s->partials.count; i++) {
        PFAFF__PUSH(&s->heap, s->condition_gradient.column, s->partials.at[i].index);
        PFAFF__PUSH(&s->job.scratch, *gradients, s->partials.at[i].value);
    }
    PFAFF__PUSH(&s->heap, s->condition_gradient.first, (uint32_t)gradients->count);
}

/* A plain variable that is held to a constant is no unknown of the assembly, and so keeps every digit. */
static void place_starts(pfaff_system *s)
{
    pfaff__graph *g = &s->graph;
    pfaff__rewriter rewriter = {.uses = USES_COORDINATES, .leaf = value_so_far, .user = s};
    pfaff__nodes gradients = {0};
    const pfaff__start **given = PFAFF__NEW(&s->job.scratch, const pfaff__start *, s->ny);
    PFAFF__PUSH(&s->heap, s->condition_gradient.first, 0);
    for (size_t k = 0; k < s->starts.count; k++) {
        const pfaff__start *start = &s->starts.at[k];
        pfaff__cell left = pfaff__cell_of(g, start->left);
        bool plain = left.op == OP_VARIABLE && left.uses & USES_COORDINATES;
        bool constant = !(pfaff__uses(g, start->right) & (USES_COORDINATES | USES(VAR_STATE)));
        size_t i = plain ? index_in_y(s, left) : 0;
        if (plain && given[i] && given[i]->held == start->held && constant && (!start->held || s->held[i]))
            pfaff__throw_at(&s->job, PFAFF_E_MODEL, start->place, "'%s' has its %s already, in line %zu",
                            pfaff__name_in_y(s, i), start->held ? "start" : "guess",
                            pfaff__line_of(given[i]->place));
        if (plain && !s->held[i]) {
            pfaff__node value = pfaff__rewrite(g, &rewriter, start->right);
            s->results[PROGRAM_START].at[i] = value;
            s->held[i] = start->held && constant;
            given[i] = start;
        }
        if (start->held && !(plain && constant))
            add_condition(s, start, &gradients);
    }
    for (size_t i = 0; i < gradients.count; i++)
        PFAFF__PUSH(&s->heap, s->results[PROGRAM_CONDITIONS], gradients.at[i]);
    pfaff__rewriter_release(g, &rewriter);
}

static pfaff__node state_so_far(void *user, pfaff__node leaf)
{
    pfaff_system *s = user;
    return s->states.at[pfaff__cell_of(&s->graph, leaf).b].value;
}

void pfaff__derive_start(pfaff_system *s)
{
    derive_settling(s);
    pfaff__graph *g = &s->graph;
    pfaff__nodes *results = &s->results[PROGRAM_START];
    s->held = PFAFF__NEW(&s->heap, bool, s->ny);
    for (size_t i = 0; i < 2 * s->n; i++)
        PFAFF__PUSH(&s->heap, *results, PFAFF__ZERO);
    pfaff__rewriter rewriter = {.uses = USES(VAR_STATE), .leaf = state_so_far, .user = s};
    for (size_t i = 0; i < s->states.count; i++) {
        pfaff__node value = s->states.at[i].value = pfaff__rewrite(g, &rewriter, s->states.at[i].value);
        s->states_follow_coordinates = s->states_follow_coordinates || pfaff__uses(g, value) & USES_COORDINATES;
        PFAFF__PUSH(&s->heap, *results, value);
    }
    pfaff__rewriter_release(g, &rewriter);
    place_starts(s);
    pfaff__node until = s->until == PFAFF__NONE ? pfaff__number(g, NAN) : s->until;
    PFAFF__PUSH(&s->heap, *results, until);
    for (size_t i = 0; i < s->requirements.count; i++)
        PFAFF__PUSH(&s->heap, *results, s->requirements.at[i].margin);
}

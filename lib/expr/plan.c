/* Which nodes need a series, how far each runs ahead, and in what order a stage works them out. */
#include "expr/derivative.h"
#include "expr/recurrence.h"

#define USES_FLOW (USES_COORDINATES | USES_SOLUTION | USES(VAR_STATE) | USES(VAR_TIME))
#define USES_UNKNOWN (USES(VAR_SIGNAL) | USES(VAR_ENERGY) | USES(VAR_GRIP))

/* The mark in c tells it from a rate that was never resolved. */
static pfaff__node shift_by(pfaff__graph *g, pfaff__node node, unsigned depth)
{
    return pfaff__intern(g, OP_RATE, node, pfaff__number(g, depth), PFAFF__ONE);
}

pfaff__node pfaff__shifted(pfaff__graph *g, pfaff__node node)
{
    pfaff__cell cell = pfaff__cell_of(g, node);
    if (pfaff__is_fixed(g, node) || (cell.op == OP_VARIABLE && cell.a <= VAR_VELOCITY))
        return pfaff__rate(g, node);
    if (cell.op == OP_NEG)
        return pfaff__neg(g, pfaff__shifted(g, cell.a));
    if (cell.op == OP_MUL && pfaff__is_fixed(g, cell.a))
        return pfaff__mul(g, cell.a, pfaff__shifted(g, cell.b));
    bool is_shift = cell.op == OP_RATE && cell.c == PFAFF__ONE;
    return is_shift ? shift_by(g, cell.a, pfaff__depth_of(g, cell) + 1) : shift_by(g, node, 1);
}

static pfaff__course course_of_cell(const pfaff__recurrences *r, pfaff__cell cell)
{
    const uint8_t *course = r->course.at;
    if (cell.op == OP_RATE)
        return cell.c == PFAFF__ONE ? course[cell.a] : COURSE_ROUGH;
    if (pfaff__arity(cell.op) == 0)
        return cell.uses & USES_UNKNOWN ? COURSE_ROUGH : cell.uses & USES_FLOW ? COURSE_SMOOTH : COURSE_STILL;
    if (cell.op == OP_SELECT && pfaff__uses(r->g, cell.a) == USES(VAR_CONTROL))
        return course[cell.c]; /* a side that is held */
    if (cell.op == OP_AT_MOST && cell.a == cell.b)
        return COURSE_STILL; /* a test for NaN */
    uint8_t most = course[cell.a] > course[cell.b] ? course[cell.a] : course[cell.b];
    most = course[cell.c] > most ? course[cell.c] : most;
    bool jumps = cell.op == OP_ABS || cell.op == OP_SIGN || (cell.op >= OP_MIN && cell.op <= OP_AT_MOST) ||
                 cell.op > OP_SELECT || (cell.op == OP_SELECT && course[cell.a] != COURSE_STILL);
    return most == COURSE_SMOOTH && jumps ? COURSE_ROUGH : (pfaff__course)most;
}

pfaff__course pfaff__course_of(pfaff__recurrences *r, pfaff__node node)
{
    PFAFF__RESERVE(r->g->heap, r->course, r->g->cells.count);
    for (; r->course.count <= node; r->course.count++)
        r->course.at[r->course.count] = course_of_cell(r, r->g->cells.at[r->course.count]);
    return (pfaff__course)r->course.at[node];
}

/* The derivative of a function by one operand, in a form whose own derivatives come to an end. */
static pfaff__node closed_slope(pfaff__graph *g, pfaff__node node, unsigned which)
{
    pfaff__cell cell = pfaff__cell_of(g, node);
    if (cell.op != OP_POW || which == 1)
        return pfaff__slope_of(g, node, which);
    /* A base that a kink holds at zero, as in max(0, x)^1.5, has no slope to divide. */
    pfaff__node is_zero = pfaff__intern(g, OP_DIV, cell.a, cell.a, 0);
    return pfaff__select(g, pfaff__intern(g, OP_AT_MOST, is_zero, is_zero, 0),
                         pfaff__mul(g, cell.b, pfaff__div(g, node, cell.a)), PFAFF__ZERO);
}

/* What one term needs at a stage. The members of a pair are kept for its history, and need not be read. */
typedef struct {
    struct {
        pfaff__node node;
        unsigned lead;
        bool is_read;
    } at[6];
    size_t count, pairs;
    pfaff__pair pair[2];
} needs;

static bool is_smooth(pfaff__recurrences *r, pfaff__node node)
{
    return pfaff__course_of(r, node) != COURSE_STILL;
}

static void need(pfaff__recurrences *r, needs *list, pfaff__node node, unsigned lead, bool is_read)
{
    if (!is_smooth(r, node))
        return;
    list->at[list->count].node = node;
    list->at[list->count].lead = lead;
    list->at[list->count++].is_read = is_read;
}

static unsigned lead_of(const pfaff__recurrences *r, pfaff__node node)
{
    uint32_t term = pfaff__map_get(&r->term_of, node);
    return term == PFAFF__NONE ? 0 : r->terms.at[term].lead;
}

static bool is_of_positions(const pfaff__recurrences *r, pfaff__node node)
{
    return !(pfaff__uses(r->g, node) & (USES_SOLUTION | USES_RATE | USES(VAR_VELOCITY) | USES(VAR_STATE)));
}

/* What depends on positions alone can run ahead, and then leaves a stage less to wait for. */
static void need_product(pfaff__recurrences *r, needs *list, pfaff__node a, pfaff__node b, unsigned lead)
{
    bool swap =
        is_of_positions(r, a) != is_of_positions(r, b) ? is_of_positions(r, b) : lead_of(r, b) > lead_of(r, a);
    pfaff__node left = swap ? b : a, right = swap ? a : b;
    bool is_ahead = left != right && lead_of(r, left) > lead;
    need(r, list, left, lead == 0 && is_of_positions(r, left) && !is_of_positions(r, right) ? 1 : lead, false);
    need(r, list, left, lead, !is_ahead);
    need(r, list, right, lead, true);
    list->pair[list->pairs++] = (pfaff__pair){left, right, (uint8_t)lead, is_ahead};
}

static void need_function(pfaff__recurrences *r, needs *list, pfaff__node node, unsigned lead)
{
    pfaff__cell cell = pfaff__cell_of(r->g, node);
    for (unsigned k = 0; k < pfaff__arity(cell.op); k++) {
        pfaff__node operand = pfaff__operand(cell, k);
        if (!is_smooth(r, operand))
            continue;
        pfaff__node ramp = shift_by(r->g, operand, 0), slope = closed_slope(r->g, node, k);
        need(r, list, operand, lead, true);
        need(r, list, ramp, lead, false);
        need(r, list, slope, lead, false);
        list->pair[list->pairs++] = (pfaff__pair){ramp, slope, (uint8_t)lead, false};
    }
}

static void need_for_leaf(pfaff__recurrences *r, needs *list, pfaff__cell cell, unsigned lead)
{
    pfaff__cell inner = pfaff__cell_of(r->g, cell.a);
    if (cell.op == OP_VARIABLE && cell.a == VAR_STATE)
        need(r, list, r->state_rates[cell.b], lead - 1, true);
    else if (cell.op != OP_RATE)
        return;
    else if (cell.b == PFAFF__ZERO && lead > 0 && inner.op == OP_VARIABLE && inner.a == VAR_POSITION)
        need(r, list, pfaff__variable(r->g, VAR_VELOCITY, inner.b), lead - 1, true);
    else
        need(r, list, cell.a, lead + pfaff__depth_of(r->g, cell), true);
}

static void list_needs(pfaff__recurrences *r, pfaff__node node, unsigned lead, needs *list)
{
    pfaff__cell cell = pfaff__cell_of(r->g, node);
    list->count = list->pairs = 0;
    if (pfaff__arity(cell.op) == 0) {
        need_for_leaf(r, list, cell, lead);
    } else if (cell.op == OP_MUL && is_smooth(r, cell.a) && is_smooth(r, cell.b)) {
        need_product(r, list, cell.a, cell.b, lead);
    } else if (cell.op == OP_NEG || (cell.op >= OP_ADD && cell.op <= OP_DIV) || cell.op == OP_SQRT) {
        need(r, list, cell.a, lead, true);
        need(r, list, cell.b, lead, true);
        if (cell.op == OP_SQRT || (cell.op == OP_DIV && is_smooth(r, cell.b)))
            list->pair[list->pairs++] =
                (pfaff__pair){cell.op == OP_DIV ? cell.b : node, node, (uint8_t)lead, false};
    } else if (cell.op == OP_SELECT) {
        need(r, list, cell.b, lead, true);
        need(r, list, cell.c, lead, true);
    } else {
        need_function(r, list, node, lead);
    }
}

/* Returns false if the node cannot run so far ahead. */
static bool raise_lead(pfaff__recurrences *r, pfaff__nodes *due, pfaff__node node, unsigned lead)
{
    pfaff__cell cell = pfaff__cell_of(r->g, node);
    unsigned own = 0, most = 2;
    if (cell.op == OP_VARIABLE) {
        own = cell.a == VAR_POSITION ? 2 : !(cell.uses & USES_SOLUTION);
        most = cell.a == VAR_STATE || cell.a == VAR_TIME ? 2 : own;
    }
    lead = lead > own ? lead : own;
    if (pfaff__map_get(&r->term_of, node) == PFAFF__NONE) {
        pfaff__map_set(r->g, &r->term_of, node, (uint32_t)r->terms.count);
        PFAFF__PUSH(r->g->heap, r->terms, (pfaff__series_term){node, .pair = {PFAFF__NONE, PFAFF__NONE}});
    } else if (lead <= lead_of(r, node)) {
        return true;
    }
    r->terms.at[r->term_of.at[node]].lead = (uint8_t)lead;
    PFAFF__PUSH(r->g->heap, *due, node);
    return lead <= most && pfaff__course_of(r, node) == COURSE_SMOOTH;
}

static bool find_leads(pfaff__recurrences *r, const pfaff__node *roots, size_t count, pfaff__nodes *due)
{
    bool is_sound = true;
    for (size_t i = 0; i < count && is_sound; i++) {
        is_sound = !is_smooth(r, roots[i]) || raise_lead(r, due, roots[i], 0);
        while (due->count && is_sound) {
            pfaff__node node = due->at[--due->count];
            needs list;
            list_needs(r, node, lead_of(r, node), &list);
            for (size_t k = 0; k < list.count && is_sound; k++)
                is_sound = raise_lead(r, due, list.at[k].node, list.at[k].lead);
        }
    }
    return is_sound;
}

/* Pushes what the term reads of this stage and is not yet placed. Without any, the term is complete. */
static bool complete(pfaff__recurrences *r, pfaff__series_term *term, const bool *is_placed,
                     pfaff__nodes *stack)
{
    needs list;
    size_t depth = stack->count;
    list_needs(r, term->node, term->lead, &list);
    for (size_t k = 0; k < list.count; k++) {
        uint32_t other = r->term_of.at[list.at[k].node];
        if (list.at[k].is_read && list.at[k].lead < r->terms.at[other].lead)
            r->terms.at[other].is_recalled = true;
        else if (list.at[k].is_read && !is_placed[other])
            PFAFF__PUSH(r->g->heap, *stack, other);
    }
    for (size_t k = 0; k < list.pairs && stack->count == depth; k++) {
        term->pair[k] = (uint32_t)r->pairs.count;
        PFAFF__PUSH(r->g->heap, r->pairs, list.pair[k]);
    }
    return stack->count == depth;
}

static void sort_terms(pfaff__recurrences *r, pfaff__nodes *stack)
{
    size_t count = r->terms.count, placed = 0;
    bool *is_placed = PFAFF__NEW(r->g->heap, bool, count);
    uint32_t *order = PFAFF__NEW(r->g->heap, uint32_t, count);
    for (uint32_t first = 0; first < count; first++) {
        PFAFF__PUSH(r->g->heap, *stack, first);
        while (stack->count) {
            uint32_t i = stack->at[stack->count - 1];
            if (!is_placed[i] && !complete(r, &r->terms.at[i], is_placed, stack))
                continue;
            stack->count--;
            if (!is_placed[i])
                order[placed++] = i;
            is_placed[i] = true;
        }
    }
    pfaff__series_term *sorted = pfaff__take_raw(r->g->heap, count, sizeof *sorted);
    for (uint32_t i = 0; i < count; i++) {
        sorted[i] = r->terms.at[order[i]];
        r->term_of.at[sorted[i].node] = i;
    }
    pfaff__give_back(r->g->heap, r->terms.at);
    r->terms.at = sorted;
    r->terms.room = count;
}

bool pfaff__plan_series(pfaff__recurrences *r, const pfaff__node *roots, size_t count)
{
    pfaff__nodes stack = {0};
    pfaff__map_clear(r->g, &r->term_of);
    r->terms.count = r->pairs.count = 0;
    if (!find_leads(r, roots, count, &stack))
        return false;
    sort_terms(r, &stack);
    pfaff__course_of(r, (pfaff__node)r->g->cells.count - 1);
    return true;
}

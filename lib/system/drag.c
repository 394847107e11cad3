#include "system/drag.h"
#include "base/forest.h"
#include "base/sort.h"
#include "system/equations.h"
#include <stdlib.h>
#include <string.h>

static pfaff__node force_on(const pfaff_system *s, size_t i)
{
    return s->results[PROGRAM_INERTIA].at[s->mass.column.count + i];
}

/* Until it is resolved, the rate of a state may hide a velocity. */
static bool may_use_velocities(const pfaff_system *s, pfaff__node node)
{
    return pfaff__uses(&s->graph, node) & (USES(VAR_VELOCITY) | USES_RATE | USES(VAR_ENERGY));
}

typedef struct {
    bool has_mass, has_drag;
    ptrdiff_t freedoms; /* its coordinates, less the rows that may hold for good */
} group;

static bool takes_a_freedom(const pfaff_system *s, size_t row)
{
    const pfaff_constraint *c = s->rows.at[row].constraint;
    return !c->is_motor && (!c->side || c->watched) && c->condition == PFAFF__NONE;
}

/* Leaves each unknown's group in `root`. A row with no entries is a group of its own. */
static void survey(const pfaff_system *s, uint32_t *root, group *groups)
{
    for (uint32_t i = 0; i < s->n + s->m; i++)
        root[i] = i;
    for (uint32_t k = 0; k < s->m; k++) {
        for (size_t at = s->jacobian.first.at[k]; at < s->jacobian.first.at[k + 1]; at++)
            pfaff__unite(root, (uint32_t)s->n + k, s->jacobian.column.at[at]);
    }
    for (size_t i = 0; i < s->servos.count; i++)
        pfaff__unite(root, (uint32_t)s->n + s->servos.at[i].motor, (uint32_t)s->n + s->servos.at[i].prescribed);
    for (uint32_t i = 0; i < s->n + s->m; i++)
        root[i] = pfaff__root_of(root, i);
    for (size_t i = 0; i < s->n; i++) {
        for (size_t at = s->mass.first.at[i]; at < s->mass.first.at[i + 1]; at++)
            groups[root[i]].has_mass = groups[root[s->mass.column.at[at]]].has_mass = true;
        groups[root[i]].has_drag |= may_use_velocities(s, force_on(s, i));
        groups[root[i]].freedoms++;
    }
    for (size_t k = 0; k < s->m; k++)
        groups[root[s->n + k]].freedoms -= takes_a_freedom(s, k);
}

void pfaff__find_drag(pfaff_system *s)
{
    if (s->dynamics.count)
        return;
    uint32_t *root = PFAFF__NEW(&s->job.scratch, uint32_t, s->n + s->m);
    group *groups = PFAFF__NEW(&s->job.scratch, group, s->n + s->m);
    survey(s, root, groups);
    bool is_needed = false;
    for (size_t i = 0; i < s->n; i++) {
        is_needed |= !groups[i].has_mass && groups[i].has_drag && groups[i].freedoms > 0;
        s->is_first_order |= groups[i].has_drag && s->mass.column.count == 0;
    }
    if (is_needed) {
        s->drag = PFAFF__NEW(&s->heap, pfaff__drag, 1);
        s->drag->moves = PFAFF__NEW(&s->heap, bool, s->n + s->m);
        for (size_t i = 0; i < s->n + s->m; i++)
            s->drag->moves[i] = root[i] < s->n && !groups[root[i]].has_mass;
    }
}

static pfaff__node without_input_rate(void *user, pfaff__node leaf)
{
    const pfaff_system *s = user;
    return pfaff__uses(&s->graph, pfaff__cell_of(&s->graph, leaf).a) == USES(VAR_INPUT) ? PFAFF__ZERO : leaf;
}

pfaff__node pfaff__excuse_inputs(pfaff_system *s, size_t result_of_rows, pfaff__node node)
{
    size_t row = result_of_rows - s->jacobian.column.count;
    if (result_of_rows < s->jacobian.column.count || row >= s->m || !pfaff__is_dragged(s, s->n + row))
        return node;
    pfaff__rewriter rewriter = {.uses = USES_RATE, .leaf = without_input_rate, .user = s};
    node = pfaff__rewrite(&s->graph, &rewriter, node);
    pfaff__rewriter_release(&s->graph, &rewriter);
    return node;
}

/* The model still compiles, so that its equations can be read. */
static void refuse(pfaff_system *s, const char *role, const char *name, pfaff__place place, const char *why)
{
    pfaff__message *refusal = &s->drag->refusal;
    if (refusal->text[0])
        return;
    pfaff__append(refusal, "%s ", role);
    pfaff__append_origin(refusal, name, place);
    pfaff__append(refusal, " %s, which is not available where drag moves coordinates that have no mass", why);
}

static bool uses_dragged_acceleration(pfaff_system *s, pfaff__node node)
{
    pfaff__nodes *order = &s->graph.order;
    pfaff__walk(&s->graph, &node, 1, USES(VAR_ACCELERATION), NULL, order);
    for (size_t i = 0; i < order->count; i++) {
        pfaff__cell cell = pfaff__cell_of(&s->graph, order->at[i]);
        if (cell.op == OP_VARIABLE && s->drag->moves[cell.b])
            return true;
    }
    return false;
}

static const char *fault_of_row(pfaff_system *s, size_t k)
{
    const pfaff_constraint *c = s->rows.at[k].constraint;
    if (pfaff__from_callbacks(c))
        return "comes from callbacks";
    if (s->frictions.count && (uses_dragged_acceleration(s, s->results[PROGRAM_LIMITS].at[k]) ||
                               uses_dragged_acceleration(s, s->results[PROGRAM_LIMITS].at[s->m + k])))
        return "has a limit that uses an acceleration";
    return !s->drag->moves[s->n + k]        ? NULL
           : c->has_friction && !c->watched ? "has friction"
           : c->is_motor                    ? "is a motor that acts elsewhere than it prescribes"
           : s->rows.at[k].kind == PFAFF_CONSTRAINT_CHETAEV ? "is not linear in the velocities"
           : c->restitution != PFAFF__ZERO                  ? "has a restitution"
                                                            : NULL;
}

static void check_laws(pfaff_system *s)
{
    for (size_t k = 0; k < s->m; k++) {
        const char *fault = fault_of_row(s, k);
        if (fault)
            refuse(s, "constraint", s->rows.at[k].constraint->name, s->rows.at[k].constraint->place, fault);
    }
    for (size_t i = 0; i < s->triggers.count; i++) {
        const pfaff__trigger *event = &s->triggers.at[i];
        for (size_t k = event->first_reset; k < event->first_reset + event->resets; k++) {
            pfaff__cell variable = pfaff__cell_of(&s->graph, s->resets.at[k].variable);
            if (variable.a == VAR_VELOCITY && s->drag->moves[variable.b])
                refuse(s, "event", event->name, event->place, "sets a velocity that the forces decide");
        }
    }
}

/* A part of the entry of R that lies in a row and a column, or of its mirror image. */
typedef struct {
    uint32_t row, column;
    bool is_mirrored;
    pfaff__node value;
} entry;

typedef PFAFF__LIST(entry) entries;

static int by_place(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    return a->row != b->row         ? (a->row > b->row) - (a->row < b->row)
           : a->column != b->column ? (a->column > b->column) - (a->column < b->column)
                                    : a->is_mirrored - b->is_mirrored;
}

/* Drag from Rayleigh's function alone is symmetric, though its mirrored entries need not look alike. */
static bool is_surely_symmetric(const pfaff_system *s)
{
    bool is_plain = !s->on_velocities.applied && !may_use_velocities(s, s->whole_lagrangian) &&
                    !(pfaff__uses(&s->graph, s->dissipation) & (USES_RATE | USES(VAR_ENERGY)));
    for (size_t i = 0; i < s->on_positions.applied; i++)
        is_plain &= !may_use_velocities(s, s->on_positions.force.at[i]);
    return is_plain;
}

/* The lower triangles of M and of R, in order. */
static entries list_entries(pfaff_system *s, bool is_symmetric)
{
    entries list = {0};
    for (uint32_t i = 0; i < s->n; i++) {
        for (size_t at = s->mass.first.at[i]; at < s->mass.first.at[i + 1]; at++)
            PFAFF__PUSH(&s->job.scratch, list,
                        (entry){i, s->mass.column.at[at], false, s->results[PROGRAM_INERTIA].at[at]});
        if (!s->drag->moves[i])
            continue;
        pfaff__gradient(&s->graph, force_on(s, i), USES(VAR_VELOCITY), &s->partials);
        for (size_t k = 0; k < s->partials.count; k++) {
            uint32_t j = s->partials.at[k].index;
            if (!s->drag->moves[j] || (is_symmetric && j > i))
                continue;
            pfaff__node value = pfaff__neg(&s->graph, s->partials.at[k].value);
            s->drag->is_linear &= !(pfaff__uses(&s->graph, value) & USES(VAR_VELOCITY));
            PFAFF__PUSH(&s->job.scratch, list, (entry){j > i ? j : i, j > i ? i : j, j > i, value});
        }
    }
    pfaff__sort(&s->job.scratch, list.at, list.count, sizeof *list.at, by_place);
    return list;
}

static void put_drag_for_mass(pfaff_system *s)
{
    pfaff__graph *g = &s->graph;
    bool is_symmetric = is_surely_symmetric(s), *is_skewed = PFAFF__NEW(&s->job.scratch, bool, s->n);
    entries list = list_entries(s, is_symmetric);
    pfaff__pattern pattern = {0};
    pfaff__nodes results = {0}, *skew = &s->results[PROGRAM_SKEW];
    PFAFF__PUSH(&s->heap, pattern.first, 0);
    for (size_t i = 0, at = 0; i < s->n; i++) {
        while (at < list.count && list.at[at].row == i) {
            uint32_t j = list.at[at].column;
            pfaff__node pair[2] = {PFAFF__ZERO, PFAFF__ZERO};
            for (; at < list.count && list.at[at].row == i && list.at[at].column == j; at++)
                pair[list.at[at].is_mirrored] = list.at[at].value;
            bool is_even = is_symmetric || j == i || !s->drag->moves[i] || pair[0] == pair[1];
            PFAFF__PUSH(&s->heap, pattern.column, j);
            PFAFF__PUSH(&s->heap, results,
                        is_even ? pair[0] : pfaff__scale(g, 0.5, pfaff__add(g, pair[0], pair[1])));
            PFAFF__PUSH(&s->heap, *skew,
                        is_even ? PFAFF__ZERO : pfaff__scale(g, 0.5, pfaff__sub(g, pair[0], pair[1])));
            is_skewed[i] |= !is_even;
            is_skewed[j] |= !is_even;
        }
        PFAFF__PUSH(&s->heap, pattern.first, (uint32_t)pattern.column.count);
    }
    for (uint32_t i = 0; i < s->n; i++) {
        PFAFF__PUSH(&s->heap, results, force_on(s, i));
        if (is_skewed[i])
            PFAFF__PUSH(&s->heap, s->drag->skewed, i);
    }
    skew->count = s->drag->skewed.count ? skew->count : 0;
    s->mass = pattern;
    s->results[PROGRAM_INERTIA] = results;
}

/* Inputs only jump, and the changes of multipliers and of dragged velocities are the unknowns. */
static pfaff__node known_part(void *user, pfaff__node leaf)
{
    pfaff_system *s = user;
    pfaff__cell cell = pfaff__cell_of(&s->graph, leaf);
    if (cell.op == OP_VARIABLE)
        return s->drag->moves[cell.b] ? PFAFF__ZERO : leaf;
    cell = pfaff__cell_of(&s->graph, cell.a);
    if (cell.a == VAR_SIGNAL)
        refuse(s, "signal", s->signals.at[cell.b].name, (pfaff__place){0}, "enters a force with no known rate");
    return cell.a == VAR_STATE ? s->results[PROGRAM_RATES].at[cell.b] : PFAFF__ZERO;
}

static void check_states(pfaff_system *s, const pfaff__node *balance)
{
    pfaff__nodes order = {0};
    pfaff__walk(&s->graph, balance, s->n, USES(VAR_STATE), NULL, &order);
    for (size_t i = 0; i < order.count; i++) {
        pfaff__cell cell = pfaff__cell_of(&s->graph, order.at[i]);
        if (cell.op == OP_VARIABLE && uses_dragged_acceleration(s, s->results[PROGRAM_RATES].at[cell.b]))
            refuse(s, "state", s->states.at[cell.b].name, s->states.at[cell.b].place,
                   "enters a force and has an acceleration in its rate");
    }
    pfaff__give_back(&s->heap, order.at);
}

static void derive_rate_of_balance(pfaff_system *s)
{
    pfaff__graph *g = &s->graph;
    pfaff__node *balance = PFAFF__NEW(&s->job.scratch, pfaff__node, s->n);
    for (size_t i = 0; i < s->n; i++)
        balance[i] = s->drag->moves[i] ? force_on(s, i) : PFAFF__ZERO;
    for (size_t k = 0; k < s->m; k++) {
        pfaff__node multiplier = pfaff__variable(g, VAR_MULTIPLIER, k);
        for (size_t at = s->jacobian.first.at[k]; at < s->jacobian.first.at[k + 1] && s->drag->moves[s->n + k];
             at++) {
            pfaff__node *sum = &balance[s->jacobian.column.at[at]],
                        push = pfaff__mul(g, multiplier, s->results[PROGRAM_ROWS].at[at]);
            if (!takes_a_freedom(s, k)) /* a row that is off need not be finite */
                push = pfaff__select(g, multiplier, push, PFAFF__ZERO);
            *sum = pfaff__add(g, *sum, push);
        }
    }
    check_states(s, balance);
    pfaff__rewriter rewriter = {.uses = USES_RATE | USES(VAR_ACCELERATION), .leaf = known_part, .user = s};
    for (size_t i = 0; i < s->n; i++) {
        pfaff__node rate = pfaff__rewrite(g, &rewriter, pfaff__rate(g, balance[i]));
        PFAFF__PUSH(&s->heap, s->results[PROGRAM_DRAG], rate);
    }
    pfaff__rewriter_release(g, &rewriter);
}

void pfaff__derive_drag(pfaff_system *s)
{
    if (!s->drag)
        return;
    s->drag->is_linear = true;
    check_laws(s);
    put_drag_for_mass(s);
    derive_rate_of_balance(s);
}

pfaff_status pfaff__refuse_drag(const pfaff_system *s, pfaff__message *message, pfaff_status status,
                                const char *what)
{
    if (!s->drag)
        return PFAFF_OK;
    size_t i = 0;
    while (!s->drag->moves[i])
        i++;
    return pfaff__fail(message, status,
                       "%s not available for a first-order model: '%s' has no mass, and drag moves it", what,
                       s->coordinates.at[i].name);
}

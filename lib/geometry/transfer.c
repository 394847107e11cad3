#include "geometry/transfer.h"
#include "base/text.h"
#include "geometry/noise.h"
#include <string.h>

static uint32_t variable_of(const pfaff__transfer *c, pfaff__partial p)
{
    return p.index + (p.kind == VAR_VELOCITY ? (uint32_t)c->n : 0);
}

static pfaff__jet jet_of(pfaff__transfer *c, pfaff__nodes functions)
{
    pfaff__space *space = c->space;
    pfaff__graph *g = space->g;
    pfaff__jet jet = {.count = functions.count, .scale = pfaff__zeros(space->heap, functions.count)};
    pfaff__node *weights = PFAFF__NEW(space->heap, pfaff__node, jet.count);
    jet.values = pfaff__formula_of(space, functions.at, jet.count);
    for (uint32_t k = 0; k < jet.count; k++) {
        weights[k] = pfaff__variable(g, VAR_MULTIPLIER, k);
        pfaff__gradient(g, functions.at[k], USES_COORDINATES, &space->partials);
        for (size_t i = 0; i < space->partials.count; i++) {
            PFAFF__PUSH(space->heap, jet.first, (pfaff__pair){k, variable_of(c, space->partials.at[i])});
            PFAFF__PUSH(space->heap, functions, space->partials.at[i].value);
        }
    }
    pfaff__partials slopes = {0};
    pfaff__pull_back(g, functions.at, weights, jet.count, USES_COORDINATES, &slopes);
    for (size_t k = 0; k < slopes.count; k++) {
        pfaff__gradient(g, slopes.at[k].value, USES_COORDINATES, &space->partials);
        for (size_t i = 0; i < space->partials.count; i++) {
            pfaff__pair pair = {variable_of(c, slopes.at[k]), variable_of(c, space->partials.at[i])};
            if (pair.i < pair.j)
                continue;
            PFAFF__PUSH(space->heap, jet.second, pair);
            PFAFF__PUSH(space->heap, functions, space->partials.at[i].value);
        }
        pfaff__poll(&space->job);
    }
    jet.slopes = pfaff__formula_of(space, functions.at, functions.count);
    return jet;
}

static pfaff__node take_metric(pfaff__transfer *c, pfaff__node *metric)
{
    pfaff__space *space = c->space;
    pfaff__graph *g = space->g;
    c->is_by_drag = !pfaff__mass_nodes(space, metric);
    if (c->is_by_drag && !pfaff__drag_nodes(space, false, metric))
        pfaff__throw(&space->job, PFAFF_E_MODEL,
                     "the model has no kinetic energy, by which to measure a path; add one, as in \"kinetic "
                     "(x'^2 + y'^2)/2\"");
    pfaff__require_metric(space, metric, c->is_by_drag);
    pfaff__node energy = PFAFF__ZERO;
    for (size_t i = 0; i < c->n; i++) {
        pfaff__node momentum = PFAFF__ZERO;
        for (size_t j = 0; j <= i; j++) {
            pfaff__node *lower = &metric[i * c->n + j], *upper = &metric[j * c->n + i];
            if (*lower != *upper)
                *lower = *upper = pfaff__scale(g, 0.5, pfaff__add(g, *lower, *upper));
            pfaff__node term = pfaff__mul(g, *lower, pfaff__variable(g, VAR_VELOCITY, j));
            momentum = pfaff__add(g, momentum, pfaff__scale(g, i == j ? 0.5 : 1, term));
        }
        energy = pfaff__add(g, energy, pfaff__mul(g, momentum, pfaff__variable(g, VAR_VELOCITY, i)));
    }
    return energy;
}

/* A bound on a speed that rest keeps clear of is met by going slowly. */
static bool is_speed_limit(pfaff__transfer *c, size_t row)
{
    pfaff__node at_rest = pfaff__slip_of(c->space->s, row);
    pfaff__shaken value;
    pfaff__set_to_zero(c->space, USES(VAR_VELOCITY), &at_rest, 1);
    return !(pfaff__uses(c->space->g, at_rest) & ~(USES(VAR_PARAMETER) | USES(VAR_INPUT))) &&
           pfaff__shake(c->space, pfaff__start_spot(c->space), &at_rest, 1, &value) &&
           c->space->s->rows.at[row].constraint->side * value.lane[0] > 0;
}

static void take_one_sided(pfaff__transfer *c, size_t k, pfaff__nodes *motion, pfaff__nodes *place)
{
    pfaff__space *space = c->space;
    const pfaff__row *row = &space->s->rows.at[k];
    bool is_limit = row->kind == PFAFF_CONSTRAINT_HOLONOMIC;
    if (!is_limit && !pfaff__from_callbacks(row->constraint) && is_speed_limit(c, k))
        return;
    pfaff__require_plain(space, k);
    pfaff__node node = pfaff__scale(space->g, row->constraint->side,
                                    is_limit ? pfaff__gap_of(space->s, k) : pfaff__slip_of(space->s, k));
    if (is_limit) {
        PFAFF__PUSH(space->heap, *place, node);
        PFAFF__PUSH(space->heap, c->limit_rows, k);
    } else {
        PFAFF__PUSH(space->heap, *motion, node);
    }
}

static void take_rows(pfaff__transfer *c, pfaff__node *entries, pfaff__nodes *motion, pfaff__nodes *place)
{
    pfaff__space *space = c->space;
    const pfaff_system *s = space->s;
    for (size_t k = 0; k < s->m; k++) {
        if (s->rows.at[k].constraint->condition != PFAFF__NONE &&
            !pfaff_constraint_is_drive(s->rows.at[k].constraint))
            pfaff__refuse_row(space, k, "has a 'while', but a steered path needs rows that always act");
        if (!space->geometry->binds[k])
            continue;
        pfaff__require_plain(space, k);
        pfaff__dense_row(space, k, entries + (c->n + c->bound++) * c->n);
        PFAFF__PUSH(space->heap, *motion, pfaff__slip_of(s, k));
    }
    for (size_t k = 0; k < s->m; k++) {
        if (!space->geometry->binds[k] && s->rows.at[k].constraint->side)
            take_one_sided(c, k, motion, place);
    }
    c->rows = motion->count - 1;
    c->limits = place->count;
}

static pfaff__node goal_of(pfaff__transfer *c, size_t goal)
{
    pfaff__space *space = c->space;
    const pfaff_system *s = space->s;
    const char *name = c->names[goal];
    pfaff_quantity quantity = PFAFF_TIME;
    size_t index = 0;
    if (!name || !isfinite(c->targets[goal]))
        pfaff__throw(&space->job, PFAFF_E_ARGUMENT, "each target needs a name and a finite value");
    for (size_t other = 0; other < goal; other++) {
        if (pfaff__same_name(name, c->names[other]))
            pfaff__throw(&space->job, PFAFF_E_ARGUMENT, "'%s' has two targets", name);
    }
    if (pfaff_system_find(s, name, &quantity, &index) != PFAFF_OK) {
        pfaff__suggestion suggestion = {.wrong = name};
        for (size_t j = 0; j < s->n + s->outputs.count; j++)
            pfaff__suggest(&suggestion, j < s->n ? s->coordinates.at[j].name : s->outputs.at[j - s->n].name);
        pfaff__throw(&space->job, PFAFF_E_ARGUMENT, "there is no coordinate or output '%s'%s", name,
                     pfaff__hint_of(&suggestion).text);
    }
    pfaff__node node = quantity == PFAFF_POSITIONS ? pfaff__variable(space->g, VAR_POSITION, index)
                       : quantity == PFAFF_OUTPUTS ? s->results[PROGRAM_OUTPUTS].at[index]
                                                   : PFAFF__ZERO;
    if ((pfaff__uses(space->g, node) & ~(USES(VAR_PARAMETER) | USES(VAR_INPUT))) != USES(VAR_POSITION))
        pfaff__throw(
            &space->job, PFAFF_E_ARGUMENT,
            "'%s' cannot be a target: that is a coordinate, or an output that follows from those alone", name);
    if (quantity == PFAFF_POSITIONS)
        c->change[index] = c->targets[goal] - space->geometry->y[index];
    return node;
}

static void find_turns(pfaff__transfer *c, pfaff__nodes motion)
{
    pfaff__space *space = c->space;
    pfaff__nodes order = {0}, slopes = {0};
    PFAFF__LIST(size_t) of = {0};
    pfaff__walk(space->g, motion.at, motion.count, USES(VAR_POSITION), NULL, &order);
    for (size_t i = 0; i < order.count; i++) {
        pfaff__cell cell = pfaff__cell_of(space->g, order.at[i]);
        if (cell.op != OP_SIN && cell.op != OP_COS && cell.op != OP_TAN)
            continue;
        pfaff__gradient(space->g, cell.a, USES(VAR_POSITION), &space->partials);
        for (size_t k = 0; k < space->partials.count; k++) {
            PFAFF__PUSH(space->heap, slopes, space->partials.at[k].value);
            PFAFF__PUSH(space->heap, of, space->partials.at[k].index);
        }
    }
    pfaff__shaken *values = PFAFF__NEW(space->heap, pfaff__shaken, slopes.count);
    pfaff__shake(space, pfaff__start_spot(space), slopes.at, slopes.count, values);
    for (size_t i = 0; i < of.count; i++)
        c->turn[of.at[i]] = fmin(c->turn[of.at[i]], 1 / fabs(values[i].lane[0]));
}

/* Where the target leaves a coordinate of a row free, that row comes out as NaN. */
static void check_target(pfaff__transfer *c)
{
    pfaff__space *space = c->space;
    const pfaff_system *s = space->s;
    pfaff__spot end = {pfaff__clone(space->heap, space->geometry->y, s->ny), space->setting[0], 0};
    for (size_t j = 0; j < c->n; j++) {
        end.y[j] += c->change[j];
        end.blur = fmax(end.blur, 100 * fabs(end.y[j]));
    }
    for (size_t k = 0; k < s->m; k++) {
        const pfaff_constraint *constraint = s->rows.at[k].constraint;
        pfaff__node gap = pfaff__gap_of(s, k);
        pfaff__shaken value;
        int side = space->geometry->binds[k] ? 0 : constraint->side;
        if ((space->geometry->binds[k] || side) && pfaff__shake(space, end, &gap, 1, &value) &&
            !pfaff__is_noise(value) && side * value.lane[0] <= 0)
            pfaff__throw(&space->job, PFAFF_E_SEARCH,
                         "the target cannot be reached: it breaks constraint '%s' by %s%s", constraint->name,
                         pfaff__show_digits(fabs(value.lane[0]), 3).text,
                         side ? "" : "; write it in exact formulas, or leave some of its coordinates free");
    }
}

static void check_metric(pfaff__transfer *c)
{
    const double *entries = pfaff__work_out(c->space, c->entries);
    if (pfaff__lift_factorize(&c->lift, entries)) {
        if (!c->space->geometry->is_singular && c->lift.chosen < c->bound)
            c->lift.rank = c->lift.chosen;
        return;
    }
    pfaff__message massless = {""};
    for (size_t j = 0; j < c->n; j++) {
        if (entries[j * c->n + j] == 0)
            pfaff__append(&massless, "%s%s", massless.text[0] ? ", " : "; there is none on ",
                          c->space->s->coordinates.at[j].name);
    }
    pfaff__throw(&c->space->job, PFAFF_E_MODEL,
                 "some admissible motion from the start has no %s, and so no length%s",
                 c->is_by_drag ? "drag" : "kinetic energy", massless.text);
}

pfaff__transfer pfaff__transfer_of(pfaff__space *space, const char *const *names, const double *targets,
                                   size_t count)
{
    size_t n = space->s->n;
    pfaff__transfer c = {.space = space, .n = n, .goals = count, .names = names, .targets = targets};
    if (!count || !names || !targets)
        pfaff__throw(&space->job, PFAFF_E_ARGUMENT, "a steered path needs a target");
    pfaff__require_small(space, "steering");
    pfaff__open_graph(space);
    c.weights = pfaff__weights(space, count + 1);
    c.effort = pfaff__zeros(space->heap, 1);
    c.change = pfaff__zeros(space->heap, 3 * n);
    c.turn = c.change + n;
    c.unit = c.turn + n;
    for (size_t j = 0; j < n; j++) {
        c.change[j] = NAN;
        c.turn[j] = INFINITY;
    }
    pfaff__node *entries = PFAFF__NEW(space->heap, pfaff__node, (n + space->s->m) * n);
    pfaff__node energy = take_metric(&c, entries);
    pfaff__nodes motion = {0}, place = {0};
    PFAFF__PUSH(space->heap, motion, energy);
    take_rows(&c, entries, &motion, &place);
    for (size_t goal = 0; goal < count; goal++) {
        pfaff__node node = goal_of(&c, goal);
        PFAFF__PUSH(space->heap, place, node);
    }
    c.lift = pfaff__lift_new(space, c.bound, 0);
    c.entries = pfaff__formula_of(space, entries, (n + c.bound) * n);
    check_metric(&c);
    check_target(&c);
    find_turns(&c, motion);
    c.motion = jet_of(&c, motion);
    c.place = jet_of(&c, place);
    pfaff__gauge_transfer(&c);
    return c;
}

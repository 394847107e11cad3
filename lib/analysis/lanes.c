/* The code of the lanes. All their decisions are nodes, so that they are vectors too; taylor.c has the reasons.
 */
#include "analysis/lanes.h"
#include <float.h>

/* Four square roots give the step. Lanes are limited by work and not by waiting, which favours a lower order.
 */
enum { ORDER = 16, MOST_PAIRS = 1000, MOST_WRITTEN = 160, MOST_VARIABLES = 400 };

typedef struct {
    pfaff__lanes *l;
    const pfaff_system *s;
    pfaff__graph g;
    pfaff__workshop shop;
    pfaff__fusion fusion;
    pfaff__node *y; /* as it is carried */
    pfaff__nodes roots, places;
} builder;

static pfaff__node carried(builder *b, size_t place)
{
    return pfaff__variable(&b->g, VAR_CONTROL, place - b->s->layout.offset[VAR_CONTROL]);
}

static pfaff__node scalar(builder *b, size_t which)
{
    return carried(b, b->l->carry + which);
}

/* The table takes the place of y. */
static pfaff__node term(builder *b, size_t column, size_t order)
{
    return pfaff__variable(&b->g, VAR_POSITION, (PFAFF__ROWS_BEFORE + order) * b->l->series.stride + column);
}

static pfaff__node number(builder *b, double value)
{
    return pfaff__number(&b->g, value);
}

static pfaff__node size_of(builder *b, pfaff__node x)
{
    return pfaff__call(&b->g, OP_ABS, x);
}

/* As pfaff__larger and pfaff__smaller. What is NaN fails a later test. */
static pfaff__node larger(builder *b, pfaff__node x, pfaff__node y)
{
    return pfaff__if_less(&b->g, y, x, x, y);
}

static pfaff__node smaller(builder *b, pfaff__node x, pfaff__node y)
{
    return pfaff__if_less(&b->g, x, y, x, y);
}

static pfaff__node largest(builder *b, const pfaff__node *x, size_t count)
{
    pfaff__node most = count ? size_of(b, x[0]) : PFAFF__ZERO;
    for (size_t i = 1; i < count; i++)
        most = larger(b, most, size_of(b, x[i]));
    return most;
}

/* The condition, if also x <= y; which a NaN is not. */
static pfaff__node and_at_most(builder *b, pfaff__node condition, pfaff__node x, pfaff__node y)
{
    return pfaff__select(&b->g, pfaff__make(&b->g, OP_AT_MOST, x, y, 0), condition, PFAFF__ZERO);
}

static pfaff__node and_finite(builder *b, pfaff__node condition, const pfaff__node *x, size_t count)
{
    for (size_t i = 0; i < count; i++)
        condition = and_at_most(b, condition, size_of(b, x[i]), number(b, DBL_MAX));
    return condition;
}

static void put(builder *b, pfaff__node node, size_t place)
{
    PFAFF__PUSH(b->g.heap, b->roots, node);
    PFAFF__PUSH(b->g.heap, b->places, (uint32_t)place);
}

static void finish(builder *b, pfaff__routine *routine)
{
    pfaff__routine_make(routine, &b->shop, &b->g, &b->s->layout, b->roots.at, b->places.at, b->roots.count);
    b->roots.count = b->places.count = 0;
}

/* A copy of some nodes, for another state and time. */
static pfaff__node *moved(builder *b, const pfaff__node *nodes, size_t count, const pfaff__node *y,
                          pfaff__node t)
{
    size_t n = b->s->n;
    pfaff__node *copy = PFAFF__NEW(b->g.heap, pfaff__node, count);
    for (size_t i = 0; i < count; i++)
        copy[i] = nodes[i];
    pfaff__replace(
        &(pfaff__replacement){
            &b->g, {[VAR_POSITION] = y, [VAR_VELOCITY] = y + n, [VAR_STATE] = y + 2 * n, [VAR_TIME] = &t}},
        copy, count);
    return copy;
}

/* In place. Returns the changes, the margin and the regularity. */
static const pfaff__node *project(builder *b, pfaff__node *y, pfaff__node t)
{
    const pfaff__node *change = moved(b, b->fusion.correction, 2 * b->s->n + 2, y, t);
    for (size_t i = 0; i < 2 * b->s->n; i++)
        y[i] = pfaff__add(&b->g, y[i], change[i]);
    return change;
}

static pfaff__node *copy_of_y(builder *b)
{
    pfaff__node *y = PFAFF__NEW(b->g.heap, pfaff__node, b->s->ny);
    for (size_t i = 0; i < b->s->ny; i++)
        y[i] = b->y[i];
    return y;
}

/* The greatest peak among the velocities, or the states. */
static pfaff__node reach_of(builder *b, size_t first)
{
    pfaff__node reach = carried(b, b->l->peak + first);
    for (size_t i = first + 1; i < (first == b->s->n ? 2 * first : b->s->ny); i++)
        reach = larger(b, reach, carried(b, b->l->peak + i));
    return reach;
}

/* The last step is judged once the rates at its end are known. */
static pfaff__node and_fits(builder *b, pfaff__node condition, const pfaff__node *rates)
{
    pfaff__graph *g = &b->g;
    pfaff__node share = pfaff__add(g, pfaff__scale(g, 100, scalar(b, CARRY_TOLERANCE)), number(b, 1e-12)),
                least = 0;
    for (size_t i = b->s->n; i < b->s->ny; i++) {
        if (i == b->s->n || i == 2 * b->s->n)
            least =
                pfaff__mul(g, pfaff__add(g, pfaff__scale(g, 1e-4, share), number(b, 1e-13)), reach_of(b, i));
        pfaff__node defect = size_of(b, pfaff__sub(g, carried(b, b->l->slope + i), rates[i]));
        condition = and_at_most(b, condition, pfaff__mul(g, scalar(b, CARRY_LAST), defect),
                                pfaff__add(g, pfaff__mul(g, share, carried(b, b->l->peak + i)), least));
    }
    return condition;
}

static pfaff__node change_of(builder *b, size_t column)
{
    pfaff__node guess = scalar(b, CARRY_GUESS),
                second = pfaff__mul(&b->g, guess, size_of(b, term(b, column, 2)));
    return pfaff__mul(&b->g, guess, larger(b, size_of(b, term(b, column, 1)), second));
}

static pfaff__node weight_of(builder *b, size_t column, size_t order, pfaff__node size)
{
    pfaff__graph *g = &b->g;
    pfaff__node back = pfaff__div(g, PFAFF__ONE, scalar(b, CARRY_GUESS));
    pfaff__node last = larger(b, size_of(b, term(b, column, order)),
                              pfaff__mul(g, back, size_of(b, term(b, column, order - 1))));
    return pfaff__div(g, order < ORDER ? pfaff__mul(g, back, last) : last,
                      pfaff__add(g, size, number(b, 1e-290)));
}

static pfaff__node allowed_length(builder *b)
{
    pfaff__graph *g = &b->g;
    const pfaff__expansion *x = &b->l->series;
    pfaff__node worst = number(b, 1e-300), reach = 0;
    for (size_t i = b->s->n; i < b->s->ny; i++) {
        if (i == b->s->n || i == 2 * b->s->n) {
            reach = reach_of(b, i);
            for (size_t j = i; j < (i == b->s->n ? 2 * i : b->s->ny); j++)
                reach = larger(b, reach, change_of(b, x->state_column + j));
        }
        pfaff__node peak = carried(b, b->l->peak + i);
        pfaff__node size =
            pfaff__scale(g, 0.5, pfaff__add(g, size_of(b, b->y[i]), change_of(b, x->state_column + i)));
        pfaff__node grows = pfaff__make(g, OP_AT_MOST, pfaff__scale(g, 0.55, peak), size, 0);
        size = pfaff__select(g, grows, larger(b, larger(b, size, peak), pfaff__scale(g, 1e-9, reach)), peak);
        worst = larger(b, worst, weight_of(b, x->state_column + i, ORDER, size));
    }
    for (size_t i = 0, column = x->watch_column; i < x->watches && x->watch[i].kind != WATCH_ROOT;
         i++, column++)
        worst = larger(
            b, worst,
            weight_of(b, column, ORDER - 1, larger(b, size_of(b, term(b, column, 0)), change_of(b, column))));
    pfaff__node share =
        pfaff__scale(g, PFAFF__LAST_TERMS, smaller(b, scalar(b, CARRY_TOLERANCE), number(b, 1e-4)));
    pfaff__node length = pfaff__div(g, share, worst);
    for (int k = 1; k < ORDER; k *= 2)
        length = pfaff__call(g, OP_SQRT, length);
    return length;
}

/* Returns the value at h, and leaves the slope there. */
static pfaff__node sum_series(builder *b, size_t column, pfaff__node h, pfaff__node *slope)
{
    pfaff__node value = term(b, column, ORDER);
    *slope = PFAFF__ZERO;
    for (size_t k = ORDER; k-- > 0;) {
        *slope = pfaff__add(&b->g, pfaff__mul(&b->g, *slope, h), value);
        value = pfaff__add(&b->g, pfaff__mul(&b->g, value, h), term(b, column, k));
    }
    return value;
}

/* By Bernstein's coefficients over the whole step. */
static pfaff__node and_inside(builder *b, pfaff__node condition, size_t index, pfaff__node h)
{
    pfaff__graph *g = &b->g;
    pfaff__watch watch = b->l->series.watch[index];
    pfaff__node c[ORDER], power = PFAFF__ONE;
    double ways = 1;
    for (size_t k = 0; k < ORDER; k++) {
        c[k] = pfaff__mul(g, pfaff__intern(g, OP_MUL, power, number(b, 1 / ways), 0),
                          term(b, b->l->series.watch_column + index, k));
        power = pfaff__mul(g, power, h);
        ways *= (double)(ORDER - 1 - k) / (double)(k + 1);
    }
    for (size_t round = 1; round < ORDER; round++) {
        for (size_t k = ORDER - 1; k >= round; k--)
            c[k] = pfaff__add(g, c[k], c[k - 1]);
    }
    pfaff__node low = watch.kind == WATCH_ROOT ? PFAFF__ZERO : carried(b, b->l->low + watch.reading);
    if (watch.kind == WATCH_RESERVE)
        low = pfaff__if_less(g, low, number(b, -DBL_MAX), low, PFAFF__ZERO);
    for (size_t k = 0; k < ORDER; k++) {
        condition = and_at_most(b, condition, low, c[k]);
        if (watch.kind == WATCH_READING)
            condition = and_at_most(b, condition, c[k], carried(b, b->l->high + watch.reading));
    }
    return condition;
}

/* A lane that does not step keeps what it has. */
static void update(builder *b, pfaff__node condition, pfaff__node value, size_t place)
{
    put(b,
        pfaff__select(&b->g, condition, value, place ? carried(b, place) : pfaff__variable(&b->g, VAR_TIME, 0)),
        place);
}

/* A guess that was far too long misjudges the sizes, so then the step only mends the guess. */
static void build_advance(builder *b)
{
    pfaff__graph *g = &b->g;
    pfaff__lanes *l = b->l;
    size_t n = b->s->n, ny = b->s->ny;
    pfaff__node t = pfaff__variable(g, VAR_TIME, 0), until = scalar(b, CARRY_UNTIL),
                guess = scalar(b, CARRY_GUESS);
    pfaff__node active = scalar(b, CARRY_ACTIVE),
                allowed = smaller(b, allowed_length(b), pfaff__scale(g, 8, guess));
    pfaff__node wanted = smaller(b, allowed, scalar(b, CARRY_LONGEST)), end = pfaff__add(g, t, wanted);
    end = pfaff__if_less(g, pfaff__add(g, end, pfaff__scale(g, 1e-6, wanted)), until, end, until);
    pfaff__node h = pfaff__intern(g, OP_SUB, end, t, 0),
                steps = and_at_most(b, active, guess, pfaff__scale(g, 3, allowed));
    pfaff__node *y = PFAFF__NEW(g->heap, pfaff__node, 2 * ny), *rates = y + ny, holds = PFAFF__ONE;
    for (size_t i = 0; i < ny; i++) {
        pfaff__node slope;
        y[i] = sum_series(b, l->series.state_column + i, h, &slope);
        rates[i] = term(b, l->series.state_column + i, 1);
        if (i >= n)
            update(b, steps, slope, l->slope + i);
    }
    const pfaff__node *change = project(b, y, end);
    for (size_t i = 0; i < ny; i++) {
        update(b, steps, y[i], l->y + i);
        if (i >= n)
            update(b, steps, larger(b, size_of(b, y[i]), carried(b, l->peak + i)), l->peak + i);
    }
    pfaff__node regularity = larger(b, change[2 * n + 1], scalar(b, CARRY_REGULARITY));
    holds = and_at_most(b, and_at_most(b, holds, number(b, DBL_MIN), change[2 * n]),
                        pfaff__scale(g, 1e-4, regularity), change[2 * n + 1]);
    holds = and_finite(b, holds, y, ny);
    for (size_t i = 0; i < l->series.watches; i++)
        holds = and_inside(b, holds, i, h);
    pfaff__node sound = and_fits(b, pfaff__select(g, steps, holds, PFAFF__ONE), rates);
    sound = and_at_most(b, sound, number(b, DBL_MIN), pfaff__variable(g, VAR_POSITION, l->series.margin));
    sound = and_at_most(b, sound, pfaff__add(g, pfaff__scale(g, 1e-13, until), number(b, 1e-100)), allowed);
    update(b, steps, end, 0);
    update(b, steps, h, l->carry + CARRY_LAST);
    update(b, steps, regularity, l->carry + CARRY_REGULARITY);
    update(b, active, smaller(b, allowed, pfaff__scale(g, 2, wanted)), l->carry + CARRY_GUESS);
    update(b, active, sound, l->carry + CARRY_SOUND);
    pfaff__node goes_on = pfaff__select(g, steps, pfaff__make(g, OP_LESS, end, until, 0), active);
    put(b, pfaff__select(g, goes_on, sound, PFAFF__ZERO), l->carry + CARRY_ACTIVE);
    finish(b, &l->advance);
}

/* The columns, and then whether they count. */
static void build_report(builder *b)
{
    pfaff__graph *g = &b->g;
    const pfaff_system *s = b->s;
    pfaff__node t = pfaff__variable(g, VAR_TIME, 0), *y = copy_of_y(b);
    project(b, y, t);
    const pfaff__node *motion =
        moved(b, b->fusion.motion, s->ny + 1 + s->m + pfaff__reading_count(s, false), y, t);
    pfaff__node *outputs = moved(b, s->results[PROGRAM_OUTPUTS].at, s->outputs.count + 1, y, t),
                *grips = moved(b, s->results[PROGRAM_GRIPS].at, s->frictions.count, y, t),
                *inputs = PFAFF__NEW(g->heap, pfaff__node, s->inputs.count);
    pfaff__replacement solution = {g,
                                   {[VAR_ACCELERATION] = motion + s->n, [VAR_MULTIPLIER] = motion + s->ny + 1}};
    pfaff__replace(&solution, outputs, s->outputs.count + 1);
    pfaff__replace(&solution, grips, s->frictions.count);
    for (size_t i = 0; i < s->inputs.count; i++)
        inputs[i] = pfaff__variable(g, VAR_INPUT, i);
    const pfaff__node *arrays[PFAFF__QUANTITIES] = {[PFAFF_TIME] = &t,
                                                    [PFAFF_POSITIONS] = y,
                                                    [PFAFF_VELOCITIES] = y + s->n,
                                                    [PFAFF_MULTIPLIERS] = motion + s->ny + 1,
                                                    [PFAFF_STATES] = y + 2 * s->n,
                                                    [PFAFF_INPUTS] = inputs,
                                                    [PFAFF_OUTPUTS] = outputs,
                                                    [PFAFF_ENERGY] = outputs + s->outputs.count,
                                                    [PFAFF_GRIPS] = grips};
    static const pfaff_quantity order[] = PFAFF__COLUMN_ORDER;
    for (size_t k = 0; k < sizeof order / sizeof *order; k++) {
        for (size_t i = 0; i < s->count[order[k]]; i++)
            put(b, arrays[order[k]][i], b->roots.count);
    }
    pfaff__node sound =
        and_at_most(b, and_fits(b, scalar(b, CARRY_SOUND), motion), number(b, DBL_MIN), motion[s->ny]);
    for (size_t i = 0; i < pfaff__reading_count(s, false); i++) {
        pfaff__node reading = motion[s->ny + 1 + s->m + i];
        sound = and_at_most(b, and_at_most(b, sound, carried(b, b->l->low + i), reading), reading,
                            carried(b, b->l->high + i));
    }
    put(b, and_finite(b, sound, b->roots.at, b->roots.count), b->roots.count);
    finish(b, &b->l->report);
}

/* Whether the start as written is on the constraints already, and regular; and then its end time. */
static void build_admission(builder *b)
{
    const pfaff_system *s = b->s;
    const pfaff__node *written =
        moved(b, s->results[PROGRAM_START].at, s->results[PROGRAM_START].count, b->y, PFAFF__ZERO);
    const pfaff__node *change = project(b, copy_of_y(b), PFAFF__ZERO);
    pfaff__node sound = and_at_most(b, PFAFF__ONE, number(b, DBL_MIN), change[2 * s->n]);
    sound = and_at_most(b, sound, number(b, 1e-12), change[2 * s->n + 1]);
    sound = and_finite(b, sound, change, 2 * s->n);
    for (size_t first = 0; first <= s->n; first += s->n)
        sound = and_at_most(b, sound, largest(b, change + first, s->n),
                            pfaff__scale(&b->g, 1e-14, largest(b, b->y + first, s->n)));
    for (size_t i = 0; i < s->requirements.count; i++)
        sound = and_at_most(b, sound, PFAFF__ZERO, written[s->ny + 1 + i]);
    for (size_t i = 0; i < s->parameters.count + s->inputs.count; i++) {
        pfaff__node value = carried(b, s->layout.offset[VAR_PARAMETER] + i);
        sound = and_finite(b, sound, &value, 1);
    }
    put(b, and_finite(b, sound, b->y, s->ny), 0);
    put(b, written[s->ny], 1);
    finish(b, &b->l->admit);
}

static void build_start(builder *b)
{
    const pfaff_system *s = b->s;
    for (size_t i = 0; i < s->results[PROGRAM_SETTLE].count; i++)
        put(b, s->results[PROGRAM_SETTLE].at[i], s->layout.offset[VAR_PARAMETER] + i);
    finish(b, &b->l->settle);
    const pfaff__node *y = PFAFF__NEW(b->g.heap, pfaff__node, s->ny);
    for (int pass = 0; pass < 3; pass++) /* as a run does */
        y = moved(b, s->results[PROGRAM_START].at, s->ny, y, PFAFF__ZERO);
    for (size_t i = 0; i < s->ny; i++)
        put(b, y[i], b->l->y + i);
    finish(b, &b->l->write);
    build_admission(b);
}

static bool suits_lanes(const pfaff_integrator *run)
{
    return run->started && run->variant && run->series && !run->variant->has_spares &&
           !run->series->has_rough_readings && run->projects && !run->feeds_back && !run->is_followed &&
           !run->replay.block && run->system->ny <= MOST_VARIABLES;
}

static void lay_out(pfaff__lanes *l, const pfaff_system *s)
{
    size_t readings = pfaff__reading_count(s, false);
    l->carry = s->setting_length;
    l->y = l->carry + CARRY_SCALARS;
    l->peak = l->y + s->ny;
    l->slope = l->peak + s->ny;
    l->low = l->slope + s->ny;
    l->high = l->low + readings;
    l->setting_length = l->high + readings;
}

void pfaff__make_lanes(pfaff__lanes *l, pfaff__job *job, pfaff__heap *heap, pfaff_integrator *run, size_t most)
{
    const pfaff_system *s = run->system;
    builder b = {
        .l = l,
        .s = s,
        .shop = {.job = job, .heap = heap, .target = pfaff__native_target(most < 8 ? (unsigned)most : 8)}};
    size_t width = b.shop.target.lanes;
    if (width == 1 || !suits_lanes(run))
        return;
    pfaff__graph_copy(&b.g, &job->scratch, &s->graph);
    pfaff__expansion_task task = {s, run->variant->mode, &b.fusion, false, MOST_PAIRS, MOST_WRITTEN, ORDER};
    if (pfaff__fuse(&b.g, &run->solver, task.mode, NULL, run->y, false, &b.fusion) ||
        pfaff__make_expansion(&l->series, &b.shop, &b.g, &task))
        return;
    lay_out(l, s);
    b.y = PFAFF__NEW(b.g.heap, pfaff__node, s->ny);
    for (size_t i = 0; i < s->ny; i++)
        b.y[i] = carried(&b, l->y + i);
    build_advance(&b);
    build_report(&b);
    l->can_start =
        !run->guards.count && !s->conditions.count && !s->states_follow_coordinates && !run->has_edits;
    if (l->can_start)
        build_start(&b);
    size_t *places[] = {&l->settings[0], &l->settings[1], &l->given, &l->results};
    for (size_t i = 0; i < 4; i++) {
        *places[i] = b.shop.work_length;
        b.shop.work_length += width * (i < 3 ? l->setting_length : s->count[PFAFF_COLUMNS] + 1);
    }
    l->order = ORDER;
    l->block_length = b.shop.work_length;
    l->variant = run->variant;
    l->first_guess = pfaff__expand_here(run, pfaff__first_step(run, DBL_MAX)) / 2;
    l->width = b.shop.is_refused ? 0 : width;
}

void pfaff__release_lanes(pfaff__lanes *l)
{
    pfaff__routine *routines[] = {&l->settle, &l->write, &l->admit, &l->advance, &l->report};
    for (size_t i = 0; i < sizeof routines / sizeof(pfaff__routine *); i++)
        pfaff__routine_release(routines[i]);
    pfaff__expansion_release(&l->series);
    *l = (pfaff__lanes){0};
}

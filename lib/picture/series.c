/* What the columns of a row mean to a picture, and which of them it plots. */
#include "picture/picture.h"
#include <math.h>
#include <string.h>

enum { MOST_SERIES = 24 };

static pfaff_quantity quantity_of(const pfaff_system *s, const char *name, size_t *index)
{
    pfaff_quantity quantity;
    return pfaff_system_find(s, name, &quantity, index) == PFAFF_OK ? quantity : PFAFF_COLUMNS;
}

static double *target_of(const pfaff_picture *p, const char *name)
{
    size_t index = 0;
    const uint32_t *offset = p->layout.offset;
    switch (quantity_of(p->system, name, &index)) {
    case PFAFF_TIME:
        return p->setting + offset[VAR_TIME];
    case PFAFF_POSITIONS:
        return p->y + index;
    case PFAFF_VELOCITIES:
        return p->y + offset[VAR_VELOCITY] + index;
    case PFAFF_STATES:
        return p->y + offset[VAR_STATE] + index;
    case PFAFF_INPUTS:
        return p->setting + offset[VAR_INPUT] + index;
    case PFAFF_MULTIPLIERS:
        return p->setting + offset[VAR_MULTIPLIER] + index;
    case PFAFF_OUTPUTS:
        return p->setting + offset[VAR_DRAWN] + 1 + index;
    default:
        return NULL;
    }
}

void pfaff__place_columns(pfaff__studio *it, const char *const *names)
{
    pfaff_picture *p = it->p;
    size_t index;
    p->row = PFAFF__NEW(&p->heap, double, p->columns + 2);
    p->target = PFAFF__NEW(&p->heap, double *, p->columns);
    p->is_path = it->s->m > 0;
    for (size_t i = 0; i < p->columns; i++) {
        if (!names[i] || (i == 0 && strcmp(names[i], "t") != 0))
            pfaff__throw(&it->job, PFAFF_E_ARGUMENT, "every column needs a name, and the first must be 't'");
        p->target[i] = target_of(p, names[i]);
        p->is_path &= quantity_of(it->s, names[i], &index) != PFAFF_MULTIPLIERS;
    }
}

static pfaff__plot plot_of(const pfaff_system *s, const char *name)
{
    size_t index;
    switch (quantity_of(s, name, &index)) {
    case PFAFF_POSITIONS:
        return PLOT_COORDINATES;
    case PFAFF_VELOCITIES:
        return PLOT_VELOCITIES;
    case PFAFF_MULTIPLIERS:
        return PLOT_MULTIPLIERS;
    case PFAFF_GRIPS:
        return PLOT_GRIP;
    case PFAFF_ENERGY:
        return PLOT_ENERGY;
    case PFAFF_STATES:
    case PFAFF_INPUTS:
        return PLOT_STATES;
    default:
        return PLOT_OUTPUTS;
    }
}

/* How far a row is off: a one-sided one only on its wrong side, and one with a `while` only when it acts. */
static pfaff__node drift_of(pfaff__studio *it, size_t row, bool of_velocities)
{
    pfaff__graph *g = it->g;
    const pfaff_constraint *c = it->s->rows.at[row].constraint;
    bool has_gap = it->s->rows.at[row].kind == PFAFF_CONSTRAINT_HOLONOMIC, holds = pfaff__is_two_sided(c);
    if (pfaff__from_callbacks(c) || c->is_motor || (!of_velocities && !has_gap) ||
        (!holds && (c->has_friction || has_gap == of_velocities)))
        return PFAFF__NONE;
    pfaff__node miss = of_velocities ? pfaff__slip_of(it->s, row) : pfaff__gap_of(it->s, row);
    miss = holds ? pfaff__call(g, OP_ABS, miss) : pfaff__scale(g, -c->side, miss);
    return c->condition == PFAFF__NONE
               ? miss
               : pfaff__select(g, pfaff__variable(g, VAR_MULTIPLIER, row), miss, PFAFF__ZERO);
}

static void add_drift(pfaff__studio *it)
{
    static const char *const names[] = {"of positions", "of velocities"};
    pfaff_picture *p = it->p;
    pfaff__node worst[2] = {0};
    for (size_t level = 0; level < 2 && !p->is_path; level++) {
        for (size_t row = 0; row < it->s->m; row++) {
            pfaff__node miss = drift_of(it, row, level);
            worst[level] =
                miss == PFAFF__NONE ? worst[level] : pfaff__make(it->g, OP_MAX, miss, worst[level], 0);
        }
        if (worst[level] == PFAFF__ZERO)
            continue;
        PFAFF__PUSH(&p->heap, p->series, (pfaff__series){names[level], PLOT_DRIFT, p->columns + level});
        p->offered[PLOT_DRIFT]++;
    }
    p->drift = pfaff__tracing_of(it, &p->heap, worst, 2);
}

/* Of too many, it takes some at even intervals, with the first and the last. */
void pfaff__choose_series(pfaff__studio *it, const char *const *names)
{
    pfaff_picture *p = it->p;
    size_t seen[PLOTS] = {0}, taken[PLOTS] = {0};
    for (size_t i = 1; i < p->columns; i++)
        p->offered[plot_of(it->s, names[i])]++;
    for (size_t i = 1; i < p->columns; i++) {
        pfaff__plot plot = plot_of(it->s, names[i]);
        if (seen[plot]++ * (MOST_SERIES - 1) < taken[plot] * (p->offered[plot] - 1))
            continue;
        taken[plot]++;
        const char *name = pfaff__print(&p->heap, "%s", names[i]);
        PFAFF__PUSH(&p->heap, p->series, (pfaff__series){name, plot, i});
    }
    add_drift(it);
}

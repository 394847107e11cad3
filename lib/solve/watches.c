#include "solve/watches.h"
#include "solve/reading.h"
#include "system/balance.h"
#include <string.h>

static void watch(pfaff__agenda *a, pfaff__node node, pfaff__watch what)
{
    if (pfaff__course_of(&a->r, node) == COURSE_ROUGH) {
        a->has_rough_readings = true;
    } else if (what.kind == WATCH_RESERVE || pfaff__course_of(&a->r, node) == COURSE_SMOOTH) {
        PFAFF__PUSH(a->r.g->heap, a->roots, node);
        PFAFF__PUSH(a->r.g->heap, a->watches, what);
    }
}

/* The load of friction has a kink at zero, where it often is. Its sides, or its square, have none. */
static void watch_friction(pfaff__agenda *a, const pfaff_system *s, const pfaff__contact *c, uint32_t reading)
{
    pfaff__graph *g = a->r.g;
    const pfaff__node *limits = s->results[PROGRAM_LIMITS].at + c->first;
    pfaff__node first = pfaff__variable(g, VAR_MULTIPLIER, c->first), room = pfaff__mul(g, *limits, *limits);
    for (size_t i = 0; i < c->rows; i++) {
        pfaff__node part = pfaff__variable(g, VAR_MULTIPLIER, c->first + i);
        room = pfaff__sub(g, room, pfaff__mul(g, part, part));
        a->has_rough_readings |= limits[i] != limits[0];
    }
    watch(a, c->rows > 1 ? *limits : pfaff__add(g, *limits, first), (pfaff__watch){WATCH_RESERVE, reading});
    watch(a, c->rows > 1 ? room : pfaff__sub(g, *limits, first), (pfaff__watch){WATCH_RESERVE, reading});
}

static void watch_readings(pfaff__agenda *a, const pfaff__expansion_task *task)
{
    const pfaff_system *s = task->system;
    size_t count = pfaff__reading_count(s, false);
    pfaff__node *readings = PFAFF__NEW(a->r.g->heap, pfaff__node, count);
    pfaff__reading_nodes(a->r.g, s, task->mode, readings);
    for (uint32_t i = 0; i < count; i++) {
        const pfaff__contact *c = i < s->triggers.count ? NULL : &s->contacts.at[i - s->triggers.count];
        if (c && c->law == LAW_FRICTION && task->mode[c->first] == PFAFF_MODE_HOLDING)
            watch_friction(a, s, c, i);
        else
            watch(a, readings[i], (pfaff__watch){WATCH_READING, i});
    }
}

static bool plan(pfaff__agenda *a, const pfaff__expansion_task *task, bool is_lean)
{
    const pfaff_system *s = task->system;
    const pfaff__node *balance = pfaff__balance(a->r.g, s, task->mode, task->feedback, is_lean);
    for (size_t i = 0; i < s->n + s->m; i++)
        a->roots.at[i] = balance[i];
    return pfaff__plan_series(&a->r, a->roots.at, a->roots.count);
}

/* A coordinate that a row eliminates costs fewer products through that row, if it has no other such. */
static void use_rows(pfaff__agenda *a, const pfaff__expansion_task *task)
{
    const pfaff_system *s = task->system;
    const pfaff__factors *f = &task->fusion->factors;
    size_t pairs = 0;
    bool *is_eliminated = PFAFF__NEW(a->r.g->heap, bool, s->n);
    for (; pairs < f->pivots.count && f->pivots.at[pairs].kind == PIVOT_PAIR; pairs++)
        is_eliminated[f->pivots.at[pairs].unknown[0]] = true;
    for (const pfaff__pivot *p = f->pivots.at; p < f->pivots.at + pairs; p++) {
        size_t row = p->unknown[1] - s->n, eliminated = 0, at = 0;
        for (size_t k = s->jacobian.first.at[row]; k < s->jacobian.first.at[row + 1]; k++) {
            eliminated += is_eliminated[s->jacobian.column.at[k]];
            at = s->jacobian.column.at[k] == p->unknown[0] ? k + 1 : at;
        }
        a->is_dependent[p->unknown[0]] = eliminated == 1 && at;
        if (eliminated == 1 && at)
            a->roots.at[p->unknown[0]] =
                pfaff__div(a->r.g, pfaff__balance_of_row(a->r.g, s, row, task->feedback),
                           s->results[PROGRAM_ROWS].at[at - 1]);
    }
}

/* Accelerations in closed form need no solving, but give no series of the multipliers. */
static bool plan_directly(pfaff__agenda *a, const pfaff__expansion_task *task)
{
    const pfaff_system *s = task->system;
    pfaff__graph *g = a->r.g;
    if (!task->fusion || !task->fusion->is_condensed)
        return false;
    for (size_t i = 0; i < s->n; i++)
        a->roots.at[i] = pfaff__sub(g, task->fusion->motion[s->n + i], pfaff__variable(g, VAR_ACCELERATION, i));
    use_rows(a, task);
    bool has_series = pfaff__plan_series(&a->r, a->roots.at, a->roots.count);
    for (size_t i = 0; i < a->r.terms.count; i++)
        has_series &= !(pfaff__uses(g, a->r.terms.at[i].node) & USES(VAR_MULTIPLIER));
    if (!has_series)
        memset(a->is_dependent, 0, s->n * sizeof *a->is_dependent);
    return has_series;
}

bool pfaff__draw_up_agenda(pfaff__agenda *a, pfaff__graph *g, const pfaff__expansion_task *task)
{
    const pfaff_system *s = task->system;
    *a = (pfaff__agenda){.r = {.g = g, .state_rates = s->results[PROGRAM_RATES].at}};
    for (size_t i = 0; i < s->n + s->m; i++)
        PFAFF__PUSH(g->heap, a->roots, PFAFF__ZERO);
    for (size_t i = 0; i < s->ny; i++) {
        size_t kind = i < 2 * s->n ? i / s->n : VAR_STATE;
        pfaff__node variable = pfaff__variable(g, (pfaff__kind)kind, i - kind * s->n);
        PFAFF__PUSH(g->heap, a->roots, variable);
    }
    watch_readings(a, task);
    a->is_dependent = PFAFF__NEW(g->heap, bool, s->n + s->m);
    a->is_direct = plan_directly(a, task);
    if (!a->is_direct && !plan(a, task, true) && !plan(a, task, false))
        return false;
    for (size_t i = 0; i < a->r.terms.count; i++) {
        pfaff__node node = a->r.terms.at[i].node;
        if (pfaff__cell_of(g, node).op == OP_SQRT || pfaff__cell_of(g, node).op == OP_POW)
            watch(a, node, (pfaff__watch){WATCH_ROOT, 0});
    }
    return true;
}

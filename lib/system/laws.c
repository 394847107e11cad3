/* The laws by which constraints let go: sides, limits, conditions; and the events that report on them. */
#include "base/sort.h"
#include "system/system.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(((const pfaff__contact *)a)->name, ((const pfaff__contact *)b)->name);
}

static const char *name_of_row(pfaff_system *s, const pfaff_constraint *c, size_t i)
{
    return c->rows > 1 ? pfaff__print(&s->heap, "%s%s", c->name, pfaff__component_suffix(&s->heap, i, c->rows))
                       : c->name;
}

/* Each row of a one-sided constraint opens on its own. */
static void add_contacts(pfaff_system *s, const pfaff_constraint *c)
{
    pfaff__contact contact = {c,       c->name, LAW_CLUTCH, (uint32_t)c->first_row, (uint32_t)c->rows,
                              c->side, false};
    if (!pfaff__is_two_sided(c))
        contact.law = c->side ? LAW_ONE_SIDED : LAW_FRICTION;
    else if (c->condition == PFAFF__NONE)
        return;
    for (size_t i = 0; i < c->rows; i += contact.rows) {
        if (contact.law == LAW_ONE_SIDED) {
            contact.name = name_of_row(s, c, i);
            contact.first = (uint32_t)(c->first_row + i);
            contact.rows = 1;
        }
        contact.has_gap = s->rows.at[contact.first].kind == PFAFF_CONSTRAINT_HOLONOMIC;
        PFAFF__PUSH(&s->heap, s->contacts, contact);
    }
}

void pfaff__list_contacts(pfaff_system *s)
{
    size_t two_sided = 0;
    for (size_t i = 0; i < s->constraints.count; i++) {
        const pfaff_constraint *c = s->constraints.at[i];
        add_contacts(s, c);
        if (c->has_friction)
            PFAFF__PUSH(&s->heap, s->frictions, c);
        two_sided += pfaff__is_two_sided(c) ? c->rows : 0;
    }
    pfaff__sort(&s->heap, s->contacts.at, s->contacts.count, sizeof *s->contacts.at, by_name);
    /* Of all the pairs in a pile, only neighbours touch: six to a sphere, of three rows each. */
    size_t crowd = 8 * s->n + 256;
    s->contact_room = s->m - two_sided < crowd ? s->m - two_sided : crowd;
    s->room = two_sided + (s->contact_room < 1024 ? s->contact_room : 1024);
}

static pfaff__node is_positive(pfaff__graph *g, pfaff__node a)
{
    return pfaff__make(g, OP_LESS, PFAFF__ZERO, a, 0);
}

pfaff__node pfaff__friction_load(pfaff__graph *g, const pfaff__node *multipliers, const pfaff__node *limits,
                                 size_t rows)
{
    if (rows == 1)
        return pfaff__call(g, OP_ABS, multipliers[0]);
    pfaff__node sum = PFAFF__ZERO;
    for (size_t i = 0; i < rows; i++) {
        pfaff__node part = multipliers[i];
        if (limits[i] != limits[0]) {
            pfaff__node alike = is_positive(g, pfaff__mul(g, limits[0], limits[i]));
            part =
                pfaff__mul(g, part, pfaff__select(g, alike, pfaff__div(g, limits[0], limits[i]), PFAFF__ONE));
        }
        sum = pfaff__add(g, sum, pfaff__mul(g, part, part));
    }
    return pfaff__call(g, OP_SQRT, sum);
}

static pfaff__node load_on(pfaff_system *s, const pfaff_constraint *c)
{
    pfaff__node *nodes = PFAFF__NEW(&s->job.scratch, pfaff__node, 2 * c->rows);
    for (size_t i = 0; i < c->rows; i++) {
        nodes[i] = pfaff__variable(&s->graph, VAR_MULTIPLIER, c->first_row + i);
        nodes[c->rows + i] = s->rows.at[c->first_row + i].limit;
    }
    return pfaff__friction_load(&s->graph, nodes, nodes + c->rows, c->rows);
}

/* Only a watched constraint can bear a load with no limit at all. */
pfaff__node pfaff__grip(pfaff_system *s, const pfaff_constraint *c)
{
    pfaff__graph *g = &s->graph;
    pfaff__node load = load_on(s, c), limit = s->rows.at[c->first_row].limit, beyond = PFAFF__ZERO;
    if (c->watched)
        beyond = pfaff__select(g, is_positive(g, load), pfaff__number(g, INFINITY), PFAFF__ZERO);
    return pfaff__select(g, is_positive(g, limit), pfaff__div(g, load, limit), beyond);
}

static void add_warnings(pfaff_system *s, const pfaff_constraint *c)
{
    pfaff__graph *g = &s->graph;
    pfaff__trigger warning = {.kind = TRIGGER_WARNING, .name = c->name, .place = c->place, .constraint = c};
    for (size_t i = 0; i < (c->side ? c->rows : 1); i++) {
        if (c->side) {
            warning.name = name_of_row(s, c, i);
            warning.function = pfaff__scale(g, c->side, pfaff__variable(g, VAR_MULTIPLIER, c->first_row + i));
        } else {
            warning.function = pfaff__sub(g, s->rows.at[c->first_row].limit, load_on(s, c));
        }
        PFAFF__PUSH(&s->heap, s->triggers, warning);
    }
}

static void give(pfaff_system *s, pfaff__program program, pfaff__node node)
{
    PFAFF__PUSH(&s->heap, s->results[program], node);
}

void pfaff__derive_laws(pfaff_system *s)
{
    for (size_t i = 0; i < s->constraints.count; i++) {
        if (s->constraints.at[i]->watched)
            add_warnings(s, s->constraints.at[i]);
    }
    for (size_t k = 0; k < 2 * s->m && s->frictions.count; k++)
        give(s, PROGRAM_LIMITS, k < s->m ? s->rows.at[k].limit : s->rows.at[k - s->m].sliding);
    for (size_t i = 0; i < s->triggers.count; i++)
        give(s, PROGRAM_TRIGGERS, s->triggers.at[i].function);
    for (size_t i = 0; i < s->contacts.count; i++) {
        pfaff__node condition = s->contacts.at[i].constraint->condition;
        give(s, PROGRAM_SWITCHES, condition == PFAFF__NONE ? PFAFF__ONE : condition);
    }
    for (size_t i = 0; i < s->contacts.count; i++)
        give(s, PROGRAM_SWITCHES, s->contacts.at[i].constraint->restitution);
    for (size_t i = 0; i < s->resets.count; i++)
        give(s, PROGRAM_RESETS, s->resets.at[i].value);
    for (size_t i = 0; i < s->frictions.count; i++)
        give(s, PROGRAM_GRIPS, pfaff__grip(s, s->frictions.at[i]));
    for (size_t i = 0; i < s->frictions.count; i++) {
        pfaff__node coefficient = s->frictions.at[i]->coefficient;
        give(s, PROGRAM_GRIPS, coefficient == PFAFF__NONE ? pfaff__number(&s->graph, NAN) : coefficient);
    }
}

void pfaff__derive_limit_gradient(pfaff_system *s)
{
    pfaff__pattern *pattern = &s->limit_gradient;
    size_t count = s->results[PROGRAM_LIMITS].count;
    PFAFF__PUSH(&s->heap, pattern->first, 0);
    for (size_t k = 0; k < count; k++) {
        pfaff__gradient(&s->graph, s->results[PROGRAM_LIMITS].at[k], USES_SOLUTION, &s->partials);
        /* A step in a limit has no slope to show for it. */
        s->limits_are_curved |=
            s->partials.count == 0 && pfaff__uses(&s->graph, s->results[PROGRAM_LIMITS].at[k]) & USES_SOLUTION;
        for (size_t i = 0; i < s->partials.count; i++) {
            pfaff__partial p = s->partials.at[i];
            PFAFF__PUSH(&s->heap, pattern->column, p.index + (p.kind == VAR_MULTIPLIER ? (uint32_t)s->n : 0));
            give(s, PROGRAM_LIMITS, p.value);
            s->limits_are_curved |= (pfaff__uses(&s->graph, p.value) & USES_SOLUTION) != 0;
        }
        PFAFF__PUSH(&s->heap, pattern->first, (uint32_t)pattern->column.count);
    }
}

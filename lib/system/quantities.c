/* The names of everything that a run reports, and questions about a system. */
#include "system/system.h"
#include <string.h>

const char *pfaff__component_suffix(pfaff__heap *heap, size_t index, size_t count)
{
    if (count > 3)
        return pfaff__print(heap, "[%zu]", index + 1);
    return index == 0 ? ".x" : index == 1 ? ".y" : ".z";
}

const char *pfaff__name_in_y(const pfaff_system *s, size_t index)
{
    if (index >= 2 * s->n)
        return s->states.at[index - 2 * s->n].name;
    return index < s->n ? s->coordinates.at[index].name : s->names[PFAFF_VELOCITIES][index - s->n];
}

size_t pfaff__row_of_result(const pfaff__pattern *pattern, size_t index)
{
    size_t low = 0, high = pattern->first.count - 1, entries = pattern->column.count;
    if (index >= entries) /* after the matrix come arrays with one value to each row */
        return (index - entries) % high;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(pattern->first.at[middle] <= index ? &low : &high) = middle;
    }
    return low;
}

static void begin(pfaff_system *s, pfaff_quantity quantity, size_t room)
{
    s->names[quantity] = PFAFF__NEW(&s->heap, const char *, room);
}

static bool name_next(pfaff_system *s, pfaff_quantity quantity, const char *name)
{
    size_t index = s->count[quantity]++;
    s->names[quantity][index] = name;
    return pfaff__names_add(&s->heap, &s->index, name, index * PFAFF__QUANTITIES + quantity);
}

static void name_entities(pfaff_system *s, pfaff_quantity quantity, const pfaff__entities *list,
                          const char *before, const char *after)
{
    begin(s, quantity, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const char *name = list->at[i].name;
        if (after[0])
            name = pfaff__print(&s->heap, "%s%s%s", before, name, after);
        if (!name_next(s, quantity, name) && quantity != PFAFF_PARAMETERS)
            pfaff__throw_at(&s->job, PFAFF_E_MODEL, list->at[i].place,
                            "the results have a column '%s' already; choose another name", name);
    }
}

static void name_rows(pfaff_system *s)
{
    begin(s, PFAFF_MULTIPLIERS, s->m);
    begin(s, PFAFF_RESIDUALS, s->m);
    begin(s, PFAFF_VELOCITY_RESIDUALS, s->m);
    begin(s, PFAFF_MODES, s->m);
    begin(s, PFAFF_IMPULSES, s->m);
    begin(s, PFAFF_GRIPS, s->frictions.count);
    for (size_t i = 0; i < s->frictions.count; i++)
        name_next(s, PFAFF_GRIPS, pfaff__print(&s->heap, "grip(%s)", s->frictions.at[i]->name));
    for (size_t k = 0; k < s->m; k++) {
        const pfaff_constraint *c = s->rows.at[k].constraint;
        const char *suffix = c->is_vector ? pfaff__component_suffix(&s->heap, k - c->first_row, c->rows) : "";
        const char *residual = pfaff__print(&s->heap, "residual(%s)%s", c->name, suffix);
        name_next(s, PFAFF_MULTIPLIERS, pfaff__print(&s->heap, "lambda(%s)%s", c->name, suffix));
        name_next(s, PFAFF_MODES, pfaff__print(&s->heap, "mode(%s)%s", c->name, suffix));
        name_next(s, PFAFF_IMPULSES, pfaff__print(&s->heap, "impulse(%s)%s", c->name, suffix));
        name_next(s, PFAFF_RESIDUALS, residual);
        name_next(s, PFAFF_VELOCITY_RESIDUALS,
                  s->rows.at[k].kind == PFAFF_CONSTRAINT_HOLONOMIC ? pfaff__print(&s->heap, "%s'", residual)
                                                                   : residual);
    }
}

static void name_columns(pfaff_system *s)
{
    static const pfaff_quantity order[] = PFAFF__COLUMN_ORDER;
    size_t total = 0;
    for (size_t k = 0; k < sizeof order / sizeof *order; k++)
        total += s->count[order[k]];
    begin(s, PFAFF_COLUMNS, total);
    for (size_t k = 0; k < sizeof order / sizeof *order; k++) {
        for (size_t i = 0; i < s->count[order[k]]; i++)
            s->names[PFAFF_COLUMNS][s->count[PFAFF_COLUMNS]++] = s->names[order[k]][i];
    }
}

void pfaff__name_quantities(pfaff_system *s)
{
    bool has_energy = true;
    for (size_t i = 0; i < s->dynamics.count; i++)
        has_energy = has_energy && (s->dynamics.at[i].energy || !s->dynamics.at[i].mass);
    pfaff__names_reserve(&s->heap, &s->index, 4 * s->n + 5 * s->m);
    begin(s, PFAFF_TIME, 1);
    name_next(s, PFAFF_TIME, "t");
    begin(s, PFAFF_ENERGY, 1);
    if (has_energy)
        name_next(s, PFAFF_ENERGY, "energy");
    name_entities(s, PFAFF_POSITIONS, &s->coordinates, "", "");
    name_entities(s, PFAFF_VELOCITIES, &s->coordinates, "", "'");
    name_entities(s, PFAFF_ACCELERATIONS, &s->coordinates, "", "''");
    name_entities(s, PFAFF_REACTIONS, &s->coordinates, "reaction(", ")");
    name_entities(s, PFAFF_STATES, &s->states, "", "");
    name_entities(s, PFAFF_INPUTS, &s->inputs, "", "");
    name_entities(s, PFAFF_PARAMETERS, &s->parameters, "", "");
    name_entities(s, PFAFF_OUTPUTS, &s->outputs, "", "");
    name_rows(s);
    name_columns(s);
}

size_t pfaff_system_count(const pfaff_system *system, pfaff_quantity quantity)
{
    return system && system->compiled && (unsigned)quantity < PFAFF__QUANTITIES ? system->count[quantity] : 0;
}

const char *pfaff_system_name(const pfaff_system *system, pfaff_quantity quantity, size_t index)
{
    return index < pfaff_system_count(system, quantity) ? system->names[quantity][index] : NULL;
}

pfaff_status pfaff_system_find(const pfaff_system *system, const char *name, pfaff_quantity *quantity,
                               size_t *index)
{
    if (!system || !name || !quantity || !index)
        return PFAFF_E_ARGUMENT;
    if (!system->compiled)
        return PFAFF_E_ORDER;
    const pfaff__named *found = pfaff__names_find(&system->index, name, strlen(name));
    if (!found)
        return PFAFF_E_ARGUMENT;
    *quantity = (pfaff_quantity)(found->value % PFAFF__QUANTITIES);
    *index = found->value / PFAFF__QUANTITIES;
    return PFAFF_OK;
}

size_t pfaff_system_constraint_count(const pfaff_system *system)
{
    return system ? system->constraints.count : 0;
}

const pfaff_constraint *pfaff_system_constraint(const pfaff_system *system, size_t index)
{
    return index < pfaff_system_constraint_count(system) ? system->constraints.at[index] : NULL;
}

const pfaff_constraint *pfaff_system_find_constraint(const pfaff_system *system, const char *name)
{
    const pfaff__named *found =
        system && name ? pfaff__names_find(&system->constraint_names, name, strlen(name)) : NULL;
    return found ? pfaff_system_constraint(system, found->value) : NULL;
}

const char *pfaff_constraint_name(const pfaff_constraint *constraint)
{
    return constraint ? constraint->name : "";
}

pfaff_constraint_kind pfaff_constraint_kind_of(const pfaff_constraint *constraint)
{
    return !constraint            ? PFAFF_CONSTRAINT_NONE
           : constraint->is_motor ? PFAFF_CONSTRAINT_MOTOR
                                  : constraint->kind;
}

size_t pfaff_constraint_rows(const pfaff_constraint *constraint)
{
    return constraint ? constraint->rows : 0;
}

size_t pfaff_constraint_first_row(const pfaff_constraint *constraint)
{
    return constraint ? constraint->first_row : 0;
}

int pfaff_constraint_side(const pfaff_constraint *constraint)
{
    return constraint ? constraint->side : 0;
}

int pfaff_constraint_has_friction(const pfaff_constraint *constraint)
{
    return constraint && constraint->has_friction;
}

int pfaff_constraint_is_drive(const pfaff_constraint *constraint)
{
    return constraint && constraint->driven != PFAFF__ZERO;
}

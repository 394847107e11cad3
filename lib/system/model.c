/* Collects variables, constraints and forces, from formulas or from callbacks. */
#include "base/text.h"
#include "system/system.h"
#include <string.h>

pfaff__node pfaff__add_variable(pfaff_system *s, pfaff__kind kind, const char *name, pfaff__place place,
                                pfaff__node value)
{
    pfaff__entities *list = kind == VAR_POSITION    ? &s->coordinates
                            : kind == VAR_STATE     ? &s->states
                            : kind == VAR_PARAMETER ? &s->parameters
                                                    : &s->inputs;
    PFAFF__PUSH(&s->heap, *list, (pfaff__entity){name, place, value, PFAFF__NONE});
    return pfaff__variable(&s->graph, kind, list->count - 1);
}

pfaff_constraint *pfaff__add_constraint(pfaff_system *s, const char *name, pfaff__place place, size_t rows)
{
    if (!pfaff__names_add(&s->heap, &s->constraint_names, name, s->constraints.count))
        pfaff__throw_at(&s->job, PFAFF_E_MODEL, place, "there is a constraint named '%s' already", name);
    pfaff_constraint *c = PFAFF__NEW(&s->heap, pfaff_constraint, 1);
    *c = (pfaff_constraint){.system = s,
                            .name = name,
                            .place = place,
                            .kind = PFAFF_CONSTRAINT_HOLONOMIC,
                            .first_row = s->rows.count,
                            .rows = rows,
                            .is_vector = rows > 1,
                            .index = s->constraints.count,
                            .condition = PFAFF__NONE,
                            .coefficient = PFAFF__NONE};
    PFAFF__PUSH(&s->heap, s->constraints, c);
    for (size_t i = 0; i < rows; i++)
        PFAFF__PUSH(&s->heap, s->rows, (pfaff__row){.constraint = c, .kind = PFAFF_CONSTRAINT_HOLONOMIC});
    return c;
}

void pfaff__row_gradient(pfaff_system *s, const pfaff__row *row)
{
    pfaff__kind by = row->kind == PFAFF_CONSTRAINT_HOLONOMIC ? VAR_POSITION : VAR_VELOCITY;
    pfaff__gradient(&s->graph, row->residual, USES(by), &s->partials);
}

void pfaff__set_row(pfaff_system *s, pfaff_constraint *constraint, size_t index, pfaff__node residual)
{
    pfaff__row *row = &s->rows.at[constraint->first_row + index];
    row->residual = residual;
    if (!(pfaff__uses(&s->graph, residual) & USES(VAR_VELOCITY)))
        return;
    row->kind = PFAFF_CONSTRAINT_PFAFFIAN;
    pfaff__row_gradient(s, row);
    for (size_t i = 0; i < s->partials.count; i++) {
        if (pfaff__uses(&s->graph, s->partials.at[i].value) & USES(VAR_VELOCITY))
            row->kind = PFAFF_CONSTRAINT_CHETAEV;
    }
    if (row->kind > constraint->kind)
        constraint->kind = row->kind;
}

pfaff__node pfaff__reaction(pfaff_system *s, const pfaff_constraint *constraint, size_t coordinate)
{
    pfaff__graph *g = &s->graph;
    pfaff__node sum = PFAFF__ZERO;
    for (size_t k = constraint->first_row; k < constraint->first_row + constraint->rows; k++) {
        pfaff__node multiplier = pfaff__variable(g, VAR_MULTIPLIER, k);
        pfaff__row_gradient(s, &s->rows.at[k]);
        for (size_t i = 0; i < s->partials.count; i++) {
            if (s->partials.at[i].index == coordinate)
                sum = pfaff__add(g, sum, pfaff__mul(g, multiplier, s->partials.at[i].value));
        }
    }
    return sum;
}

void pfaff__add_force(pfaff_system *s, pfaff__node force, pfaff__node on, bool on_velocity)
{
    pfaff__loads *loads = on_velocity ? &s->on_velocities : &s->on_positions;
    PFAFF__PUSH(&s->heap, loads->force, force);
    PFAFF__PUSH(&s->heap, loads->on, on);
}

void pfaff__require(pfaff_system *s, pfaff__place place, pfaff__node margin, const char *complaint)
{
    if (!pfaff__is_number(&s->graph, margin) || !(pfaff__cell_of(&s->graph, margin).value >= 0))
        PFAFF__PUSH(&s->heap, s->requirements, (pfaff__requirement){place, margin, complaint});
}

typedef struct {
    pfaff_system *system;
    pfaff__dynamics dynamics;
    pfaff_constraint constraint;
} addition;

static void add_dynamics(void *argument)
{
    addition *a = argument;
    pfaff_system *s = a->system;
    if (!a->dynamics.mass && !a->dynamics.force)
        pfaff__throw(&s->job, PFAFF_E_ARGUMENT, "the callbacks for the mass and for the force are both NULL");
    PFAFF__PUSH(&s->heap, s->dynamics, a->dynamics);
    s->has_callbacks = true;
}

pfaff_status pfaff_system_add_dynamics(pfaff_system *system, pfaff_values_fn mass, pfaff_values_fn force,
                                       pfaff_values_fn energy, void *user)
{
    addition a = {.system = system, .dynamics = {mass, force, energy, user}};
    return pfaff__system_build(system, add_dynamics, &a);
}

static void add_callback_constraint(void *argument)
{
    addition *a = argument;
    pfaff_system *s = a->system;
    const pfaff_constraint *given = &a->constraint;
    bool defined =
        given->kind == PFAFF_CONSTRAINT_HOLONOMIC ? given->residual != NULL : given->coefficients != NULL;
    if (!given->name || !given->name[0] || !given->rows || !defined)
        pfaff__throw(&s->job, PFAFF_E_ARGUMENT,
                     "a constraint needs a name, at least one row and its first callback");
    if (given->rows > s->host.limit[PFAFF_LIMIT_RANGE])
        pfaff__throw(&s->job, PFAFF_E_LIMIT, "constraint '%s' is past the 'range' limit of %zu rows",
                     given->name, s->host.limit[PFAFF_LIMIT_RANGE]);
    const char *name = pfaff__respell_kept(&s->heap, given->name, strlen(given->name));
    if (!pfaff__is_printable(name))
        pfaff__throw(&s->job, PFAFF_E_ARGUMENT, "the name '%s' must be UTF-8 with no control characters", name);
    pfaff_constraint *c = pfaff__add_constraint(s, name, (pfaff__place){0}, given->rows);
    c->kind = given->kind;
    c->residual = given->residual;
    c->coefficients = given->coefficients;
    c->bias = given->bias;
    c->user = given->user;
    for (size_t i = 0; i < c->rows; i++)
        s->rows.at[c->first_row + i].kind = c->kind;
    s->has_callbacks = true;
}

pfaff_status pfaff_system_add_holonomic(pfaff_system *system, const char *name, size_t rows,
                                        pfaff_values_fn residual, pfaff_rows_fn gradient, pfaff_values_fn bias,
                                        void *user)
{
    pfaff_constraint c = {.name = name, .kind = PFAFF_CONSTRAINT_HOLONOMIC, .rows = rows, .user = user};
    c.residual = residual;
    c.coefficients = gradient;
    c.bias = bias;
    return pfaff__system_build(system, add_callback_constraint, &(addition){.system = system, .constraint = c});
}

pfaff_status pfaff_system_add_pfaffian(pfaff_system *system, const char *name, size_t rows,
                                       pfaff_rows_fn coefficients, pfaff_values_fn bias, void *user)
{
    pfaff_constraint c = {.name = name, .kind = PFAFF_CONSTRAINT_PFAFFIAN, .rows = rows, .user = user};
    c.coefficients = coefficients;
    c.bias = bias;
    return pfaff__system_build(system, add_callback_constraint, &(addition){.system = system, .constraint = c});
}

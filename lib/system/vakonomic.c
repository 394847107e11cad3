/* Optimal paths. Where the action is stationary among the paths that obey f = a v + a0 = 0, the Lagrangian is
 * L - mu f, and
 *
 *     d/dt dL/dv - dL/dq = mu' a + mu (a' - df/dq).
 *
 * So mu is a state whose rate is the usual multiplier, and the last term is a force that does no work on an
 * admissible motion. Bodies do not feel that force. */
#include "system/system.h"

static void refuse_row(pfaff_system *s, const pfaff__row *row)
{
    const pfaff_constraint *c = row->constraint;
    const char *fault = pfaff__from_callbacks(c)                ? "comes from callbacks"
                        : row->kind == PFAFF_CONSTRAINT_CHETAEV ? "is not linear in the velocities"
                        : c->condition != PFAFF__NONE           ? "has a 'while'"
                        : c->side || c->has_friction            ? "can let go or slip"
                        : s->servos.count                       ? "is in a model with a 'by'"
                                                                : NULL;
    if (fault)
        pfaff__throw_at(&s->job, PFAFF_E_MODEL, c->place, "there is no vakonomic motion with '%s', which %s",
                        c->name, fault);
}

static void add_forces(pfaff_system *s, pfaff__node costate, bool of_rates)
{
    pfaff__graph *g = &s->graph;
    for (size_t i = 0; i < s->partials.count; i++) {
        pfaff__partial p = s->partials.at[i];
        pfaff__node factor = of_rates ? pfaff__coasting_rate(g, p.value) : pfaff__neg(g, p.value);
        pfaff__add_force(s, pfaff__mul(g, costate, factor), pfaff__variable(g, VAR_POSITION, p.index), false);
    }
}

void pfaff__add_costates(pfaff_system *s)
{
    for (size_t k = 0; k < s->rows.count; k++) {
        const pfaff__row *row = &s->rows.at[k];
        const pfaff_constraint *c = row->constraint;
        if (row->kind == PFAFF_CONSTRAINT_HOLONOMIC || c->driven != PFAFF__ZERO)
            continue;
        refuse_row(s, row);
        const char *suffix = c->is_vector ? pfaff__component_suffix(&s->heap, k - c->first_row, c->rows) : "";
        const char *name = pfaff__print(&s->heap, "costate(%s)%s", c->name, suffix);
        pfaff__node costate = pfaff__add_variable(s, VAR_STATE, name, c->place, PFAFF__ZERO);
        s->states.at[s->states.count - 1].rate = pfaff__variable(&s->graph, VAR_MULTIPLIER, k);
        pfaff__row_gradient(s, row);
        add_forces(s, costate, true);
        pfaff__gradient(&s->graph, row->residual, USES(VAR_POSITION), &s->partials);
        add_forces(s, costate, false);
    }
    PFAFF__PUSH(&s->heap, s->outputs, (pfaff__entity){"optimal_path", {0}, PFAFF__ONE, PFAFF__NONE});
}

static void choose(void *system)
{
    ((pfaff_system *)system)->is_vakonomic = true;
}

pfaff_status pfaff_system_set_vakonomic(pfaff_system *system)
{
    return pfaff__system_build(system, choose, system);
}

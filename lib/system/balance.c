#include "system/balance.h"
#include "expr/recurrence.h"

static void add_lean_terms(pfaff__graph *g, const pfaff_system *s, pfaff__loads loads[2], pfaff__node *sums)
{
    const pfaff__loads *written[2] = {&s->on_positions, &s->on_velocities};
    for (size_t level = 0; level < 2; level++) {
        for (size_t i = 0; i < written[level]->applied; i++)
            pfaff__push_load(g, &loads[level], written[level]->force.at[i], written[level]->on.at[i]);
    }
    pfaff__add_inertia(g, s, &loads[0], &loads[1]);
    pfaff__push_load(g, &loads[0], PFAFF__ONE, s->lagrangian);
    pfaff__push_load(g, &loads[1], pfaff__number(g, -1), s->dissipation);
    pfaff__partials momenta = {0};
    pfaff__gradient(g, s->lagrangian, USES(VAR_VELOCITY), &momenta);
    for (size_t i = 0; i < momenta.count; i++)
        sums[momenta.at[i].index] = pfaff__neg(g, pfaff__shifted(g, momenta.at[i].value));
}

static void add_plain_terms(pfaff__graph *g, const pfaff_system *s, pfaff__node *sums)
{
    const pfaff__node *mass = s->results[PROGRAM_INERTIA].at;
    for (size_t i = 0; i < s->n; i++) {
        sums[i] = mass[s->mass.column.count + i];
        for (size_t at = s->mass.first.at[i]; at < s->mass.first.at[i + 1]; at++) {
            size_t j = s->mass.column.at[at];
            sums[i] = pfaff__sub(g, sums[i], pfaff__mul(g, mass[at], pfaff__variable(g, VAR_ACCELERATION, j)));
            if (j != i)
                sums[j] =
                    pfaff__sub(g, sums[j], pfaff__mul(g, mass[at], pfaff__variable(g, VAR_ACCELERATION, i)));
        }
    }
}

static pfaff__node residual_of(const pfaff_system *s, size_t row)
{
    return s->results[PROGRAM_ROWS]
        .at[s->jacobian.column.count + (s->rows.at[row].kind == PFAFF_CONSTRAINT_HOLONOMIC ? 1 : 2) * s->m +
            row];
}

pfaff__node pfaff__balance_of_row(pfaff__graph *g, const pfaff_system *s, size_t row, bool feedback)
{
    bool is_holonomic = s->rows.at[row].kind == PFAFF_CONSTRAINT_HOLONOMIC;
    pfaff__node residual = residual_of(s, row);
    pfaff__node slip = is_holonomic ? pfaff__shifted(g, residual) : residual, sum = pfaff__shifted(g, slip);
    if (feedback)
        sum = pfaff__add(g, sum, pfaff__mul(g, pfaff__variable(g, VAR_CONTROL, CONTROL_DAMPING), slip));
    if (feedback && is_holonomic)
        sum = pfaff__add(g, sum, pfaff__mul(g, pfaff__variable(g, VAR_CONTROL, CONTROL_STIFFNESS), residual));
    return pfaff__neg(g, sum);
}

pfaff__node *pfaff__balance(pfaff__graph *g, const pfaff_system *s, const uint8_t *mode, bool feedback,
                            bool is_lean)
{
    pfaff__node *sums = PFAFF__NEW(g->heap, pfaff__node, s->n + s->m);
    pfaff__loads loads[2] = {0};
    if (is_lean)
        add_lean_terms(g, s, loads, sums);
    else
        add_plain_terms(g, s, sums);

    for (size_t k = 0; k < s->m; k++) {
        if (mode[k] != PFAFF_MODE_HOLDING || s->jacobian.first.at[k] == s->jacobian.first.at[k + 1])
            continue;
        pfaff__push_load(g, &loads[s->rows.at[k].kind != PFAFF_CONSTRAINT_HOLONOMIC],
                         pfaff__variable(g, VAR_MULTIPLIER, k), residual_of(s, k));
        sums[s->n + k] = pfaff__balance_of_row(g, s, k, feedback);
    }
    pfaff__partials work = {0};
    for (size_t level = 0; level < 2; level++) {
        pfaff__pull_back(g, loads[level].on.at, loads[level].force.at, loads[level].on.count,
                         USES(level ? VAR_VELOCITY : VAR_POSITION), &work);
        for (size_t i = 0; i < work.count; i++)
            sums[work.at[i].index] = pfaff__add(g, sums[work.at[i].index], work.at[i].value);
    }
    return sums;
}

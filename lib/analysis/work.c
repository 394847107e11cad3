/* The work done in a step: the powers along its dense output, integrated piece by piece as Chebyshev series. A
 * piece ends where the Lagrangian switches, since a switch that moves nothing is no event of the run. */
#include "analysis/ledger.h"
#include <float.h>
#include <string.h>

bool pfaff__ledger_holds(const ledger *l, pfaff_status status)
{
    if (status != PFAFF_OK && l->books->status == PFAFF_OK) {
        l->books->status = status;
        l->books->reason = l->run->trouble;
    }
    return l->books->status == PFAFF_OK;
}

double pfaff__energy_level(const ledger *l, double t, const double *y)
{
    pfaff__equations *e = &l->run->equations;
    e->setting[0] = t;
    pfaff__tape_run(&l->tape[TAPE_LEVEL], y, l->level, e->setting, l->slots[TAPE_LEVEL]);
    if (pfaff__ledger_holds(l, pfaff__call_energy(e, y, l->level)) && !isfinite(l->level[0]))
        pfaff__ledger_holds(l, pfaff__not_finite(e, "the column", "energy", (pfaff__place){0}));
    return l->level[0];
}

bool pfaff__has_switched(const ledger *l)
{
    for (size_t i = 1; i < l->tape[TAPE_LEVEL].outputs; i++) {
        if (l->level[i] != l->kept_level[i])
            return true;
    }
    return false;
}

double pfaff__wall_speed(const pfaff__equations *e, size_t row, const double *velocities)
{
    const pfaff_system *s = e->system;
    const pfaff__row *r = &s->rows.at[row];
    unsigned uses = pfaff__uses(&s->graph, r->residual);
    if (r->kind == PFAFF_CONSTRAINT_HOLONOMIC && !pfaff__from_callbacks(r->constraint) &&
        !(uses & USES_MOTION & ~USES(VAR_POSITION)))
        return 0;
    double speed = -e->slip[row], size = fabs(speed);
    for (size_t k = s->jacobian.first.at[row]; k < s->jacobian.first.at[row + 1]; k++) {
        double term = e->jacobian[k] * velocities[s->jacobian.column.at[k]];
        speed += term;
        size += fabs(term);
    }
    return fabs(speed) <= 16 * DBL_EPSILON * size ? 0 : speed;
}

/* The slip of a row that holds is an error of the run, and its work is left over. Time-stepping has its
 * impulses among its forces. */
static pfaff_account account_of_slip(const pfaff_integrator *run, size_t row)
{
    const pfaff_constraint *c = run->system->rows.at[row].constraint;
    if (c->is_motor)
        return PFAFF_WORK_DRIVES;
    if (!run->is_moreau)
        return run->equations.mode[row] == PFAFF_MODE_SLIDING ? PFAFF_WORK_FRICTION : PFAFF_WORK_LEFTOVER;
    if (!pfaff__is_two_sided(c))
        return c->has_friction ? PFAFF_WORK_FRICTION : PFAFF_WORK_IMPACTS;
    return c->condition != PFAFF__NONE || run->system->rows_can_jump ? PFAFF_WORK_IMPACTS : PFAFF_WORK_LEFTOVER;
}

/* Returns the greatest reaction, over the root of the mass that it acts on. */
static double take_powers(const ledger *l, double t, double power[ACCOUNTS])
{
    pfaff_integrator *run = l->run;
    const pfaff_system *s = run->system;
    pfaff__equations *e = &run->equations;
    const double *reactions, *multipliers = pfaff__setting(e, VAR_MULTIPLIER);
    double own[POWERS], pull = 0;
    memset(power, 0, ACCOUNTS * sizeof *power);
    if (!pfaff__ledger_holds(l, pfaff__observe(run, t, PFAFF_REACTIONS, &reactions)) ||
        !pfaff__ledger_holds(l, pfaff__call_signals(e, run->view)))
        return 0;
    for (size_t i = 0; i < s->n; i++)
        pull = pfaff__larger(fabs(reactions[i]) * run->solver.scale[i], pull);
    for (size_t k = 0; k < s->m; k++) {
        if (multipliers[k] == 0)
            continue;
        power[PFAFF_WORK_DRIVES] += multipliers[k] * pfaff__wall_speed(e, k, run->view + s->n);
        power[account_of_slip(run, k)] += multipliers[k] * e->slip[k];
    }
    pfaff__tape_run(&l->tape[TAPE_POWERS], run->view, own, e->setting, l->slots[TAPE_POWERS]);
    if (s->dynamics.count)
        pfaff__ledger_holds(l, pfaff__call_powers(e, run->view, run->step_length / 256, l->scratch, own));
    power[PFAFF_WORK_LEFTOVER] = 0;
    power[PFAFF_WORK_APPLIED] = own[POWER_APPLIED];
    power[PFAFF_WORK_DAMPING] = own[POWER_DAMPING];
    power[PFAFF_WORK_EXPLICIT] = own[POWER_EXPLICIT];
    size_t bad = pfaff__first_nonfinite(power, ACCOUNTS);
    if (bad < ACCOUNTS)
        pfaff__ledger_holds(
            l, pfaff__not_finite(e, "the rate of", pfaff_account_name((pfaff_account)bad), (pfaff__place){0}));
    return pull;
}

/* Tells whether the series are as good as the run. At rest under load, the powers are all rounding. */
static bool fit_piece(const ledger *l, piece *p)
{
    const books *b = l->books;
    size_t nodes = b->grid.count;
    double power[PFAFF__MOST_NODES][ACCOUNTS], error = 0, pull = 0, width = p->to - p->from;
    for (size_t j = 0; j < nodes; j++)
        pull =
            pfaff__larger(take_powers(l, pfaff__time_between(p->from, p->to, b->grid.node[j]), power[j]), pull);
    for (size_t k = 0; k < ACCOUNTS; k++) {
        pfaff__fit_series(&b->grid, &power[0][k], ACCOUNTS, p->power[k]);
        error += width * pfaff__series_tail(p->power[k], nodes);
    }
    double size = b->peak + width * pfaff__largest(power[nodes / 2], ACCOUNTS);
    return l->run->is_moreau ||
           error <= pfaff__larger(l->run->tolerance, 1e-12) * size + DBL_EPSILON * pow(pull * width, 2);
}

void pfaff__add_work(const books *b, const piece *p, double t, double *work)
{
    double half = (p->to - p->from) / 2;
    for (size_t k = 0; k < ACCOUNTS && t > p->from; k++)
        work[k] += half * pfaff__series_integral(p->power[k], b->grid.count,
                                                 pfaff__smaller((t - p->from) / half - 1, 1));
}

static bool has_switched_at(const ledger *l, double t, const double *end)
{
    const double *y = end;
    if (t < l->run->t && !pfaff__ledger_holds(l, pfaff__observe(l->run, t, PFAFF_POSITIONS, &y)))
        return false;
    pfaff__energy_level(l, t, y);
    return pfaff__has_switched(l);
}

/* Ends a piece just before its first switch. Returns the time just after that, or NaN. */
static double cut_at_switch(const ledger *l, piece *p, const double *end)
{
    const pfaff__grid *grid = &l->books->grid;
    double low = p->from, high = NAN;
    for (size_t j = 0; j <= grid->count && isnan(high) && l->tape[TAPE_LEVEL].outputs > 1; j++) {
        double t = pfaff__time_between(p->from, p->to, j < grid->count ? grid->node[j] : 1);
        *(has_switched_at(l, t, end) ? &high : &low) = t;
    }
    for (int halvings = 0; halvings < 50; halvings++) {
        double middle = low + (high - low) / 2;
        if (!(middle > low && middle < high))
            break;
        *(has_switched_at(l, middle, end) ? &high : &low) = middle;
    }
    p->to = isnan(high) ? p->to : low;
    return high;
}

static void book_switch(const ledger *l, double before, double after, const double *end)
{
    has_switched_at(l, before, end);
    double energy = l->level[0];
    has_switched_at(l, after, end);
    l->books->work[PFAFF_WORK_SWITCHES] += l->level[0] - energy;
    memcpy(l->kept_level, l->level, l->tape[TAPE_LEVEL].outputs * sizeof *l->level);
}

void pfaff__book_step(const ledger *l, const double *end)
{
    books *b = l->books;
    double from = l->run->step_start, last = l->run->t, width = last - from;
    size_t nodes = l->run->is_moreau ? 2 : PFAFF__MOST_NODES;
    if (b->grid.count != nodes)
        pfaff__lay_grid(&b->grid, nodes, false);
    for (b->pieces = 0; from < last && b->status == PFAFF_OK;) {
        piece *p = &b->piece[b->pieces];
        double least = (last - from) / (double)(MOST_PIECES - b->pieces);
        p->from = from;
        p->to = pfaff__larger(from + pfaff__larger(width, least), nextafter(from, last));
        p->to = p->to > last - least / 2 ? last : p->to;
        double after = cut_at_switch(l, p, end);
        if (b->pieces + 1 == MOST_PIECES && after < last) { /* what is missed now is left over */
            after = NAN;
            p->to = last;
        }
        width = p->to - from;
        if (!fit_piece(l, p) && width > 2 * least && from + width / 4 > from) {
            width /= 2;
            continue;
        }
        memcpy(p->work, b->work, sizeof p->work);
        pfaff__add_work(b, p, p->to, b->work);
        b->pieces++;
        if (!isnan(after))
            book_switch(l, p->to, after, end);
        from = isnan(after) ? p->to : after;
        width = isnan(after) ? 2 * width : last - from;
    }
}

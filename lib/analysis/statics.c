/* The search for rest, by pseudo-transient continuation: steps of the implicit Euler method, each from rest and
 * longer than the last. Short steps go where the forces lead, and long ones are Newton's. */
#include "analysis/point.h"
#include "solve/contact.h"
#include <string.h>

typedef struct {
    pfaff__point *p;
    double *start, *from, *rate, *move;
    double *unit, strongest; /* as a descent began; and in those, the largest rate that was far from balance */
    double h, reach;         /* the next step, and the most that it may change a coordinate as written */
    const pfaff__contact *slipped;
} descent;

static bool is_velocity(const pfaff__point *p, size_t entry)
{
    return entry >= p->s->n && entry < 2 * p->s->n;
}

static bool go_to(descent *x, const double *y)
{
    memcpy(x->p->y, y, x->p->s->ny * sizeof *y);
    return pfaff__find_footing(x->p);
}

/* A step that outlasts the growth of a mode would leap towards the balance that it flees. */
static double longest_step(pfaff__point *p, pfaff__matrix a)
{
    pfaff__eigensystem found = pfaff__matrix_eigen(p->heap, a, false);
    double growth = 0;
    for (size_t i = 0; i < a.rows; i++)
        growth = found.re[i] > fabs(found.im[i]) ? pfaff__larger(found.re[i], growth) : growth;
    pfaff__give_back(p->heap, found.re);
    return growth > 0 ? 0.6 / growth : INFINITY;
}

/* (1/h - A) step = rate, in place, but with no change of the velocities. Returns the step's length. */
static double implicit_step(pfaff__point *p, pfaff__matrix a, double h, double *step)
{
    size_t d = a.rows;
    pfaff__matrix shifted = pfaff__matrix_new(p->heap, d, d);
    for (size_t i = 0; i < d * d; i++)
        shifted.at[i] = (i % (d + 1) == 0 ? 1 / h : 0) - a.at[i];
    bool is_solved = pfaff__matrix_solve(p->heap, shifted, (pfaff__matrix){d, 1, step}) > 0;
    pfaff__give_back(p->heap, shifted.at);
    memset(step + p->chart.positions, 0, p->chart.velocities * sizeof *step);
    return is_solved && pfaff__finite(step, d) ? pfaff__length(step, d) : NAN;
}

static void spread(const pfaff__point *p, const double *step, double *move)
{
    memset(move, 0, p->s->ny * sizeof *move);
    for (size_t j = 0; j < p->chart.basis.columns; j++)
        p->direction[j] = step[j] * p->unit[p->chart.entry[j]];
    pfaff__matrix_apply(p->chart.basis, p->direction, move);
    memset(move + p->s->n, 0, p->s->n * sizeof *move);
}

/* Moves, and asks whether the step that the error of the linearization would call for is small beside it. */
static bool keeps_promise(descent *x, pfaff__matrix a, double h, double length)
{
    pfaff__point *p = x->p;
    size_t d = a.rows;
    memcpy(p->y, x->from, p->s->ny * sizeof *p->y);
    if (!pfaff__point_move(p, x->move) || !pfaff__point_evaluate(p))
        return false;
    double *back = p->direction, *error = p->spare;
    for (size_t j = 0; j < d; j++) {
        size_t i = p->chart.entry[j];
        back[j] = (x->from[i] - p->y[i]) / p->unit[i];
        error[j] = (p->rate[i] - x->rate[i]) / p->unit[i];
    }
    pfaff__matrix_apply(a, back, error);
    return p->misfit < 1e4 * p->precision || implicit_step(p, a, h, error) <= 0.4 * length;
}

static bool try_step(descent *x, pfaff__matrix a, double h, double *share)
{
    pfaff__point *p = x->p;
    double *step = p->spare;
    for (size_t j = 0; j < a.rows; j++)
        step[j] = x->rate[p->chart.entry[j]] / p->unit[p->chart.entry[j]];
    double length = implicit_step(p, a, h, step);
    if (!(length > 0))
        return false;
    spread(p, step, x->move);
    memcpy(p->y, x->from, p->s->ny * sizeof *p->y);
    if (!pfaff__point_passes(p, pfaff__evaluate_rows(p->e, p->y, false)))
        return false;
    *share = fmin(fmin(x->reach / pfaff__largest(x->move, p->s->n), pfaff__room_for(p, x->move)), *share);
    for (size_t i = 0; i < p->s->ny; i++)
        x->move[i] *= *share;
    return keeps_promise(x, a, h, *share * length);
}

static bool take_step(descent *x, bool is_newton)
{
    pfaff__point *p = x->p;
    const pfaff_system *s = p->s;
    memcpy(x->from, p->y, s->ny * sizeof *p->y);
    memcpy(x->rate, p->rate, s->ny * sizeof *p->rate);
    pfaff__matrix a = pfaff__reduce(p);
    double longest = is_newton ? INFINITY : longest_step(p, a), share = 1;
    bool is_taken = false;
    for (int attempt = 0; attempt < 60 && !is_taken; attempt++) {
        double h = fmin(x->h, longest);
        is_taken = try_step(x, a, h, &share);
        if (is_taken) {
            x->reach = fmax(2 * pfaff__largest(x->move, s->n), x->reach);
            x->h = attempt > 0 ? h : share > 0.1 ? fmin(4 * h, 1e100) : x->h;
            if (!(is_taken = pfaff__find_footing(p)) && !go_to(x, x->from))
                break;
        }
        if (!is_taken) { /* whichever of the two limits the step */
            x->h = is_newton ? h : h / 2;
            share = is_newton || share < 1 ? share / 2 : 1;
        }
    }
    pfaff__give_back(p->heap, a.at);
    return is_taken;
}

static const pfaff__contact *first_sliding(const pfaff__point *p)
{
    for (size_t i = 0; i < p->s->contacts.count; i++) {
        if (pfaff__mode_of(p->solver, &p->s->contacts.at[i]) == PFAFF_MODE_SLIDING)
            return &p->s->contacts.at[i];
    }
    return NULL;
}

/* Beside a pole the slopes dwarf the forces, as they do at a balance. But there the forces have grown. */
static bool has_eased(descent *x)
{
    const pfaff__point *p = x->p;
    double force = 0;
    for (size_t i = 0; i < p->s->ny; i++)
        force = fmax(fabs(p->rate[i]) / x->unit[i], force);
    x->strongest = p->misfit > 1e-4 ? fmax(force, x->strongest) : x->strongest;
    return force <= x->strongest || x->strongest == 0;
}

/* From a point that has its footing. */
static bool descend(descent *x, bool is_newton)
{
    pfaff__point *p = x->p;
    const pfaff_system *s = p->s;
    size_t most = is_newton ? 60 : 500 + 10 * (s->n + s->contacts.count);
    double best = INFINITY, far = 1e12 * (1 + pfaff__largest(p->y, s->ny));
    x->h = (is_newton ? 1e3 : 1) / p->frequency;
    x->reach = 0.25;
    x->strongest = 0;
    memcpy(x->unit, p->unit, s->ny * sizeof *p->unit);
    for (size_t iteration = 0, stalls = 0; iteration < most && pfaff__largest(p->y, s->ny) < far; iteration++) {
        for (size_t i = 0; i < s->n; i++)
            p->run->peak[i] = fmax(fmin(fabs(p->y[i]), fabs(x->start[i]) + 1), p->run->peak[i]);
        double misfit = pfaff__point_misfit(p);
        bool is_eased = has_eased(x), is_close = misfit <= 1e3 * p->precision;
        stalls = misfit > 0.9 * best && is_close ? stalls + 1 : 0;
        best = fmin(misfit, best);
        if (misfit <= 1e-16 || stalls == 3)
            return is_eased;
        x->slipped = x->slipped ? x->slipped : first_sliding(p);
        if (!take_step(x, is_newton))
            return go_to(x, x->from) && is_close && is_eased;
    }
    return false;
}

/* The changes of the positions that no force resists and no velocity constraint forbids, in units. */
static pfaff__matrix neutral_moves(pfaff__point *p)
{
    const pfaff_system *s = p->s;
    size_t d = p->chart.basis.columns, count = p->chart.positions;
    pfaff__matrix a = pfaff__reduce(p), demands = pfaff__matrix_new(p->heap, d + s->m, count),
                  moves = pfaff__matrix_new(p->heap, s->n, count);
    for (size_t j = 0; j < count; j++) {
        const double *axis = pfaff__column(p->chart.basis, j), unit = p->unit[p->chart.entry[j]];
        for (size_t i = 0; i < d; i++)
            pfaff__column(demands, j)[i] = pfaff__column(a, j)[i] / p->frequency;
        for (size_t k = 0; k < s->m; k++)
            pfaff__column(demands, j)[d + k] = (p->e->mode[k] == PFAFF_MODE_HOLDING) *
                                               pfaff__row_times(&s->jacobian, p->e->jacobian, k, axis) * unit *
                                               p->solver->scale[s->n + k];
        for (size_t i = 0; i < s->n; i++)
            pfaff__column(moves, j)[i] = axis[i] * unit / p->unit[i];
    }
    pfaff__give_back(p->heap, a.at);
    return pfaff__matrix_times(p->heap, moves, false,
                               pfaff__matrix_kernel(p->heap, demands, 1e3 * p->precision));
}

static double way_back(const descent *x, const double *unit, double *way)
{
    for (size_t i = 0; i < x->p->s->n; i++)
        way[i] = (x->start[i] - x->p->y[i]) / unit[i];
    return pfaff__length(way, x->p->s->n);
}

/* Where many positions are in balance, slides to the one that is nearest to the start. */
static void return_along_neutral(descent *x)
{
    pfaff__point *p = x->p;
    size_t n = p->s->n, ny = p->s->ny;
    double *kept = pfaff__zeros(p->heap, ny), *way = pfaff__zeros(p->heap, n),
           *shares = pfaff__zeros(p->heap, n);
    for (int round = 0, failures = 0; round < 40 && failures < 6; round++) {
        pfaff__matrix moves = neutral_moves(p);
        double *unit = pfaff__clone(p->heap, p->unit, n), distance = way_back(x, unit, way);
        pfaff__matrix_fit(p->heap, moves, way, 1e-9, shares);
        memset(x->move, 0, ny * sizeof *x->move);
        pfaff__matrix_apply(moves, shares, x->move);
        if (!(pfaff__length(x->move, n) > 1e-13 * distance))
            return;
        for (size_t i = 0; i < n; i++)
            x->move[i] *= unit[i];
        double share = ldexp(pfaff__room_for(p, x->move), -failures);
        for (size_t i = 0; i < n; i++)
            x->move[i] *= share;
        memcpy(kept, p->y, ny * sizeof *kept);
        if (pfaff__point_move(p, x->move) && pfaff__find_footing(p) && descend(x, true) &&
            way_back(x, unit, way) <= distance * (1 + 1e-14))
            continue;
        failures++;
        if (!go_to(x, kept))
            pfaff__point_fail(p);
    }
}

/* What is left of a zero is taken for one, if the balance is no worse for that. */
static void tidy(descent *x)
{
    pfaff__point *p = x->p;
    size_t ny = p->s->ny;
    double misfit = pfaff__point_misfit(p), level = pfaff__point_norm(p, p->run->peak, 0, ny);
    memcpy(x->from, p->y, ny * sizeof *p->y);
    for (size_t i = 0; i < ny; i++)
        p->y[i] = fabs(p->y[i]) > 1e-11 * level * p->unit[i] ? p->y[i] : 0;
    if (!(pfaff__point_project(p) && pfaff__find_footing(p) && pfaff__point_misfit(p) <= fmax(misfit, 1e-15)) &&
        !go_to(x, x->from))
        pfaff__point_fail(p);
    pfaff__point_misfit(p);
}

static void explain(const descent *x, pfaff__message *reason)
{
    pfaff__point *p = x->p;
    pfaff__point_misfit(p);
    size_t n = p->s->n, entry = is_velocity(p, p->culprit) ? p->culprit - n : p->culprit;
    pfaff__fail(reason, PFAFF_E_SEARCH, "no equilibrium was found at t = %s: ", pfaff__show(p->t).text);
    const pfaff__contact *sliding = first_sliding(p) ? first_sliding(p) : x->slipped;
    if (sliding) {
        pfaff__append(reason, "the friction of ");
        pfaff__append_origin(reason, sliding->name, sliding->constraint->place);
        pfaff__append(reason, " cannot hold, and ");
    }
    pfaff__append(reason, entry < n ? "nothing balances the force on '%s' (" : "nothing stops '%s' (",
                  pfaff__name_in_y(p->s, entry));
    pfaff__append_culprit(p, reason);
    pfaff__append(reason, " where the search ended)");
}

bool pfaff__find_rest(pfaff__point *p, pfaff__message *reason)
{
    const pfaff_system *s = p->s;
    p->is_frozen = true;
    memset(p->is_still, true, s->m * sizeof *p->is_still);
    memset(p->y + s->n, 0, s->n * sizeof *p->y);
    memset(p->run->peak + s->n, 0, s->n * sizeof *p->y);
    pfaff__free_kinks(p->run, true);
    pfaff__frame_clear(p, &p->frame);
    descent x = {p,
                 pfaff__clone(p->heap, p->y, s->ny),
                 pfaff__zeros(p->heap, s->ny),
                 pfaff__zeros(p->heap, s->ny),
                 .move = pfaff__zeros(p->heap, s->ny),
                 .unit = pfaff__zeros(p->heap, s->ny)};
    if (!pfaff__point_project(p) || !pfaff__find_footing(p))
        pfaff__point_fail(p);
    const double *start = pfaff__clone(p->heap, p->y, s->ny);

    /* A start that was meant to be in balance is only corrected. So is one from which the forces lead nowhere.
     */
    bool is_found = pfaff__point_misfit(p) < 1e-4 && descend(&x, true);
    if (!is_found && !(is_found = go_to(&x, start) && descend(&x, false))) {
        explain(&x, reason);
        is_found = (pfaff__point_misfit(p) < 1e-2 && has_eased(&x) && descend(&x, true)) ||
                   (!x.slipped && go_to(&x, start) && descend(&x, true));
    }
    if (!is_found)
        return false;
    if (x.slipped)
        pfaff__append(&p->notes,
                      "the friction of '%s' could not hold on the way; where it stops depends on the way\n",
                      x.slipped->name);
    return_along_neutral(&x);
    tidy(&x);
    return true;
}

pfaff_steadiness pfaff__thaw(pfaff__point *p)
{
    const pfaff_system *s = p->s;
    bool is_driven = false;
    if (!pfaff__point_passes(p, pfaff__evaluate_rows(p->e, p->y, true)))
        pfaff__point_fail(p);
    for (size_t k = 0; k < s->m; k++) {
        const pfaff__row *row = &s->rows.at[k];
        bool moves = p->e->slip[k] != 0 || p->e->bias[k] != 0;
        if (!pfaff__from_callbacks(row->constraint)) { /* what states drive has come to rest with them */
            unsigned uses = pfaff__uses(&s->graph, row->residual);
            moves = uses & USES(VAR_TIME) || (moves && !(uses & (USES(VAR_STATE) | USES_RATE)));
        }
        p->is_still[k] = moves;
        is_driven |= moves && p->e->mode[k] != PFAFF_MODE_OFF && (p->e->slip[k] != 0 || p->e->bias[k] != 0);
    }
    pfaff__message reason;
    p->is_frozen = is_driven;
    if (!is_driven && pfaff__point_survey(p) && pfaff__find_frame(p, &reason) == PFAFF_MOTION_AT_REST)
        return PFAFF_MOTION_AT_REST;
    p->is_frozen = true;
    if (!pfaff__point_survey(p))
        pfaff__point_fail(p);
    pfaff__frame_clear(p, &p->frame);
    pfaff__point_misfit(p);
    return PFAFF_MOTION_FROZEN;
}

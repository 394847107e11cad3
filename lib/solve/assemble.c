/* Assembly: the point on the constraints that is nearest to the guesses, in the coordinates as written.
 *
 * Gauss-Newton steps of least norm reach the constraints; then the point slides along them towards the guess.
 */
#include "solve/assemble.h"
#include "base/dense.h"
#include <float.h>
#include <limits.h>
#include <string.h>

enum { SEEKING = 120, RESTORING = 4 }; /* the patience of a large system */

static void select_levels(problem *p, unsigned levels)
{
    const pfaff_system *s = p->system;
    p->levels = levels;
    p->equations = p->unknowns = 0;
    for (size_t k = p->omits_rows ? 2 * s->m : 0;
         k < 2 * s->m + (p->assembly->is_start ? s->conditions.count : 0); k++) {
        unsigned wanted = k < 2 * s->m ? p->assembly->levels[k < s->m ? k : k - s->m] & levels : levels;
        if (level_of(p, k) & wanted && (k >= s->m || s->rows.at[k].kind == PFAFF_CONSTRAINT_HOLONOMIC))
            p->equation[p->equations++] = (uint32_t)k;
    }
    for (size_t i = 0; i < 2 * s->n; i++) {
        bool moves = !p->assembly->held[i] && levels & (i < s->n ? POSITIONS : VELOCITIES);
        p->column[i] = moves ? (uint32_t)p->unknowns : PFAFF__NONE;
        if (moves)
            p->unknown[p->unknowns++] = (uint32_t)i;
    }
}

static bool holds(const problem *p, size_t i)
{
    double rounding, residual = residual_of(p, i, &rounding);
    return isfinite(residual) && fabs(residual) <= PFAFF__SATISFIED * rounding;
}

static bool hold_here(const problem *p)
{
    size_t i = 0;
    while (i < p->equations && holds(p, i))
        i++;
    return i == p->equations;
}

static bool all_hold(problem *p)
{
    return evaluate(p) && hold_here(p);
}

/* The residuals as distances. Those within their rounding count as zero, or a large row's noise would drown a
 * small row's error. */
static double measure(problem *p, double *excess)
{
    for (size_t i = 0; i < p->equations; i++) {
        double rounding, residual = residual_of(p, i, &rounding);
        excess[i] = isfinite(residual) && fabs(residual) <= rounding ? 0 : residual * p->weight[i];
    }
    return pfaff__finite(excess, p->equations) ? pfaff__norm(excess, p->equations, 1) : INFINITY;
}

static void remember(const problem *p, double *point)
{
    for (size_t j = 0; j < p->unknowns; j++)
        point[j] = p->y[p->unknown[j]];
}

static void go_to(problem *p, const double *point, double share, const double *direction)
{
    for (size_t j = 0; j < p->unknowns; j++)
        p->y[p->unknown[j]] = direction ? point[j] + share * direction[j] : point[j];
}

/* A step must do half of what the linear model promises. It is also tried part of the way, lest an angle land
 * near a solution many turns away by luck. */
static bool keeps_promise(problem *p, double share, double before, double after)
{
    static const double parts[] = {0.071, 0.37, 1};
    bool tiny = pfaff__largest(p->step, p->unknowns) * share < 1e-6 * pfaff__largest(p->base, p->unknowns);
    for (size_t k = tiny ? 2 : 0; k < 3; k++) {
        double promised = parts[k] * share * (before - after);
        go_to(p, p->base, -parts[k] * share, p->step);
        if (!evaluate(p))
            return false;
        double gained = before - measure(p, p->spare);
        if (!(gained >= promised / 2 && gained > 0) || (k < 2 && gained > 2 * promised + 1e-3 * before))
            return false;
    }
    return true;
}

/* A large system's steps are dear, and among its many rows there is always some rounding left to chase. So it
 * stops where the rows hold and the gains fall off, and gives up after `patience` halvings in all. */
static bool reach_constraints(problem *p, int patience)
{
    enum { MOST_HALVINGS = 100 };
    bool is_large = p->system->is_sparse;
    double last = INFINITY;
    patience = is_large ? patience : INT_MAX;
    for (int iteration = 0; iteration < 200 && pfaff__take_slopes(p); iteration++) {
        double before = measure(p, p->excess);
        bool is_polishing = is_large && hold_here(p);
        if (before == 0 || !isfinite(before) || (is_polishing && before > last / 16))
            break;
        last = before;
        memcpy(p->step, p->excess, p->equations * sizeof *p->step);
        pfaff__least_change(p, p->step);
        pfaff__bend_change(p, p->excess, p->step);
        pfaff__apply_slopes(p, p->step, p->spare);
        pfaff__add_times(p->spare, -1, p->excess, p->equations);
        double after = pfaff__norm(p->spare, p->equations, 1);
        remember(p, p->base);
        int halvings = 0, most = is_polishing ? 1 : patience < MOST_HALVINGS ? patience : MOST_HALVINGS;
        while (halvings < most && after < before * (1 - 1e-12) &&
               !keeps_promise(p, ldexp(1, -halvings), before, after))
            halvings++;
        patience -= halvings;
        if (halvings == most || !(after < before * (1 - 1e-12))) {
            go_to(p, p->base, 0, NULL);
            break;
        }
    }
    return all_hold(p);
}

static double distance(problem *p, double *difference)
{
    for (size_t j = 0; j < p->unknowns; j++)
        difference[j] = p->guess[p->unknown[j]] - p->y[p->unknown[j]];
    return pfaff__norm(difference, p->unknowns, 1);
}

/* Projected gradient steps, with the secant's length. In a large system the rounding of all rows adds up in the
 * distance; and one that is squeezed has ever more ways to buckle, of which only the first are followed. */
static void slide_to_guess(problem *p)
{
    int count = (int)p->unknowns;
    bool is_large = p->system->is_sparse;
    int most = is_large && count > 100 ? 20 + 18000 / count : 200;
    double share = 1, old = 0, last_far = INFINITY, last_length = INFINITY;
    if (distance(p, p->base) == 0)
        return;
    for (int iteration = 0; iteration < most && pfaff__take_slopes(p); iteration++) {
        double far = distance(p, p->base),
               noise = 8 * DBL_EPSILON * (far + pfaff__largest(p->guess, 2 * p->system->n));
        pfaff__apply_slopes(p, p->base, p->step);
        pfaff__least_change(p, p->step);
        pfaff__add_times(p->base, -1, p->step, count);
        double length = pfaff__norm(p->base, count, 1), blur = is_large ? count * noise : noise;
        if (!(length > 16 * noise) || (is_large && last_far - far < blur && length > 0.9 * last_length))
            return;
        last_far = far;
        last_length = length;
        if (iteration > 0) {
            double left = pfaff__inner(p->tangent, p->base, count);
            share *= left < 0.75 * old ? old / (old - left) : 4;
        }
        memcpy(p->tangent, p->base, p->unknowns * sizeof *p->base);
        pfaff__bend_direction(p, p->tangent);
        old = pfaff__inner(p->tangent, p->base, count);
        remember(p, p->anchor);
        for (int halvings = 0;; halvings++) {
            go_to(p, p->anchor, share, halvings < 20 ? p->tangent : NULL);
            if (halvings == 20)
                return;
            if (reach_constraints(p, RESTORING) && distance(p, p->base) <= far + blur)
                break;
            share /= 2;
        }
    }
}

/* A guess may sit where the constraints have no slope, as the centre of a circle does. The first nudge goes the
 * way that the forces pull, so that a pendulum with only x given hangs down. */
static void nudge(problem *p, int attempt, uint64_t *seed)
{
    static const double sizes[] = {1e-3, 0.1, 0.3, 1, 1, 3};
    pfaff__equations *e = p->solver->e;
    size_t n = p->system->n;
    double reach = pfaff__largest(p->guess + (p->levels == VELOCITIES ? n : 0), n), pull = 0;
    if (attempt == 0 && pfaff__evaluate_inertia(e, p->y) == PFAFF_OK && pfaff__finite(e->force, n))
        pull = pfaff__largest(e->force, n);
    double size = sizes[attempt / 2] * (reach > 0 && attempt % 2 == 0 ? reach : 1);
    for (size_t j = 0; j < p->unknowns; j++) {
        size_t i = p->unknown[j];
        double way = pfaff__scatter(seed);
        p->y[i] = p->guess[i] + size * (pull > 0 ? e->force[i % n] / pull + 0.01 * way : way);
    }
}

/* Far from the guess the constraints may pull against the conditions, which alone often lead straight there. */
static bool follow_conditions(problem *p)
{
    for (size_t j = 0; j < p->unknowns; j++)
        p->y[p->unknown[j]] = p->guess[p->unknown[j]];
    p->omits_rows = true;
    select_levels(p, p->levels);
    bool reached = p->equations > 0 && reach_constraints(p, SEEKING);
    p->omits_rows = false;
    select_levels(p, p->levels);
    return reached && reach_constraints(p, SEEKING);
}

static bool solve_levels(problem *p, unsigned levels)
{
    select_levels(p, levels);
    if (p->equations == 0 || p->unknowns == 0)
        return all_hold(p);
    bool reached = reach_constraints(p, SEEKING);
    remember(p, p->anchor);
    reached = reached || (p->system->conditions.count && follow_conditions(p));
    uint64_t seed = 1;
    for (int attempt = 0; attempt < (p->system->is_sparse && p->unknowns > 500 ? 3 : 12) && !reached;
         attempt++) {
        nudge(p, attempt, &seed);
        reached = reach_constraints(p, SEEKING);
    }
    if (reached)
        slide_to_guess(p);
    else
        go_to(p, p->anchor, 0, NULL);
    return reached;
}

static pfaff_status report(problem *p, bool kept_positions)
{
    enum { MOST_LINES = 24 };
    const pfaff_system *s = p->system;
    pfaff__message *message = p->solver->e->message;
    select_levels(p, POSITIONS | VELOCITIES);
    if (!evaluate(p))
        return p->trouble;
    pfaff__fail(message, PFAFF_E_ASSEMBLY,
                "at t = %s, the values that are held contradict the constraints, or no solution "
                "lies near the guesses:",
                pfaff__when(p->solver->e).text);
    const pfaff_constraint *named = NULL;
    bool is_slight = true;
    size_t lines = 0;
    for (size_t i = 0; i < p->equations; i++) {
        size_t k = p->equation[i];
        const pfaff__row *row = k < 2 * s->m ? &s->rows.at[k < s->m ? k : k - s->m] : NULL;
        if (holds(p, i) || (row && row->constraint == named))
            continue;
        double rounding, residual = residual_of(p, i, &rounding);
        named = row ? row->constraint : named;
        is_slight &= fabs(residual) <= 1e11 * rounding;
        if (lines++ >= MOST_LINES)
            continue;
        pfaff__append(message, "\n  %s",
                      !row                                                   ? "the start at "
                      : k >= s->m && row->kind == PFAFF_CONSTRAINT_HOLONOMIC ? "the rate of "
                                                                             : "");
        if (row)
            pfaff__append_origin(message, named->name, named->place);
        else
            pfaff__append_place(message, s->conditions.at[k - 2 * s->m].place);
        if (isfinite(residual))
            pfaff__append(message, " is off by %s", pfaff__show_digits(residual, 3).text);
        else
            pfaff__append(message, " is not finite");
    }
    if (lines > MOST_LINES)
        pfaff__append(message, "\n  and %zu more", lines - MOST_LINES);
    if (kept_positions)
        pfaff__append(message,
                      "\nIn a model this large, guessed positions are not moved to suit the velocities");
    if (is_slight && named)
        pfaff__append(message, "\nThat is little: give rounded positions as a 'guess', and dimensions that "
                               "must fit exactly as formulas");
    return PFAFF_E_ASSEMBLY;
}

pfaff_status pfaff__assemble(pfaff__solver *solver, pfaff__assembly *assembly, double *y)
{
    const pfaff_system *s = solver->e->system;
    size_t side = pfaff__solver_side(s);
    double **v = solver->vector;
    problem p = {.solver = solver, .system = s, .assembly = assembly, .y = y};
    p.equation = solver->indices;
    p.unknown = p.equation + side;
    p.column = p.unknown + side;
    double **arrays[] = {&p.guess, &p.base, &p.step, &p.weight, &p.excess, &p.anchor, &p.tangent, &p.spare};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        *arrays[i] = v[i];
    memcpy(p.guess, y, s->ny * sizeof *y);

    bool placed = solve_levels(&p, POSITIONS), moving = solve_levels(&p, VELOCITIES);
    bool must_join = placed && !moving && assembly->is_start, joins = must_join && pfaff__can_join_levels(s);
    if (joins)
        moving = solve_levels(&p, POSITIONS | VELOCITIES);
    if (joins && !moving) { /* blame the velocities, at the positions that were fine */
        memcpy(y, p.guess, s->ny * sizeof *y);
        solve_levels(&p, POSITIONS);
        solve_levels(&p, VELOCITIES);
    }
    if (p.trouble == PFAFF_E_CANCELLED)
        return p.trouble;
    if (!placed || !moving)
        return report(&p, must_join && !joins);
    pfaff__add_times(p.guess, -1, y, 2 * s->n);
    for (size_t level = 0; level < 2; level++)
        assembly->moved[level] = pfaff__norm(p.guess + level * s->n, s->n, 1);
    return PFAFF_OK;
}

/* Solving for goals. With one unknown: Newton's method until the miss changes sign, a scan if it will not, and
 * Newton's method again within the bracket. With several: least squares. */
#include "analysis/study.h"
#include <string.h>

enum { MOST_PROBES = 512, SCAN = 32 };

typedef struct {
    double x, miss, slope, size; /* the miss is NaN if the run failed, and the slope if it is not known */
    bool is_flat;                /* the goal is met, but so it is nearby: what is sought is where that begins */
    bool is_closed;              /* the way from here to the next probe holds no solution */
} probe;

typedef struct {
    pfaff_study *s;
    const unknown *u;
    pfaff_status status; /* of what ends the search: a failure, or PFAFF_STOPPED for a solution */
    probe solution, jump[2];
    size_t count;
    probe probes[MOST_PROBES]; /* in rising order */
} hunt;

static bool goes_on(const hunt *h)
{
    return h->status == PFAFF_OK && h->count < MOST_PROBES;
}

static bool is_within(const hunt *h, probe p, double accuracies)
{
    return fabs(p.miss) <= accuracies * fmin(pfaff__accuracy(h->s), 1e-6) * p.size;
}

/* What a miss is measured against. A steady result that is to be zero has no size of its own at the solution,
 * so what the unknowns contribute to it counts too, up to its size at the first guess. */
static double size_of_goal(const pfaff_study *s, const trial *at, size_t i, bool has_slopes)
{
    double share = 0;
    for (size_t j = 0; j < s->unknowns.count && has_slopes; j++)
        share +=
            fabs(at->slopes[j * s->targets.count + i]) * pfaff__scale_of(&s->unknowns.at[j], at->values[j]);
    return fmax(at->sizes[i], fmin(share, s->measures.at[i].size));
}

static probe run_at(hunt *h, double x, bool with_slope)
{
    trial *at = &h->s->next;
    at->values[0] = x;
    pfaff_status status = pfaff__try(h->s, at, with_slope);
    h->status = pfaff__is_fatal(status) ? status : h->status;
    if (status != PFAFF_OK)
        return (probe){.x = x, .miss = NAN, .slope = NAN};
    if (h->s->measures.at[0].size == 0)
        h->s->measures.at[0].size = at->sizes[0];
    return (probe){.x = x,
                   .miss = at->results[0] - h->s->targets.at[0].value,
                   .slope = at->is_exact ? at->slopes[0] : NAN,
                   .size = size_of_goal(h->s, at, 0, at->is_exact)};
}

static bool is_flat(hunt *h, probe p)
{
    double scale = pfaff__scale_of(h->u, p.x), size = fmax(p.size, h->s->measures.at[0].size);
    for (int side = -1; side <= 1 && !(fabs(p.slope) * scale > 1e-6 * size); side += 2) {
        double x = pfaff__within(h->u, p.x + side * 1e-3 * scale);
        if (x != p.x && h->status == PFAFF_OK && is_within(h, run_at(h, x, false), 0.1))
            return true;
    }
    return false;
}

static void accept(hunt *h, probe p)
{
    h->solution = p;
    h->status = h->status == PFAFF_OK ? PFAFF_STOPPED : h->status;
}

static probe look(hunt *h, double x)
{
    x = pfaff__within(h->u, x);
    size_t i = 0;
    while (i < h->count && h->probes[i].x < x)
        i++;
    if (i < h->count && h->probes[i].x == x)
        return h->probes[i];
    probe p = run_at(h, x, true);
    if (is_within(h, p, 0.1) && !(p.is_flat = is_flat(h, p)))
        accept(h, p);
    memmove(h->probes + i + 1, h->probes + i, (h->count++ - i) * sizeof p);
    return h->probes[i] = p;
}

static bool differ(probe a, probe b)
{
    return !isnan(a.miss + b.miss) && (a.is_flat != b.is_flat || (!a.is_flat && (a.miss > 0) != (b.miss > 0)));
}

/* From the better end, or by the secant. */
static double aim(probe a, probe b)
{
    probe from = b.is_flat || (!a.is_flat && fabs(a.miss) < fabs(b.miss)) ? a : b;
    double x = from.x - from.miss / from.slope;
    return x > a.x && x < b.x ? x : a.x - a.miss * (b.x - a.x) / (b.miss - a.miss);
}

static void close_between(hunt *h, probe a, probe b)
{
    for (size_t i = 0; i < h->count; i++)
        h->probes[i].is_closed |= h->probes[i].x >= a.x && h->probes[i].x < b.x;
}

static void narrow(hunt *h, probe a, probe b)
{
    double least = 1e-13 * fmax(fmax(fabs(a.x), fabs(b.x)), 1e-3 * (b.x - a.x));
    double rise = fabs(b.miss - a.miss);
    bool trusts = true;
    while (goes_on(h) && b.x - a.x > least) {
        double width = b.x - a.x, miss = fmin(fabs(a.miss), fabs(b.miss)), x = aim(a, b);
        bool halves = !trusts || !(x > a.x + least / 4 && x < b.x - least / 4);
        probe p = look(h, halves ? a.x + width / 2 : x);
        for (int third = 1; third <= 2 && isnan(p.miss) && goes_on(h); third++)
            p = look(h, a.x + third * width / 3);
        if (isnan(p.miss))
            break;
        *(differ(a, p) ? &b : &a) = p;
        trusts = halves || b.x - a.x < width / 2 || (!p.is_flat && fabs(p.miss) < miss / 4);
    }
    probe nearer = a.is_flat || (!b.is_flat && fabs(a.miss) < fabs(b.miss)) ? a : b;
    close_between(h, a, b);
    if (b.x - a.x > least || h->status != PFAFF_OK)
        return;
    if (is_within(h, nearer, 1e3) || fabs(b.miss - a.miss) < 1e-10 * rise) {
        accept(h, nearer);
    } else if (isnan(h->jump[0].x)) {
        h->jump[0] = a;
        h->jump[1] = b;
    }
}

static void narrow_all(hunt *h)
{
    for (size_t i = 0; i + 1 < h->count && goes_on(h); i++) {
        if (!h->probes[i].is_closed && differ(h->probes[i], h->probes[i + 1]))
            narrow(h, h->probes[i], h->probes[i + 1]);
    }
}

/* Newton's method or the secant's, as long as each step comes closer. */
static void approach(hunt *h, probe p)
{
    probe last = {.x = NAN};
    if (isnan(p.slope) && !isnan(p.miss) && goes_on(h))
        last = look(h, p.x + (p.x < h->u->high ? 0.01 : -0.01) * pfaff__scale_of(h->u, p.x));
    for (int round = 0; round < 60 && goes_on(h) && !p.is_flat; round++) {
        double slope = isnan(p.slope) ? (p.miss - last.miss) / (p.x - last.x) : p.slope;
        double reach = 4 * pfaff__scale_of(h->u, p.x), stride = -p.miss / slope;
        if (!isfinite(stride))
            break;
        probe next = p;
        stride = pfaff__within(h->u, p.x + fmin(fmax(stride, -reach), reach)) - p.x;
        for (int halvings = 0;
             halvings < 8 && goes_on(h) && !(fabs(next.miss) < fabs(p.miss)) && !differ(p, next); halvings++)
            next = look(h, p.x + ldexp(stride, -halvings));
        if (differ(p, next) || !(fabs(next.miss) < fabs(p.miss)))
            break;
        last = p;
        p = next;
    }
    narrow_all(h);
}

/* Outwards from the guess, so that a near solution comes first: evenly between bounds, and else by factors. */
static void scan(hunt *h)
{
    const unknown *u = h->u;
    double width = u->high - u->low, scale = pfaff__scale_of(u, u->guess);
    for (int k = 1; k <= SCAN; k++) {
        for (int side = 1; side >= -1 && goes_on(h); side -= 2) {
            double factor = k <= 16 ? exp2(k / 4.0) : exp2(k / 2.0 - 4);
            double x = isfinite(width)       ? u->guess + side * k * width / SCAN
                       : side * u->guess < 0 ? u->guess / factor
                                             : u->guess + side * (factor - 1) * scale;
            look(h, x);
            narrow_all(h);
        }
    }
    for (int k = 0; k < 12 && goes_on(h) && !isfinite(width); k++) {
        look(h, k ? -u->guess * ldexp(1, k - 5) : 0);
        narrow_all(h);
    }
}

static probe closest(const hunt *h)
{
    probe best = h->probes[0];
    for (size_t i = 1; i < h->count; i++) {
        probe p = h->probes[i];
        bool is_nearer = fabs(p.x - h->u->guess) < fabs(best.x - h->u->guess);
        if (isnan(best.miss) || (p.is_flat ? !best.is_flat || is_nearer : fabs(p.miss) < fabs(best.miss)))
            best = p;
    }
    return best;
}

static void append_goal(const pfaff_study *s, pfaff__message *message, size_t i)
{
    const measure *m = &s->measures.at[i];
    pfaff__append(message, "%s%s%s",
                  m->side > 0   ? "max("
                  : m->side < 0 ? "min("
                                : "",
                  m->name, m->side ? ")" : "");
}

static pfaff_status explain_miss(const hunt *h, probe best)
{
    pfaff_study *s = h->s;
    pfaff__message *m = &s->message;
    double goal = s->targets.at[0].value;
    pfaff__fail(m, PFAFF_E_SEARCH, "found no solution for '%s' from %s to %s: ", h->u->name,
                pfaff__show_digits(h->probes[0].x, 4).text,
                pfaff__show_digits(h->probes[h->count - 1].x, 4).text);
    append_goal(s, m, 0);
    if (isnan(h->jump[0].x))
        pfaff__append(m, " comes no closer to %s than %s, at %s = %s", pfaff__show(goal).text,
                      pfaff__show_digits(goal + best.miss, 6).text, h->u->name,
                      pfaff__show_digits(best.x, 6).text);
    else
        pfaff__append(m, " only jumps over %s, from %s to %s, at %s = %s", pfaff__show(goal).text,
                      pfaff__show_digits(goal + h->jump[0].miss, 6).text,
                      pfaff__show_digits(goal + h->jump[1].miss, 6).text, h->u->name,
                      pfaff__show(h->jump[0].x).text);
    if (s->failure.text[0])
        pfaff__append(m, "; some runs gave no result, as when %s", s->failure.text);
    return PFAFF_E_SEARCH;
}

/* Leaves the run at a value in s->now. */
static pfaff_status conclude(pfaff_study *s, double x)
{
    s->now.values[0] = x;
    pfaff_status status = pfaff__try(s, &s->now, false);
    s->has_results = status == PFAFF_OK;
    return s->has_results ? status : pfaff__blame_run(s, status);
}

static pfaff_status solve_for_one(pfaff_study *s)
{
    s->measures.at[0].size = 0;
    hunt h = {.s = s, .u = s->unknowns.at, .jump[0].x = NAN};
    approach(&h, look(&h, h.u->guess));
    scan(&h);
    approach(&h, closest(&h));
    if (h.status < PFAFF_OK)
        return pfaff__blame_run(s, h.status);
    probe best = h.status == PFAFF_STOPPED ? h.solution : closest(&h);
    bool is_met = h.status == PFAFF_STOPPED || (is_within(&h, best, 10) && isnan(h.jump[0].x));
    pfaff_status status = conclude(s, isnan(best.miss)               ? h.u->guess
                                      : is_met || isnan(h.jump[0].x) ? best.x
                                                                     : h.jump[0].x);
    if (status != PFAFF_OK || !is_met)
        return status != PFAFF_OK ? status : explain_miss(&h, best);
    if (best.is_flat)
        pfaff__append(&s->warnings, "the goal is met over a whole range of '%s'%s\n", h.u->name,
                      h.status == PFAFF_STOPPED ? ", and this is its edge" : "");
    return PFAFF_OK;
}

static pfaff_status solve_for_several(pfaff_study *s)
{
    bool has_converged;
    pfaff_status status = pfaff__minimize(s, false, &has_converged);
    if (status == PFAFF_OK && s->spares_sensitivities)
        status = pfaff__polish(s, &has_converged);
    if (status != PFAFF_OK)
        return pfaff__blame_run(s, status);
    s->has_results = true;
    for (size_t i = 0; i < s->measures.count; i++) {
        if (fabs(s->now.results[i] - s->targets.at[i].value) <=
            1e3 * fmin(pfaff__accuracy(s), 1e-6) * size_of_goal(s, &s->now, i, true))
            continue;
        pfaff__fail(&s->message, PFAFF_E_SEARCH, "found no solution near the first guess: ");
        append_goal(s, &s->message, i);
        pfaff__append(&s->message, " is still %s, at ", pfaff__show_digits(s->now.results[i], 6).text);
        pfaff__append_values(s, &s->message, s->now.values);
        return PFAFF_E_SEARCH;
    }
    if (s->rank < s->free_count || s->free_count < s->unknowns.count)
        pfaff__append(&s->warnings, "the goals may not determine all the unknowns here\n");
    return PFAFF_OK;
}

static void doubt_ending(pfaff_study *s)
{
    const pfaff_system *system = s->run->system;
    for (size_t i = 0; i < system->triggers.count && !s->now.stopped_by; i++) {
        if (system->triggers.at[i].stops) {
            pfaff__append(&s->warnings, "this run reaches its end time, and not the event '%s'\n",
                          system->triggers.at[i].name);
            return;
        }
    }
}

pfaff_status pfaff_study_solve(pfaff_study *study, double until)
{
    pfaff_study *s = study;
    if (!s || s->is_asking)
        return pfaff__refuse_study(s);
    if (!s->has_goals || s->measures.count != s->unknowns.count)
        return pfaff__fail(&s->message,
                           s->measures.count + s->unknowns.count ? PFAFF_E_ARGUMENT : PFAFF_E_ORDER,
                           "there must be as many goals as unknowns, not %zu and %zu",
                           s->has_goals ? s->measures.count : 0, s->unknowns.count);
    if (isinf(until) || (isnan(until) && s->original->system->until == PFAFF__NONE))
        return pfaff__fail(&s->message, PFAFF_E_ARGUMENT, "the runs need a finite end time");
    s->until = until;
    pfaff_status status = pfaff__begin_search(s);
    for (size_t i = 0; i < s->measures.count && status == PFAFF_OK; i++) {
        if (s->measures.at[i].side && (status = pfaff_integrator_set_summary(s->run, 1)) != PFAFF_OK)
            pfaff__fail(&s->message, status, "%s", pfaff_integrator_message(s->run));
    }
    if (status == PFAFF_OK)
        status = s->unknowns.count == 1 ? solve_for_one(s) : solve_for_several(s);
    if (status == PFAFF_OK)
        doubt_ending(s);
    return status;
}

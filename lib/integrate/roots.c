/* Events as roots of a step's polynomials. In Bernstein's form a polynomial lies between its least and its
 * greatest coefficient, so halving the step soon clears each part, or leaves one with a single crossing. */
#include "integrate/integrator.h"

enum { TERMS = PFAFF__HIGHEST_ORDER, DEEPEST = 24 };

/* One watch on its way through the step, which goes from 0 to 1. */
typedef struct {
    size_t order;
    double power[TERMS];
    double low, high, clear, armed_at;
    double from, to; /* the part with the crossing */
    int budget;      /* of halvings, for a polynomial that runs along its bound */
} course;

static double value_at(const course *c, double s)
{
    double sum = 0;
    for (size_t k = c->order + 1; k-- > 0;)
        sum = sum * s + c->power[k];
    return sum;
}

static bool is_inside(const course *c, double value)
{
    return value >= c->low && value <= c->high;
}

static void pass(course *c, double value)
{
    double clear = c->clear;
    pfaff__arm_guard(&(pfaff__guards){.low = &c->low, .high = &c->high, .clear = &c->clear}, 0, value);
    c->armed_at = c->clear != clear ? value : c->armed_at;
}

/* It spoils the coefficients. */
static bool isolate(course *c, double *b, double from, double to, int depth)
{
    bool is_clear = is_inside(c, b[0]), rises = true, falls = true;
    for (size_t k = 1; k <= c->order; k++) {
        is_clear &= is_inside(c, b[k]);
        rises &= b[k] >= b[k - 1];
        falls &= b[k] <= b[k - 1];
    }
    if (is_clear || rises || falls || depth == DEEPEST || c->budget-- <= 0) {
        c->from = from;
        c->to = to;
        pass(c, b[c->order]);
        return !is_inside(c, b[c->order]);
    }
    double first[TERMS] = {b[0]}, middle = (from + to) / 2;
    for (size_t round = 1; round <= c->order; round++) { /* de Casteljau */
        for (size_t k = 0; k + round <= c->order; k++)
            b[k] = (b[k] + b[k + 1]) / 2;
        first[round] = b[0];
    }
    return isolate(c, first, from, middle, depth + 1) || isolate(c, b, middle, to, depth + 1);
}

typedef enum { STAYS, LEAVES, UNKNOWN } outcome;

static outcome follow(course *c, const pfaff__columns *watches, size_t i, double h)
{
    double b[TERMS] = {0}, reach = 1, ways = 1;
    for (size_t k = 0; k <= c->order; k++) {
        c->power[k] = watches->first[k * watches->stride + i] * reach;
        b[k] = c->power[k] / ways;
        reach *= h;
        ways *= (double)(c->order - k) / (double)(k + 1);
    }
    if (!pfaff__finite(b, c->order + 1))
        return UNKNOWN;
    for (size_t round = 0; round < c->order; round++) {
        for (size_t k = c->order; k > round; k--)
            b[k] += b[k - 1];
    }
    c->budget = 4 * DEEPEST;
    c->armed_at = NAN;
    bool leaves = isolate(c, b, 0, 1, 0);
    return c->budget < 0 ? UNKNOWN : leaves ? LEAVES : STAYS;
}

/* Most steps are cleared by the first three terms, and a bound on the rest. */
static outcome judge(course *c, const pfaff__columns *watches, size_t i, double h, double rest)
{
    const double *term = watches->first + i;
    double first = h * term[watches->stride], middle = term[0] + first / 2,
           end = term[0] + first + h * h * term[2 * watches->stride];
    double least = pfaff__smaller(pfaff__smaller(term[0], middle), end),
           most = pfaff__larger(pfaff__larger(term[0], middle), end);
    return least - h * h * rest >= c->low && most + h * h * rest <= c->high ? STAYS : follow(c, watches, i, h);
}

/* Leaves those bounds in the expansion. */
static pfaff__columns bound_watches(pfaff_integrator *run, double h)
{
    const pfaff__expansion *x = run->last_series;
    pfaff__columns watches = pfaff__columns_of(x, run->fast_block, x->watch_column, x->watches), rest = watches;
    rest.first += 2 * rest.stride;
    pfaff__bound_series(&rest, run->series_order - 3, h, pfaff__expansion_place(x, run->fast_block, x->bounds));
    return watches;
}

static double rest_of(const pfaff_integrator *run, size_t i)
{
    return *pfaff__expansion_place(run->last_series, run->fast_block, run->last_series->bounds + i);
}

static void set_bounds(course *c, const pfaff_integrator *run, double low, double high, double clear)
{
    c->order = run->series_order - 1;
    c->low = low;
    c->high = high;
    c->clear = clear;
}

/* One that is not finite matters only if it reaches the state, which has been seen to. */
bool pfaff__roots_keep_sign(pfaff_integrator *run, double h)
{
    const pfaff__expansion *x = run->last_series;
    pfaff__columns watches = bound_watches(run, h);
    for (size_t i = x->watches; i-- > 0 && x->watch[i].kind == WATCH_ROOT;) {
        course c;
        set_bounds(&c, run, watches.first[i] < 0 ? -INFINITY : 0, watches.first[i] < 0 ? 0 : INFINITY,
                   INFINITY);
        if (judge(&c, &watches, i, h, rest_of(run, i)) == LEAVES)
            return false;
    }
    return true;
}

/* By the Illinois method. */
static double crossing_of(const course *c)
{
    double a = c->from, b = c->to, at_b = value_at(c, b), bound = at_b < c->low ? c->low : c->high;
    double near = value_at(c, a) - bound, far = at_b - bound, s = b;
    for (int iteration = 0, last = 0; iteration < 60 && near * far < 0; iteration++) {
        double next = a + (b - a) * near / (near - far), value = value_at(c, next) - bound;
        if (fabs(next - s) <= 1e-14 * s)
            return next;
        int side = value * far > 0 ? 1 : -1;
        *(side > 0 ? &near : &far) /= side == last ? 2 : 1;
        *(side > 0 ? &b : &a) = s = next;
        *(side > 0 ? &far : &near) = value;
        last = side;
    }
    return s;
}

pfaff__foresight pfaff__foresee(pfaff_integrator *run)
{
    const pfaff__expansion *x = run->last_series;
    const pfaff__guards *g = &run->guards;
    pfaff__columns watches = pfaff__columns_of(x, run->fast_block, x->watch_column, x->watches);
    pfaff__foresight f = {.time = NAN, .is_doubtful = x->has_rough_readings};
    for (size_t i = 0; i < x->watches && x->watch[i].kind != WATCH_ROOT; i++) {
        size_t at = x->watch[i].reading;
        if (g->low[at] == -INFINITY && g->high[at] == INFINITY)
            continue;
        course c;
        bool is_reading = x->watch[i].kind == WATCH_READING;
        set_bounds(&c, run, is_reading ? g->low[at] : 0, g->high[at], is_reading ? g->clear[at] : INFINITY);
        outcome found = judge(&c, &watches, i, run->step_length, rest_of(run, i));
        f.is_doubtful |= found == UNKNOWN || (found == LEAVES && !is_reading);
        double t = found == LEAVES ? run->step_start + run->step_length * crossing_of(&c) : NAN;
        if (!isnan(t) && !(f.time <= t))
            f = (pfaff__foresight){t, at, is_reading ? c.armed_at : NAN, f.is_doubtful};
    }
    return f;
}

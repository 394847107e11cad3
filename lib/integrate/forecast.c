/* Seeing a singular position come. The sign is the regularity, a determinant of the rows, which falls to zero
 * like an even power of the time to go. */
#include "integrate/integrator.h"

/* The logarithms of the regularity a little before a coming instant, then, and a little after. */
static bool measure(pfaff_integrator *run, double ahead, double shift, bool slowly, double logs[3])
{
    for (int is_slow = slowly; is_slow < 2; is_slow++) {
        for (size_t k = 0; k < 3; k++) {
            double s = ahead + ((double)k - 1) * shift;
            pfaff__coast(run, s, run->probe);
            run->equations.setting[0] = run->t + s;
            logs[k] = pfaff__log_regularity(run, run->probe, is_slow);
        }
        if (pfaff__finite(logs, 3))
            return true;
    }
    return false;
}

/* The time to go from that instant, by the first two derivatives of the logarithm; or NaN. `togo` is a guess.
 */
static double predict(pfaff_integrator *run, double ahead, double togo, bool slowly, double *power)
{
    double logs[3];
    for (int pass = 0; pass < 4; pass++) {
        double shift = togo / 100;
        if (!measure(run, ahead, shift, slowly, logs))
            return NAN;
        double slope = (logs[2] - logs[0]) / (2 * shift),
               bend = (logs[0] - 2 * logs[1] + logs[2]) / (shift * shift);
        if (!(slope < 0 && bend < 0))
            return NAN;
        *power = slope * slope / -bend;
        togo = slope / bend;
        if (togo > 10 * shift)
            break;
    }
    return togo;
}

/* A dead point has the power 1, and so has a crossing from afar. */
#define LEAST_POWER 1.4

/* A long step can begin before the fall shows its power, so the search goes on along it. */
static double search_step(pfaff_integrator *run, double h, double scale, bool slowly, double *power)
{
    double ahead = 0;
    for (int look = 0; look < 6 && ahead < h; look++) {
        double togo = predict(run, ahead, 5 * scale, slowly, power);
        if (togo > 0 && *power > LEAST_POWER)
            return ahead + togo;
        ahead += togo < h / 2 ? togo / 2 : h / 4;
    }
    return NAN;
}

/* A motion that has only been near the crossing shows too little of the fall. Rounding still asks for a zone
 * that is not too narrow beside the mechanism, as far as the speed is steady across it. */
static double least_width(const pfaff_integrator *run, double togo)
{
    size_t n = run->system->n;
    double speed = 0;
    for (size_t i = n; i < 2 * n; i++)
        speed = pfaff__larger(fabs(run->y[i] + togo * run->rate[i]), speed);
    double width = pfaff__smaller(5e-4 * pfaff__smaller(run->control.reach[0], 1) / speed,
                                  0.1 * speed / pfaff__largest(run->rate + n, n));
    return isfinite(width) ? width : 0;
}

/* Sets the time and the width of the zone, and tells whether it is near. A forecast is only good from close by,
 * so it is repeated from there. */
static bool forecast(pfaff_integrator *run, double h, bool slowly)
{
    pfaff__passage *p = &run->passage;
    double power = 2, scale = h * pfaff__larger(exp((p->level - p->peak) / 2), 1e-3);
    scale = p->is_due && p->time > run->t ? pfaff__smaller(p->time - run->t, h) : scale;
    double togo = search_step(run, h, scale, slowly, &power),
           steps = run->method == PFAFF_METHOD_RATTLE ? 8 : 1.5;
    double span = togo * exp(pfaff__larger(p->peak - p->level, 0) /
                             (2 * round(pfaff__larger(power / 2, 1)))); /* of the whole fall */
    double width = pfaff__smaller(pfaff__larger(h / 20, 2e-3 * span), 2e-2 * span);
    width = pfaff__larger(least_width(run, togo), width);
    double notice = steps * h + 4 * width;
    if (!(togo < notice))
        return false;
    double rest = togo;
    for (int round = 0; round < 6 && rest > width; round++) {
        double ahead = togo - rest / 4;
        rest = predict(run, ahead, rest / 4, slowly, &power);
        rest = power > LEAST_POWER ? rest : NAN;
        togo = isnan(rest) ? togo : ahead + rest;
    }
    p->time = run->t + togo;
    p->width = width;
    p->stride = span * pfaff__largest(run->y + run->system->n, run->system->n);
    p->expires = p->time + (run->method == PFAFF_METHOD_RATTLE ? notice : 4 * width);
    return true;
}

/* With spare rows the fast path knows only of those that it uses. Returns the longest step: what is unclear
 * from afar gets a second look. */
static double plan(pfaff_integrator *run, double h)
{
    pfaff__passage *p = &run->passage;
    bool has_spares = pfaff__has_spares(run), is_suspected = forecast(run, h, has_spares && p->is_near);
    double togo = p->time - run->t;
    bool is_ahead = is_suspected && (!has_spares || p->is_near || forecast(run, h, true));
    p->is_near |= is_ahead;
    p->is_due = is_ahead && pfaff__is_crossing(run);
    if (is_ahead && !p->is_due) { /* the zone may only have been too wide for the motion */
        p->width /= 8;
        p->is_due = pfaff__is_crossing(run);
    }
    p->width = p->is_due ? p->width : 0;
    return is_suspected && !p->is_due && p->level > p->peak - 4 && run->tableau->estimates
               ? pfaff__smaller(pfaff__larger(0.75 * togo, h / 8), h)
               : h;
}

/* The longest step along which a crossing would be seen. */
static double sight(const pfaff_integrator *run)
{
    const pfaff__passage *p = &run->passage;
    size_t n = run->system->n;
    if (run->passages > 0 && p->stride > 0)
        return 0.7 * p->stride / pfaff__largest(run->y + n, n);
    /* A series can stride over a whole fall, so it is only let go once the regularity is known to be constant.
     */
    bool may_vary = !p->has_peak || p->is_falling || p->peak - pfaff__smaller(p->level, p->lowest) > 1e-6;
    if (!p->is_wary && !(may_vary && run->tableau == &pfaff__taylor))
        return INFINITY;
    double pull = pfaff__largest(run->rate + n, n),
           turning = pfaff__larger(run->control.reach[1] / pull, sqrt(run->control.reach[0] / pull));
    return turning > 0 ? 0.7 * turning : INFINITY;
}

double pfaff__mind_passage(pfaff_integrator *run, double h)
{
    pfaff__passage *p = &run->passage;
    if (p->is_due && run->t >= p->time) {
        p->is_due = false;
        run->passages++;
    }
    h = run->tableau->estimates
            ? pfaff__smaller(pfaff__larger(sight(run), h / (run->tableau == &pfaff__taylor ? 15 : 5)), h)
            : h;
    bool is_within = p->is_near && p->width > 0 && run->t > p->time - 2 * p->width;
    p->is_near = p->is_near && run->t < p->expires + (is_within ? h : 0);
    is_within = is_within && run->t < p->time + 2 * p->width;
    if (!is_within && (p->is_falling || p->is_wary || p->is_near || run->passages > 0) && run->projects)
        h = plan(run, h);
    if (run->method == PFAFF_METHOD_RATTLE) /* its equations have a root on each branch */
        run->tableau = p->is_near ? &pfaff__rk4 : &pfaff__rattle;
    if (!p->is_near || p->width == 0)
        return h;

    double togo = p->time - run->t;
    return togo > 8 * p->width ? pfaff__smaller(togo - 5 * p->width, h) : h; /* for a last look from close by */
}

#include "system/difference.h"
#include "base/number.h"
#include <float.h>

enum { COLUMNS = 7, LEVELS = 60 };
enum { ERROR, SETTLED, CENTRE, AHEAD, BEHIND, TABLE }; /* the scratch, in arrays of one double to each value */

/* Takes one value a level further. Returns true once no shorter step can improve it. */
static bool refine(const pfaff__difference *d, double *own, size_t depth, double step, double magnitude,
                   double *best)
{
    size_t n = d->count;
    double ahead = own[AHEAD * n], behind = own[BEHIND * n], *error = &own[ERROR * n];
    double span = d->order == 1 ? 2 * step : step * step;
    double estimate = (d->order == 1 ? ahead - behind : ahead + behind - 2 * own[CENTRE * n]) / span;
    double noise = 8 * DBL_EPSILON * (fabs(ahead) + fabs(behind) + magnitude) / span;
    double least = INFINITY, candidate = estimate, weight = 4;
    for (size_t j = 0; j < COLUMNS && j <= depth; j++) {
        double older = own[(TABLE + j) * n];
        own[(TABLE + j) * n] = estimate;
        if (j == depth)
            break;
        double change = fabs(estimate - older);
        estimate += (estimate - older) / (weight - 1);
        weight *= 4;
        if (change < least) {
            least = change;
            candidate = estimate;
        }
    }
    if (depth < 2)
        return false;
    /* Steps that are far too long give small differences that agree in size but in no digit. */
    bool agrees = least <= 1e-6 * fabs(candidate), agreed = *error <= 1e-6 * fabs(*best);
    bool converged = least <= 1e-13 * fabs(candidate) + noise;
    if (least < *error || isnan(*best) || (!agreed && (agrees || converged))) {
        *error = least;
        *best = candidate;
    }
    return converged || (agreed && least > 2 * *error);
}

static pfaff_status sample(const pfaff__difference *d, double shift, double *values)
{
    pfaff_status status = d->values(d->user, shift, values);
    return status == PFAFF_OK && !pfaff__finite(values, d->count) ? PFAFF_E_NONFINITE : status;
}

pfaff_status pfaff__differentiate(const pfaff__difference *d, double *derivative, double *scratch)
{
    size_t n = d->count, open = n, depth = 0;
    for (size_t i = 0; i < n; i++) {
        derivative[i] = NAN;
        scratch[ERROR * n + i] = INFINITY;
        scratch[SETTLED * n + i] = scratch[CENTRE * n + i] = 0;
    }
    pfaff_status status = d->order == 2 ? d->values(d->user, 0, scratch + CENTRE * n) : PFAFF_OK;
    if (status != PFAFF_OK)
        return status;
    for (int level = 0; level < LEVELS && open > 0; level++) {
        double step = ldexp(d->step, -level);
        status = sample(d, step, scratch + AHEAD * n);
        if (status == PFAFF_OK)
            status = sample(d, -step, scratch + BEHIND * n);
        if (status == PFAFF_E_CANCELLED)
            return status;
        for (size_t i = 0; i < n && status == PFAFF_OK; i++) {
            double magnitude = d->magnitude ? d->magnitude[i] : 0;
            if (scratch[SETTLED * n + i] == 0 &&
                refine(d, scratch + i, depth, step, magnitude, derivative + i)) {
                scratch[SETTLED * n + i] = 1;
                open--;
            }
        }
        depth = status == PFAFF_OK ? depth + 1 : 0; /* a long step may leave the function's domain */
    }
    return PFAFF_OK;
}

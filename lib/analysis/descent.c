/* Weighted least squares within bounds, by Levenberg and Marquardt's method. The slopes are scaled to unit
 * columns and decomposed once for each point, which gives the step for any damping, and the rank. */
#include "analysis/study.h"
#include <lapacke.h>
#include <string.h>

enum { MOST_ROUNDS = 100, MOST_ROUGH_ROUNDS = 8, MOST_REFUSALS = 12 };

/* 0 for a value that is missing. */
static double weight_of(const pfaff_study *s, size_t i)
{
    return isnan(s->targets.at[i].value) ? 0 : 1 / s->measures.at[s->targets.at[i].measure].noise;
}

static double residual_of(const pfaff_study *s, const trial *at, size_t i)
{
    return isnan(s->targets.at[i].value) ? 0 : s->targets.at[i].value - at->results[i];
}

static double cost_of(const pfaff_study *s, const trial *at)
{
    double sum = 0;
    for (size_t i = 0; i < s->used; i++)
        sum += pow(weight_of(s, i) * residual_of(s, at, i), 2);
    return sum;
}

static double size_of(const measure *m)
{
    return m->size > 0 ? m->size : m->squares > 0 ? sqrt(m->squares / (double)m->count) : 1;
}

/* A column so short that the unknowns could meet it exactly is taken to be as noisy, for its size, as all are.
 */
void pfaff__weigh(pfaff_study *s)
{
    measure *first = s->measures.at, *end = first + s->measures.count;
    for (measure *m = first; m < end; m++)
        m->squares = (double)(m->count = 0);
    for (size_t i = 0; i < s->used; i++) {
        measure *m = first + s->targets.at[i].measure;
        m->count += !isnan(s->targets.at[i].value);
        m->squares += pow(residual_of(s, &s->now, i), 2);
    }
    double pooled = 0, spare = 0;
    for (measure *m = first; m < end; m++) {
        pooled += m->squares / pow(size_of(m), 2);
        spare += (double)m->count - m->leverage;
    }
    for (measure *m = first; m < end; m++) {
        double noise = m->count > s->unknowns.count ? sqrt(m->squares / fmax((double)m->count - m->leverage, 1))
                                                    : size_of(m) * sqrt(pooled / fmax(spare, 1));
        m->noise = fmax(s->has_goals ? 0 : noise, pfaff__accuracy(s) * size_of(m));
    }
}

/* The length of the weighted results, of which the run's own errors are a share. */
static double extent_of(const pfaff_study *s)
{
    double sum = 0;
    for (size_t i = 0; i < s->used; i++)
        sum += pow(weight_of(s, i) * (s->has_goals ? s->measures.at[i].size : s->now.results[i]), 2);
    return sqrt(sum);
}

/* Unknowns that are not felt stay where they are, and so do those that press against a bound. */
static void gather_columns(pfaff_study *s, size_t rows)
{
    double faint = (s->now.is_exact ? 1e-12 : pow(pfaff__accuracy(s), 2.0 / 3)) * extent_of(s);
    s->free_count = 0;
    for (size_t j = 0; j < s->unknowns.count; j++) {
        unknown *u = &s->unknowns.at[j];
        double *column = s->u + s->free_count * rows, value = s->now.values[j], push = 0;
        for (size_t i = 0; i < rows; i++) {
            column[i] = i < s->used ? weight_of(s, i) * s->now.slopes[j * s->targets.count + i] : 0;
            push += i < s->used ? column[i] * weight_of(s, i) * residual_of(s, &s->now, i) : 0;
        }
        u->slope = pfaff__length(column, rows);
        u->role = !isfinite(u->slope) || u->slope * pfaff__scale_of(u, value) <= faint ? UNKNOWN_UNFELT
                  : value == (push > 0 ? u->high : u->low)                             ? UNKNOWN_ON_BOUND
                                                                                       : UNKNOWN_FREE;
        if (u->role != UNKNOWN_FREE)
            continue;
        for (size_t i = 0; i < rows; i++)
            column[i] /= u->slope;
        s->free[s->free_count++] = j;
    }
}

void pfaff__decompose_slopes(pfaff_study *s)
{
    size_t rows = s->used > s->unknowns.count ? s->used : s->unknowns.count;
    gather_columns(s, rows);
    int p = (int)s->free_count;
    double least = fmin(s->now.is_exact ? 1e-8 + 30 * pfaff__accuracy(s) : 1e-4, 1e-3), unused = 0;
    bool is_done =
        p > 0 && LAPACKE_dgesvd_work(LAPACK_COL_MAJOR, 'O', 'A', (int)rows, p, s->u, (int)rows, s->singular,
                                     &unused, 1, s->vt, p, s->lapack, s->lapack_length) == 0;
    for (size_t k = 0; k < s->measures.count; k++)
        s->measures.at[k].leverage = 0;
    for (s->rank = 0; is_done && s->rank < s->free_count && s->singular[s->rank] > least; s->rank++) {
        const double *column = s->u + s->rank * rows;
        s->pull[s->rank] = 0;
        for (size_t i = 0; i < s->used; i++) {
            s->pull[s->rank] += column[i] * weight_of(s, i) * residual_of(s, &s->now, i);
            s->measures.at[s->targets.at[i].measure].leverage += column[i] * column[i];
        }
    }
}

/* Returns the gain in cost that the slopes promise, bounds aside. */
static double propose(pfaff_study *s, double damping)
{
    double promise = 0, *values = memcpy(s->next.values, s->now.values, s->unknowns.count * sizeof *values);
    for (size_t k = 0; k < s->rank; k++) {
        double square = s->singular[k] * s->singular[k], share = square / (square + damping);
        promise += share * (2 - share) * s->pull[k] * s->pull[k];
        for (size_t j = 0; j < s->free_count; j++)
            values[s->free[j]] += s->vt[j * s->free_count + k] * share * s->pull[k] / s->singular[k] /
                                  s->unknowns.at[s->free[j]].slope;
    }
    for (size_t j = 0; j < s->unknowns.count; j++)
        values[j] = pfaff__within(&s->unknowns.at[j], values[j]);
    return promise;
}

static pfaff_status try_with_slopes(pfaff_study *s, trial *at)
{
    pfaff_status status = pfaff__try(s, at, true);
    return status == PFAFF_OK ? pfaff__complete_slopes(s, at) : status;
}

/* PFAFF_E_SEARCH if no step leads down. */
static pfaff_status step_down(pfaff_study *s, double *damping)
{
    double cost = cost_of(s, &s->now), least = 0.1 * pow(s->singular[s->rank - 1], 2);
    for (int refusals = 0; refusals < MOST_REFUSALS; refusals++) {
        double promise = propose(s, *damping);
        if (refusals && promise < 1e-6 + 1e-12 * cost)
            break;
        pfaff_status status = pfaff__try(s, &s->next, false); /* slopes cost far more than the run */
        double gain = status == PFAFF_OK ? cost - cost_of(s, &s->next) : NAN;
        if (gain > 0 && (status = try_with_slopes(s, &s->next)) == PFAFF_OK) {
            trial left = s->now;
            s->now = s->next;
            s->next = left;
            *damping *= gain > 0.75 * promise ? 0.1 : gain > 0.25 * promise ? 0.7 : 3;
            return PFAFF_OK;
        }
        if (pfaff__is_fatal(status))
            return status;
        *damping = fmax(*damping * (4 + 2 * refusals), least);
    }
    return PFAFF_E_SEARCH;
}

/* The pull is in standard errors. Where the cost is ragged, a minimum is as good as found once that is below
 * one, or lost in the errors of the run. */
pfaff_status pfaff__minimize(pfaff_study *s, bool is_rough, bool *has_converged)
{
    *has_converged = false;
    pfaff_status status = try_with_slopes(s, &s->now);
    if (status != PFAFF_OK)
        return status;
    for (size_t k = 0; k < s->measures.count; k++) {
        s->measures.at[k].leverage = 0;
        s->measures.at[k].size = s->has_goals ? s->now.sizes[k] : s->measures.at[k].size;
    }
    double damping = 1e-3, significant = is_rough ? fmin(4, (double)s->used / 5) : 0;
    for (int round = 0; status == PFAFF_OK; round++) {
        pfaff__weigh(s);
        pfaff__decompose_slopes(s);
        for (size_t k = 0; k < s->rank; k++)
            s->pull[k] = s->pull[k] * s->pull[k] > significant ? s->pull[k] : 0;
        double pull = s->rank ? pfaff__length(s->pull, s->rank) : 0;
        *has_converged = pull < 1 || pull < 100 * pfaff__accuracy(s) * extent_of(s);
        if (pull < 1e-3 || round == (is_rough ? MOST_ROUGH_ROUNDS : MOST_ROUNDS))
            break;
        status = step_down(s, &damping);
    }
    return pfaff__is_fatal(status) ? status : PFAFF_OK;
}

pfaff_status pfaff__polish(pfaff_study *s, bool *has_converged)
{
    s->spares_sensitivities = false;
    s->most_steps = 0; /* these values have been run before */
    return pfaff__minimize(s, false, has_converged);
}

/* Fitting data: the search for the right valley, the errors of the unknowns, and reasons to doubt them. */
#include "analysis/study.h"
#include "base/sort.h"
#include <stdlib.h>
#include <string.h>

static int by_time(const void *a, const void *b)
{
    const target *p = a, *q = b;
    return p->t != q->t ? (p->t > q->t) - (p->t < q->t) : (p->place > q->place) - (p->place < q->place);
}

static void sort_targets(void *study)
{
    pfaff_study *s = study;
    pfaff__sort(&s->job.scratch, s->targets.at, s->targets.count, sizeof *s->targets.at, by_time);
}

/* What is left of a column of data. */
typedef struct {
    double likeness;    /* the correlation of each residual with the next */
    double unexplained; /* their share of the column's variance */
    bool is_patterned;
} leavings;

static leavings leavings_of(const pfaff_study *s, size_t k)
{
    const measure *m = &s->measures.at[k];
    double products = 0, last = 0, mean = 0, variance = 0, count = 0;
    for (size_t i = 0; i < s->used; i++) {
        const target *datum = &s->targets.at[i];
        if (datum->measure != k || isnan(datum->value))
            continue;
        double residual = datum->value - s->now.results[i], deviation = datum->value - mean;
        products += residual * last;
        last = residual;
        mean += deviation / ++count;
        variance += deviation * (datum->value - mean);
    }
    if (sqrt(m->squares / count) <= 1e3 * fmin(pfaff__accuracy(s), 1e-6) * m->size)
        return (leavings){0, 0, false};
    double likeness = products / m->squares;
    return (leavings){likeness, m->squares / variance, likeness > fmax(3.3 / sqrt(count), 0.2)};
}

typedef struct {
    double score; /* minus the logarithm of the likelihood */
    double unexplained;
    bool has_converged, is_patterned;
} verdict;

static verdict judge(const pfaff_study *s, bool has_converged)
{
    verdict v = {0, INFINITY, has_converged, false};
    for (size_t k = 0; k < s->measures.count; k++) {
        leavings left = leavings_of(s, k);
        v.score += (double)s->measures.at[k].count * log(s->measures.at[k].noise);
        v.unexplained = fmin(left.unexplained, v.unexplained);
        v.is_patterned |= left.is_patterned;
    }
    return v;
}

/* Over a short time even a poor guess stays in phase with the data, and each window then guides a longer one.
 */
static pfaff_status lengthen(pfaff_study *s)
{
    size_t p = s->unknowns.count, total = s->targets.count, wanted = (2 * p + 4) * s->measures.count,
           present = 0;
    pfaff_status status = PFAFF_OK;
    bool has_converged;
    for (size_t i = 0; i + 1 < total && !pfaff__is_fatal(status); i++) {
        present += !isnan(s->targets.at[i].value);
        if (present < wanted || s->targets.at[i + 1].t == s->targets.at[i].t)
            continue;
        s->used = i + 1;
        status = pfaff__minimize(s, true, &has_converged);
        wanted = present + present / 2;
    }
    s->used = total;
    return pfaff__is_fatal(status) ? status : PFAFF_OK;
}

/* The first attempt goes straight down, and the second by windows. Later ones also change one guess. */
static pfaff_status attempt(pfaff_study *s, size_t number, verdict *best)
{
    static const double factors[] = {3, 1.0 / 3, 10, 0.1};
    size_t p = s->unknowns.count;
    for (size_t j = 0; j < p; j++) {
        const unknown *u = &s->unknowns.at[j];
        bool changes = number >= 2 && (number - 2) / 2 % p == j;
        s->now.values[j] =
            pfaff__within(u, u->guess * (changes ? factors[number % 2 + (number - 2) / (2 * p) * 2] : 1));
        if (changes && s->now.values[j] == u->guess)
            return PFAFF_OK;
    }
    bool has_converged = false;
    pfaff_status status = number > 0 ? lengthen(s) : PFAFF_OK;
    if (status != PFAFF_OK || (status = pfaff__minimize(s, false, &has_converged)) != PFAFF_OK)
        return status;
    verdict v = judge(s, has_converged);
    if (v.score < best->score + (has_converged && !best->has_converged ? 0.5 : -0.5)) {
        *best = v;
        memcpy(s->best, s->now.values, p * sizeof *s->best);
    }
    return PFAFF_OK;
}

static pfaff_status search(pfaff_study *s, verdict *best)
{
    pfaff_status first = PFAFF_OK;
    for (size_t number = 0; number < 2 + 4 * s->unknowns.count; number++) {
        if (best->has_converged && best->unexplained < (best->is_patterned ? 0.1 : 0.5) &&
            (number > 1 || !best->is_patterned))
            break;
        pfaff_status status = attempt(s, number, best);
        if (pfaff__is_fatal(status))
            return pfaff__blame_run(s, status);
        if (number == 0 && status != PFAFF_OK)
            first = pfaff__blame_run(s, status);
    }
    if (!(best->score < INFINITY))
        return first != PFAFF_OK
                   ? first
                   : pfaff__fail(&s->message, PFAFF_E_NONFINITE, "the squares of the residuals overflow");
    memcpy(s->now.values, s->best, s->unknowns.count * sizeof *s->best);
    pfaff_status status = pfaff__polish(s, &best->has_converged);
    return status == PFAFF_OK ? status : pfaff__blame_run(s, status);
}

/* Of two free unknowns, with unit columns. */
static double covariance(const pfaff_study *s, size_t a, size_t b)
{
    double sum = 0;
    for (size_t k = 0; k < s->rank; k++)
        sum += s->vt[a * s->free_count + k] * s->vt[b * s->free_count + k] / (s->singular[k] * s->singular[k]);
    return sum;
}

static bool is_open(const pfaff_study *s, size_t a)
{
    return s->rank < s->free_count &&
           pfaff__length(s->vt + a * s->free_count + s->rank, s->free_count - s->rank) > 1e-3;
}

static void find_errors(pfaff_study *s)
{
    size_t p = s->unknowns.count, present = 0;
    for (size_t k = 0; k < s->measures.count; k++)
        present += s->measures.at[k].count;
    if (present <= s->rank)
        pfaff__append(&s->warnings,
                      "there are no values to spare, so the noise and the errors are not known\n");
    for (size_t j = 0; j < p; j++)
        s->errors[j] = s->unknowns.at[j].role == UNKNOWN_UNFELT ? INFINITY : NAN;
    for (size_t a = 0; a < s->free_count; a++) {
        size_t j = s->free[a];
        s->errors[j] = is_open(s, a)       ? INFINITY
                       : present > s->rank ? sqrt(covariance(s, a, a)) / s->unknowns.at[j].slope
                                           : NAN;
        for (size_t b = 0; b <= a && isfinite(s->errors[j]); b++) {
            if (isfinite(s->errors[s->free[b]]))
                s->correlations[j * p + s->free[b]] = s->correlations[s->free[b] * p + j] =
                    a == b ? 1 : covariance(s, a, b) / sqrt(covariance(s, a, a) * covariance(s, b, b));
        }
    }
}

static void doubt_unknowns(pfaff_study *s)
{
    pfaff__message *w = &s->warnings;
    size_t p = s->unknowns.count, open = 0, named = 0;
    for (size_t j = 0; j < p; j++) {
        const unknown *u = &s->unknowns.at[j];
        if (u->role == UNKNOWN_UNFELT)
            pfaff__append(w, "the data do not feel '%s', so its value is not determined\n", u->name);
        if (u->role == UNKNOWN_ON_BOUND)
            pfaff__append(w, "'%s' ends on its bound, and the data would take it further\n", u->name);
        for (size_t k = 0; k < j; k++) {
            if (fabs(s->correlations[j * p + k]) > 0.9995)
                pfaff__append(w, "the data can hardly tell '%s' and '%s' apart\n", s->unknowns.at[k].name,
                              u->name);
        }
    }
    for (size_t a = 0; a < s->free_count; a++)
        open += is_open(s, a);
    for (size_t a = 0; a < s->free_count; a++) {
        if (is_open(s, a) && ++named)
            pfaff__append(w, "%s'%s'",
                          named == 1      ? "the data cannot tell "
                          : named == open ? " and "
                                          : ", ",
                          s->unknowns.at[s->free[a]].name);
    }
    if (open)
        pfaff__append(w, " apart: other values fit as well, so hold %s of them fixed\n",
                      s->free_count - s->rank == 1 ? "one" : "some");
}

static void doubt_residuals(pfaff_study *s)
{
    for (size_t k = 0; k < s->measures.count; k++) {
        leavings left = leavings_of(s, k);
        if (left.is_patterned)
            pfaff__append(
                &s->warnings,
                "the residuals of '%s' are not noise (each has a correlation of %s with the next): the "
                "model or the first guess may be wrong, and the errors are too small\n",
                s->measures.at[k].name, pfaff__show_digits(left.likeness, 2).text);
    }
    verdict v = judge(s, true);
    if (!v.is_patterned && v.unexplained > 0.5 && isfinite(v.unexplained))
        pfaff__append(&s->warnings,
                      "the fit explains less than half of the variance of the data: unless they are "
                      "that noisy, the model or the first guess is wrong\n");
    if (!s->now.is_exact)
        pfaff__append(&s->warnings,
                      "this run has no sensitivities, so the errors rest on finite differences\n");
}

pfaff_status pfaff_study_fit(pfaff_study *study)
{
    pfaff_study *s = study;
    if (!s || s->is_asking)
        return pfaff__refuse_study(s);
    if (!s->unknowns.count || !s->measures.count || s->has_goals)
        return pfaff__fail(&s->message, PFAFF_E_ORDER, "a fit needs unknowns and data");
    verdict best = {.score = INFINITY};
    pfaff_status status = pfaff__protect(&s->job, sort_targets, s);
    if (status == PFAFF_OK)
        status = pfaff__begin_search(s);
    if (status != PFAFF_OK || (status = search(s, &best)) != PFAFF_OK)
        return status;
    pfaff__weigh(s); /* now with the freedoms that the unknowns have taken */
    pfaff__decompose_slopes(s);
    find_errors(s);
    doubt_unknowns(s);
    doubt_residuals(s);
    s->has_results = true;
    bool is_felt = false;
    for (size_t j = 0; j < s->unknowns.count; j++)
        is_felt |= s->unknowns.at[j].role != UNKNOWN_UNFELT;
    if (!is_felt)
        return pfaff__fail(
            &s->message, PFAFF_E_SEARCH,
            "nothing was fitted, since no unknown changes the results here; try another first guess");
    if (best.has_converged)
        return PFAFF_OK;
    pfaff__fail(&s->message, PFAFF_E_SEARCH, "the fit has not converged; the best of its runs had ");
    pfaff__append_values(s, &s->message, s->now.values);
    if (s->failure.text[0])
        pfaff__append(&s->message, "; %s", s->failure.text);
    return PFAFF_E_SEARCH;
}

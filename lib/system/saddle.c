/* Whether the saddle-point matrix is to be sparse, and then the plan of its elimination.
 *
 * A multiplier comes after all its coordinates. While M is positive definite and the rows are independent, no
 * such pivot is zero, however the system moves. Where M may be singular, the rows there lend it A^T A. */
#include "base/number.h"
#include "system/system.h"
#include <string.h>

enum {
    LARGEST_DENSE = 100,     /* coordinates and rows */
    MOST_RESPONSES = 8000000 /* unknowns times the contacts that each have a column of them */
};

/* Those that hold still, at the parameters as written; 0 for the others, and for any that are coupled. */
static void find_steady_masses(pfaff_system *s, double *masses)
{
    const pfaff__tape *settle = &s->tape[PROGRAM_SETTLE], *inertia = &s->tape[PROGRAM_INERTIA];
    size_t length = s->layout.offset[VAR_ACCELERATION];
    double *given =
        pfaff__take_raw(&s->job.scratch, 2 * length + pfaff__tape_work(settle) + inertia->fixed, sizeof *given);
    double *setting = given + length, *work = setting + length;
    for (size_t i = 0; i < length; i++)
        given[i] = NAN;
    pfaff__tape_prepare(settle, given, work);
    pfaff__tape_run(settle, given, setting + s->layout.offset[VAR_PARAMETER], given, work);
    pfaff__tape_prepare(inertia, setting, work);
    for (size_t i = 0; i < s->n; i++) {
        size_t at = s->mass.first.at[i], end = s->mass.first.at[i + 1];
        masses[i] = end == at + 1 && inertia->output[at] < inertia->fixed ? work[inertia->output[at]] : 0;
        for (; at < end; at++) {
            if (s->mass.column.at[at] != i)
                masses[i] = masses[s->mass.column.at[at]] = 0;
        }
    }
    pfaff__give_back(&s->job.scratch, given);
}

/* Those with a coordinate that is no heavier than `light`. */
static void choose_lenders(pfaff_system *s, pfaff__saddle *saddle, const double *masses, double light)
{
    const pfaff__pattern *pattern = &s->jacobian;
    for (uint32_t k = 0; k < s->m; k++) {
        uint32_t at = pattern->first.at[k], end = pattern->first.at[k + 1];
        while (at < end && masses[pattern->column.at[at]] > light)
            at++;
        if (at < end && end - pattern->first.at[k] <= PFAFF__WIDEST_LENDER)
            PFAFF__PUSH(&s->heap, saddle->lenders, k);
    }
}

static void sketch_rows(pfaff_system *s, pfaff__sketch *sketch, const pfaff__pattern *pattern, size_t offset)
{
    for (uint32_t k = 0; k + 1 < pattern->first.count; k++) {
        for (size_t at = pattern->first.at[k]; at < pattern->first.at[k + 1]; at++)
            PFAFF__PUSH(&s->job.scratch, sketch->pairs,
                        (pfaff__tie){(uint32_t)offset + k, pattern->column.at[at]});
    }
}

static void sketch_loans(pfaff_system *s, const pfaff__saddle *saddle, pfaff__sketch *sketch)
{
    const uint32_t *first = s->jacobian.first.at, *column = s->jacobian.column.at;
    for (size_t i = 0; i < saddle->lenders.count; i++) {
        for (size_t k = saddle->lenders.at[i], a = first[k]; a < first[k + 1]; a++) {
            for (size_t b = first[k]; b <= a; b++)
                PFAFF__PUSH(&s->job.scratch, sketch->pairs, (pfaff__tie){column[a], column[b]});
        }
    }
}

static void locate_entries(pfaff_system *s, pfaff__saddle *saddle, const pfaff__sketch *sketch)
{
    uint32_t *entry = pfaff__take_raw(&s->heap, sketch->pairs.count, sizeof *entry);
    for (size_t k = 0; k < sketch->pairs.count; k++)
        entry[k] = pfaff__entry_of(&saddle->plan, sketch->pairs.at[k].row, sketch->pairs.at[k].column);
    saddle->mass = entry;
    saddle->jacobian = saddle->mass + s->mass.column.count;
    saddle->conditions = saddle->jacobian + s->jacobian.column.count;
    saddle->loans = saddle->conditions + s->condition_gradient.column.count;
}

static bool make_plan(pfaff_system *s, pfaff__saddle *saddle, double most_work)
{
    pfaff__sketch sketch = {.size = s->n + s->m + s->conditions.count, .leaders = s->n};
    PFAFF__RESERVE(&s->job.scratch, sketch.pairs, s->mass.column.count + s->jacobian.column.count);
    sketch_rows(s, &sketch, &s->mass, 0);
    sketch_rows(s, &sketch, &s->jacobian, s->n);
    sketch_rows(s, &sketch, &s->condition_gradient, s->n + s->m);
    sketch_loans(s, saddle, &sketch);
    bool is_made = pfaff__make_plan(&s->heap, &saddle->plan, &sketch, most_work);
    if (is_made)
        locate_entries(s, saddle, &sketch);
    else
        *saddle = (pfaff__saddle){0};
    pfaff__give_back(&s->job.scratch, sketch.pairs.at);
    return is_made;
}

/* Only where the start has positions to find. */
static void plan_assembly(pfaff_system *s, const double *masses)
{
    if (!memchr(s->held, false, s->n))
        return;
    choose_lenders(s, &s->bent, masses, INFINITY);
    if (s->bent.lenders.count == s->saddle.lenders.count)
        s->bent = s->saddle;
    else
        make_plan(s, &s->bent, pfaff__larger(40 * s->saddle.plan.work, 1e8));
}

/* LAPACK does about ten multiplications in the time of one of ours. In a pile, where any pair may touch, most
 * rows never act. */
void pfaff__plan_saddle(pfaff_system *s)
{
    double side = (double)(s->n + s->room), most_work = side * side * side / 6 / 10;
    if (s->n + s->room <= LARGEST_DENSE || s->has_callbacks || s->m > s->room + 4 * s->n)
        return;
    double *masses = pfaff__take_raw(&s->job.scratch, s->n, sizeof *masses);
    find_steady_masses(s, masses);
    choose_lenders(s, &s->saddle, masses, 1e-6 * pfaff__largest(masses, s->n));
    s->is_sparse = make_plan(s, &s->saddle, pfaff__smaller(most_work, 1e11));
    if (!s->is_sparse)
        return;
    plan_assembly(s, masses);
    size_t most = 8 + MOST_RESPONSES / (s->n + s->m);
    s->room = s->m;
    s->contact_room = s->contact_room < most ? s->contact_room : most;
}

/* Which of the explicit methods takes the next step: the one that gets further for its work. Work is counted
 * and never timed, so that a run can be repeated. Lengths are measured, by trying both now and then. */
#include "integrate/integrator.h"

enum { FIRST_CONTEST = 32, LONGEST_WAIT = 256 }; /* in steps */

/* A series is never rejected, and its error is mostly the smaller. */
#define HEAD_START 1.25

static double advantage_of(const pfaff_integrator *run)
{
    return run->control.series.advantage > 0 ? run->control.series.advantage : run->series_cost.usual_advantage;
}

/* Of a step by series, in steps of rk8. The weights are fitted to the times of the examples. */
static double series_cost(const pfaff_integrator *run)
{
    const pfaff__expansion *x = run->series;
    double order = (double)pfaff__series_order(x, run->tolerance), ny = (double)run->system->ny;
    if (!x->is_fused)
        return 0.3 + order / 30;
    const pfaff__native *fast = run->variant->fast;
    double evaluation = (double)fast[FAST_MOTION].operations;
    double common = 400 + 10 * ny + evaluation + (double)fast[FAST_CORRECTION].operations;
    double stages = x->written_order
                        ? (double)x->stage.operations
                        : order * (100 + (double)x->stage.operations + (double)x->pairs * order / 5);
    double series = (double)(x->start.operations + x->stage.fixed.operations) + stages + order * ny / 2;
    return (common + series) / (common + 11 * (60 + evaluation + 7 * ny));
}

static void hold_contest(pfaff_integrator *run)
{
    pfaff__series_control *s = &run->control.series;
    double explicit = run->control.next, length = s->length;
    s->contest_due = run->steps + (run->steps < LONGEST_WAIT ? run->steps : LONGEST_WAIT);
    if (run->tableau == &pfaff__taylor) {
        length = pfaff__expand_here(run, pfaff__smaller(length, run->control.next));
        explicit = isfinite(length) && length > 0 ? pfaff__try_rk8(run, length / advantage_of(run)) : NAN;
    } else {
        length = pfaff__expand_here(run, explicit * advantage_of(run));
    }
    if (length > 0 && explicit > 0) {
        double found = pfaff__smaller(length / explicit, 4 * run->series_cost.usual_advantage);
        s->advantage = sqrt(found * advantage_of(run));
    }
}

bool pfaff__prefers_series(pfaff_integrator *run, double room)
{
    const pfaff__series_control *s = &run->control.series;
    if (!run->series || run->steps < s->resumes || run->passage.is_near || run->tableau == &pfaff__radau)
        return false;
    if (run->series_cost.of != run->series || run->series_cost.tolerance != run->tolerance)
        run->series_cost =
            (pfaff__series_cost){run->series, run->tolerance, series_cost(run),
                                 2.3 * pow(1e-9 / run->tolerance, 0.1)}; /* as among the examples */
    if (run->method == PFAFF_METHOD_TAYLOR)
        return true;
    bool was_series = run->tableau == &pfaff__taylor;
    double explicit = was_series ? s->length / advantage_of(run) : run->control.next;
    if (room <= explicit * run->series_cost.steps)
        return false;
    if (run->steps >= s->contest_due && run->steps >= FIRST_CONTEST)
        hold_contest(run);
    return HEAD_START * advantage_of(run) > run->series_cost.steps;
}

void pfaff__take_series(pfaff_integrator *run, bool series)
{
    pfaff__control *control = &run->control;
    if (series == (run->tableau == &pfaff__taylor))
        return;
    run->tableau = series ? &pfaff__taylor : &pfaff__rk8;
    if (series) {
        control->series.length = control->next * advantage_of(run);
        control->next = (run->steps ? 2 : 10) * control->series.length;
    } else {
        control->next = pfaff__smaller(control->series.length, control->next) / advantage_of(run);
    }
}

void pfaff__shun_series(pfaff_integrator *run, uint64_t least)
{
    pfaff__series_control *s = &run->control.series;
    bool has_served = run->steps > s->resumes + 2 && s->resumes > 0;
    s->patience = has_served ? 1 : 2 * s->patience + 1 < LONGEST_WAIT ? 2 * s->patience + 1 : LONGEST_WAIT;
    s->resumes = run->steps + (s->patience > least ? s->patience : least);
    pfaff__take_series(run, false);
}

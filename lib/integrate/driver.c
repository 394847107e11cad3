/* Steps: their length, their acceptance, and the reasons to give up. Work is done on a trial state, so a
 * failure leaves the last good one. */
#include "integrate/integrator.h"
#include "solve/contact.h"
#include <float.h>
#include <string.h>

/* A step counts only once the equations can be solved at its end. */
static pfaff_status commit(pfaff_integrator *run, double h, double t, pfaff__finding *finding)
{
    size_t bytes = run->system->ny * sizeof(double);
    double *end = pfaff__step_end(run);
    pfaff_status status = run->system->drag ? pfaff__balance_step(run, t, h, end) : pfaff__project(run, t, end);
    bool is_constrained = run->solver.regime.holding > 0, was_fast = run->passage.found_is_fast;
    if (status == PFAFF_OK && is_constrained)
        pfaff__take_regularity(run);
    if (status != PFAFF_OK || (status = pfaff__rate_at(run, t, end, run->probe_rate)) != PFAFF_OK)
        return status;
    if (run->tableau == &pfaff__taylor && !pfaff__series_fits(run, h, run->probe_rate))
        return PFAFF_E_STEP;
    if (run->system->servos.count && run->solver.leverage != run->control.leverage)
        return pfaff__blame_motor(&run->solver); /* its force had a pole within the step */
    memcpy(run->y, end, bytes);
    memcpy(run->rate, run->probe_rate, bytes);
    run->step_start = run->t;
    run->step_length = h;
    run->t = t;
    if (run->guards.count && (status = pfaff__locate(run, finding)) != PFAFF_OK) {
        run->t = run->step_start;
        memcpy(run->y, run->stages, bytes);
        memcpy(run->rate, run->stages + run->system->ny, bytes);
        run->has_polynomial = false;
        return status;
    }
    run->control.elapsed += run->t - run->step_start;
    run->control.longest = pfaff__larger(h, run->control.longest);
    run->has_step = run->moved = true;
    run->steps++;
    run->implicit_steps += run->tableau->family == FAMILY_RADAU;
    run->series_steps += run->tableau->family == FAMILY_TAYLOR;
    pfaff__note_peaks(run);
    run->passage.found_is_fast = was_fast;
    if (is_constrained)
        pfaff__note_regularity(run);
    return PFAFF_OK;
}

static pfaff_status fixed_step(pfaff_integrator *run, double limit, pfaff__finding *finding)
{
    pfaff__control *control = &run->control;
    if (run->t != control->grid_origin + control->grid_steps * run->step) {
        control->grid_origin = run->t;
        control->grid_steps = 0;
    }
    double t = control->grid_origin + ++control->grid_steps * run->step;
    t = t + 1e-6 * run->step >= limit ? limit : t;
    if (t == run->t)
        return pfaff__fail(&run->trouble, PFAFF_E_STEP, "a step of %s is lost in the rounding of t = %s",
                           pfaff__show(run->step).text, pfaff__show(run->t).text);
    pfaff_status status = run->is_moreau ? pfaff__moreau_step(run, t) : pfaff__attempt(run, t - run->t);
    if (status == PFAFF_OK && !run->is_moreau)
        status = commit(run, t - run->t, t, finding);
    if (status == PFAFF_E_ASSEMBLY || status == PFAFF_E_NONFINITE)
        pfaff__append(&run->trouble, "; if the model is sound, the step of %s is too long",
                      pfaff__show(run->step).text);
    return status;
}

static pfaff_status give_up(pfaff_integrator *run, const char *what, const char *why)
{
    size_t worst = pfaff__worst_variable(run);
    return pfaff__fail(&run->trouble, PFAFF_E_STEP, "%s at t = %s, where %s = %s: %s", what,
                       pfaff__show(run->t).text, pfaff__name_in_y(run->system, worst),
                       pfaff__show_digits(run->y[worst], 4).text, why);
}

/* At a steady pace, twice the steps go twice as far. If the motion speeds up exponentially, each doubling gains
 * only as much as the last, and nothing overflows for ages. */
static bool runs_away(pfaff_integrator *run, double limit)
{
    pfaff__control *control = &run->control;
    if (run->steps & (run->steps - 1))
        return false;
    double took = run->t - control->doubled_at;
    control->slowings = took < 1.15 * control->doubling_took ? control->slowings + 1 : 0;
    control->doubled_at = run->t;
    control->doubling_took = took;
    return control->slowings >= 4 && limit - run->t > 14 * took;
}

/* A run that could not arrive in any reasonable time ends now. */
static pfaff_status review_progress(pfaff_integrator *run, double limit)
{
    enum { INTERVAL = 1 << 15 };
    pfaff__control *control = &run->control;
    if (run->steps % INTERVAL != 0 || run->t == control->checkpoint)
        return PFAFF_OK;
    limit = isfinite(limit) ? limit : run->t;
    if (runs_away(run, limit))
        return give_up(run, "the steps keep getting shorter", "the solution blows up");
    double to_go = (limit - run->t) / (run->t - control->checkpoint) * INTERVAL;
    bool ragged = run->rejected - control->checkpoint_rejected > INTERVAL / 2;
    control->checkpoint = run->t;
    control->checkpoint_rejected = run->rejected;
    if (to_go < (ragged ? 1e7 : 1e10))
        return PFAFF_OK;
    pfaff_status status = give_up(run, "the run has all but stalled", "");
    pfaff__append(&run->trouble,
                  "at this pace it would take %s more steps. Either the end is that far off, or a force is "
                  "switching back and "
                  "forth, or the model is very stiff or blows up",
                  pfaff__show_digits(to_go, 2).text);
    return status;
}

static double growth(const pfaff_integrator *run, double error)
{
    if (run->tableau->family == FAMILY_RADAU) { /* the same step again saves a factorization */
        double factor = pfaff__smaller(0.9 / cbrt(sqrt(error + 1e-30)), 3.9);
        return factor > 1 && factor < 1.25 ? 1 : factor;
    }
    return pfaff__smaller(0.9 / sqrt(sqrt(sqrt(error + 1e-30))), 6);
}

/* Where the motion itself is simple, only the events keep the steps to their own scale. */
static void heed_events(pfaff_integrator *run, const pfaff__finding *finding, double wanted)
{
    pfaff__control *control = &run->control;
    double h = run->step_length,
           least = pfaff__larger(1e-7 * control->longest, 1e4 * DBL_EPSILON * fabs(run->t));
    double most = finding->has_crossed   ? pfaff__larger(1.5 * (run->t - run->step_start), h / 20)
                  : finding->is_restless ? pfaff__larger(0.7 * h, 1e-4 * control->longest)
                                         : 2 * wanted;
    control->next = pfaff__smaller(pfaff__larger(most, least), control->next);
}

static double end_of_step(const pfaff_integrator *run, double h, double limit)
{
    double t = run->t + h;
    return t + 1e-6 * (t - run->t) >= limit ? limit : t;
}

static void set_out(pfaff_integrator *run)
{
    memcpy(run->stages, run->y, run->system->ny * sizeof(double));
    memcpy(run->stages + run->system->ny, run->rate, run->system->ny * sizeof(double));
}

double pfaff__try_rk8(pfaff_integrator *run, double h)
{
    const pfaff__tableau *tableau = run->tableau;
    run->tableau = &pfaff__rk8;
    set_out(run);
    h = pfaff__attempt(run, h) == PFAFF_OK ? h * growth(run, pfaff__judge(run, h, 0)) : NAN;
    run->tableau = tableau;
    return h;
}

/* Any failure but a cancellation leaves the step to rk8, which knows better what to make of it. */
static pfaff_status series_step(pfaff_integrator *run, double limit, double longest, pfaff__finding *finding)
{
    pfaff__control *control = &run->control;
    double wanted = control->next,
           allowed = pfaff__expand_here(run, pfaff__smaller(control->series.length, wanted));
    double h = pfaff__smaller(pfaff__smaller(allowed, wanted), longest);
    if (h > 0 && run->solver.regime.holding > 0)
        h = pfaff__mind_passage(run, h);
    double t = end_of_step(run, h, limit);
    if (!(h > 100 * DBL_EPSILON * fabs(run->t)) || run->passage.is_near ||
        !pfaff__follow_series(run, t - run->t))
        return PFAFF_E_STEP;
    set_out(run);
    h = t - run->t;
    pfaff_status status = commit(run, h, t, finding);
    if (status != PFAFF_OK)
        return status;
    control->series.length = pfaff__smaller(allowed, 8 * wanted);
    control->next = pfaff__smaller(4 * control->series.length, pfaff__larger(8 * h, wanted));
    if (finding->is_near || (finding->has_crossed && allowed > 8 * h))
        heed_events(run, finding, wanted);
    return PFAFF_OK;
}

static pfaff_status adaptive_step(pfaff_integrator *run, double limit, double longest, pfaff__finding *finding)
{
    pfaff__control *control = &run->control;
    double wanted = control->next;
    pfaff_status obstacle = PFAFF_OK; /* a failure says more than an error that is too large */

    for (int rejections = 0;; rejections++) {
        double t = end_of_step(run, pfaff__smaller(wanted, longest), limit);
        double h = t - run->t, error = NAN;
        pfaff_status status = pfaff__attempt(run, h);
        if (status == PFAFF_OK)
            error = pfaff__judge(run, h, rejections);
        if (error <= 1 && h > 0 && (status = commit(run, h, t, finding)) == PFAFF_OK) {
            double factor = rejections ? pfaff__smaller(growth(run, error), 1) : growth(run, error);
            bool cut_short = t == limit && factor >= 1; /* then it says nothing against a longer one */
            control->next = cut_short ? pfaff__larger(wanted, h * factor) : h * factor;
            if (finding->has_crossed || finding->is_near)
                heed_events(run, finding, wanted);
            return PFAFF_OK;
        }
        run->rejected++;
        obstacle = status != PFAFF_OK ? status : obstacle;
        wanted = h * (rejections > 8 ? 0.05 : error > 1 ? pfaff__larger(growth(run, error), 0.2) : 0.25);
        if (status == PFAFF_E_CANCELLED)
            return status;
        if (wanted < 2 * DBL_EPSILON * fabs(run->t) || wanted < 1e-305)
            return obstacle != PFAFF_OK ? obstacle
                                        : give_up(run, "the step has shrunk to nothing",
                                                  "the solution blows up or has no continuation");
    }
}

static pfaff_status smooth_step(pfaff_integrator *run, double limit, double longest, pfaff__finding *finding)
{
    bool adaptive = run->tableau->estimates > 0;
    if (adaptive && run->control.next == 0)
        run->control.next = pfaff__first_step(run, limit - run->t);
    if (run->passage.is_undecided)
        return pfaff__refuse_singular_start(run);
    if (adaptive && run->has_rate && run->steps >= run->control.stiffness.due)
        pfaff__review_stiffness(run);
    longest = run->step > 0 ? run->step : longest;
    double h = adaptive ? run->control.next : run->step;
    pfaff__choose_gains(run, h);
    pfaff_status status = run->solver.regime.sliding ? pfaff__update_headings(run, h) : PFAFF_OK;
    if (status == PFAFF_OK && (!run->has_rate || run->system->servos.count))
        status = pfaff__read_guards(run, run->t, run->y, run->rate);
    if (status != PFAFF_OK)
        return status;
    run->control.leverage = run->solver.leverage;
    run->has_rate = true;
    if (run->series || run->tableau == &pfaff__taylor) {
        pfaff__take_series(run, pfaff__prefers_series(run, pfaff__smaller(limit - run->t, longest)));
        if (run->tableau == &pfaff__taylor) {
            status = series_step(run, limit, longest, finding);
            if (status == PFAFF_OK || status == PFAFF_E_CANCELLED)
                return status;
            pfaff__shun_series(run, 1);
            *finding = (pfaff__finding){0};
        }
        h = run->control.next;
    }
    if (run->solver.regime.holding > 0) {
        double most = pfaff__mind_passage(run, h = pfaff__smaller(h, longest));
        limit = most < h && !adaptive ? pfaff__smaller(run->t + most, limit) : limit;
        longest = most < h ? most : longest;
    }
    set_out(run);
    if (!adaptive)
        return fixed_step(run, limit, finding);
    return adaptive_step(run, limit, longest, finding);
}

/* Modes can also end in ways that no reading shows, as when dependent rows part, or a sharing of loads gives
 * out. */
static bool finds_way_out(pfaff_integrator *run, pfaff_status trouble)
{
    if (run->system->contacts.count == 0 || run->is_moreau || trouble == PFAFF_E_CANCELLED)
        return false;
    pfaff__message reason = run->trouble;
    const pfaff__regime *now = &run->solver.regime, *past = &run->past.regime;
    bool changed = pfaff__transition(run, CAUSE_TROUBLE) == PFAFF_OK &&
                   (now->rank != past->rank || memcmp(now->mode, past->mode, run->system->m) != 0);
    if (!changed && trouble == PFAFF_E_CONTACT)
        changed = pfaff__transition(run, CAUSE_DEAD_END) == PFAFF_OK;
    run->trouble = reason;
    return changed;
}

static pfaff_status move(pfaff_integrator *run, double limit, double longest)
{
    pfaff__finding finding = {0};
    double end = pfaff__smaller(run->replay.next, limit);
    pfaff_status status =
        run->is_moreau ? fixed_step(run, end, &finding) : smooth_step(run, end, longest, &finding);
    if (status != PFAFF_OK)
        return finds_way_out(run, status) ? pfaff__review_pace(run, limit) : status;
    pfaff__tell(run, (pfaff__moment){.kind = MOMENT_STEP});
    if (run->watches_friction)
        status = pfaff__watch_friction(run, run->is_moreau ? run->t : run->step_start);
    if (status == PFAFF_OK && finding.has_crossed &&
        (status = pfaff__transition(run, CAUSE_MOTION)) == PFAFF_OK)
        status = pfaff__review_pace(run, limit);
    if (status == PFAFF_OK && run->t >= run->replay.next) {
        if (run->is_moreau)
            pfaff__replay(run, run->t);
        else
            status = pfaff__transition(run, CAUSE_INPUT);
    }
    return status == PFAFF_OK && run->tableau->estimates ? review_progress(run, limit) : status;
}

static pfaff_status take_step(pfaff_integrator *run, double limit, double longest)
{
    if (run->host.monitor && run->host.monitor(run->host.monitor_user, run->t) != PFAFF_OK)
        return pfaff__fail(&run->trouble, PFAFF_E_CANCELLED, "cancelled at t = %s", pfaff__show(run->t).text);
    if (run->events.total - run->events.before_call > run->host.limit[PFAFF_LIMIT_EVENTS])
        return pfaff__fail(&run->trouble, PFAFF_E_LIMIT, "at t = %s, the run is past the 'events' limit of %zu",
                           pfaff__show(run->t).text, run->host.limit[PFAFF_LIMIT_EVENTS]);
    run->view = NULL;
    run->has_step = run->has_polynomial = run->has_turned = false;
    if (run->events.is_pending)
        return pfaff__deliver_events(run);
    pfaff__drop_reported_events(run);
    pfaff_status status = move(run, limit, longest);
    if (status < 0)
        status = pfaff__blame_singular(run, status, run->t, run->y);
    if (!run->events.is_pending)
        return status;
    if (status == PFAFF_OK)
        return pfaff__deliver_events(run);
    pfaff__message reason = run->trouble;
    pfaff__deliver_events(run);
    run->trouble = reason;
    return status;
}

pfaff_status pfaff__step(pfaff_integrator *run, double limit, double longest)
{
    run->is_moving = true;
    run->was_cancelled = false;
    pfaff_status status = take_step(run, limit, longest);
    run->is_moving = false;
    if (status == PFAFF_OK && run->was_cancelled)
        return pfaff__fail(&run->trouble, PFAFF_E_CANCELLED, "cancelled at t = %s", pfaff__show(run->t).text);
    return status;
}

double pfaff__cautious_step(double span, double end)
{
    return fmax(span / 100, 1e4 * DBL_EPSILON * fabs(end));
}

/* A system at rest or in free flight has nothing else to stop it from stepping over a pulse or a bump. */
double pfaff__longest_step(const pfaff_integrator *run, double span, double end)
{
    bool driven = run->system->follows_time || run->system->has_callbacks || run->guards.count;
    return driven ? pfaff__cautious_step(span, end) : DBL_MAX;
}

pfaff_status pfaff__check_step(pfaff_integrator *run)
{
    if (run->tableau->estimates == 0 && run->step == 0)
        return pfaff__fail(&run->trouble, PFAFF_E_ARGUMENT,
                           "a method with a fixed step needs that step to be given");
    return PFAFF_OK;
}

pfaff_status pfaff__check_target(pfaff_integrator *run, double t)
{
    pfaff_status status = pfaff__check_step(run);
    if (status == PFAFF_OK)
        status = pfaff__ready(run);
    run->events.before_call = run->events.total;
    if (status == PFAFF_OK && !(t >= run->t && isfinite(t)))
        return pfaff__fail(&run->trouble, PFAFF_E_ARGUMENT,
                           "cannot go from t = %s to %s: time is finite and runs forward",
                           pfaff__show_exact(run->t).text, pfaff__show_exact(t).text);
    return status;
}

pfaff_status pfaff_integrator_step(pfaff_integrator *run, double limit)
{
    if (!run || run->is_moving)
        return pfaff__refuse_run(run);
    pfaff_status status = pfaff__check_target(run, limit == INFINITY ? DBL_MAX : limit);
    return pfaff__outcome(run,
                          status == PFAFF_OK && run->t < limit ? pfaff__step(run, limit, DBL_MAX) : status);
}

pfaff_status pfaff_integrator_advance(pfaff_integrator *run, double t)
{
    if (!run || run->is_moving)
        return pfaff__refuse_run(run);
    pfaff_status status = pfaff__check_target(run, t);
    while (status == PFAFF_OK && run->t < t)
        status = pfaff__step(run, t, DBL_MAX);
    return pfaff__outcome(run, status);
}

double pfaff_integrator_time(const pfaff_integrator *run)
{
    return !run ? NAN : isnan(run->edited_time) ? run->t : run->edited_time;
}

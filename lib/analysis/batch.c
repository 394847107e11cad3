/* Taking a few members through the lanes. */
#include "analysis/ensemble.h"
#include <float.h>
#include <string.h>

enum { WIDEST = 8, FIRST_REVIEW = 1024, TRIAL_STEPS = 400 };

typedef struct {
    const pfaff__worker *w;
    const pfaff__lanes *l;
    const pfaff_integrator *model;
    double *rows;
    size_t count, row_length;
    double *now, *next; /* the settings */
    double reviewed_at[WIDEST], gained[WIDEST];
} batch;

static double *at(const batch *b, size_t place, size_t lane)
{
    return b->now + place * b->l->width + lane;
}

static double *scalar(const batch *b, size_t which, size_t lane)
{
    return at(b, b->l->carry + which, lane);
}

static void spread(const batch *b, size_t place, size_t lane, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *at(b, place + i, lane) = values[i];
}

static void run_routine(const batch *b, const pfaff__routine *routine, const double *setting, double *out)
{
    pfaff__routine_prepare(routine, setting, b->w->block);
    pfaff__routine_run(routine, setting, out, setting, b->w->block);
}

/* Lanes without a member repeat the first, and so meet nothing that is slow to compute. */
static void start_together(const batch *b)
{
    const pfaff_ensemble *e = b->w->ensemble;
    const pfaff__lanes *l = b->l;
    const uint32_t *offset = b->model->system->layout.offset;
    double *given = b->w->block + l->given, *results = b->w->block + l->results;
    for (size_t i = offset[VAR_PARAMETER]; i < offset[VAR_SIGNAL]; i++) {
        for (size_t lane = 0; lane < l->width; lane++)
            given[i * l->width + lane] = b->model->equations.given[i];
    }
    for (size_t k = 0; k < e->varied.count; k++) {
        const pfaff__varied *v = &e->varied.at[k];
        if (v->quantity != PFAFF_PARAMETERS && v->quantity != PFAFF_INPUTS)
            return;
        double *values =
            given + (offset[v->quantity == PFAFF_INPUTS ? VAR_INPUT : VAR_PARAMETER] + v->index) * l->width;
        for (size_t lane = 0; lane < l->width; lane++)
            values[lane] = b->rows[(lane < b->count ? lane : 0) * b->row_length + k];
    }
    run_routine(b, &l->settle, given, b->now);
    run_routine(b, &l->write, b->now, b->now);
    run_routine(b, &l->admit, b->now, results);
    for (size_t lane = 0; lane < b->count; lane++) {
        *scalar(b, CARRY_SOUND, lane) = results[lane];
        *scalar(b, CARRY_UNTIL, lane) = isnan(b->w->until) ? results[l->width + lane] : b->w->until;
    }
}

/* By an integrator, which assembles it and finds its modes. */
static void start_alone(const batch *b, size_t lane)
{
    const pfaff__lanes *l = b->l;
    pfaff_integrator *run = NULL;
    if (pfaff__start_member(b->w, b->rows + lane * b->row_length, &run) == PFAFF_OK &&
        run->variant == l->variant && !run->events.is_pending && !run->passage.is_near &&
        !run->passage.is_undecided) {
        *scalar(b, CARRY_SOUND, lane) = 1;
        *scalar(b, CARRY_UNTIL, lane) = pfaff__end_of_member(b->w, run);
        spread(b, 0, lane, run->equations.setting, run->system->layout.offset[VAR_ACCELERATION]);
        spread(b, 0, lane, &run->t, 1);
        spread(b, l->y, lane, run->y, run->system->ny);
        spread(b, l->low, lane, run->guards.low, run->guards.count);
        spread(b, l->high, lane, run->guards.high, run->guards.count);
    }
    pfaff_integrator_free(run);
}

static void set_out(batch *b, size_t lane)
{
    const pfaff_integrator *model = b->model;
    double t = b->reviewed_at[lane] = *at(b, 0, lane), until = *scalar(b, CARRY_UNTIL, lane),
           guess = b->l->first_guess;
    *scalar(b, CARRY_SOUND, lane) *= until >= t && until < INFINITY;
    *scalar(b, CARRY_ACTIVE, lane) = *scalar(b, CARRY_SOUND, lane) * (until > t);
    *scalar(b, CARRY_TOLERANCE, lane) = model->tolerance;
    *scalar(b, CARRY_LONGEST, lane) =
        model->step > 0 ? model->step : pfaff__longest_step(model, until - t, until);
    *scalar(b, CARRY_GUESS, lane) = guess > 0 && guess < until - t ? guess : (until - t) / 100;
    for (size_t i = model->system->n; i < model->system->ny; i++)
        *at(b, b->l->peak + i, lane) = fabs(*at(b, b->l->y + i, lane));
}

/* Only an integrator can tell that a member is stiff. */
static bool keeps_to_series(const batch *b, size_t lane)
{
    pfaff_integrator *run = NULL;
    pfaff_status status = pfaff__start_member(b->w, b->rows + lane * b->row_length, &run);
    double until = *scalar(b, CARRY_UNTIL, lane);
    while (status == PFAFF_OK && run->steps < TRIAL_STEPS && run->t < until)
        status = pfaff_integrator_step(run, until);
    bool keeps = status == PFAFF_OK && run->implicit_steps == 0;
    pfaff_integrator_free(run);
    return keeps;
}

/* Each time that the steps have doubled: lets go of members that slow down, or would never arrive. */
static void review(batch *b, uint64_t steps)
{
    for (size_t lane = 0; lane < b->count; lane++) {
        double t = *at(b, 0, lane), gained = t - b->reviewed_at[lane], left = *scalar(b, CARRY_UNTIL, lane) - t;
        bool is_lost =
            *scalar(b, CARRY_ACTIVE, lane) != 0 && left > 4 * gained &&
            (steps == FIRST_REVIEW ? !keeps_to_series(b, lane)
                                   : gained < (steps > 2 * FIRST_REVIEW ? 1.15 : 0.5) * b->gained[lane] ||
                                         left * (double)steps > 1e10 * gained);
        b->reviewed_at[lane] = t;
        b->gained[lane] = gained;
        for (double *setting = b->now; is_lost && setting; setting = setting == b->next ? NULL : b->next)
            setting[(b->l->carry + CARRY_SOUND) * b->l->width + lane] =
                setting[(b->l->carry + CARRY_ACTIVE) * b->l->width + lane] = 0;
    }
}

static bool step_to_the_end(batch *b)
{
    const pfaff__lanes *l = b->l;
    double *block = b->w->block;
    memcpy(b->next, b->now, l->setting_length * l->width * sizeof *block);
    pfaff__prepare_expansion(&l->series, b->now, block);
    pfaff__routine_prepare(&l->advance, b->now, block);
    for (uint64_t steps = 1; pfaff__largest(scalar(b, CARRY_ACTIVE, 0), l->width) > 0; steps++) {
        pfaff__expand(&l->series, NULL, at(b, l->y, 0), b->now, l->order, block);
        pfaff__routine_run(&l->advance, pfaff__expansion_place(&l->series, block, 0), b->next, b->now, block);
        double *done = b->now;
        b->now = b->next;
        b->next = done;
        if (steps >= FIRST_REVIEW && !(steps & (steps - 1)))
            review(b, steps);
        if (steps % 64 == 0 && b->w->monitor(b->w->user, *b->now) != PFAFF_OK)
            return false;
    }
    return true;
}

unsigned pfaff__run_batch(const pfaff__worker *w, pfaff__parcel *parcel, size_t first)
{
    const pfaff_ensemble *e = w->ensemble;
    const pfaff__lanes *l = &e->lanes;
    size_t length = pfaff__row_length(e), columns = length - e->varied.count;
    batch b = {.w = w,
               .l = l,
               .model = e->model,
               .rows = parcel->rows + first * length,
               .row_length = length,
               .count = parcel->count - first < l->width ? parcel->count - first : l->width,
               .now = w->block + l->settings[0],
               .next = w->block + l->settings[1]};
    memset(b.now, 0, l->setting_length * l->width * sizeof *b.now);
    if (l->can_start)
        start_together(&b);
    for (size_t lane = 0; lane < b.count; lane++) {
        if (*scalar(&b, CARRY_SOUND, lane) == 0)
            start_alone(&b, lane);
        set_out(&b, lane);
    }
    unsigned undone = (1U << b.count) - 1;
    double *results = w->block + l->results;
    if (!step_to_the_end(&b))
        return undone;
    run_routine(&b, &l->report, b.now, results);
    for (size_t lane = 0; lane < b.count; lane++) {
        if (results[columns * l->width + lane] == 0)
            continue;
        for (size_t i = 0; i < columns; i++)
            b.rows[lane * length + e->varied.count + i] = results[i * l->width + lane];
        parcel->status[first + lane] = PFAFF_OK;
        parcel->in_lanes++;
        undone &= ~(1U << lane);
    }
    return undone;
}

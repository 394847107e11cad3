/* The public calls on equilibria and modes. The work is done on a copy of the run, which is moved last. */
#include "analysis/modes.h"
#include "base/text.h"
#include "system/drag.h"
#include <string.h>

typedef struct {
    pfaff__point point;
    pfaff_integrator *run;
    pfaff_modes *modes;
    pfaff_steadiness sought; /* PFAFF_MOTION_UNSTEADY for no search */
} request;

static void place(pfaff__point *p, pfaff_integrator *run)
{
    const pfaff_system *s = p->s;
    pfaff_status status = pfaff_integrator_guess_all(run, PFAFF_POSITIONS, p->y, s->n);
    if (status == PFAFF_OK)
        status = pfaff_integrator_guess_all(run, PFAFF_VELOCITIES, p->y + s->n, s->n);
    if (status == PFAFF_OK)
        status = pfaff_integrator_set_all(run, PFAFF_STATES, p->y + 2 * s->n, s->states.count);
    if (status != PFAFF_OK || (status = pfaff__outcome(run, pfaff__ready(run))) != PFAFF_OK)
        pfaff__throw(&p->job, status, "%s", pfaff__print(p->heap, "%s", run->message.text));
}

/* The search kept the modes of the contacts, and they may not last where it ended. */
static void approve_steady(pfaff__point *p, pfaff_modes *modes)
{
    place(p, p->run);
    memcpy(p->y, p->run->y, p->s->ny * sizeof *p->y);
    if (!pfaff__point_survey(p))
        pfaff__point_fail(p);
    modes->steadiness = pfaff__find_frame(p, &modes->verdict);
    if (modes->steadiness == PFAFF_MOTION_UNSTEADY)
        pfaff__throw(&p->job, PFAFF_E_SEARCH,
                     "the contacts cannot keep their modes in the steady motion near the start; there %s",
                     modes->verdict.text);
}

static void work(void *argument)
{
    request *r = argument;
    pfaff__point *p = &r->point;
    pfaff_modes *modes = r->modes;
    memset(p->run->followers, 0, sizeof p->run->followers);
    p->run->is_followed = false;
    pfaff__point_open(p);
    if (r->sought != PFAFF_MOTION_AT_REST && !pfaff__point_survey(p))
        pfaff__point_fail(p);
    if (r->sought != PFAFF_MOTION_UNSTEADY &&
        !(r->sought == PFAFF_MOTION_AT_REST ? pfaff__find_rest : pfaff__find_steady)(p, &modes->verdict))
        pfaff__throw(&p->job, PFAFF_E_SEARCH, "%s", modes->verdict.text);
    if (r->sought == PFAFF_MOTION_STEADY)
        approve_steady(p, modes);
    else
        modes->steadiness =
            r->sought == PFAFF_MOTION_AT_REST ? pfaff__thaw(p) : pfaff__find_frame(p, &modes->verdict);
    pfaff__fill_modes(p, modes);
    if (r->sought == PFAFF_MOTION_AT_REST) /* a failure must hit the copy first */
        place(p, p->run);
    if (r->sought != PFAFF_MOTION_UNSTEADY)
        place(p, r->run);
}

static pfaff_status analyze(pfaff_modes **made, pfaff_integrator *run, pfaff_steadiness sought)
{
    pfaff_status status =
        pfaff__refuse_drag(run->system, &run->message, PFAFF_E_MODEL, "equilibrium and modes are");
    if (status != PFAFF_OK || (status = pfaff__outcome(run, pfaff__ready(run))) != PFAFF_OK)
        return status;
    request r = {.point.job = {.host = &run->host, .message = &run->message}, .run = run, .sought = sought};
    r.modes = run->host.allocate(run->host.allocator_user, sizeof *r.modes);
    if (!r.modes)
        return pfaff__fail(&run->message, PFAFF_E_MEMORY, "out of memory");
    *r.modes = (pfaff_modes){.host = run->host, .heap.job = &r.point.job, .system = run->system};
    pfaff__system_share(run->system);
    status = pfaff_integrator_copy(&r.point.run, run);
    if (status == PFAFF_OK)
        status = pfaff__protect(&r.point.job, work, &r);
    else
        pfaff__fail(&run->message, status, "there is no memory for a copy of the run");
    pfaff_integrator_free(r.point.run);
    r.modes->heap.job = NULL;
    if (status == PFAFF_OK && made)
        *made = r.modes;
    else
        pfaff_modes_free(r.modes);
    return status;
}

pfaff_status pfaff_modes_create(pfaff_modes **modes, pfaff_integrator *run)
{
    if (!modes)
        return run ? pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "the place for the modes is NULL")
                   : PFAFF_E_ARGUMENT;
    *modes = NULL;
    return run ? analyze(modes, run, PFAFF_MOTION_UNSTEADY) : PFAFF_E_ARGUMENT;
}

pfaff_status pfaff_integrator_find_equilibrium(pfaff_modes **modes, pfaff_integrator *run,
                                               pfaff_steadiness sought)
{
    if (modes)
        *modes = NULL;
    if (run && sought != PFAFF_MOTION_AT_REST && sought != PFAFF_MOTION_STEADY)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT,
                           "the search is for PFAFF_MOTION_AT_REST or PFAFF_MOTION_STEADY");
    return run && !run->is_moving ? analyze(modes, run, sought) : pfaff__refuse_run(run);
}

void pfaff_modes_free(pfaff_modes *modes)
{
    if (!modes)
        return;
    pfaff__heap_release(&modes->heap, &modes->host);
    pfaff__system_release(modes->system);
    modes->host.release(modes->host.allocator_user, modes);
}

const char *pfaff_modes_message(const pfaff_modes *modes)
{
    return modes ? modes->message.text : "";
}

pfaff_steadiness pfaff_modes_steadiness(const pfaff_modes *modes)
{
    return modes ? modes->steadiness : PFAFF_MOTION_UNSTEADY;
}

pfaff_stability pfaff_modes_stability(const pfaff_modes *modes)
{
    return modes ? modes->stability : PFAFF_STABILITY_UNDECIDED;
}

const char *pfaff_modes_verdict(const pfaff_modes *modes)
{
    return modes ? modes->verdict.text : "";
}

const char *pfaff_modes_warnings(const pfaff_modes *modes)
{
    return modes ? modes->notes.text : "";
}

const char *pfaff_modes_variable(const pfaff_modes *modes, size_t index)
{
    return modes && index < modes->size ? pfaff__name_in_y(modes->system, modes->entry[index]) : NULL;
}

pfaff_status pfaff_modes_find_column(pfaff_modes *modes, const char *name, size_t *column)
{
    if (!modes)
        return PFAFF_E_ARGUMENT;
    if (!name || !column)
        return pfaff__fail(&modes->message, PFAFF_E_ARGUMENT, "the name or the place for the column is NULL");
    for (size_t i = 0; i < modes->system->count[PFAFF_COLUMNS]; i++) {
        if (pfaff__same_name(name, pfaff_system_name(modes->system, PFAFF_COLUMNS, i))) {
            *column = i;
            return PFAFF_OK;
        }
    }
    return pfaff__fail(&modes->message, PFAFF_E_ARGUMENT, "there is no column '%s'", name);
}

size_t pfaff_modes_count(const pfaff_modes *modes, pfaff_modal_array array)
{
    if (!modes || (unsigned)array >= PFAFF__MODAL_ARRAYS)
        return 0;
    const pfaff_system *s = modes->system;
    size_t d = modes->size, columns = s->count[PFAFF_COLUMNS], inputs = s->inputs.count;
    const size_t counts[] = {[PFAFF_MODAL_EIGENVALUES] = 2 * d,
                             [PFAFF_MODAL_FREQUENCIES] = d,
                             [PFAFF_MODAL_DAMPING_RATIOS] = d,
                             [PFAFF_MODAL_SHAPES] = 2 * d * s->ny,
                             [PFAFF_MODAL_A] = d * d,
                             [PFAFF_MODAL_B] = d * inputs,
                             [PFAFF_MODAL_C] = columns * d,
                             [PFAFF_MODAL_D] = columns * inputs,
                             [PFAFF_MODAL_OPERATING_POINT] = columns};
    return counts[array];
}

pfaff_status pfaff_modes_get(pfaff_modes *modes, pfaff_modal_array array, double *values, size_t count)
{
    if (!modes)
        return PFAFF_E_ARGUMENT;
    size_t length = pfaff_modes_count(modes, array);
    if ((unsigned)array >= PFAFF__MODAL_ARRAYS)
        return pfaff__fail(&modes->message, PFAFF_E_ARGUMENT, "there is no array %d", (int)array);
    if (length > (values ? count : 0))
        return pfaff__fail(&modes->message, PFAFF_E_ARGUMENT, "the array needs room for %zu values", length);
    if (length > 0)
        memcpy(values, modes->arrays[array], length * sizeof *values);
    return PFAFF_OK;
}

/* Which rows hold, slide or are off. */
#include "solve/solver.h"
#include <string.h>

void pfaff__regime_carve(pfaff__regime *regime, const pfaff_system *s, pfaff__carver *carver)
{
    regime->mode = pfaff__carve(carver, s->m, sizeof *regime->mode);
    regime->vanishing = pfaff__carve(carver, s->m, sizeof *regime->vanishing);
    regime->heading = pfaff__carve_doubles(carver, s->frictions.count ? s->m : 0);
    regime->onset = pfaff__carve_doubles(carver, s->contacts.count);
}

void pfaff__regime_copy(pfaff__regime *to, const pfaff__regime *from, const pfaff_system *s)
{
    to->rank = from->rank;
    to->holding = from->holding;
    to->sliding = from->sliding;
    memcpy(to->mode, from->mode, (size_t)((const uint8_t *)(from->onset + s->contacts.count) - from->mode));
}

void pfaff__set_mode(pfaff__solver *solver, const pfaff__contact *c, pfaff_mode mode)
{
    for (size_t k = c->first; k < c->first + c->rows; k++)
        solver->regime.mode[k] = (uint8_t)mode;
}

void pfaff__set_heading(pfaff__solver *solver, const pfaff__contact *c, const double *along)
{
    double length = pfaff__length(along, c->rows);
    for (size_t i = 0; i < c->rows && length > 0 && isfinite(length); i++)
        solver->regime.heading[c->first + i] = along[i] / length;
}

pfaff_status pfaff__open_contacts(pfaff__solver *solver, const double *y)
{
    const pfaff_system *s = solver->e->system;
    pfaff_status status = pfaff__evaluate_law(solver->e, PROGRAM_SWITCHES, y);
    solver->e->near_count = s->contacts.count;
    memset(solver->regime.mode, PFAFF_MODE_HOLDING, s->m);
    for (size_t i = 0; i < s->servos.count; i++)
        solver->regime.mode[s->servos.at[i].motor] = PFAFF_MODE_OFF;
    for (size_t i = 0; i < s->contacts.count; i++) {
        const pfaff__contact *c = &s->contacts.at[i];
        solver->e->near[i] = (uint32_t)i;
        solver->gauge[i] = (pfaff__gauge){.enabled = solver->e->results[PROGRAM_SWITCHES][i] != 0};
        if (c->law != LAW_CLUTCH || !solver->gauge[i].enabled)
            pfaff__set_mode(solver, c, PFAFF_MODE_OFF);
    }
    return status;
}

pfaff_status pfaff__count_modes(pfaff__solver *solver)
{
    const pfaff_system *s = solver->e->system;
    size_t holding = 0, sliding = 0;
    for (size_t k = 0; k < s->m; k++) {
        holding += solver->regime.mode[k] == PFAFF_MODE_HOLDING;
        sliding += solver->regime.mode[k] == PFAFF_MODE_SLIDING;
    }
    if (holding + sliding > s->room || sliding > s->contact_room)
        return pfaff__fail(
            solver->e->message, PFAFF_E_EVENTS,
            "at t = %s, %zu constraint rows act at once, which is too many to follow from event to "
            "event; time-stepping (method moreau) is made for that",
            pfaff__when(solver->e).text, holding + sliding);
    solver->regime.holding = holding;
    solver->regime.sliding = sliding;
    return PFAFF_OK;
}

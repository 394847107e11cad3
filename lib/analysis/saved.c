/* Saved states. Code is not saved: it is generated again, from the point at which it first was. */
#include "analysis/saved.h"

void pfaff__keep_failure(pfaff__archive *a, pfaff_status *status, pfaff__message *reason)
{
    PFAFF__KEEP(a, "status", *status, PFAFF__WITHIN(PFAFF_E_SEARCH, PFAFF_OK));
    if (*status != PFAFF_OK)
        pfaff__keep_text(a, "reason", reason->text, sizeof reason->text);
}

bool pfaff__keeps_on(pfaff__archive *a, const pfaff_integrator *run, pfaff_status status)
{
    if (a->status == PFAFF_OK && status != PFAFF_OK)
        a->status = pfaff__fail(a->message, status, "%s", run->message.text);
    return a->status == PFAFF_OK;
}

static void keep(pfaff__archive *a, pfaff_integrator *run)
{
    static const struct {
        char group[16];
        void (*keep)(pfaff__archive *a, pfaff_integrator *run);
    } followers[FOLLOWERS] = {[FOLLOWER_LEDGER] = {"ledger", pfaff__keep_ledger},
                              [FOLLOWER_SUMMARY] = {"summary", pfaff__keep_summary},
                              [FOLLOWER_SENSITIVITY] = {"sensitivities", pfaff__keep_sensitivities}};
    pfaff__keep_setup(a, run);
    if (a->status == PFAFF_OK)
        pfaff__keep_state(a, run);
    for (size_t i = 0; i < FOLLOWERS; i++) {
        bool is_kept = run->followers[i].follow != NULL;
        a->group = followers[i].group;
        PFAFF__KEEP(a, "is_kept", is_kept, PFAFF__FLAG);
        if (is_kept && a->status == PFAFF_OK)
            followers[i].keep(a, run);
    }
}

pfaff_status pfaff_integrator_save(pfaff_integrator *run, pfaff_write_fn write, void *user)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
    if (!write)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT, "a saved state needs a receiver");
    pfaff_status status = pfaff__ready(run);
    if (status != PFAFF_OK)
        return pfaff__outcome(run, status);
    pfaff__archive a;
    pfaff__begin_writing(&a, &run->message, write, user);
    keep(&a, run);
    return pfaff__end_writing(&a);
}

static pfaff_status read_run(pfaff_integrator *run, const void *bytes, size_t length)
{
    pfaff__archive a;
    if (pfaff__begin_reading(&a, &run->trouble, bytes, length) != PFAFF_OK)
        return a.status;
    keep(&a, run);
    if (a.status == PFAFF_OK && run->is_followed) /* attaching them has moved it a little */
        pfaff__keep_state(&a, run);
    if (a.status != PFAFF_OK || !a.has_other_kinks)
        return a.status;
    run->needs_assembly = true; /* which finds the sides and the modes from the state */
    return pfaff__ready(run);
}

pfaff_status pfaff_integrator_restore(pfaff_integrator **run, const pfaff_system *system, const void *bytes,
                                      size_t length, pfaff_context *context)
{
    pfaff_status status = pfaff_integrator_create(run, system, context);
    if (status != PFAFF_OK)
        return status;
    status = bytes || length == 0
                 ? read_run(*run, bytes, length)
                 : pfaff__fail(&(*run)->trouble, PFAFF_E_ARGUMENT, "the pointer to the saved state is NULL");
    pfaff__context_report(context, status, (*run)->trouble.text);
    if (status != PFAFF_OK) {
        pfaff_integrator_free(*run);
        *run = NULL;
    }
    return status;
}

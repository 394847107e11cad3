#include "integrate/integrator.h"

pfaff_status pfaff_integrator_export(pfaff_integrator *run, const char *prefix, const char *header_name,
                                     pfaff_text_fn write, void *header_user, void *source_user)
{
    (void)header_user;
    (void)source_user;
    if (!run)
        return PFAFF_E_ARGUMENT;
    if (!prefix || !header_name || !write)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT,
                           "the prefix, the header's name or the function that writes is NULL");
    return pfaff__fail(&run->message, PFAFF_E_MODEL, "no model can be exported yet");
}

/* The picture of a parking path, which has no model of the user's. */
#include "picture/picture.h"
#include <math.h>

pfaff_status pfaff_picture_create_car(pfaff_picture **picture, double radius, pfaff_context *context)
{
    static const char *const columns[] = {"t", "x", "y", "heading", "curvature", "gear"};
    if (picture)
        *picture = NULL;
    if (!picture || !(radius > 0 && isfinite(radius)))
        return pfaff__context_report(context, PFAFF_E_ARGUMENT,
                                     "a picture of a car needs a place for its handle, and a positive radius");
    pfaff_system *system = NULL;
    pfaff_integrator *run = NULL;
    pfaff_status status = pfaff_system_parse(&system, (const char *)pfaff__car_model, context);
    if (status == PFAFF_OK)
        status = pfaff_integrator_create(&run, system, context);
    if (status == PFAFF_OK) {
        if ((status = pfaff_integrator_set(run, "radius", radius)) == PFAFF_OK)
            status = pfaff_picture_create(picture, run, columns, 6);
        pfaff__context_report(context, status, pfaff_integrator_message(run));
    }
    if (status == PFAFF_OK) {
        (*picture)->is_path = true;
        (*picture)->captions[PFAFF_CAPTION_TITLE] = "parking";
        (*picture)->captions[PFAFF_CAPTION_MODEL] = "";
    }
    pfaff_integrator_free(run);
    pfaff_system_free(system);
    return status;
}

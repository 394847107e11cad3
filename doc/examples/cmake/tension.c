/* A pendulum of 1 kg that falls from the level pulls with three times its weight at the bottom. */
#include <pfaff.h>
#include <stdio.h>

static const char model[] = "coord x, y\n"
                            "start x = 1, y = 0\n"
                            "lagrangian (x'^2 + y'^2)/2 - 9.81*y\n"
                            "constraint rod: x^2 + y^2 = 1\n"
                            "output tension = -2*lambda(rod)\n"
                            "event bottom: x = 0, stop\n";

int main(void)
{
    pfaff_system *system = NULL;
    pfaff_integrator *run = NULL;
    double tension = 0;
    pfaff_status status = pfaff_system_parse(&system, model, NULL);
    if (status == PFAFF_OK)
        status = pfaff_integrator_create(&run, system, NULL);
    if (status == PFAFF_OK)
        status = pfaff_integrator_advance(run, 10);
    if (status == PFAFF_STOPPED)
        status = pfaff_integrator_get(run, "tension", &tension);
    printf("%s: %.3f N\n", pfaff_status_text(status), tension);
    pfaff_integrator_free(run);
    pfaff_system_free(system);
    return status != PFAFF_OK;
}

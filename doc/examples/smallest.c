#include <pfaff.h>
#include <stdio.h>

int main(void)
{
    pfaff_system *system = NULL;
    pfaff_integrator *run = NULL;
    double tension = 0;
    pfaff_status status = pfaff_system_load(&system, "pendulum.pfaff", NULL);
    if (status == PFAFF_OK && (status = pfaff_integrator_create(&run, system, NULL)) == PFAFF_OK &&
        (status = pfaff_integrator_advance(run, 2.0)) == PFAFF_OK)
        status = pfaff_integrator_get(run, "tension", &tension);
    printf("%s: %.5f N\n", pfaff_status_text(status), tension);
    pfaff_integrator_free(run);
    pfaff_system_free(system);
    return status != PFAFF_OK;
}

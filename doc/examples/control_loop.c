/* Drives the robot at 1 kHz, with a speed controller on each wheel. */
#include <pfaff.h>
#include <stdio.h>

static pfaff_status tick(pfaff_integrator *run, double t)
{
    double left = 0, right = 0;
    pfaff_status status = pfaff_integrator_get(run, "left'", &left);
    if (status == PFAFF_OK)
        status = pfaff_integrator_get(run, "right'", &right);
    double torques[] = {0.005 * 2 * 8 + 0.5 * (8 - left), 0.005 * 2 * 12 + 0.5 * (12 - right)};
    if (status == PFAFF_OK)
        status = pfaff_integrator_set_all(run, PFAFF_INPUTS, torques, 2);
    return status == PFAFF_OK ? pfaff_integrator_advance(run, t) : status;
}

int main(void)
{
    pfaff_context *context = NULL;
    pfaff_system *system = NULL;
    pfaff_integrator *run = NULL;
    pfaff_status status = pfaff_context_create(&context);
    if (status == PFAFF_OK)
        status = pfaff_system_load(&system, "robot.pfaff", context);
    if (status == PFAFF_OK)
        status = pfaff_integrator_create(&run, system, context);
    if (status == PFAFF_OK)
        status = pfaff_integrator_start(run); /* nothing is allocated after this */
    for (int k = 1; k <= 5000 && status == PFAFF_OK; k++)
        status = tick(run, k * 1e-3);

    double speed = 0, push = 0;
    if (status == PFAFF_OK && (status = pfaff_integrator_get(run, "speed", &speed)) == PFAFF_OK)
        status = pfaff_integrator_get(run, "lambda(sideways)", &push);
    if (status == PFAFF_OK)
        printf("%.2f m/s, and the floor pushes sideways with %.1f N\n", speed, push);
    else
        (void)fprintf(stderr, "%s\n", run ? pfaff_integrator_message(run) : pfaff_context_message(context));
    pfaff_integrator_free(run);
    pfaff_system_free(system);
    pfaff_context_free(context);
    return status != PFAFF_OK;
}

/* The period of a pendulum grows with its swing: where a thousand are after ten seconds. */
#include <pfaff.h>
#include <stdio.h>

/* A row has the release, and then the time, x, y and so on. */
static pfaff_status show(void *user, size_t member, const double *row, size_t count, pfaff_status status,
                         const char *message)
{
    (void)user, (void)count;
    if (status < 0)
        printf("member %zu: %s\n", member, message);
    else if (member % 500 == 0)
        printf("released at %.1f, x = %.5f\n", row[0], row[2]);
    return PFAFF_OK;
}

int main(void)
{
    pfaff_system *system = NULL;
    pfaff_integrator *run = NULL;
    pfaff_ensemble *ensemble = NULL;
    int failed =
        pfaff_system_load(&system, "pendulum.pfaff", NULL) || pfaff_integrator_create(&run, system, NULL) ||
        pfaff_ensemble_create(&ensemble, run) || pfaff_ensemble_vary(ensemble, "release", 0.5, 1.5, 1001) ||
        pfaff_ensemble_set_threads(ensemble, 0) || pfaff_ensemble_run(ensemble, 10, 0, 1001, show, NULL);
    pfaff_ensemble_free(ensemble);
    pfaff_integrator_free(run);
    pfaff_system_free(system);
    return failed;
}

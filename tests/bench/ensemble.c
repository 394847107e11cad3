/* pfaff's ensemble of pendulums. */
#include "model.h"

static pfaff_ensemble *ensemble;
static size_t x_at, y_at;

static pfaff_status receive(void *out, size_t member, const double *row, size_t count, pfaff_status status,
                            const char *message)
{
    (void)count;
    require(status, message);
    double *end = (double *)out + 2 * member;
    end[0] = row[x_at], end[1] = row[y_at];
    return PFAFF_OK;
}

static void swing_all(const task *t)
{
    if (pfaff_ensemble_run(ensemble, ENSEMBLE_END, 0, t->size, receive, t->out))
        require(1, pfaff_ensemble_message(ensemble));
}

/* A member's row begins with its angle of release. */
static size_t place_in_row(const pfaff_system *system, const char *name)
{
    size_t column = 0, columns = pfaff_system_count(system, PFAFF_COLUMNS);
    while (column < columns && strcmp(pfaff_system_name(system, PFAFF_COLUMNS, column), name) != 0)
        column++;
    require(column == columns, "the pendulum lacks a column");
    return 1 + column;
}

static stage prepare(task *t)
{
    pfaff_ensemble_free(ensemble);
    pfaff_system *system = compile_model(t, 0);
    pfaff_integrator *run = create_run(t, system);
    x_at = place_in_row(system, "x"), y_at = place_in_row(system, "y");
    check(run, pfaff_integrator_start(run) || pfaff_ensemble_create(&ensemble, run));
    if (pfaff_ensemble_vary(ensemble, "release", ENSEMBLE_FROM, ENSEMBLE_TO, t->size) ||
        pfaff_ensemble_set_threads(ensemble, t->threads))
        require(1, pfaff_ensemble_message(ensemble));
    pfaff_integrator_free(run);
    pfaff_system_free(system);
    return swing_all;
}

int main(int argc, char **argv)
{
    return serve(argc, argv, prepare);
}

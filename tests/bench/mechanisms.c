/* Published benchmark problems, and the cost of spare rows. doc/benchmarks.md gives the sources and the method.
 */
#include "model.h"
#include <math.h>
#include <stdbool.h>

enum { ROUNDS = 20 };

static double now(void)
{
    return clock_seconds(CLOCK_THREAD_CPUTIME_ID);
}

static double value_of(pfaff_integrator *run, const char *name)
{
    double value = NAN;
    require(pfaff_integrator_get(run, name, &value), pfaff_integrator_message(run));
    return value;
}

static pfaff_integrator *load(const char *name, double *setup)
{
    char path[64];
    (void)snprintf(path, sizeof path, "doc/examples/%s.pfaff", name);
    pfaff_integrator *run = NULL;
    *setup = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        pfaff_integrator_free(run);
        double began = now();
        run = start(pfaff_system_load, path);
        *setup = fmin(*setup, now() - began);
    }
    return run;
}

static void time_bicycle(void)
{
    static const double published[][2] = {
        {-0.77534188219585, 4.46486771378823}, {-0.32286642900409, 0}, {-14.07838969279822, 0}};
    double setup, best = INFINITY, error = 0, found[64];
    pfaff_integrator *run = load("bicycle", &setup);
    require(pfaff_integrator_set(run, "lean_rate", 0) || pfaff_integrator_set(run, "speed", 5),
            pfaff_integrator_message(run));
    size_t count = 0;
    for (int round = 0; round < ROUNDS; round++) {
        pfaff_modes *modes = NULL;
        double began = now();
        require(pfaff_integrator_start(run) || pfaff_modes_create(&modes, run) ||
                    pfaff_modes_get(modes, PFAFF_MODAL_EIGENVALUES, found, sizeof found / sizeof *found),
                pfaff_integrator_message(run));
        best = fmin(best, now() - began);
        count = pfaff_modes_count(modes, PFAFF_MODAL_EIGENVALUES);
        pfaff_modes_free(modes);
    }
    for (size_t k = 0; k < sizeof published / sizeof *published; k++) {
        double nearest = INFINITY;
        for (size_t i = 0; i < count; i += 2)
            nearest = fmin(nearest, hypot(found[i] - published[k][0], found[i + 1] - published[k][1]));
        error = fmax(error, nearest);
    }
    printf("| bicycle | modes | %.1e | | | %.2g | %.3g |\n", error, 1e3 * setup, 1e3 * best);
    pfaff_integrator_free(run);
}

typedef struct {
    const char *model;
    pfaff_method method;
    bool keeps_energy;
    double until;
    const char *names[3];
    double published[3];
} problem;

static void time_problem(const problem *p)
{
    static const char *const methods[] = {
        [PFAFF_METHOD_AUTO] = "auto", [PFAFF_METHOD_RK8] = "rk8", [PFAFF_METHOD_RADAU] = "radau"};
    double setup, best = INFINITY, error = 0;
    pfaff_integrator *run = load(p->model, &setup);
    double energy = value_of(run, "energy");
    require(pfaff_integrator_set_method(run, p->method) || pfaff_integrator_set_tolerance(run, 1e-10),
            pfaff_integrator_message(run));
    for (int round = 0; round < ROUNDS; round++) {
        double began = now();
        require(pfaff_integrator_start(run) || pfaff_integrator_advance(run, p->until),
                pfaff_integrator_message(run));
        best = fmin(best, now() - began);
    }
    for (size_t k = 0; k < 3 && p->names[k]; k++)
        error = fmax(error, fabs(value_of(run, p->names[k]) - p->published[k]));
    char drift[16] = "";
    if (p->keeps_energy)
        (void)snprintf(drift, sizeof drift, "%.1e ", fabs(value_of(run, "energy") - energy));
    printf("| %s | %s | %.1e | %s| %.0f | %.2g | %.3g |\n", p->model, methods[p->method], error, drift,
           pfaff_integrator_statistic(run, PFAFF_STAT_STEPS), 1e3 * setup, 1e3 * best);
    pfaff_integrator_free(run);
}

static pfaff_status drop_row(void *user, const double *row, size_t count)
{
    (void)user, (void)row, (void)count;
    return PFAFF_OK;
}

static const struct {
    const char *name, *model, *spare;
} linkages[] = {
    {"a four-bar of hinges in space",
     "coord a, b, c, tilt, twist, z\nstart a = 1, a' = 9\nguess b = 0.4, c = 1.3\ngravity [0, -9.81, -1]\n"
     "let B = rotz(a)*[0.1, 0, 0], R = rotz(b)*roty(tilt)*rotx(twist), C = B + R*[0.35, 0, 0] + [0, 0, z]\n"
     "let D = [0.35, 0, 0], E = D + rotz(c)*[0.25, 0, 0], axis = R*[0, 0, 1]\n"
     "body crank: mass 1, at B/2, inertia 0.01, turned rotz(a)\n"
     "body coupler: mass 1, at (B + C)/2, inertia diag(0.001, 0.01, 0.01), turned R\n"
     "body rocker: mass 1, at (D + E)/2, inertia 0.005, turned rotz(c)\n"
     "constraint first: [z, tilt, twist] = 0\nconstraint second: [C.x, C.y] = [E.x, E.y]\n",
     "constraint spare: [C.z, axis.x, axis.y] = 0\n"},
    {"a braced plate on a rod",
     "coord x[1..4], y[1..4]\nlet p[0] = [0, 0]\ngravity [0, -9.81]\nfor i in 1..4\n"
     "guess x[i] = 2 + cos(i*pi/2), y[i] = sin(i*pi/2)\nlet p[i] = [x[i], y[i]]\nbody b[i]: mass i, at "
     "p[i]\nend\n"
     "for i in 1..3\nconstraint side[i]: norm(p[i+1] - p[i]) = sqrt(2)\nend\n"
     "constraint last: norm(p[1] - p[4]) = sqrt(2)\nconstraint brace: norm(p[1] - p[3]) = 2\n"
     "constraint rod: norm(p[2]) = 1\n",
     "constraint spare: norm(p[2] - p[4]) = 2\n"},
    {"a cart with two wheels on an axle",
     "coord x, y, a, left, right\nstart a' = 1, left' = 10\nlet ahead = rot(a)*[1, 0], side = rot(a)*[0, 1], p "
     "= [x, y]\n"
     "gravity [0, -0.5]\nbody cart: mass 10, at p + 0.1*ahead, inertia 1, turned a\nkinetic 0.01*(left'^2 + "
     "right'^2)\n"
     "constraint l: (p + 0.3*side)' = 0.1*left'*ahead\nconstraint r: dot((p - 0.3*side)', ahead) = "
     "0.1*right'\n",
     "constraint spare: dot((p - 0.3*side)', side) = 0\n"},
    {"a ladder of 20 cranks",
     "const N = 20\ncoord x, y, p, a[1..N]\nstart a[1] = -80 deg\nguess x = 0.2, y = -1\ngravity [0, -9.81]\n"
     "body bar: mass N, at [x, y], inertia N, turned p\nfor i in 1..N\nguess a[i] = -80 deg\n"
     "body crank[i]: mass 1, at [i, 0] + rot(a[i])*[0.5, 0], inertia 1/12, turned a[i]\n"
     "let gap[i] = [i, 0] + rot(a[i])*[1, 0] - [x, y] - rot(p)*[i, 0]\nconstraint across[i]: gap[i].x = "
     "0\nend\n"
     "constraint ends: [gap[1].y, gap[N].y] = 0\n",
     "for i in 2..N-1\nconstraint spare[i]: gap[i].y = 0\nend\n"},
};

/* To the end alone, and with 1,001 rows, for each of which the load is shared. */
static void time_spares(size_t index)
{
    char model[2048];
    pfaff_integrator *runs[2];
    double best[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (size_t k = 0; k < 2; k++) {
        (void)snprintf(model, sizeof model, "%s%s", linkages[index].model, k ? linkages[index].spare : "");
        runs[k] = start(pfaff_system_parse, model);
        pfaff_integrator_set_tolerance(runs[k], 1e-10);
    }
    for (int round = 0; round < 8 * ROUNDS; round++) {
        pfaff_integrator *run = runs[round % 2];
        double began = now();
        require(pfaff_integrator_start(run) ||
                    (round % 4 < 2 ? pfaff_integrator_advance(run, 10)
                                   : pfaff_integrator_run(run, 10, 0, drop_row, NULL)),
                pfaff_integrator_message(run));
        best[round % 4] = fmin(best[round % 4], now() - began);
    }
    double rank = pfaff_integrator_statistic(runs[1], PFAFF_STAT_RANK), energy = value_of(runs[0], "energy");
    require(rank != pfaff_integrator_statistic(runs[0], PFAFF_STAT_HOLDING) ||
                fabs(value_of(runs[1], "energy") - energy) > 1e-6 * fabs(energy),
            "the two forms are not the same linkage");
    printf("| %s | %.0f + %.0f | %.3g | %.2f | %.3g | %.2f |\n", linkages[index].name, rank,
           pfaff_integrator_statistic(runs[1], PFAFF_STAT_HOLDING) - rank, 1e3 * best[0], best[1] / best[0],
           1e3 * best[2], best[3] / best[2]);
    pfaff_integrator_free(runs[0]);
    pfaff_integrator_free(runs[1]);
}

int main(void)
{
    static const problem problems[] = {
        {"double_four_bar", PFAFF_METHOD_AUTO, true, 10, {"B0.x", "B0.y"}, {0.3284573768, 0.9445187937}},
        {"bricard",
         PFAFF_METHOD_AUTO,
         true,
         9,
         {"point.x", "point.y", "point.z"},
         {0.303294, -0.890998, -0.454006}},
        {"flyball_governor", PFAFF_METHOD_AUTO, false, 10, {"s"}, {0.619624}},
        {"flyball_governor", PFAFF_METHOD_RADAU, false, 10, {"s"}, {0.619624}},
        {"flyball_governor", PFAFF_METHOD_RK8, false, 10, {"s"}, {0.619624}},
        {"andrews_squeezer",
         PFAFF_METHOD_AUTO,
         false,
         0.03,
         {"beta", "theta", "epsilon"},
         {15.8107711963, -15.75637105984, 1.048080741042}},
    };
    printf("\n| problem | method | off the published result | energy drift, J | steps | set-up, ms | run, ms "
           "|\n|---|---|---|---|---|---|---|\n");
    time_bicycle();
    for (size_t i = 0; i < sizeof problems / sizeof *problems; i++)
        time_problem(&problems[i]);
    printf("\n| linkage | rows + spare | without those, ms | ratio | the same with output, ms | ratio "
           "|\n|---|---|---|---|---|---|\n");
    for (size_t i = 0; i < sizeof linkages / sizeof *linkages; i++)
        time_spares(i);
    return 0;
}

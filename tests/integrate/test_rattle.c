#include "pendulum.h"
#include "support.h"

/* A double pendulum: its first link is a constraint, and its second an angle, so the masses move. */
static const char links[] = "coord x, y, a\nstart x = 0.6, a = -1, a' = 1\nguess y = -0.8\ngravity [0, -9.81]\n"
                            "body upper: mass 1, at [x, y]\nbody lower: mass 2, at [x, y] + rot(a)*[0.7, 0]\n"
                            "constraint rod: x^2 + y^2 = 1\n";

static pfaff_integrator *rattling(pfaff_integrator *run, double step)
{
    assert_ok(pfaff_integrator_set_method(run, PFAFF_METHOD_RATTLE));
    assert_ok(pfaff_integrator_set_step(run, step));
    return run;
}

static void it_is_of_the_second_order(void **state)
{
    double error[2];
    for (int halved = 0; halved < 2; halved++) {
        pfaff_integrator *run = rattling(run_of_example("pendulum"), 0.01 / (1 + halved));
        advance(run, 2);
        error[halved] = fabs(get(run, "x") - 1.2 * sin(pendulum_angle(60 * DEG, 2 * sqrt(9.81 / 1.2))));
        assert_near(get(run, "residual(rod)"), 0, 1e-14);
        pfaff_integrator_free(run);
    }
    assert_near(log2(error[0] / error[1]), 2, 0.02);
}

static void so_it_is_with_moving_masses_forces_states_and_drives(void **state)
{
    model_text model = {0};
    append(&model,
           "%sdissipation 0.1*a'^2\nstate z = 0\nrate z = x - z\nforce z + sin(t) on a\n"
           "coord u\nkinetic (u' + x'*cos(a))^2\ndrive u = cos(2*t)\n",
           links);
    pfaff_integrator *exact = run_of(model.text);
    advance(exact, 1);
    double error[2];
    for (int halved = 0; halved < 2; halved++) {
        pfaff_integrator *run = rattling(run_of(model.text), 0.004 / (1 + halved));
        advance(run, 1);
        error[halved] = hypot(get(run, "a") - get(exact, "a"), get(run, "z") - get(exact, "z"));
        pfaff_integrator_free(run);
    }
    assert_near(log2(error[0] / error[1]), 2, 0.05);
    pfaff_integrator_free(exact);
}

static void the_energy_does_not_drift(void **state)
{
    pfaff_integrator *run = rattling(run_of(links), 0.02);
    double energy = get(run, "energy"), worst[10] = {0};
    for (int k = 0; k < 5000; k++) {
        advance(run, 0.2 * (k + 1));
        worst[k / 500] = fmax(fabs(get(run, "energy") - energy), worst[k / 500]);
    }
    assert_true(worst[0] > 1e-6 && worst[0] < 0.01 * fabs(energy));
    assert_true(worst[9] < 1.2 * worst[0]);
    pfaff_integrator_free(run);
}

/* For a bead on a parabola, the Jacobian of the steps by (q, p) has the determinant 1 at any step. */
static void it_keeps_areas_where_the_mass_depends_on_the_position(void **state)
{
    const double delta = 1e-6;
    double q[4], p[4];
    for (int k = 0; k < 4; k++) {
        pfaff_integrator *run = rattling(
            run_of("param q0 = 0, p0 = 0\ncoord q\nlet mass = 1 + q^2\n"
                   "start q = q0, q' = p0/(1 + q0^2)\nlagrangian mass*q'^2/2 - q^2/2\noutput p = mass*q'\n"),
            0.4);
        set(run, "q0", 1 + delta * ((k == 0) - (k == 1)));
        set(run, "p0", 0.5 + delta * ((k == 2) - (k == 3)));
        advance(run, 2);
        q[k] = get(run, "q");
        p[k] = get(run, "p");
        pfaff_integrator_free(run);
    }
    assert_near(((q[0] - q[1]) * (p[2] - p[3]) - (q[2] - q[3]) * (p[0] - p[1])) / (4 * delta * delta), 1, 1e-8);
}

static void impacts_and_releases_are_located(void **state)
{
    pfaff_integrator *run = rattling(run_of("coord y\nstart y = 5\nlagrangian y'^2/2 - 10*y\n"
                                            "constraint floor: y >= 0, restitution 0.5\n"),
                                     0.03);
    assert_near(next_event(run, 5, PFAFF_EVENT_IMPACT, "floor"), 1, 1e-12);
    advance(run, 4);
    assert_near(get(run, "lambda(floor)"), 10, 1e-10);
    pfaff_integrator_free(run);

    run = rattling(run_of("coord x, y\nstart y = 1, x' = 0.5\nlagrangian (x'^2 + y'^2)/2 - y\n"
                          "constraint dome: x^2 + y^2 >= 1\n"),
                   1e-3);
    next_event(run, 5, PFAFF_EVENT_RELEASE, "dome");
    assert_near(get(run, "y"), 2.25 / 3, 1e-6);
    pfaff_integrator_free(run);
}

static void what_it_cannot_honour_is_refused_by_name(void **state)
{
    static const char *const cases[][2] = {
        {"constraint blade: y' = x*x'", "'blade'"},
        {"constraint speed: x'^2 + y'^2 = 1\nguess x' = 1", "'speed'"},
        {"constraint rub: x' = 0, limit 1", "'rub'"},
        {"constraint c: x = t^2, by y", "'c'"},
        {"constraint c: x = y\nstate wear = 0\nrate wear = lambda(c)", "'wear'"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        model_text model = {0};
        append(&model, "coord x, y\nkinetic x'^2 + x'*y' + y'^2\n%s\n", cases[i][0]);
        pfaff_integrator *run = run_of(model.text);
        assert_ok(pfaff_integrator_set_step(run, 0.01));
        pfaff_status status = pfaff_integrator_set_method(run, PFAFF_METHOD_RATTLE);
        assert_int_equal(status == PFAFF_OK ? pfaff_integrator_advance(run, 1) : status, PFAFF_E_ARGUMENT);
        assert_contains(pfaff_integrator_message(run), cases[i][1]);
        pfaff_integrator_free(run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(it_is_of_the_second_order),
        ON_BOTH_ENGINES(so_it_is_with_moving_masses_forces_states_and_drives),
        cmocka_unit_test(the_energy_does_not_drift),
        ON_BOTH_ENGINES(it_keeps_areas_where_the_mass_depends_on_the_position),
        ON_BOTH_ENGINES(impacts_and_releases_are_located),
        ON_BOTH_ENGINES(what_it_cannot_honour_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

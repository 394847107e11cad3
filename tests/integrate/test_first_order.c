/* Models with drag and no inertia, against closed forms and a separate calculation of Purcell's swimmer. */
#include "support.h"

#define BEAD                                                                                    \
    "param g = 1\ncoord x, y\nstart x = 1, y = 0\npotential g*y\ndissipation (x'^2 + y'^2)/2\n" \
    "constraint ring: x^2 + y^2 = 1\n"
#define SLIDER "coord x\ndissipation x'^2/2\n"

static double slope(pfaff_integrator *run, const char *name)
{
    double value = NAN;
    assert_ok(pfaff_integrator_get_sensitivity(run, name, 0, &value));
    return value;
}

static void a_spring_relaxes_against_a_dashpot(void **state)
{
    static const char *const drags[] = {"dissipation 2*x'^2", "force -4*x' on x", "force -4*x' on x'"};
    for (size_t i = 0; i < COUNT(drags); i++) {
        model_text model = {0};
        append(&model, "coord x\nstart x = 2\npotential 3*x^2/2\n%s\noutput a = x''\nevent half: x = 1",
               drags[i]);
        pfaff_integrator *run = run_of(model.text);
        assert_near(get(run, "x'"), -1.5, 1e-15);
        assert_near(next_event(run, 9, PFAFF_EVENT_CROSS, "half"), log(2) / 0.75, 1e-11);
        advance(run, 3);
        assert_near(get(run, "x"), 2 * exp(-2.25), 1e-11);
        assert_near(get(run, "a"), 1.125 * exp(-2.25), 1e-11);
        set(run, "x", -4);
        assert_near(get(run, "x'"), 3, 1e-14);
        pfaff_integrator_free(run);
    }
}

static pfaff_status check_bead(void *user, const double *row, size_t count)
{
    double t = row[0], x = 1 / cosh(t), y = -tanh(t);
    const double expected[] = {t, x, y, x * y, -x * x, y / 2, -2 * x * x * y, y};
    assert_int_equal(count, COUNT(expected));
    for (size_t i = 0; i < count; i++)
        assert_near(row[i], expected[i], 2e-9);
    ++*(int *)user;
    return PFAFF_OK;
}

static void a_bead_creeps_down_a_ring_by_any_method(void **state)
{
    static const pfaff_method methods[] = {PFAFF_METHOD_AUTO, PFAFF_METHOD_RADAU, PFAFF_METHOD_RK4,
                                           PFAFF_METHOD_TAYLOR};
    for (size_t i = 0; i <= COUNT(methods); i++) {
        pfaff_integrator *run = run_of(BEAD "output a = y''");
        int rows = 0;
        assert_ok(pfaff_integrator_set_tolerance(run, 1e-10));
        assert_ok(i < COUNT(methods) ? pfaff_integrator_set_method(run, methods[i])
                                     : pfaff_integrator_set_stabilization(run, PFAFF_STABILIZE_BAUMGARTE));
        assert_ok(pfaff_integrator_set_step(run, i == 2 ? 0.005 : 0));
        assert_ok(pfaff_integrator_run(run, 2, 0.125, check_bead, &rows));
        assert_int_equal(rows, 17);
        pfaff_integrator_free(run);
    }
}

static void a_skate_keeps_its_balance_however_loose_the_tolerance(void **state)
{
    pfaff_integrator *run = run_of("coord x, y, φ\ndissipation (x'^2 + y'^2 + φ'^2)/2\nforce [1, 1] on [x, φ]\n"
                                   "constraint blade: y'*cos(φ) - x'*sin(φ) = 0");
    advance(run, 2);
    assert_near(get(run, "x"), 1 + sin(4) / 4, 1e-11);
    assert_near(get(run, "y"), sin(2) * sin(2) / 2, 1e-11);
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-4));
    advance(run, 300);
    double heading = get(run, "φ");
    assert_near(get(run, "x'"), cos(heading) * cos(heading), 1e-14);
    assert_near(get(run, "lambda(blade)"), sin(heading), 1e-14);
    pfaff_integrator_free(run);
}

static void a_tilted_rod_sinks_sideways(void **state)
{
    pfaff_integrator *run = run_of("coord x, y, θ\nstart θ = 0.5\nlet e = [cos(θ), sin(θ)]\nlet v = [x', y']\n"
                                   "force dot(v, e)*e - 2*v on [x, y]\ndissipation θ'^2/12\npotential y");
    advance(run, 4);
    assert_near(get(run, "x"), -sin(1), 1e-12);
    assert_near(get(run, "y"), -2 - 2 * sin(0.5) * sin(0.5), 1e-12);
    assert_near(get(run, "θ"), 0.5, 1e-13);
    pfaff_integrator_free(run);
}

/* The drag on links of unit length, summed over two Gauss points of each: the force, its moment about the
 * middle, and its moment on the front link about that one's hinge. */
static void drag_on_swimmer(const double q[5], const double v[5], double load[4])
{
    memset(load, 0, 4 * sizeof *load);
    for (int point = 0; point < 6; point++) {
        int side = point / 2 - 1;
        double bend = side > 0 ? q[3] : side * q[4], turn = v[2] + (side > 0 ? v[3] : side * v[4]);
        double c = cos(q[2] + bend), s = sin(q[2] + bend), arm = side / 2.0 + (point % 2 - 0.5) / sqrt(3);
        double hinge[2] = {side * cos(q[2]) / 2, side * sin(q[2]) / 2};
        double u[2] = {v[0] - v[2] * hinge[1] - turn * arm * s, v[1] + v[2] * hinge[0] + turn * arm * c};
        double along = u[0] * c + u[1] * s, f[2] = {along * c / 2 - u[0], along * s / 2 - u[1]};
        load[0] += f[0];
        load[1] += f[1];
        load[2] += (hinge[0] + arm * c) * f[1] - (hinge[1] + arm * s) * f[0];
        load[3] += side > 0 ? arm * (c * f[1] - s * f[0]) : 0;
    }
}

static double determinant(const double *a, const double *b, const double *c)
{
    return a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0]) +
           a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/* The two angles, and then their rates, at a share of one quarter of a stroke. */
typedef void gait(int quarter, double share, double shape[4]);

static void circle(int quarter, double share, double shape[4])
{
    for (int i = 0; i < 2; i++) {
        double phase = PI / 2 * (quarter + share + i - 0.5);
        shape[i] = cos(phase);
        shape[2 + i] = -2 * PI * sin(phase);
    }
}

static void square(int quarter, double share, double shape[4])
{
    static const double corner[5][2] = {{1, 1}, {1, -1}, {-1, -1}, {-1, 1}, {1, 1}};
    for (int i = 0; i < 2; i++) {
        shape[2 + i] = 4 * (corner[quarter + 1][i] - corner[quarter][i]);
        shape[i] = corner[quarter][i] + share * shape[2 + i] / 4;
    }
}

/* By Cramer's rule. Returns the front motor's torque. */
static double swim(gait *stroke, int quarter, double share, const double place[3], double v[5])
{
    double shape[4], columns[4][4];
    stroke(quarter, share, shape);
    const double q[5] = {place[0], place[1], place[2], shape[0], shape[1]};
    for (int j = 0; j < 4; j++)
        drag_on_swimmer(q, (double[5]){j == 0, j == 1, j == 2, j == 3 ? shape[2] : 0, j == 3 ? shape[3] : 0},
                        columns[j]);
    for (int j = 0; j < 3; j++)
        v[j] = -determinant(columns[j == 0 ? 3 : 0], columns[j == 1 ? 3 : 1], columns[j == 2 ? 3 : 2]) /
               determinant(columns[0], columns[1], columns[2]);
    memcpy(v + 3, shape + 2, 2 * sizeof *v);
    drag_on_swimmer(q, v, columns[0]);
    return -columns[0][3];
}

static void follow_stroke(pfaff_integrator *run, gait *stroke)
{
    enum { STEPS = 200 };
    static const char *const names[2][3] = {{"x", "y", "θ"}, {"x'", "y'", "θ'"}};
    double place[3] = {0}, h = 0.25 / STEPS;
    for (int step = 0; step < 4 * STEPS; step++) {
        double k[4][5], trial[3], torque = NAN;
        for (int stage = 0; stage < 4; stage++) {
            double lead = stage == 0 ? 0 : stage == 3 ? 1 : 0.5;
            for (int i = 0; i < 3; i++)
                trial[i] = place[i] + (stage ? lead * h * k[stage - 1][i] : 0);
            double found = swim(stroke, step / STEPS, (step % STEPS + lead) / STEPS, trial, k[stage]);
            torque = stage ? torque : found;
        }
        bool compares = step % STEPS == STEPS - 10;
        if (compares) {
            advance(run, step * h);
            assert_near(get(run, "lambda(a)"), torque, 1e-9);
        }
        for (int i = 0; i < 3; i++) {
            if (compares) {
                assert_near(get(run, names[0][i]), place[i], 1e-9);
                assert_near(get(run, names[1][i]), k[0][i], 1e-9);
            }
            place[i] += h / 6 * (k[0][i] + 2 * k[1][i] + 2 * k[2][i] + k[3][i]);
        }
    }
    assert_int_equal(count_events(run, 1, PFAFF_EVENT_NONE), 0);
    assert_near(get(run, "x"), place[0], 1e-9);
}

static void purcells_swimmer_swims_as_the_drag_on_its_points_says(void **state)
{
    pfaff_integrator *run = run_of_example("purcell");
    follow_stroke(run, circle);
    assert_near(get(run, "x"), -0.15384, 5e-6); /* as the manual says */
    pfaff_integrator_free(run);
}

static void a_square_gait_makes_the_velocities_jump_with_no_impact(void **state)
{
    pfaff_integrator *run =
        run_of("coord x, y, θ, a, b\nlet e(φ) = [cos(φ), sin(φ)]\nlet ramp(s) = 2*min(max(4*t - s, 0), 1)\n"
               "let link(r, φ) = (2*dot(r', r') - dot(r', e(φ))^2 + φ'^2/6)/2\n"
               "dissipation link([x, y], θ) + link([x, y] + (e(θ) + e(θ + a))/2, θ + a)\n"
               "dissipation link([x, y] - (e(θ) + e(θ - b))/2, θ - b)\n"
               "drive a = 1 - ramp(1) + ramp(3)\ndrive b = if(t < 0.25, 1 - 8*t, ramp(2) - 1)");
    follow_stroke(run, square);
    pfaff_integrator_free(run);
}

static void a_scallop_goes_nowhere(void **state)
{
    pfaff_integrator *run = run_of_example("scallop");
    advance(run, 0.95);
    double a = 40 * DEG, rate = -600 * DEG, speed = rate * sin(a) / (1 + sin(a) * sin(a));
    assert_near(get(run, "x"), (atanh(cos(10 * DEG) / sqrt(2)) - atanh(cos(a) / sqrt(2))) / sqrt(2), 1e-11);
    assert_near(get(run, "lambda(a)"), 4 * rate / 3 - 2 * sin(a) * speed, 1e-10);
    advance(run, 1);
    assert_near(get(run, "x"), 0, 1e-11);
    pfaff_integrator_free(run);
}

static void drag_may_be_nonlinear(void **state)
{
    static const struct {
        const char *text;
        double t, x, v;
    } cases[] = {
        {"start x = 1\nforce -x - x'*abs(x') on x", 1, 0.25, -0.5},
        {"force if(t < 1, 8, -27) on x\ndissipation x'^4/4", 2, -1, -3},
        {"force 3 on x\ndissipation abs(x')^1.5", 2, 8, 4},
        {"force sinh(t) - sinh(x') on x", 3, 4.5, 3},
        {"force if(t < 1, 2, -6) - x' - x'*abs(x') on x", 3, -3, -2},
        {"force sin(t) - if(x' > 0, 1, 10)*x' on x", 1.5 * PI, 1.9, -0.1},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        model_text model = {0};
        append(&model, "coord x\n%s", cases[i].text);
        pfaff_integrator *run = run_of(model.text);
        advance(run, cases[i].t);
        assert_near(get(run, "x"), cases[i].x, 1e-10);
        assert_near(get(run, "x'"), cases[i].v, 1e-10);
        pfaff_integrator_free(run);
    }
}

/* With z = x + iy, (1 - wi) z' = -z. */
static void drag_need_not_be_symmetric(void **state)
{
    pfaff_integrator *run =
        run_of("param w = 3\ncoord x, y\nstart x = 1\nforce -[x + x' + w*y', y + y' - w*x'] on [x, y]");
    assert_ok(pfaff_integrator_set_sensitivities(run, (const char *[]){"w"}, 1));
    advance(run, 2);
    assert_near(get(run, "x"), exp(-0.2) * cos(0.6), 1e-11);
    assert_near(get(run, "y"), -exp(-0.2) * sin(0.6), 1e-11);
    assert_near(slope(run, "x"), exp(-0.2) * (0.12 * cos(0.6) + 0.16 * sin(0.6)), 1e-9);
    pfaff_integrator_free(run);

    run = run_of("coord x, y\nforce [1 - x' - if(t < 1, 0, 5)*y', 1 - y'] on [x, y]"); /* from half way on */
    advance(run, 2);
    assert_near(get(run, "x"), -3, 1e-11);
    pfaff_integrator_free(run);
}

static void inputs_move_the_velocities_at_once(void **state)
{
    pfaff_integrator *run =
        run_of("input push = 0, speed = 0\ncoord x, a\ndrive a' = speed\nforce push on x\n"
               "dissipation (x'^2 + (x' - a')^2)/2\nstate pushed = 0\nrate pushed = lambda(a)");
    advance(run, 1);
    set(run, "speed", 2);
    assert_near(get(run, "x'"), 1, 1e-15);
    advance(run, 2);
    set(run, "push", 6);
    assert_near(get(run, "lambda(a)"), -2, 1e-14);
    advance(run, 3);
    assert_near(get(run, "x"), 5, 1e-12);
    assert_near(get(run, "pushed"), -1, 1e-12);
    pfaff_integrator_free(run);
}

static void a_state_may_pull(void **state)
{
    pfaff_integrator *run = run_of(SLIDER "state z = 1\nrate z = -x\nforce z on x");
    advance(run, 2);
    assert_near(get(run, "x"), sin(2), 1e-11);
    assert_near(get(run, "x''"), -sin(2), 1e-11);
    pfaff_integrator_free(run);
}

/* The spring's stretch obeys s'' + s'/2 + s = 0. */
static void a_mass_swings_on_a_maxwell_element(void **state)
{
    pfaff_integrator *run =
        run_of("coord x, u\nstart x = 1\nkinetic x'^2/2\npotential (x - u)^2/2\ndissipation u'^2");
    assert_ok(pfaff_integrator_set_ledger(run, 1));
    advance(run, 3);
    double w = sqrt(15) / 4, stretch = exp(-0.75) * (cos(3 * w) - sin(3 * w) / (4 * w)),
           speed = -exp(-0.75) * sin(3 * w) / w, work[PFAFF_WORK_DAMPING + 1];
    assert_near(get(run, "x'"), speed, 1e-11);
    assert_near(get(run, "u'"), stretch / 2, 1e-11);
    assert_near(get(run, "u''"), speed / 2 - stretch / 4, 1e-11);
    assert_ok(pfaff_integrator_sample_ledger(run, 3, work, COUNT(work)));
    assert_near(work[PFAFF_WORK_DAMPING], (speed * speed + stretch * stretch - 1) / 2, 1e-10);
    pfaff_integrator_free(run);
}

/* The node between two like dashpots has half the speed of the ball, which slows at half that. */
static void a_node_follows_the_bounce_of_a_mass(void **state)
{
    pfaff_integrator *run =
        run_of("coord y, u\nstart y = 1, y' = -1\nkinetic y'^2/2\ndissipation (u'^2 + (y' - u')^2)/2\n"
               "constraint floor: y >= 0, restitution 0.5");
    assert_near(next_event(run, 9, PFAFF_EVENT_IMPACT, "floor"), 2 * log(2), 1e-10);
    assert_near(get(run, "u'"), 0.125, 1e-11);
    assert_near(get(run, "u''"), -0.0625, 1e-11);
    pfaff_integrator_free(run);
}

static void a_grain_slides_off_a_dome_and_settles(void **state)
{
    pfaff_integrator *run =
        run_of("coord x, y\nstart x = 0.6, y = 1\npotential y\ndissipation (x'^2 + y'^2)/2\n"
               "constraint dome: norm([x, y]) >= 1\nconstraint floor: y >= -1");
    assert_near(next_event(run, 9, PFAFF_EVENT_IMPACT, "dome"), 0.2, 1e-11);
    assert_near(get(run, "x'"), 0.48, 1e-11);
    assert_near(get(run, "lambda(dome)"), 0.8, 1e-11);
    assert_near(next_event(run, 9, PFAFF_EVENT_RELEASE, "dome"), 0.2 + atanh(0.8), 1e-9);
    advance(run, 4);
    assert_near(get(run, "x"), 1, 1e-10);
    assert_near(get(run, "y'"), 0, 1e-14);
    assert_near(get(run, "lambda(floor)"), 1, 1e-13);
    pfaff_integrator_free(run);
}

static void a_ratchet_and_a_clutch_switch(void **state)
{
    pfaff_integrator *run = run_of("coord x, y\ndissipation (x'^2 + y'^2)/2\nforce [cos(t), -y] on [x, y]\n"
                                   "constraint pawl: x' >= 0\ndrive y' = 1, while t < 1");
    advance(run, 3);
    assert_near(get(run, "lambda(pawl)"), -cos(3), 1e-12);
    assert_near(get(run, "y"), exp(-2), 1e-11);
    advance(run, 2 * PI);
    assert_near(get(run, "x"), 2, 1e-10);
    pfaff_integrator_free(run);
}

static pfaff_status check_lag(void *user, const double *row, size_t count)
{
    assert_near(row[2], row[0] > 0 ? cos(row[0]) + 1e-9 * sin(row[0]) : 0, 1e-7);
    return PFAFF_OK;
}

/* The force on the slider is rounded to 1e-7, and the error of its position counts 1e9 times. */
static void a_stiff_model_has_true_velocities_and_long_steps(void **state)
{
    pfaff_integrator *run = run_of(SLIDER "potential 1e9*(x - sin(t))^2/2");
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-8));
    assert_ok(pfaff_integrator_run(run, 10, 0.3, check_lag, NULL));
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_STEPS) < 600);
    pfaff_integrator_free(run);

    run = run_of(SLIDER "start x = 0.1\npotential 3*(x - 1)^2/2 + 2.7*x"); /* at rest, but for rounding */
    advance(run, 1e4);
    assert_near(get(run, "x"), 0.1, 1e-14);
    assert_true(pfaff_integrator_statistic(run, PFAFF_STAT_STEPS) < 600);
    pfaff_integrator_free(run);
}

static void sensitivities_pass_the_start_and_a_jump(void **state)
{
    pfaff_integrator *run = run_of(BEAD);
    assert_ok(pfaff_integrator_set_sensitivities(run, (const char *[]){"g"}, 1));
    assert_near(slope(run, "y'"), -1, 1e-13);
    advance(run, 1);
    assert_near(slope(run, "y"), -pow(cosh(1), -2), 1e-9);
    assert_near(slope(run, "lambda(ring)"), -(tanh(1) + pow(cosh(1), -2)) / 2, 1e-9);
    pfaff_integrator_free(run);

    run = run_of("param edge = 1\n" SLIDER "force if(x < edge, 1, 3*x) on x"); /* x = edge exp(3 (t - edge)) */
    assert_ok(pfaff_integrator_set_sensitivities(run, (const char *[]){"edge"}, 1));
    advance(run, 1.5);
    assert_near(slope(run, "x"), -2 * exp(1.5), 1e-8);
    assert_near(slope(run, "x'"), -6 * exp(1.5), 1e-8);
    assert_int_equal(pfaff_integrator_set_sensitivities(run, (const char *[]){"x'"}, 1), PFAFF_E_ARGUMENT);
    pfaff_integrator_free(run);
}

static void a_held_velocity_must_agree_with_the_forces(void **state)
{
    pfaff_integrator *run = run_of(SLIDER "start x' = 0.1*3\nforce 0.3 on x");
    advance(run, 1);
    set(run, "x'", 1);
    assert_int_equal(pfaff_integrator_advance(run, 2), PFAFF_E_ASSEMBLY);
    assert_contains(pfaff_integrator_message(run), "x' is held at 1, but the forces balance at 0.3");
    advance(run, 2);
    assert_near(get(run, "x"), 0.6, 1e-13);
    pfaff_integrator_free(run);
}

static pfaff_status take_no_text(void *user, const char *text, size_t length)
{
    fail();
    return PFAFF_OK;
}

static void what_cannot_be_done_is_refused_by_name(void **state)
{
    static const char *const cases[][2] = {
        {SLIDER "force 2 on x\nstart x' = 0", "x' is held at 0, but the forces balance at 2"},
        {SLIDER "force 2 on x\nstart 3*x' = x", "is off by 6 at the velocities that balance"},
        {SLIDER "coord y\npotential y^2", "the motion of 'y': it takes no kinetic energy, it meets no drag"},
        {SLIDER "param m = 0\nkinetic m*x'^2", "a param of 0 counts as written"},
        {"coord x\nforce 2 - tanh(x') on x",
         "no velocity is found at which the drag balances the forces on 'x'"},
        {SLIDER "force t on x\nconstraint grip: x' = 0, limit 1",
         "friction cannot slip in a model with no mass"},
        {BEAD "coord z\ndissipation z'^2\nconstraint grip: z' = 0, limit 1", "has friction"},
        {BEAD "constraint floor: y >= -0.5, restitution 1", "has a restitution"},
        {BEAD "event kick: y = -0.5, set x' = 1", "sets a velocity that the forces decide"},
        {SLIDER "coord y\ndissipation y'^2\nconstraint c: x'^2 + y' = 1", "is not linear in the velocities"},
        {SLIDER "coord y\ndissipation (y' - x')^2\ndrive x = t, by y", "is a motor that acts elsewhere"},
        {SLIDER "state z = 0\nrate z = x''\nforce z on x", "has an acceleration in its rate"},
        {SLIDER "start x = 1\npotential abs(x)", "chatters"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        pfaff_integrator *run = run_of(cases[i][0]);
        assert_true(pfaff_integrator_advance(run, 2) < 0);
        assert_contains(pfaff_integrator_message(run), cases[i][1]);
        pfaff_integrator_free(run);
    }
    pfaff_integrator *run = run_of(BEAD);
    assert_int_equal(pfaff_integrator_set_method(run, PFAFF_METHOD_RATTLE), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_integrator_set_method(run, PFAFF_METHOD_MOREAU), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_integrator_export(run, "bead", "bead.h", take_no_text, NULL, NULL), PFAFF_E_MODEL);
    assert_contains(pfaff_integrator_message(run), "export is not available");
    assert_int_equal(pfaff_integrator_find_equilibrium(NULL, run, PFAFF_MOTION_AT_REST), PFAFF_E_MODEL);
    assert_contains(pfaff_integrator_message(run), "not available for a first-order model: 'x' has no mass");
    pfaff_integrator_free(run);
}

static void damped_coordinates_that_rows_decide_are_ordinary(void **state)
{
    static const char *const models[] = {
        "coord x, u\nkinetic x'^2\npotential x^2\ndissipation u'^2\nconstraint c: u = x", SLIDER "drive x = t"};
    for (size_t i = 0; i < COUNT(models); i++) {
        pfaff_integrator *run = run_of(models[i]);
        assert_ok(pfaff_integrator_set_method(run, PFAFF_METHOD_RATTLE));
        pfaff_integrator_free(run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(a_spring_relaxes_against_a_dashpot),
        ON_BOTH_ENGINES(a_bead_creeps_down_a_ring_by_any_method),
        ON_BOTH_ENGINES(a_skate_keeps_its_balance_however_loose_the_tolerance),
        ON_BOTH_ENGINES(a_tilted_rod_sinks_sideways),
        ON_BOTH_ENGINES(purcells_swimmer_swims_as_the_drag_on_its_points_says),
        ON_BOTH_ENGINES(a_square_gait_makes_the_velocities_jump_with_no_impact),
        ON_BOTH_ENGINES(a_scallop_goes_nowhere),
        ON_BOTH_ENGINES(drag_may_be_nonlinear),
        ON_BOTH_ENGINES(drag_need_not_be_symmetric),
        ON_BOTH_ENGINES(inputs_move_the_velocities_at_once),
        ON_BOTH_ENGINES(a_state_may_pull),
        ON_BOTH_ENGINES(a_mass_swings_on_a_maxwell_element),
        ON_BOTH_ENGINES(a_node_follows_the_bounce_of_a_mass),
        ON_BOTH_ENGINES(a_grain_slides_off_a_dome_and_settles),
        ON_BOTH_ENGINES(a_ratchet_and_a_clutch_switch),
        ON_BOTH_ENGINES(a_stiff_model_has_true_velocities_and_long_steps),
        ON_BOTH_ENGINES(sensitivities_pass_the_start_and_a_jump),
        ON_BOTH_ENGINES(a_held_velocity_must_agree_with_the_forces),
        ON_BOTH_ENGINES(what_cannot_be_done_is_refused_by_name),
        cmocka_unit_test(damped_coordinates_that_rows_decide_are_ordinary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

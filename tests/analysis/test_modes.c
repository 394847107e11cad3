/* Modes against closed forms, published figures, and runs that are slightly disturbed. */
#include "modal.h"

static study about(pfaff_integrator *run)
{
    return seek(run, PFAFF_MOTION_UNSTEADY);
}

static size_t variable(study s, const char *name)
{
    size_t i = 0;
    while (i < size_of(s) && strcmp(pfaff_modes_variable(s.modes, i), name) != 0)
        i++;
    assert_true(i < size_of(s));
    return i;
}

/* An entry of A, by the names of its variables. */
static double slope(study s, const char *row, const char *column)
{
    return entry(s, PFAFF_MODAL_A, variable(s, row) * size_of(s) + variable(s, column));
}

static double gain(study s, const char *row, size_t input)
{
    return entry(s, PFAFF_MODAL_B,
                 variable(s, row) * (pfaff_modes_count(s.modes, PFAFF_MODAL_B) / size_of(s)) + input);
}

/* Of a s^2 + b s + c. */
static double complex root(double a, double b, double c, int sign)
{
    return (-b + sign * csqrt(b * b - 4 * a * c)) / (2 * a);
}

#define BOB "coord x, y\ngravity [0, -9.81]\nbody bob: mass 3, at [x, y]\n"
#define LINK "gravity [0, 0, -9.81]\nbody b: mass 2, inertia diag(0.1, 0.2, 0.3), free at [0, 0, -0.5]\n"

/* In all but the first, the whole stiffness is in the multipliers' curvature terms. */
static void a_pendulum_has_its_mode_however_it_is_written(void **state)
{
    const struct {
        const char *text;
        double length;
    } cases[] = {
        {"coord a\nlagrangian 2*a'^2 + 2*9.81*cos(a)", 2},
        {BOB "start y = -2\nconstraint rod: x^2 + y^2 = 4", 2},
        {BOB "start y = -2\nconstraint rod: 1e-9*x^2 + 1e-9*y^2 = 4e-9\nconstraint spare: norm([x, y]) = 2", 2},
        {BOB "start y = -2\nconstraint string: norm([x, y]) <= 2", 2},
        {BOB "start y = 2\nconstraint dome: norm([x, y]) >= 2", -2},
        {BOB "coord a\nstart a = 0\nconstraint massless: [x, y] = 2*[sin(a), -cos(a)]", 2},
        {BOB "start x = 1e4\nguess y = 9996\nconstraint far: (x - 1e4)^2 + (y - 1e4)^2 = 25", 5},
        {LINK "hinge h: b, ground, at [0, 0, 0], about [0, 1, 0]", 0.7},
        {"gravity [0, -9.81]\nbody bar: mass 2, inertia 0.3, free at [1, -1]\nfor i in 0..2\n"
         "body leg[i]: mass 1, inertia 1/12, free at [i, -0.5]\npin top[i]: leg[i], ground, at [i, 0]\n"
         "pin foot[i]: leg[i], bar, at [i, -1]\nend",
         3 / 3.5},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        study s = about(run_of(cases[i].text));
        assert_kind(s, PFAFF_MOTION_AT_REST,
                    cases[i].length > 0 ? PFAFF_STABILITY_UNDAMPED : PFAFF_STABILITY_UNSTABLE, 2);
        assert_mode(s, csqrt(-G / cases[i].length));
        assert_mode(s, -csqrt(-G / cases[i].length));
        finish(s);
    }
}

static void a_body_on_a_ball_joint_swings_two_ways_and_may_turn(void **state)
{
    study s = about(run_of(LINK "ball h: b, ground, at [0, 0, 0]"));
    assert_kind(s, PFAFF_MOTION_AT_REST, PFAFF_STABILITY_NEUTRAL, 6);
    assert_true(eigenvalue(s, 0) == 0 && eigenvalue(s, 1) == 0);
    assert_mode(s, I * sqrt(G / 0.7));
    assert_mode(s, I * sqrt(G / 0.6));
    finish(s);
}

static void a_double_pendulum_has_its_shapes(void **state)
{
    study s = about(run_of("coord x1, x2, y1, y2\nstart x1 = 0, x2 = 0, y1 = -1, y2 = -2\ngravity [0, -9.81]\n"
                           "body a: mass 1, at [x1, y1]\nbody b: mass 1, at [x2, y2]\n"
                           "constraint upper: norm(a.at) = 1\nconstraint lower: norm(b.at - a.at) = 1"));
    assert_kind(s, PFAFF_MOTION_AT_REST, PFAFF_STABILITY_UNDAMPED, 4);
    for (size_t mode = 0; mode < 4; mode += 2) {
        double sign = mode ? -1 : 1, w = sqrt(G * (2 - sign * sqrt(2)));
        size_t shape = 16 * mode;
        assert_near(entry(s, PFAFF_MODAL_FREQUENCIES, mode), w, 1e-12);
        assert_near(entry(s, PFAFF_MODAL_SHAPES, shape + 2) / entry(s, PFAFF_MODAL_SHAPES, shape),
                    1 + sign * sqrt(2), 1e-12);
        assert_near(entry(s, PFAFF_MODAL_SHAPES, shape + 4), 0, 1e-12);
        assert_near(entry(s, PFAFF_MODAL_SHAPES, shape + 9), w * entry(s, PFAFF_MODAL_SHAPES, shape), 1e-12);
    }
    finish(s);
}

/* The squares of its frequencies are g/l times the zeros of a Laguerre polynomial. */
static void a_hanging_chain_has_the_modes_of_bernoulli(void **state)
{
    enum { N = 10 };
    study s = about(with(run_of_example("chain"), "release", 0));
    assert_kind(s, PFAFF_MOTION_AT_REST, PFAFF_STABILITY_UNDAMPED, 2 * N);
    for (size_t i = 0; i < N; i++) {
        double x = pow(entry(s, PFAFF_MODAL_FREQUENCIES, 2 * i), 2) / (G * N), before = 1, now = 1 - x;
        for (int k = 1; k < N; k++) {
            double next = ((2 * k + 1 - x) * now - k * before) / (k + 1);
            before = now;
            now = next;
        }
        assert_near(now / (N * before), 0, 1e-12);
        assert_true(i == 0 || cimag(eigenvalue(s, 2 * i)) > 1.01 * cimag(eigenvalue(s, 2 * i - 2)));
    }
    finish(s);
}

static void damping_of_any_size_and_sign_is_told(void **state)
{
    static const double ratios[] = {0.1, 1, 30, 1e-10, -1e-10, -0.5}, rates[] = {2, 1e7, 1e-5};
    for (size_t i = 0; i < COUNT(ratios) * COUNT(rates); i++) {
        double ratio = ratios[i % COUNT(ratios)], w = rates[i / COUNT(ratios)];
        pfaff_integrator *run = run_of("param z = 0, w = 1\ncoord x\nlagrangian x'^2/2 - w^2*x^2/2\n"
                                       "force -2*z*w*x' on x");
        study s = about(with(with(run, "z", ratio), "w", w));
        assert_kind(s, PFAFF_MOTION_AT_REST, ratio > 0 ? PFAFF_STABILITY_DAMPED : PFAFF_STABILITY_UNSTABLE, 2);
        assert_near(cabs(eigenvalue(s, 0) / w - root(1, 2 * ratio, 1, 1)), 0, 1e-11);
        assert_near(entry(s, PFAFF_MODAL_DAMPING_RATIOS, 0), fmin(ratio, 1), 1e-13);
        finish(s);
    }
}

/* Ziegler's column flutters under a follower load of 7/2 - sqrt(2), where two frequencies meet. */
static void rounding_does_not_make_a_double_mode_flutter(void **state)
{
    for (int side = -1; side <= 1; side++) {
        double load = 3.5 - sqrt(2) + 1e-3 * side;
        study s = about(with(run_of("param P = 0\ncoord a, b\nbody knee: mass 2, at rot(a)*[1, 0]\n"
                                    "body tip: mass 1, at knee.at + rot(b)*[1, 0]\n"
                                    "potential a^2/2 + (b - a)^2/2\nforce -P*(rot(b)*[1, 0]) on tip.at"),
                             "P", load));
        assert_kind(s, PFAFF_MOTION_AT_REST, side > 0 ? PFAFF_STABILITY_UNSTABLE : PFAFF_STABILITY_UNDAMPED, 4);
        assert_mode(s, side ? csqrt(root(2, 7 - 2 * load, 1, 1)) : I * pow(2, -0.25));
        finish(s);
    }
}

static void a_controller_places_its_poles(void **state)
{
#define PLANT "coord x\nstate z = 0\nrate z = x\nkinetic x'^2/2\n"
    study s = about(run_of(PLANT "force -6*x' - 11*x - 6*z on x"));
    assert_kind(s, PFAFF_MOTION_AT_REST, PFAFF_STABILITY_DAMPED, 3);
    for (size_t i = 0; i < 3; i++)
        assert_near(cabs(eigenvalue(s, i) + 1 + (double)i), 0, 1e-12);
    finish(s);
    s = about(run_of(PLANT "force -3*x' - 3*x - z on x"));
    for (size_t i = 0; i < 3; i++)
        assert_near(cabs(eigenvalue(s, i) + 1), 0, 1e-12);
    finish(s);
}

static void friction_keeps_its_mode(void **state)
{
    study s = about(run_of("coord x, a\nlagrangian x'^2/2 + a'^2/4 - 3*x^2/2\nconstraint c: x' = a', limit 5"));
    assert_kind(s, PFAFF_MOTION_AT_REST, PFAFF_STABILITY_NEUTRAL, 3);
    assert_mode(s, I * sqrt(2));
    finish(s);
    /* Friction that falls with the speed of a belt feeds an oscillation. */
    s = seek(run_of("coord x\nlagrangian x'^2/2 - 2*x^2\nconstraint c: x' = 1, limit 1 + exp(-abs(x' - 1))"),
             PFAFF_MOTION_STEADY);
    assert_near(value_of(s, "x"), (1 + exp(-1)) / 4, 1e-12);
    assert_mode(s, root(1, -exp(-1), 4, 1));
    finish(s);
}

static void a_rolling_disk_stands_above_its_critical_speed(void **state)
{
    const double r = 0.3, critical = sqrt(G / (3 * r)), shares[] = {0.2, 0.9999, 1.0001, 3};
    for (size_t i = 0; i < COUNT(shares); i++) {
        double rate = shares[i] * critical;
        study s = about(with(with(run_of_example("rolling_disk"), "tilt", 0), "rate", rate));
        assert_kind(s, PFAFF_MOTION_STEADY, shares[i] < 1 ? PFAFF_STABILITY_UNSTABLE : PFAFF_STABILITY_NEUTRAL,
                    8);
        assert_mode(s, csqrt(0.8 * G / r - 2.4 * rate * rate));
        finish(s);
    }
    study s = seek(run_of_example("rolling_disk"), PFAFF_MOTION_STEADY); /* it starts with a lean */
    assert_near(value_of(s, "lean"), 0, 1e-12);
    assert_mode(s, csqrt(0.8 * G / r - 240));
    finish(s);
    s = about(run_of("gravity [0, 0, -9.81]\nplane floor: at [0, 0, 0], normal [0, 0, 1]\n"
                     "body d: mass 1, inertia 0.09*diag(1/4, 1/2, 1/4), radius 0.3, free at [0, 0, 0.3]\n"
                     "rolling r: d, floor, about [0, 1, 0]\nstart omega(d.turned) = [0, 10, 0]"));
    assert_mode(s, csqrt(0.8 * G / r - 240));
    finish(s);
}

#define TOP "param spin = 0, tilt = 0, round = 0\ngravity [0, 0, -9.81]\n"
#define TOP_BODY "body top: mass 1, inertia diag(0.002, 0.002, 0.004), "
#define TOP_START "start omega(top.turned) = [0, 0, round] + spin*rotx(tilt)*[0, 0, 1]\n"
static const char *const tops[] = {
    TOP "coord a, b, c\nstart a = tilt, c' = spin\nlet R = rotx(a)*roty(b)*rotz(c)\n" TOP_BODY
        "at R*[0, 0, 0.1], turned R",
    TOP "coord e0, e1, e2, e3\nstart e0 = cos(tilt/2), e1 = sin(tilt/2), e2 = 0, e3 = 0\n"
        "let R = quat(e0, e1, e2, e3)\nconstraint unit: e0^2 + e1^2 + e2^2 + e3^2 = 1\n" TOP_BODY
        "at R*[0, 0, 0.1], turned R\n" TOP_START,
    TOP TOP_BODY
    "free at rotx(tilt)*[0, 0, 0.1], turned rotx(tilt)\nball tip: top, ground, at [0, 0, 0]\n" TOP_START,
    TOP "coord a, b, c\nstart a' = round, b = tilt, c' = spin\nlet R = rotz(a)*rotx(b)*rotz(c)\n" TOP_BODY
        "at R*[0, 0, 0.1], turned R",
};

static void a_top_sleeps_and_precesses_in_any_coordinates(void **state)
{
    const double across = 0.012, along = 0.004, torque = 0.1 * G, tilt = 0.5, round = 3;
    for (size_t i = 0; i < 6; i++) {
        double spin = i % 2 ? 100 : 30;
        study s = about(with(run_of(tops[i / 2]), "spin", spin));
        assert_int_equal(pfaff_modes_stability(s.modes),
                         i % 2 ? PFAFF_STABILITY_NEUTRAL : PFAFF_STABILITY_UNSTABLE);
        assert_mode(s, I * root(across, -along * spin, torque, 1));
        assert_mode(s, I * root(across, -along * spin, torque, -1));
        finish(s);
    }
    double spin = (torque + (across - along) * round * round * cos(tilt)) / (along * round),
           k = torque / across;
    for (size_t i = 1; i < COUNT(tops); i++) {
        study s = about(with(with(with(run_of(tops[i]), "spin", spin), "tilt", tilt), "round", round));
        assert_kind(s, i < 3 ? PFAFF_MOTION_TURNING : PFAFF_MOTION_STEADY, PFAFF_STABILITY_NEUTRAL, 6);
        assert_mode(s, I * sqrt(round * round - 2 * k * cos(tilt) + pow(k / round, 2)));
        finish(s);
    }
}

static void a_free_body_flees_its_middle_axis(void **state)
{
    for (size_t i = 0; i < 3; i++) {
        double a = 2 + (double)i, b = 2 + (double)((i + 1) % 3), c = 9 - a - b;
        model_text model = {"body b: mass 1, inertia diag(2, 3, 4), free at [0, 0, 0]\n"};
        append(&model, "start omega(b.turned) = 2*[%d, %d, %d]", i == 0, i == 1, i == 2);
        study s = about(run_of(model.text));
        assert_kind(s, PFAFF_MOTION_TURNING, i == 1 ? PFAFF_STABILITY_UNSTABLE : PFAFF_STABILITY_NEUTRAL, 12);
        assert_mode(s, 2 * csqrt((b - a) * (a - c) / (b * c)));
        finish(s);
    }
}

#define BEAD \
    "coord x, y, z\ngravity [0, 0, -9.81]\nbody b: mass 2, at [x, y, z]\nconstraint r: norm(b.at) = 1\n"
#define IN_ANGLES "coord a, p\nstart a = a0\nlagrangian (a'^2 + sin(a)^2*p'^2)/2 + 9.81*cos(a)\n"
#define SPUN "param w = 5, a0 = acos(9.81/w^2)\n"

static void a_conical_pendulum_nods(void **state)
{
    const char *texts[] = {SPUN IN_ANGLES "start p' = w",
                           SPUN BEAD "start x = sin(a0), y = 0, z = -cos(a0), x' = 0, y' = w*x"};
    for (size_t i = 0; i < 4; i++) {
        study s =
            i < 2 ? about(run_of(texts[i])) : seek(with(run_of(texts[i % 2]), "a0", 1), PFAFF_MOTION_STEADY);
        assert_kind(s, i % 2 ? PFAFF_MOTION_TURNING : PFAFF_MOTION_STEADY, PFAFF_STABILITY_NEUTRAL, 4);
        assert_mode(s, I * sqrt(25 + 3 * G * G / 25));
        finish(s);
    }
}

static void a_bead_climbs_a_spinning_hoop(void **state)
{
    const char *texts[] = {SPUN IN_ANGLES "drive p = w*t",
                           SPUN BEAD "start x = sin(a0), z = -cos(a0), z' = 0\n"
                                     "constraint hoop: y*cos(w*t) = x*sin(w*t)"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        study s = about(with(run_of(texts[i]), "a0", 0));
        assert_mode(s, sqrt(25 - G));
        finish(s);
        s = seek(with(run_of(texts[i]), "a0", 0.2), PFAFF_MOTION_STEADY);
        assert_kind(s, i ? PFAFF_MOTION_TURNING : PFAFF_MOTION_STEADY, PFAFF_STABILITY_UNDAMPED, 2);
        assert_mode(s, I * sqrt(25 - G * G / 25));
        finish(s);
    }
}

static void a_governor_of_jointed_bodies_finds_its_height(void **state)
{
    study s =
        seek(run_of("gravity [0, 0, -9.81]\nbody shaft: mass 1, inertia diag(1, 1, 1), free at [0, 0, 0]\n"
                    "hinge motor: shaft, ground, at [0, 0, 0], about [0, 0, 1]\ndrive motor.angle = 6*t\n"
                    "for k in 1..2\n"
                    "body b[k]: mass 1, inertia diag(0.1, 0.1, 0.1), free at rotz(k*pi)*[0.6, 0, -0.8]\n"
                    "hinge h[k]: b[k], shaft, at [0, 0, 0], about [0, 1, 0]\nend"),
             PFAFF_MOTION_STEADY);
    assert_kind(s, PFAFF_MOTION_TURNING, PFAFF_STABILITY_UNDAMPED, 4);
    assert_near(get(s.run, "b[2].z"), -G / 36, 1e-10);
    assert_mode(s, I * sqrt((36 - G * G / 36) / 1.1));
    finish(s);
}

/* Vyshnegradsky's condition: with its engine, a governor hunts unless it is damped enough. */
static void an_engine_hunts_if_its_governor_has_too_little_damping(void **state)
{
    const double least = 2 * 10 * sqrt(G / cos(1)) * sin(1) * sin(1) * cos(1) / (5 * G * sin(1) * tan(1));
    for (int side = -1; side <= 1; side += 2) {
        study s = seek(with(run_of("param b = 0\ncoord a\nstart a = 0.9\nstate w = 4\n"
                                   "rate w = 10*(cos(a) - cos(1))/5\n"
                                   "lagrangian (a'^2 + sin(a)^2*w^2)/2 + 9.81*cos(a)\ndissipation b*a'^2/2"),
                            "b", least * (1 + 1e-6 * side)),
                       PFAFF_MOTION_STEADY);
        assert_near(value_of(s, "a"), 1, 1e-12);
        assert_kind(s, PFAFF_MOTION_AT_REST, side > 0 ? PFAFF_STABILITY_DAMPED : PFAFF_STABILITY_UNSTABLE, 3);
        finish(s);
    }
}

static void a_caster_trails_and_will_not_be_pushed(void **state)
{
    for (int v = -3; v <= 3; v += 6) {
        study s = about(with(run_of("param v = 0\ncoord x, a\ndrive x = v*t\n"
                                    "body wheel: mass 1, at [x, 0] - rot(a)*[0.1, 0], inertia 0.01, turned a\n"
                                    "constraint rolls: dot(wheel.at', rot(a)*[0, 1]) = 0"),
                             "v", v));
        assert_kind(s, PFAFF_MOTION_STEADY, v > 0 ? PFAFF_STABILITY_DAMPED : PFAFF_STABILITY_UNSTABLE, 1);
        assert_mode(s, -v / 0.1);
        finish(s);
    }
}

/* The stone of Kane and Levinson (1982). */
static const char rattleback[] =
    "param spin = 0\ncoord x, y, z, yaw, roll, pitch\nstart x = 0, y = 0, yaw = 0, roll = 0, pitch = 0\n"
    "start yaw' = spin, roll' = 0, pitch' = 0\nlet R = rotz(yaw)*rotx(roll)*roty(pitch)\ngravity [0, 0, 9.81]\n"
    "body stone: mass 1, at [x, y, z], inertia [[2e-4, -2e-5, 0], [-2e-5, 1.6e-3, 0], [0, 0, 1.7e-3]], turned "
    "R\n"
    "let axes = diag(0.2, 0.03, 0.02), down = axes*transpose(R)*[0, 0, 1]\n"
    "let arm = R*(axes*down/norm(down) - [0, 0, 0.01]), slip = stone.at' + cross(omega(R), arm)\n"
    "constraint ground: z + arm.z = 0\nconstraint rolling: [slip.x, slip.y] = [0, 0]";

/* A run that is started on a mode's shape follows its eigenvalue. */
static void a_rattleback_rattles_as_its_modes_say(void **state)
{
    for (int spin = -5; spin <= 5; spin += 10) {
        study s = about(with(run_of(rattleback), "spin", spin));
        assert_kind(s, PFAFF_MOTION_TURNING, PFAFF_STABILITY_UNSTABLE, 8);
        size_t mode = spin > 0 ? 4 : 6;
        assert_true(creal(eigenvalue(s, mode)) > 0.1 && creal(eigenvalue(s, 10 - mode)) < -0.1);
        double y[12], size = 1e-7;
        assert_ok(pfaff_integrator_get_all(s.run, PFAFF_POSITIONS, y, 6));
        assert_ok(pfaff_integrator_get_all(s.run, PFAFF_VELOCITIES, y + 6, 6));
        for (size_t i = 0; i < 12; i++)
            y[i] += size * entry(s, PFAFF_MODAL_SHAPES, 24 * mode + 2 * i);
        assert_ok(pfaff_integrator_guess_all(s.run, PFAFF_POSITIONS, y, 6));
        assert_ok(pfaff_integrator_guess_all(s.run, PFAFF_VELOCITIES, y + 6, 6));
        advance(s.run, 0.5);
        double complex roll =
            entry(s, PFAFF_MODAL_SHAPES, 24 * mode + 8) + I * entry(s, PFAFF_MODAL_SHAPES, 24 * mode + 9);
        assert_near(get(s.run, "roll") / size, creal(roll * cexp(0.5 * eigenvalue(s, mode))), 1e-4);
        finish(s);
    }
}

/* Its figures are from Meijaard, Papadopoulos, Ruina and Schwab, Proc. R. Soc. A 463 (2007). */
static pfaff_integrator *bicycle_at(double speed)
{
    pfaff_system *system = NULL;
    assert_ok(pfaff_system_create(&system, NULL));
    pfaff_system_add_file(system, "doc/examples/bicycle.pfaff");
    pfaff_system_add_text(system, "input push = 0, twist = 0\nforce push on lean, twist on steer");
    return with(with(run_of_system(system), "lean_rate", 0), "speed", speed);
}

static void the_bicycle_has_its_published_eigenvalues(void **state)
{
    static const double table[][5] = {
        {0, 3.13164324790656, 0, 5.53094371765393, -5.53094371765393},
        {1, 3.52696170990070, 0.80774027519930, -3.13423125066578, -7.11008014637442},
        {4, 0.41325331521125, 3.07910818603206, -1.42944427361326, -12.15861426576447},
        {5, -0.77534188219585, 4.46486771378823, -0.32286642900409, -14.07838969279822},
        {6, -1.52644486584142, 5.87673060598709, -0.00406690076970, -16.08537123098026},
        {10, -3.72016840437287, 10.90681139476287, 0.16105338653172, -24.62459635017404}};
    for (size_t i = 0; i < COUNT(table); i++) {
        const double *row = table[i];
        study s = about(bicycle_at(row[0]));
        assert_kind(s, i ? PFAFF_MOTION_STEADY : PFAFF_MOTION_AT_REST,
                    i == 3 || i == 4 ? PFAFF_STABILITY_NEUTRAL : PFAFF_STABILITY_UNSTABLE, 10);
        assert_true(eigenvalue(s, 5) == 0);
        assert_near(miss(s, row[1] + I * row[2]) + miss(s, row[3]) + miss(s, row[4]), 0, 1e-12);
        finish(s);
    }
}

static double edge_of_stability(double stable, double unstable)
{
    pfaff_integrator *run = bicycle_at(stable);
    while (fabs(stable - unstable) > 1e-11) {
        double speed = (stable + unstable) / 2;
        set(run, "speed", speed);
        assert_ok(pfaff_integrator_start(run));
        study s = about(run);
        *(pfaff_modes_stability(s.modes) == PFAFF_STABILITY_UNSTABLE ? &unstable : &stable) = speed;
        pfaff_modes_free(s.modes);
    }
    pfaff_integrator_free(run);
    return stable;
}

static void the_bicycle_is_self_stable_between_its_published_speeds(void **state)
{
    assert_near(edge_of_stability(5, 0), 4.292382536, 1e-9);
    assert_near(edge_of_stability(5, 10), 6.024262015, 1e-9);
}

/* M q'' + v C1 q' + (g K0 + v^2 K2) q = f */
static void the_bicycle_has_its_published_matrices(void **state)
{
    static const double m[2][2] = {{80.81722, 2.31941332208709}, {2.31941332208709, 0.29784188199686}},
                        c1[2][2] = {{0, 33.86641391492494}, {-0.85035641456978, 1.68540397397560}},
                        k0[2][2] = {{-80.95, -2.59951685249872}, {-2.59951685249872, -0.80329488458618}},
                        k2[2][2] = {{0, 76.59734589573222}, {0, 2.65431523794604}};
    const char *q[] = {"lean", "steer"}, *v[] = {"lean'", "steer'"};
    study s = about(bicycle_at(5));
    for (size_t i = 0; i < 2; i++) {
        for (size_t j = 0; j < 2; j++) {
            assert_near(m[i][0] * slope(s, v[0], q[j]) + m[i][1] * slope(s, v[1], q[j]),
                        -G * k0[i][j] - 25 * k2[i][j], 1e-10);
            assert_near(m[i][0] * slope(s, v[0], v[j]) + m[i][1] * slope(s, v[1], v[j]), -5 * c1[i][j], 1e-10);
            assert_near(m[i][0] * gain(s, v[0], j) + m[i][1] * gain(s, v[1], j), i == j, 1e-12);
        }
    }
    finish(s);
}

static const char cart[] = "input push = 0, wind = 0\ncoord s, x, y\nstart s = 0, x = 0\nguess y = 1\n"
                           "gravity [0, -9.81]\nbody cart: mass 2, at [s, 0]\nbody bob: mass 0.5, at [x, y]\n"
                           "constraint pole: norm(bob.at - cart.at) = 1\nforce push on s, wind on x\n"
                           "output felt = s''";

static void a_cart_and_pole_have_their_matrices(void **state)
{
    static const char *const names[] = {"s", "x", "s'", "x'"};
    const double a[4][4] = {{0, 0, 1, 0}, {0, 0, 0, 1}, {G / 4, -G / 4, 0, 0}, {-G, G, 0, 0}},
                 b[4][2] = {{0, 0}, {0, 0}, {0.5, 0}, {0, 2}};
    study s = about(run_of(cart));
    assert_kind(s, PFAFF_MOTION_AT_REST, PFAFF_STABILITY_UNSTABLE, 4);
    size_t felt = column_of(s, "felt");
    for (size_t i = 0; i < 4; i++) {
        assert_string_equal(pfaff_modes_variable(s.modes, i), names[i]);
        assert_near(entry(s, PFAFF_MODAL_C, 4 * felt + i), a[2][i], 1e-13);
        for (size_t j = 0; j < 4; j++)
            assert_near(entry(s, PFAFF_MODAL_A, 4 * i + j), a[i][j], 1e-13);
        for (size_t j = 0; j < 2; j++)
            assert_near(entry(s, PFAFF_MODAL_B, 2 * i + j), b[i][j], 1e-13);
    }
    assert_near(entry(s, PFAFF_MODAL_D, 2 * felt), 0.5, 1e-13);
    assert_null(pfaff_modes_variable(s.modes, 4));
    finish(s);
}

/* Every column after a small step in the last input, against C x + D u with x' = A x + B u. */
static void compare_with_step(study s, const char *input, double t)
{
    enum { MOST = 64 };
    size_t d = size_of(s), count = pfaff_modes_count(s.modes, PFAFF_MODAL_OPERATING_POINT),
           inputs = pfaff_modes_count(s.modes, PFAFF_MODAL_B) / d;
    double term[MOST] = {0}, x[MOST] = {0}, rows[2][MOST], size = 1e-5, value = get(s.run, input);
    for (size_t i = 0; i < d; i++)
        x[i] = term[i] = t * entry(s, PFAFF_MODAL_B, (i + 1) * inputs - 1);
    for (int order = 2; order < 60; order++) {
        double next[MOST] = {0};
        for (size_t i = 0; i < d * d; i++)
            next[i / d] += entry(s, PFAFF_MODAL_A, i) * term[i % d] * t / order;
        for (size_t i = 0; i < d; i++)
            x[i] += term[i] = next[i];
    }
    for (size_t k = 0; k < 2; k++) {
        pfaff_integrator *run;
        assert_ok(pfaff_integrator_copy(&run, s.run));
        advance(with(run, input, k ? value + size : value - size), t);
        assert_ok(pfaff_integrator_get_all(run, PFAFF_COLUMNS, rows[k], MOST));
        pfaff_integrator_free(run);
    }
    for (size_t i = 0; i < count; i++) {
        double linear = entry(s, PFAFF_MODAL_D, (i + 1) * inputs - 1);
        for (size_t j = 0; j < d; j++)
            linear += entry(s, PFAFF_MODAL_C, i * d + j) * x[j];
        assert_near((rows[1][i] - rows[0][i]) / (2 * size), linear, 1e-5 * (1 + fabs(linear)));
    }
    finish(s);
}

static void the_matrices_foretell_a_small_disturbance(void **state)
{
    compare_with_step(about(run_of(cart)), "wind", 1);
    compare_with_step(about(bicycle_at(5)), "twist", 0.5);
    /* A motor holds a pendulum aslant, so that the loads change to first order. */
    compare_with_step(seek(run_of(BOB "input volts = 10\nstart x = 0\nguess y = -1\nstate i = 0\n"
                                      "let a = atan2(x, -y)\nrate i = 4*(volts - i - 2*a')\nforce 2*i on a\n"
                                      "constraint rod: x^2 + y^2 = 1"),
                           PFAFF_MOTION_AT_REST),
                      "volts", 1);
}

static void what_is_not_steady_is_said_to_be_so(void **state)
{
#define SPRING "coord x\nlagrangian x'^2/2 - x^2/2\n"
    const char *cases[][2] = {
        {SPRING "start x = 1e-9", "x'' = -1e-09"},
        {SPRING "start x' = 1", "further on"},
        {SPRING "force sin(3*t) on x", "for more than an instant"},
        {SPRING "potential cos(2*t)*x^2", "changes with the time"},
        {BOB, "y'' = -9.81"},
        {BOB "force 40 on y\nconstraint floor: y >= 0", "neither at rest nor a steady motion"},
        {BEAD "start x = 0.6, y = 0, z = -0.8, x' = 0, y' = 3", "neither at rest nor a steady motion"},
        {"coord x\nstart x = 1, x' = 1\nlagrangian x'^2/2 + x^2/2", "x'' = 1"},
        {"body b: mass 1, inertia diag(2, 3, 4), free at [0, 0, 0]\nstart omega(b.turned) = [1, 0.01, 0]",
         "neither at rest nor a steady motion"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        study s = about(run_of(cases[i][0]));
        assert_int_equal(pfaff_modes_steadiness(s.modes), PFAFF_MOTION_UNSTEADY);
        assert_int_equal(pfaff_modes_stability(s.modes), PFAFF_STABILITY_UNDECIDED);
        assert_contains(pfaff_modes_verdict(s.modes), cases[i][1]);
        finish(s);
    }
}

static void a_singular_position_has_no_modes(void **state)
{
    pfaff_integrator *run = run_of("coord a, b\nstart a = pi/2, b = -pi/2\nkinetic a'^2 + b'^2\n"
                                   "constraint slider: sin(a) + sin(b) = 0\nconstraint c: cos(a)*cos(b) = 0");
    pfaff_modes *modes = NULL;
    assert_int_equal(pfaff_modes_create(&modes, run), PFAFF_E_SINGULAR);
    assert_null(modes);
    pfaff_integrator_free(run);
}

static pfaff_status circle(void *user, const pfaff_point *at, double *gap)
{
    *gap = hypot(at->q[0], at->q[1]) - 2;
    return PFAFF_OK;
}

static void callbacks_have_modes_too(void **state)
{
    pfaff_system *system;
    assert_ok(pfaff_system_create(&system, NULL));
    pfaff_system_add_text(system, BOB "guess x = 1, y = -1");
    pfaff_system_add_holonomic(system, "rod", 1, circle, NULL, NULL, NULL);
    study s = seek(run_of_system(system), PFAFF_MOTION_AT_REST);
    assert_kind(s, PFAFF_MOTION_AT_REST, PFAFF_STABILITY_UNDAMPED, 2);
    assert_near(miss(s, I * sqrt(G / 2)), 0, 1e-6);
    finish(s);
}

static void a_run_that_is_under_way_goes_on_undisturbed(void **state)
{
    pfaff_integrator *run = run_of(SPUN BEAD "start x = sin(a0), y = 0, z = -cos(a0), x' = 0, y' = w*x"), *twin;
    advance(run, 3);
    assert_ok(pfaff_integrator_copy(&twin, run));
    study s = about(run);
    assert_kind(s, PFAFF_MOTION_TURNING, PFAFF_STABILITY_NEUTRAL, 4);
    advance(run, 4);
    advance(twin, 4);
    assert_true(get(run, "x") == get(twin, "x"));
    pfaff_integrator_free(twin);
    pfaff_integrator_free(run);
    assert_mode(s, I * sqrt(25 + 3 * G * G / 25));
    assert_non_null(pfaff_modes_variable(s.modes, 0));

    double value;
    assert_int_equal(pfaff_modes_get(s.modes, PFAFF_MODAL_A, &value, 1), PFAFF_E_ARGUMENT);
    assert_contains(pfaff_modes_message(s.modes), "room for 16");
    pfaff_modes_free(s.modes);
    assert_int_equal(pfaff_modes_create(&s.modes, NULL), PFAFF_E_ARGUMENT);
    assert_null(s.modes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(a_pendulum_has_its_mode_however_it_is_written),
        cmocka_unit_test(a_body_on_a_ball_joint_swings_two_ways_and_may_turn),
        cmocka_unit_test(a_double_pendulum_has_its_shapes),
        cmocka_unit_test(a_hanging_chain_has_the_modes_of_bernoulli),
        cmocka_unit_test(damping_of_any_size_and_sign_is_told),
        cmocka_unit_test(rounding_does_not_make_a_double_mode_flutter),
        cmocka_unit_test(a_controller_places_its_poles),
        cmocka_unit_test(friction_keeps_its_mode),
        cmocka_unit_test(a_rolling_disk_stands_above_its_critical_speed),
        cmocka_unit_test(a_top_sleeps_and_precesses_in_any_coordinates),
        cmocka_unit_test(a_free_body_flees_its_middle_axis),
        cmocka_unit_test(a_conical_pendulum_nods),
        cmocka_unit_test(a_bead_climbs_a_spinning_hoop),
        cmocka_unit_test(a_governor_of_jointed_bodies_finds_its_height),
        cmocka_unit_test(an_engine_hunts_if_its_governor_has_too_little_damping),
        cmocka_unit_test(a_caster_trails_and_will_not_be_pushed),
        cmocka_unit_test(a_rattleback_rattles_as_its_modes_say),
        ON_BOTH_ENGINES(the_bicycle_has_its_published_eigenvalues),
        cmocka_unit_test(the_bicycle_is_self_stable_between_its_published_speeds),
        cmocka_unit_test(the_bicycle_has_its_published_matrices),
        cmocka_unit_test(a_cart_and_pole_have_their_matrices),
        cmocka_unit_test(the_matrices_foretell_a_small_disturbance),
        cmocka_unit_test(what_is_not_steady_is_said_to_be_so),
        cmocka_unit_test(a_singular_position_has_no_modes),
        cmocka_unit_test(callbacks_have_modes_too),
        cmocka_unit_test(a_run_that_is_under_way_goes_on_undisturbed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

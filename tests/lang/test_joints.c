#include "cases.h"

static void append_vector(model_text *model, uint64_t *seed, const char *name, int index, int dimensions)
{
    append(model, "let %s[%d] = [", name, index);
    for (int i = 0; i < dimensions; i++)
        append(model, "%.6f%s", uniform(seed, -1, 1), i + 1 < dimensions ? ", " : "]\n");
}

/* Body i hangs on body i - 1 by joint J[i]. `astray` is how far the joint is from what its name promises. */
static void append_link(model_text *model, uint64_t *seed, int i, int dimensions, unsigned kind)
{
    static const char *const words[] = {"slider", "weld", "pin", "ball"};
    static const char *const vectors[] = {"C", "P", "U", "E"};
    for (size_t k = 0; k < COUNT(vectors); k++)
        append_vector(model, seed, vectors[k], i, dimensions);
    append(model, "for i in %d..%d\n", i, i);
    if (dimensions == 3) /* the factor 1 leaves a bare matrix */
        append(model,
               "let I[i] = diag(0.2, 0.3, 0.4), D[i] = rotz(3*E[i].x)*rotx(3*E[i].y)*roty(3*E[i].z)%s\n"
               "body b[i]: mass i, inertia I[i], free at C[i], turned D[i]\n"
               "let R[i] = b[i].turned*transpose(D[i])\n"
               "let H[i] = b[i].turned*I[i]*transpose(b[i].turned)*omega(b[i].turned)\n",
               pick(seed, 2) ? "*1" : "");
    else
        append(model, "body b[i]: mass i, inertia 0.3, free at C[i], turned 3*E[i].x\n"
                      "let R[i] = rot(b[i].angle - 3*E[i].x), H[i] = 0.3*b[i].angle'\n");
    append(model, "%s J[i]: b[i], b[i-1], at P[i]%s\n", words[kind],
           kind == 0                      ? ", along U[i], size 2"
           : kind == 2 && dimensions == 3 ? ", about U[i]"
                                          : "");
    append(model,
           "let u[i] = U[i]/norm(U[i]), gap[i] = point(b[i], P[i]) - point(b[i-1], P[i])\n"
           "output astray[i] = norm(J[i].at - point(b[i], P[i])) + norm(gap[i]%s)%s%s\nend\n",
           kind == 0 ? " - J[i].travel*(R[i-1]*u[i])" : "", kind < 2 ? " + norm((R[i] - R[i-1])*E[i])" : "",
           kind < 2 || (kind == 2 && dimensions == 3) ? " + norm((R[i] - R[i-1])*u[i])" : "");
}

/* The reported loads alone must move each body as Newton's and Euler's laws say. */
static void loads_balance_each_body_of_a_random_chain(void **state)
{
    uint64_t seed = 11;
    for (int trial = 0; trial < 12; trial++) {
        int dimensions = trial % 3 ? 3 : 2;
        model_text model = {""};
        append(&model,
               dimensions == 3 ? "let g = [0, 0, -3], R[0] = rotz(0)\n" : "let g = [0, -3], R[0] = rot(0)\n");
        append(&model, "gravity g\nbody b[0]: mass 0, at g\n");
        for (int i = 1; i <= 3; i++)
            append_link(&model, &seed, i, dimensions, i == 1 ? 2 : pick(&seed, (unsigned)dimensions + 1));
        append(&model, "start J[1].angle' = 2\n"
                       "let load(j, k) = J[j].torque + cross(J[j].at - b[k].at, J[j].force)\n"
                       "for i in 1..3\n"
                       "let force[i] = J[i].force - if(i < 3, J[i+1].force, 0*g)\n"
                       "let torque[i] = load(i, i) - if(i < 3, load(i+1, i), 0*H[i])\nend\n"
                       "output worst = sum(i in 1..3, astray[i] + norm(i*(b[i].at'' - g) - force[i]) + "
                       "norm(H[i]' - torque[i]))\n");
        pfaff_integrator *run = run_of(model.text);
        double energy = get(run, "energy");
        for (int k = 0; k < 3; k++) {
            advance(run, 0.4 * k);
            assert_near(get(run, "worst"), 0, 1e-9);
            assert_near(get(run, "energy"), energy, 1e-9);
        }
        pfaff_integrator_free(run);
    }
}

#define ROTOR "body b: mass 2, inertia 0.5, free at [1, 2, 3]\n"

static void a_hinge_counts_its_turns(void **state)
{
    static const char *const axes[] = {"1, 2, -2", "0, 0, -1", "0, 3, 0"};
    for (size_t i = 0; i < COUNT(axes); i++) {
        model_text model = {""};
        append(&model,
               ROTOR "let u = [%s]\nhinge h: b, ground, about u\nforce 3 on h.angle\n"
                     "output spin = dot(omega(b.turned), u)/norm(u)",
               axes[i]);
        pfaff_integrator *run = run_of(model.text);
        advance(run, 4);
        assert_near(get(run, "h.angle"), 3 / 0.5 * 16 / 2, 1e-8);
        assert_near(get(run, "spin"), 3 / 0.5 * 4, 1e-8);
        pfaff_integrator_free(run);
    }
}

static void joints_close_as_they_are_written(void **state)
{
    const reading cases[] = {
        {ROTOR "hinge h: b, ground, about [0, 0, 1]\nstart h.angle = pi",
         "(b.turned*[1, 0, 2]).x + (b.turned*[1, 0, 2]).z", 1},
        {ROTOR "hinge h: b about [0, 0, 1], ground about [0, 0, -1]", "(b.turned*[0, 0, 1]).z", -1},
        {ROTOR "hinge h: b at [0, 0, 1] about [0, 0, 1], ground at [0, 0, 0] about [1, 0, 0]", "b.x", -1},
        {ROTOR "slider s: b along [0, 1, 0], ground along [1, 0, 0]\nstart s.travel = 2",
         "(b.turned*[0, 1, 0]).x + b.x", 4},
        {ROTOR "hinge h: ground, b, about [0, 0, 1]\ndrive h.angle = t^2",
         "lambda(h.angle) + 10*omega(b.turned)'.z", -19},
        {ROTOR "hinge h: b, ground, about [1, 0, 0]\nconstraint stop: h.angle >= 0\nforce -4 on h.angle",
         "lambda(stop)", 4},
        {ROTOR "weld w: b, ground, at [0, 2, 3]\ngravity [0, 0, -10]", "w.force.z + 100*w.torque.y", -1980},
        {"body b: mass 1, inertia 1, free at [0, 0, 0], turned rotx(2)\nhinge h: b, ground, about [1, 0, 0]",
         "h.angle", 2},
        {"body b: mass 1, inertia 1, free at [0, 0], turned 2\npin A: b, ground", "A.angle", 2},
        {"body b: mass 1, inertia 1, free at [0, 0], turned 2\nguess b.angle = 1, b.y = b.angle", "b.y", 1},
        {"body b: mass 1, inertia 1, free at [0, 0], turned 7\nslider s: b along [0, 1], ground along [-1, 0]",
         "b.angle", 2.5 * PI},
        {"body b: mass 3, free at [1, 2]\npin A: b at [0, 0], ground at [1 + t^2, 2]", "A.force.x", 6},
        {"body b: mass 3, inertia 1, free at [1, 2]\nslider s: b, ground, along [3, 4]\ndrive s.travel' = 2*t",
         "lambda(s.travel)", 6},
        {"coord x, y\nbody b: mass 3, at [x, y]\nslider s: b at [0, 0], ground at [0, 1], along [1, "
         "0]\ngravity [0, -2]",
         "y + s.force.y + s.torque", 7},
        {"coord a, b, c\nbody top: mass 1, at [0, 0, 0], inertia 1, turned rotz(a)*rotx(b)*roty(c)\n"
         "hinge h: top at [0, 0, 0], ground at [0, 0, 0], about [0, 1, 0]\nstart c = 1, c' = 2\nguess b = "
         "0.1\nforce "
         "5 on b",
         "h.angle + h.angle' + h.torque.x", -2},
        {"part motor(j, base)\ndrive j.angle = t^2\nlet torque = lambda(j.angle)\npin other: base, "
         "ground\nend\n"
         "for i in 1..2\nbody b[i]: mass 1, inertia 3, free at [0, 0]\nend\npin A: b[1], ground\nuse m: "
         "motor(A, b[2])",
         "m.torque", 6},
    };
    assert_readings("", cases, COUNT(cases));
}

/* Least squares of two equal bearings: half of the force each, and the moment shared between their couple, of
 * arm 2, and their own torques in the ratio of 2^2/2 to 2 size^2. */
static void redundant_loads_are_least_in_any_axes(void **state)
{
    uint64_t seed = 5;
    for (int trial = 0; trial < 6; trial++) {
        double size = uniform(&seed, 0.3, 2), share = 1 / (1 + size * size);
        model_text model = {""};
        append_vector(&model, &seed, "E", 1, 3);
        append(&model, "let Q = rotz(3*E[1].x)*rotx(3*E[1].y), s = %.17g\ngravity Q*[0, 0, -10]\n", size);
        if (trial % 2)
            append(&model, "body b: mass 1, inertia 1, free at Q*[0.5, 0, 0], turned Q\n");
        else
            append(&model,
                   "coord x, y, z, e[0..3]\nguess e[0] = 1\nconstraint unit: sum(i in 0..3, e[i]^2) = 1\n"
                   "body b: mass 1, inertia 1, at [x, y, z], turned Q*quat(e[0], e[1], e[2], e[3])\n");
        append(&model,
               "for i in 0..1\nhinge h[i]: b at [-0.5, 0, 2*i - 1] about [0, 0, 1], "
               "ground at Q*[0, 0, 2*i - 1] about Q*[0, 0, 1], size s\nend\n"
               "start h[0].angle = %d\n"
               "output force = transpose(b.turned)*h[1].force, torque = transpose(b.turned)*h[1].torque",
               trial);
        pfaff_integrator *run = run_of(model.text);
        assert_near(get(run, "force.x"), -5 * share / 2, 1e-11);
        assert_near(get(run, "force.y"), 0, 1e-11);
        assert_near(get(run, "force.z"), 5, 1e-11);
        assert_near(get(run, "torque.x"), 0, 1e-11);
        assert_near(get(run, "torque.y"), -5 * (1 - share) / 2, 1e-11);
        pfaff_integrator_free(run);
    }
}

static void a_wheel_rolls_down_a_slope(void **state)
{
    pfaff_integrator *run = run_of("gravity [0, -10]\nplane slope: at [0, 0], normal [3, 4]\n"
                                   "body wheel: mass 2, inertia 0.25, radius 0.5, free at [0.3, 0.4]\n"
                                   "rolling r: wheel, slope\noutput pressure = dot(r.force, [0.6, 0.8]), "
                                   "grip = dot(r.force, [0.8, -0.6]), r.at");
    advance(run, 1);
    assert_near(get(run, "r.travel"), 2.0 / 3 * 6 / 2, 1e-10);
    assert_near(get(run, "r.angle"), -4, 1e-10);
    assert_near(get(run, "r.at.x"), 1.6, 1e-10);
    assert_near(get(run, "pressure"), 16, 1e-10);
    assert_near(get(run, "grip"), -4, 1e-10);
    pfaff_integrator_free(run);
}

static void a_leaning_disk_rolls_as_in_its_own_angles(void **state)
{
    pfaff_integrator *run =
        run_of("param r = 0.3\ngravity [0, 0, -9.81]\nplane floor: at [0, 0, 0], normal [0, 0, 2]\n"
               "body disk: mass 1, inertia r^2*diag(1/4, 1/2, 1/4), radius r,\n"
               "free at rotx(0.1)*[0, 0, r], turned rotx(0.1)\n"
               "rolling tyre: disk about [0, 1, 0], floor\noutput tyre.at\n"
               "start omega(disk.turned) = rotx(0.1)*[0, 10, 0]");
    pfaff_integrator *angles = run_of_example("rolling_disk");
    advance(run, 2);
    advance(angles, 2);
    assert_near(get(run, "tyre.at.x"), get(angles, "x"), 1e-8);
    assert_near(get(run, "tyre.at.y"), get(angles, "y"), 1e-8);
    assert_near(get(run, "tyre.force.x"), get(angles, "lambda(rolling).x"), 1e-8);
    assert_near(get(run, "tyre.force.y"), get(angles, "lambda(rolling).y"), 1e-8);
    pfaff_integrator_free(angles);
    pfaff_integrator_free(run);
}

/* Its path is a circle, at 2/7 of the table's rate. */
static void a_ball_rolls_on_a_turntable(void **state)
{
    pfaff_integrator *run = run_of("plane table: at [0, 0, 0], normal [0, 0, 1], turned rotz(7*t)\n"
                                   "body b: mass 1, inertia 0.4*0.1^2, radius 0.1, free at [1, 0, 0.1]\n"
                                   "rolling r: b, table\nstart b.x' = 0, b.y' = 0.5");
    advance(run, 0.5);
    assert_near(get(run, "b.x"), 0.75 + 0.25 * cos(1), 1e-9);
    assert_near(get(run, "b.y"), 0.25 * sin(1), 1e-9);
    assert_near(get(run, "r.force.x"), -cos(1), 1e-9);
    pfaff_integrator_free(run);
}

/* A level rod that is let go keeps a quarter of its weight on the pin. */
static void a_host_adds_a_joint_and_reads_its_load(void **state)
{
    pfaff_system *system;
    assert_ok(pfaff_system_create(&system, NULL));
    assert_ok(pfaff_system_add_parameter(system, "m", 1));
    assert_ok(pfaff_system_add_text(system, "gravity [0, -10]\nbody rod: mass m, inertia m/3, free at [1, 0]"));
    assert_ok(pfaff_system_add_text(system, "pin A: rod, ground, at [0, 0]"));
    assert_ok(pfaff_system_add_output(system, "shear", "norm(A.force)"));
    assert_ok(pfaff_system_compile(system));
    const pfaff_constraint *pin = pfaff_system_find_constraint(system, "A");
    assert_int_equal(pfaff_constraint_rows(pin), 2);
    pfaff_integrator *run = run_of_system(system);
    set(run, "m", 6);
    double reaction[3];
    assert_ok(pfaff_integrator_get_reaction(run, pin, reaction, 3));
    assert_near(reaction[1], 15, 1e-12);
    assert_near(reaction[2], -15, 1e-12);
    assert_near(get(run, "A.force.y"), 15, 1e-12);
    assert_near(get(run, "shear"), 15, 1e-12);
    pfaff_integrator_free(run);
}

static void mistakes_in_joints_are_explained(void **state)
{
    static const char *const cases[][3] = {
        {"pin A: flat, grund", ":5:14:", "did you mean 'ground'?"},
        {"pin A: flat, at [0, 0]", ":5:14:", "a second body"},
        {"pin A: flat, flat", ":5:8:", "two different bodies"},
        {"pin A: flat, b", ":5:14:", "both in a plane"},
        {"pin A: flat, ground, at [0, 0, 0]", ":5:25:", "a vector of 2"},
        {"pin A: flat, ground, at [x, 0]", ":5:25:", "the coordinate x"},
        {"pin A: flat, ground, about [0, 0, 1]", ":5:28:", "leave the axis out"},
        {"pin A: flat, ground at [t, 0]", ":5:8:", "needs its own"},
        {"pin A: flat at [0, 0], ground at [0, 0], at [1, 1]", ":5:45:", "would do nothing"},
        {"pin A: cart, flat, at [0, 0]", ":5:8:", "as in 'cart at V'"},
        {"pin A: cart at [0, 0], flat", ":5:24:", "as in 'flat at V'"},
        {"ball A: flat, ground", ":5:6:", "write a 'pin'"},
        {"hinge A: b, ground", ":5:7:", "', about [0, 0, 1]'"},
        {"hinge A: b, ground, along [1, 0, 0]", ":5:21:", "'about'"},
        {"hinge A: b, ground, about [0, 0, 0]", ":5:27:", "no direction"},
        {"rolling A: flat, ground", ":5:18:", "rolls on a plane"},
        {"plane p: at [0, 0], normal [0, 1]\nrolling A: flat, p", ":6:12:", "'radius'"},
        {"contact c: flat, ground", ":5:18:", "no shape"},
        {"body p: mass 1, free at [0, 1]\npin A: p, ground, at [0, 0]", ":6:8:", "'inertia'"},
        {"body p: mass 1, free at [x, 1]", ":5:25:", "leave out 'free'"},
        {"body p: mass 1, inertia 1, free at [0, 0, 0], turned 1", ":5:54:", "rotz(a)"},
        {"pin A: flat, ground\noutput f = A.forse", ":6:14:", "did you mean 'A.force'?"},
        {"pin A: flat, ground\nforce A.force.x on x", ":6:7:", "lambda(A)"},
        {"pin flat: flat, ground", ":5:5:", "defined twice"},
        {"let p = point(cart, [0, 0])", ":5:15:", "placed by formulas"},
    };
    assert_refused(ROTOR
                   "body flat: mass 1, inertia 1, free at [0, 0]\ncoord x\nbody cart: mass 1, at [x, 0]\n",
                   cases, COUNT(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(loads_balance_each_body_of_a_random_chain),
        ON_BOTH_ENGINES(a_hinge_counts_its_turns),
        cmocka_unit_test(joints_close_as_they_are_written),
        cmocka_unit_test(redundant_loads_are_least_in_any_axes),
        cmocka_unit_test(a_wheel_rolls_down_a_slope),
        cmocka_unit_test(a_leaning_disk_rolls_as_in_its_own_angles),
        cmocka_unit_test(a_ball_rolls_on_a_turntable),
        cmocka_unit_test(a_host_adds_a_joint_and_reads_its_load),
        cmocka_unit_test(mistakes_in_joints_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

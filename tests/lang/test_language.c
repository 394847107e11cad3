#include "cases.h"

#define PRELUDE "param a = 3, b = 2*a\ncoord x, y\nstart x = 0.5, x' = 2, y = -1\nkinetic (x'^2 + y'^2)/2\n"

static void expressions_mean_what_a_book_means(void **state)
{
    const reading cases[] = {
        {"coord u, w\nkinetic u'^2 + w'^2\nstate z = [1, 2]\nrate z = 0\nstart [u - x, w - y] = 0",
         "u + 10*w + z.y'", -9.5},
        {"", "-a^2", -9},
        {"", "2^3^2", 512},
        {"", "2**-1 + a/b*4", 2.5},
        {"", "90 deg + 30° + pi", 300 * DEG},
        {"", "x/deg", 0.5 / DEG},
        {"", "(a*sin(x))'", 6 * cos(0.5)},
        {"", "(x^3)''", 6 * 0.5 * 4},
        {"", "(t*x)'", 0.5},
        {"", "atan2(y, x) + tanh(x) + log(a)", atan2(-1, 0.5) + tanh(0.5) + log(3)},
        {"", "min(a, x, 1) + max(y, -5) + abs(y) + sign(y)", -0.5},
        {"", "if(x < 1 and not y > 0, 1, 2) + if(x > 1 or y >= -1, 10, 20)", 11},
        {"", "if(0 < x < 0.4, 1, 2) + if(a == 3, 10, 20) + if(a != 3, 100, 200)", 212},
        {"", "if(x > 0, [1, 2], [3, 4]).y", 2},
        {"", "sum(i in 1..4, sum(j in i..4, i*j)) + sum(i in 1..0, nothing[i])", 65},
        {"", "dot([1, 2, 3, 4], [x, y, 0, 1]) + norm([3, 4])", 7.5},
        {"", "cross([1, 0, 0], [0, a, 0]).z + cross([1, 0], [0, 2]) + cross(2, [1, 0]).y", 7},
        {"let m = [[1, 2, 3], [4, 5, 6]]", "(transpose(m)*[1, 1])[3] + m[2, 1] + m[1][2] + ([1, 1]*m).x", 20},
        {"", "(diag(1, 2)*diag([3, 4])*[1, 1]/2).y", 4},
        {"", "(rot(90 deg)*[1, 0]).y + omega(rot(x)*rot(a*x))", 9},
        {"", "(rotx(90 deg)*[0, 1, 0]).z + (roty(90 deg)*[0, 0, 1]).x + (rotz(90 deg)*[1, 0, 0]).y", 3},
        {"", "(quat(cos(x/2), 0, sin(x/2), 0)*[0, 0, 1]).x", sin(0.5)},
        {"", "omega(rotz(90 deg)*rotx(x)).y", 2},
        {"", "omega(transpose(rotz(1)*rotx(x))).x", -2},
        {"", "omega([[cos(x), -sin(x)], [sin(x), cos(x)]])", 2},
        {"let f(u, v) = u - 2*v, g(u) = f(u, a)", "g(x)'+ g(1)", -3},
        {"let θ_1 = 4, Θ_1 = 5, 長さ = 6", "θ_1*Θ_1*長さ", 120},
        {"param sum = 2, mass = 3, rate = 4, on = 5\nlet sin = 6",
         "sum(i in 1..2, sum*mass)*rate*on*sin + sin(0)", 1440},
        {"for i in 1..2\nfor j in 1..i\nlet c[i, j] = 10*i + j\nend\nend\nfor i in 1..0\nnonsense\nend",
         "c[2, 1]", 21},
        {"let p[0] = [1, 2]\nfor i in 1..3\nlet p[i] = if(i < 9, 2*p[i-1], p[99])\nend",
         "p[3][2] + p[-1 + 1].x", 17},
        {"let long = 1 +  # comment\n\n  (2\n *3),\n  next = 1", "long + next", 8},
        {"param v = [1, b]", "v.y", 6},
        {"param rod = 5\nbody rod: mass rod, at [x, a], inertia 1, turned y", "rod.at.y + rod.turned + rod", 7},
        {"state z = a*x\nlet w = z'\nrate z = x^2", "z + w + z''", 1.5 + 0.25 + 2},
        {"output e = energy, p = energy'\nforce 3 on x\npotential -y", "e + p", 3 + 6},
        {"constraint c: [x', y'] = [2, t]\nforce 5 on x",
         "lambda(c).y + 10*reaction(c, x) + 100*reaction(c, [y, x]).x", 51},
    };
    assert_readings(PRELUDE, cases, COUNT(cases));
}

static void mistakes_are_placed_and_explained(void **state)
{
    static const char *const cases[][3] = {
        {"param mass = 1\npotential mas*x", ":6:11:", "unknown name 'mas'; did you mean 'mass'?"},
        {"let θ = 1, φ = θ + ψψψ", ":5:20:", "unknown name 'ψψψ'"},
        {"potential sqr(x)", ":5:11:", "did you mean 'sqrt'?"},
        {"T = x'^2", ":5:1:", "an energy follows 'kinetic'"},
        {"potental x", ":5:1:", "did you mean 'potential'?"},
        {"let f(u) = u*bb", ":5:14:", "did you mean 'b'?"},
        {"let f(u) = f(u)", ":5:12:", "unknown name 'f'"},
        {"constraint rod: y = -1\noutput f = lambda(rood)", ":6:19:", "did you mean 'rod'?"},
        {"potential 2x", ":5:12:", "'*'"},
        {"potential a(x + 1)", ":5:11:", "'*'"},
        {"potential sin x", ":5:11:", "sin(x)"},
        {"param k = 4,5", ":5:12:", "decimal comma"},
        {"k = 4", ":5:1:", "'param k = ...'"},
        {"potential x\n + y", ":6:2:", "end the line before with the operator"},
        {"potential (x + 1", ":5:11:", "never closed"},
        {"potential x +", ":5:14:", "before the end of the line"},
        {"potential x $ 2", ":5:13:", "no meaning"},
        {"potential [x, y]", ":5:11:", "not a vector of 2"},
        {"let v = [x, y] + [1, 2, 3]", ":5:16:", "a vector of 2 and a vector of 3"},
        {"let v = [x, y]*[x, y]", ":5:15:", "dot(a, b)"},
        {"let v = [x, y][0]", ":5:16:", "count from 1"},
        {"let v = atan2(x)", ":5:9:", "takes 2 arguments, not 1"},
        {"param a = 1", ":5:7:", "defined twice, first in line 1"},
        {"for i in 1..2\nlet k = i\nend", ":6:5:", "give it an index"},
        {"let t = 1", ":5:5:", "built in"},
        {"coord q[1..2]\npotential q[3]", ":6:11:", "'q[3]' is not defined"},
        {"coord q[1..a]", ":5:12:", "'const'"},
        {"for i in 1..2\npotential x", ":5:1:", "no 'end'"},
        {"param k = x", ":5:11:", "cannot depend on the coordinate x"},
        {"constraint c: x'' = 0", ":5:15:", "the acceleration x''"},
        {"constraint c: a = 3", ":5:12:", "depends on no coordinate"},
        {"constraint c: 0 <= x <= 1", ":5:22:", "one side"},
        {"constraint c: x = 0, restitution 1", ":5:34:", "only a one-sided"},
        {"constraint c: x = 0, limit 1", ":5:28:", "on velocities"},
        {"constraint c: x' >= 0, limit 1", ":5:30:", "mu*lambda(c)"},
        {"constraint c: x' = 0, sliding 1", ":5:31:", "after a 'limit'"},
        {"constraint c: x' = 0, limit lambda(d)", ":5:36:", "'d'"},
        {"constraint c: x' = 0, limit [1, 2]", ":5:29:", "a vector of 1"},
        {"constraint c: x = 0, watch", ":5:27:", "nothing to watch"},
        {"constraint c: x = 0, while t = 1", ":5:", "condition"},
        {"event e: a = 1", ":5:7:", "never change"},
        {"event e: x = 1, set a = 2", ":5:21:", "can set"},
        {"event e: x = 1, rising, falling", ":5:25:", "direction already"},
        {"plane p: at [0, 0], normal [0, 1]\ncontact c: p, p", ":6:12:", "two planes"},
        {"disk ball: at [x, y], radius 1\ncontact c: ball, bal", ":6:18:", "'ball'"},
        {"constraint c: y = -1\nforce lambda(c) on x", ":6:7:", "lambda(c)"},
        {"force 1 on a", ":5:12:", "would do nothing"},
        {"start x = 1", ":5:7:", "has its start already, in line 3"},
        {"guess x + y = 1", ":5:7:", "'start'"},
        {"body p: mass 1, at [x, y]\ngravity [0, 0, -1]", ":5:6:", "gravity has 3"},
        {"gravity [0, -1]", ":5:1:", "there are none"},
        {"body p: mass 1, at [x, y], inertia 2", ":5:6:", "'turned'"},
        {"input l = 1\nconstraint rope: y = -l",
         ":6:12:", "input 'l', which jumps whenever it is set; make it a 'state'"},
        {"input m = 1\nkinetic m*x'^2", ":2:7:", "input 'm'"},
        {"state z = 0\nrate z = 1 + z'", ":6:6:", "through itself"},
        {"state z = 0\nrate z = x'\nconstraint c: y = z", ":7:12:", "needs an acceleration"},
        {"output jerk = x'''", ":5:8:", "time derivative of an acceleration"},
        {"output energy = 1", ":5:8:", "column 'energy'"},
    };
    assert_refused(PRELUDE, cases, COUNT(cases));
}

static void the_caret_counts_letters_not_bytes(void **state)
{
    pfaff_context *context;
    pfaff_system *system;
    assert_ok(pfaff_context_create(&context));
    assert_int_equal(pfaff_system_parse(&system, "coord φ\r\nkinetic φ'^2*inertia\r\n", context),
                     PFAFF_E_MODEL);
    assert_string_equal(pfaff_context_message(context),
                        "<text>:2:14: unknown name 'inertia'; define it before it is used\n"
                        "    kinetic φ'^2*inertia\n"
                        "                 ^");
    assert_int_equal(pfaff_system_parse(&system, "", context), PFAFF_E_MODEL);
    assert_contains(pfaff_context_message(context), "coord");
    pfaff_context_free(context);
}

static void overrides_reach_constants_parameters_and_inputs(void **state)
{
    pfaff_system *system;
    double value;
    assert_ok(pfaff_system_create(&system, NULL));
    pfaff_system_override(system, "N", "1 + 2");
    pfaff_system_override(system, "k", "10*N");
    pfaff_system_override(system, "u", "k/2");
    pfaff_system_add_text(system, "const N = 1\nparam k = 1, twice = 2*k\ninput u = 0\ncoord x[1..N]\n"
                                  "kinetic sum(i in 1..N, x[i]'^2)/2\nforce u on x[N]");
    assert_int_equal(pfaff_system_evaluate(system, "x[1]", &value), PFAFF_E_MODEL);
    assert_ok(pfaff_system_evaluate(system, "twice/N", &value));
    assert_near(value, 20, 0);
    pfaff_integrator *run = run_of_system(system);
    assert_near(get(run, "x[3]''"), 15, 0);
    pfaff_integrator_free(run);
}

static void a_system_is_built_call_by_call(void **state)
{
    pfaff_system *system;
    assert_ok(pfaff_system_create(&system, NULL));
    pfaff_system_add_parameter(system, "m", 0.5);
    pfaff_system_add_input(system, "wind", -1);
    pfaff_system_add_coordinate(system, "x");
    pfaff_system_add_coordinate(system, "y");
    pfaff_system_add_start(system, "x", 0);
    pfaff_system_add_guess(system, "y", -3);
    pfaff_system_add_kinetic(system, "m/2*(x'^2 + y'^2)");
    pfaff_system_add_potential(system, "10*m*y");
    pfaff_system_add_force(system, "[wind, 0]", "[x, y]");
    pfaff_system_add_constraint(system, "rod", "norm([x, y]) = 2");
    assert_ok(pfaff_system_add_output(system, "tension", "-lambda(rod)"));
    assert_ok(pfaff_system_compile(system));
    assert_int_equal(pfaff_system_add_potential(system, "x"), PFAFF_E_ORDER);
    pfaff_integrator *run = run_of_system(system);
    assert_near(get(run, "tension"), 5, 1e-14);
    assert_near(get(run, "x''"), -2, 1e-14);
    pfaff_integrator_free(run);
}

static void the_first_failure_of_building_stays(void **state)
{
    pfaff_system *system;
    assert_ok(pfaff_system_create(&system, NULL));
    assert_int_equal(pfaff_system_add_coordinate(system, "x\nparam k = 1"), PFAFF_E_MODEL);
    assert_int_equal(pfaff_system_add_coordinate(system, "y"), PFAFF_E_MODEL);
    assert_int_equal(pfaff_system_compile(system), PFAFF_E_MODEL);
    assert_contains(pfaff_system_message(system), "one statement");
    pfaff_system_free(system);
}

static void depth_in_the_graph_costs_no_stack(void **state)
{
    pfaff_integrator *run = run_of("coord x\nstart x = 1\nkinetic x'^2/2\nlet s[0] = x\nfor i in 1..50000\n"
                                   "let s[i] = (s[i-1] + max(s[i-1], 0))/2\nend\npotential s[50000]");
    assert_near(get(run, "x''"), -1, 1e-12);
    pfaff_integrator_free(run);
}

static void factors_that_pile_up_neither_underflow_nor_overflow(void **state)
{
    static const char *const steps[] = {"(s + sin(s))/2",
                                        "k*(s + sin(s))",
                                        "(s + sin(s))/m",
                                        "2*(s/4 + k*k*sin(s))",
                                        "k*(s + sin(s))/2 + (s + sin(s))/m/2",
                                        "1e9*(s + sin(s))/2e9"};
    double value = 0.5, slope = 1;
    for (int i = 0; i < 3000; i++) {
        slope *= (1 + cos(value)) / 2;
        value = (value + sin(value)) / 2;
    }
    for (size_t i = 0; i < COUNT(steps); i++) {
        model_text model = {""};
        append(&model,
               "param k = 0.5, m = 2\ncoord x\nstart x = 0.5, x' = 1\nkinetic x'^2/2\nlet a[0] = x, f(s) = %s\n"
               "for i in 1..3000\nlet a[i] = f(a[i-1])\nend\npotential a[3000]\noutput rate = a[3000]'",
               steps[i]);
        pfaff_integrator *run = run_of(model.text);
        assert_near(get(run, "x''"), -slope, 1e-10 * slope);
        assert_near(get(run, "rate"), slope, 1e-10 * slope);
        pfaff_integrator_free(run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ENGINES(expressions_mean_what_a_book_means),
        cmocka_unit_test(mistakes_are_placed_and_explained),
        cmocka_unit_test(the_caret_counts_letters_not_bytes),
        cmocka_unit_test(overrides_reach_constants_parameters_and_inputs),
        cmocka_unit_test(a_system_is_built_call_by_call),
        cmocka_unit_test(the_first_failure_of_building_stays),
        cmocka_unit_test(depth_in_the_graph_costs_no_stack),
        cmocka_unit_test(factors_that_pile_up_neither_underflow_nor_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

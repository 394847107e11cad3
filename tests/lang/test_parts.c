#include "cases.h"

#define PRELUDE "param a = 3\ncoord x\nstart x = 0.5, x' = 2\nkinetic x'^2/2\n"
#define BEAD "part bead(m)\ncoord x\nguess x = m, x' = 2*m\nbody b: mass m, at [x, 1]\nend\n"

static void names_resolve_from_the_inside_out(void **state)
{
    const reading cases[] = {
        {BEAD "use left: bead(4)", "left.x + left.x' + left.b.at.y + left.m + x", 17.5},
        {BEAD "use left: bead(4)\nstart left.x = 7", "left.b.at.x", 7},
        {"part p\nparam a = 2*a\nlet c = a + x\nend\nuse u: p", "u.c + a", 9.5},
        {"part p()\nlet c = later\nend\nlet later = 2\nuse u: p()", "u.c", 2},
        {"part p(v, m)\nlet w = m*v\nend\nuse u: p([1, 2], [[1, 2], [3, 4]])", "u.w.y + u.w[1] + u.m[2, 1]",
         19},
        {"part p(r)\nlet w = omega(r*rotx(x))\nend\nuse u: p(rotz(90 deg))", "u.w.y", 2},
        {BEAD "part leg(k)\nuse knee: bead(2*k)\nend\nfor i in 1..3\nuse leg[i]: leg(i)\nend",
         "leg[2].knee.x + sum(i in 1..3, leg[i].knee.b.at'.x)", 28},
        {"part p(n)\ncoord q[1..n]\nfor i in 1..n\nstart q[i] = i\nkinetic q[i]'^2\nend\nend\nlet q[1] = "
         "9\nuse u: p(3)",
         "u.q[3] + q[1]", 12},
        /* A part sees what surrounds its text, and not what surrounds its use. */
        {"part p\nlet c = a\nend\npart q\nlet a = 5\nuse in: p\nend\nuse u: q", "u.in.c", 3},
        {"part q(a)\npart p\nlet c = a\nend\nuse w: p\nend\nuse u: q(5)\nuse v: q(6)", "u.w.c*v.w.c", 30},
        {"part p(k)\nlet f(z) = k*z + a\nlet a = 100\nend\nuse u: p(2)\nlet k = 7, g(z) = u.f(z)", "g(1)", 5},
        {"let f(z) = z + a\npart p\nlet a = 100\nlet f(z) = 2*f(z)\nend\nuse u: p", "u.f(1)", 8},
        {"let f(z) = z^2\npart p(g)\nlet f = 2, c = f(f) + g(3)\nend\nuse u: p(f)", "u.c", 13},
        {"part p(b)\nlet c = b.at.x\nend\nbody b[1]: mass 1, at [x, 0]\nuse u: p(b[1])", "u.c + u.b.at.x", 1},
        {BEAD "part p(it)\nlet c = it.b.at.x + it.x\nend\nuse left: bead(4)\nuse u: p(left)", "u.c", 8},
        {"body a: mass 1, at [x, 0]\npart p(it)\nlet c = it + it.at.x\nend\nuse u: p(a)", "u.c", 3.5},
        {"part p\nlet y = 5\nend\nlet u = [1, 2]\nuse u: p", "u.x + u[2]", 3},
        {BEAD "use v: bead(4)\npart p\nlet v = [1, 2], c = v.x\nend\nuse u: p\nlet f(v) = v.x",
         "u.c + f([5, 6])", 6},
        {"let b = [7, 8]\npart p\nbody b: mass 1, at [x, 0]\nlet c = b.x + b.at.x\nend\nuse u: p", "u.c", 7.5},
        {"part p\nconstraint c: x' = 2\nlet f = lambda(c)\nend\nuse u[1]: p\nforce 4 on x",
         "u[1].f + lambda(u[1].c)", -8},
        {"part p(q)\ndrive q = 0.5 + 2*t + t^2\nlet f = lambda(q)\nend\nuse u: p(x)", "u.f + lambda(x)", 4},
        {"part p\nstate z = 1\nrate z = -z\ninput i = 4\nend\nuse u: p", "u.z' + u.i", 3},
    };
    assert_readings(PRELUDE, cases, COUNT(cases));
}

static void mistakes_name_the_line_and_the_use(void **state)
{
    static const char *const cases[][3] = {
        {"part p\nlet mass = 1, c = mas\nend\nuse u: p",
         ":6:19:", "did you mean 'mass'? (in 'u', from line 8)"},
        {"part p\nuse again: p\nend\nuse u: p", ":6:12:", "uses itself"},
        {"part p\nuse w: q\nend\npart q\nuse w: p\nend\nuse u: p", ":9:8:", "uses itself"},
        {"part p(k)\nend\nuse u: p(1, 2)", ":7:8:", "takes 1 argument, not 2"},
        {"part wheel\nend\nuse u: whel", ":7:8:", "did you mean 'wheel'?"},
        {"part p\nlet c = 1", ":5:1:", "this 'part' has no 'end'"},
        {"part p\nend\npart p\nend", ":7:6:", "defined twice"},
        {"part p\nend\nfor i in 1..2\nuse u: p\nend", ":8:5:", "give it an index"},
        {"part p(k)\nparam k = 1\nend\nuse u: p(1)", ":6:7:", "defined twice, first in line 5"},
        {"part p\nlet speed = 1\nend\nuse u: p\nlet c = u.sped", ":9:11:", "did you mean 'u.speed'?"},
        {"part p\nend\nuse u: p\nlet c = u.a", ":8:11:", "unknown name 'u.a'"},
        {"part p\nend\nuse u: p\nlet c = u", ":8:9:", "a use of a part"},
        {"part p\nend\nlet c = p.x", ":7:9:", "is a part"},
        {"part p\nlet c = 1\nend\nuse u[1]: p\nlet c = u[2].c", ":9:9:", "check the range"},
        {"part p\nlet c = i\nend\nfor i in 1..1\nuse u[i]: p\nend", ":6:9:", "unknown name 'i'"},
        {"part p\nlet x = 1\nend\nuse u: p\nlet u = [1, 2], c = u.x", ":9:21:", "also a component"},
        {"part p\nconstraint c: x' = 0, limit lambda(d)\nend\nuse u: p", ":6:36:", "(in 'u', from line 8)"},
        {"part p(b)\nlet c = 2*b\nend\nbody b: mass 1, at x\nuse u: p(b)", ":6:11:", "is a body"},
    };
    assert_refused(PRELUDE, cases, COUNT(cases));
}

/* Each block slides to rest in v/(mu g). Its limit names a constraint that comes later, and one outside has
 * that name too. */
static void each_use_has_its_own_clauses_events_and_settings(void **state)
{
    pfaff_system *system;
    assert_ok(pfaff_system_create(&system, NULL));
    assert_ok(pfaff_system_override(system, "block[2].mu", "mu/2"));
    assert_ok(pfaff_system_add_text(system,
                                    "param mu = 0.5\ngravity [0, -10]\n"
                                    "part block(m, v)\n param mu = mu\n coord x, y\n start x' = v\n"
                                    " body b: mass m, at [x, y]\n"
                                    " constraint rub: x' = 0, limit mu*lambda(floor), while t < 10*v\n"
                                    " constraint floor: y = 0\n event half: x' = v/2\n"
                                    " output weight = lambda(floor)\nend\n"
                                    "coord z\nbody other: mass 50, at [0, z]\nconstraint floor: z = 0\n"));
    assert_ok(
        pfaff_system_add_text(system, "for i in 1..2\nuse block[i]: block(i, 3*i)\nend\noutput block[2].b.at"));
    assert_ok(pfaff_system_compile(system));
    pfaff_integrator *run = run_of_system(system);
    assert_near(get(run, "block[2].weight"), 20, 1e-12);
    assert_near(get(run, "lambda(block[1].rub)"), -5, 1e-12);
    assert_near(next_event(run, 5, PFAFF_EVENT_CROSS, "block[1].half"), 0.3, 1e-10);
    advance(run, 5);
    assert_near(get(run, "block[1].x"), 9 / (2 * 5.0), 1e-9);
    assert_near(get(run, "block[2].b.at.x"), 36 / (2 * 2.5), 1e-9);
    pfaff_integrator_free(run);
}

static void outlines_touch_across_parts(void **state)
{
    pfaff_integrator *run = run_of("gravity [0, -10]\nplane floor: at [0, 0], normal [0, 1]\n"
                                   "part layer(below, height)\n coord y\n guess y = height\n"
                                   " body b: mass 2, at [0, y], radius 0.5\n contact rest: b, below\nend\n"
                                   "use low: layer(floor, 0.5)\nuse high: layer(low.b, 1.5)");
    advance(run, 1);
    assert_near(get(run, "lambda(low.rest)"), 40, 1e-10);
    assert_near(get(run, "lambda(high.rest)"), 20, 1e-10);
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_resolve_from_the_inside_out),
        cmocka_unit_test(mistakes_name_the_line_and_the_use),
        cmocka_unit_test(each_use_has_its_own_clauses_events_and_settings),
        cmocka_unit_test(outlines_touch_across_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Large models: the sparse solver against closed forms, and against LAPACK on the same model. */
#include "integrate/integrator.h"
#include "support.h"

static void find_islands(void *argument)
{
    pfaff_system *s = argument;
    s->islands = (pfaff__islands){0};
    pfaff__find_islands(s);
}

/* On the reference engine, so that the solver does all the work. */
static pfaff_integrator *large(const char *text, bool is_sparse)
{
    pfaff_system *system;
    pfaff_context *context;
    assert_ok(pfaff_context_create(&context));
    if (pfaff_system_parse(&system, text, context) != PFAFF_OK)
        fail_msg("%s", pfaff_context_message(context));
    pfaff_context_free(context);
    assert_true(system->is_sparse);
    system->is_sparse = is_sparse;
    assert_ok(pfaff__protect(&system->job, find_islands, system));
    pfaff_integrator *run = run_of_system(system);
    assert_ok(pfaff_integrator_set_engine(run, PFAFF_ENGINE_REFERENCE));
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-9));
    return run;
}

static double statistic(pfaff_integrator *run, pfaff_statistic which)
{
    return pfaff_integrator_statistic(run, which);
}

static void expect_alike(pfaff_integrator *a, pfaff_integrator *b, pfaff_quantity quantity, double share)
{
    size_t count = pfaff_system_count(a->system, quantity);
    double *values = calloc(2 * count + 1, sizeof *values);
    for (size_t i = 0; i < 2; i++) {
        if (pfaff_integrator_get_all(i ? b : a, quantity, values + i * count, count) != PFAFF_OK)
            fail_msg("%s", pfaff_integrator_message(i ? b : a));
    }
    double within = share * pfaff__largest(values, count) + (share > 0 ? 1e-12 : 0); /* all may be zero */
    for (size_t i = 0; i < count; i++)
        assert_near(values[i], values[count + i], within);
    free(values);
}

static void expect_as_dense(const char *text, pfaff_method method, double step, double until, double share)
{
    pfaff_integrator *runs[2] = {large(text, true), large(text, false)};
    size_t groups[2][512] = {{0}};
    for (size_t i = 0; i < 2; i++) {
        assert_ok(pfaff_integrator_set_method(runs[i], method));
        assert_ok(pfaff_integrator_set_step(runs[i], step));
        advance(runs[i], until);
        assert_ok(pfaff_integrator_get_redundancy(runs[i], groups[i], COUNT(groups[i])));
    }
    assert_memory_equal(groups[0], groups[1], sizeof groups[0]);
    assert_near(statistic(runs[0], PFAFF_STAT_RANK), statistic(runs[1], PFAFF_STAT_RANK), 0);
    assert_near(statistic(runs[0], PFAFF_STAT_EVENTS), statistic(runs[1], PFAFF_STAT_EVENTS), 0);
    const pfaff_quantity quantities[] = {PFAFF_POSITIONS, PFAFF_VELOCITIES, PFAFF_ACCELERATIONS,
                                         PFAFF_MULTIPLIERS, PFAFF_STATES};
    for (size_t i = 0; i < COUNT(quantities); i++)
        expect_alike(runs[0], runs[1], quantities[i], share);
    pfaff_integrator_free(runs[0]);
    pfaff_integrator_free(runs[1]);
}

static void expect_refusal(const char *text, pfaff_status status, const char *words)
{
    pfaff_integrator *run = large(text, true);
    assert_int_equal(pfaff_integrator_start(run), status);
    assert_contains(pfaff_integrator_message(run), words);
    pfaff_integrator_free(run);
}

/* Unit links from the origin. `start` and `mass` may use the bead's number i. */
static model_text chain(int links, const char *start, const char *mass, const char *rest)
{
    model_text model = {0};
    append(&model,
           "const N = %d\nparam m = 1\ncoord x[1..N], y[1..N]\nlet x[0] = 0, y[0] = 0\ngravity [0, -10]\n"
           "for i in 1..N\n%s\nbody b[i]: mass %s, at [x[i], y[i]]\n"
           "constraint link[i]: norm([x[i] - x[i-1], y[i] - y[i-1]]) = 1\nend\n%s",
           links, start, mass, rest);
    return model;
}

static const char hanging[] = "start x[i] = 0, y[i] = -i", tilted[] = "start x[i] = 0.6*i, y[i] = -0.8*i";

static void each_link_carries_all_below_it(void **state)
{
    pfaff_integrator *run = large(chain(3000, "guess y[i] = -1.1*i", "m", "").text, true);
    advance(run, 1e-4);
    assert_near(get(run, "y[3000]"), -3000, 1e-8);
    assert_near(get(run, "lambda(link[1])"), -30000, 1e-6);
    assert_near(get(run, "lambda(link[2001])"), -10000, 1e-6);
    pfaff_integrator_free(run);
}

static void a_spinning_necklace_has_the_tension_of_its_polygon(void **state)
{
    pfaff_integrator *run =
        large("const N = 200\ncoord x[1..N], y[1..N]\nlet x[0] = x[N], y[0] = y[N]\nfor i in 1..N\n"
              "start [x[i], y[i]] = rot(2*pi*i/N)*[1, 0], [x[i], y[i]]' = rot(2*pi*i/N)*[0, 3]\n"
              "body b[i]: mass 2, at [x[i], y[i]]\n"
              "constraint link[i]: norm([x[i] - x[i-1], y[i] - y[i-1]]) = 2*sin(pi/N)\nend\n",
              true);
    advance(run, 0.01);
    assert_near(get(run, "y[200]"), sin(0.03), 1e-9);
    assert_near(get(run, "lambda(link[77])"), -2 * 9 / (2 * sin(PI / 200)), 1e-5);
    pfaff_integrator_free(run);
}

static void each_column_of_the_net_swings_as_the_chain_does(void **state)
{
    pfaff_integrator *runs[2];
    for (size_t i = 0; i < 2; i++) {
        pfaff_system *system;
        assert_ok(pfaff_system_create(&system, NULL));
        assert_ok(pfaff_system_override(system, "N", "10"));
        assert_ok(pfaff_system_override(system, i ? "g" : "kick", i ? "9.81" : "0"));
        assert_ok(pfaff_system_add_file(system, i ? "doc/examples/chain.pfaff" : "doc/examples/net.pfaff"));
        runs[i] = run_of_system(system);
        assert_ok(pfaff_integrator_set_tolerance(runs[i], 1e-9));
        advance(runs[i], 0.1);
    }
    assert_near(get(runs[0], "y[10,4]"), get(runs[1], "x[10]"), 1e-8);
    assert_near(get(runs[0], "lambda(warp[1,7])"), get(runs[1], "lambda(link[1])"), 1e-4);
    pfaff_integrator_free(runs[0]);
    pfaff_integrator_free(runs[1]);
}

/* Each knot hangs on one to three of the last few, so there are branches, loops, and rods to spare. Rows are
 * written at many scales. */
static void draw_truss(model_text *model, uint64_t *seed, unsigned most_rods)
{
    enum { KNOTS = 36 };
    append(model, "gravity [0, -10]\ncoord x[0..%d], y[0..%d]\n", KNOTS, KNOTS);
    append(model, "part rod(a, b, A, B, s)\nconstraint c: s*norm(a - b) = s*norm(A - B)\nend\n");
    for (unsigned i = 0; i <= KNOTS; i++) {
        append(model, "let p[%u] = [x[%u], y[%u]], P[%u] = [%.2f, %.2f]\n", i, i, i, i,
               0.4 * i + uniform(seed, 0, 0.2), i % 3 + uniform(seed, 0, 0.5));
        append(model, "guess p[%u] = P[%u], y[%u]' = %.1f\nbody b[%u]: mass %.2f, at p[%u]\n", i, i, i,
               uniform(seed, -1, 1), i, exp(uniform(seed, -2, 2)), i);
        for (unsigned back = 1 + pick(seed, 2), rods = 1 + pick(seed, most_rods); rods-- && back <= i; back++)
            append(model, "use r[%u,%u]: rod(p[%u], p[%u], P[%u], P[%u], %.2f)\n", i, back, i, i - back, i,
                   i - back, exp(uniform(seed, -2, 2)));
    }
    append(model, "constraint pivot: p[0] = P[0]\n");
}

static void random_trusses_agree_with_lapack(void **state)
{
    uint64_t seed = 4;
    for (unsigned k = 0; k < 16; k++) {
        model_text model = {0};
        draw_truss(&model, &seed, 1 + k % 4);
        expect_as_dense(model.text, PFAFF_METHOD_RK4, 1e-3, k < 4 ? 2e-3 : 0, 1e-9);
    }
}

static void bodies_on_doubled_hinges_agree_with_lapack(void **state)
{
    expect_as_dense("gravity [0, 0, -10]\nbody b[0]: mass 1, inertia 1, free at [0, 0, 0]\n"
                    "ball top: b[0], ground, at [0, 0, 1]\nfor i in 1..13\nlet axis[i] = [sin(i), cos(i), 0]\n"
                    "body b[i]: mass i, inertia diag(0.1, 0.2, 0.25), free at [i, 0, -i]\n"
                    "hinge j[i]: b[i], b[i-1], at [i - 0.5, 0, -i], about axis[i]\nend\n"
                    "ball again: b[3], b[2], at [2.5, 0, -3] + axis[3]\nguess j[7].angle' = 2\n",
                    PFAFF_METHOD_RK4, 1e-2, 2e-2, 1e-9);
}

static void light_and_massless_parts_agree_with_lapack(void **state)
{
    const char *bent = "start x[i] = 0.6*i, y[i] = -0.8*i\nguess x[i]' = sin(i)";
    /* Between links in line, the light bead turns a position's last digit into 1e-6 of acceleration. So it
     * sits at a corner, or where the positions are exact. */
    const char *light = "if(i > 19 and i < 21, 1e-8, 1)";
    const char *corner = "start x[i] = 0.6*i, y[i] = 0.8*abs(i - 20) - 16\nguess x[i]' = sin(i)";
    const char *plumb = "start x[i] = 0, y[i] = -i, x[i]' = sin(i)";
    expect_as_dense(chain(40, corner, light, "").text, PFAFF_METHOD_AUTO, 0, 0, 1e-7);
    expect_as_dense(chain(40, plumb, light, "").text, PFAFF_METHOD_AUTO, 0, 0, 1e-7);
    const char *lever = "coord u\nconstraint lever: u = 2*x[7] + x[30]^2/50\nforce 3 on u\n";
    for (int k = 0; k < 2; k++) {
        model_text rest = {0};
        append(&rest, "%skinetic %s*u'^2\n", lever, k ? "1e-18" : "0");
        expect_as_dense(chain(40, bent, "1", rest.text).text, PFAFF_METHOD_RK4, 1e-3, 2e-3, 1e-10);
    }
}

static void a_mass_may_be_taken_away_after_compiling(void **state)
{
    model_text model =
        chain(40, tilted, "1", "coord u\nkinetic m*u'^2\nconstraint c: u = x[7] + x[30]\nforce 3 on u");
    pfaff_integrator *runs[2] = {large(model.text, true), large(model.text, false)};
    for (size_t i = 0; i < 2; i++)
        set(runs[i], "m", 0);
    expect_alike(runs[0], runs[1], PFAFF_ACCELERATIONS, 1e-10);
    expect_alike(runs[0], runs[1], PFAFF_MULTIPLIERS, 1e-10);
    pfaff_integrator_free(runs[0]);
    pfaff_integrator_free(runs[1]);
}

static void units_change_no_answer(void **state)
{
    static const double units[][3] = {{1, 1, 1}, {1e-9, 1, 1e12}, {1e6, 1e-6, 1e-15}};
    double first = 0;
    for (size_t k = 0; k < COUNT(units); k++) {
        model_text model = {0};
        append(&model,
               "const N = 60, a = %g, b = %g, m = %g\ncoord u[1..N], v[1..N]\nlet p[0] = [0, 0]\ngravity [0, "
               "-10]\n"
               "for i in 1..N\nlet p[i] = [a*u[i], b*v[i]]\nstart u[i] = 0.6*i/a, v[i] = -0.8*i/b\n"
               "body bead[i]: mass m, at p[i]\nconstraint link[i]: norm(p[i] - p[i-1]) = 1\nend\n"
               "constraint again: norm(p[9] - p[8]) = 1\noutput pull = lambda(again)/m\n",
               units[k][0], units[k][1], units[k][2]);
        pfaff_integrator *run = large(model.text, true);
        advance(run, 0.05);
        first = k ? first : get(run, "pull");
        assert_near(statistic(run, PFAFF_STAT_RANK), 60, 0);
        assert_near(get(run, "pull"), first, 1e-6 * fabs(first));
        assert_near(get(run, "lambda(link[9])") / units[k][2], first, 1e-6 * fabs(first));
        pfaff_integrator_free(run);
    }
}

/* The weight of the beads above a link less that of those below: the tensions of least norm sum to zero. */
static void a_taut_chain_shares_its_weight_between_its_ends(void **state)
{
    pfaff_integrator *run =
        large(chain(500, hanging, "1", "constraint foot: norm([x[N], y[N] + N + 1]) = 1").text, true);
    assert_near(get(run, "lambda(link[1])"), -2500, 1e-7);
    assert_near(get(run, "lambda(foot)"), 2500, 1e-7);
    assert_near(statistic(run, PFAFF_STAT_RANK), 500, 0);
    pfaff_integrator_free(run);
    run = large(chain(500, hanging, "1", "constraint foot: y[N] + N = 1e-5*x[N]").text, true);
    assert_ok(pfaff_integrator_start(run));
    assert_near(statistic(run, PFAFF_STAT_RANK), 501, 0);
    pfaff_integrator_free(run);
}

static void what_is_wrong_is_named(void **state)
{
    expect_refusal(chain(50, tilted, "if(i < N, 1, 0)", "").text, PFAFF_E_SINGULAR,
                   "nothing determines the motion of 'x[50]', 'y[50]': it takes");
    expect_refusal(chain(50, tilted, "1", "coord u, v\nkinetic (u' - v')^2").text, PFAFF_E_SINGULAR,
                   "motion of 'u', 'v':");
    expect_refusal(chain(50, "start x[i] = 0, y[i] = -i - if(i > 20, 0.5, 0)", "1", "").text, PFAFF_E_ASSEMBLY,
                   "'link[21]'");
    expect_refusal(chain(50, "guess y[i] = -i", "1", "start y[N] = -60").text, PFAFF_E_ASSEMBLY, " more");
    expect_refusal(chain(300, "guess y[i] = -i", "1", "start x[N]' = 0, y[N]' = 1").text, PFAFF_E_ASSEMBLY,
                   "not moved to suit the velocities");
}

static void a_stretched_guess_is_assembled_at_the_nearest_point(void **state)
{
    const char *arc = "guess x[i] = 1.05*N*sin(i/N), y[i] = 1.05*N*(cos(i/N) - 1), y[i]' = 1";
    expect_as_dense(chain(36, arc, "1", "start x[20] + y[30] = 7.5").text, PFAFF_METHOD_AUTO, 0, 0, 1e-5);
    pfaff_integrator *run = large(chain(600, arc, "1", "").text, true);
    assert_ok(pfaff_integrator_start(run));
    const double *x = run->y, *y = x + 600;
    double pull[2] = {0};
    for (size_t i = 600; i-- > 1;) { /* there, the pulls towards the guesses beyond a link add up along it */
        pull[0] += 630 * sin((double)(i + 1) / 600) - x[i];
        pull[1] += 630 * (cos((double)(i + 1) / 600) - 1) - y[i];
        assert_near(hypot(x[i] - x[i - 1], y[i] - y[i - 1]), 1, 1e-10);
        assert_near(pull[0] * (y[i] - y[i - 1]) - pull[1] * (x[i] - x[i - 1]), 0,
                    1e-7 * hypot(pull[0], pull[1]));
    }
    pfaff_integrator_free(run);
}

static void contacts_agree_with_lapack(void **state)
{
    const char *floor = "constraint floor: y[N] >= -0.8*N - 0.001, restitution 0.2\n"
                        "constraint rub: x[N]' = 0, limit 0.1*lambda(floor)\n";
    expect_as_dense(chain(34, tilted, "1", floor).text, PFAFF_METHOD_RK4, 5e-3, 0.035, 1e-7);
    expect_as_dense(chain(34, tilted, "1", floor).text, PFAFF_METHOD_MOREAU, 5e-3, 0.05, 1e-7);

    /* More self-stresses than contacts, and the least sharing would have the prop pull. */
    const char *prop = "for i in 1..5\nconstraint twin[i]: norm([x[i] - x[i-1], y[i] - y[i-1]]) = 1\nend\n"
                       "constraint prop: y[N] >= -N\nconstraint lid: y[3] <= -3\n";
    expect_as_dense(chain(34, hanging, "1", prop).text, PFAFF_METHOD_AUTO, 0, 0, 1e-8);
}

static const char stiff[] = "state z = 0\nrate z = 1e5*(lambda(link[3]) + x[9]'' - z)\nforce 1e-3*z on x[5]\n"
                            "coord u\nconstraint c: u = x[2]*y[2]\nfor i in 2..N\n"
                            "let bend[i] = x[i] - 2*x[i-1] + x[i-2]\npotential 1e6*bend[i]^2\n"
                            "dissipation 1e4*bend[i]'^2\nend\n";

/* Only with an exact Jacobian does Newton's method take the same iterations. */
static void implicit_steps_agree_with_dense_ones(void **state)
{
    model_text model = chain(34, tilted, "1", stiff);
    pfaff_integrator *runs[2] = {large(model.text, true), large(model.text, false)};
    for (size_t i = 0; i < 2; i++) {
        assert_ok(pfaff_integrator_set_method(runs[i], PFAFF_METHOD_RADAU));
        assert_ok(pfaff_integrator_set_tolerance(runs[i], 1e-5));
        assert_ok(pfaff_integrator_set_step(runs[i], 0.02));
        advance(runs[i], 0.08);
    }
    expect_alike(runs[0], runs[1], PFAFF_VELOCITIES, 1e-8);
    expect_alike(runs[0], runs[1], PFAFF_STATES, 1e-8);
    assert_near(statistic(runs[0], PFAFF_STAT_EVALUATIONS), statistic(runs[1], PFAFF_STAT_EVALUATIONS), 0);
    pfaff_integrator_free(runs[0]);
    pfaff_integrator_free(runs[1]);
}

static void *count_allocation(void *user, size_t size)
{
    ++*(long *)user;
    return memset(malloc(size), 0xA5, size);
}

static void release(void *user, void *block)
{
    free(block);
}

/* Overdamped springs creep to where each carries all below it. */
static void the_default_turns_implicit_without_allocating_and_a_copy_follows(void **state)
{
    long calls = 0;
    pfaff_context *context;
    pfaff_system *system;
    assert_ok(pfaff_context_create_with_allocator(&context, count_allocation, release, &calls));
    assert_ok(pfaff_system_parse(
        &system,
        "const N = 320\ncoord y[1..N]\nlet y[0] = 0\nfor i in 1..N\nkinetic y[i]'^2/2\n"
        "potential y[i] + 1e8/2*(y[i] - y[i-1])^2\ndissipation 1e7/2*(y[i]' - y[i-1]')^2\nend",
        context));
    pfaff_integrator *run = run_of_system(system), *copy;
    assert_ok(pfaff_integrator_set_tolerance(run, 1e-6));
    assert_ok(pfaff_integrator_start(run));
    long before = calls;
    advance(run, 0.2);
    assert_int_equal(calls, before);
    assert_true(statistic(run, PFAFF_STAT_IMPLICIT_STEPS) > 0);
    assert_ok(pfaff_integrator_copy(&copy, run));
    advance(run, 3);
    advance(copy, 3);
    expect_alike(run, copy, PFAFF_VELOCITIES, 0);
    assert_near(get(run, "y[320]"), -320 * 321 / 2e8, 1e-9);
    assert_true(statistic(run, PFAFF_STAT_STEPS) < 2000);
    pfaff_integrator_free(run);
    pfaff_integrator_free(copy);
    pfaff_context_free(context);
}

static void dense_analyses_are_refused_with_their_cause(void **state)
{
    pfaff_integrator *run = large(chain(2000, hanging, "m", "").text, true);
    pfaff_modes *modes;
    assert_int_equal(pfaff_modes_create(&modes, run), PFAFF_E_LIMIT);
    assert_contains(pfaff_integrator_message(run), "modes need dense matrices, which for 4000 coordinates");
    assert_int_equal(pfaff_integrator_set_sensitivities(run, (const char *[]){"m"}, 1), PFAFF_E_LIMIT);
    assert_contains(pfaff_integrator_message(run), "sensitivities need dense matrices");
    assert_near(get(run, "lambda(link[1])"), -20000, 1e-6);
    pfaff_integrator_free(run);
}

static void sensitivities_follow_shared_loads(void **state)
{
    pfaff_integrator *run = large(chain(34, hanging, "m", "constraint twin: 2*y[1] = -2").text, true);
    double slope;
    assert_ok(pfaff_integrator_set_sensitivities(run, (const char *[]){"m"}, 1));
    assert_ok(pfaff_integrator_get_sensitivity(run, "lambda(twin)", 0, &slope));
    assert_near(slope, 340 * 2.0 / 5, 1e-8);
    pfaff_integrator_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_link_carries_all_below_it),
        cmocka_unit_test(a_spinning_necklace_has_the_tension_of_its_polygon),
        cmocka_unit_test(each_column_of_the_net_swings_as_the_chain_does),
        cmocka_unit_test(random_trusses_agree_with_lapack),
        cmocka_unit_test(bodies_on_doubled_hinges_agree_with_lapack),
        cmocka_unit_test(light_and_massless_parts_agree_with_lapack),
        cmocka_unit_test(a_mass_may_be_taken_away_after_compiling),
        cmocka_unit_test(units_change_no_answer),
        cmocka_unit_test(a_taut_chain_shares_its_weight_between_its_ends),
        cmocka_unit_test(what_is_wrong_is_named),
        cmocka_unit_test(a_stretched_guess_is_assembled_at_the_nearest_point),
        cmocka_unit_test(contacts_agree_with_lapack),
        cmocka_unit_test(implicit_steps_agree_with_dense_ones),
        cmocka_unit_test(the_default_turns_implicit_without_allocating_and_a_copy_follows),
        cmocka_unit_test(dense_analyses_are_refused_with_their_cause),
        cmocka_unit_test(sensitivities_follow_shared_loads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

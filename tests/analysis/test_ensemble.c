/* Ensembles. These tests also run under ThreadSanitizer. */
#include "pendulum.h"
#include "support.h"
#include <pthread.h>

enum { MOST_MEMBERS = 600, MOST_COLUMNS = 64 };

typedef struct {
    size_t next, stop_at;
    pthread_t thread;
    double row[MOST_MEMBERS][MOST_COLUMNS];
    pfaff_status status[MOST_MEMBERS];
    char message[256];
} results;

static results found, expected;

static pfaff_status keep(void *user, size_t member, const double *row, size_t count, pfaff_status status,
                         const char *message)
{
    results *r = user;
    assert_int_equal(member, r->next++);
    assert_true(pthread_equal(r->thread, pthread_self()));
    assert_int_equal(status < 0, message[0] != 0);
    memcpy(r->row[member], row, count * sizeof *row);
    r->status[member] = status;
    if (status < 0)
        (void)snprintf(r->message, sizeof r->message, "%s", message);
    return r->next == r->stop_at ? PFAFF_E_CALLBACK : PFAFF_OK;
}

static results *cleared(results *r)
{
    memset(r, 0, sizeof *r);
    r->thread = pthread_self();
    return r;
}

/* It takes over the run. */
static pfaff_ensemble *range_of(pfaff_integrator *run, const char *name, double from, double to, size_t count)
{
    pfaff_ensemble *e = NULL;
    assert_ok(pfaff_ensemble_create(&e, run));
    pfaff_integrator_free(run);
    assert_ok(pfaff_ensemble_vary(e, name, from, to, count));
    return e;
}

static void run_all(pfaff_ensemble *e, double until, size_t lanes, size_t threads, results *r)
{
    size_t members = pfaff_ensemble_count(e, PFAFF_TALLY_MEMBERS);
    assert_ok(pfaff_ensemble_set_lanes(e, lanes));
    assert_ok(pfaff_ensemble_set_threads(e, threads));
    assert_ok(pfaff_ensemble_run(e, until, 0, members, keep, cleared(r)));
    assert_int_equal(r->next, members);
}

static double cell(const pfaff_ensemble *e, size_t member, const char *name)
{
    size_t column = 0;
    while (pfaff_ensemble_name(e, column) && strcmp(pfaff_ensemble_name(e, column), name) != 0)
        column++;
    assert_non_null(pfaff_ensemble_name(e, column));
    return found.row[member][column];
}

/* On a processor that has lanes. */
static void assert_in_lanes(const pfaff_ensemble *e, size_t least, size_t most)
{
    if (pfaff_ensemble_count(e, PFAFF_TALLY_LANES) > 1)
        assert_in_range(pfaff_ensemble_count(e, PFAFF_TALLY_IN_LANES), least, most);
}

static void a_grid_of_pendulums_follows_the_closed_form(void **state)
{
    pfaff_ensemble *e = range_of(run_of_example("pendulum"), "release", 0, 3, 11);
    assert_ok(pfaff_ensemble_vary(e, "l", 0.01, 3, 5));
    for (size_t lanes = 1; lanes <= 8; lanes = lanes == 1 ? 4 : 2 * lanes) {
        run_all(e, 2, lanes, 1, &found);
        assert_in_lanes(e, 50, 55); /* at rest, a series may be all rounding */
        for (size_t k = 0; k < 55; k++) {
            size_t outer = k / 5;
            double l = cell(e, k, "l"), release = cell(e, k, "release"),
                   angle = pendulum_angle(release, 2 * sqrt(9.81 / l));
            assert_near(release, 3 * (double)outer / 10, 0);
            assert_near(l, 0.01 + 2.99 * (double)(k % 5) / 4, 1e-15);
            assert_near(cell(e, k, "t"), 2, 0);
            assert_near(cell(e, k, "x"), l * sin(angle), 1e-8 * l);
            assert_near(cell(e, k, "tension"), 0.5 * 9.81 * (3 * cos(angle) - 2 * cos(release)), 1e-7);
        }
    }
    pfaff_ensemble_free(e);
}

static const char *const varied_models[] = {
    /* A start that needs assembly, and products in loops. */
    "param p = 1\ncoord x, y, a, b\nstart a' = p, b' = 2\nkinetic (x'^2 + y'^2 + a'^2*(2 + sin(b)) + b'^2)/2\n"
    "potential y + cos(b)\nconstraint rolling: [x', y'] = b'*[cos(a), sin(a)]\n",
    /* Functions that are calls, a state, an input, the time, and a root. */
    "param p = 1\ninput u = 0.3\ncoord x\nstart x = p\nstate z = 0\nrate z = exp(-x^2)*x''\nlagrangian x'^2/2 "
    "- sqrt(1 + x^2)\n"
    "force u*tanh(z) + sin(3*t) on x\noutput w = atan2(x, 2 + z) + abs(x')\n",
    /* Friction that holds for some and slips for others. */
    "param p = 1\ncoord x, y\nkinetic (x'^2 + y'^2)/2\npotential y^2/2\nstart y = p\nforce y + t/10 on x\n"
    "constraint rough: x' = 0, limit 1.5\n",
    /* A kink and an event that only some reach. */
    "param p = 1\ncoord x\nstart x' = p\nlagrangian (x'^2 - x^2)/2 - 5*max(0, x - 1.2)^2\nevent out: x = "
    "-1.75, stop\n",
};

static void every_width_matches_the_reference(void **state)
{
    for (size_t i = 0; i < COUNT(varied_models); i++) {
        pfaff_integrator *run = run_of(varied_models[i]);
        assert_ok(pfaff_integrator_set_engine(run, PFAFF_ENGINE_REFERENCE));
        pfaff_ensemble *reference = range_of(run, "p", 0.2, 2, 13),
                       *e = range_of(run_of(varied_models[i]), "p", 0.2, 2, 13);
        run_all(reference, 5, 0, 2, &expected);
        assert_int_equal(pfaff_ensemble_count(reference, PFAFF_TALLY_IN_LANES), 0);
        for (size_t lanes = 1; lanes <= 8; lanes = lanes == 1 ? 4 : 2 * lanes) {
            run_all(e, 5, lanes, 1, &found);
            assert_in_lanes(e, i < 2 ? 13 : i == 2 ? 9 : 7, i < 2 ? 13 : i == 2 ? 9 : 7);
            assert_memory_equal(found.status, expected.status, sizeof found.status);
            for (size_t k = 0; k < 13 * MOST_COLUMNS; k++)
                assert_near(found.row[k / MOST_COLUMNS][k % MOST_COLUMNS],
                            expected.row[k / MOST_COLUMNS][k % MOST_COLUMNS], 1e-8);
        }
        pfaff_ensemble_free(reference);
        pfaff_ensemble_free(e);
    }
}

static void threads_chunks_and_widths_change_no_bit(void **state)
{
    uint64_t seed = 5;
    for (size_t i = 0; i < COUNT(varied_models); i++) {
        size_t members = i == 1 ? MOST_MEMBERS : 50;
        pfaff_ensemble *e = range_of(run_of(varied_models[i]), "p", 0.2, 2, members);
        run_all(e, 3, 8, 1, &expected);
        run_all(e, 3, 4, 5, &found);
        assert_memory_equal(found.row, expected.row, sizeof found.row);
        assert_ok(pfaff_ensemble_set_lanes(e, 0));
        for (size_t first = cleared(&found)->next, count; first < members; first += count) {
            count = 1 + pick(&seed, (unsigned)(members - first + 1) / 2);
            assert_ok(pfaff_ensemble_set_threads(e, 1 + pick(&seed, 3)));
            assert_ok(pfaff_ensemble_run(e, 3, first, count, keep, &found));
        }
        assert_memory_equal(found.row, expected.row, sizeof found.row);
        pfaff_ensemble_free(e);
    }
}

/* With x'' = 2 x^3 and x' = x^2, x = p/(1 - p t) has a pole at 1/p. A mass must not be negative. */
static void each_member_has_its_own_status(void **state)
{
    pfaff_ensemble *e =
        range_of(run_of("param p = 0.1, m = 1\ncoord x\nstart x = p, x' = p^2\nbody b: mass m, at [x, 0]\n"
                        "potential -m*x^4/2\nuntil 4*m\n"),
                 "m", -1, 1, 2);
    assert_ok(pfaff_ensemble_list(e, (const char *const[]){"p"}, 1, (const double[]){0.1, 0.5, 0.2}, 3));
    run_all(e, NAN, 0, 2, &found);
    for (size_t k = 0; k < 3; k++) {
        assert_int_equal(found.status[k], PFAFF_E_MODEL);
        assert_true(isnan(cell(e, k, "t")));
    }
    assert_near(cell(e, 3, "x"), 0.1 / 0.6, 1e-11);
    assert_true(found.status[4] < 0);
    assert_near(cell(e, 4, "t"), 2, 1e-6);
    assert_contains(found.message, "blows up");
    assert_near(cell(e, 5, "x"), 1, 1e-10);
    assert_in_lanes(e, 2, 2);
    pfaff_ensemble_free(e);
}

static void starts_inputs_and_extremes(void **state)
{
    pfaff_integrator *run = run_of("input u = 0\ncoord x\nlagrangian (x'^2 - x^2)/2\nforce u on x\n");
    for (int has_summary = 0; has_summary < 2; has_summary++) {
        pfaff_integrator *copy = NULL;
        assert_ok(pfaff_integrator_copy(&copy, run));
        assert_ok(pfaff_integrator_set_summary(copy, has_summary));
        set(copy, "x", 1);
        pfaff_ensemble *e = range_of(copy, "x'", 1, 2, 3);
        assert_ok(pfaff_ensemble_vary(e, "u", -1, 1, 3));
        run_all(e, 7, 0, 2, &found);
        for (size_t k = 0; k < 9; k++) {
            double u = cell(e, k, "u(0)"), v = cell(e, k, "x'(0)");
            assert_near(cell(e, k, "x"), u + (1 - u) * cos(7) + v * sin(7), 1e-10);
            if (has_summary)
                assert_near(cell(e, k, "min(x)"), u - hypot(1 - u, v), 1e-10);
        }
        pfaff_ensemble_free(e);
    }
    pfaff_integrator_free(run);
}

/* The slow root of s^2 + c s + 1 is all that is left by the end. */
static void a_stiff_member_leaves_the_lanes(void **state)
{
    pfaff_ensemble *e =
        range_of(run_of("param c = 3\ncoord x\nstart x = 1\nlagrangian (x'^2 - x^2)/2\ndissipation c/2*x'^2\n"),
                 "c", 10, 1e7, 2);
    run_all(e, 100, 0, 1, &found);
    assert_in_lanes(e, 1, 1);
    for (size_t k = 0; k < 2; k++) {
        double c = cell(e, k, "c"), slow = 2 / (c + sqrt(c * c - 4));
        assert_near(cell(e, k, "x"), exp(-100 * slow) / (1 - slow * slow), 1e-10);
    }
    pfaff_ensemble_free(e);
}

static pfaff_status cancel_soon(void *calls, double t)
{
    assert_true(pthread_equal(found.thread, pthread_self()));
    return ++*(int *)calls > 50 ? PFAFF_E_CANCELLED : PFAFF_OK;
}

static void a_monitor_or_the_receiver_ends_the_call(void **state)
{
    int calls = 0;
    pfaff_integrator *run = run_of_example("pendulum");
    cleared(&found);
    assert_ok(pfaff_integrator_set_monitor(run, cancel_soon, &calls));
    pfaff_ensemble *e = range_of(run, "release", 0.1, 1, 40);
    assert_ok(pfaff_ensemble_set_threads(e, 3));
    for (size_t lanes = 0; lanes < 2; lanes++) {
        calls = 0;
        assert_ok(pfaff_ensemble_set_lanes(e, lanes));
        assert_int_equal(pfaff_ensemble_run(e, 1e7, 0, 40, keep, cleared(&found)), PFAFF_E_CANCELLED);
        assert_int_equal(found.next, 0);
    }
    calls = -1000000;
    found.stop_at = 11;
    assert_int_equal(pfaff_ensemble_run(e, 1, 0, 40, keep, &found), PFAFF_E_CALLBACK);
    assert_int_equal(found.next, 11);
    assert_contains(pfaff_ensemble_message(e), "member 10");
    pfaff_ensemble_free(e);
}

static void refusals_name_their_cause_and_change_nothing(void **state)
{
    pfaff_ensemble *e =
        range_of(run_of("param mass = 1, k = 1\ncoord x\nlagrangian mass*x'^2 - k*x^2\n"), "k", 1, 2, 2);
    static const struct {
        const char *name;
        double to;
        size_t count;
        const char *message;
    } cases[] = {{"mas", 2, 2, "'mass'"},
                 {"energy", 2, 2, "cannot be varied"},
                 {"k", 2, 2, "twice"},
                 {"mass", 2, 0, "too few"},
                 {"mass", 2, 1, "at least two"},
                 {"mass", NAN, 2, "finite"},
                 {"mass", 2, SIZE_MAX, "too many"},
                 {NULL, 2, 2, "unknown"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_equal(pfaff_ensemble_vary(e, cases[i].name, 1, cases[i].to, cases[i].count),
                         PFAFF_E_ARGUMENT);
        assert_contains(pfaff_ensemble_message(e), cases[i].message);
    }
    assert_int_equal(pfaff_ensemble_list(e, (const char *const[]){"mass", "x"}, 2, (const double[]){1, NAN}, 1),
                     PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_ensemble_run(e, 1, 1, 2, keep, &found), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_ensemble_run(e, NAN, 0, 2, keep, &found), PFAFF_E_ARGUMENT);
    assert_contains(pfaff_ensemble_message(e), "'until'");
    assert_int_equal(pfaff_ensemble_count(e, PFAFF_TALLY_MEMBERS), 2);
    assert_int_equal(pfaff_ensemble_count(e, PFAFF_TALLY_VARIED), 1);
    pfaff_ensemble_free(e);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_of_pendulums_follows_the_closed_form),
        cmocka_unit_test(every_width_matches_the_reference),
        cmocka_unit_test(threads_chunks_and_widths_change_no_bit),
        cmocka_unit_test(each_member_has_its_own_status),
        cmocka_unit_test(starts_inputs_and_extremes),
        cmocka_unit_test(a_stiff_member_leaves_the_lanes),
        cmocka_unit_test(a_monitor_or_the_receiver_ends_the_call),
        cmocka_unit_test(refusals_name_their_cause_and_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

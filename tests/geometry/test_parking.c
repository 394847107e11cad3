/* A path is the shortest if it arrives and no other path to its end is shorter. So the tests drive paths of
 * their own, of all the words that can be shortest, and ask for the way to where those end. */
#include "support.h"
#include <float.h>

enum { NUMBERS = 2 * PFAFF_PARKING_SEGMENTS };

typedef struct {
    double segments[NUMBERS], length;
    char word[NUMBERS + 1]; /* such as L+S+R- */
} path;

static const double origin[3] = {0, 0, 0};

/* About the centre of each arc, and not along its chord as the library goes. */
static void drive(const double from[3], const double *segments, double to[3])
{
    long double x = 0, y = 0, turn = 0, sine = sin(from[2]), cosine = cos(from[2]);
    for (int i = 0; i < NUMBERS && segments[i + 1] != 0; i += 2) {
        double curvature = segments[i], length = segments[i + 1];
        if (curvature == 0) {
            x += length * cosine;
            y += length * sine;
            continue;
        }
        long double s = sin(curvature * length), c = cos(curvature * length);
        long double next_sine = sine * c + cosine * s, next_cosine = cosine * c - sine * s;
        x += (next_sine - sine) / curvature;
        y -= (next_cosine - cosine) / curvature;
        sine = next_sine;
        cosine = next_cosine;
        turn += curvature * length;
    }
    to[0] = (double)(from[0] + x);
    to[1] = (double)(from[1] + y);
    to[2] = (double)(from[2] + turn);
}

static void check_form(path *p, double radius, pfaff_gears gears)
{
    double sum = 0;
    int i = 0;
    for (; i < NUMBERS && p->segments[i + 1] != 0; i += 2) {
        double curvature = p->segments[i], length = p->segments[i + 1];
        assert_true(curvature == 0 || fabs(curvature) == 1 / radius);
        assert_true(length > 0 || gears == PFAFF_GEARS_BOTH);
        assert_true(i == 0 || curvature != p->segments[i - 2]);
        p->word[i] = "RSL"[1 + (curvature > 0) - (curvature < 0)];
        p->word[i + 1] = "-+"[length > 0];
        sum += fabs(length);
    }
    for (; i < NUMBERS; i++)
        assert_true(p->segments[i] == 0);
    assert_true(sum == p->length);
}

/* Every path that a test asks for must be well formed, and arrive but for rounding and `miss` radii. */
static path find_within(const double from[3], const double to[3], double radius, pfaff_gears gears, double miss)
{
    path p = {0};
    double end[3];
    assert_ok(pfaff_parking_find(from, to, radius, gears, p.segments, &p.length, NULL));
    check_form(&p, radius, gears);
    drive(from, p.segments, end);
    double headings = 2 + fabs(from[2]) + fabs(to[2]), places = fabs(from[0]) + fabs(from[1]);
    double within = miss * radius + 16 * DBL_EPSILON * (places + headings * (radius + p.length));
    assert_near(end[0], to[0], within);
    assert_near(end[1], to[1], within);
    assert_near(sin((end[2] - to[2]) / 2), 0, miss + 16 * DBL_EPSILON * headings);
    return p;
}

static path find(const double from[3], const double to[3], double radius, pfaff_gears gears)
{
    return find_within(from, to, radius, gears, 0);
}

static void scatter(uint64_t *seed, double reach, double pose[3])
{
    pose[0] = uniform(seed, -reach, reach);
    pose[1] = uniform(seed, -reach, reach);
    pose[2] = uniform(seed, -PI, PI);
}

static void expect(double x, double y, double heading, pfaff_gears gears, const char *word, double length)
{
    path p = find(origin, (double[]){x, y, heading}, 1, gears);
    assert_near(p.length, length, 1e-14 * length);
    if (word)
        assert_string_equal(p.word, word);
}

static void lengths_have_their_closed_forms(void **state)
{
    for (pfaff_gears gears = PFAFF_GEARS_BOTH; gears <= PFAFF_GEARS_FORWARD; gears++) {
        expect(0, 0, 0, gears, "", 0);
        expect(sin(2 * PI), 0, 2 * PI, gears, "", 0);
        expect(3, 0, 0, gears, "S+", 3);
        expect(1, -1, -PI / 2, gears, "R+", PI / 2);
        expect(2, 2, 0, gears, "L+R+", PI);
        expect(1, 4, PI / 2, gears, "L+S+", PI / 2 + 3);
        expect(4, 4, PI / 2, gears, "L+S+L+", PI / 2 + 3 * sqrt(2));
        expect(4, 2, 0, gears, "L+S+R+", PI / 3 + 2 * sqrt(3));
    }
    expect(-2, 0, 0, PFAFF_GEARS_BOTH, "S-", 2);
    expect(0, 0, PI, PFAFF_GEARS_BOTH, NULL, PI);
    expect(0, 0, -0.3, PFAFF_GEARS_BOTH, NULL, 0.3);
    expect(-2, 0, 0, PFAFF_GEARS_FORWARD, NULL, 2 * PI + 2);
    expect(0, 1, 0, PFAFF_GEARS_FORWARD, NULL, 2 * PI + 1);
    expect(0, 0, PI, PFAFF_GEARS_FORWARD, NULL, 7 * PI / 3);
    expect(-1, 1, -PI / 2, PFAFF_GEARS_FORWARD, "L+", 3 * PI / 2);
}

static void tiny_and_huge_moves_keep_their_digits(void **state)
{
    for (int power = -12; power <= 12; power++) {
        double d = pow(10, power);
        expect(d, 0, 0, PFAFF_GEARS_FORWARD, "S+", d);
        expect(-d, 0, 0, PFAFF_GEARS_BOTH, "S-", d);
        expect(-d, 0, 0, PFAFF_GEARS_FORWARD, NULL, 2 * PI + d);
        if (power > 0) {
            expect(0, d, PI, PFAFF_GEARS_FORWARD, "L+S+L+", PI + d - 2);
            continue;
        }
        /* A shift to the side is four arcs, t u u t, with cos u = 1 - (4d + d^2)/16. */
        double u = 2 * asin(sqrt((4 * d + d * d) / 32)), t = atan2(sin(u), 2 - cos(u));
        expect(0, d, 0, PFAFF_GEARS_BOTH, NULL, 2 * (t + u));
        expect(0, 0, d, PFAFF_GEARS_BOTH, NULL, d);
        expect(sin(d), 1 - cos(d), d, PFAFF_GEARS_FORWARD, "L+", d);
    }
    uint64_t seed = 5;
    for (int k = 0; k < 5000; k++) {
        double to[3], reach = pow(10, uniform(&seed, -12, 12));
        scatter(&seed, reach, to);
        to[2] *= k % 2 ? 1 : fmin(reach, 1);
        double both = find(origin, to, 1, PFAFF_GEARS_BOTH).length;
        assert_true(both >= fmax(hypot(to[0], to[1]), fabs(to[2])) * (1 - 1e-14));
        assert_true(both <= find(origin, to, 1, PFAFF_GEARS_FORWARD).length * (1 + 1e-14));
    }
}

/* Each pose is the goal from the two before it, which makes a triangle. */
static void lengths_are_a_metric(void **state)
{
    uint64_t seed = 1;
    double poses[3][3] = {{0}}, before[2] = {0, 0};
    for (int k = 0; k < 100000; k++) {
        double *a = poses[k % 3], *b = poses[(k + 1) % 3], *c = poses[(k + 2) % 3];
        scatter(&seed, 0.2 + k / 20000.0, c);
        for (pfaff_gears gears = PFAFF_GEARS_BOTH; gears <= PFAFF_GEARS_FORWARD; gears++) {
            double next = find(b, c, 1, gears).length, direct;
            assert_ok(pfaff_parking_find(a, c, 1, gears, NULL, &direct, NULL));
            assert_true(direct <= before[gears] + next + 1e-12);
            before[gears] = next;
        }
        double back;
        assert_ok(pfaff_parking_find(c, b, 1, PFAFF_GEARS_BOTH, NULL, &back, NULL));
        assert_near(back, before[PFAFF_GEARS_BOTH], 1e-12);
        assert_true(back <= before[PFAFF_GEARS_FORWARD] + 1e-12);
    }
}

/* The words of Reeds and Shepp that begin with L+, and then those of Dubins. After each side and gear comes
 * the length: q is a quarter turn, u is shared, m is over half a turn, and a dot is free. */
static const char *const shapes[] = {"L+.S+.L+.",    "L+.S+.R+.",    "L+.R-.L+.",    "L+.R-.L-.",
                                     "L+.R+.L-.",    "L+.R+uL-uR-.", "L+.R-uL-uR+.", "L+.R-qS-.L-.",
                                     "L+.R-qS-.R-.", "L+.S+.R+qL-.", "L+.S+.L+qR-.", "L+.R-qS-.L-qR+.",
                                     "L+.S+.L+.",    "L+.S+.R+.",    "L+.R+mL+."};
enum { WITH_REVERSE = 12 };

/* The two bits of `image` exchange the sides and the gears. `lengths` has one for each segment. */
static path make_path(const char *shape, int image, const double *lengths, double radius)
{
    path p = {0};
    size_t count = 0;
    for (size_t i = 0; *shape; i++, shape += 3) {
        int side = ((shape[0] == 'L') - (shape[0] == 'R')) * (image & 1 ? -1 : 1);
        bool is_forward = (shape[1] == '+') != (image >> 1);
        double length = shape[2] == 'q' ? PI / 2 : lengths[shape[2] == 'u' ? 1 : i] + (shape[2] == 'm') * PI;
        if (length == 0)
            continue;
        p.segments[count] = side / radius;
        p.word[count++] = "RSL"[1 + side];
        p.segments[count] = (is_forward ? length : -length) * radius;
        p.word[count++] = "-+"[is_forward];
        p.length += length * radius;
    }
    return p;
}

static path find_no_longer(const double from[3], const path *made, double radius, pfaff_gears gears,
                           double excess)
{
    double to[3];
    drive(from, made->segments, to);
    bool may_spare_a_loop = gears == PFAFF_GEARS_FORWARD && made->length > PI * radius;
    path found = find_within(from, to, radius, gears, may_spare_a_loop ? 3e-10 : 0);
    if (found.length > made->length + excess)
        fail_msg("from %.17g,%.17g,%.17g to %.17g,%.17g,%.17g, %s is %g longer than %s", from[0], from[1],
                 from[2], to[0], to[1], to[2], found.word, found.length - made->length, made->word);
    return found;
}

static void every_word_wins_somewhere_and_is_never_missed(void **state)
{
    uint64_t seed = 2;
    for (size_t shape = 0; shape < COUNT(shapes); shape++) {
        pfaff_gears gears = shape < WITH_REVERSE ? PFAFF_GEARS_BOTH : PFAFF_GEARS_FORWARD;
        for (int image = 0; image < (shape < WITH_REVERSE ? 4 : 2); image++) {
            int wins = 0;
            for (int k = 0; k < 600; k++) {
                double from[3], lengths[PFAFF_PARKING_SEGMENTS];
                scatter(&seed, 3, from);
                for (size_t i = 0; i < COUNT(lengths); i++)
                    lengths[i] = uniform(&seed, 0.01, 1) * (k % 2 ? PI / 2 : gears ? 2 * PI : PI);
                path made = make_path(shapes[shape], image, lengths, 1);
                wins += strcmp(find_no_longer(from, &made, 1, gears, 1e-11).word, made.word) == 0;
            }
            if (wins == 0)
                fail_msg("image %d of %s never wins", image, shapes[shape]);
        }
    }
}

/* Segments that vanish put the goal on a turning circle, straight ahead, or on a circle that touches. */
static void degenerate_words_cost_no_extra_turn(void **state)
{
    static const double special[] = {0, 0, 0, 1e-12, 1e-6, 1e-3, PI / 3, PI / 2, 1, 2, PI};
    uint64_t seed = 3;
    for (int k = 0; k < 30000; k++) {
        double from[3], lengths[PFAFF_PARKING_SEGMENTS], radius = pow(10, uniform(&seed, -3, 3));
        double reach = k % 3 ? 1 : 1e6;
        scatter(&seed, k % 5 ? reach * radius : 0, from);
        from[2] *= k % 7 ? 1 : 1000;
        for (size_t i = 0; i < COUNT(lengths); i++)
            lengths[i] = special[pick(&seed, COUNT(special))];
        pfaff_gears gears = k % 2 ? PFAFF_GEARS_BOTH : PFAFF_GEARS_FORWARD;
        size_t shape = gears ? WITH_REVERSE + pick(&seed, 3) : pick(&seed, WITH_REVERSE);
        path made = make_path(shapes[shape], (int)pick(&seed, gears ? 2 : 4), lengths, radius);

        /* A length may change as the square root of a shift to the side. */
        find_no_longer(from, &made, radius, gears, 8 * radius * sqrt(DBL_EPSILON * (reach + fabs(from[2]))));
    }
}

static void lines_and_arcs_are_one_segment_from_any_pose(void **state)
{
    uint64_t seed = 4;
    for (int k = 0; k < 6000; k++) {
        double from[3], radius = pow(10, uniform(&seed, -2, 2)), reach = pow(10, uniform(&seed, 0, 9));
        scatter(&seed, reach * radius, from);
        from[2] += k % 5 ? 0 : 2 * PI * pick(&seed, 1000000);
        pfaff_gears gears = k % 2 ? PFAFF_GEARS_BOTH : PFAFF_GEARS_FORWARD;
        double length = uniform(&seed, 0.01, gears ? 6.28 : 3.14);
        path made = make_path(k % 3 ? "L+." : "S+.", (int)pick(&seed, gears ? 2 : 4), &length, radius);
        assert_string_equal(find_no_longer(from, &made, radius, gears, 1e-6 * radius).word, made.word);
    }
}

static void a_goal_in_eleven_decimals_costs_no_extra_turn(void **state)
{
    static const double cases[][4] = {
        {0, 0, 6.28318530718, 0},           {1, 1, 1.57079632680, PI / 2},
        {0, -2, 3.14159265359, PI},         {2, 2, -6.28318530718, PI},
        {-1, 3, 1.57079632679, 3 * PI / 2}, {0.86602540378, 0.5, 1.04719755120, PI / 3}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_near(find_within(origin, cases[i], 1, PFAFF_GEARS_FORWARD, 1e-10).length, cases[i][3], 1e-10);

    /* A goal that is clearly inside the circle, for the size of the move, does cost one. */
    assert_true(find(origin, (double[]){1 - 1e-8, 1, PI / 2}, 1, PFAFF_GEARS_FORWARD).length > 2 * PI);
    expect(0, 1e-12, 0, PFAFF_GEARS_FORWARD, NULL, 2 * PI + 1e-12);
}

static void a_lattice_of_poses_is_symmetric_and_has_no_slivers(void **state)
{
    for (int k = 0; k < 13 * 13 * 25; k++) {
        int row = k / 13 % 13, turn = k / (13 * 13);
        double to[3] = {k % 13 - 6, row - 6, (turn - 12) * PI / 6}, mirrored[3] = {to[0], -to[1], -to[2]};
        for (pfaff_gears gears = PFAFF_GEARS_BOTH; gears <= PFAFF_GEARS_FORWARD; gears++) {
            path p = find(origin, to, 2, gears);
            assert_near(find(origin, mirrored, 2, gears).length, p.length, 1e-13);
            double back_from[3] = {to[0], to[1], to[2] + PI};
            assert_near(find(back_from, (double[]){0, 0, PI}, 2, gears).length, p.length, 1e-13);
            for (int i = 1; i < NUMBERS; i += 2)
                assert_true(p.segments[i] == 0 || fabs(p.segments[i]) > 1e-6);
        }
    }
}

static void scale_rigid_motions_and_whole_turns_change_nothing(void **state)
{
    uint64_t seed = 6;
    for (int k = 0; k < 4000; k++) {
        double to[3], from[3], scale = pow(10, uniform(&seed, -100, 100));
        scatter(&seed, 4, to);
        scatter(&seed, 100 * scale, from);
        double s = sin(from[2]) * scale, c = cos(from[2]) * scale;
        double moved[3] = {from[0] + c * to[0] - s * to[1], from[1] + s * to[0] + c * to[1],
                           from[2] + to[2] + 2 * PI * pick(&seed, 20)};
        pfaff_gears gears = k % 2 ? PFAFF_GEARS_BOTH : PFAFF_GEARS_FORWARD;
        assert_near(find(from, moved, scale, gears).length / scale, find(origin, to, 1, gears).length, 1e-11);
    }
    assert_near(find((double[]){1e12, 0, 0}, (double[]){1e12, 0, 1e-5}, 1, PFAFF_GEARS_BOTH).length, 1e-5,
                1e-18);

    /* The cosine and the sine of 1e22, by exact reduction. */
    double ahead[3] = {5 * 0.5232147853951389, 5 * -0.8522008497671888, 1e22};
    assert_near(find((double[]){0, 0, 1e22}, ahead, 1, PFAFF_GEARS_FORWARD).length, 5, 1e-14);
}

static void expect_pose(const double *from, const double *segments, double distance, const double *expected)
{
    double pose[3];
    assert_ok(pfaff_parking_sample(from, segments, distance, pose));
    for (int i = 0; i < 3; i++)
        assert_near(pose[i], expected[i], 1e-14 * (1 + fabs(expected[i])));
}

static void samples_follow_the_path_and_stop_at_its_ends(void **state)
{
    double from[3] = {1, 2, 2.5 * PI}, segments[NUMBERS] = {0.5, PI, 0, -3, -0.5, -PI};
    expect_pose(from, segments, -1, from);
    expect_pose(from, segments, PI / 2, (double[]){sqrt(2) - 1, 2 + sqrt(2), 2.75 * PI});
    expect_pose(from, segments, PI + 1, (double[]){0, 4, 3 * PI});
    expect_pose(from, segments, 99, (double[]){4, 6, 3.5 * PI});

    /* The last arc is lost in the sum of the lengths, and must be driven all the same. */
    expect_pose(origin, (double[NUMBERS]){0, 1e20, 1, PI / 2}, 1e20, (double[]){1e20, 1, PI / 2});
    assert_ok(pfaff_parking_sample(from, segments, PI, from));
    assert_near(from[0], -1, 1e-14);
    assert_near(from[1], 4, 1e-14);
}

static void refuse(const double *from, const double *to, double radius, int gears, const char *cause)
{
    pfaff_context *context;
    double length = 7;
    assert_ok(pfaff_context_create(&context));
    assert_true(pfaff_parking_find(from, to, radius, (pfaff_gears)gears, NULL, &length, NULL) < PFAFF_OK);
    assert_true(pfaff_parking_find(from, to, radius, (pfaff_gears)gears, NULL, &length, context) < PFAFF_OK);
    assert_contains(pfaff_context_message(context), cause);
    assert_true(length == 7);
    assert_ok(pfaff_parking_find(origin, origin, 1, PFAFF_GEARS_BOTH, NULL, NULL, context));
    assert_string_equal(pfaff_context_message(context), "");
    pfaff_context_free(context);
}

static void bad_arguments_are_refused_by_name(void **state)
{
    double segments[NUMBERS] = {0, 1}, pose[3];
    for (int i = 0; i < 6; i++) {
        double bad[3] = {0, 0, 0}, value = bad[i % 3] = i < 3 ? NAN : -INFINITY;
        refuse(bad, origin, 1, 0, "first pose");
        refuse(origin, bad, 1, 1, "last pose");
        assert_int_equal(pfaff_parking_sample(bad, segments, 1, pose), PFAFF_E_ARGUMENT);
        assert_int_equal(pfaff_parking_sample(origin, segments, value, pose), PFAFF_E_ARGUMENT);
        assert_int_equal(pfaff_parking_sample(origin, (double[NUMBERS]){[9] = value}, 0, pose),
                         PFAFF_E_ARGUMENT);
    }
    const double radii[] = {0, -1, NAN, INFINITY, 1e-320};
    for (size_t i = 0; i < COUNT(radii); i++)
        refuse(origin, origin, radii[i], 0, "radius");
    refuse(NULL, origin, 1, 0, "NULL");
    refuse(origin, NULL, 1, 0, "NULL");
    refuse(origin, origin, 1, 2, "gears");
    refuse(origin, (double[]){1, 0, 0}, 1e-200, 0, "too far apart");
    refuse((double[]){-1e308, 0, 0}, (double[]){1e308, 0, 0}, 1e300, 0, "too far apart");
    refuse(origin, (double[]){0, 0, 3}, 1e308, 0, "longer than");
    assert_int_equal(pfaff_parking_sample(NULL, segments, 1, pose), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_parking_sample(origin, NULL, 1, pose), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_parking_sample(origin, segments, 1, NULL), PFAFF_E_ARGUMENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lengths_have_their_closed_forms),
        cmocka_unit_test(tiny_and_huge_moves_keep_their_digits),
        cmocka_unit_test(lengths_are_a_metric),
        cmocka_unit_test(every_word_wins_somewhere_and_is_never_missed),
        cmocka_unit_test(degenerate_words_cost_no_extra_turn),
        cmocka_unit_test(lines_and_arcs_are_one_segment_from_any_pose),
        cmocka_unit_test(a_goal_in_eleven_decimals_costs_no_extra_turn),
        cmocka_unit_test(a_lattice_of_poses_is_symmetric_and_has_no_slivers),
        cmocka_unit_test(scale_rigid_motions_and_whole_turns_change_nothing),
        cmocka_unit_test(samples_follow_the_path_and_stop_at_its_ends),
        cmocka_unit_test(bad_arguments_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

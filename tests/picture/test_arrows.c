/* Where the arrows are and what they show, against closed forms and Newton's law. */
#include "picture/picture.h"
#include "support.h"

/* With one row, that of time t. It frees the run. */
static pfaff_picture *picture_at(pfaff_integrator *run, double t)
{
    pfaff_picture *p;
    advance(run, t);
    assert_ok(pfaff_picture_create(&p, run, NULL, 0));
    assert_ok(pfaff_integrator_run(run, t, 0, pfaff_picture_add_rows, p));
    pfaff_integrator_free(run);
    return p;
}

static void assert_vector(const double *found, const double *expected, double within)
{
    for (size_t i = 0; i < 3; i++)
        assert_near(found[i], expected[i], within);
}

static void assert_arrow(const pfaff_picture *p, size_t index, const char *name, pfaff__wrench expected)
{
    const pfaff__wrench *found = &p->wrenches[index];
    double force = hypot(expected.force[0], hypot(expected.force[1], expected.force[2]));
    assert_string_equal(p->arrows.at[index].name, name);
    assert_vector(found->at, expected.at, 1e-7 * p->size);
    assert_vector(found->force, expected.force, 1e-7 * force + 1e-30);
    assert_vector(found->torque, expected.torque, 1e-7 * (force * p->size + fabs(expected.torque[2])));
}

static size_t count_figures(const pfaff_picture *p, pfaff__shape_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < p->figures.count; i++)
        count += p->figures.at[i].kind == kind;
    return count;
}

static void a_rod_pulls_the_same_in_any_coordinates(void **state)
{
    for (int polar = 0; polar < 2; polar++) {
        pfaff_integrator *run = run_of_example(polar ? "polar_pendulum" : "pendulum");
        advance(run, 0.4);
        double angle = polar ? get(run, "φ") : atan2(get(run, "x"), -get(run, "y"));
        double tension = 0.5 * 9.81 * (3 * cos(angle) - 2 * cos(60 * DEG)), s = sin(angle), c = cos(angle);
        pfaff_picture *p = picture_at(run, 0.4);
        assert_arrow(p, 0, "rod", (pfaff__wrench){{1.2 * s, -1.2 * c}, {-tension * s, tension * c}});
        assert_int_equal(count_figures(p, SHAPE_ROD), 1);
        pfaff_picture_free(p);
    }
}

static void a_string_pulls_both_its_masses(void **state)
{
    pfaff_picture *p = picture_at(run_of_example("atwood"), 0.5);
    size_t left = p->wrenches[0].at[0] > 0;
    assert_arrow(p, left, "string", (pfaff__wrench){{-0.25, -1.25}, {0, 48}});
    assert_arrow(p, !left, "string", (pfaff__wrench){{0.25, -0.75}, {0, 48}});
    pfaff_picture_free(p);
}

static void the_ground_pushes_a_rolling_disk_at_its_contact_in_any_unit(void **state)
{
    for (int power = -6; power <= 6; power += 6) {
        double unit = pow(10, power);
        model_text model = {0};
        append(&model,
               "param r = 0.3*%g\ncoord x, y, heading, lean, spin\nstart lean = 0.3, spin' = 8\n"
               "let frame = rotz(heading)*rotx(lean)\ngravity [0, 0, -9.81*%g]\n"
               "body disk: mass 2, at [x, y, 0] + frame*[0, 0, r], inertia r^2*diag(1/2, 1, 1/2), turned "
               "frame*roty(spin)\nconstraint rolling: [x', y'] = r*spin'*[cos(heading), sin(heading)]\n"
               "output newton = 2*disk.at''",
               unit, unit);
        pfaff_integrator *run = run_of(model.text);
        advance(run, 0.7);
        pfaff__wrench expected = {{get(run, "x"), get(run, "y")}, {get(run, "newton.x"), get(run, "newton.y")}};
        pfaff_picture *p = picture_at(run, 0.7);
        assert_arrow(p, 0, "rolling", expected);
        assert_int_equal(count_figures(p, SHAPE_DISK), 1);
        const double *disk = p->scene.out;
        assert_near(hypot(disk[3] - disk[0], hypot(disk[4] - disk[1], disk[5] - disk[2])), 0.3 * unit,
                    1e-9 * unit);
        pfaff_picture_free(p);
    }
}

static void a_ladder_is_pushed_at_its_ends(void **state)
{
    pfaff_picture *p = picture_at(run_of_example("ladder"), 0);
    double s = sin(70 * DEG), c = cos(70 * DEG), weight = 98.1;
    assert_arrow(p, 0, "wall", (pfaff__wrench){{0, 4 * s}, {0.75 * weight * s * c}});
    assert_arrow(p, 1, "floor", (pfaff__wrench){{4 * c}, {0, weight * (1 - 0.75 * c * c)}});
    pfaff_picture_free(p);
}

static void a_slope_pushes_a_drawn_cylinder_at_its_rim(void **state)
{
    pfaff_picture *p = picture_at(run_of_example("cylinder"), 1);
    double s = sin(20 * DEG), c = cos(20 * DEG), along = 9.81 * s / 3, normal = 2 * 9.81 * c, grip = 2 * along;
    assert_arrow(p, 0, "ground", (pfaff__wrench){{along * c, -along * s}, {normal * s, normal * c}});
    assert_arrow(p, 1, "rolling", (pfaff__wrench){{along * c, -along * s}, {-grip * c, grip * s}});
    pfaff_picture_free(p);
}

static void a_contact_has_its_load_and_its_friction_and_euler_parameters_have_nothing(void **state)
{
    pfaff_picture *p = picture_at(run_of_example("billiard"), 0.1);
    double weight = 0.17 * 9.81, x = 0.2 - 0.2 * 9.81 * 0.005;
    assert_arrow(p, 0, "cloth", (pfaff__wrench){{x}, {0, 0, weight}});
    assert_arrow(p, 1, "cloth.friction", (pfaff__wrench){{x}, {-0.2 * weight}});
    pfaff_picture_free(p);

    p = picture_at(run_of_example("heavy_top"), 0.3);
    assert_int_equal(p->arrows.at[0].tries, 0);
    assert_int_equal(p->arrowless.count, 0);
    pfaff_picture_free(p);
}

static void a_pin_bears_the_weight_and_a_drive_its_moment(void **state)
{
    pfaff_picture *p = picture_at(run_of("gravity [0, -10]\nbody bar: mass 3, inertia 1, free at [2, 1]\n"
                                         "pin A: bar, ground, at [1, 1]\ndrive A.angle = 0"),
                                  1);
    assert_arrow(p, 0, "A", (pfaff__wrench){{1, 1}, {0, 30}});
    assert_arrow(p, 1, "A.angle", (pfaff__wrench){{2, 1}, {0}, {0, 0, 30}});
    assert_int_equal(
        count_figures(p, SHAPE_LINK) + count_figures(p, SHAPE_PIN) + count_figures(p, SHAPE_SUPPORT), 3);
    pfaff_picture_free(p);
}

/* Many forces on the arm do the same work as the wall's. */
static void no_arrow_is_guessed_where_the_coordinates_do_not_tell(void **state)
{
    for (int variant = 0; variant < 4; variant++) {
        model_text model = {0};
        append(&model,
               "coord a, b\nstart a = 1\nguess b = -1\ngravity [0, -10]\nlet turn = %s\n"
               "let elbow = rot(a)*[1, 0], tip = elbow + rot(turn)*[1, 0]\n"
               "body upper: mass 1, at elbow/2, inertia 0.1, turned a\n"
               "body lower: mass 1, at (elbow + tip)/2, inertia 0.1, turned turn\n"
               "constraint wall: tip.x = 1.2\n%s",
               variant % 2 ? "b" : "a + b", variant / 2 ? "draw force [lambda(wall), 0] at tip" : "");
        pfaff_integrator *run = run_of(model.text);
        double push = get(run, "lambda(wall)"), height = sin(1) - sqrt(1 - pow(1.2 - cos(1), 2));
        pfaff_picture *p = picture_at(run, 0);
        assert_int_equal(p->arrows.count, 1);
        assert_int_equal(p->arrows.at[0].misses, variant < 2);
        if (variant >= 2)
            assert_arrow(p, 0, "wall", (pfaff__wrench){{1.2, height}, {push}});
        pfaff_picture_free(p);
    }
}

static void a_drawn_force_can_be_an_output_with_accelerations(void **state)
{
    pfaff_picture *p =
        picture_at(run_of("coord y\nkinetic y'^2\nconstraint hook: y = 3*t^2\n"
                          "output pull = [0, 2*y'']\ndraw force pull, at [1, y], label \"pull\""),
                   1);
    assert_arrow(p, 0, "pull", (pfaff__wrench){{1, 3}, {0, 12}});
    pfaff_picture_free(p);
}

static void only_a_distance_is_taken_for_a_rod(void **state)
{
    static const char *const rows[] = {"norm([x - 1, y - 2]) = 3", "y = x^2 - 1", "y = -1",
                                       "(x - 1)^2 + 2*(y - 2)^2 = 18", "norm([x - 1 - t, y - 2]) = 3"};
    for (size_t i = 0; i < 5; i++) {
        model_text model = {0};
        append(&model, "coord x, y\nguess x = 1, y = -1\nkinetic x'^2 + y'^2\nconstraint c: %s", rows[i]);
        pfaff_picture *p = picture_at(run_of(model.text), 0);
        assert_int_equal(count_figures(p, SHAPE_ROD), i == 0);
        if (i == 0)
            assert_vector(p->scene.out + 3 * p->figures.at[2].first, (double[]){1, 2, 0}, 1e-12);
        pfaff_picture_free(p);
    }
    pfaff_picture *p = picture_at(run_of_example("chain"), 0);
    assert_int_equal(count_figures(p, SHAPE_ROD), 10);
    pfaff_picture_free(p);
}

static void a_curve_runs_over_its_range_and_follows_the_parameters(void **state)
{
    pfaff_integrator *run = run_of("param a = 1\ncoord q\nkinetic q'^2\ndraw curve s in -a..2*a, [s, s^2 + t]");
    set(run, "a", 3);
    pfaff_picture *p = picture_at(run, 5);
    size_t count = p->figures.at[0].count;
    for (size_t k = 0; k < count; k++) {
        double s = -3 + 9.0 * (double)k / (double)(count - 1);
        assert_vector(p->scene.out + 3 * k, (double[]){s, s * s + 5, 0}, 1e-12);
    }
    pfaff_picture_free(p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rod_pulls_the_same_in_any_coordinates),
        cmocka_unit_test(a_string_pulls_both_its_masses),
        cmocka_unit_test(the_ground_pushes_a_rolling_disk_at_its_contact_in_any_unit),
        cmocka_unit_test(a_ladder_is_pushed_at_its_ends),
        cmocka_unit_test(a_slope_pushes_a_drawn_cylinder_at_its_rim),
        cmocka_unit_test(a_contact_has_its_load_and_its_friction_and_euler_parameters_have_nothing),
        cmocka_unit_test(a_pin_bears_the_weight_and_a_drive_its_moment),
        cmocka_unit_test(no_arrow_is_guessed_where_the_coordinates_do_not_tell),
        cmocka_unit_test(a_drawn_force_can_be_an_output_with_accelerations),
        cmocka_unit_test(only_a_distance_is_taken_for_a_rod),
        cmocka_unit_test(a_curve_runs_over_its_range_and_follows_the_parameters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

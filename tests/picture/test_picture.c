/* What a picture keeps of its rows, the draw statement, and the calls. */
#include "picture/picture.h"
#include "support.h"
#include <glob.h>

static pfaff_status count_bytes(void *user, const char *text, size_t length)
{
    *(size_t *)user += length;
    return memchr(text, 0, length) ? PFAFF_E_FILE : PFAFF_OK;
}

static size_t size_of(pfaff_picture *p)
{
    size_t size = 0;
    assert_ok(pfaff_picture_write(p, count_bytes, &size));
    return size;
}

static void a_spike_in_any_row_is_kept_and_so_are_both_ends(void **state)
{
    pfaff_integrator *run = run_of_example("pendulum");
    uint64_t seed = 5;
    for (size_t rows = 10002; rows < 50000; rows = 2 * rows - 1 + pick(&seed, 3)) {
        pfaff_picture *p;
        assert_ok(pfaff_picture_create(&p, run, (const char *[]){"t", "other"}, 2));
        size_t up = pick(&seed, (unsigned)rows), down = (up + 1) % rows, found = 0;
        for (size_t i = 0; i < rows; i++)
            assert_ok(pfaff_picture_add_rows(p,
                                             (double[]){(double)i, i == up     ? 7
                                                                   : i == down ? -7
                                                                   : i % 9     ? 0
                                                                               : NAN},
                                             2));
        for (size_t k = 0; k < p->buckets.count; k++) {
            found += p->spans[k].most == 7 && p->spans[k].t_most == (double)up;
            found += p->spans[k].least == -7 && p->spans[k].t_least == (double)down;
        }
        assert_int_equal(found, 2);
        size_t frames = pfaff__close_frames(p);
        assert_in_range(frames, 5002, 10003);
        for (size_t k = 0; k < frames; k++)
            assert_near(p->numbers[2 * k], (double)(k + 1 < frames ? k * p->frames.stride : rows - 1), 0);
        pfaff_picture_free(p);
    }
    pfaff_integrator_free(run);
}

static void drift_is_the_worst_residual_of_what_holds(void **state)
{
    pfaff_integrator *run =
        run_of("coord x, y, z\nstart x = 1\nkinetic x'^2 + y'^2 + z'^2\nconstraint a: x = 1\n"
               "constraint b: y >= 0\nconstraint c: z' = 0, limit 1");
    pfaff_picture *p;
    assert_ok(pfaff_picture_create(&p, run, (const char *[]){"t", "x", "y", "x'", "z'", "lambda(a)"}, 6));
    assert_ok(pfaff_picture_add_rows(p, (double[]){0, 0.75, 9, -2, 50, 0}, 6));
    assert_true(p->row[6] == 0.25 && p->row[7] == 2);
    assert_ok(pfaff_picture_add_rows(p, (double[]){1, 1, -0.5, 0, 50, 0}, 6));
    assert_true(p->row[6] == 0.5 && p->row[7] == 0);
    pfaff_picture_free(p);
    pfaff_integrator_free(run);
}

static void a_great_model_with_long_texts_stays_under_five_megabytes(void **state)
{
    pfaff_integrator *run =
        run_of("const N = 6000\ncoord x[1..N], y[1..N]\nfor i in 1..N\nbody b[i]: mass 1, at [x[i], y[i]]\n"
               "draw label \"<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<\", at [x[i], "
               "y[i]]\nend");
    pfaff_picture *p;
    char *text = memset(calloc(100000, 1), '<', 99999);
    assert_ok(pfaff_picture_create(&p, run, NULL, 0));
    double *row = calloc(p->columns, sizeof *row);
    for (size_t i = 0; i < 3000; i++) {
        row[0] = (double)i;
        assert_ok(pfaff_picture_add_event(p, row[0], PFAFF_EVENT_IMPACT, text));
        assert_ok(pfaff_picture_add_rows(p, row, i < 2 * p->frames.room ? p->columns : 0));
    }
    for (pfaff_caption caption = 0; caption <= PFAFF_CAPTION_MODEL; caption++)
        assert_ok(pfaff_picture_set_caption(p, caption, text));
    assert_in_range(size_of(p), 1000000, 5000000);
    assert_true(p->left_out > 0);
    free(text);
    free(row);
    pfaff_picture_free(p);
    pfaff_integrator_free(run);
}

static void every_example_has_a_picture(void **state)
{
    glob_t found;
    assert_int_equal(glob("doc/examples/*.pfaff", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        pfaff_system *system;
        pfaff_picture *p;
        assert_ok(pfaff_system_load(&system, found.gl_pathv[i], NULL));
        pfaff_integrator *run = run_of_system(system);
        assert_ok(pfaff_picture_create(&p, run, NULL, 0));
        assert_ok(pfaff_integrator_run(run, 0, 0, pfaff_picture_add_rows, p));
        pfaff_integrator_free(run);
        for (size_t k = 0; k < pfaff__pose_width(p); k++)
            assert_true(isfinite(p->poses[k]));
        pfaff_picture_free(p);
    }
    globfree(&found);
}

static void a_faulty_drawing_is_told_its_cure(void **state)
{
    static const char *const faults[][2] = {
        {"draw circle [x, y]", "draw rod [0, 0], [x, y]"},
        {"draw point x", "vectors of two or three"},
        {"draw point [x, y], [0, 0]", "takes no more points"},
        {"draw rod [x, y]", "needs more points"},
        {"draw rod [x, y], [0, 0, 0]", "a vector of 2"},
        {"draw disk [x, y]", "needs its 'radius'"},
        {"draw disk [x, y], radius 1, radius 2", "'radius' already"},
        {"draw disk [x, y], radius 1, about [0, 1]", "leave the axis out"},
        {"draw disk [x, y], radius 1, turned [1, 2]", "an angle, or a rotation"},
        {"draw curve [x, y]", "draw curve s in 0..pi"},
        {"draw force [x, y]", "needs its 'at'"},
        {"draw force [x'', 0], at [x, y]", "through an output"},
        {"draw point [x, y], colour \"red;\"", "a colour is written"},
        {"draw label pivot, at [0, 0]", "double quotes"},
    };
    pfaff_context *context;
    assert_ok(pfaff_context_create(&context));
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++) {
        pfaff_system *system;
        model_text model = {0};
        append(&model, "coord x, y\nkinetic x'^2 + y'^2\n%s", faults[i][0]);
        assert_int_equal(pfaff_system_parse(&system, model.text, context), PFAFF_E_MODEL);
        assert_contains(pfaff_context_message(context), faults[i][1]);
        assert_contains(pfaff_context_message(context), ":3:");
    }
    pfaff_context_free(context);
}

static void points_may_be_named_like_options(void **state)
{
    pfaff_integrator *run =
        run_of("coord q\nkinetic q'^2\nlet at = [q, 0], label = [1, 1], filled = [2, 2]\n"
               "draw rod at, label, filled, label \"rod\", color \"#123\"\ndraw disk at, radius 1");
    pfaff_picture *p;
    assert_ok(pfaff_picture_create(&p, run, NULL, 0));
    assert_int_equal(p->figures.at[0].count, 3);
    assert_string_equal(p->figures.at[0].label, "rod");
    pfaff_picture_free(p);
    pfaff_integrator_free(run);
}

static pfaff_status refuse_text(void *user, const char *text, size_t length)
{
    ++*(int *)user;
    return PFAFF_E_CANCELLED;
}

static void misuse_gets_a_status(void **state)
{
    pfaff_integrator *run = run_of_example("pendulum");
    pfaff_picture *p;
    int calls = 0;
    assert_int_equal(pfaff_picture_create(&p, NULL, NULL, 0), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_picture_create(&p, run, (const char *[]){"x", "t"}, 2), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_picture_create(&p, run, (const char *[]){"t", NULL}, 2), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_picture_create_car(&p, 0, NULL), PFAFF_E_ARGUMENT);
    assert_null(p);
    assert_ok(pfaff_picture_create(&p, run, (const char *[]){"t", "x"}, 2));
    assert_int_equal(pfaff_picture_write(p, refuse_text, &calls), PFAFF_E_ORDER);
    assert_int_equal(pfaff_picture_add_rows(p, (double[]){0, 1, 2}, 3), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_picture_add_rows(p, NULL, 2), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_picture_add_rows(p, (double[]){1, 1, 0, 1}, 4), PFAFF_E_ARGUMENT);
    assert_contains(pfaff_picture_message(p), "not fall");
    assert_int_equal(pfaff_picture_add_event(p, 0, (pfaff_event_kind)99, "e"), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_picture_set_caption(p, (pfaff_caption)99, ""), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_picture_write(p, refuse_text, &calls), PFAFF_E_CANCELLED);
    assert_int_equal(calls, 1);
    pfaff_picture_free(p);
    pfaff_integrator_free(run);
}

static void each_allocation_may_fail_and_rows_need_none(void **state)
{
    ration r = {.left = -1};
    pfaff_context *context = rationed_context(&r);
    pfaff_picture *p;
    long failures = 0;
    for (pfaff_status status;
         r.left = failures, (status = pfaff_picture_create_car(&p, 2, context)) != PFAFF_OK; failures++) {
        assert_int_equal(status, PFAFF_E_MEMORY);
        assert_int_equal(r.alive, 1);
    }
    assert_true(failures > 50);
    r.left = 0;
    assert_ok(pfaff_picture_add_rows(p, (double[]){0, 1, 2, 3, 0.5, 1}, 6));
    assert_true(size_of(p) > 10000 && r.left == 0);
    pfaff_picture_free(p);
    pfaff_context_free(context);
    assert_int_equal(r.alive, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spike_in_any_row_is_kept_and_so_are_both_ends),
        cmocka_unit_test(drift_is_the_worst_residual_of_what_holds),
        cmocka_unit_test(a_great_model_with_long_texts_stays_under_five_megabytes),
        cmocka_unit_test(every_example_has_a_picture),
        cmocka_unit_test(a_faulty_drawing_is_told_its_cure),
        cmocka_unit_test(points_may_be_named_like_options),
        cmocka_unit_test(misuse_gets_a_status),
        cmocka_unit_test(each_allocation_may_fail_and_rows_need_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

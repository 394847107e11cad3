#include "base/number.h"
#include "support.h"

static void every_number_reads_back_exactly(void **state)
{
    uint64_t seed = 7;
    for (int k = 0; k < 20000; k++) {
        double value = ldexp(uniform(&seed, 0.5, 1), (int)uniform(&seed, -1074, 1024)), back;
        char text[PFAFF_NUMBER_SIZE];
        assert_ok(pfaff_number_format(k % 2 ? -value : value, text, sizeof text));
        assert_true(fabs(strtod(text, NULL)) == value);
        assert_int_equal(pfaff__read_number(text + k % 2, &back), strlen(text + k % 2));
        assert_true(back == value);
    }
}

static void expect_digits_of_printf(double value)
{
    char expected[64];
    for (int digits = 15; digits <= 17; digits++) {
        (void)snprintf(expected, sizeof expected, "%.*g", digits, value);
        if (strtod(expected, NULL) == value)
            break;
    }
    assert_string_equal(pfaff__show_exact(value).text, expected);
}

static void digits_are_the_fewest_that_printf_needs(void **state)
{
    uint64_t seed = 3;
    for (int k = 0; k < 10000; k++) {
        expect_digits_of_printf(ldexp(uniform(&seed, -1, 1), (int)uniform(&seed, -900, 900)));
        expect_digits_of_printf(ldexp(uniform(&seed, -1, 1), (int)uniform(&seed, -20, 70)));
        expect_digits_of_printf((1 + pick(&seed, 100000)) * pow(10, (int)uniform(&seed, -25, 25)));
        expect_digits_of_printf(ldexp(1 + pick(&seed, 100000), (int)uniform(&seed, -40, 50)));
    }
    for (int power = -1000; power < 1000; power++) {
        const double edges[] = {ldexp(1, power), pow(10, power % 300)};
        for (size_t i = 0; i < COUNT(edges); i++) {
            expect_digits_of_printf(nextafter(edges[i], 0));
            expect_digits_of_printf(edges[i]);
            expect_digits_of_printf(nextafter(edges[i], INFINITY));
        }
    }
}

static void plain_numbers_stay_plain(void **state)
{
    assert_string_equal(pfaff__show_exact(0.1).text, "0.1");
    assert_string_equal(pfaff__show_exact(-0.0).text, "0");
    assert_string_equal(pfaff__show_exact(0.1 + 0.2).text, "0.30000000000000004");
    char short_text[3];
    assert_int_equal(pfaff_number_format(0.5, short_text, sizeof short_text), PFAFF_E_ARGUMENT);
}

static void a_number_ends_where_it_should(void **state)
{
    static const struct {
        const char *text;
        size_t length;
        double value;
    } cases[] = {{"1..5", 1, 1}, {"2e", 1, 2},  {"2e-3x", 4, 0.002}, {".5", 2, 0.5},
                 {"5.", 2, 5},   {"007", 3, 7}, {"0.00", 4, 0},      {"1e-999999999999", 15, 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        double value;
        assert_int_equal(pfaff__read_number(cases[i].text, &value), cases[i].length);
        assert_near(value, cases[i].value, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_number_reads_back_exactly),
        cmocka_unit_test(digits_are_the_fewest_that_printf_needs),
        cmocka_unit_test(plain_numbers_stay_plain),
        cmocka_unit_test(a_number_ends_where_it_should),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

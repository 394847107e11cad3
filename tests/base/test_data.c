/* CSV files as spreadsheets and loggers save them. */
#include "sheet.h"

static pfaff_data *load_bytes(const char *bytes, size_t length)
{
    sheet file = write_bytes(bytes, length);
    pfaff_data *data;
    pfaff_context *context;
    assert_ok(pfaff_context_create(&context));
    if (pfaff_data_load(&data, file.path, context) != PFAFF_OK)
        fail_msg("%s\n%s", bytes, pfaff_context_message(context));
    pfaff_context_free(context);
    assert_int_equal(remove(file.path), 0);
    return data;
}

static pfaff_data *load(const char *text)
{
    return load_bytes(text, strlen(text));
}

static void expect(pfaff_data *data, size_t column, const char *name, const double expected[3])
{
    double values[3];
    assert_int_equal(pfaff_data_rows(data), 3);
    assert_string_equal(pfaff_data_name(data, column), name);
    if (pfaff_data_get(data, column, values, 3) != PFAFF_OK)
        fail_msg("%s", pfaff_data_message(data));
    for (size_t i = 0; i < 3; i++)
        assert_true(values[i] == expected[i] || (isnan(values[i]) && isnan(expected[i])));
}

static void every_form_gives_the_same_numbers(void **state)
{
    static const struct {
        const char *text, *first, *second;
    } forms[] = {
        {"t,y\n0,1.125\n0.5,-2\n1,1200.5\n", "t", "y"},
        {"t;y\r\n0;1,125\r\n0,5;-2\r\n1;1200,5", "t", "y"},
        {"t\ty\r0\t1,125\r0,5\t-2\r1\t1.200,5\r", "t", "y"},
        {"  t (s)   y (m)\n  0   1,125\n  0,5  -2\n  1  1200,5\n", "t (s)", "y (m)"},
        {"t, \"x[1,2]\"\n0, \"1,125\"\n\"0,5\", -2\n1, \"1200,5\"\n", "t", "x[1,2]"},
        {"\"t\",\"a \"\"b\"\"\nc\"\n0,1.125\n.5,-2.\n+1,\"1,200.5\"\n", "t", "a \"b\" c"},
        {"Track 7, second survey;;\nRate;100;\n;;\nt;y;\n0;1,125;\n;;\n\n0,5;-2;\n1;1200,5;\n;;\n", "t", "y"},
        {"A survey\n0,1.125\n0.5,-2\n1,1.2005E+03\nEnd of data\n", "", ""},
        {"# made by hand\n# t y\n0 1.125\n# a pause\n5e-1 -2\n1 1200.5\n", "t", "y"},
        {"t,y\ns,m/s²\n0,1.125\n0.5,-2\n1,1200.5\n", "t", "y"},
        {"t,y\n-,-\n0,1.125\n0.5,-2\n1,1200.5\n", "t", "y"},
        {"Track;A\ns;z\n0;1.125\n0.5;-2\n1;1'200.5\n", "s", "z"},
        {"sep=:\nt:y\n0:1,125\n0,5:-2\n1:1200,5\n", "t", "y"},
        {"\xEF\xBB\xBFt;y\n0;1,125\xC2\xA0\n0,5;−2\n1;1\xC2\xA0"
         "200,5\n",
         "t", "y"},
        {"t;H\xF6he \x80\n0;1,125\n0,5;-2\n1;1200,5\n", "t", "Höhe €"},
        {"“t”,“y, in m”\n“0”,1.125\n0.5,—2\n1,“1,200.5”\n\x1A", "t", "y, in m"},
        {"ｔ，ｙ\u2028０，１．１２５\u20280.5，－2\u20281，12\u200B00.5", "t", "y"},
        {"t,Ho\u0308he，\u00B5\n0,1.125\n0.5,-2\n1,1200.5\n", "t", "H\u00F6he,\u03BC"},
        {"t,y,remark\n0,1.125,\"slow; 3 tries\"\n0.5,-2\n1,1200.5,run 2\n", "t", "y"},
    };
    for (size_t i = 0; i < COUNT(forms); i++) {
        pfaff_data *data = load(forms[i].text);
        expect(data, 0, forms[i].first, (double[]){0, 0.5, 1});
        expect(data, 1, forms[i].second, (double[]){1.125, -2, 1200.5});
        pfaff_data_free(data);
    }
}

static void utf_16_is_read_in_both_orders_with_or_without_its_mark(void **state)
{
    static const uint16_t text[] = u"\uFEFFt\tθ𝑥\r\n1\t−4\r\n2\t5\r\n3\t6\r\n";
    for (size_t form = 0; form < 4; form++) {
        char bytes[sizeof text] = {0};
        size_t length = 0, big = form & 1;
        for (size_t i = form / 2; text[i]; i++, length += 2) {
            bytes[length + big] = (char)(text[i] & 0xFF);
            bytes[length + 1 - big] = (char)(text[i] >> 8);
        }
        pfaff_data *data = load_bytes(bytes, length);
        expect(data, 1, "θ𝑥", (double[]){-4, 5, 6});
        pfaff_data_free(data);
    }
}

static void gaps_are_nan_and_text_spoils_only_its_column(void **state)
{
    pfaff_data *data = load("log\n\nwho,t,a,b\nAnn,1,,7\n\nBo,2,n/a,8\nCy,3,5\n");
    expect(data, 1, "t", (double[]){1, 2, 3});
    expect(data, 2, "a", (double[]){NAN, NAN, 5});
    expect(data, 3, "b", (double[]){7, 8, NAN});
    assert_int_equal(pfaff_data_columns(data), 4);
    assert_int_equal(pfaff_data_line(data, 1), 6);
    assert_int_equal(pfaff_data_get(data, 0, (double[3]){0}, 3), PFAFF_E_FILE);
    assert_contains(pfaff_data_message(data), ":4: 'Ann' in column 1 (who) is not a number");
    pfaff_data_free(data);
}

static void what_is_doubtful_is_refused_with_its_line(void **state)
{
    static const char *const cases[][2] = {
        {"t,y\n0,oops\n1,2\n2,3\n", ":2: 'oops' in column 2 (y) is not a number"},
        {"t,y\n#DIV/0!,1\n1,2\n2,3\n", ":2: '#DIV/0!'"},
        {"0,1\n1,2\nt,y\n2,3\n", ":3: 't'"},
        {"t,y\n0,1\n1,2\nTotal,3\n", ":4: 'Total'"},
        {"t,y\n0,1\n1,1e999\n", ":3: '1e999' in column 2 (y) is too large"},
        {"t\ty\n1\t1,250\n2\t2,500\n", ":2: '1,250' in column 2 (y) may have three decimals"},
        {"t;y\n1;750\n2;1.250\n", ":3: '1.250' in column 2 (y) may have three decimals"},
        {"t,y\n0,5,1,25\n1,5,2,25\n", ":2: this row has 4 cells, but the header names 2"},
        {"y\n1,5\n2,5\n", ":2: this row has 2 cells, but the header names 1"},
        {"t a b\n0 1 2\n1   3\n2 4 5\n", ":3: this row has 2 cells and line 2 has 3"},
        {"t,y\n0,\"1\n1,2\n", ":2: a quotation mark is never closed"},
        {"t,y\n", "has no rows of numbers"},
        {"", "has no rows of numbers"},
        {"t,y\n0,\x1B[31m1\n", ":2: this line has a terminal's colour codes"},
        {"PK\3\4", "save the sheet as CSV"},
    };
    pfaff_context *context;
    assert_ok(pfaff_context_create(&context));
    for (size_t i = 0; i < COUNT(cases); i++) {
        sheet file = write_sheet(cases[i][0]);
        pfaff_data *data;
        pfaff_status status = pfaff_data_load(&data, file.path, context);
        for (size_t column = 0; status == PFAFF_OK && column < pfaff_data_columns(data); column++)
            status = pfaff_data_get(data, column, (double[8]){0}, 8);
        assert_contains(data ? pfaff_data_message(data) : pfaff_context_message(context), cases[i][1]);
        assert_int_equal(status, PFAFF_E_FILE);
        pfaff_data_free(data);
        assert_int_equal(remove(file.path), 0);
    }
    pfaff_context_free(context);
}

static void columns_are_found_past_units_and_case(void **state)
{
    pfaff_data *data = load("Time (s),T,x[1],x [m],x',a,a\n1,2,3,4,5,6,7\n");
    static const char *const names[] = {"time", "T", "x[1]", "x", "x'"};
    size_t column;
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_ok(pfaff_data_find(data, names[i], &column));
        assert_int_equal(column, i);
    }
    assert_int_equal(pfaff_data_find(data, "t", &column), PFAFF_E_ARGUMENT);
    assert_contains(pfaff_data_message(data), "it has 'Time (s)', 'T'");
    assert_int_equal(pfaff_data_find(data, "a", &column), PFAFF_E_FILE);
    pfaff_data_free(data);
}

static pfaff_status forbid(void *user, const char *path)
{
    return PFAFF_E_FILE;
}

static void the_context_and_bad_arguments_are_heeded(void **state)
{
    sheet file = write_sheet("t,y\n0,1\n1,2\n");
    pfaff_context *context;
    pfaff_data *data;
    assert_ok(pfaff_context_create(&context));
    assert_ok(pfaff_data_load(&data, file.path, NULL));
    assert_int_equal(pfaff_data_get(data, 0, (double[1]){0}, 1), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_data_get(data, 2, (double[2]){0}, 2), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_data_find(data, NULL, NULL), PFAFF_E_ARGUMENT);
    assert_null(pfaff_data_name(data, 2));
    pfaff_data_free(data);
    assert_int_equal(pfaff_data_load(&data, NULL, context), PFAFF_E_ARGUMENT);
    assert_int_equal(pfaff_data_rows(NULL) + pfaff_data_columns(NULL) + pfaff_data_line(NULL, 0), 0);
    assert_ok(pfaff_context_set_limit(context, PFAFF_LIMIT_TEXT, 5));
    assert_int_equal(pfaff_data_load(&data, file.path, context), PFAFF_E_LIMIT);
    assert_ok(pfaff_context_set_file_filter(context, forbid, NULL));
    assert_int_equal(pfaff_data_load(&data, file.path, context), PFAFF_E_FILE);
    assert_null(data);
    pfaff_context_free(context);
    assert_int_equal(remove(file.path), 0);
}

static void any_jumble_gives_numbers_or_a_message(void **state)
{
    static const char *const pieces[] = {"1",  "25", "300", ",", ".", ";", "\t", " ",    "\n",   "\n",
                                         "\"", "#",  "-",   "e", "x", "(", "\r", "\xE2", "sep=", "m"};
    uint64_t seed = 4;
    for (int trial = 0; trial < 2000; trial++) {
        model_text text = {""};
        for (unsigned n = pick(&seed, 40); n > 0; n--)
            append(&text, "%s", pieces[pick(&seed, COUNT(pieces))]);
        sheet file = write_sheet(text.text);
        pfaff_data *data;
        pfaff_status status = pfaff_data_load(&data, file.path, NULL);
        assert_true(status == PFAFF_OK ? pfaff_data_rows(data) > 0 : status == PFAFF_E_FILE);
        for (size_t i = 0; i < pfaff_data_columns(data); i++)
            assert_true(pfaff_data_get(data, i, (double[40]){0}, 40) == PFAFF_OK || *pfaff_data_message(data));
        pfaff_data_free(data);
        assert_int_equal(remove(file.path), 0);
    }
}

static void case_is_passed_over_in_any_script_but_not_in_one_letter(void **state)
{
    pfaff_data *data = load("Θ,HÖHE (M)\n1,2\n");
    size_t column;
    assert_ok(pfaff_data_find(data, "ho\u0308he", &column));
    assert_int_equal(column, 1);
    assert_int_equal(pfaff_data_find(data, "θ", &column), PFAFF_E_ARGUMENT);
    pfaff_data_free(data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_same_numbers),
        cmocka_unit_test(utf_16_is_read_in_both_orders_with_or_without_its_mark),
        cmocka_unit_test(case_is_passed_over_in_any_script_but_not_in_one_letter),
        cmocka_unit_test(gaps_are_nan_and_text_spoils_only_its_column),
        cmocka_unit_test(what_is_doubtful_is_refused_with_its_line),
        cmocka_unit_test(columns_are_found_past_units_and_case),
        cmocka_unit_test(the_context_and_bad_arguments_are_heeded),
        cmocka_unit_test(any_jumble_gives_numbers_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

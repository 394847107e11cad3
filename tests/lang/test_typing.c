/* Models as people type and save them. */
#include "base/letter.h"
#include "cases.h"
#include "sheet.h"

#define PRELUDE \
    "param a = 3\ncoord x, y\nstart x = 0.5, x' = 2, y = -1\nkinetic (x'^2 + y'^2)/2\nforce 7 on x\n"

static void signs_mean_what_they_do_in_print(void **state)
{
    const reading cases[] = {
        {"", "a − 1 – 2 — 4 ‐ 8 ‑ 16", -28},
        {"", "a·2 × 5 ∙ 7 ⋅ 11 ∗ 13 ÷ 4 ∕ 2", 3753.75},
        {"", "x⁻¹ + x¹⁰ + a² - a⁺³ + a⁰", 2 + 1.0 / 1024 + 9 - 27 + 1},
        {"", "-a² + 2^x² + a²^3", -9 + pow(2, 0.25) + 729},
        {"", "x²' + x′²", 2 + 4},
        {"", "1.5×10⁻³ + 1e−3 + ２．５ｅ－３", 0.005},
        {"", "x′ + x’ + x‘ + x´ + xʼ + x＇", 12},
        {"", "x″ + x” + x\" + x’’ + (x)”", 35},
        {"", "(t³)‴", 6},
        {"", "if(x ≤ 1 and a ≥ 3 and a ≠ 2 and a =\u0338 1, 1, 0)", 1},
        {"", "√(a + 1) + ½*a + ¾", 4.25},
        {"", "30° + 60º + 90˚ - π", 0},
        {"", "ｍａｘ（ｘ，［１，　ａ］．ｙ）", 3},
        {"let\xC2\xA0"
         "b\u2009=\u202F2\t+\f1",
         "b", 3},
        {"let ma\u200Bss = 1\u20602", "mas\u00ADs\u200E", 12},
        {"let b = 1\u2028let c = 2 # remark\u2029let d = 4\xC2\x85let e = 8\r\x1A", "b + c + d + e", 15},
        {"let \u00B5 = 2, \u2126 = 3, \u212B = 5, e\u0301 = 7, ∆x = 1", "\u03BC*\u03A9*A\u030A*\u00E9*Δx", 210},
        {"let s\u0323\u0307 = 2, \u1112\u1161\u11AB = 3", "s\u0307\u0323*\uD55C", 6},
        {"let ϕ = 1, φ = 2, ϵ = 4, ε = 8, x₁ = 16, x1 = 32, ℓ = 64, l = 0", "ϕ + φ + ϵ + ε + x₁ + x1 + ℓ", 127},
        {"let f(\u00B5) = 2*\u03BC", "f(a)", 6},
        {"PARAM T = 2, PI = 3, Mass = 4\nFor i In 1..2\nLet c[i] = i*T\nEND", "c[2]*PI*Mass + 180 DEG",
         48 + PI},
        {"Body b: MASS 1, At [x, y]\nConstraint c: y >= -1, Restitution 1\nForce -4 On y", "x'' + lambda(c)",
         7.5},
        {"let v = [1,5], m = [[1,0], [0,2]], w = [0.5,1, 2]", "(m*v).y + w.y", 11},
    };
    assert_readings(PRELUDE, cases, COUNT(cases));
}

static void what_is_doubtful_gets_its_cause_and_cure(void **state)
{
    static const char *const cases[][3] = {
        {"gravity [0, -9,81]", ":6:15:", "decimal comma"},
        {"potential max(0,5, x)", ":6:16:", "decimal comma"},
        {"let v = [0,05]", ":6:11:", "decimal comma"},
        {"param k = 4，5", ":6:12:", "write 4.5"},
        {"param k = 1,000", ":6:12:", "thousands"},
        {"potential 2(x)", ":6:12:", "'*'"},
        {"potential x y", ":6:13:", "'*'"},
        {"potential 2π", ":6:12:", "'*'"},
        {"potential x²y", ":6:13:", "'*'"},
        {"potential sin²(x)", ":6:11:", "sin(x)^2"},
        {"potential SQRT(x)", ":6:11:", "did you mean 'sqrt'?"},
        {"potential x^2'", ":6:14:", "(x^2)'"},
        {"potential x⁻", ":6:12:", "'^'"},
        {"potential x²⁺¹", ":6:12:", "'^'"},
        {"potential xⁿ", ":6:12:", "'^'"},
        {"potential √x", ":6:11:", "√(x)"},
        {"potential |x|", ":6:11:", "abs(x)"},
        {"potential x // spring", ":6:13:", "'#'"},
        {"potential x % spring", ":6:13:", "'#'"},
        {"potential x;", ":6:12:", "remove the ';'"},
        {"potential 60° deg", ":6:15:", "degrees already"},
        {"let v = x' × [x, y]", ":6:12:", "cross(a, b)"},
        {"kinetic ẋ^2", ":6:9:", "as in x'"},
        {"potential \u0445", "did you mean 'x'?", "U+0078 where this has U+0445"},
        {"potential 𝑥", "did you mean 'x'?", "U+1D465"},
        {"let φ = 1\npotential ϕ", "did you mean 'φ'?", "U+03D5"},
        {"let \u00B5 = 1, \u03BC = 2", ":6:12:", "defined twice"},
        {"let e\u0301 = 1, b = e\u0301 + c", ":6:22:", "unknown name 'c'"},
        {"let ₁ = 1", ":6:5:", "no meaning"},
        {"let 🚗 = 1", ":6:5:", "no meaning"},
        {"draw curve s in 0...1, [s, s]", ":6:18:", "two points"},
        {"coord q[1…3]", ":6:10:", "two points"},
        {"table h = 'track.csv'", ":6:11:", "double quotes"},
        {"table h = “track.csv", ":6:11:", "never closed"},
        {"event e: x = 1, stop, stop", ":6:23:", "already"},
        {"let f(u) = sum(i in 1..2, u) + i", ":6:32:", "unknown name 'i'"},
        {"\x1B[31mpotential x", "<text>:6:", "colour codes"},
        {"potential x\x81", ":6:12:", "save it as UTF-8"},
    };
    assert_refused(PRELUDE, cases, COUNT(cases));
}

/* The status of loading a file. If it loads, it is the spring of stiffness 4. */
static pfaff_status load(const char *bytes, size_t length, pfaff_context *context)
{
    sheet file = write_bytes(bytes, length);
    pfaff_system *system;
    pfaff_status status = pfaff_system_load(&system, file.path, context);
    assert_int_equal(remove(file.path), 0);
    if (status == PFAFF_OK) {
        pfaff_integrator *run = run_of_system(system);
        assert_near(get(run, "é''"), -4, 0);
        pfaff_integrator_free(run);
    }
    return status;
}

static void every_encoding_gives_the_same_model(void **state)
{
    static const uint16_t text[] = u"\uFEFF# 振り子\r\ncoord é\r\nstart é = 1\r\nlagrangian é′²/2 − 2·é²";
    for (size_t form = 0; form < 8; form++) {
        char bytes[2 * sizeof text] = {0};
        size_t length = 0, width = form & 4 ? 4 : 2, big = form & 1;
        for (size_t i = form >> 1 & 1; text[i]; i++, length += width) {
            bytes[length + (big ? width - 1 : 0)] = (char)(text[i] & 0xFF);
            bytes[length + (big ? width - 2 : 1)] = (char)(text[i] >> 8);
        }
        assert_ok(load(bytes, length, NULL));
    }
    static const char windows[] =
        "coord \xE9\r\nstart \xE9 = 1\r\nlagrangian \xE9\x92^2/2 \x96 2\xB7\xE9\xB2\r\n\x1A";
    assert_ok(load(windows, sizeof windows - 1, NULL));
}

static void a_file_that_is_no_model_is_called_so(void **state)
{
    static const char zero[] = "coord x\nkinetic x'^2\n\0potential x\n", marked[] = "\xEF\xBB\xBFrod";
    pfaff_context *context;
    assert_ok(pfaff_context_create(&context));
    assert_int_equal(load(zero, sizeof zero - 1, context), PFAFF_E_FILE);
    assert_contains(pfaff_context_message(context), "is not text, since line 3 has the control code 0");
    assert_int_equal(load("\xFF\xFE", 2, context), PFAFF_E_MODEL);
    assert_contains(pfaff_context_message(context), "'coord x, y'");
    assert_int_equal(load(marked, sizeof marked - 1, context), PFAFF_E_MODEL);
    assert_contains(pfaff_context_message(context), ":1:1: unknown statement 'rod'");
    pfaff_context_free(context);
}

static void the_caret_stands_under_what_is_seen(void **state)
{
    pfaff_context *context;
    pfaff_system *system;
    assert_ok(pfaff_context_create(&context));
    assert_int_equal(pfaff_system_parse(&system, "let 長さ\u200B =\t1, e\u0301 = $ # \x7F", context),
                     PFAFF_E_MODEL);
    assert_contains(pfaff_context_message(context), "<text>:1:19:");
    assert_contains(pfaff_context_message(context),
                    "\n    let 長さ = 1, e\u0301 = $ # ?\n                      ^");
    pfaff_context_free(context);
}

static void messages_are_printable_whatever_the_bytes(void **state)
{
    static const char *const pieces[] = {"table h = \"", "\"",   "let ", "x",    " = ",  "\n",
                                         "\x1B",         "\x7F", "\xC2", "\x9B", "\t",   "\x0E",
                                         "\xED",         "\xA0", "\x80", "\xF4", "\xE2", "²"};
    pfaff_context *context;
    assert_ok(pfaff_context_create(&context));
    uint64_t seed = 8;
    for (int trial = 0; trial < 2000; trial++) {
        model_text model = {""};
        for (int k = 0; k < 8; k++)
            append(&model, "%s", pieces[pick(&seed, COUNT(pieces))]);
        pfaff_system *system;
        assert_true((trial % 2 ? pfaff_system_parse : pfaff_system_load)(&system, model.text, context) < 0);
        size_t step;
        for (const char *c = pfaff_context_message(context); *c; c += step) {
            uint32_t letter = pfaff__letter_at(c, &step);
            assert_true(letter == '\n' || (letter >= ' ' && letter < 0x7F) ||
                        (letter >= 0xA0 && letter != PFAFF__NO_LETTER));
        }
    }
    pfaff_context_free(context);
}

static void a_name_crosses_in_any_spelling(void **state)
{
    sheet file = write_sheet("“t”,“\u00B5 (1)”,A\u030A″\n0,1,5\n1,3,6\n");
    model_text model = {""};
    append(&model,
           "param \u03BC = 1\ncoord \u00C5\nkinetic \u00C5'^2/2\nconstraint \u2126: \u00C5' = \u03BC*t\n"
           "table h = “%s”, Column „\u03BC“\noutput middle = h(0.5)",
           file.path);
    pfaff_system *system;
    assert_ok(pfaff_system_create(&system, NULL));
    assert_ok(pfaff_system_override(system, "\u00B5\u00A0", "2×10¹"));
    assert_ok(pfaff_system_add_text(system, model.text));
    assert_string_equal(pfaff_constraint_name(pfaff_system_find_constraint(system, "\u2126")), "\u03A9");
    pfaff_integrator *run = run_of_system(system);
    assert_near(get(run, "middle"), 2, 1e-14);
    assert_near(get(run, "A\u030A″"), 20, 1e-13);
    set(run, "\u00B5", 6);
    assert_near(get(run, "reaction(\u2126, \u212B)"), 6, 1e-13);
    pfaff_integrator_free(run);

    pfaff_data *data;
    size_t column;
    assert_ok(pfaff_data_load(&data, file.path, NULL));
    assert_string_equal(pfaff_data_name(data, 2), "\u00C5''");
    assert_ok(pfaff_data_find(data, "\u212B′′", &column));
    assert_int_equal(column, 2);
    pfaff_data_free(data);
    assert_int_equal(remove(file.path), 0);
}

static pfaff_status forbid(void *asked, const char *path)
{
    append(asked, "%s", path);
    return PFAFF_E_FILE;
}

static void a_table_shows_little_of_its_file_and_can_be_forbidden(void **state)
{
    sheet file =
        write_sheet("user,secret\n1,2\n2,a remark that goes on for a long time, and ends in a secret\n3,4\n");
    model_text model = {""}, asked = {""};
    append(&model, PRELUDE "table h = \"%s\"", file.path);
    pfaff_context *context;
    pfaff_system *system;
    assert_ok(pfaff_context_create(&context));
    assert_ok(pfaff_context_set_file_filter(context, forbid, &asked));
    assert_int_equal(pfaff_system_parse(&system, model.text, context), PFAFF_E_FILE);
    assert_contains(pfaff_context_message(context), "the host forbids it");
    assert_null(strstr(pfaff_context_message(context), "remark"));
    assert_string_equal(asked.text, file.path);
    assert_int_equal(remove(file.path), 0);

    file = write_sheet("t;y\n1;2\n2;a remark that goes on for a long time and ends in a secret\n3;4\n");
    model = (model_text){""};
    append(&model, PRELUDE "table h = \"%s\"", file.path);
    assert_ok(pfaff_context_set_file_filter(context, NULL, NULL));
    assert_int_equal(pfaff_system_parse(&system, model.text, context), PFAFF_E_FILE);
    assert_contains(pfaff_context_message(context),
                    ":3: 'a remark that goes on for a long time an...' in column 2");
    assert_int_equal(remove(file.path), 0);
    pfaff_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signs_mean_what_they_do_in_print),
        cmocka_unit_test(what_is_doubtful_gets_its_cause_and_cure),
        cmocka_unit_test(every_encoding_gives_the_same_model),
        cmocka_unit_test(a_file_that_is_no_model_is_called_so),
        cmocka_unit_test(the_caret_stands_under_what_is_seen),
        cmocka_unit_test(messages_are_printable_whatever_the_bytes),
        cmocka_unit_test(a_name_crosses_in_any_spelling),
        cmocka_unit_test(a_table_shows_little_of_its_file_and_can_be_forbidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

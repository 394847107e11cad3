#include "base/number.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static size_t read_exponent(const char *text, long *exponent)
{
    if (text[0] != 'e' && text[0] != 'E')
        return 0;
    size_t i = 1 + (text[1] == '+' || text[1] == '-');
    if (!is_digit(text[i]))
        return 0;
    long size = 0;
    for (; is_digit(text[i]); i++)
        size = size < 100000000 ? 10 * size + (text[i] - '0') : size;
    *exponent += text[1] == '-' ? -size : size;
    return i;
}

/* strtod does the rounding, on digits with no point in them: only the point depends on the locale. */
size_t pfaff__read_number(const char *text, double *value)
{
    enum { KEPT = 780 }; /* no double needs more digits to round rightly */
    char digits[KEPT + 32] = "0";
    size_t i = 0, count = 1;
    long exponent = 0;
    bool fraction = false;
    for (; is_digit(text[i]) || (text[i] == '.' && !fraction && text[i + 1] != '.'); i++) {
        if (text[i] == '.') {
            fraction = true;
        } else if (count < KEPT) {
            if (count > 1 || text[i] != '0')
                digits[count++] = text[i];
            exponent -= fraction;
        } else {
            exponent += !fraction;
        }
    }
    i += read_exponent(text + i, &exponent);
    (void)snprintf(digits + count, sizeof digits - count, "e%ld", exponent);
    *value = strtod(digits, NULL);
    return i;
}

pfaff__numeral pfaff__show_digits(double value, int digits)
{
    char local[2 * PFAFF_NUMBER_SIZE];
    pfaff__numeral numeral = {{0}};
    (void)snprintf(local, sizeof local, "%.*g", digits, isnan(value) ? fabs(value) : value + 0.0);
    size_t length = 0;
    for (const char *c = local; *c && length + 1 < sizeof numeral.text; c++) {
        if (is_digit(*c) || (*c >= 'a' && *c <= 'z') || *c == '-' || *c == '+')
            numeral.text[length++] = *c;
        else if (length > 0 && numeral.text[length - 1] != '.') /* a locale's point may be several bytes */
            numeral.text[length++] = '.';
    }
    return numeral;
}

pfaff__numeral pfaff__show(double value)
{
    return pfaff__show_digits(value, 10);
}

/* The fewest of 15, 16 or 17 digits that read back exactly, as %g writes them. A table has millions of numbers,
 * so they are worked out in pairs of doubles, and only the close calls are left to the C library. */
#include "base/number.h"
#include <string.h>

enum { STRIDE = 22, STRIDES = 12, MOST_DIGITS = 17 };

static const double exact_powers[STRIDE] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10,
                                            1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21};
/* Every STRIDE-th power of ten, and what its double falls short by. */
static const double far_powers[2 * STRIDES + 1][2] = {{1e-264, -1.2213672486375396e-281},
                                                      {1e-242, 3.0632120172299876e-259},
                                                      {1e-220, 7.606440013180328e-238},
                                                      {1e-198, 8.751979007754662e-215},
                                                      {1e-176, 4.085789420184388e-194},
                                                      {1e-154, 2.7091301680308315e-171},
                                                      {1e-132, 1.40567366405444e-149},
                                                      {1e-110, -5.1221963480540186e-127},
                                                      {1e-88, 6.6104605356325366e-105},
                                                      {1e-66, 2.415206322322255e-83},
                                                      {1e-44, 4.700987842202463e-61},
                                                      {1e-22, -4.859677432657087e-39},
                                                      {1e0, 0},
                                                      {1e22, 0},
                                                      {1e44, -8.821361405306423e+27},
                                                      {1e66, 5.467766613175255e+49},
                                                      {1e88, 4.0583275543649637e+71},
                                                      {1e110, -2.3569367514170256e+93},
                                                      {1e132, 9.170432597638724e+114},
                                                      {1e154, -3.6947545688058227e+137},
                                                      {1e176, -7.44898050207432e+158},
                                                      {1e198, -1.75355415660194e+181},
                                                      {1e220, 3.562757926310489e+202},
                                                      {1e242, -5.0961029563700274e+225},
                                                      {1e264, -4.414051890289529e+247}};

static void multiply(double pair[2], double factor)
{
    double high = pair[0] * factor;
    pair[1] = fma(pair[0], factor, -high) + pair[1] * factor;
    pair[0] = high;
}

/* value 10^power, for a result of about 17 digits: the whole part, and the rest. */
static int64_t shift_point(double value, int power, double *rest)
{
    const double *far = far_powers[(power + STRIDE * STRIDES) / STRIDE];
    double pair[2] = {far[0], far[1]};
    multiply(pair, exact_powers[(power + STRIDE * STRIDES) % STRIDE]);
    multiply(pair, value);
    int64_t whole = (int64_t)pair[1] - (pair[1] < 0);
    *rest = pair[1] - (double)whole;
    return (int64_t)pair[0] + whole;
}

/* Gives 17 digits, of which those that are not needed are zeros, and the exponent of the first. Returns how
 * many are needed, or 0 for a close call. */
static int find_digits(double value, int64_t *digits, int *exponent)
{
    const double close = 1e-7;
    int binary;
    double mantissa = frexp(value, &binary), rest;
    *exponent = (int)((binary - 1) * 0.30102999566398120 + 1000) - 1000;
    int64_t whole = shift_point(value, MOST_DIGITS - 1 - *exponent, &rest);
    if (whole >= INT64_C(100000000000000000))
        whole = shift_point(value, MOST_DIGITS - 1 - ++*exponent, &rest);
    double half_spacing = (double)whole * 0x1p-54 / mantissa;
    int count = MOST_DIGITS - 2;
    for (int64_t unit = 100; unit > 0 && whole >= INT64_C(10000000000000000); unit /= 10, count++) {
        int64_t part = unit == 100 ? whole % 100 : unit == 10 ? whole % 10 : 0;
        double below = (double)part + rest, above = (double)unit - below;
        double miss =
            pfaff__smaller(below, above) - half_spacing * (below < above && mantissa == 0.5 ? 0.5 : 1);
        if (miss > close)
            continue;
        *digits = whole - part + (below < above ? 0 : unit);
        return miss > -close || fabs(below - above) < close ? 0 : count;
    }
    return 0;
}

size_t pfaff__write_integer(char *text, int64_t value)
{
    char backwards[20];
    size_t count = 0, length = 0;
    for (uint64_t left = value < 0 ? 0 - (uint64_t)value : (uint64_t)value; left || !count; left /= 10)
        backwards[count++] = (char)('0' + left % 10);
    if (value < 0)
        text[length++] = '-';
    while (count)
        text[length++] = backwards[--count];
    return length;
}

static void lay_out(char *text, int64_t whole, int exponent, int precision)
{
    char digits[24] = {0};
    int count = (int)pfaff__write_integer(digits, whole);
    exponent += count - MOST_DIGITS; /* rounding may have carried */
    while (count > 1 && digits[count - 1] == '0')
        count--;
    bool is_plain = exponent >= -4 && exponent < precision;
    int point = is_plain ? exponent + 1 : 1;
    for (int i = point > 0 ? 0 : point - 1; i < count || i < point; i++) {
        if (i == point)
            *text++ = '.';
        *text++ = (char)(i >= 0 && i < count ? digits[i] : '0');
    }
    if (is_plain)
        return;
    *text++ = 'e';
    *text++ = exponent < 0 ? '-' : '+';
    if (exponent > -10 && exponent < 10)
        *text++ = '0';
    pfaff__write_integer(text, exponent < 0 ? -exponent : exponent);
}

static pfaff__numeral show_by_trial(double value)
{
    for (int digits = MOST_DIGITS - 2; digits < MOST_DIGITS && isfinite(value); digits++) {
        pfaff__numeral numeral = pfaff__show_digits(value, digits);
        double back;
        pfaff__read_number(numeral.text + (value < 0), &back);
        if (back == fabs(value))
            return numeral;
    }
    return pfaff__show_digits(value, MOST_DIGITS);
}

pfaff__numeral pfaff__show_exact(double value)
{
    pfaff__numeral numeral = {{value < 0 ? '-' : '0'}};
    int64_t digits;
    int exponent,
        count = fabs(value) > 1e-240 && fabs(value) < 1e240 ? find_digits(fabs(value), &digits, &exponent) : 0;
    if (count)
        lay_out(numeral.text + (value < 0), digits, exponent, count);
    return count || value == 0 ? numeral : show_by_trial(value);
}

pfaff_status pfaff_number_format(double value, char *text, size_t size)
{
    pfaff__numeral numeral = pfaff__show_exact(value);
    size_t needed = strlen(numeral.text) + 1;
    if (!text || size < needed)
        return PFAFF_E_ARGUMENT;
    memcpy(text, numeral.text, needed);
    return PFAFF_OK;
}
